// Topologies: which shared links a packet crosses between its sender's port and its receiver's.
//
// A route has two legs, either of which may be empty, and all the links of a leg are in one
// section, such as a row of a mesh. Sections are simulated apart, and so in parallel. A topology
// that cannot be divided has only first legs, all in section 0.
#pragma once

#include "config/registry.h"

#define NO_LINK UINT32_MAX

enum { ROUTE_LEGS = 2 };

struct leg {
    uint32_t from, to; // the places of the route's two ends
    unsigned index;
};

// The geometry of one network. Ends are numbered SMs first, then L2 slices.
struct layout {
    unsigned sms, slices, concentration, radix; // as configured; a radix of 0 leaves the choice
    // The rest is the topology's to fill.
    unsigned width, depth; // of the array of routers
    uint32_t links;        // the numbers of those in any one section are below this
    uint32_t *places;      // where each end is attached
};

struct topology {
    // Returns false if the radix is impossible. All three are NULL if no links are shared.
    bool (*lay_out)(struct layout *layout);
    // First and second legs number their sections apart.
    unsigned (*section)(const struct layout *layout, struct leg leg);
    // The link of a leg's hop, counting from 0; NO_LINK after the last.
    uint32_t (*link)(const struct layout *layout, struct leg leg, unsigned hop);
};

extern const struct registry topologies;
extern const struct topology topology_crossbar, topology_mesh, topology_torus, topology_butterfly;
