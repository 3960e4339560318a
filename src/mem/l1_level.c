#include "mem/l1_level.h"

#include <ctype.h>
#include <strings.h>

static bool read_carve_outs(struct l1_level *level, const struct config *config,
                            struct error *error) {
    const char *text = config->l1_carve_outs, *separators = ",; \t", *key = "l1.carve_outs";
    if (!*text || strcasecmp(text, "none") == 0) {
        level->carve_out_count = 1;
        return true;
    }
    uint64_t previous = 0;
    for (char *end; *(text += strspn(text, separators)); text = end) {
        uint64_t kib = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || kib > 1 << 20 ||
            level->carve_out_count == MAX_CARVE_OUTS ||
            (level->carve_out_count && kib << 10 <= previous))
            return config_refuse(config, key, error,
                                 "give up to %d rising numbers of KiB, such as 0,32,64; or none",
                                 MAX_CARVE_OUTS);
        previous = level->carve_outs[level->carve_out_count++].shared_bytes = kib << 10;
    }
    if (!level->carve_out_count || previous < config->shared_size)
        return config_refuse(config, key, error, "the last must be at least shared.size, %llu KiB",
                             (unsigned long long)divide_up(config->shared_size, 1024));
    return true;
}

static bool shape_carve_out(struct l1_level *level, struct carve_out *carve_out,
                            const struct config *config, struct error *error) {
    uint64_t taken = carve_out->shared_bytes + config->l1_reserved;
    uint64_t lines = (config->l1_size - MIN(taken, config->l1_size)) / LINE_BYTES;
    uint64_t tags = config->l1_pooled ? config->l1_size / LINE_BYTES : lines;
    uint64_t ways = config->l1_sets ? tags / config->l1_sets : MIN(config->l1_ways, tags);
    if (ways == 0 || lines == 0)
        return true;
    uint64_t sets = config->l1_sets ? config->l1_sets : tags / ways;
    if (ways > CACHE_MAX_WAYS || sets > HASH_MAX_COUNT)
        return config_refuse(config, "l1.size", error,
                             "that is %u sets of %u ways, and the most is %d sets and %d ways; "
                             "change l1.sets or l1.ways",
                             (unsigned)sets, (unsigned)ways, HASH_MAX_COUNT, CACHE_MAX_WAYS);
    cache_shape_init(&carve_out->shape, sets, ways, level->rules.replacement,
                     level->rules.set_hash);
    if (config->l1_pooled)
        cache_shape_pool(&carve_out->shape, lines);
    level->storage_bytes = MAX(level->storage_bytes, cache_bytes(&carve_out->shape));
    return true;
}

// The slices of a half are evenly spaced. The networks carry the mean distance, which keeps the
// lookahead long, and each slice's difference from it goes into the time from a reply to its
// result.
static void place_slices(struct l1_level *level, const struct config *config) {
    int places = (int)(level->replies->senders >> level->map->half_shift);
    for (unsigned slice = 0; slice < level->replies->senders; slice++) {
        int from_middle = 2 * (int)(slice >> level->map->half_shift) + 1 - places;
        int cycles = (int)config->noc_latency_spread * from_middle / (2 * places);
        level->slice_cycles[slice] = (int8_t)MAX(cycles, 1 - (int)config->l1_latency);
    }
}

bool l1_level_init(struct l1_level *level, const struct config *config, struct error *error) {
    struct controller_keys keys = CONTROLLER_KEYS(config, l1, SECTOR_BYTES);
    if (!controller_rules_init(&level->rules, &keys, config, error) ||
        !read_carve_outs(level, config, error))
        return false;
    for (unsigned at = 0; at < level->carve_out_count; at++)
        if (!shape_carve_out(level, &level->carve_outs[at], config, error))
            return false;
    level->latency = config->l1_latency;
    level->texture_latency = config->l1_texture_latency;
    indexer_init(&level->tag_banks, config->l1_lines_per_cycle, &hash_xor);
    place_slices(level, config);
    gpc_ports_init(&level->gpc_ports, level->replies, config);
    level->bytes_per_cycle = divider_of(config->l1_bytes_per_cycle);
    level->queue = config->l1_queue;
    level->pending_writes = config->l1_pending_writes;
    level->write_buffer = write_buffer_rules_of(config);
    level->cache_global = config->l1_cache_global;
    for (unsigned sectors = 0; sectors <= ALL_SECTORS; sectors++)
        level->line_cycles[sectors] =
            divide_up((uint64_t)count_sectors(sectors) * SECTOR_BYTES, config->l1_bytes_per_cycle);
    return true;
}

const struct cache_shape *l1_level_shape(const struct l1_level *level, uint64_t shared_bytes) {
    unsigned at = 0;
    while (at + 1 < level->carve_out_count && level->carve_outs[at].shared_bytes < shared_bytes)
        at++;
    return level->carve_outs[at].shape.sets ? &level->carve_outs[at].shape : NULL;
}
