#include "mem/dram/channel.h"

enum { BANK_BITS = 6 };

static uint64_t round_start(const struct dram_channel *channel, uint64_t round) {
    uint64_t planned = round * channel->device->refi - channel->refresh_lead;
    return planned + ((hash_mix(planned) >> 32) * (channel->device->refresh_jitter + 1) >> 32);
}

void dram_init(struct dram_channel *channel, const struct dram_device *device,
               struct dram_port *ports, unsigned port_count, struct clock_ratio to_l2,
               uint32_t return_latency, uint32_t refresh_lead) {
    channel->device = device;
    channel->ports = ports;
    channel->port_count = port_count;
    channel->to_l2 = to_l2;
    channel->return_latency = return_latency;
    channel->refresh_lead = refresh_lead;
    channel->refresh_round = 1;
    channel->refresh_due = device->refi ? round_start(channel, 1) : NEVER;
    channel->to_close.next = channel->to_open.next = channel->opening.next = NEVER;
}

void dram_free(struct dram_channel *channel) {
    for (unsigned port = 0; port < channel->port_count; port++) {
        free(channel->ports[port].requests.items);
        free(channel->ports[port].done.items);
    }
    free(channel->requests.items);
}

static void observe(const struct dram_channel *channel, enum dram_command command, unsigned bank,
                    uint64_t cycle) {
    if (UNLIKELY(channel->observe))
        channel->observe(channel->observer_context, command, bank, channel->banks[bank].row, cycle);
}

static uint64_t *timer_at(struct bank_timers *timers, uint32_t position) {
    return &timers->entries[position % DRAM_MAX_BANKS];
}

static void timer_set(struct bank_timers *timers, unsigned bank, uint64_t cycle) {
    uint64_t entry = cycle << BANK_BITS | bank;
    uint32_t at = timers->tail++;
    for (; at != timers->head && *timer_at(timers, at - 1) > entry; at--)
        *timer_at(timers, at) = *timer_at(timers, at - 1);
    *timer_at(timers, at) = entry;
    timers->next = MIN(timers->next, cycle);
}

static void timers_note_next(struct bank_timers *timers) {
    timers->next =
        timers->head == timers->tail ? NEVER : *timer_at(timers, timers->head) >> BANK_BITS;
}

static unsigned timer_take(struct bank_timers *timers) {
    unsigned bank = *timer_at(timers, timers->head++) % DRAM_MAX_BANKS;
    timers_note_next(timers);
    return bank;
}

static void timers_cancel(struct bank_timers *timers, uint64_t banks) {
    uint32_t kept = timers->head;
    for (uint32_t at = timers->head; at != timers->tail; at++)
        if (!(banks & bit(*timer_at(timers, at) % DRAM_MAX_BANKS)))
            *timer_at(timers, kept++) = *timer_at(timers, at);
    timers->tail = kept;
    timers_note_next(timers);
}

// --- What each bank should do next ---

static ALWAYS_INLINE void choose(struct dram_channel *channel, unsigned index,
                                 enum dram_direction direction) {
    struct bank *bank = &channel->banks[index];
    uint32_t first = bank->first[direction];
    uint32_t chosen = bank->chosen[direction] =
        first ? channel->device->scheduler.pick(channel->requests.items, first, bank->row) : 0;
    channel->ready[direction] &= ~bit(index);
    if (chosen) {
        channel->ready[direction] |= bit(index);
        channel->age[direction][index] =
            channel->requests.items[chosen].arrival << BANK_BITS | index;
    }
}

static enum dram_direction direction_for(const struct dram_channel *channel,
                                         const struct bank *bank) {
    return bank->first[channel->direction] ? channel->direction : !channel->direction;
}

static bool needs_other_row(const struct dram_channel *channel, const struct bank *bank) {
    enum dram_direction direction = direction_for(channel, bank);
    return bank->first[direction] && !bank->chosen[direction];
}

