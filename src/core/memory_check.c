#include "core/memory_check.h"

#include "core/lane_data.h"
#include "core/sm.h"
#include "core/undefined_values.h"
#include "isa/mbarrier.h"
#include "isa/tile.h"
#include "mem/shadow.h"

struct sm_shadows {
    uint8_t *shared[MAX_BLOCK_SLOTS];
    uint8_t *local[MAX_WARP_SLOTS]; // one lane's after another's
    struct undefined_values undefined[MAX_WARP_SLOTS];
    // Of the texture op that is being executed: the lanes that have read a texel of each kind.
    lane_mask written_texels, unwritten_texels;
    uint64_t unwritten_addresses[WARP_SIZE];
};

static void renew(uint8_t **shadow, size_t bytes) {
    free(*shadow);
    *shadow = allocate(bytes, 1);
}

// Frames overlap, so a variable's bytes may have been another's margin.
static void open_variables(const struct kernel *kernel, uint32_t entry_pc, uint8_t *states) {
    const struct spaced_variable *variable = kernel->spaced, *end = variable + kernel->spaced_count;
    for (uint32_t count = kernel->spaced_count; count > 1; count -= count / 2)
        variable += variable[count / 2 - 1].entry_pc < entry_pc ? count / 2 : 0;
    for (; variable < end && variable->entry_pc == entry_pc; variable++) {
        uint8_t *own = states + variable->offset;
        memset(own - variable->margin_bytes, BYTE_UNALLOCATED, variable->margin_bytes);
        memset(own + variable->bytes, BYTE_UNALLOCATED, variable->margin_bytes);
        for (uint32_t index = 0; index < variable->bytes; index++)
            own[index] = own[index] == BYTE_WRITTEN;
    }
}

void memory_check_start_block(struct sm *sm, const struct block *block) {
    if (!sm->shadows)
        sm->shadows = NEW(struct sm_shadows);
    renew(&sm->shadows->shared[block - sm->blocks], block->grid->shared_bytes);
    open_variables(block->grid->program->kernel, IN_SHARED_MEMORY,
                   sm->shadows->shared[block - sm->blocks]);
    FOR_EACH_BIT (slot, block->warps) {
        renew(&sm->shadows->local[slot], (size_t)block->grid->local_bytes * WARP_SIZE);
        undefined_clear(&sm->shadows->undefined[slot]);
    }
}

void memory_check_free(struct sm *sm) {
    for (unsigned slot = 0; sm->shadows && slot < MAX_BLOCK_SLOTS; slot++)
        free(sm->shadows->shared[slot]);
    for (unsigned slot = 0; sm->shadows && slot < MAX_WARP_SLOTS; slot++) {
        free(sm->shadows->local[slot]);
        undefined_clear(&sm->shadows->undefined[slot]);
    }
    free(sm->shadows);
}

static uint8_t *global_states(const struct sm *sm, uint64_t address, unsigned bytes) {
    const struct region *region = address_space_near(sm->gpu->memory, address);
    return region && region_holds(region, address, bytes) ? shadow_at(region, address) : NULL;
}

// NULL if they have no shadow, or are out of bounds, which the op's own handler reports.
static uint8_t *states_at(const struct warp *warp, unsigned lane, uint64_t address,
                          unsigned bytes) {
    const struct sm *sm = warp->sm;
    const struct grid *grid = warp->grid;
    uint64_t offset = (uint32_t)address;
    if (address >> 32 == WINDOW_SHARED && offset + bytes <= grid->shared_bytes)
        return sm->shadows->shared[warp->block - sm->blocks] + offset;
    if (address >> 32 == WINDOW_LOCAL && offset + bytes <= grid->local_bytes)
        return sm->shadows->local[warp->slot] + (size_t)lane * grid->local_bytes + offset;
    return global_states(sm, address, bytes);
}

static bool is_private(uint64_t address) {
    return address >> 32 == WINDOW_SHARED || address >> 32 == WINDOW_LOCAL;
}

void memory_check_write(const struct warp *warp, unsigned lane, uint64_t address) {
    shadow_write(states_at(warp, lane, address, 1), NULL, 1);
}

static bool writes_memory(const struct log_entry *entry) {
    return entry->kind == LOG_STORE || entry->kind == LOG_ATOMIC;
}

void memory_check_commit(const struct sm *sm) {
    ARRAY_FOR_EACH (entry, sm->log.entries) {
        FOR_EACH_BIT (lane, writes_memory(entry) ? entry->lanes : 0)
            shadow_write(global_states(sm, log_lane_address(&sm->log, entry, lane), entry->bytes),
                         NULL, entry->bytes);
    }
}

