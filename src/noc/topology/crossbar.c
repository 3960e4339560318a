// Every input reaches every output: packets contend only for the two ports.
#include "noc/topology.h"

const struct topology topology_crossbar = {.lay_out = NULL, .section = NULL, .link = NULL};
