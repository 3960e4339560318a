#include "noc/network.h"

REGISTRY(arbiters, {"oldest", &arbiter_oldest}, {"round_robin", &arbiter_round_robin},
         {"islip", &arbiter_islip});

REGISTRY(topologies, {"crossbar", &topology_crossbar}, {"mesh", &topology_mesh},
         {"torus", &topology_torus}, {"butterfly", &topology_butterfly});

static void size_packets(struct network *network, const struct config *config) {
    unsigned width =
        network->direction == REQUESTS ? config->noc_request_width : config->noc_reply_width;
    for (uint64_t payload = 0; payload < PAYLOAD_KINDS; payload++) {
        uint64_t bytes = config->noc_header_size + payload % PAYLOAD_MASKED * SECTOR_BYTES +
                         (payload & PAYLOAD_MASKED ? config->noc_mask_size : 0);
        network->flits[payload] = divide_up(MAX(bytes, 1), config->noc_flit_size);
        network->port_cycles[payload] = divide_up(network->flits[payload], width);
    }
}

bool network_init(struct network *network, enum direction direction, unsigned slices,
                  unsigned workers, const struct config *config, struct error *error) {
    const struct arbiter *arbiter =
        registry_choose(&arbiters, config->noc_arbiter, config, "noc.arbiter", error);
    const struct topology *topology =
        registry_choose(&topologies, config->noc_topology, config, "noc.topology", error);
    if (!arbiter || !topology)
        return false;
    network->direction = direction;
    network->senders = direction == REQUESTS ? config->sm_count : slices;
    network->receivers = direction == REQUESTS ? slices : config->sm_count;
    network->arbiter = *arbiter;
    network->from_sm = clock_ratio_of(config->gpu_clock_mhz, network_clock_mhz(config));
    network->to_sm = clock_ratio_of(network_clock_mhz(config), config->gpu_clock_mhz);
    network->latency = clock_ceiling(&network->from_sm, config->noc_latency);
    size_packets(network, config);
    mail_init(&network->mail, workers, network->receivers);
    if (!topology->link)
        return true;
    network->fabric = fabric_create(network, topology, config, error);
    return network->fabric;
}

void network_free(struct network *network) {
    fabric_destroy(network->fabric);
    mail_free(&network->mail);
}

void network_publish(struct network *network, unsigned worker) {
    mail_publish(network->mail.outboxes[worker]);
    if (network->fabric)
        fabric_publish(network->fabric, worker);
}

void network_wake(struct network *network, uint64_t end, struct timetable *timetable,
                  unsigned first_unit, unsigned receiver_shift) {
#ifdef CHECKED // otherwise the workers' cached copies of the network stay good
    network->quantum_start = clock_ceiling(&network->from_sm, end);
#endif
    uint64_t earliest =
        mail_wake(&network->mail, &network->to_sm, timetable, first_unit, receiver_shift);
    INVARIANT(earliest >= end);
}
