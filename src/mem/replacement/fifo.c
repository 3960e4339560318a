// Replaces the line that came in first.
#include "mem/replacement/age_ring.h"

// A line that was invalidated, and is wanted again, comes in anew.
static void hit(const struct cache_set *set, unsigned way) {
    const struct way *used = &set->ways[way];
    if (!used->valid && !used->dirty && !used->reserved)
        age_ring_make_newest(set, way);
}

const struct replacement_policy replacement_fifo = {.reset = age_ring_reset,
                                                    .hit = hit,
                                                    .replace = age_ring_replace,
                                                    .victim = age_ring_victim,
                                                    .demote = age_ring_make_oldest,
                                                    .expend = age_ring_expend,
                                                    .replaces_at_hand = true};
