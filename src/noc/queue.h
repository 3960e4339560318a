// A lock-free queue of packets from one thread to another: a chain of chunks, so it never fills.
// The writer and the reader each take a pool, which is their thread's. Either role may pass to
// another thread across a barrier. All zeros is an empty queue and an empty pool.
#pragma once

#include "base/bits.h"
#include "noc/packet.h"

#include <stdatomic.h>

enum { CHUNK_PACKETS = 20 };

// The writer stores both atomics with release, and the reader loads them with acquire. The writer
// never touches a chunk after linking its successor, so the reader may then recycle it.
struct chunk {
    struct packet packets[CHUNK_PACKETS];
    _Atomic uint32_t published;
    struct chunk *_Atomic next;
};

struct chunk_pool {
    struct chunk *first;
    unsigned count;
};

struct queue_writer {
    struct packet *next, *end; // within the last chunk
};

struct queue_reader {
    struct chunk *_Atomic chunk; // set once by the writer, with release; then the reader's
    uint32_t taken;
};

void queue_extend(struct queue_writer *writer, struct queue_reader *reader,
                  struct chunk_pool *pool);
void chunk_recycle(struct chunk_pool *pool, struct chunk *chunk);
void queue_free(struct queue_reader *reader);
void chunk_pool_free(struct chunk_pool *pool);

// The place for one more packet. The reader may see it from the next call on this writer.
static ALWAYS_INLINE struct packet *
queue_add(struct queue_writer *writer, struct queue_reader *reader, struct chunk_pool *pool) {
    if (UNLIKELY(writer->next == writer->end))
        queue_extend(writer, reader, pool);
    return writer->next++;
}

// Makes sure that the reader sees all that was added, which must be something.
static inline void queue_publish(struct queue_writer *writer) {
    struct chunk *chunk = (struct chunk *)(writer->end - CHUNK_PACKETS);
    atomic_store_explicit(&chunk->published, (uint32_t)(writer->next - chunk->packets),
                          memory_order_release);
}

// Starts to fetch what queue_drain() reads first.
static ALWAYS_INLINE void queue_prefetch(const struct queue_reader *reader) {
    const struct chunk *chunk = atomic_load_explicit(&reader->chunk, memory_order_relaxed);
    const struct packet *first = &chunk->packets[reader->taken];
    __builtin_prefetch(&chunk->published);
    __builtin_prefetch(first);
    __builtin_prefetch((const char *)(first + 1) - 1);
}

// Calls `receive` for each packet published and not yet taken, in order.
static ALWAYS_INLINE void queue_drain(struct queue_reader *reader, struct chunk_pool *pool,
                                      void (*receive)(void *, const struct packet *),
                                      void *receiver) {
    struct chunk *chunk = atomic_load_explicit(&reader->chunk, memory_order_acquire);
    while (chunk) {
        uint32_t published = atomic_load_explicit(&chunk->published, memory_order_acquire);
        for (uint32_t at = reader->taken; at < published; at++)
            receive(receiver, &chunk->packets[at]);
        reader->taken = published;
        struct chunk *next = published == CHUNK_PACKETS
                                 ? atomic_load_explicit(&chunk->next, memory_order_acquire)
                                 : NULL;
        if (next) {
            chunk_recycle(pool, chunk);
            atomic_store_explicit(&reader->chunk, next, memory_order_relaxed);
            reader->taken = 0;
        }
        chunk = next;
    }
}
