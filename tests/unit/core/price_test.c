// What ops cost beyond their pipe's latency and interval. Each expected figure is worked out from
// the settings beside it.

#include "rig.h"

#include <criterion/criterion.h>

#define NO_FETCH "icache.perfect=true;"
#define DOUBLES ".reg .f64 %g<8>; cvt.rn.f64.u32 %g0, 3; cvt.rn.f64.u32 %g1, 5;"

static void expect_cycles(struct rig rig, double cycles) {
    double measured = rig_cycles_per_repeat(rig);
    cr_expect_float_eq(measured, cycles, 0.05, "%s: %g cycles, not %g", rig.repeated, measured,
                       cycles);
}

Test(price, a_64_bit_addition_overlaps_the_next) {
    expect_cycles((struct rig){.repeated = "add.u64 %d1, %d1, %d0;",
                               .settings = NO_FETCH "pipe.alu_latency=7"},
                  7);
}

Test(price, some_instructions_outlast_their_pipe) {
    expect_cycles((struct rig){.repeated = "mul.hi.u32 %r1, %r1, %r0;",
                               .settings = NO_FETCH "pipe.high_product_latency=9"},
                  4 + 9);
    expect_cycles((struct rig){.body = DOUBLES,
                               .repeated = "cvt.f64.f32 %g0, %f1; add.rn.f64 %g0, %g0, %g0;"
                                           "cvt.rn.f32.f64 %f1, %g0;",
                               .settings = NO_FETCH "pipe.wide_conversion_latency=3;"
                                                    "pipe.fp64_crossing_latency=5"},
                  2 * (17 + 3) + 8 + 5);
}

Test(price, a_sequence_follows_the_pipes_that_it_uses) {
    struct rig rig = {
        .body = DOUBLES, .repeated = "div.rn.f64 %g0, %g1, %g0;", .settings = NO_FETCH};
    double usual = rig_cycles_per_repeat(rig);
    rig.settings = NO_FETCH "pipe.fp64_latency=10;pipe.sfu_latency=20";
    expect_cycles(rig, usual + 8 * 2 + 3);
    rig.threads = 1024;
    rig.settings = NO_FETCH "sm.sub_cores=1;pipe.fp64_interval=16";
    expect_cycles(rig, 32 * 8 * 16);
    rig.settings = NO_FETCH "sm.sub_cores=1;pipe.sfu_interval=40";
    expect_cycles(rig, 32 * 40);
    rig.settings = NO_FETCH "sm.sub_cores=1;sm.double_read_cycles=2";
    expect_cycles(rig, 32 * (16 + 9 * 2));
}

Test(price, doubles_are_read_in_turn_unless_the_last_op_read_them) {
    struct rig rig = {.body = DOUBLES,
                      .repeated = "fma.rn.f64 %g0, %g0, %g1, %g2; fma.rn.f64 %g3, %g3, %g4, %g5;",
                      .settings = NO_FETCH "sm.double_read_cycles=5"};
    expect_cycles(rig, 2 * 3 * 5);
    rig.repeated = "fma.rn.f64 %g0, %g0, %g1, %g2; fma.rn.f64 %g3, %g3, %g1, %g5;";
    expect_cycles(rig, 2 * 2 * 5);
}

Test(price, a_multiply_can_take_the_floating_point_pipe) {
    struct rig rig = {.repeated = "mul.lo.u32 %r0, %r0, %r0; fma.rn.f32 %f1, %f1, %f1, %f1;",
                      .settings = NO_FETCH "pipe.imul_interval=6"};
    expect_cycles(rig, 6 + 1);
    rig.settings = NO_FETCH "pipe.imul_interval=6;pipe.imul_shares_fma=false";
    expect_cycles(rig, 6);
}

Test(price, a_stored_register_is_not_updated_until_the_store_has_read_it) {
    struct rig rig = {.repeated = "st.volatile.shared.u32 [tile], %r0; xor.b32 %r0, %r0, 5;",
                      .settings = NO_FETCH "pipe.store_read_latency=20"};
    expect_cycles(rig, 20 + 4 + 1);
    rig.repeated =
        "st.volatile.shared.u32 [tile], %r0; mov.u64 %d2, %clock64; xor.b32 %r0, %r0, 5;";
    expect_cycles(rig, 20 + 4 + 1);
    rig.repeated = "st.volatile.shared.u32 [tile], %r1; xor.b32 %r0, %r0, 5;";
    expect_cycles(rig, 4);
}

Test(price, a_shared_float_atomic_takes_a_trip_for_each_lane_in_a_bank) {
    struct rig rig = {.body =
                          "mov.u32 %r2, tile; shr.u32 %r3, %r0, 2; mad.lo.u32 %r2, %r3, 4, %r2;",
                      .repeated = "red.shared.add.f32 [%r2], 0f3f800000;",
                      .settings = NO_FETCH};
    expect_cycles(rig, 1 + 4 * 24 * 4);
    rig.repeats = 1;
    uint64_t instructions = rig_run(rig).counters.warp_instructions;
    rig.functional = true;
    cr_expect_eq(rig_run(rig).counters.warp_instructions, instructions);
    rig.repeated = "red.shared.add.u32 [%r2], 1;";
    cr_expect_eq(rig_run(rig).counters.warp_instructions, instructions - 4 * 5);
}

Test(price, a_local_load_needs_no_wide_address) {
    struct rig rig = {.body = ".local .u32 own[4]; mov.u32 %r2, own; st.local.u32 [%r2], %r2;",
                      .repeated = "ld.local.u32 %r2, [%r2];",
                      .settings = NO_FETCH "l1.latency=40;sm.wide_address_latency=6"};
    expect_cycles(rig, 40 - 6);
}

Test(price, a_fence_waits_for_the_last_store_and_its_scope) {
    struct rig rig = {.repeated = "st.global.u32 [%d1], %r0; membar.cta;",
                      .settings = NO_FETCH "l1.latency=40;sm.block_fence_latency=9"};
    expect_cycles(rig, 40 + 9);
    rig.repeated = "membar.gl;";
    rig.settings = NO_FETCH "sm.fence_latency=500;sm.system_fence_latency=123";
    expect_cycles(rig, 500);
    rig.repeated = "membar.sys;";
    expect_cycles(rig, 500 + 123);
}

Test(price, a_jump_takes_two_turns_in_the_control_pipe) {
    expect_cycles((struct rig){.body = "setp.eq.u32 %p1, %r1, 9;",
                               .repeated = "{ again: @%p1 bra again; }",
                               .settings = NO_FETCH "pipe.control_interval=15"},
                  2 * 15);
}

Test(price, a_block_stays_until_its_last_store_has_left) {
    struct rig rig = {.body = "st.global.u32 [%d1], %r0;",
                      .blocks = 11,
                      .settings = "sm.count=1;sm.max_blocks=1;sm.store_exit_latency=30"};
    uint64_t cycles = rig_run(rig).counters.cycles;
    rig.settings = "sm.count=1;sm.max_blocks=1;sm.store_exit_latency=70";
    // The last acknowledgement's time depends a little on the phase of the L2's clock.
    cr_expect_float_eq((double)(rig_run(rig).counters.cycles - cycles), 10 * 40, 3);
}

Test(price, an_op_that_reads_a_parameter_waits_for_the_first_miss) {
    struct rig rig = {.ending = "mov.u32 %r2, %clock; st.global.u32 [%d1], %r2;",
                      .settings = "constant.second_latency=1000"};
    uint32_t cycle = rig_run(rig).words[0];
    rig.settings = "constant.second_latency=1500";
    cr_expect_eq(rig_run(rig).words[0] - cycle, 500);
}
