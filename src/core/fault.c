#include "core/fault.h"

#include "core/divergence.h"
#include "core/sm.h"
#include "isa/access.h"

#include <inttypes.h>

static struct incident locate(const struct warp *warp, const struct uop *op, unsigned lane,
                              int kind, uint64_t detail) {
    struct incident incident = {.grid = warp->grid,
                                .cycle = warp->sm->now,
                                .detail = detail,
                                .warp = warp,
                                .pc = program_pc(warp->grid->program, op),
                                .kind = kind};
    for (unsigned axis = 0; axis < 3; axis++) {
        incident.block[axis] = warp->registers.block_index[axis];
        incident.thread[axis] = warp->registers.thread_index[axis].u32[lane];
    }
    return incident;
}

void warp_fault(struct warp *warp, const struct uop *op, unsigned lane, enum fault_kind kind,
                uint64_t detail) {
    warp->state = WARP_FAULTED;
    if (warp->sm->fault.kind == FAULT_NONE)
        warp->sm->fault = locate(warp, op, lane, kind, detail);
}

const struct spaced_variable *variable_beside(const struct kernel *kernel, uint64_t address,
                                              uint32_t pc) {
    const struct spaced_variable *found = NULL;
    for (uint32_t index = 0; index < kernel->spaced_count; index++) {
        const struct spaced_variable *variable = &kernel->spaced[index];
        uint64_t window = variable->entry_pc == IN_SHARED_MEMORY ? WINDOW_SHARED : WINDOW_LOCAL;
        uint64_t offset = address - (window << 32 | variable->offset);
        bool in_margin =
            offset >= variable->bytes &&
            offset + variable->margin_bytes < variable->bytes + 2 * variable->margin_bytes;
        // Frames overlap, and that of the op's own function is the likeliest.
        if (in_margin && (!found || variable->entry_pc <= pc))
            found = variable;
    }
    return found;
}

static struct stretch bounds_near(const struct warp *warp, const struct uop *op, uint64_t address) {
    const struct grid *grid = warp->grid;
    const struct kernel *kernel = grid->program->kernel;
    const struct region *region = address_space_near(warp->sm->gpu->memory, address);
    if (region)
        return (struct stretch){region->start, region->bytes};
    uint64_t window = address >> 32, start = window << 32;
    const struct spaced_variable *variable =
        variable_beside(kernel, address, program_pc(grid->program, op));
    uint32_t dynamic_bytes = window == WINDOW_SHARED ? grid->launch->dynamic_shared_bytes : 0;
    uint64_t dynamic_start = start + grid->shared_bytes - dynamic_bytes;
    // Dynamic shared memory follows the last margin, and has a claim to half of it.
    if (dynamic_bytes && (!variable || address + variable->margin_bytes / 2 >= dynamic_start))
        return (struct stretch){dynamic_start, dynamic_bytes};
    if (variable)
        return (struct stretch){start + variable->offset, variable->bytes};
    return (struct stretch){start, window == WINDOW_SHARED  ? grid->shared_bytes
                                   : window == WINDOW_LOCAL ? grid->local_bytes
                                                            : kernel->parameter_bytes};
}

static void refuse_stray_access(struct warp *warp, const struct uop *op, unsigned lane,
                                uint64_t address) {
    const struct region *region = address_space_near(warp->sm->gpu->memory, address);
    bool is_first = warp->sm->fault.kind == FAULT_NONE;
    warp_fault(warp, op, lane, region && region->freed ? FAULT_USE_AFTER_FREE : FAULT_OUT_OF_BOUNDS,
               address);
    if (is_first)
        warp->sm->fault.bounds = bounds_near(warp, op, address);
}

void warp_warn(struct warp *warp, const struct uop *op, unsigned lane, enum warning warning,
               uint64_t detail) {
    const struct program *program = warp->grid->program;
    if (warning == WARNING_STRAY_ACCESS && warp->sm->gpu->checks_memory)
        refuse_stray_access(warp, op, lane, detail);
    else if (!program->warned[program_pc(program, op)])
        ARRAY_PUSH(warp->sm->warnings, locate(warp, op, lane, warning, detail));
}

