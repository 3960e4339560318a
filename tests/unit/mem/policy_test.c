// What the caches keep and send under each policy, and what configs are refused.
#include "checked_driver.h"

#include <string.h>

static struct counters sweep(struct driver *driver, uint64_t first, uint64_t lines) {
    return run_strided(driver, (struct strided){L1_LOAD, first, .stride = 1}, 1, lines, 1).counters;
}

static struct counters second_sweep(struct driver *driver, uint64_t lines) {
    sweep(driver, 0, lines);
    return sweep(driver, 0, lines);
}

Test(capacity, a_working_set_falls_off_each_cache_at_its_size) {
    struct driver *driver = plain_driver("l1.size=24KiB;l2.size=384KiB");
    EXPECT_EQUAL(second_sweep(driver, 192).l1_load_hits, 4 * 192);
    EXPECT_EQUAL(second_sweep(driver, 240).l1_load_hits, 0);
    EXPECT_EQUAL(second_sweep(driver, 3072).l2_read_hits, 4 * 3072);
    EXPECT_EQUAL(second_sweep(driver, 3072 + 192).dram_read_bytes, (3072 + 192) * LINE_BYTES);
    driver_destroy(driver);
}

Test(capacity, shared_memory_takes_the_next_carve_out) {
    struct driver *driver = plain_driver("shared.size=32KiB;l1.carve_outs=0, 8,16,32;l1.sets=2");
    struct l1 *l1 = hierarchy_l1(driver_hierarchy(driver), 0);
    EXPECT_EQUAL(second_sweep(driver, 256).l1_load_hits, 4 * 256);
    l1_invalidate(l1);
    EXPECT_EQUAL(sweep(driver, 0, 256).l1_load_hits, 0);
    l1_set_carve_out(l1, 8193);
    EXPECT_EQUAL(second_sweep(driver, 128).l1_load_hits, 4 * 128);
    EXPECT_EQUAL(second_sweep(driver, 130).l1_load_hits, 0);
    l1_set_carve_out(l1, 32 << 10);
    EXPECT_EQUAL(second_sweep(driver, 1).l1_load_hits, 0);
    driver_destroy(driver);
}

Test(capacity, host_copies_are_evicted_first) {
    struct driver *driver = plain_driver("l1.size=0");
    sweep(driver, 0, 2048);
    hierarchy_note_copy(driver_hierarchy(driver), 1 << 24, 1 << 20, COPY_FROM_HOST);
    EXPECT_EQUAL(sweep(driver, 0, 2048).dram_read_bytes, 0);
    EXPECT_EQUAL(sweep(driver, (17 << 20) / LINE_BYTES - 2048, 2048).dram_read_bytes, 0);
    hierarchy_note_copy(driver_hierarchy(driver), 1 << 25, 1 << 20, COPY_WRITTEN);
    struct counters after_fill = sweep(driver, 0, 2048);
    EXPECT_EQUAL(after_fill.l2_read_hits, 0);
    EXPECT_EQUAL(after_fill.dram_write_bytes, 2048 * LINE_BYTES);
    driver_destroy(driver);
}

Test(reads, misses_fetch_sectors_or_more) {
    static const struct {
        const char *settings;
        unsigned l2_sectors, dram_bytes;
    } cases[] = {{"", 1, 32},
                 {"l2.fetch_size=64", 1, 64},
                 {"l2.sectored=false", 1, 128},
                 {"l1.sectored=false", 4, 128},
                 {"l2.size=0;dram.burst_length=4", 1, 64}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct driver *driver = plain_driver(cases[at].settings);
        struct counters counters = access_once(driver, L1_LOAD, 5, 4).counters;
        EXPECT_EQUAL(counters.l2_read_sectors, cases[at].l2_sectors);
        EXPECT_EQUAL(counters.dram_read_bytes, cases[at].dram_bytes);
        driver_destroy(driver);
    }
}

Test(reads, misses_merge_up_to_the_limit) {
    struct driver *driver = plain_driver("l1.mshr_merges=3;l2.mshr_merges=5");
    struct counters counters =
        run_strided(driver, (struct strided){L1_LOAD, .sectors = 1}, 8, 10, 10).counters;
    EXPECT_EQUAL(counters.l1_load_hits, 8 * 9);
    EXPECT_EQUAL(counters.l1_load_merges, 8 * 2);
    EXPECT_EQUAL(counters.l2_read_hits, 7);
    EXPECT_EQUAL(counters.l2_read_merges, 4);
    EXPECT_EQUAL(counters.dram_reads, 1);
    cr_expect(counters.l1_stall_cycles && counters.l2_stall_cycles);
    driver_destroy(driver);
}

