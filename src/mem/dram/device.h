// What all DRAM channels have in common: geometry and timing, worked out from the config.
// Times are DRAM cycles.
#pragma once

#include "mem/dram/scheduler.h"
#include "mem/hash.h"
#include "noc/packet.h"

enum { DRAM_MAX_BANKS = 64, DRAM_MAX_GROUPS = 16, DRAM_MAX_BURSTS = 32 };

enum dram_direction { DRAM_READ, DRAM_WRITE };

struct dram_device {
    struct dram_scheduler scheduler;
    uint32_t queue_size[2], write_high, write_low;
    uint32_t banks, groups, burst_bytes, burst_cycles;
    uint32_t row_mask; // the bits of a line that are its row
    bool dual_command_bus;

    // A request's bursts are a stream: a column command every `stride` cycles, which is t_ccd_long
    // rounded up to whole t_ccd, so that streams to other bank groups fit between them.
    uint32_t ccd, stride;
    uint32_t rrd, faw, rcd, ras, rp, rc, refi, rfc;
    uint32_t refresh_sets, refresh_jitter;
    // From a column command, by its direction: to its data's end, to a precharge, and to a
    // command of the other direction.
    uint32_t to_data_end[2], to_precharge[2], to_turn[2];

    uint8_t bursts[ALL_SECTORS + 1]; // by sectors
    // By bursts, a bit for each cycle from a stream's start: those with its commands, and those in
    // which no other column command may be issued.
    uint64_t stream_commands[DRAM_MAX_BURSTS + 1], stream_shadow[DRAM_MAX_BURSTS + 1];
    uint8_t group_of[DRAM_MAX_BANKS];
    uint64_t banks_of[DRAM_MAX_GROUPS];
    struct bit_function bank_of_line;
};

bool dram_device_init(struct dram_device *device, const struct config *config, struct error *error);
