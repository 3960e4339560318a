// The main loop: dispatch, run the units through an epoch, commit.

#include "engine/placement.h"
#include "engine/projection.h"

#include <fenv.h>

struct gpu *gpu_create(const struct config *config, const struct engine_options *options,
                       struct error *error) {
    struct placement *placement = options->threads ? NULL : placement_create(0);
    unsigned threads = placement ? placement_workers(placement) : options->threads;
    if (options->memory_threads >= threads) {
        if (placement)
            placement_destroy(placement);
        fail(error,
             "--mem-threads %u leaves none of the %u threads for the SMs; lower it or raise "
             "--threads",
             options->memory_threads, threads);
        return NULL;
    }
    struct gpu *gpu = allocate_aligned(1, sizeof *gpu);
    gpu->config = *config;
    gpu->options = *options;
    gpu->options.threads = threads;
    gpu->placement = placement;
    gpu->code = core_code(options->simd);
    gpu->memory = address_space_create(config->gpu_memory_size);
    gpu->next_code_line = 1;
    gpu->task_times = -1;
    gpu->workers = allocate_aligned(threads, sizeof *gpu->workers);
    for (unsigned index = 0; index < threads; index++)
        gpu->workers[index].own.context =
            (struct worker_context){index, allocate(LAUNCH_SLOTS, sizeof(struct counters))};
    if (!sm_shared_init(&gpu->sm_shared, &gpu->config, error) || !units_create(gpu, error) ||
        !projection_open(gpu, error)) {
        gpu_destroy(gpu);
        return NULL;
    }
    if (options->sample_activity && !options->functional)
        sampler_init(&gpu->sampler, config->sm_count, gpu->epoch_cycles);
    gpu->sm_shared.memory = gpu->memory;
    gpu->sm_shared.checks_memory = gpu->memory->quarantines = options->check_memory;
    gpu->sm_shared.serve = options->serve;
    gpu->sm_shared.runtime = options->runtime;
    return gpu;
}

void gpu_destroy(struct gpu *gpu) {
    if (gpu->team)
        team_destroy(gpu->team);
    if (gpu->placement)
        placement_destroy(gpu->placement);
    units_destroy(gpu);
    for (unsigned slot = 0; slot < LAUNCH_SLOTS; slot++)
        if (gpu->slots[slot].grid)
            grid_destroy(gpu->slots[slot].grid);
    for (unsigned index = 0; index < gpu->options.threads; index++) {
        free(gpu->workers[index].own.context.counters);
        page_pool_free(&gpu->workers[index].own.pool);
    }
    ARRAY_FOR_EACH (program, gpu->programs)
        program_destroy(*program);
    ARRAY_FREE(gpu->programs);
    ARRAY_FREE(gpu->commit.sms);
    ARRAY_FREE(gpu->ended);
    ARRAY_FREE(gpu->waiting);
    ARRAY_FREE(gpu->finished);
    projection_close(gpu);
    sampler_free(&gpu->sampler);
    address_space_destroy(gpu->memory);
    free(gpu->workers);
    free(gpu);
}

struct address_space *gpu_memory(struct gpu *gpu) {
    return gpu->memory;
}

unsigned gpu_threads(const struct gpu *gpu) {
    return gpu->options.threads;
}

const struct host_time *gpu_host_time(const struct gpu *gpu) {
    return &gpu->host_time;
}

const struct activity *gpu_activity(struct gpu *gpu) {
    sampler_flush(gpu);
    return &gpu->sampler.activity;
}

bool gpu_progress(const struct gpu *gpu, struct gpu_progress *progress) {
    const struct dispatch *dispatch = launches_oldest(gpu);
    if (!dispatch)
        return false;
    const struct launch *launch = dispatch->grid->launch;
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    *progress = (struct gpu_progress){launch, blocks, blocks - dispatch->blocks_to_end,
                                      gpu->busy_cycles, gpu->sm_work};
    return true;
}

uint64_t gpu_now(const struct gpu *gpu) {
    return gpu->now;
}

void gpu_note_copy(struct gpu *gpu, uint64_t address, uint64_t bytes, enum copy_kind kind) {
    const struct region *region = address_space_near(gpu->memory, address);
    if (!gpu->options.functional && region)
        hierarchy_note_copy(gpu->hierarchy, address - region->start + region->simulated_start,
                            bytes, kind);
}

static void report_deadlock(struct gpu *gpu) {
    for (unsigned index = 0; index < gpu->config.sm_count; index++) {
        const struct sm *sm = gpu->sms[index];
        if (sm && sm->blocks_in_use) {
            struct launch *launch = sm->blocks[lowest_bit(sm->blocks_in_use)].grid->launch;
            describe_deadlock(sm, &launch->fault);
            return launches_abort(gpu, launch);
        }
    }
    fatal("a launch has blocks that fit no SM");
}

