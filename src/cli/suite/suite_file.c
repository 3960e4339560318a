#include "cli/suite/suite_file.h"

#include "base/bits.h"
#include "config/load.h"
#include "config/settings.h"
#include "config/text.h"
#include "stats/buffer.h"

#include <ctype.h>
#include <regex.h>
#include <sys/stat.h>

enum { SUITE_FORMAT = 1, MAX_DEPTH = 9, MAX_NAME_BYTES = 80, ANY = 1 << 20 };

static const struct preset built_in_suites[] = {
#include "suites.inc" // written by mk/presets.mk
};

bool parse_duration(const char *text, double *seconds, struct error *error) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    *seconds = NEVER_SECONDS;
    if (strcasecmp(text, "none") == 0)
        return true;
    const char *unit = parse_real(text, seconds);
    for (size_t index = 0; unit && *seconds > 0 && index < COUNT_OF(units); index++)
        if (strcasecmp(unit, units[index].name) == 0) {
            *seconds = MIN(*seconds * units[index].seconds, NEVER_SECONDS);
            return true;
        }
    return fail(error, "'%s' is not a time; write it as 90s, 10m, 2h, 7d or none", text);
}

static bool check_format(const char *word, struct error *error) {
    return (word[0] == '0' + SUITE_FORMAT && !word[1]) ||
           fail(error, "this version of Warpmill reads format %d", SUITE_FORMAT);
}

static bool check_duration(const char *word, struct error *error) {
    return parse_duration(word, &(double){0}, error);
}

static bool check_limit(const char *word, struct error *error) {
    return setting_parse(&setting_table[SETTING_ROW_max_cycles], word, &(struct settings){0},
                         error);
}

static bool check_selection(const char *word, struct error *error) {
    return setting_parse(&setting_table[SETTING_ROW_timed_kernels], word, &(struct settings){0},
                         error);
}

static bool check_depth(const char *word, struct error *error) {
    return (word[0] >= '1' && word[0] <= '0' + MAX_DEPTH && !word[1]) ||
           fail(error, "expected a number from 1 to %d", MAX_DEPTH);
}

static bool check_status(const char *word, struct error *error) {
    char *rest;
    return (strtoul(word, &rest, 10) < 256 && !*rest && isdigit((unsigned char)*word)) ||
           fail(error, "expected a number from 0 to 255");
}

static bool check_tolerance(const char *word, struct error *error) {
    double number;
    const char *rest = parse_real(word, &number);
    return (rest && !*rest && number >= 0) ||
           fail(error, "'%s' is not a number such as 1e-5", word);
}

static bool check_variable(const char *word, struct error *error) {
    if (strncmp(word, "WARPMILL_", strlen("WARPMILL_")) == 0)
        return fail(error, "the study sets Warpmill's own variables; use its options");
    return (*word != '=' && strchr(word, '=')) ||
           fail(error, "expected NAME=VALUE, not '%s'", word);
}

static bool check_pattern(const char *word, struct error *error) {
    regex_t pattern;
    int problem = regcomp(&pattern, word, REG_EXTENDED | REG_NOSUB);
    if (!problem) {
        regfree(&pattern);
        return true;
    }
    char text[128];
    regerror(problem, &pattern, text, sizeof text);
    return fail(error, "'%s' is not a regular expression: %s", word, text);
}

static bool check_hash(const char *word, struct error *error) {
    return (strlen(word) == 16 && strspn(word, "0123456789abcdefABCDEF") == 16) ||
           fail(error, "expected 16 hexadecimal digits");
}

static bool check_file_name(const char *word, struct error *error) {
    return (word[strspn(word, ".")] && !strchr(word, '/')) ||
           fail(error, "'%s' must be a plain file name", word);
}

