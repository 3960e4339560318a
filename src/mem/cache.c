#include "mem/cache.h"

#include "noc/clock.h"

REGISTRY(replacement_policies, {"lru", &replacement_lru}, {"fifo", &replacement_fifo},
         {"srrip", &replacement_srrip});

// A set is its lines, then its ways. A wide one goes on with the chains of its hash table: a link
// for each way, then one for each bucket. A link is a way plus one, or 0.
static uint16_t *way_links(const struct cache_shape *shape, uint32_t *lines) {
    return (uint16_t *)((struct way *)(lines + shape->padded_ways) + shape->padded_ways);
}

static uint16_t *bucket_of(const struct cache_shape *shape, uint32_t *lines, uint32_t line) {
    return way_links(shape, lines) + shape->padded_ways +
           (line * 0x9e3779b1U >> shape->bucket_shift);
}

void cache_shape_init(struct cache_shape *shape, uint32_t sets, uint32_t ways,
                      const struct replacement_policy *replacement,
                      const struct hash_policy *hash) {
    uint32_t padded =
        round_up(ways, ways > CACHE_WAY_GROUP / 2 ? CACHE_WAY_GROUP : CACHE_WAY_GROUP / 2);
    *shape = (struct cache_shape){.sets = sets,
                                  .ways = ways,
                                  .padded_ways = padded,
                                  .set_bytes = padded * (sizeof(uint32_t) + sizeof(struct way)),
                                  .way_mask = low_bits(MIN(ways, CACHE_SCAN_WAYS)),
                                  .replacement = *replacement};
    if (ways > CACHE_SCAN_WAYS) {
        unsigned bucket_bits = highest_bit(ways - 1) + 3;
        shape->bucket_shift = 32 - bucket_bits;
        shape->set_bytes += (padded + bit(bucket_bits)) * sizeof(uint16_t);
    } else {
        struct set_header header;
        replacement->reset(&(struct cache_set){.ways = shape->fresh_ways, .header = &header}, ways);
    }
    indexer_init(&shape->indexer, sets, hash);
}

// The hand's step is near the golden section, so that its order is unlike that of any stream.
void cache_shape_pool(struct cache_shape *shape, uint32_t lines) {
    shape->pool_lines = lines;
    shape->pool_step = (uint32_t)(shape->sets * 0.618);
    while (greatest_common_divisor(shape->pool_step, shape->sets) != 1)
        shape->pool_step++;
}

void cache_init(struct cache *cache, const struct cache_shape *shape, char *storage) {
    *cache = (struct cache){.shape = shape, .sets = storage, .generation = 1};
}

size_t cache_bytes(const struct cache_shape *shape) {
    return shape ? round_up(shape->sets * (shape->set_bytes + sizeof(struct set_header)),
                            CACHE_ALIGNMENT)
                 : 0;
}

void cache_prepare(struct cache *cache) {
    const struct cache_shape *shape = cache->shape;
    cache->headers = (struct set_header *)(cache->sets + (size_t)shape->sets * shape->set_bytes);
    memset(cache->headers, 0, shape->sets * sizeof *cache->headers);
}

void cache_invalidate(struct cache *cache) {
    if (!cache->headers || ++cache->generation)
        return;
    for (uint32_t set = 0; set < cache->shape->sets; set++)
        cache->headers[set].generation = cache->headers[set].generation != 0;
    cache->generation = 2;
}

void cache_refresh_set(const struct cache *cache, const struct cache_set *set) {
    const struct cache_shape *shape = cache->shape;
    if (set->header->generation == 0 && !shape->bucket_shift) {
        for (unsigned way = 0; way < shape->padded_ways; way += 4) {
            memset(&set->lines[way], 0xff, 4 * sizeof *set->lines);
            memcpy(&set->ways[way], &shape->fresh_ways[way], 4 * sizeof *set->ways);
        }
    } else if (set->header->generation == 0) {
        size_t line_bytes = shape->padded_ways * sizeof *set->lines;
        memset(set->lines, 0xff, line_bytes);
        memset(set->ways, 0, shape->set_bytes - line_bytes);
        shape->replacement.reset(set, shape->ways);
    } else {
        for (unsigned way = 0; way < shape->ways; way++)
            set->ways[way].valid &= set->ways[way].dirty;
    }
    set->header->generation = cache->generation;
}

