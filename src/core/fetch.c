#include "core/fetch_cache.h"
#include "core/sm.h"

// An H100's SMs are at three distances from their second level, in equal numbers.
enum { SECOND_LEVEL_DISTANCES = 3 };

bool fetch_check_config(const struct config *config, struct error *error) {
    const char *key = !is_power_of_two(config->icache_size)          ? "icache.size"
                      : !is_power_of_two(config->icache_ways)        ? "icache.ways"
                      : !is_power_of_two(config->icache_second_size) ? "icache.second_size"
                      : !is_power_of_two(config->icache_second_ways) ? "icache.second_ways"
                      : !is_power_of_two(config->constant_size)      ? "constant.size"
                                                                     : NULL;
    return !key || config_refuse(config, key, error, "it must be a power of two");
}

static struct fetch_cache make_cache(uint32_t lines, uint32_t most_ways) {
    uint32_t ways = MIN(most_ways, lines);
    return (struct fetch_cache){allocate(lines, sizeof(struct fetch_line)),
                                .set_mask = lines / ways - 1, .ways = ways};
}

void fetch_init(struct fetch_unit *fetch, const struct config *config, unsigned sm_index) {
    uint32_t distance_cycles = sm_index % SECOND_LEVEL_DISTANCES * config->icache_second_step;
    *fetch = (struct fetch_unit){
        .first = make_cache(config->icache_size / LINE_BYTES, config->icache_ways),
        .second = make_cache(config->icache_second_size / LINE_BYTES, config->icache_second_ways),
        .constants = make_cache(config->constant_size / CONSTANT_LINE_BYTES, config->icache_ways),
        .buffer_lines = MIN(config->icache_buffer_size, config->icache_size) / LINE_BYTES,
        .second_latency_cycles = config->icache_second_latency + distance_cycles,
        .code_l2_cycles =
            (int32_t)(config->icache_l2_latency + distance_cycles) - (int32_t)config->l1_latency,
    };
    fetch->first.pseudo_lru = config->icache_pseudo_lru;
}

void fetch_free(struct fetch_unit *fetch) {
    free(fetch->first.lines);
    free(fetch->second.lines);
    free(fetch->constants.lines);
}

static uint64_t launch_prefetch_bytes(const struct config *config) {
    return MIN(config->icache_launch_prefetch, config->icache_second_size);
}

// The driver has written code to memory, so no copy of what was there may stay.
static void empty_first_level(struct sm *sm) {
    const struct fetch_cache *first = &sm->fetch.first;
    memset(first->lines, 0, (size_t)(first->set_mask + 1) * first->ways * sizeof *first->lines);
    memset(sm->fetch_buffers, 0, sm->config->sm_sub_cores * sizeof *sm->fetch_buffers);
}

void fetch_start_launch(struct sm *sm, const struct grid *grid) {
    struct fetch_unit *fetch = &sm->fetch;
    const struct config *config = sm->config;
    if (fetch->loaded_code_lines && fetch->loaded_code_lines != grid->loaded_code_lines)
        empty_first_level(sm);
    fetch->loaded_code_lines = grid->loaded_code_lines;
    const uint32_t *size = grid->launch->grid;
    fetch_start_constants(sm, MIN((uint64_t)size[0] * size[1] * size[2], config->sm_count));
    fetch->second_room_lines =
        (int64_t)((config->icache_second_size - launch_prefetch_bytes(config)) / LINE_BYTES);
}

// The launch's prefetch is not made line by line, which would cost every launch its code's size.
static bool came_with_launch(const struct sm *sm, const struct warp *warp, uint64_t line) {
    uint64_t index = line - CODE_FIRST_LINE - warp->grid->program->first_code_line;
    return index * LINE_BYTES < launch_prefetch_bytes(sm->config) &&
           sm->fetch.second_room_lines >= 0;
}

