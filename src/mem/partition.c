#include "mem/partition.h"

struct partition *partition_create(const struct l2_level *level, unsigned index,
                                   const struct config *config) {
    struct partition *partition = allocate_aligned(1, sizeof *partition);
    unsigned count = partition->slice_count = config->l2_slices_per_channel;
    partition->level = level;
    partition->window = config->l2_split ? MIN(config->dram_latency, config->l2_link_latency)
                                         : config->dram_latency;
    partition->dram_next = NEVER;
    partition->slices = allocate_aligned(count, sizeof *partition->slices);
    partition->dram_ports = allocate_aligned(count, sizeof *partition->dram_ports);
    for (unsigned slice = 0; slice < count; slice++)
        l2_slice_init(&partition->slices[slice], level, index * count + slice,
                      config->l2_split ? &partition->slices[slice ^ 1] : NULL,
                      &partition->dram_ports[slice]);
    uint64_t turn =
        config->dram_staggered_refresh ? index - index % config->dram_channels_in_step : 0;
    dram_init(&partition->channel, level->dram, partition->dram_ports, count, level->from_dram,
              level->dram_latency, turn * config->dram_t_refi / config->dram_channels);
    return partition;
}

void partition_destroy(struct partition *partition) {
    if (!partition)
        return;
    for (unsigned slice = 0; slice < partition->slice_count; slice++)
        l2_slice_free(&partition->slices[slice]);
    dram_free(&partition->channel);
    free(partition->slices);
    free(partition->dram_ports);
    free(partition);
}

static uint64_t next_event(struct partition *partition) {
    uint64_t next = NEVER;
    for (unsigned slice = 0; slice < partition->slice_count; slice++) {
        uint64_t event = l2_slice_next_event(&partition->slices[slice]);
        next = MIN(next, event);
    }
    next = clock_floor_event(&partition->level->to_sm, next);
    return MIN(next, partition->dram_next);
}

uint64_t partition_run(struct partition *partition, uint64_t end,
                       const struct worker_context *worker, uint64_t *work) {
    const struct l2_level *level = partition->level;
    for (unsigned slice = 0; slice < partition->slice_count; slice++)
        l2_slice_begin_quantum(&partition->slices[slice], worker,
                               clock_ceiling(&level->from_sm, end));
    for (;;) {
        uint64_t start = next_event(partition);
        if (start >= end)
            return start;
        uint64_t window_end = MIN(end, start + partition->window);
        uint64_t l2_end = clock_ceiling(&level->from_sm, window_end);
        for (unsigned slice = 0; slice < partition->slice_count; slice++)
            l2_slice_run(&partition->slices[slice], l2_end, work);
        if (partition->dram_next >= window_end && !dram_has_input(&partition->channel))
            continue;
        uint64_t dram_next = dram_run(
            &partition->channel, clock_ceiling(&level->sm_to_dram, window_end), worker->counters);
        partition->dram_next = clock_floor_event(&level->dram_to_sm, dram_next);
    }
}
