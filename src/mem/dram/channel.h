// A DRAM channel and its controller. It belongs to its memory partition.
//
// Requests come from each L2 slice in order, and wait there while the read or write queue is full.
// Rows stay open. The channel goes from one command to the next by the times at which banks and
// buses become ready, so waiting costs nothing. Among ready banks the oldest request goes first.
// Writes are served when no read waits, or in a batch once they reach a high mark; meanwhile banks
// with no other work open rows for them. A round of refreshes takes sets of banks in turn,
// or all at once if it finds the channel idle.
#pragma once

#include "base/pool.h"
#include "base/ring.h"
#include "mem/dram/device.h"
#include "noc/clock.h"
#include "stats/counters.h"

// A read's data has reached the slice, or a write's place is free again.
struct dram_done {
    uint64_t cycle; // L2 cycle
    uint32_t token; // 0 for a write
    uint8_t launch;
};

// What joins one slice to the channel. Both queues are in order of time.
struct dram_port {
    RING(struct dram_request) requests;
    RING(struct dram_done) done;
    uint64_t last_done;
};

enum dram_command {
    DRAM_ACTIVATE,
    DRAM_PRECHARGE,
    DRAM_REFRESH_PRECHARGE, // these two are told for each bank that one command is for
    DRAM_REFRESH,
    DRAM_READ_BURST,
    DRAM_WRITE_BURST
};

typedef void dram_observer(void *context, enum dram_command command, unsigned bank, uint32_t row,
                           uint64_t cycle);

enum bank_state { BANK_IDLE, BANK_TO_OPEN, BANK_OPENING, BANK_OPEN, BANK_TO_CLOSE };

struct bank {
    uint64_t precharge_from, activate_from;
    uint32_t row;
    uint32_t first[2], last[2]; // queues, by direction
    uint32_t chosen[2];         // the scheduler's pick from the open row, or 0
    uint8_t state;
    bool row_used;
};

// Banks in order of a cycle: each entry is a cycle above a bank's number.
struct bank_timers {
    uint64_t next; // the first cycle, or NEVER
    uint32_t head, tail;
    uint64_t entries[DRAM_MAX_BANKS];
};

struct dram_channel {
    const struct dram_device *device;
    struct dram_port *ports;
    unsigned port_count;
    enum dram_direction direction, last_direction; // being served; of the last column command
    uint32_t queued[2], served;                    // served: since the direction changed
    uint64_t now, refresh_due;
    uint64_t refresh_round; // with refresh_set, the one that is next due
    uint32_t refresh_set, refresh_lead;
    uint64_t refreshing;           // banks that have not opened since their set's refresh began
    uint64_t ready[2], waiting[2]; // by direction, banks with a chosen request, and with any
    uint64_t column_from[2], row_command_from, activate_from;
    // Column streams under way, as bits by cycle from `streams_base`.
    uint64_t streams_base, shadow, commands;
    uint64_t group_from[DRAM_MAX_GROUPS];
    uint64_t recent_activates[4]; // the cycles at which each stops counting towards t_faw
    uint32_t activates;
    POOL(struct dram_request) requests;
    struct clock_ratio to_l2;
    uint32_t return_latency; // L2 cycles
    dram_observer *observe;  // if set, is told of each command; a stream's are told at its start
    void *observer_context;
    struct bank_timers to_close, to_open, opening;
    uint64_t age[2][DRAM_MAX_BANKS]; // of the chosen requests, as timer entries
    struct bank banks[DRAM_MAX_BANKS];
};

// `channel` starts as all zeros. Its rounds of refreshes begin `refresh_lead` cycles, less than an
// interval, before each multiple of the interval. Channels with the same lead have the same jitter.
void dram_init(struct dram_channel *channel, const struct dram_device *device,
               struct dram_port *ports, unsigned port_count, struct clock_ratio to_l2,
               uint32_t return_latency, uint32_t refresh_lead);
// Frees the ports' queues too.
void dram_free(struct dram_channel *channel);

// Issues all commands before DRAM cycle `end`, which needs every request that arrives before it.
// Returns the cycle of its next event, or NEVER. `counters` is indexed by launch.
uint64_t dram_run(struct dram_channel *channel, uint64_t end, struct counters *counters);

static inline bool dram_has_input(const struct dram_channel *channel) {
    for (unsigned port = 0; port < channel->port_count; port++)
        if (RING_COUNT(channel->ports[port].requests))
            return true;
    return false;
}

// Sends a read, or a write if `token` is 0, that arrives at DRAM cycle `arrival`. Its bytes are
// counted now, while its launch is sure to be running.
static ALWAYS_INLINE void dram_send(const struct dram_device *device, struct dram_port *port,
                                    uint64_t arrival, uint32_t line, unsigned sectors,
                                    uint32_t token, unsigned launch, struct counters *counters) {
    unsigned bursts = device->bursts[sectors];
    *RING_ADD(port->requests) =
        (struct dram_request){.arrival = arrival,
                              .row = line & device->row_mask,
                              .token = token,
                              .bank = bit_function_apply(&device->bank_of_line, line),
                              .bursts = bursts,
                              .launch = launch};
    *(token ? &counters[launch].dram_read_bytes : &counters[launch].dram_write_bytes) +=
        (uint64_t)bursts * device->burst_bytes;
}
