// Merges loads of neighbouring shared words into one of 8 or 16 bytes, where the address is known
// to be aligned. Shared memory's layout is fixed by now, so the low bits of most addresses are.
#include "ptx/passes/accesses.h"
#include "ptx/passes/passes.h"

enum { WIDEST_BITS = 4, WIDEST_WORDS = 4, UNSEEN = 0xff, SEARCH_OPS = 256 };

// A value is `residue` modulo 2 to the `bits`.
struct low_bits {
    uint8_t bits, residue;
};

struct knowledge {
    const struct function *function;
    struct low_bits *variables;
};

static struct low_bits make_known(unsigned bits, uint32_t residue) {
    bits = MIN(bits, WIDEST_BITS);
    return (struct low_bits){(uint8_t)bits, (uint8_t)(residue & low_bits(bits))};
}

static struct low_bits known_of(const struct knowledge *k, operand value) {
    uint32_t bits;
    if (is_literal(k->function, value, &bits))
        return make_known(WIDEST_BITS, bits);
    return variable_of(value) ? k->variables[variable_of(value)] : make_known(0, 0);
}

static unsigned zero_bits(struct low_bits value) {
    return value.residue ? lowest_bit(value.residue) : value.bits;
}

static struct low_bits known_sum(struct low_bits a, struct low_bits b, bool subtract) {
    return make_known(MIN(a.bits, b.bits),
                      subtract ? a.residue - b.residue : a.residue + b.residue);
}

static struct low_bits known_product(struct low_bits a, struct low_bits b) {
    return make_known(MIN(a.bits + zero_bits(b), b.bits + zero_bits(a)), a.residue * b.residue);
}

static struct low_bits known_either(struct low_bits a, struct low_bits b) {
    if (a.bits == UNSEEN)
        return b;
    return make_known(lowest_bit((a.residue ^ b.residue) | bit(MIN(a.bits, b.bits))), a.residue);
}

static struct low_bits known_shift(const struct knowledge *k, struct low_bits a, operand count) {
    uint32_t places;
    if (!is_literal(k->function, count, &places))
        return make_known(zero_bits(a), 0);
    return known_product(a, make_known(WIDEST_BITS, 1U << MIN(places, WIDEST_BITS)));
}

static struct low_bits known_result(const struct knowledge *k, const struct uop *op) {
    struct low_bits in[3] = {0}, zero = make_known(WIDEST_BITS, 0);
    for (unsigned index = 0; index < MIN(op->src_count, 3); index++) {
        in[index] = known_of(k, uop_src(op, index));
        if (in[index].bits == UNSEEN)
            return in[index];
    }
    switch (op->opcode) {
    case UOP_MOV: return in[0];
    case UOP_IADD:
    case UOP_ISUB: return known_sum(in[0], in[1], op->opcode == UOP_ISUB);
    case UOP_IADD3:
        for (unsigned index = 0; index < 3; index++)
            zero = known_sum(zero, in[index], op->flags & ARITH_NEGATE_A << index);
        return zero;
    case UOP_IMUL: return known_product(in[0], in[1]);
    case UOP_IMAD: return known_sum(known_product(in[0], in[1]), in[2], false);
    case UOP_SHL: return known_shift(k, in[0], uop_src(op, 1));
    case UOP_SHIFT_ADD: return known_sum(known_shift(k, in[0], uop_src(op, 1)), in[2], false);
    case UOP_AND: return make_known(MAX(zero_bits(in[0]), zero_bits(in[1])), 0);
    case UOP_OR: return make_known(MIN(in[0].bits, in[1].bits), in[0].residue | in[1].residue);
    case UOP_SELECT: return known_either(in[0], in[1]);
    default: return make_known(0, 0);
    }
}

// Starts from knowing everything, and gives up bits until all of a variable's writes agree.
static bool weaken(struct knowledge *k) {
    bool changed = false;
    FOR_EACH_BLOCK (block, k->function) {
        ARRAY_FOR_EACH (op, block->ops) {
            struct low_bits result = op->dst_count == 1 ? known_result(k, op) : make_known(0, 0);
            for (unsigned index = 0; index < op->dst_count && result.bits != UNSEEN; index++) {
                struct low_bits *known = &k->variables[variable_of(uop_dst(op, index))];
                struct low_bits both = known_either(*known, result);
                changed |= both.bits != known->bits;
                *known = both;
            }
        }
    }
    return changed;
}

