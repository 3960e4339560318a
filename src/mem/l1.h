// An SM's L1 data cache and its port to the network: an in-order pipeline with banks and MSHRs.
// Owned by whichever worker runs the SM. `now` never decreases.
#pragma once

#include "mem/hierarchy.h"
#include "noc/packet.h"

// The part of an L1 that the inline functions below use.
struct l1 {
    uint64_t next_event, pipeline_free;
    int64_t queue_room; // lines, less those that are stopped
};

// The part of one line that a warp's access touches.
struct line_access {
    uint64_t line;        // simulated address / LINE_BYTES
    uint8_t sectors;      // a bit for each sector touched
    uint8_t full_sectors; // those that a store writes whole
    // For an atomic: the most lanes that update any one address. For a load or a store: passes
    // through the banks, which count for the whole access; if no line has any, they are judged by
    // sector.
    uint8_t operations;
};

enum l1_operation {
    L1_LOAD,
    L1_STORE,
    L1_ATOMIC,    // done at the L2, which returns data
    L1_REDUCTION, // done at the L2, which only acknowledges
    L1_PREFETCH,
    L1_TEXTURE,    // a load, counted apart
    L1_LOCAL_LOAD, // local memory, which only this SM sees
    L1_LOCAL_STORE,
    L1_FETCH, // a miss of the instruction or constant cache, on its way to the L2
};

// A local access of 32 lanes and 8 words can touch this many lines.
enum { L1_MAX_LINES = 256 };

struct l1_request {
    enum l1_operation operation;
    bool bypass;                     // a load that must go to the L2, and leaves nothing in the L1
    uint8_t launch;                  // slot
    uint32_t token;                  // the caller's, given back on completion
    uint32_t line_count;             // at least 1
    const struct line_access *lines; // copied if they are needed later
    bool floating;                   // an atomic on floating-point numbers
};

// Tells the owner, once for each pending request, the cycle at which its data is in the registers
// or its writes are acknowledged. That is never before the `now` of the l1_advance() that calls.
typedef void l1_completion(void *owner, uint32_t token, uint64_t cycle);
void l1_attach(struct l1 *l1, l1_completion *complete, void *owner);

// Starts the SM's quantum: takes in its mail, and names the worker for the calls that follow.
void l1_begin_quantum(struct l1 *l1, const struct worker_context *worker);

// Always accepts. Returns the cycle of completion, which is after `now`, if that is known at once
// (hits); otherwise NEVER, and the request is pending. A request that goes to the L2 completes
// at least two lookaheads later.
uint64_t l1_submit(struct l1 *l1, const struct l1_request *request, uint64_t now);
// Shared memory uses the same data pipeline: takes it for `cycles`, and returns when that ends.
// It does not wait behind lines that are stalled on a miss.
static inline uint64_t l1_occupy(struct l1 *l1, unsigned cycles, uint64_t now) {
    return l1->pipeline_free = MAX(l1->pipeline_free, now) + cycles;
}

// Back-pressure: the cycle from which the queue in front of the pipeline has room for a request to
// l1_submit(); NEVER while that depends on replies. Only the calls in this header change it.
static inline uint64_t l1_accepts_from(const struct l1 *l1) {
    if (l1->queue_room <= 0)
        return NEVER;
    return l1->pipeline_free - MIN(l1->pipeline_free, (uint64_t)l1->queue_room);
}

// The cycle at which l1_advance() next has work, or NEVER. Within a cycle, the owner calls
// l1_advance() before it submits.
static inline uint64_t l1_next_event(const struct l1 *l1) {
    return l1->next_event;
}

void l1_advance(struct l1 *l1, uint64_t now);

// Where the host keeps the bulk of what the next quantum will use, for prefetching. A part may be
// empty.
enum { L1_HOST_PARTS = 4 };
struct host_bytes {
    const char *start, *end;
};
void l1_host_parts(const struct l1 *l1, struct host_bytes parts[L1_HOST_PARTS]);

// Forgets all that is not dirty, in constant time, at a launch's start or an acquire.
void l1_invalidate(struct l1 *l1);
// Gives shared memory at least this many bytes, if the two share their storage. May invalidate.
void l1_set_carve_out(struct l1 *l1, uint64_t shared_bytes);
