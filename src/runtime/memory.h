// Allocations, and the pools that stream-ordered ones are charged to.
//
// An allocation's memory lasts while anything refers to it: the program (it is then `live`), a
// queued free, a graph's node or a module.
#pragma once

#include "mem/shadow.h"
#include "runtime/context.h"

enum purpose {
    PURPOSE_PROGRAM,
    PURPOSE_GRAPH,    // has its address from the start, and is live between its graph's two nodes
    PURPOSE_VARIABLE, // of a module
    PURPOSE_INTERNAL,
    PURPOSE_RESERVATION, // addresses alone, which cost no device memory
};

// What the program has said of managed memory. It never moves here, so this is only given back.
struct advice {
    bool read_mostly, accessed_by_device, accessed_by_host;
    enum place { PLACE_NONE, PLACE_HOST, PLACE_DEVICE } preferred, last_prefetch;
};

struct allocation {
    const struct region *region; // whose owner it is
    enum purpose purpose;
    uint64_t id;
    unsigned references;
    bool live;
    unsigned flags;    // as the program gave them
    struct pool *pool; // while live, if it came from one
    struct advice advice;
};

// Memory goes back to the device as soon as it is freed, so a pool reserves only what it uses.
struct pool {
    enum region_kind kind;
    unsigned references;
    uint64_t used_bytes, most_used_bytes, most_reserved_bytes;
    uint64_t release_threshold_bytes, limit_bytes; // 0 for no limit
    int reuse_policies[3];
};

extern const struct object_kind pool_kind;

// Zeroed. One for the program starts live; of any other the caller has the one reference.
// NULL if there is no room.
struct allocation *allocation_create(struct context *context, uint64_t bytes, enum region_kind kind,
                                     enum purpose purpose);
// NULL if it overlaps another.
struct allocation *allocation_register(struct context *context, void *host, uint64_t bytes);
// Makes an allocation of a region that has none yet. NULL if the region is.
struct allocation *allocation_adopt(struct context *context, struct region *region,
                                    enum purpose purpose);
// With --check memory, gives it a shadow. The program's own device memory has one from the start;
// memory that the host can write unseen never does (mem/shadow.h).
void allocation_watch(struct context *context, const struct allocation *allocation);
void allocation_drop(struct context *context, struct allocation *allocation);

// Hand it to the program, and take it back. Each does nothing if that is already so.
void allocation_revive(struct context *context, struct allocation *allocation);
void allocation_free(struct context *context, struct allocation *allocation);

// The allocation that `address` lies in, or NULL.
struct allocation *allocation_holding(const struct context *context, uint64_t address);

static inline void *allocation_pointer(const struct allocation *allocation) {
    return (void *)allocation->region->start;
}

struct pool *pool_create(struct context *context, enum region_kind kind);
void pool_destroy(struct context *context, void *pool); // its allocations outlive it
struct allocation *pool_allocate(struct context *context, struct pool *pool, uint64_t bytes);
