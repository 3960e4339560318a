// A loop whose end depends on a volatile or atomic read may be waiting for another lane of its
// warp. ptxas puts a YIELD in it, so that the lanes that are done need not wait
// (core/divergence.h).
#include "isa/control.h"
#include "ptx/passes/passes.h"

enum { MAX_LOOP_BLOCKS = 64, ROUNDS = 2 };

// `polled_in` gives, by variable, the latch of the last loop in which it came from such a read.
static bool passes_on_poll(const struct uop *op, const uint32_t *polled_in, uint32_t latch) {
    bool polled = op->opcode == UOP_ATOMIC || (op->opcode == UOP_LOAD && op->flags & ACCESS_STRONG);
    for (unsigned index = 0; index <= op->src_count; index++)
        polled |= polled_in[variable_of(*input_of(op, index))] == latch;
    return polled;
}

static bool ends_on_poll(const struct function *function, const struct block *latch,
                         uint32_t *polled_in) {
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (uint32_t at = latch->targets[0]->index; at <= latch->index; at++) {
            ARRAY_FOR_EACH (op, function->blocks.items[at]->ops)
                for (unsigned index = 0; index < op->dst_count; index++)
                    if (variable_of(uop_dst(op, index)) &&
                        passes_on_poll(op, polled_in, latch->index))
                        polled_in[variable_of(uop_dst(op, index))] = latch->index;
        }
    }
    return polled_in[variable_of(terminator_of(latch)->guard)] == latch->index;
}

static bool ends_short_loop(const struct block *block) {
    const struct uop *last = terminator_of(block);
    return last && last->opcode == UOP_BRANCH && block->join && block->join == block->next &&
           block->join->index == block->index + 1 && block->targets[0]->index <= block->index &&
           block->index - block->targets[0]->index < MAX_LOOP_BLOCKS;
}

void mark_yields(struct function *function) {
    uint32_t *polled_in = allocate(function->variable_count, sizeof *polled_in);
    FOR_EACH_BLOCK (block, function) {
        if (!ends_short_loop(block) || !ends_on_poll(function, block, polled_in))
            continue;
        terminator_of(block)->flags |= BRANCH_YIELDS;
        struct uop yield =
            make_op(function, UOP_YIELD, NO_OPERANDS, NO_OPERANDS, terminator_of(block));
        op_array *start = &block->targets[0]->ops;
        if (!start->count || start->items[0].opcode != UOP_YIELD)
            *ARRAY_INSERT(*start, 0) = yield;
    }
    free(polled_in);
}
