// One streaming multiprocessor. During a quantum it belongs to the worker that runs it; between
// quanta, to the engine's serial step. The barrier between the two orders all their accesses.
//
// Sets of warps are 64-bit masks of warp slots.
#pragma once

#include "base/page_pool.h"
#include "core/fault.h"
#include "core/fetch.h"
#include "core/operand_collector.h"
#include "core/scheduler.h"
#include "core/store_log.h"
#include "core/toggles.h"

enum { MAX_SUB_CORES = 8, MAX_BLOCK_SLOTS = 64, WHEEL_CYCLES = 64 };

// What all SMs of a GPU share. It changes only between quanta.
struct sm_shared {
    const struct config *config;
    const struct address_space *memory;
    warp_scheduler *scheduler;
    service_handler *serve;
    void *runtime;
    // Raised when the workers' pools are rewound, which takes the SMs' warp and block storage.
    uint64_t pool_generation;
    bool checks_memory;
    bool timed; // the mode of the launches that are running
};

// What an SM uses of the worker that runs it.
struct sm_worker {
    struct worker_context context;
    struct page_pool pool;
    const struct sm *next_sm; // that it alone will run next, if that is known; see core/warm_up.h
};

struct block_arrival {
    uint64_t cycle;
    struct grid *grid;
    uint32_t index[3];
};

// A block leaves without waiting for its writes, but its launch does wait: the first such block
// holds the launch, and a later record that is no block lets it go.
struct block_end {
    uint64_t cycle;
    struct grid *grid;
    bool frees_room, holds_launch;
    uint8_t slot;
    uint32_t index[3];
    uint64_t start_cycle;
};

struct sm {
    const struct config *config;
    const struct sm_shared *gpu;
    struct sm_worker *worker;
    struct counters *counters; // the worker's, by launch slot
    struct l1 *l1;
    uint64_t now;
    uint64_t commit_cycle;           // the end of this epoch
    uint64_t functional_lead_cycles; // by which the clock is ahead of `now`, in functional mode
    uint64_t work; // ops executed in this quantum, and the like: a measure of host time

    // A running warp is in just one of ready, blocked, throttled, draining, suspended and the
    // wheel.
    uint64_t running;   // resident, and neither at a barrier nor exited
    uint64_t ready;     // can issue now
    uint64_t blocked;   // waits for a reply whose time is not known yet
    uint64_t throttled; // waits for room in the load/store unit
    uint64_t draining;  // at a fence or exited, and waits for all its requests to complete
    uint64_t suspended; // waits for an mbarrier, until `retest_cycle` at least
    uint64_t retest_cycle;
    uint64_t polling;             // has been seen polling since it last left a barrier
    uint64_t wants[PIPE_COUNT];   // by the pipe of the warp's next op
    uint64_t wheel_occupied;      // a bit for each entry of the wheel that is not empty
    uint64_t wheel[WHEEL_CYCLES]; // who becomes ready, by cycle modulo the wheel's size
    uint64_t side_event_cycle;    // no L1 event, block arrival or end of throttling is earlier

    uint64_t texture_free_cycle;
    uint64_t issued_instructions; // ever
    uint64_t guard_delay; // a moment: how much later than as an operand a predicate can be a guard
    uint64_t barrier_free_cycle; // the SM takes one warp's arrival at a time

    struct toggle_sampler toggles;
    struct fetch_unit fetch;
    struct sub_core sub_cores[MAX_SUB_CORES];
    uint8_t sub_core_of[MAX_WARP_SLOTS];
    uint64_t older[MAX_WARP_SLOTS];       // the warps of its sub-core that are older than each
    uint64_t block_warps[MAX_WARP_SLOTS]; // those of each one's block
    struct warp *warps[MAX_WARP_SLOTS];
    uint64_t unretired;
    struct operand_collector *collectors; // by sub-core; NULL without register banks
    struct fetch_buffer fetch_buffers[MAX_SUB_CORES];

    // For the commit.
    struct store_log log;
    ARRAY(struct block_end) block_ends;
    ARRAY(struct incident) warnings;
    struct incident fault;

