#include "noc/fabric.h"

#include "noc/calendar.h"
#include "noc/network.h"

struct section {
    _Alignas(HOST_CACHE_LINE) calendar_pool packets; // an entry's note is its next hop
    // Apart, so that the order within a cycle does not depend on when a packet was taken in.
    struct calendar entering, moving;
    uint64_t *link_free; // NULL until it first runs
};

struct fabric {
    const struct network *network;
    struct topology topology;
    struct layout layout;
    const uint32_t *sender_places, *receiver_places;
    uint32_t hop_latency;
    struct mail mail[ROUTE_LEGS]; // a box for each section
    struct section sections[ROUTE_LEGS][FABRIC_SECTIONS];
};

struct fabric *fabric_create(const struct network *network, const struct topology *topology,
                             const struct config *config, struct error *error) {
    struct fabric *fabric = allocate_aligned(1, sizeof *fabric);
    bool requests = network->direction == REQUESTS;
    uint32_t *places = allocate(network->senders + network->receivers, sizeof *places);
    *fabric = (struct fabric){.network = network,
                              .topology = *topology,
                              .layout = {.sms = config->sm_count,
                                         .slices = requests ? network->receivers : network->senders,
                                         .concentration = config->noc_concentration,
                                         .radix = config->noc_radix,
                                         .places = places},
                              .sender_places = places + (requests ? 0 : config->sm_count),
                              .receiver_places = places + (requests ? config->sm_count : 0),
                              .hop_latency = config->noc_hop_latency};
    for (unsigned leg = 0; leg < ROUTE_LEGS; leg++) {
        mail_init(&fabric->mail[leg], network->mail.workers, FABRIC_SECTIONS);
        for (unsigned index = 0; index < FABRIC_SECTIONS; index++)
            fabric->sections[leg][index] =
                (struct section){.entering = EMPTY_CALENDAR, .moving = EMPTY_CALENDAR};
    }
    if (topology->lay_out(&fabric->layout))
        return fabric;
    fabric_destroy(fabric);
    config_refuse(config, "noc.radix", error, "too small for a %s; use 2 or more, or 0",
                  config->noc_topology);
    return NULL;
}

void fabric_destroy(struct fabric *fabric) {
    if (!fabric)
        return;
    for (unsigned leg = 0; leg < ROUTE_LEGS; leg++) {
        mail_free(&fabric->mail[leg]);
        for (unsigned index = 0; index < FABRIC_SECTIONS; index++) {
            struct section *section = &fabric->sections[leg][index];
            calendar_free(&section->entering);
            calendar_free(&section->moving);
            free(section->packets.items);
            free(section->link_free);
        }
    }
    free(fabric->layout.places);
    free(fabric);
}

static struct leg leg_of(const struct fabric *fabric, const struct packet *packet, unsigned index) {
    return (struct leg){fabric->sender_places[packet->source],
                        fabric->receiver_places[packet->destination], index};
}

// To the first leg from `index` on that is not empty, or else to the receiver.
static void forward(const struct fabric *fabric, unsigned index, struct outbox *outbox,
                    struct packet packet) {
    for (; index < ROUTE_LEGS; index++) {
        struct leg leg = leg_of(fabric, &packet, index);
        if (fabric->topology.link(&fabric->layout, leg, 0) != NO_LINK)
            return mail_post(fabric->mail[index].outboxes[outbox->worker],
                             fabric->topology.section(&fabric->layout, leg) % FABRIC_SECTIONS,
                             packet);
    }
    packet.cycle += fabric->network->latency;
    mail_post(outbox, packet.destination, packet);
}

void fabric_send(const struct fabric *fabric, struct outbox *outbox, struct packet packet) {
    forward(fabric, 0, outbox, packet);
}

static void enter(void *receiver, const struct packet *packet) {
    struct section *section = receiver;
    uint32_t index = POOL_TAKE(section->packets);
    section->packets.items[index] = (struct calendar_entry){.packet = *packet};
    calendar_add(&section->entering, &section->packets, index, true);
}

// Returns whether the packet has another hop in this leg.
static bool hop(const struct fabric *fabric, struct section *section, unsigned leg_index,
                struct calendar_entry *entry, struct counters *counters) {
    const struct network *network = fabric->network;
    struct packet *packet = &entry->packet;
    struct leg leg = leg_of(fabric, packet, leg_index);
    uint64_t *link_free =
        &section->link_free[fabric->topology.link(&fabric->layout, leg, entry->note++)];
    uint64_t start = MAX(packet->cycle, *link_free);
    *link_free = start + network->port_cycles[packet->payload];
    *wait_counter(&counters[packet->launch], network->direction) += start - packet->cycle;
    counters[packet->launch].noc_flit_hops += network->flits[packet->payload];
    packet->cycle = start + fabric->hop_latency;
    return fabric->topology.link(&fabric->layout, leg, entry->note) != NO_LINK;
}

uint64_t fabric_run(struct fabric *fabric, unsigned leg, unsigned section_index, uint64_t end,
                    struct outbox *outbox, struct counters *counters, uint64_t *work) {
    struct section *section = &fabric->sections[leg][section_index];
    if (!section->link_free)
        section->link_free = allocate_aligned(fabric->layout.links, sizeof *section->link_free);
    mail_drain(fabric->mail[leg].outboxes[outbox->worker], section_index, enter, section);
    end = clock_ceiling(&fabric->network->from_sm, end);
    for (;;) {
        struct calendar *next = section->moving.first <= section->entering.first
                                    ? &section->moving
                                    : &section->entering;
        if (next->first >= end)
            return clock_floor_event(&fabric->network->to_sm, next->first);
        uint32_t index = calendar_take(next, &section->packets);
        struct calendar_entry *entry = &section->packets.items[index];
        if (hop(fabric, section, leg, entry, counters)) {
            calendar_add(&section->moving, &section->packets, index, false);
        } else {
            forward(fabric, leg + 1, outbox, entry->packet);
            POOL_GIVE(section->packets, index);
            ++*work;
        }
    }
}

void fabric_publish(struct fabric *fabric, unsigned worker) {
    for (unsigned leg = 0; leg < ROUTE_LEGS; leg++)
        mail_publish(fabric->mail[leg].outboxes[worker]);
}

void fabric_wake(struct fabric *fabric, unsigned leg, struct timetable *timetable,
                 unsigned first_unit) {
    mail_wake(&fabric->mail[leg], &fabric->network->to_sm, timetable, first_unit, 0);
}
