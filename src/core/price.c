#include "core/price.h"

#include "base/alloc.h"
#include "core/detour.h"
#include "core/price_detour.h"
#include "core/price_pipes.h"
#include "isa/control.h"
#include "isa/matrix.h"

// The pipe that limits an op's rate, and how many turns the op takes in it.
struct demand {
    enum pipe pipe;
    unsigned turns;
};

static struct demand demand_of(const struct uop *op, const struct config *config) {
    const struct opcode_info *info = &opcode_table[op->opcode];
    switch (op->opcode) {
    case UOP_IMAD_HIGH:
    case UOP_IMUL_WIDE:
    case UOP_IMAD_WIDE: return (struct demand){PIPE_IMUL, 2}; // a word of the product in each
    case UOP_SHUFFLE: return (struct demand){PIPE_MEMORY, 2}; // lane numbers, then data
    case UOP_IADD64:
    case UOP_ISUB64: return (struct demand){PIPE_ALU, config->pipe_imul_helps_alu ? 1 : 2};
    default: return (struct demand){info->pipe, info->instructions};
    }
}

// These sequences branch around a slow path, so nothing after one starts until it is over.
static bool holds_warp(enum opcode opcode) {
    return opcode == UOP_IDIV64 || opcode == UOP_IREM64;
}

// `times` are those of the op's own pipe.
static unsigned latency_of(const struct uop *op, struct pipe_times times,
                           const struct config *config) {
    const struct opcode_info *info = &opcode_table[op->opcode];
    if (!info->instructions)
        return 1;
    if (op->opcode == UOP_IMAD_HIGH)
        times.latency += config->pipe_high_product_latency;
    if ((op->opcode == UOP_CONVERT || op->opcode == UOP_ROUND) && op->dst_count + op->src_count > 2)
        times.latency += config->pipe_wide_conversion_latency;
    unsigned last_issue =
        MAX(machine_instructions(op) - 1, (info->instructions - 1) * times.interval);
    return MAX(MAX(info->depth, 1) * times.latency, last_issue + times.latency);
}

// What limits an op's rate apart from its pipe.
static unsigned least_interval(const struct uop *op, const struct config *config) {
    unsigned slots = machine_instructions(op);
    // A division that shares its reciprocal with another is shorter in proportion.
    if (op->opcode == UOP_IDIV || op->opcode == UOP_IREM)
        return MAX(slots,
                   slots * config->pipe_divide_interval / opcode_table[UOP_IDIV].instructions);
    return slots;
}

static struct timed_op price_alone(const struct step *step, const struct config *config) {
    if (sequence_of(step->op.opcode))
        return price_sequence_op(&step->op, config);
    const struct opcode_info *info = &opcode_table[step->op.opcode];
    struct demand demand = demand_of(&step->op, config);
    struct pipe_times times = times_of(info->pipe, config);
    unsigned interval = times_of(demand.pipe, config).interval;
    if (step->op.opcode == UOP_MMA) {
        times = matrix_times(&step->op, times);
        interval = times.interval;
    }
    if (info->pipe == PIPE_SFU)
        interval = sfu_interval(step->op.src_count, config);
    unsigned slots = machine_instructions(&step->op);
    unsigned latency = latency_of(&step->op, times, config);
    uint16_t onward =
        short_moment(holds_warp(step->op.opcode) ? latency : MAX(slots, 1), STALL_DEPENDENCY);
    if (info->effect == EFFECT_BRANCH)
        onward = short_moment(slots - 1 + config->sm_branch_latency, STALL_BRANCH);
    unsigned jump_cycles = slots - 1 + config->sm_jump_latency;
    if (info->effect == EFFECT_BRANCH && step->op.opcode != UOP_BRANCH)
        jump_cycles += config->sm_call_latency;
    if (is_compare_swap_loop(&step->op))
        jump_cycles = 0; // it runs on into its first trip
    unsigned pipe_cycles = MAX(demand.turns * interval, least_interval(&step->op, config));
    return (struct timed_op){
        .latency_cycles = MIN(latency, UINT16_MAX),
        .pipe_cycles = MIN(pipe_cycles, UINT16_MAX),
        .issue_slots = MIN(slots, UINT8_MAX),
        .pipe = demand.pipe,
        .onward = onward,
        .jump = MAX(onward, short_moment(jump_cycles, STALL_BRANCH)),
        .is_access = step->kind == STEP_ACCESS,
        .awaited = step->op.dst_count && step->op.opcode != UOP_COPY_BULK,
        .stall = info->pipe == PIPE_MEMORY ? STALL_SHARED : STALL_DEPENDENCY,
    };
}

