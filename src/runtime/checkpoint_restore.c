#include "runtime/checkpoint.h"

#include "runtime/checkpoint_file.h"
#include "runtime/device_heap.h"
#include "runtime/kernel_call.h"
#include "runtime/memory.h"
#include "runtime/stream.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PART_BYTES = 1 << 30, MOST_CODE_LINES = 1 << 28 };
// Minutes of simulated time, and years of simulation.
#define LATEST_CYCLE ((uint64_t)1 << 40)

struct reader {
    struct context *context;
    struct checkpoint_file *file;
    struct saved_launch launch;
    char *name, *ptx, *parameters;
    uint64_t *variable_addresses;
    struct stretch *heap_blocks;
    uint64_t host_pages_end; // of those mapped for registered memory
    const char *shortage;    // what the GPU or the host has too little of
};

static bool read_launch(struct reader *reader) {
    const struct saved_launch *launch = &reader->launch;
    if (!checkpoint_file_read(reader->file, &reader->launch, sizeof reader->launch))
        return false;
    return (launch->region_count <= CHECKPOINT_MOST_REGIONS && launch->carve_out_percent <= 100 &&
            launch->next_offset < MARGIN_BYTES &&
            launch->ready_cycle < launch->bookmark.cycle + UINT32_MAX &&
            launch->bookmark.cycle < LATEST_CYCLE && launch->bookmark.launches < LATEST_CYCLE &&
            launch->bookmark.code_line < MOST_CODE_LINES) ||
           checkpoint_file_refuse(reader->file, "a number is out of range");
}

// A zero follows it. NULL if it is too large; if it cannot be read, the next read fails too.
static void *read_part(struct reader *reader, uint64_t count, size_t size) {
    if (count > MOST_PART_BYTES / size) {
        checkpoint_file_refuse(reader->file, "a part is over 1 GiB");
        return NULL;
    }
    void *part = allocate(count + 1, size);
    checkpoint_file_read(reader->file, part, count * size);
    return part;
}

