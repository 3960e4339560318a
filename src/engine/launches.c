// A launch's way through the GPU: waiting for a slot, running, finished.

#include "core/memory_check.h"
#include "engine/machine.h"
#include "stats/energy.h"

static struct program **find_program(struct gpu *gpu, const struct kernel *kernel) {
    ARRAY_FOR_EACH (program, gpu->programs)
        if ((*program)->kernel == kernel)
            return program;
    return NULL;
}

static struct program *load_program(struct gpu *gpu, const struct kernel *kernel) {
    struct program **known = find_program(gpu, kernel);
    if (known)
        return *known;
    struct program *program =
        program_create(kernel, &gpu->config, gpu->options.simd, gpu->next_code_line);
    if (gpu->options.check_memory)
        memory_check_program(program);
    gpu->next_code_line += program->code_lines;
    ARRAY_PUSH(gpu->programs, program);
    // The driver uploads a kernel when it is first launched. Unlike the program's own copies, that
    // stays in an L2 that is full.
    if (!gpu->options.functional)
        hierarchy_note_copy(gpu->hierarchy,
                            (CODE_FIRST_LINE + program->first_code_line) * LINE_BYTES,
                            (uint64_t)program->code_lines * LINE_BYTES, COPY_WRITTEN);
    return program;
}

void gpu_forget_kernel(struct gpu *gpu, const struct kernel *kernel) {
    struct program **known = find_program(gpu, kernel);
    if (known) {
        program_destroy(*known);
        *known = gpu->programs.items[--gpu->programs.count];
    }
}

struct gpu_bookmark gpu_bookmark(struct gpu *gpu, const struct kernel *kernel) {
    struct program **known = find_program(gpu, kernel);
    return (struct gpu_bookmark){gpu->now, gpu->commit_count, gpu->launch_count,
                                 known ? (*known)->first_code_line : gpu->next_code_line,
                                 (uint32_t)(gpu->dispatcher.last_sm + 1)};
}

void gpu_resume_at(struct gpu *gpu, struct gpu_bookmark bookmark) {
    gpu_run(gpu, bookmark.cycle);
    gpu->commit_count = bookmark.commits;
    gpu->launch_count = bookmark.launches;
    gpu->next_code_line = MAX(bookmark.code_line, 1);
    gpu->dispatcher.last_sm = (int)MIN(bookmark.next_sm, gpu->config.sm_count) - 1;
}

void gpu_submit(struct gpu *gpu, struct launch *launch) {
    launch->start_cycle = launch->end_cycle = MAX(launch->ready_cycle, gpu->now);
    launch->drain_cycles = 0;
    launch->untimed |= gpu->options.functional;
    launch->counters = (struct counters){0};
    launch->fault.kind = FAULT_NONE;
    launch->fault.message[0] = '\0';
    size_t place = gpu->waiting.count;
    while (place && gpu->waiting.items[place - 1]->priority > launch->priority)
        place--;
    *ARRAY_INSERT(gpu->waiting, place) = launch;
}

// How many of the workers may have counted in a slot since its last launch started.
static unsigned counting_workers(const struct gpu *gpu, unsigned slot) {
    return gpu->shared_jobs == gpu->shared_jobs_at_start[slot] ? 1 : gpu->options.threads;
}

