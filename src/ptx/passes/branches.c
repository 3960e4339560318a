// Tidies the control-flow graph. A block that vanishes leaves its PTX count on the edge that led to
// it, as the branch's ptx_if_active.
#include "ptx/passes/passes.h"

enum { SHORT_COUNT = 1 << 12 };

static void resolve_constant_branch(struct block *block) {
    struct uop *last = terminator_of(block);
    if (!last || variable_of(last->guard))
        return;
    if (last->guard == ALWAYS && last->opcode == UOP_EXIT)
        block->next = NULL;
    if (last->guard == ALWAYS && last->opcode != UOP_BRANCH)
        return;
    if (last->guard == ALWAYS)
        block->next = block->targets[0];
    else
        last->ptx_if_active = 0;
    block->target_count = 0;
    erase_op(last);
}

// The block's one op, if that is a NOP or an unconditional EXIT, or a blank one if it is empty.
static const struct uop *trivial_op(const struct block *block) {
    static const struct uop blank = {.opcode = UOP_NOP, .guard = ALWAYS};
    const struct uop *op = block->ops.count ? block->ops.items : &blank;
    bool trivial = block->ops.count <= 1 && op->guard == ALWAYS &&
                   (op->opcode == UOP_NOP || op->opcode == UOP_EXIT) &&
                   op->ptx_instructions + op->ptx_if_active < SHORT_COUNT;
    return trivial ? op : NULL;
}

static bool only_exits(const struct block *block) {
    return trivial_op(block) && trivial_op(block)->opcode == UOP_EXIT;
}

// Lanes may meet in a block with several predecessors, and then count its instructions only once.
static bool only_jumps(const struct block *block) {
    const struct uop *op = trivial_op(block);
    return op && op->opcode == UOP_NOP && block->next != block && block->predecessors.count == 1;
}

static uint16_t count_of(const struct block *trivial) {
    return trivial_op(trivial)->ptx_instructions + trivial_op(trivial)->ptx_if_active;
}

// The way back round a loop stays the branch's own, since it is taken most.
static bool is_better_inverted(const struct block *block) {
    const struct block *target = block->targets[0], *next = block->next;
    if (target->index <= block->index)
        return false;
    if (only_jumps(next) && next->next->index <= block->index)
        return true;
    return !only_exits(target) &&
           (only_exits(next) || (only_jumps(next) && target->index == next->index + 1));
}

static void shorten_branch(struct block *block, struct uop *branch) {
    if (!branch->ptx_if_active && is_better_inverted(block)) {
        struct block *target = block->targets[0];
        block->targets[0] = block->next;
        block->next = target;
        branch->guard = operand_not(branch->guard);
    }
    while (only_jumps(block->targets[0]) && branch->ptx_if_active < SHORT_COUNT) {
        branch->ptx_if_active += count_of(block->targets[0]);
        block->targets[0] = block->targets[0]->next;
    }
    if (only_exits(block->targets[0])) {
        branch->ptx_if_active += count_of(block->targets[0]);
        branch->opcode = UOP_EXIT;
        block->target_count = 0;
    }
}

static void shorten(struct function *function, struct block *block) {
    struct uop *last = terminator_of(block);
    if (last && last->opcode == UOP_BRANCH) {
        shorten_branch(block, last);
    } else if (!last && only_exits(block->next)) {
        ARRAY_PUSH(block->ops, clone_op(function, block->next->ops.items));
        block->next = NULL;
        remove_erased(block);
    }
}

static void absorb_successors(struct block *block) {
    while (block->next && !terminator_of(block) && block->next->predecessors.count == 1) {
        struct block *next = block->next;
        ARRAY_FOR_EACH (op, next->ops)
            ARRAY_PUSH(block->ops, *op);
        block->next = next->next;
        block->targets = next->targets;
        block->target_count = next->target_count;
        block->no_unroll |= next->no_unroll;
        next->next = NULL;
        next->target_count = 0;
        next->ops.count = 0;
    }
    remove_erased(block);
}

static void merge_blocks(struct function *function) {
    update_graph(function);
    FOR_EACH_BLOCK (block, function)
        absorb_successors(block);
    update_graph(function);
}

void simplify_branches(struct function *function) {
    FOR_EACH_BLOCK (block, function)
        resolve_constant_branch(block);
    merge_blocks(function);
    for (size_t index = function->blocks.count; index--;)
        shorten(function, function->blocks.items[index]);
    merge_blocks(function);
}
