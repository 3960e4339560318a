// Divisions, roots and the loop behind some shared atomics, as the machine code that ptxas makes of
// them for sm_90. A division is one op to the executor, but the instructions of its usual path
// issue one by one: the op stands for the first, and the rest follow it in the trace.
#pragma once

#include "isa/uop.h"

enum sequence_name {
    SEQUENCE_FDIV,
    SEQUENCE_FRCP,
    SEQUENCE_FSQRT,
    SEQUENCE_DDIV,
    SEQUENCE_DRCP,
    SEQUENCE_DSQRT,
    SEQUENCE_SWAP_TRIP,
    SEQUENCE_COUNT,
    NO_SEQUENCE = SEQUENCE_COUNT
};

enum { MOST_SEQUENCE_INSTRUCTIONS = 18 };

struct sequence_instruction {
    enum pipe pipe : 8;
    uint8_t needs; // the result of the instruction so many before it, unless 0
    uint8_t reads; // registers in the sfu pipe, and doubles in the fp64 pipe
    enum control_role {
        ROLE_OPEN, // sets up a convergence barrier
        ROLE_JUMP,
        ROLE_JOIN, // passes the barrier, so nothing after a sequence starts until it is over
    } role : 8;    // in the control pipe
};

struct sequence {
    uint8_t count;
    uint8_t skipped; // the instructions that call the slow path, which the usual path jumps over
    struct sequence_instruction instructions[MOST_SEQUENCE_INSTRUCTIONS];
};

extern const struct sequence sequences[SEQUENCE_COUNT];

static inline enum sequence_name sequence_name_of(enum opcode opcode) {
    switch (opcode) {
    case UOP_FDIV: return SEQUENCE_FDIV;
    case UOP_FRCP: return SEQUENCE_FRCP;
    case UOP_FSQRT: return SEQUENCE_FSQRT;
    case UOP_DDIV: return SEQUENCE_DDIV;
    case UOP_DRCP: return SEQUENCE_DRCP;
    case UOP_DSQRT: return SEQUENCE_DSQRT;
    default: return NO_SEQUENCE;
    }
}

// NULL if the op is not a division or a root.
static inline const struct sequence *sequence_of(enum opcode opcode) {
    return sequence_name_of(opcode) == NO_SEQUENCE ? NULL : &sequences[sequence_name_of(opcode)];
}