static void print_line(FILE *out, const struct kernel *kernel, uint32_t pc) {
    const struct source_place *place = &kernel->places[pc];
    if (place->file)
        fprintf(out, "%s:%u, ", place->file, place->line);
    fprintf(out, "PTX line %u", place->ptx_line);
}

static void print_place(FILE *out, const struct incident *incident) {
    const struct kernel *kernel = incident->grid->program->kernel;
    const uint32_t *block = incident->block, *thread = incident->thread;
    fprintf(out, "kernel %.300s, block (%u,%u,%u), thread (%u,%u,%u), ", kernel->name, block[0],
            block[1], block[2], thread[0], thread[1], thread[2]);
    print_line(out, kernel, incident->pc);
    fputs(": ", out);
}

static bool is_window(uint64_t address) {
    return address >> 32 >= WINDOW_SHARED;
}

static void print_address(FILE *out, uint64_t address) {
    uint64_t window = address >> 32;
    const char *space = window == WINDOW_SHARED      ? "shared"
                        : window == WINDOW_LOCAL     ? "local"
                        : window == WINDOW_PARAMETER ? "parameter"
                                                     : NULL;
    if (space)
        fprintf(out, "%s address 0x%x", space, (uint32_t)address);
    else
        fprintf(out, "address 0x%" PRIx64, address);
}

// A stream over the message, which stays terminated however much is written.
static FILE *open_message(struct fault *fault) {
    memset(fault->message, 0, sizeof fault->message);
    FILE *out = fmemopen(fault->message, sizeof fault->message - 1, "w");
    if (!out)
        fatal("the host is out of memory");
    return out;
}

static void report_warning(const struct incident *incident) {
    struct fault text;
    FILE *out = open_message(&text);
    print_place(out, incident);
    if (incident->kind == WARNING_ABSENT_LANES) {
        fprintf(out,
                "a warp-wide operation names lanes 0x%08" PRIx64
                ", which never reach it; it goes on without them",
                incident->detail);
    } else {
        print_address(out, incident->detail);
        fputs(" is just outside its allocation; it reads as zero and is not written", out);
    }
    fclose(out);
    notify("warning: %s", text.message);
}

void sm_report_warnings(struct sm *sm) {
    ARRAY_FOR_EACH (incident, sm->warnings) {
        bool *warned = &incident->grid->program->warned[incident->pc];
        if (!*warned)
            report_warning(incident);
        *warned = true;
    }
    sm->warnings.count = 0;
}

static void print_waiters(FILE *out, const struct sm *sm, const struct block *block, uint64_t warps,
                          bool on_mbarrier) {
    uint32_t previous_pc = NO_JOIN;
    FOR_EACH_BIT (slot, warps) {
        const struct warp *warp = sm->warps[slot];
        uint32_t pc = on_mbarrier ? warp->stuck_pc : warp->paths[0].pc - 1;
        if (pc != previous_pc) {
            fputs(", waiting at ", out);
            print_line(out, block->grid->program->kernel, pc);
            fputs(": warp", out);
        }
        fprintf(out, " %u", count_bits(block->warps & low_bits(slot)));
        previous_pc = pc;
    }
}

static void describe_waits(const struct sm *sm, const struct block *block, struct fault *fault) {
    const struct kernel *kernel = block->grid->program->kernel;
    const uint32_t *index = sm->warps[lowest_bit(block->warps)]->registers.block_index;
    fault->kind = FAULT_DEADLOCK;
    FILE *out = open_message(fault);
    fprintf(out, "kernel %.300s, block (%u,%u,%u): deadlock, as no warp can go on", kernel->name,
            index[0], index[1], index[2]);
    FOR_EACH_BIT (barrier, block->barriers_in_use) {
        const struct barrier *state = &block->barriers[barrier];
        fprintf(out, "; barrier %u has %u of %u warps", (unsigned)barrier, state->arrived_warps,
                state->expected_warps ? state->expected_warps : count_bits(block->live_warps));
        print_waiters(out, sm, block, state->waiting, false);
    }
    if (block->stuck_warps & block->live_warps)
        fputs("; an mbarrier's phase never ends", out);
    print_waiters(out, sm, block, block->stuck_warps & block->live_warps, true);
    fclose(out);
}

