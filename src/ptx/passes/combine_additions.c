// Additions take in multiplies, shifts and other additions; minima and maxima take in additions and
// their like; addresses take in constants.
#include "ptx/passes/combine.h"

// An access's offset has 24 bits in the hardware.
enum { OFFSET_LIMIT = 1 << 23 };

// Splits `sum`, an IADD or IADD64, into its literal and the words of its other source.
static bool split_literal(const struct rewriter *r, const struct uop *sum, enum opcode opcode,
                          const operand **rest, int64_t *number) {
    if (!sum || sum->opcode != opcode)
        return false;
    size_t words = sum->dst_count;
    for (size_t side = 0; side < 2; side++) {
        const operand *value = sources_of(sum) + side * words;
        uint32_t low, high;
        if (!is_literal(r->function, value[0], &low) ||
            !is_literal(r->function, value[words - 1], &high))
            continue;
        *number = words == 1 ? (int32_t)low : (int64_t)((uint64_t)high << 32 | low);
        *rest = sources_of(sum) + (1 - side) * words;
        return true;
    }
    return false;
}

bool split_sum(const struct rewriter *r, const operand *value, unsigned words, const operand **rest,
               int64_t *number) {
    return words == 2 ? split_literal(r, pair_formula(r, value), UOP_IADD64, rest, number)
                      : split_literal(r, formula_of(r, *value), UOP_IADD, rest, number);
}

void become_sum(struct rewriter *r, struct uop *op, const operand *value, uint64_t number) {
    operand low = literal_operand(r->function, (uint32_t)number);
    if (op->dst_count == 2)
        become(r, op, UOP_IADD64,
               OPERANDS(value[0], value[1], low, literal_operand(r->function, number >> 32)));
    else
        become(r, op, UOP_IADD, OPERANDS(value[0], low));
}

// The hardware names a constant's bank in the instruction, so an array there needs no addition.
static bool absorb_constant_base(struct rewriter *r, struct uop *op) {
    operand *address = sources_of(op);
    const operand *index;
    int64_t base;
    if (!split_sum(r, address, 2, &index, &base) || !literal_is(r, index[1], 0) ||
        (int64_t)(uint32_t)base + op->offset > INT32_MAX)
        return false;
    op->offset = (int32_t)((int64_t)(uint32_t)base + op->offset);
    address[0] = index[0];
    address[1] = literal_operand(r->function, (uint64_t)base >> 32);
    return true;
}

void combine_address(struct rewriter *r, struct uop *op) {
    bool has_address = is_access(op) || op->opcode == UOP_COPY_ASYNC || op->opcode == UOP_MBARRIER;
    if (!has_address || (op->mode == SPACE_CONSTANT && absorb_constant_base(r, op)))
        return;
    bool wide = op->mode == SPACE_GLOBAL || op->mode == SPACE_GENERIC || op->mode == SPACE_CONSTANT;
    operand *address = sources_of(op);
    const operand *base;
    int64_t number;
    if (!split_sum(r, address, 1 + wide, &base, &number) ||
        number <= -OFFSET_LIMIT - (int64_t)op->offset ||
        number >= OFFSET_LIMIT - (int64_t)op->offset)
        return;
    op->offset += (int32_t)number;
    memcpy(address, base, (wide ? 2 : 1) * sizeof *address);
}

// (x + 4) + 4 is x + 8, which frees an unrolled loop's steps from each other.
static bool add_literals(struct rewriter *r, struct uop *op) {
    const operand *outer, *inner;
    int64_t first, second;
    if (!split_literal(r, op, op->opcode, &outer, &second) ||
        !split_sum(r, outer, op->dst_count, &inner, &first))
        return false;
    become_sum(r, op, inner, (uint64_t)first + (uint64_t)second);
    return true;
}

static bool is_short_shift(const struct rewriter *r, operand count) {
    uint32_t bits;
    return is_literal(r->function, count, &bits) && bits < 32;
}

