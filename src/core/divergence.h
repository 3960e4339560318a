// Divergence and reconvergence. A warp runs one path, a set of lanes at one pc, at a time. Lanes
// that part at a branch wait for each other at its join, as on a post-dominator stack. But waiting
// never starves a warp-mate: if every other lane is polling or held by a barrier or a collective,
// the lanes at a join go on without them.
#pragma once

#include "core/warp.h"

// Sends `lanes`, some but not all of the active ones, to `pc`; the rest stay active. They meet
// again at `join_pc`, at call depth `join_depth`.
void warp_split(struct warp *warp, lane_mask lanes, uint32_t pc, uint32_t join_pc,
                uint16_t join_depth);
// Splits the warp at the end of a retry loop, whose join is warp.pc. As on an H100, the lanes that
// are done go on, and `lanes` stay at the loop's start, `pc`, until others come by or none can run.
// If lanes that were overtaken so are among those done, they alone go on.
void warp_yield(struct warp *warp, lane_mask lanes, uint32_t pc);
// Takes in the lanes that yielded to `pc`.
void warp_gather(struct warp *warp, uint32_t pc);
// Call whenever warp.pc has become warp.join_pc.
void warp_reach_join(struct warp *warp);
void warp_exit_lanes(struct warp *warp, lane_mask lanes);

// Sets some active lanes aside, to resume at warp.pc. If none is left, runs another path or,
// failing that, changes warp.state.
void warp_park(struct warp *warp, lane_mask lanes, enum path_state state);
// Makes the paths in `state` that have any of `lanes` ready, merging those that are at one place.
void warp_unpark(struct warp *warp, enum path_state state, lane_mask lanes);
// Picks a path when no lane is active.
void warp_switch_path(struct warp *warp);

// Ends a pause: a state in which the warp still has active lanes. It may enter another state at
// once.
static inline void warp_resume(struct warp *warp) {
    warp->state = WARP_RUNNING;
    if (warp->pc == warp->join_pc)
        warp_reach_join(warp);
}

// The barrier or collective that holds a parked path.
static inline const struct uop *path_op(const struct warp *warp, const struct path *path) {
    return &warp->grid->program->steps[path->pc - 1].op;
}
