#include "runtime/kernel_call.h"

#include "config/selection.h"
#include "core/occupancy.h"
#include "runtime/attributes.h"
#include "runtime/checkpoint.h"
#include "runtime/memory.h"
#include "stats/recorder.h"

enum { CUDA_BLOCK_THREADS = 1024, WORKSPACE_BYTES = 512 };

struct running_launch {
    struct launch launch;
    struct work *work;
    struct allocation *workspace;
};

static uint32_t resident_blocks(const struct config *config, uint32_t threads, uint32_t registers,
                                uint64_t shared_bytes) {
    if (!threads || threads > config->sm_max_block_threads || shared_bytes > config->shared_size)
        return 0;
    return blocks_per_sm(config,
                         block_footprint(config, threads, registers, (uint32_t)shared_bytes));
}

uint32_t function_registers(const struct context *context, const struct function *function) {
    uint32_t registers = function->compiled_registers ? function->compiled_registers
                                                      : function->kernel->machine_registers;
    return MIN(registers, context->config.sm_max_thread_registers);
}

// Our own count is only an estimate, so it must not fail a launch that a real compiler's allows.
static uint32_t registers_for_block(const struct context *context, const struct function *function,
                                    uint32_t threads) {
    uint32_t registers = function_registers(context, function);
    while (!function->compiled_registers && registers > 1 &&
           !resident_blocks(&context->config, threads, registers, 0))
        registers--;
    return registers;
}

uint32_t function_most_threads(const struct context *context, const struct function *function) {
    const struct config *config = &context->config;
    uint32_t threads = config->sm_max_block_threads, bound = function->kernel->max_block_threads;
    while (threads > WARP_SIZE &&
           !resident_blocks(config, threads, function_registers(context, function), 0))
        threads -= WARP_SIZE;
    return bound ? MIN(bound, threads) : threads;
}

uint64_t function_dynamic_shared_limit(const struct context *context,
                                       const struct function *function) {
    uint64_t limit = context->config.shared_block_limit;
    return function->dynamic_shared_limit_bytes >= 0
               ? (uint64_t)function->dynamic_shared_limit_bytes
               : limit - MIN(limit, function->kernel->shared_bytes);
}

uint32_t function_blocks_per_sm(const struct context *context, const struct function *function,
                                uint32_t threads, uint64_t dynamic_shared_bytes) {
    if (dynamic_shared_bytes > function_dynamic_shared_limit(context, function))
        return 0;
    return resident_blocks(&context->config, threads,
                           registers_for_block(context, function, threads),
                           function->kernel->shared_bytes + dynamic_shared_bytes);
}

static uint64_t volume(const uint32_t size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

// `first` is the attribute for x, which those for y and z follow.
static bool fits_dimensions(const struct config *config, const uint32_t size[3],
                            enum attribute first) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (!size[axis] || size[axis] > attribute_value(config, first + axis))
            return false;
    return true;
}

static enum status check_shape(struct context *context, const struct kernel_call *call) {
    const struct config *config = &context->config;
    // OpenCL has no such limit on its grids.
    if ((!call->range.dimensions && !fits_dimensions(config, call->grid, ATTRIBUTE_MaxGridDimX)) ||
        !fits_dimensions(config, call->block, ATTRIBUTE_MaxBlockDimX) ||
        volume(call->block) > config->sm_max_block_threads)
        return STATUS_INVALID_CONFIGURATION;
    RETURN_IF_FAILED(function_prepare(context, call->function));
    const struct kernel *kernel = call->function->kernel;
    uint32_t threads = (uint32_t)volume(call->block);
    if (call->dynamic_shared_bytes > function_dynamic_shared_limit(context, call->function) ||
        (kernel->max_block_threads && threads > kernel->max_block_threads) ||
        (kernel->required_block[0] &&
         memcmp(kernel->required_block, call->block, sizeof call->block) != 0))
        return STATUS_INVALID_VALUE;
    uint64_t resident =
        function_blocks_per_sm(context, call->function, threads, call->dynamic_shared_bytes);
    if (!resident)
        return STATUS_LAUNCH_OUT_OF_RESOURCES;
    if (call->cooperative && volume(call->grid) > resident * config->sm_count)
        return STATUS_COOPERATIVE_LAUNCH_TOO_LARGE;
    return STATUS_SUCCESS;
}