static bool absorb_wide(struct rewriter *r, struct uop *op, const operand *value,
                        const operand *other) {
    const struct uop *inner = pair_formula(r, value);
    if (!inner)
        return false;
    const operand *in = sources_of(inner);
    if (inner->opcode == UOP_IMUL_WIDE)
        become(r, op, UOP_IMAD_WIDE, OPERANDS(in[0], in[1], other[0], other[1]));
    else if (inner->opcode == UOP_SHL64 && is_short_shift(r, in[2]))
        become(r, op, UOP_SHIFT_ADD64, OPERANDS(in[0], in[1], in[2], other[0], other[1]));
    else if (inner->opcode == UOP_IMAD64 && literal_is(r, in[4], 0) && literal_is(r, in[5], 0) &&
             read_once(r, value[0]))
        become(r, op, UOP_IMAD64, OPERANDS(in[0], in[1], in[2], in[3], other[0], other[1]));
    else
        return false;
    op->flags = inner->flags;
    return true;
}

static bool absorb_product(struct rewriter *r, struct uop *op, operand value, operand other) {
    const struct uop *inner = formula_of(r, value);
    if (inner && inner->opcode == UOP_SHL && is_short_shift(r, uop_src(inner, 1)))
        become(r, op, UOP_SHIFT_ADD, OPERANDS(uop_src(inner, 0), uop_src(inner, 1), other));
    else if (inner && inner->opcode == UOP_IMUL && read_once(r, value))
        become(r, op, UOP_IMAD, OPERANDS(uop_src(inner, 0), uop_src(inner, 1), other));
    else
        return false;
    return true;
}

static bool absorb_sum(struct rewriter *r, struct uop *op, unsigned side) {
    const struct uop *inner = formula_of(r, uop_src(op, side));
    if (!inner || (inner->opcode != UOP_IADD && inner->opcode != UOP_ISUB) ||
        !read_once(r, uop_src(op, side)))
        return false;
    uint16_t flags = inner->opcode == UOP_ISUB ? ARITH_NEGATE_B : 0;
    if (op->opcode == UOP_ISUB)
        flags ^= side ? ARITH_NEGATE_A | ARITH_NEGATE_B : ARITH_NEGATE_C;
    become(r, op, UOP_IADD3, OPERANDS(uop_src(inner, 0), uop_src(inner, 1), uop_src(op, 1 - side)));
    op->flags = flags;
    return true;
}

// c - a * 24 is a * -24 + c.
static bool absorb_subtracted_product(struct rewriter *r, struct uop *op) {
    const struct uop *inner = formula_of(r, uop_src(op, 1));
    uint32_t factor;
    if (!inner || inner->opcode != UOP_IMUL || !read_once(r, uop_src(op, 1)) ||
        !is_literal(r->function, uop_src(inner, 1), &factor))
        return false;
    become(r, op, UOP_IMAD,
           OPERANDS(uop_src(inner, 0), literal_operand(r->function, -factor), uop_src(op, 0)));
    return true;
}

static bool absorb_into_extreme(struct rewriter *r, struct uop *op, unsigned side) {
    const struct uop *inner = formula_of(r, uop_src(op, side));
    if (!inner || !read_once(r, uop_src(op, side)))
        return false;
    bool least = op->opcode == UOP_IMIN;
    uint16_t flags = op->flags;
    enum opcode merged;
    if (inner->opcode == UOP_IADD || inner->opcode == UOP_ISUB)
        merged = least ? UOP_IADD_MIN : UOP_IADD_MAX;
    else if (inner->opcode == op->opcode && inner->flags == flags)
        merged = least ? UOP_IMIN3 : UOP_IMAX3;
    else
        return false;
    become(r, op, merged, OPERANDS(uop_src(inner, 0), uop_src(inner, 1), uop_src(op, 1 - side)));
    op->flags = flags | (inner->opcode == UOP_ISUB ? ARITH_NEGATE_B : 0);
    return true;
}

void combine_addition(struct rewriter *r, struct uop *op) {
    const operand *in = sources_of(op);
    if (op->opcode == UOP_IADD64) {
        if (!add_literals(r, op) && !absorb_wide(r, op, in + 2, in))
            absorb_wide(r, op, in, in + 2);
        return;
    }
    if (op->opcode == UOP_IADD && (add_literals(r, op) || absorb_product(r, op, in[1], in[0]) ||
                                   absorb_product(r, op, in[0], in[1])))
        return;
    if (op->opcode == UOP_ISUB && absorb_subtracted_product(r, op))
        return;
    if ((op->opcode == UOP_IADD || op->opcode == UOP_ISUB) && !absorb_sum(r, op, 0))
        absorb_sum(r, op, 1);
    if ((op->opcode == UOP_IMIN || op->opcode == UOP_IMAX) && !absorb_into_extreme(r, op, 0))
        absorb_into_extreme(r, op, 1);
}
