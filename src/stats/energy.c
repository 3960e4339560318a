#include "stats/energy.h"

const char *const component_names[COMPONENT_COUNT] = {
#define COMPONENT(name, summary) #name,
    COMPONENTS(COMPONENT)
#undef COMPONENT
};

// As a multiple of the voltage at which the coefficients hold.
static double relative_voltage(const struct config *config) {
    if (config->power_voltage > 0)
        return config->power_voltage;
    double clock_change = (double)config->gpu_clock_mhz / config->power_reference_mhz - 1;
    return MAX(1 + config->power_voltage_slope * clock_change, config->power_min_voltage);
}

// What the sample missed, such as an asynchronous copy, is taken to be random fractions.
static double toggle_rate(uint64_t toggles, uint64_t bits) {
    return bits ? (double)toggles / (double)bits : 0.4;
}

void estimate_traffic_toggles(struct counters *c) {
    const uint64_t sector_bits = 256;
    double read_rate = toggle_rate(c->load_toggles, c->load_bits);
    double write_rate = toggle_rate(c->store_toggles, c->store_bits);
    // A store may fill only part of its sectors, and a local one may never leave the L1.
    uint64_t written_bits = sector_bits * (c->l2_write_sectors + c->l2_atomic_sectors);
    if (c->store_bits)
        written_bits = MIN(written_bits, c->store_bits);
    c->noc_toggles = (uint64_t)(read_rate * (double)(sector_bits * c->l1_fill_sectors) +
                                write_rate * (double)written_bits);
    c->dram_toggles = (uint64_t)(read_rate * (double)(8 * c->dram_read_bytes) +
                                 write_rate * (double)(8 * c->dram_write_bytes));
}

struct energy energy_of(const struct counters *counters, const struct config *config) {
    if (!counters->cycles)
        return (struct energy){0};
    // A cycle of the GPU, or of an SM, is paid for once, however many launches share it.
    struct counters own = *counters;
    own.cycles -= own.overlap_cycles;
    own.sm_active_cycles = MIN(own.sm_active_cycles, own.cycles * config->sm_count);
    const struct counters *c = &own;

    struct energy energy = {.seconds = (double)c->cycles / (config->gpu_clock_mhz * 1e6)};
    double *joules = energy.component_joules;
    double voltage = relative_voltage(config);
    double chip_joules_per_pj = 1e-12 * config->power_chip_scale * voltage * voltage;
    double dram_joules_per_pj = 1e-12 * config->power_dram_scale;
    joules[COMPONENT_constant] = config->power_constant_watts * energy.seconds;
    joules[COMPONENT_static] =
        config->power_sm_static_watts * config->sm_count * voltage * energy.seconds;
#define EVENT(key, component, count) \
    joules[COMPONENT_##component] += \
        (double)(count)*config->power_##key * \
        (COMPONENT_##component == COMPONENT_dram ? dram_joules_per_pj : chip_joules_per_pj);
#include "stats/energy.def"
#undef EVENT
    for (enum component component = 0; component < COMPONENT_COUNT; component++)
        energy.joules += joules[component];
    return energy;
}
