// The file that holds a checkpoint: a signature, a version, and one checksummed zstd frame. In the
// frame, little-endian and with no padding:
//
//   saved_launch
//   the kernel's name, its module's PTX and its parameters, of the sizes given there
//   the address of each of the module's variables
//   a `stretch` for each block that the device heap has handed out, ascending
//   for each region, ascending: saved_region, then its bytes in pieces, each after one byte that is
//   0 if the piece is all zeros and so left out
//
// Code is kept as PTX, and never as micro-ops, which could not be trusted.
#pragma once

#include "runtime/context.h"

enum {
    CHECKPOINT_VERSION = 1,
    CHECKPOINT_PIECE_BYTES = 64 << 10,
    CHECKPOINT_MOST_REGIONS = 1 << 20
};

struct saved_launch {
    uint64_t name_bytes, ptx_bytes, parameter_bytes;
    uint64_t variable_count, heap_block_count, region_count;

    uint32_t grid[3], block[3];
    uint64_t dynamic_shared_bytes;
    uint32_t cooperative, carve_out_percent;
    uint32_t compiled_registers, capability; // the count is for a GPU of that capability
    uint64_t limits[LIMIT_COUNT];
    uint64_t heap_address; // 0 if there is no heap yet

    // So that the launch meets the same addresses, clocks and tie-breaks.
    uint64_t base, next_offset, ready_cycle;
    struct gpu_bookmark bookmark;

    // Of an OpenCL launch, whose arguments hold shared addresses and so fix the margins.
    uint64_t range_offset[3];
    uint32_t range_dimensions, shared_margins;
};

struct saved_region {
    uint64_t start, bytes, simulated_start;
    uint32_t kind, purpose;
};

// A file is either written or read. After a failure its calls do nothing, and close() tells why.
struct checkpoint_file;

struct checkpoint_file *checkpoint_file_create(const char *path);
void checkpoint_file_write(struct checkpoint_file *file, const void *bytes, size_t count);

struct checkpoint_file *checkpoint_file_open(const char *path);
bool checkpoint_file_read(struct checkpoint_file *file, void *bytes, size_t count);
// For what no sound file holds. Returns false.
bool checkpoint_file_refuse(struct checkpoint_file *file, const char *reason);

// Gives a written file its name; makes sure that one that was read ends here, and is intact.
bool checkpoint_file_close(struct checkpoint_file *file, struct error *error);
