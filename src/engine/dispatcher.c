#include "engine/dispatcher.h"

enum { TICKS_PER_CYCLE = 1024 };

REGISTRY(block_schedulers,                     //
         {"round_robin", place_round_robin},   //
         {"least_loaded", place_least_loaded}, //
         {"depth_first", place_depth_first});

bool dispatcher_init(struct dispatcher *dispatcher, const struct config *config,
                     struct error *error) {
    *dispatcher = (struct dispatcher){
        .config = config,
        .place =
            (block_scheduler *)registry_choose(&block_schedulers, config->launch_block_scheduler,
                                               config, "launch.block_scheduler", error),
        .loads = allocate(config->sm_count, sizeof *dispatcher->loads),
    };
    return dispatcher->place;
}

void dispatcher_set_lookahead(struct dispatcher *dispatcher, uint32_t lookahead) {
    const struct config *config = dispatcher->config;
    dispatcher->block_latency_cycles = lookahead ? MAX(config->launch_block_latency, lookahead) : 0;
    dispatcher->block_interval_ticks =
        lookahead ? (uint64_t)(TICKS_PER_CYCLE / config->launch_blocks_per_cycle) : 0;
    dispatcher->release_interval_ticks =
        lookahead ? (uint64_t)(TICKS_PER_CYCLE / config->launch_ends_per_cycle) : 0;
}

void dispatcher_free(struct dispatcher *dispatcher) {
    ARRAY_FREE(dispatcher->queue);
    ARRAY_FREE(dispatcher->releases);
    free(dispatcher->loads);
}

void dispatcher_add(struct dispatcher *dispatcher, struct dispatch *dispatch) {
    size_t place = dispatcher->queue.count;
    int priority = dispatch->grid->launch->priority;
    while (place && dispatcher->queue.items[place - 1]->grid->launch->priority > priority)
        place--;
    *ARRAY_INSERT(dispatcher->queue, place) = dispatch;
}

void dispatcher_note_end(struct dispatcher *dispatcher, unsigned sm, const struct block_end *end) {
    struct release release = {end->cycle + dispatcher->block_latency_cycles, sm,
                              end->grid->footprint};
    size_t place = dispatcher->releases_done;
    for (size_t count = dispatcher->releases.count - place; count; count /= 2)
        place += (dispatcher->releases.items[place + count / 2].cycle <= release.cycle) *
                 (count - count / 2);
    *ARRAY_INSERT(dispatcher->releases, place) = release;
}

// When a release is taken, if the dispatcher is free for it from `tick`.
static uint64_t release_tick(const struct release *release, uint64_t tick) {
    return MAX(tick, release->cycle * TICKS_PER_CYCLE);
}

static uint64_t next_release_cycle(const struct dispatcher *dispatcher) {
    size_t done = dispatcher->releases_done;
    if (done == dispatcher->releases.count)
        return NEVER;
    return release_tick(&dispatcher->releases.items[done], dispatcher->next_release_tick) /
           TICKS_PER_CYCLE;
}

uint64_t dispatcher_end_backlog_cycles(const struct dispatcher *dispatcher, uint64_t end_cycle) {
    uint64_t last_cycle = end_cycle + dispatcher->block_latency_cycles;
    uint64_t free_tick = dispatcher->next_release_tick, tick = 0;
    for (size_t index = dispatcher->releases_done;
         index < dispatcher->releases.count &&
         dispatcher->releases.items[index].cycle <= last_cycle;
         index++) {
        tick = release_tick(&dispatcher->releases.items[index], free_tick);
        free_tick = tick + dispatcher->release_interval_ticks;
    }
    return MAX(tick / TICKS_PER_CYCLE, last_cycle) - last_cycle;
}

static void drop_done_releases(struct dispatcher *dispatcher) {
    size_t done = dispatcher->releases_done, left = dispatcher->releases.count - done;
    if (done <= left)
        return;
    memcpy(dispatcher->releases.items, dispatcher->releases.items + done,
           left * sizeof(struct release));
    dispatcher->releases.count = left;
    dispatcher->releases_done = 0;
}

static void release_until(struct dispatcher *dispatcher, uint64_t cycle) {
    while (next_release_cycle(dispatcher) <= cycle) {
        struct release *release = &dispatcher->releases.items[dispatcher->releases_done++];
        struct sm_load *load = &dispatcher->loads[release->sm];
        dispatcher->next_release_tick = release_tick(release, dispatcher->next_release_tick) +
                                        dispatcher->release_interval_ticks;
        load->blocks--;
        load->taken.warps -= release->footprint.warps;
        load->taken.registers -= release->footprint.registers;
        load->taken.shared_bytes -= release->footprint.shared_bytes;
        dispatcher->may_have_room[release->sm / 64] |= bit(release->sm % 64);
    }
}

