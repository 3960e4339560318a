// An SM in timing mode: in each cycle that has an event, each sub-core issues one ready warp's op.

#include "core/burst.h"
#include "core/handlers.h"
#include "core/load_store_unit.h"
#include "core/warm_up.h"

// Takes warps that cannot issue before `cycle` out of the running.
static ALWAYS_INLINE void postpone(struct sm *sm, uint64_t warps, uint64_t cycle) {
    warps &= sm->ready;
    sm->ready ^= warps;
    wake_at(sm, warps, cycle);
}

// Holds back the warps that the load/store unit, full or nearly so, has no room for. Returns
// whether the sub-core's are among them. While sub-cores queue, the last place is for the one whose
// turn it is.
static ALWAYS_INLINE bool throttle(struct sm *sm, const struct sub_core *sub_core,
                                   uint64_t accepts_from) {
    uint64_t warps = sm->ready & sm->wants[PIPE_MEMORY];
    if (accepts_from == sm->now) {
        if (!sm->throttled || sub_core == &sm->sub_cores[sm->unthrottled_last])
            return false;
        warps &= sub_core->slots;
    }
    sm->throttled |= warps;
    sm->ready ^= warps;
    sm->side_event_cycle = MIN(sm->side_event_cycle, accepts_from);
    return true;
}

// A warp is woken for its operands; this finds whether the hardware that it needs is free too.
static ALWAYS_INLINE bool can_issue(struct sm *sm, struct sub_core *sub_core,
                                    const struct warp *warp) {
    enum pipe pipe = warp->next->pipe;
    uint64_t free_cycle = MAX(sub_core->free_cycle, sub_core->pipe_free_cycle[pipe]);
    if (UNLIKELY(MAX(free_cycle, moment_cycle(warp->wake)) > sm->now)) {
        if (free_cycle > sm->now) {
            postpone(sm, sm->wants[pipe] & sub_core->slots, free_cycle);
            if (pipe == PIPE_IMUL)
                sub_core->heavy_half_claimed_cycle = free_cycle;
        } else {
            postpone(sm, bit(warp->slot), moment_cycle(warp->wake));
        }
        return false;
    }
    uint64_t accepts_from = l1_accepts_from(sm->l1);
    if (UNLIKELY(accepts_from >= sm->now) && pipe == PIPE_MEMORY)
        return !throttle(sm, sub_core, accepts_from);
    return true;
}

// The last op before the head of the trace.
static uint32_t cause_of_detour(const struct warp *warp) {
    uint32_t cause = 0;
    for (unsigned word = 0; word < warp->trace_head; word++) {
        uint32_t pc = warp->trace[word];
        cause = pc < warp->grid->program->kernel->op_count ? pc : cause;
        if (warp->timed[pc].is_access)
            word += trace_access_words((const struct trace_access *)&warp->trace[word + 1]);
    }
    return cause;
}

static NOINLINE void watch_issue(const struct sm *sm, const struct warp *warp, enum stall stall,
                                 uint64_t slots) {
    const struct grid *grid = warp->grid;
    uint32_t pc = warp->next - warp->timed;
    if (pc >= grid->program->kernel->op_count)
        pc = cause_of_detour(warp);
    if (grid->launch->profile)
        grid_tallies(warp->grid, sm->worker->context.index)->stalls[pc][stall] += slots;
    if (warp->steps != grid->program->steps && stall != STALL_REGISTER_BANK)
        tracer_issue(warp);
}

static ALWAYS_INLINE void count_stall(struct sm *sm, const struct warp *warp, enum stall stall,
                                      uint64_t slots) {
    (&sm->counters[warp->launch_slot].stall_dependency)[stall] += slots;
    if (UNLIKELY(warp->watched))
        watch_issue(sm, warp, stall, slots);
}

// The slots that the sub-core left empty before this issue go to what the warp last waited for.
static ALWAYS_INLINE void count_empty_slots(struct sm *sm, const struct sub_core *sub_core,
                                            const struct warp *warp) {
    enum stall busy = warp->next->pipe == PIPE_MEMORY ? STALL_MEMORY_QUEUE : STALL_PIPE;
    enum stall stall = moment_cycle(warp->wake) < sm->now ? busy : moment_stall(warp->wake);
    count_stall(sm, warp, stall, sm->now - MAX(sub_core->free_cycle, warp->start_cycle));
}

