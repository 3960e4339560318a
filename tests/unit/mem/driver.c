#include "driver.h"

#include "base/alloc.h"
#include "config/load.h"
#include "noc/timetable.h"

#include <pthread.h>

enum { RUN_SPACING_CYCLES = 1980 * 1000, MOST_WORKERS = 128 };

struct driver_sm {
    struct l1 *l1;
    uint64_t issued, completed, digest, issue_from, last_completion;
};

struct driver_worker {
    struct driver *driver;
    struct worker_context context;
    pthread_t thread;
};

struct driver {
    struct config config;
    struct driver_options options;
    struct hierarchy *hierarchy;
    const struct driver_plan *plan;
    unsigned units, phase;
    uint64_t now, end;
    struct timetable timetable; // only its cycles, which the workers set at once
    struct driver_sm *sms;
    struct driver_worker workers[MOST_WORKERS];
    pthread_barrier_t barrier;
    bool stopping;
};

static void complete(void *owner, uint32_t token, uint64_t cycle) {
    struct driver_sm *sm = owner;
    sm->completed++;
    sm->digest += driver_mix(cycle << 24 ^ token);
    sm->last_completion = MAX(sm->last_completion, cycle);
}

static uint64_t next_issue(const struct driver *driver, unsigned index) {
    const struct driver_sm *sm = &driver->sms[index];
    if (index >= driver->plan->sms || sm->issued == driver->plan->requests ||
        sm->issued - sm->completed >= driver->plan->window)
        return NEVER;
    // With a window of one, each request depends on the one before.
    uint64_t from = MAX(sm->issue_from, driver->plan->window == 1 ? sm->last_completion : 0);
    return MAX(from, l1_accepts_from(sm->l1));
}

static uint64_t run_sm(struct driver *driver, unsigned index, const struct worker_context *worker) {
    struct driver_sm *sm = &driver->sms[index];
    l1_begin_quantum(sm->l1, worker);
    for (;;) {
        uint64_t now = MIN(next_issue(driver, index), l1_next_event(sm->l1));
        if (now >= driver->end)
            return now;
        l1_advance(sm->l1, now);
        sm->issue_from = MAX(sm->issue_from, now);
        if (next_issue(driver, index) > now)
            continue;
        struct line_access lines[L1_MAX_LINES];
        struct l1_request request = {.token = sm->issued, .line_count = 1, .lines = lines};
        driver->plan->traffic(driver->plan->context, index, sm->issued++, &request, lines);
        uint64_t cycle = l1_submit(sm->l1, &request, now);
        if (cycle != NEVER)
            complete(sm, request.token, cycle);
        sm->issue_from = now + MAX(driver->plan->interval, 1);
    }
}

static unsigned worker_of(const struct driver *driver, unsigned unit) {
    if (driver->options.workers == 1)
        return 0;
    uint64_t choice = driver->options.shuffle
                          ? driver_mix(driver->options.shuffle + (driver->end << 12) + unit)
                          : unit;
    return choice % driver->options.workers;
}

static void do_share(struct driver *driver, const struct worker_context *worker) {
    unsigned first = driver->phase ? hierarchy_phase_end(driver->hierarchy, driver->phase - 1) : 0;
    unsigned end = hierarchy_phase_end(driver->hierarchy, driver->phase);
    for (unsigned unit = first, sms = driver->config.sm_count; unit < end; unit++) {
        if (worker_of(driver, unit) != worker->index ||
            driver->timetable.cycles[unit] >= driver->end)
            continue;
        uint64_t work = 0;
        driver->timetable.cycles[unit] =
            unit < sms ? run_sm(driver, unit, worker)
                       : hierarchy_run_unit(driver->hierarchy, unit, driver->end, worker, &work);
    }
    hierarchy_publish(driver->hierarchy, worker);
}

static void *work(void *argument) {
    struct driver_worker *worker = argument;
    struct driver *driver = worker->driver;
    for (;;) {
        pthread_barrier_wait(&driver->barrier);
        if (driver->stopping)
            return NULL;
        do_share(driver, &worker->context);
        pthread_barrier_wait(&driver->barrier);
    }
}

static void run_phase(struct driver *driver) {
    if (driver->options.threads) {
        pthread_barrier_wait(&driver->barrier);
        pthread_barrier_wait(&driver->barrier);
    } else {
        for (unsigned index = 0; index < driver->options.workers; index++)
            do_share(driver, &driver->workers[index].context);
    }
    hierarchy_exchange(driver->hierarchy, driver->end, &driver->timetable);
}

static uint64_t run_quantum(struct driver *driver) {
    unsigned phases = hierarchy_phase_count(driver->hierarchy);
    for (driver->phase = 0; driver->phase < phases; driver->phase++)
        run_phase(driver);
    uint64_t next = NEVER;
    for (unsigned unit = 0; unit < driver->units; unit++)
        next = MIN(next, driver->timetable.cycles[unit]);
    return next;
}

