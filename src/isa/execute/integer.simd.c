// Moves, logic and the common integer ops.
#include "isa/control.h"
#include "isa/execute/floating.h"

HANDLER(nothing) {
}

WORD_HANDLER(move, 1, a)

HANDLER(select_word) {
    row result;
    copy_row(&result, src_row(registers, op, 1));
    blend_row(&result, src_row(registers, op, 0), read_predicate(registers, uop_src(op, 2)));
    write_row(dst_row(registers, op, 0), &result, lanes);
}

static ALWAYS_INLINE uint32_t look_up(unsigned table, uint32_t a, uint32_t b, uint32_t c) {
#define ENTRIES(first) mix_bits(c, -(table >> ((first) + 1) & 1), -(table >> (first)&1))
    return mix_bits(a, mix_bits(b, ENTRIES(6), ENTRIES(4)), mix_bits(b, ENTRIES(2), ENTRIES(0)));
#undef ENTRIES
}

#define PREDICATE_HANDLER(name, expression) \
    HANDLER(name) { \
        write_predicate(registers, uop_dst(op, 0), (expression), lanes); \
    }
#define P(index) read_predicate(registers, uop_src(op, index))

PREDICATE_HANDLER(move_predicate, P(0))
PREDICATE_HANDLER(and_predicates, P(0) & P(1))
PREDICATE_HANDLER(or_predicates, P(0) | P(1))
PREDICATE_HANDLER(predicate_logic, look_up(op->mode, P(0), P(1), P(2)))

HANDLER(test_logic) {
    const row *a = src_row(registers, op, 0), *b = src_row(registers, op, 1),
              *c = src_row(registers, op, 2);
    unsigned table = op->mode;
    row nonzero;
    FOR_EACH_LANE (lane)
        nonzero.u32[lane] = all_ones_if(look_up(table, a->u32[lane], b->u32[lane], c->u32[lane]));
    write_predicate(registers, uop_dst(op, 0),
                    negative_lanes(&nonzero) ^ all_ones_if(op->flags & ARITH_NEGATE_A), lanes);
}

HANDLER(read_special) {
    row result;
    // Each lane mask is (first << lane) - second, perhaps inverted.
    static const uint32_t masks[][3] = {{1, 0, 0}, {1, 1, 0}, {2, 1, 0}, {2, 1, ~0U}, {1, 1, ~0U}};
    if (op->mode <= SPECIAL_THREAD_Z) {
        copy_row(&result, &registers->thread_index[op->mode]);
    } else if (op->mode < SPECIAL_LANE) {
        uint32_t value = op->mode == SPECIAL_WARP ? registers->warp_slot
                         : op->mode == SPECIAL_SM
                             ? registers->sm
                             : registers->block_index[op->mode - SPECIAL_BLOCK_X];
        FOR_EACH_LANE (lane)
            result.u32[lane] = value;
    } else if (op->mode == SPECIAL_LANE) {
        FOR_EACH_LANE (lane)
            result.u32[lane] = lane;
    } else {
        const uint32_t *mask = masks[op->mode - SPECIAL_LANES_EQ];
        FOR_EACH_LANE (lane)
            result.u32[lane] = ((mask[0] << lane) - mask[1]) ^ mask[2];
    }
    write_row(dst_row(registers, op, 0), &result, lanes);
}

// `mask` is all ones or zero.
static ALWAYS_INLINE uint32_t negate_if(uint32_t value, uint32_t mask) {
    return (value ^ mask) - mask;
}

static ALWAYS_INLINE uint32_t sign_mask(uint32_t value) {
    return (uint32_t)((int32_t)value >> 31);
}

static ALWAYS_INLINE uint32_t signed_source(const struct uop *op, uint32_t value, unsigned index) {
    return negate_if(value, all_ones_if(op->flags & ARITH_NEGATE_A << index));
}

static ALWAYS_INLINE uint32_t magnitude(uint32_t value) {
    return negate_if(value, sign_mask(value));
}

static ALWAYS_INLINE uint64_t wide_product(uint32_t a, uint32_t b, bool is_signed) {
    return is_signed ? (uint64_t)((int64_t)(int32_t)a * (int32_t)b) : (uint64_t)a * b;
}

// A double holds the quotient closely enough, and vectorises. Division by zero gives all ones.
static ALWAYS_INLINE uint32_t divide(uint32_t a, uint32_t b, bool is_signed, bool remainder) {
    uint32_t zero = all_ones_if(b == 0);
    uint32_t dividend = is_signed ? magnitude(a) : a, divisor = is_signed ? magnitude(b) : b;
    uint32_t quotient = (uint32_t)((double)dividend / (double)(divisor - zero));
    quotient = negate_if(quotient, is_signed ? sign_mask(a ^ b) : 0);
    return (remainder ? a - quotient * b : quotient) | zero;
}

