// A lowered kernel: all that an SM needs to run it. Immutable once a front end has returned it.
#pragma once

#include "base/arena.h"
#include "isa/uop.h"

#include <stdio.h>

// Values that are fixed for a launch.
enum launch_value {
    LAUNCH_BLOCK_X,
    LAUNCH_BLOCK_Y,
    LAUNCH_BLOCK_Z,
    LAUNCH_GRID_X,
    LAUNCH_GRID_Y,
    LAUNCH_GRID_Z,
    LAUNCH_DYNAMIC_SHARED_BYTES,
    LAUNCH_TOTAL_SHARED_BYTES,
    LAUNCH_SM_COUNT,
    LAUNCH_WARP_SLOTS,
    LAUNCH_ID, // a 64-bit number's low word; the high one is zero
    // The grid's workspace in a cooperative launch, else zero (PTX's %envreg1 and %envreg2).
    LAUNCH_WORKSPACE_HIGH,
    LAUNCH_WORKSPACE_LOW,
    // From struct launch_range (%envreg3 to 5, 10 to 12, and 13).
    LAUNCH_OFFSET_LOW_X,
    LAUNCH_OFFSET_HIGH_X = LAUNCH_OFFSET_LOW_X + 3,
    LAUNCH_DIMENSIONS = LAUNCH_OFFSET_HIGH_X + 3,
    LAUNCH_VALUE_COUNT
};

// What OpenCL says of a launch beyond its grid. All zeros in CUDA.
struct launch_range {
    uint64_t offset[3];
    uint32_t dimensions;
};

// One word of the constant bank, and where a launch gets it.
struct constant {
    enum constant_kind {
        CONSTANT_LITERAL,   // `value` itself
        CONSTANT_PARAMETER, // the word at byte `value` of the parameters
        CONSTANT_MEMORY,    // the word of constant memory at address `value`
        CONSTANT_LAUNCH,    // the launch_value `value`
    } kind;
    uint64_t value;
};

// Machine code has no parameter or launch value as an operand: it loads them, each run of
// straight-line code at its start. These are sets of lines of the bank that holds them.
struct bank_loads {
    uint64_t uniform_lines, indexed_lines; // by ULDC, and by LDC
};

// Where ptxas puts things for sm_90. The launch's values are in line 0.
enum { BANK_LINE_BYTES = 64, BANK_DESCRIPTOR_OFFSET = 0x208, BANK_PARAMETERS_OFFSET = 0x210 };

struct parameter {
    uint32_t offset, bytes;
};

// A function whose address may be called. The address is WINDOW_CODE above `handle`, which is the
// same in every kernel of a program.
struct call_target {
    uint32_t handle, pc;
};

struct source_place {
    uint32_t ptx_line;
    uint32_t line;    // 0 without -lineinfo
    const char *file; // NULL without -lineinfo
};

// A shared or local variable with unused bytes on each side, for --check memory.
struct spaced_variable {
    uint32_t offset, bytes, margin_bytes;
    uint32_t entry_pc; // of the function in whose frame it is, or IN_SHARED_MEMORY
};
#define IN_SHARED_MEMORY UINT32_MAX

struct kernel {
    const char *name;

    const struct uop *code;            // starts at 0; no path runs off the end
    const struct source_place *places; // one for each op
    uint32_t op_count;

    const struct constant *constants;
    uint32_t constant_count;
    const struct bank_loads *bank_loads;
    const uint32_t *jump_table;
    const struct call_target *call_targets; // sorted by handle
    uint32_t call_target_count;

    const struct parameter *parameters;
    uint32_t parameter_count, parameter_bytes;

    // What the code indexes; predicate_count includes predicate 0. They start with any value.
    uint32_t register_count, predicate_count;
    uint32_t machine_registers; // estimate of what a real compiler would allocate, for occupancy
    uint32_t shared_bytes;      // static, from offset 0; dynamic shared memory starts here
    uint32_t local_bytes;       // each thread's fixed frames
    bool needs_stack;           // recursion or alloca: local memory grows past local_bytes

    // Margins move the offsets above, but count against no limit of the GPU.
    uint32_t shared_margin_bytes, local_margin_bytes;
    const struct spaced_variable *spaced; // sorted by entry_pc
    uint32_t spaced_count;

    uint32_t max_block_threads; // 0 if unbounded
    uint32_t required_block[3]; // zeros if any
    uint32_t ptx_target;        // 90 for sm_90

    struct arena arena; // holds everything above
};

// Lists the code, one op to a line.
void kernel_print(const struct kernel *kernel, FILE *out);
void kernel_print_op(const struct kernel *kernel, uint32_t pc, FILE *out);