static void start(struct gpu *gpu, struct launch *launch) {
    const struct config *config = &gpu->config;
    unsigned slot = 0;
    while (gpu->slots[slot].grid)
        slot++;
    for (unsigned index = 0; index < counting_workers(gpu, slot); index++)
        gpu->workers[index].own.context.counters[slot] = (struct counters){0};
    gpu->shared_jobs_at_start[slot] = gpu->shared_jobs;
    for (unsigned index = 0; !gpu->running_count && index < gpu->options.threads; index++)
        page_pool_rewind(&gpu->workers[index].own.pool);
    gpu->sm_shared.pool_generation += !gpu->running_count;
    gpu->running_count++;

    struct grid *grid = grid_create(launch, load_program(gpu, launch->kernel), ++gpu->launch_count,
                                    config, gpu->memory, gpu->options.threads);
    grid->slot = slot;
    grid->loaded_code_lines = gpu->next_code_line;
    // Time moves in epochs, so the launch may have been ready a little while ago.
    uint64_t latency = gpu->sm_shared.timed ? MAX(config->launch_latency, gpu->epoch_cycles) : 0;
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    gpu->slots[slot] =
        (struct dispatch){.grid = grid,
                          .first_block_cycle = MAX(launch->ready_cycle + latency, gpu->now),
                          .blocks_to_start = blocks,
                          .blocks_to_end = blocks,
                          .overlap_at_start = gpu->overlap};
    launch->start_cycle = gpu->slots[slot].first_block_cycle - latency;
    dispatcher_add(&gpu->dispatcher, &gpu->slots[slot]);
}

// In the epoch from `start`.
static bool is_due(const struct gpu *gpu, const struct launch *launch, uint64_t start) {
    return launch->ready_cycle < start + gpu->epoch_cycles;
}

bool launches_stay(const struct gpu *gpu, uint64_t start) {
    // The host may submit another when gpu_run() returns.
    if (gpu->ended.count || !gpu->running_count || start >= gpu->until)
        return false;
    ARRAY_FOR_EACH (launch, gpu->waiting)
        if (is_due(gpu, *launch, start))
            return gpu->running_count == gpu->config.launch_max_concurrent;
    return true;
}

void launches_admit(struct gpu *gpu) {
    size_t place = 0;
    while (place < gpu->waiting.count && gpu->running_count < gpu->config.launch_max_concurrent) {
        struct launch *launch = gpu->waiting.items[place];
        if (!is_due(gpu, launch, gpu->now)) {
            place++;
            continue;
        }
        if (launch->untimed == gpu->sm_shared.timed) {
            if (gpu->running_count || timetable_first(&gpu->timetable) != NEVER)
                return;
            units_set_mode(gpu, !launch->untimed);
        }
        ARRAY_REMOVE(gpu->waiting, place);
        start(gpu, launch);
    }
}

uint64_t launches_next_due(const struct gpu *gpu) {
    uint64_t next = NEVER;
    ARRAY_FOR_EACH (launch, gpu->waiting)
        if (!is_due(gpu, *launch, gpu->now))
            next = MIN(next, (*launch)->ready_cycle);
    return next;
}

// Slots that the launch neither used nor waited in are idle, so the parts add up by construction.
static void count_issue_slots(struct counters *counters, const struct config *config) {
    uint64_t accounted = counters->slots_issued = counters->warp_instructions;
    for (unsigned stall = 0; stall < STALL_COUNT; stall++)
        accounted += (&counters->stall_dependency)[stall];
    counters->issue_slots = counters->sm_active_cycles * config->sm_sub_cores;
    counters->slots_idle = counters->issue_slots - MIN(accounted, counters->issue_slots);
}

void launches_count(const struct gpu *gpu, const struct grid *grid, struct counters *counters) {
    for (unsigned index = 0; index < counting_workers(gpu, grid->slot); index++)
        counters_add(counters, &gpu->workers[index].own.context.counters[grid->slot]);
    grid_count(grid, counters);
}

const struct dispatch *launches_oldest(const struct gpu *gpu) {
    const struct dispatch *oldest = NULL;
    for (const struct dispatch *slot = gpu->slots; slot < gpu->slots + LAUNCH_SLOTS; slot++)
        if (slot->grid && (!oldest || slot->grid->id < oldest->grid->id))
            oldest = slot;
    return oldest;
}

