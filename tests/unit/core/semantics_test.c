// What programs may rely on, in both modes.

#include "rig.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

#define FOR_BOTH_MODES(rig) for (int mode = 0; mode < 2 && ((rig).functional = mode, true); mode++)

Test(semantics, a_load_sees_its_own_stores_byte_by_byte) {
    struct rig rig = {.body = "st.global.u32 [%d1], 0x11223344; st.global.u8 [%d1+1], %r0;"
                              "ld.global.u32 %r2, [%d1]; st.global.u32 [%d1+128], %r2;"};
    FOR_BOTH_MODES (rig) {
        struct rig_result result = rig_run(rig);
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
            cr_expect_eq(result.words[WARP_SIZE + lane], 0x11220044 | lane << 8);
    }
}

Test(semantics, a_load_after_a_reduction_sees_it_and_not_a_later_store) {
    struct rig rig = {.body = "red.global.add.u32 [%d1], 5; ld.global.u32 %r2, [%d1];"
                              "st.global.u32 [%d1], 9; st.global.u32 [%d1+128], %r2;"};
    FOR_BOTH_MODES (rig) {
        struct rig_result result = rig_run(rig);
        cr_expect_eq(result.words[7], 9);
        cr_expect_eq(result.words[WARP_SIZE + 7], 5);
    }
}

Test(semantics, contended_atomics_hand_out_each_value_once) {
    struct rig rig = {.body = "atom.global.add.u32 %r2, [%d0], 1; mad.wide.u32 %d2, %r2, 4, %d0;"
                              "red.global.add.u32 [%d2+4], 1;",
                      .blocks = 30,
                      .threads = 100};
    FOR_BOTH_MODES (rig) {
        struct rig_result result = rig_run(rig);
        cr_expect_eq(result.words[0], 3000);
        for (unsigned ticket = 0; ticket < 3000; ticket++)
            cr_assert_eq(result.words[1 + ticket], 1);
    }
}

Test(semantics, lanes_meet_again_after_nested_branches_and_loops) {
    struct rig rig = {
        .body =
            "and.b32 %r2, %r0, 1; setp.eq.u32 %p1, %r2, 0; mov.u32 %r3, 0; @%p1 bra even;"
            "loop: add.u32 %r3, %r3, 1; setp.lt.u32 %p2, %r3, %r0; @%p2 bra loop; bra done;"
            "even: mov.u32 %r3, 100;"
            "done: activemask.b32 %r4; st.global.u32 [%d1], %r3; st.global.u32 [%d1+128], %r4;"};
    FOR_BOTH_MODES (rig) {
        struct rig_result result = rig_run(rig);
        for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
            cr_expect_eq(result.words[lane], lane & 1 ? lane : 100);
            cr_expect_eq(result.words[WARP_SIZE + lane], ALL_LANES);
        }
    }
}

Test(semantics, a_lock_within_a_warp_makes_progress_under_every_scheduler) {
    const char *settings[] = {"sm.scheduler=gto", "sm.scheduler=oldest_block",
                              "sm.scheduler=oldest", "sm.scheduler=two_level;sm.scheduler_warps=1",
                              "sm.scheduler=warp_limiting;sm.scheduler_warps=1"};
    // The youngest thread goes first, so every other must leave it room to.
    struct rig rig = {
        .body =
            "setp.eq.u32 %p2, %r0, 0; @%p2 st.shared.u32 [tile], 255; bar.sync 0;"
            "spin: ld.volatile.shared.u32 %r2, [tile]; setp.ne.u32 %p1, %r2, %r0; @%p1 bra spin;"
            "sub.u32 %r2, %r2, 1; st.volatile.shared.u32 [tile], %r2; st.global.u32 [%d1], 1;",
        .threads = 256};
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        rig.settings = settings[index];
        FOR_BOTH_MODES (rig)
            cr_expect_eq(rig_run(rig).words[0], 1, "%s", settings[index]);
    }
}

Test(semantics, a_loop_that_polls_through_a_fence_lets_its_warp_mates_run) {
    struct rig rig = {.body = "setp.eq.u32 %p1, %r0, 0; @%p1 bra done;"
                              "spin: membar.gl; ld.global.u32 %r2, [%d0]; setp.eq.u32 %p2, %r2, 0;"
                              "@%p2 bra spin; done: st.global.u32 [%d1], 1;"};
    FOR_BOTH_MODES (rig)
        cr_expect_eq(rig_run(rig).words[31], 1);
}

