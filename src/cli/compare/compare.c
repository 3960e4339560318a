// `warpmill compare`: a run's error against the hardware, or against another run.
#include "cli/commands.h"
#include "cli/compare/comparison.h"
#include "config/text.h"
#include "stats/table.h"

// Nsight Compute's own cost in each launch, measured on an H100.
enum { PROFILER_CYCLES = 2600 };

static void print_help(void) {
    printf("Usage: warpmill compare [OPTION]... STATS.json REFERENCE\n\n"
           "Prints the error of a run, for each kernel and counter. The reference is what\n"
           "`ncu --csv` printed, with or without `--page raw`, or another run's statistics.\n\n"
           "  --counters NAME,...  Show these counters and metrics, or `all`.\n"
           "  --profiler-cycles N  Take N cycles off each profiled launch (default: %d).\n"
           "  --skip N             The profile skipped N launches of its functions "
           "(`--launch-skip`).\n"
           "  --json               Print JSON.\n"
           "  --metrics            Print Nsight Compute's names for our counters, and stop.\n\n"
           "Example:\n"
           "  ncu --csv --clock-control none --cache-control none \\\n"
           "      --metrics $(warpmill compare --metrics) ./app > app.csv\n"
           "  warpmill run --stats app.json -- ./app\n"
           "  warpmill compare app.json app.csv\n",
           PROFILER_CYCLES);
}

static int print_metrics(void) {
    const char *separator = "";
    for (size_t row = 0; row < counter_row_count; row++)
        if (*counter_rows[row].nsight) {
            printf("%s%s", separator, counter_rows[row].nsight);
            separator = ",";
        }
    putchar('\n');
    return finish_output();
}

static void check_name(const char *name) {
    struct suggestion suggestion = {.wrong = name};
    for (size_t row = 0; row < counter_row_count + METRIC_COUNT; row++) {
        bool is_counter = row < counter_row_count;
        if (is_counter && counter_rows[row].words > 1)
            continue;
        const char *known =
            is_counter ? counter_rows[row].name : metric_rows[row - counter_row_count].name;
        if (strcmp(name, known) == 0)
            return;
        suggestion_consider(&suggestion, known);
    }
    fatal("--counters: '%s' is no counter or metric; %s`warpmill config counters` lists them", name,
          suggestion_text(&suggestion));
}

static const char *checked_names(const char *list) {
    char *copy = copy_text(list);
    for (char *rest = copy; rest && strcmp(list, "all") != 0;)
        check_name(strsep(&rest, ","));
    free(copy);
    return list;
}

int compare_command(int count, char **arguments) {
    enum { COUNTERS, CYCLES, SKIP, JSON, METRICS };
    static const struct option options[] = {
        {"counters", true, NULL, COUNTERS}, {"profiler-cycles", true, NULL, CYCLES},
        {"skip", true, NULL, SKIP},         {"json", false, NULL, JSON},
        {"metrics", false, NULL, METRICS},  {0},
    };
    struct comparison comparison = {.profiler_cycles = PROFILER_CYCLES};
    bool json = false;
    for (int option; (option = next_option(count, arguments, options, false, print_help)) >= 0;) {
        switch (option) {
        case COUNTERS: comparison.wanted = checked_names(optarg); break;
        case CYCLES:
            comparison.profiler_cycles = parse_number("profiler-cycles", optarg, 0, INT32_MAX);
            break;
        case SKIP: comparison.skipped_launches = parse_number("skip", optarg, 0, INT32_MAX); break;
        case JSON: json = true; break;
        default: return print_metrics();
        }
    }
    if (count - optind != 2)
        fatal("give two files: `warpmill compare STATS.json REFERENCE`");
    comparison.our_path = arguments[optind];
    comparison.reference_path = arguments[optind + 1];
    struct error error;
    if (!comparison_make(&comparison, &error))
        fatal("%s", error.message);
    (json ? comparison_print_json : comparison_print)(&comparison, stdout);
    comparison_free(&comparison);
    return finish_output();
}
