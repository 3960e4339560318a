#include "engine/placement.h"

#include "base/alloc.h"
#include "base/bits.h"
#include "base/error.h"
#include "engine/cpu_quota.h"

#include <sched.h>

struct placement {
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed, callers_own;
    unsigned workers, quota_cpus;
    int first_cpu;
};

static unsigned count_cpus(hwloc_const_cpuset_t cpus) {
    return (unsigned)hwloc_bitmap_weight(cpus);
}

static unsigned count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t allowed) {
    unsigned count = 0;
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_depth(topology, depth, core));)
        count += hwloc_bitmap_intersects(core->cpuset, allowed);
    return count;
}

// Leaves in `cpus` the one CPU of the given worker.
static void choose_cpu(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, int first_cpu,
                       unsigned worker, hwloc_cpuset_t cpus) {
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    unsigned cores = hwloc_get_nbobjs_by_depth(topology, depth), first = 0;
    for (unsigned index = 0; index < cores; index++)
        if (hwloc_bitmap_isset(hwloc_get_obj_by_depth(topology, depth, index)->cpuset, first_cpu))
            first = index;
    for (unsigned turn = 0;; turn++) {
        hwloc_obj_t core = hwloc_get_obj_by_depth(topology, depth, (first + turn) % cores);
        hwloc_bitmap_and(cpus, core->cpuset, allowed);
        for (unsigned taken = 0; taken < turn / cores && !hwloc_bitmap_iszero(cpus); taken++)
            hwloc_bitmap_clr(cpus, hwloc_bitmap_first(cpus));
        if (!hwloc_bitmap_iszero(cpus) && !worker--)
            break;
    }
    hwloc_bitmap_singlify(cpus);
}

void placement_plan(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, int first_cpu,
                    unsigned workers, unsigned worker, hwloc_cpuset_t cpus) {
    choose_cpu(topology, allowed, first_cpu, worker % count_cpus(allowed), cpus);
    if (workers >= count_cores(topology, allowed))
        return;
    hwloc_obj_t node =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, HWLOC_OBJ_NUMANODE, NULL);
    hwloc_bitmap_and(cpus, node ? node->cpuset : allowed, allowed);
}

struct placement *placement_create(unsigned workers) {
    struct placement *placement = NEW(struct placement);
    placement->quota_cpus = cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    placement->first_cpu = sched_getcpu();
    placement->allowed = hwloc_bitmap_alloc();
    placement->callers_own = hwloc_bitmap_alloc();
    hwloc_topology_t *topology = &placement->topology;
    if (hwloc_topology_init(topology))
        fatal("hwloc cannot start; run with --threads 1");
    // Only cores and nodes matter, and reading the rest takes milliseconds.
    hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(*topology))
        fatal("hwloc cannot read this host's topology; run with --threads 1");
    hwloc_const_cpuset_t present = hwloc_topology_get_topology_cpuset(*topology);
    if (hwloc_get_cpubind(*topology, placement->allowed, HWLOC_CPUBIND_PROCESS))
        hwloc_bitmap_copy(placement->allowed, present);
    hwloc_bitmap_and(placement->allowed, placement->allowed, present);
    unsigned cores = count_cores(*topology, placement->allowed);
    placement->workers = workers ? workers : MAX(MIN(cores, placement->quota_cpus), 1);
    return placement;
}

unsigned placement_workers(const struct placement *placement) {
    return placement->workers;
}

unsigned placement_period(const struct placement *placement) {
    return count_cpus(placement->allowed);
}

void placement_destroy(struct placement *placement) {
    hwloc_bitmap_free(placement->allowed);
    hwloc_bitmap_free(placement->callers_own);
    hwloc_topology_destroy(placement->topology);
    free(placement);
}

unsigned placement_core_count(void) {
    struct placement *placement = placement_create(0);
    unsigned count = placement->workers;
    placement_destroy(placement);
    return count;
}

unsigned placement_cpu_count(void) {
    struct placement *placement = placement_create(1);
    unsigned count = MIN(count_cpus(placement->allowed), placement->quota_cpus);
    placement_destroy(placement);
    return count;
}

bool placement_is_crowded(const struct placement *placement) {
    return placement->workers > MIN(count_cpus(placement->allowed), placement->quota_cpus);
}

void placement_bind_worker(const struct placement *placement, unsigned worker) {
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    placement_plan(placement->topology, placement->allowed, placement->first_cpu,
                   placement->workers, worker, cpus);
    hwloc_set_cpubind(placement->topology, cpus, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(cpus);
}

void placement_bind_caller(struct placement *placement) {
    hwloc_get_cpubind(placement->topology, placement->callers_own, HWLOC_CPUBIND_THREAD);
    placement_bind_worker(placement, 0);
}

void placement_restore_caller(struct placement *placement) {
    hwloc_set_cpubind(placement->topology, placement->callers_own, HWLOC_CPUBIND_THREAD);
}