// The key that is too small for a launch that was refused; NULL if the fault is the program's.
static const char *limiting_key(const struct context *context, const struct kernel_call *call,
                                enum status status) {
    const struct config *config = &context->config;
    const struct function *function = call->function;
    uint64_t threads = volume(call->block);
    if (status == STATUS_COOPERATIVE_LAUNCH_TOO_LARGE)
        return "sm.count";
    if (threads > config->sm_max_block_threads)
        return threads <= CUDA_BLOCK_THREADS ? "sm.max_block_threads" : NULL;
    if (status == STATUS_INVALID_VALUE && function->kernel &&
        call->dynamic_shared_bytes >
            attribute_value(config, ATTRIBUTE_MaxSharedMemoryPerBlockOptin))
        return "shared.size";
    if (status != STATUS_LAUNCH_OUT_OF_RESOURCES)
        return NULL;
    if (threads > (uint64_t)config->sm_max_warps * WARP_SIZE)
        return "sm.max_warps";
    return resident_blocks(config, 1, 0,
                           function->kernel->shared_bytes + call->dynamic_shared_bytes)
               ? "sm.registers"
               : "shared.size";
}

// Many programs never look at a launch's status, and a study would go on without their kernel.
enum status kernel_call_check(struct context *context, const struct kernel_call *call) {
    enum status status = check_shape(context, call);
    struct function *function = call->function;
    const char *key = status && !function->told_unfit ? limiting_key(context, call, status) : NULL;
    if (key) {
        function->told_unfit = true;
        notify("a launch of %s does not fit this GPU, and fails as it would in CUDA; raise %s, or "
               "make the launch smaller",
               function->plain_name ? function->plain_name : function->name, key);
    }
    return status;
}

static uint8_t *allocate_parameters(struct kernel_call *call) {
    // The GPU reads whole words.
    call->parameter_bytes =
        (uint32_t)round_up(call->function->kernel->parameter_bytes + 1, sizeof(uint64_t));
    call->parameters = allocate(call->parameter_bytes, 1);
    return call->parameters;
}

enum status kernel_call_gather(struct kernel_call *call, void *const *arguments) {
    const struct kernel *kernel = call->function->kernel;
    if (kernel->parameter_count && !arguments)
        return STATUS_INVALID_VALUE;
    uint8_t *bytes = allocate_parameters(call);
    for (uint32_t index = 0; index < kernel->parameter_count; index++)
        memcpy(bytes + kernel->parameters[index].offset, arguments[index],
               kernel->parameters[index].bytes);
    return STATUS_SUCCESS;
}

enum status kernel_call_fill(struct kernel_call *call, const void *bytes, size_t count) {
    if (count && !bytes)
        return STATUS_INVALID_VALUE;
    uint8_t *parameters = allocate_parameters(call);
    if (count)
        memcpy(parameters, bytes, MIN(count, call->function->kernel->parameter_bytes));
    return STATUS_SUCCESS;
}

void kernel_call_enrol(struct context *context, struct work *work) {
    const struct function *function = work->operation.kernel.function;
    const char *selection = context->settings.timed_kernels;
    work->index = context->launches_made++;
    struct candidate launch = {work->index, function->name, function->plain_name,
                               context->profiler_on};
    work->untimed =
        context->settings.functional || (selection && !selection_includes(selection, &launch));
    const char *saved = context->settings.checkpoint_launch;
    if (context->settings.checkpoint_path && !context->checkpoint_chosen)
        work->saved = context->checkpoint_chosen = !saved || selection_includes(saved, &launch);
}

static void record(struct context *context, const struct running_launch *running) {
    const struct launch *launch = &running->launch;
    uint32_t shared_bytes = launch->kernel->shared_bytes + launch->dynamic_shared_bytes;
    struct launch_record entry = {.index = running->work->index - context->first_recorded,
                                  .name = launch->kernel->name,
                                  .registers = launch->registers,
                                  .shared_bytes = shared_bytes,
                                  .blocks_per_sm = resident_blocks(&context->config,
                                                                   (uint32_t)volume(launch->block),
                                                                   launch->registers, shared_bytes),
                                  .stream = running->work->stream_id,
                                  .start_cycle = launch->start_cycle,
                                  .end_cycle = launch->end_cycle,
                                  .timed = !launch->untimed,
                                  .faulted = launch->fault.kind != FAULT_NONE,
                                  .counters = &launch->counters};
    memcpy(entry.grid, launch->grid, sizeof entry.grid);
    memcpy(entry.block, launch->block, sizeof entry.block);
    struct error error;
    if (!recorder_launch(context->recorder, &entry, &error))
        fatal("%s", error.message);
}

uint32_t function_carve_out_percent(const struct context *context,
                                    const struct function *function) {
    static const uint32_t percents[] = {[PREFER_SHARED] = 100, [PREFER_EQUAL] = 50};
    if (function->carve_out_percent >= 0)
        return (uint32_t)function->carve_out_percent;
    return percents[function->cache_preference ? function->cache_preference
                                               : context->cache_preference];
}

static void trace_warp(struct launch *launch, const struct warp_choice *choice) {
    const uint32_t *grid = launch->grid;
    unsigned warps = divide_up(volume(launch->block), WARP_SIZE);
    if (choice->warp < warps && choice->block[0] < grid[0] && choice->block[1] < grid[1] &&
        choice->block[2] < grid[2])
        launch->traced = *choice;
    else
        notify("--trace names no warp of that launch, whose grid is %u.%u.%u blocks of %u warps",
               grid[0], grid[1], grid[2], warps);
}

