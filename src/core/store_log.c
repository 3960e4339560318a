#include "core/store_log.h"

#include "core/lane_data.h"
#include "core/service.h"

// Memory is dealt to the shards in pieces this large.
enum { PIECE_BYTES = 512 };

void store_log_add_service(struct store_log *log, struct warp *warp, const struct uop *op,
                           lane_mask lanes) {
    store_log_add(log,
                  (struct log_entry){
                      .kind = LOG_SERVICE, .warp = warp, .op = op, .lanes = lanes, .packed = true});
    log->is_serial = true;
}

static const char *packed_data(const struct store_log *log, const struct log_entry *entry) {
    return log_data(log, entry) + (size_t)lowest_bit(entry->lanes) * entry->bytes;
}

// One lane's load, whose value is fetched from memory only once a store is found to overlap it.
struct reader {
    uint64_t low, high;
    char *value;
    bool stored, blocked;
};

static void overlay_stretch(const struct log_entry *entry, uint64_t start, uint64_t end,
                            const char *data, struct reader *reader) {
    uint64_t low = MAX(start, reader->low), high = MIN(end, reader->high);
    if (low >= high)
        return;
    if (entry->kind == LOG_ATOMIC) {
        reader->blocked = true;
        return;
    }
    if (!reader->stored)
        memcpy(reader->value, (const void *)reader->low, reader->high - reader->low);
    memcpy(reader->value + (low - reader->low), data + (low - start), high - low);
    reader->stored = true;
}

static void overlay_entry(const struct store_log *log, const struct log_entry *entry,
                          struct reader *reader) {
    if (entry->packed)
        return overlay_stretch(entry, entry->low, entry->high, packed_data(log, entry), reader);
    const uint64_t *addresses = log_addresses(log, entry);
    FOR_EACH_BIT (lane, entry->lanes)
        if (addresses[lane] < reader->high && reader->low < addresses[lane] + entry->bytes)
            overlay_stretch(entry, addresses[lane], addresses[lane] + entry->bytes,
                            log_data(log, entry) + lane * entry->bytes, reader);
}

struct overlay store_log_overlay(const struct store_log *log, const uint64_t addresses[WARP_SIZE],
                                 lane_mask lanes, unsigned bytes, char *values) {
    uint64_t low = UINT64_MAX, high = 0;
    FOR_EACH_BIT (lane, lanes) {
        if (store_log_may_cover(log, addresses[lane])) {
            low = MIN(low, addresses[lane]);
            high = MAX(high, addresses[lane] + bytes);
        } else {
            lanes &= ~bit(lane);
        }
    }
    struct overlay overlay = {0};
    ARRAY_FOR_EACH (entry, log->entries) {
        if (high <= entry->low || entry->high <= low || entry->kind == LOG_LOAD)
            continue;
        FOR_EACH_BIT (lane, lanes & ~overlay.blocked) {
            struct reader reader = {addresses[lane], addresses[lane] + bytes, values + lane * bytes,
                                    .stored = overlay.stored >> lane & 1};
            if (reader.high <= entry->low || entry->high <= reader.low)
                continue;
            overlay_entry(log, entry, &reader);
            overlay.stored |= (lane_mask)reader.stored << lane;
            overlay.blocked |= (lane_mask)reader.blocked << lane;
        }
    }
    return overlay;
}

// Neighbouring pieces never share a shard, and nor do most that are a power of two apart.
static unsigned shard_of(uint64_t address) {
    uint64_t piece = address / PIECE_BYTES;
    return (piece + ((uint32_t)(piece / LOG_SHARDS) * 0x9e3779b9U >> 26)) % LOG_SHARDS;
}

static uint64_t piece_end(uint64_t address) {
    return (address | (PIECE_BYTES - 1)) + 1;
}

static bool is_one_write(const struct log_entry *entry) {
    return entry->packed && entry->kind == LOG_STORE;
}

