// A request's lines are looked up when it is submitted, and given the time at which the pipeline
// will reach it. Only lines behind one that lacks an MSHR, a way or a write slot are queued in
// fact.
#include "base/ring.h"
#include "mem/l1_pipeline.h"
#include "noc/port.h"

// A request that is not complete.
struct pending {
    uint64_t cycle; // the latest of its parts so far
    uint32_t parts; // lines not yet looked up, and replies awaited
    uint32_t token;
    uint32_t latency; // from a lookup or a reply to the result
};

struct queued_line {
    uint32_t line, pending;
    uint8_t sectors, full_sectors, operations, operation, launch;
    bool bypass, floating;
};

struct l1_state {
    struct l1 times;
    const struct l1_level *level;
    struct outbox *outbox; // these two are those of the worker that is running the SM
    struct counters *counters;
    struct controller controller;
    uint32_t writes_in_flight;
    struct write_buffer write_buffer;
    unsigned sm;
    RING(struct queued_line) stopped;
    POOL(struct pending) pending;
    uint64_t request_port_free; // network cycle
    uint64_t stopped_since;
    l1_completion *complete;
    void *owner;
    struct gpc_share share;
    struct port port;
};

static struct l1_state *state_of(struct l1 *l1) {
    return CONTAINER_OF(l1, struct l1_state, times);
}

struct l1 *l1_create(const struct l1_level *level, unsigned sm) {
    struct l1_state *state = allocate_aligned(1, sizeof *state);
    state->times = (struct l1){.next_event = NEVER, .queue_room = level->queue};
    state->level = level;
    state->sm = sm;
    state->port = EMPTY_PORT;
    controller_init(&state->controller, &level->rules, l1_level_shape(level, 0),
                    level->storage + sm * level->storage_bytes);
    return &state->times;
}

void l1_destroy(struct l1 *l1) {
    if (!l1)
        return;
    struct l1_state *state = state_of(l1);
    controller_free(&state->controller);
    port_free(&state->port);
    free(state->stopped.items);
    free(state->pending.items);
    free(state);
}

void l1_attach(struct l1 *l1, l1_completion *complete, void *owner) {
    state_of(l1)->complete = complete;
    state_of(l1)->owner = owner;
}

static struct host_bytes host_bytes_of(const void *start, size_t bytes) {
    return start ? (struct host_bytes){start, (const char *)start + bytes} : (struct host_bytes){0};
}

// All of a pool, unless little of it is in use.
#define BUSY_POOL_BYTES(pool) \
    host_bytes_of((pool).items, 4 * (pool).free_count < 3 * (pool).capacity \
                                    ? (pool).capacity * sizeof *(pool).items \
                                    : 0)

void l1_host_parts(const struct l1 *l1, struct host_bytes parts[L1_HOST_PARTS]) {
    const struct l1_state *state = state_of((struct l1 *)l1);
    const struct controller *controller = &state->controller;
    parts[0] = BUSY_POOL_BYTES(controller->links);
    parts[1] = BUSY_POOL_BYTES(state->pending);
    parts[2] = host_bytes_of(controller->cache.sets, cache_bytes(controller->cache.shape));
    parts[3] = BUSY_POOL_BYTES(controller->misses);
}

void l1_invalidate(struct l1 *l1) {
    cache_invalidate(&state_of(l1)->controller.cache);
}

void l1_set_carve_out(struct l1 *l1, uint64_t shared_bytes) {
    struct controller *controller = &state_of(l1)->controller;
    const struct cache_shape *shape = l1_level_shape(state_of(l1)->level, shared_bytes);
    if (shape != controller->cache.shape)
        controller_reshape(controller, shape);
}

static ALWAYS_INLINE void note_next_reply(struct l1_state *state) {
    state->times.next_event =
        clock_ceiling_event(&state->level->replies->to_sm, port_next(&state->port));
}

// What replies will need is prefetched in two steps: their MSHRs, then what those lead to.
struct intake {
    struct l1_state *state;
    unsigned fill_count;
    const struct miss *fills[128];
};

