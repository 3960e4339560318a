// Machine code has instructions that compute nothing of the program's: it loads parameters and wide
// literals into registers, finds its shared window and brackets divergent regions. They need no op,
// so each is charged to a neighbour. The counts are those of ptxas for sm_90.
#include "isa/control.h"
#include "ptx/passes/accesses.h"
#include "ptx/passes/loops.h"
#include "ptx/passes/passes.h"
#include "ptx/passes/uniformity.h"

enum {
    STACK_SETUP = 1,      // LDC of the stack pointer
    DESCRIPTOR_SETUP = 1, // ULDC of the descriptor that global accesses take
    SHARED_SETUP = 3,     // S2UR, UMOV, ULEA
    WIDE_LITERAL = 2,     // UMOV of each word of a double
    CONVERGENCE = 2,      // BSSY and BSYNC
    RECIPROCAL = 7,       // the part of an integer division that depends on the divisor alone
    DIVISOR_CHECKS = 4,   // which a literal needs none of
    SIGNS = 6,            // of a division's sources and result
    DIVISOR_SIGN = 2,     // those of them that a literal does without
    TEXTURE_HANDLE = 2,   // ULDC or R2UR, and UMOV, in each block that uses it
    UNIFORM_GUARD = 1,    // VOTEU, if they are guarded
    CARRY = 1,            // into the high word, which the address of a constant does not have
    SECOND_RESULT = 3,    // a quotient, given the remainder, or the other way round
};

// A value is in a register from one block up to another.
struct holding {
    uint32_t since, expiry;
};

// An op, and the one at which its run of straight-line code makes its bank loads.
struct site {
    struct uop *op, *loader;
};

enum { BANK_LINES = 64 }; // later ones wrap round

struct charges {
    struct function *function;
    struct holding *constants, descriptor, shared_window;
    struct holding *uniform_lines; // those that are sure to be in the sub-core's cache
    struct holding *reciprocals;   // by variable, then by constant
    const struct uop *division;    // the block's last
    operand texture;               // likewise
    bool *names_bank;              // by variable

    struct block *block;
    uint32_t expiry;          // the first block that can be reached without passing this one
    struct uop *loader;       // that of the present op's site
    struct uop *first_loader; // the block's, which has the descriptor's load even before a clock
    struct site preheader;    // before the innermost loop that has this block; its op may be NULL
    uint32_t preheader_expiry;
    uint32_t outer_loop; // the first block of the latest loop that holds others
};

static void charge(struct uop *op, int instructions) {
    op->extra_instructions = (int16_t)MIN(op->extra_instructions + instructions, UINT8_MAX);
}

// A value is loaded where it is first needed, or before its loop if that is an innermost one. It
// then stays in a register, but an outer loop loads it again on every trip.
static struct site load_once(struct charges *c, struct uop *op, struct holding *held,
                             int instructions) {
    if (held->expiry > c->block->index && held->since >= c->outer_loop)
        return (struct site){0};
    bool hoisted = c->preheader.op && op->guard == ALWAYS;
    struct site site = hoisted ? c->preheader : (struct site){op, c->loader};
    charge(site.op, instructions);
    if (op->guard == ALWAYS)
        *held = (struct holding){c->block->index, hoisted ? c->preheader_expiry : c->expiry};
    return site;
}

static void add_bank_loads(struct charges *c, struct uop *loader, struct bank_loads loads) {
    struct lowering *lowering = c->function->lowering;
    if (!loader->bank_loads) {
        if (lowering->bank_loads.count == UINT16_MAX)
            return;
        ARRAY_PUSH(lowering->bank_loads, {0});
        loader->bank_loads = (uint16_t)lowering->bank_loads.count;
    }
    lowering->bank_loads.items[loader->bank_loads - 1].uniform_lines |= loads.uniform_lines;
    lowering->bank_loads.items[loader->bank_loads - 1].indexed_lines |= loads.indexed_lines;
}

// Only a miss takes time, so a line that was loaded on the way here need not be again.
static void load_uniform(struct charges *c, unsigned line, struct uop *loader) {
    struct uop unguarded = {.guard = ALWAYS};
    struct site site = load_once(c, &unguarded, &c->uniform_lines[line], 0);
    if (site.op)
        add_bank_loads(c, c->preheader.op ? site.loader : loader,
                       (struct bank_loads){.uniform_lines = bit(line)});
}

static unsigned bank_line(const struct constant *constant) {
    return constant->kind == CONSTANT_LAUNCH
               ? 0
               : (BANK_PARAMETERS_OFFSET + constant->value) / BANK_LINE_BYTES % BANK_LINES;
}

static bool completes_pair(const struct constant *low, const struct constant *high) {
    return low && high && low->kind == high->kind && low->value % 8 == 0 &&
           low->value + 4 == high->value;
}

static const struct constant *constant_of(const struct function *function, operand source) {
    return operand_bank(source) == BANK_CONSTANT
               ? &function->lowering->constants.items[operand_index(source)]
               : NULL;
}