static bool is_plain_shared_load(const struct uop *op) {
    return op->opcode == UOP_LOAD && op->mode == SPACE_SHARED && op->guard == ALWAYS &&
           !op->flags && op->target >= 4 && op->target < 4 * WIDEST_WORDS;
}

static bool mentions(const struct uop *op, operand value, unsigned count) {
    for (unsigned index = 0; index < count; index++)
        if (op->operands[index] == value)
            return true;
    return false;
}

// Whether `later` could write its destinations as early as `first`.
static bool can_rise(const struct uop *first, const struct uop *later) {
    for (const struct uop *op = first; op < later; op++)
        for (unsigned index = 0; index < later->dst_count; index++)
            if (mentions(op, uop_dst(later, index), (unsigned)op->dst_count + op->src_count))
                return false;
    return true;
}

// Finds, for each word of the `words` at offset `start`, the load from `first` on that reads it.
static unsigned find_parts(struct uop *first, const struct uop *end, int32_t start, unsigned words,
                           struct uop *parts[WIDEST_WORDS]) {
    operand base = uop_src(first, 0);
    struct uop whole = *first;
    whole.offset = start;
    whole.target = 4 * words;
    unsigned found = 0;
    for (struct uop *op = first;
         op < end && found < words && !orders_memory(op) && !hides_branch(op); op++) {
        bool same_base = is_access(op) && uop_src(op, 0) == base;
        if (is_access(op) && accesses_conflict(&whole, op, same_base))
            break;
        uint32_t at = (uint32_t)op->offset - (uint32_t)start;
        if (same_base && is_plain_shared_load(op) && at % op->target == 0 && at < whole.target &&
            at + op->target <= whole.target && !parts[at / 4] &&
            !parts[at / 4 + op->dst_count - 1] && can_rise(first, op)) {
            for (unsigned index = 0; index < op->dst_count; index++, found++)
                parts[at / 4 + index] = op;
        }
        if (mentions(op, base, op->dst_count))
            break;
    }
    return found;
}

static bool widen(struct function *function, struct low_bits base, struct uop *first,
                  const struct uop *end, unsigned words) {
    uint32_t bytes = 4 * words, into = (base.residue + (uint32_t)first->offset) % bytes;
    if (base.bits == UNSEEN || bit(base.bits) < bytes || first->target >= bytes ||
        into % first->target)
        return false;
    int32_t start = (int32_t)((uint32_t)first->offset - into);
    struct uop *parts[WIDEST_WORDS] = {0};
    // Three words of four will do, if the one left out is inside the static variables too.
    unsigned found = find_parts(first, end, start, words, parts);
    bool whole_lines = function->lowering->shared_bytes % bytes == 0 &&
                       !function->lowering->dynamic_shared_alignment;
    if (found < words - (words == WIDEST_WORDS && whole_lines))
        return false;
    operand destinations[WIDEST_WORDS];
    for (unsigned word = 0; word < words; word++)
        destinations[word] =
            parts[word] ? uop_dst(parts[word], word - (uint32_t)(parts[word]->offset - start) / 4)
                        : new_variable(function, BANK_REGISTER);
    for (unsigned word = 0; word < words; word++)
        if (parts[word] && parts[word] != first)
            erase_op(parts[word]);
    set_operands(function, first, (struct operand_list){destinations, words}, source_list(first));
    first->offset = start;
    first->target = bytes;
    return true;
}

void widen_shared_loads(struct function *function) {
    const struct lowering *lowering = function->lowering;
    if (!lowering->shared_bytes && !lowering->dynamic_shared_alignment)
        return;
    struct knowledge k = {function, allocate(function->variable_count, sizeof(struct low_bits))};
    memset(k.variables, UNSEEN, function->variable_count * sizeof(struct low_bits));
    while (weaken(&k))
        continue;
    FOR_EACH_BLOCK (block, function) {
        ARRAY_FOR_EACH (op, block->ops) {
            if (!is_plain_shared_load(op))
                continue;
            const struct uop *end = op + MIN(SEARCH_OPS, block->ops.items + block->ops.count - op);
            struct low_bits base = known_of(&k, uop_src(op, 0));
            if (!widen(function, base, op, end, WIDEST_WORDS))
                widen(function, base, op, end, 2);
        }
        remove_erased(block);
    }
    free(k.variables);
}
