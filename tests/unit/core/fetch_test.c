// Each expected figure is worked out from the settings beside it.

#include "config/load.h"
#include "core/fetch_cache.h"
#include "core/sm.h"
#include "rig.h"

#include <criterion/criterion.h>
#include <stdio.h>

// Each of these can issue in the cycle after the last.
#define FOUR_OPS \
    "fma.rn.f32 %f1, %f1, %f0, %f0; fma.rn.f32 %f2, %f2, %f0, %f0;" \
    "fma.rn.f32 %f3, %f3, %f0, %f0; fma.rn.f32 %f4, %f4, %f0, %f0;"
#define ONE_LINE FOUR_OPS FOUR_OPS
// A jump over eight lines.
#define ONE_JUMP \
    "{ @%p2 bra over;" ONE_LINE ONE_LINE ONE_LINE ONE_LINE ONE_LINE ONE_LINE ONE_LINE ONE_LINE \
    "over: fma.rn.f32 %f5, %f0, %f0, %f0; }"

struct turn {
    double cycles, first_misses, second_misses;
};

// What one more turn of a warm loop adds.
static struct turn turn_of(const char *repeated, unsigned repeats, unsigned blocks,
                           const char *settings) {
    struct counters counters[2];
    for (unsigned run = 0; run < 2; run++) {
        char ending[128];
        snprintf(ending, sizeof ending,
                 "add.u32 %%r2, %%r2, 1; setp.lt.u32 %%p1, %%r2, %u; @%%p1 bra again;",
                 4 + 10 * run);
        counters[run] =
            rig_run((struct rig){.body = "mov.u32 %r2, 0; setp.lt.u32 %p2, %r1, 9; again:",
                                 .repeated = repeated,
                                 .repeats = repeats,
                                 .ending = ending,
                                 .blocks = blocks,
                                 .settings = settings})
                .counters;
    }
    return (struct turn){
        (double)(counters[1].cycles - counters[0].cycles) / 10,
        (double)(counters[1].icache_misses - counters[0].icache_misses) / 10,
        (double)(counters[1].icache_second_misses - counters[0].icache_second_misses) / 10};
}

Test(fetch, lru_loses_every_line_of_a_set_that_is_one_too_full) {
    // 16 sets. The loop's own instructions and its alignment add two lines.
    const char *settings =
        "icache.size=8KiB;icache.ways=4;icache.prefetch_lines=0;icache.pseudo_lru=false";
    cr_expect_eq(turn_of(ONE_LINE, 62, 1, settings).first_misses, 0);
    cr_expect_eq(turn_of(ONE_LINE, 62 + 3, 1, settings).first_misses, 3 * 5);
    cr_expect_eq(turn_of(ONE_LINE, 62 + 16, 1, settings).first_misses, 16 * 5);
}

// Which of these lines, named by letters, one empty set of four ways has.
static void expect_hits(bool pseudo_lru, const char *lines, const char *hits) {
    struct fetch_line set[4] = {0};
    struct fetch_cache cache = {set, .ways = 4, .pseudo_lru = pseudo_lru};
    for (const char *line = lines; *line; line++) {
        struct fetch_line *way = fetch_cache_find(&cache, *line);
        cr_expect_eq(way != NULL, hits[line - lines] == '+', "at %s", line);
        fetch_cache_put_first(&cache, way ? way : fetch_cache_victim(&cache, *line),
                              (struct fetch_line){.line = *line});
    }
}

// As an H100's does.
Test(fetch, a_tree_of_bits_spares_a_line_that_lru_would_replace) {
    expect_hits(true, "abcdeabcdeabcde", "------+--------");
    expect_hits(false, "abcdeabcdeabcde", "---------------");
    expect_hits(true, "abcxyabc", "------+-");
}

Test(fetch, loading_a_kernel_empties_the_first_level) {
    struct config config;
    config_init(&config);
    struct sm *sm = NEW(struct sm);
    sm->config = &config;
    fetch_init(&sm->fetch, &config, 0);
    struct grid grid = {.launch = &(struct launch){.grid = {1, 1, 1}}, .loaded_code_lines = 10};
    fetch_start_launch(sm, &grid);
    fetch_cache_victim(&sm->fetch.first, CODE_FIRST_LINE)->line = CODE_FIRST_LINE;
    fetch_start_launch(sm, &grid);
    cr_expect_not_null(fetch_cache_find(&sm->fetch.first, CODE_FIRST_LINE));
    grid.loaded_code_lines++;
    fetch_start_launch(sm, &grid);
    cr_expect_null(fetch_cache_find(&sm->fetch.first, CODE_FIRST_LINE));
    fetch_free(&sm->fetch);
    free(sm);
}

