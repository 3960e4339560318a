#include "runtime/transfer.h"

#include "runtime/memory.h"
#include "runtime/stream.h"
#include "stats/recorder.h"

#include <math.h>

enum { MOST_STAGED_BYTES = 1 << 20, PARALLEL_BYTES = 16 << 20, CHUNK_BYTES = 2 << 20 };

struct operation copy_operation(const void *to, const void *from, uint64_t bytes,
                                enum direction direction) {
    return (struct operation){.kind = OPERATION_COPY,
                              .transfer = {.to = {.address = (uint64_t)to},
                                           .from = {.address = (uint64_t)from},
                                           .row_bytes = bytes,
                                           .height = 1,
                                           .depth = 1,
                                           .direction = direction}};
}

struct operation fill_operation(const void *to, uint32_t pattern, uint32_t pattern_bytes,
                                uint64_t bytes) {
    struct operation fill = copy_operation(to, NULL, bytes, DIRECTION_DEVICE_TO_DEVICE);
    fill.kind = OPERATION_FILL;
    fill.transfer.pattern = pattern;
    fill.transfer.pattern_bytes = pattern_bytes;
    return fill;
}

static uint64_t total_bytes(const struct transfer *transfer) {
    return transfer->row_bytes * transfer->height * transfer->depth;
}

static bool is_empty(const struct transfer *transfer) {
    return !transfer->row_bytes || !transfer->height || !transfer->depth;
}

// From the first byte to the last; UINT64_MAX if that overflows.
static uint64_t reach_bytes(const struct transfer *transfer, const struct pitched *side) {
    uint64_t rows, slices, reach;
    if (__builtin_mul_overflow(transfer->height - 1, side->row_pitch, &rows) ||
        __builtin_mul_overflow(transfer->depth - 1, side->slice_pitch, &slices) ||
        __builtin_add_overflow(rows, slices, &reach) ||
        __builtin_add_overflow(reach, transfer->row_bytes, &reach))
        return UINT64_MAX;
    return reach;
}

static bool classify(const struct context *context, const struct transfer *transfer,
                     struct pitched *side, bool declared_device) {
    static const enum side sides[] = {[REGION_DEVICE] = SIDE_DEVICE,
                                      [REGION_PINNED] = SIDE_PINNED,
                                      [REGION_MANAGED] = SIDE_MANAGED,
                                      [REGION_REGISTERED] = SIDE_PINNED};
    const struct allocation *allocation = allocation_holding(context, side->address);
    uint64_t reach = reach_bytes(transfer, side);
    if (allocation && region_holds(allocation->region, side->address, reach)) {
        side->side = sides[allocation->region->kind];
        return true;
    }
    side->side = SIDE_PAGEABLE;
    bool in_device_range = side->address - context->memory->base < RANGE_BYTES;
    return side->address && !declared_device && !in_device_range && reach <= PTRDIFF_MAX;
}

enum status transfer_check(const struct context *context, struct operation *operation) {
    struct transfer *transfer = &operation->transfer;
    enum direction direction = transfer->direction;
    bool copies = operation->kind == OPERATION_COPY;
    if (direction > DIRECTION_INFERRED)
        return STATUS_INVALID_MEMCPY_DIRECTION;
    if (is_empty(transfer))
        return STATUS_SUCCESS;
    if ((transfer->height > 1 || transfer->depth > 1) &&
        (transfer->row_bytes > transfer->to.row_pitch ||
         (copies && transfer->row_bytes > transfer->from.row_pitch)))
        return copies ? STATUS_INVALID_PITCH_VALUE : STATUS_INVALID_VALUE;
    bool within_device = direction == DIRECTION_DEVICE_TO_DEVICE;
    bool valid = classify(context, transfer, &transfer->to,
                          within_device || direction == DIRECTION_HOST_TO_DEVICE);
    if (copies)
        valid &= classify(context, transfer, &transfer->from,
                          within_device || direction == DIRECTION_DEVICE_TO_HOST);
    else
        valid &= transfer->to.address % transfer->pattern_bytes == 0;
    return valid ? STATUS_SUCCESS : STATUS_INVALID_VALUE;
}

uint8_t *transfer_row(const struct transfer *transfer, const struct pitched *side, uint64_t row) {
    return (uint8_t *)side->address + row / transfer->height * side->slice_pitch +
           row % transfer->height * side->row_pitch;
}

// The rows of one side, end to end, for the caller to free.
static uint8_t *gather(const struct transfer *transfer, const struct pitched *side) {
    uint8_t *bytes = allocate(total_bytes(transfer) + 1, 1);
    for (uint64_t row = 0; row < transfer->height * transfer->depth; row++)
        memcpy(bytes + row * transfer->row_bytes, transfer_row(transfer, side, row),
               transfer->row_bytes);
    return bytes;
}

void transfer_stage(struct transfer *transfer) {
    transfer->staged = gather(transfer, &transfer->from);
    transfer->from = (struct pitched){(uint64_t)transfer->staged, transfer->row_bytes,
                                      transfer->row_bytes * transfer->height, SIDE_PAGEABLE};
}

