// If-conversion. The limits are those found by giving ptxas arms of growing length.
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

static void move_arm(struct conversion *c, struct block *arm, const struct uop *branch,
                     operand condition) {
    uint16_t count = condition == branch->guard ? branch->ptx_if_active : 0;
    if (arm)
        ARRAY_FOR_EACH (op, arm->ops)
            count += op->ptx_instructions;
    add_count(c, branch, condition, count);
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
        op->ptx_instructions = 0;
        ARRAY_PUSH(c->head->ops, *op);
    }
    arm->ops.count = 0;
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
    FOR_EACH_BLOCK (block, function)
        convert(&c, block);
    free_variable_set(&c.in_use);
    free(c.changed);
    update_graph(function);
}
