// Machine code that has no op: the instructions of a sequence (core/sequence.h), and what only some
// values cost, which is the subroutine behind a division or a root and the second pass through a
// convergence barrier once lanes have parted. Each is a timed_op after the program's last. The
// executor adds it to the trace behind the op that caused it, so the issue stage needs to know
// nothing of it.
#pragma once

#include "core/sequence.h"
#include "isa/access.h"
#include "isa/execute.h"
#include "isa/lanes.h"

enum detour {
    DETOUR_DIVERGENCE,
    DETOUR_ROOT, // or reciprocal
    DETOUR_DIVISION,
    DETOUR_DOUBLE_DIVISION,
    FIRST_SEQUENCE_DETOUR,
    DETOUR_COUNT = FIRST_SEQUENCE_DETOUR + SEQUENCE_COUNT * MOST_SEQUENCE_INSTRUCTIONS,
    NO_DETOUR = DETOUR_COUNT
};

// The detour of a sequence's first instruction. Those of the others follow it.
static inline unsigned sequence_detour(enum sequence_name name) {
    return FIRST_SEQUENCE_DETOUR + name * MOST_SEQUENCE_INSTRUCTIONS;
}

struct detour_cost {
    uint8_t instructions;
    uint8_t depth; // its time, in latencies of the ALU
};

// From Nsight Compute's counts and samples of the paths for a zero, by far the commonest cause.
static inline struct detour_cost detour_cost(enum detour detour) {
    static const struct detour_cost costs[FIRST_SEQUENCE_DETOUR] = {
        [DETOUR_DIVERGENCE] = {1, 0},
        [DETOUR_ROOT] = {9, 20},
        [DETOUR_DIVISION] = {30, 60},
        [DETOUR_DOUBLE_DIVISION] = {66, 80}};
    return costs[detour];
}

static inline enum detour slow_path_of(enum opcode opcode) {
    switch (opcode) {
    case UOP_FDIV: return DETOUR_DIVISION;
    case UOP_DDIV: return DETOUR_DOUBLE_DIVISION;
    case UOP_FRCP:
    case UOP_FSQRT:
    case UOP_DRCP:
    case UOP_DSQRT: return DETOUR_ROOT;
    default: return NO_DETOUR;
    }
}

// The banks of shared memory have no floating-point or 64-bit arithmetic, so such an atomic is a
// loop that loads, compares and stores.
static inline bool is_compare_swap_loop(const struct uop *op) {
    return op->opcode == UOP_ATOMIC && op->join < ATOMIC_EXCHANGE && op->type != ATOMIC_U32 &&
           op->type != ATOMIC_S32;
}

// In each trip, the compare-and-swap passes through the banks twice for each pass of the load.
enum { SWAP_PASSES_PER_LOAD = 2 };

// Whether a source is zero, subnormal, infinite or not a number in any of `lanes`.
static inline bool needs_slow_path(const struct uop *op, const struct registers *registers,
                                   lane_mask lanes) {
    bool doubles = opcode_table[op->opcode].pipe == PIPE_FP64;
    uint32_t exponent = doubles ? 0x7ff00000 : 0x7f800000;
    lane_mask special = 0;
    for (unsigned index = doubles; index < op->src_count; index += 1 + doubles) {
        const row *source = src_row(registers, op, index);
        row exponents;
        FOR_EACH_LANE (lane)
            exponents.u32[lane] = source->u32[lane] & exponent;
        special |= lanes_equal(&exponents, 0) | lanes_equal(&exponents, exponent);
    }
    return special & lanes;
}
