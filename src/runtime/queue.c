#include "runtime/queue.h"

#include "base/clock.h"
#include "runtime/graph_launch.h"
#include "runtime/interrupt.h"
#include "runtime/kernel_call.h"
#include "runtime/memory.h"
#include "runtime/nested.h"
#include "runtime/transfer.h"

#include <unistd.h>

enum {
    MOST_QUEUED = 1024,
    POLL_CYCLES = 20000,
    // The longest that the GPU runs before other host threads get a turn, and before the kernels
    // that a kernel has launched get to start.
    SLICE_CYCLES = 1 << 17,
    PARENT_SLICE_CYCLES = 1 << 11,
    IDLE_MICROSECONDS = 100,
};

struct work *work_create(struct context *context, struct operation operation) {
    struct work *work = NEW(struct work);
    work->operation = operation;
    work->references = work->blockers = 1;
    work->ready_cycle = context->queue.now;

    context->queue.unfinished++;
    context->queue.steps++;
    context->queue.host_calls_queued += operation.kind == OPERATION_HOST;
    if (operation.kind == OPERATION_KERNEL)
        kernel_call_enrol(context, work);
    else
        transfer_enrol(context, work);
    return work;
}

struct work *work_issue(struct context *context, struct operation operation) {
    struct work *work = work_create(context, operation);
    if (operation.kind == OPERATION_KERNEL || operation.kind == OPERATION_COPY ||
        operation.kind == OPERATION_FILL) {
        work->ready_cycle = MAX(work->ready_cycle, context->queue.next_call_cycle);
        context->queue.next_call_cycle = work->ready_cycle + context->config.host_call_interval;
    }
    return work;
}

static void wait_for_end(struct work *work, const struct work *earlier) {
    uint64_t overlap = work->operation.kind == OPERATION_KERNEL ? earlier->overlap_cycles : 0;
    work->ready_cycle = MAX(work->ready_cycle, earlier->end_cycle - overlap);
}

void work_follow(struct work *work, struct work *earlier) {
    if (!work_is_done(earlier)) {
        work->blockers++;
        ARRAY_PUSH(earlier->followers, work);
    } else if (earlier) {
        wait_for_end(work, earlier);
    }
}

void work_commit(struct context *context, struct work *work) {
    struct queue *queue = &context->queue;
    if (--work->blockers)
        return;
    work->next_ready = NULL;
    *(queue->first_ready ? &queue->last_ready->next_ready : &queue->first_ready) = work;
    queue->last_ready = work;
}

void work_hold(struct work **slot, struct work *work) {
    if (work)
        work->references++;
    if (*slot && !--(*slot)->references)
        free(*slot);
    *slot = work;
}

static void finish(struct context *context, struct work *work) {
    work->done = true;
    context->queue.unfinished--;

    context->queue.now = MAX(context->queue.now, work->end_cycle);
    ARRAY_FOR_EACH (follower, work->followers) {
        wait_for_end(*follower, work);
        work_commit(context, *follower);
    }
    ARRAY_FREE(work->followers);
    operation_clear(context, &work->operation);
    work_hold(&work, NULL);
}

// The function may wait for another host thread, and that thread for us.
static void call_host(struct context *context, const struct host_call *call) {
    enum status fault = context->fault;
    context->queue.host_calls_running++;
    queue_heed_interrupt(context, interrupt_allow());
    turn_give(context->turns);
    if (call->callback)
        call->callback(call->stream_handle, fault, call->data);
    else if (!fault)
        call->function(call->data);
    interrupt_defer();
    turn_take(context->turns);
    context->queue.host_calls_done++;
    context->queue.host_calls_running--;
    context->queue.host_calls_queued--;
}

static void start_transfer(struct context *context, struct work *work) {
    struct queue *queue = &context->queue;
    work->end_cycle = transfer_schedule(context, work);
    size_t place = queue->transfers.count;
    while (place && queue->transfers.items[place - 1]->end_cycle <= work->end_cycle)
        place--;
    *ARRAY_INSERT(queue->transfers, place) = work;
}

