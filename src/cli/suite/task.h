// One run of a study, done by a process of its own that knows only the run's folder.
//
// The folder holds JOB_FILE and GPU_FILE. The job has `program`, `bin` and `data` (absolute paths),
// `workload` (suite_file.h), `flags` for `warpmill run`, `time_limit_seconds` and `fingerprint`.
// The task writes RESULT_FILE last, and not at all if it is interrupted.
#pragma once

#include "cli/suite/suite_file.h"

#include <signal.h>

enum { STUDY_SCHEMA = 1 };

#define JOB_FILE "job.json"
#define GPU_FILE "gpu.ini"
#define RESULT_FILE "result.json"
#define STATS_FILE "stats.json"
#define STDOUT_FILE "stdout.txt"
#define STDERR_FILE "stderr.txt"
#define D2H_FILE "d2h.bin"

#define BIN_MARK "{bin}"
#define DATA_MARK "{data}"
// For the caller to free.
char *expand_marks(const char *word, const char *bin, const char *data);

// Does the job, and returns the process's exit status. It needs block_task_signals().
int task_run(const char *folder, unsigned threads);

// A result that has only a status and a reason.
json_t *make_result(const char *status, const char *reason);
bool result_is(const json_t *result, const char *status);
bool result_succeeded(const json_t *result);

// supervise.c

// Blocks SIGCHLD and the signals that ask a process to stop, for await_signal().
void block_task_signals(void);
// Returns a signal that asks this process to stop, or 0 when a child ends or the time is up.
int await_signal(double seconds);

struct ending {
    int wait_status;
    bool timed_out, interrupted;
    double seconds;
};

// Calls `become` in a child, and waits for it. Nothing that the child starts outlives the call; if
// this process is killed, the child's process group dies with it.
bool supervise(void (*become)(void *context), void *context, double limit_seconds,
               struct ending *ending, struct error *error);

// run_statistics.c. Adds `totals`, `kernels` (sums by name) and any `stopped_by` and
// `faulted_kernel` to the result. False if the statistics are missing or not whole.
bool read_run_statistics(json_t *result);

// checks.c. Both take the workload with its marks expanded.
bool workload_has_checks(const json_t *workload);
// `work` is where the program ran.
bool check_result(const json_t *workload, const char *work, struct error *error);
// Whether the run's device-to-host copies have that hash.
bool check_copies(const char *expected, struct error *error);
