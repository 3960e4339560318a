// The values of asynchronous copies and of mbarriers. Their timing is in core/async_copies.h and
// core/mbarrier_waits.h.

#include "core/addresses.h"
#include "core/mbarrier_deadlock.h"
#include "isa/mbarrier.h"

struct copy {
    const struct uop *op;
    struct warp *warp;
    struct addresses to;
    uint64_t from[WARP_SIZE];
    row sizes;
};

static void log_copy(const struct copy *copy, lane_mask lanes) {
    struct warp *warp = copy->warp;
    struct store_log *log = &warp->sm->log;
    // It writes no global memory, so its range stays empty.
    struct log_entry *entry = store_log_add(
        log, (struct log_entry){.warp = warp, .op = copy->op, .lanes = lanes, .kind = LOG_COPY});
    memcpy(log_addresses(log, entry), copy->from, sizeof copy->from);
    struct logged_copy *copies = (struct logged_copy *)log_data(log, entry);
    FOR_EACH_LANE (lane)
        copies[lane] = (struct logged_copy){copy->to.low.u32[lane], copy->sizes.u32[lane]};
    log->is_serial = true;
    warp->owed_until = warp->sm->commit_cycle;
}

// Corrects what was copied from memory. Returns true if some lanes must wait for the commit.
static NOINLINE bool overlay_copy(const struct copy *copy, lane_mask lanes) {
    unsigned bytes = copy->op->target;
    char values[WARP_SIZE * MOST_ACCESS_BYTES];
    struct overlay overlay =
        store_log_overlay(&copy->warp->sm->log, copy->from, lanes, bytes, values);
    FOR_EACH_BIT (lane, overlay.stored)
        memcpy(copy->warp->block->shared + copy->to.low.u32[lane], values + lane * bytes,
               copy->sizes.u32[lane]);
    if (overlay.blocked)
        log_copy(copy, overlay.blocked);
    return overlay.blocked;
}

static void coalesce_copy(struct warp *warp, const row *low, uint32_t high, lane_mask lanes,
                          unsigned bytes, const struct region *region) {
    struct addresses at;
    survey_addresses(&at, low, high, lanes, bytes);
    uint64_t simulated_base = ((uint64_t)high << 32) - region->start + region->simulated_start;
    SIMD(coalesce)(warp->access, &at, simulated_base, bytes);
}

// For lanes whose sources are in the region, and have one high word.
static void copy_lanes(const struct copy *copy, lane_mask lanes, const struct region *region) {
    struct warp *warp = copy->warp;
    char *shared = warp->block->shared;
    FOR_EACH_BIT (lane, lanes) {
        char *to = shared + copy->to.low.u32[lane];
        if (LIKELY(copy->sizes.u32[lane] == 16))
            memcpy(to, (const void *)copy->from[lane], 16);
        else
            memcpy(to, (const void *)copy->from[lane], copy->sizes.u32[lane]);
    }
    bool logged = warp->sm->log.marked_lines && overlay_copy(copy, lanes);
    if (!warp->access)
        return;

    row low;
    FOR_EACH_LANE (lane)
        low.u32[lane] = copy->from[lane];
    warp->access->operation = L1_LOAD;
    warp->access->copy = true;
    warp->access->bypass |= logged || copy->op->flags & ACCESS_WIDE_SCOPE;
    coalesce_copy(warp, &low, copy->from[lowest_bit(lanes)] >> 32, lanes, copy->op->target, region);
}

static void clear_destinations(const struct copy *copy, lane_mask lanes) {
    FOR_EACH_BIT (lane, lanes)
        memset(copy->warp->block->shared + copy->to.low.u32[lane], 0, copy->op->target);
}

// One lane's source is not aligned, or not all within an allocation. It gets the bytes that are.
static NOINLINE void copy_stray_lane(struct copy *copy, unsigned lane,
                                     const struct region *region) {
    uint64_t address = copy->from[lane];
    clear_destinations(copy, bit(lane));
    if (!SIMD(report_lane)(copy->op, copy->warp, lane, address, SPACE_GLOBAL) ||
        !region_holds(region, address, 1))
        return;
    copy->sizes.u32[lane] = region->start + region->bytes - address;
    copy_lanes(copy, bit(lane), region);
}

// Those of `lanes` that can go together with the first, which is not one of them if it is stray.
static lane_mask lanes_within(const struct copy *copy, lane_mask lanes,
                              const struct region *region) {
    uint64_t high = copy->from[lowest_bit(lanes)] >> 32, unaligned = copy->op->target - 1;
    uint64_t start = region->start, end = start + region->bytes;
    row within;
    FOR_EACH_LANE (lane) {
        uint64_t from = copy->from[lane];
        within.s32[lane] = -((from >> 32 == high) & !(from & unaligned) & (from >= start) &
                             (from + copy->sizes.u32[lane] <= end));
    }
    return lanes & negative_lanes(&within);
}

