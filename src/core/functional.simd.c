// An SM in functional mode: the same executor and the same rule for memory, with no clock.
// A quantum is a budget of ops, and a warp that needs the commit waits for the next one.

#include "core/barrier.h"
#include "core/burst.h"
#include "core/handlers.h"

// A quantum also ends once it has written many lines, since loads search the log.
enum { QUANTUM_OPS = 1 << 16, QUANTUM_LINES = 256, BURST_OPS = 1 << 10 };

static void settle(struct sm *sm, struct warp *warp) {
    uint64_t self = bit(warp->slot);
    switch (warp->state) {
    case WARP_RUNNING:
    case WARP_SLEEPING:
    case WARP_AT_BLOCK_FENCE:
    case WARP_AWAITING_COPIES:
    case WARP_AT_MBARRIER:
    case WARP_ACQUIRING: break;
    case WARP_SPINNING:
    case WARP_AT_FENCE: warp->resume_cycle = sm->commit_cycle; break;
    case WARP_AT_BARRIER: sm->running = (sm->running & ~self) | barrier_arrive(warp); break;
    case WARP_EXITED:
        sm->running = (sm->running & ~self) | barrier_leave(warp);
        sm_retire_warp(sm, warp);
        break;
    case WARP_FAULTED: sm->running &= ~self; break;
    }
}

static uint64_t resume_cycle(const struct warp *warp) {
    return MAX(warp->resume_cycle, warp->owed_until);
}

static bool quantum_is_over(const struct sm *sm) {
    return sm->work >= QUANTUM_OPS || store_log_lines(&sm->log) >= QUANTUM_LINES;
}

// One block at a time, for the host cache's sake; its warps take turns, for progress.
static void run_block(struct sm *sm, const struct block *block) {
    for (bool moved = true; moved && !quantum_is_over(sm);) {
        moved = false;
        FOR_EACH_BIT (slot, block->warps & sm->running) {
            struct warp *warp = sm->warps[slot];
            if (resume_cycle(warp) > sm->now)
                continue;
            moved = true;
            if (warp->state != WARP_RUNNING)
                warp_resume(warp);
            if (warp->state == WARP_RUNNING)
                warp_burst(sm, warp, BURST_OPS, false, false);
            settle(sm, warp);
        }
    }
}

uint64_t SIMD(sm_run_functional)(struct sm *sm, uint64_t end) {
    sm->now = end - 1;
    while (sm->arrival_count)
        sm_start_block(sm);
    uint64_t later = sm->blocks_in_use & ~low_bits(sm->next_block_slot);
    for (uint64_t rest = sm->blocks_in_use; rest && !quantum_is_over(sm); later &= rest) {
        unsigned slot = lowest_bit(later ? later : rest);
        rest &= ~bit(slot);
        sm->next_block_slot = slot + 1;
        run_block(sm, &sm->blocks[slot]);
    }
    uint64_t next = NEVER;
    FOR_EACH_BIT (slot, sm->running)
        next = MIN(next, resume_cycle(sm->warps[slot]));
    return MAX(next, end);
}
