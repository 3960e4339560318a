// Which L2 slice serves a line, and what the line is called in its memory partition.
//
// A partition's slices are numbered together. In a split L2 they come in pairs, one in each half,
// and a line has its home in one of its pair and its copy in the other. Keeping the pair in one
// partition lets the link between the halves be modelled exactly with no further unit.
#pragma once

#include "mem/cache.h"

struct address_map {
    unsigned interleave_shift; // in lines
    unsigned page_shift;       // in stripes
    unsigned slice_shift;      // slices in a partition
    unsigned half_shift;       // 1 if the L2 is split
    uint32_t weave_bit;        // of a line, which changes places with the one above it; or 0
    struct indexer channels, pairs;
};

struct line_place {
    uint32_t line;  // within the partition
    unsigned slice; // in half 0
};

bool address_map_init(struct address_map *map, const struct config *config, struct error *error);

// Tags have 32 bits, which reach 512 GiB. Each further such range is laid over the first at an
// offset of its own.
static inline uint32_t physical_line(uint64_t line) {
    uint32_t folded = (uint32_t)line + (uint32_t)(line >> 32) * 0x9e370000U;
    return MIN(folded, NO_LINE - 1);
}

static ALWAYS_INLINE struct line_place address_map_place(const struct address_map *map,
                                                         uint32_t line) {
    line ^= ((line ^ line >> 1) & map->weave_bit) * 3;
    uint32_t stripe = line >> map->interleave_shift;
    uint32_t within = line - (stripe << map->interleave_shift);
    struct line_place place = {
        .line = indexer_quotient(&map->channels, stripe) << map->interleave_shift | within,
        .slice = indexer_index(&map->channels, stripe) << map->slice_shift};
    if (map->slice_shift > map->half_shift)
        place.slice += indexer_index(&map->pairs, place.line) << map->half_shift;
    return place;
}

// The half, 0 or 1, that is home to a line of this slice's partition. Neighbouring channels hold
// neighbouring stripes, so the home changes once in a page of addresses. A partition's stripes 2n
// and 2n + 1 have opposite homes and the same sets, so that every set is home to an even share.
static inline unsigned address_map_home(const struct address_map *map, unsigned slice,
                                        uint32_t line) {
    uint32_t stripe = line >> map->interleave_shift;
    uint32_t place = stripe / 2 * map->channels.count.divisor + (slice >> map->slice_shift);
    return ((place >> map->page_shift) * 0x9e3779b1U >> 31 ^ stripe) & map->half_shift;
}

// Pairs of SMs take turns.
static inline unsigned address_map_near(const struct address_map *map, unsigned sm) {
    return sm / 2 & map->half_shift;
}
