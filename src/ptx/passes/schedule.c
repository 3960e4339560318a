// List scheduling within blocks. Of the ops whose sources are ready, the one with the longest path
// to the block's end goes first, which hoists loads. While too many registers are live, an op that
// would take another waits for its turn in the PTX's own order.
#include "ptx/passes/dependences.h"
#include "ptx/passes/liveness.h"
#include "ptx/passes/passes.h"

// What a compiler would assume; the simulated GPU's own latencies play no part here.
enum {
    GLOBAL_CYCLES = 300,
    SHARED_CYCLES = 28,
    SPECIAL_CYCLES = 20,
    PREDICATE_CYCLES = 12,
    FP64_CYCLES = 8,
    PLAIN_CYCLES = 4,
};

// Live registers: any code may use the first, and code that needs more gets the second on top.
enum { FREE_REGISTERS = 28, SPARE_REGISTERS = 6 };
// How far ahead of the earliest waiting op another may be taken.
enum { LOOKAHEAD_OPS = 256 };

struct slot {
    uint32_t height_cycles, ready_cycle;
    uint8_t pipe;
    bool is_fence;
    bool done;
};

struct scheduler {
    const struct function *function;
    struct dependences graph;
    ARRAY(struct slot) slots;
    ARRAY(uint32_t) candidates;
    op_array ordered;

    bool *is_register;
    struct variable_set live, live_out;
    uint32_t *reads_left; // in the block
    uint32_t pressure, pressure_limit;
    uint32_t pipe_free_cycle[PIPE_COUNT];
};

static uint32_t latency_cycles(const struct uop *op) {
    const struct opcode_info *info = &opcode_table[op->opcode];
    if (info->effect == EFFECT_MEMORY)
        return is_access(op) && op->mode != SPACE_GLOBAL && op->mode != SPACE_GENERIC
                   ? SHARED_CYCLES
                   : GLOBAL_CYCLES;
    if (info->pipe == PIPE_MEMORY || info->pipe == PIPE_SFU || info->pipe == PIPE_TENSOR)
        return SPECIAL_CYCLES;
    if (op->dst_count && operand_is_predicate(uop_dst(op, 0)))
        return PREDICATE_CYCLES;
    if (op->opcode == UOP_IMAD_HIGH)
        return 2 * PLAIN_CYCLES;
    return info->depth * (info->pipe == PIPE_FP64 ? FP64_CYCLES : PLAIN_CYCLES);
}

// Nothing passes these: they use links, time other ops or end a block of machine code.
static bool is_fixed(const struct uop *op) {
    return effect_of(op) == EFFECT_BRANCH || hides_branch(op) || op->opcode == UOP_READ_CLOCK ||
           (effect_of(op) == EFFECT_NONE && !is_pure(op));
}

static uint32_t count_registers(const struct scheduler *s, const struct variable_set *set) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < set->count; index++)
        count += s->is_register[set->members[index]];
    return count;
}

static void retire_if_dead(struct scheduler *s, uint32_t variable) {
    if (!s->reads_left[variable] && set_has(&s->live, variable) &&
        !set_has(&s->live_out, variable)) {
        set_remove(&s->live, variable);
        s->pressure -= s->is_register[variable];
    }
}

static void place(struct scheduler *s, const struct uop *op) {
    ARRAY_PUSH(s->ordered, *op);
    for (unsigned index = 0; index <= op->src_count; index++)
        s->reads_left[variable_of(*input_of(op, index))]--;
    for (unsigned index = 0; index < op->dst_count; index++) {
        uint32_t variable = variable_of(uop_dst(op, index));
        s->pressure += s->is_register[variable] && !set_has(&s->live, variable);
        set_add(&s->live, variable);
    }
    for (unsigned index = 0; index <= (unsigned)op->dst_count + op->src_count; index++)
        retire_if_dead(s, variable_of(*operand_of(op, index)));
}

