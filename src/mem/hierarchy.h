// The timing side of memory, as one object: each SM's L1, the two networks, and the memory
// partitions. It holds tags and times, no data. SMs use their L1 (mem/l1.h); the engine drives the
// rest through this header.
//
// Units are numbered: SMs first, then partitions, then the sections of any routed networks. A
// quantum goes through them in phases, and is one phase with a crossbar. Each unit is run by one
// worker, which may differ from one quantum to the next. Results depend neither on that choice nor
// on the quantum's length, provided that it is at most the lookahead. All cycles here are SM
// cycles.
#pragma once

#include "config/config.h"
#include "stats/counters.h"

struct timetable;
struct hierarchy;
struct l1;

// Launches that run at once each have a slot below this. What a unit does on behalf of a launch is
// counted in counters[slot] of the worker that runs it.
enum { LAUNCH_SLOTS = 128 };

// The worker on whose behalf a call is made.
struct worker_context {
    unsigned index;
    struct counters *counters; // LAUNCH_SLOTS of them
};

// Checks the memory keys of `config`, which must outlive the result. Cheap: tags and queues are not
// touched until they are used.
struct hierarchy *hierarchy_create(const struct config *config, unsigned workers,
                                   struct error *error);
void hierarchy_destroy(struct hierarchy *hierarchy);

// L: no packet takes effect sooner than this after it is sent. At least 1.
uint32_t hierarchy_lookahead(const struct hierarchy *hierarchy);
unsigned hierarchy_phase_count(const struct hierarchy *hierarchy);
// The unit after the last one of a phase.
unsigned hierarchy_phase_end(const struct hierarchy *hierarchy, unsigned phase);
struct l1 *hierarchy_l1(struct hierarchy *hierarchy, unsigned sm);

// --- In a quantum, on any worker ---

// For a unit that is not an SM: takes in its mail and does all its work before cycle `end`. Returns
// the cycle of its next event, or NEVER. Adds a measure of the work done (about one for each
// packet) to *work.
uint64_t hierarchy_run_unit(struct hierarchy *hierarchy, unsigned unit, uint64_t end,
                            const struct worker_context *worker, uint64_t *work);
// Publishes what the worker's units sent. Each worker that ran a unit calls it last.
void hierarchy_publish(struct hierarchy *hierarchy, const struct worker_context *worker);

// --- Between phases, on one thread, while no unit runs ---

// Ends a phase of the quantum that runs up to cycle `end`. For each unit with new mail, lowers
// its next event to the mail's earliest arrival or to some cycle before it, which is below `end`
// only for a unit of a later phase.
void hierarchy_exchange(struct hierarchy *hierarchy, uint64_t end, struct timetable *timetable);

// A copy to the host leaves the L2 as it is.
enum copy_kind {
    COPY_FROM_HOST,
    COPY_READ,    // the source of a copy within the device
    COPY_WRITTEN, // its destination, or that of a fill
};

// A copy or fill used these simulated addresses: leaves in the L2 what it would.
// Takes no simulated time, and host time bounded by the L2's size.
void hierarchy_note_copy(struct hierarchy *hierarchy, uint64_t simulated_address, uint64_t bytes,
                         enum copy_kind kind);
