// Static re-reference interval prediction with two bits (Jaleel et al., ISCA 2010), which keeps
// lines that were used twice through a scan. A way's `older` field is its predicted distance.
#include "mem/cache.h"

enum { NEAR = 0, LONG = 2, DISTANT = 3, EMPTY = 4 };

static void reset(const struct cache_set *set, unsigned ways) {
    for (unsigned way = 0; way < ways; way++)
        set->ways[way].older = DISTANT;
}

static void hit(const struct cache_set *set, unsigned way) {
    set->ways[way].older = NEAR;
}

static void demote(const struct cache_set *set, unsigned way) {
    set->ways[way].older = DISTANT;
}

static int distance_of(const struct way *way) {
    return way->valid || way->dirty ? (int)way->older : EMPTY;
}

static int farthest_way(const struct cache_set *set, unsigned ways, bool any, bool dirty) {
    int chosen = NO_WAY, farthest = -1;
    for (unsigned way = 0; way < ways; way++) {
        bool eligible = any ? !set->ways[way].reserved : cache_may_evict(set, way, dirty);
        if (eligible && distance_of(&set->ways[way]) > farthest) {
            chosen = (int)way;
            farthest = distance_of(&set->ways[way]);
        }
    }
    return chosen;
}

static int victim(const struct cache_set *set, unsigned ways, bool dirty) {
    return farthest_way(set, ways, false, dirty);
}

static int replace(const struct cache_set *set, unsigned ways) {
    int chosen = farthest_way(set, ways, true, false);
    if (chosen == NO_WAY)
        return NO_WAY;
    int farthest = distance_of(&set->ways[chosen]);
    for (unsigned way = 0; farthest < DISTANT && way < ways; way++)
        set->ways[way].older = MIN(set->ways[way].older + DISTANT - farthest, DISTANT);
    set->ways[chosen].older = LONG;
    return chosen;
}

const struct replacement_policy replacement_srrip = {.reset = reset,
                                                     .hit = hit,
                                                     .replace = replace,
                                                     .victim = victim,
                                                     .demote = demote,
                                                     .expend = demote};
