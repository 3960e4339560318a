// What a study tells its user while it runs, and at its end.
#include "base/bits.h"
#include "base/clock.h"
#include "cli/suite/study.h"
#include "cli/suite/task.h"

#include <unistd.h>

void study_end_run(struct study *study, struct study_run *run, json_t *result) {
    run->result = result;
    study->ended_runs++;
    study->tables_are_stale = true;
    workload_learn_time(run->workload, result);
    if (study->options.quiet)
        return;
    unsigned threads = (unsigned)number_member(result, "threads");
    SCOPED_TEXT *cost =
        format_text(" in %.1f s on %u thread%s", number_member(result, "wall_seconds"), threads,
                    threads == 1 ? "" : "s");
    notify("[%zu/%zu] %s on %s: %s%s", study->ended_runs, study->runs.count, run->workload->name,
           run->config->name, text_member(result, "status"), threads ? cost : "");
}

static bool has_live_line(const struct study *study) {
    const char *terminal = getenv("TERM");
    return !study->options.quiet && isatty(STDERR_FILENO) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

// A large study's tables take a while to write, so they get a bounded share of the time.
static void refresh_tables(struct study *study) {
    enum { PAUSE_PER_WRITING_SECOND = 50 };
    double start = host_seconds();
    if (!study->tables_are_stale || start < study->next_tables_seconds)
        return;
    struct error error; // the last writing reports a lasting problem
    study->tables_are_stale = !study_write_tables(study, &error);
    study->next_tables_seconds = start + PAUSE_PER_WRITING_SECOND * (host_seconds() - start);
}

void study_wait(struct study *study, size_t running, double seconds) {
    refresh_tables(study);
    if (has_live_line(study)) {
        long elapsed = (long)(host_seconds() - study->start_seconds);
        fprintf(stderr, ERASE_LINE "%zu of %zu runs ended, %zu under way, %ld:%02ld:%02ld ",
                study->ended_runs, study->runs.count, running, elapsed / 3600, elapsed / 60 % 60,
                elapsed % 60);
    }
    study->stop_signal = await_signal(seconds);
}

size_t study_summarise(const struct study *study) {
    size_t succeeded = 0, failed = 0;
    ARRAY_FOR_EACH (run, study->runs) {
        succeeded += result_succeeded(run->result);
        failed += run->result && !result_succeeded(run->result);
        const char *reason = text_member(run->result, "reason");
        if (*reason && !result_is(run->result, "limited"))
            notify("%s on %s: %s: %s", run->workload->name, run->config->name,
                   text_member(run->result, "status"), reason);
    }
    size_t unfinished = study->runs.count - study->ended_runs;
    if (unfinished)
        notify("stopped with %zu of %zu runs unfinished; the same command resumes", unfinished,
               study->runs.count);
    else if (failed || !study->options.quiet)
        notify("%zu of %zu runs succeeded%s; the results are in %s", succeeded, study->runs.count,
               failed ? " (--retry repeats the others)" : "", study->options.out);
    return study->runs.count - succeeded;
}
