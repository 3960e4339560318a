// What all L1s have in common, and their creation: the part of the L1 that SMs do not see.
#pragma once

#include "mem/address_map.h"
#include "mem/controller.h"
#include "mem/gpc_port.h"
#include "mem/l1.h"
#include "mem/write_buffer.h"
#include "noc/network.h"

enum { MAX_CARVE_OUTS = 16, MAX_TAG_BANKS = 32 };

struct l1_level {
    struct controller_rules rules;
    const struct network *requests, *replies;
    const struct address_map *map;
    uint32_t latency, texture_latency, queue, pending_writes;
    struct write_buffer_rules write_buffer;
    struct divider bytes_per_cycle;
    char *storage;        // for each SM in turn
    size_t storage_bytes; // of one
    bool cache_global;
    uint8_t line_cycles[ALL_SECTORS + 1]; // by sectors
    unsigned carve_out_count;
    struct carve_out {
        uint64_t shared_bytes;
        struct cache_shape shape; // of what is left; no sets if nothing is
    } carve_outs[MAX_CARVE_OUTS];
    struct gpc_ports gpc_ports;
    struct indexer tag_banks;
    int8_t slice_cycles[MAIL_MAX_BOXES]; // by which each L2 slice is farther than the mean
};

// The caller has set `requests`, `replies` and `map`, and then provides the storage.
bool l1_level_init(struct l1_level *level, const struct config *config, struct error *error);
// The L1 that is left when shared memory needs this much; NULL if none is.
const struct cache_shape *l1_level_shape(const struct l1_level *level, uint64_t shared_bytes);

struct l1 *l1_create(const struct l1_level *level, unsigned sm);
void l1_destroy(struct l1 *l1);