static ALWAYS_INLINE uint32_t shift_left(uint32_t value, uint32_t count) {
    return (value << (count & 31)) & all_ones_if(count < 32);
}

static ALWAYS_INLINE uint32_t shift_right(uint32_t value, uint32_t count, bool is_signed) {
    return is_signed ? (uint32_t)((int32_t)value >> MIN(count, 31))
                     : (value >> (count & 31)) & all_ones_if(count < 32);
}

static ALWAYS_INLINE uint32_t extend(uint32_t value, uint32_t bits, bool is_signed) {
    uint32_t spare = 32 - MIN(bits, 32);
    return shift_right(shift_left(value, spare), spare, is_signed);
}

static ALWAYS_INLINE uint32_t funnel_count(const struct uop *op, uint32_t count) {
    uint32_t kept = count & (all_ones_if(op->flags & ARITH_SATURATE) | 31);
    return MIN(kept, 32);
}

static ALWAYS_INLINE uint32_t bit_mask(uint32_t position, uint32_t length) {
    return shift_left(~shift_left(~0U, length), position);
}

static ALWAYS_INLINE uint32_t permute_byte(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t byte = mix_bits(all_ones_if(selector & 4), b, a) << (~selector & 3) * 8;
    return mix_bits(all_ones_if(selector & 8), sign_mask(byte), byte) >> 24;
}

static ALWAYS_INLINE uint32_t find_bit(const struct uop *op, uint32_t value) {
    value ^= sign_mask(value) & all_ones_if(op->flags & ARITH_SIGNED);
    // With the next bit clear, the conversion cannot round up to the next exponent.
    uint32_t position = (float_bits((float)(value & ~(value >> 1))) >> 23) - 127;
    return (position ^ (all_ones_if(op->mode) & 31)) | all_ones_if(value == 0);
}

static ALWAYS_INLINE uint32_t dot(unsigned mode, uint32_t a, uint32_t b, unsigned count) {
    unsigned a_bits = 32 / count;
    uint32_t a_sign = (uint32_t)(mode & DOT_SIGNED_A ? bit(a_bits - 1) : 0);
    uint32_t b_sign = mode & DOT_SIGNED_B ? 0x80 : 0, sum = 0;
    b >>= mode & DOT_HIGH ? 16 : 0;
#pragma GCC unroll 4
    for (unsigned index = 0; index < count; index++)
        sum += (((a >> index * a_bits & (uint32_t)low_bits(a_bits)) ^ a_sign) - a_sign) *
               (((b >> index * 8 & 0xff) ^ b_sign) - b_sign);
    return sum;
}

// Makes name_unsigned and name_signed, whose `expression` may use is_signed.
#define BOTH_SIGNS(KIND, name, count, expression) \
    HANDLER(name##_unsigned) { \
        const bool is_signed = false; \
        KIND(count, expression); \
    } \
    HANDLER(name##_signed) { \
        const bool is_signed = true; \
        KIND(count, expression); \
    }

#define LESS(a, b) (is_signed ? (int32_t)(a) < (int32_t)(b) : (a) < (b))
#define LEAST(a, b) (LESS(a, b) ? (a) : (b))
#define GREATEST(a, b) (LESS(a, b) ? (b) : (a))

WORD_HANDLER(add, 2, a + b)
WORD_HANDLER(subtract, 2, a - b)
WORD_HANDLER(add_three, 3, a + b + c)
WORD_HANDLER(add_three_negated, 3,
             signed_source(op, a, 0) + signed_source(op, b, 1) + signed_source(op, c, 2))
WORD_HANDLER(shift_add, 3, (a << (b & 31)) + c)
WORD_HANDLER(absolute, 1, magnitude(a))
WORD_HANDLER(multiply, 2, (a * b))
WORD_HANDLER(multiply_add, 3, (a * b) + c)
WORD_HANDLER(dot_bytes, 3, dot(op->mode, a, b, 4) + c)
WORD_HANDLER(dot_halves, 3, dot(op->mode, a, b, 2) + c)
BOTH_SIGNS(MAP_WORDS, minimum, 2, LEAST(a, b))
BOTH_SIGNS(MAP_WORDS, maximum, 2, GREATEST(a, b))
BOTH_SIGNS(MAP_WORDS, minimum_of_three, 3, LEAST(LEAST(a, b), c))
BOTH_SIGNS(MAP_WORDS, maximum_of_three, 3, GREATEST(GREATEST(a, b), c))
BOTH_SIGNS(MAP_WORDS, add_minimum, 3, LEAST(a + signed_source(op, b, 1), c))
BOTH_SIGNS(MAP_WORDS, add_maximum, 3, GREATEST(a + signed_source(op, b, 1), c))
BOTH_SIGNS(MAP_WORDS, difference, 3, (LESS(a, b) ? b - a : a - b) + c)
BOTH_SIGNS(MAP_WORDS, multiply_high, 3, (uint32_t)(wide_product(a, b, is_signed) >> 32) + c)
BOTH_SIGNS(MAP_WORDS, quotient, 2, divide(a, b, is_signed, false))
BOTH_SIGNS(MAP_WORDS, remainder, 2, divide(a, b, is_signed, true))

