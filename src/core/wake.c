#include "core/wake.h"

#include "core/barrier.h"
#include "core/divergence.h"
#include "isa/control.h"

void schedule_warps(struct sm *sm, uint64_t warps, uint64_t earliest) {
    sm->running |= warps;
    FOR_EACH_BIT (slot, warps) {
        struct warp *warp = sm->warps[slot];
        warp->next = &warp->timed[warp->pc];
        schedule_warp(sm, warp, earliest);
    }
}

static void leave_barrier(struct sm *sm, struct warp *warp, uint64_t released,
                          uint32_t latency_cycles) {
    sm->running &= ~bit(warp->slot);
    sm->polling &= ~released;
    uint64_t cycle = MAX(sm->now, sm->barrier_free_cycle) + latency_cycles;
    schedule_warps(sm, released, moment(cycle, STALL_BARRIER));
}

static void arrive_at_barrier(struct sm *sm, struct warp *warp) {
    const struct config *config = sm->config;
    bool reduces = path_op(warp, &warp->paths[0])->mode >= BARRIER_COUNT;
    sm->barrier_free_cycle = MAX(sm->now, sm->barrier_free_cycle) + config->sm_barrier_interval;
    leave_barrier(sm, warp, barrier_arrive(warp),
                  config->sm_barrier_latency + (reduces ? config->sm_barrier_result_latency : 0));
}

// The moment at which a pause ends, or MOMENT_PENDING if the warp's requests must complete first.
static uint64_t end_of_pause(struct sm *sm, struct warp *warp) {
    const struct config *config = sm->config;
    switch (warp->state) {
    case WARP_SPINNING:
        // Otherwise it could keep the warp that it waits for from ever issuing.
        sm_make_youngest(sm, warp->slot);
        sm->polling |= bit(warp->slot);
        return 0;
    case WARP_AT_BLOCK_FENCE:
        return moment(sm_writes_passed_cycle(sm, warp) + config->sm_block_fence_latency,
                      STALL_FENCE);
    case WARP_AT_FENCE:
        if (!warp->resume_cycle)
            warp->resume_cycle = sm_writes_passed_cycle(sm, warp) + config->sm_fence_latency +
                                 (warp->system_fence ? config->sm_system_fence_latency : 0);
        break;
    case WARP_AWAITING_COPIES: return end_of_awaited_copies(warp);
    case WARP_SLEEPING: return moment(warp->resume_cycle, STALL_SLEEP);
    default: break;
    }
    if (warp->outstanding || (warp->state == WARP_AT_FENCE && sm->unacknowledged[warp->slot]))
        return MOMENT_PENDING;
    l1_invalidate(sm->l1);
    uint64_t cycle = MAX(sm->now, warp->settled_cycle);
    // Past the commit even with nothing outstanding: the warp may have seen a neighbour's store.
    if (warp->state == WARP_AT_FENCE)
        cycle = MAX(cycle, MAX(warp->resume_cycle, sm->commit_cycle));
    return moment(cycle, STALL_FENCE);
}

void settle_warp(struct sm *sm, struct warp *warp, uint64_t earliest) {
    while (warp->state != WARP_RUNNING) {
        if (warp->state == WARP_AT_BARRIER)
            return arrive_at_barrier(sm, warp);
        if (warp->state == WARP_AT_MBARRIER)
            return suspend_warp(sm, warp);
        if (warp->state == WARP_FAULTED)
            return;
        if (warp->state == WARP_EXITED) {
            if (warp->block->live_warps & bit(warp->slot))
                leave_barrier(sm, warp, barrier_leave(warp), sm->config->sm_barrier_latency);
            if (warp->outstanding)
                sm->draining |= bit(warp->slot);
            else
                sm_retire_warp(sm, warp);
            return;
        }
        uint64_t resume = end_of_pause(sm, warp);
        if (resume == MOMENT_PENDING) {
            sm->draining |= bit(warp->slot);
            return;
        }
        earliest = MAX(earliest, resume);
        warp_resume(warp);
    }
    schedule_warps(sm, bit(warp->slot), earliest);
}

static void retry_blocked(struct sm *sm, uint64_t warps) {
    warps &= sm->blocked;
    sm->blocked &= ~warps;
    FOR_EACH_BIT (slot, warps)
        schedule_warp(sm, sm->warps[slot],
                      MAX(sm->warps[slot]->wake, moment(sm->now, STALL_DEPENDENCY)));
}

void complete_request(void *owner, uint32_t token, uint64_t cycle) {
    struct sm *sm = owner;
    sm->work++;
    if (token >= CONSTANT_TOKEN) {
        token -= CONSTANT_TOKEN;
        cycle += sm->fetch.constant_l2_cycles;
    } else if (token & FETCH_TOKEN) {
        uint64_t waiting = sm->fetch.waiting;
        sm->fetch.waiting = 0;
        fetch_complete(&sm->fetch, token, cycle);
        return retry_blocked(sm, waiting);
    }
    unsigned slot = token % MAX_WARP_SLOTS;
    if (token & WRITE_TOKEN) {
        sm->unacknowledged[slot]--;
        sm_acknowledge_write(sm, (token & ~WRITE_TOKEN) / MAX_WARP_SLOTS, cycle);
    } else if (token & COPY_TOKEN) {
        complete_copy(sm->warps[slot], token, cycle);
    } else {
        struct warp *warp = sm->warps[slot];
        prefetch_warp(warp);
        set_results(warp, &warp->timed[token / MAX_WARP_SLOTS], moment(cycle, STALL_MEMORY));
        warp->settled_cycle = MAX(warp->settled_cycle, cycle);
        warp->outstanding--;
        retry_blocked(sm, bit(slot));
    }
    if (sm->draining & bit(slot)) {
        sm->draining &= ~bit(slot);
        settle_warp(sm, sm->warps[slot], moment(sm->now, STALL_FENCE));
    }
}