Test(reads, only_allocation_on_miss_waits_for_a_way) {
    for (int on_miss = 0; on_miss < 2; on_miss++) {
        struct driver *driver =
            plain_driver(on_miss ? "l1.size=512" : "l1.size=512;l1.allocate=on_fill");
        struct driver_result result =
            run_strided(driver, (struct strided){L1_LOAD, .stride = 1}, 1, 5, 5);
        EXPECT_EQUAL(result.counters.l1_stall_cycles > 0, on_miss);
        driver_destroy(driver);
    }
}

Test(reads, a_pooled_cache_waits_for_room_but_not_for_a_tag) {
    struct strided same_set = {L1_LOAD, .stride = 64}, spread = {L1_LOAD, 1, .stride = 1};
    struct driver *driver = plain_driver("l1.pooled=true;l1.set_hash=linear;l1.reserved=31KiB");
    EXPECT_EQUAL(run_strided(driver, same_set, 1, 16, 16).counters.l1_stall_cycles, 0);
    EXPECT_EQUAL(run_strided(driver, same_set, 1, 4, 1).counters.l1_load_hits, 4 * 4);
    EXPECT_EQUAL(run_strided(driver, spread, 1, 8, 8).counters.l1_stall_cycles, 0);
    spread.first = 1000;
    cr_expect(run_strided(driver, spread, 1, 9, 9).counters.l1_stall_cycles);
    driver_destroy(driver);
}

Test(writes, each_policy_of_the_l1) {
    // A store to one sector, then a load of it.
    static const struct {
        const char *settings;
        enum l1_operation store;
        bool partial;
        unsigned writes, fetches, later_reads;
    } cases[] = {
        {"l1.write_policy=through", L1_STORE, false, 1, 0, 0},
        {"l1.write_policy=through;l1.write_allocate=none", L1_STORE, false, 1, 0, 1},
        {"l1.write_policy=evict", L1_STORE, false, 1, 0, 1},
        {"l1.write_policy=back", L1_STORE, false, 0, 0, 0},
        {"l1.write_policy=back", L1_STORE, true, 0, 0, 1},
        {"l1.write_policy=back;l1.write_allocate=fetch", L1_STORE, false, 0, 1, 0},
        {"l1.write_policy=back;l1.write_allocate=partial", L1_STORE, false, 0, 0, 0},
        {"l1.write_policy=back;l1.write_allocate=partial", L1_STORE, true, 0, 1, 0},
        {"l1.write_policy=local_back", L1_STORE, false, 1, 0, 0},
        {"l1.write_policy=local_back_evict", L1_STORE, false, 1, 0, 1},
        {"l1.write_policy=local_back_evict", L1_LOCAL_STORE, false, 0, 0, 0},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct driver *driver = plain_driver(cases[at].settings);
        struct strided store = {cases[at].store, .sectors = 1, .partial = cases[at].partial};
        struct counters stored = run_strided(driver, store, 1, 1, 1).counters;
        EXPECT_EQUAL(stored.l2_write_sectors, cases[at].writes);
        EXPECT_EQUAL(stored.l2_read_sectors, cases[at].fetches);
        EXPECT_EQUAL(access_once(driver, L1_LOAD, 0, 1).counters.l2_read_sectors,
                     cases[at].later_reads);
        driver_destroy(driver);
    }
}

Test(writes, dirty_sectors_reach_dram_once) {
    const char *policies[] = {"", "l2.write_policy=through", "l2.write_policy=evict",
                              "l2.split=true", "l1.write_policy=back"};
    for (size_t at = 0; at < COUNT_OF(policies); at++) {
        struct driver *driver = plain_driver(policies[at]);
        struct strided stores = {L1_STORE, .stride = 1, .sectors = 5};
        uint64_t bytes = run_strided(driver, stores, 1, 100, 8).counters.dram_write_bytes;
        bytes += sweep(driver, 1000, 3 * 4096).dram_write_bytes;
        EXPECT_EQUAL(bytes, 100 * 2 * SECTOR_BYTES);
        driver_destroy(driver);
    }
}