WORD_HANDLER(and_words, 2, (a & b))
WORD_HANDLER(or_words, 2, a | b)
WORD_HANDLER(xor_words, 2, a ^ b)
WORD_HANDLER(logic, 3, look_up(op->mode, a, b, c))
WORD_HANDLER(left, 2, shift_left(a, b))
WORD_HANDLER(funnel_left, 3,
             shift_left(b, funnel_count(op, c)) | shift_right(a, 32 - funnel_count(op, c), false))
WORD_HANDLER(funnel_right, 3,
             shift_right(a, funnel_count(op, c), false) | shift_left(b, 32 - funnel_count(op, c)))
WORD_HANDLER(permute, 3,
             permute_byte(a, b, c) | permute_byte(a, b, c >> 4) << 8 |
                 permute_byte(a, b, c >> 8) << 16 | permute_byte(a, b, c >> 12) << 24)
WORD_HANDLER(make_mask, 2, bit_mask(funnel_count(op, a), funnel_count(op, b)))
WORD_HANDLER(count, 1, count_bits(a))
WORD_HANDLER(find, 1, find_bit(op, a))
BOTH_SIGNS(MAP_WORDS, right, 2, shift_right(a, b, is_signed))
BOTH_SIGNS(MAP_WORDS, extend, 2, extend(a, b, is_signed))

HANDLER(add_with_carry) {
    static const row ones = {{[0 ... WARP_SIZE - 1] = 1}};
    const row *as = src_row(registers, op, 0), *bs = src_row(registers, op, 1);
    uint32_t inverted = all_ones_if(op->flags & ARITH_NEGATE_B);
    row sum = {0}, carries;
    blend_row(&sum, &ones, P(2));
    FOR_EACH_LANE (lane) {
        uint32_t a = as->u32[lane], b = bs->u32[lane] ^ inverted;
        sum.u32[lane] += a + b;
        carries.u32[lane] = (a & b) | ((a | b) & ~sum.u32[lane]);
    }
    write_row(dst_row(registers, op, 0), &sum, lanes);
    if (op->dst_count > 1)
        write_predicate(registers, uop_dst(op, 1), negative_lanes(&carries), lanes);
}

// 64-bit ops work on the two words where they can: joining and splitting them costs more.
struct pair {
    uint32_t low, high;
};

// Sets the op's 64-bit destination to `expression` of the source words w0 to w5.
#define MAP_PAIRS(count, expression) \
    do { \
        const row *rows[] = {source(registers, op, 0, count), source(registers, op, 1, count), \
                             source(registers, op, 2, count), source(registers, op, 3, count), \
                             source(registers, op, 4, count), source(registers, op, 5, count)}; \
        row low, high; \
        FOR_EACH_LANE (lane) { \
            UNUSED uint32_t w0 = rows[0]->u32[lane], w1 = rows[1]->u32[lane], \
                            w2 = rows[2]->u32[lane], w3 = rows[3]->u32[lane], \
                            w4 = rows[4]->u32[lane], w5 = rows[5]->u32[lane]; \
            struct pair result = (expression); \
            low.u32[lane] = result.low; \
            high.u32[lane] = result.high; \
        } \
        write_pair(registers, op, &low, &high, lanes); \
    } while (0)

#define PAIR_HANDLER(name, count, expression) \
    HANDLER(name) { \
        MAP_PAIRS(count, expression); \
    }

static ALWAYS_INLINE struct pair pair(uint32_t low, uint32_t high) {
    return (struct pair){low, high};
}

static ALWAYS_INLINE struct pair add_pairs(struct pair a, struct pair b) {
    uint32_t low = a.low + b.low;
    return pair(low, a.high + b.high + (low < a.low));
}

static ALWAYS_INLINE struct pair product_pair(uint32_t a, uint32_t b, bool is_signed) {
    return pair(a * b, (uint32_t)(wide_product(a, b, is_signed) >> 32));
}

// Of the two terms that cross between the words, the one whose count wraps is zero.
static ALWAYS_INLINE struct pair left_pair(uint32_t low, uint32_t high, uint32_t count) {
    return pair(shift_left(low, count), shift_left(high, count) | shift_left(low, count - 32) |
                                            shift_right(low, 32 - count, false));
}