enum status transfer_submit(struct context *context, struct stream *stream,
                            struct operation operation, bool asynchronous) {
    RETURN_IF_FAILED(transfer_check(context, &operation));
    struct transfer *transfer = &operation.transfer;
    if (is_empty(transfer))
        return STATUS_SUCCESS;
    enum side from = operation.kind == OPERATION_COPY ? transfer->from.side : SIDE_DEVICE;
    enum side to = transfer->to.side;
    bool waits = !asynchronous && (to != SIDE_DEVICE || from != SIDE_DEVICE);
    // A captured copy reads its source when the graph runs.
    if (asynchronous && !stream->capture) {
        waits = to == SIDE_PAGEABLE ||
                (from == SIDE_PAGEABLE && total_bytes(transfer) > MOST_STAGED_BYTES);
        if (from == SIDE_PAGEABLE && !waits)
            transfer_stage(transfer);
    }
    return stream_submit(context, stream, operation, waits);
}

static enum direction route(const struct operation *operation) {
    const struct transfer *transfer = &operation->transfer;
    bool from_device = operation->kind == OPERATION_FILL || transfer->from.side >= SIDE_MANAGED;
    if (transfer->to.side >= SIDE_MANAGED)
        return from_device ? DIRECTION_DEVICE_TO_DEVICE : DIRECTION_HOST_TO_DEVICE;
    return from_device ? DIRECTION_DEVICE_TO_HOST : DIRECTION_HOST_TO_HOST;
}

void transfer_enrol(struct context *context, struct work *work) {
    const struct operation *operation = &work->operation;
    if (context->settings.d2h_path && operation->kind == OPERATION_COPY &&
        !is_empty(&operation->transfer) &&
        (operation->transfer.direction == DIRECTION_DEVICE_TO_HOST ||
         route(operation) == DIRECTION_DEVICE_TO_HOST))
        work->index = ++context->queue.dumps_made;
}

static double gigabytes_per_second(const struct config *config, const struct operation *operation) {
    if (route(operation) != DIRECTION_DEVICE_TO_DEVICE)
        return config->host_link_gbps;
    double rate = config->dram_clock_mhz / 1e3 * config->dram_data_rate * config->dram_channels *
                  config->dram_channel_width_bits / 8 * config->host_dram_efficiency;
    return operation->kind == OPERATION_COPY ? rate / 2 : rate;
}

static uint32_t latency_cycles(const struct config *config, const struct operation *operation) {
    if (operation->kind == OPERATION_FILL)
        return config->host_fill_latency;
    switch (route(operation)) {
    case DIRECTION_HOST_TO_DEVICE: return config->host_to_device_latency;
    case DIRECTION_DEVICE_TO_HOST: return config->host_to_host_latency;
    default: return config->host_copy_latency;
    }
}

uint64_t transfer_schedule(struct context *context, struct work *work) {
    const struct config *config = &context->config;
    enum direction engine = route(&work->operation);
    if (engine == DIRECTION_DEVICE_TO_HOST && config->host_copy_engines < 2)
        engine = DIRECTION_HOST_TO_DEVICE;
    double nanoseconds = (double)total_bytes(&work->operation.transfer) /
                         gigabytes_per_second(config, &work->operation);
    uint32_t latency = latency_cycles(config, &work->operation);
    uint64_t *free_cycle = &context->queue.engine_free_cycles[engine];
    work->start_cycle = MAX(*free_cycle, work->ready_cycle + latency) - latency;
    *free_cycle =
        work->start_cycle + latency + (uint64_t)ceil(nanoseconds * config->gpu_clock_mhz / 1e3);
    return *free_cycle;
}

static void move_bytes(const struct operation *operation, uint64_t row, uint64_t offset,
                       uint64_t count) {
    const struct transfer *transfer = &operation->transfer;
    uint8_t *to = transfer_row(transfer, &transfer->to, row) + offset;
    if (operation->kind == OPERATION_COPY)
        memmove(to, transfer_row(transfer, &transfer->from, row) + offset, count);
    else if (transfer->pattern_bytes == 1)
        memset(to, (int)transfer->pattern, count);
    else if (transfer->pattern_bytes > sizeof transfer->pattern)
        for (uint64_t done = 0; done < count; done += transfer->pattern_bytes)
            memcpy(to + done, (const void *)transfer->from.address, transfer->pattern_bytes);
    else if (transfer->pattern_bytes == 2)
        for (uint64_t done = 0; done < count; done += 2)
            memcpy(to + done, &transfer->pattern, 2);
    else
        for (uint64_t done = 0; done < count; done += 4)
            memcpy(to + done, &transfer->pattern, 4);
}

static bool overlaps(const struct transfer *transfer) {
    return transfer->to.address - transfer->from.address < reach_bytes(transfer, &transfer->from) ||
           transfer->from.address - transfer->to.address < reach_bytes(transfer, &transfer->to);
}