static bool can_be_multiply_add(const struct uop *op) {
    return op->opcode == UOP_MOV || op->opcode == UOP_IADD || op->opcode == UOP_ISUB ||
           op->opcode == UOP_SHIFT_ADD ||
           (op->opcode == UOP_SHL && operand_bank(uop_src(op, 1)) == BANK_CONSTANT);
}

static bool has_fixed_latency(const struct timed_op *timed) {
    return timed->pipe == PIPE_ALU || unit_of(timed->pipe) == PIPE_FMA;
}

// As the compiler does, gives moves and additions to whichever unit has had less to do.
static void balance_units(struct program *program, const bool *entries,
                          const struct config *config) {
    int64_t alu_excess_cycles = 0;
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++) {
        struct timed_op *timed = &program->timed[pc];
        if (entries[pc])
            alu_excess_cycles = 0;
        if (alu_excess_cycles > 0 && can_be_multiply_add(&program->steps[pc].op)) {
            timed->pipe = PIPE_IMUL;
            timed->pipe_cycles = MAX(config->pipe_imul_interval, timed->issue_slots);
        }
        if (timed->pipe == PIPE_ALU)
            alu_excess_cycles += timed->pipe_cycles;
        else if (unit_of(timed->pipe) == PIPE_FMA)
            alu_excess_cycles -= timed->pipe_cycles;
    }
}

// Two instructions, of which the second takes the high words and a carry from the first.
static bool is_carry_pair(const struct uop *op) {
    return op->opcode == UOP_IADD64 || op->opcode == UOP_ISUB64 || op->opcode == UOP_ICOMPARE64;
}

static void forward(struct program *program, uint32_t writer, uint32_t reader,
                    const struct config *config) {
    struct timed_op *timed = &program->timed[writer];
    // The reader's first instruction needs only the writer's first.
    if (is_carry_pair(&program->steps[writer].op) && is_carry_pair(&program->steps[reader].op))
        timed->latency_cycles -= config->pipe_alu_latency;
    else
        timed->latency_cycles += crossing_cycles(timed->pipe, program->timed[reader].pipe, config);
}

// A result's first reader decides when it arrives, since the others issue later anyway.
static void forward_results(struct program *program, const struct config *config) {
    // By register: one more than the pc of the op that wrote it, until it is read.
    uint32_t *unread = allocate(program->kernel->register_count, sizeof *unread);
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++) {
        const struct uop *op = &program->steps[pc].op;
        const struct timed_op *timed = &program->timed[pc];
        bool forwards = has_counted_latency(timed->pipe) && !sequence_of(op->opcode);
        for (unsigned index = op->dst_count + op->src_count; index--;) {
            if (operand_bank(op->operands[index]) != BANK_REGISTER)
                continue;
            uint32_t *writer = &unread[operand_index(op->operands[index])];
            if (index >= op->dst_count && *writer)
                forward(program, *writer - 1, pc, config);
            *writer = index == 0 && op->dst_count && forwards ? pc + 1 : 0;
        }
    }
    free(unread);
}

static bool reads_register(const struct uop *op, operand value) {
    for (unsigned index = 0; index < op->src_count; index++)
        if (uop_src(op, index) == value)
            return operand_bank(value) == BANK_REGISTER;
    return false;
}

