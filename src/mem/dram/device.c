#include "mem/dram/device.h"

#include <ctype.h>
#include <string.h>

REGISTRY(dram_schedulers, {"fifo", &dram_scheduler_fifo}, {"frfcfs", &dram_scheduler_frfcfs});

enum { LINE_SHIFT = 7 };

// Gives the bits of a line that choose the bank, and those that choose the row.
static bool read_address_map(const struct config *config, uint32_t *bank_mask, uint32_t *row_mask,
                             struct error *error) {
    const char *map = config->dram_address_map, *key = "dram.address_map";
    uint64_t banks = 0, others = 0;
    unsigned position = 0;
    for (size_t at = strlen(map); at-- > 0;) {
        int letter = toupper((unsigned char)map[at]);
        if (strchr(".| ", letter))
            continue;
        if (!strchr("RBCS0", letter))
            return config_refuse(config, key, error, "'%c' is not one of R, B, C and S", map[at]);
        if (position == 64)
            return config_refuse(config, key, error, "an address has at most 64 bits");
        banks |= letter == 'B' ? bit(position) : 0;
        others |= letter == 'C' || letter == 'S' ? bit(position) : 0;
        position++;
    }
    if (~others & (LINE_BYTES - 1))
        return config_refuse(config, key, error,
                             "a line must lie in one row; make the last seven letters C or S");
    if (count_bits(banks) > highest_bit(DRAM_MAX_BANKS) || banks >> (32 + LINE_SHIFT))
        return config_refuse(config, key, error, "use at most six B, all in the last 39 letters");
    *bank_mask = (uint32_t)(banks >> LINE_SHIFT);
    *row_mask = (uint32_t)(~(banks | others) >> LINE_SHIFT);
    return true;
}

static bool map_banks(struct dram_device *device, const struct config *config,
                      struct error *error) {
    const struct hash_policy *hash =
        registry_choose(&hash_policies, config->dram_bank_hash, config, "dram.bank_hash", error);
    uint32_t bank_mask = 0;
    if (!hash || !read_address_map(config, &bank_mask, &device->row_mask, error))
        return false;
    unsigned width = count_bits(bank_mask), bank_bits = 0, row_bits = 0;
    uint16_t flips[32] = {0};
    FOR_EACH_BIT (at, bank_mask)
        flips[at] = bit(bank_bits++);
    FOR_EACH_BIT (at, width ? device->row_mask : 0)
        flips[at] = hash->flips(row_bits++, width);
    bit_function_init(&device->bank_of_line, flips);

    device->banks = bit(width);
    device->groups = config->dram_bank_groups;
    if (device->banks % device->groups)
        return config_refuse(config, "dram.bank_groups", error,
                             "it must divide the %u banks of dram.address_map", device->banks);
    for (unsigned bank = 0; bank < device->banks; bank++) {
        unsigned group = config->dram_group_by_low_bits ? bank % device->groups
                                                        : bank / (device->banks / device->groups);
        device->group_of[bank] = group;
        device->banks_of[group] |= bit(bank);
    }
    return true;
}

static unsigned bursts_for(unsigned sectors, unsigned burst_bytes) {
    if (burst_bytes <= SECTOR_BYTES || !is_power_of_two(burst_bytes))
        return divide_up((uint64_t)count_sectors(sectors) * SECTOR_BYTES, burst_bytes);
    unsigned touched = 0;
    FOR_EACH_BIT (sector, sectors)
        touched |= bit(sector * SECTOR_BYTES / burst_bytes);
    return count_sectors(touched);
}

