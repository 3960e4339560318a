#include "runtime/checkpoint.h"

#include "runtime/checkpoint_file.h"
#include "runtime/device_heap.h"
#include "runtime/kernel_call.h"
#include "runtime/memory.h"

static void write_region(struct checkpoint_file *file, const struct region *region) {
    const struct allocation *allocation = region->owner;
    struct saved_region saved = {region->start, region->bytes, region->simulated_start,
                                 region->kind, allocation->purpose};
    checkpoint_file_write(file, &saved, sizeof saved);
    for (uint64_t done = 0; done < region->bytes; done += CHECKPOINT_PIECE_BYTES) {
        const char *piece = (const char *)region->start + done;
        size_t count = MIN(region->bytes - done, (uint64_t)CHECKPOINT_PIECE_BYTES);
        uint8_t present = piece[0] || memcmp(piece, piece + 1, count - 1) != 0;
        checkpoint_file_write(file, &present, 1);
        checkpoint_file_write(file, piece, present ? count : 0);
    }
}

static struct saved_launch describe(struct context *context, const struct work *work) {
    const struct kernel_call *call = &work->operation.kernel;
    const struct function *function = call->function;
    struct saved_launch saved = {
        .name_bytes = strlen(function->name),
        .ptx_bytes = strlen(function->module->kept_ptx),
        .parameter_bytes = function->kernel->parameter_bytes,
        .variable_count = ptx_variable_count(function->module->program),
        .dynamic_shared_bytes = call->dynamic_shared_bytes,
        .cooperative = call->cooperative,
        .carve_out_percent = function_carve_out_percent(context, function),
        .compiled_registers = function->compiled_registers,
        .capability = context->config.gpu_compute_capability,
        .heap_address = device_heap_address(context),
        .base = context->memory->base,
        .next_offset = context->memory->next_offset % MARGIN_BYTES,
        .ready_cycle = work->ready_cycle,
        .bookmark = gpu_bookmark(context->gpu, function->kernel),
        .range_dimensions = call->range.dimensions,
        .shared_margins = function->kernel->shared_margin_bytes != 0,
    };
    memcpy(saved.range_offset, call->range.offset, sizeof saved.range_offset);
    memcpy(saved.grid, call->grid, sizeof saved.grid);
    memcpy(saved.block, call->block, sizeof saved.block);
    memcpy(saved.limits, context->limits, sizeof saved.limits);
    return saved;
}

bool checkpoint_save(struct context *context, const struct work *work, struct error *error) {
    if (context->aliases_memory)
        return fail(error, "a checkpoint cannot hold memory that is mapped at two addresses");
    if (context->queue.kernels_running || context->queue.transfers.count)
        notify("other work is under way, and the checkpoint holds only what it has done so far");
    const struct kernel_call *call = &work->operation.kernel;
    const struct module *module = call->function->module;
    region_list regions = address_space_list(context->memory);
    if (regions.count > CHECKPOINT_MOST_REGIONS) {
        ARRAY_FREE(regions);
        return fail(error, "a checkpoint cannot hold over %d allocations", CHECKPOINT_MOST_REGIONS);
    }
    stretch_list heap_blocks = device_heap_blocks(context);
    struct saved_launch saved = describe(context, work);
    saved.region_count = regions.count;
    saved.heap_block_count = heap_blocks.count;

    struct checkpoint_file *file = checkpoint_file_create(context->settings.checkpoint_path);
    checkpoint_file_write(file, &saved, sizeof saved);
    checkpoint_file_write(file, call->function->name, saved.name_bytes);
    checkpoint_file_write(file, module->kept_ptx, saved.ptx_bytes);
    checkpoint_file_write(file, call->parameters, saved.parameter_bytes);
    for (size_t index = 0; index < saved.variable_count; index++)
        checkpoint_file_write(file, &ptx_variable(module->program, index)->address,
                              sizeof(uint64_t));
    checkpoint_file_write(file, heap_blocks.items, heap_blocks.count * sizeof *heap_blocks.items);
    ARRAY_FOR_EACH (region, regions)
        write_region(file, *region);
    ARRAY_FREE(regions);
    ARRAY_FREE(heap_blocks);
    return checkpoint_file_close(file, error);
}