// A double is a register in each of the two banks. What the op before has read is still at hand.
static void read_doubles(struct program *program, uint32_t pc, const struct config *config) {
    const struct uop *op = &program->steps[pc].op;
    unsigned reads = 0;
    for (unsigned index = 0; index + 1 < op->src_count; index += 2) {
        operand value = uop_src(op, index);
        bool fresh = operand_bank(value) == BANK_REGISTER &&
                     !(pc && reads_register(&program->steps[pc - 1].op, value));
        for (unsigned earlier = 0; earlier < index; earlier += 2)
            fresh &= uop_src(op, earlier) != value;
        reads += fresh;
    }
    struct timed_op *timed = &program->timed[pc];
    timed->pipe_cycles = MAX(timed->pipe_cycles, reads * config->sm_double_read_cycles);
}

// A store reads its registers some time after it issues. A compiler can put other results
// elsewhere, but one that is updated in place, such as a loop's pointer, has to wait.
static void protect_store(struct program *program, const bool *entries, uint32_t pc,
                          const struct config *config) {
    const struct uop *store = &program->steps[pc].op;
    // What else is issued with the store comes before it.
    uint64_t cycles = moment_cycle(program->timed[pc].onward) - store->extra_instructions;
    for (pc++; cycles < config->pipe_store_read_latency && pc < program->kernel->op_count &&
               (!entries[pc] || program->steps[pc - 1].op.opcode == UOP_READ_CLOCK);
         cycles += moment_cycle(program->timed[pc++].onward)) {
        const struct uop *op = &program->steps[pc].op;
        if (op->dst_count && reads_register(op, uop_dst(op, 0)) &&
            reads_register(store, uop_dst(op, 0))) {
            uint16_t *onward = &program->timed[pc - 1].onward;
            *onward = short_moment(moment_cycle(*onward) + config->pipe_store_read_latency - cycles,
                                   STALL_MEMORY_QUEUE);
            return;
        }
    }
}

static void space_accesses(struct program *program, const struct config *config) {
    uint16_t spacing = short_moment(config->pipe_memory_warp_interval, STALL_MEMORY_QUEUE);
    for (uint32_t pc = 1; pc < program->kernel->op_count; pc++) {
        struct timed_op *first = &program->timed[pc - 1];
        if (first->is_access && program->timed[pc].is_access)
            first->onward = MAX(first->onward, spacing);
    }
}

static bool is_constant_load(const struct uop *op) {
    return op->opcode == UOP_LOAD && (op->mode == SPACE_CONSTANT || op->mode == SPACE_PARAMETER);
}

// The compiler keeps a warp's constant loads apart, even those that a guard will turn off.
static void space_constant_load(struct program *program, const bool *entries, uint32_t pc,
                                const struct config *config) {
    uint16_t *onward = &program->timed[pc].onward;
    uint64_t cycles = moment_cycle(*onward);
    while (cycles < config->constant_interval && ++pc < program->kernel->op_count && !entries[pc]) {
        if (is_constant_load(&program->steps[pc].op)) {
            *onward = short_moment(moment_cycle(*onward) + config->constant_interval - cycles,
                                   STALL_MEMORY_QUEUE);
            return;
        }
        cycles += moment_cycle(program->timed[pc].onward);
    }
}

static void lengthen(uint16_t *delay, uint32_t cycles) {
    *delay = short_moment(moment_cycle(*delay) + cycles, STALL_BRANCH);
}

// Where lanes may have parted, a warp passes a convergence barrier at the join, parted or not.
static void delay_joins(struct program *program, const struct config *config) {
    const struct kernel *kernel = program->kernel;
    bool *joins = allocate(kernel->op_count + 1, sizeof *joins);
    for (const struct uop *op = kernel->code; op < kernel->code + kernel->op_count; op++)
        if (op->opcode == UOP_BRANCH && op->join != NO_JOIN && op->flags & BRANCH_MAY_DIVERGE)
            joins[op->join] = true;
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        const struct uop *op = &kernel->code[pc];
        bool branches = op->opcode == UOP_BRANCH;
        struct timed_op *timed = &program->timed[pc];
        // Fixed latencies are counted off by the compiler, which cannot count past a join.
        if (joins[pc + 1] && has_fixed_latency(timed))
            timed->onward = short_moment(timed->latency_cycles, STALL_DEPENDENCY);
        if (joins[pc + 1])
            lengthen(&timed->onward, config->sm_join_latency);
        // After any other op, a jump is a change to the lanes that have yet to reach the join.
        if (branches ? op->target > pc && joins[op->target] : joins[pc + 1])
            lengthen(&timed->jump, config->sm_join_latency);
    }
    free(joins);
}

