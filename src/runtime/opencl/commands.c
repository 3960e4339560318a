#include "runtime/opencl/commands.h"

#include <unistd.h>

enum { IDLE_MICROSECONDS = 200 };

// Both hold their commands, in the order of the calls.
static ARRAY(struct command *) held_back, under_way;
static size_t callbacks_owed;
static uint64_t steps_when_settled;

static void let_go(struct command *command) {
    ARRAY_FOR_EACH (earlier, command->earlier)
        object_drop(*earlier);
    ARRAY_FOR_EACH (object, command->uses)
        object_drop(*object);
    ARRAY_FREE(command->earlier);
    ARRAY_FREE(command->uses);
    operation_clear(the_context, &command->operation);
}

static void destroy_command(void *object) {
    struct command *command = object;
    let_go(command);
    callbacks_owed -= command->callbacks.count;
    ARRAY_FREE(command->callbacks);
    work_hold(&command->work, NULL);
    object_drop(command->queue);
}

const struct object_type event_type = {.invalid = CL_INVALID_EVENT, .finish = destroy_command};

static void follow(struct command *command, struct command *earlier) {
    ARRAY_PUSH(command->earlier, object_hold(earlier));
}

cl_int command_begin(cl_command_queue queue, cl_uint type, cl_uint wait_count,
                     const cl_event *waits, struct command **made) {
    RETURN_IF_ERROR(object_check(queue, &queue_type));
    RETURN_IF_ERROR(require(!wait_count == !waits, CL_INVALID_EVENT_WAIT_LIST));
    for (cl_uint index = 0; index < wait_count; index++) {
        if (object_check(waits[index], &event_type))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (waits[index]->object.context != queue->object.context)
            return CL_INVALID_CONTEXT;
    }
    RETURN_IF_ERROR(require(!the_context->fault, CL_OUT_OF_RESOURCES));
    struct command *command = object_create(&event_type, sizeof *command, queue->object.context);
    command->queue = object_hold(queue);
    command->type = type;
    command->status = CL_QUEUED;
    command->operation = EMPTY_OPERATION;
    command->queued_cycle = the_context->queue.now;
    command->wait_count = wait_count;
    for (cl_uint index = 0; index < wait_count; index++)
        follow(command, waits[index]);
    *made = command;
    return CL_SUCCESS;
}

cl_int command_use(struct command *command, void *object) {
    ARRAY_PUSH(command->uses, object_hold(object));
    return require(((struct object *)object)->context == command->object.context,
                   CL_INVALID_CONTEXT);
}

static bool is_in_order(cl_command_queue queue) {
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// With no wait list, a marker or a barrier follows everything in its queue.
cl_int follow_unless_listed(struct command *command) {
    if (command->wait_count || is_in_order(command->queue))
        return CL_SUCCESS;
    ARRAY_FOR_EACH (other, under_way)
        if ((*other)->queue == command->queue)
            follow(command, *other);
    ARRAY_FOR_EACH (other, held_back)
        if ((*other)->queue == command->queue)
            follow(command, *other);
    return CL_SUCCESS;
}

static void submit(struct command *command) {
    struct stream *stream = command->queue->stream;
    struct work *work = work_issue(the_context, command->operation), *last = work;
    command->operation = EMPTY_OPERATION;
    ARRAY_FOR_EACH (earlier, command->earlier)
        work_follow(work, (*earlier)->work);
    if (!is_in_order(command->queue)) { // the stream only learns of its end
        work->stream_id = stream->id;
        last = work_create(the_context, EMPTY_OPERATION);
        work_follow(last, work);
        work_commit(the_context, work);
    }
    stream_append(the_context, stream, last);
    work_commit(the_context, last);
    work_hold(&command->work, work);
    command->status = CL_SUBMITTED;
    command->submitted_cycle = the_context->queue.now;
    ARRAY_PUSH(under_way, object_hold(command));
}

static void conclude(struct command *command, cl_int status) {
    command->status = status;
    if (command->queue && command->queue->fence == command)
        command->queue->fence = NULL;
    ARRAY_FOR_EACH (callback, command->callbacks) {
        callback->status = status < 0 ? status : callback->status;
        callback_defer(*callback);
    }
    callbacks_owed -= command->callbacks.count;
    ARRAY_FREE(command->callbacks);
    let_go(command);
}

// Submits it, or fails it with its wait list. False if it must be held back.
static bool pass_on(struct command *command) {
    ARRAY_FOR_EACH (earlier, command->earlier)
        if (!command_is_over(*earlier) && !(*earlier)->work)
            return false;
    for (cl_uint index = 0; index < command->wait_count; index++) {
        if (command->earlier.items[index]->status < 0) {
            conclude(command, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            return true;
        }
    }
    submit(command);
    return true;
}

void command_conclude(struct command *command, cl_int status) {
    conclude(command, status);
    size_t kept = 0;
    ARRAY_FOR_EACH (other, held_back)
        if (pass_on(*other))
            object_drop(*other);
        else
            held_back.items[kept++] = *other;
    held_back.count = kept;
}

cl_int command_end(struct command *command, cl_int result, cl_event *event, void **mapped) {
    cl_command_queue queue = command->queue;
    if (!result) {
        if (queue->fence)
            follow(command, queue->fence);
        if (is_in_order(queue) || command->type == CL_COMMAND_BARRIER)
            queue->fence = command;
        if (!pass_on(command))
            ARRAY_PUSH(held_back, object_hold(command));
        if (command->blocking || (command->work && command->uses_pageable))
            command_wait(command);
        else if (command->work)
            stream_settle(the_context, queue->stream, false);
        result = command->blocking ? MIN(command->status, CL_SUCCESS) : CL_SUCCESS;
    }
    *mapped = result ? NULL : command->mapped;
    if (event && !result)
        *event = command;
    else
        object_release(command);
    return result;
}

static void conclude_finished(void) {
    size_t kept = 0;
    ARRAY_FOR_EACH (command, under_way) {
        if ((*command)->work->done) {
            conclude(*command, the_context->fault ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
            object_drop(*command);
        } else {
            under_way.items[kept++] = *command;
        }
    }
    under_way.count = kept;
}

void command_wait(struct command *command) {
    while (!command_is_over(command)) {
        if (command->work) {
            queue_wait(the_context, command->work);
            conclude_finished();
            continue;
        }
        // Only another thread, or a callback, can set the user event now.
        call_leave(CL_SUCCESS);
        usleep(IDLE_MICROSECONDS);
        while (call_enter()) // the process is ending
            pause();
    }
}

void command_add_callback(struct command *command, struct callback callback) {
    if (command_is_over(command)) {
        callback.status = command->status < 0 ? command->status : callback.status;
        callback_defer(callback);
    } else {
        ARRAY_PUSH(command->callbacks, callback);
        callbacks_owed++;
    }
}

void commands_settle(void) {
    if (callbacks_owed && under_way.count)
        streams_synchronise(the_context);
    // Making work is a step too, but cannot finish any.
    uint64_t steps = the_context->queue.steps - the_context->queue.unfinished;
    if (steps != steps_when_settled)
        conclude_finished();
    steps_when_settled = steps;
}
