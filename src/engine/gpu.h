// The whole simulated GPU. One thread at a time may call these functions; the workers run only
// inside gpu_run(), and the caller's affinity and floating-point environment are left as they were.
#pragma once

#include "base/simd.h"
#include "config/config.h"
#include "core/launch.h"
#include "mem/address_space.h"
#include "mem/hierarchy.h"
#include "stats/recorder.h"

// How the host does the work. Only the first three change what is simulated.
struct engine_options {
    bool functional; // no launch is timed
    // Running launches end with FAULT_STOPPED once timed ones have kept the GPU busy for this long,
    // or any have in functional mode. 0 for no limit.
    uint64_t max_busy_cycles;
    bool check_memory; // core/memory_check.h
    bool sample_activity;
    unsigned threads;        // 0 for the physical cores that the process may use
    unsigned memory_threads; // of those, how many run only memory partitions; below `threads`
    enum simd_path simd;
    bool measure_host_time;
    struct thread_counts projected_threads; // only with one thread and measure_host_time
    const char *task_times_path;            // engine/projection.h; may be NULL
    service_handler *serve;
    // Called every few milliseconds of host time. If it returns true, running launches end with
    // FAULT_STOPPED. It may call only gpu_progress(). May be NULL.
    bool (*heartbeat)(void *runtime);
    // Called when a timed block ends, with all but block.launch filled in. May be NULL.
    void (*note_block)(void *runtime, const struct launch *launch, struct block_record block);
    void *runtime; // passed to those three
};

struct gpu;

// Copies the config, and checks what its key ranges cannot. Starts no thread yet.
struct gpu *gpu_create(const struct config *config, const struct engine_options *options,
                       struct error *error);
void gpu_destroy(struct gpu *gpu);

struct address_space *gpu_memory(struct gpu *gpu);
unsigned gpu_threads(const struct gpu *gpu);
const struct host_time *gpu_host_time(const struct gpu *gpu);
// Has no samples unless the options ask for them.
const struct activity *gpu_activity(struct gpu *gpu);

struct gpu_progress {
    const struct launch *launch; // one that is running
    uint64_t blocks, blocks_done;
    uint64_t busy_cycles, executed_ops; // of the whole run; the second is only a rough measure
};

// False if no launch is running.
bool gpu_progress(const struct gpu *gpu, struct gpu_progress *progress);
// Simulated time, in SM cycles. In functional mode it advances by one for each instruction of the
// busiest sub-core, so that clocks and events still move.
uint64_t gpu_now(const struct gpu *gpu);

// Queues a launch, which must fit an SM (core/occupancy.h) and have no empty dimension. Launches
// run concurrently as room allows, by priority and then in order of submission.
void gpu_submit(struct gpu *gpu, struct launch *launch);
// Simulates until a launch finishes, and returns it; or until gpu_now() reaches `until`, and
// returns NULL. Time moves in epochs, so it may pass `until` or a launch's end by a little, and a
// launch is returned as soon as its end_cycle is known, which may be a little before it. With
// nothing submitted it jumps to `until`, or returns at once if that is NEVER.
struct launch *gpu_run(struct gpu *gpu, uint64_t until);

// What, apart from memory and caches, a launch's course depends on.
struct gpu_bookmark {
    uint64_t cycle, commits, launches;
    uint32_t code_line; // where its kernel is, or will be
    uint32_t next_sm;
};

struct gpu_bookmark gpu_bookmark(struct gpu *gpu, const struct kernel *kernel);
// Takes a new GPU, of any config, to the same point.
void gpu_resume_at(struct gpu *gpu, struct gpu_bookmark bookmark);

// Tells the L2 that the host copied or filled device memory. The caller moves the bytes.
void gpu_note_copy(struct gpu *gpu, uint64_t address, uint64_t bytes, enum copy_kind kind);
// Drops what the GPU derived from a kernel, before it is freed. None of its launches may be queued.
void gpu_forget_kernel(struct gpu *gpu, const struct kernel *kernel);
