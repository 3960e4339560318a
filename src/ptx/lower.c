// The order of the passes.
#include "ptx/passes/passes.h"
#include "ptx/select/selection.h"

#include <fenv.h>

enum { MAX_FUNCTIONS = 1 << 13, MAX_GATED_DEPTH = 3 };

// Selecting a function adds those that it calls to the list.
static bool select_all(struct lowering *lowering, struct error *error) {
    for (size_t index = 0; index < lowering->functions.count; index++) {
        struct function *function = lowering->functions.items[index];
        if (index == MAX_FUNCTIONS)
            return fail(error, "it can reach over %d functions", MAX_FUNCTIONS);
        if (!select_function(function, error))
            return index && fail_within(error, "function %s", function->routine->symbol.name.text);
    }
    return true;
}

static void clean_up(struct function *function) {
    split_variables(function);
    propagate(function);
    simplify_branches(function);
    remove_dead_code(function);
    combine(function);
    remove_dead_code(function);
}

static void optimise(struct function *function) {
    clean_up(function);
    fuse_multiplies(function);
    unroll_loops(function);
    clean_up(function);
    widen_shared_loads(function);
    sink_exit_copies(function);
    coalesce(function);
    simplify_branches(function);
    predicate_branches(function);
    simplify_branches(function);
    defer_past_branches(function);
    schedule(function);
}

static void transform(struct function *function) {
    bool optimising = function->lowering->options->optimise;
    simplify_branches(function);
    if (optimising)
        optimise(function);
    find_joins(function);
    for (unsigned depth = 0; optimising && depth < MAX_GATED_DEPTH && gate_breaks(function);
         depth++)
        find_joins(function);
    if (optimising) {
        mark_yields(function);
        charge_overheads(function);
    }
    save_across_calls(function);
}

// A caller from outside a cycle may reach any function in it, so they all claim the same registers.
static void allocate_all(struct lowering *lowering) {
    struct function **order = lowering->callees_first.items;
    for (size_t start = 0, end = 0; start < lowering->callees_first.count; start = end) {
        uint32_t registers = 0, predicates = 0;
        for (; end < lowering->callees_first.count && order[end]->cycle == order[start]->cycle;
             end++) {
            allocate_registers(order[end]);
            registers = MAX(registers, order[end]->register_count);
            predicates = MAX(predicates, order[end]->predicate_count);
        }
        for (size_t index = start; index < end; index++) {
            order[index]->register_count = registers;
            order[index]->predicate_count = predicates;
        }
    }
}

static struct kernel *lower(struct lowering *lowering, struct error *error) {
    if (lowering->functions.items[0]->routine->needs_cluster) {
        fail(error, "it needs thread-block clusters, which are not modelled");
        return NULL;
    }
    if (!select_all(lowering, error))
        return NULL;
    order_calls(lowering);
    if (!lay_out_frames(lowering, error))
        return NULL;
    ARRAY_FOR_EACH (function, lowering->functions)
        transform(*function);
    allocate_all(lowering);
    return assemble(lowering);
}

static void free_lowering(struct lowering *lowering) {
    ARRAY_FOR_EACH (block, lowering->all_blocks) {
        ARRAY_FREE((*block)->ops);
        ARRAY_FREE((*block)->predecessors);
        ARRAY_FREE((*block)->live_out);
    }
    ARRAY_FOR_EACH (function, lowering->functions) {
        ARRAY_FREE((*function)->blocks);
        ARRAY_FREE((*function)->callees);
        ARRAY_FREE((*function)->spaced);
    }
    ARRAY_FREE(lowering->all_blocks);
    ARRAY_FREE(lowering->functions);
    ARRAY_FREE(lowering->callees_first);
    ARRAY_FREE(lowering->call_sites);
    ARRAY_FREE(lowering->constants);
    ARRAY_FREE(lowering->bank_loads);
    ARRAY_FREE(lowering->parameters);
    ARRAY_FREE(lowering->spaced);
    names_free(&lowering->constant_numbers);
    arena_free(&lowering->arena);
}

struct kernel *ptx_lower(struct ptx_program *program, size_t kernel_index,
                         const struct ptx_options *options, struct error *error) {
    struct lowering lowering = {.program = program, .options = options};
    lowering.by_routine =
        arena_allocate(&lowering.arena, program->routines.count, sizeof(struct function *));
    lowering.shared_ends =
        arena_allocate(&lowering.arena, program->shared_symbols.count, sizeof(uint32_t));
    function_for(&lowering, program->kernels.items[kernel_index]);
    // Constants are folded by running their ops, and the caller may be flushing subnormals.
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    struct kernel *kernel = lower(&lowering, error);
    fesetenv(&environment);
    if (!kernel)
        fail_within(error, "kernel %s", ptx_kernel_name(program, kernel_index));
    free_lowering(&lowering);
    return kernel;
}

void ptx_free_kernel(struct kernel *kernel) {
    if (kernel)
        arena_free(&kernel->arena);
    free(kernel);
}
