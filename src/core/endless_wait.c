#include "core/endless_wait.h"

#include "base/hash.h"
#include "core/lane_data.h"
#include "isa/access.h"
#include "isa/mbarrier.h"

enum { UNKNOWN = -1, MOST_STEPS = 1 << 17, MOST_PLACES = 1 << 11, MOST_KEPT_CELLS = 1 << 23 };

// The value of a predicate, a register or a byte of local memory, in that order; or UNKNOWN.
typedef int64_t cell;

// What holds whenever the thread is at one op, within one chain of calls.
struct place {
    uint32_t pc;
    uint64_t calls; // a sum over their return addresses
    cell *cells;
    bool pending;
};

struct proof {
    const struct warp *warp;
    const struct kernel *kernel;
    unsigned lane;
    size_t cell_count;
    struct registers scratch; // on which plain ops are executed
    struct place now;
    ARRAY(struct place) places; // those that a branch leads to
    bool fails_again;           // its test, and so is not just on its way to an assert
};

enum outcome { GOES_ON, LEADS_NO_FURTHER, MAY_END };

static cell *cell_of(const struct proof *proof, operand value) {
    uint32_t first = operand_is_predicate(value) ? 0 : proof->kernel->predicate_count;
    return &proof->now.cells[first + operand_index(value)];
}

static cell *local_cells(const struct proof *proof) {
    return cell_of(proof, OPERAND(BANK_REGISTER, proof->kernel->register_count));
}

static cell value_of(const struct proof *proof, operand value) {
    if (operand_bank(value) == BANK_CONSTANT)
        return operand_row(&proof->warp->registers, value)->u32[proof->lane];
    cell held = *cell_of(proof, value);
    return held != UNKNOWN && operand_bank(value) == BANK_NOT_PREDICATE ? !held : held;
}

static void learn(const struct proof *proof, const struct registers *registers, operand value) {
    *cell_of(proof, value) = operand_is_predicate(value)
                                 ? read_predicate(registers, value) >> proof->lane & 1
                                 : operand_row(registers, value)->u32[proof->lane];
}

static enum outcome forget_results(const struct proof *proof, const struct uop *op) {
    for (unsigned index = 0; index < op->dst_count; index++)
        *cell_of(proof, uop_dst(op, index)) = UNKNOWN;
    return GOES_ON;
}

static enum outcome compute(struct proof *proof, const struct uop *op) {
    if (opcode_table[op->opcode].pipe == PIPE_TENSOR)
        return forget_results(proof, op);
    for (unsigned index = 0; index < op->src_count; index++) {
        operand source = uop_src(op, index);
        if (value_of(proof, source) == UNKNOWN)
            return forget_results(proof, op);
        if (operand_is_predicate(source))
            proof->scratch.predicates[operand_index(source)] = -(lane_mask)*cell_of(proof, source);
        else if (operand_bank(source) == BANK_REGISTER)
            fill_row(operand_row(&proof->scratch, source), *cell_of(proof, source));
    }
    executor_handler(SIMD_portable, op)(op, &proof->scratch, bit(proof->lane));
    for (unsigned index = 0; index < op->dst_count; index++)
        learn(proof, &proof->scratch, uop_dst(op, index));
    return GOES_ON;
}

// NULL unless the access is known to lie within local memory.
static cell *accessed_cells(const struct proof *proof, const struct uop *op) {
    cell low = value_of(proof, uop_src(op, 0)), high = value_of(proof, uop_src(op, 1));
    bool is_local = op->mode == SPACE_LOCAL || (op->mode == SPACE_GENERIC && high == WINDOW_LOCAL);
    cell offset = low + op->offset;
    return is_local && low != UNKNOWN && offset >= 0 &&
                   offset + op->target <= proof->warp->grid->local_bytes
               ? local_cells(proof) + offset
               : NULL;
}

static enum outcome load(const struct proof *proof, const struct uop *op) {
    const cell *bytes = accessed_cells(proof, op);
    unsigned word_bytes = MIN(op->target, sizeof(uint32_t)), spare_bits = 32 - 8 * word_bytes;
    if (!bytes)
        return forget_results(proof, op);
    for (unsigned index = 0; index < op->dst_count; index++, bytes += word_bytes) {
        cell word = 0;
        for (unsigned byte = word_bytes; byte-- && word != UNKNOWN;)
            word = bytes[byte] == UNKNOWN ? UNKNOWN : word << 8 | bytes[byte];
        if (word != UNKNOWN && op->flags & ACCESS_SIGNED)
            word = (uint32_t)((int32_t)(word << spare_bits) >> spare_bits);
        *cell_of(proof, uop_dst(op, index)) = word;
    }
    return GOES_ON;
}

static enum outcome store(const struct proof *proof, const struct uop *op, bool certain) {
    cell *bytes = accessed_cells(proof, op);
    for (unsigned byte = 0; bytes && byte < op->target; byte++) {
        cell word = value_of(proof, uop_src(op, FIRST_DATA_SOURCE + byte / sizeof(uint32_t)));
        bytes[byte] = certain && word != UNKNOWN ? (uint8_t)(word >> byte % 4 * 8) : UNKNOWN;
    }
    return bytes ? GOES_ON : MAY_END;
}

static enum outcome test_phase(struct proof *proof, const struct uop *op) {
    cell base = value_of(proof, uop_src(op, 0));
    cell parity = value_of(proof, uop_src(op, MBARRIER_COUNT_SOURCE));
    uint32_t address = base + op->offset;
    if (base == UNKNOWN || parity == UNKNOWN || address % sizeof(struct mbarrier) ||
        address + sizeof(struct mbarrier) > proof->warp->grid->shared_bytes)
        return MAY_END;
    const struct mbarrier *barrier = (struct mbarrier *)(proof->warp->block->shared + address);
    *cell_of(proof, uop_dst(op, 0)) = (barrier->parity ^ parity) & 1;
    proof->fails_again |= !value_of(proof, uop_dst(op, 0));
    return GOES_ON;
}