static uint64_t ask_l2(struct sm *sm, const struct warp *warp, uint64_t line) {
    struct line_access whole = {.line = line, .sectors = low_bits(LINE_SECTORS)};
    struct l1_request request = {.operation = L1_FETCH,
                                 .launch = warp->launch_slot,
                                 .token = FETCH_TOKEN | (uint32_t)(line - CODE_FIRST_LINE),
                                 .line_count = 1,
                                 .lines = &whole};
    uint64_t cycle = l1_submit(sm->l1, &request, sm->now);
    sm_watch_l1(sm);
    warp_counters(warp)->icache_second_misses++;
    sm->fetch.second_room_lines--;
    return cycle;
}

// Returns the line's entry, fetching it if need be, or NULL if there is no room for it yet.
static const struct fetch_line *want_in_second(struct sm *sm, const struct warp *warp,
                                               uint64_t line) {
    const struct fetch_cache *cache = &sm->fetch.second;
    struct fetch_line *way = fetch_cache_find(cache, line);
    if (way)
        return fetch_cache_put_first(cache, way, *way);
    if (!(way = fetch_cache_victim(cache, line)))
        return NULL;
    uint64_t cycle = came_with_launch(sm, warp, line) ? 0 : ask_l2(sm, warp, line);
    return fetch_cache_put_first(cache, way,
                                 (struct fetch_line){.line = line, .ready_cycle = cycle});
}

// The same for a line that the first level lacks, and asks for at `cycle`.
static struct fetch_line *fill_first(struct sm *sm, const struct warp *warp, uint64_t line,
                                     uint64_t cycle) {
    struct fetch_line *way = fetch_cache_victim(&sm->fetch.first, line);
    const struct fetch_line *source = way ? want_in_second(sm, warp, line) : NULL;
    if (!source)
        return NULL;
    warp_counters(warp)->icache_misses++;
    // The time of a reply from the L2 includes the way from the second level.
    uint64_t ready = MAX(source->ready_cycle, cycle + sm->fetch.second_latency_cycles);
    return fetch_cache_put_first(
        &sm->fetch.first, way,
        (struct fetch_line){.line = line, .ready_cycle = ready, .unused = true});
}

// Requests are spaced evenly, so that only so many lines are on their way at once.
static void fetch_ahead(struct sm *sm, const struct warp *warp, uint64_t line, uint64_t cycle) {
    struct fetch_unit *fetch = &sm->fetch;
    const struct program *program = warp->grid->program;
    uint64_t ticks_per_cycle = sm->config->icache_lines_in_flight;
    uint64_t last = MIN(CODE_FIRST_LINE + program->first_code_line + program->code_lines - 1,
                        line + sm->config->icache_prefetch_lines);
    while (line++ < last) {
        if (fetch_cache_find(&fetch->first, line))
            continue;
        fetch->request_tick =
            MAX(fetch->request_tick + fetch->second_latency_cycles, cycle * ticks_per_cycle);
        fill_first(sm, warp, line, fetch->request_tick / ticks_per_cycle);
    }
}

// A buffer reads the next lines too, which keeps them in the first level even if a jump will skip
// them. Returns whether any is absent, or used for the first time.
static bool read_ahead(struct sm *sm, uint64_t line) {
    const struct fetch_cache *cache = &sm->fetch.first;
    bool first_use = false;
    for (uint64_t ahead = 1; ahead <= sm->config->icache_buffer_ahead_lines; ahead++) {
        struct fetch_line *entry = fetch_cache_find(cache, line + ahead);
        first_use |= !entry || entry->unused;
        if (entry)
            fetch_cache_put_first(cache, entry, *entry)->unused = false;
    }
    return first_use;
}

