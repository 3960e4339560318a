// The shape of optimised code.
#include "ptx/ptx.h"
#include "rig.h"

#include <criterion/criterion.h>

#define LOAD_FLOATS "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%d1];"
#define KEEP "st.global.f32 [%d1], %f5;"

static unsigned count_ops(const char *body, enum opcode opcode) {
    struct kernel *kernel = rig_lower(&(struct rig){.body = body, .optimise = true});
    unsigned count = 0;
    for (uint32_t pc = 0; pc < kernel->op_count; pc++)
        count += opcode == UOP_COUNT || kernel->code[pc].opcode == opcode;
    ptx_free_kernel(kernel);
    return count;
}

Test(passes, addressing_folds_into_one_multiply_and_an_offset) {
    const char *body = "cvta.to.global.u64 %d2, %d0; mul.wide.u32 %d3, %r0, 4;"
                       "add.s64 %d4, %d2, %d3; add.s64 %d5, %d4, 64; st.global.u32 [%d5+4], %r0;";
    cr_assert_eq(count_ops(body, UOP_IMAD_WIDE), 1);
    cr_assert_eq(count_ops(body, UOP_COUNT), 4, "the thread's index, the address, the store, exit");
}

Test(passes, an_unused_high_word_is_not_computed) {
    const char *body = "add.s64 %d2, %d1, %d0; cvt.u32.u64 %r2, %d2; st.shared.u32 [tile], %r2;";
    cr_assert_eq(count_ops(body, UOP_IADD64) + count_ops(body, UOP_IMAD_WIDE), 0);
}

// Each as ptxas 13.0 does for sm_90.
Test(passes, multiplies_fuse_where_ptxas_fuses_them) {
#define PRODUCT LOAD_FLOATS "mul.f32 %f4, %f0, %f1;"
#define SUM "add.f32 %f5, %f4, %f2;" KEEP
#define NEW_BLOCK "setp.eq.u32 %p0, %r0, 3; @%p0 ret;"
    cr_expect_eq(count_ops(PRODUCT SUM, UOP_FFMA), 1);
    cr_expect_eq(count_ops(PRODUCT SUM "sub.f32 %f5, %f3, %f4;" KEEP, UOP_FFMA), 2);
    cr_expect_eq(count_ops(PRODUCT SUM "st.shared.f32 [tile], %f4;", UOP_FFMA), 0);
    cr_expect_eq(count_ops(PRODUCT "add.rn.f32 %f5, %f4, %f2;" KEEP, UOP_FFMA), 0);
    cr_expect_eq(count_ops(PRODUCT "div.rn.f32 %f2, %f2, %f3;" SUM, UOP_FFMA), 0);
    cr_expect_eq(count_ops(PRODUCT NEW_BLOCK SUM, UOP_FFMA), 0);
    cr_expect_eq(count_ops(LOAD_FLOATS "mul.f32 %f4, %f0, 3.0;" NEW_BLOCK SUM, UOP_FFMA), 1);
}

Test(passes, only_short_branches_become_guards) {
#define STEP "fma.rn.f32 %f5, %f5, %f1, %f2;"
#define SKIP(arm) LOAD_FLOATS "mov.f32 %f5, %f0; setp.eq.u32 %p0, %r0, 3; @%p0 bra L;" arm "L:" KEEP
#define FOUR_STEPS STEP STEP STEP STEP
    cr_expect_eq(count_ops(SKIP(FOUR_STEPS), UOP_BRANCH), 0);
    cr_expect_eq(count_ops(SKIP(FOUR_STEPS FOUR_STEPS FOUR_STEPS), UOP_BRANCH), 1);
    cr_expect_eq(count_ops(SKIP("bar.warp.sync 8;"), UOP_BRANCH), 1);
}

