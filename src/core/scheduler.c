#include "core/scheduler.h"

REGISTRY(warp_schedulers,                     //
         {"lrr", pick_loose_round_robin},     //
         {"gto", pick_greedy_then_oldest},    //
         {"oldest", pick_oldest},             //
         {"oldest_block", pick_oldest_block}, //
         {"two_level", pick_two_level},       //
         {"warp_limiting", pick_warp_limiting});
