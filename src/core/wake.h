// When a warp issues next. That is worked out once, when its previous op issues or a reply comes,
// and kept on the SM's timing wheel; a waiting warp costs nothing.
#pragma once

#include "core/sm.h"

// A cycle beyond the wheel's reach gets its last entry, and the issue stage puts the warp back.
static ALWAYS_INLINE void wake_at(struct sm *sm, uint64_t warps, uint64_t cycle) {
    unsigned entry = MIN(cycle, sm->now + WHEEL_CYCLES - 1) % WHEEL_CYCLES;
    sm->wheel[entry] |= warps;
    sm->wheel_occupied |= (uint64_t)(warps != 0) << entry;
}

// The first cycle after sm.now that has a warp on the wheel.
static ALWAYS_INLINE uint64_t next_wheel_cycle(const struct sm *sm) {
    unsigned turn = (sm->now + 1) % WHEEL_CYCLES;
    uint64_t ahead = sm->wheel_occupied >> turn | sm->wheel_occupied << (-turn % WHEEL_CYCLES);
    return ahead ? sm->now + 1 + lowest_bit(ahead) : NEVER;
}

static inline const uint16_t *more_slots(const struct warp *warp, const struct timed_op *op) {
    const struct program *program = warp->grid->program;
    return &program->more_slots[program->first_more[op - warp->timed]];
}

// Starts to bring into the host's cache what the warp's next issues will read.
static ALWAYS_INLINE void prefetch_warp(const struct warp *warp) {
    __builtin_prefetch(&warp->trace[warp->trace_head]);
    __builtin_prefetch(&warp->registers);
    for (unsigned line = 0; line < 4; line++)
        __builtin_prefetch((const char *)warp->scoreboard + (size_t)line * HOST_CACHE_LINE);
}

// Schedules warp.next, for no sooner than the moment `earliest`.
static ALWAYS_INLINE void schedule_warp(struct sm *sm, struct warp *warp, uint64_t earliest) {
    const struct timed_op *op = warp->next;
    const uint64_t *scoreboard = warp->scoreboard;
    uint64_t wake = MAX(earliest, scoreboard[op->guard] + sm->guard_delay);
    for (unsigned index = 0; index < INLINE_WAITS; index++)
        wake = MAX(wake, scoreboard[op->waits[index]]);
    if (UNLIKELY(op->more_waits)) {
        const uint16_t *more = more_slots(warp, op);
        for (unsigned index = 0; index < op->more_waits; index++)
            wake = MAX(wake, scoreboard[more[index]]);
    }
    if (UNLIKELY(!fetch_hits(&sm->fetch_buffers[warp->sub_core], op->code_line))) {
        uint64_t fetched = fetch_miss(sm, warp, earliest);
        wake = MAX(wake, fetched);
    }

    uint64_t self = bit(warp->slot);
    uint64_t if_pending = wake >= MOMENT_PENDING ? self : 0;
    uint64_t pipe_free = sm->sub_cores[warp->sub_core].pipe_free_cycle[op->pipe];
    warp->wake = if_pending ? earliest : wake;
    sm->wants[op->pipe] |= self;
    sm->blocked |= if_pending;
    wake_at(sm, self ^ if_pending, MAX(moment_cycle(wake), pipe_free));
}

static ALWAYS_INLINE void set_results(struct warp *warp, const struct timed_op *op,
                                      uint64_t ready) {
    for (unsigned index = 0; index < INLINE_WRITES; index++)
        warp->scoreboard[op->writes[index]] = ready;
    if (UNLIKELY(op->more_writes)) {
        const uint16_t *more = more_slots(warp, op) + op->more_waits;
        for (unsigned index = 0; index < op->more_writes; index++)
            warp->scoreboard[more[index]] = ready;
    }
}

// Acts on warp.state, once the warp's trace has issued or its last request has completed.
void settle_warp(struct sm *sm, struct warp *warp, uint64_t earliest);
// Schedules warps that start, or go on, at warp.pc.
void schedule_warps(struct sm *sm, uint64_t warps, uint64_t earliest);
l1_completion complete_request;

// The token of an L1 request is a warp slot, and above it the op that awaits the result. A write
// has none, and its warp may be gone by the acknowledgement, so it has its launch's slot instead.
#define WRITE_TOKEN (1U << 30)
// Marks a load of constants, whose reply has yet to pass the instruction cache's second level.
#define CONSTANT_TOKEN (FETCH_TOKEN | WRITE_TOKEN)

static inline uint32_t request_token(const struct warp *warp, const struct timed_op *op) {
    if (!op->awaited)
        return WRITE_TOKEN | (warp->launch_slot * MAX_WARP_SLOTS + warp->slot);
    return (uint32_t)(op - warp->timed) * MAX_WARP_SLOTS + warp->slot;
}

static inline void note_pending_request(struct sm *sm, struct warp *warp,
                                        const struct timed_op *op) {
    if (op->awaited) {
        warp->outstanding++;
        return;
    }
    warp->write_cycle = sm->now;
    sm->unacknowledged[warp->slot]++;
    sm->launches[warp->launch_slot].unacknowledged++;
}
