// Any logic of three values is one instruction, and a compare does one AND, OR or XOR for nothing.
#include "ptx/passes/combine.h"
#include "ptx/passes/fold.h"

static const uint8_t columns[3] = {TRUTH_A, TRUTH_B, TRUTH_C};

// The distinct inputs of an expression.
struct inputs {
    operand values[3];
    unsigned count;
    bool too_many;
};

static bool is_logic(const struct uop *op) {
    return op->opcode == UOP_AND || op->opcode == UOP_OR || op->opcode == UOP_XOR ||
           op->opcode == UOP_LOGIC3 || op->opcode == UOP_PLOGIC;
}

static uint8_t table_of(const struct uop *op) {
    switch (op->opcode) {
    case UOP_AND: return TRUTH_A & TRUTH_B;
    case UOP_OR: return TRUTH_A | TRUTH_B;
    case UOP_XOR: return TRUTH_A ^ TRUTH_B;
    default: return op->mode;
    }
}

static uint8_t input_truth(const struct rewriter *r, struct inputs *inputs, operand value) {
    if (operand_bank(value) == BANK_NOT_PREDICATE)
        return (uint8_t)~input_truth(r, inputs, operand_not(value));
    if (value == ALWAYS || literal_is(r, value, UINT32_MAX))
        return 0xff;
    if (literal_is(r, value, 0))
        return 0;
    unsigned index = 0;
    while (index < inputs->count && inputs->values[index] != value)
        index++;
    if (index == COUNT_OF(inputs->values)) {
        inputs->too_many = true;
        return 0;
    }
    inputs->values[index] = value;
    inputs->count = MAX(inputs->count, index + 1);
    return columns[index];
}

// The op's truth table over `inputs`, with source `opened` replaced by the logic that made it.
static uint8_t op_truth(const struct rewriter *r, struct inputs *inputs, const struct uop *op,
                        unsigned opened) {
    uint8_t sources[3] = {0};
    for (unsigned index = 0; index < op->src_count; index++) {
        operand source = uop_src(op, index);
        if (index != opened)
            sources[index] = input_truth(r, inputs, source);
        else
            sources[index] = op_truth(r, inputs, formula_of(r, source), UINT32_MAX) ^
                             (operand_bank(source) == BANK_NOT_PREDICATE ? 0xff : 0);
    }
    return apply_truth(table_of(op), sources);
}

static bool merge_logic(struct rewriter *r, struct uop *op, unsigned index) {
    const struct uop *inner = formula_of(r, uop_src(op, index));
    if (!inner || !is_logic(inner) || !read_once(r, uop_src(op, index)))
        return false;
    bool of_predicates = op->opcode == UOP_PLOGIC;
    operand unused = of_predicates ? ALWAYS : literal_operand(r->function, 0);
    struct inputs inputs = {.values = {unused, unused, unused}};
    uint8_t table = op_truth(r, &inputs, op, index);
    if (inputs.too_many)
        return false;
    become(r, op, of_predicates ? UOP_PLOGIC : UOP_LOGIC3, (struct operand_list){inputs.values, 3});
    op->mode = table;
    return true;
}

static void become_compare(struct rewriter *r, struct uop *op, const struct uop *compare,
                           bool inverted, operand other, uint16_t combination) {
    become(r, op, compare->opcode, source_list(compare));
    sources_of(op)[op->src_count - 1] = other;
    op->mode = inverted ? inverse_comparison(compare) : compare->mode;
    op->flags = compare->flags | combination;
}

// Tries the op as input `side`, a compare, joined to the other of its two inputs.
static bool merge_compare(struct rewriter *r, struct uop *op, const struct inputs *inputs,
                          uint8_t table, unsigned side) {
    const struct uop *compare = formula_of(r, inputs->values[side]);
    if (!is_plain_compare(compare) || !read_once(r, inputs->values[side]))
        return false;
    for (unsigned inversions = 0; inversions < 4; inversions++) {
        uint8_t own = columns[side] ^ (inversions & 1 ? 0xff : 0);
        uint8_t rest = columns[1 - side] ^ (inversions & 2 ? 0xff : 0);
        operand other = inputs->values[1 - side];
        if (table != (own & rest) && table != (own | rest) && table != (own ^ rest))
            continue;
        become_compare(r, op, compare, inversions & 1, inversions & 2 ? operand_not(other) : other,
                       table == (own & rest)   ? 0
                       : table == (own | rest) ? ARITH_COMBINE_OR
                                               : ARITH_COMBINE_XOR);
        return true;
    }
    return false;
}

// Logic says for nothing whether its result is zero.
static void merge_zero_test(struct rewriter *r, struct uop *op) {
    const struct uop *logic = formula_of(r, uop_src(op, 0));
    bool equal = op->mode == COMPARE_EQUAL;
    if (!is_plain_compare(op) || (!equal && op->mode != COMPARE_NOT_EQUAL) ||
        !literal_is(r, uop_src(op, 1), 0) || !logic || !is_logic(logic) ||
        !read_once(r, uop_src(op, 0)))
        return;
    operand third = logic->src_count == 3 ? uop_src(logic, 2) : uop_src(op, 1);
    become(r, op, UOP_LOGIC_TEST, OPERANDS(uop_src(logic, 0), uop_src(logic, 1), third));
    op->mode = table_of(logic);
    op->flags = equal ? ARITH_NEGATE_A : 0;
}

void combine_logic(struct rewriter *r, struct uop *op) {
    if (op->opcode == UOP_ICOMPARE)
        merge_zero_test(r, op);
    if (!is_logic(op))
        return;
    if (op->opcode == UOP_PLOGIC) {
        struct inputs inputs = {0};
        uint8_t table = op_truth(r, &inputs, op, UINT32_MAX);
        if (inputs.count == 2 &&
            (merge_compare(r, op, &inputs, table, 1) || merge_compare(r, op, &inputs, table, 0)))
            return;
    }
    for (unsigned index = 0; index < op->src_count; index++)
        if (merge_logic(r, op, index))
            return;
}
