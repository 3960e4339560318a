// The warp that issued last, for as long as it is ready and does not yield; then round robin within
// the oldest block. So a block's warps advance together and blocks end one after another, as on an
// H100.

#include "core/sm.h"

unsigned pick_oldest_block(const struct sm *sm, struct sub_core *sub_core, uint64_t ready) {
    if (!(ready & (ready - 1)))
        return lowest_bit(ready);
    unsigned last = sub_core->last_issued;
    if (ready & bit(last) && !sm->warps[last]->next->yields)
        return last;
    return sub_core_next_warp(sub_core, ready & sm->block_warps[sm_oldest_warp(sm, ready)]);
}
