#include "engine/crew.h"

#include <criterion/criterion.h>

Test(crew, each_shard_is_in_one_share) {
    for (unsigned threads = 1; threads <= 130; threads++) {
        unsigned count = crew_share_count((struct crew){.threads = threads}, 1 << 20);
        uint64_t taken = 0;
        for (unsigned share = 0; share < count; share++) {
            uint64_t shards = crew_shards(share, count);
            cr_assert(shards && !(shards & taken), "%u threads", threads);
            taken |= shards;
        }
        cr_assert_eq(taken, ALL_SHARDS, "%u threads", threads);
    }
}

Test(crew, a_worker_serves_itself_first_and_then_others_of_its_kind_once) {
    const struct crew crew = {.threads = 60, .memory_threads = 6};
    for (unsigned worker = 0; worker < crew.threads; worker++) {
        cr_assert_eq(crew_helped(crew, worker, 0), (int)worker);
        uint64_t seen = 0;
        for (int step = 0, owner; (owner = crew_helped(crew, worker, step)) >= 0; step++) {
            cr_assert_eq(owner >= 54, worker >= 54);
            cr_assert_not(seen & bit(owner));
            seen |= bit(owner);
        }
        cr_assert_gt(count_bits(seen), 1);
    }
}
