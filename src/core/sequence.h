// Divisions and roots, as the machine code that ptxas makes of them for sm_90. Each is one op,
// whose cost follows from what its usual path holds and from the GPU's pipes.
#pragma once

#include "config/config.h"
#include "isa/uop.h"

struct sequence {
    uint8_t turns[PIPE_COUNT]; // that it takes in each pipe
    uint8_t chain[PIPE_COUNT]; // the instructions on its longest dependent chain
    uint8_t guards;            // predicates on that chain
    uint8_t stall_cycles;      // that the compiler puts on the chain besides
    uint8_t more_double_reads; // by its instructions, beyond one operand each
    // The instructions that call the slow path, if it has one. The usual path jumps over them to a
    // convergence barrier, so nothing after it starts until it is over.
    uint8_t skipped;
};

// NULL if the op is not one of them.
const struct sequence *sequence_of(enum opcode opcode);
