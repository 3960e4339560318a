// Unrolls counted loops of one block, as ptxas does on top of what the PTX has. The loop is
// preceded by a copy with several bodies in a row, which runs while that many trips are certain:
//
//     entry:    unless enough trips remain, go to loop
//     unrolled: body; body; body; body; while enough trips remain, repeat
//     rest:     unless any remain, leave
//     loop:     as it was
//
// If the trips are known, the odd ones come first and no tests are needed, or it is unrolled whole.
#include "ptx/passes/passes.h"

// The limits, in the units of weigh(), are those found by giving ptxas loops of growing length.
enum { COPIES = 4, MAX_BODY = 20, MAX_BODY_WITH_LOAD = 48 };
// With known trips: it makes as many copies as fit, if that is at least COPIES. In a whole loop,
// each trip has some weight for free.
enum { MAX_UNROLLED_BODY = 280, FREE_PER_TRIP = 16, MAX_WHOLE_GROWTH = 320, MAX_WHOLE_LOOP = 1300 };
enum { MAX_STEP = 1 << 20, MAX_KNOWN_TRIPS = 1 << 16 };

struct counted_loop {
    struct block *block;
    struct uop compare; // counter, bound: holds if the loop goes on
    int32_t step;
    uint32_t weight;
    bool loads;
    uint32_t trips; // 0 if unknown
};

// The last op that writes the value. `*count` is how many do.
static const struct uop *find_writer(const struct block *block, operand value, unsigned *count) {
    const struct uop *writer = NULL;
    *count = 0;
    ARRAY_FOR_EACH (op, block->ops) {
        for (unsigned index = 0; index < op->dst_count; index++) {
            if (variable_of(uop_dst(op, index)) == variable_of(value)) {
                writer = op;
                ++*count;
            }
        }
    }
    return writer;
}

static const struct uop *sole_writer(const struct block *block, operand value) {
    unsigned count;
    const struct uop *writer = find_writer(block, value, &count);
    return count == 1 && writer->guard == ALWAYS ? writer : NULL;
}

// Lanes with different trip counts would reach a warp-wide op in different copies.
static bool can_copy(const struct uop *op) {
    return effect_of(op) != EFFECT_WARP && !hides_branch(op) && op->opcode != UOP_FENCE;
}

// ptxas decides before it folds offsets into addresses, and leaves out what counts the trips.
static bool weigh(struct counted_loop *loop) {
    enum { COUNTING_OPS = 3 };
    uint32_t weight = 0;
    ARRAY_FOR_EACH (op, loop->block->ops) {
        if (!can_copy(op))
            return false;
        if (effect_of(op) == EFFECT_MEMORY)
            weight += 1 + (is_access(op) && op->offset);
        else if (!is_copy(op))
            weight += op->opcode == UOP_IADD64 ? 1 : opcode_table[op->opcode].depth;
        loop->loads |= effect_of(op) == EFFECT_MEMORY && op->dst_count;
    }
    loop->weight = MAX(weight, COUNTING_OPS + 1) - COUNTING_OPS;
    return true;
}

static bool find_step(const struct function *function, struct counted_loop *loop,
                      const struct uop *compare) {
    operand counter = uop_src(compare, 0);
    const struct uop *advance = sole_writer(loop->block, counter);
    unsigned bound_writes;
    uint32_t step;
    find_writer(loop->block, uop_src(compare, 1), &bound_writes);
    if (bound_writes || !advance || advance > compare || advance->opcode != UOP_IADD ||
        uop_src(advance, 0) != counter || !is_literal(function, uop_src(advance, 1), &step))
        return false;
    loop->step = (int32_t)step;
    uint8_t toward = loop->step > 0 ? COMPARE_LESS : COMPARE_GREATER;
    return loop->step && loop->step > -MAX_STEP && loop->step < MAX_STEP &&
           loop->compare.mode & toward;
}

