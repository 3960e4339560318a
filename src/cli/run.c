// `warpmill run`: checks the settings, puts them in the environment and starts the program.
#include "base/alloc.h"
#include "cli/commands.h"
#include "cli/process.h"
#include "config/load.h"
#include "config/settings.h"
#include "stats/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_help(void) {
    puts("Usage: warpmill run [OPTION]... [--] PROGRAM [ARGUMENT]...\n\n"
         "Runs a CUDA or OpenCL program, or a script that starts some, on a simulated GPU. Its\n"
         "input, output and exit status are its own; Warpmill writes to standard error.\n"
         "Each option has an environment twin, which also works under plain LD_PRELOAD.\n");
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++)
        printf("  --%s %-*s %s\n      %s\n", row->flag, 34 - (int)strlen(row->flag), row->argument,
               row->variable, row->summary);
    puts("\nExamples:\n"
         "  warpmill run --threads 2 --stats out.json -- ./pathfinder 100000 100 20\n"
         "  warpmill run --gpu a100 --set l2.size=20MiB -- ./matmul\n"
         "  warpmill run --gpu SM7_QV100/gpgpusim.config --gpgpusim-log - -- ./bfs graph.txt");
}

// The file that an OUTPUT setting names, or NULL.
static const char *output_path(const struct setting *setting) {
    const char *path = setting->kind == SETTING_OUTPUT ? getenv(setting->variable) : NULL;
    return path && *path && strcmp(path, "-") != 0 ? path : NULL;
}

// The program may change directory before it first calls CUDA.
static void export_absolute(const struct setting *setting, const char *path) {
    char *absolute = absolute_path(path);
    setenv(setting->variable, absolute, true);
    free(absolute);
}

static bool prepare_gpu(const struct settings *settings, struct error *error) {
    const struct setting *setting = &setting_table[SETTING_ROW_gpu];
    const char *name = settings->gpu ? settings->gpu : DEFAULT_PRESET;
    struct config config;
    struct load_notes notes; // the library reports them
    if (!config_load(name, &config, &notes, error) ||
        !config_assign(&config, settings->assignments, error))
        return false;
    if (preset_find(name))
        setenv(setting->variable, name, true);
    else
        export_absolute(setting, name);
    return true;
}

static bool prepare_outputs(struct error *error) {
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        const char *path = output_path(row);
        if (!path)
            continue;
        if (!output_check(path, error))
            return fail_within(error, "--%s", row->flag);
        export_absolute(row, path);
    }
    output_begin_run();
    return true;
}

// Without this, an earlier run's file could pass for this one's.
static void explain_missing_outputs(bool program_failed) {
    for (const struct setting *row = setting_table; row < setting_table + SETTING_COUNT; row++) {
        const char *path = output_path(row);
        if (!path || output_is_direct(path) || written_in_this_run(path))
            continue;
        char *partial = format_text("%s" PARTIAL_SUFFIX, path);
        char *early = format_text("%s" EARLY_SUFFIX, path);
        bool has_early = access(early, F_OK) == 0;
        if (output_is_claimed(partial))
            notify("another process is still writing %s", path);
        else if (written_in_this_run(partial))
            notify("the program ended abruptly; what had finished is in %s%s%s", partial,
                   has_early ? " and " : "", has_early ? early : "");
        else if (!program_failed) // it has then given a message of its own
            notify("%s was not written: the program never used the GPU", path);
        free(early);
        free(partial);
    }
}

int run_command(int count, char **arguments) {
    export_run_flags(count, arguments, true, print_help);
    if (optind == count)
        fatal("no program to run; use `warpmill run [OPTION]... -- PROGRAM [ARGUMENT]...`");
    struct error error;
    struct settings settings;
    int status;
    char *path = find_program(arguments[optind], &error);
    if (!path || !check_preloadable(path, &error) || !settings_read(&settings, &error) ||
        !prepare_gpu(&settings, &error) || !prepare_outputs(&error) || !preload_libraries(&error) ||
        !run_program(path, arguments + optind, &status, &error))
        fatal("%s", error.message);
    free(path);
    explain_missing_outputs(WIFEXITED(status) && WEXITSTATUS(status));
    exit_like(status);
}