static const struct suite_key {
    const char *name, *form;
    size_t least_words, most_words;
    bool repeats;
    bool (*check)(const char *word, struct error *error);
    size_t checked_words;
} suite_keys[] = {
    {"format", "1", 1, 1, false, check_format, 1},
    {"bin", "FOLDER", 1, 1, false, NULL, 0},
    {"data", "FOLDER", 1, 1, false, NULL, 0},
    {"program", "NAME...", 1, ANY, false, NULL, 0},
    {"arguments", "WORD...", 0, ANY, false, NULL, 0},
    {"inputs", "PATH...", 0, ANY, true, NULL, 0},
    {"stdin", "FILE", 0, 1, false, NULL, 0},
    {"env", "NAME=VALUE...", 0, ANY, true, check_variable, ANY},
    {"write", "FILE LINE...", 0, ANY, true, check_file_name, 1},
    {"depth", "N", 0, 1, false, check_depth, 1},
    {"time-limit", "TIME", 0, 1, false, check_duration, 1},
    {"takes", "TIME", 0, 1, false, check_duration, 1},
    {"max-launches", "N", 0, 1, false, check_limit, 1},
    {"max-cycles", "N", 0, 1, false, check_limit, 1},
    {"time-kernels", "LIST", 0, 1, false, check_selection, 1},
    {"status", "N", 0, 1, false, check_status, 1},
    {"expect", "'PATTERN'", 0, 1, true, check_pattern, 1},
    {"reject", "'PATTERN'", 0, 1, true, check_pattern, 1},
    {"compare", "OUTPUT REFERENCE", 2, 2, true, NULL, 0},
    {"tolerance", "RELATIVE [ABSOLUTE]", 0, 2, false, check_tolerance, 2},
    {"d2h-hash", "HASH", 0, 1, false, check_hash, 1},
    {"usual-d2h-hash", "HASH", 0, 1, false, check_hash, 1},
};

struct parser {
    json_t *workloads;
    json_t *defaults;
    json_t *forms, *form; // of the workload being read; above the first, NULL and the defaults
    unsigned line, key_lines[COUNT_OF(suite_keys)]; // where this form set each key
};

