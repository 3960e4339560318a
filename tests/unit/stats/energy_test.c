#include "config/load.h"
#include "stats/table.h"

#include <criterion/criterion.h>
#include <math.h>

// One millisecond of a GPU with round coefficients.
static const struct counters millisecond = {.cycles = 1000000,
                                            .sm_active_cycles = 4000000,
                                            .fma_thread_instructions = 1000000000,
                                            .dram_read_bytes = 100000000};

static struct config config_with(const char *assignments) {
    struct config config;
    struct error error;
    config_init(&config);
    cr_assert(config_assign(&config,
                            "gpu.clock_mhz=1000; power.reference_mhz=1000; sm.count=10;"
                            "power.constant_watts=20; power.sm_static_watts=1;"
                            "power.gpu_cycle_pj=1000; power.sm_cycle_pj=500; power.fma_pj=5;"
                            "power.dram_read_pj=40; power.voltage_slope=0.5; power.min_voltage=0.8",
                            &error) &&
                  config_assign(&config, assignments, &error),
              "%s", error.message);
    return config;
}

static void expect_millijoules(const struct counters *counters, const char *assignments,
                               enum metric metric, double expected) {
    struct config config = config_with(assignments);
    double actual = 1e3 * metric_value(metric, counters, &config);
    cr_expect_float_eq(actual, expected, 1e-9, "%s with '%s' is %g mJ, not %g",
                       metric_rows[metric].name, assignments, actual, expected);
}

Test(energy, is_power_times_time_plus_events) {
    expect_millijoules(&millisecond, "", METRIC_energy_constant_joules, 20);
    expect_millijoules(&millisecond, "", METRIC_energy_static_joules, 10);
    expect_millijoules(&millisecond, "", METRIC_energy_clocks_joules, 1 + 2);
    expect_millijoules(&millisecond, "", METRIC_energy_fma_joules, 5);
    expect_millijoules(&millisecond, "", METRIC_energy_dram_joules, 4);
    expect_millijoules(&millisecond, "", METRIC_energy_joules, 42);
    struct config config = config_with("");
    cr_expect_float_eq(metric_value(METRIC_mean_power_watts, &millisecond, &config), 42, 1e-9);
}

Test(energy, voltage_scales_the_chip_but_not_the_board_or_dram) {
    expect_millijoules(&millisecond, "power.voltage=0.5", METRIC_energy_joules,
                       20 + 10 * 0.5 + (3 + 5) * 0.25 + 4);
    expect_millijoules(&millisecond, "power.chip_scale=2; power.dram_scale=3", METRIC_energy_joules,
                       20 + 10 + (3 + 5) * 2 + 4 * 3);
}

Test(energy, voltage_follows_the_clock_down_to_a_floor) {
    expect_millijoules(&millisecond, "gpu.clock_mhz=2000", METRIC_energy_fma_joules, 5 * 1.5 * 1.5);
    expect_millijoules(&millisecond, "gpu.clock_mhz=2000", METRIC_energy_static_joules, 5 * 1.5);
    expect_millijoules(&millisecond, "gpu.clock_mhz=100", METRIC_energy_fma_joules, 5 * 0.8 * 0.8);
}

Test(energy, a_shared_cycle_is_paid_for_once) {
    struct counters half = {.cycles = 1000000, .overlap_cycles = 500000};
    half.sm_active_cycles = 10 * half.cycles;
    expect_millijoules(&half, "", METRIC_energy_joules, (20 + 10 + 1 + 5) / 2.0);
}

Test(energy, traffic_switches_as_loads_and_stores_do) {
    struct counters counters = {.load_bits = 400,
                                .load_toggles = 100,
                                .l1_fill_sectors = 10,
                                .dram_read_bytes = 64,
                                .store_bits = 96, // a word in each of the sectors
                                .store_toggles = 48,
                                .l2_write_sectors = 3,
                                .dram_write_bytes = 32};
    estimate_traffic_toggles(&counters);
    cr_expect_eq(counters.noc_toggles, 10 * 256 / 4 + 96 / 2);
    cr_expect_eq(counters.dram_toggles, 64 * 8 / 4 + 32 * 8 / 2);
}

Test(energy, traffic_with_no_sample_is_random) {
    struct counters counters = {.l1_fill_sectors = 10, .l2_write_sectors = 5};
    estimate_traffic_toggles(&counters);
    cr_expect_eq(counters.noc_toggles, 15 * 256 * 4 / 10);
}

Test(energy, is_undefined_without_time) {
    struct config config = config_with("");
    struct counters functional = {.fma_thread_instructions = 1000};
    cr_expect(isnan(metric_value(METRIC_energy_joules, &functional, &config)));
    cr_expect(isnan(metric_value(METRIC_mean_power_watts, &functional, &config)));
}
