// `warpmill scale`: times a program at several thread counts, and projects further ones.

#include "base/bits.h"
#include "cli/commands.h"
#include "cli/timed_run.h"
#include "engine/placement.h"
#include "stats/output.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { MOST_REPEATS = 99 };

struct request {
    struct thread_counts measured, projected;
    unsigned memory_threads;
    const char *json_path, *svg_path;
};

static void print_help(void) {
    puts("Usage: warpmill scale [OPTION]... [--] PROGRAM [ARGUMENT]...\n\n"
         "Runs the program on each number of threads, checks that every run's statistics are\n"
         "identical, and prints the speed-up and where the host's time went.\n\n"
         "  --threads N,...  The counts to measure (default: 1, 2, 4, ... up to the cores).\n"
         "  --project N,...  Counts to project from a run on one thread.\n"
         "  --repeats R      Runs for each count (default: 3).\n"
         "  --mem-threads M  As for `run`, at the counts above M.\n"
         "  --json FILE      Write the results as JSON.\n"
         "  --svg FILE       Write a plot.\n"
         "  --gpu, --set, --mode, --simd  As for `run`.\n\n"
         "Example:\n"
         "  warpmill scale --threads 1,2,4,8 --project 16,64 --svg scaling.svg -- ./lud -s 2048");
}

static int compare_counts(const void *a, const void *b) {
    return (int)*(const unsigned *)a - (int)*(const unsigned *)b;
}

static void add_count(struct thread_counts *counts, unsigned threads) {
    for (unsigned index = 0; index < counts->count; index++)
        if (counts->threads[index] == threads)
            return;
    if (counts->count == MAX_THREAD_COUNTS)
        fatal("give at most %d thread counts in all, 1 included", MAX_THREAD_COUNTS);
    counts->threads[counts->count++] = threads;
    qsort(counts->threads, counts->count, sizeof *counts->threads, compare_counts);
}

static void add_counts(struct thread_counts *counts, const char *flag, const char *text) {
    struct thread_counts given;
    struct error error;
    if (!parse_thread_counts(text, &given, &error))
        fatal("--%s: %s", flag, error.message);
    for (unsigned index = 0; index < given.count; index++)
        add_count(counts, given.threads[index]);
}

static const char *writable(const char *path) {
    struct error error;
    if (!output_check(path, &error))
        fatal("%s", error.message);
    return path;
}

static void read_options(int count, char **arguments, struct request *request,
                         struct scaling *scaling) {
    enum { THREADS = SETTING_COUNT, PROJECT, REPEATS, MEMORY_THREADS, JSON, SVG };
    static const struct option options[] = {
        {"threads", true, NULL, THREADS},
        {"project", true, NULL, PROJECT},
        {"repeats", true, NULL, REPEATS},
        {"mem-threads", true, NULL, MEMORY_THREADS},
        {"json", true, NULL, JSON},
        {"svg", true, NULL, SVG},
        {"gpu", true, NULL, SETTING_ROW_gpu},
        {"set", true, NULL, SETTING_ROW_assignments},
        {"mode", true, NULL, SETTING_ROW_functional},
        {"simd", true, NULL, SETTING_ROW_simd},
        {0},
    };
    for (int option; (option = next_option(count, arguments, options, true, print_help)) >= 0;) {
        switch (option) {
        case THREADS: add_counts(&request->measured, "threads", optarg); break;
        case PROJECT: add_counts(&request->projected, "project", optarg); break;
        case REPEATS: scaling->repeats = parse_number("repeats", optarg, 1, MOST_REPEATS); break;
        case MEMORY_THREADS:
            request->memory_threads = parse_number("mem-threads", optarg, 0, 1023);
            break;
        case JSON: request->json_path = writable(optarg); break;
        case SVG: request->svg_path = writable(optarg); break;
        default: export_flag(&setting_table[option], optarg);
        }
    }
    if (optind == count)
        fatal("no program to run; use `warpmill scale [OPTION]... -- PROGRAM [ARGUMENT]...`");
    if (request->memory_threads && request->projected.count)
        fatal("projections are for workers that serve both kinds of unit; leave out --mem-threads");
    scaling->command = arguments + optind;
    if (!request->measured.count) {
        unsigned cores = placement_core_count();
        for (unsigned threads = 2; threads < 2 * cores; threads *= 2)
            add_count(&request->measured, MIN(threads, cores));
    }
    add_count(&request->measured, 1);
}

// `reference` is NULL for the study's first run.
static struct timed_run checked_run(const struct scaling *scaling, unsigned threads,
                                    unsigned memory_threads, const struct thread_counts *projected,
                                    const struct timed_run *reference) {
    struct timed_run run;
    struct error error;
    if (!time_run(scaling->command, threads, threads > memory_threads ? memory_threads : 0,
                  projected, &run, &error))
        fatal("on %u thread%s: %s", threads, threads == 1 ? "" : "s", error.message);
    if (reference && run.statistics_hash != reference->statistics_hash)
        fatal(
            "the statistics on %u thread%s differ from the first run's. If the program seeds from "
            "the clock or calls CUDA from racing threads, fix that; otherwise this is a fault in "
            "Warpmill",
            threads, threads == 1 ? "" : "s");
    return run;
}

static int compare_seconds(const void *a, const void *b) {
    double first = ((const struct timed_run *)a)->seconds,
           second = ((const struct timed_run *)b)->seconds;
    return (first > second) - (first < second);
}