static uint64_t shards_of(const struct store_log *log, const struct log_entry *entry) {
    uint64_t shards = 0;
    if (entry->high - entry->low <= PIECE_BYTES)
        return bit(shard_of(entry->low)) | bit(shard_of(entry->high - 1));
    FOR_EACH_BIT (lane, entry->lanes)
        shards |= bit(shard_of(log_lane_address(log, entry, lane)));
    return shards;
}

void store_log_divide(struct store_log *log) {
    for (; !log->is_serial && log->divided_entries < log->entries.count; log->divided_entries++) {
        struct log_entry *entry = &log->entries.items[log->divided_entries];
        log->shards |= entry->shards = shards_of(log, entry);
    }
}

static lane_mask lanes_in(const struct store_log *log, const struct log_entry *entry,
                          uint64_t shards) {
    lane_mask lanes = 0;
    FOR_EACH_BIT (lane, entry->lanes)
        lanes |= (lane_mask)(shards >> shard_of(log_lane_address(log, entry, lane)) & 1) << lane;
    return lanes;
}

static void copy_to_shared(const struct warp *warp, const struct logged_copy *copy, uint64_t from) {
    memcpy(warp->block->shared + copy->to, (const void *)from, copy->bytes);
}

static void apply_lanes(const struct store_log *log, const struct log_entry *entry,
                        lane_mask lanes) {
    unsigned lane_bytes = log_lane_bytes(entry);
    struct registers *registers = entry->warp ? &entry->warp->registers : NULL;
    FOR_EACH_BIT (lane, lanes) {
        uint64_t address = log_lane_address(log, entry, lane);
        const char *data = log_data(log, entry) + lane * lane_bytes;
        if (entry->kind == LOG_ATOMIC)
            lane_atomic(entry->op, registers, lane, SPACE_GLOBAL, (void *)address, data);
        else if (entry->kind == LOG_LOAD)
            lane_receive(entry->op, registers, lane, (void *)address);
        else if (entry->kind == LOG_COPY)
            copy_to_shared(entry->warp, (const struct logged_copy *)data, address);
        else if (lane_bytes <= sizeof(uint32_t))
            write_word((void *)address, lane_bytes, read_word(data, lane_bytes, false));
        else
            memcpy((void *)address, data, lane_bytes);
    }
}

static void write_pieces(const struct store_log *log, const struct log_entry *entry,
                         uint64_t shards) {
    for (uint64_t start = entry->low; start < entry->high; start = piece_end(start))
        if (shards >> shard_of(start) & 1)
            memcpy((void *)start, packed_data(log, entry) + (start - entry->low),
                   MIN(piece_end(start), entry->high) - start);
}

void store_log_apply(const struct store_log *log, uint64_t shards) {
    ARRAY_FOR_EACH (entry, log->entries) {
        bool whole = !(entry->shards & ~shards);
        if (!whole && !(entry->shards & shards))
            continue;
        if (entry->kind == LOG_SERVICE)
            service_perform(entry->warp, entry->op, entry->lanes);
        else if (is_one_write(entry) && whole)
            memcpy((void *)entry->low, packed_data(log, entry), entry->high - entry->low);
        else if (is_one_write(entry))
            write_pieces(log, entry, shards);
        else
            apply_lanes(log, entry, whole ? entry->lanes : lanes_in(log, entry, shards));
    }
}

void store_log_weigh(const struct store_log *log, uint64_t weights[LOG_SHARDS]) {
    ARRAY_FOR_EACH (entry, log->entries)
        FOR_EACH_BIT (lane, is_one_write(entry) ? entry->lanes & -entry->lanes : entry->lanes)
            weights[shard_of(log_lane_address(log, entry, lane))]++;
}

void store_log_clear(struct store_log *log) {
    if (log->marked_lines)
        memset(log->filter, 0, sizeof log->filter);
    log->entries.count = log->payload.count = log->marked_lines = 0;
    log->shards = log->divided_entries = 0;
    log->is_serial = false;
}

void store_log_free(struct store_log *log) {
    ARRAY_FREE(log->entries);
    ARRAY_FREE(log->payload);
}
