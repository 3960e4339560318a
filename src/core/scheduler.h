// Warp schedulers. Each is one file in core/schedulers/ and one row in core/scheduler.c.
// Sets of warps are masks of the SM's warp slots.
#pragma once

#include "base/bits.h"
#include "base/pipes.h"
#include "config/registry.h"

enum { MAX_WARP_SLOTS = 64, NO_WARP = MAX_WARP_SLOTS };

struct sm;

struct sub_core {
    uint64_t slots;      // the warp slots that belong to it
    uint64_t free_cycle; // when it can issue again
    uint64_t pipe_free_cycle[PIPE_COUNT];
    uint64_t light_half_free_cycle;    // of the fma pipe; the heavy half is the imul pipe
    uint64_t heavy_half_claimed_cycle; // by a warp that found it busy at its turn
    uint64_t constant_free_cycle;      // of its port to the constant cache
    uint64_t policy_state;             // the scheduler's own; starts at 0
    uint32_t last_issued;              // a slot
};

// Of some warps, the first after the one that issued last.
static inline unsigned sub_core_next_warp(const struct sub_core *sub_core, uint64_t warps) {
    uint64_t later = warps & ~(uint64_t)1 << sub_core->last_issued;
    return lowest_bit(later ? later : warps);
}

// Chooses one of the `ready` warps, which are this sub-core's and not none; or NO_WARP to leave the
// slot empty. The choice may still turn out to need a busy pipe, and then it is asked again.
typedef unsigned warp_scheduler(const struct sm *sm, struct sub_core *sub_core, uint64_t ready);

extern const struct registry warp_schedulers;

warp_scheduler pick_loose_round_robin, pick_greedy_then_oldest, pick_oldest, pick_two_level,
    pick_warp_limiting, pick_oldest_block;
