// A launch while it runs: what all its warps share. Read-only while workers run, except that each
// worker has its own tallies.
#pragma once

#include "core/launch.h"
#include "core/occupancy.h"
#include "core/tracer.h"
#include "mem/address_space.h"

// How often an op was executed. Every counter that follows from the op alone is derived from these
// when the launch ends, so that an instruction updates only this.
struct tally {
    uint64_t issues, lanes;
    uint64_t guarded_issues, guarded_lanes; // those in which the guard held in some lane
};

struct worker_tallies {
    struct tally *ops;               // NULL until the worker runs a warp of the launch
    uint64_t (*stalls)[STALL_COUNT]; // by op, if the launch is profiled
};

struct grid {
    struct launch *launch;
    struct program *program;
    uint8_t slot;
    uint32_t block_threads, block_warps;
    uint32_t shared_bytes, local_bytes; // of a block and of a thread
    struct footprint footprint;
    uint32_t blocks_per_sm;
    uint64_t id;
    uint32_t loaded_code_lines; // of all the kernels that the GPU had been given at its start
    row *constants;
    row *thread_index; // x, y and z for each warp of a block
    unsigned worker_count;
    struct worker_tallies *tallies;
    struct tracer *tracer; // NULL unless a warp is traced
};

// Reads constant memory, so it is made when the launch may start.
struct grid *grid_create(struct launch *launch, struct program *program, uint64_t id,
                         const struct config *config, const struct address_space *memory,
                         unsigned worker_count);
void grid_destroy(struct grid *grid);

void grid_open_tallies(struct grid *grid, unsigned worker);

static inline struct worker_tallies *grid_tallies(struct grid *grid, unsigned worker) {
    if (UNLIKELY(!grid->tallies[worker].ops))
        grid_open_tallies(grid, worker);
    return &grid->tallies[worker];
}

// Each adds what the tallies hold so far: to some counters, and to the launch's profile.
void grid_count(const struct grid *grid, struct counters *counters);
void grid_profile(const struct grid *grid);
