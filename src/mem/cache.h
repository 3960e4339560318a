// A set-associative tag array: the one model behind the L1 and the L2. It knows which lines are
// present and which to evict; times and misses in flight are its owner's business. A line is any
// number below NO_LINE.
//
// A shape is read-only and is shared by all caches of a kind. A cache belongs to one unit. A set is
// prepared when it is first used, so creating or invalidating a cache touches none of them.
//
// A pooled cache has more tags than room for lines. Once that is full, a line that takes an empty
// way displaces one elsewhere: a hand goes round the sets, and takes the next victim of each.
#pragma once

#include "base/error.h"
#include "mem/hash.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define NO_LINE UINT32_MAX

enum {
    CACHE_MAX_WAYS = 1024,
    CACHE_SCAN_WAYS = 32, // wider sets are searched through a hash table
    CACHE_WAY_GROUP = 8,  // a set's arrays are padded to a multiple of this, or to half of it
    CACHE_ALIGNMENT = 2 * HOST_CACHE_LINE,
    NO_WAY = -1,
    NO_ROOM = -2, // in the pool
};

struct way {
    uint32_t valid : 4;                         // a bit for each sector that can be read
    uint32_t dirty : 4;                         // written, and if not valid then only in part
    uint32_t reserved : 1;                      // awaits a fill, and cannot be evicted
    uint32_t marked : 1;                        // the owner's
    uint32_t spare : 2, older : 10, newer : 10; // the replacement policy's
};

struct set_header {
    uint16_t generation; // 0 until first used
    uint16_t hand;       // the replacement policy's
};

// A view of one set.
struct cache_set {
    uint32_t *lines; // by way
    struct way *ways;
    struct set_header *header;
};

static inline bool cache_may_evict(const struct cache_set *set, unsigned way, bool dirty) {
    return !set->ways[way].reserved && (dirty ? set->ways[way].dirty : set->lines[way] != NO_LINE);
}

struct replacement_policy {
    // Leaves the hand at 0.
    void (*reset)(const struct cache_set *set, unsigned ways);
    void (*hit)(const struct cache_set *set, unsigned way);
    // Chooses a way that is not reserved and notes that a new line is in it; or returns NO_WAY.
    int (*replace)(const struct cache_set *set, unsigned ways);
    // The way that replace() would choose among those with a line, or a dirty line; or NO_WAY.
    int (*victim)(const struct cache_set *set, unsigned ways, bool dirty);
    // The way has become empty: it should be replaced first.
    void (*demote)(const struct cache_set *set, unsigned way);
    // The line just put in the way should be replaced before any that was not so marked, unless it
    // is hit first.
    void (*expend)(const struct cache_set *set, unsigned way);
    // replace() takes the way at the hand, unless that is reserved, and moves the hand to its
    // `newer`. This lets the commonest case be done in line.
    bool replaces_at_hand;
};

extern const struct registry replacement_policies;
extern const struct replacement_policy replacement_lru, replacement_fifo, replacement_srrip;

struct cache_shape {
    uint32_t sets, ways, padded_ways, set_bytes;
    uint32_t way_mask;     // a bit for each, unless the set is wide
    uint32_t pool_lines;   // the most that it holds, if it is pooled; otherwise 0
    uint32_t pool_step;    // in sets, of the hand
    uint32_t bucket_shift; // of a wide set's hash table; 0 if it has none
    uint32_t ignored_bits; // low bits of a line that chose this cache, and so do not choose the set
    uint32_t above_twin;   // if lines that differ in one bit share a set: that bit and those above
    struct replacement_policy replacement;
    struct way fresh_ways[CACHE_SCAN_WAYS]; // as reset() leaves those of a set that is not wide
    struct indexer indexer;
};

// For 1 to HASH_MAX_COUNT sets and 1 to CACHE_MAX_WAYS ways.
void cache_shape_init(struct cache_shape *shape, uint32_t sets, uint32_t ways,
                      const struct replacement_policy *replacement, const struct hash_policy *hash);
void cache_shape_pool(struct cache_shape *shape, uint32_t lines);

struct cache {
    const struct cache_shape *shape;
    struct set_header *headers; // NULL until first used
    char *sets;
    uint32_t pool_used, pool_hand;
    uint16_t generation;
};

// `shape` must outlive the cache. `storage` is cache_bytes(), aligned to CACHE_ALIGNMENT.
void cache_init(struct cache *cache, const struct cache_shape *shape, char *storage);
size_t cache_bytes(const struct cache_shape *shape); // a multiple of CACHE_ALIGNMENT; 0 for NULL
// Forgets every sector that is not dirty, in constant time.
void cache_invalidate(struct cache *cache);

// What a new line displaced.
struct eviction {
    uint32_t line;
    uint8_t dirty;
};

// Empties a way. One that is reserved stays so.
void cache_drop(const struct cache *cache, const struct cache_set *set, int way);
// If the set has more dirty lines than `most`, marks the next victim among them clean and returns
// it.
struct eviction cache_clean(const struct cache *cache, const struct cache_set *set, unsigned most);

