// Modules and their kernels. Nothing is read until it is needed: a module is loaded when one of
// its kernels or variables is first used, and a kernel is lowered at its first launch or query.
#pragma once

#include "binary/device_code.h"
#include "ptx/ptx.h"
#include "runtime/context.h"

struct function {
    struct module *module;
    char *name;
    const void *host_entry; // the stub that stands for it in the host program, or NULL

    // Set by function_prepare().
    struct kernel *kernel;
    char *plain_name;
    enum status failure;
    uint32_t compiled_registers; // 0 if unknown
    bool launches_kernels;
    bool told_unfit;            // the user knows that a launch of it did not fit the GPU
    struct op_profile *profile; // if lines are being recorded

    // Set by the program; -1 for the default.
    int dynamic_shared_limit_bytes, carve_out_percent;
    enum cache_preference cache_preference; // counts if no carve-out is set
};

struct module {
    const void *image; // what module_load() reads
    ARRAY(struct function *) functions;
    ARRAY(struct reference *) references; // to textures and surfaces; each is one block of memory

    // Set by loading.
    struct device_code code;
    struct ptx_program *program;
    ARRAY(char *) ptx_lines; // if lines are being recorded; one block of memory, from the first
    char *kept_ptx;          // if a checkpoint is wanted
    enum status failure;
    ARRAY(struct allocation *) variables;
};

// Neither needs a context, since programs register their code before they use the GPU.
struct module *module_create(const void *image);
struct function *module_declare_function(struct module *module, const char *name);

// Loads a module that is part of the program, once. If it cannot be, the run has failed.
enum status module_load(struct context *context, struct module *module);
// Loads the code that the caller has put in module->code. Reporting a failure is left to the
// caller.
enum status module_load_code(struct context *context, struct module *module, struct error *error);
// The same for a checkpoint's module, whose variables are in memory already, at these addresses.
bool module_restore(struct context *context, struct module *module, const uint64_t *addresses,
                    size_t count, struct error *error);
// None of its launches may be queued.
void module_destroy(struct context *context, struct module *module);
// Gives its variables and attributes their first values again.
void module_reset(struct context *context, struct module *module);
void module_record_lines(struct context *context, const struct module *module);

// Both are for a loaded module, and return NULL if it has no such thing.
struct function *module_find_function(struct module *module, const char *name);
const struct ptx_variable *module_find_variable(const struct module *module, const char *name);

// For a function of a loaded module. Reporting a failure is left to the caller.
enum status function_lower(struct context *context, struct function *function, bool shared_margins,
                           struct error *error);
// Loads and lowers, once. If the kernel cannot be lowered, the run has failed.
enum status function_prepare(struct context *context, struct function *function);
