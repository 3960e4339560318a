// A kernel prepared for one GPU: for each op, how to execute it and what it costs. Made at the
// kernel's first launch, and read-only while workers run.
#pragma once

#include "config/config.h"
#include "core/moment.h"
#include "core/operand_collector.h"
#include "isa/execute.h"
#include "isa/kernel.h"

// What the executor needs of an op.
struct step {
    struct uop op;
    op_handler *handler;
    enum step_kind {
        STEP_PLAIN,   // the handler does it all, and the warp goes on to the next op
        STEP_ACCESS,  // the same, but it adds an access to the trace and may stop the warp
        STEP_CHECKED, // plain, but some operands cost a detour
        STEP_CONTROL, // the handler is called even if no lane's guard holds, and may move the warp
    } kind : 8;
    // Other warps or the clock can tell when it happens, so it is never executed before its issue.
    bool ordered;
    bool meets_again; // a branch whose lanes, if they part, pass a convergence barrier
};

// A scoreboard has a slot for each register and predicate, after these. The last stands for the
// parameters that the warp's latest indexed bank loads bring.
enum { SLOT_ALWAYS_READY, SLOT_DISCARD, SLOT_BANK_LOAD, FIRST_SLOT };
enum { INLINE_WAITS = 4, INLINE_WRITES = 2 };

// What the issue stage needs of an op. Short lists are padded with the first two slots.
struct timed_op {
    uint16_t guard, waits[INLINE_WAITS], writes[INLINE_WRITES];
    uint16_t latency_cycles;
    uint16_t pipe_cycles; // for which it holds its pipe
    uint16_t onward;      // a moment: from its issue until the op after it may issue
    uint16_t jump;        // the same, if the warp goes elsewhere
    uint8_t issue_slots;
    uint8_t pipe;
    bool is_access;
    bool awaited : 1; // its warp cannot retire until its access completes
    bool yields : 1;  // the compiler lets other warps go before it
    bool takes_fma_half : 1;
    bool reads_slowly : 1; // it has read_cycles, or the register file has banks
    uint8_t stall;         // what a warp that waits for its result is stalled on
    uint8_t more_waits, more_writes;
    uint8_t read_cycles;          // beyond its issue slots, for which its reads hold the sub-core
    struct bank_reads bank_reads; // if the register file has banks
    uint32_t code_line; // simulated address / LINE_BYTES, less CODE_FIRST_LINE; 0 for a detour
};

// Set in the code_line of an op with bank loads. It then matches no line of a sub-core's buffer, so
// the fetch unit sees the op at no cost to the others.
#define CODE_LINE_LOADS_BANK (1U << 31)

// Simulated addresses above every allocation's.
#define CODE_FIRST_LINE ((uint64_t)3 << 31)
#define PARAMETER_FIRST_LINE (CODE_FIRST_LINE - (1 << 20))
#define LOCAL_FIRST_LINE ((uint64_t)7 << 30)

struct program {
    const struct kernel *kernel;
    struct step *steps;
    struct timed_op *timed; // the ops', then the detours'
    uint16_t *more_slots;
    uint32_t *first_more; // by op: where its further waits, then its further writes, are in those
    uint32_t slot_count;
    uint32_t first_code_line, code_lines;
    // The ops that the user was warned about. Written only by the commit.
    bool *warned;
    op_handler **unchecked; // by op, with --check memory: the handler that it had before
};

struct program *program_create(const struct kernel *kernel, const struct config *config,
                               enum simd_path simd, uint32_t first_code_line);
void program_destroy(struct program *program);

static inline unsigned machine_instructions(const struct uop *op) {
    int count = opcode_table[op->opcode].instructions + op->extra_instructions;
    INVARIANT(count >= 0);
    return count;
}

// The op of which `op` is a copy in program.steps.
static inline uint32_t program_pc(const struct program *program, const struct uop *op) {
    return (const struct step *)op - program->steps;
}
