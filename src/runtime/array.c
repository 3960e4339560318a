#include "runtime/array.h"

#include "runtime/attributes.h"

static void destroy_unless_level(struct context *context, void *array) {
    if (((struct array *)array)->allocation)
        array_destroy(context, array);
}

const struct object_kind array_kind = {destroy_unless_level}, mipmap_kind = {array_destroy};

static unsigned dimensions_of(const struct array_shape *shape) {
    bool stacked = shape->flags & (ARRAY_LAYERED | ARRAY_CUBE);
    return shape->size[2] && !stacked ? 3 : shape->size[1] ? 2 : 1;
}

static bool fits(const struct context *context, const uint64_t size[3], enum attribute width,
                 enum attribute height, enum attribute depth) {
    const struct config *config = &context->config;
    return size[0] <= attribute_value(config, width) &&
           size[1] <= attribute_value(config, height) && size[2] <= attribute_value(config, depth);
}

static bool is_possible(const struct context *context, const struct array_shape *shape) {
    const uint64_t *size = shape->size;
    unsigned flags = shape->flags;
    if (!size[0] || (flags & ARRAY_GATHER && (!size[1] || size[2])))
        return false;
    if (flags & ARRAY_CUBE)
        return size[0] == size[1] && size[2] && size[2] % CUBE_FACES == 0 &&
               (flags & ARRAY_LAYERED || size[2] == CUBE_FACES) &&
               fits(context, (uint64_t[]){size[0], size[1], size[2] / CUBE_FACES},
                    ATTRIBUTE_MaxTextureCubemapWidth, ATTRIBUTE_MaxTextureCubemapWidth,
                    ATTRIBUTE_MaxTextureCubemapLayeredLayers);
    if (flags & ARRAY_LAYERED)
        return size[2] &&
               fits(context, size, ATTRIBUTE_MaxTexture2DLayeredWidth,
                    ATTRIBUTE_MaxTexture2DLayeredHeight, ATTRIBUTE_MaxTexture2DLayeredLayers);
    if (!size[2])
        return fits(context, size, ATTRIBUTE_MaxTexture2DWidth, ATTRIBUTE_MaxTexture2DHeight,
                    ATTRIBUTE_MaxTexture3DDepth);
    return size[1] && (fits(context, size, ATTRIBUTE_MaxTexture3DWidth,
                            ATTRIBUTE_MaxTexture3DHeight, ATTRIBUTE_MaxTexture3DDepth) ||
                       fits(context, size, ATTRIBUTE_MaxTexture3DWidthAlt,
                            ATTRIBUTE_MaxTexture3DHeightAlt, ATTRIBUTE_MaxTexture3DDepthAlt));
}

static struct array_shape shape_of_level(struct array_shape shape, unsigned level) {
    for (unsigned axis = dimensions_of(&shape); axis--;)
        shape.size[axis] = MAX(shape.size[axis] >> level, 1);
    return shape;
}

// Fills in all but the levels' addresses, which it leaves as offsets. Returns the bytes that they
// take, or 0 if a level is too large.
static uint64_t lay_out(struct image *image, const struct array_shape *shape,
                        unsigned level_count) {
    unsigned dimensions = dimensions_of(shape);
    uint64_t longest = 0, bytes = 0;
    for (unsigned axis = 0; axis < dimensions; axis++)
        longest = MAX(longest, shape->size[axis]);
    *image = (struct image){.format = shape->format,
                            .dimensions = dimensions,
                            .layered = (shape->flags & ARRAY_LAYERED) != 0,
                            .cube = (shape->flags & ARRAY_CUBE) != 0,
                            .tiled = dimensions > 1,
                            .level_count = MIN(MAX(level_count, 1), highest_bit(longest) + 1)};
    for (unsigned number = 0; number < image->level_count; number++) {
        struct array_shape level = shape_of_level(*shape, number);
        uint64_t rows = MAX(level.size[1], 1), slices = MAX(level.size[2], 1);
        uint64_t row_pitch = round_up(level.size[0] * texel_bytes(shape->format), TILE_ROW_BYTES);
        uint64_t slice_pitch = row_pitch * (image->tiled ? round_up(rows, TILE_ROWS) : 1);
        if (slice_pitch * slices > (uint64_t)UINT32_MAX + 1)
            return 0;
        image->levels[number] =
            (struct image_level){bytes, {level.size[0], rows, slices}, row_pitch, slice_pitch};
        bytes += round_up(slice_pitch * slices, (uint64_t)TILE_ROW_BYTES * TILE_ROWS);
    }
    return bytes;
}

static void make_levels(struct context *context, struct array *mipmap) {
    mipmap->levels = allocate(mipmap->image.level_count, sizeof *mipmap->levels);
    for (unsigned number = 0; number < mipmap->image.level_count; number++) {
        struct array *level = &mipmap->levels[number];
        level->shape = shape_of_level(mipmap->shape, number);
        level->image = mipmap->image;
        level->image.level_count = 1;
        level->image.levels[0] = mipmap->image.levels[number];
        context_track(context, level, &array_kind);
    }
}

enum status array_create(struct context *context, struct array_shape shape, unsigned level_count,
                         struct array **array) {
    if (!is_possible(context, &shape))
        return STATUS_INVALID_VALUE;
    struct array made = {.shape = shape};
    uint64_t bytes = lay_out(&made.image, &shape, level_count);
    if (!bytes) {
        notify("arrays of more than 4 GiB are not supported");
        return STATUS_NOT_SUPPORTED;
    }
    if (!(made.allocation = allocation_create(context, bytes, REGION_DEVICE, PURPOSE_INTERNAL)))
        return STATUS_MEMORY_ALLOCATION;
    allocation_watch(context, made.allocation);
    for (unsigned number = 0; number < made.image.level_count; number++)
        made.image.levels[number].address += made.allocation->region->start;
    if (level_count)
        make_levels(context, &made);
    *array = NEW(struct array);
    **array = made;
    context_track(context, *array, level_count ? &mipmap_kind : &array_kind);
    return STATUS_SUCCESS;
}

void array_destroy(struct context *context, void *object) {
    struct array *array = object;
    for (unsigned number = 0; array->levels && number < array->image.level_count; number++)
        context_untrack(context, &array->levels[number]);
    context_untrack(context, array);
    allocation_drop(context, array->allocation);
    free(array->levels);
    free(array);
}

enum status array_window(const struct array *array, const uint64_t origin[3],
                         const uint64_t extent[3], struct pitched *side) {
    const struct image_level *level = &array->image.levels[0];
    uint64_t size[3] = {array_row_bytes(array), level->size[1], level->size[2]};
    for (unsigned axis = 0; axis < 3; axis++)
        if (origin[axis] > size[axis] || extent[axis] > size[axis] - origin[axis])
            return STATUS_INVALID_VALUE;
    *side = (struct pitched){.address = level->address + origin[0] + origin[1] * level->row_pitch +
                                        origin[2] * level->slice_pitch,
                             .row_pitch = level->row_pitch,
                             .slice_pitch = level->slice_pitch};
    return STATUS_SUCCESS;
}
