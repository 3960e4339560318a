#include "mem/l2_slice.h"

// The peer's requests go first, but if they never let up, as a spin lock's do not, those of the
// slice's own half must still get through.
enum { MOST_OVERTAKES = 64 };

void l2_slice_init(struct l2_slice *slice, const struct l2_level *level, unsigned index,
                   struct l2_slice *peer, struct dram_port *dram) {
    slice->level = level;
    slice->peer = peer;
    slice->dram = dram;
    slice->index = index;
    slice->half = peer ? index % 2 : 0;
    slice->port = EMPTY_PORT;
    controller_init(&slice->controller, &level->rules, level->shape,
                    level->storage + index * cache_bytes(level->shape));
}

void l2_slice_free(struct l2_slice *slice) {
    port_free(&slice->port);
    controller_free(&slice->controller);
    free(slice->peer_requests.items);
    free(slice->peer_replies.items);
    free(slice->atomics.items);
    free(slice->held.items);
    free(slice->far_reads.items);
}

// --- Sending ---

// A resource is taken until `free`: takes no new request until its backlog is within the limit.
static void limit_backlog(struct l2_slice *slice, uint64_t free) {
    if (free > slice->accepts_from + slice->level->backlog)
        slice->accepts_from = free - slice->level->backlog;
}

// Replies have a link of their own, or a half that served many would starve its own requests.
static ALWAYS_INLINE void send_to_peer(struct l2_slice *slice, enum direction direction,
                                       struct packet packet, uint64_t now) {
    const struct l2_level *level = slice->level;
    unsigned sectors = packet.payload % PAYLOAD_MASKED;
    uint64_t *link_free = &slice->link_free[direction];
    *link_free = MAX(*link_free, now) + level->link_cycles[sectors];
    packet.cycle = *link_free + level->link_latency;
    if (direction == REQUESTS) {
        limit_backlog(slice, *link_free);
        *RING_ADD(slice->peer->peer_requests) = packet;
    } else {
        *RING_ADD(slice->peer->peer_replies) = packet;
    }
    slice->counters[packet.launch].l2_link_sectors += sectors;
}

// A `copy` is of the reply just sent, and travels with it.
static ALWAYS_INLINE void send_to_sm(struct l2_slice *slice, struct packet packet, bool copy,
                                     uint64_t now) {
    const struct l2_level *level = slice->level;
    packet.destination = packet.source;
    packet.source = slice->index;
    packet.cycle = clock_ceiling(&level->to_network, now + level->latency);
    if (copy)
        slice->reply_port_free -= level->replies->port_cycles[packet.payload];
    network_send(level->replies, REPLIES, slice->outbox, &slice->reply_port_free, packet,
                 &slice->counters[packet.launch]);
    if (slice->reply_port_free > packet.cycle + level->reply_backlog)
        limit_backlog(
            slice, now + clock_floor(&level->from_network, slice->reply_port_free - packet.cycle));
}

static ALWAYS_INLINE void reply(struct l2_slice *slice, struct packet packet, bool to_peer,
                                uint64_t now) {
    if (packet.kind == PACKET_ATOMIC)
        packet.payload %= PAYLOAD_MASKED;
    else
        packet.payload = packet.kind <= PACKET_FETCH ? count_sectors(packet.sectors) : 0;
    if (to_peer)
        send_to_peer(slice, REPLIES, packet, now);
    else
        send_to_sm(slice, packet, false, now);
}

static ALWAYS_INLINE void send_to_dram(struct l2_slice *slice, uint32_t line, unsigned sectors,
                                       uint32_t miss, unsigned launch, uint64_t now) {
    slice->writes_in_flight += !miss;
    dram_send(slice->level->dram, slice->dram, clock_ceiling(&slice->level->to_dram, now), line,
              sectors, miss, launch, slice->counters);
}