static bool has_room(const struct dispatcher *dispatcher, unsigned sm) {
    const struct config *config = dispatcher->config;
    const struct sm_load *load = &dispatcher->loads[sm];
    struct footprint block = dispatcher->grid->footprint;
    uint32_t warps = load->taken.warps + block.warps;
    uint32_t registers = load->taken.registers + block.registers;
    // Each sub-core has its own register file, which holds whole warps.
    uint32_t uneven_warps = round_up(warps, config->sm_sub_cores) - warps;
    return load->blocks < config->sm_max_blocks && warps <= config->sm_max_warps &&
           registers + uneven_warps * (block.registers / block.warps) <= config->sm_registers &&
           load->taken.shared_bytes + block.shared_bytes <= config->shared_size;
}

int dispatcher_next_room(struct dispatcher *dispatcher, int from) {
    for (unsigned word = from / 64; word * 64 < dispatcher->config->sm_count; word++) {
        uint64_t skipped = word == (unsigned)from / 64 ? low_bits(from % 64) : 0;
        FOR_EACH_BIT (index, dispatcher->may_have_room[word] & ~skipped) {
            if (has_room(dispatcher, word * 64 + index))
                return (int)(word * 64 + index);
            dispatcher->may_have_room[word] &= ~bit(index);
        }
    }
    return -1;
}

// The place in the queue of the launch whose turn it is; otherwise the queue's length.
static size_t first_started(const struct dispatcher *dispatcher, uint64_t cycle) {
    size_t place = 0;
    while (place < dispatcher->queue.count &&
           dispatcher->queue.items[place]->first_block_cycle > cycle)
        place++;
    return place;
}

static void turn_to(struct dispatcher *dispatcher, const struct grid *grid) {
    unsigned sm_count = dispatcher->config->sm_count;
    dispatcher->grid = grid;
    for (unsigned first = 0; first < sm_count; first += 64)
        dispatcher->may_have_room[first / 64] = low_bits(MIN(sm_count - first, 64));
    // On an idle GPU a launch starts at the first SM, where its code may still be cached.
    bool idle = true;
    for (unsigned sm = 0; sm < sm_count; sm++)
        idle &= !dispatcher->loads[sm].blocks;
    if (idle)
        dispatcher->last_sm = -1;
}

static struct block_arrival start_block(struct dispatcher *dispatcher, size_t place, unsigned sm,
                                        uint64_t cycle) {
    struct dispatch *dispatch = dispatcher->queue.items[place];
    struct grid *grid = dispatch->grid;
    struct sm_load *load = &dispatcher->loads[sm];
    load->blocks++;
    load->taken.warps += grid->footprint.warps;
    load->taken.registers += grid->footprint.registers;
    load->taken.shared_bytes += grid->footprint.shared_bytes;
    dispatcher->last_sm = (int)sm;
    dispatcher->next_tick += dispatcher->block_interval_ticks;

    uint32_t *index = dispatch->next_index;
    struct block_arrival arrival = {cycle, grid, {index[0], index[1], index[2]}};
    for (unsigned axis = 0; axis < 3 && ++index[axis] == grid->launch->grid[axis]; axis++)
        index[axis] = 0;
    if (!--dispatch->blocks_to_start) {
        ARRAY_REMOVE(dispatcher->queue, place);
        dispatcher->grid = NULL;
    }
    return arrival;
}

// The next cycle after `cycle` at which there may be more room or another launch to serve.
static uint64_t next_change(const struct dispatcher *dispatcher, uint64_t cycle) {
    uint64_t next = next_release_cycle(dispatcher);
    ARRAY_FOR_EACH (dispatch, dispatcher->queue)
        if ((*dispatch)->first_block_cycle > cycle)
            next = MIN(next, (*dispatch)->first_block_cycle);
    return next;
}

bool dispatcher_next_block(struct dispatcher *dispatcher, uint64_t now, uint64_t end, unsigned *sm,
                           struct block_arrival *arrival) {
    uint64_t cycle = MAX(now, dispatcher->next_tick / TICKS_PER_CYCLE);
    for (; dispatcher->queue.count && cycle < end; cycle = next_change(dispatcher, cycle)) {
        release_until(dispatcher, cycle);
        size_t place = first_started(dispatcher, cycle);
        if (place == dispatcher->queue.count)
            continue;
        if (dispatcher->grid != dispatcher->queue.items[place]->grid)
            turn_to(dispatcher, dispatcher->queue.items[place]->grid);
        int chosen = dispatcher->place(dispatcher);
        if (chosen < 0)
            continue;
        dispatcher->next_tick = MAX(dispatcher->next_tick, cycle * TICKS_PER_CYCLE);
        *sm = chosen;
        *arrival = start_block(dispatcher, place, chosen, cycle);
        return true;
    }
    drop_done_releases(dispatcher);
    dispatcher->next_event = dispatcher->queue.count ? cycle : NEVER;
    return false;
}
