// Latencies and peak rates, worked out from the config.
#include "checked_driver.h"

enum {
    L1_HIT = 20,
    CROSSING = 1 + 50, // of one flit
    L2_HIT = L1_HIT + CROSSING + 10 + CROSSING,
    ROW_HIT = L2_HIT + 14 + 1 + 70,
    ROW_CLOSED = ROW_HIT + 12,
    ROW_CONFLICT = ROW_CLOSED + 13,
};

static uint64_t bypass_cycles(struct driver *driver, uint64_t line, unsigned sectors) {
    struct strided access = {L1_LOAD, line, .sectors = sectors, .bypass = true};
    return run_strided(driver, access, 1, 1, 1).cycles;
}

Test(latency, each_level) {
    struct driver *driver = plain_driver("dram.bank_hash=linear");
    EXPECT_EQUAL(access_once(driver, L1_LOAD, 0, 1).cycles, ROW_CLOSED);
    EXPECT_EQUAL(access_once(driver, L1_LOAD, 0, 1).cycles, L1_HIT);
    EXPECT_EQUAL(bypass_cycles(driver, 0, 1), L2_HIT);
    EXPECT_EQUAL(access_once(driver, L1_LOAD, 0, 2).cycles, ROW_HIT);
    // Four bursts to one bank group, two cycles apart, and three more flits.
    EXPECT_EQUAL(access_once(driver, L1_LOAD, 1, 15).cycles, ROW_HIT + 3 * 2 + 3);
    EXPECT_EQUAL(access_once(driver, L1_LOAD, 1 << 20, 1).cycles, ROW_CONFLICT);
    EXPECT_EQUAL(access_once(driver, L1_TEXTURE, 0, 1).cycles,
                 L1_HIT + driver_config(driver)->l1_texture_latency);
    EXPECT_EQUAL(access_once(driver, L1_STORE, 0, 15).cycles, L2_HIT - L1_HIT + 3);
    EXPECT_EQUAL(access_once(driver, L1_ATOMIC, 0, 1).cycles, L2_HIT + 1 + 7);
    driver_destroy(driver);
}

Test(latency, clock_domains_round_up) {
    struct driver *driver = plain_driver("noc.clock_mhz=500;l2.clock_mhz=125");
    bypass_cycles(driver, 0, 1);
    // Network cycles: 1 + 25, rounded up to 7 L2 cycles; 10 more; then 68 + 1 + 25.
    EXPECT_EQUAL(bypass_cycles(driver, 0, 1), 2 * 94 + L1_HIT);
    driver_destroy(driver);
}

Test(latency, far_half_is_paid_once) {
    struct driver *driver = plain_driver("l2.split=true");
    hierarchy_note_copy(driver_hierarchy(driver), 0, 256 * LINE_BYTES, COPY_FROM_HOST);
    unsigned far = 0;
    for (unsigned line = 0; line < 256; line++) {
        uint64_t cycles = bypass_cycles(driver, line, 1);
        far += cycles != L2_HIT;
        cr_assert(cycles == L2_HIT || cycles == L2_HIT + 2 * 30 + 1);
        EXPECT_EQUAL(bypass_cycles(driver, line, 1), L2_HIT);
    }
    EXPECT_EQUAL(far, 128);
    driver_destroy(driver);
}

// SM 0 is at a corner, and the only slice is the fifth of nine ends.
Test(latency, each_hop_of_a_route) {
    static const struct {
        const char *settings;
        unsigned hops;
    } routes[] = {{"noc.topology=mesh", 2},
                  {"noc.topology=mesh;noc.radix=5", 4},
                  {"noc.topology=torus;noc.radix=5", 1},
                  {"noc.topology=mesh;noc.concentration=9", 0},
                  {"noc.topology=butterfly;noc.radix=2", 3},
                  {"noc.topology=butterfly;noc.radix=3", 2}};
    for (size_t at = 0; at < COUNT_OF(routes); at++) {
        char *settings = format_text("dram.channels=1;l2.slices_per_channel=1;noc.hop_latency=3;%s",
                                     routes[at].settings);
        struct driver *driver = plain_driver(settings);
        struct driver_result result = access_once(driver, L1_LOAD, 0, 1);
        EXPECT_EQUAL(result.cycles, ROW_CLOSED + 2 * 3 * routes[at].hops);
        EXPECT_EQUAL(result.counters.noc_flit_hops, 2 * routes[at].hops);
        driver_destroy(driver);
        free(settings);
    }
}

static void lines_apart(const void *context, unsigned sm, uint64_t index,
                        struct l1_request *request, struct line_access *lines) {
    (void)sm, (void)index;
    const char *sectors = context;
    request->operation = L1_LOAD;
    for (request->line_count = 0; *sectors; sectors++, request->line_count++)
        lines[request->line_count] = (struct line_access){request->line_count, .sectors = *sectors};
}

