#include "ptx/passes/combine.h"
#include "ptx/passes/fold.h"
#include "ptx/passes/passes.h"

// Recent pure ops, by a hash of what they compute. A collision only loses a chance.
enum { REMEMBERED = 1 << 10, MAX_REUSED_RESULTS = 2, MAX_LINEAR_SOURCES = 5 };

struct memory {
    struct uop op;
    uint32_t time;
};

static void look_through_copy(const struct rewriter *r, operand *value) {
    const struct uop *writer = formula_of(r, *value);
    if (writer && is_copy(writer))
        *value = operand_bank(*value) == BANK_NOT_PREDICATE ? operand_not(uop_src(writer, 0))
                                                            : uop_src(writer, 0);
}

static bool compute_alike(const struct uop *a, const struct uop *b) {
    return a->opcode == b->opcode && a->mode == b->mode && a->type == b->type &&
           a->flags == b->flags && a->target == b->target && a->offset == b->offset &&
           a->join == b->join && a->dst_count == b->dst_count && a->src_count == b->src_count &&
           !memcmp(source_list(a).items, source_list(b).items, a->src_count * sizeof(operand));
}

static bool still_holds(const struct rewriter *r, const struct memory *earlier) {
    const struct uop *op = &earlier->op;
    for (unsigned index = 0; index < op->src_count; index++)
        if (!unchanged_since(r, uop_src(op, index), earlier->time))
            return false;
    for (unsigned index = 0; index < op->dst_count; index++)
        if (r->facts[variable_of(uop_dst(op, index))].time != earlier->time)
            return false;
    return true;
}

static struct memory *memory_for(const struct rewriter *r, const struct uop *op) {
    uint32_t hash = (uint32_t)op->opcode << 8 | op->mode;
    for (unsigned index = 0; index < op->src_count; index++)
        hash = (hash + uop_src(op, index)) * 0x9e3779b1U;
    return &((struct memory *)r->context)[(hash ^ hash >> 16) % REMEMBERED];
}

// An earlier op like this one, whose results are still there, or NULL.
static const struct uop *recall(const struct rewriter *r, const struct uop *op) {
    const struct memory *earlier = memory_for(r, op);
    return earlier->time >= r->run_start && compute_alike(&earlier->op, op) &&
                   still_holds(r, earlier)
               ? &earlier->op
               : NULL;
}

// The forms of an address, and the source of each that a loop steps.
static const struct linear_form {
    enum opcode opcode;
    uint8_t source;
    enum { ADDED, MULTIPLIED, SHIFTED } use; // by the next source
} linear_forms[] = {
    {UOP_IMAD_WIDE, 2, ADDED},   {UOP_SHIFT_ADD64, 3, ADDED}, {UOP_IADD64, 0, ADDED},
    {UOP_IADD64, 2, ADDED},      {UOP_SHIFT_ADD, 2, ADDED},   {UOP_IMAD, 0, MULTIPLIED},
    {UOP_SHIFT_ADD, 0, SHIFTED}, {UOP_SHL, 0, SHIFTED},
};

// a * 4 + (b + 32) is the known a * 4 + b, plus 32. So an unrolled loop's trips share an address.
static bool reuse_with_offset(struct rewriter *r, struct uop *op, const struct linear_form *form) {
    const operand *stepped = sources_of(op) + form->source, *before;
    unsigned words = op->dst_count;
    int64_t step;
    uint32_t scale = 1;
    if (!split_sum(r, stepped, words, &before, &step) ||
        (form->use != ADDED && !is_literal(r->function, stepped[1], &scale)) ||
        (form->use == SHIFTED && scale >= 32))
        return false;
    operand operands[MAX_REUSED_RESULTS + MAX_LINEAR_SOURCES];
    struct uop wanted = *op;
    wanted.operands = memcpy(operands, op->operands, (words + op->src_count) * sizeof *operands);
    memcpy(operands + words + form->source, before, words * sizeof *operands);
    const struct uop *earlier = recall(r, &wanted);
    if (earlier)
        become_sum(r, op, earlier->operands,
                   (uint64_t)step * (form->use == SHIFTED ? bit(scale) : scale));
    return earlier;
}

static void reuse(struct rewriter *r, struct uop *op) {
    if (!is_pure(op) || is_copy(op) || !op->dst_count || op->dst_count > MAX_REUSED_RESULTS)
        return;
    const struct uop *earlier = recall(r, op);
    if (earlier) {
        become_copies(r, op, earlier->operands);
        return;
    }
    struct uop original = *op;
    for (size_t index = 0; index < COUNT_OF(linear_forms); index++)
        if (linear_forms[index].opcode == op->opcode &&
            reuse_with_offset(r, op, &linear_forms[index]))
            break;
    if (op->guard == ALWAYS)
        *memory_for(r, &original) = (struct memory){original, r->time};
}

static void propagate_op(struct rewriter *r, struct uop *op) {
    for (unsigned index = 0; index <= op->src_count; index++)
        look_through_copy(r, input_of(op, index));
    if (op->guard == operand_not(ALWAYS) && effect_of(op) != EFFECT_BRANCH)
        erase_op(op);
    fold(r, op);
    reuse(r, op);
}

void propagate(struct function *function) {
    struct memory *memories = allocate(REMEMBERED, sizeof *memories);
    rewrite_function(function, propagate_op, memories);
    free(memories);
}
