#include "ptx/syntax/symbol.h"

#include "ptx/syntax/expression.h"
#include "ptx/syntax/program.h"

#define MAX_VARIABLE_BYTES ((uint64_t)1 << 40)
enum { MAX_ALIGNMENT = 1 << 24, MAX_REGISTER_RANGE = 1 << 22 };

const struct ptx_type_info ptx_types[PTX_TYPE_COUNT] = {
    {"", KIND_BITS, 0, 0},
#define TYPE(NAME, name, kind, bits, elements) {#name, KIND_##kind, bits, elements},
#include "ptx/types.def"
#undef TYPE
};

enum ptx_type find_type(struct slice name) {
    for (enum ptx_type type = PTX_PRED; name.length && type < PTX_TYPE_COUNT; type++)
        if (ptx_types[type].name[0] == name.text[0] && slice_is(name, ptx_types[type].name))
            return type;
    return PTX_NO_TYPE;
}

static bool parse_space(struct parser *parser, enum symbol_kind *kind) {
    static const struct {
        const char *name;
        enum symbol_kind kind;
    } spaces[] = {{".reg", SYMBOL_REGISTER},  {".param", SYMBOL_PARAMETER},
                  {".local", SYMBOL_LOCAL},   {".shared", SYMBOL_SHARED},
                  {".global", SYMBOL_GLOBAL}, {".const", SYMBOL_CONSTANT},
                  {".tex", SYMBOL_TEXTURE}};
    for (unsigned index = 0; index < COUNT_OF(spaces); index++) {
        if (accept_text(parser, spaces[index].name)) {
            *kind = spaces[index].kind;
            return true;
        }
    }
    return false;
}

bool parse_attributes(struct parser *parser) {
    bool managed = false;
    expect(parser, '(');
    nest(parser);
    while (continues_until(parser, ')')) {
        if (parser->token.kind == '(')
            parse_attributes(parser);
        else
            managed |= slice_is(next_token(parser).text, ".managed");
    }
    parser->depth--;
    return managed;
}

static uint64_t parse_alignment(struct parser *parser) {
    uint64_t alignment = expect_integer(parser);
    if (is_power_of_two(alignment) && alignment <= MAX_ALIGNMENT)
        return alignment;
    syntax_error(parser, "an alignment must be a power of two, up to %d", MAX_ALIGNMENT);
    return 1;
}

// These describe what the parameter points to, which changes nothing here.
static void skip_pointer_attributes(struct parser *parser) {
    enum symbol_kind space;
    parse_space(parser, &space);
    if (accept_text(parser, ".align"))
        parse_alignment(parser);
}

static void make_reference(struct symbol *head, enum symbol_kind kind) {
    head->type = PTX_U64;
    if (head->kind == SYMBOL_GLOBAL)
        head->kind = kind;
}

static void parse_qualifier(struct parser *parser, struct symbol *head) {
    enum ptx_type type = find_type(slice_from(parser->token.text, 1));
    if (type != PTX_NO_TYPE && accept_kind(parser, TOKEN_DIRECTIVE))
        head->type = type;
    else if (accept_text(parser, ".align"))
        head->alignment = parse_alignment(parser);
    else if (accept_text(parser, ".v2"))
        head->vector_length = 2;
    else if (accept_text(parser, ".v4"))
        head->vector_length = 4;
    else if (accept_text(parser, ".v8"))
        head->vector_length = 8;
    else if (accept_text(parser, ".ptr"))
        skip_pointer_attributes(parser);
    else if (accept_text(parser, ".attribute"))
        head->managed |= parse_attributes(parser);
    else if (accept_text(parser, ".texref") || accept_text(parser, ".samplerref"))
        make_reference(head, SYMBOL_TEXTURE);
    else if (accept_text(parser, ".surfref"))
        make_reference(head, SYMBOL_SURFACE);
    else
        expected(parser, "a type");
}

bool parse_variable_head(struct parser *parser, struct symbol *head) {
    *head = (struct symbol){.vector_length = 1, .alignment = 1, .line = parser->token.start.line};
    if (accept_text(parser, ".align")) {
        head->alignment = parse_alignment(parser);
        if (!parse_space(parser, &head->kind))
            expected(parser, "a state space");
    } else if (!parse_space(parser, &head->kind)) {
        return false;
    }
    while (parser->token.kind == TOKEN_DIRECTIVE)
        parse_qualifier(parser, head);
    if (head->type == PTX_NO_TYPE) {
        expected(parser, "a type");
        head->type = PTX_B8;
    }
    if (head->type == PTX_PRED && head->kind != SYMBOL_REGISTER)
        syntax_error(parser, "only a register can be a predicate");
    if (head->kind == SYMBOL_TEXTURE)
        head->type = PTX_U64;
    head->bytes = (uint64_t)element_bytes(head) * head->vector_length;
    head->alignment = MAX(head->alignment, head->bytes);
    return true;
}

static void parse_dimensions(struct parser *parser, struct symbol *symbol) {
    uint64_t lengths[COUNT_OF(symbol->row_bytes)] = {0};
    while (accept_kind(parser, '[')) {
        if (symbol->dimensions == COUNT_OF(lengths) || symbol->kind == SYMBOL_REGISTER) {
            syntax_error(parser, "'%.*s' has too many dimensions", SLICE(symbol->name));
            break;
        }
        bool unsized = parser->token.kind == ']' && !symbol->dimensions;
        lengths[symbol->dimensions++] = unsized ? 0 : parse_integer_expression(parser);
        expect(parser, ']');
    }
    for (uint32_t dimension = symbol->dimensions; dimension--;) {
        symbol->row_bytes[dimension] = symbol->bytes;
        if (__builtin_mul_overflow(symbol->bytes, lengths[dimension], &symbol->bytes) ||
            symbol->bytes > MAX_VARIABLE_BYTES || (dimension && !symbol->bytes))
            syntax_error(parser, "'%.*s' has an impossible size", SLICE(symbol->name));
    }
}

static void pass_initialiser(struct parser *parser, struct symbol *symbol) {
    if (symbol->kind < SYMBOL_GLOBAL)
        syntax_error(parser, "only global and constant variables can have an initialiser");
    if (symbol->kind == SYMBOL_GLOBAL || symbol->kind == SYMBOL_CONSTANT ||
        (symbol->kind == SYMBOL_TEXTURE && !symbol->dimensions))
        symbol->initialiser = parser->token.start;
    bool measured = !symbol->bytes || parser->token.kind != '{';
    if (measured && !parser->failed) {
        uint64_t bytes = measure_initialiser(parser, symbol);
        if (!symbol->bytes)
            symbol->bytes = round_up(bytes, symbol->row_bytes[0]);
    } else {
        unsigned depth = 1;
        expect(parser, '{');
        skip_braces(parser, &depth);
    }
}

void parse_declarator(struct parser *parser, struct symbol *symbol) {
    symbol->name = expect_word(parser);
    if (accept_kind(parser, '<')) {
        uint64_t range = expect_integer(parser);
        if (symbol->kind != SYMBOL_REGISTER || range > MAX_REGISTER_RANGE)
            syntax_error(parser, "a <range> must be of registers, and of at most %d",
                         MAX_REGISTER_RANGE);
        symbol->range = (uint32_t)MAX(range, 1);
        expect(parser, '>');
    }
    parse_dimensions(parser, symbol);
    if (accept_kind(parser, '='))
        pass_initialiser(parser, symbol);
}
