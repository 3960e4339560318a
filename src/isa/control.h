// Modes of the ops in ops_control.def.
#pragma once

enum branch_flag {
    // The compiler could not prove that all lanes go the same way. It changes only the timing.
    BRANCH_MAY_DIVERGE = 1,
    // It leads back to a YIELD, and its join is the next op. Lanes that leave need not wait there.
    BRANCH_YIELDS = 2,
};

enum barrier_mode {
    BARRIER_SYNC,
    BARRIER_ARRIVE,
    BARRIER_COUNT, // the result is a register
    BARRIER_AND,   // the result is a predicate
    BARRIER_OR,
};

enum shuffle_mode { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX };
enum vote_mode { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT };
enum match_mode { MATCH_ANY, MATCH_ALL };
enum clock_source { CLOCK_CYCLES, CLOCK_NANOSECONDS };

// Values that differ between threads or blocks. Those that do not are constants (isa/kernel.h).
enum special_register {
    SPECIAL_THREAD_X,
    SPECIAL_THREAD_Y,
    SPECIAL_THREAD_Z,
    SPECIAL_BLOCK_X,
    SPECIAL_BLOCK_Y,
    SPECIAL_BLOCK_Z,
    SPECIAL_WARP,
    SPECIAL_SM,
    SPECIAL_LANE,
    SPECIAL_LANES_EQ,
    SPECIAL_LANES_LT,
    SPECIAL_LANES_LE,
    SPECIAL_LANES_GT,
    SPECIAL_LANES_GE,
};
