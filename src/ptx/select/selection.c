// Walks a body, runs each instruction's selector and gathers the ops in blocks.
#include "ptx/select/selection.h"

#include <stdarg.h>

enum { MAX_VARIABLES = 1 << 23, MAX_RESERVED_BYTES = 1 << 30, MAX_PARAMETER_BYTES = 1 << 16 };

int selected_variant(const struct selection *s) {
    return s->instruction->mnemonic->variant;
}

unsigned selected_target(const struct selection *s) {
    return s->function->routine->symbol.module->target;
}

void reject(struct selection *s, const char *format, ...) {
    if (s->failed)
        return;
    s->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->error->message, sizeof s->error->message, format, arguments);
    va_end(arguments);
    if (s->instruction)
        fail_within(s->error, "%.*s", SLICE(s->instruction->spelling));
    fail_within(s->error, "PTX line %u", s->place.ptx_line);
}

bool rejected(const struct selection *s) {
    return s->failed;
}

static bool writes_only_temporaries(const struct selection *s, struct operand_list destinations) {
    for (unsigned index = 0; index < destinations.count; index++)
        if (variable_of(destinations.items[index]) < s->first_temporary)
            return false;
    return true;
}

struct uop *emit(struct selection *s, enum opcode opcode, struct operand_list destinations,
                 struct operand_list sources) {
    if (destinations.count > UINT8_MAX || sources.count > UINT8_MAX)
        reject(s, "it has too many operands");
    struct uop op = make_op(s->function, opcode, destinations, sources, NULL);
    notes_of(&op)->place = s->place;
    // Nothing outside the instruction sees a temporary, so a guard would only hinder the passes.
    bool is_private = writes_only_temporaries(s, destinations);
    if (!is_private || effect_of(&op) != EFFECT_NONE)
        op.guard = s->guard;
    notes_of(&op)->overwrites = is_private;
    op.ptx_instructions = !s->counted;
    s->counted = true;
    ARRAY_PUSH(s->block->ops, op);
    return &s->block->ops.items[s->block->ops.count - 1];
}

void emit_copy(struct selection *s, operand destination, operand source) {
    emit(s, operand_is_predicate(destination) ? UOP_PMOV : UOP_MOV, OPERANDS(destination),
         OPERANDS(source));
}

operand emit_binary(struct selection *s, enum opcode opcode, operand a, operand b) {
    operand result = temporary(s);
    emit(s, opcode, OPERANDS(result), OPERANDS(a, b));
    return result;
}

void switch_block(struct selection *s, struct block *next, struct block *following) {
    s->block->next = next;
    s->block = following;
    s->first_op = 0;
    ARRAY_PUSH(s->function->blocks, following);
}

uint32_t reserve_bytes(struct selection *s, uint64_t *used_bytes, const struct symbol *symbol) {
    uint64_t offset = round_up(*used_bytes, symbol->alignment);
    if (offset + symbol->bytes > MAX_RESERVED_BYTES)
        reject(s, "'%.*s' is too large for its state space", SLICE(symbol->name));
    else
        *used_bytes = offset + symbol->bytes;
    return (uint32_t)offset;
}

static uint32_t reserve_variables(struct selection *s, uint64_t count) {
    uint32_t first = s->function->variable_count;
    if (first + count > MAX_VARIABLES)
        reject(s, "the function declares over %d words of registers", MAX_VARIABLES);
    else
        s->function->variable_count += (uint32_t)count;
    return first;
}

static void place_symbol(struct selection *s, struct symbol *symbol) {
    struct function *function = s->function;
    struct lowering *lowering = function->lowering;
    s->place.ptx_line = symbol->line;
    if (symbol->kind == SYMBOL_PARAMETER && symbol->bytes > MAX_PARAMETER_BYTES)
        reject(s, "'%.*s' is over %d bytes", SLICE(symbol->name), MAX_PARAMETER_BYTES);
    if (symbol->kind == SYMBOL_REGISTER) {
        symbol->location =
            reserve_variables(s, (uint64_t)MAX(symbol->range, 1) * symbol->vector_length *
                                     words_of_type(symbol->type));
    } else if (symbol->kind == SYMBOL_LOCAL || symbol->address_taken) {
        symbol->alignment = MAX(symbol->alignment, 4);
        symbol->location = place_local(s, symbol);
        function->frame_bytes = round_up(function->frame_bytes, 4);
        function->frame_alignment = MAX(function->frame_alignment, symbol->alignment);
    } else if (symbol->kind == SYMBOL_PARAMETER) {
        symbol->location = reserve_variables(s, divide_up(symbol->bytes, 4));
    } else if (symbol->kind == SYMBOL_KERNEL_PARAMETER) {
        symbol->location = reserve_bytes(s, &lowering->parameter_bytes, symbol);
        ARRAY_PUSH(lowering->parameters,
                   (struct parameter){symbol->location, (uint32_t)symbol->bytes});
    } else if (symbol->kind == SYMBOL_SHARED && symbol->definition) {
        symbol->location = place_shared(s, symbol);
    } else if (symbol->kind == SYMBOL_LABEL && !s->label_blocks[symbol->index]) {
        s->label_blocks[symbol->index] = new_block(function);
    }
}

