// The port of the reply network that a GPC's SMs share, and the rate at which each takes data.
//
// The SMs may be on different workers, so none can know what the others ask now. Time is cut into
// windows no shorter than the lookahead. Each SM notes the sectors that it takes in a window, and
// two windows later, when all those notes are final, takes a share of the port in proportion to
// them. That needs no lock and no step between quanta. Times are network cycles.
#pragma once

#include "noc/network.h"

enum { GPC_NOTES = 4 };

// One SM's. Its own worker writes the present window's, and the GPC's read that of two before.
struct gpc_notes {
    _Alignas(HOST_CACHE_LINE) struct gpc_note { uint64_t window, sectors; } by_window[GPC_NOTES];
};

struct gpc_ports {
    uint32_t sms, gpcs, window_shift;
    uint32_t sector_ticks; // at an SM's own port
    uint64_t window_bytes; // that a GPC's port passes; 0 for no limit
    struct gpc_notes *notes;
};

// Each SM's, all zeros at first.
struct gpc_share {
    uint64_t window_end, free_tick;
    struct gpc_note *note;
    uint32_t sector_ticks;
};

void gpc_ports_init(struct gpc_ports *ports, const struct network *replies,
                    const struct config *config);
void gpc_ports_free(struct gpc_ports *ports);

void gpc_begin_window(const struct gpc_ports *ports, struct gpc_share *share, unsigned sm,
                      uint64_t cycle);

// The SM takes a reply in `cycle`. Returns the cycle from which its share allows another.
static ALWAYS_INLINE uint64_t gpc_take(const struct gpc_ports *ports, struct gpc_share *share,
                                       unsigned sm, unsigned sectors, uint64_t cycle) {
    if (UNLIKELY(cycle >= share->window_end))
        gpc_begin_window(ports, share, sm, cycle);
    share->note->sectors += sectors;
    share->free_tick =
        MAX(share->free_tick, cycle * CYCLE_TICKS) + (uint64_t)sectors * share->sector_ticks;
    return share->free_tick / CYCLE_TICKS;
}