static bool shape_streams(struct dram_device *device, const struct config *config,
                          struct error *error) {
    if (config->dram_channel_width_bits % 8)
        return config_refuse(config, "dram.channel_width_bits", error, "use a multiple of 8");
    device->burst_bytes = config->dram_channel_width_bits / 8 * config->dram_burst_length;
    device->burst_cycles = divide_up(config->dram_burst_length, config->dram_data_rate);
    device->ccd = MAX(config->dram_t_ccd, device->burst_cycles);
    device->stride = round_up(MAX(config->dram_t_ccd_long, 1), device->ccd);
    unsigned most = bursts_for(ALL_SECTORS, device->burst_bytes);
    if (most > DRAM_MAX_BURSTS || (most - 1) * device->stride + device->ccd >= 64)
        return config_refuse(config, "dram.burst_length", error,
                             "a line would take %u bursts, %u cycles apart, but at most %d bursts "
                             "and 63 cycles are modelled; widen the channel or shorten "
                             "dram.t_ccd and dram.t_ccd_long",
                             most, device->stride, DRAM_MAX_BURSTS);
    for (unsigned sectors = 0; sectors <= ALL_SECTORS; sectors++)
        device->bursts[sectors] = bursts_for(sectors, device->burst_bytes);
    for (unsigned bursts = 1; bursts <= most; bursts++) {
        unsigned last = (bursts - 1) * device->stride;
        device->stream_commands[bursts] = device->stream_commands[bursts - 1] | bit(last);
        device->stream_shadow[bursts] =
            device->stream_shadow[bursts - 1] |
            (low_bits(last + device->ccd) & ~low_bits(last ? last - device->ccd + 1 : 0));
    }
    return true;
}

static void derive_timing(struct dram_device *device, const struct config *config) {
    device->rrd = config->dram_t_rrd;
    device->faw = config->dram_t_faw;
    device->rcd = config->dram_t_rcd;
    device->ras = config->dram_t_ras;
    device->rp = config->dram_t_rp;
    device->rc = config->dram_t_rc;
    device->refresh_sets = MIN(config->dram_refresh_sets, device->banks);
    device->refi = config->dram_t_refi;
    device->rfc = config->dram_t_rfc;
    uint32_t read_end = config->dram_t_cl + device->burst_cycles;
    uint32_t write_end = config->dram_t_wl + device->burst_cycles;
    device->to_data_end[DRAM_READ] = read_end;
    device->to_data_end[DRAM_WRITE] = write_end;
    device->to_precharge[DRAM_READ] = MAX(config->dram_t_rtp, 1);
    device->to_precharge[DRAM_WRITE] = write_end + config->dram_t_wr;
    device->to_turn[DRAM_READ] =
        MAX(read_end + config->dram_t_rtw, config->dram_t_wl + device->ccd) - config->dram_t_wl;
    device->to_turn[DRAM_WRITE] = MAX(write_end + config->dram_t_wtr, device->ccd);
}

// Between two refreshes there must be time for a request, whatever came before.
static bool fit_refresh(struct dram_device *device, const struct config *config,
                        struct error *error) {
    uint32_t least = device->rfc + device->rc + device->ras + device->rp + device->rcd +
                     device->faw + device->rrd + 2 * 64;
    for (int direction = DRAM_READ; direction <= DRAM_WRITE; direction++)
        least += device->to_precharge[direction] + device->to_turn[direction];
    if (device->refi && device->refi < least)
        return config_refuse(config, "dram.t_refi", error,
                             "refreshes would leave no time for requests; use %u or more, or 0",
                             least);
    device->refresh_jitter =
        device->refi ? MIN(config->dram_refresh_jitter, device->refi - least) : 0;
    return true;
}

bool dram_device_init(struct dram_device *device, const struct config *config,
                      struct error *error) {
    const struct dram_scheduler *scheduler =
        registry_choose(&dram_schedulers, config->dram_scheduler, config, "dram.scheduler", error);
    if (!scheduler)
        return false;
    if (config->dram_write_high > config->dram_write_queue)
        return config_refuse(config, "dram.write_high", error,
                             "it must be at most dram.write_queue, %u", config->dram_write_queue);
    if (config->dram_write_low >= config->dram_write_high)
        return config_refuse(config, "dram.write_low", error,
                             "it must be below dram.write_high, %u", config->dram_write_high);
    *device =
        (struct dram_device){.scheduler = *scheduler,
                             .queue_size = {config->dram_read_queue, config->dram_write_queue},
                             .write_high = config->dram_write_high,
                             .write_low = config->dram_write_low,
                             .dual_command_bus = config->dram_dual_command_bus};
    if (!map_banks(device, config, error) || !shape_streams(device, config, error))
        return false;
    derive_timing(device, config);
    return fit_refresh(device, config, error);
}
