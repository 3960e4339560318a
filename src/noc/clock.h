// Exact conversion between clock domains. Cycle 0 of every clock is the same instant.
#pragma once

#include "base/divider.h"

// Times that are not whole cycles are kept in these.
enum { CYCLE_TICKS = 256 };

// From one clock to another.
struct clock_ratio {
    uint64_t numerator; // 0 if the clocks are the same
    struct divider denominator;
};

// `other` is not 0.
static inline uint32_t greatest_common_divisor(uint32_t one, uint32_t other) {
    for (uint32_t remainder; (remainder = one % other) != 0; other = remainder)
        one = other;
    return other;
}

static inline struct clock_ratio clock_ratio_of(uint32_t from_mhz, uint32_t to_mhz) {
    uint32_t common = greatest_common_divisor(from_mhz, to_mhz);
    return (struct clock_ratio){from_mhz == to_mhz ? 0 : to_mhz / common,
                                divider_of(from_mhz / common)};
}

// The last cycle of the other clock that is not later.
static inline uint64_t clock_floor(const struct clock_ratio *ratio, uint64_t cycle) {
    return ratio->numerator ? divide(cycle * ratio->numerator, &ratio->denominator) : cycle;
}

// The first cycle of the other clock that is not earlier.
static inline uint64_t clock_ceiling(const struct clock_ratio *ratio, uint64_t cycle) {
    return ratio->numerator ? divide(cycle * ratio->numerator + ratio->denominator.divisor - 1,
                                     &ratio->denominator)
                            : cycle;
}

// The same two, for a cycle that may be NEVER.
static inline uint64_t clock_floor_event(const struct clock_ratio *ratio, uint64_t cycle) {
    return cycle == NEVER ? NEVER : clock_floor(ratio, cycle);
}

static inline uint64_t clock_ceiling_event(const struct clock_ratio *ratio, uint64_t cycle) {
    return cycle == NEVER ? NEVER : clock_ceiling(ratio, cycle);
}
