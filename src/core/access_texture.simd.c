// The handlers of texture and surface ops: they find descriptors, read texels and check bounds.
//
// As on hardware, a texture is not coherent with the stores of running kernels: a fetch reads
// memory as of the last commit. Surface accesses are global ones, and go through the store log.

#include "core/addresses.h"
#include "core/memory_check.h"
#include "isa/texture/sample.h"

struct warp_fetch {
    struct fetch fetch;
    struct warp *warp;
};

static ALWAYS_INLINE bool is_sound(const struct image *image) {
    unsigned sizes = bit(1) | bit(2) | bit(4);
    return (image->format.channel_bytes | image->format.channels) < 8 &&
           (sizes >> image->format.channel_bytes & sizes >> image->format.channels & 1) &&
           image->level_count - 1U < MOST_LEVELS;
}

static ALWAYS_INLINE const struct texture *find_texture(const struct warp *warp, uint64_t handle) {
    const struct region *region = address_space_near(warp->sm->gpu->memory, handle);
    const struct texture *texture = (const struct texture *)handle;
    return region && region->start == handle && region->kind == REGION_DEVICE &&
                   region->bytes == sizeof *texture && texture->seal == texture_seal(handle) &&
                   is_sound(&texture->image)
               ? texture
               : NULL;
}

// Returns the lanes that have the same handle as the first.
static ALWAYS_INLINE lane_mask same_handle(const struct uop *op, const struct registers *registers,
                                           lane_mask lanes, uint64_t *handle) {
    const row *low = src_row(registers, op, SOURCE_HANDLE);
    const row *high = src_row(registers, op, SOURCE_HANDLE + 1);
    unsigned first = lowest_bit(lanes);
    *handle = (uint64_t)high->u32[first] << 32 | low->u32[first];
    return lanes & lanes_equal(low, low->u32[first]) & lanes_equal(high, high->u32[first]);
}

// Where the hardware keeps a byte of a tile's row: a sector is 16 bytes of 2 rows, and a line is
// 32 bytes of 4.
static ALWAYS_INLINE uint32_t tiled_offset(uint32_t x, uint32_t y, uint32_t row_pitch) {
    return (y & -TILE_ROWS) * row_pitch + (x & -32U) * TILE_ROWS + (y & 6) * 32 + (x & 16) * 2 +
           (y & 1) * 16 + (x & 15);
}

// The taps of one op often share lines, which the L1 looks up once.
static void merge_lines(struct trace_access *access, unsigned earlier_count) {
    unsigned count = access->line_count;
    access->line_count = earlier_count;
    for (unsigned index = earlier_count; index < count; index++) {
        struct line_access line = trace_line(access, index);
        unsigned place = 0;
        while (place < earlier_count && trace_line(access, place).line != line.line)
            place++;
        if (place < earlier_count)
            trace_add_sectors(access, place, line.sectors);
        else
            trace_add_line(access, line);
    }
}

static ALWAYS_INLINE void note_lines(struct trace_access *access, const struct addresses *at,
                                     uint64_t simulated_base, unsigned bytes) {
    unsigned earlier_count = access->line_count;
    access->operation = L1_LOAD; // until hold_unit()
    SIMD(coalesce)(access, at, simulated_base, bytes);
    if (earlier_count)
        merge_lines(access, earlier_count);
}

// Returns the lanes whose texels are in the region, which may be NULL, and reports the others.
static NOINLINE lane_mask refuse_texels(const struct uop *op, struct warp *warp,
                                        const struct region *region, uint64_t base,
                                        const struct addresses *at, unsigned bytes) {
    lane_mask inside = 0;
    FOR_EACH_BIT (lane, at->lanes) {
        uint64_t address = base + at->low.u32[lane];
        if (region && region_holds(region, address, bytes) && !(address & (bytes - 1)))
            inside |= bit(lane);
        else if (region && address_space_near(warp->sm->gpu->memory, address))
            warp_warn(warp, op, lane, WARNING_STRAY_ACCESS, address);
        else
            warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS, address);
    }
    return inside;
}

static ALWAYS_INLINE void load_texels(row words[4], uint64_t base, const struct addresses *at,
                                      unsigned bytes) {
    for (unsigned word = 0; word < access_words(bytes); word++)
        load_word(&words[word], base + word * sizeof(uint32_t), at, bytes, false);
}