// `following` is the op after the stretch, or NULL: what it reads is needed at the end.
static void measure_heights(struct scheduler *s, const struct uop *ops, uint32_t count,
                            const struct uop *following) {
    ARRAY_RESERVE(s->slots, count);
    s->candidates.count = 0;
    for (uint32_t index = count; index--;) {
        const struct uop *op = &ops[index];
        uint32_t latency = latency_cycles(op), height = op->dst_count ? latency : 0;
        if (following && op->dst_count &&
            variable_of(uop_dst(op, 0)) == variable_of(following->guard))
            height += PREDICATE_CYCLES;
        for (uint32_t at = s->graph.nodes.items[index].first; at;) {
            const struct dependence *edge = &s->graph.edges.items[at - 1];
            uint32_t through =
                s->slots.items[edge->later].height_cycles + (edge->on_result ? latency : 1);
            height = MAX(height, through);
            at = edge->next;
        }
        s->slots.items[index] = (struct slot){.height_cycles = height,
                                              .pipe = opcode_table[op->opcode].pipe,
                                              .is_fence = op->opcode == UOP_FENCE};
        if (!s->graph.nodes.items[index].waiting)
            ARRAY_PUSH(s->candidates, index);
    }
}

// Such a pipe takes an instruction in every other cycle, so others are put in between.
static bool is_half_rate(enum pipe pipe) {
    return pipe == PIPE_ALU || pipe == PIPE_IMUL || pipe == PIPE_FP64;
}

static uint32_t start_cycle(const struct scheduler *s, const struct slot *slot, uint32_t cycle) {
    return MAX(MAX(slot->ready_cycle, cycle), s->pipe_free_cycle[slot->pipe]);
}

static bool goes_before(const struct scheduler *s, uint32_t a, uint32_t b, uint32_t cycle) {
    const struct slot *left = &s->slots.items[a], *right = &s->slots.items[b];
    // A fence holds its warp, so whatever can overlap it has to come first.
    if (left->is_fence != right->is_fence)
        return right->is_fence;
    if (start_cycle(s, left, cycle) != start_cycle(s, right, cycle))
        return start_cycle(s, left, cycle) < start_cycle(s, right, cycle);
    if (left->height_cycles != right->height_cycles)
        return left->height_cycles > right->height_cycles;
    return a < b;
}

static bool raises_pressure(const struct scheduler *s, const struct uop *op) {
    int change = 0;
    for (unsigned index = 0; index < op->dst_count; index++) {
        uint32_t variable = variable_of(uop_dst(op, index));
        change += s->is_register[variable] && !set_has(&s->live, variable);
    }
    for (unsigned index = 0; index < op->src_count; index++) {
        uint32_t variable = variable_of(uop_src(op, index));
        change -= s->is_register[variable] && s->reads_left[variable] == 1 &&
                  !set_has(&s->live_out, variable);
    }
    return change > 0;
}

// Ops below this height would only fill a short wait, and hold a register that a load could use.
static uint32_t urgent_height(const struct scheduler *s, uint32_t cycle) {
    uint32_t height = 0;
    ARRAY_FOR_EACH (candidate, s->candidates)
        if (s->slots.items[*candidate].ready_cycle <= cycle + SHARED_CYCLES)
            height = MAX(height, s->slots.items[*candidate].height_cycles);
    return height > GLOBAL_CYCLES ? height - GLOBAL_CYCLES / 2 : 0;
}

static uint32_t take_next(struct scheduler *s, const struct uop *ops, uint32_t earliest,
                          uint32_t cycle) {
    bool crowded = s->pressure >= s->pressure_limit;
    uint32_t urgent = crowded ? 0 : urgent_height(s, cycle);
    uint32_t *best = NULL, *first = s->candidates.items;
    ARRAY_FOR_EACH (candidate, s->candidates) {
        if (*candidate == earliest)
            first = candidate;
        if (*candidate > earliest + LOOKAHEAD_OPS ||
            (best && !goes_before(s, *candidate, *best, cycle)))
            continue;
        bool may_raise =
            crowded ? *candidate == earliest : s->slots.items[*candidate].height_cycles >= urgent;
        if (may_raise || !raises_pressure(s, &ops[*candidate]))
            best = candidate;
    }
    best = best ? best : first;
    uint32_t chosen = *best;
    *best = s->candidates.items[--s->candidates.count];
    return chosen;
}

