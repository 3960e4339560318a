#include "runtime/opencl/options.h"

#include "base/bits.h"

#include <ctype.h>

static const char *const for_clang[] = {"-w",
                                        "-Werror",
                                        "-cl-opt-disable",
                                        "-cl-single-precision-constant",
                                        "-cl-fp32-correctly-rounded-divide-sqrt",
                                        "-cl-mad-enable",
                                        "-cl-no-signed-zeros",
                                        "-cl-unsafe-math-optimizations",
                                        "-cl-finite-math-only",
                                        "-cl-fast-relaxed-math"};
static const char *const for_linker[] = {"-create-library", "-enable-link-options"};
// These ask for what is done anyway, or are hints. OpenCL C 1.2 includes the versions before it.
static const char *const without_effect[] = {
    "-cl-std=CL1.0",       "-cl-std=CL1.1",       "-cl-std=CL1.2",  "-cl-denorms-are-zero",
    "-cl-kernel-arg-info", "-cl-strict-aliasing", "-cl-nv-verbose", "-g"};

static bool is_among(const char *word, const char *const *words, size_t count) {
    while (count--)
        if (!strcmp(word, words[count]))
            return true;
    return false;
}

// Copies the next word to `word`, which is empty at the end. Quotes keep spaces in it, and a
// backslash keeps a quote or a space. False if a quote is left open.
static bool next_word(const char **rest, char *word) {
    const char *text = *rest + strspn(*rest, " \t\r\n");
    bool quote = false;
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1] && strchr("\"' ", text[1]))
            *word++ = *++text;
        else if (*text == '"')
            quote = !quote;
        else
            *word++ = *text;
    }
    *word = 0;
    *rest = text;
    return !quote;
}

static bool translate_words(const char *rest, char *word, text_array *arguments, bool *is_library,
                            struct error *error) {
    while (rest[strspn(rest, " \t\r\n")]) {
        bool closed = next_word(&rest, word);
        bool has_value = word[0] == '-' && word[1] && strchr("DUI", word[1]);
        // Joined to its option, a value cannot pass for another option or for a file of them.
        if (closed && has_value && !word[2])
            closed = next_word(&rest, word + 2);
        if (!closed)
            return fail(error, "a quote in the build options is not closed");
        if (has_value && !word[2])
            return fail(error, "the build option %s needs a value", word);
        if (has_value || is_among(word, for_clang, COUNT_OF(for_clang)))
            ARRAY_PUSH(*arguments, copy_text(word));
        else if (is_library && is_among(word, for_linker, COUNT_OF(for_linker)))
            *is_library |= !strcmp(word, "-create-library");
        else if (!is_among(word, without_effect, COUNT_OF(without_effect)))
            return fail(error, "'%s' is not a build option of OpenCL 1.2; leave it out", word);
    }
    return true;
}

bool options_translate(const char *options, text_array *arguments, bool *is_library,
                       struct error *error) {
    if (!options)
        return true;
    char *word = allocate(strlen(options) + 2, 1);
    bool valid = translate_words(options, word, arguments, is_library, error);
    free(word);
    return valid;
}

void text_array_free(text_array *texts) {
    ARRAY_FOR_EACH (text, *texts)
        free(*text);
    ARRAY_FREE(*texts);
}
