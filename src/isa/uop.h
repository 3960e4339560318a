// Micro-ops: the machine-like instructions that a front end makes and an SM runs.
//
// Every register is 32 bits. A 64-bit value is two operands, low word first, which need not be
// neighbours; a vector is a list of operands. So packing, unpacking and truncation are mere copies,
// which a front end can remove. A narrower value sits in the low bits of its register.
#pragma once

#include "base/bits.h"
#include "base/pipes.h"

enum { WARP_SIZE = 32 };

// Bit n stands for lane n.
typedef uint32_t lane_mask;
#define ALL_LANES UINT32_MAX

// An operand is a bank in its top two bits and an index in the rest.
typedef uint32_t operand;

enum bank {
    BANK_REGISTER,
    BANK_CONSTANT, // indexes kernel.constants: the same in all lanes for a whole launch
    BANK_PREDICATE,
    BANK_NOT_PREDICATE, // a predicate, read inverted; never a destination
};

#define OPERAND(bank, index) ((operand)(bank) << 30 | (operand)(index))
// Predicate 0 always holds and is never a destination.
#define ALWAYS OPERAND(BANK_PREDICATE, 0)

static inline enum bank operand_bank(operand value) {
    return value >> 30;
}

static inline uint32_t operand_index(operand value) {
    return value & ((1U << 30) - 1);
}

static inline bool operand_is_predicate(operand value) {
    return operand_bank(value) >= BANK_PREDICATE;
}

static inline operand operand_not(operand predicate) {
    return predicate ^ OPERAND(1, 0);
}

// What an op may do beyond computing its destinations from its sources.
enum effect {
    EFFECT_NONE,   // nothing: src/isa/ executes it, and a front end may move or remove it
    EFFECT_MEMORY, // accesses memory
    EFFECT_WARP,   // depends on which lanes are together, on other warps or on time
    EFFECT_BRANCH, // may change the program counter, and so ends a basic block
};

enum opcode {
#define UOP(name, effect, pipe, instructions, depth, summary) UOP_##name,
#include "isa/ops.def"
#undef UOP
    UOP_COUNT
};

struct opcode_info {
    const char *name, *summary;
    enum effect effect;
    enum pipe pipe;
    uint8_t instructions; // machine instructions that the op stands for
    uint8_t depth;        // how many of them are on its longest dependent chain
};

extern const struct opcode_info opcode_table[UOP_COUNT];

struct uop {
    const operand *operands; // dst_count destinations, then src_count sources
    operand guard;           // a predicate: the op does nothing in lanes where it fails
    uint16_t opcode;
    uint8_t dst_count, src_count;
    // The op's row in ops.def says which of these it uses, and how.
    uint8_t mode, type;
    uint16_t flags;
    int32_t offset;
    uint32_t target, join;
    uint16_t ptx_instructions; // PTX instructions that it stands for, those that vanished included
    uint16_t ptx_if_active;    // more of them, which count only if the guard holds in some lane
    // Machine instructions issued with it that have no op of their own; if negative, those of its
    // sequence that another op has done already.
    int16_t extra_instructions : 15;
    // It is the first to need what an indexed load of `bank_loads` brings.
    bool awaits_bank_load : 1;
    uint16_t bank_loads; // those issued just before it: one more than an index of the kernel's
};

#define NO_JOIN UINT32_MAX

static inline operand uop_dst(const struct uop *op, unsigned index) {
    return op->operands[index];
}

static inline operand uop_src(const struct uop *op, unsigned index) {
    return op->operands[op->dst_count + index];
}
