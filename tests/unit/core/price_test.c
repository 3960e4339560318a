// What ops cost beyond their pipe's latency and interval. Each expected figure is worked out from
// the settings beside it.

#include "config/load.h"
#include "core/program.h"
#include "core/sequence.h"
#include "ptx/ptx.h"
#include "rig.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define NO_FETCH "icache.perfect=true;"
#define DOUBLES ".reg .f64 %g<8>; cvt.rn.f64.u32 %g0, 3; cvt.rn.f64.u32 %g1, 5;"

Test(price, a_64_bit_addition_overlaps_the_next) {
    rig_expect_cycles((struct rig){.repeated = "add.u64 %d1, %d1, %d0;",
                                   .settings = NO_FETCH "pipe.alu_latency=7"},
                      7);
}

Test(price, some_instructions_outlast_their_pipe) {
    rig_expect_cycles((struct rig){.repeated = "mul.hi.u32 %r1, %r1, %r0;",
                                   .settings = NO_FETCH "pipe.high_product_latency=9"},
                      4 + 9);
    rig_expect_cycles((struct rig){.body = DOUBLES,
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
    rig_expect_cycles(rig, usual + 8 * 2 + 3);
    // With many warps, the busiest unit is nearly never idle.
    rig.threads = 1024;
    rig.settings = NO_FETCH "sm.sub_cores=1;pipe.fp64_interval=16";
    rig_expect_cycles_near(rig, 32 * 8 * 16, 32 * 8);
    rig.settings = NO_FETCH "sm.sub_cores=1;pipe.sfu_interval=40";
    rig_expect_cycles_near(rig, 32 * 40, 32 * 2);
    rig.settings = NO_FETCH "sm.sub_cores=1;sm.double_read_cycles=2";
    rig_expect_cycles_near(rig, 32 * (16 + 9 * 2), 32);
}

Test(price, a_sequence_has_as_many_instructions_as_its_op) {
    for (enum opcode opcode = 0; opcode < UOP_COUNT; opcode++)
        if (sequence_of(opcode))
            cr_expect_eq(sequence_of(opcode)->count, opcode_table[opcode].instructions, "%s",
                         opcode_table[opcode].name);
}

Test(price, a_sequence_needs_a_turn_for_each_of_its_control_instructions) {
    // Two for the convergence barrier, and two for the jump.
    rig_expect_cycles_near(
        (struct rig){.body = "mov.f32 %f1, 0f40000000;",
                     .repeated = "rcp.rn.f32 %f1, %f1;",
                     .threads = 1024,
                     .settings = NO_FETCH "sm.sub_cores=1;pipe.control_interval=10"},
        32 * 4 * 10, 32);
}

Test(price, a_second_register_holds_the_sfu_longer) {
    struct rig rig = {.body = DOUBLES "mov.f32 %f1, 0f40000000;",
                      .repeated = "cvt.rn.f32.f64 %f2, %g0;",
                      .settings = NO_FETCH "pipe.sfu_interval=40;pipe.sfu_read_cycles=7"};
    rig_expect_cycles(rig, 40 + 7);
    rig.repeated = "cvt.f64.f32 %g0, %f1;";
    rig_expect_cycles(rig, 40);
    // The reciprocal of one register, and a check of two.
    rig.repeated = "div.rn.f32 %f2, %f1, %f1;";
    rig_expect_cycles(rig, 40 + 40 + 7);
}

Test(price, doubles_are_read_in_turn_unless_the_last_op_read_them) {
    struct rig rig = {.body = DOUBLES,
                      .repeated = "fma.rn.f64 %g0, %g0, %g1, %g2; fma.rn.f64 %g3, %g3, %g4, %g5;",
                      .settings = NO_FETCH "sm.double_read_cycles=5"};
    rig_expect_cycles(rig, 2 * 3 * 5);
    rig.repeated = "fma.rn.f64 %g0, %g0, %g1, %g2; fma.rn.f64 %g3, %g3, %g1, %g5;";
    rig_expect_cycles(rig, 2 * 2 * 5);
}

Test(price, a_multiply_can_take_the_floating_point_pipe) {
    struct rig rig = {.repeated = "mul.lo.u32 %r0, %r0, %r0; fma.rn.f32 %f1, %f1, %f1, %f1;",
                      .settings = NO_FETCH "pipe.imul_interval=6;pipe.fma_halves=false"};
    rig_expect_cycles(rig, 6 + 1);
    rig.settings = NO_FETCH "pipe.imul_interval=6;pipe.imul_shares_fma=false";
    rig_expect_cycles(rig, 6);
}

#define MULTIPLY "mul.lo.u32 %r2, %r2, %r2;"
#define TWO_FLOATS "add.f32 %f1, %f1, %f1; add.f32 %f2, %f2, %f2;"

Test(price, the_second_of_two_floating_point_ops_takes_the_multipliers_half) {
    // The compiler leaves a cycle after the multiply, and the next one waits a cycle for its half.
    struct rig rig = {.repeated = MULTIPLY TWO_FLOATS, .settings = NO_FETCH};
    rig_expect_cycles(rig, 2 + 2 + 1);
    rig.repeated = MULTIPLY TWO_FLOATS "add.f32 %f3, %f3, %f3;";
    rig_expect_cycles(rig, 2 + 3);
}

Test(price, other_warps_use_the_light_half_during_a_multiply) {
    struct rig rig = {.repeated = MULTIPLY "add.f32 %f1, %f1, %f1;",
                      .threads = 2 * WARP_SIZE,
                      .settings = NO_FETCH "sm.sub_cores=1;sm.scheduler=lrr;pipe.imul_interval=6"};
    rig_expect_cycles_near(rig, 2 * 6, 1);
}

// Returns the first ops after the rig's own that yield, as a mask.
static uint32_t yielding_ops(const char *repeated, const char *settings) {
    enum { REPEATS = 16 };
    struct error error;
    struct config config;
    config_init(&config);
    cr_assert(config_assign(&config, settings, &error), "%s", error.message);
    struct kernel *kernel =
        rig_lower(&(struct rig){.body = "bar.sync 0;", .repeated = repeated, .repeats = REPEATS});
    enum simd_path simd;
    cr_assert(simd_choose(NULL, &simd, &error));
    struct program *program = program_create(kernel, &config, simd, 1);
    const struct timed_op *first = &program->timed[kernel->op_count - 1 - REPEATS];
    uint32_t mask = 0;
    for (unsigned index = 0; index < REPEATS; index++)
        mask |= (uint32_t)first[index].yields << index;
    program_destroy(program);
    ptx_free_kernel(kernel);
    return mask;
}

Test(price, a_warp_yields_now_and_then_at_a_short_pause) {
    const char *independent = "xor.b32 %r2, %r3, 5;", *dependent = "xor.b32 %r2, %r2, 5;";
    cr_expect_eq(yielding_ops(independent, "sm.yield_interval=12"), bit(6) | bit(12));
    cr_expect_eq(yielding_ops(independent, "pipe.alu_interval=1"), 0);
    cr_expect_eq(yielding_ops(dependent, "sm.yield_interval=12"), 0);
    cr_expect_eq(yielding_ops(independent, "sm.yield_interval=0"), 0);
}

Test(price, a_warp_that_yields_lets_the_others_keep_up) {
    struct rig rig = {.body = "bar.sync 0;",
                      .repeated = "xor.b32 %r2, %r2, 5; xor.b32 %r3, %r3, 5;",
                      .repeats = 60,
                      .ending = "mov.u32 %r4, %clock; st.global.u32 [%d1], %r4;"
                                "st.shared.v2.u32 [tile], {%r2, %r3};",
                      .threads = 2 * WARP_SIZE,
                      .settings = NO_FETCH "sm.sub_cores=1;sm.yield_interval=0"};
    struct rig_result result = rig_run(rig);
    cr_expect_geq(abs((int)(result.words[WARP_SIZE] - result.words[0])), 120 * 2 - 12);
    rig.settings = NO_FETCH "sm.sub_cores=1;sm.yield_interval=12";
    result = rig_run(rig);
    cr_expect_leq(abs((int)(result.words[WARP_SIZE] - result.words[0])), 2 * 12);
}

Test(price, a_stored_register_is_not_updated_until_the_store_has_read_it) {
    struct rig rig = {.repeated = "st.volatile.shared.u32 [tile], %r0; xor.b32 %r0, %r0, 5;",
                      .settings = NO_FETCH "pipe.store_read_latency=20"};
    rig_expect_cycles(rig, 20 + 4 + 1);
    rig.repeated =
        "st.volatile.shared.u32 [tile], %r0; mov.u64 %d2, %clock64; xor.b32 %r0, %r0, 5;";
    rig_expect_cycles(rig, 20 + 4 + 1);
    rig.repeated = "st.volatile.shared.u32 [tile], %r1; xor.b32 %r0, %r0, 5;";
    rig_expect_cycles(rig, 4);
}

Test(price, a_shared_float_atomic_takes_a_trip_for_each_lane_in_a_bank) {
    struct rig rig = {.body =
                          "mov.u32 %r2, tile; shr.u32 %r3, %r0, 2; mad.lo.u32 %r2, %r3, 4, %r2;",
                      .repeated = "red.shared.add.f32 [%r2], 0f3f800000;",
                      .settings = NO_FETCH};
    // A load, an addition, a compare-and-swap of two passes, a test, a jump and a join.
    rig_expect_cycles(rig, 2 + 4 * (23 + (4 + 1) + (23 + 2 + 4) + (4 + 9) + 11 + (9 + 3)));
    rig.settings = NO_FETCH "shared.latency=33";
    rig_expect_cycles(rig, 2 + 4 * (93 + 2 * 10));
    rig.repeats = 1;
    uint64_t instructions = rig_run(rig).counters.warp_instructions;
    rig.functional = true;
    cr_expect_eq(rig_run(rig).counters.warp_instructions, instructions);
    rig.repeated = "red.shared.add.u32 [%r2], 1;";
    cr_expect_eq(rig_run(rig).counters.warp_instructions, instructions - 4 * 6);
}

Test(price, a_local_load_needs_no_wide_address) {
    struct rig rig = {.body = ".local .u32 own[4]; mov.u32 %r2, own; st.local.u32 [%r2], %r2;",
                      .repeated = "ld.local.u32 %r2, [%r2];",
                      .settings = NO_FETCH "l1.latency=40;sm.wide_address_latency=6"};
    rig_expect_cycles(rig, 40 - 6);
}

Test(price, a_fence_waits_for_the_last_store_and_its_scope) {
    struct rig rig = {.repeated = "st.global.u32 [%d1], %r0; membar.cta;",
                      .settings = NO_FETCH "l1.latency=40;sm.block_fence_latency=9"};
    rig_expect_cycles_near(rig, 40 + 9, 0.05);
    rig.repeated = "membar.gl;";
    rig.settings = NO_FETCH "sm.fence_latency=500;sm.system_fence_latency=123";
    rig_expect_cycles(rig, 500);
    rig.repeated = "membar.sys;";
    rig_expect_cycles(rig, 500 + 123);
}

Test(price, a_jump_takes_two_turns_in_the_control_pipe) {
    rig_expect_cycles((struct rig){.body = "setp.eq.u32 %p1, %r1, 9;",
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
