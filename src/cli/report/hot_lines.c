// The line profile, cut down to each kernel's hottest lines, with their source if it can be read.
#include "cli/report/run_data.h"
#include "config/text.h"

#include <math.h>
#include <sys/stat.h>

enum { HOT_LINES = 15, MAX_SOURCE_BYTES = 200 };

static double number_of(const json_t *row, const char *name) {
    return json_number_value(json_object_get(row, name));
}

static int hottest_first(const void *left, const void *right) {
    double difference =
        number_of(*(json_t *const *)right, "cycles") - number_of(*(json_t *const *)left, "cycles");
    return (difference > 0) - (difference < 0);
}

static double sum_of(const json_t *rows, const char *name) {
    double sum = 0;
    for (size_t index = 0; index < json_array_size(rows); index++)
        sum += number_of(json_array_get(rows, index), name);
    return sum;
}

// Cuts between letters of UTF-8. A line in another encoding keeps its ASCII.
static json_t *shown_code(char *code) {
    size_t length = strnlen(code, MAX_SOURCE_BYTES);
    while (length && (code[length] & 0xC0) == 0x80)
        length--;
    code[length] = '\0';
    text_buffer quoted = {0};
    append_quoted(&quoted, code);
    json_t *shown = json_loadb(quoted.items, quoted.count, JSON_DECODE_ANY, NULL);
    ARRAY_FREE(quoted);
    return shown;
}

// A file that changed after the profile was written would show the wrong lines.
static json_t *source_text(const char *path, double line, time_t profile_time) {
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_mtime > profile_time)
        return NULL;
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    json_t *found = NULL;
    for (size_t capacity = 0, number = 1; getline(&text, &capacity, file) > 0; number++)
        if ((double)number == line) {
            found = shown_code(trim(text));
            break;
        }
    free(text);
    fclose(file);
    return found;
}

static json_t *hottest(const json_t *rows) {
    size_t count = json_array_size(rows);
    json_t **sorted = allocate(count + 1, sizeof(json_t *)), *kept = json_array();
    for (size_t index = 0; index < count; index++)
        sorted[index] = json_array_get(rows, index);
    qsort(sorted, count, sizeof(json_t *), hottest_first);
    for (size_t index = 0; index < MIN(count, HOT_LINES); index++)
        json_array_append(kept, sorted[index]);
    free(sorted);
    return kept;
}

static void cut_down(json_t *kernel, time_t profile_time) {
    const json_t *ptx_lines = json_object_get(kernel, "ptx_lines");
    json_object_set_new(kernel, "cycles", json_real(sum_of(ptx_lines, "cycles")));
    json_object_set_new(kernel, "ptx_lines", hottest(ptx_lines));
    json_t *source_lines = hottest(json_object_get(kernel, "source_lines")), *row;
    size_t index;
    json_array_foreach(source_lines, index, row)
        json_object_set_new(row, "text",
                            source_text(json_string_value(json_object_get(row, "file")),
                                        number_of(row, "line"), profile_time));
    json_object_set_new(kernel, "source_lines", source_lines);
}

// Each file counts every stall, so two of one run agree exactly.
static bool is_of_run(const json_t *kernels, const struct stats_file *stats) {
    double stalls = 0;
    for (size_t index = 0; index < json_array_size(kernels); index++) {
        const json_t *rows = json_object_get(json_array_get(kernels, index), "ptx_lines");
        if (!json_is_array(rows))
            return false;
        stalls += sum_of(rows, "stall_memory") + sum_of(rows, "stall_dependency");
    }
    const struct counters *totals = &stats->ledger.totals;
    return json_is_array(kernels) &&
           fabs(stalls - (double)(totals->stall_memory + totals->stall_dependency)) <=
               1e-12 * stalls;
}

json_t *read_hot_lines(const char *path, const struct stats_file *stats, struct error *error) {
    json_t *document = read_document(path, error);
    if (!document)
        return NULL;
    json_t *kernels = json_incref(json_object_get(document, "kernels")), *kernel;
    json_decref(document);
    if (!is_of_run(kernels, stats)) {
        json_decref(kernels);
        fail(error, "%s is not of this run; give one `warpmill run` both --stats and --lines",
             path);
        return NULL;
    }
    struct stat status = {0};
    stat(path, &status);
    size_t index;
    json_array_foreach(kernels, index, kernel) cut_down(kernel, status.st_mtime);
    return kernels;
}