// Returns the cycles by which the op is delayed, and holds the sub-core until a collector is free.
static ALWAYS_INLINE uint64_t collect_operands(struct sm *sm, struct sub_core *sub_core,
                                               const struct warp *warp) {
    struct operand_collector *collector = &sm->collectors[warp->sub_core];
    uint64_t delay =
        collector_read(collector, sm->config, &warp->next->bank_reads, warp->slot, sm->now);
    sm->counters[warp->launch_slot].register_bank_conflicts += delay;
    if (collector_free_cycle(collector) > sub_core->free_cycle) {
        count_stall(sm, warp, STALL_REGISTER_BANK,
                    collector_free_cycle(collector) - sub_core->free_cycle);
        sub_core->free_cycle = collector_free_cycle(collector);
    }
    return delay;
}

// Returns the cycles by which the op is delayed.
static ALWAYS_INLINE uint64_t read_operands(struct sm *sm, struct sub_core *sub_core,
                                            const struct warp *warp) {
    if (sm->collectors)
        return collect_operands(sm, sub_core, warp);
    count_stall(sm, warp, STALL_REGISTER_BANK, warp->next->read_cycles);
    sub_core->free_cycle += warp->next->read_cycles;
    return 0;
}

// Floating point takes the light half of its unit if it can, and otherwise the integer multiplier.
// A half is busy for a cycle longer than the whole.
static ALWAYS_INLINE void take_fma_half(struct sub_core *sub_core, uint64_t now, uint64_t cycles) {
    uint64_t *heavy_free_cycle = &sub_core->pipe_free_cycle[PIPE_IMUL];
    if (sub_core->light_half_free_cycle > now) {
        *heavy_free_cycle = MAX(*heavy_free_cycle, now + cycles + 1);
        return;
    }
    sub_core->light_half_free_cycle = now + cycles + 1;
    // Otherwise a stream of floating point could keep a multiply waiting for ever.
    if (UNLIKELY(sub_core->heavy_half_claimed_cycle == now + cycles))
        sub_core->pipe_free_cycle[PIPE_FMA]++;
}

static NOINLINE void execute_sampled_burst(struct sm *sm, struct warp *warp) {
    toggles_begin_burst(sm);
    warp_burst(sm, warp, TRACE_BURST_WORDS, true, true);
}

static NOINLINE void execute_burst(struct sm *sm, struct warp *warp) {
    prefetch_registers(warp);
    if (UNLIKELY(toggles_sample_next(&sm->toggles)))
        execute_sampled_burst(sm, warp);
    else
        warp_burst(sm, warp, TRACE_BURST_WORDS, true, false);
}

static ALWAYS_INLINE void issue(struct sm *sm, struct sub_core *sub_core, struct warp *warp) {
    const struct timed_op *op = warp->next;
    uint64_t now = sm->now, self = bit(warp->slot);
    if (warp->trace_head == warp->trace_end)
        execute_burst(sm, warp);
    INVARIANT(warp->trace[warp->trace_head] == op - warp->timed);
    unsigned head = warp->trace_head + 1;

    count_empty_slots(sm, sub_core, warp);
    sm->ready ^= self;
    sm->wants[op->pipe] ^= self;
    sm->issued_instructions += op->issue_slots;
    sub_core->last_issued = warp->slot;
    sub_core->free_cycle = now + op->issue_slots;
    sub_core->pipe_free_cycle[op->pipe] = now + op->pipe_cycles;
    // With two halves, the pipe is as a rule free again in the next cycle.
    if (op->takes_fma_half)
        take_fma_half(sub_core, now, op->pipe_cycles);
    else
        postpone(sm, sm->wants[op->pipe] & sub_core->slots, now + MAX(op->pipe_cycles, 1));

    uint64_t ready = moment(now + op->latency_cycles, op->stall);
    if (UNLIKELY(op->reads_slowly))
        ready += moment(read_operands(sm, sub_core, warp), 0);
    if (op->is_access) {
        const struct trace_access *access = (const struct trace_access *)&warp->trace[head];
        head += trace_access_words(access);
        ready = time_access(sm, warp, op, access);
    }
    set_results(warp, op, ready);

    warp->trace_head = head;
    bool drained = head == warp->trace_end;
    warp->next = &warp->timed[*(drained ? &warp->pc : &warp->trace[head])];
    uint64_t earliest = moment(now, 0) + (warp->next == op + 1 ? op->onward : op->jump);
    if (UNLIKELY(drained & (warp->state != WARP_RUNNING)))
        settle_warp(sm, warp, earliest);
    else
        schedule_warp(sm, warp, earliest);
}

