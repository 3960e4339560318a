#include "ptx/passes/fold.h"

#include "isa/execute.h"

enum { MAX_FOLDED_SOURCES = 6, MAX_FOLDED_RESULTS = 2 };

// ptxas does not know the approximations' bits either.
static bool is_foldable(const struct uop *op) {
    return (op->opcode >= UOP_IADD && op->opcode <= UOP_ROUND && op->opcode != UOP_FAPPROXIMATE) ||
           op->opcode == UOP_PTEST;
}

// Runs the op itself, in one lane, if all its sources are known.
static bool evaluate(struct rewriter *r, struct uop *op) {
    if (!is_foldable(op) || op->src_count > MAX_FOLDED_SOURCES ||
        op->dst_count > MAX_FOLDED_RESULTS)
        return false;
    uint32_t known[MAX_FOLDED_SOURCES] = {0};
    for (unsigned index = 0; index < op->src_count; index++)
        if (operand_is_predicate(uop_src(op, index))
                ? variable_of(uop_src(op, index))
                : !is_literal(r->function, uop_src(op, index), &known[index]))
            return false;

    enum { SLOTS = MAX_FOLDED_RESULTS + MAX_FOLDED_SOURCES };
    row rows[1 + SLOTS] = {0};
    lane_mask predicates[1 + SLOTS] = {ALL_LANES};
    operand slots[SLOTS];
    for (unsigned index = 0; index < (unsigned)op->dst_count + op->src_count; index++) {
        bool is_predicate = operand_is_predicate(op->operands[index]);
        slots[index] = OPERAND(is_predicate ? BANK_PREDICATE : BANK_REGISTER, 1 + index);
        if (index >= op->dst_count && is_predicate)
            slots[index] = op->operands[index];
        else if (index >= op->dst_count)
            rows[1 + index].u32[0] = known[index - op->dst_count];
    }
    struct uop probe = *op;
    probe.operands = slots;
    executor_handler(SIMD_portable, &probe)(
        &probe, &(struct registers){.banks = {rows, rows}, .predicates = predicates}, 1);

    operand results[MAX_FOLDED_RESULTS] = {0};
    for (unsigned index = 0; index < op->dst_count; index++)
        results[index] = !operand_is_predicate(slots[index])
                             ? literal_operand(r->function, rows[1 + index].u32[0])
                         : predicates[1 + index] & 1 ? ALWAYS
                                                     : operand_not(ALWAYS);
    return become_copies(r, op, results);
}

static bool in_constant_variable(const struct ptx_program *program, uint64_t address,
                                 uint64_t bytes) {
    for (size_t index = 0; index < program->variable_symbols.count; index++) {
        const struct ptx_variable *variable = &program->variables[index];
        if (variable->kind == PTX_VARIABLE_CONSTANT && address >= variable->address &&
            bytes <= variable->bytes && address - variable->address <= variable->bytes - bytes)
            return true;
    }
    return false;
}

// A load of a parameter or a constant at a known address is an operand.
static void fold_bank_load(struct rewriter *r, struct uop *op) {
    struct lowering *lowering = r->function->lowering;
    uint32_t low, high, bytes = op->target;
    if (!is_literal(r->function, uop_src(op, 0), &low) ||
        !is_literal(r->function, uop_src(op, 1), &high))
        return;
    bool is_parameter = op->mode == SPACE_PARAMETER;
    uint64_t address = is_parameter ? low + (uint32_t)op->offset
                                    : ((uint64_t)high << 32 | low) + (uint64_t)(int64_t)op->offset;
    uint32_t within = address % 4;
    bool inside = is_parameter ? address + bytes <= lowering->parameter_bytes
                               : in_constant_variable(lowering->program, address - within,
                                                      round_up(within + bytes, 4));
    if (!inside || address % MIN(bytes, 4))
        return;
    operand words[8] = {0};
    for (unsigned index = 0; index < op->dst_count; index++)
        words[index] =
            constant_operand(lowering, is_parameter ? CONSTANT_PARAMETER : CONSTANT_MEMORY,
                             address - within + 4ULL * index);
    if (bytes >= 4)
        become_copies(r, op, words);
    else
        become(r, op, UOP_PERMUTE,
               OPERANDS(words[0], literal_operand(r->function, 0),
                        literal_operand(r->function, extraction_picks(within, bytes,
                                                                      op->flags & ACCESS_SIGNED))));
}

static void fold_access(struct rewriter *r, struct uop *op) {
    uint32_t high;
    if (op->mode == SPACE_GENERIC && is_literal(r->function, uop_src(op, 1), &high)) {
        if (high == WINDOW_SHARED || high == WINDOW_LOCAL)
            op->mode = high == WINDOW_SHARED ? SPACE_SHARED : SPACE_LOCAL;
        else if (high == WINDOW_PARAMETER && op->opcode == UOP_LOAD)
            op->mode = SPACE_PARAMETER;
    }
    if (op->opcode == UOP_LOAD && (op->mode == SPACE_PARAMETER || op->mode == SPACE_CONSTANT))
        fold_bank_load(r, op);
}

