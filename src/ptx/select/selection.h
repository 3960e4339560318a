// The state of instruction selection, for the selectors that need more than ptx/select.h gives:
// those of control flow, calls and addresses.
#pragma once

#include "isa/access.h"
#include "ptx/function.h"
#include "ptx/syntax/body.h"

// A result on its way to a PTX register.
struct result {
    struct value value, target;
    enum ptx_type type;
    bool extend; // the register is wider than the type, and the value does not fill its word
};

struct selection {
    struct function *function;
    struct body body;
    struct block *block;         // where ops go
    struct block **label_blocks; // by statement, where a label stands before it
    struct block *epilogue;
    operand carry, return_address;
    struct error *error;
    bool failed;

    // Of the instruction being selected.
    const struct ptx_instruction *instruction;
    struct source_place place;
    struct slice modifiers[MAX_MODIFIERS];
    uint32_t untaken_modifiers, operands_asked;
    operand guard;
    bool counted;
    uint32_t first_temporary;
    size_t first_op; // in `block`
    ARRAY(struct result) results;
};

// Parses the function's routine and fills in its blocks. Adds the functions that it calls.
bool select_function(struct function *function, struct error *error);

void split_modifiers(struct selection *s);
// Copies the results of the instruction to their registers.
void commit_results(struct selection *s);
// Like write_value(), for a selector that fills the whole word of an 8- or 16-bit result itself.
struct value write_extended(struct selection *s, const struct ptx_operand *destination,
                            enum ptx_type type);
struct value read_special(struct selection *s, const struct ptx_operand *special);
// The address of a variable or function, in its own state space.
struct value symbol_address(struct selection *s, const struct symbol *symbol, uint64_t offset);
uint8_t space_of_symbol(const struct symbol *symbol);
// Reserves room and returns its offset, or rejects the function if `*used_bytes` grows too large.
uint32_t reserve_bytes(struct selection *s, uint64_t *used_bytes, const struct symbol *symbol);
// The same, in shared memory and in the function's frame.
uint32_t place_shared(struct selection *s, const struct symbol *symbol);
uint32_t place_local(struct selection *s, const struct symbol *symbol);

// Ends the block, which goes on to `next` unless that is NULL, and continues in `following`.
void switch_block(struct selection *s, struct block *next, struct block *following);
void emit_branch(struct selection *s, operand condition, struct block *target);
// Brackets ops that cannot be guarded with a branch past them.
struct block *skip_unless_guard_holds(struct selection *s);
void end_skip(struct selection *s, struct block *after);

operand emit_binary(struct selection *s, enum opcode opcode, operand a, operand b);
operand emit_extension(struct selection *s, operand word, enum ptx_type type);
// `word` with `bytes` of it, from byte `offset`, replaced by the low bytes of `piece`.
operand insert_bytes(struct selection *s, operand word, operand piece, unsigned offset,
                     unsigned bytes);
// Takes the space, which must be shared or generic, and reads the address in operand `index`.
struct address read_shared_address(struct selection *s, unsigned index);
// A LOAD or STORE of `bytes` from or to `words`.
struct uop *emit_access(struct selection *s, enum opcode opcode, struct address address,
                        const operand *words, unsigned bytes);

// The elements of a vector operand, side by side as in memory.
enum { MAX_PACKED_WORDS = 8 };
struct packed {
    operand word[MAX_PACKED_WORDS];
    unsigned count;
};

struct packed read_packed(struct selection *s, const struct ptx_operand *vector, enum ptx_type type,
                          unsigned length);
// Emits the op that produces the words between these two calls.
struct packed begin_packed_write(struct selection *s, const struct ptx_operand *vector,
                                 enum ptx_type type, unsigned length);
void end_packed_write(struct selection *s, const struct ptx_operand *vector, enum ptx_type type,
                      unsigned length, const struct packed *words);

enum atomic_type atomic_element_type(enum ptx_type type);
// The ordering and scope of an access, as access flags. Emits the fence of a release.
uint16_t take_ordering(struct selection *s, bool always_strong);
// Takes the eviction and prefetch hints, and the cache policy in operand `policy_index`.
void take_cache_hints(struct selection *s, unsigned policy_index);

// Parameters of functions and calls live in registers, unless their address is taken.
void declare_parameter(struct selection *s, const struct symbol *parameter);
void load_parameter(struct selection *s, const struct symbol *parameter, uint64_t offset,
                    const operand *words, unsigned bytes, enum ptx_type type);
void store_parameter(struct selection *s, const struct symbol *parameter, uint64_t offset,
                     const operand *words, unsigned bytes);
void emit_prologue(struct selection *s);
void emit_epilogue(struct selection *s);

static inline operand parameter_word(const struct symbol *parameter, uint64_t index) {
    return OPERAND(BANK_REGISTER, parameter->location + index);
}
