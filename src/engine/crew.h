// How units are divided among workers. The engine and the projection of its scaling both follow
// this.
#pragma once

#include "core/store_log.h"

// The last memory_threads workers have the partitions to themselves.
struct crew {
    unsigned threads, memory_threads;
    bool timed;
};

// In the order in which a worker looks for them.
enum task_kind { SM_TASKS, MEMORY_TASKS, TASK_KINDS };

// Neighbouring SMs go to different workers, because a small grid fills the first few.
static inline unsigned crew_home(struct crew crew, unsigned unit, unsigned sm_count) {
    unsigned sm_threads = crew.threads - crew.memory_threads;
    return crew.memory_threads && unit >= sm_count ? sm_threads + unit % crew.memory_threads
                                                   : unit % sm_threads;
}

// Whose tasks a worker takes, step by step: its own, then those of a few workers of its kind, near
// and far, since neighbours tend to be alike in load. -1 after the last. A steady imbalance moves
// the same tasks each time, so they too stay where they are.
static inline int crew_helped(struct crew crew, unsigned worker, unsigned step) {
    static const uint8_t distances[] = {0, 1, 2, 3, 5, 8, 13, 21, 34};
    unsigned sm_threads = crew.threads - crew.memory_threads;
    unsigned first = worker < sm_threads ? 0 : sm_threads;
    unsigned peers = worker < sm_threads ? sm_threads : crew.memory_threads;
    if (step == COUNT_OF(distances) || distances[step] >= peers)
        return -1;
    return (int)(first + (worker - first + distances[step]) % peers);
}

// How many of its own tasks a worker claims at once. It can prefetch only for those that it has
// claimed, but the last few must be left for its helpers.
static inline unsigned crew_claim_count(unsigned unclaimed) {
    return MAX(unclaimed / 3, 1);
}

// For how long a worker with no task left waits to help with the commit.
#define CREW_PATIENCE_SECONDS 100e-6

// Into how many shares a commit may be cut. Each passes over all the logs, and in timing mode the
// workers that get none have the memory's units to run.
static inline unsigned crew_most_shares(struct crew crew) {
    return MIN(crew.timed ? MAX(crew.threads / 2, 1) : crew.threads, LOG_SHARDS);
}

static inline unsigned crew_share_count(struct crew crew, uint64_t lines) {
    enum { LINES_WORTH_A_SHARE = 32 };
    return MAX(MIN(lines / LINES_WORTH_A_SHARE, crew_most_shares(crew)), 1);
}

// The shards of memory in one of `count` shares.
static inline uint64_t crew_shards(unsigned share, unsigned count) {
    uint64_t shards = 0;
    for (unsigned shard = share; shard < LOG_SHARDS; shard += count)
        shards |= bit(shard);
    return shards;
}
