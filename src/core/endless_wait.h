// Proves that a thread waits for ever, unless another changes an mbarrier.
//
// The thread's code is followed from where it stands, through calls, with the values that its
// registers and local memory hold. Clocks, other memory and whatever changes round a loop count as
// unknown, and a branch on them goes both ways. So a loop that can give up is never taken for
// endless, however the program was compiled.
#pragma once

#include "core/warp.h"

// The runtime's number for the service that ends a launch with a failed assert.
enum { FAILED_ASSERT_SERVICE = 1 };

// Whether all that the lane can do from `pc` on is to compute, read, sleep and test mbarriers, or
// to fail an assert, as libraries' own may on a clock that is unknown. False if it is too long a
// task to tell.
bool is_endless_wait(const struct warp *warp, unsigned lane, uint32_t pc);