Test(fetch, a_run_of_code_comes_at_the_rate_of_the_lines_in_flight) {
    const char *settings = "icache.size=4KiB;icache.second_latency=60;icache.lines_in_flight=3;"
                           "icache.second_step=15";
    for (unsigned sms = 1; sms <= 3; sms++) {
        double more = turn_of(ONE_LINE, 200, sms, settings).cycles -
                      turn_of(ONE_LINE, 100, sms, settings).cycles;
        cr_expect_float_eq(more / 100, (60 + 15 * (sms - 1)) / 3.0, 0.1, "%u SMs", sms);
    }
}

Test(fetch, a_jump_pays_for_each_level_that_it_misses) {
#define SETTINGS "icache.latency=7;icache.second_latency=50;icache.prefetch_lines=0;"
    double in_buffer = turn_of(ONE_JUMP, 20, 1,
                               SETTINGS "icache.buffer_size=16KiB;"
                                        "icache.instruction_size=8")
                           .cycles;
    cr_expect_eq(in_buffer, turn_of(ONE_JUMP, 20, 1, "icache.perfect=true").cycles);
    // The jump back is one more.
    double in_first = turn_of(ONE_JUMP, 20, 1, SETTINGS "icache.buffer_size=1KiB").cycles;
    cr_expect_eq(in_first - in_buffer, 21 * 7);
    struct turn in_second = turn_of(ONE_JUMP, 20, 1, SETTINGS "icache.size=512");
    cr_expect_geq(in_second.cycles - in_first, 21 * 50);
    cr_expect_leq(in_second.cycles - in_first, in_second.first_misses * 50);
#undef SETTINGS
}

Test(fetch, lines_that_a_jump_skips_are_fetched_too) {
    double none = turn_of(ONE_JUMP, 20, 1,
                          "icache.size=8KiB;icache.buffer_size=1KiB;"
                          "icache.prefetch_lines=0")
                      .first_misses;
    double five = turn_of(ONE_JUMP, 20, 1,
                          "icache.size=8KiB;icache.buffer_size=1KiB;"
                          "icache.prefetch_lines=5")
                      .first_misses;
    cr_expect_lt(none, 20);
    cr_expect_geq(five, 20 * 5);
}

Test(fetch, reading_ahead_keeps_skipped_lines_in_the_way) {
    // The lines that run would fit, were those that are fetched ahead of them left to age.
#define SETTINGS "icache.size=8KiB;icache.buffer_size=1KiB;icache.pseudo_lru=false;"
    double none = turn_of(ONE_JUMP, 12, 1, SETTINGS "icache.buffer_ahead_lines=0").first_misses;
    double two = turn_of(ONE_JUMP, 12, 1, SETTINGS "icache.buffer_ahead_lines=2").first_misses;
    cr_expect_gt(two, none, "%g and %g", two, none);
#undef SETTINGS
}

Test(fetch, what_a_launch_prefetched_can_be_evicted) {
    const char *settings = "icache.size=2KiB;icache.second_size=16KiB;icache.launch_prefetch=8KiB";
    cr_expect_eq(turn_of(ONE_LINE, 120, 1, settings).second_misses, 0);
    cr_expect_geq(turn_of(ONE_LINE, 200, 1, settings).second_misses, 200);
}

Test(fetch, code_from_the_l2_passes_the_second_level_and_not_the_l1) {
#define SETTINGS \
    "icache.size=1KiB;icache.second_size=1KiB;icache.second_ways=1;icache.prefetch_lines=0;"
    struct turn near = turn_of(ONE_LINE, 100, 1, SETTINGS "icache.l2_latency=20;l1.latency=30");
    struct turn far = turn_of(ONE_LINE, 100, 1, SETTINGS "icache.l2_latency=120;l1.latency=60");
    cr_expect_float_eq((far.cycles - near.cycles) / near.second_misses, 100, 1);
#undef SETTINGS
}

Test(fetch, the_smallest_caches_starve_no_warp) {
    struct rig rig = {.repeated = ONE_JUMP ONE_LINE "bar.sync 0;",
                      .body = "setp.lt.u32 %p2, %r0, 512;",
                      .repeats = 8,
                      .ending = "st.global.u32 [%d1], 7;",
                      .threads = 1024,
                      .settings = "icache.size=128;icache.second_size=1KiB;icache.second_ways=1;"
                                  "icache.launch_prefetch=0;icache.prefetch_lines=64"};
    struct rig_result result = rig_run(rig);
    cr_expect_eq(result.fault.kind, FAULT_NONE, "%s", result.fault.message);
    cr_expect_eq(result.words[1023], 7);
}

// The buffer serves as a table of zeros.
static struct rig constant_rig(const char *repeated, const char *settings) {
    return (struct rig){.body = "mov.u64 %d2, %d0; setp.eq.u32 %p1, %r1, 9;",
                        .repeated = repeated,
                        .threads = 8 * WARP_SIZE,
                        .settings = settings};
}

