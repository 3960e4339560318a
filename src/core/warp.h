// A resident warp and its block. Both belong to their SM, and so to the worker that runs it; the
// commit, while the SM is parked, writes the registers that logged ops are owed.
#pragma once

#include "base/alloc.h"
#include "core/async_copies.h"
#include "core/grid.h"
#include "core/mbarrier_waits.h"
#include "core/trace.h"

// Why a burst ended. In timing mode this takes effect once the trace has issued.
enum warp_state {
    WARP_RUNNING,
    WARP_SPINNING,   // it can go on, but seems to be polling
    WARP_AT_BARRIER, // all its lanes are
    WARP_AT_BLOCK_FENCE,
    WARP_AT_FENCE,
    WARP_ACQUIRING,
    WARP_AWAITING_COPIES,
    WARP_AT_MBARRIER, // until resume_cycle at the latest
    WARP_SLEEPING,    // until resume_cycle
    WARP_EXITED,
    WARP_FAULTED,
};

// Lanes that are set aside while others run (core/divergence.h).
struct path {
    uint32_t pc; // the op that they run next; a barrier or collective that holds them is before it
    lane_mask lanes;
    uint16_t call_depth;
    uint8_t join;
    enum path_state {
        PATH_READY,
        PATH_YIELDED,
        PATH_SPINNING,
        PATH_AT_BARRIER,
        PATH_AT_COLLECTIVE,
    } state : 8;
};

// A place where lanes that parted wait for each other.
struct join {
    uint32_t pc;
    lane_mask expected, arrived;
    uint16_t call_depth;
    uint8_t parent;
    lane_mask overtaken; // those of a retry loop that others have gone on without
};

#define NO_JOIN_INDEX UINT8_MAX

struct warp {
    // What the issue stage reads, on one host cache line.
    _Alignas(HOST_CACHE_LINE) const struct timed_op *next; // the op that issues next
    const struct timed_op *timed;                          // the program's
    uint64_t *scoreboard; // the moment at which each slot's value is ready
    uint64_t wake;        // the moment at which `next` can issue; if blocked, the earliest it may
    uint64_t start_cycle;
    uint32_t pc;          // the op that is executed next
    uint32_t outstanding; // requests for results that the L1 has yet to complete
    uint16_t trace_head, trace_end;
    uint8_t slot, sub_core, launch_slot;
    enum warp_state state : 8;
    bool watched;          // profiled or traced
    uint32_t fetched_line; // the last that missed its sub-core's instruction buffer

    // What the executor reads.
    _Alignas(HOST_CACHE_LINE) struct grid *grid;
    const struct step *steps; // the program's, or its tracer's
    struct registers registers;
    lane_mask active; // the lanes at `pc`
    lane_mask live;   // those that have not exited
    uint32_t join_pc; // of `join`, or NO_JOIN
    uint16_t call_depth;
    uint8_t join;
    uint8_t path_count;
    uint32_t joins_in_use;
    // A loop is taken to poll if it keeps the same lanes and reads values that others may change.
    lane_mask polling_lanes;
    uint16_t parted_turns;
    uint8_t polling_turns;
    bool polled;
    uint8_t swap_trips; // that the shared atomic being executed takes (core/detour.h)
    bool system_fence;  // the scope of the fence that it is at
    struct sm *sm;
    struct block *block;
    struct trace_access *access; // where the op being executed records its own
    row *local;                  // word n of every lane's local memory is row n
    uint64_t owed_until;         // the commit at which its last logged result lands
    uint64_t resume_cycle;
    uint64_t write_cycle;   // when its last write that goes to the L2 issued, or 0
    uint64_t settled_cycle; // when the last of its completed requests ends
    struct copy_groups copies;

    uint32_t trace[TRACE_WORDS];
    struct path paths[WARP_SIZE];
    struct join joins[WARP_SIZE];
    struct copy_batch copy_batches[COPY_BATCHES];
    // If it is among its block's stuck_warps: the lanes that are stuck, and one of their tests.
    lane_mask stuck_lanes;
    uint32_t stuck_pc;
};

static inline struct warp *warp_of(struct registers *registers) {
    return CONTAINER_OF(registers, struct warp, registers);
}

static inline char *local_byte(const struct warp *warp, unsigned lane, uint32_t offset) {
    return (char *)&warp->local[offset / 4].u32[lane] + offset % 4;
}

enum { BLOCK_BARRIERS = 16 };

struct barrier {
    uint64_t waiting; // warp slots
    uint16_t arrived_warps;
    uint16_t expected_warps; // 0 for all that are live
    uint16_t threads, true_threads;
};

struct block {
    struct grid *grid;
    char *shared;
    uint64_t warps;       // the slots that it holds until it ends
    uint64_t live_warps;  // those that have not exited
    uint64_t stuck_warps; // core/mbarrier_deadlock.h
    uint32_t unretired_warps;
    uint32_t barriers_in_use;
    uint64_t end_cycle;
    ARRAY(struct late_arrival) late_arrivals;
    struct barrier barriers[BLOCK_BARRIERS];
};
