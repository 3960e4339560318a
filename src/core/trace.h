// A warp's trace: the ops that were executed but have not issued yet.
//
// Nothing but a warp itself can tell when it computes a value, so the executor runs a warp ahead,
// in bursts, while its registers are in the host's cache. The issue stage then replays the trace
// cycle by cycle and never touches a register. An op that others could observe waits for its issue
// (step.ordered), and a barrier or a fence ends the burst.
//
// The trace holds each op's pc. A memory op's is followed by a trace_access and that many lines.
#pragma once

#include "mem/l1.h"

#include <string.h>

enum {
    TRACE_BURST_WORDS = 96, // a burst starts no op past this
    TRACE_MAX_LINES = 128,  // of one access
    // An atomic's trips (core/burst.h) take no more than its lines could: 8 words for each lane.
    TRACE_WORDS = TRACE_BURST_WORDS + 2 + 2 * TRACE_MAX_LINES,
};

struct trace_access {
    // Passes through the shared-memory banks, distinct constant addresses, or texture unit cycles.
    uint16_t wavefronts : 15;
    uint16_t floating : 1; // a global atomic's type, or a texture access's coordinates
    uint8_t line_count;
    uint8_t operation : 4; // an l1_operation; L1_FETCH for constant memory
    bool copy : 1;         // asynchronous
    bool atomic : 1;       // in shared memory
    bool constant : 1;
    bool bypass : 1;
};

_Static_assert(sizeof(struct trace_access) == sizeof(uint32_t), "an access is one word");

static inline void trace_add_line(struct trace_access *access, struct line_access line) {
    if (access->line_count == TRACE_MAX_LINES)
        return;
    uint64_t packed = line.line << 16 | (unsigned)line.operations << 8 |
                      (unsigned)line.full_sectors << 4 | line.sectors;
    memcpy((char *)(access + 1) + sizeof packed * access->line_count++, &packed, sizeof packed);
}

static inline void trace_add_sectors(struct trace_access *access, unsigned index, uint8_t sectors) {
    ((uint8_t *)(access + 1))[sizeof(uint64_t) * index] |= sectors;
}

static inline struct line_access trace_line(const struct trace_access *access, unsigned index) {
    uint64_t packed;
    memcpy(&packed, (const char *)(access + 1) + sizeof packed * index, sizeof packed);
    return (struct line_access){.line = packed >> 16,
                                .sectors = packed & 15,
                                .full_sectors = packed >> 4 & 15,
                                .operations = packed >> 8};
}

static inline unsigned trace_access_words(const struct trace_access *access) {
    return 1 + 2 * access->line_count;
}
