// Every command that a channel issues is checked against the timing rules, taken from the config.
#include "checked_driver.h"
#include "config/load.h"
#include "mem/dram/channel.h"
#include "random_config.h"

struct command {
    int64_t cycle;
    enum dram_command kind;
    unsigned bank;
    uint32_t row;
};

static bool is_for_refresh(enum dram_command kind) {
    return kind == DRAM_REFRESH_PRECHARGE || kind == DRAM_REFRESH;
}

struct bench {
    struct config config;
    struct dram_device device;
    struct dram_port port;
    struct dram_channel channel;
    struct counters counters;
    ARRAY(struct command) commands;
};

static void record(void *context, enum dram_command kind, unsigned bank, uint32_t row,
                   uint64_t cycle) {
    ARRAY_PUSH(((struct bench *)context)->commands,
               (struct command){(int64_t)cycle, kind, bank, row});
}

static struct bench *open_bench(const char *settings) {
    struct bench *bench = NEW(struct bench);
    struct error error;
    config_init(&bench->config);
    cr_assert(config_assign(&bench->config, settings, &error) &&
                  dram_device_init(&bench->device, &bench->config, &error),
              "%s", error.message);
    dram_init(&bench->channel, &bench->device, &bench->port, 1, clock_ratio_of(1, 1), 0, 0);
    bench->channel.observe = record;
    bench->channel.observer_context = bench;
    return bench;
}

static void close_bench(struct bench *bench) {
    dram_free(&bench->channel);
    ARRAY_FREE(bench->commands);
    free(bench);
}

static void request(struct bench *bench, uint64_t cycle, uint32_t line, unsigned sectors,
                    bool write) {
    dram_send(&bench->device, &bench->port, cycle, line, sectors, write ? 0 : line + 1, 0,
              &bench->counters);
}

static void finish(struct bench *bench) {
    cr_assert_eq(dram_run(&bench->channel, NEVER, &bench->counters), NEVER);
}

static int by_cycle(const void *one, const void *other) {
    int64_t difference =
        ((const struct command *)one)->cycle - ((const struct command *)other)->cycle;
    return (difference > 0) - (difference < 0);
}

static bool is_column(enum dram_command kind) {
    return kind >= DRAM_READ_BURST;
}

static int64_t column_gap(const struct bench *bench, const struct command *a,
                          const struct command *b, int64_t burst) {
    const struct config *config = &bench->config;
    int64_t gap = MAX(config->dram_t_ccd, burst);
    if (bench->device.group_of[a->bank] == bench->device.group_of[b->bank])
        gap = MAX(gap, config->dram_t_ccd_long);
    if (a->kind == DRAM_WRITE_BURST && b->kind == DRAM_READ_BURST)
        gap = MAX(gap, config->dram_t_wl + burst + config->dram_t_wtr);
    if (a->kind == DRAM_READ_BURST && b->kind == DRAM_WRITE_BURST)
        gap = MAX(gap, config->dram_t_cl + burst + config->dram_t_rtw - config->dram_t_wl);
    return gap;
}

// The least time from `a` to a later `b`.
static int64_t least_gap(const struct bench *bench, const struct command *a,
                         const struct command *b) {
    const struct config *config = &bench->config;
    int64_t burst = (int64_t)divide_up(config->dram_burst_length, config->dram_data_rate);
    if (a->bank != b->bank && (is_for_refresh(a->kind) || is_for_refresh(b->kind)))
        return 0;
    bool closes =
        b->kind == DRAM_REFRESH_PRECHARGE || (b->kind == DRAM_PRECHARGE && a->bank == b->bank);
    bool opens = b->kind == DRAM_REFRESH || (b->kind == DRAM_ACTIVATE && a->bank == b->bank);
    int64_t gap = 0;
    if (is_column(a->kind) && is_column(b->kind))
        gap = column_gap(bench, a, b, burst);
    else if (a->kind == DRAM_REFRESH)
        gap = config->dram_t_rfc;
    else if (a->kind == DRAM_ACTIVATE && is_column(b->kind) && a->bank == b->bank)
        gap = config->dram_t_rcd;
    else if (closes && a->kind == DRAM_ACTIVATE)
        gap = config->dram_t_ras;
    else if (closes && is_column(a->kind))
        gap = a->kind == DRAM_READ_BURST ? config->dram_t_rtp
                                         : config->dram_t_wl + burst + config->dram_t_wr;
    else if (opens && !is_column(a->kind))
        gap = a->kind == DRAM_ACTIVATE ? config->dram_t_rc : config->dram_t_rp;
    if (a->kind == DRAM_ACTIVATE && b->kind == DRAM_ACTIVATE)
        gap = MAX(gap, config->dram_t_rrd);
    return MAX(gap, !config->dram_dual_command_bus || is_column(a->kind) == is_column(b->kind));
}