void describe_deadlock(const struct sm *sm, struct fault *fault) {
    describe_waits(sm, &sm->blocks[lowest_bit(sm->blocks_in_use)], fault);
}

void describe_fault(const struct incident *incident, struct fault *fault) {
    if (incident->kind == FAULT_DEADLOCK)
        return describe_waits(incident->warp->sm, incident->warp->block, fault);
    static const struct {
        const char *text;
        bool with_address;
    } causes[] = {
        [FAULT_ILLEGAL_ADDRESS] = {"illegal access to ", true},
        [FAULT_MISALIGNED_ADDRESS] = {"misaligned access to ", true},
        [FAULT_INVALID_SPACE] = {"this operation is not allowed on ", true},
        [FAULT_INVALID_PC] = {"a jump or call to no code, at ", true},
        [FAULT_ILLEGAL_INSTRUCTION] = {"an operand is outside what the instruction allows", false},
        [FAULT_STACK_OVERFLOW] = {"stack overflow; raise cudaLimitStackSize to reach ", true},
        [FAULT_INVALID_TEXTURE] =
            {"a texture or surface is unbound, destroyed or was never made; its handle is ", true},
        [FAULT_OUTSIDE_SURFACE] =
            {"an access is outside its surface, and its boundary mode is to trap", false},
        [FAULT_ANISOTROPY] = {"anisotropic filtering is not modelled; set maxAnisotropy to 1",
                              false},
        [FAULT_INVALID_FREE] = {"free() of what malloc() never gave, or twice, at ", true},
        [FAULT_OUT_OF_BOUNDS] = {"out-of-bounds access to ", true},
        [FAULT_OUTSIDE_HEAP_BLOCK] = {"out-of-bounds access to the device heap, at ", true},
        [FAULT_USE_AFTER_FREE] = {"use after free of ", true},
        [FAULT_UNINITIALISED] = {"uninitialised read of ", true},
        [FAULT_TRAP] = {"trap", false},
        [FAULT_ASSERT] = {"a device-side assert was triggered", false},
    };
    fault->kind = incident->kind;
    FILE *out = open_message(fault);
    print_place(out, incident);
    fputs(causes[incident->kind].text, out);
    if (causes[incident->kind].with_address)
        print_address(out, incident->detail);
    if (incident->kind == FAULT_OUT_OF_BOUNDS) {
        uint64_t offset = incident->detail - incident->bounds.first;
        fprintf(out, ", at offset %" PRId64 " in an allocation of %" PRIu64 " bytes",
                is_window(incident->detail) ? (int32_t)offset : (int64_t)offset,
                incident->bounds.count);
    }
    fclose(out);
}

static void count_warps_by_op(const struct sm *sm, const struct grid *grid, uint32_t *warps_at) {
    FOR_EACH_BIT (block, sm->blocks_in_use) {
        FOR_EACH_BIT (slot, sm->blocks[block].grid == grid ? sm->blocks[block].live_warps : 0) {
            const struct warp *warp = sm->warps[slot];
            if (warp->live)
                warps_at[warp->active ? warp->pc : warp->paths[0].pc - 1]++;
        }
    }
}

void describe_stop(struct sm *const *sms, unsigned sm_count, const struct grid *grid,
                   struct fault *fault) {
    enum { PLACES_SHOWN = 4 };
    const struct kernel *kernel = grid->program->kernel;
    uint32_t *warps_at = allocate(kernel->op_count, sizeof *warps_at);
    for (unsigned index = 0; index < sm_count; index++)
        if (sms[index])
            count_warps_by_op(sms[index], grid, warps_at);
    fault->kind = FAULT_STOPPED;
    FILE *out = open_message(fault);
    fprintf(out, "kernel %.300s was running", kernel->name);
    for (unsigned shown = 0; shown < PLACES_SHOWN; shown++) {
        uint32_t most = 0;
        for (uint32_t pc = 0; pc < kernel->op_count; pc++)
            most = warps_at[pc] > warps_at[most] ? pc : most;
        if (!warps_at[most])
            break;
        fprintf(out, "%s %u warp%s at ", shown ? ";" : ", with", warps_at[most],
                warps_at[most] == 1 ? "" : "s");
        print_line(out, kernel, most);
        warps_at[most] = 0;
    }
    fclose(out);
    free(warps_at);
}
