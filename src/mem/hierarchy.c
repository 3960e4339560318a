#include "mem/hierarchy.h"

#include "mem/l1_level.h"
#include "mem/partition.h"

struct hierarchy {
    const struct config *config;
    struct l1 **l1s;
    struct partition **partitions;
    struct network requests, replies;
    struct address_map map;
    struct dram_device dram;
    struct l2_level l2;
    struct l1_level l1;
};

static bool configure(struct hierarchy *hierarchy, unsigned workers, struct error *error) {
    const struct config *config = hierarchy->config;
    unsigned slices = config->dram_channels * config->l2_slices_per_channel;
    hierarchy->l1.requests = hierarchy->l2.requests = &hierarchy->requests;
    hierarchy->l1.replies = hierarchy->l2.replies = &hierarchy->replies;
    hierarchy->l1.map = hierarchy->l2.map = &hierarchy->map;
    hierarchy->l2.dram = &hierarchy->dram;
    return address_map_init(&hierarchy->map, config, error) &&
           network_init(&hierarchy->requests, REQUESTS, slices, workers, config, error) &&
           network_init(&hierarchy->replies, REPLIES, slices, workers, config, error) &&
           dram_device_init(&hierarchy->dram, config, error) &&
           l2_level_init(&hierarchy->l2, config, error) &&
           l1_level_init(&hierarchy->l1, config, error);
}

// All tags are in one block, since the host's TLB would not cover them in small pages.
static void provide_storage(struct hierarchy *hierarchy) {
    size_t l2_bytes = hierarchy->requests.receivers * cache_bytes(hierarchy->l2.shape);
    hierarchy->l2.storage =
        allocate_huge(l2_bytes + hierarchy->config->sm_count * hierarchy->l1.storage_bytes);
    hierarchy->l1.storage = hierarchy->l2.storage + l2_bytes;
}

struct hierarchy *hierarchy_create(const struct config *config, unsigned workers,
                                   struct error *error) {
    struct hierarchy *hierarchy = allocate_aligned(1, sizeof *hierarchy);
    hierarchy->config = config;
    hierarchy->l1s = allocate(config->sm_count, sizeof(struct l1 *));
    hierarchy->partitions = allocate(config->dram_channels, sizeof(struct partition *));
    if (!configure(hierarchy, workers, error)) {
        hierarchy_destroy(hierarchy);
        return NULL;
    }
    provide_storage(hierarchy);
    for (unsigned sm = 0; sm < config->sm_count; sm++)
        hierarchy->l1s[sm] = l1_create(&hierarchy->l1, sm);
    for (unsigned index = 0; index < config->dram_channels; index++)
        hierarchy->partitions[index] = partition_create(&hierarchy->l2, index, config);
    return hierarchy;
}

void hierarchy_destroy(struct hierarchy *hierarchy) {
    if (!hierarchy)
        return;
    for (unsigned sm = 0; sm < hierarchy->config->sm_count; sm++)
        l1_destroy(hierarchy->l1s[sm]);
    for (unsigned index = 0; index < hierarchy->config->dram_channels; index++)
        partition_destroy(hierarchy->partitions[index]);
    network_free(&hierarchy->requests);
    network_free(&hierarchy->replies);
    gpc_ports_free(&hierarchy->l1.gpc_ports);
    free(hierarchy->l2.storage);
    free(hierarchy->l1s);
    free(hierarchy->partitions);
    free(hierarchy);
}

uint32_t hierarchy_lookahead(const struct hierarchy *hierarchy) {
    return hierarchy->config->noc_latency;
}

// After the first, there is a phase for each leg of a route: the requests' sections, then the
// replies'.
unsigned hierarchy_phase_count(const struct hierarchy *hierarchy) {
    return hierarchy->requests.fabric ? 1 + ROUTE_LEGS : 1;
}

unsigned hierarchy_phase_end(const struct hierarchy *hierarchy, unsigned phase) {
    return hierarchy->config->sm_count + hierarchy->config->dram_channels +
           phase * 2 * FABRIC_SECTIONS;
}

struct l1 *hierarchy_l1(struct hierarchy *hierarchy, unsigned sm) {
    return hierarchy->l1s[sm];
}

uint64_t hierarchy_run_unit(struct hierarchy *hierarchy, unsigned unit, uint64_t end,
                            const struct worker_context *worker, uint64_t *work) {
    if (unit < hierarchy_phase_end(hierarchy, 0))
        return partition_run(hierarchy->partitions[unit - hierarchy->config->sm_count], end, worker,
                             work);
    unsigned section = unit - hierarchy_phase_end(hierarchy, 0), group = section / FABRIC_SECTIONS;
    const struct network *network = group % 2 ? &hierarchy->replies : &hierarchy->requests;
    return fabric_run(network->fabric, group / 2, section % FABRIC_SECTIONS, end,
                      network->mail.outboxes[worker->index], worker->counters, work);
}

void hierarchy_publish(struct hierarchy *hierarchy, const struct worker_context *worker) {
    network_publish(&hierarchy->requests, worker->index);
    network_publish(&hierarchy->replies, worker->index);
}

void hierarchy_exchange(struct hierarchy *hierarchy, uint64_t end, struct timetable *timetable) {
    network_wake(&hierarchy->requests, end, timetable, hierarchy->config->sm_count,
                 hierarchy->map.slice_shift);
    network_wake(&hierarchy->replies, end, timetable, 0, 0);
    for (unsigned leg = 0; leg + 1 < hierarchy_phase_count(hierarchy); leg++) {
        unsigned sections = hierarchy_phase_end(hierarchy, leg);
        fabric_wake(hierarchy->requests.fabric, leg, timetable, sections);
        fabric_wake(hierarchy->replies.fabric, leg, timetable, sections + FABRIC_SECTIONS);
    }
}

void hierarchy_note_copy(struct hierarchy *hierarchy, uint64_t simulated_address, uint64_t bytes,
                         enum copy_kind kind) {
    const struct config *config = hierarchy->config;
    const struct address_map *map = &hierarchy->map;
    if (!config->l2_warm_on_copy || !hierarchy->l2.shape || bytes == 0)
        return;
    // Whatever came before the last l2.size bytes has been pushed out by them.
    uint64_t end = divide_up(simulated_address + bytes, LINE_BYTES);
    uint64_t count = MIN(end - simulated_address / LINE_BYTES, config->l2_size / LINE_BYTES);
    for (uint64_t line = end - count; line < end; line++) {
        struct line_place place = address_map_place(map, physical_line(line));
        struct partition *partition = hierarchy->partitions[place.slice >> map->slice_shift];
        unsigned slice = place.slice & (partition->slice_count - 1);
        l2_slice_note_copy(
            &partition->slices[slice + address_map_home(map, place.slice, place.line)], place.line,
            kind);
    }
}
