// The call graph, and the local memory of each function. One that cannot be active twice has a
// fixed frame above its callers'. A recursive one takes its frame from the stack.
#include "ptx/passes/passes.h"

enum { MAX_LOCAL_BYTES = 512 << 10 };

// Tarjan's algorithm, whose components come out callees first.
struct cycle_search {
    struct lowering *lowering;
    uint32_t *numbers; // by routine: the order of the visit, from 1
    uint32_t visits;
    ARRAY(struct function *) open;
};

static uint32_t visit(struct cycle_search *search, struct function *function) {
    uint32_t *number = &search->numbers[function->routine->symbol.index];
    if (*number)
        return function->cycle ? UINT32_MAX : *number;
    uint32_t lowest = *number = ++search->visits;
    size_t first = search->open.count;
    ARRAY_PUSH(search->open, function);
    ARRAY_FOR_EACH (callee, function->callees) {
        uint32_t reached = visit(search, *callee);
        function->recursive |= reached <= *number;
        lowest = MIN(lowest, reached);
    }
    if (lowest < *number)
        return lowest;
    for (size_t index = first; index < search->open.count; index++) {
        search->open.items[index]->cycle = *number;
        search->open.items[index]->recursive = function->recursive;
        ARRAY_PUSH(search->lowering->callees_first, search->open.items[index]);
    }
    search->open.count = first;
    search->lowering->needs_stack |= function->recursive;
    return UINT32_MAX;
}

void order_calls(struct lowering *lowering) {
    struct cycle_search search = {
        .lowering = lowering,
        .numbers = allocate(lowering->program->routines.count, sizeof(uint32_t))};
    visit(&search, lowering->functions.items[0]);
    free(search.numbers);
    ARRAY_FREE(search.open);
}

static void define(struct function *function, enum opcode opcode, operand variable,
                   struct operand_list sources) {
    if (variable)
        ARRAY_PUSH(function->blocks.items[0]->ops,
                   make_op(function, opcode, OPERANDS(variable), sources, NULL));
}

static void define_number(struct function *function, operand variable, uint64_t number) {
    define(function, UOP_MOV, variable, OPERANDS(literal_operand(function, (uint32_t)number)));
}

static void define_stack_frame(struct function *function) {
    operand frame = function->frame;
    uint32_t alignment = (uint32_t)function->frame_alignment;
    define(function, UOP_MOV, frame, OPERANDS(function->entry_stack_pointer));
    if (alignment > STACK_ALIGNMENT) {
        define(function, UOP_IADD, frame,
               OPERANDS(frame, literal_operand(function, alignment - 1)));
        define(function, UOP_AND, frame, OPERANDS(frame, literal_operand(function, -alignment)));
    }
    uint32_t bytes = (uint32_t)round_up(function->frame_bytes, STACK_ALIGNMENT);
    define(function, UOP_IADD, function->stack_pointer,
           OPERANDS(frame, literal_operand(function, bytes)));
}

static void define_bases(struct function *function) {
    const struct lowering *lowering = function->lowering;
    define_number(function, function->dynamic_shared,
                  lowering->shared_bytes + lowering->shared_margin_bytes);
    if (!lowering->needs_stack) {
        FOR_EACH_BLOCK (block, function)
            ARRAY_FOR_EACH (op, block->ops)
                op->src_count -= is_call(op) || op->opcode == UOP_RETURN;
    } else if (function->routine->is_kernel) {
        define_number(function, function->entry_stack_pointer, lowering->local_bytes);
    } else {
        define(function, UOP_MOV, function->entry_stack_pointer, OPERANDS(LINK(LINK_STACK)));
    }
    if (function->recursive && function->frame) {
        define_stack_frame(function);
        return;
    }
    define_number(function, function->frame, function->frame_offset);
    if (lowering->needs_stack)
        define(function, UOP_MOV, function->stack_pointer, OPERANDS(function->entry_stack_pointer));
}

// Places the frames of the cycle that ends `callees_first` at `end`, and returns where it starts.
static size_t place_cycle(struct lowering *lowering, size_t end) {
    struct function **order = lowering->callees_first.items;
    size_t start = end;
    uint64_t top = 0;
    for (; start && order[start - 1]->cycle == order[end - 1]->cycle; start--)
        top = MAX(top, order[start - 1]->frame_offset);
    struct function *first = order[start];
    if (!first->recursive && first->frame) {
        first->frame_offset = round_up(top, first->frame_alignment);
        top = first->frame_offset + first->frame_bytes;
    }
    for (size_t index = start; index < end; index++)
        ARRAY_FOR_EACH (callee, order[index]->callees)
            (*callee)->frame_offset = MAX((*callee)->frame_offset, top);
    lowering->local_bytes = MAX(lowering->local_bytes, top);
    return start;
}

bool lay_out_frames(struct lowering *lowering, struct error *error) {
    for (size_t end = lowering->callees_first.count; end;)
        end = place_cycle(lowering, end);
    if (lowering->needs_stack)
        lowering->local_bytes = round_up(lowering->local_bytes, STACK_ALIGNMENT);
    if (lowering->local_bytes > MAX_LOCAL_BYTES)
        return fail(error, "it needs %llu bytes of local memory for each thread; the limit is %d",
                    (unsigned long long)lowering->local_bytes, MAX_LOCAL_BYTES);
    if (lowering->dynamic_shared_alignment) {
        uint64_t alignment = MAX(lowering->dynamic_shared_alignment, 16);
        lowering->shared_bytes = round_up(lowering->shared_bytes, alignment);
        lowering->shared_margin_bytes = round_up(lowering->shared_margin_bytes, alignment);
    }
    ARRAY_FOR_EACH (function, lowering->functions)
        define_bases(*function);
    return true;
}