static void start(struct context *context, struct work *work) {
    struct operation *operation = &work->operation;
    if (work->from_device)
        work->ready_cycle = MAX(work->ready_cycle, context->queue.now);
    work->start_cycle = work->end_cycle = work->ready_cycle;
    switch (operation->kind) {
    case OPERATION_KERNEL:
        if (context->settings.max_launches && work->index >= context->settings.max_launches) {
            context->queue.at_launch_limit = true;
            return;
        }
        if (!kernel_call_start(context, work))
            break;
        context->queue.kernels_running++;
        context->queue.parents_running += operation->kernel.function->launches_kernels;
        return;
    case OPERATION_COPY:
    case OPERATION_FILL: start_transfer(context, work); return;
    case OPERATION_RECORD_EVENT: work->end_cycle += context->config.launch_event_latency; break;
    case OPERATION_CONDITIONAL:
        if (graph_branch(context, work))
            return;
        break;
    case OPERATION_GRAPH: graph_set_defaults(context, operation->graph); break;
    case OPERATION_HOST: call_host(context, &operation->host); break;
    case OPERATION_ALLOCATE: allocation_revive(context, operation->allocation); break;
    case OPERATION_FREE: allocation_free(context, operation->allocation); break;
    default: break;
    }
    finish(context, work);
}

static void start_next(struct context *context) {
    struct work *work = context->queue.first_ready;
    context->queue.first_ready = work->next_ready;
    start(context, work);
}

static void finish_kernel(struct context *context, struct launch *launch) {
    bool failed = launch->fault.kind != FAULT_NONE;
    struct work *work = kernel_call_finish(context, launch);
    context->queue.kernels_running--;
    context->queue.parents_running -= work->operation.kernel.function->launches_kernels;
    if (work->family)
        family_await(context, work);
    else
        finish(context, work);
    // The launch that faulted may come back after those that it aborted, and nothing may start
    // first.
    if (failed && !context->fault && context->queue.kernels_running)
        finish_kernel(context, gpu_run(context->gpu, NEVER));
}

// What the running kernels have done so far goes on record.
static _Noreturn void stop_kernels(struct context *context, struct launch *first) {
    struct fault stop = first->fault;
    for (struct launch *launch = first; launch; launch = gpu_run(context->gpu, NEVER))
        kernel_call_finish(context, launch);
    context_stop(context, "max-cycles", stop.message);
}

static void simulate(struct context *context, uint64_t until) {
    struct queue *queue = &context->queue;
    if (queue->transfers.count)
        until = MIN(until, queue->transfers.items[queue->transfers.count - 1]->end_cycle);
    if (queue->kernels_running)
        until = MIN(until, gpu_now(context->gpu) +
                               (queue->parents_running ? PARENT_SLICE_CYCLES : SLICE_CYCLES));
    double started = host_seconds();
    struct launch *launch = gpu_run(context->gpu, until);
    queue->simulation_seconds += host_seconds() - started;
    queue->now = MAX(queue->now, gpu_now(context->gpu));
    if (launch && launch->fault.kind == FAULT_STOPPED)
        stop_kernels(context, launch);
    if (launch)
        finish_kernel(context, launch);
    while (queue->transfers.count &&
           queue->transfers.items[queue->transfers.count - 1]->end_cycle <= gpu_now(context->gpu)) {
        struct work *work = queue->transfers.items[--queue->transfers.count];
        transfer_finish(context, work);
        finish(context, work);
    }
}

void queue_heed_interrupt(struct context *context, int number) {
    if (!number)
        return;
    // The next heartbeat stops those that do not end first.
    while (context->queue.kernels_running)
        simulate(context, NEVER);
    context_stop(context, NULL, NULL);
}

// Returns false if nothing can happen until another thread's host function returns.
static bool step(struct context *context, uint64_t until) {
    struct queue *queue = &context->queue;
    queue->steps++;
    queue_heed_interrupt(context, interrupt_pending());
    if (queue->first_ready) {
        start_next(context);
        return true;
    }
    bool busy = queue->kernels_running || queue->transfers.count;
    if (busy)
        simulate(context, until);
    else if (queue->at_launch_limit)
        context_stop(context, "max-launches", NULL);
    turn_give(context->turns);
    if (!busy)
        usleep(IDLE_MICROSECONDS);
    turn_take(context->turns);
    return busy;
}

enum status queue_wait(struct context *context, struct work *work) {
    struct work *held = NULL;
    work_hold(&held, work);
    while (!work_is_done(held))
        step(context, NEVER);
    work_hold(&held, NULL);
    return context->fault;
}

enum status queue_poll(struct context *context) {
    struct queue *queue = &context->queue;
    uint64_t until = queue->now + POLL_CYCLES;
    while (queue->unfinished && (queue->first_ready || queue->now < until) && step(context, until))
        continue;
    return context->fault;
}

enum status queue_make_room(struct context *context) {
    while (context->queue.unfinished > MOST_QUEUED)
        step(context, NEVER);
    return context->fault;
}

void queue_run_to_host_call(struct context *context) {
    struct queue *queue = &context->queue;
    uint64_t done = queue->host_calls_done;
    while (queue->host_calls_queued && queue->host_calls_done == done && step(context, NEVER))
        continue;
}
