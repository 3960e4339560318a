// Lays the functions' blocks end to end as a kernel.
#include "ptx/passes/passes.h"

// Registers that real code holds beyond its values: stack pointer, descriptors, alignment.
enum { MACHINE_OVERHEAD = 6, MACHINE_LIMIT = 255, REGISTERS_PER_SM = 65536, REGISTER_STEP = 8 };

// ptxas stays within this many where it can.
enum { FULL_OCCUPANCY_REGISTERS = 32 };

struct assembly {
    struct lowering *lowering;
    struct kernel *kernel;
    struct uop *code;
    struct source_place *places;
    operand *operands;
    ARRAY(uint32_t) jump_table;
    ARRAY(struct constant) constants;
    uint32_t *constant_ends; // by the lowering's index: 1 more than the kernel's, or 0
    struct names files;
};

static bool needs_jump(const struct function *function, const struct block *block) {
    return block->next && (block->index + 1 == function->blocks.count ||
                           function->blocks.items[block->index + 1] != block->next);
}

// A jump is a BRANCH whose `join` is this until it is resolved.
#define JUMP_MARK 0

// Returns how many operands the function has.
static size_t number_ops(struct function *function, uint32_t *pc) {
    size_t operands = 0;
    FOR_EACH_BLOCK (block, function) {
        if (needs_jump(function, block)) {
            const struct uop *last =
                block->ops.count ? &block->ops.items[block->ops.count - 1] : NULL;
            struct uop jump = make_op(function, UOP_BRANCH, NO_OPERANDS, NO_OPERANDS, last);
            jump.join = JUMP_MARK;
            ARRAY_PUSH(block->ops, jump);
            remove_erased(block);
        }
        block->pc = *pc;
        *pc += (uint32_t)block->ops.count;
        ARRAY_FOR_EACH (op, block->ops)
            operands += (size_t)op->dst_count + op->src_count;
    }
    return operands;
}

static void resolve_branch(struct assembly *assembly, const struct function *function,
                           const struct block *block, struct uop *op) {
    const struct lowering *lowering = assembly->lowering;
    if (op->opcode == UOP_BRANCH && op->join == JUMP_MARK) {
        op->target = block->next->pc;
        op->join = NO_JOIN;
    } else if (op->opcode == UOP_BRANCH || op->opcode == UOP_BRANCH_INDEXED) {
        op->target = block->targets[0]->pc;
        op->join = block->join ? block->join->pc : NO_JOIN;
    } else if (op->opcode == UOP_CALL) {
        uint32_t callee = lowering->call_sites.items[op->target].first_callee;
        op->target = function->callees.items[callee]->blocks.items[0]->pc;
    }
    if (op->opcode == UOP_BRANCH_INDEXED) {
        op->target = (uint32_t)assembly->jump_table.count;
        op->offset = (int32_t)block->target_count;
        for (uint32_t entry = 0; entry < block->target_count; entry++)
            ARRAY_PUSH(assembly->jump_table, block->targets[entry]->pc);
    }
}

// Only the constants that are still used go in the kernel.
static operand final_operand(struct assembly *assembly, operand value) {
    if (operand_bank(value) != BANK_CONSTANT)
        return value;
    uint32_t *end = &assembly->constant_ends[operand_index(value)];
    if (!*end) {
        ARRAY_PUSH(assembly->constants, assembly->lowering->constants.items[operand_index(value)]);
        *end = (uint32_t)assembly->constants.count;
    }
    return OPERAND(BANK_CONSTANT, *end - 1);
}

static struct source_place final_place(struct assembly *assembly, struct source_place place) {
    if (place.file) {
        void **copy = names_slot(&assembly->files, slice_of(place.file));
        if (!*copy)
            *copy = arena_text(&assembly->kernel->arena, place.file, strlen(place.file));
        place.file = *copy;
    }
    return place;
}

static void copy_function(struct assembly *assembly, const struct function *function) {
    FOR_EACH_BLOCK (block, function) {
        ARRAY_FOR_EACH (op, block->ops) {
            struct uop *copy = assembly->code++;
            *copy = *op;
            *assembly->places++ = final_place(assembly, notes_of(op)->place);
            copy->operands = assembly->operands;
            for (unsigned index = 0; index < (unsigned)op->dst_count + op->src_count; index++)
                *assembly->operands++ = final_operand(assembly, op->operands[index]);
            resolve_branch(assembly, function, block, copy);
        }
    }
}

static void list_call_targets(const struct lowering *lowering, struct kernel *kernel) {
    struct call_target *targets =
        arena_allocate(&kernel->arena, lowering->functions.count, sizeof *targets);
    kernel->call_targets = targets;
    const struct ptx_program *program = lowering->program;
    for (size_t index = 0; lowering->functions.count > 1 && index < program->routines.count;
         index++) {
        const struct function *function = lowering->by_routine[index];
        if (function && !function->routine->is_kernel)
            targets[kernel->call_target_count++] = (struct call_target){
                routine_handle(function->routine), function->blocks.items[0]->pc};
    }
}