// A bit for each of the bytes that the SM's log will write.
static uint64_t logged_bytes(const struct store_log *log, uint64_t address, unsigned bytes) {
    uint64_t logged = 0;
    ARRAY_FOR_EACH (entry, log->entries) {
        if (!writes_memory(entry) || entry->high <= address || address + bytes <= entry->low)
            continue;
        FOR_EACH_BIT (lane, entry->lanes) {
            uint64_t start = log_lane_address(log, entry, lane);
            uint64_t low = MAX(start, address), high = MIN(start + entry->bytes, address + bytes);
            if (low < high)
                logged |= low_bits(high - low) << (low - address);
        }
    }
    return logged;
}

static struct undefined_values *undefined_of(const struct warp *warp) {
    return &warp->sm->shadows->undefined[warp->slot];
}

// A bit for each word of a store's data that is undefined.
static unsigned undefined_words(const struct warp *warp, const struct uop *op, unsigned lane) {
    unsigned words = 0;
    for (unsigned word = 0; word + FIRST_DATA_SOURCE < op->src_count; word++) {
        operand data = uop_src(op, FIRST_DATA_SOURCE + word);
        words |= (undefined_lanes(undefined_of(warp), warp, data) >> lane & 1) << word;
    }
    return words;
}

// `written` has a bit for each byte. A word counts as written if any of its bytes is.
static void check_read(struct warp *warp, const struct uop *op, unsigned lane, uint64_t address,
                       unsigned bytes, uint64_t written) {
    // An exchange can serve as a first store. So can an AND, with which cooperative groups clear
    // their barriers.
    bool stores =
        op->opcode == UOP_ATOMIC && (op->join == ATOMIC_EXCHANGE || op->join == ATOMIC_AND);
    bool may_be_unwanted = stores || (op->opcode == UOP_LOAD && (written || is_private(address)));
    for (unsigned word = 0; word < access_words(bytes); word++) {
        struct origin origin = {address + word * sizeof(uint32_t),
                                program_pc(warp->grid->program, op)};
        if (written >> word * sizeof(uint32_t) & low_bits(sizeof(uint32_t)))
            continue;
        if (!may_be_unwanted && (!written || op->opcode == UOP_ATOMIC))
            return warp_fault(warp, op, lane, FAULT_UNINITIALISED, origin.address);
        if (may_be_unwanted && word < op->dst_count)
            undefined_mark(undefined_of(warp), warp, uop_dst(op, word), lane, origin);
    }
}

static void note_private_write(const struct warp *warp, const struct uop *op, unsigned lane,
                               uint8_t *states, unsigned bytes) {
    unsigned undefined = op->opcode == UOP_STORE ? undefined_words(warp, op, lane) : 0;
    for (unsigned index = 0; index < bytes; index++)
        states[index] = undefined >> index / sizeof(uint32_t) & 1 ? BYTE_UNWRITTEN : BYTE_WRITTEN;
}

// A narrow read may be of a byte that happens to equal its part of the mark, so it is let pass.
static uint64_t unmarked_bytes(const struct sm *sm, uint64_t address, unsigned bytes) {
    const struct region *region = address_space_near(sm->gpu->memory, address);
    uint64_t written = low_bits(bytes);
    if (!region || !starts_marked(region) || !region_holds(region, address, bytes))
        return written;
    for (unsigned offset = 0; offset + sizeof(uint32_t) <= bytes; offset += sizeof(uint32_t))
        if (is_marked_unwritten(address + offset))
            written &= ~(low_bits(sizeof(uint32_t)) << offset);
    return written;
}

// A bit for each byte that is in that state, as of the last commit.
static uint64_t bytes_in_state(const uint8_t *states, unsigned bytes, enum byte_state state) {
    uint64_t found = 0;
    for (unsigned index = 0; index < bytes; index++)
        found |= (uint64_t)(states[index] == state) << index;
    return found;
}

// Returns whether it has faulted the warp.
static bool refuse_unallocated(struct warp *warp, const struct uop *op, unsigned lane,
                               uint64_t address, const uint8_t *states, unsigned bytes) {
    uint64_t freed = bytes_in_state(states, bytes, BYTE_FREED);
    uint64_t outside = bytes_in_state(states, bytes, BYTE_UNALLOCATED);
    // A load may have been widened past the end of a variable. That part counts as unwritten.
    if (is_private(address) && op->opcode == UOP_LOAD && outside != low_bits(bytes))
        return false;
    if (freed)
        warp_fault(warp, op, lane, FAULT_USE_AFTER_FREE, address + lowest_bit(freed));
    else if (outside && is_private(address))
        warp_warn(warp, op, lane, WARNING_STRAY_ACCESS, address + lowest_bit(outside));
    else if (outside)
        warp_fault(warp, op, lane, FAULT_OUTSIDE_HEAP_BLOCK, address + lowest_bit(outside));
    return freed || outside;
}