// The counts take turns, so that a drift in the host's speed touches all alike.
static struct timed_run measure(const struct request *request, struct scaling *scaling) {
    const struct thread_counts *counts = &request->measured;
    unsigned repeats = scaling->repeats;
    struct timed_run *runs = allocate((size_t)counts->count * repeats, sizeof *runs);
    for (unsigned repeat = 0; repeat < repeats; repeat++)
        for (unsigned index = 0; index < counts->count; index++)
            runs[index * repeats + repeat] =
                checked_run(scaling, counts->threads[index], request->memory_threads, NULL,
                            index || repeat ? runs : NULL);
    for (unsigned index = 0; index < counts->count; index++) {
        struct timed_run *own = &runs[(size_t)index * repeats];
        qsort(own, repeats, sizeof *own, compare_seconds);
        double alone = runs[repeats / 2].seconds;
        struct scaling_point point = {.threads = counts->threads[index],
                                      .seconds = own[repeats / 2].seconds,
                                      .speed_up = alone / own[repeats / 2].seconds,
                                      .least_speed_up = alone / own[repeats - 1].seconds,
                                      .most_speed_up = alone / own[0].seconds,
                                      .projection_error = NAN};
        memcpy(point.part_seconds, own[repeats / 2].part_seconds, sizeof point.part_seconds);
        ARRAY_PUSH(scaling->measured, point);
    }
    struct timed_run reference = runs[0];
    free(runs);
    return reference;
}

static struct scaling_point projected_point(const struct timed_run *run,
                                            const struct thread_counts *counts, unsigned threads,
                                            double alone_seconds) {
    const struct projection *projection = run->projections;
    while (counts->threads[projection - run->projections] != threads)
        projection++;
    double shared = run->seconds - projection->saved_seconds;
    double microsecond_each = (double)projection->barriers * 1e-6;
    // At worst, no other work hides any of a slower gate.
    double slow_gates = (SLOW_BARRIER - USUAL_BARRIER) * (double)projection->gates * 1e-6;
    double speed_up = run->seconds / (shared + USUAL_BARRIER * microsecond_each);
    return (struct scaling_point){
        .threads = threads,
        .seconds = alone_seconds / speed_up,
        .speed_up = speed_up,
        .least_speed_up = run->seconds / (shared + SLOW_BARRIER * microsecond_each + slow_gates),
        .most_speed_up = run->seconds / (shared + FAST_BARRIER * microsecond_each),
    };
}

// The second of two, which share their tasks' times through a file that has no name to leave
// behind.
static struct timed_run projecting_run(const struct scaling *scaling,
                                       const struct thread_counts *counts,
                                       const struct timed_run *reference) {
    FILE *task_times = tmpfile();
    if (!task_times)
        fatal("cannot make a temporary file: %s", strerror(errno));
    char *path = format_text("/proc/%d/fd/%d", getpid(), fileno(task_times));
    setenv(TASK_TIMES_VARIABLE, path, true);
    checked_run(scaling, 1, 0, counts, reference);
    struct timed_run run = checked_run(scaling, 1, 0, counts, reference);
    free(path);
    fclose(task_times);
    return run;
}

// The counts that could be measured are projected too, to show the method's error.
static void project(const struct request *request, const struct thread_counts *counts,
                    struct scaling *scaling, const struct timed_run *reference) {
    struct timed_run run = projecting_run(scaling, counts, reference);
    double alone_seconds = scaling->measured.items[0].seconds;
    for (unsigned index = 0; index < request->projected.count; index++)
        ARRAY_PUSH(scaling->projected,
                   projected_point(&run, counts, request->projected.threads[index], alone_seconds));
    ARRAY_FOR_EACH (point, scaling->measured)
        if (point->threads > 1 && point->threads <= scaling->host_cpus)
            point->projection_error =
                projected_point(&run, counts, point->threads, alone_seconds).speed_up /
                    point->speed_up -
                1;
}

static void save(const char *path, const struct scaling *scaling,
                 void (*format)(const struct scaling *, text_buffer *)) {
    if (!path)
        return;
    text_buffer text = {0};
    struct output output;
    struct error error;
    format(scaling, &text);
    if (!output_open(&output, path, &error) ||
        !output_write(&output, text.items, text.count, 0, &error) ||
        !output_commit(&output, &error))
        fatal("%s", error.message);
    ARRAY_FREE(text);
}

int scale_command(int count, char **arguments) {
    struct request request = {0};
    struct scaling scaling = {.repeats = 3, .host_cpus = placement_cpu_count()};
    read_options(count, arguments, &request, &scaling);
    struct thread_counts replayed = request.projected;
    for (unsigned index = 0; replayed.count && index < request.measured.count; index++)
        add_count(&replayed, request.measured.threads[index]);

    struct timed_run reference = measure(&request, &scaling);
    scaling.ptx_warp_instructions = reference.ptx_warp_instructions;
    if (replayed.count)
        project(&request, &replayed, &scaling, &reference);
    scaling_print(&scaling, stdout);
    int status = finish_output();
    save(request.json_path, &scaling, scaling_json);
    save(request.svg_path, &scaling, scaling_svg);
    ARRAY_FREE(scaling.measured);
    ARRAY_FREE(scaling.projected);
    return status;
}
