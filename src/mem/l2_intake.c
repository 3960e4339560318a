// The start of a slice's quantum: it takes in its mail, and has the host fetch what that will need.

#include "mem/l2_slice.h"

enum { PREFETCHED_PACKETS = 24, MOST_PREFETCHED_PACKETS = 128 };

// An entry's note is its set, which the host can then fetch well before it is needed.
static ALWAYS_INLINE void receive(void *receiver, const struct packet *packet) {
    struct l2_slice *slice = receiver;
    uint32_t set = controller_set_of(&slice->controller, packet->line);
    if (packet->cycle < slice->prefetch_before)
        cache_prefetch(&slice->controller.cache, set);
    port_receive(&slice->port, packet)->note = set;
}

// Other units have run since these were queued, and pushed what they need out of the host's caches.
static void prefetch_queued(const struct l2_slice *slice, uint64_t end) {
    const struct controller *controller = &slice->controller;
    const struct miss *misses = controller->misses.items;
    for (uint32_t at = slice->dram->done.head;
         misses && at != slice->dram->done.tail && RING_AT(slice->dram->done, at)->cycle < end;
         at++)
        __builtin_prefetch(&misses[RING_AT(slice->dram->done, at)->token]);
    for (uint32_t at = slice->peer_requests.head;
         at != slice->peer_requests.tail && at - slice->peer_requests.head < PREFETCHED_PACKETS;
         at++)
        cache_prefetch(&controller->cache,
                       controller_set_of(controller, RING_AT(slice->peer_requests, at)->line));
    for (uint32_t at = slice->peer_replies.head;
         at != slice->peer_replies.tail && RING_AT(slice->peer_replies, at)->cycle < end; at++) {
        const struct packet *packet = RING_AT(slice->peer_replies, at);
        if (packet->kind == PACKET_READ) {
            __builtin_prefetch(&misses[packet->token]);
            cache_prefetch(&controller->cache, controller_set_of(controller, packet->line));
        }
    }
}

// For packets that came in an earlier quantum. About as many will be taken as were in the last.
static void prefetch_backlog(struct l2_slice *slice) {
    const struct calendar_entry *entries = slice->port.packets.items;
    uint32_t indices[MOST_PREFETCHED_PACKETS];
    unsigned count = calendar_peek(&slice->port.arrivals, slice->prefetch_before, indices,
                                   MIN(slice->taken + 2, MOST_PREFETCHED_PACKETS));
    for (unsigned at = 0; at < count; at++)
        __builtin_prefetch(&entries[indices[at]]);
    for (unsigned at = 0; at < count; at++) {
        cache_prefetch(&slice->controller.cache, entries[indices[at]].note);
        __builtin_prefetch(&entries[entries[indices[at]].next]);
    }
    slice->taken = 0;
}

void l2_slice_begin_quantum(struct l2_slice *slice, const struct worker_context *worker,
                            uint64_t end) {
    slice->outbox = slice->level->replies->mail.outboxes[worker->index];
    slice->counters = worker->counters;
    slice->prefetch_before = clock_ceiling(&slice->level->to_network, end);
    prefetch_backlog(slice);
    prefetch_queued(slice, end);
    mail_drain(slice->level->requests->mail.outboxes[worker->index], slice->index, receive, slice);
}
