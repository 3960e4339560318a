// clang runs twice: to LLVM's text, which has the kernels' signatures, and from that to PTX.
#include "runtime/opencl/compiler.h"

#include "base/version.h"
#include "runtime/opencl/cache.h"
#include "runtime/opencl/options.h"
#include "runtime/opencl/signature.h"
#include "runtime/opencl/subprocess.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define REMEDY \
    "OpenCL C needs Debian's packages clang and libclc-N, where N is clang's version; if they " \
    "are elsewhere, set WARPMILL_CLANG and WARPMILL_LIBCLC"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char builtins[] =
#include "builtins.inc"
    ;

struct job {
    const struct source *source;
    const char *clang, *libclc;
    struct stat libclc_status;
    text_array options; // for reading OpenCL C
    bool optimise;
    bool unavailable;
    char *log;
};

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static void add_to_log(struct job *job, const char *text) {
    char *longer = format_text("%s%s", job->log, text);
    free(job->log);
    job->log = longer;
}

static void report_unavailable(struct job *job, const char *cause) {
    char *message = format_text("%s. " REMEDY, cause);
    notify("%s", message);
    add_to_log(job, message);
    job->unavailable = true;
    free(message);
}

static void add_words(text_array *arguments, const char *const *words) {
    for (; *words; words++)
        ARRAY_PUSH(*arguments, copy_text(*words));
}

// Returns what clang wrote, or NULL if it failed.
static char *run_clang(struct job *job, bool reads_opencl, const char *const *words,
                       const char *input) {
    text_array arguments = {0};
    add_words(&arguments, WORDS(job->clang, "--target=nvptx64--nvidiacl", "-march=sm_70",
                                "-fno-crash-diagnostics", "-x", reads_opencl ? "cl" : "ir"));
    for (size_t index = 0; reads_opencl && index < job->options.count; index++)
        add_words(&arguments, WORDS(job->options.items[index]));
    add_words(&arguments, words);
    add_words(&arguments, WORDS("-o", "-", "-"));
    ARRAY_PUSH(arguments, NULL);

    size_t input_count = 2 + job->source->header_count;
    const char **inputs = allocate(input_count, sizeof *inputs);
    inputs[0] = input;
    inputs[1] = builtins;
    for (size_t index = 2; index < input_count; index++)
        inputs[index] = job->source->header_texts[index - 2];
    struct subprocess clang = {arguments.items, inputs, input_count, NULL, NULL, false};
    struct error error;
    if (subprocess_run(&clang, &error))
        add_to_log(job, clang.errors);
    else
        report_unavailable(job, error.message);
    free(clang.errors);
    free(inputs);
    text_array_free(&arguments);
    if (clang.succeeded)
        return clang.output;
    free(clang.output);
    return NULL;
}

static void add_standard_options(struct job *job) {
    char *extensions = copy_text(DEVICE_EXTENSIONS), *names = extensions;
    add_words(&job->options, WORDS("-cl-std=CL1.2", "-D__OPENCL_VERSION__=120",
                                   "-D__IMAGE_SUPPORT__=1", "-Xclang", "-cl-ext=-all"));
    for (char *name; (name = strsep(&names, " "));) {
        add_words(&job->options, WORDS("-Xclang"));
        ARRAY_PUSH(job->options, format_text("-cl-ext=+%s", name));
    }
    free(extensions);
    // Of two headers with one name, OpenCL takes the first and clang the last.
    for (size_t index = job->source->header_count; index--;) {
        add_words(&job->options, WORDS("-I.", "-Xclang", "-remap-file", "-Xclang"));
        ARRAY_PUSH(job->options,
                   format_text("./%s;/dev/fd/%zu", job->source->header_names[index], index + 4));
    }
    // Programs expect an `inline` function to exist even where it is not inlined.
    if (!job->source->is_part)
        add_words(&job->options, WORDS("-fgnu89-inline"));
    if (job->source->with_lines)
        add_words(&job->options, WORDS("-gline-directives-only", "-fdebug-compilation-dir=."));
}

// Everything that the result depends on. The preprocessor supplies the included files and the
// compiler's version. NULL if it fails; compiling will then say why.
static char *make_key(struct job *job) {
    char *probe = format_text("%s\n\n__clang_version__\n", job->source->text);
    char *kept_log = copy_text(job->log);
    char *expanded = run_clang(job, true, WORDS("-E", "-dD", "-include", "/dev/fd/3"), probe);
    char *key = NULL;
    size_t bytes;
    FILE *out = expanded ? open_memstream(&key, &bytes) : NULL;
    if (out) {
        fprintf(out, WARPMILL_VERSION " %s\n%s %jd %jd\n", job->clang, job->libclc,
                (intmax_t)job->libclc_status.st_size, (intmax_t)job->libclc_status.st_mtime);
        ARRAY_FOR_EACH (option, job->options)
            fprintf(out, "%zu %s\n", strlen(*option), *option);
        fprintf(out, "%zu %s%s", strlen(probe), probe, expanded);
        fclose(out);
    }
    if (!job->unavailable)
        strcpy(job->log, kept_log); // it only grew
    free(kept_log);
    free(expanded);
    free(probe);
    return key;
}