static bool find_start(const struct function *function, const struct counted_loop *loop,
                       uint32_t *start) {
    const struct block *block = loop->block;
    if (block->predecessors.count != 2)
        return false;
    unsigned count;
    const struct uop *writer =
        find_writer(block->predecessors.items[block->predecessors.items[0] == block],
                    uop_src(&loop->compare, 0), &count);
    return writer && writer->opcode == UOP_MOV && writer->guard == ALWAYS &&
           is_literal(function, uop_src(writer, 0), start);
}

// Gives up if the counter would wrap.
static uint32_t count_trips(const struct function *function, const struct counted_loop *loop) {
    uint32_t start, bound;
    if (!find_start(function, loop, &start) ||
        !is_literal(function, uop_src(&loop->compare, 1), &bound))
        return 0;
    bool any_sign = loop->compare.flags & ARITH_SIGNED || loop->compare.mode == COMPARE_NOT_EQUAL;
    int64_t counter = (int32_t)start, limit = (int32_t)bound;
    for (uint32_t trips = 1; trips < MAX_KNOWN_TRIPS; trips++) {
        counter += loop->step;
        if (counter != (int32_t)counter || (!any_sign && (counter < 0 || limit < 0)))
            break;
        if (!(loop->compare.mode & (counter < limit   ? COMPARE_LESS
                                    : counter > limit ? COMPARE_GREATER
                                                      : COMPARE_EQUAL)))
            return trips;
    }
    return 0;
}

static bool recognise(struct function *function, struct block *block, struct counted_loop *loop) {
    const struct uop *branch = terminator_of(block);
    if (!branch || branch->opcode != UOP_BRANCH || block->targets[0] != block ||
        block->next == block || block->no_unroll || branch->ptx_if_active)
        return false;
    *loop = (struct counted_loop){.block = block};
    const struct uop *compare = sole_writer(block, branch->guard);
    if (!weigh(loop) || !compare || compare->opcode != UOP_ICOMPARE || compare->dst_count != 1 ||
        uop_src(compare, 2) != ALWAYS || compare->flags & ~ARITH_SIGNED)
        return false;
    loop->compare = *compare;
    if (operand_bank(branch->guard) == BANK_NOT_PREDICATE)
        loop->compare.mode ^= COMPARE_ORDERED;
    if (!find_step(function, loop, compare))
        return false;
    loop->trips = count_trips(function, loop);
    return true;
}

static operand add_compare(struct function *function, struct block *block, const struct uop *model,
                           struct operand_list sources) {
    operand result = new_variable(function, BANK_PREDICATE);
    struct uop compare = make_op(function, UOP_ICOMPARE, OPERANDS(result), sources, model);
    compare.mode = model->mode;
    compare.flags = model->flags;
    ARRAY_PUSH(block->ops, compare);
    return result;
}

// Whether the counter is far enough from the bound for every copy but the last to go on.
static operand add_trip_test(struct function *function, const struct counted_loop *loop,
                             struct block *block) {
    const struct uop *compare = &loop->compare;
    operand counter = uop_src(compare, 0), bound = uop_src(compare, 1), before_bound = ALWAYS;
    if (compare->mode != COMPARE_NOT_EQUAL)
        before_bound = add_compare(function, block, compare, source_list(compare));
    operand distance = new_variable(function, BANK_REGISTER);
    ARRAY_PUSH(block->ops,
               make_op(function, UOP_ISUB, OPERANDS(distance),
                       loop->step > 0 ? OPERANDS(bound, counter) : OPERANDS(counter, bound),
                       compare));
    struct uop unsigned_greater = *compare;
    unsigned_greater.mode = COMPARE_GREATER;
    unsigned_greater.flags = 0;
    operand needed = literal_operand(function, (COPIES - 1) * (uint32_t)abs(loop->step));
    return add_compare(function, block, &unsigned_greater,
                       OPERANDS(distance, needed, before_bound));
}

