#include "runtime/context.h"

#include "runtime/attributes.h"
#include "runtime/device_heap.h"
#include "runtime/interrupt.h"
#include "runtime/kernel_call.h"
#include "runtime/memory.h"
#include "runtime/module.h"
#include "runtime/services.h"
#include "runtime/stream.h"
#include "stats/recorder.h"

#include <signal.h>
#include <unistd.h>

enum { MOST_STACK_BYTES = 512 << 10, MOST_L2_FETCH_BYTES = 128 };

static void start_afresh(struct context *context) {
    const struct config *config = &context->config;
    const uint64_t default_limits[LIMIT_COUNT] = {
        [LIMIT_STACK_BYTES] = 1024,
        [LIMIT_PRINTF_BYTES] = default_printf_bytes(config),
        [LIMIT_HEAP_BYTES] = 8 << 20,
        [LIMIT_SYNCHRONISE_DEPTH] = 2,
        [LIMIT_PENDING_LAUNCHES] = 2048,
        [LIMIT_L2_FETCH_BYTES] = 64,
        [LIMIT_PERSISTING_L2_BYTES] =
            attribute_value(config, ATTRIBUTE_MaxPersistingL2CacheSize) * 3ULL / 10};
    memcpy(context->limits, default_limits, sizeof default_limits);
    context->fault = STATUS_SUCCESS;
    context->cache_preference = PREFER_NOTHING;
    context->default_stream = stream_create(context, false, 0);
    context->default_stream->id = 0;
    context->default_pool = context->current_pool = pool_create(context, REGION_DEVICE);
}

static bool heartbeat(void *runtime) {
    struct context *context = runtime;
    progress_update(&context->progress, context->gpu);
    return interrupt_pending();
}

static void note_block(void *runtime, const struct launch *launch, struct block_record block) {
    struct context *context = runtime;
    struct error error;
    block.launch = launch_work(launch)->index - context->first_recorded;
    if (!recorder_block(context->recorder, &block, &error))
        fatal("%s", error.message);
}

static bool create_gpu(struct context *context, struct error *error) {
    const struct settings *settings = &context->settings;
    struct engine_options options = {.functional = settings->functional,
                                     .max_busy_cycles = settings->max_cycles,
                                     .sample_activity =
                                         settings->stats_path || settings->timeline_path,
                                     .check_memory = settings->check_memory,
                                     .heartbeat = heartbeat,
                                     .note_block = settings->timeline_path ? note_block : NULL,
                                     .threads = settings->threads,
                                     .memory_threads = settings->memory_threads,
                                     .simd = settings->simd,
                                     .measure_host_time = settings->host_time,
                                     .projected_threads = settings->projected_threads,
                                     .task_times_path = getenv(TASK_TIMES_VARIABLE),
                                     .serve = service_answer,
                                     .runtime = context};
    context->gpu = gpu_create(&context->config, &options, error);
    if (!context->gpu)
        return false;
    context->recorder = recorder_open(settings, &context->config, error);
    if (!context->recorder)
        gpu_destroy(context->gpu);
    return context->recorder;
}

struct context *context_create(const struct settings *settings, const struct config *config,
                               struct turns *turns, struct error *error) {
    struct context *context = NEW(struct context);
    context->settings = *settings;
    context->config = *config;
    if (!create_gpu(context, error)) {
        free(context);
        return NULL;
    }
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    context->launch_blocking = blocking && !strcmp(blocking, "1");
    progress_init(&context->progress, context->settings.quiet);
    context->turns = turns;
    context->memory = gpu_memory(context->gpu);
    start_afresh(context);
    return context;
}

