// What detours (core/detour.h) cost on a given GPU, and the ops that start a sequence.
#pragma once

#include "core/program.h"

// Sets DETOUR_COUNT entries.
void price_detours(struct timed_op *detours, const struct config *config);

// Its `jump` leads to the sequence's second instruction; `onward` and the latency span the whole.
struct timed_op price_sequence_op(const struct uop *op, const struct config *config);
