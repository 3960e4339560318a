#include "cli/suite/task.h"

#include "base/bits.h"
#include "config/settings.h"
#include "stats/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_QUOTED_BYTES = 400 };

// The task's working directory is the run's folder.
struct task {
    json_t *job;
    json_t *workload; // with its marks expanded
    char *work, *up;  // the way to where the program runs, and back
    unsigned threads;
};

json_t *make_result(const char *status, const char *reason) {
    return json_pack("{s:s, s:o}", "status", status, "reason", printable_string(reason));
}

bool result_is(const json_t *result, const char *status) {
    return strcmp(text_member(result, "status"), status) == 0;
}

bool result_succeeded(const json_t *result) {
    return result_is(result, "ok") || result_is(result, "limited");
}

static bool skip(const char **text, const char *prefix) {
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

char *expand_marks(const char *word, const char *bin, const char *data) {
    text_buffer text = {0};
    while (*word) {
        if (skip(&word, BIN_MARK))
            append(&text, bin);
        else if (skip(&word, DATA_MARK))
            append(&text, data);
        else
            append_bytes(&text, word++, 1);
    }
    append_bytes(&text, "", 1);
    return text.items;
}

static char *repeat(const char *part, unsigned count) {
    char *text = allocate(count * strlen(part) + 1, 1), *end = text;
    while (count--)
        end = stpcpy(end, part);
    return text;
}

// The program reaches its data through a link, by a path that is the same wherever the data is.
static bool expand_workload(struct task *task, struct error *error) {
    SCOPED_TEXT *link = format_text("%sdata", task->up);
    bool uses_data = false;
    const char *key;
    json_t *lines;
    json_object_foreach (task->workload, key, lines)
        FOR_EACH_ITEM (line, lines)
            FOR_EACH_ITEM (word, line) {
                uses_data |= strstr(json_string_value(word), DATA_MARK) != NULL;
                SCOPED_TEXT *text =
                    expand_marks(json_string_value(word), text_member(task->job, "bin"), link);
                json_string_set(word, text);
            }
    return !uses_data || symlink(text_member(task->job, "data"), "data") == 0 ||
           fail(error, "cannot link to the data: %s", strerror(errno));
}

static bool write_small_files(const struct task *task, struct error *error) {
    FOR_EACH_ITEM (words, json_object_get(task->workload, "write")) {
        text_buffer text = {0};
        FOR_EACH_ITEM (word, words)
            if (word_index > 0)
                append_format(&text, "%s\n", json_string_value(word));
        bool written = write_file(task->work, json_string_value(json_array_get(words, 0)),
                                  text.items, text.count, error);
        ARRAY_FREE(text);
        if (!written)
            return false;
    }
    return true;
}

static void redirect(int stream, const char *path, int flags) {
    int file = open(path, flags, 0666);
    if (file < 0 || dup2(file, stream) < 0)
        fatal("cannot open %s: %s", path, strerror(errno));
    if (file != stream)
        close(file);
}

static void set_environment(const struct task *task) {
    // The job has the settings; Slurm may pass on others.
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        const char *value =
            json_string_value(json_object_get(json_object_get(task->job, "flags"), row->flag));
        if (row == &setting_table[SETTING_ROW_stats_path])
            value = STATS_FILE;
        if (row == &setting_table[SETTING_ROW_gpu])
            value = GPU_FILE;
        bool is_path = row->kind == SETTING_OUTPUT || row == &setting_table[SETTING_ROW_gpu];
        unsetenv(row->variable);
        if (value)
            putenv(format_text("%s=%s%s", row->variable, is_path ? task->up : "", value));
    }
    unsetenv("PTX_SIM_MODE_FUNC");
    FOR_EACH_ITEM (line, json_object_get(task->workload, "env"))
        FOR_EACH_ITEM (word, line)
            putenv((char *)json_string_value(word));
}

static void become_run(void *context) {
    const struct task *task = context;
    redirect(STDERR_FILENO, STDERR_FILE, O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDOUT_FILENO, STDOUT_FILE, O_WRONLY | O_CREAT | O_TRUNC);
    if (chdir(task->work) != 0)
        fatal("cannot enter %s: %s", task->work, strerror(errno));
    redirect(STDIN_FILENO, workload_word(task->workload, "stdin", "/dev/null"), O_RDONLY);
    set_environment(task);
    const char *start[] = {"warpmill", "run",
                           "--quiet",  format_text("--threads=%u", task->threads),
                           "--",       text_member(task->job, "program")};
    json_t *words = workload_words(task->workload, "arguments");
    const char **arguments = allocate(COUNT_OF(start) + json_array_size(words) + 1, sizeof(char *));
    memcpy(arguments, start, sizeof start);
    FOR_EACH_ITEM (word, words)
        arguments[COUNT_OF(start) + word_index] = json_string_value(word);
    execv("/proc/self/exe", (char **)arguments);
    fatal("cannot start `warpmill run`: %s", strerror(errno));
}