static ALWAYS_INLINE void plan(struct dram_channel *channel, unsigned index) {
    struct bank *bank = &channel->banks[index];
    if (!needs_other_row(channel, bank))
        return;
    if (bank->state == BANK_OPEN) {
        bank->state = BANK_TO_CLOSE;
        timer_set(&channel->to_close, index, MAX(bank->precharge_from, channel->now));
    } else if (bank->state == BANK_IDLE) {
        bank->state = BANK_TO_OPEN;
        timer_set(&channel->to_open, index, MAX(bank->activate_from, channel->now));
    }
}

// Given that the other direction has requests.
static bool should_turn(const struct dram_channel *channel) {
    const struct dram_device *device = channel->device;
    uint32_t reads = channel->queued[DRAM_READ], writes = channel->queued[DRAM_WRITE];
    bool batch_done = channel->served >= device->write_high - device->write_low;
    if (!(channel->waiting[channel->direction] & ~channel->refreshing) &&
        channel->ready[!channel->direction])
        return true;
    if (channel->direction == DRAM_READ)
        return reads ? batch_done && writes >= device->write_high : channel->ready[DRAM_WRITE] != 0;
    return batch_done || !writes ||
           (channel->ready[DRAM_READ] && !channel->ready[DRAM_WRITE] &&
            writes <= device->write_low);
}

static ALWAYS_INLINE bool turn_if_due(struct dram_channel *channel) {
    if (!channel->queued[!channel->direction] || !should_turn(channel))
        return false;
    channel->direction = !channel->direction;
    channel->served = 0;
    FOR_EACH_BIT (index, channel->waiting[DRAM_READ] & channel->waiting[DRAM_WRITE])
        plan(channel, index);
    return true;
}

// --- When each kind of event can next happen ---

// The first cycle from `cycle` whose bit is clear in one of the streams' bitmaps.
static uint64_t first_clear(const struct dram_channel *channel, uint64_t bits, uint64_t cycle) {
    uint64_t offset = cycle - channel->streams_base;
    return offset < 64 ? cycle + lowest_bit(~(bits >> offset)) : cycle;
}

static uint64_t next_row_command(const struct dram_channel *channel, uint64_t cycle) {
    cycle = MAX(cycle, MAX(channel->now, channel->row_command_from));
    return channel->device->dual_command_bus ? cycle
                                             : first_clear(channel, channel->commands, cycle);
}

static ALWAYS_INLINE uint64_t next_column(const struct dram_channel *channel) {
    const struct dram_device *device = channel->device;
    uint64_t ready = channel->ready[channel->direction], cycle = NEVER;
    if (!ready)
        return NEVER;
    for (unsigned group = 0; group < device->groups; group++) {
        uint64_t from = channel->group_from[group] | -(uint64_t) !(ready & device->banks_of[group]);
        cycle = MIN(cycle, from);
    }
    cycle = MAX(cycle, MAX(channel->now, channel->column_from[channel->direction]));
    if (!device->dual_command_bus)
        cycle = MAX(cycle, channel->row_command_from);
    return first_clear(channel, channel->shadow, cycle);
}

static ALWAYS_INLINE uint64_t next_admission(const struct dram_channel *channel,
                                             unsigned *from_port) {
    uint64_t cycle = NEVER;
    for (unsigned port = 0; port < channel->port_count; port++) {
        if (!RING_COUNT(channel->ports[port].requests))
            continue;
        const struct dram_request *request = RING_FIRST(channel->ports[port].requests);
        enum dram_direction direction = request->token ? DRAM_READ : DRAM_WRITE;
        if (request->arrival < cycle &&
            channel->queued[direction] < channel->device->queue_size[direction]) {
            cycle = request->arrival;
            *from_port = port;
        }
    }
    return MAX(cycle, channel->now);
}

// --- The events ---

static void admit(struct dram_channel *channel, unsigned port) {
    uint32_t taken = POOL_TAKE(channel->requests);
    struct dram_request *request = &channel->requests.items[taken];
    *request = *RING_TAKE(channel->ports[port].requests);
    request->slice = port;
    enum dram_direction direction = request->token ? DRAM_READ : DRAM_WRITE;
    struct bank *bank = &channel->banks[request->bank];
    *(bank->first[direction] ? &channel->requests.items[bank->last[direction]].next
                             : &bank->first[direction]) = taken;
    bank->last[direction] = taken;
    channel->waiting[direction] |= bit(request->bank);
    channel->queued[direction]++;
    if (bank->state >= BANK_OPEN && !bank->chosen[direction])
        choose(channel, request->bank, direction);
    plan(channel, request->bank);
}

