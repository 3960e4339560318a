// The common paths of mem/controller.h, which includes this.
#pragma once

#include "mem/controller.h"

void controller_allocate_buckets(struct controller *controller);
// The line's sectors that are on their way; or -1 if one of `wanted` can take no more waiters.
int controller_sectors_coming(struct controller *controller, uint32_t first, uint32_t line,
                              unsigned wanted);
// Makes `waiter` wait for each miss that brings some of `wanted`, and returns how many do.
unsigned controller_merge(struct controller *controller, uint32_t first, uint32_t line,
                          unsigned wanted, uint32_t waiter);
// Puts a list of waiters in the order in which they came.
uint32_t controller_reverse_waiters(struct controller *controller, uint32_t first);

static ALWAYS_INLINE uint16_t *controller_bucket(const struct controller *controller,
                                                 uint32_t line) {
    return &controller->buckets[line * 0x9e3779b1U >> controller->rules->bucket_shift];
}

static ALWAYS_INLINE bool controller_claim_way(struct controller *controller, struct lookup *found,
                                               struct eviction *evicted) {
    int way = cache_insert(&controller->cache, &found->set, found->line, evicted);
    found->way = MAX(way, NO_WAY);
    return way >= 0;
}

static ALWAYS_INLINE void controller_open_miss(struct controller *controller, struct miss miss,
                                               struct outcome *outcome) {
    uint32_t index = outcome->miss = POOL_TAKE(controller->misses);
    if (miss.kind != MISS_BYPASS) {
        uint16_t *bucket = controller_bucket(controller, miss.line);
        miss.next = *bucket;
        *bucket = controller->misses.items[miss.next].previous = index; // record 0 is spare
    }
    // Field by field: copying a struct that was just built in parts stalls the host.
    struct miss *record = &controller->misses.items[index];
    record->next = miss.next;
    record->line = miss.line;
    record->waiter = miss.waiter;
    record->later_waiters = record->previous = 0;
    record->way_offset = miss.way_offset;
    record->merges = 1;
    record->sectors = miss.sectors;
    record->kind = miss.kind;
    record->siblings = miss.siblings;
    controller->in_flight[miss.kind == MISS_COPY]++;
    outcome->waits += miss.waiter != 0;
}

static ALWAYS_INLINE bool controller_miss(struct controller *controller, struct lookup *found,
                                          unsigned sectors, enum miss_kind kind, uint32_t waiter,
                                          struct outcome *outcome) {
    const struct controller_rules *rules = controller->rules;
    bool mshr_free = controller->in_flight[kind == MISS_COPY] < rules->mshrs;
    struct miss miss = {.line = found->line, .waiter = waiter, .sectors = sectors, .kind = kind};
    if (UNLIKELY(kind == MISS_BYPASS)) {
        if (mshr_free)
            controller_open_miss(controller, miss, outcome);
        return mshr_free;
    }
    if (UNLIKELY(!controller->buckets))
        controller_allocate_buckets(controller);
    // Where misses reserve ways, the tags tell whether a line has any.
    bool reserves = kind == MISS_CACHED && rules->allocate_on_miss && controller->cache.shape;
    bool searches = !reserves || (found->way != NO_WAY && found->set.ways[found->way].reserved);
    uint32_t first = searches ? *controller_bucket(controller, miss.line) : 0;
    unsigned missing = sectors & ~found->valid;
    int coming =
        first ? controller_sectors_coming(controller, first, miss.line, waiter ? missing : 0) : 0;
    miss.sectors = rules->fetched[missing & ~coming] & ~(found->valid | coming);
    if (coming < 0 || (miss.sectors && !mshr_free))
        return false;
    if (found->way != NO_WAY) {
        cache_hit(&controller->cache, &found->set, found->way);
    } else if (reserves) {
        int way = cache_insert(&controller->cache, &found->set, miss.line, &outcome->evicted);
        // A read needs room for its data. Where that is pooled, it can do without a tag.
        if (UNLIKELY(way == NO_WAY && controller->cache.shape->pool_lines)) {
            miss.kind = MISS_BYPASS;
            reserves = false;
        } else if (UNLIKELY(way < 0)) {
            return false;
        }
        found->way = way;
    } else if (kind == MISS_COPY && rules->allocate_on_miss && controller->cache.shape) {
        controller_claim_way(controller, found, &outcome->evicted);
    }
    if (coming) {
        miss.siblings = true;
        outcome->merged = missing & coming;
        outcome->waits =
            controller_merge(controller, first, miss.line, waiter ? missing : 0, waiter);
    }
    if (!miss.sectors)
        return true;
    if (reserves)
        found->set.ways[found->way].reserved = true;
    if (reserves || (kind == MISS_COPY && found->way != NO_WAY))
        miss.way_offset = (char *)&found->set.ways[found->way] - controller->cache.sets;
    controller_open_miss(controller, miss, outcome);
    return true;
}