static struct driver_result gather(struct driver *driver) {
    struct driver_result result = {0};
    uint64_t last = driver->now;
    for (unsigned index = 0; index < driver->config.sm_count; index++) {
        const struct driver_sm *sm = &driver->sms[index];
        last = MAX(last, sm->last_completion);
        result.completed += sm->completed;
        result.digest += driver_mix(sm->digest + index);
    }
    for (unsigned index = 0; index < driver->options.workers; index++) {
        struct counters *counters = driver->workers[index].context.counters;
        counters_add(&result.counters, counters);
        *counters = (struct counters){0};
    }
    result.cycles = last - driver->now;
    return result;
}

struct driver_result driver_run(struct driver *driver, const struct driver_plan *plan) {
    driver->plan = plan;
    for (unsigned index = 0; index < driver->config.sm_count; index++) {
        driver->sms[index] =
            (struct driver_sm){.l1 = driver->sms[index].l1, .issue_from = driver->now};
        driver->timetable.cycles[index] = index < plan->sms ? driver->now : NEVER;
    }
    for (uint64_t next = driver->now; next != NEVER; next = run_quantum(driver))
        driver->end = round_up(next + 1, driver->options.quantum);
    struct driver_result result = gather(driver);
    // Not from `end`, which depends on the quantum.
    driver->now = round_up(driver->now + result.cycles, RUN_SPACING_CYCLES) + RUN_SPACING_CYCLES;
    if (driver->end > driver->now)
        fatal("the hierarchy was still busy long after the last completion");
    return result;
}

static void start_workers(struct driver *driver) {
    if (driver->options.threads)
        pthread_barrier_init(&driver->barrier, NULL, driver->options.workers + 1);
    for (unsigned index = 0; index < driver->options.workers; index++) {
        struct driver_worker *worker = &driver->workers[index];
        *worker = (struct driver_worker){
            driver, {index, allocate_aligned(1, sizeof(struct counters))}, 0};
        if (driver->options.threads)
            pthread_create(&worker->thread, NULL, work, worker);
    }
}

struct driver *driver_create(const char *settings, struct driver_options options,
                             struct error *error) {
    struct driver *driver = NEW(struct driver);
    config_init(&driver->config);
    options.workers = MAX(options.workers, 1);
    if (!config_assign(&driver->config, settings, error) ||
        !(driver->hierarchy = hierarchy_create(&driver->config, options.workers, error))) {
        free(driver);
        return NULL;
    }
    uint32_t lookahead = hierarchy_lookahead(driver->hierarchy);
    options.quantum = options.quantum ? MIN(options.quantum, lookahead) : lookahead;
    driver->options = options;
    driver->units =
        hierarchy_phase_end(driver->hierarchy, hierarchy_phase_count(driver->hierarchy) - 1);
    driver->timetable = timetable_create(driver->units);
    driver->sms = allocate(driver->config.sm_count, sizeof *driver->sms);
    for (unsigned index = 0; index < driver->config.sm_count; index++) {
        driver->sms[index].l1 = hierarchy_l1(driver->hierarchy, index);
        l1_attach(driver->sms[index].l1, complete, &driver->sms[index]);
    }
    start_workers(driver);
    return driver;
}

void driver_destroy(struct driver *driver) {
    driver->stopping = true;
    if (driver->options.threads)
        pthread_barrier_wait(&driver->barrier);
    for (unsigned index = 0; index < driver->options.workers; index++) {
        if (driver->options.threads)
            pthread_join(driver->workers[index].thread, NULL);
        free(driver->workers[index].context.counters);
    }
    hierarchy_destroy(driver->hierarchy);
    timetable_free(&driver->timetable);
    free(driver->sms);
    free(driver);
}

const struct config *driver_config(const struct driver *driver) {
    return &driver->config;
}

struct hierarchy *driver_hierarchy(struct driver *driver) {
    return driver->hierarchy;
}

void strided_traffic(const void *context, unsigned sm, uint64_t index, struct l1_request *request,
                     struct line_access *lines) {
    const struct strided *pattern = context;
    uint8_t sectors = pattern->sectors ? pattern->sectors : ALL_SECTORS;
    if (pattern->period && index >= pattern->period)
        index %= pattern->period;
    request->operation = pattern->operation;
    request->bypass = pattern->bypass;
    request->floating = pattern->floating;
    lines[0] = (struct line_access){.line = pattern->first + sm * pattern->sm_stride +
                                            index * pattern->stride,
                                    .sectors = sectors,
                                    .full_sectors = pattern->partial ? 0 : sectors,
                                    .operations = pattern->operations};
}
