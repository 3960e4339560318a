#include "core/mbarrier_deadlock.h"

#include "core/endless_wait.h"
#include "core/sm.h"

static lane_mask lanes_off_barriers(const struct warp *warp) {
    lane_mask lanes = warp->live;
    for (unsigned index = 0; index < warp->path_count; index++)
        if (warp->paths[index].state == PATH_AT_BARRIER)
            lanes &= ~warp->paths[index].lanes;
    return lanes;
}

static lane_mask endless_lanes(const struct warp *warp, lane_mask lanes, uint32_t pc) {
    FOR_EACH_BIT (lane, lanes)
        if (!is_endless_wait(warp, lane, pc))
            return 0;
    return lanes;
}

// `pc` is that of the active lanes.
static bool waits_for_ever(const struct warp *warp, uint32_t pc) {
    // Its registers must hold their values.
    if (warp->owed_until > warp->sm->now ||
        (warp->active && warp->grid->program->kernel->code[pc - !!pc].opcode == UOP_SERVICE))
        return false;
    lane_mask endless = endless_lanes(warp, warp->active, pc);
    for (const struct path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_READY || path->state == PATH_SPINNING)
            endless |= endless_lanes(warp, path->lanes, path->pc);
    FOR_EACH_BIT (join, warp->joins_in_use)
        endless |= endless_lanes(warp, warp->joins[join].arrived, warp->joins[join].pc);
    return endless && endless == lanes_off_barriers(warp);
}

bool note_stuck_lanes(struct warp *warp, const struct uop *op, lane_mask lanes) {
    struct block *block = warp->block;
    if (block->late_arrivals.count || warp->sm->fault.kind != FAULT_NONE)
        return false;
    warp->stuck_lanes = lanes | (block->stuck_warps & bit(warp->slot) ? warp->stuck_lanes : 0);
    warp->stuck_pc = program_pc(warp->grid->program, op);
    block->stuck_warps |= bit(warp->slot);
    uint64_t running = block->live_warps & warp->sm->running;
    if (running & ~block->stuck_warps)
        return false;
    FOR_EACH_BIT (slot, running)
        if (lanes_off_barriers(warp->sm->warps[slot]) & ~warp->sm->warps[slot]->stuck_lanes)
            return false;
    // After a proof that fails, every lane must fail a test again before the next is tried.
    block->stuck_warps = 0;
    FOR_EACH_BIT (slot, running) {
        const struct warp *other = warp->sm->warps[slot];
        if (!waits_for_ever(other, other == warp ? warp->stuck_pc + 1 : other->pc))
            return false;
    }
    block->stuck_warps = running;
    warp_fault(warp, op, lowest_bit(lanes), FAULT_DEADLOCK, 0);
    return true;
}