static ALWAYS_INLINE void receive(void *receiver, const struct packet *packet) {
    struct intake *intake = receiver;
    struct l1_state *state = intake->state;
    if (packet->kind > PACKET_FETCH)
        __builtin_prefetch(&state->pending.items[packet->token]);
    else if (intake->fill_count < COUNT_OF(intake->fills))
        __builtin_prefetch(intake->fills[intake->fill_count++] =
                               &state->controller.misses.items[packet->token]);
    port_receive(&state->port, packet);
}

void l1_begin_quantum(struct l1 *l1, const struct worker_context *worker) {
    struct l1_state *state = state_of(l1);
    state->outbox = state->level->requests->mail.outboxes[worker->index];
    state->counters = worker->counters;
    struct intake intake;
    intake.state = state;
    intake.fill_count = 0;
    mail_drain(state->level->replies->mail.outboxes[worker->index], state->sm, receive, &intake);
    for (unsigned at = 0; at < intake.fill_count; at++) {
        __builtin_prefetch(state->controller.cache.sets + intake.fills[at]->way_offset);
        __builtin_prefetch(&state->pending.items[intake.fills[at]->waiter]);
    }
    note_next_reply(state);
}

// --- Sending ---

// The caller gives the packet's line as the SM knows it, and its cycle by the SM's clock.
static ALWAYS_INLINE void send_packet(struct l1_state *state, struct packet packet) {
    const struct l1_level *level = state->level;
    struct line_place place = address_map_place(level->map, packet.line);
    packet.cycle = clock_ceiling(&level->requests->from_sm, packet.cycle);
    packet.line = place.line;
    packet.source = state->sm;
    packet.destination = place.slice + address_map_near(level->map, state->sm);
    network_send(level->requests, REQUESTS, state->outbox, &state->request_port_free, packet,
                 &state->counters[packet.launch]);
}

// For stores and atomics, which are acknowledged to `pending`, if that is not 0.
static ALWAYS_INLINE void send_update(struct l1_state *state, enum packet_kind kind, uint32_t line,
                                      unsigned sectors, unsigned detail, bool masked,
                                      uint32_t pending, unsigned launch, uint64_t cycle) {
    unsigned payload = count_sectors(sectors) | (masked ? PAYLOAD_MASKED : 0);
    if (kind != PACKET_WRITE) { // each further update of an address takes the port again
        const struct network *network = state->level->requests;
        state->request_port_free =
            MAX(state->request_port_free, clock_ceiling(&network->from_sm, cycle)) +
            (uint64_t)(detail % DETAIL_FLOATING) * network->port_cycles[payload];
    }
    state->writes_in_flight++;
    write_buffer_send(&state->write_buffer, count_sectors(sectors));
    send_packet(state, (struct packet){.cycle = cycle,
                                       .line = line,
                                       .token = pending,
                                       .kind = kind,
                                       .launch = launch,
                                       .sectors = sectors,
                                       .payload = payload,
                                       .detail = detail});
}

static NOINLINE void write_back(struct l1_state *state, struct eviction evicted, unsigned launch,
                                uint64_t cycle) {
    state->counters[launch].l1_writeback_sectors += count_sectors(evicted.dirty);
    send_update(state, PACKET_WRITE, evicted.line, evicted.dirty, evicted.dirty, false, 0, launch,
                cycle);
}

// Returns the number of replies for which the line's request must wait.
static ALWAYS_INLINE unsigned carry_out(struct l1_state *state, const struct queued_line *access,
                                        const struct outcome *outcome, uint64_t cycle) {
    if (outcome->miss) {
        struct miss *miss = &state->controller.misses.items[outcome->miss];
        miss->stamp = (uint32_t)cycle;
        send_packet(state, (struct packet){.cycle = cycle,
                                           .line = access->line,
                                           .token = outcome->miss,
                                           .kind = access->operation == L1_FETCH ? PACKET_FETCH
                                                                                 : PACKET_READ,
                                           .launch = access->launch,
                                           .sectors = miss->sectors});
    }
    if (UNLIKELY(outcome->evicted.dirty))
        write_back(state, outcome->evicted, access->launch, cycle);
    if (outcome->write) {
        unsigned whole = access->full_sectors | (outcome->write & ~access->sectors);
        send_update(state, PACKET_WRITE, access->line, outcome->write, whole,
                    whole != outcome->write, access->pending, access->launch, cycle);
    }
    return outcome->waits + (outcome->write != 0);
}

