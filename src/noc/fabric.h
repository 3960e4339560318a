// The routers and links of a routed network. Packets move by cut-through, and each link serves them
// in order of arrival.
//
// Each section of links (noc/topology.h) is a unit that runs after its senders, in the same
// quantum: first those of first legs, then those of second legs. A run stops at the quantum's end,
// since later packets could still come first from there on. The fixed latency follows the last hop,
// so whatever leaves in a quantum arrives after it.
#pragma once

#include "noc/mail.h"
#include "noc/topology.h"
#include "stats/counters.h"

// For each leg. A topology's further sections are run with these.
enum { FABRIC_SECTIONS = 32 };

struct network;

struct fabric *fabric_create(const struct network *network, const struct topology *topology,
                             const struct config *config, struct error *error);
void fabric_destroy(struct fabric *fabric);

// Takes a packet that has passed its injection port. `outbox` is the network's, of this worker.
void fabric_send(const struct fabric *fabric, struct outbox *outbox, struct packet packet);
// Takes in a section's mail and makes its hops before SM cycle `end`. Returns the SM cycle of its
// next, and adds a measure of its work to *work. `counters` is indexed by launch.
uint64_t fabric_run(struct fabric *fabric, unsigned leg, unsigned section, uint64_t end,
                    struct outbox *outbox, struct counters *counters, uint64_t *work);
// As network_publish() and network_wake(), for the packets that go to a section.
void fabric_publish(struct fabric *fabric, unsigned worker);
void fabric_wake(struct fabric *fabric, unsigned leg, struct timetable *timetable,
                 unsigned first_unit);
