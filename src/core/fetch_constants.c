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

uint32_t fetch_first_constants_cycles(const struct kernel *kernel, const struct config *config) {
    // Where ptxas puts the parameters for sm_90. The launch's dimensions are in the first line.
    enum { PARAMETERS_OFFSET = 0x210 };
    uint64_t lines = 0;
    for (uint32_t index = 0; index < kernel->constant_count; index++) {
        const struct constant *constant = &kernel->constants[index];
        if (constant->kind == CONSTANT_LAUNCH)
            lines |= 1;
        else if (constant->kind == CONSTANT_PARAMETER)
            lines |= bit((PARAMETERS_OFFSET + constant->value) / CONSTANT_LINE_BYTES % 64);
    }
    return config->icache_perfect ? 0 : count_bits(lines) * config->constant_second_latency;
}
