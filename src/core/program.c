#include "core/program.h"

#include "base/alloc.h"
#include "core/detour.h"
#include "core/handlers.h"
#include "core/price.h"
#include "core/sequence.h"
#include "isa/access.h"
#include "isa/control.h"
#include "noc/packet.h"

static bool is_ordered(const struct uop *op) {
    if (op->opcode == UOP_READ_CLOCK || op->opcode == UOP_SERVICE || op->opcode == UOP_SLEEP ||
        op->opcode == UOP_COPY_COMMIT)
        return true;
    if (opcode_table[op->opcode].effect != EFFECT_MEMORY || op->opcode == UOP_FENCE)
        return false;
    if (op->opcode == UOP_ATOMIC || op->opcode == UOP_SURFACE_STORE || op->flags & ACCESS_STRONG)
        return true;
    return op->opcode == UOP_STORE && op->mode != SPACE_SHARED && op->mode != SPACE_LOCAL;
}

static struct step make_step(const struct uop *op, enum simd_path simd) {
    struct step step = {.op = *op,
                        .ordered = is_ordered(op),
                        .meets_again = op->opcode == UOP_BRANCH && op->flags & BRANCH_MAY_DIVERGE};
    if ((step.handler = executor_handler(simd, op)))
        step.kind = slow_path_of(op->opcode) == NO_DETOUR ? STEP_PLAIN : STEP_CHECKED;
    else if ((step.handler = core_code(simd)->access_handler(op)))
        step.kind = STEP_ACCESS;
    else if ((step.handler = control_handler(op)))
        step.kind = STEP_CONTROL;
    else
        fatal("the micro-op %s has no handler", opcode_table[op->opcode].name);
    return step;
}

// The ops at which a warp may arrive from anywhere but the op before, or with other lanes.
static bool *find_entries(const struct program *program) {
    const struct kernel *kernel = program->kernel;
    bool *entries = allocate(kernel->op_count + 1, sizeof *entries);
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        const struct uop *op = &kernel->code[pc];
        entries[pc + 1] |= program->steps[pc].kind == STEP_CONTROL;
        if (op->opcode == UOP_BRANCH || op->opcode == UOP_CALL)
            entries[op->target] = true;
        if ((op->opcode == UOP_BRANCH || op->opcode == UOP_BRANCH_INDEXED) && op->join != NO_JOIN)
            entries[op->join] = true;
        for (int32_t entry = 0; op->opcode == UOP_BRANCH_INDEXED && entry < op->offset; entry++)
            entries[kernel->jump_table[op->target + entry]] = true;
    }
    return entries;
}

static uint16_t slot_of(const struct kernel *kernel, operand value) {
    if (operand_bank(value) == BANK_REGISTER)
        return FIRST_SLOT + kernel->predicate_count + operand_index(value);
    if (operand_is_predicate(value) && operand_index(value))
        return FIRST_SLOT + operand_index(value);
    return SLOT_ALWAYS_READY;
}

// Issue is in order, so within straight-line code a value need be waited for only once, and one
// wait covers all the results of an op.
struct dependency_scan {
    uint32_t *value_in_slot; // values are numbered from 1; those up to `first_value` are stale
    ARRAY(bool) waited;      // by value
    uint32_t first_value;
    ARRAY(uint16_t) more_slots;
};

static uint32_t new_value(struct dependency_scan *scan) {
    ARRAY_PUSH(scan->waited, false);
    return scan->waited.count;
}

static void add_wait(struct dependency_scan *scan, struct timed_op *timed, unsigned *count,
                     uint16_t slot) {
    if (slot == SLOT_ALWAYS_READY)
        return;
    if (scan->value_in_slot[slot] <= scan->first_value)
        scan->value_in_slot[slot] = new_value(scan);
    bool *waited = &scan->waited.items[scan->value_in_slot[slot] - 1];
    if (*waited)
        return;
    *waited = true;
    if (*count < INLINE_WAITS) {
        timed->waits[(*count)++] = slot;
    } else {
        ARRAY_PUSH(scan->more_slots, slot);
        timed->more_waits++;
    }
}