Test(passes, a_load_after_an_arm_lets_it_be_longer) {
#define LONG_ARM \
    LOAD_FLOATS \
    "mov.f32 %f5, %f0; setp.eq.u32 %p0, %r0, 3; @%p0 bra L;" FOUR_STEPS FOUR_STEPS FOUR_STEPS "L:"
    cr_expect_eq(
        count_ops(LONG_ARM "ld.global.f32 %f4, [%d1+64]; add.f32 %f5, %f5, %f4;" KEEP, UOP_BRANCH),
        0);
    cr_expect_eq(
        count_ops(LONG_ARM "ld.shared.f32 %f4, [tile]; add.f32 %f5, %f5, %f4;" KEEP, UOP_BRANCH),
        1);
}

Test(passes, guards_do_not_nest) {
    cr_expect_eq(
        count_ops(SKIP(STEP "setp.lt.f32 %p1, %f5, %f3; @%p1 bra M;" STEP "M:" STEP), UOP_BRANCH),
        1);
}

Test(passes, a_short_second_condition_shares_the_first_branch) {
#define EITHER(second) \
    LOAD_FLOATS "mov.f32 %f5, %f0; setp.eq.u32 %p0, %r0, 3; @%p0 bra L;" second \
                "setp.lt.f32 %p1, %f4, %f3; @%p1 bra L; nanosleep.u32 1; L:" KEEP
    cr_expect_eq(count_ops(EITHER("mul.f32 %f4, %f1, %f2;"), UOP_BRANCH), 1);
    cr_expect_eq(count_ops(EITHER("ld.shared.f32 %f4, [tile];"), UOP_BRANCH), 2);
    cr_expect_eq(count_ops(EITHER(STEP "mul.f32 %f4, %f1, %f5;"), UOP_BRANCH), 2, "%%f5 is kept");
}

static bool branches_before_loading(const char *body) {
    struct kernel *kernel = rig_lower(&(struct rig){.body = body, .optimise = true});
    const struct uop *op = kernel->code;
    while (op->opcode != UOP_BRANCH && op->opcode != UOP_LOAD)
        op++;
    bool branches = op->opcode == UOP_BRANCH;
    ptx_free_kernel(kernel);
    return branches;
}

Test(passes, a_read_moves_to_the_only_side_that_needs_it) {
#define ONE_SIDE(load, after) \
    load " %r2, [%d0]; st.global.u32 [%d1], %r0; setp.eq.u32 %p0, %r0, 3; @%p0 bra L;" \
         "nanosleep.u32 %r2; L: st.global.u32 [%d1], " after ";"
    cr_expect(branches_before_loading(ONE_SIDE("ld.global.nc.u32", "%r1")));
    cr_expect_not(branches_before_loading(ONE_SIDE("ld.global.nc.u32", "%r2")));
    cr_expect_not(branches_before_loading(ONE_SIDE("ld.global.u32", "%r1")));
}

Test(passes, integer_ops_merge_as_the_hardware_has_them) {
#define WORDS(code) "ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%d0];" code "st.global.u32 [%d1], %r2;"
    cr_expect_eq(count_ops(WORDS("sub.s32 %r2, %r2, %r3; max.s32 %r2, %r4, %r2;"), UOP_IADD_MAX),
                 1);
    cr_expect_eq(count_ops(WORDS("min.s32 %r2, %r2, %r3; min.s32 %r2, %r2, %r4;"), UOP_IMIN3), 1);
    cr_expect_eq(count_ops(WORDS("min.u32 %r2, %r2, %r3; min.s32 %r2, %r2, %r4;"), UOP_IMIN3), 0);
    cr_expect_eq(count_ops(WORDS("mul.lo.s32 %r3, %r3, 24; sub.s32 %r2, %r2, %r3;"), UOP_ISUB), 0);
    cr_expect_eq(
        count_ops(
            WORDS("and.b32 %r3, %r3, 8; setp.eq.u32 %p0, %r3, 0; selp.b32 %r2, %r4, %r5, %p0;"),
            UOP_LOGIC_TEST),
        1);
}

static unsigned count_instructions(const char *body) {
    return (unsigned)rig_run((struct rig){.body = body, .functional = true, .optimise = true})
        .counters.warp_instructions;
}