static ALWAYS_INLINE void carry_out(struct l2_slice *slice, const struct outcome *outcome,
                                    const struct lookup *found, unsigned launch, uint64_t now) {
    uint32_t line = found->line;
    if (outcome->miss) {
        struct miss *miss = &slice->controller.misses.items[outcome->miss];
        miss->stamp = (uint32_t)(found->set.header - slice->controller.cache.headers); // its set
        if (miss->kind == MISS_COPY)
            send_to_peer(slice, REQUESTS,
                         (struct packet){.line = line,
                                         .token = outcome->miss,
                                         .kind = PACKET_READ,
                                         .launch = launch,
                                         .sectors = miss->sectors},
                         now);
        else
            send_to_dram(slice, line, miss->sectors, outcome->miss, launch, now);
    }
    if (outcome->evicted.dirty)
        send_to_dram(slice, outcome->evicted.line, outcome->evicted.dirty, 0, launch, now);
    if (outcome->write)
        send_to_dram(slice, line, outcome->write, 0, launch, now);
}

// --- Requests ---

static ALWAYS_INLINE bool write_home(struct l2_slice *slice, const struct packet *packet,
                                     unsigned whole_sectors, struct lookup *found, bool from_peer,
                                     uint64_t now) {
    struct outcome outcome = {0};
    bool was_dirty = found->way != NO_WAY && found->set.ways[found->way].dirty;
    if (!controller_write(&slice->controller, found, packet->sectors, whole_sectors,
                          slice->level->rules.global_writes, &outcome))
        return false;
    carry_out(slice, &outcome, found, packet->launch, now);
    if (found->way == NO_WAY)
        return true;
    if (!was_dirty && slice->level->dirty_ways) {
        struct eviction cleaned =
            cache_clean(&slice->controller.cache, &found->set, slice->level->dirty_ways);
        if (cleaned.dirty)
            send_to_dram(slice, cleaned.line, cleaned.dirty, 0, packet->launch, now);
    }
    bool copied = found->set.ways[found->way].marked;
    found->set.ways[found->way].marked = from_peer && packet->kind == PACKET_WRITE;
    if (copied && !from_peer) {
        send_to_peer(slice, REQUESTS,
                     (struct packet){
                         .line = packet->line, .kind = PACKET_INVALIDATE, .launch = packet->launch},
                     now);
    }
    return true;
}

static NOINLINE void start_atomic(struct l2_slice *slice, struct packet packet, bool from_peer,
                                  uint64_t now) {
    const struct l2_level *level = slice->level;
    struct lookup found = controller_look(&slice->controller, packet.line);
    // The data is at hand even if it found no way, so this write has nothing to fetch or wait for.
    found.valid |= packet.sectors;
    write_home(slice, &packet, packet.sectors, &found, from_peer, now);
    uint64_t start = MAX(now, slice->atomic_free), sectors = count_sectors(packet.sectors);
    uint64_t repeat_ticks = (uint64_t)level->repeat_ticks[packet.detail / DETAIL_FLOATING] *
                            (packet.detail % DETAIL_FLOATING);
    slice->atomic_free =
        start + level->atomic_cycles * sectors + divide_up(repeat_ticks, CYCLE_TICKS);
    limit_backlog(slice, slice->atomic_free);
    packet.cycle = slice->atomic_free + level->atomic_latency;
    *RING_ADD(slice->atomics) = (struct held_request){.packet = packet, .from_peer = from_peer};
    slice->counters[packet.launch].l2_atomic_sectors += sectors;
    slice->counters[packet.launch].l2_atomic_wait_cycles += start - now;
}

// The sectors that a read or an atomic needs are here.
static ALWAYS_INLINE void deliver(struct l2_slice *slice, const struct packet *packet,
                                  struct way *way, bool from_peer, uint64_t now) {
    if (packet->kind > PACKET_FETCH) {
        start_atomic(slice, *packet, from_peer, now);
        return;
    }
    if (from_peer && way)
        way->marked = true;
    reply(slice, *packet, from_peer, now);
}

