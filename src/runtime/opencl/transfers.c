// Commands that copy, fill and map: what all memory objects share, then those for buffers.
#include "runtime/opencl/memory.h"
#include "runtime/transfer.h"

static cl_int set_transfer(struct command *command, cl_mem memory, enum operation_kind kind,
                           enum direction direction, struct transfer transfer) {
    RETURN_IF_ERROR(command_use(command, memory));
    transfer.direction = direction;
    command->operation = (struct operation){kind, .transfer = transfer};
    RETURN_IF_ERROR(require(!transfer_check(the_context, &command->operation), CL_INVALID_VALUE));
    const struct transfer *checked = &command->operation.transfer;
    command->uses_pageable = kind == OPERATION_COPY && (checked->from.side == SIDE_PAGEABLE ||
                                                        checked->to.side == SIDE_PAGEABLE);
    return CL_SUCCESS;
}

static cl_int check_host_access(cl_mem memory, bool reads, bool writes) {
    cl_bitfield forbidding = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                             (writes ? CL_MEM_HOST_READ_ONLY : 0);
    return require(!(memory->flags & forbidding), CL_INVALID_OPERATION);
}

static cl_int set_host_transfer(struct command *command, cl_mem memory, bool reads,
                                struct transfer transfer, struct pitched host) {
    *(reads ? &transfer.to : &transfer.from) = host;
    return set_transfer(command, memory, OPERATION_COPY,
                        reads ? DIRECTION_DEVICE_TO_HOST : DIRECTION_HOST_TO_DEVICE, transfer);
}

cl_int transfer_with_host(struct command *command, cl_mem memory, bool reads, bool blocking,
                          struct transfer transfer, struct pitched host) {
    RETURN_IF_ERROR(check_host_access(memory, reads, !reads));
    command->blocking = blocking;
    return set_host_transfer(command, memory, reads, transfer, host);
}

// Each side's rows lie in ascending order, so one pass over both finds any that meet.
static bool sides_overlap(const struct transfer *transfer) {
    uint64_t rows = transfer->height * transfer->depth;
    for (uint64_t from = 0, to = 0; from < rows && to < rows;) {
        const uint8_t *source = transfer_row(transfer, &transfer->from, from);
        const uint8_t *target = transfer_row(transfer, &transfer->to, to);
        if (source + transfer->row_bytes <= target)
            from++;
        else if (target + transfer->row_bytes <= source)
            to++;
        else
            return true;
    }
    return false;
}

cl_int transfer_on_device(struct command *command, cl_mem from, cl_mem to,
                          struct transfer transfer) {
    RETURN_IF_ERROR(command_use(command, from));
    RETURN_IF_ERROR(require(!sides_overlap(&transfer), CL_MEM_COPY_OVERLAP));
    return set_transfer(command, to, OPERATION_COPY, DIRECTION_DEVICE_TO_DEVICE, transfer);
}

cl_int transfer_fill(struct command *command, cl_mem memory, size_t pattern_bytes,
                     struct transfer transfer) {
    memcpy(&transfer.pattern, command->pattern, sizeof transfer.pattern);
    transfer.pattern_bytes = (uint32_t)pattern_bytes;
    transfer.from = (struct pitched){.address = (uint64_t)command->pattern};
    return set_transfer(command, memory, OPERATION_FILL, DIRECTION_DEVICE_TO_DEVICE, transfer);
}

cl_int transfer_map(struct command *command, cl_mem memory, bool blocking, cl_bitfield flags,
                    struct transfer transfer, struct pitched offset) {
    bool overwrites = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    bool writes = overwrites || flags & CL_MAP_WRITE;
    if (!overwrites && flags & ~(cl_bitfield)(CL_MAP_READ | CL_MAP_WRITE))
        return CL_INVALID_VALUE;
    RETURN_IF_ERROR(check_host_access(memory, flags & CL_MAP_READ, writes));
    uint8_t *host = memory_host_copy(memory);
    RETURN_IF_ERROR(require(host, CL_MAP_FAILURE));
    command->blocking = blocking;
    command->mapped = host + offset.address;
    offset.address = (uint64_t)command->mapped;
    RETURN_IF_ERROR(set_host_transfer(command, memory, true, transfer, offset));
    ARRAY_PUSH(memory->mappings, (struct mapping){command->operation.transfer, writes});
    if (overwrites)
        command->operation = EMPTY_OPERATION;
    return CL_SUCCESS;
}

cl_int unmap_memory(struct command *command, cl_mem memory, void *pointer) {
    RETURN_IF_ERROR(command_use(command, memory));
    for (size_t index = memory->mappings.count; index--;) {
        struct mapping mapping = memory->mappings.items[index];
        struct pitched host = mapping.to_host.to;
        if (host.address != (uint64_t)pointer)
            continue;
        ARRAY_REMOVE(memory->mappings, index);
        mapping.to_host.to = mapping.to_host.from;
        return mapping.writes ? set_host_transfer(command, memory, false, mapping.to_host, host)
                              : CL_SUCCESS;
    }
    return CL_INVALID_VALUE;
}

