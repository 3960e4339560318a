// A data cache's controller: the tag array, the MSHRs and the policies for reads, writes and fills.
// The L1 and each L2 slice have one. It keeps no time: it says what an access found and what must
// go to the next level, and its owner does the sending.
#pragma once

#include "base/pool.h"
#include "mem/cache.h"
#include "noc/packet.h"

enum write_policy { WRITE_BACK, WRITE_THROUGH, WRITE_EVICT };

// What a write does when it misses.
enum write_allocation {
    ALLOCATE_NONE,
    ALLOCATE_FETCH,   // reads all the sectors that it touches
    ALLOCATE_PARTIAL, // reads those that it writes in part
    ALLOCATE_LAZY,    // leaves those unreadable, for a later read to fetch
};

// Shared by all controllers of a level.
struct controller_rules {
    enum write_policy global_writes, local_writes;
    enum write_allocation write_allocation;
    bool allocate_on_miss;
    uint8_t fetched[ALL_SECTORS + 1]; // by the sectors missed
    uint32_t mshrs, merges, bucket_shift;
    const struct replacement_policy *replacement;
    const struct hash_policy *set_hash;
};

// A level's keys. `section` is "l1" or "l2".
struct controller_keys {
    const char *section, *replacement, *set_hash, *write_policy, *write_allocate, *allocate;
    uint32_t fetch_bytes, mshrs, merges;
};

#define CONTROLLER_KEYS(config, level, sectored_fetch_bytes) \
    { \
#level, (config)->level##_replacement, (config)->level##_set_hash, \
            (config)->level##_write_policy, (config)->level##_write_allocate, \
            (config)->level##_allocate, \
            (config)->level##_sectored ? (sectored_fetch_bytes) : LINE_BYTES, \
            (config)->level##_mshrs, (config)->level##_mshr_merges \
    }

extern const struct registry write_policies, write_allocations, read_allocations;

bool controller_rules_init(struct controller_rules *rules, const struct controller_keys *keys,
                           const struct config *config, struct error *error);

enum miss_kind {
    MISS_CACHED,
    MISS_BYPASS, // neither shared nor kept
    // To the L2's other half. These have MSHRs of their own, and can lose their way before the
    // fill, so that the two halves can never wait for each other.
    MISS_COPY,
};

// An MSHR: one read sent to the next level. A line has several if its sectors missed apart.
struct miss {
    uint32_t next; // in its bucket
    uint32_t line;
    uint32_t waiter, later_waiters; // the one that caused it, or 0; and a list, newest first
    uint32_t way_offset;            // in the cache's storage, of the way that it took; or 0
    uint32_t stamp;                 // the owner's
    uint16_t previous, merges;
    uint8_t sectors, kind;
    bool siblings; // the line may have other misses
};

struct waiter_link {
    uint32_t next, waiter;
};

struct controller {
    struct cache cache; // its shape is NULL if there is no storage
    const struct controller_rules *rules;
    uint32_t in_flight[2]; // other misses, and copies
    uint16_t *buckets;     // of misses, by line
    POOL(struct miss) misses;
    POOL(struct waiter_link) links;
};

// Where a line is, or would go.
struct lookup {
    struct cache_set set;
    uint32_t line;
    int way;
    unsigned valid;
};

// What an access or a fill leaves for the owner to do.
struct outcome {
    uint32_t miss;           // if not 0, read this MSHR's sectors from the next level
    uint8_t merged;          // sectors that were already on their way
    uint8_t waits;           // fills that will name the waiter
    uint8_t write;           // sectors of this line to write to the next level
    struct eviction evicted; // its dirty sectors are to be written too
};

// `shape` may be NULL. `storage` is as for cache_init(), and must do for any later shape too.
void controller_init(struct controller *controller, const struct controller_rules *rules,
                     const struct cache_shape *shape, char *storage);
void controller_free(struct controller *controller);
// Empties the cache and gives it another shape. Misses in flight go on.
void controller_reshape(struct controller *controller, const struct cache_shape *shape);

// `set` is cache_set_index() of the line, for owners that work it out early.
static ALWAYS_INLINE struct lookup controller_look_in(struct controller *controller, uint32_t set,
                                                      uint32_t line) {
    if (UNLIKELY(!controller->cache.shape))
        return (struct lookup){.line = line, .way = NO_WAY};
    struct lookup found = {.set = cache_set_at(&controller->cache, set), .line = line};
    found.way = cache_find(&controller->cache, &found.set, line);
    found.valid = found.way == NO_WAY ? 0 : found.set.ways[found.way].valid;
    return found;
}

static ALWAYS_INLINE uint32_t controller_set_of(const struct controller *controller,
                                                uint32_t line) {
    return LIKELY(controller->cache.shape) ? cache_set_index(&controller->cache, line) : 0;
}

static ALWAYS_INLINE struct lookup controller_look(struct controller *controller, uint32_t line) {
    return controller_look_in(controller, controller_set_of(controller, line), line);
}

// Whether all the sectors are there. If so, that counts as a use.
static ALWAYS_INLINE bool controller_hit(struct controller *controller, const struct lookup *found,
                                         unsigned sectors) {
    if (sectors & ~found->valid)
        return false;
    cache_hit(&controller->cache, &found->set, found->way);
    return true;
}

// The next two fill in a zeroed outcome and bring `found` up to date. They return false, having
// changed nothing, if the access must wait for a fill.

// A read that did not hit. `waiter` is any number; 0 if nobody waits.
static ALWAYS_INLINE bool controller_miss(struct controller *controller, struct lookup *found,
                                          unsigned sectors, enum miss_kind kind, uint32_t waiter,
                                          struct outcome *outcome);
// A write never has a waiter, and one of whole sectors under ALLOCATE_LAZY never waits.
static ALWAYS_INLINE bool controller_write(struct controller *controller, struct lookup *found,
                                           unsigned sectors, unsigned whole_sectors,
                                           enum write_policy policy, struct outcome *outcome);

// Makes the sectors valid, and counts as a use. Returns false if the line can have no way.
static ALWAYS_INLINE bool controller_keep(struct controller *controller, struct lookup *found,
                                          unsigned sectors, struct eviction *evicted);

// The data of a miss has come. Frees the MSHR and returns it: the owner then tells its waiters.
// Sets *way to the line's, or NULL if it has none.
static ALWAYS_INLINE struct miss controller_fill(struct controller *controller, uint32_t index,
                                                 struct way **way, struct eviction *evicted);

// Takes the next waiter from a filled miss, oldest first; 0 at the end.
static ALWAYS_INLINE uint32_t controller_next_waiter(struct controller *controller,
                                                     struct miss *filled) {
    uint32_t waiter = filled->waiter, link = filled->later_waiters;
    filled->waiter = 0;
    if (waiter || !link)
        return waiter;
    filled->later_waiters = controller->links.items[link].next;
    POOL_GIVE(controller->links, link);
    return controller->links.items[link].waiter;
}

#include "mem/controller_inline.h"
