// Runs a scrap of PTX on a whole simulated GPU.
#pragma once

#include "engine/gpu.h"

enum { RIG_WORDS = 4096, RIG_STACK_BYTES = 2048 };

// The body has %r0-31, %d0-15 (64-bit), %f0-15 and %p0-7, and `tile`, 16 KiB of shared memory. It
// starts with %r0 = %tid.x, %r1 = %ctaid.x, %d0 = the buffer and %d1 = the address of word %r0.
struct rig {
    const char *declarations; // of shared variables and functions, before the kernel
    const char *body;
    const char *repeated; // put after the body `repeats` times
    unsigned repeats;
    const char *ending;
    const char *settings;     // as for --set
    unsigned blocks, threads; // 1 and 32 if left out
    unsigned workers, memory_workers;
    const char *simd; // the widest if left out
    bool functional, check_memory;
    bool optimise; // otherwise the ops are those that the test wrote
};

struct rig_result {
    struct counters counters;
    struct fault fault;
    uint32_t words[RIG_WORDS]; // the buffer, which starts as zeros
};

// The caller frees it with ptx_free_kernel().
struct kernel *rig_lower(const struct rig *rig);
struct rig_result rig_run(struct rig rig);
// The cycles that each further repeat of rig.repeated adds.
double rig_cycles_per_repeat(struct rig rig);
// Fails the test unless that is `cycles`, or as near as `tolerance`.
void rig_expect_cycles_near(struct rig rig, double cycles, double tolerance);
void rig_expect_cycles(struct rig rig, double cycles);
