// Images and samplers. An image is an array with two descriptors: one to read it and one to write.
#include "runtime/opencl/memory.h"

enum { Z = SWIZZLE_ZERO, O = SWIZZLE_ONE };

static const struct channel_order {
    cl_uint name;
    uint8_t channels;
    uint8_t swizzle[4];
} orders[] = {
    {CL_R, 1, {0, Z, Z, O}},    {CL_A, 1, {Z, Z, Z, 0}},         {CL_RG, 2, {0, 1, Z, O}},
    {CL_RA, 2, {0, Z, Z, 1}},   {CL_RGBA, 4, {0, 1, 2, 3}},      {CL_BGRA, 4, {2, 1, 0, 3}},
    {CL_ARGB, 4, {1, 2, 3, 0}}, {CL_INTENSITY, 1, {0, 0, 0, 0}}, {CL_LUMINANCE, 1, {0, 0, 0, O}}};

static const struct channel_type {
    cl_uint name;
    uint8_t kind, bytes;
} types[] = {{CL_SNORM_INT8, CHANNEL_SNORM, 1},        {CL_SNORM_INT16, CHANNEL_SNORM, 2},
             {CL_UNORM_INT8, CHANNEL_UNORM, 1},        {CL_UNORM_INT16, CHANNEL_UNORM, 2},
             {CL_SIGNED_INT8, CHANNEL_SIGNED, 1},      {CL_SIGNED_INT16, CHANNEL_SIGNED, 2},
             {CL_SIGNED_INT32, CHANNEL_SIGNED, 4},     {CL_UNSIGNED_INT8, CHANNEL_UNSIGNED, 1},
             {CL_UNSIGNED_INT16, CHANNEL_UNSIGNED, 2}, {CL_UNSIGNED_INT32, CHANNEL_UNSIGNED, 4},
             {CL_HALF_FLOAT, CHANNEL_FLOAT, 2},        {CL_FLOAT, CHANNEL_FLOAT, 4}};

// NULL unless the format is supported.
static const struct channel_order *find_format(cl_image_format format, struct texel_format *texel) {
    const struct channel_order *order = orders;
    const struct channel_type *type = types;
    while (order < orders + COUNT_OF(orders) && order->name != format.order)
        order++;
    while (type < types + COUNT_OF(types) && type->name != format.type)
        type++;
    if (order == orders + COUNT_OF(orders) || type == types + COUNT_OF(types))
        return NULL;
    *texel = (struct texel_format){type->kind, type->bytes, order->channels};
    if (format.order == CL_BGRA || format.order == CL_ARGB)
        return type->bytes == 1 ? order : NULL;
    bool grey = format.order == CL_INTENSITY || format.order == CL_LUMINANCE;
    return grey && reads_as_integer(*texel) ? NULL : order;
}