// Returns what is wrong with command `at`, or NULL.
static const char *fault_of(const struct bench *bench, size_t at, uint64_t *open, uint32_t *rows) {
    const struct command *commands = bench->commands.items, *next = &commands[at];
    unsigned activates = 0;
    for (size_t before = at; before-- > 0 && next->cycle - commands[before].cycle <= 250;) {
        if (next->cycle - commands[before].cycle < least_gap(bench, &commands[before], next))
            return "too soon after another";
        activates += commands[before].kind == DRAM_ACTIVATE &&
                     next->cycle - commands[before].cycle < bench->config.dram_t_faw;
    }
    bool was_open = *open & bit(next->bank);
    switch (next->kind) {
    case DRAM_ACTIVATE:
        *open |= bit(next->bank);
        rows[next->bank] = next->row;
        return was_open ? "opens an open bank" : activates >= 4 ? "breaks t_faw" : NULL;
    case DRAM_PRECHARGE: *open &= ~bit(next->bank); return was_open ? NULL : "closes a closed bank";
    case DRAM_REFRESH_PRECHARGE: *open &= ~bit(next->bank); return NULL;
    case DRAM_REFRESH: return was_open ? "refreshes an open bank" : NULL;
    default:
        return was_open && rows[next->bank] == next->row ? NULL : "uses a row that is not open";
    }
}

static void check_commands(struct bench *bench, const char *settings) {
    qsort(bench->commands.items, bench->commands.count, sizeof(struct command), by_cycle);
    uint64_t open = 0, bursts = 0, refreshed[DRAM_MAX_BANKS] = {0};
    // A bank may be refreshed at the start of one round and the end of the next.
    uint64_t interval = bench->config.dram_t_refi * (bench->device.refresh_sets > 1 ? 2 : 1);
    uint32_t rows[DRAM_MAX_BANKS];
    for (size_t at = 0; at < bench->commands.count; at++) {
        const struct command *command = &bench->commands.items[at];
        const char *fault = fault_of(bench, at, &open, rows);
        if (command->kind == DRAM_REFRESH)
            refreshed[command->bank] = command->cycle;
        if (interval && command->kind == DRAM_ACTIVATE &&
            command->cycle - refreshed[command->bank] >
                interval + bench->config.dram_refresh_jitter)
            fault = "follows a missed refresh";
        if (fault)
            cr_assert_fail("command %d at %lld %s: %s", command->kind, (long long)command->cycle,
                           fault, settings);
        bursts += is_column(command->kind);
    }
    EXPECT_EQUAL(bursts * bench->device.burst_bytes,
                 bench->counters.dram_read_bytes + bench->counters.dram_write_bytes);
}

Test(dram, every_command_is_legal) {
    for (uint64_t seed = 1; seed <= 120; seed++) {
        char *settings = random_settings(seed);
        struct bench *bench = open_bench(settings);
        struct dice dice = {seed};
        uint64_t cycle = 0;
        uint32_t line = 0;
        for (unsigned count = 0; count < 1000; count++) {
            cycle += roll(&dice, 0, 200) ? roll(&dice, 0, seed % 30) : roll(&dice, 0, 9000);
            line = roll(&dice, 0, 3) ? line + 1 : roll(&dice, 0, 1 << 14);
            request(bench, cycle, line, roll(&dice, 1, ALL_SECTORS), roll(&dice, 0, 3) < seed % 4);
        }
        finish(bench);
        EXPECT_EQUAL(RING_COUNT(bench->port.done), 1000);
        check_commands(bench, settings);
        close_bench(bench);
        free(settings);
    }
}

Test(dram, frfcfs_gathers_a_rows_requests) {
    for (int fifo = 0; fifo < 2; fifo++) {
        struct bench *bench = open_bench(fifo ? "dram.bank_hash=linear;dram.scheduler=fifo"
                                              : "dram.bank_hash=linear");
        for (unsigned count = 0; count < 10; count++)
            request(bench, 0, count % 2 << 20, 1, false);
        finish(bench);
        EXPECT_EQUAL(bench->counters.dram_activates, fifo ? 10 : 2);
        EXPECT_EQUAL(bench->counters.dram_row_hits, fifo ? 0 : 8);
        close_bench(bench);
    }
}

Test(dram, jitter_moves_each_round_of_refreshes) {
    struct bench *bench = open_bench("dram.t_refi=5000;dram.refresh_jitter=2000");
    for (uint64_t round = 1; round <= 100; round++)
        request(bench, round * 5000 + 3000, 0, 1, false);
    finish(bench);
    unsigned by_half[2] = {0};
    for (size_t at = 0; at < bench->commands.count; at++) {
        const struct command *command = &bench->commands.items[at];
        if (command->kind == DRAM_REFRESH_PRECHARGE && command->bank == 0) {
            cr_assert_leq(command->cycle % 5000, 2000);
            by_half[command->cycle % 5000 > 1000]++;
        }
    }
    EXPECT_EQUAL(by_half[0] + by_half[1], 100);
    cr_expect(by_half[0] > 35 && by_half[1] > 35, "%u, %u", by_half[0], by_half[1]);
    close_bench(bench);
}

Test(dram, writes_are_drained_in_batches) {
    struct bench *bench = open_bench("dram.write_high=96;dram.write_low=32;dram.t_refi=0");
    for (unsigned line = 0; line < 6400; line++) {
        request(bench, 0, line, ALL_SECTORS, false);
        request(bench, 0, line + (1 << 20), ALL_SECTORS, true);
    }
    finish(bench);
    uint64_t turns = bench->counters.dram_turnarounds;
    cr_expect(turns >= 190 && turns <= 200, "%u", (unsigned)turns);
    close_bench(bench);
}