void SIMD(execute_copy)(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    struct copy copy;
    copy.op = op;
    copy.warp = warp;
    SIMD(find_shared)(&copy.to, op, warp, COPY_TO_SOURCE, op->join, lanes);
    lanes = copy.to.lanes;
    if (lanes && warp->access)
        SIMD(pass_banks)(warp, &copy.to, op->target, false);

    const row *low = src_row(registers, op, 0), *high = src_row(registers, op, 1);
    const row *sizes = src_row(registers, op, COPY_SIZE_SOURCE);
    uint64_t offset = (int64_t)op->offset;
    uint32_t bytes = op->target;
    FOR_EACH_LANE (lane) {
        copy.from[lane] = ((uint64_t)high->u32[lane] << 32 | low->u32[lane]) + offset;
        copy.sizes.u32[lane] = MIN(sizes->u32[lane], bytes);
    }
    clear_destinations(&copy, lanes & ~lanes_equal(&copy.sizes, bytes));

    for (lane_mask rest = lanes & ~lanes_equal(&copy.sizes, 0); rest;) {
        unsigned first = lowest_bit(rest);
        const struct region *region = address_space_near(warp->sm->gpu->memory, copy.from[first]);
        lane_mask within = region ? lanes_within(&copy, rest, region) : 0;
        if (within)
            copy_lanes(&copy, within, region);
        if (UNLIKELY(!(within & bit(first))))
            copy_stray_lane(&copy, first, region);
        rest &= ~(within | bit(first));
    }
}

// A bulk copy moves in aligned pieces, each like a warp's access of consecutive elements.
enum { PIECE_BYTES = WARP_SIZE * BULK_ALIGNMENT };

struct piece {
    const struct region *region;
    uint64_t global;
    uint32_t shared, bytes;
};

static void fetch_piece(const struct uop *op, struct warp *warp, struct piece piece) {
    struct copy copy = {.op = op, .warp = warp};
    unsigned elements = divide_up(piece.bytes, BULK_ALIGNMENT);
    for (unsigned element = 0; element < elements; element++) {
        uint32_t offset = element * BULK_ALIGNMENT;
        copy.from[element] = piece.global + offset;
        copy.to.low.u32[element] = piece.shared + offset;
        copy.sizes.u32[element] = MIN(piece.bytes - offset, BULK_ALIGNMENT);
    }
    copy_lanes(&copy, low_bits(elements), piece.region);
}

static void store_piece(const struct uop *op, struct warp *warp, struct piece piece) {
    struct store_log *log = &warp->sm->log;
    lane_mask elements = low_bits(piece.bytes / BULK_ALIGNMENT);
    if (!elements)
        return;
    struct log_entry *entry = store_log_add(
        log, (struct log_entry){.low = piece.global,
                                .high = piece.global + (piece.bytes & -BULK_ALIGNMENT),
                                .op = op,
                                .lanes = elements,
                                .kind = LOG_STORE,
                                .bytes = BULK_ALIGNMENT,
                                .packed = true});
    memcpy(log_data(log, entry), warp->block->shared + piece.shared, piece.bytes);
    store_log_mark_span(log, entry);
    if (!warp->access)
        return;
    row low;
    FOR_EACH_LANE (lane)
        low.u32[lane] = piece.global + (uint64_t)lane * BULK_ALIGNMENT;
    warp->access->operation = L1_STORE;
    coalesce_copy(warp, &low, piece.global >> 32, elements, BULK_ALIGNMENT, piece.region);
}

// Moves the first piece of the lane's `bytes`, and returns its size.
static uint32_t move_piece(const struct uop *op, struct warp *warp, unsigned lane, uint64_t global,
                           uint32_t shared, uint32_t bytes) {
    uint64_t shared_address = (uint64_t)WINDOW_SHARED << 32 | shared;
    if ((global | shared | bytes) % BULK_ALIGNMENT) {
        warp_fault(warp, op, lane, FAULT_MISALIGNED_ADDRESS,
                   shared % BULK_ALIGNMENT   ? shared_address
                   : global % BULK_ALIGNMENT ? global
                                             : global + bytes);
        return bytes;
    }
    if ((uint64_t)shared + bytes > warp->grid->shared_bytes) {
        warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS, shared_address + bytes - 1);
        return bytes;
    }
    const struct region *region = address_space_near(warp->sm->gpu->memory, global);
    bool starts_inside = region && region_holds(region, global, 1);
    bytes = starts_inside ? MIN(bytes, PIECE_BYTES - global % PIECE_BYTES) : BULK_ALIGNMENT;
    uint32_t held = starts_inside ? MIN(bytes, region->start + region->bytes - global) : 0;
    if (held < bytes) {
        SIMD(report_lane)(op, warp, lane, global + (held & -BULK_ALIGNMENT), SPACE_GLOBAL);
        if (op->type == BULK_TO_SHARED)
            memset(warp->block->shared + shared, 0, bytes);
    }
    if (held && op->type == BULK_TO_SHARED)
        fetch_piece(op, warp, (struct piece){region, global, shared, held});
    else if (held)
        store_piece(op, warp, (struct piece){region, global, shared, held});
    return bytes;
}