// When the first level has a line that is wanted from `cycle`, or NEVER if that is not known yet.
static uint64_t first_level_cycle(struct sm *sm, const struct warp *warp, uint64_t line,
                                  uint64_t cycle) {
    struct fetch_unit *fetch = &sm->fetch;
    struct fetch_line *entry = fetch_cache_find(&fetch->first, line);
    uint64_t miss_cycle = cycle + fetch->second_latency_cycles;
    // A miss does not wait for the lines that were to be fetched ahead, even if it is one of them.
    if (!entry || (entry->ready_cycle > miss_cycle && entry->ready_cycle != NEVER)) {
        fetch->request_tick = cycle * sm->config->icache_lines_in_flight;
        const struct fetch_line *source = entry ? fetch_cache_find(&fetch->second, line) : NULL;
        if (entry)
            entry->ready_cycle =
                MIN(entry->ready_cycle, MAX(miss_cycle, source ? source->ready_cycle : 0));
    }
    entry = entry ? fetch_cache_put_first(&fetch->first, entry, *entry)
                  : fill_first(sm, warp, line, cycle);
    if (!entry)
        return NEVER;
    uint64_t ready = MAX(entry->ready_cycle, cycle);
    bool first_use = entry->unused;
    entry->unused = false;
    if (read_ahead(sm, line) || first_use)
        fetch_ahead(sm, warp, line, cycle);
    return ready;
}

static void put_in_buffer(struct fetch_buffer *buffer, uint32_t size_lines, uint32_t code_line) {
    uint32_t evicted = buffer->ring[buffer->oldest];
    if (fetch_hits(buffer, evicted))
        buffer->tags[evicted % FETCH_BUFFER_LINES] = 0;
    buffer->ring[buffer->oldest] = code_line;
    if (code_line)
        buffer->tags[code_line % FETCH_BUFFER_LINES] = code_line;
    buffer->oldest = buffer->oldest + 1 < size_lines ? buffer->oldest + 1 : 0;
}

static uint32_t line_of(const struct timed_op *op) {
    return op->code_line & ~CODE_LINE_LOADS_BANK;
}

// The moment at which the warp has an op that its sub-core's buffer lacks.
static uint64_t fetch_op(struct sm *sm, struct warp *warp, uint64_t earliest) {
    struct fetch_buffer *buffer = &sm->fetch_buffers[warp->sub_core];
    const struct timed_op *op = warp->next;
    uint32_t line = line_of(op);
    if (!line)
        return 0;
    if (sm->config->icache_perfect) {
        buffer->tags[line % FETCH_BUFFER_LINES] = line;
        return 0;
    }

    // The buffer reads ahead too, so only a jump waits for the first level's latency.
    uint32_t before = op == warp->timed ? line : line_of(op - 1);
    bool follows = warp->fetched_line - before <= line - before || fetch_hits(buffer, before);
    uint64_t asked_cycle = follows ? sm->now : moment_cycle(earliest);
    uint64_t cycle = first_level_cycle(sm, warp, CODE_FIRST_LINE + line, asked_cycle);
    if (cycle == NEVER) {
        sm->fetch.waiting |= bit(warp->slot);
        return MOMENT_PENDING;
    }
    warp->fetched_line = line;
    // Until it has come, other warps must not find it. A later op of the line then brings it in.
    if (cycle == asked_cycle) {
        if (!follows)
            put_in_buffer(buffer, sm->fetch.buffer_lines, 0); // what it had read ahead in vain
        put_in_buffer(buffer, sm->fetch.buffer_lines, line);
    }
    return moment(cycle + (follows ? 0 : sm->config->icache_latency), STALL_FETCH);
}

uint64_t fetch_miss(struct sm *sm, struct warp *warp, uint64_t earliest) {
    const struct timed_op *op = warp->next;
    bool hits = fetch_hits(&sm->fetch_buffers[warp->sub_core], line_of(op));
    uint64_t fetched = hits ? 0 : fetch_op(sm, warp, earliest);
    if (!(op->code_line & CODE_LINE_LOADS_BANK))
        return fetched;
    uint64_t loaded =
        fetch_bank_loads(sm, warp, fetched < MOMENT_PENDING ? MAX(earliest, fetched) : earliest);
    return MAX(fetched, loaded);
}

void fetch_complete(struct fetch_unit *fetch, uint32_t token, uint64_t cycle) {
    uint64_t line = CODE_FIRST_LINE + (token & ~FETCH_TOKEN);
    cycle += fetch->code_l2_cycles;
    struct fetch_line *copy = fetch_cache_find(&fetch->first, line);
    fetch_cache_find(&fetch->second, line)->ready_cycle = cycle;
    if (copy && copy->ready_cycle == NEVER)
        copy->ready_cycle = cycle;
}
