// An SM's read-only caches. Each sub-core has a small buffer of the lines that it ran last. Behind
// those is the instruction cache, and behind that and the constant cache a larger second level,
// which misses to the L2. Both levels are set-associative. The lines that follow a miss are fetched
// ahead into both, whether or not a jump will skip them. Loading a kernel empties the first level.
//
// Parameters come from the second level, by indexed loads through the constant cache, or by uniform
// loads through a cache in each sub-core. Each of those misses once for each line in a launch.
//
// On the hardware several SMs share a second level. Here each has its own, at its own distance.
// SMs were not seen to slow each other's instructions; for constants each gets a fixed share of the
// bandwidth, by how many SMs the launch covers.
#pragma once

#include "config/config.h"
#include "core/moment.h"
#include "isa/kernel.h"
#include "mem/l1.h"

struct grid;
struct sm;
struct warp;

// The most lines in a sub-core's buffer.
enum { FETCH_BUFFER_LINES = 128 };

struct fetch_cache {
    struct fetch_line {
        uint64_t line;        // simulated address / the size of a line
        uint64_t ready_cycle; // NEVER while it is on its way
        uint32_t launch_id;   // of a line of constants
        bool unused;          // its first use fetches further ahead
    } * lines;                // a set's are together, the most recently used first
    uint32_t set_mask, ways;
    bool pseudo_lru; // the order is only that of each half of a set, each half of those, and so on
};

// The lines of parameters that a cache has asked for in this launch. They are taken to stay.
struct bank_lines {
    uint64_t lines;
    uint64_t ready_cycle; // of the last
};

// First in, first out. Both arrays hold timed_op.code_lines, and 0 for none.
struct fetch_buffer {
    uint32_t tags[FETCH_BUFFER_LINES]; // indexed by the line, so that a hit is one comparison
    uint32_t ring[FETCH_BUFFER_LINES], oldest;
    struct bank_lines uniform; // the sub-core's other cache
};

struct fetch_unit {
    struct fetch_cache first, second, constants;
    uint32_t buffer_lines, second_latency_cycles;
    uint64_t request_tick; // of the last request to the second level: cycles * lines_in_flight
    // How many more lines can come from the L2 before they evict what the launch prefetched.
    int64_t second_room_lines;
    uint64_t constant_miss_interval_cycles, constant_miss_free_cycle;
    uint64_t waiting; // the warp slots that wait for a line from the L2
    // By which a reply from the L2 comes later than a load's would.
    int32_t code_l2_cycles, constant_l2_cycles;
    uint32_t loaded_code_lines; // the newest launch's
    struct bank_lines indexed;
};

// Marks the token of an L1 request as the fetch unit's.
#define FETCH_TOKEN (1U << 31)

bool fetch_check_config(const struct config *config, struct error *error);
void fetch_init(struct fetch_unit *fetch, const struct config *config, unsigned sm_index);
void fetch_free(struct fetch_unit *fetch);
// The launch has its parameters, and the start of its code, in the second level.
void fetch_start_launch(struct sm *sm, const struct grid *grid);

static inline bool fetch_hits(const struct fetch_buffer *buffer, uint32_t code_line) {
    return buffer->tags[code_line % FETCH_BUFFER_LINES] == code_line;
}

// The moment at which the warp has its next op, which it knows of from the moment `earliest`. If
// that is pending, the warp is added to `waiting` and must ask again after any fetch_complete().
uint64_t fetch_miss(struct sm *sm, struct warp *warp, uint64_t earliest);
void fetch_complete(struct fetch_unit *fetch, uint32_t token, uint64_t cycle);

// Looks a constant line up, and fills it. Returns the cycle from which the cache has it, or NEVER
// if the caller has to ask the L2.
uint64_t fetch_constant(struct sm *sm, struct line_access access, struct counters *counters);

// --- Within the fetch unit ---

// For a launch that covers so many SMs.
void fetch_start_constants(struct sm *sm, uint64_t sms);
// Makes the bank loads that come before the warp's next op, from the moment `earliest`. Returns the
// moment until which they hold that op up.
uint64_t fetch_bank_loads(struct sm *sm, struct warp *warp, uint64_t earliest);