static ALWAYS_INLINE void read_sized(struct warp_fetch *self, const struct image_level *level,
                                     const row *const place[3], lane_mask lanes, row words[4],
                                     unsigned bytes) {
    struct warp *warp = self->warp;
    row offsets;
    FOR_EACH_LANE (lane)
        offsets.u32[lane] = place[0]->u32[lane] * bytes + place[1]->u32[lane] * level->row_pitch +
                            place[2]->u32[lane] * level->slice_pitch;
    struct addresses at;
    survey_addresses(&at, &offsets, 0, lanes, bytes);
    uint64_t base = level->address;
    const struct region *region = address_space_near(warp->sm->gpu->memory, base);
    if (UNLIKELY(!region || !at.aligned || base & (bytes - 1) ||
                 !region_holds(region, base, (uint64_t)at.most + bytes))) {
        row found[4];
        memset(words, 0, 4 * sizeof *words);
        if (!(lanes = refuse_texels(self->fetch.op, warp, region, base, &at, bytes)))
            return;
        survey_addresses(&at, &offsets, 0, lanes, bytes);
        load_texels(found, base, &at, bytes);
        for (unsigned word = 0; word < access_words(bytes); word++)
            write_row(&words[word], &found[word], lanes);
    } else {
        load_texels(words, base, &at, bytes);
    }
    if (UNLIKELY(warp->sm->gpu->checks_memory))
        memory_check_texels(warp, base, &at.low, lanes, bytes);
    if (!warp->access)
        return;
    if (self->fetch.texture->image.tiled) {
        FOR_EACH_LANE (lane)
            offsets.u32[lane] =
                tiled_offset(place[0]->u32[lane] * bytes, place[1]->u32[lane], level->row_pitch) +
                place[2]->u32[lane] * level->slice_pitch;
        survey_addresses(&at, &offsets, 0, lanes, bytes);
    }
    note_lines(warp->access, &at, base - region->start + region->simulated_start, bytes);
}

static void read_texels(struct fetch *fetch, const struct image_level *level,
                        const row *const place[3], lane_mask lanes, row words[4]) {
    struct warp_fetch *self = CONTAINER_OF(fetch, struct warp_fetch, fetch);
    switch (texel_bytes(fetch->texture->image.format)) {
    case 1: return read_sized(self, level, place, lanes, words, 1);
    case 2: return read_sized(self, level, place, lanes, words, 2);
    case 4: return read_sized(self, level, place, lanes, words, 4);
    case 8: return read_sized(self, level, place, lanes, words, 8);
    default: return read_sized(self, level, place, lanes, words, 16);
    }
}

// The unit filters 4 bytes of a lane's texels at a time, or passes on 8. With integer coordinates,
// it takes twice as many lanes.
static ALWAYS_INLINE void hold_unit(struct warp *warp, const struct fetch *fetch) {
    struct trace_access *access = warp->access;
    if (!access)
        return;
    bool sampled = fetch->op->opcode != UOP_TEXTURE_LOAD;
    bool filters = sampled && (fetch->sampler.linear || fetch->op->opcode == UOP_TEXTURE_GATHER);
    unsigned steps = divide_up(texel_bytes(fetch->texture->image.format), filters ? 4 : 8);
    unsigned rate = warp->sm->config->l1_texture_lanes_per_cycle << !sampled;
    access->operation = L1_TEXTURE;
    access->floating = sampled;
    access->wavefronts += (fetch->filtered_lanes * steps + rate - 1) / rate;
}

static void execute_fetch(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    do {
        uint64_t handle;
        lane_mask group = same_handle(op, registers, lanes, &handle);
        const struct texture *texture = find_texture(warp, handle);
        if (UNLIKELY(!texture))
            return warp_fault(warp, op, lowest_bit(group), FAULT_INVALID_TEXTURE, handle);
        struct warp_fetch self = {{op, registers, texture, texture->sampler, read_texels, 0}, warp};
        if (UNLIKELY(op->target & TEXTURE_OWN_SAMPLER)) {
            const row *samplers = src_row(registers, op, SOURCE_SAMPLER);
            uint32_t sampler = samplers->u32[lowest_bit(group)];
            group &= lanes_equal(samplers, sampler);
            self.fetch.sampler = sampler_of_handle(texture->sampler, sampler);
        }
        if (UNLIKELY(op->target & TEXTURE_GRADIENTS && texture->sampler.anisotropic))
            return warp_fault(warp, op, lowest_bit(group), FAULT_ANISOTROPY, handle);
        SIMD(texture_fetch)(&self.fetch, group);
        hold_unit(warp, &self.fetch);
        lanes &= ~group;
    } while (UNLIKELY(lanes));
}

static void execute_query(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    FOR_EACH_BIT (lane, lanes) {
        uint64_t handle;
        same_handle(op, registers, bit(lane), &handle);
        if (!texture_answer(find_texture(warp, handle), handle, op->join,
                            texture_source(registers, op, SOURCE_X)->u32[lane],
                            &dst_row(registers, op, 0)->u32[lane]))
            return warp_fault(warp, op, lane, FAULT_INVALID_TEXTURE, handle);
    }
    if (warp->access)
        warp->access->operation = L1_TEXTURE;
}

