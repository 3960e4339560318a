// The statistics file: docs/statistics.md. One launch to a line.
#include "base/version.h"
#include "config/keys.h"
#include "stats/table.h"
#include "stats/writers.h"

#include <sys/resource.h>

static void append_name(text_buffer *text, const char *name) {
    append(text, ", \"");
    append(text, name);
    append(text, "\": ");
}

static void append_field(text_buffer *text, const char *name, uint64_t value) {
    append_name(text, name);
    append_unsigned(text, value);
}

static char *write_list(char *to, const uint64_t *values, size_t count) {
    for (size_t index = 0; index < count; index++) {
        *to++ = index ? ',' : '[';
        to = write_unsigned(to, values[index]);
    }
    *to = ']';
    return to + 1;
}

static void append_list(text_buffer *text, const uint64_t *values, size_t count) {
    end_writing(text, write_list(begin_writing(text, count * NUMBER_BYTES + 1), values, count));
}

static void append_dimensions(text_buffer *text, const char *name, const uint32_t size[3]) {
    append_name(text, name);
    append_list(text, (uint64_t[]){size[0], size[1], size[2]}, 3);
}

// Names are literals, which the compiler copies in a few moves.
#define FIELD(name) ", \"" #name "\": "
#define WRITE_FIELD(to, name) mempcpy(to, FIELD(name), sizeof FIELD(name) - 1)

void append_counters(text_buffer *text, const struct counters *counters,
                     const struct config *config) {
    static const char fields[] =
#define COUNTER(name, ...) FIELD(name)
#define HISTOGRAM COUNTER
#define METRIC COUNTER
#include "stats/counters.def"
#include "stats/metrics.def"
#undef COUNTER
#undef HISTOGRAM
#undef METRIC
        ;
    size_t numbers = sizeof *counters / sizeof(uint64_t) + METRIC_COUNT;
    char *to = begin_writing(text, sizeof fields + numbers * NUMBER_BYTES);
    double values[METRIC_COUNT];
    metric_values(values, counters, config);
#define COUNTER(name, ...) to = write_unsigned(WRITE_FIELD(to, name), counters->name);
#define HISTOGRAM(name, ...) \
    to = write_list(WRITE_FIELD(to, name), counters->name, HISTOGRAM_BUCKETS);
#define METRIC(name, ...) to = write_real(WRITE_FIELD(to, name), values[METRIC_##name]);
#include "stats/counters.def"
#include "stats/metrics.def"
#undef COUNTER
#undef HISTOGRAM
#undef METRIC
    end_writing(text, to);
}

static void append_key(text_buffer *text, const struct key *key, const struct config *config) {
    append_format(text, ",\n  \"%s\": ", key->name);
    if (key->kind == KEY_NAME || key->kind == KEY_TEXT)
        append_quoted(text, key_format(key, config).text);
    else if (key->kind == KEY_BYTES)
        append_unsigned(text, (uint64_t)key_number(key, config));
    else
        append(text, key_format(key, config).text);
}

// It steers how the host works, so it goes with the host.
static const struct key *const quantum_key = &config_keys[CONFIG_KEY_engine_quantum];

static void begin(text_buffer *text, const struct ledger *ledger) {
    append_format(text, "{\"schema\": %d,\n \"version\": \"" WARPMILL_VERSION "\",\n",
                  STATS_SCHEMA);
    append_format(text, " \"mode\": \"%s\",\n \"gpu\": {\n  \"name\": ",
                  ledger->settings.functional ? "functional" : "timing");
    append_quoted(text, ledger->config.gpu_name);
    for (const struct key *key = config_keys; key < config_keys + CONFIG_KEY_COUNT; key++)
        if (key != quantum_key)
            append_key(text, key, &ledger->config);
    append(text, "\n },\n \"kernels\": [");
}

static const text_buffer *counters_text(const struct ledger *ledger,
                                        const struct counters *counters) {
    uint64_t hash = (counters->cycles + counters->warp_instructions) * 0x9e3779b97f4a7c15;
    struct printed_counters *printed = &ledger->printed[hash >> (64 - PRINTED_COUNTERS_BITS)];
    if (!printed->text.count || memcmp(&printed->counters, counters, sizeof *counters) != 0) {
        printed->counters = *counters;
        printed->text.count = 0;
        append_counters(&printed->text, counters, &ledger->config);
    }
    return &printed->text;
}

static void append_launch(text_buffer *text, const struct ledger *ledger,
                          const struct launch_record *launch) {
    append_dimensions(text, "grid", launch->grid);
    append_dimensions(text, "block", launch->block);
    append_field(text, "registers", launch->registers);
    append_field(text, "shared_bytes", launch->shared_bytes);
    append_field(text, "blocks_per_sm", launch->blocks_per_sm);
    append_field(text, "stream", launch->stream);
    append_field(text, "start_cycle", launch->start_cycle);
    append(text, launch->timed ? ", \"timed\": true" : ", \"timed\": false");
    append(text, launch->faulted ? ", \"faulted\": true" : ", \"faulted\": false");
    const text_buffer *counters = counters_text(ledger, launch->counters);
    append_bytes(text, counters->items, counters->count);
    append(text, "}");
}

