// Addresses of variables, address operands, and conversions between state spaces.
#include "ptx/select/selection.h"

uint8_t space_of_symbol(const struct symbol *symbol) {
    switch (symbol->kind) {
    case SYMBOL_KERNEL_PARAMETER: return SPACE_PARAMETER;
    case SYMBOL_PARAMETER:
    case SYMBOL_LOCAL: return SPACE_LOCAL;
    case SYMBOL_SHARED: return SPACE_SHARED;
    case SYMBOL_CONSTANT: return SPACE_CONSTANT;
    default: return SPACE_GLOBAL;
    }
}

// The high word of the space's generic addresses, or 0 if they are its own.
static uint32_t window_of(uint8_t space) {
    switch (space) {
    case SPACE_SHARED: return WINDOW_SHARED;
    case SPACE_LOCAL: return WINDOW_LOCAL;
    case SPACE_PARAMETER: return WINDOW_PARAMETER;
    default: return 0;
    }
}

static operand offset_from(struct selection *s, operand *base, uint64_t offset) {
    if (!*base)
        *base = temporary(s);
    return emit_binary(s, UOP_IADD, *base, literal(s, (uint32_t)offset));
}

// A module's shared variable takes room only in the kernels that name it.
static operand shared_address(struct selection *s, const struct symbol *symbol, uint64_t offset) {
    struct lowering *lowering = s->function->lowering;
    const struct symbol *definition = symbol->definition;
    if (!definition) {
        lowering->dynamic_shared_alignment =
            MAX(lowering->dynamic_shared_alignment, symbol->alignment);
        return offset_from(s, &s->function->dynamic_shared, offset);
    }
    if (!definition->module)
        return literal(s, (uint32_t)(definition->location + offset));
    uint32_t *end = &lowering->shared_ends[definition->index];
    if (!*end)
        *end = place_shared(s, definition) + 1;
    return literal(s, (uint32_t)(*end - 1 + offset));
}

struct value symbol_address(struct selection *s, const struct symbol *symbol, uint64_t offset) {
    struct value address = {{literal(s, 0), literal(s, 0)}, 2};
    if (symbol->kind == SYMBOL_SHARED) {
        address.word[0] = shared_address(s, symbol, offset);
    } else if (symbol->kind == SYMBOL_KERNEL_PARAMETER) {
        address.word[0] = literal(s, (uint32_t)(symbol->location + offset));
    } else if (symbol->kind == SYMBOL_LOCAL || symbol->address_taken) {
        address.word[0] = offset_from(s, &s->function->frame, symbol->location + offset);
    } else if (symbol->kind == SYMBOL_PARAMETER) {
        reject(s, "'%.*s' can only be accessed by ld.param and st.param", SLICE(symbol->name));
    } else if (!symbol->definition) {
        reject(s, "'%.*s' is declared, but no module with PTX defines it", SLICE(symbol->name));
    } else {
        uint64_t bits = device_address(s->function->lowering->program, symbol->definition) + offset;
        address.word[0] = literal(s, (uint32_t)bits);
        address.word[1] = literal(s, (uint32_t)(bits >> 32));
    }
    return address;
}

uint8_t take_space(struct selection *s) {
    static const uint8_t spaces[] = {SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED,  SPACE_SHARED,
                                     SPACE_SHARED,  SPACE_LOCAL,  SPACE_CONSTANT};
    // A cluster is one block, so its shared memory is the block's.
    return spaces[take_choice(s, "global|shared|shared::cta|shared::cluster|local|const") + 1];
}

// What a 32-bit address of constant memory leaves out.
static uint32_t constant_high_word(const struct selection *s) {
    const struct ptx_program *program = s->function->lowering->program;
    for (size_t index = 0; index < program->variable_symbols.count; index++)
        if (program->variables[index].kind == PTX_VARIABLE_CONSTANT)
            return (uint32_t)(program->variables[index].address >> 32);
    return 0;
}

static struct value read_pointer(struct selection *s, const struct ptx_operand *base,
                                 uint8_t space) {
    if (base->kind != PTX_REGISTER || ptx_types[base->symbol->type].bits >= 64)
        return read_value(s, base, PTX_U64);
    enum ptx_type type = ptx_types[base->symbol->type].bits == 16 ? PTX_U16 : PTX_U32;
    operand high = literal(s, space == SPACE_CONSTANT ? constant_high_word(s) : 0);
    return (struct value){{read_extended(s, base, type).word[0], high}, 2};
}