static const char *file_path(const struct selection *s, uint64_t number) {
    ARRAY_FOR_EACH (file, s->function->routine->symbol.module->files)
        if (file->number == number)
            return file->path;
    return NULL;
}

static void check_all_used(struct selection *s) {
    if (s->untaken_modifiers)
        reject(s, "the modifier .%.*s is not supported here",
               SLICE(s->modifiers[lowest_bit(s->untaken_modifiers)]));
    if (s->operands_asked < s->instruction->operand_count)
        reject(s, "it takes %u operands, not %u", s->operands_asked, s->instruction->operand_count);
}

// Ops that belong to no instruction.
static void leave_instruction(struct selection *s) {
    s->instruction = NULL;
    s->guard = ALWAYS;
    s->counted = true;
}

static void select_statement(struct selection *s, const struct statement *statement) {
    const struct ptx_instruction *instruction = &statement->instruction;
    const char *file = statement->source_line ? file_path(s, statement->file) : NULL;
    s->place = (struct source_place){instruction->line, file ? statement->source_line : 0, file};
    s->instruction = instruction;
    s->block->no_unroll |= statement->no_unroll;
    s->operands_asked = 0;
    s->counted = false;
    s->first_temporary = s->function->variable_count;
    s->first_op = s->block->ops.count;
    s->results.count = 0;
    split_modifiers(s);
    if (instruction->guard)
        s->guard = read_value(s, instruction->guard, PTX_PRED).word[0];

    instruction->mnemonic->select(s);

    check_all_used(s);
    commit_results(s);
    if (!s->counted)
        emit(s, UOP_NOP, NO_OPERANDS, NO_OPERANDS);
    leave_instruction(s);
}

static void select_statements(struct selection *s) {
    const struct body *body = &s->body;
    const struct routine *routine = s->function->routine;
    size_t declared = routine->results.count + routine->parameters.count;
    for (size_t index = 0; index <= body->statements.count && !s->failed; index++) {
        if (s->label_blocks[index])
            switch_block(s, s->label_blocks[index], s->label_blocks[index]);
        for (; declared < body->symbols.count && body->symbols.items[declared]->index == index;
             declared++)
            declare_parameter(s, body->symbols.items[declared]);
        if (index < body->statements.count)
            select_statement(s, &body->statements.items[index]);
    }
}

static void select_body(struct selection *s) {
    struct function *function = s->function;
    s->label_blocks = arena_allocate(&function->lowering->arena, s->body.statements.count + 1,
                                     sizeof(struct block *));
    ARRAY_FOR_EACH (symbol, s->body.symbols)
        place_symbol(s, *symbol);
    if (s->failed)
        return;
    s->place.ptx_line = function->routine->symbol.line;
    s->carry = temporary_predicate(s);
    function->stack_pointer = temporary(s);
    function->entry_stack_pointer = temporary(s);
    s->epilogue = new_block(function);
    s->block = new_block(function);
    ARRAY_PUSH(function->blocks, s->block);

    struct block *start = new_block(function);
    switch_block(s, start, start);
    leave_instruction(s);
    emit_prologue(s);
    select_statements(s);
    switch_block(s, s->epilogue, s->epilogue);
    emit_epilogue(s);
}

bool select_function(struct function *function, struct error *error) {
    struct lowering *lowering = function->lowering;
    struct selection s = {.function = function, .error = error};
    s.failed = !parse_body(lowering->program, function->routine, &lowering->arena, &s.body, error);
    if (!s.failed)
        select_body(&s);
    ARRAY_FREE(s.body.statements);
    ARRAY_FREE(s.body.symbols);
    ARRAY_FREE(s.results);
    return !s.failed;
}
