// From a suite and configs to runs: finds each workload's files, and gives each run a job whose
// fingerprint changes with anything that could change its result.
#include "base/bits.h"
#include "cli/process.h"
#include "cli/suite/study.h"
#include "cli/suite/task.h"
#include "config/text.h"
#include "stats/buffer.h"
#include "stats/output.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

enum { DEFAULT_TIME_LIMIT_SECONDS = 24 * 3600, MAX_FOLDER_NAME_BYTES = 160 };

// The keys whose words may name files.
static const char *const path_keys[] = {"arguments", "inputs", "stdin", "env", "write", "compare"};
// Those that cannot change a result, or whose effect is covered otherwise.
static const char *const unhashed_keys[] = {"bin", "data", "program", "time-limit", "takes"};
// Those that are flags of `warpmill run`.
static const char *const flag_keys[] = {"max-launches", "max-cycles", "time-kernels"};

static char *find_folder(const struct study *study, const json_t *form, const char *key,
                         const char *option) {
    // A built-in suite has no folder of its own.
    const char *word = workload_word(form, key, study->suite.is_built_in ? NULL : ".");
    SCOPED_TEXT *path =
        option || !word ? copy_text(option ? option : ".") : path_beside(study->suite.origin, word);
    char *real = realpath(path, NULL);
    return real ? real : absolute_path(path);
}

// Returns its path, for the caller to free.
static char *find_workload_program(const json_t *form, const char *bin, struct error *error) {
    FOR_EACH_ITEM (item, workload_words(form, "program")) {
        const char *name = json_string_value(item);
        SCOPED_TEXT *path = *name == '/' ? copy_text(name) : format_text("%s/%s", bin, name);
        struct stat status;
        if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
            return find_program(path, error);
    }
    fail(error, "there is no program %s in %s", workload_word(form, "program", ""), bin);
    return NULL;
}

// A word reads a file if it holds {data} or {bin}, or is the absolute path of one.
static bool hash_word(uint64_t *hash, const char *key, const char *word, const char *bin,
                      const char *data, struct error *error) {
    const char *in_data = strstr(word, DATA_MARK),
               *marked = in_data ? in_data : strstr(word, BIN_MARK);
    SCOPED_TEXT *path = expand_marks(marked ? marked : word, bin, data);
    struct stat status;
    bool is_input = strcmp(key, "inputs") == 0;
    if (is_input && *path != '/')
        return fail(
            error, "the input %s must be absolute, or start with " DATA_MARK " or " BIN_MARK, word);
    if (marked || is_input || (*path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode)))
        return hash_path(hash, path, error);
    return true;
}

static uint64_t hash_json(uint64_t hash, const json_t *value) {
    SCOPED_TEXT *text = json_dumps(value, JSON_SORT_KEYS);
    return hash_text(hash, text);
}

static bool hash_form(uint64_t *hash, json_t *form, const char *bin, const char *data,
                      struct error *error) {
    json_auto_t *hashed = json_copy(form);
    for (size_t index = 0; index < COUNT_OF(unhashed_keys); index++)
        json_object_del(hashed, unhashed_keys[index]);
    *hash = hash_json(*hash, hashed);
    for (const char *const *key = path_keys; key < path_keys + COUNT_OF(path_keys); key++)
        FOR_EACH_ITEM (line, json_object_get(form, *key))
            FOR_EACH_ITEM (word, line)
                if (!hash_word(hash, *key, json_string_value(word), bin, data, error))
                    return false;
    return true;
}

static json_t *form_flags(const struct study *study, const json_t *form) {
    json_t *flags = json_copy(study->options.flags);
    for (const char *const *key = flag_keys; key < flag_keys + COUNT_OF(flag_keys); key++)
        if (workload_words(form, *key) && !json_object_get(flags, *key))
            json_object_set_new(flags, *key, json_string(workload_word(form, *key, "")));
    if (workload_words(form, "d2h-hash") || workload_words(form, "usual-d2h-hash"))
        json_object_set_new(flags, "dump-d2h", json_string(D2H_FILE));
    return flags;
}

static bool plan_form(const struct study *study, struct study_workload *workload, json_t *form,
                      struct error *error) {
    SCOPED_TEXT *bin = find_folder(study, form, "bin", study->options.bin);
    SCOPED_TEXT *data = find_folder(study, form, "data", study->options.data);
    SCOPED_TEXT *program = find_workload_program(form, bin, error);
    workload->hash = HASH_START;
    if (!program || !hash_form(&workload->hash, form, bin, data, error) ||
        !hash_path(&workload->hash, program, error))
        return false;
    double limit = study->options.time_limit_seconds;
    workload->core_seconds = workload_number(form, "takes", 0);
    workload->job = json_pack(
        "{s:i, s:s, s:s, s:s, s:O, s:o, s:f}", "schema", STUDY_SCHEMA, "program", program, "bin",
        bin, "data", data, "workload", form, "flags", form_flags(study, form), "time_limit_seconds",
        limit ? limit : workload_number(form, "time-limit", DEFAULT_TIME_LIMIT_SECONDS));
    return workload->job || fail(error, "%s or %s is not UTF-8; rename it", bin, data);
}

static void add_workload(struct study *study, const char *name, const json_t *forms) {
    struct study_workload *workload = ARRAY_ADD(study->workloads);
    *workload = (struct study_workload){.name = name};
    FOR_EACH_ITEM (form, forms)
        if (plan_form(study, workload, form, form_index ? &(struct error){0} : &workload->problem))
            return;
}

