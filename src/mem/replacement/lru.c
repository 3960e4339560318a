// Replaces the line that was used longest ago.
#include "mem/replacement/age_ring.h"

const struct replacement_policy replacement_lru = {.reset = age_ring_reset,
                                                   .hit = age_ring_make_newest,
                                                   .replace = age_ring_replace,
                                                   .victim = age_ring_victim,
                                                   .demote = age_ring_make_oldest,
                                                   .expend = age_ring_expend,
                                                   .replaces_at_hand = true};
