// A receiver's output port: the packets that have reached it, and their arbitration. It belongs to
// the receiving unit. Times are network cycles.
//
// The owner may take a packet only for a cycle before the quantum's end: by then it knows all that
// compete for that cycle.
#pragma once

#include "noc/calendar.h"
#include "noc/network.h"

struct port {
    uint64_t free; // the cycle from which it can start another packet
    struct calendar arrivals;
    calendar_pool packets;
    // For arbiters that go by input: the packets that have arrived and lost, in a list for each.
    uint32_t contenders;
    uint16_t last_served;
    struct port_input {
        uint32_t first, last;
    } * inputs;
    uint64_t *contending; // a bit for each input
};

#define EMPTY_PORT ((struct port){.arrivals = EMPTY_CALENDAR})

void port_free(struct port *port);
uint32_t port_arbitrate(struct port *port, const struct network *network, uint32_t oldest,
                        uint64_t cycle);

// Takes in one piece of mail, in any order, and returns its entry.
static ALWAYS_INLINE struct calendar_entry *port_receive(struct port *port,
                                                         const struct packet *packet) {
    uint32_t index = POOL_TAKE(port->packets);
    port->packets.items[index].packet = *packet;
    calendar_add(&port->arrivals, &port->packets, index, true);
    return &port->packets.items[index];
}

// The first cycle in which it can deliver a packet, or NEVER.
static ALWAYS_INLINE uint64_t port_next(const struct port *port) {
    return port->contenders ? port->free : MAX(port->arrivals.first, port->free);
}

// The packet that port_take() would deliver in `cycle`, if the oldest goes first; or NULL.
static ALWAYS_INLINE const struct packet *port_peek(const struct port *port, uint64_t cycle) {
    const struct calendar *arrivals = &port->arrivals;
    if (arrivals->first > cycle)
        return NULL;
    return &port->packets.items[arrivals->lists[arrivals->first & (arrivals->size - 1)]].packet;
}

// Delivers a packet in `cycle`, which is not before port_next(). The entry is good until the next
// call on this port.
static ALWAYS_INLINE const struct calendar_entry *
port_take(struct port *port, const struct network *network, enum direction direction,
          uint64_t cycle, struct counters *counters) {
    uint32_t index = port->contenders ? 0 : calendar_take(&port->arrivals, &port->packets);
    if (network->arbiter.favourite && (!index || port->arrivals.first <= cycle))
        index = port_arbitrate(port, network, index, cycle);
    const struct calendar_entry *entry = &port->packets.items[index];
    POOL_GIVE(port->packets, index);
    port->last_served = entry->packet.source;
    port->free = cycle + network->port_cycles[entry->packet.payload];
    *wait_counter(&counters[entry->packet.launch], direction) += cycle - entry->packet.cycle;
    return entry;
}