static ALWAYS_INLINE void count_read(struct counters *counters, const struct packet *packet,
                                     bool from_peer, unsigned hits, unsigned merged) {
    unsigned sectors = count_sectors(packet->sectors);
    if (packet->kind == PACKET_FETCH) {
        counters->l2_fetch_sectors += sectors;
    } else if (packet->kind == PACKET_READ && from_peer) {
        counters->l2_far_read_sectors += sectors;
        counters->l2_far_read_hits += count_sectors(hits | merged);
    } else if (packet->kind == PACKET_READ) {
        counters->l2_read_sectors += sectors;
        counters->l2_read_hits += count_sectors(hits | merged);
        counters->l2_read_merges += count_sectors(merged);
    }
}

// These three return the sectors that passed the data port, or one of these.
enum { MUST_WAIT = -1, HOLDS_PIPELINE = -2 };

static ALWAYS_INLINE int try_read(struct l2_slice *slice, const struct packet *packet,
                                  struct lookup *found, enum miss_kind kind, bool from_peer,
                                  uint64_t now) {
    struct counters *counters = &slice->counters[packet->launch];
    unsigned hits = packet->sectors & found->valid;
    bool hit = controller_hit(&slice->controller, found, packet->sectors);
    if (hit && !(kind == MISS_COPY && RING_COUNT(slice->far_reads))) {
        count_read(counters, packet, from_peer, hits, 0);
        deliver(slice, packet, &found->set.ways[found->way], from_peer, now);
        return (int)count_sectors(hits);
    }
    uint32_t waiter = POOL_TAKE(slice->held);
    struct outcome outcome = {0};
    if (!hit &&
        !controller_miss(&slice->controller, found, packet->sectors, kind, waiter, &outcome)) {
        POOL_GIVE(slice->held, waiter);
        return MUST_WAIT;
    }
    slice->held.items[waiter] =
        (struct held_request){.packet = *packet, .waits = outcome.waits, .from_peer = from_peer};
    if (kind == MISS_COPY && slice->level->far_reads_in_order)
        *RING_ADD(slice->far_reads) = waiter;
    count_read(counters, packet, from_peer, hits, outcome.merged);
    carry_out(slice, &outcome, found, packet->launch, now);
    return (int)count_sectors(hits);
}

static ALWAYS_INLINE int try_write(struct l2_slice *slice, const struct packet *packet,
                                   struct lookup *found, bool from_peer, uint64_t now) {
    bool present = found->way != NO_WAY;
    if (present && found->set.ways[found->way].reserved && slice->level->writes_wait)
        return HOLDS_PIPELINE;
    if (!write_home(slice, packet, packet->detail, found, from_peer, now))
        return MUST_WAIT;
    unsigned sectors = count_sectors(packet->sectors);
    slice->counters[packet->launch].l2_write_sectors += sectors;
    slice->counters[packet->launch].l2_write_hits += present ? sectors : 0;
    reply(slice, *packet, from_peer, now);
    return (int)sectors;
}

// For a line whose home is the peer.
static ALWAYS_INLINE int try_far(struct l2_slice *slice, const struct packet *packet,
                                 struct lookup *found, uint64_t now) {
    if (packet->kind <= PACKET_FETCH)
        return try_read(slice, packet, found, MISS_COPY, false, now);
    if (packet->kind != PACKET_INVALIDATE)
        send_to_peer(slice, REQUESTS, *packet, now);
    if (packet->kind != PACKET_WRITE) {
        if (found->way != NO_WAY)
            cache_drop(&slice->controller.cache, &found->set, found->way);
        return 0;
    }
    // The copy takes the sectors that are written whole.
    struct outcome outcome = {0};
    if (packet->detail && slice->level->rules.global_writes != WRITE_EVICT)
        controller_keep(&slice->controller, found, packet->detail, &outcome.evicted);
    carry_out(slice, &outcome, found, packet->launch, now);
    return (int)count_sectors(packet->sectors);
}

