// What --check memory knows of each byte of a region that has a shadow. Like the bytes themselves,
// a shadow changes only while the workers are parked.
#pragma once

#include "mem/address_space.h"

enum byte_state { BYTE_UNWRITTEN, BYTE_WRITTEN, BYTE_UNALLOCATED, BYTE_FREED };

// The host writes pinned and managed memory unseen, so that has no shadow. It starts out filled
// with this word, a NaN, which then tells what is unwritten.
#define UNWRITTEN_WORD UINT32_C(0xffa3c5b7)

static inline bool starts_marked(const struct region *region) {
    return region->kind == REGION_PINNED || region->kind == REGION_MANAGED;
}

// Marks a word of each margin too, so that every word has two neighbours.
static inline void mark_unwritten(const struct region *region) {
    uint32_t *words = (uint32_t *)region->start - 1;
    for (uint64_t index = 0; index < divide_up(region->bytes, sizeof *words) + 2; index++)
        words[index] = UNWRITTEN_WORD;
}

// For an aligned word of such a region. One mark between two written words could be data.
static inline bool is_marked_unwritten(uint64_t address) {
    const uint32_t *word = (const uint32_t *)address;
    return word[0] == UNWRITTEN_WORD && (word[-1] == UNWRITTEN_WORD || word[1] == UNWRITTEN_WORD);
}

// NULL if the region, which may be NULL, has no shadow.
static inline uint8_t *shadow_at(const struct region *region, uint64_t address) {
    return region && region->shadow ? region->shadow + (address - region->start) : NULL;
}

// The bytes must be within the region.
static inline void shadow_set(const struct region *region, uint64_t address, uint64_t bytes,
                              enum byte_state state) {
    uint8_t *states = shadow_at(region, address);
    if (states)
        memset(states, state, bytes);
}

// Notes a write, or with `source` a copy of bytes in those states, which may be overlapped. What is
// not allocated stays so.
static inline void shadow_write(uint8_t *states, const uint8_t *source, uint64_t bytes) {
    for (uint64_t done = 0; states && done < bytes; done++) {
        uint64_t index = source && source < states ? bytes - 1 - done : done;
        if (states[index] <= BYTE_WRITTEN)
            states[index] = !source || source[index] == BYTE_WRITTEN;
    }
}