static void finish_files(struct context *context, const char *stopped_by) {
    progress_clear(&context->progress);
    ARRAY_FOR_EACH (module, context->modules)
        module_record_lines(context, *module);
    struct run_record run = {.end_cycle = context->queue.now,
                             .threads = gpu_threads(context->gpu),
                             .activity = gpu_activity(context->gpu),
                             .stopped_by = stopped_by,
                             .host_time = *gpu_host_time(context->gpu),
                             .simulation_seconds = context->queue.simulation_seconds};
    struct error error;
    if (!recorder_close(context->recorder, &run, &error))
        fatal("%s", error.message);
}

void context_close(struct context *context) {
    if (context->settings.traced.given && context->settings.traced.launch >= context->launches_made)
        notify("--trace names a launch that was never made; they are numbered from 0");
    if (context->settings.checkpoint_path && !context->checkpoint_tried) {
        notify("no checkpoint was saved, since no such launch ran; they are numbered from 0");
        context->run_failed = true;
    }
    finish_files(context, NULL);
}

bool context_reopen(struct context *context, struct error *error) {
    context->first_recorded = context->launches_made;
    context->recorder = recorder_open(&context->settings, &context->config, error);
    return context->recorder;
}

void context_stop(struct context *context, const char *limit, const char *where) {
    // As timeout(1) has it.
    enum { LIMIT_STATUS = 124 };
    int number = interrupt_pending();
    const char *cause = !number ? limit : number == SIGINT ? "SIGINT" : "SIGTERM";
    finish_files(context, cause);
    notify("stopped by %s%s%s%s", number ? "" : "--", cause, where ? "; " : "", where ? where : "");
    fflush(NULL);
    if (number)
        interrupt_deliver(number);
    _exit(LIMIT_STATUS);
}

void context_reset(struct context *context) {
    while (context->queue.unfinished)
        streams_synchronise(context);
    pointer_array objects = lookup_keys(&context->objects);
    ARRAY_FOR_EACH (object, objects) {
        // Destroying one object may have destroyed another.
        const struct object_kind *kind = lookup_get(&context->objects, *object);
        if (kind && kind->destroy)
            kind->destroy(context, *object);
    }
    ARRAY_FREE(objects);
    device_heap_destroy(context);
    ARRAY_FOR_EACH (module, context->modules)
        module_reset(context, *module);
    start_afresh(context);
}

void context_track(struct context *context, const void *object, const struct object_kind *kind) {
    lookup_put(&context->objects, object, kind);
}

void context_untrack(struct context *context, const void *object) {
    lookup_remove(&context->objects, object);
}

bool context_tracks(const struct context *context, const void *object,
                    const struct object_kind *kind) {
    return lookup_get(&context->objects, object) == kind;
}

void context_refuse_code(struct context *context, const struct error *error) {
    if (!context->refused_code)
        notify("%s", error->message);
    context->refused_code = context->run_failed = true;
}

void context_fault(struct context *context, enum status status, const char *message) {
    if (context->fault)
        return;
    context->fault = status;
    context->run_failed |= context->settings.check_memory && (status == STATUS_ILLEGAL_ADDRESS ||
                                                              status == STATUS_MISALIGNED_ADDRESS);
    notify("%s", message);
}

enum status context_set_limit(struct context *context, enum limit limit, uint64_t value) {
    if (limit >= LIMIT_COUNT || (limit == LIMIT_STACK_BYTES && value > MOST_STACK_BYTES) ||
        (limit == LIMIT_L2_FETCH_BYTES && value > MOST_L2_FETCH_BYTES) ||
        (limit == LIMIT_HEAP_BYTES && context->heap) ||
        (limit == LIMIT_PERSISTING_L2_BYTES &&
         value > attribute_value(&context->config, ATTRIBUTE_MaxPersistingL2CacheSize)))
        return STATUS_INVALID_VALUE;
    if (limit == LIMIT_HEAP_BYTES && value > context->config.gpu_memory_size)
        return STATUS_MEMORY_ALLOCATION;
    context->limits[limit] = limit == LIMIT_STACK_BYTES ? round_up(value, 16) : value;
    return STATUS_SUCCESS;
}
