// An SM's life, and that of its blocks.

#include "core/sm.h"

#include "core/memory_check.h"
#include "core/wake.h"

bool sm_shared_init(struct sm_shared *shared, const struct config *config, struct error *error) {
    *shared = (struct sm_shared){.config = config, .pool_generation = 1};
    if (!is_power_of_two(config->shared_banks))
        return config_refuse(config, "shared.banks", error, "it must be a power of two");
    shared->scheduler = (warp_scheduler *)registry_choose(&warp_schedulers, config->sm_scheduler,
                                                          config, "sm.scheduler", error);
    return shared->scheduler && fetch_check_config(config, error);
}

struct sm *sm_create(const struct sm_shared *shared, unsigned index, struct l1 *l1) {
    const struct config *config = shared->config;
    struct sm *sm = allocate_aligned(1, sizeof *sm);
    sm->config = config;
    sm->gpu = shared;
    sm->l1 = l1;
    sm->index = index;
    sm->guard_delay = moment(config->sm_guard_latency, 0);
    for (unsigned slot = 0; slot < config->sm_max_warps; slot++) {
        sm->sub_core_of[slot] = slot % config->sm_sub_cores;
        sm->sub_cores[sm->sub_core_of[slot]].slots |= bit(slot);
    }
    fetch_init(&sm->fetch, config, index);
    l1_attach(l1, complete_request, sm);
    if (config->sm_register_banks)
        sm->collectors = allocate_aligned(config->sm_sub_cores, sizeof *sm->collectors);
    for (unsigned sub_core = 0; sm->collectors && sub_core < config->sm_sub_cores; sub_core++)
        collector_init(&sm->collectors[sub_core], config);
    return sm;
}

void sm_destroy(struct sm *sm) {
    for (unsigned slot = 0; slot < MAX_WARP_SLOTS; slot++)
        free(sm->local_storage[slot].rows);
    for (unsigned slot = 0; slot < MAX_BLOCK_SLOTS; slot++)
        ARRAY_FREE(sm->blocks[slot].late_arrivals);
    memory_check_free(sm);
    fetch_free(&sm->fetch);
    store_log_free(&sm->log);
    ARRAY_FREE(sm->block_ends);
    ARRAY_FREE(sm->warnings);
    free(sm->collectors);
    free(sm);
}

void sm_assign_block(struct sm *sm, const struct block_arrival *arrival) {
    INVARIANT(sm->arrival_count < MAX_BLOCK_SLOTS);
    sm->arrivals[(sm->first_arrival + sm->arrival_count++) % MAX_BLOCK_SLOTS] = *arrival;
}

void sm_make_youngest(struct sm *sm, unsigned slot) {
    uint64_t others = sm->sub_cores[sm->sub_core_of[slot]].slots & sm->slots_in_use & ~bit(slot);
    FOR_EACH_BIT (other, others)
        sm->older[other] &= ~bit(slot);
    sm->older[slot] = others;
}

// A slot keeps its storage, and whatever the last user left in it, until that is too small. When it
// is replaced does not depend on the host, so neither does what an uninitialised read finds.
static void *reserve(struct sm *sm, void *storage, uint32_t *held_bytes, size_t bytes) {
    if (bytes <= *held_bytes)
        return storage;
    *held_bytes = MAX(bytes, 2 * (size_t)*held_bytes);
    return page_pool_allocate(&sm->worker->pool, *held_bytes);
}

// Stacks are large and mostly unused, so they come from calloc, which leaves their pages untouched.
static row *reserve_local(struct local_storage *storage, uint32_t local_bytes) {
    uint32_t count = local_bytes / sizeof(uint32_t);
    if (count > storage->count) {
        free(storage->rows);
        *storage = (struct local_storage){allocate(count + 1, sizeof(row)), count};
    }
    return (row *)round_up((uintptr_t)storage->rows, HOST_CACHE_LINE);
}