Test(passes, a_division_is_as_long_as_its_machine_code) {
    unsigned others = count_instructions(WORDS("add.s32 %r2, %r2, %r3;")) - 1;
    cr_expect_eq(count_instructions(WORDS("div.s32 %r2, %r2, %r3;")) - others, 24);
    cr_expect_eq(count_instructions(WORDS("div.u32 %r2, %r2, %r3;")) - others, 18);
    cr_expect_eq(count_instructions(WORDS("div.s32 %r2, %r2, 7;")) - others, 18);
    cr_expect_eq(count_instructions(WORDS("div.u32 %r2, %r2, 7;")) - others, 14);
}

Test(passes, counted_loops_unroll_unless_told_not_to) {
#define LOOP(pragma, bound) \
    LOAD_FLOATS "mov.f32 %f5, %f0; mov.u32 %r2, 0; L:" pragma STEP \
                "add.s32 %r2, %r2, 1; setp.lt.s32 %p0, %r2, " bound "; @%p0 bra L;" KEEP
    cr_expect_eq(count_ops(LOOP("", "%r1"), UOP_FFMA), 4 + 1);
    cr_expect_eq(count_ops(LOOP("", "20"), UOP_FFMA), 20);
    cr_expect_eq(count_ops(LOOP(".pragma \"nounroll\";", "%r1"), UOP_FFMA), 1);
}

Test(passes, known_trips_unroll_as_far_as_they_fit) {
#define SIXTEEN_STEPS FOUR_STEPS FOUR_STEPS FOUR_STEPS FOUR_STEPS
#define LONG_LOOP(bound) LOOP(SIXTEEN_STEPS FOUR_STEPS FOUR_STEPS FOUR_STEPS STEP STEP STEP, bound)
    cr_expect_eq(count_ops(LONG_LOOP("20"), UOP_FFMA), 32 * 20);
    cr_expect_eq(count_ops(LONG_LOOP("256"), UOP_FFMA), 32 * 8);
    cr_expect_eq(count_ops(LONG_LOOP("259"), UOP_FFMA), 32 * (8 + 3));
    cr_expect_eq(count_ops(LONG_LOOP("%r1"), UOP_FFMA), 32);
}

Test(passes, a_loop_that_ends_the_kernel_is_unrolled_and_shares_its_addresses) {
    const char *body = "ld.global.u64 %d2, [%d1]; mov.u32 %r2, 0; L: mad.wide.u32 %d3, %r0, 4, %d2;"
                       "st.global.u32 [%d3], %r0; add.s64 %d2, %d2, 128;"
                       "add.s32 %r2, %r2, 1; setp.ne.s32 %p0, %r2, 1000; @%p0 bra L;";
    cr_expect_gt(count_ops(body, UOP_STORE), 64);
    cr_expect_eq(count_ops(body, UOP_BRANCH), 1);
    cr_expect_lt(count_ops(body, UOP_IMAD_WIDE) + count_ops(body, UOP_IADD64), 8);
}

Test(passes, shared_loads_merge_only_if_aligned_and_undisturbed) {
#define TWO_LOADS(stride, between) \
    "mul.lo.u32 %r2, %r0, " stride "; ld.shared.f32 %f0, [%r2];" between \
    "ld.shared.f32 %f1, [%r2+4]; add.f32 %f5, %f0, %f1;" KEEP
    cr_expect_eq(count_ops(TWO_LOADS("8", ""), UOP_LOAD), 1);
    cr_expect_eq(count_ops(TWO_LOADS("12", ""), UOP_LOAD), 2);
    cr_expect_eq(count_ops(TWO_LOADS("8", "st.shared.u32 [tile+4], 0;"), UOP_LOAD), 2);
    cr_expect_eq(count_ops(TWO_LOADS("8", "rcp.rn.f32 %f0, %f0;"), UOP_LOAD), 2);
}

