// The inside of a GPU, for the files of src/engine. Workers touch only their own `worker`, the
// tasks that they claim and those tasks' units, or close the epoch; the rest belongs to the thread
// in gpu_run().
#pragma once

#include "base/clock.h"
#include "core/handlers.h"
#include "engine/crew.h"
#include "engine/dispatcher.h"
#include "engine/gpu.h"
#include "engine/pacing.h"
#include "engine/sampler.h"
#include "engine/team.h"
#include "noc/timetable.h"

#include <stdatomic.h>
#include <sys/types.h>

// What a unit's last quantum came to, filled in by the worker that ran it. The serial step reads
// these in a row, and so does not wait for the units' own state to come from other cores.
struct report {
    _Alignas(HOST_CACHE_LINE) uint64_t next_event;
    uint64_t work;
    double seconds; // if host time is measured
    // The rest is an SM's, and covers the epoch so far.
    struct store_log *log;
    uint64_t log_shards;
    const struct block_end *block_ends;
    uint32_t block_end_count, log_lines;
    bool awaits_commit, log_is_serial, has_incident;
};

// A task is one unit's share of a quantum.
struct worker {
    // Its unclaimed parts of gpu.tasks: first << 32 | end. The owner takes from the front and its
    // helpers from the back, by compare-and-swap.
    _Alignas(HOST_CACHE_LINE) _Atomic uint64_t unclaimed[TASK_KINDS];
    _Alignas(HOST_CACHE_LINE) struct sm_worker own;
    double commit_seconds; // in this quantum, if host time is measured
};

struct task_range {
    uint32_t first, end; // in gpu.tasks
};

struct quantum_work {
    uint64_t total, most;
    double seconds;
};

// The SMs' logs of one epoch.
struct commit {
    ARRAY(uint16_t) sms; // in the order in which they apply
    uint64_t lines;
    bool is_serial, has_incident;
    enum { COMMIT_AHEAD, COMMIT_LISTED, COMMIT_DONE } stage;
    unsigned share_count;
    _Alignas(HOST_CACHE_LINE) _Atomic unsigned next_share;
};

// See engine/stint.h.
struct closing {
    bool is_wanted; // in this phase
    // Workers subtract with release and acquire, so the last has seen every SM's report and log.
    _Alignas(HOST_CACHE_LINE) _Atomic uint32_t sms_left;
    _Alignas(
        HOST_CACHE_LINE) _Atomic bool gate; // set, with release, once the commit has its shares
};

// A block that the dispatcher has placed, until its SM next runs. Links are an index plus one.
struct placed_block {
    struct block_arrival arrival;
    uint32_t next;
};

struct placed_list {
    uint32_t first, last;
};

enum { OVERLAP_UNIT = 1 << 16 }; // parts of a cycle

struct gpu {
    struct config config;
    struct engine_options options;
    const struct core_code *code;
    struct address_space *memory;

    // Units: SMs, made when they first get a block, then the hierarchy's.
    struct sm_shared sm_shared;
    struct sm **sms;
    struct hierarchy *hierarchy;
    unsigned unit_count, phase_count;
    struct timetable timetable;
    uint32_t *last_work;    // by unit: how much it did when it last ran
    struct report *reports; // by unit
    // The groups of units are the SMs, and then the others of each phase.
    uint16_t *by_home;   // the units by group, and then each worker's together
    uint32_t *home_ends; // by group and worker: where those end in by_home

    // The units that run in this phase, SMs first. If they are shared, in the order of by_home.
    uint16_t *tasks;
    uint32_t *task_ends; // by kind and worker
    uint32_t sm_task_count, task_count;

    uint64_t now;
    uint64_t until;       // as given to gpu_run()
    uint64_t busy_cycles; // see engine_options.max_busy_cycles
    uint64_t
        overlap; // what a launch that never ended would have as overlap_cycles, in OVERLAP_UNITs
    struct sampler sampler;
    uint32_t epoch_cycles, quantum_cycles;
    uint64_t quantum_end, epoch_end;