static void finish(struct gpu *gpu, struct dispatch *dispatch) {
    struct grid *grid = dispatch->grid;
    struct launch *launch = grid->launch;
    launches_count(gpu, grid, &launch->counters);
    grid_profile(grid);
    launch->end_cycle = MAX(gpu->now, launch->start_cycle);
    if (gpu->sm_shared.timed) {
        counters_add(&gpu->sampler.finished, &launch->counters);
        uint64_t blocks_end = dispatch->blocks_end_cycle;
        launch->drain_cycles = MAX(dispatch->last_end_cycle, blocks_end) - blocks_end;
        launch->end_cycle = blocks_end + launch->drain_cycles + gpu->config.launch_end_latency;
        launch->counters.cycles = launch->end_cycle - launch->start_cycle;
        launch->counters.overlap_cycles = MIN(
            (gpu->overlap - dispatch->overlap_at_start) / OVERLAP_UNIT, launch->counters.cycles);
        count_issue_slots(&launch->counters, &gpu->config);
        estimate_traffic_toggles(&launch->counters);
    }
    ARRAY_PUSH(gpu->finished, launch);
    grid_destroy(grid);
    dispatch->grid = NULL;
    gpu->running_count--;
}

void launches_finish_ended(struct gpu *gpu) {
    ARRAY_FOR_EACH (dispatch, gpu->ended)
        finish(gpu, *dispatch);
    gpu->ended.count = 0;
}

static void end_launch(struct gpu *gpu, struct dispatch *dispatch) {
    dispatch->blocks_end_cycle =
        dispatch->last_block_cycle +
        dispatcher_end_backlog_cycles(&gpu->dispatcher, dispatch->last_block_cycle);
    ARRAY_PUSH(gpu->ended, dispatch);
}

void launches_note_end(struct gpu *gpu, unsigned sm, const struct block_end *end) {
    struct dispatch *dispatch = &gpu->slots[end->grid->slot];
    if (end->frees_room) {
        dispatcher_note_end(&gpu->dispatcher, sm, end);
        dispatch->last_block_cycle = MAX(dispatch->last_block_cycle, end->cycle);
    }
    if (end->frees_room && gpu->options.note_block && gpu->sm_shared.timed)
        gpu->options.note_block(
            gpu->options.runtime, end->grid->launch,
            (struct block_record){.index = {end->index[0], end->index[1], end->index[2]},
                                  .sm = sm,
                                  .slot = end->slot,
                                  .start_cycle = end->start_cycle,
                                  .end_cycle = end->cycle});
    dispatch->last_end_cycle = MAX(dispatch->last_end_cycle, end->cycle);
    if (!end->holds_launch && !--dispatch->blocks_to_end)
        end_launch(gpu, dispatch);
}

void launches_abort(struct gpu *gpu, const struct launch *culprit) {
    size_t first_aborted = gpu->finished.count;
    for (unsigned slot = 0; slot < LAUNCH_SLOTS; slot++) {
        struct dispatch *dispatch = &gpu->slots[slot];
        dispatch->last_block_cycle = dispatch->last_end_cycle =
            MAX(gpu->now, dispatch->first_block_cycle);
        if (!dispatch->grid)
            continue;
        for (unsigned sm = 0; gpu->sm_shared.timed && sm < gpu->config.sm_count; sm++)
            if (gpu->sms[sm])
                sm_count_unfinished(gpu->sms[sm], slot, gpu->now,
                                    &dispatch->grid->launch->counters);
        end_launch(gpu, dispatch);
    }
    launches_finish_ended(gpu);
    ARRAY_FOR_EACH (launch, gpu->waiting)
        ARRAY_PUSH(gpu->finished, *launch);
    gpu->waiting.count = 0;
    for (size_t index = first_aborted; index < gpu->finished.count; index++) {
        struct launch **launch = &gpu->finished.items[index];
        if (*launch != culprit) {
            (*launch)->fault.kind = FAULT_ABORTED;
            continue;
        }
        // The cause is returned before its victims.
        struct launch *first = *launch;
        *launch = gpu->finished.items[first_aborted];
        gpu->finished.items[first_aborted] = first;
    }

    // Warps and packets are in flight everywhere, and none of them will be wanted again.
    struct error error;
    sampler_flush(gpu);
    if (gpu->sampler.sm_taken)
        memset(gpu->sampler.sm_taken, 0, gpu->config.sm_count * sizeof *gpu->sampler.sm_taken);
    units_destroy(gpu);
    if (!units_create(gpu, &error))
        fatal("%s", error.message);
}