// Warpmill's last message, or else the program's last line of standard error.
static char *last_complaint(void) {
    FILE *file = fopen(STDERR_FILE, "re");
    SCOPED_TEXT *line = NULL;
    char *complaint = copy_text("");
    bool from_warpmill = false;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        const char *text = line;
        bool is_ours = skip(&text, "warpmill: ");
        if (*text == '\n' || (from_warpmill && !is_ours))
            continue;
        from_warpmill = is_ours;
        free(complaint);
        complaint = format_text(": %.*s", (int)MIN(strcspn(text, "\n"), MAX_QUOTED_BYTES), text);
    }
    if (file)
        fclose(file);
    return complaint;
}

// Whether the program ran to its end, or to the limit, and its statistics can be believed.
static bool check_ending(const struct task *task, int wait_status, json_t *figures,
                         struct error *error) {
    SCOPED_TEXT *complaint = last_complaint();
    if (WIFSIGNALED(wait_status))
        return fail(error, "ended by SIG%s%s", sigabbrev_np(WTERMSIG(wait_status)), complaint);
    bool has_statistics = read_run_statistics(figures);
    const char *limit = text_member(figures, "stopped_by");
    bool limited = json_object_get(json_object_get(task->job, "flags"), limit);
    if (!limited && WEXITSTATUS(wait_status) != workload_number(task->workload, "status", 0))
        return fail(error, "exit status %d%s", WEXITSTATUS(wait_status), complaint);
    if (*limit && !limited)
        return fail(error, "stopped by --%s, which the study did not ask for", limit);
    if (!has_statistics || !number_member(json_object_get(figures, "totals"), "launches"))
        return fail(error, "it left no statistics of a launch%s", complaint);
    if (file_exists(".", "stats.2.json") || file_exists(".", "stats.2.json.partial"))
        return fail(error, "several processes used the GPU; make each a workload of its own");
    // The cycle limit cuts launches short in the same way.
    if (*text_member(figures, "faulted_kernel") && strcmp(limit, "max-cycles") != 0)
        return fail(error, "%s faulted%s", text_member(figures, "faulted_kernel"), complaint);
    return true;
}

// Another build of the program may rightly give other bits, so a difference only earns a remark.
static bool has_usual_result(const struct task *task, json_t *result) {
    struct error error;
    const char *hash = workload_word(task->workload, "usual-d2h-hash", NULL);
    if (!hash || !result_is(result, "ok"))
        return false;
    if (check_copies(hash, &error))
        return true;
    SCOPED_TEXT *remark = format_text(
        "not the usual result: %s; other compiler flags or seeds can cause that", error.message);
    json_object_set_new(result, "reason", printable_string(remark));
    return false;
}

static json_t *judge(const struct task *task, const struct ending *ending) {
    struct error error;
    if (ending->timed_out) {
        fail(&error, "not done in %g s; raise --time-limit",
             number_member(task->job, "time_limit_seconds"));
        return make_result("timeout", error.message);
    }
    json_auto_t *figures = json_object();
    if (!check_ending(task, ending->wait_status, figures, &error))
        return make_result("failed", error.message);
    const char *limit = text_member(figures, "stopped_by");
    bool checked = !*limit && workload_has_checks(task->workload);
    SCOPED_TEXT *reason = format_text("%s%s", *limit ? "stopped by --" : "", limit);
    json_t *result = checked && !check_result(task->workload, task->work, &error)
                         ? make_result("wrong", error.message)
                         : make_result(*limit ? "limited" : "ok", reason);
    checked |= has_usual_result(task, result);
    json_object_set_new(result, "checked", json_boolean(checked));
    if (result_succeeded(result))
        json_object_update(result, figures);
    return result;
}

// Such an ending says nothing about the workload.
static bool was_killed(const struct ending *ending) {
    int number = WIFSIGNALED(ending->wait_status) ? WTERMSIG(ending->wait_status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static bool do_task(struct task *task, struct error *error) {
    struct ending ending;
    double limit = number_member(task->job, "time_limit_seconds");
    if (!make_folders(task->work, error) || !expand_workload(task, error) ||
        !write_small_files(task, error) || !supervise(become_run, task, limit, &ending, error))
        return false;
    if (ending.interrupted)
        return true;
    json_auto_t *result = judge(task, &ending);
    json_object_update_new(
        result, json_pack("{s:i, s:s, s:b, s:f, s:i, s:f}", "schema", STUDY_SCHEMA, "fingerprint",
                          text_member(task->job, "fingerprint"), "killed", was_killed(&ending),
                          "time_limit_seconds", limit, "threads", task->threads, "wall_seconds",
                          round(ending.seconds * 1e3) / 1e3));
    return write_json(".", RESULT_FILE, result, error);
}

int task_run(const char *folder, unsigned threads) {
    json_auto_t *job = chdir(folder) == 0 ? read_json(".", JOB_FILE) : NULL;
    if (number_member(job, "schema") != STUDY_SCHEMA)
        fatal("%s is not the folder of a run; under Slurm, every node must see it", folder);
    if (file_exists(".", "work"))
        fatal("the run in %s was started before; repeat the study's command instead", folder);
    json_t *workload = json_object_get(job, "workload");
    unsigned depth = (unsigned)workload_number(workload, "depth", 1);
    SCOPED_TEXT *work = repeat("work/", depth);
    SCOPED_TEXT *up = repeat("../", depth);
    struct error error;
    if (!do_task(&(struct task){job, workload, work, up, threads}, &error))
        fatal("%s: %s", folder, error.message);
    return 0;
}
