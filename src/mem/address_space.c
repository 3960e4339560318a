#include "mem/address_space.h"

#include "base/error.h"

#include <sys/mman.h>

enum {
    GRANULE_BYTES = MARGIN_BYTES,
    SMALL_ALIGNMENT = 512,
    PAGE_BYTES = 4096,
    HUGE_PAGE_WORTH_BYTES = 4 << 20,
    WIDEST_ACCESS_BYTES = 16,
    MOST_QUARANTINED = 4096,
};
#define TABLE_BYTES (RANGE_BYTES / GRANULE_BYTES * sizeof(struct region *))

// The first lies just under the lowest address that Linux gives a position-independent program,
// where both ASan and TSan allow application memory. The others serve a second address space in
// one process, and hosts with fewer address bits.
static const uint64_t bases[] = {0x550000000000, 0x1000000000, 0x200000000000, 0x210000000000};

static void *map_zeros(uint64_t address, uint64_t bytes, int placement) {
    return mmap((void *)address, bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
}

// The range is mapped as it fills, so that a limit on virtual memory counts only what is used.
static bool map_more(struct address_space *space, uint64_t granules) {
    if (granules > RANGE_BYTES / GRANULE_BYTES - space->mapped_granules)
        return false;
    uint64_t address = space->base + space->mapped_granules * GRANULE_BYTES;
    void *mapped = map_zeros(address, granules * GRANULE_BYTES, MAP_FIXED_NOREPLACE);
    if ((uint64_t)mapped != address) {
        if (mapped != MAP_FAILED)
            munmap(mapped, granules * GRANULE_BYTES);
        return false;
    }
    space->mapped_granules += granules;
    return true;
}

struct address_space *address_space_create(uint64_t capacity_bytes) {
    struct address_space *space = NEW(struct address_space);
    space->capacity_bytes = capacity_bytes;
    space->next_registered = RANGE_BYTES;
    // The first granule is never handed out: it holds our claim to the base.
    for (size_t index = 0; index < COUNT_OF(bases) && !space->mapped_granules; index++) {
        space->base = bases[index];
        map_more(space, 1);
    }
    space->granule_regions = map_zeros(0, TABLE_BYTES, 0);
    if (!space->mapped_granules || space->granule_regions == MAP_FAILED)
        fatal("cannot map the device's address space; raise the virtual memory limit (ulimit -v)");
    return space;
}

// Returns the first granule, or 0 if there is no room.
static uint64_t take_granules(struct address_space *space, uint64_t count) {
    uint64_t reused = holes_take(&space->holes, count), end = space->mapped_granules;
    return reused || !map_more(space, count) ? reused : end;
}

static void return_granules(struct address_space *space, struct stretch freed) {
    struct stretch last = holes_give(&space->holes, freed);
    if (last.first + last.count < space->mapped_granules)
        return;
    munmap((void *)(space->base + last.first * GRANULE_BYTES), last.count * GRANULE_BYTES);
    space->mapped_granules = last.first;
    holes_truncate(&space->holes, last.first);
}

static uint64_t granules_needed(uint64_t offset, uint64_t bytes) {
    return divide_up(offset + bytes, GRANULE_BYTES) + 2;
}

static void assign(struct address_space *space, struct stretch granules, struct region *region) {
    for (uint64_t index = 0; index < granules.count; index++)
        space->granule_regions[granules.first + index] = region;
}

static void end_oldest_quarantine(struct address_space *space) {
    struct stretch granules = *RING_TAKE(space->quarantine);
    free(space->granule_regions[granules.first]);
    assign(space, granules, NULL);
    return_granules(space, granules);
}

void address_space_destroy(struct address_space *space) {
    while (RING_COUNT(space->quarantine))
        end_oldest_quarantine(space);
    region_list regions = address_space_list(space);
    ARRAY_FOR_EACH (region, regions) {
        free((*region)->shadow);
        free(*region);
    }
    ARRAY_FREE(regions);
    free(space->quarantine.items);
    munmap((void *)space->base, space->mapped_granules * GRANULE_BYTES);
    munmap(space->granule_regions, TABLE_BYTES);
    ARRAY_FREE(space->registered);
    holes_truncate(&space->holes, 0);
    free(space);
}

static struct stretch granules_of(const struct region *region) {
    return (struct stretch){
        region->simulated_start / GRANULE_BYTES - 1,
        granules_needed(region->simulated_start % GRANULE_BYTES, region->bytes)};
}

static struct region *place(struct address_space *space, uint64_t simulated_start, uint64_t bytes) {
    struct region *region = NEW(struct region);
    region->simulated_start = simulated_start;
    region->start = space->base + simulated_start;
    region->bytes = bytes;
    region->kind = REGION_DEVICE;
    assign(space, granules_of(region), region);
    if (bytes >= HUGE_PAGE_WORTH_BYTES)
        madvise((void *)region->start, bytes, MADV_HUGEPAGE);
    return region;
}

struct region *address_space_reserve(struct address_space *space, uint64_t bytes) {
    if (bytes > RANGE_BYTES)
        return NULL;
    // Each starts at the offset in its granule where the one before ended, as if they were packed.
    // Otherwise all would begin in the same cache sets.
    uint64_t alignment = bytes >= GRANULE_BYTES ? PAGE_BYTES : SMALL_ALIGNMENT;
    uint64_t offset = round_up(space->next_offset, alignment) % GRANULE_BYTES;
    uint64_t first;
    while (!(first = take_granules(space, granules_needed(offset, bytes)))) {
        if (!RING_COUNT(space->quarantine))
            return NULL;
        end_oldest_quarantine(space);
    }
    space->next_offset = offset + bytes + 1;
    return place(space, (first + 1) * GRANULE_BYTES + offset, bytes);
}

bool address_space_charge(struct address_space *space, uint64_t bytes) {
    if (bytes > space->capacity_bytes - space->used_bytes)
        return false;
    space->used_bytes += bytes;
    return true;
}

void address_space_refund(struct address_space *space, uint64_t bytes) {
    space->used_bytes -= bytes;
}

static uint64_t charge_for(enum region_kind kind, uint64_t bytes) {
    return kind == REGION_PINNED ? 0 : round_up(bytes, SMALL_ALIGNMENT);
}

struct region *address_space_allocate(struct address_space *space, uint64_t bytes,
                                      enum region_kind kind) {
    uint64_t charged_bytes = charge_for(kind, bytes);
    if (!address_space_charge(space, charged_bytes))
        return NULL;
    struct region *region = address_space_reserve(space, bytes);
    if (!region) {
        address_space_refund(space, charged_bytes);
        return NULL;
    }
    region->kind = kind;
    region->charged_bytes = charged_bytes;
    return region;
}

// The index of the first registered region that ends after `address`.
static size_t registered_index(const struct address_space *space, uint64_t address) {
    size_t low = 0, high = space->registered.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct region *region = space->registered.items[middle];
        if (region->start + region->bytes > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct region *address_space_register(struct address_space *space, void *host, uint64_t bytes) {
    uint64_t start = (uint64_t)host, end = start + bytes;
    size_t index = registered_index(space, start);
    if (end <= start || (start < space->base + RANGE_BYTES && end > space->base) ||
        (index < space->registered.count && space->registered.items[index]->start < end))
        return NULL;
    struct region *region = NEW(struct region);
    region->start = start;
    region->bytes = bytes;
    region->kind = REGION_REGISTERED;
    // Higher bits of a host address vary with ASLR and with the state of the heap.
    region->simulated_start = space->next_registered + MARGIN_BYTES + start % WIDEST_ACCESS_BYTES;
    space->next_registered = round_up(region->simulated_start + bytes + MARGIN_BYTES, PAGE_BYTES);
    *ARRAY_INSERT(space->registered, index) = region;
    return region;
}

static void release_allocation(struct address_space *space, struct region *region) {
    struct stretch granules = granules_of(region);
    // A fresh mapping gives the pages back, reads as zero and forgets the huge page advice.
    if (map_zeros(space->base + granules.first * GRANULE_BYTES, granules.count * GRANULE_BYTES,
                  MAP_FIXED) == MAP_FAILED)
        fatal("cannot release device memory; raise vm.max_map_count");
    address_space_refund(space, region->charged_bytes);
    free(region->shadow);
    *region = (struct region){.start = region->start, .freed = true};
    *RING_ADD(space->quarantine) = granules;
    if (RING_COUNT(space->quarantine) > (space->quarantines ? MOST_QUARANTINED : 0))
        end_oldest_quarantine(space);
}

void address_space_release(struct address_space *space, const struct region *region) {
    if (region->kind != REGION_REGISTERED)
        return release_allocation(space, (struct region *)region);
    size_t index = registered_index(space, region->start);
    ARRAY_REMOVE(space->registered, index);
    free((void *)region);
}

region_list address_space_list(const struct address_space *space) {
    region_list regions = {0};
    for (uint64_t granule = 1; granule < space->mapped_granules; granule++) {
        struct region *region = space->granule_regions[granule];
        if (region && !region->freed && region != space->granule_regions[granule - 1])
            ARRAY_PUSH(regions, region);
    }
    ARRAY_FOR_EACH (region, space->registered)
        ARRAY_PUSH(regions, *region);
    return regions;
}

bool address_space_can_follow(const struct address_space *space, const struct region *region) {
    uint64_t start = region->start, simulated = region->simulated_start;
    if (region->kind > REGION_REGISTERED || region->bytes > RANGE_BYTES)
        return false;
    if (region->kind != REGION_REGISTERED)
        return simulated < RANGE_BYTES && start == space->base + simulated &&
               start % SMALL_ALIGNMENT == 0 && simulated / GRANULE_BYTES > space->mapped_granules;
    return region->bytes && start >= MARGIN_BYTES && start <= INT64_MAX &&
           (start >= space->base + RANGE_BYTES || start + region->bytes <= space->base) &&
           registered_index(space, start) == space->registered.count && simulated >= RANGE_BYTES &&
           simulated <= 2 * RANGE_BYTES - region->bytes &&
           (simulated - start) % WIDEST_ACCESS_BYTES == 0;
}

struct region *address_space_restore(struct address_space *space, const struct region *saved,
                                     bool charged) {
    if (saved->kind == REGION_REGISTERED) {
        struct region *region = address_space_register(space, (void *)saved->start, saved->bytes);
        region->simulated_start = saved->simulated_start;
        return region;
    }
    struct stretch granules = granules_of(saved);
    struct stretch gap = {space->mapped_granules, granules.first - space->mapped_granules};
    uint64_t charged_bytes = charged ? charge_for(saved->kind, saved->bytes) : 0;
    if (!address_space_charge(space, charged_bytes))
        return NULL;
    if (!map_more(space, gap.count + granules.count)) {
        address_space_refund(space, charged_bytes);
        return NULL;
    }
    if (gap.count)
        holes_give(&space->holes, gap);
    struct region *region = place(space, saved->simulated_start, saved->bytes);
    region->kind = saved->kind;
    region->charged_bytes = charged_bytes;
    return region;
}

uint64_t address_space_used_bytes(const struct address_space *space) {
    return space->used_bytes;
}

const struct region *address_space_near_registered(const struct address_space *space,
                                                   uint64_t address) {
    size_t index = registered_index(space, address);
    struct region *const *regions = space->registered.items;
    const struct region *after = index < space->registered.count ? regions[index] : NULL;
    const struct region *before = index > 0 ? regions[index - 1] : NULL;
    if (after && address >= after->start)
        return after;
    if (before && address - (before->start + before->bytes) < MARGIN_BYTES)
        return before;
    return after && after->start - address <= MARGIN_BYTES ? after : NULL;
}
