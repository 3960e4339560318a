// If-conversion. The limits are those found by giving ptxas arms of growing length.
#include "ptx/passes/combine.h"
#include "ptx/passes/liveness.h"
#include "ptx/passes/passes.h"

// Machine instructions in an arm. Both arms together may be longer if they, or the block after
// them, have a global load, which can then be issued early.
enum { MAX_ARM = 9, MAX_ARM_OF_TWO = 7, MAX_ARMS_WITH_LOAD = 21, UNGUARDABLE = 1 << 16 };

// ptxas decides before it merges these.
static unsigned unmerged_length(const struct uop *op) {
    unsigned length = opcode_table[op->opcode].instructions;
    switch (op->opcode) {
    case UOP_SHIFT_ADD64:
    case UOP_IMIN3:
    case UOP_IMAX3:
    case UOP_IADD_MIN:
    case UOP_IADD_MAX: return 2 * length;
    default: return length;
    }
}

static unsigned guarded_length(const struct block *arm, operand condition) {
    unsigned instructions = 0, counted = 0;
    if (!arm)
        return 0;
    ARRAY_FOR_EACH (op, arm->ops) {
        if (effect_of(op) > EFFECT_MEMORY || op->opcode == UOP_FENCE || hides_branch(op) ||
            op->guard != ALWAYS || instructions > MAX_ARMS_WITH_LOAD)
            return UNGUARDABLE;
        for (unsigned index = 0; index < op->dst_count; index++)
            if (variable_of(uop_dst(op, index)) == variable_of(condition))
                return UNGUARDABLE;
        instructions += unmerged_length(op);
        counted += op->ptx_instructions;
    }
    return counted < UINT16_MAX / 2 ? instructions : UNGUARDABLE;
}

static bool loads_global(const struct block *block) {
    if (block)
        ARRAY_FOR_EACH (op, block->ops)
            if (op->opcode == UOP_LOAD && (op->mode == SPACE_GLOBAL || op->mode == SPACE_GENERIC))
                return true;
    return false;
}

// An arm is NULL if its lanes go straight to `after`.
static bool worth_guarding(const struct block *untaken, const struct block *taken,
                           const struct block *after, operand condition) {
    unsigned first = guarded_length(untaken, condition), second = guarded_length(taken, condition);
    if (MAX(first, second) <= (untaken && taken ? MAX_ARM_OF_TWO : MAX_ARM))
        return true;
    return first + second <= MAX_ARMS_WITH_LOAD &&
           (loads_global(untaken) || loads_global(taken) || loads_global(after));
}

// What the head's lanes need, and what the arms have written so far: a guarded write of anything
// else starts a new life.
struct conversion {
    struct function *function;
    struct block *head;
    struct variable_set in_use;
    bool *changed; // by block: it took in arms, and ptxas does not nest guards
};

static bool is_arm(const struct conversion *c, const struct block *block) {
    return !c->changed[block->index] && block->predecessors.count == 1 && block->next &&
           !terminator_of(block);
}

static void add_count(struct conversion *c, const struct uop *origin, operand condition,
                      uint16_t count) {
    struct uop counter = make_op(c->function, UOP_NOP, NO_OPERANDS, NO_OPERANDS, origin);
    counter.guard = condition;
    counter.ptx_if_active = count;
    ARRAY_PUSH(c->head->ops, counter);
}

static uint16_t take_counts(struct block *block) {
    uint16_t count = 0;
    ARRAY_FOR_EACH (op, block->ops) {
        count += op->ptx_instructions;
        op->ptx_instructions = 0;
    }
    return count;
}

static void move_arm(struct conversion *c, struct block *arm, const struct uop *branch,
                     operand condition) {
    uint16_t count = condition == branch->guard ? branch->ptx_if_active : 0;
    add_count(c, branch, condition, count + (arm ? take_counts(arm) : 0));
    if (!arm)
        return;
    ARRAY_FOR_EACH (op, arm->ops) {
        bool fresh = true;
        for (unsigned index = 0; index < op->dst_count; index++) {
            uint32_t variable = variable_of(uop_dst(op, index));
            fresh &= !set_has(&c->in_use, variable);
            set_add(&c->in_use, variable);
        }
        notes_of(op)->overwrites = fresh;
        op->guard = condition;
        ARRAY_PUSH(c->head->ops, *op);
    }
    arm->ops.count = 0;
}