enum use { READS = 1, WRITES = 2 };

static void check_lane(struct warp *warp, const struct uop *op, unsigned lane, uint64_t address,
                       unsigned bytes, enum use use) {
    // Undefined words beside defined ones are a structure's padding.
    if (op->opcode == UOP_STORE && !is_private(address) &&
        undefined_words(warp, op, lane) == low_bits(access_words(bytes)))
        return undefined_refuse(undefined_of(warp), warp, uop_src(op, FIRST_DATA_SOURCE),
                                bit(lane));
    if (address & (op->target - 1))
        return;
    uint8_t *states = states_at(warp, lane, address, bytes);
    uint64_t written = states ? bytes_in_state(states, bytes, BYTE_WRITTEN)
                              : unmarked_bytes(warp->sm, address, bytes);
    if (states && written != low_bits(bytes) &&
        refuse_unallocated(warp, op, lane, address, states, bytes))
        return;
    if (use & READS && written != low_bits(bytes)) {
        if (!is_private(address))
            written |= logged_bytes(&warp->sm->log, address, bytes);
        check_read(warp, op, lane, address, bytes, written);
    }
    if (use & WRITES && states && is_private(address))
        note_private_write(warp, op, lane, states, bytes);
}

static uint64_t in_window(enum window window, uint32_t offset) {
    return (uint64_t)window << 32 | offset;
}

// Checks the whole copy before its first piece moves.
static void check_bulk_copy(struct warp *warp, const struct uop *op, unsigned lane,
                            uint64_t global) {
    const struct registers *registers = &warp->registers;
    if (src_row(registers, op, COPY_DONE_SOURCE)->u32[lane])
        return;
    uint32_t shared = src_row(registers, op, COPY_TO_SOURCE)->u32[lane] + op->join;
    uint32_t bytes =
        MIN(src_row(registers, op, COPY_SIZE_SOURCE)->u32[lane], warp->grid->shared_bytes);
    bool to_shared = op->type == BULK_TO_SHARED;
    for (uint32_t offset = 0; offset < bytes; offset += BULK_ALIGNMENT) {
        check_lane(warp, op, lane, global + offset, BULK_ALIGNMENT, to_shared ? READS : WRITES);
        check_lane(warp, op, lane, in_window(WINDOW_SHARED, shared + offset), BULK_ALIGNMENT,
                   to_shared ? WRITES : READS);
    }
}

static void check_op(struct warp *warp, const struct uop *op, unsigned lane) {
    const struct registers *registers = &warp->registers;
    uint32_t low = src_row(registers, op, 0)->u32[lane];
    uint64_t shared = in_window(WINDOW_SHARED, low + (uint32_t)op->offset);
    uint64_t wide = ((uint64_t)src_row(registers, op, 1)->u32[lane] << 32 | low) +
                    (uint64_t)(int64_t)op->offset;
    uint64_t address = op->mode == SPACE_SHARED      ? shared
                       : op->mode == SPACE_LOCAL     ? in_window(WINDOW_LOCAL, (uint32_t)shared)
                       : op->mode == SPACE_PARAMETER ? in_window(WINDOW_PARAMETER, 0)
                                                     : wide;
    switch (op->opcode) {
    case UOP_LOAD: return check_lane(warp, op, lane, address, op->target, READS);
    case UOP_STORE: return check_lane(warp, op, lane, address, op->target, WRITES);
    case UOP_ATOMIC: return check_lane(warp, op, lane, address, op->target, READS | WRITES);
    case UOP_MBARRIER:
        return check_lane(warp, op, lane, shared, sizeof(struct mbarrier),
                          op->type == MBARRIER_INIT ? WRITES : READS);
    case UOP_COPY_BULK: return check_bulk_copy(warp, op, lane, wide);
    case UOP_LOAD_MATRIX:
        if (lane / TILE_ROWS < op->dst_count)
            check_lane(warp, op, lane, shared, TILE_ROW_BYTES, READS);
        return;
    case UOP_STORE_MATRIX:
        if (lane / TILE_ROWS + FIRST_DATA_SOURCE < op->src_count)
            check_lane(warp, op, lane, shared, TILE_ROW_BYTES, WRITES);
        return;
    default:
        check_lane(warp, op, lane, wide,
                   MIN(src_row(registers, op, COPY_SIZE_SOURCE)->u32[lane], op->target), READS);
        low = src_row(registers, op, COPY_TO_SOURCE)->u32[lane] + op->join;
        check_lane(warp, op, lane, in_window(WINDOW_SHARED, low), op->target, WRITES);
    }
}

