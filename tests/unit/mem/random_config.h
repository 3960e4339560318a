// Seeded random settings of the memory system that are all valid.
#pragma once

#include "driver.h"

#include <stdio.h>

struct dice {
    uint64_t state;
};

static inline unsigned roll(struct dice *dice, unsigned least, unsigned most) {
    return least + driver_mix(++dice->state) % (most - least + 1);
}

// Writes `key`= one of `choices`, which have '|' between them.
static inline void put_choice(FILE *out, struct dice *dice, const char *key, const char *choices) {
    unsigned count = 1;
    for (const char *at = choices; *at; at++)
        count += *at == '|';
    for (unsigned skip = roll(dice, 0, count - 1); skip; choices++)
        skip -= *choices == '|';
    fprintf(out, "%s=", key);
    for (; *choices && *choices != '|'; choices++)
        fputc(*choices, out);
    fputc(';', out);
}

// The caller frees the text.
static inline char *random_settings(uint64_t seed) {
    static const char hashes[] = "linear|xor|fermi|ipoly|random", flag[] = "true|false";
    static const char clocks[] = "300|850|1000|1132|1980|3500", limits[] = "1|2|7|64|256";
    static const char replacements[] = "lru|fifo|srrip", allocations[] = "none|fetch|partial|lazy";
    static const char *const choices[][2] = {
        {"gpu.clock_mhz", clocks},
        {"noc.clock_mhz", clocks},
        {"l2.clock_mhz", clocks},
        {"dram.clock_mhz", clocks},
        {"sm.count", "1|3|8|70"},
        {"l1.carve_outs", "none"},
        {"l1.reserved", "0"},
        {"l1.size", "0|512|3KiB|16KiB"},
        {"l1.ways", "1|3|4|8|64"},
        {"l1.pooled", "false|true|true;l1.reserved=256"},
        {"l1.lines_per_cycle", "1|3|4"},
        {"l1.sectored", flag},
        {"l1.replacement", replacements},
        {"l1.set_hash", hashes},
        {"l1.write_policy", "back|through|evict|local_back|local_back_evict"},
        {"l1.write_allocate", allocations},
        {"l1.allocate", "on_miss|on_fill"},
        {"l1.cache_global", "true|true|false"},
        {"l1.queue", limits},
        {"l1.mshrs", limits},
        {"l1.mshr_merges", limits},
        {"l1.pending_writes", limits},
        {"l1.write_buffer", "0|32|1KiB"},
        {"l1.bytes_per_cycle", "24|64|128"},
        {"noc.topology", "crossbar|mesh|torus|butterfly"},
        {"noc.arbiter", "oldest|round_robin|islip"},
        {"noc.latency", "1|5|24|96"},
        {"noc.flit_size", "16|32|40"},
        {"noc.header_size", "0|8"},
        {"noc.reply_width", "1|4"},
        {"noc.reply_efficiency", "1|0.92|0.3"},
        {"noc.gpcs", "1|3|8"},
        {"noc.gpc_bytes_per_cycle", "0|20|545"},
        {"noc.latency_spread", "0|64|200"},
        {"noc.hop_latency", "1|4"},
        {"noc.radix", "0|2|3"},
        {"noc.concentration", "1|3"},
        {"l2.split", "false;l2.slices_per_channel=1|false|true|true;l2.slices_per_channel=4"},
        {"l2.size", "0|100KiB|256KiB"},
        {"l2.ways", "1|4|24|40"},
        {"l2.dirty_ways", "0|1|8"},
        {"l2.writes_wait", flag},
        {"l2.merges_reads", flag},
        {"l2.far_reads_in_order", flag},
        {"l2.fills_are_uses", flag},
        {"l2.overlaps_lookups", flag},
        {"l2.sectored", flag},
        {"l2.fetch_size", "32|64"},
        {"l2.replacement", replacements},
        {"l2.set_hash", hashes},
        {"l2.write_policy", "back|back|through|evict"},
        {"l2.write_allocate", allocations},
        {"l2.allocate", "on_miss|on_fill"},
        {"l2.latency", "0|9"},
        {"l2.mshrs", limits},
        {"l2.mshr_merges", limits},
        {"l2.pending_writes", limits},
        {"l2.reply_queue", limits},
        {"l2.link_latency", "1|7|100"},
        {"dram.channels", "1|2|3|5"},
        {"dram.channel_width_bits", "32|64|128"},
        {"dram.data_rate", "2|4"},
        {"dram.burst_length", "4|8"},
        {"dram.dual_command_bus", flag},
        {"dram.interleave", "128|256|4096"},
        {"dram.woven_stripes", flag},
        {"dram.channel_hash", hashes},
        {"dram.bank_hash", hashes},
        {"dram.address_map", "RRBBCCSSSSS|BBBCCCBCCCSSSSS|BBBBBBCCCSSSSS"},
        {"dram.bank_groups", "1|2|4"},
        {"dram.group_by_low_bits", flag},
        {"dram.scheduler", "fifo|frfcfs"},
        {"dram.read_queue", limits},
        {"dram.write_high", "1;dram.write_low=0|8;dram.write_low=3;dram.write_queue=8|96"},
        {"dram.latency", "1|13|200"},
        {"dram.t_ccd", "1|2|4"},
        {"dram.t_ccd_long", "0|2|3|6"},
        {"dram.t_rrd", "1|3|12"},
        {"dram.t_faw", "0|12|60"},
        {"dram.t_rcd", "1|12|37"},
        {"dram.t_ras", "1|28|76"},
        {"dram.t_rp", "1|12|37"},
        {"dram.t_rc", "1|40|130"},
        {"dram.t_cl", "1|12|37"},
        {"dram.t_wl", "0|4|20"},
        {"dram.t_wtr", "0|6"},
        {"dram.t_rtw", "0|3"},
        {"dram.t_wr", "0|24"},
        {"dram.t_rtp", "0|12"},
        {"dram.t_refi", "0|1400|3000"},
        {"dram.staggered_refresh", flag},
        {"dram.refresh_sets", "1|3|16"},
        {"dram.channels_in_step", "1|2"},
        {"dram.refresh_jitter", "0|400"},
        {"dram.t_rfc", "1|200"},
    };
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct dice dice = {seed << 32};
    for (size_t at = 0; at < COUNT_OF(choices); at++)
        put_choice(out, &dice, choices[at][0], choices[at][1]);
    fclose(out);
    return text;
}
