#include "runtime/device_heap.h"

#include "runtime/memory.h"
#include "runtime/services.h"

enum { ALIGNMENT = 16 };

struct device_heap {
    struct allocation *allocation;
    struct holes holes;
    stretch_list freed;  // with --check memory: reused only when nothing else is left
    struct lookup sizes; // of what is handed out, by address
    uint64_t used_bytes;
    uint64_t restored_end; // of the last block that came from a checkpoint
};

// What --check memory leaves unused after each block.
static uint64_t gap_bytes(const struct context *context) {
    return context->settings.check_memory ? ALIGNMENT : 0;
}

static struct device_heap *open_heap(struct context *context, struct allocation *allocation) {
    const struct region *region = allocation->region;
    allocation_watch(context, allocation);
    shadow_set(region, region->start, region->bytes, BYTE_UNALLOCATED);
    context->heap = NEW(struct device_heap);
    context->heap->allocation = allocation;
    return context->heap;
}

static bool create_heap(struct context *context) {
    uint64_t bytes = MAX(context->limits[LIMIT_HEAP_BYTES], ALIGNMENT);
    bytes += bytes / ALIGNMENT * gap_bytes(context);
    struct allocation *allocation =
        allocation_create(context, bytes, REGION_DEVICE, PURPOSE_INTERNAL);
    if (allocation)
        holes_give(&open_heap(context, allocation)->holes,
                   (struct stretch){allocation->region->start, bytes});
    return allocation;
}

static void hand_out(struct device_heap *heap, struct stretch block) {
    lookup_put(&heap->sizes, (void *)block.first, (void *)block.count);
    heap->used_bytes += block.count;
}

static uint64_t take_room(struct device_heap *heap, uint64_t bytes) {
    uint64_t address = holes_take(&heap->holes, bytes);
    if (address)
        return address;
    ARRAY_FOR_EACH (hole, heap->freed)
        holes_give(&heap->holes, *hole);
    heap->freed.count = 0;
    return holes_take(&heap->holes, bytes);
}

static uint64_t take_aligned_room(struct device_heap *heap, uint64_t bytes, uint64_t alignment) {
    uint64_t slack = alignment - ALIGNMENT, first = take_room(heap, bytes + slack);
    if (!first)
        return 0;
    uint64_t address = round_up(first, alignment), before = address - first;
    if (before)
        holes_give(&heap->holes, (struct stretch){first, before});
    if (before < slack)
        holes_give(&heap->holes, (struct stretch){address + bytes, slack - before});
    return address;
}

static uint64_t allocate_block(struct context *context, uint64_t bytes, uint64_t alignment) {
    uint64_t limit = MAX(context->limits[LIMIT_HEAP_BYTES], ALIGNMENT);
    if (bytes > limit || (!context->heap && !create_heap(context)))
        return 0;
    struct device_heap *heap = context->heap;
    uint64_t block_bytes = round_up(MAX(bytes, 1), ALIGNMENT);
    uint64_t room_bytes = block_bytes + gap_bytes(context);
    uint64_t address =
        heap->used_bytes + block_bytes > limit ? 0 : take_aligned_room(heap, room_bytes, alignment);
    if (!address)
        return 0;
    hand_out(heap, (struct stretch){address, block_bytes});
    shadow_set(heap->allocation->region, address, room_bytes, BYTE_UNALLOCATED);
    shadow_set(heap->allocation->region, address, bytes, BYTE_UNWRITTEN);
    return address;
}

uint64_t device_heap_allocate(struct context *context, uint64_t bytes) {
    return allocate_block(context, bytes, ALIGNMENT);
}

bool device_heap_free(struct context *context, uint64_t address) {
    struct device_heap *heap = context->heap;
    uint64_t bytes = heap ? (uint64_t)lookup_get(&heap->sizes, (void *)address) : 0;
    if (!bytes)
        return !address;
    const struct region *region = heap->allocation->region;
    lookup_remove(&heap->sizes, (void *)address);
    heap->used_bytes -= bytes;
    // A block from a checkpoint may have no gap.
    uint64_t gap = address < heap->restored_end ? 0 : gap_bytes(context);
    shadow_set(region, address, bytes, BYTE_FREED);
    struct stretch room = {address, bytes + gap};
    if (region->shadow)
        ARRAY_PUSH(heap->freed, room);
    else
        holes_give(&heap->holes, room);
    return true;
}

uint64_t device_heap_address(const struct context *context) {
    return context->heap ? context->heap->allocation->region->start : 0;
}

stretch_list device_heap_blocks(const struct context *context) {
    stretch_list blocks = {0};
    pointer_array addresses =
        context->heap ? lookup_keys(&context->heap->sizes) : (pointer_array){0};
    ARRAY_FOR_EACH (address, addresses)
        ARRAY_PUSH(blocks,
                   {(uint64_t)*address, (uint64_t)lookup_get(&context->heap->sizes, *address)});
    ARRAY_FREE(addresses);
    return blocks;
}

bool device_heap_restore(struct context *context, uint64_t address, const struct stretch *blocks,
                         size_t count) {
    struct allocation *allocation = allocation_holding(context, address);
    if (!allocation || allocation->purpose != PURPOSE_INTERNAL)
        return false;
    struct device_heap *heap = open_heap(context, allocation);
    const struct region *region = allocation->region;
    uint64_t end = region->start + region->bytes;
    for (const struct stretch *block = blocks; block < blocks + count; block++) {
        if (block->first < address || !block->count ||
            !region_holds(region, block->first, block->count))
            return false;
        if (block->first > address)
            holes_give(&heap->holes, (struct stretch){address, block->first - address});
        hand_out(heap, *block);
        shadow_set(region, block->first, block->count, BYTE_WRITTEN);
        address = block->first + block->count;
    }
    heap->restored_end = address;
    if (address < end)
        holes_give(&heap->holes, (struct stretch){address, end - address});
    return true;
}

void device_heap_destroy(struct context *context) {
    struct device_heap *heap = context->heap;
    if (!heap)
        return;
    allocation_drop(context, heap->allocation);
    holes_truncate(&heap->holes, 0);
    ARRAY_FREE(heap->freed);
    lookup_clear(&heap->sizes);
    free(heap);
    context->heap = NULL;
}

void serve_malloc(struct context *context, struct service_call *call) {
    give_result(call,
                device_heap_allocate(context, take_pair(&(struct arguments){call->arguments})));
}

void serve_aligned_malloc(struct context *context, struct service_call *call) {
    struct arguments arguments = {call->arguments};
    uint64_t bytes = take_pair(&arguments), alignment = take_pair(&arguments);
    give_result(call, is_power_of_two(alignment)
                          ? allocate_block(context, bytes, MAX(alignment, ALIGNMENT))
                          : 0);
}

void serve_free(struct context *context, struct service_call *call) {
    call->fault_address = take_pair(&(struct arguments){call->arguments});
    if (!device_heap_free(context, call->fault_address))
        call->fault = FAULT_INVALID_FREE;
}
