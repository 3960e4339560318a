// Where workers run, within the CPU set that the process was given.
//
// Workers take one core each, neighbours first, starting at the caller's; hardware threads of a
// core are used only once every core has a worker. If they fill the set, each is pinned to its CPU.
// If they do not, other runs may be sharing the host, so each is only kept on its core's NUMA node
// and the kernel spreads them. With more workers than CPUs, they go round the set again.
#pragma once

#include <hwloc.h>
#include <stdbool.h>

// The physical cores, and the hardware threads, that the process may use, within its CPU quota.
unsigned placement_core_count(void);
unsigned placement_cpu_count(void);

// The CPUs that `worker` may run on. `first_cpu` is the caller's, as the OS numbers it.
void placement_plan(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, int first_cpu,
                    unsigned workers, unsigned worker, hwloc_cpuset_t cpus);

struct placement;

// With 0 workers, there is one for each core. Reading the host's topology takes milliseconds.
struct placement *placement_create(unsigned workers);
unsigned placement_workers(const struct placement *placement);
// Workers whose numbers differ by a multiple of this share a CPU.
unsigned placement_period(const struct placement *placement);
void placement_destroy(struct placement *placement);
bool placement_is_crowded(const struct placement *placement);

// Binding is only for speed, so a refusal by the OS is ignored.
void placement_bind_worker(const struct placement *placement, unsigned worker);
void placement_bind_caller(struct placement *placement);
void placement_restore_caller(struct placement *placement);
