// Moves work past a branch to the one side that needs it. The other side is spared it, but a read's
// latency no longer hides behind what came before. ptxas does so if that frees registers.
#include "ptx/passes/accesses.h"
#include "ptx/passes/liveness.h"
#include "ptx/passes/passes.h"

struct deferral {
    struct function *function;
    struct variable_set wanted;          // by the side that takes the ops
    struct variable_set needed, written; // by the other side, and by the ops that stay
    op_array moved;                      // last first
};

static bool is_movable(const struct uop *op) {
    bool reads_fixed = (op->opcode == UOP_LOAD || fetches_texels(op)) && reads_fixed_memory(op);
    return op->guard == ALWAYS && op->dst_count && ((is_pure(op) && !is_copy(op)) || reads_fixed);
}

static bool should_defer(const struct deferral *d, const struct uop *op) {
    int freed = 0;
    for (unsigned index = 0; index < op->dst_count; index++) {
        uint32_t variable = variable_of(uop_dst(op, index));
        if (set_has(&d->needed, variable) || set_has(&d->written, variable))
            return false;
        freed += set_has(&d->wanted, variable);
    }
    for (unsigned index = 0; index < op->src_count; index++) {
        uint32_t variable = variable_of(uop_src(op, index));
        if (set_has(&d->written, variable))
            return false;
        freed -= variable && !set_has(&d->wanted, variable);
    }
    return freed > 0;
}

static void defer_to(struct deferral *d, struct block *block, struct block *side,
                     const struct block *other) {
    if (side->predecessors.count != 1 || side->index <= block->index)
        return;
    set_to_live_in(&d->wanted, side);
    set_to_live_in(&d->needed, other);
    d->written.count = d->moved.count = 0;
    for (size_t position = block->ops.count; position--;) {
        struct uop *op = &block->ops.items[position];
        if (is_movable(op) && should_defer(d, op)) {
            struct uop moved = clone_op(d->function, op);
            moved.ptx_instructions = moved.ptx_if_active = 0;
            ARRAY_PUSH(d->moved, moved);
            step_back(&d->wanted, op);
            erase_op(op);
            continue;
        }
        for (unsigned index = 0; index < op->dst_count; index++)
            set_add(&d->written, variable_of(uop_dst(op, index)));
        for (unsigned index = 0; index <= op->src_count; index++)
            set_add(&d->needed, variable_of(*input_of(op, index)));
    }
    ARRAY_FOR_EACH (op, d->moved) {
        *ARRAY_INSERT(side->ops, 0) = *op;
        // A later branch back to this block must still see what the op reads as live.
        for (unsigned index = 0; index < op->src_count; index++)
            ARRAY_PUSH(block->live_out, variable_of(uop_src(op, index)));
    }
    remove_erased(block);
}

void defer_past_branches(struct function *function) {
    find_liveness(function);
    struct deferral d = {.function = function,
                         .wanted = new_variable_set(function),
                         .needed = new_variable_set(function),
                         .written = new_variable_set(function)};
    FOR_EACH_BLOCK (block, function) {
        const struct uop *last = terminator_of(block);
        if (!last || last->opcode != UOP_BRANCH)
            continue;
        defer_to(&d, block, block->next, block->targets[0]);
        defer_to(&d, block, block->targets[0], block->next);
    }
    free_variable_set(&d.wanted);
    free_variable_set(&d.needed);
    free_variable_set(&d.written);
    ARRAY_FREE(d.moved);
}
