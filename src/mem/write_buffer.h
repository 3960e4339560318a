// The room that an SM's stores and atomics have to wait in the request network.
//
// Hardware counts this with credits, which would double the packets. An SM here knows only what is
// not yet acknowledged. It takes as much to be merely on its way as was acknowledged in the last
// round trip, and the rest to be waiting. Times are SM cycles.
#pragma once

#include "config/config.h"
#include "noc/packet.h"

struct write_buffer_rules {
    int32_t sectors;
    uint32_t round_trip; // to the far half, if there is one
};

static inline struct write_buffer_rules write_buffer_rules_of(const struct config *config) {
    return (struct write_buffer_rules){
        config->l1_write_buffer ? (int32_t)divide_up(config->l1_write_buffer, SECTOR_BYTES)
                                : INT32_MAX,
        2 * (config->noc_latency + (config->l2_split ? config->l2_link_latency : 0))};
}

// Each SM's, all zeros at first. These count sectors.
struct write_buffer {
    int32_t waiting, travelling; // together, those not acknowledged
    int32_t acknowledged;        // in the round trip that ends at `trip_end`
    uint64_t trip_end;
};

static inline bool write_buffer_is_full(const struct write_buffer_rules *rules,
                                        const struct write_buffer *buffer) {
    return buffer->waiting >= rules->sectors;
}

static inline void write_buffer_send(struct write_buffer *buffer, unsigned sectors) {
    buffer->waiting += (int32_t)sectors;
}

static inline void write_buffer_acknowledge(const struct write_buffer_rules *rules,
                                            struct write_buffer *buffer, unsigned sectors,
                                            uint64_t now) {
    if (UNLIKELY(now >= buffer->trip_end)) {
        int32_t travelling = now < buffer->trip_end + rules->round_trip ? buffer->acknowledged : 0;
        *buffer = (struct write_buffer){buffer->waiting + buffer->travelling - travelling,
                                        travelling, 0, now + rules->round_trip};
    }
    buffer->waiting -= (int32_t)sectors;
    buffer->acknowledged += (int32_t)sectors;
}