Test(writes, a_set_keeps_only_so_many_dirty_lines) {
    struct driver *driver = plain_driver("l2.dirty_ways=4;l1.size=0");
    struct strided stores = {L1_STORE, .stride = 1};
    EXPECT_EQUAL(run_strided(driver, stores, 1, 1024, 8).counters.dram_write_bytes, 0);
    EXPECT_EQUAL(run_strided(driver, stores, 1, 3072, 8).counters.dram_write_bytes,
                 2048 * LINE_BYTES);
    EXPECT_EQUAL(sweep(driver, 0, 3072).dram_read_bytes, 0);
    hierarchy_note_copy(driver_hierarchy(driver), 1 << 24, 1 << 20, COPY_WRITTEN);
    EXPECT_EQUAL(sweep(driver, 0, 4096).dram_write_bytes, 1024 * LINE_BYTES);
    driver_destroy(driver);
}

// A read of one sector, then a write of another.
static void read_then_write(const void *context, unsigned sm, uint64_t index,
                            struct l1_request *request, struct line_access *lines) {
    (void)context, (void)sm;
    request->operation = index ? L1_STORE : L1_LOAD;
    lines[0] = (struct line_access){.sectors = 1 << index, .full_sectors = 1 << index};
}

Test(writes, a_write_waits_for_its_line_to_be_filled) {
    for (int waits = 0; waits < 2; waits++) {
        struct driver *driver = plain_driver(waits ? "" : "l2.writes_wait=false");
        struct driver_plan plan = {read_then_write, NULL, 1, 2, 2, 1};
        // From the cycle after the read until DRAM has opened a row and sent its data.
        EXPECT_EQUAL(driver_run(driver, &plan).counters.l2_stall_cycles,
                     waits ? 12 + 14 + 1 + 70 - 1 : 0);
        driver_destroy(driver);
    }
}

struct step {
    enum l1_operation operation;
    unsigned line;
};

// Two steps for each SM, on the first sector of their lines.
static void scripted(const void *context, unsigned sm, uint64_t index, struct l1_request *request,
                     struct line_access *lines) {
    struct step step = ((const struct step(*)[2])context)[sm][index];
    request->operation = step.operation;
    request->bypass = step.operation == L1_LOAD;
    lines[0] = (struct line_access){step.line, .sectors = 1, .full_sectors = 1};
}

static struct counters run_script(struct driver *driver, const struct step (*script)[2],
                                  unsigned sms) {
    return driver_run(driver, &(struct driver_plan){scripted, script, sms, 2, 2, 1}).counters;
}

// SM 2 comes to the same slice from the other half, so it cannot begin its read meanwhile.
Test(writes, a_write_that_waits_stops_the_other_half_too) {
    struct driver *driver = plain_driver("l2.split=true");
    sweep(driver, FAR_LINE, 1);
    static const struct step script[][2] = {{{L1_LOAD, NEAR_LINE}, {L1_STORE, NEAR_LINE}},
                                            {{L1_LOAD, 4}, {L1_LOAD, 4}},
                                            {{L1_LOAD, NEAR_LINE + 1}, {L1_STORE, NEAR_LINE + 1}}};
    cr_expect_gt(driver_run(driver, &(struct driver_plan){scripted, script, 3, 2, 2, 1}).cycles,
                 2 * 51 + 2 * 85 + 30);
    driver_destroy(driver);
}

// A miss, and then a hit in the same slice: the two latencies are either alike or a miss apart.
Test(reads, a_hit_on_a_copy_waits_for_the_far_miss_before_it) {
    static const struct {
        const char *settings;
        unsigned hit_line;
        bool waits;
    } cases[] = {{"l2.split=true", FAR_LINE, true},
                 {"l2.split=true", NEAR_LINE, false},
                 {"l2.split=true;l2.far_reads_in_order=false", FAR_LINE, false}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct driver *driver = plain_driver(cases[at].settings);
        sweep(driver, cases[at].hit_line, 1);
        const struct step script[][2] = {{{L1_LOAD, FAR_LINE + 1}, {L1_LOAD, cases[at].hit_line}}};
        uint64_t hit = 2 * 51 + 10, miss = hit + 2 * 30 + 1 + 14 + 1 + 70;
        uint64_t cycles = run_script(driver, script, 1).l1_miss_cycles;
        cr_expect_eq(cycles >= 2 * miss, cases[at].waits, "case %zu took %u", at, (unsigned)cycles);
        driver_destroy(driver);
    }
}

