// The small LRU caches that code and constants come through. A set's lines are in order of use.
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

// Makes `entry` the most recently used of its set, in place of `way`.
static inline struct fetch_line *fetch_cache_put_first(const struct fetch_cache *cache,
                                                       struct fetch_line *way,
                                                       struct fetch_line entry) {
    for (struct fetch_line *set = fetch_cache_set(cache, entry.line); way > set; way--)
        way[0] = way[-1];
    *way = entry;
    return way;
}

// A line on its way is not replaced, so that of two that want one place, one always gets it.
static inline struct fetch_line *fetch_cache_victim(const struct fetch_cache *cache,
                                                    uint64_t line) {
    struct fetch_line *set = fetch_cache_set(cache, line);
    for (uint32_t way = cache->ways; way--;)
        if (set[way].ready_cycle != NEVER)
            return &set[way];
    return NULL;
}
