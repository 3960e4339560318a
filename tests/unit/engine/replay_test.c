#include "engine/replay.h"

#include <criterion/criterion.h>

static const uint16_t units[] = {0, 1, 2, 3, 4, 5};

// Four SMs, then two partitions, on two workers: the even units are the first one's.
static struct replayed_phase phase_of(const float seconds[6]) {
    return (struct replayed_phase){.crew = {.threads = 2},
                                   .sm_count = 4,
                                   .units = units,
                                   .seconds = seconds,
                                   .sm_task_count = 4,
                                   .task_count = 6};
}

static struct replayed_phase closing_phase_of(const float seconds[6]) {
    struct replayed_phase phase = phase_of(seconds);
    phase.closes_epoch = true;
    phase.list_seconds = 1;
    phase.blocks_seconds = 2;
    phase.gate_seconds = 5;
    return phase;
}

Test(replay, one_worker_does_everything_and_waits_for_no_gate) {
    struct replayed_phase phase = closing_phase_of((const float[]){1, 2, 3, 4, 5, 6});
    phase.crew.threads = 1;
    phase.share_seconds[phase.share_count++] = 1;
    cr_assert_eq(replay_phase(&phase), 21 + 1 + 2 + 1);
}

Test(replay, a_free_worker_takes_over_what_a_busy_one_has_not_claimed) {
    struct replayed_phase phase = phase_of((const float[]){10, 1, 1, 1, 1, 1});
    cr_assert_eq(replay_phase(&phase), 10);
}

Test(replay, the_memory_hides_the_closing_of_the_epoch) {
    // The second worker closes at 3 and is free at 6. The first runs its partition from 2.
    struct replayed_phase phase = closing_phase_of((const float[]){1, 1, 1, 2, 20, 10});
    cr_assert_eq(replay_phase(&phase), 22);
}

Test(replay, an_idle_worker_starts_on_the_commit_only_when_the_gate_opens) {
    // The closer lists until 11, and has its share from 13; the gate opens at 16.
    struct replayed_phase phase = closing_phase_of((const float[]){10, 1, 1, 1, 1, 1});
    phase.share_seconds[phase.share_count++] = 7;
    phase.share_seconds[phase.share_count++] = 7;
    cr_assert_eq(replay_phase(&phase), 16 + 7);
}

Test(replay, a_commit_alone_is_as_long_as_its_longest_share) {
    struct replayed_phase phase = {
        .crew = {.threads = 3}, .share_seconds = {2, 6, 3}, .share_count = 3};
    cr_assert_eq(replay_phase(&phase), 6);
}
