#include "mem/holes.h"

#include <criterion/criterion.h>

Test(holes, hands_out_the_lowest_that_fits_and_merges_neighbours) {
    struct holes holes = {0};
    holes_give(&holes, (struct stretch){30, 10});
    holes_give(&holes, (struct stretch){10, 5});
    cr_assert_eq(holes_take(&holes, 11), 0);
    cr_assert_eq(holes_take(&holes, 6), 30);
    cr_assert_eq(holes_take(&holes, 2), 10);
    struct stretch merged = holes_give(&holes, (struct stretch){15, 21});
    cr_assert(merged.first == 12 && merged.count == 28);
    cr_assert_eq(holes_take(&holes, 28), 12);
    cr_assert_null(holes.root);
}

Test(holes, agrees_with_a_map_of_every_unit) {
    enum { UNITS = 2000, BLOCKS = 300 };
    char is_free[UNITS] = {0};
    struct stretch blocks[BLOCKS] = {0};
    struct holes holes = {0};
    holes_give(&holes, (struct stretch){1, UNITS - 1});
    memset(is_free + 1, true, UNITS - 1);
    for (unsigned step = 0, seed = 1; step < 20000; step++) {
        struct stretch *block = &blocks[rand_r(&seed) % BLOCKS];
        if (block->first) {
            holes_give(&holes, *block);
            memset(is_free + block->first, true, block->count);
            block->first = 0;
            continue;
        }
        block->count = 1 + rand_r(&seed) % 24;
        for (unsigned unit = 1, run = 0; unit < UNITS && !block->first; unit++) {
            run = is_free[unit] ? run + 1 : 0;
            block->first = run == block->count ? unit + 1 - run : 0;
        }
        cr_assert_eq(holes_take(&holes, block->count), block->first);
        memset(is_free + block->first, false, block->first ? block->count : 0);
    }
    holes_truncate(&holes, 0);
    cr_assert_null(holes.root);
}
