// A mesh whose rows and columns are rings. A packet takes the shorter way round.
#include "noc/topology/grid.h"

static int shorter(int from, int to, int size) {
    int steps = to - from;
    return 2 * steps > size ? steps - size : 2 * steps < -size ? steps + size : steps;
}

static uint32_t link_of(const struct layout *layout, struct leg leg, unsigned hop) {
    return grid_link(layout, leg, hop, shorter);
}

const struct topology topology_torus = {grid_lay_out, grid_section, link_of};
