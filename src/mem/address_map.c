#include "mem/address_map.h"

#include "noc/packet.h"

enum { HOME_PAGE_BYTES = 4096 }; // as on an H100

bool address_map_init(struct address_map *map, const struct config *config, struct error *error) {
    const struct hash_policy *hash = registry_choose(&hash_policies, config->dram_channel_hash,
                                                     config, "dram.channel_hash", error);
    if (!hash)
        return false;
    if (!is_power_of_two(config->dram_interleave))
        return config_refuse(config, "dram.interleave", error, "use a power of two");
    if (!is_power_of_two(config->l2_slices_per_channel))
        return config_refuse(config, "l2.slices_per_channel", error, "use a power of two");
    if (config->l2_split && config->l2_slices_per_channel < 2)
        return config_refuse(config, "l2.slices_per_channel", error,
                             "a split L2 needs a slice in each half; use 2 or more, or set "
                             "l2.split to false");
    map->interleave_shift = highest_bit(config->dram_interleave / LINE_BYTES);
    map->weave_bit = config->dram_woven_stripes ? bit(map->interleave_shift) / 2 : 0;
    map->page_shift = highest_bit(MAX(HOME_PAGE_BYTES / config->dram_interleave, 1));
    map->slice_shift = highest_bit(config->l2_slices_per_channel);
    map->half_shift = config->l2_split;
    indexer_init(&map->channels, config->dram_channels, hash);
    indexer_init(&map->pairs, config->l2_slices_per_channel >> map->half_shift, hash);
    return true;
}
