// Shared memory: private to the SM and written in place, behind banks of 4 bytes.

#include "core/addresses.h"
#include "core/detour.h"

enum { BANK_BYTES = 4 };

unsigned SIMD(deepest_bank)(const struct addresses *at, unsigned element_bytes, unsigned columns,
                            bool atomic) {
    unsigned shift = lowest_bit(element_bytes);
    row elements;
    uint32_t used_columns = 0;
    FOR_EACH_LANE (lane) {
        elements.u32[lane] = at->low.u32[lane] >> shift;
        used_columns |= 1U << (elements.u32[lane] & (columns - 1));
    }
    if (count_bits(used_columns) == count_bits(at->lanes))
        return 1;

    uint8_t depths[WARP_SIZE] = {0};
    unsigned deepest = 1;
    for (lane_mask rest = at->lanes; rest;) {
        uint32_t element = elements.u32[lowest_bit(rest)];
        unsigned depth = ++depths[element & (columns - 1)];
        deepest = MAX(deepest, depth);
        // Lanes that want one element share a pass, unless each updates it.
        rest &= atomic ? rest - 1 : ~lanes_equal(&elements, element);
    }
    return deepest;
}

void SIMD(pass_banks)(struct warp *warp, const struct addresses *at, unsigned bytes, bool atomic) {
    unsigned row_bytes = warp->sm->config->shared_banks * BANK_BYTES;
    unsigned row_shift = lowest_bit(row_bytes);
    unsigned element_bytes = MAX(bytes, BANK_BYTES);
    unsigned span_bytes = at->most + bytes - (at->least & -BANK_BYTES);
    unsigned fewest =
        (MIN(span_bytes, count_bits(at->lanes) * element_bytes) + row_bytes - 1) >> row_shift;
    unsigned passes = fewest;
    if (atomic || (span_bytes > row_bytes && !at->unit_stride))
        passes =
            SIMD(deepest_bank)(at, element_bytes, row_bytes >> lowest_bit(element_bytes), atomic);

    // A pass brings each lane 8 bytes at most, even of a broadcast.
    count_shared_access(warp, MAX(passes, bytes / 8), passes - MIN(passes, fewest));
}

static ALWAYS_INLINE void store_lanes(const struct uop *op, const struct registers *registers,
                                      char *memory, const struct addresses *at) {
    if (at->unit_stride && at->lanes == ALL_LANES)
        return pack_lanes(op, registers, 0, memory + at->least, op->target);
    for (unsigned word = 0; word < access_words(op->target); word++) {
        const row *values = src_row(registers, op, FIRST_DATA_SOURCE + word);
        char *base = memory + word * sizeof(uint32_t);
        unsigned bytes = op->target;
        FOR_EACH_BIT (lane, at->lanes)
            write_word(base + at->low.u32[lane], bytes, values->u32[lane]);
    }
}

static void update_lanes(const struct uop *op, struct registers *registers, char *memory,
                         const struct addresses *at) {
    FOR_EACH_BIT (lane, at->lanes) {
        char data[2 * MOST_ACCESS_BYTES];
        lane_supply(op, registers, lane, 0, data);
        if (op->join == ATOMIC_COMPARE_SWAP)
            lane_supply(op, registers, lane, 1, data + op->target);
        lane_atomic(op, registers, lane, SPACE_SHARED, memory + at->low.u32[lane], data);
    }
}

void SIMD(access_shared)(const struct uop *op, struct warp *warp, const struct addresses *at) {
    char *memory = warp->block->shared;
    if (op->opcode == UOP_LOAD)
        load_lanes(op, &warp->registers, (uintptr_t)memory, at);
    else if (op->opcode == UOP_STORE)
        store_lanes(op, &warp->registers, memory, at);
    else if (op->opcode == UOP_ATOMIC)
        update_lanes(op, &warp->registers, memory, at);
    if (UNLIKELY(op->flags & ACCESS_STRONG) && op->dst_count)
        warp->polled = true;
    bool atomic = op->opcode == UOP_ATOMIC;
    if (UNLIKELY(is_compare_swap_loop(op)) && at->lanes) {
        // Of the lanes that meet in a bank, one succeeds on each trip. Wide elements pass through
        // the banks a part of the warp at a time, but in one trip.
        unsigned bytes = MAX(op->target, BANK_BYTES);
        warp->swap_trips = SIMD(deepest_bank)(at, bytes, warp->sm->config->shared_banks, true);
    }
    if (!warp->access)
        return;
    warp->access->atomic = atomic;
    for (unsigned pass = warp->swap_trips ? 1 + SWAP_PASSES_PER_LOAD : 1; pass--;)
        SIMD(pass_banks)(warp, at, op->target, atomic);
}