// Runs the quanta of this epoch that have an event, the first of which is at `next`.
static void run_epoch(struct gpu *gpu, uint64_t next) {
    if (!gpu->sm_shared.timed) {
        gpu->quantum_end = gpu->epoch_end;
        gpu->now = gpu->epoch_end + run_functional_quantum(gpu) / gpu->config.sm_sub_cores;
        return;
    }
    for (; next < gpu->epoch_end; next = timetable_first(&gpu->timetable)) {
        gpu->quantum_end = round_up(MAX(next, gpu->now) + 1, gpu->quantum_cycles);
        run_timed_quantum(gpu);
        if ((gpu->now = gpu->quantum_end) == gpu->epoch_end)
            break;
    }
    gpu->now = gpu->epoch_end;
}

static void count_busy_time(struct gpu *gpu, uint64_t start_cycle) {
    if (!gpu->running_count || !(gpu->sm_shared.timed || gpu->options.functional))
        return;
    gpu->busy_cycles += gpu->now - start_cycle;
    gpu->overlap += (gpu->now - start_cycle) * (OVERLAP_UNIT - OVERLAP_UNIT / gpu->running_count);
    sampler_advance(gpu, start_cycle);
}

static bool must_stop(struct gpu *gpu) {
    // About ten milliseconds' work.
    enum { HEARTBEAT_WORK = 1 << 17 };
    const struct engine_options *options = &gpu->options;
    if (options->max_busy_cycles && gpu->busy_cycles >= options->max_busy_cycles)
        return true;
    if (!options->heartbeat || ++gpu->sm_work < gpu->next_heartbeat)
        return false;
    gpu->next_heartbeat = gpu->sm_work + HEARTBEAT_WORK;
    return options->heartbeat(options->runtime);
}

static void stop_launches(struct gpu *gpu) {
    const struct grid *grid = launches_oldest(gpu)->grid;
    describe_stop(gpu->sms, gpu->config.sm_count, grid, &grid->launch->fault);
    launches_abort(gpu, grid->launch);
}

// Does one epoch, or skips those in which nothing happens.
static void advance(struct gpu *gpu, uint64_t until) {
    launches_admit(gpu);
    if (gpu->running_count && must_stop(gpu))
        return stop_launches(gpu);
    uint64_t start_cycle = gpu->now;
    gpu->epoch_end = gpu->now + gpu->epoch_cycles;
    units_dispatch(gpu, gpu->now);
    uint64_t next = timetable_first(&gpu->timetable);
    if (next < gpu->epoch_end) {
        run_epoch(gpu, next);
        count_busy_time(gpu, start_cycle);
        return commit_epoch(gpu);
    }
    next = MIN(next, gpu->dispatcher.next_event);
    if (next == NEVER && gpu->running_count)
        return report_deadlock(gpu);
    next = MIN(next, launches_next_due(gpu));
    if (gpu->running_count && gpu->options.max_busy_cycles)
        until = MIN(until, gpu->now + gpu->options.max_busy_cycles - gpu->busy_cycles);
    // An event may lie between `until` and the end of its epoch, and must not be skipped.
    uint64_t next_epoch = next - next % gpu->epoch_cycles;
    gpu->now = next_epoch < until ? next_epoch : round_up(until, gpu->epoch_cycles);
    count_busy_time(gpu, start_cycle);
}

// The clock, less all the time that has been put down to some part.
static double unaccounted_seconds(const struct gpu *gpu) {
    const struct host_time *time = &gpu->host_time;
    double seconds = measured_seconds(gpu) - time->replay_seconds;
#define HOST_PART(name, heading) seconds -= time->name##_seconds;
    HOST_PARTS(HOST_PART)
#undef HOST_PART
    return seconds;
}

struct launch *gpu_run(struct gpu *gpu, uint64_t until) {
    double started = unaccounted_seconds(gpu);
    fenv_t callers_own;
    fegetenv(&callers_own);
    fesetenv(FE_DFL_ENV);
    gpu->until = until;
    while (!gpu->finished.count && gpu->now < until &&
           (until != NEVER || gpu->running_count || gpu->waiting.count))
        advance(gpu, until);
    if (gpu->team)
        team_release_caller(gpu->team);
    gpu->host_time.serial_seconds += unaccounted_seconds(gpu) - started;
    fesetenv(&callers_own);

    if (!gpu->finished.count)
        return NULL;
    struct launch *launch = gpu->finished.items[0];
    ARRAY_REMOVE(gpu->finished, 0);
    return launch;
}
