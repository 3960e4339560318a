// How long a request holds the L1's pipeline: its lookups of tags, and its passes through the data
// banks.
#pragma once

#include "mem/l1_level.h"

// When a request is looked up, and when its result is ready if it hits.
struct passage {
    uint64_t start, result;
    uint32_t latency;
};

// Passes through the data banks. Unless the request says, lines conflict if they touch the same
// sector.
static ALWAYS_INLINE unsigned count_passes(const struct l1_request *request, unsigned *sectors) {
    uint64_t by_sector = 0; // four counts of 16 bits
    unsigned passes = 0;
    for (uint32_t at = 0; at < request->line_count; at++) {
        by_sector += request->lines[at].sectors * 0x200040008001U & 0x1000100010001;
        passes += request->lines[at].operations;
    }
    *sectors = by_sector * 0x1000100010001 >> 48;
    if (passes && request->operation <= L1_STORE)
        return passes;
    passes = 0;
    for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
        passes = MAX(passes, (uint16_t)(by_sector >> 16 * sector));
    return passes;
}

// The most lines in any bank of tags. Those few enough to have a bank each are taken to.
static ALWAYS_INLINE unsigned count_lookups(const struct l1_level *level,
                                            const struct l1_request *request) {
    if (request->line_count <= level->tag_banks.count.divisor)
        return 1;
    uint16_t depths[MAX_TAG_BANKS] = {0}, deepest = 0;
    for (uint32_t at = 0; at < request->line_count; at++) {
        uint16_t depth = ++depths[indexer_index(&level->tag_banks, request->lines[at].line)];
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

// A further pass takes a cycle of the pipeline, and delays the result by two. After a miss the
// passes are made when the last line has come.
static ALWAYS_INLINE struct passage enter_pipeline(struct l1 *l1, const struct l1_level *level,
                                                   const struct l1_request *request, uint64_t now) {
    unsigned passes = 1, cycles = level->line_cycles[request->lines[0].sectors];
    if (request->line_count > 1) {
        unsigned sectors;
        passes = count_passes(request, &sectors);
        // Each line of a store becomes a packet, one in a cycle.
        unsigned lookups = request->operation == L1_STORE || passes >= request->line_count
                               ? request->line_count
                               : count_lookups(level, request);
        unsigned bytes = MIN(sectors * SECTOR_BYTES, passes * LINE_BYTES);
        cycles = divide(bytes - 1, &level->bytes_per_cycle) + 1;
        cycles = MAX(cycles, MAX(passes, lookups));
    }
    struct passage passage = {.start = MAX(l1->pipeline_free, now),
                              .latency =
                                  level->latency + (passes - 1) +
                                  (request->operation == L1_TEXTURE ? level->texture_latency : 0)};
    l1->pipeline_free = passage.start + cycles;
    passage.result = passage.start + passage.latency + (cycles - 1);
    return passage;
}
