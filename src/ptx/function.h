// The form that the passes work on: functions made of basic blocks of micro-ops.
//
// Until allocation, a register's or predicate's index is that of a *variable*; the two banks share
// one numbering, from 1. A variable may be written many times. *Link* registers, which carry
// arguments and results across calls, are physical from the start, and only copies touch them.
//
// A conditional BRANCH, BRANCH_INDEXED, EXIT or RETURN is always its block's last op, and the block
// says where it leads. An unconditional jump is no op, only a `next` that is not the following
// block.
#pragma once

#include "isa/access.h"
#include "isa/arithmetic.h"
#include "ptx/select.h"
#include "ptx/syntax/program.h"

// The return address, the stack pointer, then the words of the arguments or results.
enum { LINK_RETURN, LINK_STACK, LINK_VALUES, FIRST_LINK_INDEX = 1 << 29 };
#define LINK(number) OPERAND(BANK_REGISTER, FIRST_LINK_INDEX + (number))

// The stack grows upwards, in local memory.
enum { STACK_ALIGNMENT = 16 };

// What only the passes need of an op. Its operands are the tail of this.
struct op_notes {
    struct source_place place;
    // Though the op is guarded, nothing reads what its destinations held before.
    bool overwrites;
    operand operands[];
};

typedef ARRAY(struct uop) op_array;

struct block {
    op_array ops;
    struct block *next;     // where lanes go that the last op does not send elsewhere, or NULL
    struct block **targets; // of its BRANCH or BRANCH_INDEXED
    uint32_t target_count;
    bool no_unroll;

    uint32_t index;                     // in function.blocks: from update_graph()
    ARRAY(struct block *) predecessors; // likewise; one for each edge
    ARRAY(uint32_t) live_out;           // from find_liveness()
    struct block *join;                 // from find_joins()
    uint32_t pc;
};

typedef ARRAY(struct block *) block_array;

struct function {
    struct lowering *lowering;
    const struct routine *routine;
    block_array blocks; // in the order of the code; the first has no predecessor
    uint32_t variable_count;

    // Variables that lay_out_frames() defines in the first block; the last two are 0 if unused.
    operand stack_pointer, entry_stack_pointer, frame, dynamic_shared;
    uint64_t frame_bytes, frame_alignment, frame_offset;
    ARRAY(struct spaced_variable) spaced; // by offset in the frame

    ARRAY(struct function *) callees;
    uint32_t cycle; // functions that can call each other have the same
    bool recursive;
    // After allocation: those that it and its callees use, links and predicate 0 apart.
    uint32_t register_count, predicate_count;
};

// The `target` of a CALL or CALL_INDIRECT numbers one of these: a range of its function's callees.
// Until allocation, calls and returns have the stack pointer as a further, last source.
struct call_site {
    uint32_t first_callee, callee_count;
};

// All that belongs to the lowering of one kernel.
struct lowering {
    struct ptx_program *program;
    const struct ptx_options *options;
    struct arena arena;
    block_array all_blocks;

    ARRAY(struct function *) functions; // the kernel first
    struct function **by_routine;
    ARRAY(struct function *) callees_first; // from order_calls()
    ARRAY(struct call_site) call_sites;
    uint32_t link_count;

    ARRAY(struct constant) constants;
    struct names constant_numbers;
    ARRAY(struct bank_loads) bank_loads;

    ARRAY(struct parameter) parameters;
    uint64_t parameter_bytes, local_bytes, shared_bytes, dynamic_shared_alignment;
    uint32_t *shared_ends; // by a shared symbol's index: 1 more than its offset, or 0
    uint32_t scratch_end;  // the same, for the scratch space of cooperative groups
    bool needs_stack;
    uint64_t shared_margin_bytes;
    ARRAY(struct spaced_variable) spaced; // those in shared memory
};

// The function for the routine, which is added, still empty, if it is new.
struct function *function_for(struct lowering *lowering, const struct routine *routine);
// A block that is in no function's list yet.
struct block *new_block(struct function *function);
operand new_variable(struct function *function, enum bank bank);
operand constant_operand(struct lowering *lowering, enum constant_kind kind, uint64_t value);
operand literal_operand(const struct function *function, uint32_t bits);
bool is_literal(const struct function *function, operand value, uint32_t *bits);

// An unguarded op, at the place of `origin` if that is not NULL.
struct uop make_op(struct function *function, enum opcode opcode, struct operand_list destinations,
                   struct operand_list sources, const struct uop *origin);
struct uop make_copy(struct function *function, operand destination, operand source,
                     const struct uop *origin);
// The same op, with operands and notes of its own.
struct uop clone_op(struct function *function, const struct uop *op);
// Gives the op other operands, and leaves the rest of it.
void set_operands(struct function *function, struct uop *op, struct operand_list destinations,
                  struct operand_list sources);
// Turns the op into a NOP that keeps its PTX count.
void erase_op(struct uop *op);
// Removes the NOPs whose PTX count another op of the block can take.
void remove_erased(struct block *block);

