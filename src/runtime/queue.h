// The queue: operations that the program has issued and the GPU has not finished, each waiting for
// those that must come before it. Streams, events and graphs only add such dependencies.
//
// Simulated time passes in queue_wait(), queue_poll() and queue_make_room() and, for the host's
// clock, nowhere else, so it follows from the order of the program's calls alone.
#pragma once

#include "base/alloc.h"
#include "runtime/operation.h"

struct work {
    struct operation operation; // empty once done
    bool done;
    unsigned references; // the queue has one until it is done
    unsigned blockers;   // unfinished work that it follows, and one more until it is committed
    ARRAY(struct work *) followers;
    struct work *next_ready;
    uint64_t ready_cycle, start_cycle, end_cycle;
    uint64_t overlap_cycles; // a kernel's last, in which the gap before the next one can pass

    uint64_t index; // a kernel's among launches, from 0; a dumped copy's among those, from 1
    uint64_t stream_id;
    int priority;
    bool from_device;
    bool untimed;          // a kernel that --time-kernels leaves out
    bool saved;            // the kernel that --checkpoint chose
    struct family *family; // what its kernel has launched, if anything
};

struct held_dump {
    uint64_t index, count;
    void *bytes;
};

struct queue {
    uint64_t now;             // the cycle at which the host issues work
    uint64_t next_call_cycle; // the host issues no launch, copy or fill before this
    struct work *first_ready, *last_ready;
    ARRAY(struct work *) transfers; // under way, the last to end first
    uint64_t unfinished;
    uint64_t kernels_running, parents_running, host_calls_queued, host_calls_running;
    uint64_t steps; // grows whenever anything happens
    double simulation_seconds;
    bool at_launch_limit; // a kernel beyond --max-launches is ready, and will never start
    uint64_t host_calls_done;

    // For transfer.c.
    uint64_t engine_free_cycles[DIRECTION_INFERRED];
    uint64_t dumps_made, dumps_written;
    ARRAY(struct held_dump) held_dumps;
};

// Takes the operation over. The work cannot start until it is committed, and unless the caller
// holds a reference it must not be touched once time has passed.
struct work *work_create(struct context *context, struct operation operation);
// The same, for an operation that takes a call of its own on the host.
struct work *work_issue(struct context *context, struct operation operation);
// `earlier` may be NULL.
void work_follow(struct work *work, struct work *earlier);
void work_commit(struct context *context, struct work *work);
// Makes `*slot`, which is NULL or a reference, refer to `work`, which may be NULL.
void work_hold(struct work **slot, struct work *work);

static inline bool work_is_done(const struct work *work) {
    return !work || work->done;
}

// Each returns the context's fault, if it has one by then.
enum status queue_wait(struct context *context, struct work *work);
// Advances by a fixed step, so that a program that polls gets to the end.
enum status queue_poll(struct context *context);
// Simulates while more is queued than a real GPU's queue would hold.
enum status queue_make_room(struct context *context);
// If `number` is a signal (runtime/interrupt.h), stops the kernels and ends the process by it.
void queue_heed_interrupt(struct context *context, int number);

// For a program that is certain to be waiting for a host function: waits for the next one to
// return.
void queue_run_to_host_call(struct context *context);
