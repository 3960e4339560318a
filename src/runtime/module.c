#include "runtime/module.h"

#include "runtime/memory.h"
#include "runtime/services.h"
#include "stats/ledger.h"

#include <dlfcn.h>

enum { ALLOCATION_ALIGNMENT = 512 };

struct module *module_create(const void *image) {
    struct module *module = NEW(struct module);
    module->image = image;
    return module;
}

static void reset_attributes(struct function *function) {
    function->dynamic_shared_limit_bytes = function->carve_out_percent = -1;
    function->cache_preference = PREFER_NOTHING;
}

struct function *module_declare_function(struct module *module, const char *name) {
    struct function *function = NEW(struct function);
    function->module = module;
    function->name = copy_text(name);
    reset_attributes(function);
    ARRAY_PUSH(module->functions, function);
    return function;
}

static bool place_variables(struct context *context, struct module *module, struct error *error) {
    for (size_t index = 0; index < ptx_variable_count(module->program); index++) {
        struct ptx_variable *variable = ptx_variable(module->program, index);
        uint64_t alignment = MAX(variable->alignment, ALLOCATION_ALIGNMENT);
        struct allocation *allocation = allocation_create(
            context, MAX(variable->bytes, 1) + alignment - ALLOCATION_ALIGNMENT,
            variable->kind == PTX_VARIABLE_MANAGED ? REGION_MANAGED : REGION_DEVICE,
            PURPOSE_VARIABLE);
        if (!allocation)
            return fail(error,
                        "the variable %s does not fit in device memory; raise gpu.memory_size",
                        variable->name);
        variable->address = round_up(allocation->region->start, alignment);
        ARRAY_PUSH(module->variables, allocation);
    }
    return true;
}

static bool initialise_variables(struct module *module, struct error *error) {
    for (size_t index = 0; index < ptx_variable_count(module->program); index++)
        if (!ptx_initialise(module->program, index,
                            (void *)ptx_variable(module->program, index)->address, error))
            return false;
    return true;
}

// A line number does not say which of several linked modules it is in, so those go without.
static void keep_ptx_lines(struct module *module) {
    if (module->code.ptx.count != 1)
        return;
    for (char *rest = copy_text(module->code.ptx.items[0]); rest;)
        ARRAY_PUSH(module->ptx_lines, strsep(&rest, "\n"));
}

static enum status open_ptx(struct context *context, struct module *module, struct error *error) {
    struct device_code *code = &module->code;
    if (!code->ptx.count) {
        fail(error, "the device code holds machine code but no PTX. " NO_PTX_REMEDY);
        return STATUS_NO_KERNEL_IMAGE_FOR_DEVICE;
    }
    if (context->settings.checkpoint_path)
        module->kept_ptx = device_code_join(code);
    module->program = ptx_open((const char *const *)code->ptx.items, code->ptx.count, error);
    if (context->settings.lines_path)
        keep_ptx_lines(module);
    ARRAY_FOR_EACH (text, code->ptx)
        free(*text);
    ARRAY_FREE(code->ptx);
    return module->program ? STATUS_SUCCESS : STATUS_INVALID_PTX;
}

static enum status open_code(struct context *context, struct module *module, struct error *error) {
    RETURN_IF_FAILED(open_ptx(context, module, error));
    if (!place_variables(context, module, error))
        return STATUS_MEMORY_ALLOCATION;
    return initialise_variables(module, error) ? STATUS_SUCCESS : STATUS_INVALID_PTX;
}

bool module_restore(struct context *context, struct module *module, const uint64_t *addresses,
                    size_t count, struct error *error) {
    if (open_ptx(context, module, error))
        return false;
    if (count != ptx_variable_count(module->program))
        return fail(error, "its code and its list of variables disagree");
    for (size_t index = 0; index < count; index++)
        ptx_variable(module->program, index)->address = addresses[index];
    ARRAY_PUSH(context->modules, module);
    return true;
}

enum status module_load_code(struct context *context, struct module *module, struct error *error) {
    module->failure = open_code(context, module, error);
    if (!module->failure)
        ARRAY_PUSH(context->modules, module);
    return module->failure;
}

enum status module_load(struct context *context, struct module *module) {
    if (module->program || module->failure)
        return module->failure;
    struct error error;
    module->code.capability = context->config.gpu_compute_capability;
    if (!device_code_add(&module->code, (struct span){module->image, SIZE_UNKNOWN}, &error))
        module->failure = STATUS_INVALID_KERNEL_IMAGE;
    else if (!module_load_code(context, module, &error))
        return STATUS_SUCCESS;
    Dl_info origin;
    if (dladdr(module->image, &origin))
        fail_within(&error, "%s", origin.dli_fname);
    context_refuse_code(context, &error);
    return module->failure;
}

