#include "mem/controller.h"

void controller_init(struct controller *controller, const struct controller_rules *rules,
                     const struct cache_shape *shape, char *storage) {
    *controller = (struct controller){.rules = rules};
    cache_init(&controller->cache, shape, storage);
}

void controller_free(struct controller *controller) {
    free(controller->buckets);
    free(controller->misses.items);
    free(controller->links.items);
}

void controller_reshape(struct controller *controller, const struct cache_shape *shape) {
    cache_init(&controller->cache, shape, controller->cache.sets);
    // The misses in flight have lost their ways.
    for (uint32_t index = 1; index < controller->misses.capacity; index++)
        controller->misses.items[index].kind = MISS_BYPASS;
    free(controller->buckets);
    controller->buckets = NULL;
}

void controller_allocate_buckets(struct controller *controller) {
    controller->buckets =
        allocate_aligned(bit(32 - controller->rules->bucket_shift), sizeof *controller->buckets);
}

int controller_sectors_coming(struct controller *controller, uint32_t first, uint32_t line,
                              unsigned wanted) {
    int coming = 0;
    for (uint32_t index = first; index; index = controller->misses.items[index].next) {
        const struct miss *miss = &controller->misses.items[index];
        if (miss->line != line)
            continue;
        if (miss->sectors & wanted && miss->merges == controller->rules->merges)
            return -1;
        coming |= miss->sectors;
    }
    return coming;
}

unsigned controller_merge(struct controller *controller, uint32_t first, uint32_t line,
                          unsigned wanted, uint32_t waiter) {
    unsigned waits = 0;
    for (uint32_t index = first; index; index = controller->misses.items[index].next) {
        struct miss *miss = &controller->misses.items[index];
        if (miss->line != line)
            continue;
        miss->siblings = true;
        if (!(miss->sectors & wanted))
            continue;
        uint32_t link = POOL_TAKE(controller->links);
        controller->links.items[link] = (struct waiter_link){miss->later_waiters, waiter};
        miss->later_waiters = link;
        miss->merges++;
        waits++;
    }
    return waits;
}

uint32_t controller_reverse_waiters(struct controller *controller, uint32_t first) {
    uint32_t reversed = 0;
    while (first) {
        uint32_t next = controller->links.items[first].next;
        controller->links.items[first].next = reversed;
        reversed = first;
        first = next;
    }
    return reversed;
}