static void list_spaced_variables(const struct lowering *lowering, struct kernel *kernel) {
    ARRAY(struct spaced_variable) all = {0};
    ARRAY_FOR_EACH (function, lowering->functions) {
        ARRAY_FOR_EACH (variable, (*function)->spaced)
            if ((*function)->frame)
                ARRAY_PUSH(all, {variable->offset + (*function)->frame_offset, variable->bytes,
                                 variable->margin_bytes, (*function)->blocks.items[0]->pc});
    }
    ARRAY_FOR_EACH (variable, lowering->spaced)
        ARRAY_PUSH(all, *variable);
    kernel->spaced = arena_copy(&kernel->arena, all.items, all.count, sizeof *all.items);
    kernel->spaced_count = (uint32_t)all.count;
    kernel->shared_margin_bytes = (uint32_t)lowering->shared_margin_bytes;
    ARRAY_FREE(all);
}

static uint32_t estimate_machine_registers(const struct kernel *kernel,
                                           const struct routine *routine) {
    uint64_t limit =
        routine->max_registers ? MIN(routine->max_registers, MACHINE_LIMIT) : MACHINE_LIMIT;
    const uint32_t *block = routine->required_block;
    uint64_t threads =
        block[0] ? (uint64_t)block[0] * block[1] * block[2] : routine->max_block_threads;
    if (threads) {
        uint64_t share =
            REGISTERS_PER_SM / round_up(threads, WARP_SIZE) / MAX(routine->min_blocks, 1);
        limit = MIN(limit, MAX(share / REGISTER_STEP, 2) * REGISTER_STEP);
    }
    if (kernel->register_count <= FULL_OCCUPANCY_REGISTERS)
        limit = MIN(limit, FULL_OCCUPANCY_REGISTERS);
    return (uint32_t)MIN(kernel->register_count + MACHINE_OVERHEAD, limit);
}

static void describe(const struct lowering *lowering, struct kernel *kernel) {
    const struct function *entry = lowering->functions.items[0];
    const struct routine *routine = entry->routine;
    kernel->name =
        arena_text(&kernel->arena, routine->symbol.name.text, routine->symbol.name.length);
    kernel->parameters = arena_copy(&kernel->arena, lowering->parameters.items,
                                    lowering->parameters.count, sizeof(struct parameter));
    kernel->parameter_count = (uint32_t)lowering->parameters.count;
    kernel->parameter_bytes = (uint32_t)lowering->parameter_bytes;
    kernel->register_count = lowering->link_count + entry->register_count;
    kernel->predicate_count = 1 + entry->predicate_count;
    kernel->machine_registers = estimate_machine_registers(kernel, routine);
    kernel->shared_bytes = (uint32_t)lowering->shared_bytes;
    kernel->local_bytes = (uint32_t)lowering->local_bytes;
    kernel->needs_stack = lowering->needs_stack;
    kernel->max_block_threads = routine->max_block_threads;
    memcpy(kernel->required_block, routine->required_block, sizeof kernel->required_block);
    kernel->ptx_target = routine->symbol.module->target;
    list_call_targets(lowering, kernel);
    list_spaced_variables(lowering, kernel);
}

struct kernel *assemble(struct lowering *lowering) {
    struct kernel *kernel = NEW(struct kernel);
    struct arena *arena = &kernel->arena;
    size_t operand_total = 0;
    ARRAY_FOR_EACH (function, lowering->functions)
        operand_total += number_ops(*function, &kernel->op_count);
    struct assembly assembly = {
        .lowering = lowering,
        .kernel = kernel,
        .code = arena_allocate(arena, kernel->op_count, sizeof(struct uop)),
        .places = arena_allocate(arena, kernel->op_count, sizeof(struct source_place)),
        .operands = arena_allocate(arena, operand_total, sizeof(operand)),
        .constant_ends =
            arena_allocate(&lowering->arena, lowering->constants.count, sizeof(uint32_t)),
    };
    kernel->code = assembly.code;
    kernel->places = assembly.places;
    ARRAY_FOR_EACH (function, lowering->functions)
        copy_function(&assembly, *function);
    kernel->jump_table =
        arena_copy(arena, assembly.jump_table.items, assembly.jump_table.count, sizeof(uint32_t));
    kernel->constants = arena_copy(arena, assembly.constants.items, assembly.constants.count,
                                   sizeof(struct constant));
    kernel->constant_count = (uint32_t)assembly.constants.count;
    kernel->bank_loads = arena_copy(arena, lowering->bank_loads.items, lowering->bank_loads.count,
                                    sizeof(struct bank_loads));
    describe(lowering, kernel);
    ARRAY_FREE(assembly.jump_table);
    ARRAY_FREE(assembly.constants);
    names_free(&assembly.files);
    return kernel;
}