// Makes the block's edges to `from` lead to `to`.
void redirect_edges(struct block *block, const struct block *from, struct block *to);
// Drops unreachable blocks, numbers the rest and lists their predecessors.
void update_graph(struct function *function);

static inline struct op_notes *notes_of(const struct uop *op) {
    return CONTAINER_OF(op->operands, struct op_notes, operands);
}

static inline operand *destinations_of(const struct uop *op) {
    return notes_of(op)->operands;
}

static inline operand *sources_of(const struct uop *op) {
    return notes_of(op)->operands + op->dst_count;
}

static inline struct operand_list destination_list(const struct uop *op) {
    return (struct operand_list){op->operands, op->dst_count};
}

static inline struct operand_list source_list(const struct uop *op) {
    return (struct operand_list){op->operands + op->dst_count, op->src_count};
}

// An op reads its sources and then its guard: `index` runs to src_count inclusive.
static inline operand *input_of(const struct uop *op, unsigned index) {
    return index < op->src_count ? sources_of(op) + index : (operand *)&op->guard;
}

// Its destinations, its sources and then its guard.
static inline operand *operand_of(const struct uop *op, unsigned index) {
    return index < op->dst_count ? destinations_of(op) + index
                                 : input_of(op, index - op->dst_count);
}

static inline bool is_link(operand value) {
    return operand_index(value) >= FIRST_LINK_INDEX;
}

// 0 if the operand is a constant, a link or ALWAYS.
static inline uint32_t variable_of(operand value) {
    return operand_bank(value) == BANK_CONSTANT || is_link(value) ? 0 : operand_index(value);
}

// The operand with another variable, negated if it was.
static inline operand with_variable(operand value, uint32_t variable) {
    return OPERAND(operand_bank(value), variable);
}

static inline enum effect effect_of(const struct uop *op) {
    return opcode_table[op->opcode].effect;
}

static inline bool is_copy(const struct uop *op) {
    return op->opcode == UOP_MOV || op->opcode == UOP_PMOV;
}

static inline bool is_call(const struct uop *op) {
    return op->opcode == UOP_CALL || op->opcode == UOP_CALL_INDIRECT;
}

// Whether it compares scalars, and combines the outcome with its last source.
static inline bool is_compare(const struct uop *op) {
    return op->opcode == UOP_ICOMPARE || op->opcode == UOP_ICOMPARE64 ||
           op->opcode == UOP_FCOMPARE || op->opcode == UOP_DCOMPARE;
}

// Whether the machine code that it stands for branches, to a slow path or a function.
static inline bool hides_branch(const struct uop *op) {
    switch (op->opcode) {
    case UOP_FDIV:
    case UOP_FRCP:
    case UOP_FSQRT:
    case UOP_DDIV:
    case UOP_DRCP:
    case UOP_DSQRT:
    case UOP_IDIV64:
    case UOP_IREM64:
    case UOP_SERVICE: return true;
    default: return is_call(op);
    }
}

// Whether lanes read or write memory for each other.
static inline bool is_tile_access(const struct uop *op) {
    return op->opcode == UOP_LOAD_MATRIX || op->opcode == UOP_STORE_MATRIX;
}

// Whether its first two sources are an address.
static inline bool is_access(const struct uop *op) {
    return op->opcode == UOP_LOAD || op->opcode == UOP_STORE || op->opcode == UOP_ATOMIC ||
           op->opcode == UOP_PREFETCH || is_tile_access(op);
}

// The selector with which PERMUTE extends some bytes of a word, when its other word is zero.
static inline uint32_t extraction_picks(unsigned offset, unsigned bytes, bool is_signed) {
    uint32_t picks = 0, above = is_signed ? 8 | (offset + bytes - 1) : 4;
    for (unsigned byte = 0; byte < 4; byte++)
        picks |= (byte < bytes ? offset + byte : above) << 4 * byte;
    return picks;
}

// Whether the op does nothing but compute variables from variables and constants.
static inline bool is_pure(const struct uop *op) {
    return effect_of(op) == EFFECT_NONE &&
           (op->opcode != UOP_MOV || !(is_link(uop_dst(op, 0)) || is_link(uop_src(op, 0))));
}

// Whether the op ends the lives of its destinations' old values.
static inline bool overwrites(const struct uop *op) {
    return op->guard == ALWAYS || notes_of(op)->overwrites;
}

// The op that ends the block, or NULL if lanes simply go on to `next`.
static inline struct uop *terminator_of(const struct block *block) {
    struct uop *last = block->ops.count ? &block->ops.items[block->ops.count - 1] : NULL;
    return last && effect_of(last) == EFFECT_BRANCH && !is_call(last) ? last : NULL;
}

static inline uint32_t successor_count(const struct block *block) {
    return block->target_count + (block->next != NULL);
}

static inline struct block *successor_of(const struct block *block, uint32_t index) {
    return index < block->target_count ? block->targets[index] : block->next;
}

// Declares `block`. The function's list must not change meanwhile.
#define FOR_EACH_BLOCK(name, function) \
    for (struct block **name##_at = (function)->blocks.items, *name; \
         name##_at < (function)->blocks.items + (function)->blocks.count && (name = *name##_at); \
         name##_at++)
