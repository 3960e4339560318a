// Executes a warp's next ops, for both modes. Inlined into each, so that `timed` is a constant.
#pragma once

#include "core/detour.h"
#include "core/divergence.h"
#include "core/sm.h"

// A functional burst ends once it has written this many lines. So the warps of a block take equal
// turns and stay near each other, as on hardware, which programs with a missing barrier rely on.
enum { FUNCTIONAL_BURST_LINES = 16 };

static ALWAYS_INLINE void tally_op(struct tally *tally, uint64_t active_count, lane_mask lanes) {
    tally->issues++;
    tally->lanes += active_count;
    tally->guarded_issues += lanes != 0;
    tally->guarded_lanes += count_bits(lanes);
}

static inline void count_detour(struct warp *warp, uint64_t instructions, unsigned lane_count) {
    struct counters *counters = warp_counters(warp);
    counters->warp_instructions += instructions;
    counters->thread_instructions += instructions * lane_count;
}

// Returns the detour's word of the trace.
static inline uint32_t take_detour(struct warp *warp, enum detour detour, lane_mask lanes) {
    count_detour(warp, detour_cost(detour).instructions, count_bits(lanes));
    return warp->grid->program->kernel->op_count + detour;
}

// Adds the instructions after the first, which is the op's own. Returns the end of the trace.
static NOINLINE uint32_t *trace_sequence(const struct warp *warp, uint32_t *trace,
                                         enum sequence_name name) {
    uint32_t first = warp->grid->program->kernel->op_count + sequence_detour(name);
    for (unsigned index = 1; index < sequences[name].count; index++)
        *trace++ = first + index;
    return trace;
}

// Returns the end of the trace.
static inline uint32_t *trace_swap_trip(const struct warp *warp, uint32_t *trace,
                                        unsigned load_passes) {
    const struct sequence *trip = &sequences[SEQUENCE_SWAP_TRIP];
    uint32_t first = warp->grid->program->kernel->op_count + sequence_detour(SEQUENCE_SWAP_TRIP);
    for (unsigned index = 0; index < trip->count; index++) {
        *trace++ = first + index;
        if (trip->instructions[index].pipe == PIPE_MEMORY)
            *(struct trace_access *)trace++ = (struct trace_access){
                .wavefronts = load_passes * (index ? SWAP_PASSES_PER_LOAD : 1), .atomic = index};
    }
    return trace;
}

// The trips take over the op's passes through the banks. Returns the end of the trace.
static NOINLINE uint32_t *take_swap_trips(struct warp *warp, uint32_t *trace, lane_mask lanes,
                                          bool timed) {
    unsigned trips = warp->swap_trips, passes = 0;
    if (timed) {
        passes = warp->access->wavefronts / (1 + SWAP_PASSES_PER_LOAD);
        warp->access->wavefronts = 0;
    }
    // All the lanes make the first trip, and in each about as many succeed.
    for (unsigned left = trips; left; left--) {
        count_detour(warp, sequences[SEQUENCE_SWAP_TRIP].count, count_bits(lanes) * left / trips);
        if (timed)
            trace = trace_swap_trip(warp, trace, (passes + left - 1) / trips);
    }
    warp->swap_trips = 0;
    return trace;
}

// A load of constants takes its turn at the cache even if its guard fails in every lane.
static inline void trace_empty_access(struct warp *warp, const struct uop *op) {
    if (op->opcode == UOP_LOAD && op->mode == SPACE_CONSTANT)
        *warp->access = (struct trace_access){.constant = true, .wavefronts = 1};
}

// Executes at least one op of a running warp, and at most `most_ops`. If `timed`, the first is the
// one that issues now, and all go to the trace, which must be empty. For `sampled`, see
// core/toggles.h.
static ALWAYS_INLINE void warp_burst(struct sm *sm, struct warp *warp, unsigned most_ops,
                                     bool timed, bool sampled) {
    struct tally *tallies = grid_tallies(warp->grid, sm->worker->context.index)->ops;
    const struct step *steps = warp->steps;
    struct registers *registers = &warp->registers;
    uint32_t *trace = warp->trace;
    uint32_t pc = warp->pc;
    // While a register is owed a logged result, only the scoreboard knows what is safe to execute.
    unsigned ops_left = timed && warp->owed_until > sm->now ? 1 : most_ops;
    unsigned done = 0;
    size_t most_lines = store_log_lines(&sm->log) + FUNCTIONAL_BURST_LINES;

    do {
        const struct step *step = &steps[pc];
        lane_mask active = warp->active;
        lane_mask lanes = active & read_predicate(registers, step->op.guard);
        if (timed && step->ordered && done && lanes)
            break;
        if (timed)
            *trace++ = pc;
        tally_op(&tallies[pc], count_bits(active), lanes);
        if (sampled && lanes)
            toggles_see_operands(warp, &step->op, lanes);
        pc++;
        done++;

        if (LIKELY(step->kind == STEP_PLAIN)) {
            if (LIKELY(lanes))
                step->handler(&step->op, registers, lanes);
        } else if (step->kind == STEP_ACCESS) {
            if (timed) {
                warp->access = (struct trace_access *)trace;
                *warp->access = (struct trace_access){0};
            }
            if (lanes)
                step->handler(&step->op, registers, lanes);
            else if (timed)
                trace_empty_access(warp, &step->op);
            if (sampled && lanes)
                toggles_see_data(warp, &step->op, lanes);
            if (timed)
                trace += trace_access_words(warp->access);
            if (UNLIKELY(warp->swap_trips))
                trace = take_swap_trips(warp, trace, lanes, timed);
            if (warp->state != WARP_RUNNING)
                break;
            if (warp->owed_until > sm->now || (!timed && store_log_lines(&sm->log) >= most_lines))
                ops_left = done;
        } else if (step->kind == STEP_CHECKED) {
            if (timed)
                trace = trace_sequence(warp, trace, sequence_name_of(step->op.opcode));
            if (needs_slow_path(&step->op, registers, lanes)) {
                *trace = take_detour(warp, slow_path_of(step->op.opcode), lanes);
                trace += timed;
            }
            if (lanes)
                step->handler(&step->op, registers, lanes);
        } else {
            if (!timed)
                sm->functional_lead_cycles = (sm->work + done) / sm->config->sm_sub_cores;
            warp->pc = pc;
            step->handler(&step->op, registers, lanes);
            pc = warp->pc;
            if (warp->state != WARP_RUNNING)
                break;
            if (UNLIKELY(warp->active != active) && step->meets_again) {
                *trace = take_detour(warp, DETOUR_DIVERGENCE, active & ~warp->active);
                trace += timed;
            }
        }

        if (UNLIKELY(pc == warp->join_pc)) {
            warp->pc = pc;
            warp_reach_join(warp);
            pc = warp->pc;
            if (warp->state != WARP_RUNNING)
                break;
        }
    } while (done < ops_left && (!timed || trace < warp->trace + TRACE_BURST_WORDS));

    warp->pc = pc;
    sm->work += done;
    if (timed) {
        warp->trace_head = 0;
        warp->trace_end = trace - warp->trace;
    }
}