static uint64_t cycles_of_two_loads(const char *between) {
    return rig_run(
               (struct rig){.body = "ld.global.f32 %f0, [%d1]; add.f32 %f0, %f0, %f0;",
                            .repeated = between,
                            .repeats = 1,
                            .ending = "ld.global.f32 %f1, [%d1+8192]; add.f32 %f5, %f0, %f1;" KEEP,
                            .optimise = true})
        .counters.cycles;
}

Test(passes, a_load_rises_past_a_store_that_cannot_alias_it) {
    enum { LESS_THAN_A_MISS = 200 };
    uint64_t blocked = cycles_of_two_loads("st.global.f32 [%d0+4096], %f0;");
    cr_expect_lt(cycles_of_two_loads("st.shared.f32 [tile], %f0;") + LESS_THAN_A_MISS, blocked);
    cr_expect_lt(cycles_of_two_loads("st.global.f32 [%d1+4096], %f0;") + LESS_THAN_A_MISS, blocked);
}

Test(passes, unread_words_of_a_vector_do_not_delay_later_ops) {
    struct kernel *kernel = rig_lower(&(struct rig){
        .body = "ld.global.v2.f32 {%f0, %f1}, [%d1]; ld.global.v2.f32 {%f2, %f3}, [%d1+8];"
                "add.f32 %f5, %f0, %f2;" KEEP,
        .optimise = true});
    uint64_t written = 0;
    for (const struct uop *op = kernel->code; op < kernel->code + kernel->op_count; op++)
        if (op->opcode == UOP_LOAD)
            written |= bit(uop_dst(op, 0)) | bit(uop_dst(op, 1));
    cr_assert_eq(count_bits(written), 4);
    ptx_free_kernel(kernel);
}

Test(passes, lanes_meet_on_every_trip_although_one_breaks) {
    struct rig_result result = rig_run((struct rig){
        .body = "mov.u32 %r2, 0; trip: and.b32 %r3, %r0, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra rest;"
                "nanosleep.u32 1; setp.eq.u32 %p1, %r0, 7; @%p1 bra done; nanosleep.u32 1;"
                "rest: activemask.b32 %r4; st.global.u32 [%d1], %r4; add.u32 %r2, %r2, 1;"
                "setp.lt.u32 %p2, %r2, 3; @%p2 bra trip; done: st.global.u32 [%d1+128], %r2;",
        .functional = true,
        .optimise = true});
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        cr_assert_eq(result.words[lane], lane == 7 ? 0 : ~(1U << 7));
        cr_assert_eq(result.words[WARP_SIZE + lane], lane == 7 ? 0 : 3);
    }
}

Test(passes, a_lane_that_broke_out_of_a_loop_can_run_it_again) {
    struct rig_result result = rig_run((struct rig){
        .body = "mov.u32 %r4, 0; mov.u32 %r5, 0; again: mov.u32 %r2, 0; add.u32 %r6, %r0, %r5;"
                "trip: and.b32 %r3, %r6, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra rest;"
                "nanosleep.u32 1; setp.eq.u32 %p1, %r6, 7; @%p1 bra done; nanosleep.u32 1;"
                "rest: add.u32 %r4, %r4, 1; add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 3; @%p2 bra "
                "trip;"
                "done: add.u32 %r5, %r5, 1; setp.lt.u32 %p3, %r5, 2; @%p3 bra again; st.global.u32 "
                "[%d1], %r4;",
        .functional = true,
        .optimise = true});
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        cr_assert_eq(result.words[lane], lane == 6 || lane == 7 ? 3 : 6);
}

// Three rounds of a retry loop, each of which records the lanes that leave it together. Lane 1
// needs a second try in round 0, and `second_lane` in round 1.
#define RETRIES(load, second_lane) \
    "st.shared.u32 [tile], 0; mov.u32 %r2, 0; round: mad.lo.u32 %r3, %r2, 32, %r0;" \
    "setp.eq.u32 %p0, %r3, 1; setp.eq.or.u32 %p0, %r3, 32 + " second_lane \
    ", %p0; selp.u32 %r4, 2, 1, %p0;" \
    "try: .pragma \"nounroll\";" load " %r5, [tile]; add.u32 %r4, %r4, %r5; sub.u32 %r4, %r4, 1;" \
    "setp.ne.u32 %p1, %r4, 0; @%p1 bra try;" \
    "activemask.b32 %r6; st.global.u32 [%d1], %r6; add.s64 %d1, %d1, 128;" \
    "add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 3; @%p2 bra round;"