Test(fetch, a_sub_core_takes_constant_loads_in_turn) {
    struct rig rig = constant_rig("ld.const.u32 %r2, [%d2];", "constant.interval=30");
    cr_expect_float_eq(rig_cycles_per_repeat(rig), 2 * 30, 0.5);
    rig.repeated = "ld.const.v4.u32 {%r2, %r3, %r4, %r5}, [%d2];";
    cr_expect_float_eq(rig_cycles_per_repeat(rig), 2 * 2 * 30, 0.5);
}

Test(fetch, a_constant_load_takes_its_turn_even_if_no_lane_makes_it) {
    struct rig rig = constant_rig("@%p1 ld.const.u32 %r2, [%d2];", "constant.interval=30");
    cr_expect_float_eq(rig_cycles_per_repeat(rig), 2 * 30, 0.5);
    uint64_t addresses = rig_run(rig).counters.constant_accesses;
    rig.repeats += 4;
    cr_expect_eq(rig_run(rig).counters.constant_accesses, addresses);
}

Test(fetch, every_warp_waits_for_a_constant_that_is_on_its_way) {
    // Each load is of a new line, and three in four find it in the second level.
    struct rig rig = constant_rig("ld.const.u32 %r2, [%d2]; add.u32 %r2, %r2, 64;"
                                  "mad.wide.u32 %d2, %r2, 1, %d2;",
                                  "constant.second_latency=1000");
    rig.repeats = 16;
    cr_expect_gt(rig_run(rig).counters.cycles, 12 * 1000);
}

// The cycles that the run gains if a key goes from 1000 to 3000, in thousands of each.
static double times_paid(struct rig rig, const char *key) {
    const char *others = rig.settings;
    uint64_t cycles[2];
    for (unsigned run = 0; run < 2; run++) {
        char settings[256];
        snprintf(settings, sizeof settings, "%s=%u;%s", key, 1000 + 2000 * run, others);
        rig.settings = settings;
        cycles[run] = rig_run(rig).counters.cycles;
    }
    return (double)(cycles[1] - cycles[0]) / 2000;
}

Test(fetch, each_cache_misses_once_for_each_line_of_parameters) {
    // The block's size and the descriptor come by uniform loads, and the buffer by an indexed one.
    struct rig rig = {.body =
                          "mov.u32 %r2, %ntid.x; xor.b32 %r2, %r2, %r0; st.global.u32 [%d1], %r2;",
                      .blocks = 3,
                      .threads = 8 * WARP_SIZE,
                      .settings = "sm.count=1;sm.max_blocks=1",
                      .optimise = true};
    cr_expect_float_eq(times_paid(rig, "constant.operand_latency"), 2, 0.05);
    cr_expect_float_eq(times_paid(rig, "constant.second_latency"), 1, 0.05);
    cr_expect_float_eq(times_paid(rig, "constant.latency"), 3, 0.05, "each block has to load it");
    rig.settings = "sm.count=1;sm.max_blocks=1;constant.loads_parameters=false";
    cr_expect_float_eq(times_paid(rig, "constant.operand_latency"), 2, 0.05);
    cr_expect_float_eq(times_paid(rig, "constant.latency"), 0, 0.05);
}

Test(fetch, the_second_level_delays_a_constant_less_the_more_sms_ask) {
    struct rig rig = constant_rig("ld.const.u32 %r2, [%d2];", "sm.count=4");
    rig.repeats = 1;
    for (rig.blocks = 1; rig.blocks <= 4; rig.blocks++)
        cr_expect_float_eq(times_paid(rig, "constant.l2_latency"), 1 - rig.blocks / 4.0, 0.05);
}

Test(fetch, constant_misses_come_at_the_sms_share_of_the_second_level) {
    // Each warp goes round 16 lines of its own, and together they overflow the cache.
    struct rig rig = constant_rig("add.u32 %r3, %r3, 64; and.b32 %r3, %r3, 1023;"
                                  "mad.wide.u32 %d3, %r3, 1, %d2; ld.const.u32 %r2, [%d3];",
                                  "sm.count=4;constant.size=512;constant.miss_interval=50;"
                                  "constant.crowded_interval=120");
    rig.body = "and.b32 %r3, %r0, 0xe0; mad.wide.u32 %d2, %r3, 32, %d0; mov.u32 %r3, 0;";
    const unsigned intervals[] = {50, 60, 90, 120};
    for (rig.blocks = 1; rig.blocks <= COUNT_OF(intervals); rig.blocks++)
        cr_expect_float_eq(rig_cycles_per_repeat(rig), 8 * intervals[rig.blocks - 1], 4);
}
