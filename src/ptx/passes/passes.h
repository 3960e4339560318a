// The passes, one to a file. ptx/lower.c runs them in order; docs/lowering.md says what they model.
// Each takes a function whose graph is up to date, and leaves it so.
#pragma once

#include "ptx/function.h"

// Over the whole call graph.

// Fills in lowering.callees_first and each function's `cycle` and `recursive`.
void order_calls(struct lowering *lowering);
// Places frames and dynamic shared memory, and defines the variables that stand for them.
bool lay_out_frames(struct lowering *lowering, struct error *error);

// Needed for any code.

// Resolves constant branches, turns branches to an exit into exits and merges blocks.
void simplify_branches(struct function *function);
// Passes the stack pointer, and saves on the stack what is live across a recursive call.
void save_across_calls(struct function *function);
void find_joins(struct function *function);
// Maps variables to registers. The function's callees outside its cycle must have theirs.
void allocate_registers(struct function *function);
struct kernel *assemble(struct lowering *lowering);

// Optimisations.

// Gives a value that does not leave its block a variable of its own.
void split_variables(struct function *function);
// Propagates copies and constants, folds what is known and reuses what was already computed.
void propagate(struct function *function);
// Removes ops whose results nobody needs, and narrows those of which only a part is needed.
void remove_dead_code(struct function *function);
// Merges ops as the hardware's instructions do: addresses, shifts and adds, logic, negations.
void combine(struct function *function);
void fuse_multiplies(struct function *function);

void unroll_loops(struct function *function);
void widen_shared_loads(struct function *function);
void sink_exit_copies(struct function *function);
// Removes copies by giving both sides one variable.
void coalesce(struct function *function);
// Replaces short branches by guards.
void predicate_branches(struct function *function);
// Moves what only one side of a branch needs to that side.
void defer_past_branches(struct function *function);
void schedule(struct function *function);
// Lets lanes meet inside a loop although some break out. Needs the joins, and returns whether it
// changed them.
bool gate_breaks(struct function *function);
// Marks the loops in which lanes give way to each other. Needs the joins.
void mark_yields(struct function *function);
// Adds the cost of machine instructions that have no op. Needs the joins.
void charge_overheads(struct function *function);
