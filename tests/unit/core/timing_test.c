// Each expected figure is worked out from the settings beside it.

#include "rig.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define NO_FETCH "icache.perfect=true;"

Test(timing, a_dependent_op_waits_for_the_latency) {
    rig_expect_cycles((struct rig){.repeated = "fma.rn.f32 %f1, %f1, %f1, %f1;",
                                   .settings = NO_FETCH "pipe.fma_latency=7"},
                      7);
}

Test(timing, warps_of_a_sub_core_share_its_pipe) {
    rig_expect_cycles(
        (struct rig){.repeated = "fma.rn.f32 %f1, %f1, %f1, %f1;",
                     .threads = 8 * WARP_SIZE,
                     .settings = NO_FETCH "sm.sub_cores=2;pipe.fma_interval=5;sm.scheduler=lrr"},
        4 * 5);
}

Test(timing, a_sub_core_issues_one_op_in_a_cycle) {
    rig_expect_cycles((struct rig){.repeated = "fma.rn.f32 %f1, %f1, %f1, %f1;",
                                   .threads = 32 * WARP_SIZE,
                                   .settings = NO_FETCH "pipe.fma_interval=1;sm.scheduler=lrr"},
                      8);
}

Test(timing, bank_conflicts_serialise_a_shared_access) {
    // Lanes are 32 bytes apart, so each of 4 banks has 8 words to give.
    struct rig rig = {.body = "mov.u32 %r2, tile; mad.lo.u32 %r2, %r0, 32, %r2;",
                      .repeated = "ld.volatile.shared.u32 %r3, [%r2];",
                      .threads = 16 * WARP_SIZE,
                      .settings = NO_FETCH "sm.scheduler=lrr"};
    cr_expect_float_eq(rig_cycles_per_repeat(rig), 16 * 8, 0.5);
    rig.repeats = 1;
    struct counters counters = rig_run(rig).counters;
    cr_expect_eq(counters.shared_wavefronts, 16 * 8);
    cr_expect_eq(counters.shared_bank_conflicts, 16 * 7);
}

Test(timing, a_barrier_takes_its_arrivals_in_turn) {
    rig_expect_cycles(
        (struct rig){.repeated = "bar.sync 0;",
                     .threads = 8 * WARP_SIZE,
                     .settings = NO_FETCH "sm.barrier_latency=30;sm.barrier_interval=3"},
        30 + 8 * 3);
}

Test(timing, a_barrier_that_votes_takes_longer) {
    rig_expect_cycles((struct rig){.repeated = "bar.red.or.pred %p1, 0, %p1;",
                                   .settings =
                                       NO_FETCH "sm.barrier_latency=30;sm.barrier_interval=3;"
                                                "sm.barrier_result_latency=17"},
                      30 + 3 + 17);
}

Test(timing, registers_in_one_bank_are_read_in_turn) {
    rig_expect_cycles((struct rig){.body = "ld.global.v2.f32 {%f2, %f3}, [%d0];",
                                   .repeated = "fma.rn.f32 %f1, %f1, %f2, %f3;",
                                   .settings = NO_FETCH "pipe.fma_latency=4;sm.register_banks=1"},
                      4 + 2);
}

Test(timing, a_sleep_outlasts_the_load_that_follows_it) {
    struct rig rig = {
        .body = "ld.global.u32 %r2, [%d1]; nanosleep.u32 10000; st.global.u32 [%d1], %r2;",
        .settings = "gpu.clock_mhz=1000"};
    cr_expect_gt(rig_run(rig).counters.cycles, 10000);
}