static void expect_rounds(const char *body, const char *settings, const lane_mask first_lane[3],
                          const lane_mask second_lane[3]) {
    struct rig_result result =
        rig_run((struct rig){.body = body, .settings = settings, .optimise = true});
    for (unsigned round = 0; round < 3; round++) {
        cr_expect_eq(result.words[WARP_SIZE * round], first_lane[round], "round %u", round);
        cr_expect_eq(result.words[WARP_SIZE * round + 1], second_lane[round], "round %u", round);
    }
}

// As an H100 does.
Test(passes, lanes_that_are_done_go_on_and_meet_the_others_in_the_next_round) {
    expect_rounds(RETRIES("ld.volatile.shared.u32", "99"), NULL, (lane_mask[]){~2U, ~0U, ~0U},
                  (lane_mask[]){~0U, ~0U, 2});
}

Test(passes, an_overtaken_lane_goes_on_alone_while_another_retries) {
    expect_rounds(RETRIES("ld.volatile.shared.u32", "5"), NULL, (lane_mask[]){~2U, ~0U, ~0U},
                  (lane_mask[]){2, ~0U, ~0U});
}

Test(passes, lanes_wait_for_each_other_after_plain_loads_and_before_volta) {
    const lane_mask together[] = {~0U, ~0U, ~0U};
    expect_rounds(RETRIES("ld.shared.u32", "5"), NULL, together, together);
    expect_rounds(RETRIES("ld.volatile.shared.u32", "5"), "gpu.compute_capability=61", together,
                  together);
}

// The loads of line 0, which has the block's size: 'U' for each uniform one and 'I' for an indexed.
static void expect_size_loads(const char *body, const char *expected) {
    struct kernel *kernel = rig_lower(&(struct rig){.body = body, .optimise = true});
    char found[8] = "", *end = found;
    for (const struct uop *op = kernel->code; op < kernel->code + kernel->op_count; op++) {
        if (op->bank_loads && kernel->bank_loads[op->bank_loads - 1].uniform_lines & 1)
            *end++ = 'U';
        if (op->bank_loads && kernel->bank_loads[op->bank_loads - 1].indexed_lines & 1)
            *end++ = 'I';
    }
    cr_expect_str_eq(found, expected, "%s", body);
    ptx_free_kernel(kernel);
}

// Each as ptxas 13.0 does for sm_90.
Test(passes, a_launch_value_comes_by_a_uniform_load_if_its_instruction_has_room) {
#define WITH_SIZE(ops) \
    "mov.u32 %r2, %ntid.x; mov.u32 %r3, %ntid.y;" ops "st.shared.u32 [tile], %r4;"
    expect_size_loads(WITH_SIZE("xor.b32 %r4, %r0, %r2;"), "U");
    expect_size_loads(WITH_SIZE("mad.lo.u32 %r4, %r0, 77, %r2;"), "I");
    expect_size_loads(WITH_SIZE("mov.u32 %r4, %r2;"), "I");
    expect_size_loads(WITH_SIZE("xor.b32 %r4, %r0, %r2; setp.eq.u32 %p0, %r4, 3; @%p0 ret;"
                                "xor.b32 %r4, %r1, %r3;"),
                      "U");
}

Test(passes, registers_are_reused) {
    struct kernel *kernel = rig_lower(&(struct rig){
        .repeated = "{ .reg .b32 t; ld.volatile.shared.u32 t, [%r0]; add.u32 %r0, t, %r1; }",
        .repeats = 500,
        .optimise = true});
    cr_assert_leq(kernel->register_count, 2);
    ptx_free_kernel(kernel);
}