// Objects never leave the one device, and a move to the host is only a hint.
cl_int migrate_memory(struct command *command, cl_uint count, const cl_mem *objects,
                      cl_bitfield flags) {
    cl_bitfield known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    RETURN_IF_ERROR(require(count && objects && !(flags & ~known), CL_INVALID_VALUE));
    for (cl_uint index = 0; index < count; index++) {
        RETURN_IF_ERROR(object_check(objects[index], &memory_type));
        RETURN_IF_ERROR(command_use(command, objects[index]));
    }
    return CL_SUCCESS;
}

cl_int move_buffer(struct command *command, cl_mem buffer, cl_bool blocking, size_t offset,
                   size_t bytes, void *host) {
    struct transfer transfer;
    RETURN_IF_ERROR(buffer_span(buffer, offset, bytes, &transfer));
    return transfer_with_host(command, buffer, command->type == CL_COMMAND_READ_BUFFER, blocking,
                              transfer, (struct pitched){.address = (uint64_t)host});
}

cl_int copy_buffer(struct command *command, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t bytes) {
    struct transfer source, transfer;
    RETURN_IF_ERROR(buffer_span(from, from_offset, bytes, &source));
    RETURN_IF_ERROR(buffer_span(to, to_offset, bytes, &transfer));
    transfer.from = source.from;
    return transfer_on_device(command, from, to, transfer);
}

cl_int fill_buffer(struct command *command, cl_mem buffer, const void *pattern,
                   size_t pattern_bytes, size_t offset, size_t bytes) {
    struct transfer transfer;
    RETURN_IF_ERROR(buffer_span(buffer, offset, bytes, &transfer));
    if (!pattern || !is_power_of_two(pattern_bytes) || pattern_bytes > sizeof command->pattern ||
        (offset | bytes) % pattern_bytes)
        return CL_INVALID_VALUE;
    memcpy(command->pattern, pattern, pattern_bytes);
    return transfer_fill(command, buffer, pattern_bytes, transfer);
}

cl_int map_buffer(struct command *command, cl_mem buffer, cl_bool blocking, cl_bitfield flags,
                  size_t offset, size_t bytes) {
    struct transfer transfer;
    RETURN_IF_ERROR(buffer_span(buffer, offset, bytes, &transfer));
    return transfer_map(command, buffer, blocking, flags, transfer,
                        (struct pitched){.address = offset});
}

// One side of a rectangular copy, in `buffer` or, if that is NULL, after `side->address`.
static cl_int place_rectangle(cl_mem buffer, const size_t *origin, const size_t *region,
                              size_t row_pitch, size_t slice_pitch, struct pitched *side) {
    const size_t most = (size_t)1 << 40; // so that nothing below overflows
    RETURN_IF_ERROR(require(origin && region, CL_INVALID_VALUE));
    unsigned __int128 row = row_pitch ? row_pitch : region[0];
    unsigned __int128 slice = slice_pitch ? slice_pitch : row * region[1];
    for (unsigned axis = 0; axis < 3; axis++)
        if (!region[axis] || region[axis] > most || origin[axis] > most)
            return CL_INVALID_VALUE;
    if (row < region[0] || slice < row * region[1] || slice > most || slice % row)
        return CL_INVALID_VALUE;
    unsigned __int128 start = origin[0] + origin[1] * row + origin[2] * slice;
    unsigned __int128 end = start + region[0] + (region[1] - 1) * row + (region[2] - 1) * slice;
    RETURN_IF_ERROR(require(!buffer || !is_image(buffer), CL_INVALID_MEM_OBJECT));
    RETURN_IF_ERROR(require(end <= (buffer ? buffer->bytes : most), CL_INVALID_VALUE));
    *side = (struct pitched){.address = (buffer ? buffer->address : side->address) + start,
                             .row_pitch = row,
                             .slice_pitch = slice};
    return CL_SUCCESS;
}

static struct transfer rectangle(const size_t *region, struct pitched to, struct pitched from) {
    return (struct transfer){
        .to = to, .from = from, .row_bytes = region[0], .height = region[1], .depth = region[2]};
}

cl_int move_rectangle(struct command *command, cl_mem buffer, cl_bool blocking,
                      const size_t *origin, const size_t *host_origin, const size_t *region,
                      size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                      size_t host_slice_pitch, void *pointer) {
    struct pitched device = {0}, host = {.address = (uint64_t)pointer};
    RETURN_IF_ERROR(require(pointer, CL_INVALID_VALUE));
    RETURN_IF_ERROR(place_rectangle(buffer, origin, region, row_pitch, slice_pitch, &device));
    RETURN_IF_ERROR(
        place_rectangle(NULL, host_origin, region, host_row_pitch, host_slice_pitch, &host));
    return transfer_with_host(command, buffer, command->type == CL_COMMAND_READ_BUFFER_RECT,
                              blocking, rectangle(region, device, device), host);
}

cl_int copy_rectangle(struct command *command, cl_mem from, cl_mem to, const size_t *from_origin,
                      const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                      size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch) {
    struct pitched source = {0}, target = {0};
    RETURN_IF_ERROR(
        place_rectangle(from, from_origin, region, from_row_pitch, from_slice_pitch, &source));
    RETURN_IF_ERROR(place_rectangle(to, to_origin, region, to_row_pitch, to_slice_pitch, &target));
    return transfer_on_device(command, from, to, rectangle(region, target, source));
}