// What an op costs because of its neighbours, or of where it leads.
static void price_in_place(struct program *program, const bool *entries, uint32_t pc,
                           const struct config *config) {
    struct timed_op *timed = &program->timed[pc];
    const struct uop *op = &program->steps[pc].op;
    if (op->opcode == UOP_STORE)
        protect_store(program, entries, pc, config);
    if (is_constant_load(op))
        space_constant_load(program, entries, pc, config);
    // A jump takes two turns in its pipe, and a loop's branch nearly always jumps.
    if (op->opcode == UOP_BRANCH && (op->guard == ALWAYS || op->target <= pc) && timed->issue_slots)
        timed->pipe_cycles += config->pipe_control_interval;
    if (timed->pipe == PIPE_FP64)
        read_doubles(program, pc, config);
    // The compiler leaves a cycle between a warp's multiply and floating point that follows it.
    if (timed->pipe == PIPE_IMUL && has_fma_halves(config) && timed[1].pipe == PIPE_FMA)
        timed->onward = MAX(timed->onward, short_moment(config->pipe_imul_interval, STALL_PIPE));
    timed->pipe = issue_pipe(timed->pipe, config);
}

// So that a busy pipe cannot keep other warps out for long, ptxas has a warp yield at the first
// pause of one cycle after a certain time. A longer pause lets others in anyway, and starts the
// count anew.
static void mark_yields(struct program *program, const bool *entries, const struct config *config) {
    uint64_t *ready_cycles = allocate(program->kernel->register_count, sizeof *ready_cycles);
    uint64_t pipe_free_cycles[PIPE_COUNT] = {0}, cycle = 0, last_cycle = 0, yield_cycle = 0;
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++) {
        const struct uop *op = &program->steps[pc].op;
        struct timed_op *timed = &program->timed[pc];
        cycle = MAX(cycle, pipe_free_cycles[timed->pipe]);
        for (unsigned index = 0; index < op->src_count; index++)
            if (operand_bank(uop_src(op, index)) == BANK_REGISTER)
                cycle = MAX(cycle, ready_cycles[operand_index(uop_src(op, index))]);
        timed->yields = !entries[pc] && cycle - last_cycle == 2 &&
                        cycle - yield_cycle >= config->sm_yield_interval &&
                        has_counted_latency(timed[-1].pipe);
        if (timed->yields || entries[pc] || cycle - last_cycle > 2)
            yield_cycle = cycle;
        for (unsigned index = 0; index < op->dst_count && !timed->is_access; index++)
            if (operand_bank(uop_dst(op, index)) == BANK_REGISTER)
                ready_cycles[operand_index(uop_dst(op, index))] = cycle + timed->latency_cycles;
        pipe_free_cycles[timed->pipe] = cycle + timed->pipe_cycles;
        last_cycle = cycle + MAX(timed->issue_slots, 1) - 1;
        cycle += moment_cycle(timed->onward);
    }
    free(ready_cycles);
}

void price_ops(struct program *program, const bool *entries, const struct config *config) {
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++)
        program->timed[pc] = price_alone(&program->steps[pc], config);
    if (config->pipe_imul_helps_alu)
        balance_units(program, entries, config);
    forward_results(program, config);
    space_accesses(program, config);
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++)
        price_in_place(program, entries, pc, config);
    delay_joins(program, config);
    if (config->sm_yield_interval)
        mark_yields(program, entries, config);
    price_detours(&program->timed[program->kernel->op_count], config);
    for (uint32_t pc = 0; pc < program->kernel->op_count + DETOUR_COUNT; pc++) {
        struct timed_op *timed = &program->timed[pc];
        timed->takes_fma_half = timed->pipe == PIPE_FMA && has_fma_halves(config);
        timed->reads_slowly = timed->read_cycles || config->sm_register_banks;
    }
}