struct address read_address(struct selection *s, const struct ptx_operand *source, uint8_t space) {
    const struct ptx_operand *base = source;
    int64_t offset = 0;
    if (source->kind == PTX_ADDRESS && source->count == 1) {
        base = source->items;
        offset = (int64_t)source->integer;
    } else if (source->kind != PTX_SYMBOL) {
        reject(s, "expected an address in square brackets");
    }
    if (base->kind == PTX_SYMBOL) {
        uint8_t own = space_of_symbol(base->symbol);
        if (space != SPACE_GENERIC && space != own)
            reject(s, "'%.*s' is in another state space", SLICE(base->name));
        space = own;
    }
    struct value pointer = read_pointer(s, base, space);
    if (window_of(space)) {
        pointer.word[1] = literal(s, 0);
    } else if (offset != (int32_t)offset) {
        struct value sum = temporary_value(s, PTX_U64);
        emit(s, UOP_IADD64, WORDS_OF(sum),
             OPERANDS(pointer.word[0], pointer.word[1], literal(s, (uint32_t)offset),
                      literal(s, (uint32_t)(offset >> 32))));
        pointer = sum;
        offset = 0;
    }
    return (struct address){pointer.word[0], pointer.word[1], (int32_t)offset, space};
}

struct address read_shared_address(struct selection *s, unsigned index) {
    struct address address = read_address(s, operand_at(s, index), take_space(s));
    if (address.space != SPACE_SHARED && address.space != SPACE_GENERIC)
        reject(s, "its address must be in shared memory");
    return address;
}

struct value read_handle(struct selection *s, const struct ptx_operand *source) {
    if (source->kind != PTX_SYMBOL || source->symbol->kind == SYMBOL_FUNCTION)
        return read_value(s, source, PTX_U64);
    const struct symbol *symbol = source->symbol;
    struct value handle = temporary_value(s, PTX_U64);
    struct address address = read_address(s, source, SPACE_GENERIC);
    if (symbol->kind == SYMBOL_TEXTURE || symbol->kind == SYMBOL_SURFACE)
        address.space = SPACE_CONSTANT;
    emit_access(s, UOP_LOAD, address, handle.word, 8);
    return handle;
}

static uint8_t require_space(struct selection *s) {
    uint8_t space = take_choice(s, "param|param::entry") >= 0 ? SPACE_PARAMETER : take_space(s);
    if (space == SPACE_GENERIC)
        reject(s, "it needs a state space");
    return space;
}

void select_cvta(struct selection *s) {
    bool to_space = take_modifier(s, "to");
    uint8_t space = require_space(s);
    enum ptx_type type = take_type(s, TYPE_SET(U32) | TYPE_SET(U64));
    struct value address = read_pointer(s, operand_at(s, 1), space);
    if (window_of(space))
        address.word[1] = literal(s, to_space ? 0 : window_of(space));
    struct value result = destination_at(s, 0, type);
    for (unsigned index = 0; index < result.count; index++)
        emit_copy(s, result.word[index], address.word[index]);
}

static void emit_compare(struct selection *s, operand result, enum comparison comparison, operand a,
                         uint32_t b, operand also) {
    emit(s, UOP_ICOMPARE, OPERANDS(result), OPERANDS(a, literal(s, b), also))->mode = comparison;
}

// Whether the address lies in a constant variable.
static operand test_constant(struct selection *s, struct value address) {
    const struct ptx_program *program = s->function->lowering->program;
    operand inside = operand_not(ALWAYS);
    for (size_t index = 0; index < program->variable_symbols.count; index++) {
        const struct ptx_variable *variable = &program->variables[index];
        if (variable->kind != PTX_VARIABLE_CONSTANT)
            continue;
        struct value offset = temporary_value(s, PTX_U64);
        emit(s, UOP_ISUB64, WORDS_OF(offset),
             OPERANDS(address.word[0], address.word[1], literal(s, (uint32_t)variable->address),
                      literal(s, (uint32_t)(variable->address >> 32))));
        operand either = temporary_predicate(s);
        struct uop *compare =
            emit(s, UOP_ICOMPARE64, OPERANDS(either),
                 OPERANDS(offset.word[0], offset.word[1], literal(s, (uint32_t)variable->bytes),
                          literal(s, 0), inside));
        compare->mode = COMPARE_LESS;
        compare->flags = ARITH_COMBINE_OR;
        inside = either;
    }
    return inside;
}

void select_isspacep(struct selection *s) {
    uint8_t space = require_space(s);
    struct value address = read_pointer(s, operand_at(s, 1), SPACE_GENERIC);
    operand result = destination_at(s, 0, PTX_PRED).word[0], high = address.word[1];
    if (window_of(space)) {
        emit_compare(s, result, COMPARE_EQUAL, high, window_of(space), ALWAYS);
    } else if (space == SPACE_CONSTANT) {
        emit_copy(s, result, test_constant(s, address));
    } else { // PTX puts the parameter window inside the global one
        operand not_shared = temporary_predicate(s);
        emit_compare(s, not_shared, COMPARE_NOT_EQUAL, high, WINDOW_SHARED,
                     operand_not(test_constant(s, address)));
        emit_compare(s, result, COMPARE_NOT_EQUAL, high, WINDOW_LOCAL, not_shared);
    }
}
