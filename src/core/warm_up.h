// Prefetching for the host. A full GPU's state overflows the host's caches, so an SM starts each
// quantum cold. While a worker runs one SM, it fetches the next one's state a little in each cycle,
// so that the misses overlap with work. Nothing simulated depends on any of this.
#pragma once

#include "core/sm.h"

// Each step needs what the one before fetched, and gives it this many turns to arrive.
enum { WARM_UP_STEP_TURNS = 4 };

struct warm_up {
    const struct sm *sm; // NULL once there is nothing left to fetch
    unsigned turn;
    uint64_t warps, traces; // whose first lines and scoreboards are yet to come; whose traces are
    unsigned part;
    struct host_bytes l1[L1_HOST_PARTS];
};

static ALWAYS_INLINE void prefetch_lines(const void *start, size_t count) {
    for (size_t line = 0; line < count; line++)
        __builtin_prefetch((const char *)start + line * HOST_CACHE_LINE, 0, 2);
}

static ALWAYS_INLINE struct warm_up warm_up_begin(const struct sm *sm) {
    if (sm)
        prefetch_lines(sm, offsetof(struct sm, block_ends) / HOST_CACHE_LINE);
    return (struct warm_up){.sm = sm};
}

static ALWAYS_INLINE void warm_up_turn(struct warm_up *warm) {
    enum {
        WARP_LINES = 2,
        SCOREBOARD_LINES = 4,
        TRACE_LINES = 2,
        L1_STATE_LINES = 4,
        L1_LINES = 8
    };
    const struct sm *sm = warm->sm;
    if (!sm || ++warm->turn < WARM_UP_STEP_TURNS)
        return;
    if (warm->turn == WARM_UP_STEP_TURNS) {
        warm->warps = sm->unretired;
        prefetch_lines(sm->l1, L1_STATE_LINES);
    } else if (warm->turn == 2 * WARM_UP_STEP_TURNS) {
        warm->traces = sm->unretired;
        l1_host_parts(sm->l1, warm->l1);
    }
    if (warm->warps) {
        const struct warp *warp = sm->warps[lowest_bit(warm->warps)];
        warm->warps &= warm->warps - 1;
        prefetch_lines(warp, WARP_LINES);
        prefetch_lines(warp + 1, SCOREBOARD_LINES);
    }
    if (warm->traces) {
        const struct warp *warp = sm->warps[lowest_bit(warm->traces)];
        warm->traces &= warm->traces - 1;
        prefetch_lines(&warp->trace[warp->trace_head], TRACE_LINES);
    }
    struct host_bytes *part = &warm->l1[warm->part];
    if (part->start < part->end) {
        prefetch_lines(part->start, L1_LINES);
        part->start += (size_t)L1_LINES * HOST_CACHE_LINE;
    } else if (warm->turn >= 2 * WARM_UP_STEP_TURNS && warm->part + 1 < L1_HOST_PARTS) {
        warm->part++;
    } else if (warm->part && !warm->traces) {
        warm->sm = NULL;
    }
}

// Before a burst, which uses most of them: their misses overlap if they come at once.
static ALWAYS_INLINE void prefetch_registers(const struct warp *warp) {
    enum { MOST_ROWS = 48 };
    unsigned rows = MIN(warp->grid->program->kernel->register_count, MOST_ROWS);
    prefetch_lines(warp->registers.banks[0], rows * sizeof(row) / HOST_CACHE_LINE);
}
