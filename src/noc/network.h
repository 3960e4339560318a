// One network: from SMs to L2 slices (requests), or back (replies).
//
// A packet takes its sender's injection port for as many cycles as its flits need, crosses any
// shared links (noc/fabric.h), then a fixed latency, and queues at its receiver's output port
// (noc/port.h). There are no credits. The fixed latency is the engine's lookahead.
// Times are network cycles unless they say otherwise.
#pragma once

#include "base/error.h"
#include "noc/arbiter.h"
#include "noc/fabric.h"

enum direction { REQUESTS, REPLIES };

// Read-only during a quantum.
struct network {
    enum direction direction;
    unsigned senders, receivers;
    uint32_t latency;
    uint16_t flits[PAYLOAD_KINDS], port_cycles[PAYLOAD_KINDS]; // by payload
    struct fabric *fabric;                                     // NULL for a crossbar
    struct arbiter arbiter;
    struct clock_ratio from_sm, to_sm;
    uint64_t quantum_start; // nothing may be sent before it
    struct mail mail;
};

static inline uint32_t network_clock_mhz(const struct config *config) {
    return config->noc_clock_mhz ? config->noc_clock_mhz : config->gpu_clock_mhz;
}

// `network` starts as all zeros, may not move, and may be freed whether or not this succeeds.
bool network_init(struct network *network, enum direction direction, unsigned slices,
                  unsigned workers, const struct config *config, struct error *error);
void network_free(struct network *network);

void network_publish(struct network *network, unsigned worker);
// As mail_wake(), after every worker has published in a quantum that ends at SM cycle `end`.
void network_wake(struct network *network, uint64_t end, struct timetable *timetable,
                  unsigned first_unit, unsigned receiver_shift);

static ALWAYS_INLINE uint64_t *wait_counter(struct counters *counters, enum direction direction) {
    return direction == REQUESTS ? &counters->noc_request_wait_cycles
                                 : &counters->noc_reply_wait_cycles;
}

// Sends a packet that is ready at packet.cycle. `port_free` is the sender's injection port: the
// cycle from which it is free. `direction` is the network's, as a constant.
static ALWAYS_INLINE void network_send(const struct network *network, enum direction direction,
                                       struct outbox *outbox, uint64_t *port_free,
                                       struct packet packet, struct counters *counters) {
    INVARIANT(packet.cycle >= network->quantum_start);
    uint64_t start = MAX(packet.cycle, *port_free);
    *port_free = start + network->port_cycles[packet.payload];
    *wait_counter(counters, direction) += start - packet.cycle;
    *(direction == REQUESTS ? &counters->noc_request_packets : &counters->noc_reply_packets) += 1;
    *(direction == REQUESTS ? &counters->noc_request_flits : &counters->noc_reply_flits) +=
        network->flits[packet.payload];
    packet.cycle = *port_free;
    if (network->fabric)
        return fabric_send(network->fabric, outbox, packet);
    packet.cycle += network->latency;
    mail_post(outbox, packet.destination, packet);
}
