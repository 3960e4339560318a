#include "checked_driver.h"
#include "mem/cache.h"

static struct cache_shape shape;
static struct cache cache;

static void release(void) {
    free(cache.sets);
}

static void make_cache(const struct replacement_policy *policy, unsigned sets, unsigned ways) {
    release();
    cache_shape_init(&shape, sets, ways, policy, &hash_linear);
    cache_init(&cache, &shape, allocate_aligned(1, cache_bytes(&shape)));
}

static void one_set(const struct replacement_policy *policy, unsigned ways) {
    make_cache(policy, 1, ways);
}

// Whether the line was present. It is afterwards.
static bool cache_touch(struct cache *touched, uint32_t line) {
    struct cache_set set = cache_set_at(touched, cache_set_index(touched, line));
    int way = cache_find(touched, &set, line);
    struct eviction evicted;
    if (way == NO_WAY)
        way = cache_insert(touched, &set, line, &evicted);
    else
        cache_hit(touched, &set, way);
    bool present = set.ways[way].valid;
    set.ways[way].valid = 1;
    return present;
}

TestSuite(cache, .fini = release);

// A plain list, oldest first.
static bool model_touch(uint32_t *lines, unsigned ways, uint32_t line, bool promote) {
    unsigned at = 0;
    while (at < ways && lines[at] != line)
        at++;
    bool present = at < ways;
    if (present && !promote)
        return true;
    at = present ? at : 0;
    memmove(lines + at, lines + at + 1, (ways - 1 - at) * sizeof *lines);
    lines[ways - 1] = line;
    return present;
}

Test(cache, lru_and_fifo_match_a_list) {
    const unsigned widths[] = {1, 2, 4, 5, 16, 24, 32, 33, 256, CACHE_MAX_WAYS};
    for (size_t at = 0; at < 2 * COUNT_OF(widths); at++) {
        unsigned ways = widths[at / 2], wrong = 0;
        uint32_t lines[CACHE_MAX_WAYS];
        one_set(at % 2 ? &replacement_lru : &replacement_fifo, ways);
        for (uint64_t step = 0; step < 20000; step++) {
            if (step % 7000 == 0) {
                memset(lines, 0xff, sizeof lines);
                cache_invalidate(&cache);
            }
            uint32_t line = driver_mix(step) % (2 * ways) * 977;
            wrong += cache_touch(&cache, line) != model_touch(lines, ways, line, at % 2);
        }
        cr_expect_eq(wrong, 0, "%u ways", ways);
    }
}

Test(cache, srrip_keeps_a_reused_line_through_a_scan) {
    for (int srrip = 0; srrip < 2; srrip++) {
        one_set(srrip ? &replacement_srrip : &replacement_lru, 4);
        cache_touch(&cache, 0);
        cr_assert(cache_touch(&cache, 0));
        for (uint32_t line = 1; line <= 6; line++)
            cr_assert_not(cache_touch(&cache, line));
        EXPECT_EQUAL(cache_touch(&cache, 0), srrip);
    }
}

Test(cache, invalidation_outlasts_its_counter) {
    one_set(&replacement_lru, 4);
    for (unsigned count = 65533; count <= 65537; count++) {
        cache_touch(&cache, 1);
        for (unsigned step = 0; step < count; step++)
            cache_invalidate(&cache);
        cr_assert_not(cache_touch(&cache, 1));
    }
}

static unsigned lines_held(void) {
    unsigned count = 0;
    for (uint32_t index = 0; index < shape.sets; index++)
        for (unsigned way = 0; way < shape.ways; way++)
            count += cache_set_at(&cache, index).lines[way] != NO_LINE;
    return count;
}

Test(cache, a_pool_holds_its_lines_and_no_more) {
    for (size_t at = 0; at < 2 * replacement_policies.count; at++) {
        make_cache(replacement_policies.rows[at / 2].policy, at % 2 ? 6 : 64, at % 2 ? 40 : 4);
        cache_shape_pool(&shape, 50);
        for (uint32_t step = 0; step < 100; step++)
            EXPECT_EQUAL(cache_touch(&cache, step % 50), step >= 50);
        for (uint64_t step = 0; step < 2000; step++) {
            cache_touch(&cache, driver_mix(step) % 300);
            cr_assert(cache_touch(&cache, driver_mix(step) % 300));
        }
        EXPECT_EQUAL(lines_held(), 50);
    }
}

// A line that the hand takes is away for half a lap, so 2 (1 - 160 / 200) of the lines miss in
// each.
Test(cache, a_loop_a_little_larger_than_the_pool_mostly_hits) {
    make_cache(&replacement_lru, 512, 4);
    cache_shape_pool(&shape, 160);
    unsigned misses = 0;
    for (uint32_t step = 0; step < 110 * 200; step++)
        misses += !cache_touch(&cache, step % 200) && step >= 10 * 200;
    cr_expect(misses > 100 * 70 && misses < 100 * 90, "%u", misses);
}

Test(hash, every_run_of_numbers_is_a_permutation) {
    const uint32_t counts[] = {1, 2, 3, 32, 40, 320, 4096};
    for (size_t at = 0; at < hash_policies.count * COUNT_OF(counts); at++) {
        struct indexer indexer;
        uint32_t count = counts[at % COUNT_OF(counts)], quotient = 1000003, distinct = 0;
        indexer_init(&indexer, count, hash_policies.rows[at / COUNT_OF(counts)].policy);
        bool seen[4096] = {0};
        for (uint32_t number = quotient * count; number < (quotient + 1) * count; number++) {
            uint32_t index = indexer_index(&indexer, number);
            distinct +=
                index < count && !seen[index] && indexer_quotient(&indexer, number) == quotient;
            seen[index % count] = true;
        }
        EXPECT_EQUAL(distinct, count);
    }
}

Test(hash, ipoly_spreads_every_power_of_two_stride) {
    struct indexer indexer;
    indexer_init(&indexer, 64, &hash_ipoly);
    for (unsigned shift = 0; shift <= 26; shift++) {
        uint64_t seen = 0;
        for (uint32_t step = 0; step < 64; step++)
            seen |= bit(indexer_index(&indexer, step << shift));
        cr_expect_eq(seen, UINT64_MAX, "stride 2^%u", shift);
    }
}