// clang forbids inlining a kernel, but PTX cannot call one. Only kernels have this other attribute.
static void let_kernels_inline(char *code) {
    for (char *mark = code; (mark = strstr(mark, "\"uniform-work-group-size\"")); mark++) {
        char *line = memrchr(code, '\n', (size_t)(mark - code));
        char *word = line ? memmem(line, (size_t)(mark - line), " noinline", 9) : NULL;
        if (word && !strncmp(line, "\nattributes", 11))
            memset(word, ' ', 9);
    }
}

// LLVM 14 builds a 64-bit rotation from two shifts, and forgets to take their amount modulo 64.
static void mend_rotations(char **ptx) {
    for (char *place = *ptx; (place = strstr(place, ".reg .u32 %amt2;")); place++) {
        char shift[8], value[32], amount[32];
        int length = 0;
        sscanf(place, ".reg .u32 %%amt2; %7s %%lhs, %31s %31s sub.u32 %%amt2, 64, %*s%n", shift,
               value, amount, &length);
        if (!length)
            continue;
        int before = (int)(place - *ptx);
        char *mended = format_text("%.*s.reg .u32 %%amt2, %%amt; and.b32 %%amt, 63, %s\n"
                                   "\t%s %%lhs, %s %%amt;\n\tsub.u32 %%amt2, 64, %%amt;%s",
                                   before, *ptx, amount, shift, value, place + length);
        free(*ptx);
        *ptx = mended;
        place = mended + before;
    }
}

static char *translate(struct job *job) {
    char *code = run_clang(job, true,
                           WORDS("-S", "-emit-llvm", "-cl-kernel-arg-info", "-include", "/dev/fd/3",
                                 "-Xclang", "-disable-llvm-passes", "-Xclang",
                                 "-mlink-builtin-bitcode", "-Xclang", job->libclc),
                           job->source->text);
    if (!code)
        return NULL;
    let_kernels_inline(code);
    char *ptx = run_clang(job, false, WORDS("-S", "-w", job->optimise ? "-O3" : "-O0"), code);
    if (ptx)
        mend_rotations(&ptx);
    char *signatures = signatures_from_llvm(code);
    char *whole = ptx ? format_text("%s%s", ptx, signatures) : NULL;
    free(signatures);
    free(ptx);
    free(code);
    return whole;
}

static void compile_or_recall(struct job *job, struct compilation *result) {
    char *key = make_key(job);
    if (!job->unavailable && !(key && cache_find(key, result))) {
        result->ptx = translate(job);
        result->log = copy_text(job->log);
        // An included file may have changed meanwhile.
        char *key_now = key && result->ptx ? make_key(job) : NULL;
        if (key_now && !strcmp(key, key_now))
            cache_store(key, result);
        free(key_now);
    }
    free(key);
}

cl_int compile(const struct source *source, struct compilation *result) {
    struct job job = {.source = source,
                      .clang = variable_or("WARPMILL_CLANG", "clang"),
                      .libclc = variable_or("WARPMILL_LIBCLC", "/usr/lib/clc/nvptx64--nvidiacl.bc"),
                      .optimise = true,
                      .log = copy_text("")};
    *result = (struct compilation){0};
    struct error error;
    add_standard_options(&job);
    bool valid = options_translate(source->options, &job.options, NULL, &error);
    ARRAY_FOR_EACH (option, job.options)
        job.optimise &= strcmp(*option, "-cl-opt-disable") != 0;
    if (!valid) {
        add_to_log(&job, error.message);
    } else if (stat(job.libclc, &job.libclc_status) != 0) {
        fail(&error, "cannot read %s: %s", job.libclc, strerror(errno));
        report_unavailable(&job, error.message);
    } else {
        compile_or_recall(&job, result);
    }
    if (!result->log)
        result->log = copy_text(job.log);
    free(job.log);
    text_array_free(&job.options);
    if (!valid || job.unavailable)
        return valid ? CL_COMPILER_NOT_AVAILABLE : CL_INVALID_BUILD_OPTIONS;
    return result->ptx ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

// LLVM ends a declaration's line with the name, and has "(" straight after that of a definition.
char *find_undefined_function(const char *ptx) {
    for (const char *line = ptx; (line = strstr(line, "\n.extern .func")); line++) {
        const char *end = strchrnul(line + 1, '\n');
        const char *name = (const char *)memrchr(line, ' ', (size_t)(end - line)) + 1;
        char *definition = format_text(" %.*s(", (int)(end - name), name);
        bool defined = !strcmp(definition, " vprintf(") || strstr(ptx, definition);
        free(definition);
        if (!defined)
            return format_text("%.*s", (int)(end - name), name);
    }
    return NULL;
}
