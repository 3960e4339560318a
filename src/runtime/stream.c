#include "runtime/stream.h"

#include "runtime/capture.h"

const struct object_kind stream_kind = {stream_destroy}, event_kind = {event_destroy};

struct stream *stream_create(struct context *context, bool non_blocking, int priority) {
    struct stream *stream = NEW(struct stream);
    stream->id = context->streams_made++;
    stream->non_blocking = non_blocking;
    stream->priority = clamp_priority(priority);
    ARRAY_PUSH(context->streams, stream);
    context_track(context, stream, &stream_kind);
    return stream;
}

static void free_stream(struct stream *stream) {
    work_hold(&stream->last, NULL);
    lookup_free_values(&stream->hints);
    ARRAY_FREE(stream->capture_tail);
    free(stream);
}

void stream_destroy(struct context *context, void *object) {
    struct stream *stream = object;
    capture_leave(context, stream);
    context_untrack(context, stream);
    stream->destroyed = true;
    size_t kept = 0;
    ARRAY_FOR_EACH (other, context->streams)
        if ((*other)->destroyed && work_is_done((*other)->last))
            free_stream(*other);
        else
            context->streams.items[kept++] = *other;
    context->streams.count = kept;
}

// Whether what is asked of `stream` comes after the work in `other`.
static bool comes_after(const struct context *context, const struct stream *stream,
                        const struct stream *other) {
    return stream == other || (stream == context->default_stream && !other->non_blocking);
}

// With no stream, follows them all.
static void follow_streams(struct context *context, const struct stream *stream,
                           struct work *work) {
    ARRAY_FOR_EACH (other, context->streams)
        if (!stream || comes_after(context, stream, *other))
            work_follow(work, (*other)->last);
}

void stream_append(struct context *context, struct stream *stream, struct work *work) {
    if (stream == context->default_stream) {
        follow_streams(context, stream, work);
    } else {
        work_follow(work, stream->last);
        if (!stream->non_blocking)
            work_follow(work, context->default_stream->last);
    }
    work->stream_id = stream->id;
    work->priority = stream->priority;
    work_hold(&stream->last, work);
}

enum status stream_settle(struct context *context, struct stream *stream, bool wait) {
    return wait || context->launch_blocking ? queue_wait(context, stream->last)
                                            : queue_make_room(context);
}

static void enqueue(struct context *context, struct stream *stream, struct operation operation,
                    struct work *earlier) {
    struct work *work = work_issue(context, operation);
    work_follow(work, earlier);
    stream_append(context, stream, work);
    work_commit(context, work);
}

enum status stream_submit(struct context *context, struct stream *stream,
                          struct operation operation, bool wait) {
    if (stream->capture && !wait)
        return capture_add(context, stream, operation);
    enum status status = capture_forbid(context, stream);
    if (status) {
        operation_clear(context, &operation);
        return status;
    }
    enqueue(context, stream, operation, NULL);
    return stream_settle(context, stream, wait);
}

static enum status synchronise(struct context *context, const struct stream *stream) {
    struct work *mark = work_create(context, EMPTY_OPERATION);
    follow_streams(context, stream, mark);
    work_commit(context, mark);
    return queue_wait(context, mark);
}

enum status stream_synchronise(struct context *context, struct stream *stream) {
    RETURN_IF_FAILED(capture_forbid(context, stream));
    return synchronise(context, stream);
}

enum status streams_synchronise(struct context *context) {
    return synchronise(context, NULL);
}

static bool is_idle(const struct context *context, const struct stream *stream) {
    ARRAY_FOR_EACH (other, context->streams)
        if (comes_after(context, stream, *other) && !work_is_done((*other)->last))
            return false;
    return true;
}

enum status stream_query(struct context *context, struct stream *stream) {
    RETURN_IF_FAILED(capture_forbid(context, stream));
    if (!is_idle(context, stream))
        RETURN_IF_FAILED(queue_poll(context));
    return is_idle(context, stream) ? STATUS_SUCCESS : STATUS_NOT_READY;
}

struct event *event_create(struct context *context, bool timed) {
    struct event *event = NEW(struct event);
    event->timed = timed;
    context_track(context, event, &event_kind);
    return event;
}

void event_destroy(struct context *context, void *object) {
    struct event *event = object;
    context_untrack(context, event);
    work_hold(&event->mark, NULL);
    ARRAY_FREE(event->capture_tail);
    free(event);
}

void event_mark(struct event *event, struct work *mark) {
    work_hold(&event->mark, mark);
    event->capture_id = 0;
}

// Only an event that takes a time costs any.
static struct operation event_operation(const struct event *event) {
    return (struct operation){.kind = event->timed ? OPERATION_RECORD_EVENT : OPERATION_EMPTY};
}

enum status event_record(struct context *context, struct event *event, struct stream *stream,
                         bool external) {
    if (stream->capture && external)
        return capture_add(context, stream,
                           (struct operation){OPERATION_RECORD_EVENT, .event = event});
    if (stream->capture)
        return capture_record(stream, event);
    if (external)
        return STATUS_ILLEGAL_STATE;
    RETURN_IF_FAILED(capture_forbid(context, stream));
    enqueue(context, stream, event_operation(event), NULL);
    event_mark(event, stream->last);
    return stream_settle(context, stream, false);
}

enum status event_await(struct context *context, struct event *event, struct stream *stream,
                        bool external) {
    if (stream->capture && external)
        return capture_add(context, stream,
                           (struct operation){OPERATION_WAIT_EVENT, .event = event});
    if (stream->capture || event->capture_id)
        return capture_await(context, stream, event);
    RETURN_IF_FAILED(capture_forbid(context, stream));
    enqueue(context, stream, EMPTY_OPERATION, event->mark);
    return stream_settle(context, stream, false);
}

enum status event_synchronise(struct context *context, struct event *event) {
    RETURN_IF_FAILED(capture_forbid_event(context, event));
    return queue_wait(context, event->mark);
}

enum status event_query(struct context *context, struct event *event) {
    RETURN_IF_FAILED(capture_forbid_event(context, event));

    if (!work_is_done(event->mark))
        RETURN_IF_FAILED(queue_poll(context));
    return work_is_done(event->mark) ? STATUS_SUCCESS : STATUS_NOT_READY;
}

enum status event_elapsed(struct context *context, struct event *start, struct event *end,
                          float *milliseconds) {
    if (!start->timed || !end->timed || !start->mark || !end->mark)
        return STATUS_INVALID_RESOURCE_HANDLE;
    RETURN_IF_FAILED(event_query(context, start));
    RETURN_IF_FAILED(event_query(context, end));
    int64_t cycles = (int64_t)(end->mark->end_cycle - start->mark->end_cycle);
    *milliseconds = (float)((double)cycles / (context->config.gpu_clock_mhz * 1e3));
    return STATUS_SUCCESS;
}
