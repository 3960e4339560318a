#include "base/bits.h"
#include "config/gpgpusim/importer.h"

#include <stdio.h>
#include <string.h>

// In the order of the positional form. The last three may be left out.
static const struct timing {
    const char *name, *key;
} timings[] = {
    {"nbk", NULL},
    {"ccd", "dram.t_ccd"},
    {"rrd", "dram.t_rrd"},
    {"rcd", "dram.t_rcd"},
    {"ras", "dram.t_ras"},
    {"rp", "dram.t_rp"},
    {"rc", "dram.t_rc"},
    {"cl", "dram.t_cl"},
    {"wl", "dram.t_wl"},
    {"cdlr", "dram.t_wtr"},
    {"wr", "dram.t_wr"},
    {"nbkgrp", "dram.bank_groups"},
    {"ccdl", "dram.t_ccd_long"},
    {"rtpl", "dram.t_rtp"},
};
enum { BANKS = 0, REQUIRED_TIMINGS = 11, BANK_GROUPS = 11, READ_TO_PRECHARGE = 13, TIMINGS };
enum { LONGEST_QUEUE = 4096, ADDRESS_BITS = 64 };

static void parse_named_timings(struct importer *importer, char *text, uint64_t values[TIMINGS]) {
    uint64_t found = 0;
    for (char *rest, *pair = strtok_r(text, ":;", &rest); pair;
         pair = strtok_r(NULL, ":;", &rest)) {
        const char *name = strsep(&pair, "=");
        unsigned place = 0;
        while (place < TIMINGS && strcmp(name, timings[place].name) != 0)
            place++;
        if (place == TIMINGS || !pair) {
            refuse(importer, OPTION_DRAM_TIMING, "'%s' is not a timing such as CL=12", name);
            return;
        }
        parse_numbers(importer, OPTION_DRAM_TIMING, pair, &values[place], 1, 1);
        found |= bit(place);
    }
    if (~found & low_bits(REQUIRED_TIMINGS))
        refuse(importer, OPTION_DRAM_TIMING, "it gives no %s", timings[lowest_bit(~found)].name);
}

// Returns the number of banks.
static uint64_t import_timing(struct importer *importer) {
    const struct config *config = importer->config;
    uint64_t values[TIMINGS] = {[BANK_GROUPS] = 1};
    char *text = lower_case_text(importer, OPTION_DRAM_TIMING);
    if (strchr(text, '='))
        parse_named_timings(importer, text, values);
    else
        parse_numbers(importer, OPTION_DRAM_TIMING, text, values, REQUIRED_TIMINGS, TIMINGS);
    // GPGPU-Sim's tRTP is a burst, and RTPL applies on top.
    uint64_t burst_cycles = config->dram_burst_length / config->dram_data_rate;
    values[READ_TO_PRECHARGE] = MAX(values[READ_TO_PRECHARGE], burst_cycles);
    for (size_t place = BANKS + 1; place < TIMINGS; place++)
        set_number(importer, OPTION_DRAM_TIMING, timings[place].key, values[place]);
    set_number(importer, OPTION_DRAM_TIMING, "dram.t_faw", 0);
    set_number(importer, OPTION_DRAM_TIMING, "dram.t_refi", 0);
    set_number(importer, OPTION_ADDRESS_MAP, "dram.woven_stripes", false);
    bool turns_at_once = flag_of(importer, OPTION_NO_TURNAROUND);
    set_number(importer, OPTION_NO_TURNAROUND, "dram.t_rtw", turns_at_once ? 0 : 2);
    if (turns_at_once)
        set_number(importer, OPTION_NO_TURNAROUND, "dram.t_wtr", 0);
    return values[BANKS];
}