static ALWAYS_INLINE bool controller_keep(struct controller *controller, struct lookup *found,
                                          unsigned sectors, struct eviction *evicted) {
    if (found->way != NO_WAY)
        cache_hit(&controller->cache, &found->set, found->way);
    else if (!controller->cache.shape || !controller_claim_way(controller, found, evicted))
        return false;
    found->set.ways[found->way].valid |= sectors;
    return true;
}

static ALWAYS_INLINE unsigned sectors_to_fetch(enum write_allocation allocation, unsigned sectors,
                                               unsigned whole_sectors) {
    return allocation == ALLOCATE_FETCH     ? sectors
           : allocation == ALLOCATE_PARTIAL ? sectors & ~whole_sectors
                                            : 0;
}

static ALWAYS_INLINE bool controller_write(struct controller *controller, struct lookup *found,
                                           unsigned sectors, unsigned whole_sectors,
                                           enum write_policy policy, struct outcome *outcome) {
    enum write_allocation allocation = controller->rules->write_allocation;
    if (policy == WRITE_EVICT || !controller->cache.shape) {
        outcome->write = sectors;
        if (found->way != NO_WAY) {
            outcome->write |= found->set.ways[found->way].dirty;
            cache_drop(&controller->cache, &found->set, found->way);
        }
        return true;
    }
    unsigned fetch = sectors_to_fetch(allocation, sectors, whole_sectors) & ~found->valid;
    if (fetch) {
        if (!controller_miss(controller, found, fetch, MISS_CACHED, 0, outcome))
            return false;
    } else if (found->way != NO_WAY) {
        cache_hit(&controller->cache, &found->set, found->way);
    }
    // A write that finds every way reserved goes past the cache.
    if (found->way == NO_WAY && (allocation == ALLOCATE_NONE ||
                                 !controller_claim_way(controller, found, &outcome->evicted))) {
        outcome->write = sectors;
        return true;
    }
    struct way *way = &found->set.ways[found->way];
    way->valid |= whole_sectors;
    if (policy == WRITE_BACK)
        way->dirty |= sectors;
    else
        outcome->write = sectors;
    return true;
}

static ALWAYS_INLINE struct way *controller_place_fill(struct controller *controller,
                                                       const struct miss *miss,
                                                       struct eviction *evicted) {
    if (miss->way_offset) {
        struct way *way = (struct way *)(controller->cache.sets + miss->way_offset);
        if (miss->kind != MISS_COPY)
            way->reserved =
                miss->siblings &&
                controller_sectors_coming(controller, *controller_bucket(controller, miss->line),
                                          miss->line, 0);
        if (miss->kind != MISS_COPY || cache_line_in(&controller->cache, way) == miss->line) {
            way->valid |= miss->sectors;
            return way;
        }
    }
    struct lookup found = controller_look(controller, miss->line);
    if (found.way == NO_WAY &&
        (!controller->cache.shape || !controller_claim_way(controller, &found, evicted)))
        return NULL;
    found.set.ways[found.way].valid |= miss->sectors;
    return &found.set.ways[found.way];
}

static ALWAYS_INLINE struct miss controller_fill(struct controller *controller, uint32_t index,
                                                 struct way **way, struct eviction *evicted) {
    struct miss *misses = controller->misses.items, miss = misses[index];
    *evicted = (struct eviction){0};
    *way = NULL;
    if (miss.kind != MISS_BYPASS) {
        if (miss.previous)
            misses[miss.previous].next = miss.next;
        else
            *controller_bucket(controller, miss.line) = miss.next;
        misses[miss.next].previous = miss.previous;
        *way = controller_place_fill(controller, &miss, evicted);
    }
    if (miss.later_waiters)
        miss.later_waiters = controller_reverse_waiters(controller, miss.later_waiters);
    controller->in_flight[miss.kind == MISS_COPY]--;
    POOL_GIVE(controller->misses, index);
    return miss;
}