// Returns whether the request went through the pipeline; if not, its side stops.
static ALWAYS_INLINE bool try_request(struct l2_slice *slice, const struct packet *packet,
                                      uint32_t set, bool from_peer, uint64_t now) {
    const struct l2_level *level = slice->level;
    struct stop *stop = from_peer ? &slice->peer_stop : &slice->network_stop;
    int sectors = MUST_WAIT;
    if (slice->writes_in_flight < level->pending_writes) {
        struct lookup found = controller_look_in(&slice->controller, set, packet->line);
        if (address_map_home(level->map, slice->index, packet->line) != slice->half)
            sectors = try_far(slice, packet, &found, now);
        else if (packet->kind == PACKET_WRITE)
            sectors = try_write(slice, packet, &found, from_peer, now);
        else
            sectors = try_read(slice, packet, &found, MISS_CACHED, from_peer, now);
    }
    if (sectors < 0) {
        *stop =
            (struct stop){true, true, sectors == HOLDS_PIPELINE, stop->stopped ? stop->since : now};
        return false;
    }
    struct counters *counters = &slice->counters[packet->launch];
    counters->l2_lookups++;
    counters->l2_stall_cycles += stop->stopped ? now - stop->since : 0;
    stop->stopped = stop->holds_pipeline = false;
    // A lookup that moves no data can be made while the request before it holds the data port.
    uint32_t ticks =
        slice->port_ticks + (!sectors && slice->tags_idle ? 0 : level->port_ticks[sectors]);
    slice->tags_idle = level->port_ticks[sectors] >= level->overlap_ticks;
    slice->port_ticks = ticks % CYCLE_TICKS;
    slice->pipeline_free = now + ticks / CYCLE_TICKS;
    slice->accepts_from = MAX(slice->accepts_from, slice->pipeline_free);
    return true;
}

// Two SMs' writes to a part of one sector, such as a flag, become one if they queue together: the
// second takes no time and goes no further.
static ALWAYS_INLINE bool merge_write(struct l2_slice *slice, const struct packet *packet,
                                      uint64_t taken_cycle, uint64_t now) {
    struct packet *last = &slice->unmerged_write;
    if (packet->kind != PACKET_WRITE || packet->payload != (PAYLOAD_MASKED | 1) ||
        !slice->level->merges_writes)
        return false;
    if (packet->line != last->line || packet->sectors != last->sectors ||
        packet->source == last->source || packet->cycle > last->cycle) {
        *last = *packet;
        last->cycle = taken_cycle;
        return false;
    }
    last->sectors = 0;
    slice->port.free = taken_cycle;
    slice->counters[packet->launch].l2_write_sectors++;
    slice->counters[packet->launch].l2_write_hits++;
    reply(slice, *packet, false, now);
    return true;
}

// The reply to a read that hit also serves another SM's like read, if that was queued just behind.
static ALWAYS_INLINE void merge_read(struct l2_slice *slice, const struct packet *served,
                                     uint64_t taken_cycle, uint64_t now) {
    const struct packet *next = port_peek(&slice->port, taken_cycle);
    if (!next || next->line != served->line || next->sectors != served->sectors ||
        next->kind != served->kind || next->source == served->source)
        return;
    struct packet packet =
        port_take(&slice->port, slice->level->requests, REQUESTS, taken_cycle, slice->counters)
            ->packet;
    count_read(&slice->counters[packet.launch], &packet, false, packet.sectors, 0);
    packet.payload = count_sectors(packet.sectors);
    send_to_sm(slice, packet, true, now);
}

