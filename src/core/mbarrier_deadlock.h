// Deadlocks on mbarriers. A warp that waits for one keeps running its loop, so the engine never
// sees the SM fall still, and a loop that gives up in the end is no deadlock.
//
// A lane counts as stuck from a failed test until any of its block's mbarriers changes. Once every
// lane is stuck or waits at an ordinary barrier, the block is deadlocked if no stuck lane can leave
// its loop (core/endless_wait.h).
#pragma once

#include "isa/uop.h"

struct warp;

// For lanes whose test has just failed. Faults the warp, and returns true, at a deadlock.
bool note_stuck_lanes(struct warp *warp, const struct uop *op, lane_mask lanes);
