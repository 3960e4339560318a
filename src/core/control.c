// The handlers of branches and of the other ops that change what a warp does next.
// Each is called with warp.pc already past the op.

#include "isa/control.h"
#include "core/collective.h"
#include "core/divergence.h"
#include "core/fault.h"
#include "core/handlers.h"
#include "core/sm.h"
#include "isa/access.h"

// Turns of a loop, with the same lanes, after which it is taken to be polling. A retry loop that
// lets some lane out on every turn never gets here.
enum { POLLING_TURNS = 8 };
// Nested loops whose lanes differ never have such a run of turns. They give way after this many
// in all, unless the warp has been whole meanwhile.
enum { PARTED_TURNS = 4096 };
// Older GPUs cannot set lanes aside, and their programs count on meeting again.
enum { VOLTA = 70 };
// The hardware's longest sleep.
enum { LONGEST_SLEEP_NANOSECONDS = 1000000 };

static void write_uniform(const struct uop *op, struct registers *registers, unsigned index,
                          uint32_t value, lane_mask lanes) {
    row values;
    FOR_EACH_LANE (lane)
        values.u32[lane] = value;
    write_row(dst_row(registers, op, index), &values, lanes);
}

static void close_loop(struct warp *warp) {
    warp->polled = false;
    warp->polling_turns = warp->active == warp->polling_lanes ? warp->polling_turns + 1 : 0;
    warp->polling_lanes = warp->active;
    warp->parted_turns = warp->active == warp->live ? 0 : warp->parted_turns + 1;
    if (warp->polling_turns == POLLING_TURNS || warp->parted_turns == PARTED_TURNS) {
        warp->polling_turns = warp->parted_turns = 0;
        warp_park(warp, warp->active, PATH_SPINNING);
    }
}

static void execute_branch(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    if (lanes == warp->active) {
        bool backward = op->target < warp->pc;
        warp->pc = op->target;
        if (UNLIKELY(warp->polled) && backward)
            close_loop(warp);
    } else if (lanes) {
        warp_counters(warp)->divergent_branches++;
        if (op->flags & BRANCH_YIELDS && warp->sm->config->gpu_compute_capability >= VOLTA)
            warp_yield(warp, lanes, op->target);
        else
            warp_split(warp, lanes, op->target, op->join, warp->call_depth);
    }
}

static void execute_yield(const struct uop *op, struct registers *registers, lane_mask lanes) {
    (void)op, (void)lanes;
    warp_gather(warp_of(registers), warp_of(registers)->pc - 1);
}

// Sends each of `lanes` to its own target.
static void branch_apart(struct warp *warp, const row *targets, lane_mask lanes, uint32_t join_pc,
                         uint16_t join_depth) {
    for (bool parted = false; lanes; parted = true) {
        uint32_t target = targets->u32[highest_bit(lanes)];
        lane_mask together = 0;
        FOR_EACH_BIT (lane, lanes)
            together |= (lane_mask)(targets->u32[lane] == target) << lane;
        lanes &= ~together;
        if (together == warp->active) {
            warp->pc = target;
        } else {
            warp_counters(warp)->divergent_branches += !parted;
            warp_split(warp, together, target, join_pc, join_depth);
        }
    }
}

static void execute_branch_indexed(const struct uop *op, struct registers *registers,
                                   lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    row targets;
    FOR_EACH_BIT (lane, lanes) {
        uint32_t index = src_row(registers, op, 0)->u32[lane];
        if (index >= (uint32_t)op->offset)
            return warp_fault(warp, op, lane, FAULT_INVALID_PC, index);
        targets.u32[lane] = warp->grid->program->kernel->jump_table[op->target + index];
    }
    branch_apart(warp, &targets, lanes, op->join, warp->call_depth);
}

static void execute_call(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    write_uniform(op, registers, 0, warp->pc, lanes);
    warp->call_depth++;
    warp->pc = op->target;
}

static int compare_handles(const void *handle, const void *target) {
    uint32_t a = *(const uint32_t *)handle, b = ((const struct call_target *)target)->handle;
    return (a > b) - (a < b);
}

static void execute_call_indirect(const struct uop *op, struct registers *registers,
                                  lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    const struct kernel *kernel = warp->grid->program->kernel;
    row targets;
    FOR_EACH_BIT (lane, lanes) {
        uint32_t handle = src_row(registers, op, 0)->u32[lane];
        uint64_t window = src_row(registers, op, 1)->u32[lane];
        const struct call_target *target =
            window == WINDOW_CODE && kernel->call_target_count
                ? bsearch(&handle, kernel->call_targets, kernel->call_target_count, sizeof *target,
                          compare_handles)
                : NULL;
        if (!target)
            return warp_fault(warp, op, lane, FAULT_INVALID_PC, window << 32 | handle);
        targets.u32[lane] = target->pc;
    }
    write_uniform(op, registers, 0, warp->pc, lanes);
    warp->call_depth++;
    branch_apart(warp, &targets, lanes, warp->pc, warp->call_depth - 1);
}

