// A two-dimensional mesh with dimension-order routing.
#include "noc/topology/grid.h"

static int straight(int from, int to, int size) {
    (void)size;
    return to - from;
}

static uint32_t link_of(const struct layout *layout, struct leg leg, unsigned hop) {
    return grid_link(layout, leg, hop, straight);
}

const struct topology topology_mesh = {grid_lay_out, grid_section, link_of};