// The port has a buffer of one packet, so it goes on while the pipeline serves the peer.
static NOINLINE void take_from_network(struct l2_slice *slice, uint64_t now) {
    const struct l2_level *level = slice->level;
    const struct calendar_entry *entry = &slice->stopped_request;
    uint64_t cycle = 0, reply_port_free = slice->reply_port_free;
    if (!slice->network_stop.stopped) {
        slice->taken++;
        uint64_t accepted = clock_floor(&level->to_network, slice->accepts_from);
        cycle = MAX(port_next(&slice->port), accepted);
        uint64_t port_free = slice->port.free;
        entry = port_take(&slice->port, level->requests, REQUESTS, cycle, slice->counters);
        port_free = MAX(port_free, entry->packet.cycle) + slice->port.free - cycle;
        slice->port.free = MAX(port_free, cycle);
        if (merge_write(slice, &entry->packet, cycle, now))
            return;
    }
    if (!try_request(slice, &entry->packet, entry->note, false, now)) {
        slice->stopped_request = *entry;
        return;
    }
    // The slice reads its port by its own clock, which only a long packet can show.
    unsigned read_cycles = level->requests->port_cycles[entry->packet.payload];
    if (read_cycles > 1) {
        uint64_t arrival = clock_ceiling(&level->from_network, entry->packet.cycle);
        slice->request_port_free = MAX(MAX(slice->request_port_free, arrival) + read_cycles, now);
        slice->accepts_from = MAX(slice->accepts_from, slice->request_port_free);
    } else {
        slice->request_port_free = now + 1;
    }
    if (entry->packet.kind <= PACKET_FETCH && slice->reply_port_free != reply_port_free &&
        level->merges_reads)
        merge_read(slice, &entry->packet, cycle, now);
}

static NOINLINE void take_from_peer(struct l2_slice *slice, uint64_t now) {
    const struct packet *packet = RING_FIRST(slice->peer_requests);
    if (try_request(slice, packet, controller_set_of(&slice->controller, packet->line), true, now))
        slice->peer_requests.head++;
}

// --- Completions ---

// If `in_order`, the reads that it completes are left in far_reads.
static ALWAYS_INLINE void fill(struct l2_slice *slice, uint32_t index, unsigned launch,
                               bool in_order, uint64_t now) {
    struct way *way;
    struct eviction evicted;
    struct miss miss = controller_fill(&slice->controller, index, &way, &evicted);
    if (way && slice->level->fills_are_uses) {
        struct cache_set set = cache_view(&slice->controller.cache, miss.stamp);
        cache_hit(&slice->controller.cache, &set, (int)(way - set.ways));
    }
    if (evicted.dirty)
        send_to_dram(slice, evicted.line, evicted.dirty, 0, launch, now);
    for (uint32_t waiter; (waiter = controller_next_waiter(&slice->controller, &miss));) {
        struct held_request *held = &slice->held.items[waiter];
        if (--held->waits || in_order)
            continue;
        deliver(slice, &held->packet, way, held->from_peer, now);
        POOL_GIVE(slice->held, waiter);
    }
}

static NOINLINE void complete_from_dram(struct l2_slice *slice, uint64_t now) {
    const struct dram_done *done = RING_TAKE(slice->dram->done);
    if (done->token)
        fill(slice, done->token, done->launch, false, now);
    else
        slice->writes_in_flight--;
}

static NOINLINE void complete_from_peer(struct l2_slice *slice, uint64_t now) {
    const struct packet *packet = RING_TAKE(slice->peer_replies);
    if (packet->kind != PACKET_READ) {
        reply(slice, *packet, false, now);
        return;
    }
    fill(slice, packet->token, packet->launch, slice->level->far_reads_in_order, now);
    while (RING_COUNT(slice->far_reads) &&
           !slice->held.items[*RING_FIRST(slice->far_reads)].waits) {
        uint32_t waiter = *RING_TAKE(slice->far_reads);
        reply(slice, slice->held.items[waiter].packet, false, now);
        POOL_GIVE(slice->held, waiter);
    }
}

static NOINLINE void complete_atomic(struct l2_slice *slice, uint64_t now) {
    const struct held_request *atomic = RING_TAKE(slice->atomics);
    reply(slice, atomic->packet, atomic->from_peer, now);
}

// --- The order of events ---

#define FIRST_CYCLE(ring, member) (RING_COUNT(ring) ? RING_FIRST(ring)->member : NEVER)

// When each source next has something, whether or not the pipeline can take it.
struct agenda {
    uint64_t dram, peer_reply, peer_request, network;
};