static void execute_return(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    const row *targets = src_row(registers, op, 0);
    // A recursive call keeps its return address on the stack, where a wild store can reach it.
    FOR_EACH_BIT (lane, lanes)
        if (targets->u32[lane] >= warp->grid->program->kernel->op_count)
            return warp_fault(warp, op, lane, FAULT_INVALID_PC, targets->u32[lane]);
    warp->call_depth--;
    branch_apart(warp, targets, lanes, NO_JOIN, 0);
}

static void execute_exit(const struct uop *op, struct registers *registers, lane_mask lanes) {
    (void)op;
    if (lanes)
        warp_exit_lanes(warp_of(registers), lanes);
}

static void execute_trap(const struct uop *op, struct registers *registers, lane_mask lanes) {
    if (lanes)
        warp_fault(warp_of(registers), op, lowest_bit(lanes), FAULT_TRAP, 0);
}

static void execute_barrier(const struct uop *op, struct registers *registers, lane_mask lanes) {
    if (!lanes)
        return;
    unsigned lane = lowest_bit(lanes);
    uint32_t barrier = src_row(registers, op, 0)->u32[lane];
    if (barrier >= BLOCK_BARRIERS)
        return warp_fault(warp_of(registers), op, lane, FAULT_ILLEGAL_INSTRUCTION, barrier);
    warp_park(warp_of(registers), lanes, PATH_AT_BARRIER);
}

static void execute_active_mask(const struct uop *op, struct registers *registers,
                                lane_mask lanes) {
    write_uniform(op, registers, 0, lanes, lanes);
}

static void execute_read_clock(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    uint64_t time = warp->sm->now + warp->sm->functional_lead_cycles;
    if (op->mode == CLOCK_NANOSECONDS)
        time = time * 1000 / warp->sm->config->gpu_clock_mhz;
    for (unsigned word = 0; word < op->dst_count; word++)
        write_uniform(op, registers, word, time >> 32 * word, lanes);
    warp->polled = true;
}

static void execute_sleep(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    if (!lanes)
        return;
    uint64_t nanoseconds = src_row(registers, op, 0)->u32[lowest_bit(lanes)];
    warp->state = WARP_SLEEPING;
    warp->resume_cycle = warp->sm->now + MIN(nanoseconds, LONGEST_SLEEP_NANOSECONDS) *
                                             warp->sm->config->gpu_clock_mhz / 1000;
    warp->polled = true;
}

static void execute_service(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    struct sm *sm = warp->sm;
    if (!lanes)
        return;
    // The warp stands still until the commit, which can therefore read its registers and memory.
    store_log_add_service(&sm->log, warp, op, lanes);
    warp->state = WARP_SLEEPING;
    warp->resume_cycle = MAX(sm->commit_cycle, sm->now + sm->config->sm_service_latency);
}

static void execute_fence(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    if (!lanes)
        return;
    warp->state = op->flags & ACCESS_WIDE_SCOPE ? WARP_AT_FENCE : WARP_AT_BLOCK_FENCE;
    warp->system_fence = op->flags & ACCESS_SYSTEM_SCOPE;
    warp->resume_cycle = 0; // until it issues
    warp->polled = true;    // it makes the compiler load again, as volatile does
}

op_handler *control_handler(const struct uop *op) {
    static op_handler *const handlers[UOP_COUNT] = {
        [UOP_BRANCH] = execute_branch,
        [UOP_BRANCH_INDEXED] = execute_branch_indexed,
        [UOP_CALL] = execute_call,
        [UOP_CALL_INDIRECT] = execute_call_indirect,
        [UOP_RETURN] = execute_return,
        [UOP_EXIT] = execute_exit,
        [UOP_YIELD] = execute_yield,
        [UOP_TRAP] = execute_trap,
        [UOP_BARRIER] = execute_barrier,
        [UOP_WARP_SYNC] = execute_collective,
        [UOP_CONVERGE] = execute_collective,
        [UOP_SHUFFLE] = execute_collective,
        [UOP_VOTE] = execute_collective,
        [UOP_MATCH] = execute_collective,
        [UOP_REDUCE] = execute_collective,
        [UOP_ELECT] = execute_collective,
        [UOP_ACTIVE_MASK] = execute_active_mask,
        [UOP_READ_CLOCK] = execute_read_clock,
        [UOP_SLEEP] = execute_sleep,
        [UOP_SERVICE] = execute_service,
        [UOP_FENCE] = execute_fence,
        [UOP_COPY_COMMIT] = execute_copy_commit,
        [UOP_COPY_WAIT] = execute_copy_wait,
    };
    return handlers[op->opcode];
}