static struct uop *add_branch(struct function *function, struct block *block, operand condition,
                              struct block *target, struct block *next) {
    struct uop branch = make_op(function, UOP_BRANCH, NO_OPERANDS, NO_OPERANDS,
                                &block->ops.items[block->ops.count - 1]);
    branch.guard = condition;
    ARRAY_PUSH(block->ops, branch);
    block->targets = arena_copy(&function->lowering->arena, &target, 1, sizeof(struct block *));
    block->target_count = 1;
    block->next = next;
    return terminator_of(block);
}

static void add_bodies(struct function *function, const struct counted_loop *loop,
                       struct block *unrolled, uint32_t copies) {
    for (uint32_t copy = 0; copy < copies; copy++) {
        ARRAY_FOR_EACH (op, loop->block->ops)
            ARRAY_PUSH(unrolled->ops, clone_op(function, op));
        erase_op(terminator_of(unrolled));
    }
}

static bool fits_whole(const struct counted_loop *loop) {
    uint64_t trips = loop->trips;
    return trips * loop->weight <= MIN(MAX_WHOLE_GROWTH + trips * FREE_PER_TRIP, MAX_WHOLE_LOOP);
}

static void repeat_body(struct function *function, const struct counted_loop *loop,
                        uint32_t copies) {
    struct block repeated = {0};
    add_bodies(function, loop, &repeated, copies - 1);
    ARRAY_FOR_EACH (op, loop->block->ops)
        ARRAY_PUSH(repeated.ops, *op);
    ARRAY_FREE(loop->block->ops);
    loop->block->ops = repeated.ops;
}

static struct block *add_entry(struct function *function, struct block *loop) {
    struct block *entry = new_block(function);
    ARRAY_FOR_EACH (predecessor, loop->predecessors)
        if (*predecessor != loop)
            redirect_edges(*predecessor, loop, entry);
    entry->next = loop;
    return entry;
}

static void unroll_known(struct function *function, const struct counted_loop *loop,
                         block_array *order) {
    uint32_t copies = MAX_UNROLLED_BODY / loop->weight;
    if (fits_whole(loop)) {
        repeat_body(function, loop, loop->trips);
        erase_op(terminator_of(loop->block));
        loop->block->target_count = 0;
    } else if (copies >= COPIES && copies < loop->trips) {
        struct block *entry = add_entry(function, loop->block);
        add_bodies(function, loop, entry, loop->trips % copies);
        ARRAY_PUSH(*order, entry);
        repeat_body(function, loop, copies);
    }
}

static void unroll(struct function *function, const struct counted_loop *loop, block_array *order) {
    struct block *block = loop->block, *entry = add_entry(function, block),
                 *unrolled = new_block(function), *rest = new_block(function);
    add_branch(function, entry, operand_not(add_trip_test(function, loop, entry)), block, unrolled);
    add_bodies(function, loop, unrolled, COPIES);
    add_branch(function, unrolled, add_trip_test(function, loop, unrolled), unrolled, rest);
    operand goes_on = add_compare(function, rest, &loop->compare, source_list(&loop->compare));
    add_branch(function, rest, operand_not(goes_on), block->next, block);
    // What follows may be a loop too, whose entries are redirected by this list.
    ARRAY_PUSH(block->next->predecessors, rest);
    ARRAY_PUSH(*order, entry);
    ARRAY_PUSH(*order, unrolled);
    ARRAY_PUSH(*order, rest);
}

void unroll_loops(struct function *function) {
    block_array order = {0};
    FOR_EACH_BLOCK (block, function) {
        struct counted_loop loop;
        bool counted = recognise(function, block, &loop);
        if (counted && loop.trips)
            unroll_known(function, &loop, &order);
        else if (counted && loop.weight <= (loop.loads ? MAX_BODY_WITH_LOAD : MAX_BODY))
            unroll(function, &loop, &order);
        ARRAY_PUSH(order, block);
    }
    bool added_blocks = order.count > function->blocks.count;
    ARRAY_FREE(function->blocks);
    function->blocks = order;
    update_graph(function);
    if (added_blocks)
        simplify_branches(function);
}
