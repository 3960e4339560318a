#include "cli/compare/comparison.h"

#include "stats/table.h"

#include <inttypes.h>
#include <math.h>

struct pairing {
    struct comparison *comparison;
    // The reference's launches by function, then in order. At a function's first, `taken` counts
    // those that are used up.
    struct candidate {
        const struct reference_launch *launch;
        size_t taken;
    } * candidates;
    uint64_t to_skip, unusable, reshaped;
    char *first_reshaped;
    // Of launches of functions that the reference lacks: how many are among those that --skip
    // would count with no --kernel-name, and whether one between paired launches shows a filter.
    uint64_t others_at_start;
    bool passed_other, filtered;
};

static int by_function(const void *left_item, const void *right_item) {
    const struct candidate *left = left_item, *right = right_item;
    int order = strcmp(left->launch->function, right->launch->function);
    return order ? order : (left->launch > right->launch) - (left->launch < right->launch);
}

// NULL if the reference lacks the function.
static struct candidate *first_candidate(const struct pairing *pairing, const char *function) {
    struct candidate *first = pairing->candidates;
    struct candidate *end = first + pairing->comparison->reference.launches.count;
    for (struct candidate *high = end; first < high;) {
        struct candidate *middle = first + (high - first) / 2;
        if (strcmp(middle->launch->function, function) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    return first < end && strcmp(first->launch->function, function) == 0 ? first : NULL;
}

static const struct reference_launch *next_partner(struct pairing *pairing,
                                                   struct candidate *first) {
    struct candidate *next = first + first->taken;
    if (next == pairing->candidates + pairing->comparison->reference.launches.count ||
        strcmp(next->launch->function, first->launch->function) != 0)
        return NULL;
    if (pairing->to_skip) {
        pairing->to_skip--;
        return NULL;
    }
    first->taken++;
    return next->launch;
}

static void add_pair(struct paired_sum *sum, const struct counters *ours, const uint64_t *theirs) {
    if (!sum->launches++)
        sum->launch_errors = allocate(counter_row_count, sizeof *sum->launch_errors);
    for (size_t index = 0; index < counter_row_count; index++) {
        const struct counter_row *row = &counter_rows[index];
        uint64_t our_value = *counter_words(ours, row), their_value = theirs[index];
        if (their_value == NOT_MEASURED)
            continue;
        *counter_place(&sum->ours, row) += our_value;
        *counter_place(&sum->theirs, row) += their_value;
        *counter_place(&sum->measured, row) += 1;
        if (their_value) {
            sum->launch_errors[index].sum += fabs((double)our_value / (double)their_value - 1);
            sum->launch_errors[index].count++;
        }
    }
}

static struct paired_sum *sum_of(struct comparison *comparison, const struct kernel_sum *kernel) {
    ARRAY_FOR_EACH (sum, comparison->kernels)
        if (sum->kernel == kernel)
            return sum;
    struct paired_sum *sum = ARRAY_ADD(comparison->kernels);
    *sum = (struct paired_sum){.kernel = kernel};
    return sum;
}

static void check_shape(struct pairing *pairing, const struct launch_record *ours,
                        const struct reference_launch *theirs) {
    bool grids = theirs->grid[0] && memcmp(ours->grid, theirs->grid, sizeof ours->grid) != 0;
    bool blocks = theirs->block[0] && memcmp(ours->block, theirs->block, sizeof ours->block) != 0;
    if (!(grids || blocks) || pairing->reshaped++)
        return;
    const uint32_t *our = grids ? ours->grid : ours->block;
    const uint32_t *their = grids ? theirs->grid : theirs->block;
    pairing->first_reshaped =
        format_text("launch %" PRIu64 " (%s) has the %s %u x %u x %u against %u x %u x %u",
                    ours->index, theirs->function, grids ? "grid" : "block", our[0], our[1], our[2],
                    their[0], their[1], their[2]);
}

static void pair_launch(void *state, const struct kernel_sum *kernel,
                        const struct launch_record *launch) {
    struct pairing *pairing = state;
    struct comparison *comparison = pairing->comparison;
    char *function = function_name(kernel->plain_name);
    struct candidate *first = first_candidate(pairing, function);
    free(function);
    if (!first) {
        pairing->others_at_start += launch->index < comparison->skipped_launches;
        pairing->passed_other = comparison->all.launches + pairing->unusable > 0;
        return;
    }
    const struct reference_launch *partner = next_partner(pairing, first);
    if (!partner)
        return;
    pairing->filtered |= pairing->passed_other;
    if (!partner->usable || launch->faulted ||
        !(launch->timed || comparison->ours.ledger.settings.functional)) {
        pairing->unusable++;
        return;
    }
    check_shape(pairing, launch, partner);
    add_pair(sum_of(comparison, kernel), launch->counters, partner->values);
    add_pair(&comparison->all, launch->counters, partner->values);
}

static bool take_off_profiler_cycles(struct comparison *comparison, struct error *error) {
    size_t row = 0;
    while (counter_rows[row].offset != offsetof(struct counters, cycles))
        row++;
    ARRAY_FOR_EACH (launch, comparison->reference.launches) {
        uint64_t *cycles = &launch->values[row];
        if (*cycles <= comparison->profiler_cycles)
            return fail(error,
                        "launch %" PRIu64 " of %s took %" PRIu64 " cycles, no more than the "
                        "profiler's own %" PRIu64 "; give this GPU's with --profiler-cycles",
                        launch->id, comparison->reference_path, *cycles,
                        comparison->profiler_cycles);
        if (*cycles != NOT_MEASURED)
            *cycles -= comparison->profiler_cycles;
    }
    return true;
}

static bool account_for_launches(const struct pairing *pairing, struct error *error) {
    const struct comparison *comparison = pairing->comparison;
    uint64_t paired = comparison->all.launches;
    uint64_t unpaired = comparison->reference.launches.count - paired - pairing->unusable;
    if (pairing->others_at_start && !pairing->filtered)
        notify("--skip counted only launches of the functions in %s, as ncu does with "
               "--kernel-name; if ncu had --launch-skip %" PRIu64
               " and no such filter, give --skip %" PRIu64,
               comparison->reference_path, comparison->skipped_launches,
               comparison->skipped_launches - pairing->others_at_start);
    if (!paired && pairing->unusable)
        return fail(error, "no launch is timed and whole in both %s and %s; see --skip",
                    comparison->our_path, comparison->reference_path);
    if (!paired)
        return fail(error, "%s and %s have no launch in common; are they of the same program?",
                    comparison->our_path, comparison->reference_path);
    if (pairing->unusable)
        notify("left out %" PRIu64 " launches that were not timed, or were cut short",
               pairing->unusable);
    if (unpaired)
        notify("left out %" PRIu64 " launches of %s that %s does not have", unpaired,
               comparison->reference_path, comparison->our_path);
    if (pairing->reshaped)
        notify("%" PRIu64 " pairs differ in shape: %s; check the program's arguments, and --skip",
               pairing->reshaped, pairing->first_reshaped);
    return true;
}

bool comparison_make(struct comparison *comparison, struct error *error) {
    struct reference *reference = &comparison->reference;
    if (!reference_read(comparison->reference_path, reference, error) ||
        (reference->profiled && !take_off_profiler_cycles(comparison, error)))
        return false;
    FILE *file = open_result(comparison->our_path, error);
    if (!file)
        return false;
    size_t count = reference->launches.count;
    struct pairing pairing = {.comparison = comparison,
                              .candidates = allocate(count + 1, sizeof *pairing.candidates),
                              .to_skip = comparison->skipped_launches};
    for (size_t index = 0; index < count; index++)
        pairing.candidates[index].launch = &reference->launches.items[index];
    qsort(pairing.candidates, count, sizeof *pairing.candidates, by_function);
    bool made =
        stats_read(file, comparison->our_path, (struct launch_visitor){pair_launch, &pairing},
                   &comparison->ours, error) &&
        account_for_launches(&pairing, error);
    fclose(file);
    free(pairing.candidates);
    free(pairing.first_reshaped);
    return made;
}

void comparison_free(struct comparison *comparison) {
    ARRAY_FOR_EACH (sum, comparison->kernels)
        free(sum->launch_errors);
    ARRAY_FREE(comparison->kernels);
    free(comparison->all.launch_errors);
    stats_file_free(&comparison->ours);
    reference_free(&comparison->reference);
}
