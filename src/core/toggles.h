// Estimates how many bits switch, for the energy model (docs/power.md).
//
// An SM watches one lane through about one burst in power.sample_period, and counts what it sees
// for every active lane and for the bursts in between. The sample starts afresh with each launch
// and follows from the SM's own bursts alone, so it is the same on any host.
#pragma once

#include "core/program.h"

struct sm;
struct warp;

enum { TOGGLE_PORTS = 8 };

struct toggle_sampler {
    uint32_t bursts_left, random;
    // What the lane's wires last carried.
    uint32_t operands[PIPE_COUNT][TOGGLE_PORTS], loaded[TOGGLE_PORTS], stored[TOGGLE_PORTS];
};

void toggles_begin_launch(struct sm *sm);

// Call once for each burst. If it is sampled, the three functions below must see it.
static inline bool toggles_sample_next(struct toggle_sampler *sampler) {
    return !--sampler->bursts_left;
}

void toggles_begin_burst(struct sm *sm);
// Before each op that has lanes, and again after it if it is an access.
void toggles_see_operands(struct warp *warp, const struct uop *op, lane_mask lanes);
void toggles_see_data(struct warp *warp, const struct uop *op, lane_mask lanes);
