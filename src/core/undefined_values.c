#include "core/undefined_values.h"

#include "core/fault.h"
#include "isa/access.h"
#include "isa/arithmetic.h"
#include "isa/lanes.h"

void undefined_clear(struct undefined_values *values) {
    free(values->lanes);
    free(values->origins);
    *values = (struct undefined_values){0};
}

static uint32_t place_of(const struct warp *warp, operand value) {
    const struct kernel *kernel = warp->grid->program->kernel;
    return operand_index(value) + (operand_is_predicate(value) ? 0 : kernel->predicate_count);
}

lane_mask undefined_lanes(const struct undefined_values *values, const struct warp *warp,
                          operand value) {
    return values->lanes && operand_bank(value) != BANK_CONSTANT
               ? values->lanes[place_of(warp, value)]
               : 0;
}

void undefined_mark(struct undefined_values *values, const struct warp *warp, operand result,
                    unsigned lane, struct origin origin) {
    if (!values->lanes) {
        values->lanes = allocate(warp->grid->program->slot_count, sizeof *values->lanes);
        values->origins = allocate(warp->grid->program->slot_count, sizeof *values->origins);
    }
    values->lanes[place_of(warp, result)] |= bit(lane);
    values->origins[place_of(warp, result)][lane] = origin;
}

// The lanes in which a defined source has that value; of a register, false stands for zero.
static lane_mask known_to_be(const struct undefined_values *values, const struct warp *warp,
                             operand source, bool wanted) {
    const struct registers *registers = &warp->registers;
    lane_mask holds = operand_is_predicate(source)
                          ? read_predicate(registers, source)
                          : ~lanes_equal(operand_row(registers, source), 0);
    return (wanted ? holds : ~holds) & ~undefined_lanes(values, warp, source);
}

// The lanes in which a truth table's result can depend on one of its three sources.
static lane_mask table_heeds(const struct undefined_values *values, const struct warp *warp,
                             const struct uop *op, unsigned source) {
    lane_mask heeded = 0;
    for (unsigned entry = 0; entry < 8; entry++) {
        lane_mask possible =
            (op->mode >> entry ^ op->mode >> (entry ^ 4 >> source)) & 1 ? ALL_LANES : 0;
        for (unsigned other = 0; other < op->src_count; other++) {
            bool is_set = entry & 4 >> other;
            // A register that is not zero may still have bits that are.
            if (other != source && (is_set || op->opcode == UOP_PLOGIC))
                possible &= ~known_to_be(values, warp, uop_src(op, other), !is_set);
        }
        heeded |= possible;
    }
    return heeded;
}

// The lanes in which a plain op's results can depend on a source.
static lane_mask heeds(const struct undefined_values *values, const struct warp *warp,
                       const struct uop *op, unsigned source) {
    operand last = uop_src(op, op->src_count - 1U);
    bool is_last = source + 1 == op->src_count;
    switch (op->opcode) {
    case UOP_SELECT: return is_last ? ALL_LANES : ~known_to_be(values, warp, last, source);
    case UOP_PLOGIC:
    case UOP_LOGIC3: return table_heeds(values, warp, op, source);
    case UOP_ICOMPARE:
    case UOP_ICOMPARE64:
    case UOP_FCOMPARE:
    case UOP_DCOMPARE:
    case UOP_HCOMPARE:
        return is_last || op->flags & ARITH_COMBINE_XOR
                   ? ALL_LANES
                   : ~known_to_be(values, warp, last, op->flags & ARITH_COMBINE_OR);
    default: return ALL_LANES;
    }
}

void undefined_follow(struct undefined_values *values, const struct warp *warp,
                      const struct uop *op, lane_mask lanes) {
    if (!values->lanes)
        return;
    struct origin origins[WARP_SIZE];
    lane_mask undefined = 0;
    bool is_plain = opcode_table[op->opcode].effect == EFFECT_NONE;
    for (unsigned source = 0; is_plain && source <= op->src_count; source++) {
        bool is_guard = source == op->src_count;
        operand value = is_guard ? op->guard : uop_src(op, source);
        lane_mask passed = undefined_lanes(values, warp, value) & lanes;
        if (passed && !is_guard)
            passed &= heeds(values, warp, op, source);
        FOR_EACH_BIT (lane, passed)
            origins[lane] = values->origins[place_of(warp, value)][lane];
        undefined |= passed;
    }
    for (unsigned index = 0; index < op->dst_count; index++) {
        values->lanes[place_of(warp, uop_dst(op, index))] &= ~lanes;
        FOR_EACH_BIT (lane, undefined)
            undefined_mark(values, warp, uop_dst(op, index), lane, origins[lane]);
    }
}

void undefined_refuse(const struct undefined_values *values, struct warp *warp, operand value,
                      lane_mask lanes) {
    lanes &= undefined_lanes(values, warp, value);
    if (!lanes)
        return;
    struct origin origin = values->origins[place_of(warp, value)][lowest_bit(lanes)];
    const struct program *program = warp->grid->program;
    const struct uop *read = &program->steps[origin.pc].op;
    if (origin.address >> 32 == WINDOW_SHARED &&
        variable_beside(program->kernel, origin.address, origin.pc))
        warp_warn(warp, read, lowest_bit(lanes), WARNING_STRAY_ACCESS, origin.address);
    else
        warp_fault(warp, read, lowest_bit(lanes), FAULT_UNINITIALISED, origin.address);
}
