#include "runtime/memory.h"

static void free_at_reset(struct context *context, void *allocation) {
    allocation_free(context, allocation);
}

static const struct object_kind live_allocation_kind = {free_at_reset};
const struct object_kind pool_kind = {pool_destroy};

void allocation_watch(struct context *context, const struct allocation *allocation) {
    struct region *region = (struct region *)allocation->region;
    if (context->settings.check_memory && region->kind == REGION_DEVICE && !region->shadow)
        region->shadow = allocate(region->bytes, 1);
}

struct allocation *allocation_adopt(struct context *context, struct region *region,
                                    enum purpose purpose) {
    if (!region)
        return NULL;
    struct allocation *allocation = NEW(struct allocation);
    region->owner = allocation;
    allocation->region = region;
    allocation->purpose = purpose;
    allocation->id = ++context->ids_made;
    context->shared_allocations += region->kind != REGION_DEVICE;
    if (purpose == PURPOSE_PROGRAM || purpose == PURPOSE_GRAPH)
        allocation_watch(context, allocation);
    if (purpose == PURPOSE_PROGRAM)
        allocation_revive(context, allocation);
    else
        allocation->references = 1;
    if (purpose == PURPOSE_GRAPH) {
        context->graph_bytes += region->bytes;
        context->most_graph_bytes = MAX(context->most_graph_bytes, context->graph_bytes);
    }
    return allocation;
}

struct allocation *allocation_create(struct context *context, uint64_t bytes, enum region_kind kind,
                                     enum purpose purpose) {
    struct region *region = purpose == PURPOSE_RESERVATION
                                ? address_space_reserve(context->memory, bytes)
                                : address_space_allocate(context->memory, bytes, kind);
    if (region && context->settings.check_memory && purpose != PURPOSE_VARIABLE &&
        starts_marked(region))
        mark_unwritten(region);
    return allocation_adopt(context, region, purpose);
}

struct allocation *allocation_register(struct context *context, void *host, uint64_t bytes) {
    return allocation_adopt(context, address_space_register(context->memory, host, bytes),
                            PURPOSE_PROGRAM);
}

void allocation_drop(struct context *context, struct allocation *allocation) {
    if (--allocation->references)
        return;
    context->shared_allocations -= allocation->region->kind != REGION_DEVICE;
    if (allocation->purpose == PURPOSE_GRAPH)
        context->graph_bytes -= allocation->region->bytes;
    address_space_release(context->memory, allocation->region);
    free(allocation);
}

// A graph's allocation keeps its addresses from one of its lives to the next.
static void reset_shadow(const struct allocation *allocation, enum byte_state state) {
    const struct region *region = allocation->region;
    if (allocation->purpose == PURPOSE_GRAPH)
        shadow_set(region, region->start, region->bytes, state);
}

void allocation_revive(struct context *context, struct allocation *allocation) {
    if (allocation->live)
        return;
    allocation->live = true;
    reset_shadow(allocation, BYTE_UNWRITTEN);
    allocation->references++;
    context_track(context, allocation, &live_allocation_kind);
}

static void drop_pool(struct pool *pool) {
    if (!--pool->references)
        free(pool);
}

void allocation_free(struct context *context, struct allocation *allocation) {
    if (!allocation->live)
        return;
    allocation->live = false;
    reset_shadow(allocation, BYTE_FREED);
    context_untrack(context, allocation);
    if (allocation->pool) {
        allocation->pool->used_bytes -= allocation->region->bytes;
        drop_pool(allocation->pool);
        allocation->pool = NULL;
    }
    allocation_drop(context, allocation);
}

struct allocation *allocation_holding(const struct context *context, uint64_t address) {
    const struct region *region = address_space_near(context->memory, address);
    return region && region_holds(region, address, 1) ? region->owner : NULL;
}

struct pool *pool_create(struct context *context, enum region_kind kind) {
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.kind = kind, .references = 1, .reuse_policies = {1, 1, 1}};
    context_track(context, pool, &pool_kind);
    return pool;
}

void pool_destroy(struct context *context, void *pool) {
    if (context->current_pool == pool)
        context->current_pool = context->default_pool;
    context_untrack(context, pool);
    drop_pool(pool);
}

struct allocation *pool_allocate(struct context *context, struct pool *pool, uint64_t bytes) {
    if (pool->limit_bytes && bytes > pool->limit_bytes - pool->used_bytes)
        return NULL;
    struct allocation *allocation = allocation_create(context, bytes, pool->kind, PURPOSE_PROGRAM);
    if (!allocation)
        return NULL;
    allocation->pool = pool;
    pool->references++;
    pool->used_bytes += bytes;
    pool->most_used_bytes = MAX(pool->most_used_bytes, pool->used_bytes);
    pool->most_reserved_bytes = MAX(pool->most_reserved_bytes, pool->used_bytes);
    return allocation;
}
