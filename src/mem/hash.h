// Spreading numbers over sets, channels, slices or banks, of which there may be any count.
//
// A number is split into a quotient and a remainder by the count. A hash of the quotient then
// permutes the remainders, so the quotient and the index together still identify the number.
// Every hash is linear over GF(2), so that a policy only says what each bit of the quotient flips.
#pragma once

#include "base/divider.h"
#include "config/registry.h"

enum { HASH_MAX_COUNT = 1 << 16 };

struct hash_policy {
    // The bits, of `width` (1 to 16), that this bit of the quotient flips.
    uint32_t (*flips)(unsigned quotient_bit, unsigned width);
};

extern const struct registry hash_policies;
extern const struct hash_policy hash_linear, hash_xor, hash_fermi, hash_ipoly, hash_random;

// A pseudo-random function, whose high bits are the best.
static inline uint64_t hash_mix(uint64_t value) {
    uint64_t mixed = value * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
}

// A linear function of 32 bits, as a table for each byte.
struct bit_function {
    uint16_t of_byte[4][256];
};

void bit_function_init(struct bit_function *function, const uint16_t flips[32]);

static inline uint32_t bit_function_apply(const struct bit_function *function, uint32_t value) {
    return function->of_byte[0][value & 255] ^ function->of_byte[1][value >> 8 & 255] ^
           function->of_byte[2][value >> 16 & 255] ^ function->of_byte[3][value >> 24];
}

struct indexer {
    struct divider count;
    bool power_of_two;
    struct bit_function hash; // for a power of two, of the whole number; otherwise of the quotient
};

void indexer_init(struct indexer *indexer, uint32_t count, const struct hash_policy *policy);

static inline uint32_t indexer_quotient(const struct indexer *indexer, uint32_t number) {
    return (uint32_t)divide(number, &indexer->count);
}

static ALWAYS_INLINE uint32_t indexer_index(const struct indexer *indexer, uint32_t number) {
    if (indexer->power_of_two)
        return bit_function_apply(&indexer->hash, number);
    uint32_t count = indexer->count.divisor, quotient = indexer_quotient(indexer, number);
    uint32_t turn = bit_function_apply(&indexer->hash, quotient) * count >> indexer->count.shift;
    uint32_t index = number - quotient * count + turn;
    return index >= count ? index - count : index;
}