// Device memory holds pointers to registered memory, so that must be where the program had it.
static bool map_host_pages(struct reader *reader, const struct region *region) {
    uint64_t page_bytes = (uint64_t)getpagesize();
    uint64_t start = MAX(region->start & -page_bytes, reader->host_pages_end);
    reader->host_pages_end = round_up(region->start + region->bytes, page_bytes);
    return start >= reader->host_pages_end ||
           mmap((void *)start, reader->host_pages_end - start, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == (void *)start;
}

static struct region *place_region(struct reader *reader, const struct saved_region *saved) {
    struct address_space *memory = reader->context->memory;
    struct region wanted = {saved->start, saved->bytes, saved->simulated_start,
                            .kind = saved->kind};
    if (saved->purpose > PURPOSE_RESERVATION || !address_space_can_follow(memory, &wanted)) {
        checkpoint_file_refuse(reader->file, "an allocation is out of place");
        return NULL;
    }
    if (wanted.kind == REGION_REGISTERED && !map_host_pages(reader, &wanted)) {
        reader->shortage = "the address of its registered host memory is taken; try again, with "
                           "address randomisation on";
        return NULL;
    }
    struct region *region =
        address_space_restore(memory, &wanted, saved->purpose != PURPOSE_RESERVATION);
    if (!region)
        reader->shortage = "its memory does not fit; raise gpu.memory_size, or the host's limits";
    return region;
}

static bool read_region(struct reader *reader) {
    struct saved_region saved;
    struct region *region;
    if (!checkpoint_file_read(reader->file, &saved, sizeof saved) ||
        !(region = place_region(reader, &saved)))
        return false;
    allocation_adopt(reader->context, region, saved.purpose);
    shadow_set(region, region->start, region->bytes, BYTE_WRITTEN);
    for (uint64_t done = 0; done < region->bytes; done += CHECKPOINT_PIECE_BYTES) {
        uint8_t present;
        if (!checkpoint_file_read(reader->file, &present, 1))
            return false;
        if (present)
            checkpoint_file_read(reader->file, (char *)region->start + done,
                                 MIN(region->bytes - done, (uint64_t)CHECKPOINT_PIECE_BYTES));
    }
    return true;
}

static void read_contents(struct reader *reader) {
    const struct saved_launch *launch = &reader->launch;
    struct context *context = reader->context;
    if (!read_launch(reader))
        return;
    if (launch->base != context->memory->base) {
        reader->shortage = "device memory had addresses that this host cannot give it";
        return;
    }
    reader->name = read_part(reader, launch->name_bytes, 1);
    reader->ptx = read_part(reader, launch->ptx_bytes, 1);
    reader->parameters = read_part(reader, launch->parameter_bytes, 1);
    reader->variable_addresses = read_part(reader, launch->variable_count, sizeof(uint64_t));
    reader->heap_blocks = read_part(reader, launch->heap_block_count, sizeof(struct stretch));
    for (uint64_t index = 0; index < launch->region_count; index++)
        if (!read_region(reader))
            return;
    context->memory->next_offset = launch->next_offset;

    // The other limits change nothing here, and need not be within this GPU's range.
    memcpy(context->limits, launch->limits, sizeof context->limits);
    if (context_set_limit(context, LIMIT_STACK_BYTES, launch->limits[LIMIT_STACK_BYTES]) ||
        launch->limits[LIMIT_HEAP_BYTES] > RANGE_BYTES)
        checkpoint_file_refuse(reader->file, "a limit is out of range");
    else if (launch->heap_address && reader->heap_blocks &&
             !device_heap_restore(context, launch->heap_address, reader->heap_blocks,
                                  launch->heap_block_count))
        checkpoint_file_refuse(reader->file, "the device heap is in disorder");
}

static struct function *load_function(const struct reader *reader, struct error *error) {
    const struct saved_launch *launch = &reader->launch;
    struct context *context = reader->context;
    struct module *module = module_create(NULL);
    struct span text = {(const uint8_t *)reader->ptx, launch->ptx_bytes};
    if (!device_code_add(&module->code, text, error) ||
        !module_restore(context, module, reader->variable_addresses, launch->variable_count, error))
        return NULL;
    struct function *function = module_declare_function(module, reader->name);
    bool shared_margins =
        launch->range_dimensions ? launch->shared_margins : context->settings.check_memory;
    if (function_lower(context, function, shared_margins, error))
        return NULL;
    if (launch->capability == context->config.gpu_compute_capability)
        function->compiled_registers = launch->compiled_registers;
    function->told_unfit = true; // the caller will
    function->carve_out_percent = (int)launch->carve_out_percent;
    function->dynamic_shared_limit_bytes = (int)context->config.shared_size;
    return function;
}

static bool queue_launch(const struct reader *reader, struct error *error) {
    const struct saved_launch *launch = &reader->launch;
    struct context *context = reader->context;
    struct kernel_call call = {.function = load_function(reader, error),
                               .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                               .cooperative = launch->cooperative,
                               .range.dimensions = launch->range_dimensions};
    if (!call.function)
        return false;
    memcpy(call.range.offset, launch->range_offset, sizeof call.range.offset);
    memcpy(call.grid, launch->grid, sizeof call.grid);
    memcpy(call.block, launch->block, sizeof call.block);
    if (!(call.grid[0] && call.grid[1] && call.grid[2]) || kernel_call_check(context, &call))
        return fail(
            error,
            "%u.%u.%u%s blocks of %u.%u.%u threads, with %u registers each and %llu bytes "
            "of shared memory, do not fit this GPU; choose a larger one",
            call.grid[0], call.grid[1], call.grid[2], call.cooperative ? " cooperative" : "",
            call.block[0], call.block[1], call.block[2], function_registers(context, call.function),
            (unsigned long long)call.dynamic_shared_bytes + call.function->kernel->shared_bytes);
    kernel_call_fill(&call, reader->parameters, launch->parameter_bytes);
    gpu_resume_at(context->gpu, launch->bookmark);
    context->queue.now = launch->ready_cycle;
    stream_submit(context, context->default_stream,
                  (struct operation){OPERATION_KERNEL, .kernel = call}, false);
    return true;
}

bool checkpoint_restore(struct context *context, const char *path, struct error *error) {
    struct reader reader = {context, .file = checkpoint_file_open(path)};
    read_contents(&reader);
    bool intact = checkpoint_file_close(reader.file, error);
    bool restored = reader.shortage ? fail(error, "%s", reader.shortage)
                                    : intact && queue_launch(&reader, error);
    free(reader.name);
    free(reader.ptx);
    free(reader.parameters);
    free(reader.variable_addresses);
    free(reader.heap_blocks);
    return restored || fail_within(error, "%s", path);
}