// An arithmetic instruction has room for one literal or uniform register. Zero is a register.
static bool takes_uniform(const struct function *function, const struct uop *op) {
    const struct constant *previous = NULL;
    unsigned count = 0;
    for (unsigned index = 0; index < op->src_count; index++) {
        const struct constant *constant = constant_of(function, uop_src(op, index));
        if (constant && !completes_pair(previous, constant))
            count += constant->kind != CONSTANT_LITERAL || constant->value;
        previous = constant;
    }
    return count == 1 && !is_access(op);
}

static bool takes_doubles(const struct uop *op) {
    return opcode_table[op->opcode].pipe == PIPE_FP64;
}

// `site` is where the constant goes into a register, if it is not in one already.
static void time_bank_read(struct charges *c, const struct uop *op, const struct constant *constant,
                           struct site site) {
    if (constant->kind == CONSTANT_MEMORY)
        return;
    // No load stays in an innermost loop for the sake of a guard.
    if (takes_uniform(c->function, op) || (site.op == op && c->preheader.op)) {
        load_uniform(c, bank_line(constant), c->loader);
    } else {
        add_bank_loads(c, site.loader,
                       (struct bank_loads){.indexed_lines = bit(bank_line(constant))});
        site.op->awaits_bank_load = true;
    }
}

// One load fetches two neighbouring words, if they are an aligned pair.
static void charge_bank_reads(struct charges *c, struct uop *op) {
    const struct constant *previous = NULL;
    for (unsigned index = 0; index < op->src_count; index++) {
        operand source = uop_src(op, index);
        const struct constant *constant = constant_of(c->function, source);
        if (constant && constant->kind != CONSTANT_LITERAL) {
            struct site site = {op, c->loader};
            if (op->opcode != UOP_MOV)
                site = load_once(c, op, &c->constants[operand_index(source)],
                                 !completes_pair(previous, constant));
            if (site.op)
                time_bank_read(c, op, constant, site);
        }
        previous = constant;
    }
}

static void load_for_block(struct charges *c, struct uop *op, operand low_word) {
    uint32_t *expiry = &c->constants[operand_index(low_word)].expiry;
    if (*expiry <= c->block->index)
        charge(op, WIDE_LITERAL);
    *expiry = c->block->index + 1;
}

// An instruction holds one literal of 32 bits: for a double, its high word.
static void charge_literals(struct charges *c, struct uop *op) {
    unsigned step = takes_doubles(op) ? 2 : 1, room = effect_of(op) == EFFECT_NONE;
    if (!is_access(op) && op->opcode != UOP_FFMA && op->opcode != UOP_SELECT && !takes_doubles(op))
        return;
    for (unsigned index = is_access(op) ? 2 : 0; index + step <= op->src_count; index += step) {
        uint32_t low = 0, high = 0;
        operand last = uop_src(op, index + step - 1);
        if (!is_literal(c->function, last, &high) ||
            (step == 2 && !is_literal(c->function, uop_src(op, index), &low)) || !(low | high))
            continue;
        if (low)
            load_for_block(c, op, uop_src(op, index));
        else if (room)
            room--;
        else
            load_once(c, op, &c->constants[operand_index(last)], (int)step);
    }
}

static void charge_division(struct charges *c, struct uop *op) {
    const struct uop *earlier = c->division;
    operand divisor = uop_src(op, 1);
    c->division = op;
    if (earlier && earlier->opcode != op->opcode &&
        !memcmp(sources_of(earlier), sources_of(op), 2 * sizeof divisor)) {
        charge(op, SECOND_RESULT - opcode_table[op->opcode].instructions);
        return;
    }
    uint32_t variable = variable_of(divisor);
    struct charges here = *c;
    if (variable)
        here.preheader.op = NULL;
    uint32_t bits;
    bool known = is_literal(c->function, divisor, &bits);
    charge(op, -RECIPROCAL - (known ? DIVISOR_CHECKS : 0));
    charge(op, !(op->flags & ARITH_SIGNED) ? -SIGNS : known ? -DIVISOR_SIGN : 0);
    load_once(
        &here, op,
        &c->reciprocals[variable ? variable : c->function->variable_count + operand_index(divisor)],
        RECIPROCAL);
}

static void charge_handle(struct charges *c, struct uop *op) {
    if (uop_src(op, 0) == c->texture)
        return;
    charge(op, TEXTURE_HANDLE + (op->guard == ALWAYS ? 0 : UNIFORM_GUARD));
    if (op->guard == ALWAYS)
        c->texture = uop_src(op, 0);
}

