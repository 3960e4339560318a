// What a program does wrong. An SM only notes it; the commit picks the first and words the message,
// so that neither depends on the host.
#pragma once

#include "core/launch.h"
#include "mem/holes.h"

struct sm;
struct warp;

// Where it happened.
struct incident {
    struct grid *grid;
    uint64_t cycle;
    uint64_t detail;       // usually an address
    struct stretch bounds; // of the allocation that an access is outside
    const struct warp *warp;
    uint32_t pc;
    uint32_t block[3], thread[3];
    int kind; // a fault_kind or a warning
};

// What hardware lets pass, and so does the simulator. Each is reported once for each instruction.
// With --check memory, a stray access is a fault instead.
enum warning {
    WARNING_STRAY_ACCESS,
    WARNING_ABSENT_LANES,
};

// Stops the warp for good; the launch ends at the next commit.
void warp_fault(struct warp *warp, const struct uop *op, unsigned lane, enum fault_kind kind,
                uint64_t detail);
void warp_warn(struct warp *warp, const struct uop *op, unsigned lane, enum warning warning,
               uint64_t detail);
// The variable in whose margin a generic address lies, for the op at `pc`; or NULL.
const struct spaced_variable *variable_beside(const struct kernel *kernel, uint64_t address,
                                              uint32_t pc);

// Between quanta.
void sm_report_warnings(struct sm *sm);
void describe_fault(const struct incident *incident, struct fault *fault);
// Says at which lines the warps of a launch are. `sms` may hold NULLs.
void describe_stop(struct sm *const *sms, unsigned sm_count, const struct grid *grid,
                   struct fault *fault);
// Says what the SM's warps wait for, when none can ever run again.
void describe_deadlock(const struct sm *sm, struct fault *fault);
