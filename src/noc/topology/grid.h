// What a mesh and a torus share: a rectangle of routers with a link each way between neighbours,
// the L2 slices spread evenly among the SMs, and routes that go along the row, then the column.
#pragma once

#include "noc/topology.h"

#include <stdlib.h>

// A place is a row above a column.
enum { GRID_ROW_SHIFT = 16, GRID_COLUMN_MASK = (1 << GRID_ROW_SHIFT) - 1 };

static inline bool grid_lay_out(struct layout *layout) {
    unsigned ends = layout->sms + layout->slices, routers = divide_up(ends, layout->concentration);
    layout->width = layout->radix;
    while (!layout->radix && layout->width * layout->width < routers)
        layout->width++;
    layout->depth = divide_up(routers, layout->width);
    layout->links = 2 * layout->width * layout->depth;
    for (unsigned at = 0, slices = 0; at < ends; at++) {
        unsigned router = at / layout->concentration;
        bool is_slice = (2 * slices + 1) * ends < 2 * (at + 1) * layout->slices;
        unsigned end = is_slice ? layout->sms + slices++ : at - slices;
        layout->places[end] = router / layout->width << GRID_ROW_SHIFT | router % layout->width;
    }
    return true;
}

static inline int grid_step(int from, int way, unsigned steps, int size) {
    int at = way < 0 ? from - (int)steps : from + (int)steps;
    return at < 0 ? at + size : at >= size ? at - size : at;
}

// The row, then the column.
static inline unsigned grid_section(const struct layout *layout, struct leg leg) {
    (void)layout;
    return leg.index ? leg.to & GRID_COLUMN_MASK : leg.from >> GRID_ROW_SHIFT;
}

// `way` gives the signed number of steps to take between two coordinates.
static ALWAYS_INLINE uint32_t grid_link(const struct layout *layout, struct leg leg, unsigned hop,
                                        int (*way)(int from, int to, int size)) {
    unsigned shift = leg.index ? GRID_ROW_SHIFT : 0;
    int size = (int)(leg.index ? layout->depth : layout->width);
    int from = (int)(leg.from >> shift & GRID_COLUMN_MASK);
    int steps = way(from, (int)(leg.to >> shift & GRID_COLUMN_MASK), size);
    if (hop >= (unsigned)abs(steps))
        return NO_LINK;
    return 2 * (grid_section(layout, leg) * size + grid_step(from, steps, hop, size)) + (steps < 0);
}
