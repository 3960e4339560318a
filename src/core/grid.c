#include "core/grid.h"

#include <string.h>

static void fill_constants(struct grid *grid, const struct config *config,
                           const struct address_space *memory) {
    const struct launch *launch = grid->launch;
    const struct kernel *kernel = launch->kernel;
    uint32_t values[LAUNCH_VALUE_COUNT] = {
        [LAUNCH_DYNAMIC_SHARED_BYTES] = launch->dynamic_shared_bytes,
        [LAUNCH_TOTAL_SHARED_BYTES] = kernel->shared_bytes + launch->dynamic_shared_bytes,
        [LAUNCH_SM_COUNT] = config->sm_count,
        [LAUNCH_WARP_SLOTS] = config->sm_max_warps,
        [LAUNCH_ID] = grid->id,
        [LAUNCH_WORKSPACE_HIGH] = launch->workspace >> 32,
        [LAUNCH_WORKSPACE_LOW] = launch->workspace,
        [LAUNCH_DIMENSIONS] = launch->range.dimensions,
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        values[LAUNCH_OFFSET_LOW_X + axis] = launch->range.offset[axis];
        values[LAUNCH_OFFSET_HIGH_X + axis] = launch->range.offset[axis] >> 32;
    }
    memcpy(&values[LAUNCH_BLOCK_X], launch->block, sizeof launch->block);
    memcpy(&values[LAUNCH_GRID_X], launch->grid, sizeof launch->grid);

    for (uint32_t index = 0; index < kernel->constant_count; index++) {
        uint64_t at = kernel->constants[index].value;
        uint32_t word = 0;
        // The last word of the parameters or of a variable may be a partial one.
        switch (kernel->constants[index].kind) {
        case CONSTANT_LITERAL: word = at; break;
        case CONSTANT_LAUNCH: word = values[at]; break;
        case CONSTANT_PARAMETER:
            if (at < kernel->parameter_bytes)
                memcpy(&word, (const char *)launch->parameters + at,
                       MIN(sizeof word, kernel->parameter_bytes - at));
            break;
        case CONSTANT_MEMORY: {
            const struct region *region = address_space_near(memory, at);
            if (region && region_holds(region, at, 1))
                memcpy(&word, (const void *)at,
                       MIN(sizeof word, region->start + region->bytes - at));
            break;
        }
        }
        uint32_t *lanes = grid->constants[index].u32;
        FOR_EACH_LANE (lane)
            lanes[lane] = word;
    }
}

static void fill_thread_index(struct grid *grid) {
    const uint32_t *block = grid->launch->block;
    uint32_t index[3] = {0};
    for (uint32_t thread = 0; thread < grid->block_threads; thread++) {
        for (unsigned axis = 0; axis < 3; axis++)
            grid->thread_index[thread / WARP_SIZE * 3 + axis].u32[thread % WARP_SIZE] = index[axis];
        for (unsigned axis = 0; axis < 3 && ++index[axis] == block[axis]; axis++)
            index[axis] = 0;
    }
}

struct grid *grid_create(struct launch *launch, struct program *program, uint64_t id,
                         const struct config *config, const struct address_space *memory,
                         unsigned worker_count) {
    const struct kernel *kernel = launch->kernel;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    uint32_t warps = divide_up(threads, WARP_SIZE);
    uint32_t stack_bytes = kernel->needs_stack ? launch->stack_bytes : 0;
    uint32_t shared_bytes = kernel->shared_bytes + launch->dynamic_shared_bytes;
    struct grid *grid = NEW(struct grid);
    *grid = (struct grid){
        .launch = launch,
        .program = program,
        .id = id,
        .block_threads = threads,
        .block_warps = warps,
        .shared_bytes = shared_bytes + kernel->shared_margin_bytes,
        .local_bytes = round_up(kernel->local_bytes + kernel->local_margin_bytes + stack_bytes,
                                sizeof(uint32_t)),
        .constants = allocate_aligned(kernel->constant_count, sizeof(row)),
        .thread_index = allocate_aligned(warps, 3 * sizeof(row)),
        .worker_count = worker_count,
        .tallies = allocate_aligned(worker_count, sizeof(struct worker_tallies)),
    };
    grid->footprint = block_footprint(config, threads, launch->registers, shared_bytes);
    grid->blocks_per_sm = blocks_per_sm(config, grid->footprint);
    fill_constants(grid, config, memory);
    fill_thread_index(grid);
    // An SM that has moved may count a stall on a worker that has run none of the launch yet.
    for (unsigned worker = 0; launch->profile && worker < worker_count; worker++)
        grid_open_tallies(grid, worker);
    grid->tracer = launch->traced.given ? tracer_create(program) : NULL;
    return grid;
}

