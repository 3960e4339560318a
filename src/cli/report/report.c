// `warpmill report`: one HTML file for a run or a study.
#include "cli/commands.h"
#include "cli/report/page.h"
#include "cli/report/run_data.h"
#include "stats/output.h"

#include <sys/stat.h>
#include <unistd.h>

struct request {
    const char *input, *lines_path, *baseline;
    char *out_path;
};

static void print_help(void) {
    puts("Usage: warpmill report [OPTION]... STATS.json | STUDY_FOLDER\n\n"
         "Writes one HTML file that opens offline: kernels, stalls, roofline, activity over time\n"
         "and hot lines, and for a study the speed-ups and their causes. Figures save as SVG.\n\n"
         "  --out FILE       Where to write (default: STATS.html, or STUDY_FOLDER/report.html).\n"
         "  --lines FILE     The run's line profile (default: STATS.lines.json or lines.json\n"
         "                   beside the statistics).\n"
         "  --baseline NAME  The config that a study's page opens with (default: the first).\n\n"
         "Example:\n"
         "  warpmill run --stats app.json --lines app.lines.json -- ./app\n"
         "  warpmill report app.json");
}

static const char *text_of(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool add_run(text_buffer *page, size_t index, const char *stats_path, const char *lines_path,
                    struct error *error) {
    text_buffer data = {0};
    bool read = append_run_data(&data, stats_path, lines_path, error);
    char *id = format_text("run-%zu", index);
    if (read)
        page_add_data(page, id, &data);
    free(id);
    ARRAY_FREE(data);
    return read;
}

static void add_contents(text_buffer *page, const char *title, size_t baseline,
                         const json_t *study) {
    text_buffer data = {0};
    append(&data, "{\"title\": ");
    append_quoted(&data, title);
    append_format(&data, ", \"baseline\": %zu, \"study\": ", baseline);
    append_json(&data, study);
    append(&data, "}");
    page_add_data(page, "contents", &data);
    ARRAY_FREE(data);
}

static size_t find_baseline(const json_t *configs, const char *name) {
    text_buffer names = {0};
    for (size_t index = 0; index < json_array_size(configs); index++) {
        const char *known = text_of(json_array_get(configs, index), "name");
        if (!name || strcmp(name, known) == 0) {
            ARRAY_FREE(names);
            return index;
        }
        append_format(&names, " '%s'", known);
    }
    fatal("--baseline: the study has no config '%s'; it has%.*s", name, (int)names.count,
          names.items);
}

static void add_study(text_buffer *page, const struct request *request) {
    char *path = format_text("%s/study.json", request->input);
    if (access(path, F_OK) != 0)
        fatal("%s has no study.json; give a folder that `warpmill suite` wrote, or a run's "
              "statistics",
              request->input);
    struct error error;
    json_t *study = read_document(path, &error), *run;
    if (!study)
        fatal("%s", error.message);
    const json_t *configs = json_object_get(study, "configs");
    if (!json_array_size(configs) || !json_is_array(json_object_get(study, "workloads")) ||
        !json_is_array(json_object_get(study, "runs")))
        fatal("%s lacks its configs, workloads or runs; run `warpmill suite` again", path);
    add_contents(page, text_of(study, "suite"), find_baseline(configs, request->baseline), study);
    size_t index;
    json_array_foreach(json_object_get(study, "runs"), index, run) {
        if (!json_is_object(json_object_get(run, "totals")))
            continue;
        char *stats_path = format_text("%s/%s/stats.json", request->input, text_of(run, "folder"));
        if (!add_run(page, index, stats_path, NULL, &error))
            notify("%s; the report has only that run's totals", error.message);
        free(stats_path);
    }
    json_decref(study);
    free(path);
}

static void add_single_run(text_buffer *page, const struct request *request) {
    struct error error;
    add_contents(page, basename(request->input), 0, NULL);
    if (!add_run(page, 0, request->input, request->lines_path, &error))
        fatal("%s", error.message);
}

static struct request read_options(int count, char **arguments) {
    enum { OUT, LINES, BASELINE };
    static const struct option options[] = {{"out", true, NULL, OUT},
                                            {"lines", true, NULL, LINES},
                                            {"baseline", true, NULL, BASELINE},
                                            {0}};
    const char *values[COUNT_OF(options)] = {0};
    for (int option; (option = next_option(count, arguments, options, false, print_help)) >= 0;)
        values[option] = optarg;
    if (count - optind != 1)
        fatal("give one run or study: `warpmill report STATS.json` or `warpmill report FOLDER`");
    return (struct request){arguments[optind], values[LINES], values[BASELINE],
                            values[OUT] ? copy_text(values[OUT]) : NULL};
}

// A slip such as `--out app.json` must not replace a day's results.
static void check_output(const char *path) {
    struct error error;
    if (!output_check(path, &error))
        fatal("%s", error.message);
    if (output_is_direct(path) || access(path, F_OK) != 0)
        return;
    FILE *old = fopen(path, "re");
    if (!old || !page_may_replace(old))
        fatal("%s exists and is not a report; give another name with --out", path);
    fclose(old);
}

int report_command(int count, char **arguments) {
    struct request request = read_options(count, arguments);
    struct stat status;
    bool is_study = stat(request.input, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_study && request.lines_path)
        fatal("--lines is for one run; in a study, each run's lines.json is found by itself");
    if (!is_study && request.baseline)
        fatal("--baseline is for a study; for two runs, use `warpmill compare`");
    int length = stem_length(request.input);
    if (!request.out_path && is_study)
        request.out_path = format_text("%s%sreport.html", request.input,
                                       request.input[strlen(request.input) - 1] == '/' ? "" : "/");
    else if (!request.out_path)
        request.out_path = format_text("%.*s.html", length, request.input);
    check_output(request.out_path);

    text_buffer page = {0};
    page_begin(&page);
    (is_study ? add_study : add_single_run)(&page, &request);
    page_end(&page);

    struct output output;
    struct error error;
    if (!output_open(&output, request.out_path, &error) ||
        !output_write(&output, page.items, page.count, 0, &error) ||
        !output_commit(&output, &error)) {
        output_abandon(&output, false);
        fatal("%s", error.message);
    }
    if (!output_is_direct(request.out_path))
        notify("wrote %s", request.out_path);
    ARRAY_FREE(page);
    free(request.out_path);
    return 0;
}
