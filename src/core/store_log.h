// An SM's log: what it will do to global memory at the end of the epoch, in order.
//
// Global memory is read-only during an epoch, which is what makes races deterministic. A load sees
// that memory, overlaid with its own SM's logged stores. If it overlaps a logged atomic, whose
// result is not known yet, it is logged too and reads at its own place in the log.
#pragma once

#include "core/warp.h"
#include "isa/access.h"

enum log_kind { LOG_STORE, LOG_ATOMIC, LOG_LOAD, LOG_COPY, LOG_SERVICE };

// A lane's data in a LOG_COPY, which is a logged load into its block's shared memory.
struct logged_copy {
    uint32_t to, bytes;
};

struct log_entry {
    uint64_t low, high; // every byte that it touches is in [low, high)
    uint64_t shards;    // that those bytes lie in, once the log is divided
    struct warp *warp;  // for all but stores and reductions, whose warp may be gone
    const struct uop *op;
    // Index in the log's payload of: an address for each lane, unless `packed`; then `bytes` of
    // data for each lane, or twice that for a compare-and-swap.
    uint32_t payload;
    lane_mask lanes;
    enum log_kind kind : 8;
    uint8_t bytes;
    bool packed; // the lanes are neighbours, and so are their addresses, from `low`
};

enum { LOG_FILTER_BITS = 8192 };

// Memory is divided by address into this many shards, so that threads can apply logs at once. A set
// of shards is a mask.
enum { LOG_SHARDS = 64 };
#define ALL_SHARDS UINT64_MAX

struct store_log {
    ARRAY(struct log_entry) entries;
    ARRAY(uint64_t) payload;
    uint32_t marked_lines;
    uint32_t divided_entries;
    uint64_t shards; // of those entries
    bool is_serial;  // it has services or copies, whose effects cannot be divided by address
    // A bit for each line that is written, by hash: most loads need look no further.
    uint64_t filter[LOG_FILTER_BITS / 64];
};

// About how many lines it writes.
static inline size_t store_log_lines(const struct store_log *log) {
    return MAX(log->marked_lines, log->entries.count);
}

static inline unsigned log_filter_index(uint64_t address) {
    return (address / LINE_BYTES * 0x9e3779b97f4a7c15) >> (64 - __builtin_ctz(LOG_FILTER_BITS));
}

static inline bool store_log_may_cover(const struct store_log *log, uint64_t address) {
    unsigned index = log_filter_index(address);
    return log->filter[index / 64] >> index % 64 & 1;
}

static inline void store_log_mark(struct store_log *log, uint64_t address) {
    unsigned index = log_filter_index(address);
    log->marked_lines += !store_log_may_cover(log, address);
    log->filter[index / 64] |= bit(index % 64);
}

static inline void store_log_mark_span(struct store_log *log, const struct log_entry *entry) {
    for (uint64_t line = entry->low & -LINE_BYTES; line < entry->high; line += LINE_BYTES)
        store_log_mark(log, line);
}

static inline unsigned log_lane_bytes(const struct log_entry *entry) {
    if (entry->kind == LOG_COPY)
        return sizeof(struct logged_copy);
    return entry->kind == LOG_LOAD                                               ? 0
           : entry->kind == LOG_ATOMIC && entry->op->join == ATOMIC_COMPARE_SWAP ? 2 * entry->bytes
                                                                                 : entry->bytes;
}

static inline uint64_t *log_addresses(const struct store_log *log, const struct log_entry *entry) {
    return log->payload.items + entry->payload;
}

static inline uint64_t log_lane_address(const struct store_log *log, const struct log_entry *entry,
                                        unsigned lane) {
    return entry->packed ? entry->low + (uint64_t)(lane - lowest_bit(entry->lanes)) * entry->bytes
                         : log_addresses(log, entry)[lane];
}

// Lane n's data is at n * log_lane_bytes().
static inline char *log_data(const struct store_log *log, const struct log_entry *entry) {
    return (char *)(log_addresses(log, entry) + (entry->packed ? 0 : WARP_SIZE));
}

// Adds the entry, with room for its payload, which the caller fills.
static inline struct log_entry *store_log_add(struct store_log *log, struct log_entry entry) {
    entry.payload = log->payload.count;
    log->payload.count +=
        (entry.packed ? 0 : WARP_SIZE) + WARP_SIZE / sizeof(uint64_t) * log_lane_bytes(&entry);
    ARRAY_RESERVE(log->payload, log->payload.count);
    struct log_entry *added = ARRAY_ADD(log->entries);
    *added = entry;
    return added;
}

void store_log_add_service(struct store_log *log, struct warp *warp, const struct uop *op,
                           lane_mask lanes);

// The lanes of a load that overlap logged stores, and those that overlap logged atomics.
struct overlay {
    lane_mask stored, blocked;
};

// For each lane in the result's `stored`, puts in `values` the `bytes` that its load should see.
struct overlay store_log_overlay(const struct store_log *log, const uint64_t addresses[WARP_SIZE],
                                 lane_mask lanes, unsigned bytes, char *values);

// Works out which shards each entry touches.
void store_log_divide(struct store_log *log);
// Applies what falls in some shards. Only a divided log that is not serial can be applied in parts.
void store_log_apply(const struct store_log *log, uint64_t shards);
// Adds to each shard's weight the number of writes that fall in it.
void store_log_weigh(const struct store_log *log, uint64_t weights[LOG_SHARDS]);
void store_log_clear(struct store_log *log);
void store_log_free(struct store_log *log);