static struct dram_request *oldest_wanted(struct dram_channel *channel, const struct bank *bank) {
    return &channel->requests.items[bank->first[direction_for(channel, bank)]];
}

static void close_bank(struct dram_channel *channel, unsigned index, uint64_t activate_from) {
    struct bank *bank = &channel->banks[index];
    bank->state = BANK_IDLE;
    bank->activate_from = MAX(bank->activate_from, activate_from);
    bank->chosen[DRAM_READ] = bank->chosen[DRAM_WRITE] = 0;
    channel->ready[DRAM_READ] &= ~bit(index);
    channel->ready[DRAM_WRITE] &= ~bit(index);
    plan(channel, index);
}

// Requests that came since the timer was set may keep the row open for longer.
static void precharge(struct dram_channel *channel, struct counters *counters) {
    unsigned index = timer_take(&channel->to_close);
    struct bank *bank = &channel->banks[index];
    bank->state = BANK_OPEN;
    if (bank->precharge_from > channel->now || !needs_other_row(channel, bank)) {
        plan(channel, index);
        return;
    }
    observe(channel, DRAM_PRECHARGE, index, channel->now);
    counters[oldest_wanted(channel, bank)->launch].dram_precharges++;
    channel->row_command_from = channel->now + 1;
    close_bank(channel, index, channel->now + channel->device->rp);
}

static void activate(struct dram_channel *channel, struct counters *counters) {
    const struct dram_device *device = channel->device;
    uint64_t now = channel->now;
    unsigned index = timer_take(&channel->to_open);
    struct bank *bank = &channel->banks[index];
    const struct dram_request *request = oldest_wanted(channel, bank);
    channel->refreshing &= ~bit(index);
    bank->state = BANK_OPENING;
    bank->row = request->row;
    bank->row_used = false;
    bank->precharge_from = now + device->ras;
    bank->activate_from = now + device->rc;
    timer_set(&channel->opening, index, now + device->rcd);
    channel->recent_activates[channel->activates++ % 4] = now + device->faw;
    channel->activate_from =
        MAX(now + device->rrd, channel->recent_activates[channel->activates % 4]);
    channel->row_command_from = now + 1;
    observe(channel, DRAM_ACTIVATE, index, now);
    counters[request->launch].dram_activates++;
}

static void finish_opening(struct dram_channel *channel) {
    unsigned index = timer_take(&channel->opening);
    channel->banks[index].state = BANK_OPEN;
    choose(channel, index, DRAM_READ);
    choose(channel, index, DRAM_WRITE);
    plan(channel, index);
}

static unsigned oldest_ready_bank(const struct dram_channel *channel) {
    const struct dram_device *device = channel->device;
    uint64_t free_banks = 0, oldest = NEVER;
    for (unsigned group = 0; group < device->groups; group++)
        free_banks |=
            device->banks_of[group] & -(uint64_t)(channel->group_from[group] <= channel->now);
    FOR_EACH_BIT (index, channel->ready[channel->direction] & free_banks)
        oldest = MIN(oldest, channel->age[channel->direction][index]);
    return oldest % DRAM_MAX_BANKS;
}

static struct dram_request take_chosen(struct dram_channel *channel, unsigned index) {
    enum dram_direction direction = channel->direction;
    struct bank *bank = &channel->banks[index];
    struct dram_request *requests = channel->requests.items;
    uint32_t chosen = bank->chosen[direction], before = 0, *link = &bank->first[direction];
    for (; *link != chosen; link = &requests[before].next)
        before = *link;
    struct dram_request request = requests[chosen];
    *link = request.next;
    bank->last[direction] = request.next ? bank->last[direction] : before;
    channel->waiting[direction] &= ~((uint64_t)!bank->first[direction] << index);
    channel->queued[direction]--;
    POOL_GIVE(channel->requests, chosen);
    return request;
}

