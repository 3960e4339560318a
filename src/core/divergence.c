#include "core/divergence.h"

#include "core/collective.h"

static void enter_join(struct warp *warp, uint8_t join) {
    warp->join = join;
    warp->join_pc = join == NO_JOIN_INDEX ? NO_JOIN : warp->joins[join].pc;
}

static void add_path(struct warp *warp, struct path path) {
    INVARIANT(path.lanes && warp->path_count < WARP_SIZE);
    warp->paths[warp->path_count++] = path;
}

static void remove_path(struct warp *warp, unsigned index) {
    for (warp->path_count--; index < warp->path_count; index++)
        warp->paths[index] = warp->paths[index + 1];
}

// Lets the lanes that wait at a join go on.
static void release_join(struct warp *warp, unsigned index) {
    struct join *join = &warp->joins[index];
    if (join->arrived)
        add_path(warp, (struct path){join->pc, join->arrived, join->call_depth, join->parent,
                                     PATH_READY});
    join->expected &= ~join->arrived;
    join->arrived = 0;
    if (!join->expected)
        warp->joins_in_use &= ~bit(index);
}

static bool at_join(const struct warp *warp, uint32_t pc, uint16_t call_depth) {
    return pc == warp->join_pc && warp->joins[warp->join].call_depth == call_depth;
}

void warp_split(struct warp *warp, lane_mask lanes, uint32_t pc, uint32_t join_pc,
                uint16_t join_depth) {
    // A loop's later exits share the first one's join. With every join taken, an outer one serves.
    if (join_pc != NO_JOIN && !at_join(warp, join_pc, join_depth) && ~warp->joins_in_use) {
        unsigned index = lowest_bit(~warp->joins_in_use);
        warp->joins_in_use |= bit(index);
        warp->joins[index] = (struct join){.pc = join_pc,
                                           .expected = warp->active,
                                           .call_depth = join_depth,
                                           .parent = warp->join};
        enter_join(warp, index);
    }
    warp->active &= ~lanes;
    if (at_join(warp, pc, warp->call_depth))
        warp->joins[warp->join].arrived |= lanes;
    else
        add_path(warp, (struct path){pc, lanes, warp->call_depth, warp->join, PATH_READY});
}

void warp_yield(struct warp *warp, lane_mask lanes, uint32_t pc) {
    warp_split(warp, lanes, pc, warp->pc, warp->call_depth);
    if (!at_join(warp, warp->pc, warp->call_depth))
        return;
    warp->paths[warp->path_count - 1].state = PATH_YIELDED;
    struct join *join = &warp->joins[warp->join];
    join->arrived |= warp->active;
    warp->active &= join->overtaken;
    if (!warp->active) {
        warp->active = join->arrived;
        join->overtaken |= lanes;
    }
    join->overtaken &= ~warp->active;
    join->arrived &= ~warp->active;
    join->expected &= ~warp->active;
    enter_join(warp, join->parent);
}

void warp_gather(struct warp *warp, uint32_t pc) {
    for (unsigned index = warp->path_count; index--;) {
        struct path path = warp->paths[index];
        if (path.state == PATH_YIELDED && path.pc == pc && path.call_depth == warp->call_depth &&
            warp->joins[path.join].parent == warp->join) {
            warp->joins[path.join].expected |= warp->active;
            warp->active |= path.lanes;
            enter_join(warp, path.join);
            remove_path(warp, index);
            return;
        }
    }
}

// The newest ready path runs, so that nested branches finish first.
static bool run_ready_path(struct warp *warp) {
    for (unsigned index = warp->path_count; index--;) {
        struct path path = warp->paths[index];
        if (path.state != PATH_READY)
            continue;
        remove_path(warp, index);
        warp->pc = path.pc;
        warp->active = path.lanes;
        warp->call_depth = path.call_depth;
        enter_join(warp, path.join);
        return true;
    }
    return false;
}

static bool release_any_join(struct warp *warp) {
    for (uint32_t rest = warp->joins_in_use; rest; rest &= ~bit(highest_bit(rest))) {
        if (warp->joins[highest_bit(rest)].arrived) {
            release_join(warp, highest_bit(rest));
            return true;
        }
    }
    return false;
}

static unsigned parked_states(const struct warp *warp) {
    unsigned states = 0;
    for (unsigned index = 0; index < warp->path_count; index++)
        states |= bit(warp->paths[index].state);
    return states;
}

// No path is ready. Returns false if none can be made so.
static bool free_some_lanes(struct warp *warp) {
    unsigned states = parked_states(warp);
    if (states & bit(PATH_AT_COLLECTIVE) && collective_complete(warp, false))
        return true;
    if (states & bit(PATH_YIELDED)) {
        warp_unpark(warp, PATH_YIELDED, ALL_LANES);
        return true;
    }
    if (release_any_join(warp))
        return true;
    if (states & bit(PATH_SPINNING)) {
        warp_unpark(warp, PATH_SPINNING, ALL_LANES);
        warp->state = WARP_SPINNING;
        return true;
    }
    return states & bit(PATH_AT_COLLECTIVE) && collective_complete(warp, true);
}

static void arrive(struct warp *warp) {
    INVARIANT(warp->join != NO_JOIN_INDEX);
    struct join *join = &warp->joins[warp->join];
    join->arrived |= warp->active;
    warp->active = 0;
    if (join->arrived == join->expected)
        release_join(warp, warp->join);
}

void warp_switch_path(struct warp *warp) {
    while (!warp->active) {
        if (run_ready_path(warp)) {
            if (at_join(warp, warp->pc, warp->call_depth))
                arrive(warp);
        } else if (!free_some_lanes(warp)) {
            warp->state = warp->live ? WARP_AT_BARRIER : WARP_EXITED;
            enter_join(warp, NO_JOIN_INDEX);
            return;
        }
    }
}

void warp_reach_join(struct warp *warp) {
    if (at_join(warp, warp->pc, warp->call_depth)) {
        arrive(warp);
        warp_switch_path(warp);
    }
}

void warp_exit_lanes(struct warp *warp, lane_mask lanes) {
    warp->live &= ~lanes;
    warp->active &= ~lanes;
    for (unsigned index = warp->join; index != NO_JOIN_INDEX; index = warp->joins[index].parent) {
        struct join *join = &warp->joins[index];
        join->expected &= ~lanes;
        if (join->expected == join->arrived)
            release_join(warp, index);
    }
    warp_switch_path(warp);
}

void warp_park(struct warp *warp, lane_mask lanes, enum path_state state) {
    add_path(warp, (struct path){warp->pc, lanes, warp->call_depth, warp->join, state});
    warp->active &= ~lanes;
    warp_switch_path(warp);
}

static bool same_place(const struct path *a, const struct path *b) {
    return a->pc == b->pc && a->join == b->join && a->call_depth == b->call_depth &&
           a->state == b->state;
}

void warp_unpark(struct warp *warp, enum path_state state, lane_mask lanes) {
    for (unsigned index = warp->path_count; index--;) {
        struct path *path = &warp->paths[index];
        if (path->state != state || !(path->lanes & lanes))
            continue;
        path->state = PATH_READY;
        for (unsigned later = index + 1; later < warp->path_count; later++) {
            if (same_place(path, &warp->paths[later])) {
                path->lanes |= warp->paths[later].lanes;
                remove_path(warp, later);
                break;
            }
        }
    }
}
