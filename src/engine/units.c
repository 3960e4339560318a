// Makes the units, gives each a home worker and its blocks, runs one, and reads its report.

#include "engine/machine.h"

static void sort_by_home(struct gpu *gpu) {
    uint32_t *home_end = gpu->home_ends;
    for (unsigned group = 0, count = 0; group <= gpu->phase_count; group++) {
        unsigned first = count;
        unsigned end =
            group ? hierarchy_phase_end(gpu->hierarchy, group - 1) : gpu->config.sm_count;
        for (unsigned worker = 0; worker < gpu->crew.threads; worker++) {
            for (unsigned unit = first; unit < end; unit++)
                if (crew_home(gpu->crew, unit, gpu->config.sm_count) == worker)
                    gpu->by_home[count++] = unit;
            *home_end++ = count;
        }
    }
}

void units_set_mode(struct gpu *gpu, bool timed) {
    const struct config *config = &gpu->config;
    gpu->sm_shared.timed = timed;
    gpu->epoch_cycles = timed ? hierarchy_lookahead(gpu->hierarchy) : 1;
    gpu->quantum_cycles = config->engine_quantum ? config->engine_quantum : gpu->epoch_cycles;
    gpu->now = round_up(gpu->now, gpu->epoch_cycles);
    dispatcher_set_lookahead(&gpu->dispatcher, timed ? gpu->epoch_cycles : 0);
    gpu->dispatched_until = 0;
    gpu->crew = (struct crew){gpu->options.threads, timed ? gpu->options.memory_threads : 0, timed};
    sort_by_home(gpu);
}

bool units_create(struct gpu *gpu, struct error *error) {
    const struct config *config = &gpu->config;
    gpu->hierarchy = hierarchy_create(config, gpu->options.threads, error);
    if (!gpu->hierarchy || !dispatcher_init(&gpu->dispatcher, config, error))
        return false;
    uint32_t lookahead = hierarchy_lookahead(gpu->hierarchy);
    if (config->engine_quantum && lookahead % config->engine_quantum)
        return config_refuse(config, "engine.quantum", error,
                             "it must divide this GPU's epoch of %u cycles", lookahead);

    gpu->phase_count = hierarchy_phase_count(gpu->hierarchy);
    gpu->unit_count = hierarchy_phase_end(gpu->hierarchy, gpu->phase_count - 1);
    gpu->sms = allocate(config->sm_count, sizeof(struct sm *));
    gpu->timetable = timetable_create(gpu->unit_count);
    gpu->last_work = allocate(gpu->unit_count, sizeof *gpu->last_work);
    gpu->reports = allocate_aligned(gpu->unit_count, sizeof *gpu->reports);
    gpu->by_home = allocate(gpu->unit_count, sizeof *gpu->by_home);
    gpu->home_ends =
        allocate((size_t)(gpu->phase_count + 1) * gpu->options.threads, sizeof *gpu->home_ends);
    gpu->placed_on = allocate_aligned(config->sm_count, sizeof *gpu->placed_on);
    gpu->tasks = allocate_aligned(gpu->unit_count, sizeof *gpu->tasks);
    gpu->task_ends = allocate((size_t)TASK_KINDS * gpu->options.threads, sizeof *gpu->task_ends);
    memset(gpu->awaiting_commit, 0, sizeof gpu->awaiting_commit);
    units_set_mode(gpu, !gpu->options.functional);
    return true;
}

void units_destroy(struct gpu *gpu) {
    for (unsigned index = 0; gpu->sms && index < gpu->config.sm_count; index++)
        if (gpu->sms[index])
            sm_destroy(gpu->sms[index]);
    if (gpu->hierarchy)
        hierarchy_destroy(gpu->hierarchy);
    dispatcher_free(&gpu->dispatcher);
    free(gpu->sms);
    timetable_free(&gpu->timetable);
    free(gpu->last_work);
    free(gpu->reports);
    free(gpu->by_home);
    free(gpu->home_ends);
    ARRAY_FREE(gpu->placed);
    free(gpu->placed_on);
    free(gpu->tasks);
    free(gpu->task_ends);
}