// The backoff's turns have other lanes than the lock's, so no two turns in a row are alike.
Test(semantics, a_lock_with_a_divergent_backoff_makes_progress) {
    struct rig rig = {
        .body = "setp.eq.u32 %p1, %r0, 0; @%p1 bra done;"
                "spin: and.b32 %r3, %r0, 1;"
                "backoff: mov.u32 %r4, %clock; setp.eq.u32 %p3, %r3, 0; @%p3 bra look;"
                "sub.u32 %r3, %r3, 1; bra backoff;"
                "look: ld.volatile.shared.u32 %r2, [tile]; setp.ne.u32 %p2, %r2, 7; @%p2 bra spin;"
                "done: st.volatile.shared.u32 [tile], 7; st.global.u32 [%d1], 1;"};
    FOR_BOTH_MODES (rig)
        cr_expect_eq(rig_run(rig).words[31], 1);
}

Test(semantics, clearing_a_word_bit_by_bit_is_no_uninitialised_read) {
    struct rig rig = {.body =
                          "shl.b32 %r2, 1, %r0; not.b32 %r2, %r2; red.shared.and.b32 [tile], %r2;",
                      .check_memory = true};
    cr_expect_eq(rig_run(rig).fault.kind, FAULT_NONE);
    rig.body = "red.shared.add.u32 [tile], 1;";
    cr_expect_eq(rig_run(rig).fault.kind, FAULT_UNINITIALISED);
}

// The upper half waits at the vote of the whole warp, while the lower half, itself parted, has yet
// to finish its own.
Test(semantics, a_collective_joins_only_lanes_that_name_the_same_members) {
    struct rig rig = {
        .body =
            "setp.ge.u32 %p0, %r0, 0; setp.ge.u32 %p1, %r0, 16; setp.lt.u32 %p2, %r0, 8;"
            "@!%p1 bra lower; vote.sync.ballot.b32 %r3, %p0, -1; st.global.u32 [%d1], %r3; exit;"
            "lower: @%p2 bra lowest;"
            "vote.sync.ballot.b32 %r2, %p2, 0xffff; vote.sync.ballot.b32 %r3, %p0, -1;"
            "st.global.u32 [%d1], %r3; st.global.u32 [%d1+128], %r2; exit;"
            "lowest: vote.sync.ballot.b32 %r2, %p2, 0xffff; vote.sync.ballot.b32 %r3, %p0, -1;"
            "st.global.u32 [%d1], %r3; st.global.u32 [%d1+128], %r2;"};
    FOR_BOTH_MODES (rig) {
        struct rig_result result = rig_run(rig);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            cr_expect_eq(result.words[lane], ALL_LANES);
            cr_expect_eq(result.words[WARP_SIZE + lane], lane < 16 ? 0xff : 0);
        }
    }
}

Test(semantics, a_stray_access_is_harmless_and_reported_once, .init = cr_redirect_stderr) {
    struct rig_result result =
        rig_run((struct rig){.body = "mov.u32 %r2, 7; ld.global.u32 %r2, [%d1+-64]; add.u32 %r2, "
                                     "%r2, 1; st.global.u32 [%d1+128], %r2;",
                             .blocks = 5});
    cr_expect_eq(result.fault.kind, FAULT_NONE);
    cr_expect_eq(result.words[WARP_SIZE], 1);
    fclose(stderr);
    char line[512];
    FILE *messages = cr_get_redirected_stderr();
    cr_assert_not_null(fgets(line, sizeof line, messages));
    cr_expect_not_null(strstr(line, "thread (0,0,0), PTX line 9"), "%s", line);
    cr_expect_null(fgets(line, sizeof line, messages));
}

Test(semantics, a_fault_names_its_cause) {
    const struct {
        const char *body, *message;
        enum fault_kind kind;
    } cases[] = {
        {"setp.eq.u32 %p1, %r0, 35; mov.u64 %d2, 16; @%p1 st.global.u32 [%d2], 1;",
         "thread (35,0,0), PTX line 9: illegal access to address 0x10", FAULT_ILLEGAL_ADDRESS},
        {"ld.global.u32 %r2, [%d1+2];", "misaligned", FAULT_MISALIGNED_ADDRESS},
        {"st.shared.u32 [tile+1000000], 1;", "illegal access to shared address",
         FAULT_ILLEGAL_ADDRESS},
        {"trap;", "trap", FAULT_TRAP},
        {"shr.u32 %r2, %r0, 5; bar.sync %r2;",
         "barrier 1 has 1 of 2 warps, waiting at PTX line 9: warp 1", FAULT_DEADLOCK},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct rig rig = {.body = cases[index].body, .threads = 64};
        FOR_BOTH_MODES (rig) {
            struct fault fault = rig_run(rig).fault;
            cr_expect_eq(fault.kind, cases[index].kind, "%s", rig.body);
            cr_expect_not_null(strstr(fault.message, cases[index].message), "%s", fault.message);
        }
    }
}
