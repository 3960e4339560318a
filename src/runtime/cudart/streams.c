// Streams, events and host functions.
#include "runtime/cudart/call.h"

enum { LEGACY_HANDLE = 1, PER_THREAD_HANDLE = 2, STREAM_NON_BLOCKING = 1 };
enum { EVENT_UNTIMED = 2, EVENT_INTERPROCESS = 4, ALL_EVENT_FLAGS = 7, EVENT_EXTERNAL = 1 };

// The id tells the stream from a later one at the same address, after a reset.
static _Thread_local struct {
    struct stream *stream;
    uint64_t stream_id;
    bool queued_host_call;
} own;

static bool has_own_stream(void) {
    return !check_handle(own.stream, &stream_kind) && own.stream->id == own.stream_id;
}

// A thread that queues a host function and ends has left it to no one else to run.
static void end_thread(void *unused) {
    (void)unused;
    if (process_enter(NEEDS_CONTEXT))
        return;
    if (own.queued_host_call && the_context->queue.host_calls_queued)
        streams_synchronise(the_context);
    if (has_own_stream())
        stream_destroy(the_context, own.stream);
    process_leave();
}

static void watch_thread_end(void) {
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, end_thread) == 0;
    if (has_key)
        pthread_setspecific(key, &own);
}

static struct stream *own_stream(void) {
    if (!has_own_stream()) {
        own.stream = stream_create(the_context, false, 0);
        own.stream_id = own.stream->id;
        watch_thread_end();
    }
    return own.stream;
}

enum status find_stream(void *handle, struct stream **stream) {
    uintptr_t number = handle                   ? (uintptr_t)handle
                       : this_thread.per_thread ? PER_THREAD_HANDLE
                                                : LEGACY_HANDLE;
    *stream = number == LEGACY_HANDLE       ? the_context->default_stream
              : number == PER_THREAD_HANDLE ? own_stream()
                                            : handle;
    return check_handle(*stream, &stream_kind);
}

enum status api_create_stream_with_priority(void **handle, unsigned flags, int priority) {
    RETURN_IF_FAILED(require(flags <= STREAM_NON_BLOCKING));
    return GIVE(handle, stream_create(the_context, flags, priority));
}

enum status api_create_stream_with(void **handle, unsigned flags) {
    return api_create_stream_with_priority(handle, flags, 0);
}

enum status api_create_stream(void **handle) {
    return api_create_stream_with(handle, 0);
}

enum status api_destroy_stream(void *handle) {
    RETURN_IF_FAILED(check_handle(handle, &stream_kind));
    stream_destroy(the_context, handle);
    return STATUS_SUCCESS;
}

enum status api_synchronise_stream(void *handle) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return stream_synchronise(the_context, stream);
}

enum status api_query_stream(void *handle) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return stream_query(the_context, stream);
}

enum status api_stream_priority(void *handle, int *priority) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return GIVE(priority, stream->priority);
}

enum status api_stream_flags(void *handle, unsigned *flags) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return GIVE(flags, stream->non_blocking);
}

enum status api_stream_id(void *handle, uint64_t *id) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return GIVE(id, stream->id);
}

enum status api_stream_device(void *handle, int *device) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    return api_current_device(device);
}

// Programs built before the union grew pass a shorter one, so only what the attribute uses is
// moved.
static size_t hint_bytes(int id) {
    return id == ABI_LAUNCH_ACCESS_WINDOW ? ABI_ACCESS_WINDOW_BYTES
           : id == ABI_LAUNCH_CLUSTER     ? sizeof(struct abi_dim3)
                                          : sizeof(int);
}

enum status hint_get(const struct lookup *hints, int id, union abi_launch_value *value) {
    static const union abi_launch_value unset;
    RETURN_IF_FAILED(require(value && id > 0 && id <= ABI_LAUNCH_LAST));
    const union abi_launch_value *hint = lookup_get(hints, (void *)(intptr_t)id);
    memcpy(value, hint ? hint : &unset, hint_bytes(id));
    return STATUS_SUCCESS;
}

enum status hint_set(struct lookup *hints, int id, const union abi_launch_value *value) {
    RETURN_IF_FAILED(require(value && id > 0 && id <= ABI_LAUNCH_LAST));
    union abi_launch_value *hint = memcpy(NEW(union abi_launch_value), value, hint_bytes(id));
    free(lookup_get(hints, (void *)(intptr_t)id));
    lookup_put(hints, (void *)(intptr_t)id, hint);
    return STATUS_SUCCESS;
}