Test(timing, the_coalescer_counts_sectors) {
    const struct {
        const char *body;
        unsigned sectors;
    } cases[] = {
        {"ld.global.u32 %r2, [%d0];", 1},
        {"ld.global.u32 %r2, [%d1];", 4},
        {"ld.global.u32 %r2, [%d1+4];", 5},
        {"mad.wide.u32 %d2, %r0, 16, %d0; ld.global.u32 %r2, [%d2];", 16},
        {"mad.wide.u32 %d2, %r0, 132, %d0; ld.global.u32 %r2, [%d2];", 32},
        {"setp.lt.u32 %p1, %r0, 9; @%p1 ld.global.u32 %r2, [%d1];", 2},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        cr_expect_eq(rig_run((struct rig){.body = cases[index].body}).counters.l1_load_sectors,
                     cases[index].sectors, "%s", cases[index].body);
}

// Word n becomes the time at which warp n of the grid ends its run of dependent ops.
static struct rig_result end_times(const char *settings) {
    return rig_run((struct rig){.repeated = "fma.rn.f32 %f1, %f1, %f1, %f1;",
                                .repeats = 250,
                                .ending =
                                    "mov.u32 %r2, %clock; shr.u32 %r3, %r0, 5;"
                                    "mad.lo.u32 %r3, %r1, 8, %r3;"
                                    "mad.wide.u32 %d2, %r3, 4, %d0; st.global.u32 [%d2], %r2;",
                                .blocks = 2,
                                .threads = 8 * WARP_SIZE,
                                .settings = settings});
}

Test(timing, the_oldest_block_goes_first_and_its_warps_keep_together) {
    // Four warps are enough to fill the one sub-core.
    struct rig_result fair =
        end_times(NO_FETCH "sm.count=1;sm.sub_cores=1;sm.scheduler=oldest_block");
    cr_expect_lt(abs((int)(fair.words[7] - fair.words[0])), 100);
    cr_expect_geq(fair.words[8], fair.words[0] + 8 * 250);
    struct rig_result greedy = end_times(NO_FETCH "sm.count=1;sm.sub_cores=1;sm.scheduler=gto");
    cr_expect_geq(greedy.words[7], greedy.words[0] + 4 * 250 - 100);
}

Test(timing, sub_cores_share_a_full_load_store_unit_evenly) {
    struct rig_result result =
        rig_run((struct rig){.body = "mov.u32 %r2, tile; and.b32 %r3, %r0, 31;"
                                     "mad.lo.u32 %r2, %r3, 32, %r2;",
                             .repeated = "st.volatile.shared.u32 [%r2], %r0;",
                             .repeats = 200,
                             .ending = "mov.u32 %r2, %clock; st.global.u32 [%d1], %r2;",
                             .threads = 4 * WARP_SIZE,
                             .settings = NO_FETCH});
    // Each warp's stores take 1,600 cycles of the banks.
    cr_expect_lt(abs((int)(result.words[3 * WARP_SIZE] - result.words[0])), 200);
}

// Two warps of one sub-core loop over a store that takes the L1 longer than the loop takes them.
Test(timing, warps_take_turns_at_a_full_load_store_unit) {
    for (int turns = 0; turns < 2; turns++) {
        struct rig_result result = rig_run((struct rig){
            .body = "mov.u32 %r3, 0; mad.wide.u32 %d2, %r0, 4, %d0;"
                    "again: st.volatile.global.u32 [%d2], %r3;"
                    "add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 200; @%p1 bra again;",
            .ending = "mov.u32 %r2, %clock; st.global.u32 [%d1], %r2;",
            .threads = 2 * WARP_SIZE,
            .settings = turns ? NO_FETCH "sm.sub_cores=1;l1.bytes_per_cycle=1"
                              : NO_FETCH
                            "sm.sub_cores=1;l1.bytes_per_cycle=1;l1.takes_turns=false"});
        int apart = abs((int)(result.words[WARP_SIZE] - result.words[0]));
        cr_expect(turns ? apart < 4 * 128 : apart > 150 * 128, "ends are %d apart", apart);
    }
}

Test(timing, warps_that_come_and_go_do_not_jump_the_queue_for_the_load_store_unit) {
    enum { WARPS = 32, ROUNDS = 32, STORES = 8 };
#define STORE "st.volatile.shared.u32 [%r4], %r3;"
    struct rig_result result = rig_run(
        (struct rig){.body = "mov.u32 %r2, tile; mov.u32 %r3, 0; bar.sync 0;"
                             "again: shl.b32 %r4, %r3, 13; and.b32 %r4, %r4, 8192; mad.lo.u32 %r4, "
                             "%r2, 1, %r4;" STORE STORE STORE STORE STORE STORE STORE STORE
                             "add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 32; @%p1 bra again;",
                     .ending = "mov.u32 %r2, %clock; st.global.u32 [%d1], %r2;",
                     .threads = WARPS * WARP_SIZE,
                     .settings = NO_FETCH});
#undef STORE
    uint32_t first = UINT32_MAX, last = 0;
    for (size_t warp = 0; warp < WARPS; warp++) {
        first = MIN(first, result.words[warp * WARP_SIZE]);
        last = MAX(last, result.words[warp * WARP_SIZE]);
    }
    cr_expect_lt(last - first, WARPS * ROUNDS * STORES / 4, "ends are %u apart", last - first);
}

Test(timing, every_issue_slot_is_accounted_for_under_every_scheduler) {
    const char *settings[] = {"sm.scheduler=lrr",
                              "sm.scheduler=gto",
                              "sm.scheduler=oldest",
                              "sm.scheduler=oldest_block",
                              "sm.scheduler=two_level;sm.scheduler_warps=2",
                              "sm.scheduler=warp_limiting;sm.scheduler_warps=2",
                              "sm.register_banks=2;sm.operand_collectors=1"};
    uint64_t previous_cycles = 0;
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        struct counters counters =
            rig_run((struct rig){.repeated =
                                     "ld.global.f32 %f2, [%d1]; fma.rn.f32 %f1, %f1, %f2, %f3; "
                                     "fma.rn.f32 %f4, %f4, %f2, %f3; add.f32 %f5, %f5, %f2; "
                                     "ex2.approx.ftz.f32 %f3, %f1;",
                                 .repeats = 20,
                                 .ending = "bar.sync 0; st.global.f32 [%d1], %f1;",
                                 .blocks = 3,
                                 .threads = 1024,
                                 .settings = settings[index]})
                .counters;
        uint64_t parts = counters.slots_issued + counters.slots_idle;
        for (unsigned stall = 0; stall < STALL_COUNT; stall++)
            parts += (&counters.stall_dependency)[stall];
        cr_expect_eq(parts, counters.issue_slots, "%s", settings[index]);
        cr_expect_lt(counters.slots_idle, counters.issue_slots / 10, "%s", settings[index]);
        cr_expect_gt(counters.stall_memory, 0);
        cr_expect_neq(counters.cycles, previous_cycles, "%s changed nothing", settings[index]);
        previous_cycles = counters.cycles;
    }
}

Test(timing, one_lane_that_divides_zero_takes_its_warp_down_the_slow_path) {
    struct rig usual = {.body = "add.u32 %r2, %r0, 1; cvt.rn.f32.u32 %f1, %r2;",
                        .repeated = "div.rn.f32 %f1, %f1, 0f3f800001;",
                        .repeats = 1,
                        .settings = NO_FETCH "pipe.alu_latency=5"};
    struct rig slow = usual;
    slow.body = "add.u32 %r2, %r0, 0; cvt.rn.f32.u32 %f1, %r2;";
    rig_expect_cycles(slow, rig_cycles_per_repeat(usual) + 60 * 5);
    uint64_t instructions = rig_run(usual).counters.warp_instructions + 30;
    cr_expect_eq(rig_run(slow).counters.warp_instructions, instructions);
    slow.functional = true;
    cr_expect_eq(rig_run(slow).counters.warp_instructions, instructions);
}

Test(timing, a_warp_spaces_neighbouring_accesses) {
    rig_expect_cycles((struct rig){.repeated = "st.volatile.shared.u32 [tile], %r0;",
                                   .settings = NO_FETCH "pipe.memory_warp_interval=7"},
                      7);
}