static void schedule_stretch(struct scheduler *s, const struct uop *ops, uint32_t count,
                             const struct uop *following) {
    find_dependences(&s->graph, s->function, ops, count);
    measure_heights(s, ops, count, following);
    memset(s->pipe_free_cycle, 0, sizeof s->pipe_free_cycle);
    for (uint32_t earliest = 0, cycle = 0; earliest < count;) {
        uint32_t index = take_next(s, ops, earliest, cycle);
        place(s, &ops[index]);
        struct slot *slot = &s->slots.items[index];
        slot->done = true;
        cycle = start_cycle(s, slot, cycle);
        if (is_half_rate(slot->pipe))
            s->pipe_free_cycle[slot->pipe] = cycle + 2;
        for (uint32_t at = s->graph.nodes.items[index].first; at;) {
            const struct dependence *edge = &s->graph.edges.items[at - 1];
            uint32_t *ready = &s->slots.items[edge->later].ready_cycle;
            if (edge->on_result)
                *ready = MAX(*ready, cycle + latency_cycles(&ops[index]));
            if (!--s->graph.nodes.items[edge->later].waiting)
                ARRAY_PUSH(s->candidates, edge->later);
            at = edge->next;
        }
        cycle += opcode_table[ops[index].opcode].instructions;
        while (earliest < count && s->slots.items[earliest].done)
            earliest++;
    }
}

// Leaves `live` as it is at the block's start, and returns the most variables live in the block.
static uint32_t walk_back(struct scheduler *s, const struct block *block) {
    set_to_live_out(&s->live, block);
    uint32_t most = s->live.count;
    for (size_t index = block->ops.count; index--;) {
        step_back(&s->live, &block->ops.items[index]);
        most = MAX(most, s->live.count);
    }
    return most;
}

static void schedule_block(struct scheduler *s, struct block *block) {
    enum { MAX_STRETCH = 8 * LOOKAHEAD_OPS };
    walk_back(s, block);
    set_to_live_out(&s->live_out, block);
    s->pressure = count_registers(s, &s->live);
    ARRAY_FOR_EACH (op, block->ops)
        for (unsigned index = 0; index <= op->src_count; index++)
            s->reads_left[variable_of(*input_of(op, index))]++;
    s->ordered.count = 0;
    const struct uop *ops = block->ops.items;
    for (uint32_t start = 0, end = 0; start < block->ops.count; start = ++end) {
        while (end < block->ops.count && end - start < MAX_STRETCH && !is_fixed(&ops[end]))
            end++;
        schedule_stretch(s, ops + start, end - start, end < block->ops.count ? &ops[end] : NULL);
        if (end < block->ops.count)
            place(s, &ops[end]);
    }
    op_array spare = block->ops;
    block->ops = s->ordered;
    s->ordered = spare;
}

void schedule(struct function *function) {
    find_liveness(function);
    struct scheduler s = {.function = function,
                          .is_register = allocate(function->variable_count, sizeof(bool)),
                          .live = new_variable_set(function),
                          .live_out = new_variable_set(function),
                          .reads_left = allocate(function->variable_count, sizeof(uint32_t)),
                          .pressure_limit = FREE_REGISTERS};
    FOR_EACH_BLOCK (block, function) {
        ARRAY_FOR_EACH (op, block->ops)
            for (unsigned index = 0; index < op->dst_count; index++)
                s.is_register[variable_of(uop_dst(op, index))] =
                    !operand_is_predicate(uop_dst(op, index));
        uint32_t wanted = walk_back(&s, block) + SPARE_REGISTERS;
        s.pressure_limit = MAX(s.pressure_limit, wanted);
    }
    s.is_register[0] = false;
    FOR_EACH_BLOCK (block, function)
        schedule_block(&s, block);
    free_dependences(&s.graph);
    ARRAY_FREE(s.slots);
    ARRAY_FREE(s.candidates);
    ARRAY_FREE(s.ordered);
    free(s.is_register);
    free_variable_set(&s.live);
    free_variable_set(&s.live_out);
    free(s.reads_left);
}
