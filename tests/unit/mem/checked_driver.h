// The driver, for tests.
#pragma once

#include "base/alloc.h"
#include "driver.h"

#include <criterion/criterion.h>

static inline struct driver *open_driver(const char *settings, struct driver_options options) {
    struct error error;
    struct driver *driver = driver_create(settings, options, &error);
    cr_assert(driver, "%s\n%s", error.message, settings);
    return driver;
}

// Every time is given, and all clocks are the same, so that times can be added up by hand.
#define PLAIN_GPU \
    "sm.count=8;gpu.clock_mhz=1000;l2.clock_mhz=0;dram.clock_mhz=1000;l1.carve_outs=none;" \
    "l1.size=32KiB;l1.reserved=0;l1.ways=4;l1.latency=20;noc.latency=50;noc.request_width=1;noc." \
    "reply_width=1;" \
    "noc.mask_size=0;l2.size=512KiB;l2.split=false;l2.latency=10;l2.fetch_size=32;" \
    "l2.bytes_per_cycle=64;l2.atomic_cycles=1;l2.atomic_latency=7;l2.link_latency=30;" \
    "l2.link_bytes_per_cycle=32;dram.channels=2;dram.channel_hash=linear;dram.latency=70;" \
    "dram.t_rcd=12;dram.t_rp=13;dram.t_cl=14;dram.t_refi=0;dram.t_ccd_long=2;l1.pooled=false;" \
    "l1.set_hash=xor;noc.gpc_bytes_per_cycle=0;noc.latency_spread=0;l2.merges_reads=false;" \
    "l2.dirty_ways=0;noc.reply_efficiency=1;l2.overlaps_lookups=false;l1.write_buffer=0;" \
    "dram.woven_stripes=false;dram.refresh_sets=1;dram.channels_in_step=1;dram.refresh_jitter=0;"

// If that L2 is split: lines that SM 0 asks of one slice, by their home. Four follow each.
enum { NEAR_LINE = 0, FAR_LINE = 8 };

static inline struct driver *plain_driver(const char *changes) {
    char *settings = format_text("%s%s", PLAIN_GPU, changes);
    struct driver *driver = open_driver(settings, (struct driver_options){0});
    free(settings);
    return driver;
}

static inline struct driver_result run_strided(struct driver *driver, struct strided access,
                                               unsigned sms, uint64_t requests, unsigned window) {
    struct driver_result result = driver_run(
        driver, &(struct driver_plan){strided_traffic, &access, sms, requests, window, 1});
    cr_assert_eq(result.completed, sms * requests);
    return result;
}

// One access by SM 0.
static inline struct driver_result access_once(struct driver *driver, enum l1_operation operation,
                                               uint64_t line, unsigned sectors) {
    return run_strided(driver, (struct strided){operation, line, .sectors = sectors}, 1, 1, 1);
}

#define EXPECT_EQUAL(actual, expected) \
    do { \
        unsigned long long found_value = (actual), wanted_value = (expected); \
        cr_expect_eq(found_value, wanted_value, "%s is %llu, not %llu", #actual, found_value, \
                     wanted_value); \
    } while (0)