static void add_launch(text_buffer *text, const struct ledger *ledger,
                       const struct kernel_sum *kernel, const struct launch_record *launch) {
    append(text, ledger->launches > 1 ? ",\n  {\"name\": " : "\n  {\"name\": ");
    append(text, kernel->quoted_name);
    append_launch(text, ledger, launch);
}

void json_add_early(text_buffer *text, const struct ledger *ledger, bool first,
                    const struct launch_record *launch) {
    if (first)
        append_format(text, "{\"schema\": %d,\n \"kernels\": [", STATS_SCHEMA);
    append(text, first ? "\n  {\"name\": " : ",\n  {\"name\": ");
    append_quoted(text, launch->name);
    append_field(text, "launch", launch->index);
    append_launch(text, ledger, launch);
}

static void append_host_time(text_buffer *text, const struct settings *settings,
                             const struct host_time *time) {
#define HOST_PART(name, heading) \
    append_format(text, ",\n  \"" #name "_seconds\": %.6f", time->name##_seconds);
    HOST_PARTS(HOST_PART)
#undef HOST_PART
    append_format(text, ",\n  \"replay_seconds\": %.6f,\n  \"projections\": [",
                  time->replay_seconds);
    for (unsigned index = 0; index < settings->projected_threads.count; index++)
        append_format(
            text,
            "%s{\"threads\": %u, \"saved_seconds\": %.6f, \"barriers\": %llu, \"gates\": %llu}",
            index ? ", " : "", settings->projected_threads.threads[index],
            time->projections[index].saved_seconds,
            (unsigned long long)time->projections[index].barriers,
            (unsigned long long)time->projections[index].gates);
    append(text, "]");
}

static void append_host(text_buffer *text, const struct ledger *ledger,
                        const struct run_record *run) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    append_format(text,
                  " \"host\": {\n  \"threads\": %u,\n  \"mem_threads\": %u,\n  \"simd\": \"%s\",\n"
                  "  \"wall_seconds\": %.6f,\n  \"simulation_seconds\": %.6f,\n"
                  "  \"cpu_seconds\": %.6f,\n  \"peak_rss_bytes\": %ld",
                  run->threads, ledger->settings.memory_threads, simd_name(ledger->settings.simd),
                  ledger_wall_seconds(ledger), run->simulation_seconds, cpu_seconds,
                  usage.ru_maxrss * 1024);
    if (ledger->settings.host_time)
        append_host_time(text, &ledger->settings, &run->host_time);
    append_key(text, quantum_key, &ledger->config);
    append(text, "\n }");
}

static void append_activity(text_buffer *text, const struct activity *activity,
                            const struct config *config) {
    append(text, " \"activity\": {\"interval_cycles\": ");
    append_unsigned(text, activity->interval_cycles);
    append(text, ",\n  \"start_cycle\": ");
    append_list(text, activity->start_cycles, activity->sample_count);
    for (const enum metric *metric = sampled_metrics;
         metric < sampled_metrics + sampled_metric_count; metric++) {
        append_format(text, ",\n  \"%s\": ", metric_rows[*metric].name);
        for (unsigned index = 0; index < activity->sample_count; index++) {
            append(text, index ? "," : "[");
            append_real(text, metric_value(*metric, &activity->samples[index], config));
        }
        append(text, "]");
    }
    for (unsigned sm = 0; sm < activity->sm_count; sm++) {
        append(text, sm ? ",\n   " : ",\n  \"sm_warp_instructions\": [\n   ");
        append_list(text, activity->sm_instructions[sm], activity->sample_count);
    }
    append(text, "]},\n");
}

static void end(text_buffer *text, const struct ledger *ledger, const struct run_record *run) {
    append(text, "\n ],\n");
    if (run->activity && run->activity->sample_count)
        append_activity(text, run->activity, &ledger->config);
    if (run->stopped_by)
        append_format(text, " \"stopped_by\": \"%s\",\n", run->stopped_by);
    append(text, " \"totals\": {\"launches\": ");
    append_unsigned(text, ledger->launches);
    append_field(text, "timed_launches", ledger->timed_launches);
    append_field(text, "end_cycle", run->end_cycle);
    append_counters(text, &ledger->totals, &ledger->config);
    append(text, "},\n");
    append_host(text, ledger, run);
    append(text, "\n}\n");
}

const struct launch_format json_format = {begin, add_launch, end, "\n ],\n \"partial\": true\n}\n"};