static void hints_copy(struct lookup *to, const struct lookup *from) {
    for (int id = 1; id <= ABI_LAUNCH_LAST; id++) {
        union abi_launch_value value;
        if (!hint_get(from, id, &value))
            hint_set(to, id, &value);
    }
}

enum status api_stream_attribute(void *handle, int id, union abi_launch_value *value) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    RETURN_IF_FAILED(hint_get(&stream->hints, id, value));
    if (id == ABI_LAUNCH_PRIORITY)
        value->number = stream->priority;
    return STATUS_SUCCESS;
}

enum status api_set_stream_attribute(void *handle, int id, const union abi_launch_value *value) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    RETURN_IF_FAILED(hint_set(&stream->hints, id, value));
    if (id == ABI_LAUNCH_PRIORITY)
        stream->priority = clamp_priority(value->number);
    return STATUS_SUCCESS;
}

enum status api_copy_stream_attributes(void *to_handle, void *from_handle) {
    struct stream *to = NULL, *from = NULL;
    RETURN_IF_FAILED(find_stream(to_handle, &to));
    RETURN_IF_FAILED(find_stream(from_handle, &from));
    hints_copy(&to->hints, &from->hints);
    to->priority = from->priority;
    return STATUS_SUCCESS;
}

static enum status submit_host_call(struct host_call call) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(require(call.function || call.callback));
    RETURN_IF_FAILED(find_stream(call.stream_handle, &stream));
    if (call.callback)
        RETURN_IF_FAILED(capture_forbid(the_context, stream));
    own.queued_host_call = true;
    watch_thread_end();
    return stream_submit(the_context, stream, (struct operation){OPERATION_HOST, .host = call},
                         false);
}

enum status api_launch_host_function(void *stream, abi_host_function *function, void *data) {
    return submit_host_call(
        (struct host_call){.function = function, .data = data, .stream_handle = stream});
}

enum status api_add_callback(void *stream, stream_callback *callback, void *data, unsigned flags) {
    RETURN_IF_FAILED(require(!flags));
    return submit_host_call(
        (struct host_call){.callback = callback, .data = data, .stream_handle = stream});
}

enum status api_create_event_with(void **handle, unsigned flags) {
    RETURN_IF_FAILED(require(flags <= ALL_EVENT_FLAGS &&
                             (flags & EVENT_UNTIMED || !(flags & EVENT_INTERPROCESS))));
    return GIVE(handle, event_create(the_context, !(flags & EVENT_UNTIMED)));
}

enum status api_create_event(void **handle) {
    return api_create_event_with(handle, 0);
}

enum status api_destroy_event(struct event *event) {
    RETURN_IF_FAILED(check_handle(event, &event_kind));
    event_destroy(the_context, event);
    return STATUS_SUCCESS;
}

enum status api_record_event_with(struct event *event, void *handle, unsigned flags) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(check_handle(event, &event_kind));
    RETURN_IF_FAILED(find_stream(handle, &stream));
    RETURN_IF_FAILED(require(flags <= EVENT_EXTERNAL));
    return event_record(the_context, event, stream, flags);
}

enum status api_record_event(struct event *event, void *stream) {
    return api_record_event_with(event, stream, 0);
}

enum status api_await_event(void *handle, struct event *event, unsigned flags) {
    struct stream *stream = NULL;
    RETURN_IF_FAILED(find_stream(handle, &stream));
    RETURN_IF_FAILED(check_handle(event, &event_kind));
    RETURN_IF_FAILED(require(flags <= EVENT_EXTERNAL));
    return event_await(the_context, event, stream, flags);
}

enum status api_synchronise_event(struct event *event) {
    RETURN_IF_FAILED(check_handle(event, &event_kind));
    return event_synchronise(the_context, event);
}

enum status api_query_event(struct event *event) {
    RETURN_IF_FAILED(check_handle(event, &event_kind));
    return event_query(the_context, event);
}

enum status api_elapsed_time(float *milliseconds, struct event *start, struct event *end) {
    RETURN_IF_FAILED(require(milliseconds));
    RETURN_IF_FAILED(check_handle(start, &event_kind));
    RETURN_IF_FAILED(check_handle(end, &event_kind));
    return event_elapsed(the_context, start, end, milliseconds);
}
