// Where the host's time went inside the engine, and what it would be on other numbers of threads.
#pragma once

#include "config/settings.h"

// HOST_PART(name, heading). Time in a quantum is averaged over the threads, so the parts add up to
// the time that passed; a thread with nothing to do is waiting.
#define HOST_PARTS(HOST_PART) \
    HOST_PART(sms, "SMs") \
    HOST_PART(memory, "memory") \
    HOST_PART(commit, "commit") \
    HOST_PART(barrier_wait, "waiting") \
    HOST_PART(serial, "serial")

// How `warpmill scale` names a scratch file of its own to its runs (engine/projection.h).
#define TASK_TIMES_VARIABLE "WARPMILL_SCALE_TASK_TIMES"

// Projections are made for barriers of these many microseconds.
enum { FAST_BARRIER = 1, USUAL_BARRIER = 3, SLOW_BARRIER = 10 };

struct host_time {
#define HOST_PART(name, heading) double name##_seconds;
    HOST_PARTS(HOST_PART)
#undef HOST_PART
    double replay_seconds; // on the projections, or taken for noise by them; in none of the parts
    // One for each of settings.projected_threads.
    struct projection {
        double saved_seconds; // by sharing the work, if barriers were free
        uint64_t barriers;
        uint64_t gates; // barriers within a quantum, for which USUAL_BARRIER is already allowed
    } projections[MAX_THREAD_COUNTS];
};