    struct crew crew;
    struct pacing pacing;
    struct host_time host_time;
    int task_times; // a file or -1; see engine/projection.h
    off_t task_times_offset;
    struct worker *workers;      // options.threads of them
    struct placement *placement; // NULL until it is needed
    unsigned cpu_period;         // placement_period(), once there is a team
    struct team *team;           // NULL until a quantum is worth sharing

    // What the worker that closes an epoch writes is kept apart from what the others read.
    struct closing closing;
    struct commit commit;
    struct quantum_work sms_work;     // in this phase
    uint64_t sm_work, next_heartbeat; // summed over the run
    uint64_t commit_count;
    uint64_t awaiting_commit[MAX_SMS / 64];

    struct dispatcher dispatcher;
    uint64_t dispatched_until;
    ARRAY(struct placed_block) placed;
    struct placed_list *placed_on;       // by SM
    struct dispatch slots[LAUNCH_SLOTS]; // in use if they have a grid
    unsigned running_count;
    ARRAY(struct dispatch *) ended;           // their last block; see launches_finish_ended()
    ARRAY(struct launch *) waiting, finished; // for their time or a slot; to be returned
    uint64_t launch_count;
    uint64_t shared_jobs; // calls of run_on_workers()
    uint64_t shared_jobs_at_start[LAUNCH_SLOTS];
    ARRAY(struct program *) programs;
    uint32_t next_code_line;
};

static inline double measured_seconds(const struct gpu *gpu) {
    return gpu->options.measure_host_time ? host_seconds() : 0;
}

static inline bool may_share(const struct gpu *gpu) {
    return gpu->crew.threads > 1 && pacing_shares(&gpu->pacing, host_seconds());
}

// units.c
bool units_create(struct gpu *gpu, struct error *error);
// Changes between timing and functional mode. No launch may be running, and no unit have an event.
void units_set_mode(struct gpu *gpu, bool timed);
void units_destroy(struct gpu *gpu);
// Places the blocks that start in the epoch from `start`, unless that has been done. Each goes to
// its SM when that next runs.
void units_dispatch(struct gpu *gpu, uint64_t start);
// Runs a unit through the quantum, and fills in all of its report but the time.
void units_run(struct gpu *gpu, unsigned unit, struct sm_worker *worker);
// Takes in the reports of tasks that have run.
struct quantum_work units_collect(struct gpu *gpu, struct task_range range);

// quantum.c: both run every unit that has an event before gpu.quantum_end.
void run_timed_quantum(struct gpu *gpu);
// Returns the work of the busiest SM.
uint64_t run_functional_quantum(struct gpu *gpu);
// Runs `job` for each worker, with the mode's own threads.
void run_on_workers(struct gpu *gpu, team_job *job);

// commit.c. Once the SMs are done, the first three may run beside the memory's units.
// Lists the logs. Returns whether any worker may go on with them.
bool commit_list(struct gpu *gpu);
// Applies shares of the logs until none is left. Any number of workers may call it at once.
void commit_apply_shares(struct gpu *gpu);
// Hands on the ended blocks, and places the next epoch's if nothing else can bear on them.
void commit_blocks(struct gpu *gpu);
// Ends the epoch, doing whatever those have not.
void commit_epoch(struct gpu *gpu);

// launches.c
void launches_admit(struct gpu *gpu);
// The first cycle after this epoch at which a waiting launch is ready, or NEVER.
uint64_t launches_next_due(const struct gpu *gpu);
// Adds what a running launch has done so far.
void launches_count(const struct gpu *gpu, const struct grid *grid, struct counters *counters);
// The one that started first, or NULL.
const struct dispatch *launches_oldest(const struct gpu *gpu);
void launches_note_end(struct gpu *gpu, unsigned sm, const struct block_end *end);
// Those whose last block has ended. No unit may be running, since they add to the counters.
void launches_finish_ended(struct gpu *gpu);
// Whether the running launches will be the same in the epoch from `start`.
bool launches_stay(const struct gpu *gpu, uint64_t start);
// Ends every launch, and leaves the GPU as after a reset. `culprit` has its fault described.
void launches_abort(struct gpu *gpu, const struct launch *culprit);