static bool is_checked_access(const struct uop *op) {
    return op->opcode == UOP_LOAD || op->opcode == UOP_STORE || op->opcode == UOP_ATOMIC ||
           op->opcode == UOP_MBARRIER || op->opcode == UOP_LOAD_MATRIX ||
           op->opcode == UOP_STORE_MATRIX || op->opcode == UOP_COPY_ASYNC ||
           op->opcode == UOP_COPY_BULK;
}

// How many of an op's first sources steer the program, or are seen outside it.
static unsigned telling_sources(const struct uop *op) {
    if (op->opcode == UOP_LOAD || op->opcode == UOP_STORE)
        return FIRST_DATA_SOURCE;
    bool all_tell = op->opcode == UOP_ATOMIC || op->opcode == UOP_SERVICE ||
                    opcode_table[op->opcode].effect == EFFECT_BRANCH;
    return all_tell ? op->src_count : 0;
}

void memory_check_texels(const struct warp *warp, uint64_t base, const row *offsets,
                         lane_mask lanes, unsigned bytes) {
    struct sm_shadows *shadows = warp->sm->shadows;
    FOR_EACH_BIT (lane, lanes) {
        uint64_t address = base + offsets->u32[lane];
        const uint8_t *states = global_states(warp->sm, address, bytes);
        if (states ? bytes_in_state(states, bytes, BYTE_WRITTEN)
                   : unmarked_bytes(warp->sm, address, bytes)) {
            shadows->written_texels |= bit(lane);
        } else {
            shadows->unwritten_texels |= bit(lane);
            shadows->unwritten_addresses[lane] = address;
        }
    }
}

// A filter also reads texels that it gives no weight, so a fetch is undefined only if all are.
static void mark_fetched(const struct warp *warp, const struct uop *op) {
    struct sm_shadows *shadows = warp->sm->shadows;
    FOR_EACH_BIT (lane, shadows->unwritten_texels & ~shadows->written_texels) {
        struct origin origin = {shadows->unwritten_addresses[lane],
                                program_pc(warp->grid->program, op)};
        for (unsigned index = 0; index < op->dst_count; index++)
            undefined_mark(undefined_of(warp), warp, uop_dst(op, index), lane, origin);
    }
    shadows->written_texels = shadows->unwritten_texels = 0;
}

static void execute_checked(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    struct undefined_values *undefined = undefined_of(warp);
    if (opcode_table[op->opcode].effect != EFFECT_NONE)
        undefined_refuse(undefined, warp, op->guard, warp->active);
    for (unsigned source = 0; source < telling_sources(op); source++)
        undefined_refuse(undefined, warp, uop_src(op, source), lanes);
    undefined_follow(undefined, warp, op, lanes);
    FOR_EACH_BIT (lane, is_checked_access(op) ? lanes : 0)
        check_op(warp, op, lane);
    const struct program *program = warp->grid->program;
    if (warp->state != WARP_FAULTED)
        program->unchecked[program_pc(program, op)](op, registers, lanes);
    mark_fetched(warp, op);
}

// For the first op of a function that has a frame.
static void execute_entry(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    const struct program *program = warp->grid->program;
    FOR_EACH_BIT (lane, warp->active)
        open_variables(program->kernel, program_pc(program, op),
                       states_at(warp, lane, in_window(WINDOW_LOCAL, 0), 0));
    execute_checked(op, registers, lanes);
}

void memory_check_program(struct program *program) {
    program->unchecked = allocate(program->kernel->op_count, sizeof *program->unchecked);
    for (uint32_t pc = 0; pc < program->kernel->op_count; pc++) {
        program->unchecked[pc] = program->steps[pc].handler;
        program->steps[pc].handler = execute_checked;
    }
    for (uint32_t index = 0; index < program->kernel->spaced_count; index++)
        if (program->kernel->spaced[index].entry_pc != IN_SHARED_MEMORY)
            program->steps[program->kernel->spaced[index].entry_pc].handler = execute_entry;
}