// Takes the buses for a request's bursts, and returns the cycle of the last.
static uint64_t start_stream(struct dram_channel *channel, unsigned index, unsigned bursts) {
    const struct dram_device *device = channel->device;
    enum dram_direction direction = channel->direction;
    uint64_t now = channel->now, elapsed = MIN(now - channel->streams_base, 63);
    uint64_t last = now + (uint64_t)(bursts - 1) * device->stride;
    channel->streams_base = now;
    channel->shadow = channel->shadow >> elapsed | device->stream_shadow[bursts];
    channel->commands = channel->commands >> elapsed | device->stream_commands[bursts];
    channel->group_from[device->group_of[index]] = last + device->stride;
    channel->column_from[!direction] =
        MAX(channel->column_from[!direction], last + device->to_turn[direction]);
    struct bank *bank = &channel->banks[index];
    bank->precharge_from = MAX(bank->precharge_from, last + device->to_precharge[direction]);
    for (uint64_t cycle = now; UNLIKELY(channel->observe) && cycle <= last; cycle += device->stride)
        observe(channel, DRAM_READ_BURST + direction, index, cycle);
    return last;
}

static void serve(struct dram_channel *channel, struct counters *all_counters) {
    const struct dram_device *device = channel->device;
    enum dram_direction direction = channel->direction;
    unsigned index = oldest_ready_bank(channel);
    struct dram_request request = take_chosen(channel, index);
    uint64_t data_end =
        start_stream(channel, index, request.bursts) + device->to_data_end[direction];

    struct dram_port *port = &channel->ports[request.slice];
    uint64_t done = clock_ceiling(&channel->to_l2, data_end) + channel->return_latency;
    port->last_done = MAX(port->last_done, done);
    *RING_ADD(port->done) = (struct dram_done){port->last_done, request.token, request.launch};

    struct counters *counters = &all_counters[request.launch];
    counters->dram_row_hits += channel->banks[index].row_used;
    counters->dram_turnarounds += direction != channel->last_direction;
    counters->dram_busy_cycles += (uint64_t)request.bursts * device->burst_cycles;
    if (direction == DRAM_READ) {
        counters->dram_reads++;
        counters->dram_read_wait_cycles += channel->now - request.arrival;
        histogram_add(counters->dram_read_latency, data_end - request.arrival);
    } else {
        counters->dram_writes++;
    }
    channel->banks[index].row_used = true;
    channel->last_direction = direction;
    channel->served++;
    choose(channel, index, direction);
    plan(channel, index);
}

// Makes these banks' refresh that is due, and the one at `last_due` if that is later.
static void refresh_banks(struct dram_channel *channel, unsigned first, unsigned end,
                          uint64_t last_due) {
    const struct dram_device *device = channel->device;
    uint64_t closed = channel->refresh_due, start = 0, timed = 0;
    for (unsigned index = first; index < end; index++) {
        const struct bank *bank = &channel->banks[index];
        closed = MAX(closed, bank->precharge_from);
        start = MAX(start, bank->activate_from);
        timed |= (uint64_t)(bank->state != BANK_IDLE && bank->state != BANK_OPEN) << index;
    }
    start = MAX(start, closed + device->rp);
    uint64_t last = last_due > channel->refresh_due ? MAX(last_due, start + device->rfc) : start;
    for (unsigned index = first; UNLIKELY(channel->observe) && index < end; index++) {
        observe(channel, DRAM_REFRESH_PRECHARGE, index, closed);
        observe(channel, DRAM_REFRESH, index, start);
        if (last != start)
            observe(channel, DRAM_REFRESH, index, last);
    }
    if (timed) {
        timers_cancel(&channel->to_close, timed);
        timers_cancel(&channel->to_open, timed);
        timers_cancel(&channel->opening, timed);
    }
    // Banks that can serve the present direction open first, or the others might use up the time
    // until the next refresh, again and again.
    uint64_t urgent = channel->waiting[channel->direction];
    for (unsigned index = first; index < end; index++) {
        channel->banks[index].precharge_from = last + device->rfc;
        close_bank(channel, index, last + device->rfc + (urgent && !(urgent & bit(index))));
    }
}