void SIMD(execute_bulk_copy)(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    unsigned pieces_left = TRACE_MAX_LINES * LINE_BYTES / PIECE_BYTES, moved_bytes = 0;
    FOR_EACH_BIT (lane, lanes) {
        uint64_t global = ((uint64_t)src_row(registers, op, 1)->u32[lane] << 32 |
                           src_row(registers, op, 0)->u32[lane]) +
                          op->offset;
        uint32_t shared = src_row(registers, op, COPY_TO_SOURCE)->u32[lane] + op->join;
        uint32_t bytes = src_row(registers, op, COPY_SIZE_SOURCE)->u32[lane];
        uint32_t done = src_row(registers, op, COPY_DONE_SOURCE)->u32[lane];
        for (; done < bytes && pieces_left && warp->state == WARP_RUNNING; pieces_left--) {
            uint32_t moved = move_piece(op, warp, lane, global + done, shared + done, bytes - done);
            done += moved;
            moved_bytes += MIN(moved, PIECE_BYTES);
        }
        dst_row(registers, op, 0)->u32[lane] = done;
    }
    if (warp->access)
        count_shared_access(
            warp, divide_up(moved_bytes, warp->sm->config->shared_banks * sizeof(uint32_t)), 0);
}

static void test_phases(const struct uop *op, struct warp *warp, const struct addresses *at,
                        lane_mask lanes) {
    struct sm *sm = warp->sm;
    lane_mask ended = phases_ended(warp, op, at->lanes);
    write_predicate(&warp->registers, uop_dst(op, 0), ended, lanes);
    lane_mask failed = at->lanes & ~ended;
    if (failed && note_stuck_lanes(warp, op, failed))
        return;
    uint64_t patience_nanoseconds =
        src_row(&warp->registers, op, MBARRIER_BYTES_SOURCE)->u32[lowest_bit(lanes)];
    bool suspends = !ended && patience_nanoseconds && at->lanes == warp->live;
    warp->polled |= ended != lanes && !(suspends && warp->access);
    if (!suspends)
        return;
    // In functional mode, it only lets the other warps have their turn.
    warp->state = WARP_AT_MBARRIER;
    if (warp->access)
        warp->resume_cycle = sm->now + patience_nanoseconds * sm->config->gpu_clock_mhz / 1000;
}

// Returns false if more arrive than the phase lacks, or than a barrier can count.
static bool update_barrier(struct mbarrier *barrier, enum mbarrier_op operation, uint32_t count,
                           uint32_t bytes) {
    if (operation == MBARRIER_INIT) {
        *barrier = (struct mbarrier){.pending = count, .expected = count};
        return barrier->pending == count;
    }
    if (operation == MBARRIER_AFTER_COPIES || operation == MBARRIER_AFTER_BULK) {
        barrier->pending += count;
        return true;
    }
    if (count > barrier->pending)
        return false;
    barrier->expected -= operation == MBARRIER_DROP ? count : 0;
    mbarrier_arrive(barrier, count, bytes);
    return true;
}

static void update_barriers(const struct uop *op, struct warp *warp, const struct addresses *at) {
    struct registers *registers = &warp->registers;
    warp->block->stuck_warps = 0;
    FOR_EACH_BIT (lane, at->lanes) {
        struct mbarrier *barrier = (struct mbarrier *)(warp->block->shared + at->low.u32[lane]);
        struct mbarrier old = *barrier;
        if (!update_barrier(barrier, op->type,
                            src_row(registers, op, MBARRIER_COUNT_SOURCE)->u32[lane],
                            src_row(registers, op, MBARRIER_BYTES_SOURCE)->u32[lane]))
            return warp_fault(warp, op, lane, FAULT_ILLEGAL_INSTRUCTION, 0);
        lane_receive(op, registers, lane, &old);
        if (op->type == MBARRIER_AFTER_BULK)
            arrive_after_copies(warp, at->low.u32[lane], 0,
                                src_row(registers, op, MBARRIER_BYTES_SOURCE)->u32[lane]);
    }
    for (lane_mask rest = op->type == MBARRIER_AFTER_COPIES ? at->lanes : 0; rest;) {
        uint32_t address = at->low.u32[lowest_bit(rest)];
        lane_mask alike = rest & lanes_equal(&at->low, address);
        arrive_after_copies(warp, address, count_bits(alike), 0);
        rest &= ~alike;
    }
    plan_retest(warp->sm, warp->sm->now + 1);
}

void SIMD(execute_mbarrier)(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    struct addresses at;
    SIMD(find_shared)(&at, op, warp, 0, op->offset, lanes);
    make_due_arrivals(warp->block, warp->sm->now);
    if (op->type == MBARRIER_TEST)
        test_phases(op, warp, &at, lanes);
    else
        update_barriers(op, warp, &at);
    if (at.lanes && warp->access)
        SIMD(pass_banks)(warp, &at, op->target, false);
}
