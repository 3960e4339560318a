#include "core/sequence.h"

#define BY_PIPE(alu, fma, imul, fp64, sfu) \
    { \
        [PIPE_ALU] = (alu), [PIPE_FMA] = (fma), [PIPE_IMUL] = (imul), [PIPE_FP64] = (fp64), \
        [PIPE_SFU] = (sfu) \
    }

// Counted in the machine code of perf/micro's group `sequence`.
static const struct sequence sequences[UOP_COUNT] = {
    [UOP_FDIV] = {BY_PIPE(0, 5, 0, 0, 2), BY_PIPE(0, 4, 0, 0, 1), 0, 2, 0, 4},
    [UOP_FRCP] = {BY_PIPE(3, 3, 0, 0, 1), BY_PIPE(3, 3, 0, 0, 1), 1, 5, 0, 5},
    [UOP_FSQRT] = {BY_PIPE(2, 4, 0, 0, 1), BY_PIPE(2, 3, 0, 0, 0), 1, 4, 0, 5},
    [UOP_DDIV] = {BY_PIPE(2, 1, 1, 8, 1), BY_PIPE(1, 1, 0, 8, 1), 1, 4, 9, 8},
    [UOP_DRCP] = {BY_PIPE(2, 0, 0, 5, 1), BY_PIPE(0, 0, 0, 4, 1), 0, 2, 4, 8},
    [UOP_DSQRT] = {BY_PIPE(4, 0, 2, 8, 1), BY_PIPE(0, 0, 0, 6, 1), 0, 4, 9, 8},
};

const struct sequence *sequence_of(enum opcode opcode) {
    return sequences[opcode].turns[PIPE_SFU] ? &sequences[opcode] : NULL;
}
