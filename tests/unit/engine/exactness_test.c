#include "rig.h"

#include <criterion/criterion.h>
#include <string.h>

// Every thread races with others through loads, stores and atomics, and folds in what it saw.
static const struct rig racing = {
    .body = "mad.lo.u32 %r2, %r1, 977, %r0;",
    .repeated =
        "mad.lo.u32 %r2, %r2, 1664525, 1013904223; shr.u32 %r3, %r2, 20;"
        "mad.wide.u32 %d2, %r3, 4, %d0; ld.global.u32 %r4, [%d2]; add.u32 %r2, %r2, %r4;"
        "st.global.u32 [%d1], %r2; atom.global.exch.b32 %r4, [%d2], %r2; xor.b32 %r2, %r2, %r4;"
        "mov.u32 %r4, %clock; add.u32 %r2, %r2, %r4;",
    .repeats = 3,
    .blocks = 150,
    .threads = 64,
};

static void expect_same(const struct rig_result *expected, struct rig rig) {
    struct rig_result result = rig_run(rig);
    cr_expect_arr_eq(result.words, expected->words, sizeof result.words, "%u workers", rig.workers);
    cr_expect_arr_eq(&result.counters, &expected->counters, sizeof result.counters, "%u workers",
                     rig.workers);
}

Test(exactness, races_end_alike_for_any_workers_and_quantum) {
    struct rig rig = racing;
    struct rig_result expected = rig_run(rig);
    cr_assert_eq(expected.fault.kind, FAULT_NONE, "%s", expected.fault.message);
    for (rig.workers = 2; rig.workers <= 7; rig.workers += 5)
        for (rig.memory_workers = 0; rig.memory_workers < 2; rig.memory_workers++)
            expect_same(&expected, rig);
    rig = racing;
    rig.settings = "engine.quantum=1";
    expect_same(&expected, rig);
}

Test(exactness, routed_networks_end_alike_for_any_workers_and_quantum) {
    const char *settings[][2] = {
        {"noc.topology=mesh", "noc.topology=mesh;engine.quantum=1"},
        {"noc.topology=torus;noc.radix=5", "noc.topology=torus;noc.radix=5;engine.quantum=1"},
        {"noc.topology=butterfly", "noc.topology=butterfly;engine.quantum=1"},
    };
    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        struct rig rig = racing;
        rig.settings = settings[index][0];
        struct rig_result expected = rig_run(rig);
        cr_assert_gt(expected.counters.noc_flit_hops, 0);
        rig.workers = 5;
        expect_same(&expected, rig);
        rig.settings = settings[index][1];
        expect_same(&expected, rig);
    }
}

// Each warp's store starts 4 bytes before a line, so some lie in two workers' shards.
Test(exactness, a_store_that_two_workers_commit_arrives_whole) {
    struct rig_result result =
        rig_run((struct rig){.body = "and.b32 %r2, %r1, 3; mad.lo.u32 %r2, %r2, 992, %r0;"
                                     "mad.wide.u32 %d2, %r2, 4, %d0; st.global.u32 [%d2+124], %r2;",
                             .blocks = 132,
                             .threads = 992,
                             .workers = 7});
    for (uint32_t word = 0; word < 4 * 992; word++)
        cr_assert_eq(result.words[31 + word], word);
}

Test(exactness, races_end_alike_for_any_workers_in_functional_mode) {
    struct rig rig = racing;
    rig.functional = true;
    struct rig_result expected = rig_run(rig);
    for (rig.workers = 2; rig.workers <= 3; rig.workers++)
        expect_same(&expected, rig);
}
