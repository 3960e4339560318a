#include "engine/placement.h"

#include <criterion/criterion.h>

// Two sockets of two cores, each of two hardware threads: core n has CPUs 2n and 2n + 1.
#define TWO_SOCKETS "package:2 [numa] core:2 pu:2"

// `expected` has each worker's CPUs, with spaces between workers.
static void expect_plan(const char *allowed_list, int first_cpu, unsigned workers,
                        const char *expected) {
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    cr_assert_eq(hwloc_topology_set_synthetic(topology, TWO_SOCKETS), 0);
    cr_assert_eq(hwloc_topology_load(topology), 0);
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc(), cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(allowed, allowed_list);
    char plan[256];
    int length = 0;
    for (unsigned worker = 0; worker < workers; worker++) {
        placement_plan(topology, allowed, first_cpu, workers, worker, cpus);
        length += hwloc_bitmap_list_snprintf(plan + length, sizeof plan - length, cpus);
        plan[length++] = worker + 1 < workers ? ' ' : '\0';
    }
    cr_expect_str_eq(plan, expected);
    hwloc_bitmap_free(allowed);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}

Test(placement, every_core_is_used_before_a_second_hardware_thread) {
    expect_plan("0-7", 0, 4, "0 2 4 6");
    expect_plan("0-7", 0, 6, "0 2 4 6 1 3");
}

Test(placement, a_small_team_stays_on_the_callers_node_and_is_not_pinned) {
    expect_plan("0-7", 5, 2, "4-7 4-7");
    expect_plan("0-7", 0, 3, "0-3 0-3 4-7");
}

Test(placement, workers_stay_within_the_cpu_set) {
    expect_plan("1,6-7", 6, 2, "6 1");
    expect_plan("1,6-7", 1, 3, "1 6 7");
}

Test(placement, more_workers_than_cpus_go_round_again) {
    expect_plan("2,4", 2, 5, "2 4 2 4 2");
}
