// Plays a phase's measured times through the engine's own policy (engine/crew.h, engine/stint.h),
// for another number of workers.
#pragma once

#include "engine/crew.h"

struct replayed_phase {
    struct crew crew;
    unsigned sm_count;
    // The SMs come first.
    const uint16_t *units;
    const float *seconds;
    unsigned sm_task_count, task_count;

    bool closes_epoch;
    double list_seconds, blocks_seconds;
    double gate_seconds; // from when the commit is listed until the other workers know
    double share_seconds[LOG_SHARDS];
    unsigned share_count;
};

// Returns when its last worker is done.
double replay_phase(const struct replayed_phase *phase);
