// The families of combine(). Each rewrites the op, if it is of the family, to take in the ops that
// made its sources; those are left for remove_dead_code().
#pragma once

#include "ptx/passes/rewriter.h"

op_rewrite combine_address, combine_addition, combine_logic, combine_sign;

static inline bool is_plain_compare(const struct uop *op) {
    return op && is_compare(op) && op->dst_count == 1 &&
           uop_src(op, op->src_count - 1U) == ALWAYS &&
           !(op->flags & (ARITH_COMBINE_OR | ARITH_COMBINE_XOR));
}

static inline uint8_t inverse_comparison(const struct uop *compare) {
    bool of_integers = compare->opcode == UOP_ICOMPARE || compare->opcode == UOP_ICOMPARE64;
    return compare->mode ^ (of_integers ? COMPARE_ORDERED : COMPARE_ORDERED | COMPARE_UNORDERED);
}

// Whether the value, of one word or two, is `*rest` plus a literal.
bool split_sum(const struct rewriter *r, const operand *value, unsigned words, const operand **rest,
               int64_t *number);
// Makes the op add a literal to a value as wide as its result.
void become_sum(struct rewriter *r, struct uop *op, const operand *value, uint64_t number);

// The op whose whole 64-bit result is these two words and which could be redone here, or NULL.
static inline const struct uop *pair_formula(const struct rewriter *r, const operand words[2]) {
    const struct uop *low = formula_of(r, words[0]), *high = formula_of(r, words[1]);
    bool whole = low && high && low->operands == high->operands && low->dst_count == 2 &&
                 uop_dst(low, 0) == words[0] && uop_dst(low, 1) == words[1];
    return whole ? low : NULL;
}
