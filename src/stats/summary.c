// The few lines on standard error that end a run.
#include "stats/table.h"
#include "stats/writers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MAX_KERNELS = 8, MAX_NAME_LENGTH = 48, MAX_COMPONENTS = 6 };

static struct cell percent(double fraction) {
    struct cell cell = {"-"};
    if (!isnan(fraction))
        snprintf(cell.text, sizeof cell.text, "%.0f%%", 100 * fraction);
    return cell;
}

static struct cell joules(double amount) {
    static const char *const units[] = {"J", "mJ", "uJ"};
    size_t unit = 0;
    for (; amount < 1 && unit + 1 < COUNT_OF(units); unit++)
        amount *= 1000;
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%.1f %s", amount, units[unit]);
    return cell;
}

static struct cell top_stall(const struct counters *counters) {
    enum stall top = 0;
    for (enum stall stall = 0; stall < STALL_COUNT; stall++)
        if (stall_slots(counters, stall) > stall_slots(counters, top))
            top = stall;
    struct cell cell = {"-"};
    if (stall_slots(counters, top))
        snprintf(cell.text, sizeof cell.text, "%s %.0f%%", stall_names[top],
                 100.0 * (double)stall_slots(counters, top) / (double)counters->issue_slots);
    return cell;
}

static void append_kernel_name(text_buffer *text, const char *name) {
    bool cut = strlen(name) > MAX_NAME_LENGTH;
    append_format(text, "%.*s%s\n", cut ? MAX_NAME_LENGTH - 3 : MAX_NAME_LENGTH, name,
                  cut ? "..." : "");
}

static void append_kernel(text_buffer *text, const struct ledger *ledger,
                          const struct kernel_sum *kernel) {
    const struct counters *counters = &kernel->counters;
    const struct config *config = &ledger->config;
    bool timed = counters->cycles;
    append_format(text, "%10s %14s  ", grouped(kernel->launches).text,
                  timed || ledger->settings.functional ? grouped(counters->warp_instructions).text
                                                       : "-");
    if (!ledger->settings.functional && !timed)
        append_format(text, "%12s %67s", "not timed", "");
    else if (timed)
        append_format(text, "%12s %6.1f %9s %6s %6s %6.0f %9s  %-17s ",
                      grouped(counters->cycles).text, metric_value(METRIC_ipc, counters, config),
                      percent(metric_value(METRIC_occupancy, counters, config)).text,
                      percent(metric_value(METRIC_l1_hit_rate, counters, config)).text,
                      percent(metric_value(METRIC_l2_hit_rate, counters, config)).text,
                      metric_value(METRIC_mean_power_watts, counters, config),
                      joules(energy_of(counters, config).joules).text, top_stall(counters).text);
    append_kernel_name(text, kernel->plain_name);
}

static int costliest_first(const void *left_item, const void *right_item) {
    const struct kernel_sum *left = *(struct kernel_sum *const *)left_item;
    const struct kernel_sum *right = *(struct kernel_sum *const *)right_item;
    if (left->counters.cycles != right->counters.cycles)
        return left->counters.cycles > right->counters.cycles ? -1 : 1;
    if (left->counters.warp_instructions != right->counters.warp_instructions)
        return left->counters.warp_instructions > right->counters.warp_instructions ? -1 : 1;
    return strcmp(left->name, right->name);
}

static void append_table(text_buffer *text, const struct ledger *ledger) {
    size_t count = ledger->kernels.count;
    struct kernel_sum **kernels = allocate(count, sizeof(struct kernel_sum *));
    memcpy(kernels, ledger->kernels.items, count * sizeof(struct kernel_sum *));
    qsort(kernels, count, sizeof(struct kernel_sum *), costliest_first);
    append_format(text, "%10s %14s  ", "launches", "warp instr.");
    if (!ledger->settings.functional)
        append_format(text, "%12s %6s %9s %6s %6s %6s %9s  %-17s ", "cycles", "IPC", "occupancy",
                      "L1 hit", "L2 hit", "watts", "energy", "top stall");
    append(text, "kernel\n");
    for (size_t index = 0; index < MIN(count, MAX_KERNELS); index++)
        append_kernel(text, ledger, kernels[index]);
    if (count > MAX_KERNELS)
        append_format(text, "  and %zu more kernels; --stats has them all\n", count - MAX_KERNELS);
    free(kernels);
}

static void append_energy(text_buffer *text, const struct ledger *ledger) {
    struct energy energy = energy_of(&ledger->totals, &ledger->config);
    if (energy.joules == 0)
        return;
    append_format(text, "warpmill: %s at %.0f W%s", joules(energy.joules).text,
                  energy.joules / energy.seconds,
                  ledger->config.power_calibrated ? "" : " (uncalibrated)");
    double *parts = energy.component_joules;
    for (int rank = 0; rank < MAX_COMPONENTS; rank++) {
        enum component top = 0;
        for (enum component component = 0; component < COMPONENT_COUNT; component++)
            if (parts[component] > parts[top])
                top = component;
        if (parts[top] > 0)
            append_format(text, "%s %s %s", rank ? "," : ":", component_names[top],
                          percent(parts[top] / energy.joules).text);
        parts[top] = 0;
    }
    append(text, "\n");
}

void summary_write(text_buffer *text, const struct ledger *ledger, const struct run_record *run) {
    const struct counters *totals = &ledger->totals;
    append_format(text, "warpmill: %s: %s launch%s", ledger->config.gpu_name,
                  grouped(ledger->launches).text, ledger->launches == 1 ? "" : "es");
    if (!ledger->settings.functional && ledger->timed_launches < ledger->launches)
        append_format(text, ", %s of them timed", grouped(ledger->timed_launches).text);
    if (ledger->settings.functional)
        append(text, " in functional mode\n");
    else
        append_format(text, ", %s cycles (%.4f ms at %u MHz)\n", grouped(totals->cycles).text,
                      1e3 * metric_value(METRIC_simulated_seconds, totals, &ledger->config),
                      ledger->config.gpu_clock_mhz);
    if (!ledger->launches)
        return;
    append_table(text, ledger);
    append_energy(text, ledger);
    double seconds = ledger_wall_seconds(ledger);
    append_format(text, "warpmill: %.2f s on %u thread%s, %.2f million PTX warp instructions/s\n",
                  seconds, run->threads, run->threads == 1 ? "" : "s",
                  (double)ledger->all_ptx_warp_instructions / seconds * 1e-6);
}
