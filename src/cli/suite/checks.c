// The checks that a suite can make of a run's result.
#include "cli/suite/task.h"
#include "config/text.h"
#include "stats/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <regex.h>

struct tolerance {
    double relative, absolute;
};

// The number of the first line of standard output that matches, or 0.
static size_t find_line(const char *expression) {
    regex_t pattern;
    if (regcomp(&pattern, expression, REG_EXTENDED | REG_NOSUB) != 0)
        fatal("'%s' is not a regular expression", expression);
    FILE *file = fopen(STDOUT_FILE, "re");
    if (!file)
        fatal("cannot read " STDOUT_FILE ": %s", strerror(errno));
    SCOPED_TEXT *line = NULL;
    size_t found = 0;
    for (size_t capacity = 0, number = 1; !found && getline(&line, &capacity, file) > 0; number++) {
        line[strcspn(line, "\n")] = '\0';
        found = regexec(&pattern, line, 0, NULL, 0) == 0 ? number : 0;
    }
    fclose(file);
    regfree(&pattern);
    return found;
}

static bool check_lines(const json_t *workload, struct error *error) {
    FOR_EACH_ITEM (words, json_object_get(workload, "reject")) {
        const char *pattern = json_string_value(json_array_get(words, 0));
        size_t line = find_line(pattern);
        if (line)
            return fail(error, "line %zu of its output matches '%s'", line, pattern);
    }
    FOR_EACH_ITEM (words, json_object_get(workload, "expect")) {
        const char *pattern = json_string_value(json_array_get(words, 0));
        if (!find_line(pattern))
            return fail(error, "no line of its output matches '%s'", pattern);
    }
    return true;
}

static bool same_bytes(FILE *output, FILE *reference, struct error *error) {
    for (size_t offset = 0;; offset++) {
        int byte = getc_unlocked(output);
        if (byte != getc_unlocked(reference))
            return fail(error, "it differs from the reference at byte %zu", offset);
        if (byte == EOF)
            return true;
    }
}

// An empty word is the end of the file.
static void read_word(FILE *file, text_buffer *word) {
    word->count = 0;
    for (int byte; (byte = getc_unlocked(file)) != EOF;) {
        if (byte && !isspace(byte) && !strchr(",;:=()[]", byte))
            *ARRAY_ADD(*word) = (char)byte;
        else if (word->count)
            break;
    }
    *ARRAY_ADD(*word) = '\0';
}

static bool is_near(const char *word, const char *reference, struct tolerance tolerance) {
    double value, expected;
    const char *rest = parse_real(word, &value), *expected_rest = parse_real(reference, &expected);
    if (!rest || !expected_rest)
        return strcmp(word, reference) == 0;
    return strcmp(rest, expected_rest) == 0 &&
           fabs(value - expected) <= tolerance.absolute + tolerance.relative * fabs(expected);
}

static bool same_words(FILE *output, FILE *reference, struct tolerance tolerance,
                       struct error *error) {
    text_buffer word = {0}, expected = {0};
    bool same = true;
    for (size_t number = 1; same && (number == 1 || *word.items); number++) {
        read_word(output, &word);
        read_word(reference, &expected);
        same = is_near(word.items, expected.items, tolerance) ||
               fail(error, "word %zu is '%.40s', and '%.40s' in the reference", number, word.items,
                    expected.items);
    }
    ARRAY_FREE(word);
    ARRAY_FREE(expected);
    return same;
}

static FILE *open_compared(const json_t *word, const char *work, struct error *error) {
    const char *name = json_string_value(word);
    SCOPED_TEXT *path =
        strcmp(name, "stdout") == 0 ? copy_text(STDOUT_FILE) : path_beside(work, name);
    FILE *file = fopen(path, "re");
    if (!file)
        fail(error, "cannot read %s: %s", name, strerror(errno));
    return file;
}

static bool compare(const json_t *names, const json_t *bounds, const char *work,
                    struct error *error) {
    double limits[2] = {0};
    FOR_EACH_ITEM (bound, bounds)
        parse_real(json_string_value(bound), &limits[bound_index > 0]);
    FILE *output = open_compared(json_array_get(names, 0), work, error);
    FILE *reference = output ? open_compared(json_array_get(names, 1), work, error) : NULL;
    bool same = reference && (bounds ? same_words(output, reference,
                                                  (struct tolerance){limits[0], limits[1]}, error)
                                     : same_bytes(output, reference, error));
    if (reference && !same)
        fail_within(error, "%s", json_string_value(json_array_get(names, 0)));
    if (reference)
        fclose(reference);
    if (output)
        fclose(output);
    return same;
}

bool check_copies(const char *expected, struct error *error) {
    uint64_t hash = HASH_START;
    return hash_path(&hash, D2H_FILE, error) &&
           (hash == strtoull(expected, NULL, 16) ||
            fail(error, "its device-to-host copies hash to %016" PRIx64 ", not %s", hash,
                 expected));
}

bool workload_has_checks(const json_t *workload) {
    return workload_words(workload, "expect") || workload_words(workload, "reject") ||
           workload_words(workload, "compare") || workload_words(workload, "d2h-hash");
}

bool check_result(const json_t *workload, const char *work, struct error *error) {
    FOR_EACH_ITEM (names, json_object_get(workload, "compare"))
        if (!compare(names, workload_words(workload, "tolerance"), work, error))
            return false;
    const char *hash = workload_word(workload, "d2h-hash", NULL);
    return check_lines(workload, error) && (!hash || check_copies(hash, error));
}
