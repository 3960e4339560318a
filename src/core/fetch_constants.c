// The constant cache, and its share of the instruction cache's second level.

#include "core/fetch_cache.h"
#include "core/sm.h"

// Constants are kept for one launch. Returns the line's entry, if it is there.
static const struct fetch_line *find_constant(const struct sm *sm, const struct fetch_cache *cache,
                                              uint64_t line) {
    struct fetch_line *way = fetch_cache_find(cache, line);
    return way && way->launch_id == (uint32_t)sm->newest_launch_id
               ? fetch_cache_put_first(cache, way, *way)
               : NULL;
}

static void put_constant(const struct sm *sm, const struct fetch_cache *cache, uint64_t line,
                         uint64_t ready_cycle) {
    struct fetch_line *way = fetch_cache_find(cache, line);
    if (way || (way = fetch_cache_victim(cache, line)))
        fetch_cache_put_first(
            cache, way, (struct fetch_line){line, ready_cycle, .launch_id = sm->newest_launch_id});
}

// When a miss's constants reach the SM. The second level takes them in pairs of the L2's lines. A
// launch brings its parameters along.
static uint64_t constant_arrival_cycle(struct sm *sm, uint64_t line, bool *from_l2) {
    struct fetch_unit *fetch = &sm->fetch;
    uint64_t start_cycle = MAX(sm->now, fetch->constant_miss_free_cycle);
    uint64_t hit_cycle = start_cycle + sm->config->constant_second_latency;
    fetch->constant_miss_free_cycle = start_cycle + fetch->constant_miss_interval_cycles;
    if (line >= PARAMETER_FIRST_LINE && line < CODE_FIRST_LINE)
        return hit_cycle;
    const struct fetch_line *pair = find_constant(sm, &fetch->second, line / 2);
    if (pair)
        return MAX(hit_cycle, pair->ready_cycle);

    // Only the access that misses waits for the reply. Others wait as long as the quickest takes.
    uint64_t reply_cycle = start_cycle + 2 * (uint64_t)sm->config->noc_latency;
    put_constant(sm, &fetch->second, line / 2, reply_cycle);
    *from_l2 = true;
    return reply_cycle;
}

uint64_t fetch_constant(struct sm *sm, struct line_access access, struct counters *counters) {
    if (sm->config->icache_perfect)
        return 0;
    uint64_t ready_cycle = 0;
    bool misses = false, from_l2 = false;
    FOR_EACH_BIT (sector, access.sectors) {
        uint64_t line = (access.line * LINE_SECTORS + sector) / CONSTANT_LINE_SECTORS;
        const struct fetch_line *entry = find_constant(sm, &sm->fetch.constants, line);
        uint64_t cycle =
            entry ? entry->ready_cycle : constant_arrival_cycle(sm, access.line, &from_l2);
        if (!entry)
            put_constant(sm, &sm->fetch.constants, line, cycle);
        misses |= !entry;
        ready_cycle = MAX(ready_cycle, cycle);
    }
    counters->constant_misses += misses;
    counters->icache_second_misses += from_l2;
    return from_l2 ? NEVER : ready_cycle;
}

void fetch_start_constants(struct sm *sm, uint64_t sms) {
    struct fetch_unit *fetch = &sm->fetch;
    const struct config *config = sm->config;
    // The SMs of a launch run the same code, so each is taken to get an equal share.
    fetch->constant_miss_interval_cycles = MAX(
        config->constant_miss_interval, config->constant_crowded_interval * sms / config->sm_count);
    fetch->constant_l2_cycles =
        config->constant_l2_latency - config->constant_l2_latency * sms / config->sm_count;
    fetch->indexed = (struct bank_lines){0};
    for (unsigned sub_core = 0; sub_core < config->sm_sub_cores; sub_core++)
        sm->fetch_buffers[sub_core].uniform = (struct bank_lines){0};
}

// A miss stops the warp, so misses come one after another. Returns when all the lines are there.
static uint64_t load_uniform(struct sm *sm, struct bank_lines *cache, uint64_t lines,
                             uint64_t cycle) {
    if (lines & ~cache->lines) {
        cache->ready_cycle =
            MAX(cache->ready_cycle, cycle) +
            (uint64_t)count_bits(lines & ~cache->lines) * sm->config->constant_operand_latency;
        cache->lines |= lines;
    }
    return lines ? cache->ready_cycle : 0;
}

// These misses overlap, and share their lines with the program's own indexed loads of parameters.
static uint64_t load_indexed(struct sm *sm, uint64_t lines, uint64_t cycle) {
    struct fetch_unit *fetch = &sm->fetch;
    FOR_EACH_BIT (bank_line, lines & ~fetch->indexed.lines) {
        uint64_t line = PARAMETER_FIRST_LINE * LINE_BYTES / CONSTANT_LINE_BYTES + bank_line -
                        BANK_PARAMETERS_OFFSET / BANK_LINE_BYTES;
        const struct fetch_line *entry = find_constant(sm, &fetch->constants, line);
        uint64_t ready_cycle =
            entry ? entry->ready_cycle : cycle + sm->config->constant_second_latency;
        put_constant(sm, &fetch->constants, line, ready_cycle);
        fetch->indexed.ready_cycle = MAX(fetch->indexed.ready_cycle, ready_cycle);
    }
    fetch->indexed.lines |= lines;
    return MAX(cycle, fetch->indexed.ready_cycle) + sm->config->constant_latency;
}

uint64_t fetch_bank_loads(struct sm *sm, struct warp *warp, uint64_t earliest) {
    const struct kernel *kernel = warp->grid->program->kernel;
    const struct uop *op = &warp->steps[warp->next - warp->timed].op;
    struct bank_loads loads = kernel->bank_loads[op->bank_loads - 1];
    uint64_t cycle = moment_cycle(earliest);
    if (!sm->config->constant_loads_parameters)
        loads = (struct bank_loads){.uniform_lines = loads.uniform_lines | loads.indexed_lines};
    // A warp that wants its pipe already is asking again, after a reply.
    bool again = sm->wants[warp->next->pipe] & bit(warp->slot);
    uint64_t *loaded = &warp->scoreboard[SLOT_BANK_LOAD];
    if (loads.indexed_lines && !again)
        *loaded = moment(load_indexed(sm, loads.indexed_lines, cycle), STALL_SHARED);
    cycle =
        load_uniform(sm, &sm->fetch_buffers[warp->sub_core].uniform, loads.uniform_lines, cycle);
    return MAX(moment(cycle, STALL_FETCH), op->awaits_bank_load ? *loaded : 0);
}