static void move_row(const struct context *context, const struct operation *operation,
                     uint64_t row) {
    uint64_t bytes = operation->transfer.row_bytes;
    unsigned threads = bytes < PARALLEL_BYTES ? 1 : gpu_threads(context->gpu);
    if (threads == 1 || overlaps(&operation->transfer)) {
        move_bytes(operation, row, 0, bytes);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (uint64_t offset = 0; offset < bytes; offset += CHUNK_BYTES)
        move_bytes(operation, row, offset, MIN(bytes - offset, (uint64_t)CHUNK_BYTES));
}

static uint8_t *row_shadow(const struct context *context, const struct transfer *transfer,
                           const struct pitched *side, uint64_t row) {
    uint64_t address = (uint64_t)transfer_row(transfer, side, row);
    return side->side == SIDE_DEVICE
               ? shadow_at(address_space_near(context->memory, address), address)
               : NULL;
}

// A copy of what is unwritten is unwritten.
static void copy_states(const struct context *context, const struct operation *operation,
                        uint64_t row) {
    const struct transfer *transfer = &operation->transfer;
    uint8_t *states = row_shadow(context, transfer, &transfer->to, row);
    if (operation->kind == OPERATION_FILL)
        return shadow_write(states, NULL, transfer->row_bytes);
    shadow_write(states, row_shadow(context, transfer, &transfer->from, row), transfer->row_bytes);
    uint64_t from = (uint64_t)transfer_row(transfer, &transfer->from, row);
    const struct region *source = address_space_near(context->memory, from);
    if (!states || !source || !starts_marked(source))
        return;
    enum { WORD = sizeof(uint32_t) };
    for (uint64_t at = round_up(from, WORD); at + WORD <= from + transfer->row_bytes; at += WORD)
        if (is_marked_unwritten(at) && states[at - from] == BYTE_WRITTEN)
            memset(&states[at - from], BYTE_UNWRITTEN, WORD);
}

static void perform(struct context *context, const struct operation *operation) {
    const struct transfer *transfer = &operation->transfer;
    bool from_device = operation->kind != OPERATION_FILL && transfer->from.side >= SIDE_MANAGED;
    bool to_device = transfer->to.side >= SIDE_MANAGED;
    for (uint64_t row = 0; row < transfer->height * transfer->depth; row++) {
        move_row(context, operation, row);
        if (context->settings.check_memory)
            copy_states(context, operation, row);
        if (from_device && to_device)
            gpu_note_copy(context->gpu, (uint64_t)transfer_row(transfer, &transfer->from, row),
                          transfer->row_bytes, COPY_READ);
        if (to_device)
            gpu_note_copy(context->gpu, (uint64_t)transfer_row(transfer, &transfer->to, row),
                          transfer->row_bytes,
                          from_device || operation->kind == OPERATION_FILL ? COPY_WRITTEN
                                                                           : COPY_FROM_HOST);
    }
}

// Copies end in any order, but are dumped in that of the calls. A dropped copy has no bytes.
static void dump(struct context *context, const struct work *work) {
    struct queue *queue = &context->queue;
    const struct transfer *transfer = &work->operation.transfer;
    struct held_dump held = {.index = work->index};
    if (!context->fault) {
        held.bytes = gather(transfer, &transfer->to);
        held.count = total_bytes(transfer);
    }
    size_t place = 0;
    while (place < queue->held_dumps.count && queue->held_dumps.items[place].index > held.index)
        place++;
    *ARRAY_INSERT(queue->held_dumps, place) = held;
    for (; queue->held_dumps.count; queue->held_dumps.count--, queue->dumps_written++) {
        const struct held_dump *first = &queue->held_dumps.items[queue->held_dumps.count - 1];
        struct error error;
        if (first->index != queue->dumps_written + 1)
            break;
        if (first->count && !recorder_d2h(context->recorder, first->bytes, first->count, &error))
            fatal("%s", error.message);
        free(first->bytes);
    }
}

static void record(struct context *context, const struct work *work) {
    static const char *const kinds[] = {"copy within the host", "copy to the device",
                                        "copy to the host", "copy within the device"};
    struct copy_record copy = {
        work->operation.kind == OPERATION_FILL ? "fill" : kinds[route(&work->operation)],
        work->stream_id, total_bytes(&work->operation.transfer), work->start_cycle,
        work->end_cycle};
    struct error error;
    if (!recorder_copy(context->recorder, &copy, &error))
        fatal("%s", error.message);
}

void transfer_finish(struct context *context, const struct work *work) {
    struct operation checked = work->operation;
    if (transfer_check(context, &checked))
        context_fault(context, STATUS_ILLEGAL_ADDRESS,
                      "a copy or fill reached memory that was freed after it was queued");
    if (!context->fault && !is_empty(&checked.transfer))
        perform(context, &checked);
    if (context->settings.timeline_path)
        record(context, work);
    if (work->index)
        dump(context, work);
}
