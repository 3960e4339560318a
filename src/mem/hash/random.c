// Each bit of the quotient flips a fixed pseudo-random choice of bits, never none.
#include "mem/hash.h"

static uint32_t flips(unsigned quotient_bit, unsigned width) {
    return 1 + (uint32_t)((hash_mix(quotient_bit + 1) >> 32) % low_bits(width));
}

const struct hash_policy hash_random = {flips};