static void start_warp(struct sm *sm, struct block *block, const struct block_arrival *arrival,
                       unsigned slot, unsigned index_in_block) {
    struct grid *grid = block->grid;
    const struct program *program = grid->program;
    const struct kernel *kernel = program->kernel;
    size_t scoreboard_bytes = sm->gpu->timed ? program->slot_count * sizeof(uint64_t) : 0;
    size_t small_bytes =
        round_up(scoreboard_bytes + kernel->predicate_count * sizeof(lane_mask), HOST_CACHE_LINE);
    struct warp *warp = reserve(sm, sm->warps[slot], &sm->warp_storage_bytes[slot],
                                sizeof *warp + small_bytes + kernel->register_count * sizeof(row));
    char *tail = memset(warp + 1, 0, small_bytes);
    sm->warps[slot] = memset(warp, 0, offsetof(struct warp, trace));

    warp->next = warp->timed = program->timed;
    warp->scoreboard = (uint64_t *)tail;
    warp->start_cycle = sm->now;
    warp->grid = grid;
    const struct warp_choice *traced = &grid->launch->traced;
    bool is_traced = grid->tracer && traced->warp == index_in_block &&
                     !memcmp(traced->block, arrival->index, sizeof traced->block);
    warp->steps = is_traced ? grid->tracer->steps : program->steps;
    warp->watched = is_traced || grid->launch->profile;
    warp->slot = slot;
    warp->sub_core = sm->sub_core_of[slot];
    warp->launch_slot = grid->slot;
    warp->registers = (struct registers){
        .banks = {(row *)(tail + small_bytes), grid->constants},
        .predicates = (lane_mask *)(tail + scoreboard_bytes),
        .thread_index = &grid->thread_index[(size_t)3 * index_in_block],
        .block_index = {arrival->index[0], arrival->index[1], arrival->index[2]},
        .warp_slot = slot,
        .sm = sm->index,
    };
    warp->registers.predicates[operand_index(ALWAYS)] = ALL_LANES;
    warp->active = warp->live =
        low_bits(MIN(grid->block_threads - index_in_block * WARP_SIZE, WARP_SIZE));
    warp->join = NO_JOIN_INDEX;
    warp->join_pc = NO_JOIN;
    warp->sm = sm;
    warp->block = block;
    warp->local = reserve_local(&sm->local_storage[slot], grid->local_bytes);

    sm->slots_in_use |= bit(slot);
    sm_make_youngest(sm, slot);
}

// Unless the program states a preference, the driver leaves room for more blocks than can run.
static uint64_t carve_out_bytes(const struct config *config, const struct grid *grid) {
    uint64_t wanted_bytes = config->shared_size * grid->launch->carve_out_percent / 100;
    uint64_t blocks = grid->blocks_per_sm;
    if (!wanted_bytes)
        blocks = MIN(blocks * config->shared_headroom, config->sm_max_blocks);
    return MAX(MIN(blocks * grid->footprint.shared_bytes, config->shared_size), wanted_bytes);
}

static void meet_launch(struct sm *sm, const struct grid *grid) {
    if (sm->pool_generation != sm->gpu->pool_generation) {
        sm->pool_generation = sm->gpu->pool_generation;
        memset(sm->warp_storage_bytes, 0, sizeof sm->warp_storage_bytes);
        memset(sm->shared_storage_bytes, 0, sizeof sm->shared_storage_bytes);
    }
    sm->launches[grid->slot].active_since = sm->now;
    if (!sm->gpu->timed || grid->id <= sm->newest_launch_id)
        return;
    sm->newest_launch_id = grid->id;
    toggles_begin_launch(sm);
    if (!sm->blocks_in_use)
        l1_set_carve_out(sm->l1, carve_out_bytes(sm->config, grid));
    l1_invalidate(sm->l1);
    fetch_start_launch(sm, grid);
}