// --- Looking up ---

static ALWAYS_INLINE void count_read(struct counters *counters, enum l1_operation operation,
                                     unsigned sectors, unsigned hits, unsigned merges) {
    if (LIKELY(operation == L1_LOAD)) {
        counters->l1_load_sectors += sectors;
        counters->l1_load_hits += hits;
        counters->l1_load_merges += merges;
    } else if (operation == L1_LOCAL_LOAD) {
        counters->l1_local_load_sectors += sectors;
        counters->l1_local_load_hits += hits;
    } else if (operation == L1_TEXTURE) {
        counters->l1_texture_sectors += sectors;
        counters->l1_texture_hits += hits;
    }
}

// These three return the number of replies to wait for, or -1 if the line must wait.

static ALWAYS_INLINE int try_read(struct l1_state *state, const struct queued_line *access,
                                  struct lookup *found, uint64_t cycle) {
    struct outcome outcome = {0};
    unsigned present = access->sectors & found->valid;
    if (!controller_hit(&state->controller, found, access->sectors) &&
        !controller_miss(&state->controller, found, access->sectors,
                         access->bypass ? MISS_BYPASS : MISS_CACHED,
                         access->operation == L1_PREFETCH ? 0 : access->pending, &outcome))
        return -1;
    count_read(&state->counters[access->launch], access->operation, count_sectors(access->sectors),
               count_sectors(present | outcome.merged), count_sectors(outcome.merged));
    return (int)carry_out(state, access, &outcome, cycle);
}

static ALWAYS_INLINE int try_write(struct l1_state *state, const struct queued_line *access,
                                   struct lookup *found, uint64_t cycle) {
    const struct l1_level *level = state->level;
    struct counters *counters = &state->counters[access->launch];
    bool local = access->operation == L1_LOCAL_STORE;
    enum write_policy policy = local                 ? level->rules.local_writes
                               : level->cache_global ? level->rules.global_writes
                                                     : WRITE_EVICT;
    struct outcome outcome = {0};
    if (!controller_write(&state->controller, found, access->sectors, access->full_sectors,
                          access->bypass ? WRITE_EVICT : policy, &outcome))
        return -1;
    *(local ? &counters->l1_local_store_sectors : &counters->l1_store_sectors) +=
        count_sectors(access->sectors);
    counters->l1_store_hits += local ? 0 : count_sectors(access->sectors & found->valid);
    return (int)carry_out(state, access, &outcome, cycle);
}

// The L1's copy of the line is stale from here on.
static ALWAYS_INLINE int try_atomic(struct l1_state *state, const struct queued_line *access,
                                    struct lookup *found, uint64_t cycle) {
    if (found->way != NO_WAY) {
        struct eviction evicted = {.line = access->line,
                                   .dirty = found->set.ways[found->way].dirty};
        if (evicted.dirty)
            write_back(state, evicted, access->launch, cycle);
        cache_drop(&state->controller.cache, &found->set, found->way);
    }
    state->counters[access->launch].l1_atomic_sectors += count_sectors(access->sectors);
    // A lone operand travels with its address.
    bool masked = access->full_sectors || count_sectors(access->sectors) > 1;
    send_update(state, access->operation == L1_ATOMIC ? PACKET_ATOMIC : PACKET_REDUCTION,
                access->line, access->sectors,
                MAX(access->operations, 1) - 1 + (access->floating ? DETAIL_FLOATING : 0), masked,
                access->pending, access->launch, cycle);
    return 1;
}

static ALWAYS_INLINE bool reads(enum l1_operation operation) {
    return bit(operation) &
           (bit(L1_LOAD) | bit(L1_PREFETCH) | bit(L1_TEXTURE) | bit(L1_LOCAL_LOAD) | bit(L1_FETCH));
}