// How many low bits of a PERMUTE may be set, if its second word is zero.
static unsigned permuted_bits(uint32_t picks) {
    enum { FROM_SECOND_WORD = 4 };
    unsigned bytes = 4;
    while (bytes && picks >> 4 * (bytes - 1) & FROM_SECOND_WORD)
        bytes--;
    return 8 * bytes;
}

// Whether the value is certainly below 2 to the `bits`, or with `is_signed`, fits that many as
// such.
static bool fits(const struct rewriter *r, operand value, unsigned bits, bool is_signed,
                 unsigned depth) {
    uint32_t known;
    if (is_literal(r->function, value, &known))
        return known <= low_bits(bits - is_signed);
    const struct uop *writer = writer_of(r, value);
    if (!writer)
        return false;
    if (writer->opcode == UOP_LOAD && writer->target < 4)
        return writer->flags & ACCESS_SIGNED ? is_signed && 8 * writer->target <= bits
                                             : 8 * writer->target <= bits - is_signed;
    if (writer->opcode == UOP_EXTEND && is_literal(r->function, uop_src(writer, 1), &known))
        return writer->flags & ARITH_SIGNED ? is_signed && known <= bits
                                            : known <= bits - is_signed;
    if (writer->opcode == UOP_SHR && !(writer->flags & ARITH_SIGNED) &&
        is_literal(r->function, uop_src(writer, 1), &known))
        return known >= 32 - (bits - is_signed);
    if (writer->opcode == UOP_PERMUTE && literal_is(r, uop_src(writer, 1), 0) &&
        is_literal(r->function, uop_src(writer, 2), &known))
        return permuted_bits(known) <= bits - is_signed;
    if (!depth || !formula_of(r, value) || writer->src_count < 2)
        return false;
    operand a = uop_src(writer, 0), b = uop_src(writer, 1);
    if (writer->opcode == UOP_AND)
        return fits(r, b, bits - is_signed, false, depth - 1) ||
               fits(r, a, bits - is_signed, false, depth - 1);
    return (writer->opcode == UOP_SELECT || writer->opcode == UOP_OR ||
            writer->opcode == UOP_XOR) &&
           fits(r, a, bits, is_signed, depth - 1) && fits(r, b, bits, is_signed, depth - 1);
}

// The source that the op merely passes on, or 0.
static operand passed_source(const struct rewriter *r, const struct uop *op) {
    enum { DEPTH = 2 };
    operand a = uop_src(op, 0), b = uop_src(op, 1);
    uint32_t bits;
    switch (op->opcode) {
    case UOP_IADD:
    case UOP_OR:
    case UOP_XOR: return literal_is(r, b, 0) ? a : literal_is(r, a, 0) ? b : 0;
    case UOP_ISUB:
    case UOP_SHL:
    case UOP_SHR: return literal_is(r, b, 0) ? a : 0;
    case UOP_IMUL: return literal_is(r, b, 1) ? a : literal_is(r, b, 0) ? b : 0;
    case UOP_AND:
        if (!is_literal(r->function, b, &bits))
            return literal_is(r, a, 0) ? a : 0;
        if (!bits || bits == UINT32_MAX)
            return bits ? a : b;
        return is_power_of_two(bits + 1) && fits(r, a, count_bits(bits), false, DEPTH) ? a : 0;
    case UOP_EXTEND:
        return is_literal(r->function, b, &bits) && bits && bits < 32 &&
                       fits(r, a, bits, op->flags & ARITH_SIGNED, DEPTH)
                   ? a
                   : 0;
    case UOP_SELECT:
        return a == b || uop_src(op, 2) == ALWAYS ? a : variable_of(uop_src(op, 2)) ? 0 : b;
    default: return 0;
    }
}

// Whether the two words are a 32-bit value, extended.
static bool is_extension(const struct rewriter *r, operand low, operand high, bool is_signed) {
    uint32_t bits;
    if (!is_signed)
        return literal_is(r, high, 0);
    if (is_literal(r->function, low, &bits))
        return literal_is(r, high, (uint32_t)((int32_t)bits >> 31));
    const struct uop *shift = formula_of(r, high);
    return shift && shift->opcode == UOP_SHR && shift->flags & ARITH_SIGNED &&
           uop_src(shift, 0) == low && literal_is(r, uop_src(shift, 1), 31);
}

static void fold_wide_multiply(struct rewriter *r, struct uop *op) {
    const operand *in = sources_of(op);
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        if (!is_extension(r, in[0], in[1], is_signed) || !is_extension(r, in[2], in[3], is_signed))
            continue;
        if (literal_is(r, in[4], 0) && literal_is(r, in[5], 0))
            become(r, op, UOP_IMUL_WIDE, OPERANDS(in[0], in[2]));
        else
            become(r, op, UOP_IMAD_WIDE, OPERANDS(in[0], in[2], in[4], in[5]));
        op->flags = is_signed ? ARITH_SIGNED : 0;
        return;
    }
}