uint64_t sm_start_block(struct sm *sm) {
    const struct block_arrival *arrival = &sm->arrivals[sm->first_arrival];
    struct grid *grid = arrival->grid;
    sm->first_arrival = (sm->first_arrival + 1) % MAX_BLOCK_SLOTS;
    sm->arrival_count--;
    if (!sm->launches[grid->slot].blocks++)
        meet_launch(sm, grid);

    unsigned block_slot = lowest_bit(~sm->blocks_in_use);
    struct block *block = &sm->blocks[block_slot];
    sm->blocks_in_use |= bit(block_slot);
    block->grid = grid;
    block->shared =
        reserve(sm, block->shared, &sm->shared_storage_bytes[block_slot], grid->shared_bytes);
    block->warps = block->end_cycle = 0;
    block->unretired_warps = grid->block_warps;
    // A barrier may have been arrived at and never waited for.
    FOR_EACH_BIT (barrier, block->barriers_in_use)
        block->barriers[barrier] = (struct barrier){0};
    block->barriers_in_use = 0;
    block->late_arrivals.count = 0;

    for (unsigned index = 0; index < grid->block_warps; index++) {
        unsigned slot = lowest_bit(~sm->slots_in_use);
        start_warp(sm, block, arrival, slot, index);
        block->warps |= bit(slot);
    }
    FOR_EACH_BIT (slot, block->warps)
        sm->block_warps[slot] = block->warps;
    block->live_warps = block->warps;
    block->stuck_warps = 0;
    if (UNLIKELY(sm->gpu->checks_memory))
        memory_check_start_block(sm, block);
    sm->running |= block->warps;
    sm->unretired |= block->warps;
    sm->polling &= ~block->warps;
    sm->counters[grid->slot].blocks++;
    sm->counters[grid->slot].warps += grid->block_warps;
    return block->warps;
}

// The cycle after the last one in which the SM has been given something to issue.
static uint64_t issue_end_cycle(const struct sm *sm) {
    uint64_t end = sm->now;
    for (unsigned index = 0; index < sm->config->sm_sub_cores; index++)
        end = MAX(end, sm->sub_cores[index].free_cycle);
    return end;
}

void sm_retire_warp(struct sm *sm, struct warp *warp) {
    struct block *block = warp->block;
    struct counters *counters = warp_counters(warp);
    uint64_t end_cycle = MAX(sm->now + 1, warp->settled_cycle);
    if (warp->write_cycle)
        end_cycle = MAX(end_cycle, warp->write_cycle + 1 + sm->config->sm_store_exit_latency);
    block->end_cycle = MAX(block->end_cycle, end_cycle);
    if (sm->gpu->timed)
        counters->resident_warp_cycles += sm->now - warp->start_cycle;
    sm->unretired &= ~bit(warp->slot);
    if (--block->unretired_warps)
        return;

    sm->slots_in_use &= ~block->warps;
    sm->blocks_in_use &= ~bit(block - sm->blocks);
    struct launch_presence *launch = &sm->launches[warp->launch_slot];
    const uint32_t *index = warp->registers.block_index;
    bool holds = launch->unacknowledged && !launch->held;
    if (holds)
        launch->held = block->grid;
    ARRAY_PUSH(sm->block_ends, {.cycle = block->end_cycle,
                                .grid = block->grid,
                                .frees_room = true,
                                .holds_launch = holds,
                                .slot = block - sm->blocks,
                                .index = {index[0], index[1], index[2]},
                                .start_cycle = warp->start_cycle});
    if (!--launch->blocks && sm->gpu->timed)
        counters->sm_active_cycles += issue_end_cycle(sm) - launch->active_since;
}

void sm_count_unfinished(const struct sm *sm, unsigned launch_slot, uint64_t cycle,
                         struct counters *counters) {
    const struct launch_presence *launch = &sm->launches[launch_slot];
    if (!launch->blocks)
        return;
    counters->sm_active_cycles += cycle - MIN(cycle, launch->active_since);
    FOR_EACH_BIT (slot, sm->unretired)
        if (sm->warps[slot]->launch_slot == launch_slot)
            counters->resident_warp_cycles += cycle - MIN(cycle, sm->warps[slot]->start_cycle);
}

void sm_acknowledge_write(struct sm *sm, unsigned launch_slot, uint64_t cycle) {
    struct launch_presence *launch = &sm->launches[launch_slot];
    if (--launch->unacknowledged || !launch->held)
        return;
    ARRAY_PUSH(sm->block_ends, {.cycle = cycle, .grid = launch->held});
    launch->held = NULL;
}