// An idle channel is not woken for its refreshes, so of those up to now only the first, which
// closes the rows, and the last can matter.
static void refresh_all(struct dram_channel *channel) {
    uint64_t round = (channel->now + channel->refresh_lead) / channel->device->refi;
    round -= round_start(channel, round) > channel->now;
    refresh_banks(channel, 0, channel->device->banks, round_start(channel, round));
    channel->refreshing = 0;
    channel->refresh_round = round + 1;
    channel->refresh_due = round_start(channel, round + 1);
}

static void refresh_next_set(struct dram_channel *channel) {
    unsigned banks = channel->device->banks, sets = channel->device->refresh_sets;
    unsigned first = channel->refresh_set++ * banks / sets;
    unsigned end = channel->refresh_set * banks / sets;
    refresh_banks(channel, first, end, channel->refresh_due);
    channel->refreshing |= low_bits(end - first) << first;
    uint64_t start = round_start(channel, channel->refresh_round);
    uint64_t length = round_start(channel, channel->refresh_round + 1) - start;
    channel->refresh_due = start + length * channel->refresh_set / sets;
    channel->refresh_round += channel->refresh_set / sets;
    channel->refresh_set %= sets;
}

// Makes the refreshes that fell due up to `cycle`, the channel's next event.
static NOINLINE void refresh(struct dram_channel *channel, uint64_t cycle,
                             struct counters *counters) {
    uint64_t waiting = channel->waiting[DRAM_READ] | channel->waiting[DRAM_WRITE];
    channel->now = cycle;
    while (channel->refresh_due <= cycle) {
        if (channel->refresh_set == 0 && (!waiting || channel->device->refresh_sets == 1))
            refresh_all(channel);
        else
            refresh_next_set(channel);
    }
    if (waiting)
        counters[oldest_wanted(channel, &channel->banks[lowest_bit(waiting)])->launch]
            .dram_refreshes++;
}

static ALWAYS_INLINE uint64_t next_activate(const struct dram_channel *channel) {
    return next_row_command(channel, MAX(channel->to_open.next, channel->activate_from));
}

static ALWAYS_INLINE uint64_t next_row_event(const struct dram_channel *channel) {
    if ((channel->to_open.next & channel->to_close.next) == NEVER)
        return channel->opening.next;
    uint64_t activation = next_activate(channel),
             closing = next_row_command(channel, channel->to_close.next);
    return MIN(channel->opening.next, MIN(activation, closing));
}

static NOINLINE void do_row_event(struct dram_channel *channel, struct counters *counters) {
    if (channel->now == channel->opening.next)
        finish_opening(channel);
    else if (channel->now == next_activate(channel))
        activate(channel, counters);
    else
        precharge(channel, counters);
}

uint64_t dram_run(struct dram_channel *channel, uint64_t end, struct counters *counters) {
    unsigned port = 0;
    uint64_t admission = next_admission(channel, &port), column = next_column(channel);
    for (;;) {
        uint64_t row_event = next_row_event(channel),
                 cycle = MIN(admission, MIN(row_event, column));
        if (cycle >= end)
            return cycle;
        bool same_column = false, new_admission = false;
        if (UNLIKELY(cycle >= channel->refresh_due)) {
            refresh(channel, cycle, counters);
        } else if ((channel->now = cycle) == admission) {
            uint64_t ready = channel->ready[channel->direction];
            admit(channel, port);
            same_column = ready == channel->ready[channel->direction];
            new_admission = true;
        } else if (cycle == row_event) {
            do_row_event(channel, counters);
        } else {
            new_admission = channel->queued[channel->direction] ==
                            channel->device->queue_size[channel->direction];
            serve(channel, counters);
        }
        if (new_admission)
            admission = next_admission(channel, &port);
        if (turn_if_due(channel) || !same_column)
            column = next_column(channel);
    }
}
