// The small caches that code and constants come through. A set's lines are in order of use.
#pragma once

#include "core/fetch.h"

enum { CONSTANT_LINE_BYTES = 64, CONSTANT_LINE_SECTORS = CONSTANT_LINE_BYTES / SECTOR_BYTES };

static inline struct fetch_line *fetch_cache_set(const struct fetch_cache *cache, uint64_t line) {
    return &cache->lines[(line & cache->set_mask) * cache->ways];
}

static inline struct fetch_line *fetch_cache_find(const struct fetch_cache *cache, uint64_t line) {
    struct fetch_line *set = fetch_cache_set(cache, line);
    for (uint32_t way = 0; way < cache->ways; way++)
        if (set[way].line == line)
            return &set[way];
    return NULL;
}

// Moves the half of the set that has `way` to the front, then the half of that, and so on.
static inline struct fetch_line *fetch_cache_turn_tree(const struct fetch_cache *cache,
                                                       struct fetch_line *set,
                                                       struct fetch_line *way) {
    for (uint32_t half = cache->ways / 2; way > set; half /= 2) {
        if (way < set + half)
            continue;
        for (uint32_t index = 0; index < half; index++) {
            struct fetch_line newer = set[half + index];
            set[half + index] = set[index];
            set[index] = newer;
        }
        way -= half;
    }
    return way;
}

// Makes `entry` the most recently used of its set, in place of `way`.
static inline struct fetch_line *fetch_cache_put_first(const struct fetch_cache *cache,
                                                       struct fetch_line *way,
                                                       struct fetch_line entry) {
    struct fetch_line *set = fetch_cache_set(cache, entry.line);
    if (cache->pseudo_lru)
        way = fetch_cache_turn_tree(cache, set, way);
    for (; way > set; way--)
        way[0] = way[-1];
    *way = entry;
    return way;
}

// Empty places fill first. A line on its way is not replaced, so that of two that want one place,
// one always gets it.
static inline struct fetch_line *fetch_cache_victim(const struct fetch_cache *cache,
                                                    uint64_t line) {
    struct fetch_line *set = fetch_cache_set(cache, line);
    struct fetch_line *oldest = NULL;
    for (struct fetch_line *way = set; way < set + cache->ways; way++) {
        if (!way->line)
            return way;
        if (way->ready_cycle != NEVER)
            oldest = way;
    }
    return oldest;
}
