// The block dispatcher. It runs on one thread once the SMs have ended an epoch, and gives them the
// blocks that start in the next. A launch gets blocks only when every launch ahead of it has none
// left. It starts blocks at one rate, and takes note of their ends at another.
#pragma once

#include "config/registry.h"
#include "core/sm.h"

enum { MAX_SMS = 1024 };

// A launch that has been given a slot.
struct dispatch {
    struct grid *grid;
    uint64_t first_block_cycle;
    uint64_t blocks_to_start, blocks_to_end;
    uint64_t last_block_cycle; // the latest end of a block
    uint64_t last_end_cycle;   // or of a write
    uint64_t blocks_end_cycle; // when the dispatcher has taken note of all their ends
    uint64_t overlap_at_start; // gpu.overlap
    uint32_t next_index[3];
};

// What the blocks that the dispatcher placed take of an SM.
struct sm_load {
    uint32_t blocks;
    struct footprint taken;
};

struct dispatcher;

// A block scheduler is one file in engine/block_schedulers/ and one row in engine/dispatcher.c.
// It returns an SM for which dispatcher_next_room() finds room, or -1 if there is none.
typedef int block_scheduler(struct dispatcher *dispatcher);

extern const struct registry block_schedulers;
block_scheduler place_round_robin, place_least_loaded, place_depth_first;

struct dispatcher {
    const struct config *config;
    block_scheduler *place;
    uint32_t block_latency_cycles;
    uint64_t block_interval_ticks, next_tick; // a tick is 1/TICKS_PER_CYCLE of a cycle
    uint64_t release_interval_ticks, next_release_tick;
    ARRAY(struct dispatch *) queue; // those with blocks to start, the first served first
    ARRAY(struct release {
        uint64_t cycle;
        uint32_t sm;
        struct footprint footprint;
    })
    releases; // of ended blocks' room, by cycle
    size_t releases_done;
    struct sm_load *loads;
    // Once it has no more to give out: no block starts before this, unless another ends first.
    uint64_t next_event;

    const struct grid *grid;              // the one being placed
    uint64_t may_have_room[MAX_SMS / 64]; // for its blocks
    int last_sm;                          // that got a block
};

bool dispatcher_init(struct dispatcher *dispatcher, const struct config *config,
                     struct error *error);
// With 0, for functional mode, blocks start at once.
void dispatcher_set_lookahead(struct dispatcher *dispatcher, uint32_t lookahead);
void dispatcher_free(struct dispatcher *dispatcher);

void dispatcher_add(struct dispatcher *dispatcher, struct dispatch *dispatch);
void dispatcher_note_end(struct dispatcher *dispatcher, unsigned sm, const struct block_end *end);
// For how long after `end_cycle` it is still busy with the blocks that have ended by then.
uint64_t dispatcher_end_backlog_cycles(const struct dispatcher *dispatcher, uint64_t end_cycle);

// Gives out the next block that starts in [now, end); false if there is none.
bool dispatcher_next_block(struct dispatcher *dispatcher, uint64_t now, uint64_t end, unsigned *sm,
                           struct block_arrival *arrival);

// For block schedulers: the first SM numbered `from` or higher that has room, or -1.
int dispatcher_next_room(struct dispatcher *dispatcher, int from);