// Merges what holds now into the place at `pc`.
static enum outcome jump(struct proof *proof, uint32_t pc) {
    ARRAY_FOR_EACH (place, proof->places) {
        if (place->pc != pc || place->calls != proof->now.calls)
            continue;
        for (size_t index = 0; index < proof->cell_count; index++) {
            if (place->cells[index] != UNKNOWN && place->cells[index] != proof->now.cells[index]) {
                place->cells[index] = UNKNOWN;
                place->pending = true;
            }
        }
        return LEADS_NO_FURTHER;
    }
    if (proof->places.count >= MIN(MOST_PLACES, MOST_KEPT_CELLS / proof->cell_count))
        return MAY_END;
    cell *cells = allocate(proof->cell_count, sizeof *cells);
    memcpy(cells, proof->now.cells, proof->cell_count * sizeof *cells);
    ARRAY_PUSH(proof->places, {pc, proof->now.calls, cells, true});
    return LEADS_NO_FURTHER;
}

static uint64_t hash_call(uint32_t return_pc) {
    return hash_bytes(HASH_START, &return_pc, sizeof return_pc);
}

static enum outcome change_course(struct proof *proof, const struct uop *op) {
    struct place *now = &proof->now;
    if (op->opcode == UOP_BRANCH)
        return jump(proof, op->target);
    if (op->opcode == UOP_CALL) {
        *cell_of(proof, uop_dst(op, 0)) = now->pc;
        now->calls += hash_call(now->pc);
        now->pc = op->target;
        return GOES_ON;
    }
    uint64_t source = op->src_count ? value_of(proof, uop_src(op, 0)) : UNKNOWN;
    if (op->opcode == UOP_BRANCH_INDEXED && source < (uint32_t)op->offset)
        return jump(proof, proof->kernel->jump_table[op->target + source]);
    if (op->opcode != UOP_RETURN || source >= proof->kernel->op_count)
        return MAY_END;
    now->pc = source;
    now->calls -= hash_call(now->pc);
    return GOES_ON;
}

static enum outcome perform(struct proof *proof, const struct uop *op, bool certain) {
    switch (op->opcode) {
    case UOP_LOAD: return load(proof, op);
    case UOP_STORE: return store(proof, op, certain);
    case UOP_MBARRIER: return op->type == MBARRIER_TEST ? test_phase(proof, op) : MAY_END;
    case UOP_SERVICE: return op->target == FAILED_ASSERT_SERVICE ? LEADS_NO_FURTHER : MAY_END;
    case UOP_READ_CLOCK:
    case UOP_SLEEP:
    case UOP_FENCE: return forget_results(proof, op);
    default: break;
    }
    enum effect effect = opcode_table[op->opcode].effect;
    return effect == EFFECT_NONE     ? compute(proof, op)
           : effect == EFFECT_BRANCH ? change_course(proof, op)
                                     : MAY_END;
}

static enum outcome step(struct proof *proof) {
    const struct uop *op = &proof->kernel->code[proof->now.pc++];
    cell guard = value_of(proof, op->guard);
    enum outcome outcome = guard ? perform(proof, op, guard != UNKNOWN) : GOES_ON;
    return guard == UNKNOWN && outcome != MAY_END ? forget_results(proof, op) : outcome;
}

// Goes to the first place whose consequences have not been followed. False if there is none.
static bool take_pending(struct proof *proof) {
    ARRAY_FOR_EACH (place, proof->places) {
        if (!place->pending)
            continue;
        place->pending = false;
        proof->now.pc = place->pc;
        proof->now.calls = place->calls;
        memcpy(proof->now.cells, place->cells, proof->cell_count * sizeof(cell));
        return true;
    }
    return false;
}

static bool prove(struct proof *proof) {
    const struct warp *warp = proof->warp;
    for (uint32_t index = 0; index < proof->kernel->predicate_count; index++)
        learn(proof, &warp->registers, OPERAND(BANK_PREDICATE, index));
    for (uint32_t index = 0; index < proof->kernel->register_count; index++)
        learn(proof, &warp->registers, OPERAND(BANK_REGISTER, index));
    for (uint32_t offset = 0; offset < warp->grid->local_bytes; offset++)
        local_cells(proof)[offset] = (uint8_t)*local_byte(warp, proof->lane, offset);
    for (unsigned steps = 0; steps < MOST_STEPS; steps++) {
        enum outcome outcome = step(proof);
        if (outcome == MAY_END)
            return false;
        if (outcome == LEADS_NO_FURTHER && !take_pending(proof))
            return proof->fails_again;
    }
    return false;
}

bool is_endless_wait(const struct warp *warp, unsigned lane, uint32_t pc) {
    const struct kernel *kernel = warp->grid->program->kernel;
    size_t cell_count = kernel->predicate_count + kernel->register_count + warp->grid->local_bytes;
    struct proof proof = {warp,
                          kernel,
                          lane,
                          cell_count,
                          warp->registers,
                          .now = {.pc = pc, .cells = allocate(cell_count, sizeof(cell))}};
    proof.scratch.banks[BANK_REGISTER] = allocate_aligned(kernel->register_count, sizeof(row));
    proof.scratch.predicates = allocate(kernel->predicate_count, sizeof(lane_mask));
    bool endless = prove(&proof);
    ARRAY_FOR_EACH (place, proof.places)
        free(place->cells);
    ARRAY_FREE(proof.places);
    free(proof.now.cells);
    free(proof.scratch.banks[BANK_REGISTER]);
    free(proof.scratch.predicates);
    return endless;
}
