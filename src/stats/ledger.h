// The running sums of a run: overall, and for each kernel name. The writers format these.
#pragma once

#include "base/alloc.h"
#include "stats/buffer.h"
#include "stats/recorder.h"

struct kernel_sum {
    char *name;
    char *plain_name;
    char *quoted_name; // as a JSON string
    uint64_t launches;
    struct counters counters;
};

// A launch's counters and their JSON. A flood of tiny launches repeats a few of these.
struct printed_counters {
    struct counters counters;
    text_buffer text;
};

enum { PRINTED_COUNTERS_BITS = 4 };

struct ledger {
    struct config config;
    struct settings settings; // its texts are not to be read
    double start_seconds;
    uint64_t launches, timed_launches;
    // In timing mode, these sums leave out the launches that were not timed, which would skew every
    // rate.
    struct counters totals;
    uint64_t all_ptx_warp_instructions;
    ARRAY(struct kernel_sum *) kernels; // in order of first launch
    void *kernels_by_name;              // a tsearch() tree
    struct printed_counters *printed;   // a cache, by a hash of PRINTED_COUNTERS_BITS
};

void ledger_init(struct ledger *ledger, const struct settings *settings,
                 const struct config *config);
void ledger_free(struct ledger *ledger);
const struct kernel_sum *ledger_add(struct ledger *ledger, const struct launch_record *launch);
double ledger_wall_seconds(const struct ledger *ledger);

// The C++ declaration that a mangled name stands for, or a copy. For the caller to free.
char *demangle(const char *name);
// The same, without the return type and parameters.
char *plain_kernel_name(const char *mangled);
// Of a name that is mangled or not, only the function's own, with no scope or template arguments:
// all that Nsight Compute's spellings and ours agree on.
char *function_name(const char *kernel_name);