static bool is_image_type(cl_uint type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

cl_int list_image_formats(cl_context context, cl_bitfield flags, cl_uint type, cl_uint room,
                          cl_image_format *formats, cl_uint *count) {
    (void)context, (void)flags;
    RETURN_IF_ERROR(require(is_image_type(type) && (room || !formats), CL_INVALID_VALUE));
    cl_uint found = 0;
    for (size_t index = 0; index < COUNT_OF(orders) * COUNT_OF(types); index++) {
        cl_image_format format = {orders[index / COUNT_OF(types)].name,
                                  types[index % COUNT_OF(types)].name};
        if (find_format(format, &(struct texel_format){0}) && found++ < room && formats)
            formats[found - 1] = format;
    }
    if (count)
        *count = found;
    return CL_SUCCESS;
}

// Zeroes what the type does not use.
static cl_int tidy_description(cl_image_desc *image) {
    cl_uint type = image->type;
    bool solid = type == CL_MEM_OBJECT_IMAGE3D;
    bool high = solid || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool layered = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (!is_image_type(type) || image->levels || image->samples ||
        (type == CL_MEM_OBJECT_IMAGE1D_BUFFER
             ? object_check(image->buffer, &memory_type) || is_image(image->buffer)
             : image->buffer != NULL))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (!image->width || (high && !image->height) || (solid && !image->depth) ||
        (layered && !image->layers))
        return CL_INVALID_IMAGE_SIZE;
    image->height *= high;
    image->depth *= solid;
    image->layers *= layered;
    image->slice_pitch *= solid || layered;
    return CL_SUCCESS;
}

static cl_int make_array(cl_mem image, struct texel_format format) {
    const cl_image_desc *size = &image->description;
    struct array_shape shape = {format,
                                {size->width, size->height, size->depth + size->layers},
                                size->layers ? ARRAY_LAYERED : 0};
    if (!image->parent) {
        enum status status = array_create(the_context, shape, 0, &image->array);
        return status == STATUS_INVALID_VALUE ? CL_INVALID_IMAGE_SIZE
                                              : require(!status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    image->array = NEW(struct array);
    image->array->shape = shape;
    return require(size->width <= image->parent->bytes / texel_bytes(format) &&
                       !image_of_buffer(the_context, format, image->parent->address,
                                        array_row_bytes(image->array), &image->array->image),
                   CL_INVALID_IMAGE_SIZE);
}

static struct allocation *make_descriptor(cl_mem image, bool is_surface) {
    struct texture texture = texture_over(&image->array->image, is_surface);
    memcpy(texture.swizzle, image->swizzle, sizeof texture.swizzle);
    texture.sampler.normalised = true; // unless the kernel's sampler says otherwise
    texture.channel_order = image->format.order;
    struct allocation *descriptor = descriptor_create(the_context, PURPOSE_INTERNAL);
    if (descriptor)
        descriptor_write(descriptor, texture);
    return descriptor;
}

static bool holds_slice(const struct transfer *transfer, const struct pitched *host) {
    return host->slice_pitch / transfer->height >= host->row_pitch;
}

// Rows and slices in host memory, as close as they can be where a pitch is 0.
static cl_int lay_out_host(const struct transfer *transfer, struct pitched *host) {
    host->row_pitch = host->row_pitch ? host->row_pitch : transfer->row_bytes;
    if (!host->slice_pitch)
        host->slice_pitch = host->row_pitch * transfer->height;
    return require(host->row_pitch >= transfer->row_bytes &&
                       (transfer->depth == 1 || holds_slice(transfer, host)),
                   CL_INVALID_VALUE);
}

static cl_int set_up_image(cl_mem image, struct texel_format format, struct transfer *whole) {
    cl_image_desc *description = &image->description;
    RETURN_IF_ERROR(make_array(image, format));
    const struct image_level *level = &image->array->image.levels[0];
    whole->to = (struct pitched){level->address, level->row_pitch, level->slice_pitch, SIDE_DEVICE};
    whole->row_bytes = array_row_bytes(image->array);
    whole->height = level->size[1];
    whole->depth = level->size[2];
    if ((!whole->from.address && (description->row_pitch || description->slice_pitch)) ||
        lay_out_host(whole, &whole->from) || whole->from.row_pitch % texel_bytes(format))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    // The pitch of even a single slice sizes the copy that is mapped.
    RETURN_IF_ERROR(require(holds_slice(whole, &whole->from), CL_INVALID_IMAGE_DESCRIPTOR));
    description->row_pitch = whole->from.row_pitch;
    description->slice_pitch =
        description->depth || description->layers ? whole->from.slice_pitch : 0;
    image->bytes = whole->from.slice_pitch * whole->depth;
    image->texture = make_descriptor(image, false);
    image->surface = make_descriptor(image, true);
    return require(image->texture && image->surface, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

cl_int create_image(cl_context context, cl_bitfield flags, const cl_image_format *format,
                    const cl_image_desc *given, void *host, void **made) {
    if (!format || format->order < CL_R || format->type < CL_SNORM_INT8)
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    RETURN_IF_ERROR(require(given, CL_INVALID_IMAGE_DESCRIPTOR));
    cl_image_desc description = *given;
    RETURN_IF_ERROR(tidy_description(&description));
    struct texel_format texel;
    const struct channel_order *order = find_format(*format, &texel);
    RETURN_IF_ERROR(require(order, CL_IMAGE_FORMAT_NOT_SUPPORTED));
    cl_mem image;
    RETURN_IF_ERROR(memory_create(context, given->type, flags, host, given->buffer, &image));
    image->format = *format;
    image->description = description;
    memcpy(image->swizzle, order->swizzle, sizeof image->swizzle);
    struct transfer whole = {
        .from = {(uint64_t)host, description.row_pitch, description.slice_pitch, SIDE_PAGEABLE}};
    cl_int result = set_up_image(image, texel, &whole);
    return memory_complete(image, result, whole, made);
}

cl_int create_image_2d(cl_context context, cl_bitfield flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host, void **made) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, .row_pitch = row_pitch};
    return create_image(context, flags, format, &description, host, made);
}

cl_int create_image_3d(cl_context context, cl_bitfield flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host, void **made) {
    cl_image_desc description = {
        CL_MEM_OBJECT_IMAGE3D,     width, height, depth, .row_pitch = row_pitch,
        .slice_pitch = slice_pitch};
    return create_image(context, flags, format, &description, host, made);
}

cl_int image_info(cl_mem image, cl_uint name, struct answer answer) {
    RETURN_IF_ERROR(require(is_image(image), CL_INVALID_MEM_OBJECT));
    const cl_image_desc *description = &image->description;
    switch (name) {
    case CL_IMAGE_FORMAT: return ANSWER(cl_image_format, image->format);
    case CL_IMAGE_ELEMENT_SIZE: return ANSWER(size_t, texel_bytes(image->array->shape.format));
    case CL_IMAGE_ROW_PITCH: return ANSWER(size_t, description->row_pitch);
    case CL_IMAGE_SLICE_PITCH: return ANSWER(size_t, description->slice_pitch);
    case CL_IMAGE_WIDTH: return ANSWER(size_t, description->width);
    case CL_IMAGE_HEIGHT: return ANSWER(size_t, description->height);
    case CL_IMAGE_DEPTH: return ANSWER(size_t, description->depth);
    case CL_IMAGE_ARRAY_SIZE: return ANSWER(size_t, description->layers);
    case CL_IMAGE_BUFFER: return ANSWER(cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return ANSWER(cl_uint, 0);
    default: return CL_INVALID_VALUE;
    }
}

// From OpenCL's coordinates to bytes, rows and slices. False if they are out of all range.
static bool convert_place(cl_mem image, const size_t *given, uint64_t place[3]) {
    bool swapped = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    place[0] = given[0] * texel_bytes(image->array->shape.format);
    place[1] = given[1 + swapped];
    place[2] = given[2 - swapped];
    return given[0] <= UINT32_MAX;
}

// A part of an image, as both sides of a transfer.
static cl_int image_span(cl_mem image, const size_t *origin, const size_t *region,
                         struct transfer *transfer) {
    uint64_t start[3], extent[3];
    struct pitched side;
    RETURN_IF_ERROR(require(is_image(image), CL_INVALID_MEM_OBJECT));
    if (!origin || !region || !convert_place(image, origin, start) ||
        !convert_place(image, region, extent) || !extent[0] || !extent[1] || !extent[2] ||
        array_window(image->array, start, extent, &side))
        return CL_INVALID_VALUE;
    *transfer = (struct transfer){
        .to = side, .from = side, .row_bytes = extent[0], .height = extent[1], .depth = extent[2]};
    return CL_SUCCESS;
}

cl_int move_image(struct command *command, cl_mem image, cl_bool blocking, const size_t *origin,
                  const size_t *region, size_t row_pitch, size_t slice_pitch, void *pointer) {
    struct transfer transfer;
    struct pitched host = {(uint64_t)pointer, row_pitch, slice_pitch, SIDE_PAGEABLE};
    RETURN_IF_ERROR(image_span(image, origin, region, &transfer));
    RETURN_IF_ERROR(lay_out_host(&transfer, &host));
    return transfer_with_host(command, image, command->type == CL_COMMAND_READ_IMAGE, blocking,
                              transfer, host);
}

cl_int copy_image(struct command *command, cl_mem from, cl_mem to, const size_t *from_origin,
                  const size_t *to_origin, const size_t *region) {
    struct transfer source, transfer;
    RETURN_IF_ERROR(image_span(from, from_origin, region, &source));
    RETURN_IF_ERROR(image_span(to, to_origin, region, &transfer));
    if (from->format.order != to->format.order || from->format.type != to->format.type)
        return CL_IMAGE_FORMAT_MISMATCH;
    transfer.from = source.from;
    if (source.height != transfer.height) // the layers of a 1D array meet the rows of another image
        *(source.height == 1 ? &transfer.from.row_pitch : &transfer.from.slice_pitch) =
            source.height == 1 ? source.from.slice_pitch : source.from.row_pitch;
    return transfer_on_device(command, from, to, transfer);
}

// The side of `transfer` that lies in a buffer, with no gaps.
static cl_int pack_in_buffer(cl_mem buffer, size_t offset, const struct transfer *transfer,
                             struct pitched *side) {
    struct transfer span;
    RETURN_IF_ERROR(buffer_span(buffer, offset,
                                transfer->row_bytes * transfer->height * transfer->depth, &span));
    *side = span.to;
    return lay_out_host(transfer, side);
}

cl_int copy_image_to_buffer(struct command *command, cl_mem image, cl_mem buffer,
                            const size_t *origin, const size_t *region, size_t offset) {
    struct transfer transfer;
    RETURN_IF_ERROR(image_span(image, origin, region, &transfer));
    RETURN_IF_ERROR(pack_in_buffer(buffer, offset, &transfer, &transfer.to));
    return transfer_on_device(command, image, buffer, transfer);
}

cl_int copy_buffer_to_image(struct command *command, cl_mem buffer, cl_mem image, size_t offset,
                            const size_t *origin, const size_t *region) {
    struct transfer transfer;
    RETURN_IF_ERROR(image_span(image, origin, region, &transfer));
    RETURN_IF_ERROR(pack_in_buffer(buffer, offset, &transfer, &transfer.from));
    return transfer_on_device(command, buffer, image, transfer);
}

cl_int fill_image(struct command *command, cl_mem image, const uint32_t *colour,
                  const size_t *origin, const size_t *region) {
    struct transfer transfer;
    RETURN_IF_ERROR(image_span(image, origin, region, &transfer));
    RETURN_IF_ERROR(require(colour, CL_INVALID_VALUE));
    uint32_t stored[4] = {0}, texel[4];
    for (unsigned channel = 4; channel--;)
        if (image->swizzle[channel] < SWIZZLE_ZERO)
            stored[image->swizzle[channel]] = colour[channel];
    texel_encode(image->array->shape.format, stored, texel);
    memcpy(command->pattern, texel, sizeof texel);
    return transfer_fill(command, image, texel_bytes(image->array->shape.format), transfer);
}

cl_int map_image(struct command *command, cl_mem image, cl_bool blocking, cl_bitfield flags,
                 const size_t *origin, const size_t *region, size_t *row_pitch,
                 size_t *slice_pitch) {
    struct transfer transfer;
    uint64_t start[3];
    size_t row = image->description.row_pitch, slice = image->description.slice_pitch;
    RETURN_IF_ERROR(image_span(image, origin, region, &transfer));
    RETURN_IF_ERROR(require(row_pitch && (slice_pitch || !slice), CL_INVALID_VALUE));
    convert_place(image, origin, start);
    *row_pitch = row;
    if (slice_pitch)
        *slice_pitch = slice;
    struct pitched offset = {start[0] + start[1] * row + start[2] * slice, row, slice,
                             SIDE_PAGEABLE};
    return transfer_map(command, image, blocking, flags, transfer, offset);
}

const struct object_type sampler_type = {.invalid = CL_INVALID_SAMPLER};

cl_int create_sampler(cl_context context, cl_bool normalised, cl_uint addressing, cl_uint filter,
                      void **made) {
    if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return CL_INVALID_VALUE;
    cl_sampler sampler = *made = object_create(&sampler_type, sizeof *sampler, context);
    *sampler = (struct cl_sampler){sampler->object, normalised != 0, addressing, filter};
    return CL_SUCCESS;
}

uint64_t sampler_value(cl_sampler sampler) {
    return sampler->normalised | (sampler->addressing - CL_ADDRESS_NONE) << 1 |
           (sampler->filter == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

cl_int sampler_info(cl_sampler sampler, cl_uint name, struct answer answer) {
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return ANSWER(cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT: return ANSWER(cl_context, sampler->object.context);
    case CL_SAMPLER_NORMALIZED_COORDS: return ANSWER(cl_bool, sampler->normalised);
    case CL_SAMPLER_ADDRESSING_MODE: return ANSWER(cl_uint, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return ANSWER(cl_uint, sampler->filter);
    default: return CL_INVALID_VALUE;
    }
}