// Adds to `chosen` the names that match one of the comma-separated patterns.
static bool choose(const struct study *study, const char *patterns, json_t *chosen,
                   struct error *error) {
    SCOPED_TEXT *copy = copy_text(patterns);
    for (char *rest = copy; rest;) {
        struct suggestion suggestion = {.wrong = trim(strsep(&rest, ","))};
        bool found = false;
        const char *name;
        json_t *forms;
        json_object_foreach (study->suite.workloads, name, forms) {
            suggestion_consider(&suggestion, name);
            if (fnmatch(suggestion.wrong, name, FNM_CASEFOLD) == 0)
                found = json_object_set(chosen, name, forms) == 0;
        }
        if (!found)
            return fail(error, "--only: %s has no workload '%s'; %s--dry-run lists them",
                        study->suite.name, suggestion.wrong, suggestion_text(&suggestion));
    }
    return true;
}

static bool plan_workloads(struct study *study, struct error *error) {
    json_auto_t *chosen = json_object();
    ARRAY_FOR_EACH (patterns, study->options.only)
        if (!choose(study, *patterns, chosen, error))
            return false;
    const char *name;
    json_t *forms;
    json_object_foreach (study->suite.workloads, name, forms)
        if (!study->options.only.count || json_object_get(chosen, name))
            add_workload(study, name, forms);
    ARRAY_FOR_EACH (workload, study->workloads)
        if (workload->job || study->options.dry_run)
            return true;
    return fail(error, "no workload can run: %s; say where the files are with --bin and --data%s",
                study->workloads.items[0].problem.message,
                strcmp(study->suite.name, "perf") == 0 ? ", or run `make workloads`" : "");
}

// Different names give different folders, and none leads out of the study.
static char *folder_name(const char *name) {
    text_buffer text = {0};
    for (const unsigned char *letter = (const unsigned char *)name; *letter; letter++) {
        bool plain =
            isalnum(*letter) || strchr("_+", *letter) || (text.count && strchr(".,=-", *letter));
        append_format(&text, plain ? "%c" : "%%%02X", *letter);
    }
    if (text.count > MAX_FOLDER_NAME_BYTES) {
        text.count = MAX_FOLDER_NAME_BYTES;
        append_format(&text, "~%016" PRIx64, hash_text(HASH_START, name));
    }
    append_bytes(&text, "", 1);
    return text.items;
}

static json_t *make_job(const struct study_run *run, uint64_t simulator_hash) {
    json_t *job = json_copy(run->workload->job), *flags = json_copy(json_object_get(job, "flags"));
    if (run->config->functional && !json_object_get(flags, "mode"))
        json_object_set_new(flags, "mode", json_string("functional"));
    json_object_set_new(job, "flags", flags);
    uint64_t hash = hash_bytes(simulator_hash, &run->workload->hash, sizeof run->workload->hash);
    hash = hash_json(hash_text(hash, run->config->ini), flags);
    json_object_set_new(job, "fingerprint", json_sprintf("%016" PRIx64, hash));
    return job;
}

static bool hash_simulator(uint64_t *hash, struct error *error) {
    SCOPED_TEXT *folder = library_folder();
    SCOPED_TEXT *cuda = format_text("%s/libcudart.so", folder);
    SCOPED_TEXT *opencl = format_text("%s/libwarpmill-opencl.so", folder);
    return (hash_path(hash, cuda, error) && hash_path(hash, opencl, error)) ||
           fail_within(error, "run `make`, and keep bin/ and lib/ side by side");
}

bool study_plan_runs(struct study *study, struct error *error) {
    uint64_t simulator_hash = HASH_START;
    if (!hash_simulator(&simulator_hash, error) || !plan_workloads(study, error))
        return false;
    study->path = absolute_path(study->options.out);
    ARRAY_FOR_EACH (workload, study->workloads)
        ARRAY_FOR_EACH (config, study->configs) {
            SCOPED_TEXT *outer = folder_name(config->name);
            SCOPED_TEXT *inner = folder_name(workload->name);
            struct study_run *run = ARRAY_ADD(study->runs);
            *run = (struct study_run){.workload = workload, .config = config};
            run->folder = format_text("runs/%s/%s", outer, inner);
            run->path = format_text("%s/%s", study->path, run->folder);
            run->job = workload->job ? make_job(run, simulator_hash) : NULL;
        }
    return true;
}

void study_free(struct study *study) {
    ARRAY_FOR_EACH (run, study->runs) {
        free(run->folder);
        free(run->path);
        json_decref(run->job);
        json_decref(run->result);
    }
    ARRAY_FOR_EACH (workload, study->workloads)
        json_decref(workload->job);
    ARRAY_FOR_EACH (config, study->configs) {
        free(config->name);
        free(config->gpu);
        free(config->ini);
        json_decref(config->sweep);
    }
    ARRAY_FREE(study->runs);
    ARRAY_FREE(study->workloads);
    ARRAY_FREE(study->configs);
    ARRAY_FREE(study->options.gpus);
    ARRAY_FREE(study->options.sweeps);
    ARRAY_FREE(study->options.only);
    ARRAY_FREE(study->options.sbatch);
    json_decref(study->options.flags);
    json_decref(study->swept_keys);
    free(study->path);
    suite_free(&study->suite);
}
