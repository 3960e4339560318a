#include "engine/projection.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// A worker's tasks are a list, since the owner takes from one end and its helpers from the other.
struct replayed_worker {
    double busy_until;
    int first, last; // unclaimed tasks
    unsigned unclaimed;
    bool done;
};

struct links {
    int previous, next;
};

bool projection_open(struct gpu *gpu, struct error *error) {
    const char *path = gpu->options.task_times_path;
    if (path && gpu->options.projected_threads.count &&
        (gpu->task_times = open(path, O_RDWR | O_CLOEXEC)) < 0)
        return fail(error, "cannot open %s: %s", path, strerror(errno));
    return true;
}

void projection_close(struct gpu *gpu) {
    if (gpu->task_times >= 0)
        close(gpu->task_times);
}

static int take_task(struct replayed_worker *owner, const struct links *links, bool from_front) {
    int task = from_front ? owner->first : owner->last;
    owner->unclaimed--;
    if (from_front)
        owner->first = links[task].next;
    else
        owner->last = links[task].previous;
    return task;
}

static double replay_tasks(const struct gpu *gpu, struct crew crew, const float *seconds) {
    unsigned task_count = gpu->task_count;
    struct replayed_worker *workers = allocate(crew.threads, sizeof *workers);
    struct links *links = allocate(task_count, sizeof *links);
    for (unsigned index = 0; index < crew.threads; index++)
        workers[index].first = workers[index].last = -1;
    for (int task = 0; task < (int)task_count; task++) {
        struct replayed_worker *home =
            &workers[crew_home(crew, gpu->tasks[task], gpu->config.sm_count)];
        links[task].previous = home->last;
        *(home->last < 0 ? &home->first : &links[home->last].next) = task;
        home->last = task;
        home->unclaimed++;
    }

    double end = 0;
    for (unsigned working = crew.threads; working;) {
        struct replayed_worker *self = NULL;
        for (struct replayed_worker *worker = workers; worker < workers + crew.threads; worker++)
            if (!worker->done && (!self || worker->busy_until < self->busy_until))
                self = worker;
        int owner, step = 0;
        while ((owner = crew_helped(crew, self - workers, step)) >= 0 && !workers[owner].unclaimed)
            step++;
        self->done = owner < 0;
        working -= self->done;
        unsigned claimed = self->done ? 0 : step ? 1 : crew_claim_count(self->unclaimed);
        while (claimed--)
            self->busy_until += seconds[take_task(&workers[owner], links, step == 0)];
        end = MAX(end, self->busy_until);
    }
    free(links);
    free(workers);
    return end;
}

// Gives each task its shortest time, and leaves the file with them.
static void shorten(struct gpu *gpu, float *seconds) {
    size_t bytes = gpu->task_count * sizeof *seconds;
    float *earlier = allocate(gpu->task_count, sizeof *earlier);
    if (pread(gpu->task_times, earlier, bytes, gpu->task_times_offset) == (ssize_t)bytes)
        for (unsigned task = 0; task < gpu->task_count; task++)
            seconds[task] = MIN(seconds[task], earlier[task]);
    if (pwrite(gpu->task_times, seconds, bytes, gpu->task_times_offset) != (ssize_t)bytes)
        fatal("cannot write %s: %s", gpu->options.task_times_path, strerror(errno));
    gpu->task_times_offset += (off_t)bytes;
    free(earlier);
}

static void disregard(struct gpu *gpu, unsigned unit, double seconds) {
    struct host_time *time = &gpu->host_time;
    *(unit < gpu->config.sm_count ? &time->sms_seconds : &time->memory_seconds) -= seconds;
    time->replay_seconds += seconds;
}

static void save_time(struct gpu *gpu, unsigned index, double seconds) {
    gpu->host_time.projections[index].saved_seconds += seconds;
    gpu->host_time.projections[index].barriers += gpu->options.projected_threads.threads[index] > 1;
}

void project_quantum(struct gpu *gpu) {
    const struct thread_counts *counts = &gpu->options.projected_threads;
    if (!counts->count)
        return;
    double started = host_seconds(), alone = 0;
    float *seconds = allocate(gpu->task_count, sizeof *seconds);
    for (unsigned task = 0; task < gpu->task_count; task++)
        seconds[task] = (float)gpu->reports[gpu->tasks[task]].seconds;
    if (gpu->task_times >= 0)
        shorten(gpu, seconds);
    for (unsigned task = 0; task < gpu->task_count; task++) {
        alone += seconds[task];
        disregard(gpu, gpu->tasks[task], gpu->reports[gpu->tasks[task]].seconds - seconds[task]);
    }
    for (unsigned index = 0; index < counts->count; index++)
        save_time(gpu, index,
                  alone -
                      replay_tasks(gpu, (struct crew){.threads = counts->threads[index]}, seconds));
    free(seconds);
    gpu->host_time.replay_seconds += host_seconds() - started;
}

static uint64_t weight_of(const uint64_t weights[LOG_SHARDS], uint64_t shards) {
    uint64_t weight = 0;
    FOR_EACH_BIT (shard, shards)
        weight += weights[shard];
    return weight;
}

// How long a worker takes to pass over what is not its own: applying no shard does just that.
static double search_seconds(const struct gpu *gpu, uint64_t shards) {
    double started = host_seconds();
    ARRAY_FOR_EACH (sm, gpu->committing)
        if (gpu->reports[*sm].log_shards & shards)
            store_log_apply(gpu->reports[*sm].log, 0);
    return host_seconds() - started;
}

void project_commit(struct gpu *gpu, double seconds) {
    const struct thread_counts *counts = &gpu->options.projected_threads;
    if (!counts->count)
        return;
    double started = host_seconds();
    uint64_t weights[LOG_SHARDS] = {0};
    ARRAY_FOR_EACH (sm, gpu->committing)
        store_log_weigh(gpu->reports[*sm].log, weights);
    for (unsigned index = 0; index < counts->count; index++) {
        struct crew crew = {.threads = counts->threads[index]};
        uint64_t heaviest = 0;
        for (unsigned worker = 0; worker < crew.threads; worker++)
            if (weight_of(weights, crew_shards(crew, worker)) >= weight_of(weights, heaviest))
                heaviest = crew_shards(crew, worker);
        double share =
            (double)weight_of(weights, heaviest) / (double)weight_of(weights, ALL_SHARDS);
        if (crew.threads > 1)
            save_time(gpu, index, seconds * (1 - share) - search_seconds(gpu, heaviest));
    }
    gpu->host_time.replay_seconds += host_seconds() - started;
}
