#include "stats/table.h"

#include <math.h>

const struct counter_row counter_rows[] = {
#define ROW(name, unit, nsight, summary, words) \
    {#name, unit, nsight, summary, offsetof(struct counters, name), words},
#define COUNTER(name, unit, nsight, summary) ROW(name, unit, nsight, summary, 1)
#define HISTOGRAM(name, unit, summary) ROW(name, unit, "", summary, HISTOGRAM_BUCKETS)
#include "stats/counters.def"
#undef COUNTER
#undef HISTOGRAM
#undef ROW
};
const size_t counter_row_count = COUNT_OF(counter_rows);

const struct metric_row metric_rows[METRIC_COUNT] = {
#define METRIC(name, unit, numerator, denominator, summary) {#name, unit, summary},
#include "stats/metrics.def"
#undef METRIC
};

static double ratio(double numerator, double denominator) {
    return denominator != 0 ? numerator / denominator : NAN;
}

const enum metric sampled_metrics[] = {
    METRIC_ipc,         METRIC_l1_gbps,     METRIC_l2_gbps,         METRIC_dram_gbps,
    METRIC_l1_hit_rate, METRIC_l2_hit_rate, METRIC_mean_power_watts};
const size_t sampled_metric_count = COUNT_OF(sampled_metrics);

void metric_values(double values[METRIC_COUNT], const struct counters *counters,
                   const struct config *config) {
    const struct counters *c = counters;
    const struct config *gpu = config;
    struct energy energy = energy_of(counters, config);
#define METRIC(name, unit, numerator, denominator, summary) \
    values[METRIC_##name] = ratio((double)(numerator), (double)(denominator));
#include "stats/metrics.def"
#undef METRIC
}

double metric_value(enum metric metric, const struct counters *counters,
                    const struct config *config) {
    double values[METRIC_COUNT];
    metric_values(values, counters, config);
    return values[metric];
}

const char *const stall_names[STALL_COUNT] = {
#define STALL(NAME, name, nsight, summary) #name,
    STALLS(STALL)
#undef STALL
};

uint64_t stall_slots(const struct counters *counters, enum stall stall) {
    static const size_t offsets[STALL_COUNT] = {
#define STALL(NAME, name, nsight, summary) offsetof(struct counters, stall_##name),
        STALLS(STALL)
#undef STALL
    };
    return *(const uint64_t *)((const char *)counters + offsets[stall]);
}
