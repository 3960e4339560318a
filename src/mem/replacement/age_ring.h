// A set's ways in a ring by age, for LRU and FIFO. The hand is at the oldest, so the newest is just
// behind it, and replacing the oldest only moves the hand. Ways that are `spare`, being empty or
// expendable, are the oldest.
#pragma once

#include "mem/cache.h"

static inline void age_ring_reset(const struct cache_set *set, unsigned ways) {
    for (unsigned way = 0; way < ways; way++) {
        set->ways[way].spare = true;
        set->ways[way].older = way ? way - 1 : ways - 1;
        set->ways[way].newer = way + 1 < ways ? way + 1 : 0;
    }
    set->header->hand = 0;
}

static inline void age_ring_move_before(struct way *ways, unsigned way, unsigned next) {
    unsigned older = ways[way].older, newer = ways[way].newer;
    if (newer == next)
        return;
    unsigned previous = ways[next].older;
    ways[older].newer = newer;
    ways[newer].older = older;
    ways[previous].newer = way;
    ways[next].older = way;
    ways[way].older = previous;
    ways[way].newer = next;
}

static inline void age_ring_make_newest(const struct cache_set *set, unsigned way) {
    set->ways[way].spare = false;
    if (way == set->header->hand)
        set->header->hand = set->ways[way].newer;
    else
        age_ring_move_before(set->ways, way, set->header->hand);
}

static inline void age_ring_make_oldest(const struct cache_set *set, unsigned way) {
    age_ring_make_newest(set, way);
    set->header->hand = (uint16_t)way;
    set->ways[way].spare = true;
}

// For the newest way, which becomes the newest of the spare ones.
static inline void age_ring_expend(const struct cache_set *set, unsigned way) {
    struct way *ways = set->ways;
    if (!ways[set->header->hand].spare) {
        age_ring_make_oldest(set, way);
        return;
    }
    unsigned first_kept = way;
    while (!ways[ways[first_kept].older].spare)
        first_kept = ways[first_kept].older;
    if (first_kept != way)
        age_ring_move_before(ways, way, first_kept);
    ways[way].spare = true;
}

static inline int age_ring_replace(const struct cache_set *set, unsigned ways) {
    unsigned way = set->header->hand;
    for (; set->ways[way].reserved; way = set->ways[way].newer)
        if (--ways == 0)
            return NO_WAY;
    age_ring_make_newest(set, way);
    return (int)way;
}

static inline int age_ring_victim(const struct cache_set *set, unsigned ways, bool dirty) {
    for (unsigned way = set->header->hand; ways--; way = set->ways[way].newer)
        if (cache_may_evict(set, way, dirty))
            return (int)way;
    return NO_WAY;
}