static void describe(struct context *context, const struct work *work, struct launch *launch) {
    const struct kernel_call *call = &work->operation.kernel;
    struct function *function = call->function;
    if (context->settings.lines_path && !function->profile)
        function->profile = allocate(function->kernel->op_count, sizeof *function->profile);
    launch->kernel = function->kernel;
    launch->parameters = call->parameters;
    memcpy(launch->grid, call->grid, sizeof call->grid);
    memcpy(launch->block, call->block, sizeof call->block);
    launch->range = call->range;
    launch->dynamic_shared_bytes = (uint32_t)call->dynamic_shared_bytes;
    launch->registers = registers_for_block(context, function, (uint32_t)volume(call->block));
    launch->stack_bytes = (uint32_t)context->limits[LIMIT_STACK_BYTES];
    launch->priority = call->has_priority ? call->priority : work->priority;
    launch->carve_out_percent = function_carve_out_percent(context, function);
    launch->ready_cycle = work->ready_cycle + context->config.launch_gap;
    if (context->settings.traced.given && context->settings.traced.launch == work->index)
        trace_warp(launch, &context->settings.traced);
    launch->untimed = work->untimed;
    launch->profile = work->untimed && !context->settings.functional ? NULL : function->profile;
}

// The run goes on after a failure, for the sake of its other results.
static void save_checkpoint(struct context *context, const struct work *work) {
    struct error error;
    context->checkpoint_tried = true;
    if (checkpoint_save(context, work, &error))
        return;
    notify("--checkpoint: %s", error.message);
    context->run_failed = true;
}

bool kernel_call_start(struct context *context, struct work *work) {
    if (work->saved && !context->fault)
        save_checkpoint(context, work);
    struct running_launch *running = NEW(struct running_launch);
    struct launch *launch = &running->launch;
    running->work = work;
    describe(context, work, launch);
    if (work->operation.kernel.cooperative) {
        running->workspace =
            allocation_create(context, WORKSPACE_BYTES, REGION_DEVICE, PURPOSE_INTERNAL);
        if (running->workspace)
            launch->workspace = running->workspace->region->start;
        else
            context_fault(context, STATUS_LAUNCH_FAILURE,
                          "no device memory is left for a cooperative launch's barrier");
    }
    if (!context->fault) {
        gpu_submit(context->gpu, launch);
        return true;
    }
    launch->start_cycle = launch->end_cycle = work->ready_cycle;
    launch->fault.kind = FAULT_ABORTED;
    kernel_call_finish(context, launch);
    return false;
}

static enum status fault_status(enum fault_kind kind) {
    switch (kind) {
    case FAULT_INVALID_TEXTURE:
    case FAULT_OUTSIDE_SURFACE:
    case FAULT_INVALID_FREE:
    case FAULT_OUT_OF_BOUNDS:
    case FAULT_OUTSIDE_HEAP_BLOCK:
    case FAULT_USE_AFTER_FREE:
    case FAULT_UNINITIALISED:
    case FAULT_ILLEGAL_ADDRESS: return STATUS_ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED_ADDRESS: return STATUS_MISALIGNED_ADDRESS;
    case FAULT_INVALID_SPACE: return STATUS_INVALID_ADDRESS_SPACE;
    case FAULT_INVALID_PC: return STATUS_INVALID_PC;
    case FAULT_ILLEGAL_INSTRUCTION: return STATUS_ILLEGAL_INSTRUCTION;
    case FAULT_STACK_OVERFLOW: return STATUS_ILLEGAL_ADDRESS;
    case FAULT_ASSERT: return STATUS_ASSERT;
    case FAULT_DEADLOCK: return STATUS_LAUNCH_TIMEOUT;
    default: return STATUS_LAUNCH_FAILURE;
    }
}

struct work *kernel_call_finish(struct context *context, struct launch *launch) {
    struct running_launch *running = CONTAINER_OF(launch, struct running_launch, launch);
    struct work *work = running->work;
    if (launch->fault.kind != FAULT_NONE && launch->fault.kind != FAULT_ABORTED &&
        launch->fault.kind != FAULT_STOPPED)
        context_fault(context, fault_status(launch->fault.kind), launch->fault.message);
    record(context, running);
    work->start_cycle = launch->start_cycle;
    work->end_cycle = launch->end_cycle;
    work->overlap_cycles = MIN(launch->drain_cycles, context->config.launch_gap);
    if (running->workspace)
        allocation_drop(context, running->workspace);
    free(running);
    return work;
}

struct work *launch_work(const struct launch *launch) {
    return CONTAINER_OF(launch, struct running_launch, launch)->work;
}