static ALWAYS_INLINE struct pair right_pair(uint32_t low, uint32_t high, uint32_t count,
                                            bool is_signed) {
    uint32_t near = shift_right(low, count, false) | shift_left(high, 32 - count);
    uint32_t far = shift_right(high, count - 32, is_signed);
    return pair(count < 32 ? near : far, shift_right(high, count, is_signed));
}

PAIR_HANDLER(add64, 4, add_pairs(pair(w0, w1), pair(w2, w3)))
PAIR_HANDLER(subtract64, 4, pair(w0 - w2, w1 - w3 - (w0 < w2)))
PAIR_HANDLER(shift_add64, 5,
             add_pairs(pair(w0 << (w2 & 31), w1 << (w2 & 31) | w0 >> 1 >> (~w2 & 31)),
                       pair(w3, w4)))
PAIR_HANDLER(multiply_add64, 6,
             add_pairs(product_pair(w0, w2, false), pair(w4, w5 + w0 * w3 + w1 * w2)))
PAIR_HANDLER(left64, 3, left_pair(w0, w1, w2))
BOTH_SIGNS(MAP_PAIRS, right64, 3, right_pair(w0, w1, w2, is_signed))
BOTH_SIGNS(MAP_PAIRS, multiply_wide, 2, product_pair(w0, w1, is_signed))
BOTH_SIGNS(MAP_PAIRS, multiply_add_wide, 4,
           add_pairs(product_pair(w0, w1, is_signed), pair(w2, w3)))

op_handler *SIMD(integer_handler)(const struct uop *op) {
#define BY_SIGN(name) (op->flags & ARITH_SIGNED ? name##_signed : name##_unsigned)
    switch (op->opcode) {
    case UOP_NOP: return nothing;
    case UOP_MOV: return move;
    case UOP_SELECT: return select_word;
    case UOP_PMOV: return move_predicate;
    case UOP_PLOGIC:
        return op->mode == (TRUTH_A & TRUTH_B)   ? and_predicates
               : op->mode == (TRUTH_A | TRUTH_B) ? or_predicates
                                                 : predicate_logic;
    case UOP_READ_SPECIAL: return read_special;
    case UOP_IADD: return add;
    case UOP_ISUB: return subtract;
    case UOP_IADD3: return op->flags ? add_three_negated : add_three;
    case UOP_IADD64: return add64;
    case UOP_ISUB64: return subtract64;
    case UOP_IADD_CARRY: return add_with_carry;
    case UOP_SHIFT_ADD: return shift_add;
    case UOP_SHIFT_ADD64: return shift_add64;
    case UOP_IABS: return absolute;
    case UOP_IMIN: return BY_SIGN(minimum);
    case UOP_IMAX: return BY_SIGN(maximum);
    case UOP_IMIN3: return BY_SIGN(minimum_of_three);
    case UOP_IMAX3: return BY_SIGN(maximum_of_three);
    case UOP_IADD_MIN: return BY_SIGN(add_minimum);
    case UOP_IADD_MAX: return BY_SIGN(add_maximum);
    case UOP_ISAD: return BY_SIGN(difference);
    case UOP_IMUL: return multiply;
    case UOP_IMAD: return multiply_add;
    case UOP_IMAD_HIGH: return BY_SIGN(multiply_high);
    case UOP_IMUL_WIDE: return BY_SIGN(multiply_wide);
    case UOP_IMAD_WIDE: return BY_SIGN(multiply_add_wide);
    case UOP_IMAD64: return multiply_add64;
    case UOP_IDOT: return op->mode & DOT_HALVES ? dot_halves : dot_bytes;
    case UOP_IDIV: return BY_SIGN(quotient);
    case UOP_IREM: return BY_SIGN(remainder);
    case UOP_AND: return and_words;
    case UOP_OR: return or_words;
    case UOP_XOR: return xor_words;
    case UOP_LOGIC3: return logic;
    case UOP_LOGIC_TEST: return test_logic;
    case UOP_SHL: return left;
    case UOP_SHR: return BY_SIGN(right);
    case UOP_SHL64: return left64;
    case UOP_SHR64: return BY_SIGN(right64);
    case UOP_FUNNEL_LEFT: return funnel_left;
    case UOP_FUNNEL_RIGHT: return funnel_right;
    case UOP_EXTEND: return BY_SIGN(extend);
    case UOP_PERMUTE: return permute;
    case UOP_BIT_MASK: return make_mask;
    case UOP_BIT_COUNT: return count;
    case UOP_BIT_FIND: return find;
    default: return NULL;
    }
}
