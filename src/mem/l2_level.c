// What all L2 slices have in common, from the config.
#include "mem/l2_slice.h"

static bool shape_slices(struct l2_level *level, const struct config *config, struct error *error) {
    if (config->l2_size == 0)
        return true;
    uint64_t slices = (uint64_t)config->dram_channels * config->l2_slices_per_channel;
    uint64_t set_bytes = slices * config->l2_ways * LINE_BYTES, sets = config->l2_size / set_bytes;
    if (sets < 1 || sets > HASH_MAX_COUNT)
        return config_refuse(config, "l2.size", error,
                             "a slice needs 1 to %d sets, and with %u slices of %u ways each set "
                             "adds %llu bytes; change the size or l2.ways",
                             HASH_MAX_COUNT, (unsigned)slices, config->l2_ways,
                             (unsigned long long)set_bytes);
    cache_shape_init(&level->only_shape, sets, config->l2_ways, level->rules.replacement,
                     level->rules.set_hash);
    level->only_shape.ignored_bits = level->map->slice_shift - level->map->half_shift;
    if (config->l2_split)
        level->only_shape.above_twin = UINT32_MAX << level->map->interleave_shift;
    level->shape = &level->only_shape;
    return true;
}

static void set_times(struct l2_level *level, const struct config *config) {
    uint32_t mhz = config->l2_clock_mhz ? config->l2_clock_mhz : config->gpu_clock_mhz;
    level->from_sm = clock_ratio_of(config->gpu_clock_mhz, mhz);
    level->to_sm = clock_ratio_of(mhz, config->gpu_clock_mhz);
    level->from_network = clock_ratio_of(network_clock_mhz(config), mhz);
    level->to_network = clock_ratio_of(mhz, network_clock_mhz(config));
    level->from_dram = clock_ratio_of(config->dram_clock_mhz, mhz);
    level->to_dram = clock_ratio_of(mhz, config->dram_clock_mhz);
    level->sm_to_dram = clock_ratio_of(config->gpu_clock_mhz, config->dram_clock_mhz);
    level->dram_to_sm = clock_ratio_of(config->dram_clock_mhz, config->gpu_clock_mhz);
    level->latency = config->l2_latency;
    level->link_latency = clock_ceiling(&level->from_sm, config->l2_link_latency);
    level->dram_latency = clock_ceiling(&level->from_sm, config->dram_latency);
    level->atomic_cycles = config->l2_atomic_cycles;
    level->repeat_ticks[false] = (uint32_t)(config->l2_integer_atomic_cycles * CYCLE_TICKS);
    level->repeat_ticks[true] = (uint32_t)(config->l2_float_atomic_cycles * CYCLE_TICKS);
    level->atomic_latency = config->l2_atomic_latency;
    level->overlap_ticks = config->l2_overlaps_lookups ? 2 * CYCLE_TICKS : UINT32_MAX;
    level->backlog = config->l2_reply_queue;
    level->reply_backlog = clock_ceiling(&level->to_network, config->l2_reply_queue);
    for (uint64_t payload = 0; payload <= LINE_SECTORS; payload++) {
        uint64_t bytes = payload * SECTOR_BYTES;
        uint32_t ticks = divide_up(MAX(bytes, 1), config->l2_bytes_per_cycle) * CYCLE_TICKS;
        double efficiency = bytes < config->l2_bytes_per_cycle ? 1 : config->noc_reply_efficiency;
        level->port_ticks[payload] = (uint32_t)(ticks / efficiency);
        level->link_cycles[payload] = divide_up(bytes, config->l2_link_bytes_per_cycle);
    }
}

bool l2_level_init(struct l2_level *level, const struct config *config, struct error *error) {
    if (!is_power_of_two(config->l2_fetch_size))
        return config_refuse(config, "l2.fetch_size", error, "use 32, 64 or 128");
    struct controller_keys keys = CONTROLLER_KEYS(config, l2, config->l2_fetch_size);
    if (!controller_rules_init(&level->rules, &keys, config, error))
        return false;
    if (level->rules.global_writes != level->rules.local_writes)
        return config_refuse(config, "l2.write_policy", error,
                             "the L2 treats local memory as global; choose back, through or evict");
    level->copies_evict_first = config->l2_copies_evict_first;
    level->writes_wait = config->l2_writes_wait;
    level->far_reads_in_order = config->l2_far_reads_in_order;
    level->fills_are_uses = config->l2_fills_are_uses;
    level->merges_writes = config->l2_merges_writes;
    level->merges_reads =
        config->l2_merges_reads && !level->replies->fabric && !level->requests->arbiter.favourite;
    level->dirty_ways = config->l2_dirty_ways;
    level->pending_writes = config->l2_pending_writes;
    set_times(level, config);
    return shape_slices(level, config, error);
}
