#include "core/price_detour.h"

#include "core/detour.h"
#include "core/price_pipes.h"

// What ptxas's stall counts add around the instruction that passes a convergence barrier: for the
// last result to be written before it, and after it, beyond sm.join_latency.
enum { JOIN_STALL_CYCLES = 3 };

// From the issue of `writer` until `reader` can use its result.
static unsigned result_cycles(const struct sequence_instruction *writer,
                              const struct sequence_instruction *reader,
                              const struct config *config) {
    unsigned latency = times_of(writer->pipe, config).latency;
    if (reader->pipe != PIPE_CONTROL)
        return latency + crossing_cycles(writer->pipe, reader->pipe, config);
    return latency + (reader->role == ROLE_JUMP ? config->sm_guard_latency : JOIN_STALL_CYCLES);
}

// Its `onward` leaves out the wait for an earlier result.
static struct timed_op price_instruction(const struct sequence_instruction *instruction,
                                         const struct config *config) {
    struct timed_op timed = {.issue_slots = 1,
                             .pipe = issue_pipe(instruction->pipe, config),
                             .pipe_cycles = times_of(instruction->pipe, config).interval,
                             .onward = short_moment(1, STALL_DEPENDENCY),
                             .is_access = instruction->pipe == PIPE_MEMORY};
    if (instruction->pipe == PIPE_SFU)
        timed.pipe_cycles = sfu_interval(instruction->reads, config);
    if (instruction->pipe == PIPE_FP64)
        timed.read_cycles = (instruction->reads - 1) * config->sm_double_read_cycles;
    if (instruction->role == ROLE_JUMP) {
        timed.pipe_cycles += config->pipe_control_interval;
        timed.onward = short_moment(config->sm_jump_latency, STALL_BRANCH);
    }
    if (instruction->role == ROLE_JOIN)
        timed.onward = short_moment(config->sm_join_latency + JOIN_STALL_CYCLES, STALL_BRANCH);
    return timed;
}

// Lets an instruction issue while an earlier one is still under way.
static void overlap(struct timed_op *timed, unsigned index,
                    const struct sequence_instruction *instruction) {
    // The sfu pipe has a queue, so the first instruction books both turns and this only issues.
    if (instruction->pipe == PIPE_SFU && timed[0].pipe == PIPE_SFU) {
        timed[0].pipe_cycles += timed[index].pipe_cycles;
        timed[index].pipe = PIPE_CONTROL;
        timed[index].pipe_cycles = 1;
    }
    // A jump reads no register, so the reads before it hold up only what comes after.
    if (instruction->role == ROLE_JUMP) {
        timed[index].read_cycles = timed[index - 1].read_cycles;
        timed[index - 1].read_cycles = 0;
    }
}

// Spaces the instructions as a compiler does, by counting off latencies. Only the time of an access
// is not known beforehand. Returns the cycles that one warp takes, without those.
static unsigned price_sequence(struct timed_op *timed, const struct sequence *sequence,
                               const struct config *config) {
    unsigned issue_cycles[MOST_SEQUENCE_INSTRUCTIONS] = {0}, pipe_free_cycles[PIPE_COUNT] = {0};
    unsigned cycle = 0;
    for (unsigned index = 0; index < sequence->count; index++) {
        const struct sequence_instruction *instruction = &sequence->instructions[index];
        timed[index] = price_instruction(instruction, config);
        if (index)
            overlap(timed, index, instruction);
        unsigned start = MAX(cycle, pipe_free_cycles[timed[index].pipe]);
        unsigned writer = index - instruction->needs;
        if (instruction->needs && timed[writer].is_access)
            timed[index].waits[0] = SLOT_DISCARD; // where a detour's results go
        else if (instruction->needs)
            start = MAX(start, issue_cycles[writer] + result_cycles(&sequence->instructions[writer],
                                                                    instruction, config));
        if (index && start > cycle)
            timed[index - 1].onward =
                short_moment(start - issue_cycles[index - 1], STALL_DEPENDENCY);
        issue_cycles[index] = start;
        pipe_free_cycles[timed[index].pipe] = start + timed[index].pipe_cycles;
        cycle = start + moment_cycle(timed[index].onward);
    }
    for (unsigned index = 0; index < sequence->count; index++)
        timed[index].jump = timed[index].onward;
    return cycle;
}

// A subroutine is a chain of tests and branches, in which nothing overlaps.
static struct timed_op price_subroutine(enum detour detour, const struct config *config) {
    unsigned slots = detour_cost(detour).instructions;
    unsigned cycles = detour == DETOUR_DIVERGENCE
                          ? config->sm_divergence_latency
                          : detour_cost(detour).depth * config->pipe_alu_latency;
    uint16_t delay = short_moment(MAX(cycles, slots), STALL_BRANCH);
    return (struct timed_op){.issue_slots = slots,
                             .pipe = PIPE_CONTROL,
                             .pipe_cycles = slots,
                             .onward = delay,
                             .jump = delay};
}

void price_detours(struct timed_op *detours, const struct config *config) {
    for (enum detour detour = 0; detour < FIRST_SEQUENCE_DETOUR; detour++)
        detours[detour] = price_subroutine(detour, config);
    for (enum sequence_name name = 0; name < SEQUENCE_COUNT; name++)
        price_sequence(&detours[sequence_detour(name)], &sequences[name], config);
}

struct timed_op price_sequence_op(const struct uop *op, const struct config *config) {
    struct timed_op instructions[MOST_SEQUENCE_INSTRUCTIONS] = {0};
    unsigned extra = MAX(op->extra_instructions, 0);
    unsigned cycles = extra + price_sequence(instructions, sequence_of(op->opcode), config);
    struct timed_op first = instructions[0];
    first.issue_slots += extra;
    first.pipe_cycles = MAX(first.pipe_cycles, first.issue_slots);
    first.jump = short_moment(moment_cycle(first.jump) + extra, STALL_DEPENDENCY);
    first.onward = short_moment(cycles, STALL_DEPENDENCY);
    first.latency_cycles = MIN(cycles, UINT16_MAX);
    return first;
}