static ALWAYS_INLINE struct lookup look_up(struct l1_state *state,
                                           const struct queued_line *access) {
    if (UNLIKELY(access->bypass && reads(access->operation)))
        return (struct lookup){.line = access->line, .way = NO_WAY};
    return controller_look(&state->controller, access->line);
}

// Takes a line through the pipeline, unless it must wait. Its request is left one part short if
// the line needs no reply.
static ALWAYS_INLINE bool try_line(struct l1_state *state, const struct queued_line *access,
                                   struct lookup *found, uint64_t cycle) {
    if (state->writes_in_flight >= state->level->pending_writes ||
        (!reads(access->operation) &&
         write_buffer_is_full(&state->level->write_buffer, &state->write_buffer)))
        return false;
    int replies = reads(access->operation) ? try_read(state, access, found, cycle)
                  : access->operation == L1_STORE || access->operation == L1_LOCAL_STORE
                      ? try_write(state, access, found, cycle)
                      : try_atomic(state, access, found, cycle);
    if (replies < 0)
        return false;
    state->counters[access->launch].l1_lookups++;
    state->pending.items[access->pending].parts += replies - 1;
    return true;
}

// Once a line needs more than a hit, its request has a record.
static ALWAYS_INLINE uint64_t submit(struct l1_state *state, struct l1_request request,
                                     uint64_t now) {
    struct passage passage = enter_pipeline(&state->times, state->level, &request, now);
    struct counters *counters = &state->counters[request.launch];
    for (uint32_t at = 1; at < request.line_count; at++)
        cache_prefetch(
            &state->controller.cache,
            controller_set_of(&state->controller, physical_line(request.lines[at].line)));
    uint32_t index = 0;
    for (uint32_t at = 0; at < request.line_count; at++) {
        const struct line_access *line = &request.lines[at];
        struct queued_line access = {.line = physical_line(line->line),
                                     .sectors = line->sectors,
                                     .full_sectors = line->full_sectors,
                                     .operations = line->operations,
                                     .operation = request.operation,
                                     .launch = request.launch,
                                     .bypass = request.bypass,
                                     .floating = request.floating};
        bool flowing = !RING_COUNT(state->stopped);
        struct lookup found = flowing ? look_up(state, &access) : (struct lookup){0};
        if (reads(request.operation) &&
            controller_hit(&state->controller, &found, access.sectors)) {
            counters->l1_lookups++;
            count_read(counters, request.operation, count_sectors(access.sectors),
                       count_sectors(access.sectors), 0);
            continue;
        }
        if (!index) {
            index = POOL_TAKE(state->pending);
            state->pending.items[index] = (struct pending){
                .cycle = passage.result, .token = request.token, .latency = passage.latency};
        }
        access.pending = index;
        state->pending.items[index].parts++;
        if (flowing && try_line(state, &access, &found, passage.start))
            continue;
        state->stopped_since = flowing ? passage.start : state->stopped_since;
        *RING_ADD(state->stopped) = access;
        state->times.queue_room--;
    }
    if (index && state->pending.items[index].parts)
        return NEVER;
    if (index)
        POOL_GIVE(state->pending, index);
    return passage.result;
}

// Copies of submit() for the commonest requests, in which most of its choices are made.
static ALWAYS_INLINE struct l1_request plain(const struct l1_request *request,
                                             enum l1_operation operation, uint32_t line_count) {
    return (struct l1_request){.operation = operation,
                               .launch = request->launch,
                               .token = request->token,
                               .line_count = line_count,
                               .lines = request->lines};
}

static NOINLINE uint64_t submit_one_load(struct l1_state *state, const struct l1_request *request,
                                         uint64_t now) {
    return submit(state, plain(request, L1_LOAD, 1), now);
}

static NOINLINE uint64_t submit_loads(struct l1_state *state, const struct l1_request *request,
                                      uint64_t now) {
    return submit(state, plain(request, L1_LOAD, request->line_count), now);
}

static NOINLINE uint64_t submit_stores(struct l1_state *state, const struct l1_request *request,
                                       uint64_t now) {
    return submit(state, plain(request, L1_STORE, request->line_count), now);
}

