// One quantum: the units that have something to do are shared among the workers.

#include "engine/placement.h"
#include "engine/projection.h"

#include <fenv.h>

// Below this much work (about one for each op or packet) a barrier costs more than it saves.
enum { WORK_WORTH_SHARING = 200 };

void run_on_workers(struct gpu *gpu, team_job *job) {
    unsigned threads = gpu->options.threads;
    gpu->shared_jobs++;
    if (!gpu->sm_shared.timed) {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
        for (unsigned index = 0; index < threads; index++) {
            // These threads may be the program's own, with its rounding and flushing modes.
            fenv_t programs_own;
            fegetenv(&programs_own);
            fesetenv(FE_DFL_ENV);
            job(gpu, index);
            fesetenv(&programs_own);
        }
        return;
    }
    if (!gpu->placement)
        gpu->placement = placement_create(threads);
    if (!gpu->team) {
        gpu->cpu_period = placement_period(gpu->placement);
        gpu->team = team_create(gpu->placement);
    }
    team_run(gpu->team, job, gpu);
}

// Lists the due units in their own order, but returns false as soon as they are worth sharing.
static bool list_light_phase(struct gpu *gpu, unsigned phase) {
    unsigned first = phase ? hierarchy_phase_end(gpu->hierarchy, phase - 1) : 0;
    unsigned end = hierarchy_phase_end(gpu->hierarchy, phase);
    uint64_t work = 0, most_work = 0;
    gpu->task_count = gpu->sm_task_count = 0;
    TIMETABLE_FOR_EACH (unit, &gpu->timetable) {
        if (unit < first || unit >= end || gpu->timetable.cycles[unit] >= gpu->quantum_end)
            continue;
        gpu->tasks[gpu->task_count++] = unit;
        gpu->sm_task_count += unit < gpu->config.sm_count;
        work += gpu->last_work[unit];
        most_work = MAX(most_work, gpu->last_work[unit]);
        if (work - most_work >= WORK_WORTH_SHARING)
            return false;
    }
    return true;
}

// Adds the due units of a group to the tasks.
static void list_group(struct gpu *gpu, unsigned group, enum task_kind kind) {
    unsigned threads = gpu->crew.threads, count = gpu->task_count;
    const uint32_t *home_ends = &gpu->home_ends[(size_t)group * threads];
    for (unsigned worker = 0, place = group ? home_ends[-1] : 0; worker < threads; worker++) {
        for (; place < home_ends[worker]; place++) {
            gpu->tasks[count] = gpu->by_home[place];
            count += gpu->timetable.cycles[gpu->by_home[place]] < gpu->quantum_end;
        }
        gpu->task_ends[kind * threads + worker] = count;
    }
    gpu->task_count = count;
}

static void list_by_home(struct gpu *gpu, unsigned phase) {
    gpu->task_count = 0;
    if (phase == 0)
        list_group(gpu, 0, SM_TASKS);
    else
        memset(gpu->task_ends, 0, gpu->crew.threads * sizeof *gpu->task_ends);
    gpu->sm_task_count = gpu->task_count;
    list_group(gpu, phase + 1, MEMORY_TASKS);
}

// Takes in the reports that no worker has. `seconds` have passed since the tasks began.
static struct quantum_work end_phase(struct gpu *gpu, double seconds) {
    if (!gpu->closing.is_wanted)
        gpu->sms_work = units_collect(gpu, (struct task_range){0, gpu->sm_task_count});
    struct quantum_work sms = gpu->sms_work;
    struct quantum_work memory =
        units_collect(gpu, (struct task_range){gpu->sm_task_count, gpu->task_count});
    if (gpu->options.measure_host_time) {
        unsigned threads = gpu->crew.threads;
        double commit_seconds = 0;
        for (struct worker *worker = gpu->workers; worker < gpu->workers + threads; worker++) {
            commit_seconds += worker->commit_seconds;
            worker->commit_seconds = 0;
        }
        gpu->host_time.sms_seconds += sms.seconds / threads;
        gpu->host_time.memory_seconds += memory.seconds / threads;
        gpu->host_time.commit_seconds += commit_seconds / threads;
        if (threads > 1)
            gpu->host_time.barrier_wait_seconds +=
                seconds - (sms.seconds + memory.seconds + commit_seconds) / threads;
    }
    return (struct quantum_work){.total = sms.total + memory.total,
                                 .most = MAX(sms.most, memory.most)};
}

static struct quantum_work share_tasks(struct gpu *gpu) {
    const uint32_t *end = gpu->task_ends;
    for (uint64_t kind = 0, first = 0; kind < TASK_KINDS; kind++)
        for (unsigned index = 0; index < gpu->crew.threads; index++, first = *end++)
            atomic_store_explicit(&gpu->workers[index].unclaimed[kind], first << 32 | *end,
                                  memory_order_relaxed);
    atomic_store_explicit(&gpu->closing.sms_left, gpu->sm_task_count, memory_order_relaxed);
    atomic_store_explicit(&gpu->closing.gate, false, memory_order_relaxed);
    double started = host_seconds();
    run_on_workers(gpu, stint_share);
    double ended = host_seconds();
    struct quantum_work work = end_phase(gpu, ended - started);
    gpu->pacing.work += work.total;
    gpu->pacing.seconds += ended - started;
    pacing_judge(&gpu->pacing, ended);
    return work;
}

static struct quantum_work run_due_units(struct gpu *gpu, unsigned phase) {
    bool worth_sharing = !list_light_phase(gpu, phase);
    if (worth_sharing)
        list_by_home(gpu, phase);
    gpu->closing.is_wanted = worth_sharing && gpu->sm_shared.timed && gpu->sm_task_count &&
                             gpu->quantum_end == gpu->epoch_end;
    if (worth_sharing && may_share(gpu))
        return share_tasks(gpu);
    double started = measured_seconds(gpu);
    struct closing_time closing = stint_alone(gpu);
    struct quantum_work work = end_phase(gpu, measured_seconds(gpu) - started);
    if (worth_sharing)
        project_quantum(gpu, closing);
    return work;
}

void run_timed_quantum(struct gpu *gpu) {
    for (unsigned phase = 0; phase < gpu->phase_count; phase++) {
        run_due_units(gpu, phase);
        hierarchy_exchange(gpu->hierarchy, gpu->quantum_end, &gpu->timetable);
    }
}

uint64_t run_functional_quantum(struct gpu *gpu) {
    return run_due_units(gpu, 0).most;
}