// A shift right by a word or more is a shift of the high word.
static void fold_long_shift(struct rewriter *r, struct uop *op) {
    operand high = uop_src(op, 1), zero = literal_operand(r->function, 0);
    uint32_t count;
    if (!is_literal(r->function, uop_src(op, 2), &count) || count < 32)
        return;
    if (count == 32) {
        become_copies(r, op, (operand[]){high, zero});
    } else if (op->guard == ALWAYS) {
        insert_op(r, make_op(r->function, UOP_SHR, OPERANDS(uop_dst(op, 0)),
                             OPERANDS(high, literal_operand(r->function, count - 32)), op));
        set_operands(r->function, op, OPERANDS(uop_dst(op, 1)), NO_OPERANDS);
        become(r, op, UOP_MOV, OPERANDS(zero));
    }
}

static void fold_wide(struct rewriter *r, struct uop *op) {
    const operand *in = sources_of(op);
    operand zero = literal_operand(r->function, 0);
    bool adds_zero = (op->opcode == UOP_IADD64 || op->opcode == UOP_ISUB64) &&
                     literal_is(r, in[2], 0) && literal_is(r, in[3], 0);
    if (adds_zero)
        become_copies(r, op, in);
    else if (op->opcode == UOP_IADD64 && in[0] == zero && in[1] == zero)
        become_copies(r, op, in + 2);
    else if (op->opcode == UOP_SHL64 && literal_is(r, in[2], 32))
        become_copies(r, op, (operand[]){zero, in[0]});
    else if (op->opcode == UOP_SHR64 && !(op->flags & ARITH_SIGNED))
        fold_long_shift(r, op);
    else if (op->opcode == UOP_IMAD64)
        fold_wide_multiply(r, op);
}

// A multiply-add or shift-add of two literals is an addition.
static void fold_scaled_literal(struct rewriter *r, struct uop *op) {
    uint32_t a, b;
    if (is_literal(r->function, uop_src(op, 0), &a) && is_literal(r->function, uop_src(op, 1), &b))
        become(
            r, op, UOP_IADD,
            OPERANDS(uop_src(op, 2),
                     literal_operand(r->function, op->opcode == UOP_IMAD ? a * b : a << b % 32)));
}

// Logic that depends on one predicate, or on none, is a copy.
static void fold_predicate_logic(struct rewriter *r, struct uop *op) {
    for (unsigned only = 0; only < 3; only++) {
        operand candidate = uop_src(op, only);
        uint8_t inputs[3], other = TRUTH_B;
        for (unsigned index = 0; index < 3; index++) {
            operand source = uop_src(op, index);
            if (!variable_of(source)) {
                inputs[index] = source == ALWAYS ? 0xff : 0;
            } else if (variable_of(source) == variable_of(candidate)) {
                inputs[index] = source == candidate ? TRUTH_A : (uint8_t)~TRUTH_A;
            } else {
                inputs[index] = other;
                other = TRUTH_C;
            }
        }
        uint8_t table = apply_truth(op->mode, inputs);
        operand value = table == 0 || table == 0xff ? ALWAYS : candidate;
        if (value == ALWAYS ? table == 0 || table == 0xff
                            : table == TRUTH_A || table == (uint8_t)~TRUTH_A) {
            become_copies(r, op, (operand[]){table & 0x80 ? value : operand_not(value)});
            return;
        }
    }
}

// Comparing a choice of two literals with a third only recovers the predicate that chose.
static void fold_compare(struct rewriter *r, struct uop *op) {
    const struct uop *select = formula_of(r, uop_src(op, 0));
    uint32_t chosen, otherwise, other;
    if (!select || select->opcode != UOP_SELECT || op->dst_count != 1 || uop_src(op, 2) != ALWAYS ||
        op->flags & (ARITH_COMBINE_OR | ARITH_COMBINE_XOR) ||
        (op->mode != COMPARE_EQUAL && op->mode != COMPARE_NOT_EQUAL) ||
        !is_literal(r->function, uop_src(select, 0), &chosen) ||
        !is_literal(r->function, uop_src(select, 1), &otherwise) ||
        !is_literal(r->function, uop_src(op, 1), &other) ||
        (chosen == other) == (otherwise == other))
        return;
    operand choice = uop_src(select, 2);
    bool same = (chosen == other) == (op->mode == COMPARE_EQUAL);
    become_copies(r, op, (operand[]){same ? choice : operand_not(choice)});
}

void fold(struct rewriter *r, struct uop *op) {
    if (is_access(op)) {
        fold_access(r, op);
    } else if (!is_pure(op) || evaluate(r, op) || op->src_count < 2) {
        return;
    } else if (op->opcode == UOP_PLOGIC) {
        fold_predicate_logic(r, op);
    } else if (op->opcode == UOP_ICOMPARE) {
        fold_compare(r, op);
    } else if (op->opcode == UOP_IMAD || op->opcode == UOP_SHIFT_ADD) {
        fold_scaled_literal(r, op);
    } else if (op->dst_count == 2) {
        fold_wide(r, op);
    } else if (passed_source(r, op)) {
        become_copies(r, op, (operand[]){passed_source(r, op)});
    }
}
