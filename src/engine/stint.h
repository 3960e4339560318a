// One worker's way through a phase of a quantum: SMs first, and then the memory's units. Whoever
// ends the last SM closes the epoch at once, so the commit and the dispatcher run beside the memory
// and need no barrier of their own. engine/replay.c follows the same steps.
#pragma once

#include "engine/machine.h"

enum closing_step { CLOSING_LIST, CLOSING_BLOCKS, CLOSING_LOGS, CLOSING_STEPS };

// How long it took to close an epoch; 0 for a step that was left to the caller.
struct closing_time {
    double seconds[CLOSING_STEPS];
};

// A team_job, for the GPU. Takes the worker's own tasks, and then helps others.
void stint_share(void *argument, unsigned index);
// Runs all the tasks on the calling thread.
struct closing_time stint_alone(struct gpu *gpu);