static ALWAYS_INLINE uint64_t next_from_peer(const struct l2_slice *slice) {
    return slice->peer_stop.waiting ? NEVER : FIRST_CYCLE(slice->peer_requests, cycle);
}

static ALWAYS_INLINE uint64_t next_from_network(const struct l2_slice *slice) {
    if (slice->network_stop.stopped)
        return slice->network_stop.waiting ? NEVER : 0;
    return clock_ceiling_event(&slice->level->from_network, port_next(&slice->port));
}

// The stopped requests are tried again.
static ALWAYS_INLINE void resume(struct l2_slice *slice, struct agenda *next, uint64_t now) {
    if (!slice->network_stop.waiting && !slice->peer_stop.waiting)
        return;
    slice->network_stop.waiting = slice->peer_stop.waiting = false;
    slice->pipeline_free = MAX(slice->pipeline_free, now);
    slice->accepts_from = MAX(slice->accepts_from, now);
    next->peer_request = next_from_peer(slice);
    next->network = next_from_network(slice);
}

uint64_t l2_slice_run(struct l2_slice *slice, uint64_t end, uint64_t *events) {
    struct agenda next = {FIRST_CYCLE(slice->dram->done, cycle),
                          FIRST_CYCLE(slice->peer_replies, cycle), next_from_peer(slice),
                          next_from_network(slice)};
    for (;; ++*events) {
        uint64_t atomic = FIRST_CYCLE(slice->atomics, packet.cycle);
        uint64_t peer_request = MAX(next.peer_request, slice->pipeline_free);
        uint64_t network = MAX(next.network, slice->accepts_from);
        if (UNLIKELY(slice->peer_stop.holds_pipeline))
            network = NEVER;
        else if (UNLIKELY(slice->network_stop.holds_pipeline ||
                          (slice->overtakes >= MOST_OVERTAKES && network != NEVER)))
            peer_request = NEVER;
        uint64_t completion = MIN(next.dram, MIN(next.peer_reply, atomic));
        uint64_t now = MIN(completion, MIN(peer_request, network));
        if (now >= end)
            return now;
        if (now == next.dram) {
            complete_from_dram(slice, now);
            next.dram = FIRST_CYCLE(slice->dram->done, cycle);
            resume(slice, &next, now);
        } else if (now == next.peer_reply) {
            complete_from_peer(slice, now);
            next.peer_reply = FIRST_CYCLE(slice->peer_replies, cycle);
            resume(slice, &next, now);
        } else if (now == atomic) {
            complete_atomic(slice, now);
        } else if (now == peer_request) {
            take_from_peer(slice, now);
            slice->overtakes += slice->network_stop.stopped || next.network <= now;
            next.peer_request = next_from_peer(slice);
        } else {
            take_from_network(slice, now);
            slice->overtakes *= slice->network_stop.stopped;
            next.network = next_from_network(slice);
        }
    }
}

void l2_slice_note_copy(struct l2_slice *slice, uint32_t line, enum copy_kind kind) {
    const struct l2_level *level = slice->level;
    struct lookup found = controller_look(&slice->controller, line);
    bool present = found.way != NO_WAY;
    struct eviction evicted;
    if (!controller_keep(&slice->controller, &found, ALL_SECTORS, &evicted) || kind == COPY_READ)
        return;
    if (kind == COPY_FROM_HOST && level->copies_evict_first && !present)
        level->shape->replacement.expend(&found.set, found.way);
    struct way *way = &found.set.ways[found.way];
    way->dirty = level->rules.global_writes == WRITE_BACK ? ALL_SECTORS : 0;
    if (level->dirty_ways)
        cache_clean(&slice->controller.cache, &found.set, level->dirty_ways);
    if (way->marked) {
        way->marked = false;
        struct lookup copy = controller_look(&slice->peer->controller, line);
        if (copy.way != NO_WAY)
            cache_drop(&slice->peer->controller.cache, &copy.set, copy.way);
    }
}