int cache_find_wide(const struct cache_shape *shape, uint32_t *lines, uint32_t line) {
    unsigned link = *bucket_of(shape, lines, line);
    while (link && lines[link - 1] != line)
        link = way_links(shape, lines)[link - 1];
    return (int)link - 1;
}

void cache_rechain(const struct cache_shape *shape, uint32_t *lines, int way, uint32_t line) {
    uint16_t *links = way_links(shape, lines);
    if (lines[way] != NO_LINE) {
        uint16_t *link = bucket_of(shape, lines, lines[way]);
        while (*link != way + 1)
            link = &links[*link - 1];
        *link = links[way];
    }
    if (line == NO_LINE)
        return;
    uint16_t *bucket = bucket_of(shape, lines, line);
    links[way] = *bucket;
    *bucket = (uint16_t)(way + 1);
}

void cache_drop(const struct cache *cache, const struct cache_set *set, int way) {
    set->ways[way].valid = set->ways[way].dirty = 0;
    cache->shape->replacement.demote(set, (unsigned)way);
}

struct eviction cache_clean(const struct cache *cache, const struct cache_set *set, unsigned most) {
    // As plain words, four at a time, so that the count is vector code.
    typedef uint32_t words __attribute__((vector_size(16), may_alias));
    const union {
        struct way way;
        uint32_t word;
    } dirty = {{.dirty = 15}};
    words counts = {0};
    for (unsigned group = 0; group < cache->shape->padded_ways / 4; group++)
        counts -= (words)((((const words *)set->ways)[group] & dirty.word) != 0);
    int way = counts[0] + counts[1] + counts[2] + counts[3] > most
                  ? cache->shape->replacement.victim(set, cache->shape->ways, true)
                  : NO_WAY;
    if (way == NO_WAY)
        return (struct eviction){0};
    struct eviction cleaned = {set->lines[way], set->ways[way].dirty};
    set->ways[way].dirty = 0;
    return cleaned;
}

static void forget(const struct cache *cache, const struct cache_set *set, int way) {
    if (cache->shape->bucket_shift)
        cache_rechain(cache->shape, set->lines, way, NO_LINE);
    set->lines[way] = NO_LINE;
    cache_drop(cache, set, way);
}

static bool is_empty(const struct cache *cache, const struct cache_set *set) {
    if (!set->header->generation)
        return true;
    uint32_t common = NO_LINE;
    for (unsigned way = 0; way < cache->shape->padded_ways; way += 4)
        common &= set->lines[way] & set->lines[way + 1] & set->lines[way + 2] & set->lines[way + 3];
    return common == NO_LINE;
}

// Moves the hand past the next set with a victim, and evicts that. Among sets that all await
// fills it gives up early, since a whole turn for each line would cost the host too much.
static bool evict_at_hand(struct cache *cache, struct eviction *evicted) {
    enum { MOST_BUSY_SETS = 16 };
    const struct cache_shape *shape = cache->shape;
    uint32_t hand = cache->pool_hand, busy = 0;
    do {
        struct cache_set set = cache_view(cache, hand);
        hand += shape->pool_step;
        hand -= hand >= shape->sets ? shape->sets : 0;
        if (is_empty(cache, &set))
            continue;
        int way = shape->replacement.victim(&set, shape->ways, false);
        if (way != NO_WAY) {
            *evicted = (struct eviction){set.lines[way], set.ways[way].dirty};
            forget(cache, &set, way);
            cache->pool_hand = hand;
            cache_prefetch(cache, hand);
            return true;
        }
        busy++;
    } while (hand != cache->pool_hand && busy < MOST_BUSY_SETS);
    return false;
}

int cache_make_room(struct cache *cache, const struct cache_set *set, int way,
                    struct eviction *evicted) {
    if (cache->pool_used < cache->shape->pool_lines) {
        cache->pool_used++;
        return way;
    }
    set->ways[way].reserved = true;
    bool made = evict_at_hand(cache, evicted);
    set->ways[way].reserved = false;
    if (made)
        return way;
    forget(cache, set, way);
    return NO_ROOM;
}
