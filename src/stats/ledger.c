#include "stats/ledger.h"

#include "base/clock.h"
#include "stats/buffer.h"

#include <ctype.h>
#include <search.h>

// From the C++ ABI library, whose header is not C.
char *cxa_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

char *demangle(const char *name) {
    char *declaration = strncmp(name, "_Z", 2) == 0 ? cxa_demangle(name, NULL, NULL, NULL) : NULL;
    return declaration ? declaration : copy_text(name);
}

char *plain_kernel_name(const char *mangled) {
    char *declaration = demangle(mangled);
    const char *name = declaration + (strncmp(declaration, "void ", 5) == 0 ? 5 : 0);
    size_t length = strlen(name);
    for (int depth = 0; length && (depth || name[length - 1] == ')');) {
        length--;
        depth += (name[length] == ')') - (name[length] == '(');
    }
    memmove(declaration, name, length);
    declaration[length] = '\0';
    return declaration;
}

char *function_name(const char *kernel_name) {
    char *name = demangle(kernel_name);
    size_t length = 0;
    int depth = 0;
    bool word_ended = false;
    for (const char *letter = name; *letter; letter++) {
        bool opens = strchr("(<[{", *letter), closes = strchr(")>]}", *letter);
        depth += opens - (closes && depth);
        if (depth || closes || isspace((unsigned char)*letter) || *letter == ':') {
            word_ended = true;
            continue;
        }
        length = word_ended ? 0 : length;
        word_ended = false;
        name[length++] = *letter;
    }
    name[length] = '\0';
    return name;
}

void ledger_init(struct ledger *ledger, const struct settings *settings,
                 const struct config *config) {
    *ledger =
        (struct ledger){.config = *config, .settings = *settings, .start_seconds = host_seconds()};
    ledger->printed = allocate(bit(PRINTED_COUNTERS_BITS), sizeof *ledger->printed);
}

double ledger_wall_seconds(const struct ledger *ledger) {
    return host_seconds() - ledger->start_seconds;
}

static void free_kernel(void *item) {
    struct kernel_sum *kernel = item;
    free(kernel->name);
    free(kernel->plain_name);
    free(kernel->quoted_name);
    free(kernel);
}

void ledger_free(struct ledger *ledger) {
    tdestroy(ledger->kernels_by_name, free_kernel);
    ARRAY_FREE(ledger->kernels);
    for (size_t index = 0; ledger->printed && index < bit(PRINTED_COUNTERS_BITS); index++)
        ARRAY_FREE(ledger->printed[index].text);
    free(ledger->printed);
}

// A kernel_sum starts with its name, so a pointer to a name serves as a search key.
static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static struct kernel_sum *kernel_named(struct ledger *ledger, const char *name) {
    struct kernel_sum **found = tfind(&name, &ledger->kernels_by_name, compare_names);
    if (found)
        return *found;
    text_buffer quoted = {0};
    append_quoted(&quoted, name);
    ARRAY_PUSH(quoted, '\0');
    struct kernel_sum *kernel = NEW(struct kernel_sum);
    kernel->name = copy_text(name);
    kernel->quoted_name = quoted.items;
    kernel->plain_name = plain_kernel_name(name);
    if (!tsearch(kernel, &ledger->kernels_by_name, compare_names))
        fatal("out of memory");
    ARRAY_PUSH(ledger->kernels, kernel);
    return kernel;
}

const struct kernel_sum *ledger_add(struct ledger *ledger, const struct launch_record *launch) {
    struct kernel_sum *kernel = kernel_named(ledger, launch->name);
    kernel->launches++;
    ledger->launches++;
    ledger->timed_launches += launch->timed;
    ledger->all_ptx_warp_instructions += launch->counters->ptx_warp_instructions;
    if (launch->timed || ledger->settings.functional) {
        counters_add(&kernel->counters, launch->counters);
        counters_add(&ledger->totals, launch->counters);
    }
    return kernel;
}