static void charge_op(struct charges *c, struct uop *op) {
    if (op->opcode == UOP_IDIV || op->opcode == UOP_IREM)
        charge_division(c, op);
    for (unsigned index = 0; index < op->dst_count; index++)
        c->reciprocals[variable_of(uop_dst(op, index))].expiry = 0;
    if (op->opcode == UOP_IADD64 && c->names_bank[variable_of(uop_dst(op, 1))])
        charge(op, -CARRY);
    if (fetches_texels(op)) {
        charge_handle(c, op);
        return;
    }
    charge_bank_reads(c, op);
    charge_literals(c, op);
    if (!is_access(op))
        return;
    struct uop unguarded = {.guard = ALWAYS};
    if (op->mode == SPACE_SHARED)
        load_once(c, &unguarded, &c->shared_window, SHARED_SETUP);
    else if ((op->mode == SPACE_GLOBAL || op->mode == SPACE_GENERIC) &&
             load_once(c, &unguarded, &c->descriptor, DESCRIPTOR_SETUP).op)
        load_uniform(c, BANK_DESCRIPTOR_OFFSET / BANK_LINE_BYTES, c->first_loader);
    c->descriptor.since = UINT32_MAX; // it is never loaded again
    charge(op, unguarded.extra_instructions);
}

// By variable: whether it is the high word of a constant's address.
static bool *find_bank_words(const struct function *function) {
    bool *names_bank = allocate(function->variable_count, sizeof *names_bank);
    FOR_EACH_BLOCK (block, function)
        ARRAY_FOR_EACH (op, block->ops)
            if (op->opcode == UOP_LOAD && op->mode == SPACE_CONSTANT)
                names_bank[variable_of(uop_src(op, 1))] = true;
    return names_bank;
}

static bool only_exits(const struct block *block) {
    return block->ops.count == 1 && block->ops.items[0].opcode == UOP_EXIT && !block->next;
}

// By block: whether it is the join of a branch at which lanes may part.
static bool *find_convergences(const struct function *function) {
    bool *converges = allocate(function->blocks.count, sizeof *converges);
    bool *varying = find_varying(function);
    FOR_EACH_BLOCK (block, function) {
        if (block->join && !only_exits(block->join) &&
            varying[variable_of(*input_of(terminator_of(block), 0))]) {
            converges[block->join->index] = true;
            terminator_of(block)->flags |= BRANCH_MAY_DIVERGE;
        }
    }
    free(varying);
    return converges;
}

typedef ARRAY(uint32_t) index_array;

// `open` lists the later blocks that earlier ones lead to, nearest last.
static void note_forward_edges(index_array *open, const struct block *block) {
    for (uint32_t edge = 0; edge < successor_count(block); edge++) {
        uint32_t target = successor_of(block, edge)->index;
        size_t place = open->count;
        while (place && open->items[place - 1] < target)
            place--;
        if (target > block->index + 1 && (!place || open->items[place - 1] != target))
            *ARRAY_INSERT(*open, place) = target;
    }
}

static bool is_innermost(const uint32_t *loop_ends, uint32_t first) {
    for (uint32_t index = first + 1; index <= loop_ends[first]; index++)
        if (loop_ends[index])
            return false;
    return true;
}

// Loads move up to the block's start, but not past a clock or the slower S2Rs.
static void find_loader(struct charges *c, struct uop *op) {
    bool first = op == c->block->ops.items;
    if (first || c->first_loader->opcode == UOP_READ_SPECIAL)
        c->first_loader = op;
    if (first || c->loader->opcode == UOP_READ_SPECIAL || op[-1].opcode == UOP_READ_CLOCK)
        c->loader = op;
}

void charge_overheads(struct function *function) {
    size_t constants = function->lowering->constants.count;
    struct holding uniform_lines[BANK_LINES] = {0};
    struct charges c = {.function = function,
                        .uniform_lines = uniform_lines,
                        .names_bank = find_bank_words(function),
                        .constants = allocate(constants, sizeof(struct holding)),
                        .reciprocals =
                            allocate(function->variable_count + constants, sizeof(struct holding))};
    uint32_t *loop_ends = find_loop_ends(function);
    bool *converges = find_convergences(function);
    index_array open = {0};
    struct site latest = {0};
    uint32_t loop_end = 0;
    FOR_EACH_BLOCK (block, function) {
        if (block->index > loop_end)
            c.preheader.op = NULL;
        if (loop_ends[block->index] && is_innermost(loop_ends, block->index)) {
            c.preheader = latest;
            c.preheader_expiry = c.expiry;
            loop_end = loop_ends[block->index];
        } else if (loop_ends[block->index]) {
            c.outer_loop = block->index;
        }
        while (open.count && open.items[open.count - 1] <= block->index)
            open.count--;
        c.block = block;
        c.division = NULL;
        c.texture = ALWAYS;
        c.expiry = open.count ? open.items[open.count - 1] : UINT32_MAX;
        ARRAY_FOR_EACH (op, block->ops) {
            if (!latest.op && function->routine->is_kernel)
                charge(op, STACK_SETUP);
            if (op == block->ops.items && converges[block->index])
                charge(op, CONVERGENCE);
            find_loader(&c, op);
            latest = (struct site){op, c.loader};
            charge_op(&c, op);
        }
        note_forward_edges(&open, block);
    }
    ARRAY_FREE(open);
    free(loop_ends);
    free(converges);
    free(c.names_bank);
    free(c.constants);
    free(c.reciprocals);
}