Test(latency, l1_banks_and_tags) {
    static const struct {
        const char *sectors;
        unsigned extra_cycles;
    } cases[] = {
        {"\17\1", 2}, {"\17\17", 2}, {"\1\1\1\1", 6}, {"\1\2\4\10", 0}, {"\1\2\4\10\1\2\4\10", 2}};
    struct driver *driver = plain_driver("");
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct driver_plan plan = {lines_apart, cases[at].sectors, 1, 1, 1, 1};
        driver_run(driver, &plan);
        EXPECT_EQUAL(driver_run(driver, &plan).cycles, L1_HIT + cases[at].extra_cycles);
    }
    driver_destroy(driver);
}

static void strided_lines(const void *context, unsigned sm, uint64_t index,
                          struct l1_request *request, struct line_access *lines) {
    (void)sm, (void)index;
    const struct strided *pattern = context;
    request->bypass = pattern->bypass;
    request->line_count = 8;
    for (unsigned at = 0; at < 8; at++)
        lines[at] = (struct line_access){at * pattern->stride, .sectors = 1};
    lines[0].operations = pattern->operations;
}

Test(latency, lines_share_banks_of_tags_and_words) {
    static const struct {
        unsigned stride, passes, extra_cycles;
    } cases[] = {{1, 1, 1}, {64, 1, 1}, {5, 1, 5}, {1, 3, 2 + 2}, {1, 0, 7 + 7}};
    struct driver *driver = plain_driver("l1.ways=16");
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct strided access = {.stride = cases[at].stride, .operations = cases[at].passes};
        struct driver_plan plan = {strided_lines, &access, 1, 1, 1, 1};
        driver_run(driver, &plan);
        EXPECT_EQUAL(driver_run(driver, &plan).cycles, L1_HIT + cases[at].extra_cycles);
    }
    driver_destroy(driver);
}

Test(latency, slices_are_spread_about_the_mean) {
    struct driver *driver = plain_driver("noc.latency_spread=32");
    hierarchy_note_copy(driver_hierarchy(driver), 0, 8 * LINE_BYTES, COPY_FROM_HOST);
    static const int offsets[] = {-12, -4, -12, -4, 4, 12, 4, 12};
    for (unsigned line = 0; line < 8; line++)
        EXPECT_EQUAL(bypass_cycles(driver, line, 1), L2_HIT + offsets[line]);
    driver_destroy(driver);
}

// The second channel's slice is the farther by 16 cycles.
Test(latency, woven_stripes_alternate_by_halves) {
    struct driver *driver =
        plain_driver("noc.latency_spread=32;l2.slices_per_channel=1;dram.woven_stripes=true");
    hierarchy_note_copy(driver_hierarchy(driver), 0, 8 * LINE_BYTES, COPY_FROM_HOST);
    for (unsigned line = 0; line < 8; line++)
        EXPECT_EQUAL(bypass_cycles(driver, line, 1), L2_HIT + (line & 2 ? 8 : -8));
    driver_destroy(driver);
}

// Refreshes take a quarter of the time, and a read of both channels waits for either.
Test(latency, channels_refresh_in_turn) {
    static const struct {
        const char *settings;
        int delayed; // of 400
    } cases[] = {{"", 200},
                 {"dram.staggered_refresh=false", 100},
                 {"dram.channels_in_step=2", 100},
                 {"dram.channels_in_step=2;dram.refresh_jitter=5000", 100},
                 {"dram.refresh_sets=16", 200}}; // which idle channels do not use
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        char *settings =
            format_text("l2.size=0;dram.t_refi=7919;dram.t_rfc=1980;%s", cases[at].settings);
        int delayed = 0;
        struct driver *driver = plain_driver(settings);
        struct strided access = {.stride = 4, .bypass = true};
        struct driver_plan plan = {strided_lines, &access, 1, 1, 1, 1};
        for (unsigned run = 0; run < 400; run++)
            delayed += driver_run(driver, &plan).cycles > ROW_CONFLICT + 100;
        cr_expect(abs(delayed - cases[at].delayed) < 25, "%s: %d", cases[at].settings, delayed);
        driver_destroy(driver);
        free(settings);
    }
}

// The cycles that 1,024 more requests from each SM take, once the caches are warm.
static uint64_t steady_cycles(const char *settings, struct strided access, unsigned sms) {
    struct driver *driver = plain_driver(settings);
    run_strided(driver, access, sms, 1024, 256);
    uint64_t shorter = run_strided(driver, access, sms, 1024, 256).cycles;
    uint64_t longer = run_strided(driver, access, sms, 2048, 256).cycles;
    driver_destroy(driver);
    return longer - shorter;
}

