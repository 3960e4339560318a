// The PTX front end: text in, lowered kernels out.
//
// A program is one or more PTX modules linked together. Opening it only indexes the text; a
// function's body is parsed when a kernel that reaches it is lowered, so an unsupported instruction
// fails that kernel alone.
#pragma once

#include "base/error.h"
#include "isa/kernel.h"

struct ptx_program;

// Keeps its own copy of the NUL-terminated texts.
struct ptx_program *ptx_open(const char *const *texts, size_t count, struct error *error);
void ptx_close(struct ptx_program *program);

size_t ptx_kernel_count(const struct ptx_program *program);
const char *ptx_kernel_name(const struct ptx_program *program, size_t index);
// Returns -1 if there is none.
ptrdiff_t ptx_find_kernel(const struct ptx_program *program, const char *name);
// The kernel whose address, as device code takes it, is WINDOW_CODE above `handle`; or -1.
ptrdiff_t ptx_kernel_of_handle(const struct ptx_program *program, uint32_t handle);

// A variable that lives in device memory for as long as the program.
struct ptx_variable {
    const char *name;
    enum ptx_variable_kind {
        PTX_VARIABLE_GLOBAL,
        PTX_VARIABLE_MANAGED,
        PTX_VARIABLE_CONSTANT,
        PTX_VARIABLE_TEXTURE, // a texture or surface reference: 8 bytes that hold an object's
                              // handle
        PTX_VARIABLE_SURFACE,
    } kind;
    uint64_t bytes, alignment;
    uint64_t address; // the caller sets every variable's before it initialises or lowers anything
};

size_t ptx_variable_count(const struct ptx_program *program);
struct ptx_variable *ptx_variable(struct ptx_program *program, size_t index);
// Writes the variable's initialiser over `memory`, which holds variable.bytes zeros.
bool ptx_initialise(struct ptx_program *program, size_t index, void *memory, struct error *error);

struct ptx_options {
    // Off, the code is a plain translation: same results, apart from fused multiply-adds.
    bool optimise;
    // Leaves unused bytes around each variable (kernel.spaced). Those in local memory count in
    // kernel.local_bytes, and are only for a kernel that needs no stack.
    bool shared_margins, local_margins;
    // The number of the runtime service that stands for an external function (vprintf, malloc), or
    // -1 if there is none. May be NULL.
    int (*find_service)(const char *name);
};

// The caller owns the result, which does not refer to the program. Several threads may lower
// kernels of one program at once.
struct kernel *ptx_lower(struct ptx_program *program, size_t kernel_index,
                         const struct ptx_options *options, struct error *error);
void ptx_free_kernel(struct kernel *kernel);
