#include "cli/timed_run.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void show_output(FILE *output) {
    rewind(output);
    for (int byte; (byte = getc(output)) != EOF;)
        fputc(byte, stderr);
}

static bool spawn_and_wait(char **arguments, double *seconds, struct error *error) {
    FILE *output = tmpfile();
    if (!output)
        return fail(error, "cannot make a temporary file: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDERR_FILENO);
    pid_t child;
    int status = 0;
    double started = host_seconds();
    int failure = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ);
    if (!failure)
        waitpid(child, &status, 0);
    *seconds = host_seconds() - started;
    posix_spawn_file_actions_destroy(&actions);
    if (status)
        show_output(output);
    fclose(output);
    if (failure)
        return fail(error, "cannot start a run: %s", strerror(failure));
    return !status || fail(error, "the program did not succeed; its output is above");
}

static double host_number(const json_t *host, const char *name) {
    return json_number_value(json_object_get(host, name));
}

static void read_host(const json_t *host, struct timed_run *run) {
    run->seconds -= host_number(host, "replay_seconds");
    run->part_seconds[PART_program] = run->seconds;
#define PART(name, heading) \
    run->part_seconds[PART_##name] = host_number(host, #name "_seconds"); \
    run->part_seconds[PART_program] -= run->part_seconds[PART_##name];
    HOST_PARTS(PART)
#undef PART
    size_t index;
    json_t *projection;
    json_array_foreach(json_object_get(host, "projections"), index, projection)
        run->projections[index] = (struct projection){host_number(projection, "saved_seconds"),
                                                      (uint64_t)host_number(projection, "barriers"),
                                                      (uint64_t)host_number(projection, "gates")};
}

// The file may hold a million launches, so only its last two members are parsed.
static bool read_statistics(FILE *file, struct timed_run *run) {
    static const char totals_start[] = " \"totals\": ", host_start[] = " \"host\": ";
    text_buffer tail = {0};
    bool in_tail = false, in_host = false;
    char *line = NULL;
    append(&tail, "{");
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        in_tail |= strncmp(line, totals_start, sizeof totals_start - 1) == 0;
        in_host |= strncmp(line, host_start, sizeof host_start - 1) == 0;
        if (!in_host)
            run->statistics_hash = hash_bytes(run->statistics_hash, line, strlen(line));
        if (in_tail)
            append(&tail, line);
    }
    json_t *members = json_loadb(tail.items, tail.count, 0, NULL);
    read_host(json_object_get(members, "host"), run);
    run->ptx_warp_instructions = json_integer_value(
        json_object_get(json_object_get(members, "totals"), "ptx_warp_instructions"));
    json_decref(members);
    free(line);
    ARRAY_FREE(tail);
    return members;
}

static char *project_flag(const struct thread_counts *projected) {
    text_buffer flag = {0};
    append(&flag, projected ? "--project=" : "--host-time");
    for (unsigned index = 0; projected && index < projected->count; index++)
        append_format(&flag, "%u,", projected->threads[index]);
    append_bytes(&flag, "", 1);
    return flag.items;
}

bool time_run(char **command, unsigned threads, unsigned memory_threads,
              const struct thread_counts *projected, struct timed_run *run, struct error *error) {
    *run = (struct timed_run){0};
    const char *temporary = getenv("TMPDIR");
    char *folder =
        format_text("%s/warpmill-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
    if (!mkdtemp(folder)) {
        fail(error, "cannot make %s: %s; set TMPDIR", folder, strerror(errno));
        free(folder);
        return false;
    }
    char *path = format_text("%s/stats.json", folder);
    char *flags[] = {format_text("--threads=%u", threads),
                     format_text("--mem-threads=%u", memory_threads),
                     format_text("--stats=%s", path), project_flag(projected)};
    char *start[] = {"warpmill", "run", "--quiet", flags[0], flags[1], flags[2], flags[3], "--"};
    size_t words = 0;
    while (command[words])
        words++;
    char **arguments = allocate(COUNT_OF(start) + words + 1, sizeof(char *));
    memcpy(arguments, start, sizeof start);
    memcpy(arguments + COUNT_OF(start), command, words * sizeof(char *));

    bool succeeded = spawn_and_wait(arguments, &run->seconds, error);
    FILE *file = succeeded ? fopen(path, "r") : NULL;
    if (succeeded && !(file && read_statistics(file, run)))
        succeeded = fail(error, "the program left no statistics; does it use the GPU?");
    if (file)
        fclose(file);
    unlink(path);
    if (rmdir(folder) != 0 && succeeded)
        succeeded =
            fail(error, "several processes used the GPU (see %s); scale one at a time", folder);
    for (size_t index = 0; index < COUNT_OF(flags); index++)
        free(flags[index]);
    free(arguments);
    free(path);
    free(folder);
    return succeeded;
}
