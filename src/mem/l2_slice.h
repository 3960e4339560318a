// An L2 slice. It belongs to its memory partition. Times are L2 cycles.
//
// Requests from the network, and from the slice's peer in the other half, share one pipeline, which
// takes them in order. One that lacks an MSHR, a way or a write slot stops those behind it from the
// same side, and a write that waits for its line stops both sides. Fills have a port of their own.
// Atomics queue for a unit beside the pipeline.
//
// In a split L2 a line's values live in its home slice. The peer forwards writes and atomics to the
// home, and keeps a copy of what it reads and writes. The home marks such lines, and when one is
// written from its own side it tells the peer to drop the copy.
#pragma once

#include "mem/address_map.h"
#include "mem/controller.h"
#include "mem/dram/channel.h"
#include "mem/hierarchy.h"
#include "noc/port.h"

// What all slices have in common.
struct l2_level {
    struct controller_rules rules;
    const struct cache_shape *shape; // &only_shape, or NULL if there is no L2
    const struct network *requests, *replies;
    const struct address_map *map;
    const struct dram_device *dram;
    uint32_t latency, link_latency, dram_latency, atomic_cycles, atomic_latency;
    uint32_t repeat_ticks[2]; // of an atomic's further update: integer, then floating
    uint32_t dirty_ways;
    uint32_t overlap_ticks; // at the data port, from which a further lookup fits in
    uint32_t pending_writes, backlog, reply_backlog; // the last in network cycles
    uint32_t port_ticks[LINE_SECTORS + 1];           // these two by sectors
    uint8_t link_cycles[LINE_SECTORS + 1];
    bool copies_evict_first, fills_are_uses, writes_wait, far_reads_in_order, merges_writes,
        merges_reads;
    struct clock_ratio from_sm, to_sm, from_network, to_network, to_dram, from_dram;
    struct clock_ratio sm_to_dram, dram_to_sm;
    char *storage; // for each slice in turn
    struct cache_shape only_shape;
};

// The caller has set `requests`, `replies`, `map` and `dram`, and then provides the storage.
bool l2_level_init(struct l2_level *level, const struct config *config, struct error *error);

// A request that waits for fills.
struct held_request {
    struct packet packet;
    uint8_t waits;
    bool from_peer;
};

typedef RING(struct packet) packet_ring;

struct l2_slice {
    const struct l2_level *level;
    struct l2_slice *peer; // NULL if the L2 is not split
    struct dram_port *dram;
    unsigned index, half;
    struct outbox *outbox; // these two are those of the worker that is running it
    struct counters *counters;

    uint64_t pipeline_free, accepts_from; // the second also waits for backlogs to shrink
    uint64_t link_free[2];                // by direction
    uint64_t atomic_free, request_port_free, reply_port_free;
    uint32_t writes_in_flight;
    uint32_t overtakes;  // of the network's first request, by the peer's
    uint32_t port_ticks; // that the data port is behind, less than a cycle
    bool tags_idle;      // for a cycle of the last request's time at the data port
    // These two only guide the host's prefetching.
    uint32_t taken;           // from the port, in this quantum
    uint64_t prefetch_before; // network cycle

    // Each side's first request, if it was stopped, and since when. It is tried after each fill.
    struct stop {
        bool waiting, stopped;
        bool holds_pipeline; // so that the other side stops too
        uint64_t since;
    } network_stop, peer_stop;
    struct calendar_entry stopped_request;
    struct packet unmerged_write; // its cycle is the one in which it left the port

    struct port port;
    packet_ring peer_requests, peer_replies;
    RING(struct held_request) atomics;
    POOL(struct held_request) held;
    RING(uint32_t) far_reads; // of those held, the ones that are answered in order
    struct controller controller;
};

// `slice` starts as all zeros.
void l2_slice_init(struct l2_slice *slice, const struct l2_level *level, unsigned index,
                   struct l2_slice *peer, struct dram_port *dram);
void l2_slice_free(struct l2_slice *slice);

// Takes in its mail, and names the worker for the calls that follow.
void l2_slice_begin_quantum(struct l2_slice *slice, const struct worker_context *worker,
                            uint64_t end);
// Does all its work before `end`, for which it needs all that reaches it before then. Returns the
// cycle of its next event, as far as it knows, and adds the events done to *events.
uint64_t l2_slice_run(struct l2_slice *slice, uint64_t end, uint64_t *events);

static inline uint64_t l2_slice_next_event(struct l2_slice *slice) {
    uint64_t events = 0;
    return l2_slice_run(slice, 0, &events);
}

// A copy or fill used a line whose home this is.
void l2_slice_note_copy(struct l2_slice *slice, uint32_t line, enum copy_kind kind);
