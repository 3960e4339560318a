// The next ready warp after the one that issued last.

#include "core/sm.h"

unsigned pick_loose_round_robin(const struct sm *sm, struct sub_core *sub_core, uint64_t ready) {
    (void)sm;
    return sub_core_next_warp(sub_core, ready);
}
