// Which memory ops may pass each other.
#pragma once

#include "ptx/function.h"

// These need the warp's lanes together, so they stay between the same fences as an access would.
static inline bool only_exchanges(const struct uop *op) {
    return op->opcode == UOP_MMA || op->opcode == UOP_MMA_QUADS || op->opcode == UOP_TRANSPOSE;
}

static inline bool only_reads(const struct uop *op) {
    return op->opcode == UOP_LOAD || op->opcode == UOP_LOAD_MATRIX;
}

// Its first two sources are the texture's handle.
static inline bool fetches_texels(const struct uop *op) {
    return op->opcode == UOP_TEXTURE_SAMPLE || op->opcode == UOP_TEXTURE_LOAD ||
           op->opcode == UOP_TEXTURE_GATHER;
}

// An op that no access may pass: a barrier, a fence, an acquire, or one of unknown reach.
static inline bool orders_memory(const struct uop *op) {
    if (effect_of(op) != EFFECT_MEMORY)
        return effect_of(op) != EFFECT_NONE && !only_exchanges(op);
    return is_access(op) ? op->flags & ACCESS_ACQUIRE : !(op->flags & ACCESS_READ_ONLY);
}

static inline bool reads_fixed_memory(const struct uop *op) {
    return op->flags & ACCESS_READ_ONLY || op->mode == SPACE_CONSTANT ||
           op->mode == SPACE_PARAMETER;
}

// Whether two memory ops must stay in order. `same_base`: their address words hold the same values.
static inline bool accesses_conflict(const struct uop *a, const struct uop *b, bool same_base) {
    if (only_exchanges(a) || only_exchanges(b) || reads_fixed_memory(a) || reads_fixed_memory(b))
        return false;
    if (a->flags & b->flags & ACCESS_STRONG)
        return true;
    if (a->mode != b->mode && a->mode != SPACE_GENERIC && b->mode != SPACE_GENERIC)
        return false;
    if ((a->flags | b->flags) & ACCESS_STRONG)
        return true;
    if (only_reads(a) && only_reads(b))
        return false;
    return !same_base || is_tile_access(a) || is_tile_access(b) || a->mode != b->mode ||
           ((int64_t)a->offset + a->target > b->offset &&
            (int64_t)b->offset + b->target > a->offset);
}
