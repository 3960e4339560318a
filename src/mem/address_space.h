// The device's address space: the only place that holds global memory's values.
//
// Device, pinned and managed allocations come from one range at a fixed base, where an address is
// also the host address of its bytes. Each allocation has an unused margin on both sides, so that
// an access just outside it can be told from a wild one, and reaches no other allocation.
// Registered host memory stays where it is, and gets a simulated address in order of registration.
//
// Only the runtime changes the address space, while the workers are parked.
#pragma once

#include "base/bits.h"
#include "base/ring.h"
#include "mem/holes.h"

enum { MARGIN_BYTES = 64 << 10 };

// The range is handed out in granules of one margin each.
#define RANGE_BYTES ((uint64_t)320 << 30)

enum region_kind { REGION_DEVICE, REGION_PINNED, REGION_MANAGED, REGION_REGISTERED };

struct region {
    uint64_t start, bytes; // as programs address it; (void *)start is its first byte
    // Where the caches see it: a small number that is the same in every run and on every host.
    // It shares its low 16 bits with `start`; for registered memory, only its low 4.
    uint64_t simulated_start;
    enum region_kind kind;
    uint64_t charged_bytes; // against the capacity
    uint8_t *shadow;        // owned; NULL, or a state for each byte (mem/shadow.h)
    bool freed;             // it only keeps its addresses from reuse, and has no bytes
    void *owner;            // for the runtime's own use
};

typedef ARRAY(struct region *) region_list;

// Private to address_space.c, but for the lookup below and for checkpoints.
struct address_space {
    uint64_t base;
    struct region **granule_regions;
    ARRAY(struct region *) registered; // sorted by start
    struct holes holes;                // in granules; mapped, and zero
    uint64_t mapped_granules;
    uint64_t capacity_bytes, used_bytes;
    uint64_t next_offset, next_registered;
    // If set, released addresses are not reused for a long while, so that a stale pointer shows.
    bool quarantines;
    RING(struct stretch) quarantine; // in granules, oldest first
};

// Device and managed allocations count against `capacity_bytes`.
struct address_space *address_space_create(uint64_t capacity_bytes);
void address_space_destroy(struct address_space *space);

// Zeroed, and aligned to 512 bytes at least. NULL if the device or the host has no room.
// A region stays valid until it is released.
struct region *address_space_allocate(struct address_space *space, uint64_t bytes,
                                      enum region_kind kind);
// Device addresses that cost no capacity. The caller maps memory into them and charges for that.
struct region *address_space_reserve(struct address_space *space, uint64_t bytes);
bool address_space_charge(struct address_space *space, uint64_t bytes); // false if there is no room
void address_space_refund(struct address_space *space, uint64_t bytes);
// NULL if it overlaps another region.
struct region *address_space_register(struct address_space *space, void *host, uint64_t bytes);
void address_space_release(struct address_space *space, const struct region *region);
uint64_t address_space_used_bytes(const struct address_space *space);

// Allocations by address, then registered memory by address. The caller frees the list.
region_list address_space_list(const struct address_space *space);
// Whether an untrusted region could be next in such a list, after those that the space has.
bool address_space_can_follow(const struct address_space *space, const struct region *region);
// Adds such a region at its own addresses, zeroed unless registered. NULL if there is no room.
struct region *address_space_restore(struct address_space *space, const struct region *saved,
                                     bool charged);

const struct region *address_space_near_registered(const struct address_space *space,
                                                   uint64_t address);

// The region that `address` is in, or in the margin of; NULL if there is none. Constant time for
// allocations, since every global access of a kernel comes here.
static inline const struct region *address_space_near(const struct address_space *space,
                                                      uint64_t address) {
    uint64_t offset = address - space->base;
    if (LIKELY(offset < RANGE_BYTES))
        return space->granule_regions[offset / MARGIN_BYTES];
    return address_space_near_registered(space, address);
}

static inline bool region_holds(const struct region *region, uint64_t address, uint64_t bytes) {
    return bytes <= region->bytes && address - region->start <= region->bytes - bytes;
}
