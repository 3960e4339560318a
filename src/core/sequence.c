#include "core/sequence.h"

// clang-format off
#define ALU(needs) {PIPE_ALU, needs, 0, 0}
#define FMA(needs) {PIPE_FMA, needs, 0, 0}
#define IMUL(needs) {PIPE_IMUL, needs, 0, 0}
#define FP64(needs, doubles) {PIPE_FP64, needs, doubles, 0}
#define SFU(registers) {PIPE_SFU, 0, registers, 0}
#define SHARED(needs) {PIPE_MEMORY, needs, 0, 0}
#define OPEN {PIPE_CONTROL, 0, 0, ROLE_OPEN}
#define JUMP(needs) {PIPE_CONTROL, needs, 0, ROLE_JUMP}
#define JOIN(needs) {PIPE_CONTROL, needs, 0, ROLE_JOIN}
#define SEQUENCE(skipped, ...) \
    {sizeof((struct sequence_instruction[]){__VA_ARGS__}) / sizeof(struct sequence_instruction), \
     skipped, {__VA_ARGS__}}

// Read from the machine code of perf/micro's groups `sequence` and `atomic`.
const struct sequence sequences[SEQUENCE_COUNT] = {
    [SEQUENCE_FDIV] = SEQUENCE(4,
        SFU(1), OPEN, SFU(2), FMA(3), FMA(1), FMA(1), FMA(1), FMA(1), JUMP(0), JOIN(2)),
    [SEQUENCE_FRCP] = SEQUENCE(5,
        IMUL(0), OPEN, ALU(2), ALU(1), JUMP(1), SFU(1), FMA(1), FMA(1), FMA(1), JOIN(1)),
    [SEQUENCE_FSQRT] = SEQUENCE(5,
        ALU(0), SFU(1), OPEN, ALU(3), JUMP(1), FMA(4), FMA(5), FMA(2), FMA(1), JOIN(1)),
    [SEQUENCE_DDIV] = SEQUENCE(8,
        SFU(1), IMUL(0), ALU(0), OPEN, FP64(4, 2), FP64(1, 1), FP64(1, 2), FP64(1, 2), FP64(1, 2),
        FP64(1, 2), FP64(1, 3), FP64(1, 3), FMA(1), ALU(1), JUMP(1), JOIN(0)),
    [SEQUENCE_DRCP] = SEQUENCE(8,
        SFU(1), IMUL(0), OPEN, ALU(2), FP64(4, 2), FP64(1, 1), FP64(1, 2), FP64(1, 2), FP64(1, 2),
        JUMP(6), JOIN(2)),
    [SEQUENCE_DSQRT] = SEQUENCE(8,
        SFU(1), IMUL(0), ALU(0), IMUL(0), OPEN, ALU(4), FP64(6, 1), FP64(1, 2), FP64(1, 2),
        FP64(2, 2), FP64(1, 3), FP64(1, 2), IMUL(2), IMUL(3), FP64(3, 2), FP64(1, 3), JUMP(11),
        JOIN(2)),
    // A load, the arithmetic, a compare-and-swap, and a test of whether it succeeded.
    [SEQUENCE_SWAP_TRIP] = SEQUENCE(0,
        SHARED(0), FMA(1), SHARED(1), ALU(1), JUMP(1), JOIN(0)),
};
// clang-format on
