// The tables of counters and metrics at run time.
#pragma once

#include "stats/energy.h"

struct counter_row {
    const char *name, *unit, *nsight, *summary;
    uint32_t offset, words; // its place in struct counters; a histogram has several words
};

extern const struct counter_row counter_rows[];
extern const size_t counter_row_count;

static inline const uint64_t *counter_words(const struct counters *counters,
                                            const struct counter_row *row) {
    return (const uint64_t *)((const char *)counters + row->offset);
}

static inline uint64_t *counter_place(struct counters *counters, const struct counter_row *row) {
    return (uint64_t *)((char *)counters + row->offset);
}

enum metric {
#define METRIC(name, ...) METRIC_##name,
#include "stats/metrics.def"
#undef METRIC
    METRIC_COUNT
};

struct metric_row {
    const char *name, *unit, *summary;
};

extern const struct metric_row metric_rows[METRIC_COUNT];

// Those that are reported over time.
extern const enum metric sampled_metrics[];
extern const size_t sampled_metric_count;

// NaN if the counters do not define it.
double metric_value(enum metric metric, const struct counters *counters,
                    const struct config *config);
// All of them, for the cost of one.
void metric_values(double values[METRIC_COUNT], const struct counters *counters,
                   const struct config *config);

extern const char *const stall_names[STALL_COUNT];
uint64_t stall_slots(const struct counters *counters, enum stall stall);
