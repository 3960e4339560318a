// Marks variables as needed, starting from the ops with effects, so that dead cycles go too.
#include "ptx/passes/accesses.h"
#include "ptx/passes/passes.h"

// A 64-bit op whose low word is a 32-bit op of some of its sources.
static const struct narrowing {
    enum opcode wide, narrow;
    uint8_t sources; // a bit for each
} narrowings[] = {
    {UOP_IADD64, UOP_IADD, 0x5},           {UOP_ISUB64, UOP_ISUB, 0x5},
    {UOP_IMUL_WIDE, UOP_IMUL, 0x3},        {UOP_IMAD_WIDE, UOP_IMAD, 0x7},
    {UOP_IMAD64, UOP_IMAD, 0x15},          {UOP_SHL64, UOP_SHL, 0x5},
    {UOP_SHIFT_ADD64, UOP_SHIFT_ADD, 0xd},
};

struct write {
    const struct uop *op;
    uint32_t earlier; // the variable's previous write, from 1
};

struct marking {
    bool *needed;
    uint32_t *latest_write;
    ARRAY(struct write) writes;
    ARRAY(uint32_t) pending;
};

static bool is_removable(const struct uop *op) {
    return is_pure(op) || fetches_texels(op) ||
           (op->opcode == UOP_LOAD && !(op->flags & ACCESS_STRONG)) ||
           (op->opcode == UOP_MOV && !is_link(uop_dst(op, 0)));
}

static bool result_needed(const struct marking *marking, const struct uop *op, unsigned index) {
    return marking->needed[variable_of(uop_dst(op, index))];
}

static const struct narrowing *narrowing_of(const struct marking *marking, const struct uop *op) {
    if (op->dst_count != 2 || result_needed(marking, op, 1))
        return NULL;
    for (unsigned index = 0; index < COUNT_OF(narrowings); index++)
        if (narrowings[index].wide == op->opcode)
            return &narrowings[index];
    return NULL;
}

static void need(struct marking *marking, operand value) {
    uint32_t variable = variable_of(value);
    if (variable && !marking->needed[variable]) {
        marking->needed[variable] = true;
        ARRAY_PUSH(marking->pending, variable);
    }
}

static void need_inputs(struct marking *marking, const struct uop *op) {
    const struct narrowing *narrowing = narrowing_of(marking, op);
    need(marking, op->guard);
    for (unsigned index = 0; index < op->src_count; index++)
        if (!narrowing || narrowing->sources >> index & 1)
            need(marking, uop_src(op, index));
}

static void mark(struct function *function, struct marking *marking) {
    FOR_EACH_BLOCK (block, function) {
        ARRAY_FOR_EACH (op, block->ops) {
            if (!is_removable(op))
                need_inputs(marking, op);
            if (op->ptx_if_active)
                need(marking, op->guard);
            for (unsigned index = 0; index < op->dst_count; index++) {
                uint32_t *latest = &marking->latest_write[variable_of(uop_dst(op, index))];
                ARRAY_PUSH(marking->writes, (struct write){op, *latest});
                *latest = (uint32_t)marking->writes.count;
            }
        }
    }
    while (marking->pending.count) {
        uint32_t variable = marking->pending.items[--marking->pending.count];
        for (uint32_t at = marking->latest_write[variable]; at;
             at = marking->writes.items[at - 1].earlier)
            need_inputs(marking, marking->writes.items[at - 1].op);
    }
}

static void narrow(struct function *function, struct uop *op, const struct narrowing *narrowing) {
    operand sources[3];
    unsigned count = 0;
    FOR_EACH_BIT (index, narrowing->sources)
        sources[count++] = uop_src(op, (unsigned)index);
    set_operands(function, op, OPERANDS(uop_dst(op, 0)), (struct operand_list){sources, count});
    op->opcode = narrowing->narrow;
    op->flags = 0;
}

// A fetch may leave out its last channels.
static bool can_keep_only(const struct uop *op, unsigned results) {
    if (op->opcode == UOP_ATOMIC)
        return !results && !(op->flags & ACCESS_ACQUIRE);
    return results && (is_compare(op) || op->opcode == UOP_SHUFFLE || fetches_texels(op));
}

static void sweep(struct function *function, const struct marking *marking, struct uop *op) {
    unsigned kept = op->dst_count;
    while (kept && !result_needed(marking, op, kept - 1))
        kept--;
    const struct narrowing *narrowing = narrowing_of(marking, op);
    if (!kept && is_removable(op))
        erase_op(op);
    else if (kept < op->dst_count && can_keep_only(op, kept))
        set_operands(function, op, (struct operand_list){op->operands, kept}, source_list(op));
    else if (narrowing)
        narrow(function, op, narrowing);
}

void remove_dead_code(struct function *function) {
    struct marking marking = {.needed = allocate(function->variable_count, sizeof(bool)),
                              .latest_write = allocate(function->variable_count, sizeof(uint32_t))};
    mark(function, &marking);
    FOR_EACH_BLOCK (block, function) {
        ARRAY_FOR_EACH (op, block->ops)
            sweep(function, &marking, op);
        remove_erased(block);
    }
    free(marking.needed);
    free(marking.latest_write);
    ARRAY_FREE(marking.writes);
    ARRAY_FREE(marking.pending);
}