static NOINLINE uint64_t submit_any(struct l1_state *state, const struct l1_request *request,
                                    uint64_t now) {
    struct l1_request actual = *request;
    actual.bypass |= actual.operation == L1_FETCH ||
                     (actual.operation == L1_LOAD && !state->level->cache_global);
    return submit(state, actual, now);
}

uint64_t l1_submit(struct l1 *l1, const struct l1_request *request, uint64_t now) {
    struct l1_state *state = state_of(l1);
    if (request->operation == L1_LOAD && !request->bypass && state->level->cache_global)
        return request->line_count == 1 ? submit_one_load(state, request, now)
                                        : submit_loads(state, request, now);
    if (request->operation == L1_STORE && !request->bypass)
        return submit_stores(state, request, now);
    return submit_any(state, request, now);
}

// --- Replies ---

static ALWAYS_INLINE void finish_if_done(struct l1_state *state, uint32_t index) {
    struct pending *pending = &state->pending.items[index];
    if (pending->parts)
        return;
    POOL_GIVE(state->pending, index);
    state->complete(state->owner, pending->token, pending->cycle);
}

static ALWAYS_INLINE void answer(struct l1_state *state, uint32_t index, bool with_data,
                                 unsigned slice, uint64_t now) {
    struct pending *pending = &state->pending.items[index];
    uint64_t cycle = with_data ? now + pending->latency + state->level->slice_cycles[slice] : now;
    pending->cycle = MAX(pending->cycle, cycle);
    pending->parts--;
    finish_if_done(state, index);
}

static ALWAYS_INLINE void fill(struct l1_state *state, const struct packet *packet, uint64_t now) {
    struct way *way;
    struct eviction evicted;
    struct miss miss = controller_fill(&state->controller, packet->token, &way, &evicted);
    if (UNLIKELY(evicted.dirty))
        write_back(state, evicted, packet->launch, now);
    struct counters *counters = &state->counters[packet->launch];
    uint32_t latency = (uint32_t)now - miss.stamp;
    counters->l1_fill_sectors += packet->payload;
    counters->l1_misses++;
    counters->l1_miss_cycles += latency;
    histogram_add(counters->l1_miss_latency, latency);
    for (uint32_t waiter; (waiter = controller_next_waiter(&state->controller, &miss));)
        answer(state, waiter, true, packet->source, now);
}

static NOINLINE void resume(struct l1_state *state, uint64_t now) {
    uint64_t cycle = MAX(now, state->stopped_since);
    while (RING_COUNT(state->stopped)) {
        struct queued_line access = *RING_FIRST(state->stopped);
        struct lookup found = look_up(state, &access);
        if (!try_line(state, &access, &found, cycle))
            return;
        struct pending *pending = &state->pending.items[access.pending];
        pending->cycle = MAX(pending->cycle, cycle + pending->latency);
        state->counters[access.launch].l1_stall_cycles += cycle - state->stopped_since;
        state->stopped_since = cycle;
        state->stopped.head++;
        state->times.queue_room++;
        finish_if_done(state, access.pending);
    }
}

void l1_advance(struct l1 *l1, uint64_t now) {
    struct l1_state *state = state_of(l1);
    if (l1->next_event > now)
        return;
    do {
        uint64_t cycle = port_next(&state->port);
        const struct packet *packet =
            &port_take(&state->port, state->level->replies, REPLIES, cycle, state->counters)
                 ->packet;
        if (packet->payload) {
            uint64_t share_free = gpc_take(&state->level->gpc_ports, &state->share, state->sm,
                                           packet->payload, cycle);
            state->port.free = MAX(state->port.free, share_free);
        }
        note_next_reply(state);
        if (packet->kind <= PACKET_FETCH) {
            fill(state, packet, now);
        } else {
            state->writes_in_flight--;
            write_buffer_acknowledge(&state->level->write_buffer, &state->write_buffer,
                                     count_sectors(packet->sectors), now);
            if (packet->token)
                answer(state, packet->token, packet->kind == PACKET_ATOMIC, packet->source, now);
        }
    } while (l1->next_event <= now);
    if (RING_COUNT(state->stopped))
        resume(state, now);
}
