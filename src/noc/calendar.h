// Packets in order of their cycle, at constant cost: a wheel with a list for each cycle, which
// grows until it spans all that it holds.
#pragma once

#include "base/pool.h"
#include "noc/packet.h"

struct calendar_entry {
    struct packet packet;
    uint32_t next;
    uint32_t note; // the user's
};

// Several calendars may share one pool, and move entries from one to another.
typedef POOL(struct calendar_entry) calendar_pool;

struct calendar {
    uint64_t first, last; // bounds of the cycles held; NEVER and 0 when empty
    uint32_t size;        // 0, or a power of two from 64
    uint32_t *lists;      // by cycle modulo the size
    uint64_t *occupied;   // a bit for each list
};

#define EMPTY_CALENDAR ((struct calendar){.first = NEVER})

void calendar_grow(struct calendar *calendar, const calendar_pool *pool);
void calendar_free(struct calendar *calendar);

static ALWAYS_INLINE uint32_t calendar_rank(const struct calendar_entry *entry) {
    return (uint32_t)entry->packet.destination << 16 | entry->packet.source;
}

// Within a cycle, entries come out by destination and source if `by_source`; otherwise newest
// first.
static ALWAYS_INLINE void calendar_add(struct calendar *calendar, calendar_pool *pool,
                                       uint32_t index, bool by_source) {
    struct calendar_entry *entry = &pool->items[index];
    uint64_t cycle = entry->packet.cycle;
    calendar->first = MIN(calendar->first, cycle);
    calendar->last = MAX(calendar->last, cycle);
    if (UNLIKELY(calendar->last - calendar->first >= calendar->size))
        calendar_grow(calendar, pool);
    uint32_t slot = cycle & (calendar->size - 1), *link = &calendar->lists[slot];
    calendar->occupied[slot / 64] |= bit(slot % 64);
    while (by_source && *link && calendar_rank(&pool->items[*link]) < calendar_rank(entry))
        link = &pool->items[*link].next;
    entry->next = *link;
    *link = index;
}

// Lists the first entry of each of the first cycles before `end`, for prefetching. Returns how
// many.
unsigned calendar_peek(const struct calendar *calendar, uint64_t end, uint32_t *indices,
                       unsigned most);

// Removes and returns the first entry, which must exist.
static ALWAYS_INLINE uint32_t calendar_take(struct calendar *calendar, const calendar_pool *pool) {
    uint64_t cycle = calendar->first;
    uint32_t mask = calendar->size - 1, slot = cycle & mask, index = calendar->lists[slot];
    uint32_t next = calendar->lists[slot] = pool->items[index].next;
    calendar->occupied[slot / 64] &= ~((uint64_t)!next << slot % 64);
    uint64_t later = calendar->occupied[slot / 64] >> slot % 64;
    while (!later) {
        cycle = (cycle | 63) + 1;
        if (cycle > calendar->last) {
            calendar->first = NEVER;
            calendar->last = 0;
            return index;
        }
        later = calendar->occupied[(cycle & mask) / 64];
    }
    calendar->first = cycle + lowest_bit(later);
    return index;
}