void module_record_lines(struct context *context, const struct module *module) {
    ARRAY_FOR_EACH (function, module->functions) {
        const struct kernel *kernel = (*function)->kernel;
        if (!(*function)->profile)
            continue;
        struct line_record *ops = allocate(kernel->op_count, sizeof *ops);
        for (uint32_t op = 0; op < kernel->op_count; op++) {
            const struct source_place *place = &kernel->places[op];
            size_t row = (size_t)place->ptx_line - 1;
            ops[op] = (struct line_record){
                place->ptx_line, place->line, place->file, &(*function)->profile[op],
                row < module->ptx_lines.count ? module->ptx_lines.items[row] : NULL};
        }
        recorder_lines(context->recorder, kernel->name, ops, kernel->op_count);
        free(ops);
    }
}

static void destroy_function(struct context *context, struct function *function) {
    context_untrack(context, function);
    if (function->kernel) {
        gpu_forget_kernel(context->gpu, function->kernel);
        ptx_free_kernel(function->kernel);
    }
    free(function->profile);
    free(function->name);
    free(function->plain_name);
    free(function);
}

void module_destroy(struct context *context, struct module *module) {
    for (size_t index = 0; index < context->modules.count; index++)
        if (context->modules.items[index] == module)
            ARRAY_REMOVE(context->modules, index);
    module_record_lines(context, module);
    ARRAY_FOR_EACH (function, module->functions)
        destroy_function(context, *function);
    ARRAY_FOR_EACH (variable, module->variables)
        allocation_drop(context, *variable);
    if (module->program)
        ptx_close(module->program);
    device_code_free(&module->code);
    if (module->ptx_lines.count)
        free(module->ptx_lines.items[0]);
    ARRAY_FREE(module->ptx_lines);
    free(module->kept_ptx);
    ARRAY_FOR_EACH (reference, module->references) {
        context_untrack(context, *reference);
        free(*reference);
    }
    ARRAY_FREE(module->references);
    ARRAY_FREE(module->functions);
    ARRAY_FREE(module->variables);
    context_untrack(context, module);
    free(module);
}

void module_reset(struct context *context, struct module *module) {
    ARRAY_FOR_EACH (function, module->functions)
        reset_attributes(*function);
    ARRAY_FOR_EACH (variable, module->variables)
        memset(allocation_pointer(*variable), 0, (*variable)->region->bytes);
    struct error error;
    if (!initialise_variables(module, &error))
        context_refuse_code(context, &error);
}

struct function *module_find_function(struct module *module, const char *name) {
    ARRAY_FOR_EACH (function, module->functions)
        if (!strcmp((*function)->name, name))
            return *function;
    return ptx_find_kernel(module->program, name) < 0 ? NULL
                                                      : module_declare_function(module, name);
}

const struct ptx_variable *module_find_variable(const struct module *module, const char *name) {
    for (size_t index = 0; index < ptx_variable_count(module->program); index++)
        if (!strcmp(ptx_variable(module->program, index)->name, name))
            return ptx_variable(module->program, index);
    return NULL;
}

// Margins around local variables would overflow a stack, or the limit on local memory, that the
// program itself does not. A kernel for which they might goes without.
static struct kernel *add_local_margins(struct kernel *plain, struct ptx_program *program,
                                        size_t index, struct ptx_options options) {
    if (!plain->local_bytes || plain->needs_stack)
        return plain;
    struct error too_large;
    options.local_margins = true;
    struct kernel *spaced = ptx_lower(program, index, &options, &too_large);
    if (!spaced)
        return plain;
    spaced->local_margin_bytes = spaced->local_bytes - plain->local_bytes;
    spaced->local_bytes = plain->local_bytes;
    ptx_free_kernel(plain);
    return spaced;
}

enum status function_lower(struct context *context, struct function *function, bool shared_margins,
                           struct error *error) {
    struct module *module = function->module;
    ptrdiff_t index = ptx_find_kernel(module->program, function->name);
    if (index < 0) {
        fail(error, "the program has no PTX for the kernel %s. " NO_PTX_REMEDY, function->name);
        return STATUS_INVALID_DEVICE_FUNCTION;
    }
    struct ptx_options options = {.optimise = context->config.engine_optimise,
                                  .shared_margins = shared_margins,
                                  .find_service = service_find};
    function->kernel = ptx_lower(module->program, (size_t)index, &options, error);
    if (!function->kernel)
        return STATUS_NOT_SUPPORTED;
    if (context->settings.check_memory)
        function->kernel =
            add_local_margins(function->kernel, module->program, (size_t)index, options);
    function->plain_name = plain_kernel_name(function->name);
    function->compiled_registers = device_code_registers(&module->code, function->name);
    function->launches_kernels = service_launches_from(function->kernel);
    return STATUS_SUCCESS;
}

enum status function_prepare(struct context *context, struct function *function) {
    if (function->kernel || function->failure)
        return function->failure;
    RETURN_IF_FAILED(module_load(context, function->module));
    struct error error;
    function->failure = function_lower(context, function, context->settings.check_memory, &error);
    // Missing PTX is one cause for many kernels, but each refused kernel has its own.
    if (function->failure == STATUS_NOT_SUPPORTED && context->refused_code)
        notify("%s", error.message);
    else if (function->failure)
        context_refuse_code(context, &error);
    return function->failure;
}