Test(bandwidth, ports_and_pipelines) {
    struct strided spread = {L1_LOAD, .stride = 1, .period = 64}, one = {L1_LOAD, .bypass = true};
    EXPECT_EQUAL(steady_cycles("", spread, 1), 1024);
    EXPECT_EQUAL(steady_cycles("l1.bytes_per_cycle=64", spread, 1), 2 * 1024);
    EXPECT_EQUAL(steady_cycles("", one, 1), 4 * 1024);
    EXPECT_EQUAL(steady_cycles("noc.header_size=8;noc.flit_size=16", one, 1), 9 * 1024);
    EXPECT_EQUAL(steady_cycles("noc.reply_width=4", one, 8), 8 * 2 * 1024);
    EXPECT_EQUAL(steady_cycles("noc.reply_width=4;l2.clock_mhz=500", one, 8), 8 * 4 * 1024);
    EXPECT_EQUAL(steady_cycles("noc.arbiter=islip", one, 8), 8 * 4 * 1024);
    EXPECT_EQUAL(steady_cycles("", (struct strided){.operation = L1_STORE}, 8), 8 * 4 * 1024);
    struct strided counter = {L1_REDUCTION, .sectors = 1, .operations = 32};
    EXPECT_EQUAL(steady_cycles("l2.atomic_cycles=2", counter, 8), 8 * (2 + 39) * 1024);
    counter.floating = true;
    EXPECT_EQUAL(steady_cycles("l2.float_atomic_cycles=3", counter, 8), 8 * (1 + 31 * 3) * 1024);
}

static void expect_near(uint64_t cycles, double expected) {
    cr_expect(cycles > 0.95 * expected && cycles < 1.05 * expected, "%llu is not near %g",
              (unsigned long long)cycles, expected);
}

// SMs 0, 1, 4 and 5 are one of two GPCs.
Test(bandwidth, a_gpc_shares_a_port) {
    struct strided lines = {L1_LOAD, .stride = 1, .period = 8, .bypass = true};
    const char *gpcs = "noc.reply_width=4;noc.gpcs=2;noc.gpc_bytes_per_cycle=32";
    expect_near(steady_cycles(gpcs, lines, 1), 4 * 1024);
    expect_near(steady_cycles(gpcs, lines, 4), 2 * 4 * 1024);
    expect_near(steady_cycles(gpcs, lines, 6), 4 * 4 * 1024);
}

Test(bandwidth, reply_ports_keep_up_a_share_of_their_width) {
    struct strided one = {L1_LOAD, .bypass = true};
    expect_near(steady_cycles("noc.reply_efficiency=0.9", one, 1), 4 * 1024 / 0.9);
    expect_near(steady_cycles("noc.reply_efficiency=0.9;noc.reply_width=4", one, 8),
                8 * 2 * 1024 / 0.9);
}

Test(bandwidth, reads_of_one_sector_merge_in_pairs) {
    struct strided one = {L1_LOAD, .sectors = 1, .bypass = true};
    EXPECT_EQUAL(steady_cycles("l2.merges_reads=true", one, 1), 1024);
    EXPECT_EQUAL(steady_cycles("l2.merges_reads=true", one, 8), 8 * 1024 / 2);
    one.sm_stride = 16; // other lines of the slice
    EXPECT_EQUAL(steady_cycles("l2.merges_reads=true", one, 8), 8 * 1024);
}

Test(bandwidth, an_atomic_takes_the_port_for_each_update_of_an_address) {
    const char *gpu = "noc.mask_size=32;dram.channels=16";
    struct strided add = {L1_REDUCTION, .stride = 1, .period = 128, .sectors = 1, .partial = true};
    EXPECT_EQUAL(steady_cycles(gpu, add, 1), 1024);
    add.operations = 32;
    EXPECT_EQUAL(steady_cycles(gpu, add, 1), 32 * 1024);
    add = (struct strided){L1_REDUCTION, .stride = 1, .period = 128, .sectors = 3, .operations = 2};
    EXPECT_EQUAL(steady_cycles(gpu, add, 1), 2 * 3 * 1024);
}

// In a row of 12 routers, SM 0's and SM 1's replies from slice 0 and slice 1 share a link.
Test(bandwidth, a_shared_link_halves_the_rate) {
    struct strided own_slice = {L1_LOAD, .sm_stride = 4, .bypass = true};
    const char *row = "sm.count=10;l2.slices_per_channel=1;noc.topology=mesh;noc.radix=12";
    EXPECT_EQUAL(steady_cycles("sm.count=10;l2.slices_per_channel=1", own_slice, 2), 4 * 1024);
    EXPECT_EQUAL(steady_cycles(row, own_slice, 2), 2 * 4 * 1024);
}