// Whether the block only works out a further condition for going to `common`, in a few ops whose
// results `common` does not need. The last of them is a compare that nothing else reads.
static bool is_further_test(struct conversion *c, const struct block *block,
                            const struct block *common) {
    enum { MAX_TEST = 5 };
    const struct uop *branch = terminator_of(block);
    if (block->predecessors.count != 1 || !branch || branch->opcode != UOP_BRANCH ||
        branch->ptx_if_active || (block->targets[0] == common) == (block->next == common) ||
        block->ops.count < 2 || block->ops.count > MAX_TEST + 1 || !is_plain_compare(branch - 1) ||
        variable_of(uop_dst(branch - 1, 0)) != variable_of(branch->guard))
        return false;
    set_to_live_out(&c->in_use, block);
    if (set_has(&c->in_use, variable_of(branch->guard)))
        return false;
    set_to_live_in(&c->in_use, common);
    unsigned instructions = 0, counted = branch->ptx_instructions;
    for (const struct uop *op = block->ops.items; op < branch; op++) {
        bool reads_constant = op->opcode == UOP_LOAD && op->mode == SPACE_CONSTANT;
        if (op->guard != ALWAYS || op->ptx_if_active || !(is_pure(op) || reads_constant) ||
            (op + 1 < branch && op->dst_count && operand_is_predicate(uop_dst(op, 0))))
            return false;
        for (unsigned index = 0; index < op->dst_count; index++)
            if (set_has(&c->in_use, variable_of(uop_dst(op, index))))
                return false;
        instructions += opcode_table[op->opcode].instructions;
        counted += op->ptx_instructions;
    }
    return instructions <= MAX_TEST && counted < UINT16_MAX / 2;
}

// `a || b` takes one branch: lanes for which the head's predicate says to go on overwrite it with
// b.
static bool merge_condition(struct conversion *c, struct block *head) {
    struct uop *last = terminator_of(head);
    if (!last || last->opcode != UOP_BRANCH || head->next->index <= head->index ||
        !is_further_test(c, head->next, head->targets[0]))
        return false;
    struct block *test = head->next;
    struct uop branch = *last, *further = terminator_of(test), *compare = further - 1;
    set_to_live_out(&c->in_use, head);
    if (set_has(&c->in_use, variable_of(branch.guard)))
        return false;
    c->head = head;
    last->ptx_if_active = 0;
    erase_op(last);
    add_count(c, &branch, branch.guard, branch.ptx_if_active);
    add_count(c, &branch, operand_not(branch.guard), take_counts(test));
    operand guard = test->next == head->targets[0] ? operand_not(branch.guard) : branch.guard;
    if (operand_bank(guard) != operand_bank(further->guard))
        compare->mode = inverse_comparison(compare);
    *destinations_of(compare) = OPERAND(BANK_PREDICATE, variable_of(guard));
    further->guard = guard;
    ARRAY_FOR_EACH (op, test->ops) {
        if (op == compare || op->opcode == UOP_LOAD) {
            op->guard = operand_not(branch.guard);
            notes_of(op)->overwrites = op != compare;
        }
        ARRAY_PUSH(head->ops, *op);
    }
    test->ops.count = 0;
    head->next = test->next;
    head->targets = test->targets;
    head->live_out.count = 0;
    ARRAY_FOR_EACH (variable, test->live_out)
        ARRAY_PUSH(head->live_out, *variable);
    return true;
}

static void convert(struct conversion *c, struct block *head) {
    const struct uop *last = terminator_of(head);
    if (!last || last->opcode != UOP_BRANCH)
        return;
    struct uop branch = *last;
    struct block *untaken = head->next, *taken = head->targets[0];
    struct block *after = is_arm(c, untaken) ? untaken->next : untaken;
    if (is_arm(c, taken) && taken->next == untaken)
        after = untaken;
    if (taken != after && !(is_arm(c, taken) && taken->next == after))
        return;
    untaken = untaken == after ? NULL : untaken;
    taken = taken == after ? NULL : taken;
    if (!worth_guarding(untaken, taken, after, branch.guard))
        return;

    c->head = head;
    c->changed[head->index] = true;
    set_to_live_out(&c->in_use, head);
    struct uop *gone = terminator_of(head);
    gone->ptx_if_active = 0;
    erase_op(gone);
    move_arm(c, untaken, &branch, operand_not(branch.guard));
    move_arm(c, taken, &branch, branch.guard);
    head->next = after;
    head->target_count = 0;
}

void predicate_branches(struct function *function) {
    find_liveness(function);
    struct conversion c = {.function = function,
                           .in_use = new_variable_set(function),
                           .changed = allocate(function->blocks.count, sizeof(bool))};
    bool merged = false;
    FOR_EACH_BLOCK (block, function)
        while (merge_condition(&c, block))
            merged = true;
    if (merged)
        update_graph(function);
    FOR_EACH_BLOCK (block, function)
        convert(&c, block);
    free_variable_set(&c.in_use);
    free(c.changed);
    update_graph(function);
}
