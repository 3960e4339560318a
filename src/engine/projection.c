#include "engine/projection.h"

#include "engine/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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

// Gives each step its shortest time, and leaves the file with them.
static void shorten(struct gpu *gpu, float *seconds, unsigned count) {
    size_t bytes = count * sizeof *seconds;
    float *earlier = allocate(count, sizeof *earlier);
    if (pread(gpu->task_times, earlier, bytes, gpu->task_times_offset) == (ssize_t)bytes)
        for (unsigned step = 0; step < count; step++)
            seconds[step] = MIN(seconds[step], earlier[step]);
    if (pwrite(gpu->task_times, seconds, bytes, gpu->task_times_offset) != (ssize_t)bytes)
        fatal("cannot write %s: %s", gpu->options.task_times_path, strerror(errno));
    gpu->task_times_offset += (off_t)bytes;
    free(earlier);
}

// Takes what a step lost to noise out of its part of the host's time. Returns what is left.
static double disregard(struct gpu *gpu, double *part_seconds, double measured, double shortest) {
    *part_seconds -= measured - shortest;
    gpu->host_time.replay_seconds += measured - shortest;
    return shortest;
}

// How long a worker takes to pass over what is not in its share: applying no shard does just that.
static double search_seconds(const struct gpu *gpu, uint64_t shards) {
    double started = host_seconds();
    ARRAY_FOR_EACH (sm, gpu->commit.sms)
        if (gpu->reports[*sm].log_shards & shards)
            store_log_apply(gpu->reports[*sm].log, 0);
    return host_seconds() - started;
}

// A commit that took `seconds`, and the writes that it made in each shard.
struct weighed_commit {
    double seconds;
    uint64_t weights[LOG_SHARDS];
};

static struct weighed_commit weigh_commit(const struct gpu *gpu, double seconds) {
    struct weighed_commit commit = {.seconds = seconds};
    for (size_t index = 0; seconds && index < gpu->commit.sms.count; index++)
        store_log_weigh(gpu->reports[gpu->commit.sms.items[index]].log, commit.weights);
    return commit;
}

static double weight_of(const struct weighed_commit *commit, uint64_t shards) {
    uint64_t weight = 0;
    FOR_EACH_BIT (shard, shards)
        weight += commit->weights[shard];
    return (double)weight;
}

static void divide_commit(const struct gpu *gpu, const struct weighed_commit *commit,
                          struct replayed_phase *phase) {
    unsigned count = phase->share_count = crew_share_count(phase->crew, gpu->commit.lines);
    double total = weight_of(commit, ALL_SHARDS);
    phase->share_seconds[0] = commit->seconds;
    if (count == 1 || !total)
        return;
    double search = search_seconds(gpu, crew_shards(0, count));
    for (unsigned share = 0; share < count; share++)
        phase->share_seconds[share] =
            search + commit->seconds * weight_of(commit, crew_shards(share, count)) / total;
}

static void save_time(struct gpu *gpu, unsigned index, double seconds, bool has_gate) {
    if (gpu->options.projected_threads.threads[index] == 1)
        return;
    struct projection *projection = &gpu->host_time.projections[index];
    projection->saved_seconds += seconds;
    projection->barriers++;
    projection->gates += has_gate;
}

void project_quantum(struct gpu *gpu, struct closing_time closing) {
    const struct thread_counts *counts = &gpu->options.projected_threads;
    if (!counts->count)
        return;
    struct host_time *time = &gpu->host_time;
    double started = host_seconds(), alone = 0;
    float *seconds = allocate(gpu->task_count + CLOSING_STEPS, sizeof *seconds);
    float *closing_seconds = seconds + gpu->task_count;
    for (unsigned task = 0; task < gpu->task_count; task++)
        seconds[task] = (float)gpu->reports[gpu->tasks[task]].seconds;
    for (unsigned step = 0; step < CLOSING_STEPS; step++)
        closing_seconds[step] = (float)closing.seconds[step];
    if (gpu->task_times >= 0)
        shorten(gpu, seconds, gpu->task_count + CLOSING_STEPS);
    for (unsigned task = 0; task < gpu->task_count; task++)
        alone +=
            disregard(gpu, task < gpu->sm_task_count ? &time->sms_seconds : &time->memory_seconds,
                      gpu->reports[gpu->tasks[task]].seconds, seconds[task]);
    for (unsigned step = 0; step < CLOSING_STEPS; step++)
        alone +=
            disregard(gpu, &time->commit_seconds, closing.seconds[step], closing_seconds[step]);

    struct weighed_commit commit = weigh_commit(gpu, closing_seconds[CLOSING_LOGS]);
    for (unsigned index = 0; index < counts->count; index++) {
        struct replayed_phase phase = {
            .crew = {.threads = counts->threads[index], .timed = gpu->crew.timed},
            .sm_count = gpu->config.sm_count,
            .units = gpu->tasks,
            .seconds = seconds,
            .sm_task_count = gpu->sm_task_count,
            .task_count = gpu->task_count,
            .closes_epoch = gpu->closing.is_wanted,
            .list_seconds = closing_seconds[CLOSING_LIST],
            .blocks_seconds = closing_seconds[CLOSING_BLOCKS],
            .gate_seconds = USUAL_BARRIER * 1e-6};
        if (commit.seconds)
            divide_commit(gpu, &commit, &phase);
        save_time(gpu, index, alone - replay_phase(&phase), phase.closes_epoch);
    }
    free(seconds);
    time->replay_seconds += host_seconds() - started;
}

void project_commit(struct gpu *gpu, double seconds) {
    const struct thread_counts *counts = &gpu->options.projected_threads;
    if (!counts->count)
        return;
    double started = host_seconds();
    struct weighed_commit commit = weigh_commit(gpu, seconds);
    for (unsigned index = 0; index < counts->count; index++) {
        struct replayed_phase phase = {
            .crew = {.threads = counts->threads[index], .timed = gpu->crew.timed}};
        divide_commit(gpu, &commit, &phase);
        save_time(gpu, index, seconds - replay_phase(&phase), false);
    }
    gpu->host_time.replay_seconds += host_seconds() - started;
}
