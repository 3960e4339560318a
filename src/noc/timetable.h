// When each unit has its next event. Units with none cost nothing to pass over.
#pragma once

#include "base/alloc.h"
#include "base/bits.h"

struct timetable {
    uint64_t *cycles;  // by unit; NEVER for none
    uint64_t *pending; // a bit for each unit that has one
    unsigned words;
};

#define TIMETABLE_FOR_EACH(unit, timetable) \
    for (unsigned unit##_word = 0; unit##_word < (timetable)->words; unit##_word++) \
        for (uint64_t unit##_rest = (timetable)->pending[unit##_word], unit; \
             unit##_rest && (unit = 64 * unit##_word + lowest_bit(unit##_rest), true); \
             unit##_rest &= unit##_rest - 1)

static inline struct timetable timetable_create(unsigned units) {
    struct timetable timetable = {allocate_aligned(units, sizeof(uint64_t)),
                                  allocate_aligned(divide_up(units, 64), sizeof(uint64_t)),
                                  divide_up(units, 64)};
    for (unsigned unit = 0; unit < units; unit++)
        timetable.cycles[unit] = NEVER;
    return timetable;
}

static inline void timetable_free(struct timetable *timetable) {
    free(timetable->cycles);
    free(timetable->pending);
}

static inline void timetable_set(struct timetable *timetable, unsigned unit, uint64_t cycle) {
    uint64_t *word = &timetable->pending[unit / 64];
    timetable->cycles[unit] = cycle;
    *word = (*word & ~bit(unit % 64)) | (uint64_t)(cycle != NEVER) << unit % 64;
}

static inline void timetable_lower(struct timetable *timetable, unsigned unit, uint64_t cycle) {
    timetable_set(timetable, unit, MIN(timetable->cycles[unit], cycle));
}

static inline uint64_t timetable_first(const struct timetable *timetable) {
    uint64_t first = NEVER;
    TIMETABLE_FOR_EACH (unit, timetable)
        first = MIN(first, timetable->cycles[unit]);
    return first;
}