static void place_block(struct gpu *gpu, unsigned sm, const struct block_arrival *arrival) {
    // What a block is taken to cost the host in its first quantum, for each of its warps.
    enum { STARTING_WORK = 16 };
    struct placed_list *list = &gpu->placed_on[sm];
    ARRAY_PUSH(gpu->placed, {.arrival = *arrival});
    *(list->first ? &gpu->placed.items[list->last - 1].next : &list->first) = gpu->placed.count;
    list->last = gpu->placed.count;
    timetable_lower(&gpu->timetable, sm, arrival->cycle);
    gpu->last_work[sm] += STARTING_WORK * arrival->grid->block_warps;
}

void units_dispatch(struct gpu *gpu, uint64_t start) {
    uint64_t end = start + gpu->epoch_cycles;
    if (gpu->dispatched_until == end)
        return;
    gpu->dispatched_until = end;
    gpu->placed.count = 0;
    unsigned sm;
    struct block_arrival arrival;
    while (dispatcher_next_block(&gpu->dispatcher, start, end, &sm, &arrival))
        place_block(gpu, sm, &arrival);
}

static void run_sm(struct gpu *gpu, unsigned index, struct sm_worker *worker) {
    if (!gpu->sms[index])
        gpu->sms[index] = sm_create(&gpu->sm_shared, index, hierarchy_l1(gpu->hierarchy, index));
    struct sm *sm = gpu->sms[index];
    for (uint32_t link = gpu->placed_on[index].first; link; link = gpu->placed.items[link - 1].next)
        sm_assign_block(sm, &gpu->placed.items[link - 1].arrival);
    sm_begin_quantum(sm, worker, gpu->epoch_end);
    uint64_t next_event = gpu->sm_shared.timed ? gpu->code->run_timed(sm, gpu->quantum_end)
                                               : gpu->code->run_functional(sm, gpu->quantum_end);
    if (crew_most_shares(gpu->crew) > 1 || gpu->options.projected_threads.count)
        store_log_divide(&sm->log);
    gpu->reports[index] =
        (struct report){.next_event = next_event,
                        .work = sm->work,
                        .log = &sm->log,
                        .log_shards = sm->log.shards,
                        .block_ends = sm->block_ends.items,
                        .block_end_count = sm->block_ends.count,
                        .log_lines = store_log_lines(&sm->log),
                        .awaits_commit = sm_awaits_commit(sm),
                        .log_is_serial = sm->log.is_serial,
                        .has_incident = sm->warnings.count || sm->fault.kind != FAULT_NONE};
}

void units_run(struct gpu *gpu, unsigned unit, struct sm_worker *worker) {
    if (unit < gpu->config.sm_count)
        return run_sm(gpu, unit, worker);
    struct report *report = &gpu->reports[unit];
    report->work = 0;
    report->next_event =
        hierarchy_run_unit(gpu->hierarchy, unit, gpu->quantum_end, &worker->context, &report->work);
}

struct quantum_work units_collect(struct gpu *gpu, struct task_range range) {
    struct quantum_work work = {0};
    for (unsigned task = range.first; task < range.end; task++) {
        unsigned unit = gpu->tasks[task];
        const struct report *report = &gpu->reports[unit];
        timetable_set(&gpu->timetable, unit, report->next_event);
        work.total += gpu->last_work[unit] = report->work + 1;
        work.most = MAX(work.most, report->work);
        work.seconds += report->seconds;
        if (unit < gpu->config.sm_count) {
            gpu->placed_on[unit].first = 0;
            gpu->awaiting_commit[unit / 64] |= (uint64_t)report->awaits_commit << unit % 64;
            gpu->sm_work += report->work;
            __builtin_prefetch(report->block_end_count ? (const void *)report->block_ends : report);
        }
    }
    return work;
}
