// The free parts of a range, handed out lowest first, so that placement never depends on the host.
// Each call takes time logarithmic in the number of holes.
#pragma once

#include "base/alloc.h"

#include <stdint.h>

struct stretch {
    uint64_t first, count;
};

typedef ARRAY(struct stretch) stretch_list;

// Holes are never adjacent, and none may start at 0. All zeros is the empty set.
struct holes {
    struct hole *root;
};

// Returns the start of `count` free units, or 0 if no hole is large enough.
uint64_t holes_take(struct holes *holes, uint64_t count);
// Returns the hole that `freed` has become part of.
struct stretch holes_give(struct holes *holes, struct stretch freed);
// Forgets the holes that start at `first` or above.
void holes_truncate(struct holes *holes, uint64_t first);
