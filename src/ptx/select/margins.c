// Places variables in shared and local memory. With the options' margins, each has unused bytes on
// both sides, so that --check memory can see an overrun that would reach the next.
#include "ptx/select/selection.h"

// A shared margin is a whole number of these, so that no word changes its bank.
enum { SHARED_ROW_BYTES = 128 };
enum { LEAST_SHARED_MARGIN = 512, MOST_SHARED_MARGIN = 16 << 10 };
enum { LEAST_LOCAL_MARGIN = 16, MOST_LOCAL_MARGIN = 256 };

uint32_t place_shared(struct selection *s, const struct symbol *symbol) {
    struct lowering *lowering = s->function->lowering;
    uint64_t offset = reserve_bytes(s, &lowering->shared_bytes, symbol);
    if (!lowering->options->shared_margins)
        return offset;
    uint32_t margin = round_up(MIN(MAX(symbol->bytes, LEAST_SHARED_MARGIN), MOST_SHARED_MARGIN),
                               SHARED_ROW_BYTES);
    uint64_t shift = round_up(lowering->shared_margin_bytes + margin, symbol->alignment);
    lowering->shared_margin_bytes = shift + margin;
    ARRAY_PUSH(lowering->spaced, {offset + shift, symbol->bytes, margin, IN_SHARED_MEMORY});
    return offset + shift;
}

// LLVM makes one variable, the depot, of all of a function's local ones, and reaches it through
// these registers. Each whose address is taken starts at an offset that an `add` puts on one.
static bool is_depot_pointer(const struct ptx_operand *value) {
    return value->kind == PTX_REGISTER &&
           (slice_is(value->symbol->name, "%SP") || slice_is(value->symbol->name, "%SPL"));
}

static bool mentions_depot(const struct ptx_operand *value, const struct symbol *depot) {
    bool found = is_depot_pointer(value) || (value->kind == PTX_SYMBOL && value->symbol == depot);
    for (uint32_t index = 0; index < value->count; index++)
        found |= mentions_depot(&value->items[index], depot);
    return found;
}

struct piece {
    uint64_t start, shift;
};

struct frame_variable {
    ARRAY(struct piece) pieces;
    ARRAY(uint64_t *) offsets; // in the instructions that reach into it
};

// False if the instruction uses the depot in a way that would not survive its parting.
static bool find_offsets(const struct ptx_instruction *instruction, const struct symbol *depot,
                         struct frame_variable *variable) {
    struct ptx_operand *operands = (struct ptx_operand *)instruction->operands;
    if (instruction->operand_count == 2 && is_depot_pointer(operands))
        return mentions_depot(&operands[1], depot) && !operands[1].integer;
    if (instruction->operand_count == 3 && slice_is(instruction->spelling, "add.u64") &&
        !is_depot_pointer(operands) && is_depot_pointer(&operands[1]) &&
        operands[2].kind == PTX_INTEGER && operands[2].integer < depot->bytes) {
        ARRAY_PUSH(variable->pieces, {.start = operands[2].integer});
        ARRAY_PUSH(variable->offsets, &operands[2].integer);
        return true;
    }
    for (uint32_t index = 0; index < instruction->operand_count; index++) {
        struct ptx_operand *at = &operands[index];
        if (at->kind == PTX_ADDRESS && at->count && is_depot_pointer(at->items))
            ARRAY_PUSH(variable->offsets, &at->integer);
        else if (mentions_depot(at, depot))
            return false;
    }
    return true;
}

static int compare_pieces(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

// The pieces are in order, and may repeat. Any variable but a depot is one piece.
static struct frame_variable find_pieces(const struct selection *s, const struct symbol *symbol) {
    static const char prefix[] = "__local_depot";
    struct frame_variable variable = {0};
    bool parts =
        symbol->name.length > strlen(prefix) && !memcmp(symbol->name.text, prefix, strlen(prefix));
    ARRAY_FOR_EACH (statement, s->body.statements)
        if (!parts || !(parts = find_offsets(&statement->instruction, symbol, &variable)))
            break;
    if (!parts)
        variable.pieces.count = variable.offsets.count = 0;
    ARRAY_PUSH(variable.pieces, {0});
    qsort(variable.pieces.items, variable.pieces.count, sizeof(struct piece), compare_pieces);
    return variable;
}

static uint64_t shift_at(const struct frame_variable *variable, int64_t offset) {
    size_t low = 0, high = variable->pieces.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *((int64_t)variable->pieces.items[middle].start <= offset ? &low : &high) = middle;
    }
    return variable->pieces.items[low].shift;
}

static uint32_t place_with_margins(struct selection *s, const struct symbol *symbol) {
    struct function *function = s->function;
    struct frame_variable variable = find_pieces(s, symbol);
    uint64_t base = round_up(function->frame_bytes, symbol->alignment), shift = 0;
    ARRAY_FOR_EACH (piece, variable.pieces) {
        bool is_last = piece + 1 == variable.pieces.items + variable.pieces.count;
        uint64_t bytes = (is_last ? symbol->bytes : piece[1].start) - piece->start;
        if (!bytes)
            continue;
        uint32_t margin =
            round_up(MIN(MAX(bytes, LEAST_LOCAL_MARGIN), MOST_LOCAL_MARGIN), symbol->alignment);
        piece->shift = shift + margin;
        shift += 2 * (uint64_t)margin;
        ARRAY_PUSH(function->spaced, {base + piece->start + piece->shift, bytes, margin, 0});
    }
    uint64_t first_shift = shift_at(&variable, 0);
    ARRAY_FOR_EACH (offset, variable.offsets)
        **offset += shift_at(&variable, MAX((int64_t)(**offset), 0)) - first_shift;
    ARRAY_FREE(variable.pieces);
    ARRAY_FREE(variable.offsets);
    struct symbol grown = *symbol;
    grown.bytes += shift;
    return reserve_bytes(s, &function->frame_bytes, &grown) + first_shift;
}

uint32_t place_local(struct selection *s, const struct symbol *symbol) {
    return s->function->lowering->options->local_margins
               ? place_with_margins(s, symbol)
               : reserve_bytes(s, &s->function->frame_bytes, symbol);
}