static void list_dependencies(struct dependency_scan *scan, const struct kernel *kernel,
                              const struct uop *op, struct timed_op *timed) {
    unsigned wait_count = 0;
    timed->guard = slot_of(kernel, op->guard);
    for (unsigned index = 0; index < op->dst_count + op->src_count; index++)
        add_wait(scan, timed, &wait_count, slot_of(kernel, op->operands[index]));
    if (op->awaits_bank_load)
        add_wait(scan, timed, &wait_count, SLOT_BANK_LOAD);

    uint32_t result = new_value(scan);
    for (unsigned index = 0; index < INLINE_WRITES; index++)
        timed->writes[index] = SLOT_DISCARD;
    for (unsigned index = 0; index < op->dst_count; index++) {
        uint16_t slot = slot_of(kernel, uop_dst(op, index));
        scan->value_in_slot[slot] = result;
        if (index < INLINE_WRITES) {
            timed->writes[index] = slot;
        } else {
            ARRAY_PUSH(scan->more_slots, slot);
            timed->more_writes++;
        }
    }
}

static void time_ops(struct program *program, const struct config *config) {
    const struct kernel *kernel = program->kernel;
    bool *entries = find_entries(program);
    price_ops(program, entries, config);
    struct dependency_scan scan = {.value_in_slot =
                                       allocate(program->slot_count, sizeof(uint32_t))};
    uint64_t code_bytes = 0;
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        struct timed_op *timed = &program->timed[pc];
        if (entries[pc])
            scan.first_value = scan.waited.count;
        if (config->sm_register_banks)
            timed->bank_reads = list_bank_reads(&kernel->code[pc], config->sm_register_banks);
        program->first_more[pc] = scan.more_slots.count;
        list_dependencies(&scan, kernel, &kernel->code[pc], timed);
        timed->code_line = program->first_code_line + code_bytes / LINE_BYTES;
        if (kernel->code[pc].bank_loads && !config->icache_perfect)
            timed->code_line |= CODE_LINE_LOADS_BANK;
        const struct sequence *sequence = sequence_of(kernel->code[pc].opcode);
        code_bytes +=
            (machine_instructions(&kernel->code[pc]) + (sequence ? sequence->skipped : 0)) *
            config->icache_instruction_size;
    }
    for (enum detour detour = 0; detour < DETOUR_COUNT; detour++) {
        struct timed_op *timed = &program->timed[kernel->op_count + detour];
        for (unsigned index = 0; index < INLINE_WRITES; index++)
            timed->writes[index] = SLOT_DISCARD;
    }
    program->code_lines = code_bytes / LINE_BYTES + 1;
    program->more_slots = scan.more_slots.items;
    ARRAY_FREE(scan.waited);
    free(scan.value_in_slot);
    free(entries);
}

struct program *program_create(const struct kernel *kernel, const struct config *config,
                               enum simd_path simd, uint32_t first_code_line) {
    struct program *program = NEW(struct program);
    *program = (struct program){
        .kernel = kernel,
        .steps = allocate_aligned(kernel->op_count, sizeof(struct step)),
        .timed = allocate_aligned(kernel->op_count + DETOUR_COUNT, sizeof(struct timed_op)),
        .first_more = allocate(kernel->op_count, sizeof(uint32_t)),
        .warned = allocate(kernel->op_count, sizeof(bool)),
        .slot_count = FIRST_SLOT + kernel->predicate_count + kernel->register_count,
        .first_code_line = first_code_line,
    };
    if (program->slot_count > UINT16_MAX)
        fatal("kernel %s keeps %u values live at once, and the limit is %u; split it", kernel->name,
              program->slot_count, UINT16_MAX);
    for (uint32_t pc = 0; pc < kernel->op_count; pc++)
        program->steps[pc] = make_step(&kernel->code[pc], simd);
    time_ops(program, config);
    return program;
}

void program_destroy(struct program *program) {
    free(program->steps);
    free(program->timed);
    free(program->more_slots);
    free(program->first_more);
    free(program->warned);
    free(program->unchecked);
    free(program);
}
