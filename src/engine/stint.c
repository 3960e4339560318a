#include "engine/stint.h"

struct stint {
    struct gpu *gpu;
    struct worker *self;
    double clock; // if host time is measured
    uint64_t work;
};

static struct stint begin_stint(struct gpu *gpu, unsigned worker) {
    return (struct stint){
        .gpu = gpu, .self = &gpu->workers[worker], .clock = measured_seconds(gpu)};
}

// Returns the seconds since the last lap.
static double lap(struct stint *stint) {
    double started = stint->clock;
    return (stint->clock = measured_seconds(stint->gpu)) - started;
}

// Runs tasks that this worker has claimed. Each ends when the next starts, so that reading the
// clock counts toward some task.
static void run_tasks(struct stint *stint, struct task_range range) {
    struct gpu *gpu = stint->gpu;
    struct sm_worker *worker = &stint->self->own;
    for (unsigned task = range.first; task < range.end; task++) {
        unsigned unit = gpu->tasks[task];
        bool sm_follows = task + 1 < MIN(range.end, gpu->sm_task_count);
        worker->next_sm = sm_follows ? gpu->sms[gpu->tasks[task + 1]] : NULL;
        units_run(gpu, unit, worker);
        gpu->reports[unit].seconds = lap(stint);
        stint->work += gpu->reports[unit].work + 1;
    }
}

// Returns an empty range if there is none left.
static struct task_range claim_tasks(_Atomic uint64_t *unclaimed, bool from_front) {
    uint64_t range = atomic_load_explicit(unclaimed, memory_order_relaxed);
    for (;;) {
        uint32_t first = range >> 32, end = range;
        if (first == end)
            return (struct task_range){0};
        uint32_t count = from_front ? crew_claim_count(end - first) : 1;
        uint64_t rest = from_front ? range + ((uint64_t)count << 32) : range - 1;
        if (atomic_compare_exchange_weak_explicit(unclaimed, &range, rest, memory_order_relaxed,
                                                  memory_order_relaxed))
            return from_front ? (struct task_range){first, first + count}
                              : (struct task_range){end - 1, end};
    }
}

static struct closing_time close_epoch(struct stint *stint) {
    struct gpu *gpu = stint->gpu;
    struct closing_time time = {0};
    gpu->sms_work = units_collect(gpu, (struct task_range){0, gpu->sm_task_count});
    bool goes_on = commit_list(gpu);
    atomic_store_explicit(&gpu->closing.gate, true, memory_order_release);
    time.seconds[CLOSING_LIST] = lap(stint);
    if (goes_on) {
        commit_blocks(gpu);
        time.seconds[CLOSING_BLOCKS] = lap(stint);
        commit_apply_shares(gpu);
        time.seconds[CLOSING_LOGS] = lap(stint);
    }
    for (unsigned step = 0; step < CLOSING_STEPS; step++)
        stint->self->commit_seconds += time.seconds[step];
    return time;
}

static void help_commit(struct stint *stint) {
    lap(stint);
    commit_apply_shares(stint->gpu);
    stint->self->commit_seconds += lap(stint);
}

// These two return how many they ran.
static unsigned run_list(struct stint *stint, unsigned owner, enum task_kind kind, bool is_own) {
    struct gpu *gpu = stint->gpu;
    _Atomic uint64_t *unclaimed = &gpu->workers[owner].unclaimed[kind];
    unsigned count = 0;
    for (struct task_range range; (range = claim_tasks(unclaimed, is_own)).end;) {
        run_tasks(stint, range);
        count += range.end - range.first;
        if (gpu->closing.is_wanted &&
            atomic_load_explicit(&gpu->closing.gate, memory_order_acquire))
            help_commit(stint);
    }
    return count;
}

static unsigned run_claimed(struct stint *stint, enum task_kind kind) {
    const struct gpu *gpu = stint->gpu;
    unsigned index = stint->self->own.context.index, count = run_list(stint, index, kind, true);
    // Workers that share a CPU have their units in one cache, so each takes the others' as its own.
    unsigned period = gpu->sm_shared.timed ? gpu->cpu_period : gpu->crew.threads;
    for (unsigned mate = index % period; mate < gpu->crew.threads; mate += period)
        count += run_list(stint, mate, kind, true);
    for (int step = 1, owner; (owner = crew_helped(gpu->crew, index, step)) >= 0; step++)
        count += run_list(stint, owner, kind, false);
    return count;
}

void stint_share(void *argument, unsigned index) {
    struct gpu *gpu = argument;
    struct closing *closing = &gpu->closing;
    struct stint stint = begin_stint(gpu, index);
    double started = index ? 0 : host_seconds();
    unsigned sms = run_claimed(&stint, SM_TASKS);
    if (closing->is_wanted && sms &&
        atomic_fetch_sub_explicit(&closing->sms_left, sms, memory_order_acq_rel) == sms)
        close_epoch(&stint);
    run_claimed(&stint, MEMORY_TASKS);
    if (!index) {
        gpu->pacing.own_seconds += host_seconds() - started;
        gpu->pacing.own_work += stint.work;
    }
    if (gpu->sm_shared.timed)
        hierarchy_publish(gpu->hierarchy, &stint.self->own.context);
    if (closing->is_wanted && team_await(gpu->team, &closing->gate, CREW_PATIENCE_SECONDS))
        help_commit(&stint);
}

struct closing_time stint_alone(struct gpu *gpu) {
    struct stint stint = begin_stint(gpu, 0);
    run_tasks(&stint, (struct task_range){0, gpu->sm_task_count});
    struct closing_time time =
        gpu->closing.is_wanted ? close_epoch(&stint) : (struct closing_time){0};
    run_tasks(&stint, (struct task_range){gpu->sm_task_count, gpu->task_count});
    if (gpu->sm_shared.timed)
        hierarchy_publish(gpu->hierarchy, &stint.self->own.context);
    return time;
}