// In a set of two ways, one line hits while the other awaits DRAM. A third then displaces one.
Test(reads, a_fill_counts_as_a_use) {
    for (int counts = 0; counts < 2; counts++) {
        char *settings = format_text("l1.size=0;dram.channels=1;l2.slices_per_channel=1;l2.ways=2;"
                                     "l2.size=256;l2.fills_are_uses=%d",
                                     counts);
        struct driver *driver = plain_driver(settings);
        sweep(driver, 0, 1);
        run_script(driver, (const struct step[][2]){{{L1_LOAD, 1}, {L1_LOAD, 0}}}, 1);
        sweep(driver, 2, 1);
        EXPECT_EQUAL(sweep(driver, 0, 1).l2_read_hits, counts ? 0 : 4);
        driver_destroy(driver);
        free(settings);
    }
}

// The slice has one line, which the far miss displaces at once or only when its data comes.
Test(reads, a_copy_takes_its_way_when_it_misses) {
    for (int on_miss = 0; on_miss < 2; on_miss++) {
        char *settings = format_text("l2.split=true;l2.ways=1;l2.size=512;l2.allocate=%s",
                                     on_miss ? "on_miss" : "on_fill");
        struct driver *driver = plain_driver(settings);
        sweep(driver, NEAR_LINE, 1);
        static const struct step script[][2] = {{{L1_LOAD, FAR_LINE}, {L1_LOAD, NEAR_LINE}}};
        EXPECT_EQUAL(run_script(driver, script, 1).l2_read_hits, !on_miss);
        driver_destroy(driver);
        free(settings);
    }
}

// SM 0 and SM 2 are near different halves.
static void third_sm_writes(const void *context, unsigned sm, uint64_t index,
                            struct l1_request *request, struct line_access *lines) {
    strided_traffic(context, 0, index, request, lines);
    lines[0].line += sm == 2 ? 0 : 1024;
}

Test(writes, a_write_at_home_drops_the_far_copy) {
    struct driver *driver = plain_driver("l2.split=true;l1.size=0");
    uint64_t far_sectors = sweep(driver, 0, 64).l2_far_read_sectors;
    cr_assert(far_sectors > 0 && far_sectors < 4 * 64);
    struct strided stores = {L1_STORE, .stride = 1};
    run_strided(driver, stores, 1, 64, 8);
    EXPECT_EQUAL(sweep(driver, 0, 64).l2_far_read_sectors, 0);
    driver_run(driver, &(struct driver_plan){third_sm_writes, &stores, 3, 64, 8, 1});
    EXPECT_EQUAL(sweep(driver, 0, 64).l2_far_read_sectors, far_sectors);
    driver_destroy(driver);
}

Test(refusals, name_the_key_and_the_remedy) {
    static const char *const cases[][2] = {
        {"l1.replacement=mru", "lru, fifo, srrip"},
        {"noc.topology=ring", "crossbar, mesh, torus, butterfly"},
        {"noc.arbiter=x", "islip"},
        {"dram.scheduler=x", "frfcfs"},
        {"l2.set_hash=x", "ipoly"},
        {"noc.radix=1;noc.topology=butterfly", "2 or more"},
        {"l2.write_policy=local_back", "back, through or evict"},
        {"l2.size=1KiB", "l2.ways"},
        {"l2.fetch_size=96", "32, 64 or 128"},
        {"l2.slices_per_channel=3", "power of two"},
        {"l2.slices_per_channel=1", "l2.split"},
        {"l1.size=256KiB;l1.sets=1", "l1.sets"},
        {"l1.carve_outs=8,0", "rising"},
        {"l1.carve_outs=0,x", "rising"},
        {"l1.carve_outs=0,8", "shared.size"},
        {"dram.interleave=384", "power of two"},
        {"dram.address_map=RRDBBCCSSSSS", "'D'"},
        {"dram.address_map=RRCCBSSSSS", "last seven"},
        {"dram.address_map=BBBBBBBCCSSSSS", "six B"},
        {"dram.bank_groups=3", "64 banks"},
        {"dram.write_low=192", "dram.write_high"},
        {"dram.write_high=300", "dram.write_queue"},
        {"dram.t_refi=700", "or 0"},
        {"dram.burst_length=2;dram.channel_width_bits=8", "widen"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct error error;
        cr_assert_null(driver_create(cases[at][0], (struct driver_options){0}, &error), "%s",
                       cases[at][0]);
        char *key = strndup(cases[at][0], strcspn(cases[at][0], "="));
        cr_expect(strstr(error.message, key) && strstr(error.message, cases[at][1]), "%s",
                  error.message);
        free(key);
    }
}
