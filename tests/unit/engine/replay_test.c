#include "engine/replay.h"

#include <criterion/criterion.h>

// Times are in ticks, which are exact and about a microsecond.
#define TICK 0x1p-20F

struct timings {
    unsigned threads;
    float tasks[6]; // four SMs, then two partitions; on two workers the even ones are the first's
    bool closes_epoch;
    float shares[3];
};

// Closing takes 1 tick to list and 2 for the blocks, and the gate takes 5.
static double replayed_ticks(struct timings timings) {
    static const uint16_t units[] = {0, 1, 2, 3, 4, 5};
    float seconds[COUNT_OF(units)];
    for (unsigned task = 0; task < COUNT_OF(units); task++)
        seconds[task] = timings.tasks[task] * TICK;
    struct replayed_phase phase = {.crew = {.threads = timings.threads},
                                   .sm_count = 4,
                                   .units = units,
                                   .seconds = seconds,
                                   .sm_task_count = timings.tasks[0] ? 4 : 0,
                                   .task_count = timings.tasks[0] ? 6 : 0,
                                   .closes_epoch = timings.closes_epoch,
                                   .list_seconds = TICK,
                                   .blocks_seconds = 2 * TICK,
                                   .gate_seconds = 5 * TICK};
    for (unsigned share = 0; share < COUNT_OF(timings.shares) && timings.shares[share]; share++)
        phase.share_seconds[phase.share_count++] = timings.shares[share] * TICK;
    return replay_phase(&phase) / TICK;
}

Test(replay, one_worker_does_everything_and_waits_for_no_gate) {
    cr_assert_eq(replayed_ticks((struct timings){1, {1, 2, 3, 4, 5, 6}, true, {1}}),
                 21 + 1 + 2 + 1);
}

Test(replay, a_free_worker_takes_over_what_a_busy_one_has_not_claimed) {
    cr_assert_eq(replayed_ticks((struct timings){2, {10, 1, 1, 1, 1, 1}, false, {0}}), 10);
}

Test(replay, the_memory_hides_the_closing_of_the_epoch) {
    // The second worker closes from 3 to 6. The first runs its partition from 2.
    cr_assert_eq(replayed_ticks((struct timings){2, {1, 1, 1, 2, 20, 10}, true, {0}}), 22);
}

Test(replay, an_idle_worker_starts_on_the_commit_only_when_the_gate_opens) {
    // The closer lists until 11, and has its share from 13; the gate opens at 16.
    cr_assert_eq(replayed_ticks((struct timings){2, {10, 1, 1, 1, 1, 1}, true, {7, 7}}), 16 + 7);
}

Test(replay, a_worker_that_has_given_up_leaves_the_commit_to_the_closer) {
    cr_assert_eq(replayed_ticks((struct timings){2, {200, 1, 1, 1, 1, 1}, true, {7, 7}}), 203 + 14);
}

Test(replay, a_commit_alone_is_as_long_as_its_longest_share) {
    cr_assert_eq(replayed_ticks((struct timings){.threads = 3, .shares = {2, 6, 3}}), 6);
}
