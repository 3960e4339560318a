// One quantum: the units that have something to do are shared among the workers.

#include "engine/placement.h"
#include "engine/projection.h"

#include <fenv.h>

// Below this much work (about one for each op or packet) a barrier costs more than it saves.
enum { WORK_WORTH_SHARING = 200 };

struct task_range {
    uint32_t first, end; // in gpu.tasks
};

// Runs tasks that this worker has claimed, and returns their work. Each ends when the next starts,
// so that reading the clock counts toward some task.
static uint64_t run_tasks(struct gpu *gpu, struct task_range range, struct sm_worker *worker,
                          double *clock) {
    uint64_t work = 0;
    for (unsigned task = range.first; task < range.end; task++) {
        unsigned unit = gpu->tasks[task];
        bool sm_follows = task + 1 < range.end && gpu->tasks[task + 1] < gpu->config.sm_count;
        worker->next_sm = sm_follows ? gpu->sms[gpu->tasks[task + 1]] : NULL;
        units_run(gpu, unit, worker);
        double started = *clock;
        *clock = measured_seconds(gpu);
        gpu->reports[unit].seconds = *clock - started;
        work += gpu->reports[unit].work + 1;
    }
    return work;
}

// Returns an empty range if there is none left.
static struct task_range claim_tasks(struct worker *worker, bool from_front) {
    uint64_t range = atomic_load_explicit(&worker->unclaimed, memory_order_relaxed);
    for (;;) {
        uint32_t first = range >> 32, end = range;
        if (first == end)
            return (struct task_range){0};
        uint32_t count = from_front ? crew_claim_count(end - first) : 1;
        uint64_t rest = from_front ? range + ((uint64_t)count << 32) : range - 1;
        if (atomic_compare_exchange_weak_explicit(&worker->unclaimed, &range, rest,
                                                  memory_order_relaxed, memory_order_relaxed))
            return from_front ? (struct task_range){first, first + count}
                              : (struct task_range){end - 1, end};
    }
}

static void do_share(void *argument, unsigned index) {
    struct gpu *gpu = argument;
    struct worker *self = &gpu->workers[index];
    double started = index ? 0 : host_seconds(), clock = measured_seconds(gpu);
    uint64_t work = 0;
    for (int step = 0, owner; (owner = crew_helped(gpu->crew, index, step)) >= 0; step++) {
        for (struct task_range range; (range = claim_tasks(&gpu->workers[owner], step == 0)).end;)
            work += run_tasks(gpu, range, &self->own, &clock);
    }
    if (!index) {
        gpu->pacing.own_seconds += host_seconds() - started;
        gpu->pacing.own_work += work;
    }
    if (gpu->sm_shared.timed)
        hierarchy_publish(gpu->hierarchy, &self->own.context);
}

void run_on_workers(struct gpu *gpu, team_job *job) {
    unsigned threads = gpu->options.threads;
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
    if (!gpu->team)
        gpu->team = team_create(gpu->placement);
    team_run(gpu->team, job, gpu);
}

// Lists the due units, and returns whether they are worth sharing.
static bool list_tasks(struct gpu *gpu, unsigned phase) {
    const uint32_t *home_ends = &gpu->home_ends[(size_t)phase * gpu->crew.threads];
    uint64_t work = 0, most_work = 0;
    unsigned count = 0;
    for (unsigned worker = 0, place = phase ? home_ends[-1] : 0; worker < gpu->crew.threads;
         worker++) {
        for (; place < home_ends[worker]; place++) {
            unsigned unit = gpu->by_home[place];
            if (gpu->next_event[unit] >= gpu->quantum_end)
                continue;
            gpu->tasks[count++] = unit;
            work += gpu->last_work[unit];
            most_work = MAX(most_work, gpu->last_work[unit]);
        }
        gpu->task_ends[worker] = count;
    }
    gpu->task_count = count;
    return work - most_work >= WORK_WORTH_SHARING;
}

static void note_sm(struct gpu *gpu, unsigned sm, const struct report *report) {
    gpu->placed_on[sm].first = 0;
    gpu->awaiting_commit[sm / 64] |= (uint64_t)report->awaits_commit << sm % 64;
    gpu->sm_work += report->work;
    __builtin_prefetch(report->block_end_count ? (const void *)report->block_ends : report);
}

struct quantum_work {
    uint64_t total, most;
};

// `seconds` have passed since the tasks began.
static struct quantum_work collect_reports(struct gpu *gpu, double seconds) {
    struct quantum_work work = {0};
    double sm_seconds = 0, memory_seconds = 0;
    for (unsigned task = 0; task < gpu->task_count; task++) {
        unsigned unit = gpu->tasks[task];
        const struct report *report = &gpu->reports[unit];
        gpu->next_event[unit] = report->next_event;
        work.total += gpu->last_work[unit] = report->work + 1;
        work.most = MAX(work.most, report->work);
        if (unit < gpu->config.sm_count) {
            note_sm(gpu, unit, report);
            sm_seconds += report->seconds;
        } else {
            memory_seconds += report->seconds;
        }
    }
    if (gpu->options.measure_host_time) {
        gpu->host_time.sms_seconds += sm_seconds / gpu->crew.threads;
        gpu->host_time.memory_seconds += memory_seconds / gpu->crew.threads;
        if (gpu->crew.threads > 1)
            gpu->host_time.barrier_wait_seconds +=
                seconds - (sm_seconds + memory_seconds) / gpu->crew.threads;
    }
    return work;
}

static struct quantum_work share_tasks(struct gpu *gpu) {
    for (uint64_t index = 0, first = 0; index < gpu->crew.threads; first = gpu->task_ends[index++])
        atomic_store_explicit(&gpu->workers[index].unclaimed, first << 32 | gpu->task_ends[index],
                              memory_order_relaxed);
    double started = host_seconds();
    run_on_workers(gpu, do_share);
    double ended = host_seconds();
    struct quantum_work work = collect_reports(gpu, ended - started);
    gpu->pacing.work += work.total;
    gpu->pacing.seconds += ended - started;
    pacing_judge(&gpu->pacing, ended);
    return work;
}

static struct quantum_work run_due_units(struct gpu *gpu, unsigned phase) {
    struct sm_worker *first = &gpu->workers[0].own;
    bool worth_sharing = list_tasks(gpu, phase);
    if (worth_sharing && may_share(gpu))
        return share_tasks(gpu);
    double started = measured_seconds(gpu), clock = started;
    run_tasks(gpu, (struct task_range){0, gpu->task_count}, first, &clock);
    if (gpu->sm_shared.timed)
        hierarchy_publish(gpu->hierarchy, &first->context);
    struct quantum_work work = collect_reports(gpu, clock - started);
    if (worth_sharing)
        project_quantum(gpu);
    return work;
}

void run_timed_quantum(struct gpu *gpu) {
    for (unsigned phase = 0; phase < gpu->phase_count; phase++) {
        run_due_units(gpu, phase);
        hierarchy_exchange(gpu->hierarchy, gpu->quantum_end, gpu->next_event);
    }
}

uint64_t run_functional_quantum(struct gpu *gpu) {
    return run_due_units(gpu, 0).most;
}