// Splits as a shell would, but with no expansion, and a backslash is an ordinary letter.
static bool split_words(const char *text, json_t *words, struct error *error) {
    for (text += strspn(text, " \t"); *text && *text != '#'; text += strspn(text, " \t")) {
        text_buffer word = {0};
        char quote = 0;
        if (strchr("<>|&;", *text) || strncmp(text, "2>", 2) == 0)
            return fail(error,
                        "no shell reads this line; quote '%.2s' if it is a word, or start "
                        "a comment with #",
                        text);
        if (strncmp(text, "“", 3) == 0 || strncmp(text, "‘", 3) == 0)
            return fail(error, "use straight quotation marks");
        for (; *text && (quote || !strchr(" \t", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = quote ? 0 : *text;
            else
                append_bytes(&word, text, 1);
        }
        append_bytes(&word, "", 1);
        int problem = json_array_append_new(words, json_string(word.items));
        ARRAY_FREE(word);
        if (quote)
            return fail(error, "the quotation mark is not closed");
        if (problem)
            return fail(error, "this is not UTF-8; save the file as UTF-8 text");
    }
    return true;
}

static const struct suite_key *find_key(char *name, struct error *error) {
    lower_case(name);
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    struct suggestion suggestion = {.wrong = name};
    for (const struct suite_key *key = suite_keys; key < suite_keys + COUNT_OF(suite_keys); key++) {
        if (strcmp(name, key->name) == 0)
            return key;
        suggestion_consider(&suggestion, key->name);
    }
    fail(error, "unknown key '%s'; %sdocs/studies.md lists the keys", name,
         suggestion_text(&suggestion));
    return NULL;
}

static bool check_words(const struct suite_key *key, const json_t *words, struct error *error) {
    size_t count = json_array_size(words);
    if (count > key->most_words || (count < key->least_words && (count || !key->repeats)))
        return fail(error, "expected %s = %s; quote a word that has spaces", key->name, key->form);
    for (size_t index = 0; index < MIN(count, key->checked_words); index++)
        if (!key->check(json_string_value(json_array_get(words, index)), error))
            return fail_within(error, "%s", key->name);
    return true;
}

static bool take_key(struct parser *parser, char *name, const char *value, struct error *error) {
    const struct suite_key *key = find_key(name, error);
    json_auto_t *words = json_array();
    if (!key || !split_words(value, words, error) || !check_words(key, words, error))
        return false;
    unsigned *earlier_line = &parser->key_lines[key - suite_keys];
    if (*earlier_line && !key->repeats)
        return json_equal(words, workload_words(parser->form, key->name)) ||
               fail(error, "%s has another value on line %u; remove one", key->name, *earlier_line);
    // What the form inherited is replaced, not added to.
    if (!*earlier_line)
        json_object_set_new(parser->form, key->name, json_array());
    *earlier_line = parser->line;
    if (json_array_size(words))
        json_array_append(json_object_get(parser->form, key->name), words);
    return true;
}

static void begin_form(struct parser *parser, json_t *inherited) {
    parser->form = json_copy(inherited);
    json_array_append_new(parser->forms, parser->form);
    memset(parser->key_lines, 0, sizeof parser->key_lines);
}

static bool begin_workload(struct parser *parser, char *line, struct error *error) {
    char *name = trim(strsep(&line, "]"));
    if (!line || !strchr("#", *trim(line)) || !*name)
        return fail(error, "expected [name] alone on its line");
    if (!is_printable_utf8(name) || strlen(name) > MAX_NAME_BYTES || strchr(name, ','))
        return fail(error, "a workload's name is up to %d bytes of UTF-8, with no comma or tab",
                    MAX_NAME_BYTES);
    if (json_object_get(parser->workloads, name))
        return fail(error, "there is already a workload [%s]; rename one", name);
    parser->forms = json_array();
    json_object_set_new(parser->workloads, name, parser->forms);
    begin_form(parser, parser->defaults);
    if (!workload_words(parser->form, "program"))
        json_object_set_new(parser->form, "program", json_pack("[[s]]", name));
    return true;
}

static bool take_line(struct parser *parser, char *line, struct error *error) {
    if (strchr("#;", *line)) // which also matches an empty line
        return true;
    if (*line == '[')
        return begin_workload(parser, line + 1, error);
    char *separator = line + strcspn(line, "=#");
    bool has_value = *separator == '=';
    *separator = '\0';
    if (has_value)
        return take_key(parser, trim(line), separator + 1, error);
    if (!parser->forms || strcasecmp(trim(line), "otherwise") != 0)
        return fail(error, "expected 'key = value' or '[workload]'; comments start with #");
    begin_form(parser, parser->form);
    return true;
}

static bool parse(struct suite *suite, char *text, const char *source, struct error *error) {
    json_auto_t *defaults = json_object();
    struct parser parser = {.workloads = suite->workloads, .defaults = defaults, .form = defaults};
    while (text) {
        parser.line++;
        if (!take_line(&parser, trim(strsep(&text, "\n")), error))
            return fail_within(error, "%s:%u", source, parser.line);
    }
    return parser.forms || fail(error, "%s has no workload; start one with [name]", source);
}

bool suite_load(struct suite *suite, const char *name, struct error *error) {
    *suite = (struct suite){.workloads = json_object()};
    struct suggestion suggestion = {.wrong = name};
    struct stat status;
    bool is_file = stat(name, &status) == 0 && !S_ISDIR(status.st_mode);
    for (size_t index = 0; index < COUNT_OF(built_in_suites); index++) {
        const struct preset *built_in = &built_in_suites[index];
        suggestion_consider(&suggestion, built_in->name);
        if (strcasecmp(name, built_in->name) != 0)
            continue;
        if (is_file)
            notify("using the built-in suite %s; for the file, say ./%s", built_in->name, name);
        suite->name = copy_text(built_in->name);
        suite->origin = realpath("/proc/self/exe", NULL);
        suite->is_built_in = true;
        SCOPED_TEXT *text = copy_text(built_in->text);
        return parse(suite, text, name, error);
    }
    if (!is_file)
        return fail(error,
                    "%s is neither a file nor a built-in suite; %s`warpmill suite --help` "
                    "lists those",
                    name, suggestion_text(&suggestion));
    suite->name = file_stem(name);
    suite->origin = copy_text(name);
    SCOPED_TEXT *text = read_text_file(name, error);
    return text && parse(suite, text, name, error);
}

void suite_free(struct suite *suite) {
    free(suite->name);
    free(suite->origin);
    json_decref(suite->workloads);
}

void print_built_in_suites(void) {
    for (size_t index = 0; index < COUNT_OF(built_in_suites); index++) {
        const char *summary = built_in_suites[index].text + strlen("# ");
        printf("  %-22s %.*s\n", built_in_suites[index].name, (int)strcspn(summary, "\n"), summary);
    }
}

json_t *workload_words(const json_t *workload, const char *key) {
    return json_array_get(json_object_get(workload, key), 0);
}

const char *workload_word(const json_t *workload, const char *key, const char *otherwise) {
    const char *word = json_string_value(json_array_get(workload_words(workload, key), 0));
    return word ? word : otherwise;
}

double workload_number(const json_t *workload, const char *key, double otherwise) {
    double number;
    const char *word = workload_word(workload, key, "");
    return parse_duration(word, &number, &(struct error){0}) ? number : otherwise;
}