void grid_destroy(struct grid *grid) {
    for (unsigned worker = 0; worker < grid->worker_count; worker++) {
        free(grid->tallies[worker].ops);
        free(grid->tallies[worker].stalls);
    }
    if (grid->tracer)
        tracer_destroy(grid->tracer);
    free(grid->tallies);
    free(grid->thread_index);
    free(grid->constants);
    free(grid);
}

void grid_open_tallies(struct grid *grid, unsigned worker) {
    struct worker_tallies *tallies = &grid->tallies[worker];
    uint32_t op_count = grid->program->kernel->op_count;
    tallies->ops = allocate_aligned(op_count, sizeof *tallies->ops);
    if (grid->launch->profile)
        tallies->stalls = allocate_aligned(op_count, sizeof *tallies->stalls);
}

static unsigned count_registers(const operand *operands, unsigned count) {
    unsigned registers = 0;
    for (unsigned index = 0; index < count; index++)
        registers += operand_bank(operands[index]) == BANK_REGISTER;
    return registers;
}

static void count_op(struct counters *counters, const struct uop *op, const struct tally *tally) {
    const struct opcode_info *info = &opcode_table[op->opcode];
    counters->warp_instructions += tally->issues * machine_instructions(op);
    counters->thread_instructions += tally->lanes * machine_instructions(op);
    counters->ptx_warp_instructions +=
        tally->issues * op->ptx_instructions + tally->guarded_issues * op->ptx_if_active;
    counters->ptx_thread_instructions +=
        tally->lanes * op->ptx_instructions + tally->guarded_lanes * op->ptx_if_active;
    if (info->effect == EFFECT_BRANCH && op->opcode != UOP_EXIT)
        counters->branches += tally->issues;
    counters->register_writes +=
        tally->guarded_lanes * count_registers(op->operands, op->dst_count);
    counters->register_reads +=
        tally->guarded_lanes * count_registers(op->operands + op->dst_count, op->src_count);
    switch (info->pipe) {
#define PIPE(NAME, name) \
    case PIPE_##NAME: \
        counters->name##_instructions += tally->issues * info->instructions; \
        counters->name##_thread_instructions += tally->guarded_lanes * info->instructions; \
        break;
        PIPES(PIPE)
#undef PIPE
    case PIPE_COUNT: break;
    }
}

// Adding tallies is much quicker than counting one, so the workers' are added first.
void grid_count(const struct grid *grid, struct counters *counters) {
    const struct kernel *kernel = grid->launch->kernel;
    const struct tally *opened[grid->worker_count];
    unsigned count = 0;
    for (unsigned worker = 0; worker < grid->worker_count; worker++)
        if (grid->tallies[worker].ops)
            opened[count++] = grid->tallies[worker].ops;
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        struct tally sum = {0};
        for (unsigned index = 0; index < count; index++) {
            const struct tally *tally = &opened[index][pc];
            sum.issues += tally->issues;
            sum.lanes += tally->lanes;
            sum.guarded_issues += tally->guarded_issues;
            sum.guarded_lanes += tally->guarded_lanes;
        }
        if (sum.issues)
            count_op(counters, &kernel->code[pc], &sum);
    }
}

void grid_profile(const struct grid *grid) {
    struct op_profile *profile = grid->launch->profile;
    for (unsigned worker = 0; profile && worker < grid->worker_count; worker++) {
        const struct worker_tallies *tallies = &grid->tallies[worker];
        for (uint32_t pc = 0; tallies->ops && pc < grid->launch->kernel->op_count; pc++) {
            profile[pc].issues += tallies->ops[pc].issues;
            profile[pc].lanes += tallies->ops[pc].lanes;
            for (unsigned stall = 0; stall < STALL_COUNT; stall++)
                profile[pc].stalls[stall] += tallies->stalls[pc][stall];
        }
    }
}