// "[dramid@BIT;]" and 64 letters, high bit first. D letters stand in for dramid.
static void import_address_map(struct importer *importer, uint64_t banks) {
    const char *text = lower_case_text(importer, OPTION_ADDRESS_MAP);
    unsigned channel_bit = 0, bits_left = ADDRESS_BITS, bank_bits = 0;
    int used = 0;
    sscanf(text, "dramid@%2u;%n", &channel_bit, &used);
    char map[ADDRESS_BITS + 1] = "", *end = map;
    for (text += used; *text && strchr("rbcsd0.|", *text) && bits_left; text++) {
        bits_left -= *text != '.' && *text != '|';
        bank_bits += *text == 'b';
        if (*text == 'd')
            channel_bit = bits_left;
        else if (strchr("rbcs", *text) || (*text == '0' && end > map))
            *end++ = (char)(*text == '0' ? '0' : *text - 'a' + 'A');
    }
    if (*text || bits_left || channel_bit >= ADDRESS_BITS) {
        refuse(importer, OPTION_ADDRESS_MAP, "expected dramid@BIT; then 64 of R, B, C, S, D and 0");
        return;
    }
    if (bit(bank_bits % ADDRESS_BITS) != banks)
        report_unmodelled(importer, OPTION_DRAM_TIMING, "nbk, as the address map differs");
    if (channel_bit < 7)
        report_unmodelled(importer, OPTION_ADDRESS_MAP, "channels finer than a line");
    set_text(importer, OPTION_ADDRESS_MAP, "dram.address_map", map);
    set_number(importer, OPTION_ADDRESS_MAP, "dram.interleave", bit(MAX(channel_bit, 7)));
}

static void import_plain_address_map(struct importer *importer, uint64_t banks) {
    report_unmodelled(importer, OPTION_ADDRESS_MASK, NULL);
    char map[ADDRESS_BITS + 1];
    snprintf(map, sizeof map, "RRRRRRRRRRRRRR%.*sCCCCCCSSSSS", (int)highest_bit(banks | 1),
             "BBBBBBBB");
    set_text(importer, OPTION_DRAM_TIMING, "dram.address_map", map);
    set_number(importer, OPTION_ADDRESS_MASK, "dram.interleave", 256);
}

static void import_queues(struct importer *importer) {
    set_text(importer, OPTION_DRAM_SCHEDULER, "dram.scheduler",
             choice_of(importer, OPTION_DRAM_SCHEDULER, (const char *[]){"fifo", "frfcfs", NULL}));
    uint64_t reads = number_of(importer, OPTION_DRAM_QUEUE);
    reads = reads ? reads : LONGEST_QUEUE;
    set_number(importer, OPTION_DRAM_QUEUE, "dram.read_queue", reads);

    enum option source = OPTION_DRAM_QUEUE;
    uint64_t writes[3] = {reads, divide_up(MIN(reads, 64), 2), 0};
    if (flag_of(importer, OPTION_SEPARATE_WRITES)) {
        source = OPTION_WRITE_QUEUE;
        parse_numbers(importer, source, text_of(importer, source), writes, 3, 3);
    }
    set_number(importer, source, "dram.write_queue", writes[0]);
    set_number(importer, source, "dram.write_high", writes[1]);
    set_number(importer, source, "dram.write_low", writes[2]);
}

static void import_hashes(struct importer *importer) {
    enum option channel = either(importer, OPTION_CHANNEL_HASH, OPTION_OLD_CHANNEL_HASH);
    set_text(importer, channel, "dram.channel_hash",
             choice_of(importer, channel,
                       (const char *[]){"linear", "xor", "ipoly", "", "random", "", NULL}));
    set_text(importer, OPTION_BANK_HASH, "dram.bank_hash",
             choice_of(importer, OPTION_BANK_HASH,
                       (const char *[]){"linear", "xor", "ipoly", "", NULL}));
    set_number(importer, OPTION_BANK_GROUP_BITS, "dram.group_by_low_bits",
               flag_of(importer, OPTION_BANK_GROUP_BITS));
}

void import_dram(struct importer *importer) {
    copy_number(importer, OPTION_CHANNELS, "dram.channels");
    set_number(importer, OPTION_BUS_WIDTH, "dram.channel_width_bits",
               8 * number_of(importer, OPTION_BUS_WIDTH) * number_of(importer, OPTION_CHIPS));
    copy_number(importer, OPTION_BURST_LENGTH, "dram.burst_length");
    copy_number(importer, OPTION_DATA_RATE, "dram.data_rate");
    enum option dual_bus = either(importer, OPTION_DUAL_BUS, OPTION_OLD_DUAL_BUS);
    set_number(importer, dual_bus, "dram.dual_command_bus", flag_of(importer, dual_bus));
    uint64_t latency = number_of(importer, OPTION_DRAM_LATENCY);
    set_number(importer, OPTION_DRAM_LATENCY, "dram.latency", MAX(latency, 1));
    uint64_t banks = import_timing(importer);
    if (is_given(importer, OPTION_ADDRESS_MAP))
        import_address_map(importer, banks);
    else
        import_plain_address_map(importer, banks);
    import_queues(importer);
    import_hashes(importer);
}