// The slow paths of the functions below.
void cache_prepare(struct cache *cache);
void cache_refresh_set(const struct cache *cache, const struct cache_set *set);
void cache_rechain(const struct cache_shape *shape, uint32_t *lines, int way, uint32_t line);
int cache_make_room(struct cache *cache, const struct cache_set *set, int way,
                    struct eviction *evicted);
int cache_find_wide(const struct cache_shape *shape, uint32_t *lines, uint32_t line);

static ALWAYS_INLINE uint32_t cache_set_index(const struct cache *cache, uint32_t line) {
    const struct cache_shape *shape = cache->shape;
    line ^= (line ^ line >> 1) & shape->above_twin;
    return indexer_index(&shape->indexer, line >> shape->ignored_bits);
}

// As it is stored, which may be unprepared or out of date.
static ALWAYS_INLINE struct cache_set cache_view(const struct cache *cache, uint32_t index) {
    uint32_t *lines = (uint32_t *)(cache->sets + (size_t)index * cache->shape->set_bytes);
    return (struct cache_set){lines, (struct way *)(lines + cache->shape->padded_ways),
                              &cache->headers[index]};
}

static ALWAYS_INLINE uint32_t cache_line_in(const struct cache *cache, const struct way *way) {
    return *((const uint32_t *)way - cache->shape->padded_ways);
}

static ALWAYS_INLINE struct cache_set cache_set_at(struct cache *cache, uint32_t index) {
    if (UNLIKELY(!cache->headers))
        cache_prepare(cache);
    struct cache_set set = cache_view(cache, index);
    if (UNLIKELY(set.header->generation != cache->generation))
        cache_refresh_set(cache, &set);
    return set;
}

// Asks the host to fetch a set that is about to be used.
static inline void cache_prefetch(const struct cache *cache, uint32_t index) {
    if (!cache->headers)
        return;
    const char *set = cache->sets + (size_t)index * cache->shape->set_bytes;
    __builtin_prefetch(set);
    if (cache->shape->set_bytes > HOST_CACHE_LINE)
        __builtin_prefetch(set + HOST_CACHE_LINE);
    __builtin_prefetch(&cache->headers[index]);
}

// A bit for each of CACHE_WAY_GROUP lines that equals `line`.
static ALWAYS_INLINE uint32_t cache_match_group(const uint32_t *lines, uint32_t line) {
#ifdef __SSE2__
    __m128i wanted = _mm_set1_epi32((int)line);
    __m128i low = _mm_cmpeq_epi32(_mm_load_si128((const __m128i *)lines), wanted);
    __m128i high = _mm_cmpeq_epi32(_mm_load_si128((const __m128i *)lines + 1), wanted);
    return (uint32_t)_mm_movemask_epi8(
        _mm_packs_epi16(_mm_packs_epi32(low, high), _mm_setzero_si128()));
#else
    uint32_t matches = 0;
    for (unsigned way = 0; way < CACHE_WAY_GROUP; way++)
        matches |= (uint32_t)(lines[way] == line) << way;
    return matches;
#endif
}

// The way that holds `line`, perhaps with no valid sector; or NO_WAY.
static ALWAYS_INLINE int cache_find(const struct cache *cache, const struct cache_set *set,
                                    uint32_t line) {
    const struct cache_shape *shape = cache->shape;
    if (shape->bucket_shift)
        return cache_find_wide(shape, set->lines, line);
    uint32_t matches = 0;
#pragma GCC unroll 4
    for (unsigned first = 0; first < CACHE_SCAN_WAYS; first += CACHE_WAY_GROUP) {
        if (first && first >= shape->padded_ways)
            break;
        matches |= cache_match_group(set->lines + first, line) << first;
    }
    matches &= shape->way_mask; // half a group is followed by its ways
    return matches ? (int)lowest_bit(matches) : NO_WAY;
}

// Tells the replacement policy of a use.
static ALWAYS_INLINE void cache_hit(const struct cache *cache, const struct cache_set *set,
                                    int way) {
    cache->shape->replacement.hit(set, (unsigned)way);
}

// Gives `line`, which is absent, a way with no valid sector; or NO_WAY or NO_ROOM, for fills to
// end.
static ALWAYS_INLINE int cache_insert(struct cache *cache, const struct cache_set *set,
                                      uint32_t line, struct eviction *evicted) {
    const struct cache_shape *shape = cache->shape;
    int way = set->header->hand;
    if (LIKELY(shape->replacement.replaces_at_hand && !set->ways[way].reserved))
        set->header->hand = set->ways[way].newer;
    else if ((way = shape->replacement.replace(set, shape->ways)) == NO_WAY)
        return NO_WAY;
    struct way contents = set->ways[way];
    *evicted = (struct eviction){set->lines[way], contents.dirty};
    if (shape->bucket_shift)
        cache_rechain(shape, set->lines, way, line);
    set->lines[way] = line;
    contents.valid = contents.dirty = contents.marked = contents.spare = 0;
    set->ways[way] = contents;
    if (shape->pool_lines && evicted->line == NO_LINE)
        return cache_make_room(cache, set, way, evicted);
    return way;
}