    // From the dispatcher: a ring, in order of cycle.
    uint32_t first_arrival, arrival_count;
    struct block_arrival arrivals[MAX_BLOCK_SLOTS];

    uint32_t index;
    uint32_t unthrottled_last; // a sub-core
    uint32_t next_block_slot;  // the first to run in a functional quantum
    uint64_t slots_in_use, blocks_in_use;
    uint64_t newest_launch_id;
    uint64_t pool_generation;
    uint32_t warp_storage_bytes[MAX_WARP_SLOTS], shared_storage_bytes[MAX_BLOCK_SLOTS];
    struct local_storage {
        row *rows;
        uint32_t count;
    } local_storage[MAX_WARP_SLOTS];
    uint32_t unacknowledged[MAX_WARP_SLOTS]; // writes of the slot's warps
    struct launch_presence {
        uint32_t blocks, unacknowledged;
        uint64_t active_since;
        struct grid *held; // the launch, if it has been told to wait for the acknowledgements
    } launches[LAUNCH_SLOTS];
    struct sm_shadows *shadows; // core/memory_check.h
    struct block blocks[MAX_BLOCK_SLOTS];
};

// Checks the SM's keys, and finds the policies that they name.
bool sm_shared_init(struct sm_shared *shared, const struct config *config, struct error *error);

struct sm *sm_create(const struct sm_shared *shared, unsigned index, struct l1 *l1);
void sm_destroy(struct sm *sm);

// Between quanta: the block will start at its cycle, which is not before any earlier one's.
void sm_assign_block(struct sm *sm, const struct block_arrival *arrival);

// Call before core_code.run_timed or run_functional (core/handlers.h). Those do the SM's work
// before cycle `end`, and return the cycle of its next event or NEVER.
static inline void sm_begin_quantum(struct sm *sm, struct sm_worker *worker,
                                    uint64_t commit_cycle) {
    sm->worker = worker;
    sm->counters = worker->context.counters;
    // What an earlier epoch left has been committed. Clearing it here keeps that off the serial
    // step.
    if (sm->commit_cycle != commit_cycle) {
        store_log_clear(&sm->log);
        sm->block_ends.count = 0;
    }
    sm->commit_cycle = commit_cycle;
    sm->work = 0;
}

static inline bool sm_awaits_commit(const struct sm *sm) {
    return sm->log.entries.count || sm->block_ends.count || sm->warnings.count ||
           sm->fault.kind != FAULT_NONE;
}

// --- Within src/core ---

static inline uint64_t sm_next_arrival_cycle(const struct sm *sm) {
    return sm->arrival_count ? sm->arrivals[sm->first_arrival].cycle : NEVER;
}

// Starts the next block that the dispatcher assigned, and returns its warps.
uint64_t sm_start_block(struct sm *sm);
// For a warp that has exited and has no request outstanding.
void sm_retire_warp(struct sm *sm, struct warp *warp);
// Adds the time until `cycle` that a launch's warps and blocks would count only on leaving the SM.
void sm_count_unfinished(const struct sm *sm, unsigned launch_slot, uint64_t cycle,
                         struct counters *counters);
void sm_acknowledge_write(struct sm *sm, unsigned launch_slot, uint64_t cycle);
void sm_make_youngest(struct sm *sm, unsigned slot);

// Of some warps of one sub-core.
static inline unsigned sm_oldest_warp(const struct sm *sm, uint64_t warps) {
    unsigned slot = lowest_bit(warps);
    while (warps &= sm->older[slot])
        slot = lowest_bit(warps);
    return slot;
}

// When the warp's writes have gone through the L1, or now.
static inline uint64_t sm_writes_passed_cycle(const struct sm *sm, const struct warp *warp) {
    return MAX(sm->now, warp->write_cycle ? warp->write_cycle + sm->config->l1_latency : 0);
}

// After any call that may have given the L1 something to do.
static inline void sm_watch_l1(struct sm *sm) {
    uint64_t next = l1_next_event(sm->l1);
    sm->side_event_cycle = MIN(sm->side_event_cycle, next);
}

static inline struct counters *warp_counters(const struct warp *warp) {
    return &warp->sm->counters[warp->launch_slot];
}