// Finds where the lanes that share the first one's surface go, and returns them; none after a
// fault. `bytes` is 0 for whole texels.
static lane_mask locate_lanes(const struct uop *op, struct registers *registers, lane_mask lanes,
                              unsigned bytes, const struct texture **surface,
                              uint64_t addresses[WARP_SIZE]) {
    struct warp *warp = warp_of(registers);
    uint64_t handle;
    lanes = same_handle(op, registers, lanes, &handle);
    if (!(*surface = find_texture(warp, handle))) {
        warp_fault(warp, op, lowest_bit(lanes), FAULT_INVALID_TEXTURE, handle);
        return 0;
    }
    const struct image *image = &(*surface)->image;
    const row *x = texture_source(registers, op, SOURCE_X);
    const row *y = texture_source(registers, op, SOURCE_X + 1);
    const row *z =
        texture_source(registers, op, op->type == GEOMETRY_3D ? SOURCE_X + 2 : SOURCE_LAYER);
    FOR_EACH_BIT (lane, lanes) {
        int32_t place[3] = {x->s32[lane], y->s32[lane], z->s32[lane]};
        enum surface_outcome outcome = surface_locate(
            image, op->target, bytes ? bytes : texel_bytes(image->format), place, &addresses[lane]);
        if (outcome == SURFACE_FAULTED) {
            warp_fault(warp, op, lane, FAULT_OUTSIDE_SURFACE, handle);
            return 0;
        }
        if (outcome == SURFACE_IGNORED)
            addresses[lane] =
                (uint64_t)(op->target & SURFACE_WRITES ? (*surface)->sink : (*surface)->zeros);
    }
    return lanes;
}

static void execute_address(const struct uop *op, struct registers *registers, lane_mask lanes) {
    uint64_t addresses[WARP_SIZE];
    const struct texture *surface;
    for (lane_mask rest = lanes, group; rest; rest &= ~group)
        if (!(group = locate_lanes(op, registers, rest, op->join, &surface, addresses)))
            return;
    FOR_EACH_BIT (lane, lanes) {
        dst_row(registers, op, 0)->u32[lane] = addresses[lane];
        dst_row(registers, op, 1)->u32[lane] = addresses[lane] >> 32;
    }
}

static void encode_lane(const struct uop *op, const struct registers *registers, unsigned lane,
                        const struct texture *surface, void *to) {
    uint32_t values[4] = {0}, texel[4];
    for (unsigned index = 4; index--;)
        if (surface->swizzle[index] < 4)
            values[surface->swizzle[index]] =
                texture_source(registers, op, SOURCE_DATA + index)->u32[lane];
    texel_encode(surface->image.format, values, texel);
    memcpy(to, texel, texel_bytes(surface->image.format));
}

// The lanes' addresses must lie within the surface's level, which must lie within `region`.
static void log_texels(const struct uop *op, struct warp *warp, const struct texture *surface,
                       const struct region *region, const uint64_t addresses[WARP_SIZE],
                       lane_mask lanes) {
    unsigned bytes = texel_bytes(surface->image.format);
    uint64_t base = surface->image.levels[0].address;
    row offsets = {0};
    FOR_EACH_BIT (lane, lanes)
        offsets.u32[lane] = addresses[lane] - base;
    struct addresses at;
    survey_addresses(&at, &offsets, 0, lanes, bytes);
    struct store_log *log = &warp->sm->log;
    struct log_entry *entry = store_log_add(log, (struct log_entry){.low = base + at.least,
                                                                    .high = base + at.most + bytes,
                                                                    .op = op,
                                                                    .lanes = lanes,
                                                                    .kind = LOG_STORE,
                                                                    .bytes = bytes});
    FOR_EACH_LANE (lane)
        log_addresses(log, entry)[lane] = base + at.low.u32[lane];
    FOR_EACH_BIT (lane, lanes) {
        encode_lane(op, &warp->registers, lane, surface, log_data(log, entry) + lane * bytes);
        store_log_mark(log, addresses[lane]);
    }
    if (warp->access) {
        warp->access->operation = L1_STORE;
        SIMD(coalesce)(warp->access, &at, base - region->start + region->simulated_start, bytes);
    }
}

static void execute_store(const struct uop *op, struct registers *registers, lane_mask lanes) {
    struct warp *warp = warp_of(registers);
    uint64_t addresses[WARP_SIZE];
    const struct texture *surface;
    for (lane_mask group; lanes; lanes &= ~group) {
        if (!(group = locate_lanes(op, registers, lanes, 0, &surface, addresses)))
            return;
        unsigned bytes = texel_bytes(surface->image.format);
        uint64_t base = surface->image.levels[0].address;
        const struct region *region = address_space_near(warp->sm->gpu->memory, base);
        lane_mask stored = 0;
        FOR_EACH_BIT (lane, group) {
            uint64_t address = addresses[lane];
            if (address == (uint64_t)surface->sink)
                continue;
            if (!region || !region_holds(region, address, bytes) || address - base > UINT32_MAX ||
                address & (bytes - 1))
                return warp_fault(warp, op, lane, FAULT_ILLEGAL_ADDRESS, address);
            stored |= bit(lane);
        }
        if (stored)
            log_texels(op, warp, surface, region, addresses, stored);
    }
}

op_handler *SIMD(texture_handler)(const struct uop *op) {
    switch (op->opcode) {
    case UOP_TEXTURE_SAMPLE:
    case UOP_TEXTURE_GATHER:
    case UOP_TEXTURE_LOAD: return execute_fetch;
    case UOP_TEXTURE_QUERY: return execute_query;
    case UOP_SURFACE_ADDRESS: return execute_address;
    case UOP_SURFACE_STORE: return execute_store;
    default: return NULL;
    }
}