static ALWAYS_INLINE void issue_cycle(struct sm *sm) {
    warp_scheduler *pick = sm->gpu->scheduler;
    for (uint64_t undecided = sm->ready; undecided; undecided &= sm->ready) {
        struct sub_core *sub_core = &sm->sub_cores[sm->sub_core_of[lowest_bit(undecided)]];
        unsigned slot = pick(sm, sub_core, undecided & sub_core->slots);
        if (slot != NO_WARP) {
            if (!can_issue(sm, sub_core, sm->warps[slot]))
                continue;
            issue(sm, sub_core, sm->warps[slot]);
        }
        undecided &= ~sub_core->slots;
    }
}

static void plan_side_events(struct sm *sm) {
    sm->side_event_cycle = sm_next_arrival_cycle(sm);
    sm_watch_l1(sm);
    if (sm->suspended)
        sm->side_event_cycle = MIN(sm->side_event_cycle, sm->retest_cycle);
    if (sm->throttled)
        sm->side_event_cycle = MIN(sm->side_event_cycle, l1_accepts_from(sm->l1));
}

// The warp that issued last keeps the load/store unit for a run of accesses, which a jump, or any
// pause as long, ends. Even without turns, one that polls must not shut out the warp it waits for.
static bool turn_is_over(const struct sm *sm, const struct sub_core *sub_core) {
    if (!sm->config->l1_takes_turns)
        return sm->polling & bit(sub_core->last_issued);
    return moment_cycle(sm->warps[sub_core->last_issued]->wake) >=
           sub_core->pipe_free_cycle[PIPE_MEMORY] + sm->config->sm_jump_latency;
}

// The load/store unit takes the waiting sub-cores in turn, one in a cycle.
static void unthrottle(struct sm *sm) {
    uint64_t warps;
    do {
        if (++sm->unthrottled_last == sm->config->sm_sub_cores)
            sm->unthrottled_last = 0;
        warps = sm->throttled & sm->sub_cores[sm->unthrottled_last].slots;
    } while (!warps);
    const struct sub_core *sub_core = &sm->sub_cores[sm->unthrottled_last];
    uint64_t others = warps & ~bit(sub_core->last_issued);
    if (others && others != warps && turn_is_over(sm, sub_core))
        warps = others;
    sm->throttled ^= warps;
    sm->ready |= warps;
}

static NOINLINE void handle_side_events(struct sm *sm) {
    if (l1_next_event(sm->l1) <= sm->now)
        l1_advance(sm->l1, sm->now);
    if (sm->suspended && sm->retest_cycle <= sm->now)
        retest_suspended(sm);
    while (sm_next_arrival_cycle(sm) <= sm->now) {
        uint64_t warps = sm_start_block(sm);
        schedule_warps(sm, warps, moment(sm->now, STALL_FETCH));
    }
    if (sm->throttled && l1_accepts_from(sm->l1) <= sm->now)
        unthrottle(sm);
    plan_side_events(sm);
}

static ALWAYS_INLINE uint64_t next_cycle(const struct sm *sm) {
    uint64_t next = MIN(next_wheel_cycle(sm), sm->side_event_cycle);
    return sm->ready ? sm->now + 1 : MAX(next, sm->now + 1);
}

uint64_t SIMD(sm_run_timed)(struct sm *sm, uint64_t end) {
    struct warm_up warm = warm_up_begin(sm->worker->next_sm);
    l1_begin_quantum(sm->l1, &sm->worker->context);
    plan_side_events(sm);
    for (;;) {
        uint64_t now = next_cycle(sm);
        if (now >= end)
            return now;
        warm_up_turn(&warm);
        sm->now = now;
        if (now >= sm->side_event_cycle)
            handle_side_events(sm);
        unsigned entry = now % WHEEL_CYCLES;
        sm->ready |= sm->wheel[entry];
        sm->wheel[entry] = 0;
        sm->wheel_occupied &= ~bit(entry);
        issue_cycle(sm);
    }
}
