// A launch, as the runtime describes it to the GPU and gets it back.
#pragma once

#include "config/warp_choice.h"
#include "isa/kernel.h"
#include "stats/counters.h"

// The first thing that went wrong in a launch, in simulated order. It ends every running launch.
struct fault {
    enum fault_kind {
        FAULT_NONE,
        FAULT_ILLEGAL_ADDRESS,
        FAULT_MISALIGNED_ADDRESS,
        FAULT_INVALID_SPACE, // such as an atomic on local memory
        FAULT_INVALID_PC,
        FAULT_ILLEGAL_INSTRUCTION,
        FAULT_INVALID_TEXTURE,
        FAULT_OUTSIDE_SURFACE,
        FAULT_ANISOTROPY,
        FAULT_STACK_OVERFLOW,
        FAULT_INVALID_FREE,
        // These four only with --check memory.
        FAULT_OUT_OF_BOUNDS,
        FAULT_OUTSIDE_HEAP_BLOCK,
        FAULT_USE_AFTER_FREE,
        FAULT_UNINITIALISED,
        FAULT_TRAP,
        FAULT_ASSERT,
        FAULT_DEADLOCK,
        FAULT_STOPPED, // by a limit or by the runtime; the message says where the warps were
        FAULT_ABORTED, // by another launch's fault
    } kind;
    // For the user: names kernel, block, thread, address and line. Empty for FAULT_ABORTED.
    char message[1024];
};

struct launch {
    // Set by the runtime; all must stay valid until the launch is returned.
    const struct kernel *kernel;
    const void *parameters; // kernel.parameter_bytes
    uint32_t grid[3], block[3];
    struct launch_range range;
    uint32_t dynamic_shared_bytes;
    uint32_t registers;         // of each thread, for occupancy
    uint32_t stack_bytes;       // of each thread, if the kernel needs a stack
    uint32_t carve_out_percent; // of shared.size: the least that shared memory takes from the L1
    int priority;               // blocks of the lowest number go first
    uint64_t workspace;         // a cooperative launch's, else 0
    bool untimed;               // run it functionally; it then overlaps only other such launches
    uint64_t ready_cycle;       // when its stream let it start
    // NULL, or kernel.op_count entries to which the launch adds its costs.
    struct op_profile *profile;
    struct warp_choice traced; // if given, that warp's ops are printed

    // Set by the GPU.
    uint64_t start_cycle, end_cycle;
    uint64_t drain_cycles; // by which its last writes delayed its end
    struct counters counters;
    struct fault fault;
};

// One thread's call of a runtime service (UOP_SERVICE), such as printf. Calls are made at the
// memory commit, one at a time, in an order that does not depend on the host.
enum { SERVICE_WORDS = 32 };

struct service_call {
    uint32_t service;
    struct launch *launch;
    uint32_t block[3], thread[3];
    uint32_t arguments[SERVICE_WORDS]; // packed as the function's parameters; each starts a word
    uint32_t results[SERVICE_WORDS];   // zeros, for the service to fill
    enum fault_kind fault;             // for the service to set
    uint64_t fault_address;            // the same; a failed read or write sets it too
};

// Access generic addresses as the calling thread would. False if the address is not valid.
bool service_read(struct service_call *call, uint64_t address, void *bytes, size_t count);
bool service_write(struct service_call *call, uint64_t address, const void *bytes, size_t count);

// May allocate and release device memory, but not call the GPU.
typedef void service_handler(void *runtime, struct service_call *call);
