// The energy model (docs/power.md): a power for the time that passes, and an energy for each event
// of energy.def. It is linear in the counters, so the energy of a sum is the sum of the energies.
#pragma once

#include "config/config.h"
#include "stats/counters.h"

// COMPONENT(name, summary). Each is reported as the metric energy_NAME_joules.
#define COMPONENTS(COMPONENT) \
    COMPONENT(constant, "The board and its memory at rest.") \
    COMPONENT(static, "The idle chip.") \
    COMPONENT(clocks, "Running at all, and each SM that holds a block.") \
    COMPONENT(issue, \
              "Starting warps, and fetching and issuing their instructions, with branches.") \
    COMPONENT(registers, "The register file, and the bits that switch in operands.") \
    COMPONENT(integer, "The ALU and the integer multiplier.") \
    COMPONENT(fma, "32-bit and 16-bit floating point.") \
    COMPONENT(fp64, "64-bit floating point.") \
    COMPONENT(sfu, "Special functions.") \
    COMPONENT(tensor, "Tensor cores.") \
    COMPONENT(load_store, "The load/store unit, with shuffles.") \
    COMPONENT(shared, "Shared memory.") \
    COMPONENT(l1, "The L1 caches.") \
    COMPONENT(noc, "The interconnect.") \
    COMPONENT(l2, "The L2, and the link between its halves.") \
    COMPONENT(dram, "DRAM traffic.")

enum component {
#define COMPONENT(name, summary) COMPONENT_##name,
    COMPONENTS(COMPONENT)
#undef COMPONENT
        COMPONENT_COUNT
};

extern const char *const component_names[COMPONENT_COUNT];

struct energy {
    double seconds; // in which it was spent; launches that overlap share their time
    double joules, component_joules[COMPONENT_COUNT];
};

// Caches hold no data, so their traffic is taken to switch as the SMs' loads and stores did. This
// sets noc_toggles and dram_toggles, for one launch or one stretch of time.
void estimate_traffic_toggles(struct counters *counters);

// All zero if no time passed, as in functional mode.
struct energy energy_of(const struct counters *counters, const struct config *config);