Test(bandwidth, few_mshrs_bound_the_rate) {
    struct strided one = {L1_LOAD, .sectors = 1, .bypass = true};
    EXPECT_EQUAL(steady_cycles("l1.mshrs=4", one, 1), 1024 / 4 * (L2_HIT - L1_HIT));
}

// Every other request is a far atomic, which needs a lookup and no data port.
static void hits_and_atomics(const void *context, unsigned sm, uint64_t index,
                             struct l1_request *request, struct line_access *lines) {
    strided_traffic(context, sm, index, request, lines);
    if (index % 2) {
        request->operation = L1_REDUCTION;
        lines[0] = (struct line_access){FAR_LINE, .sectors = 1, .operations = 1};
    }
}

Test(bandwidth, a_lookup_fits_in_while_the_data_port_is_busy) {
    for (int overlaps = 0; overlaps < 2; overlaps++) {
        char *settings =
            format_text("l2.split=true;noc.reply_width=4;l2.overlaps_lookups=%d", overlaps);
        struct driver *driver = plain_driver(settings);
        struct strided hit = {L1_LOAD, NEAR_LINE, .bypass = true};
        struct driver_plan plan = {hits_and_atomics, &hit, 1, 2 * 4096, 256, 1};
        driver_run(driver, &plan);
        expect_near(driver_run(driver, &plan).cycles, 4096 * (overlaps ? 2 : 3) + L2_HIT);
        driver_destroy(driver);
        free(settings);
    }
}

static uint64_t mean_store_wait(const char *settings) {
    struct driver *driver = plain_driver(settings);
    struct strided stores = {.operation = L1_STORE};
    uint64_t cycles = run_strided(driver, stores, 1, 1024, 256).counters.noc_request_wait_cycles;
    driver_destroy(driver);
    return cycles / 1024;
}

// The buffer is far less than a round trip's worth, but only stores that wait count towards it.
Test(bandwidth, the_write_buffer_bounds_the_stores_that_wait) {
    struct strided stores = {.operation = L1_STORE};
    expect_near(steady_cycles("l1.write_buffer=1KiB", stores, 1), 4 * 1024);
    // Each waits behind 8 more lines, which take the slice 4 of its cycles each.
    expect_near(mean_store_wait("l1.write_buffer=2KiB;l2.clock_mhz=10") -
                    mean_store_wait("l1.write_buffer=1KiB;l2.clock_mhz=10"),
                8 * 4 * 100);
}

static double streaming_share_of_peak(const char *settings, enum l1_operation operation) {
    struct driver *driver = plain_driver(settings);
    const struct config *config = driver_config(driver);
    struct strided stream = {operation, .sm_stride = 1, .stride = 8};
    run_strided(driver, stream, 8, 1024, 32);
    stream.first = 1 << 20;
    uint64_t cycles = run_strided(driver, stream, 8, 8192, 32).cycles;
    double peak = (double)config->dram_channels * config->dram_channel_width_bits / 8 *
                  config->dram_data_rate * config->dram_clock_mhz / config->gpu_clock_mhz;
    driver_destroy(driver);
    return 8.0 * 8192 * LINE_BYTES / (double)cycles / peak;
}

Test(bandwidth, streams_reach_the_dram_peak) {
    const char *kinds[] = {"dram.clock_mhz=500", "dram.clock_mhz=250",
                           "dram.channel_width_bits=16;dram.data_rate=4;dram.burst_length=16;"
                           "dram.t_ccd=4;dram.t_ccd_long=6;dram.dual_command_bus=false"};
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        double reading = streaming_share_of_peak(kinds[at], L1_LOAD);
        double writing = streaming_share_of_peak(kinds[at], L1_STORE);
        cr_expect(reading > 0.97 && reading <= 1, "%s reads at %g", kinds[at], reading);
        cr_expect(writing > 0.95 && writing <= 1.01, "%s writes at %g", kinds[at], writing);
    }
    double refreshed =
        streaming_share_of_peak("dram.clock_mhz=500;dram.t_refi=4000;dram.t_rfc=1000", L1_LOAD);
    cr_expect(refreshed > 0.70 && refreshed < 0.755, "%g", refreshed);
    double in_sets = streaming_share_of_peak(
        "dram.clock_mhz=500;dram.t_refi=4000;dram.t_rfc=500;dram.refresh_sets=16", L1_LOAD);
    cr_expect(in_sets > 0.92 && in_sets < 1, "%g, and all at once would give 0.87", in_sets);
    double one_group = streaming_share_of_peak("dram.clock_mhz=500;dram.bank_groups=1", L1_LOAD);
    cr_expect(one_group > 0.49 && one_group <= 0.5, "%g", one_group);
}
