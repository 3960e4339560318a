#include "runtime/opencl/kernels.h"

#include "runtime/kernel_call.h"
#include "runtime/opencl/memory.h"

#include <stdio.h>

static void destroy_kernel(void *object) {
    cl_kernel kernel = object;
    signature_free(&kernel->signature);
    free(kernel->arguments);
    free(kernel->parameters);
    kernel->program->kernel_count--;
    object_drop(kernel->program);
}

const struct object_type kernel_type = {.invalid = CL_INVALID_KERNEL, .finish = destroy_kernel};

cl_int create_kernel(cl_program program, const char *name, void **made) {
    RETURN_IF_ERROR(require(program->module, CL_INVALID_PROGRAM_EXECUTABLE));
    RETURN_IF_ERROR(require(name, CL_INVALID_VALUE));
    struct function *function = module_find_function(program->module, name);
    RETURN_IF_ERROR(require(function, CL_INVALID_KERNEL_NAME));
    RETURN_IF_ERROR(
        require(!function_prepare(the_context, function), CL_INVALID_KERNEL_DEFINITION));
    cl_kernel kernel = *made = object_create(&kernel_type, sizeof *kernel, program->object.context);
    kernel->program = object_hold(program);
    program->kernel_count++;
    kernel->function = function;
    kernel->signature = signature_find(program->ptx, name);
    if (kernel->signature.arguments.count != function->kernel->parameter_count)
        signature_free(&kernel->signature);
    for (unsigned axis = 0; !kernel->signature.text && axis < 3; axis++)
        kernel->signature.required_size[axis] = function->kernel->required_block[axis];
    kernel->arguments = allocate(function->kernel->parameter_count + 1, sizeof *kernel->arguments);
    kernel->parameters = allocate(function->kernel->parameter_bytes + 1, 1);
    return CL_SUCCESS;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count) {
    RETURN_IF_ERROR(require(program->module, CL_INVALID_PROGRAM_EXECUTABLE));
    const struct ptx_program *code = program->module->program;
    size_t total = ptx_kernel_count(code);
    RETURN_IF_ERROR(require(!kernels || room >= total, CL_INVALID_VALUE));
    for (size_t index = 0; kernels && index < total; index++) {
        cl_int result =
            create_kernel(program, ptx_kernel_name(code, index), (void **)&kernels[index]);
        while (result && index--)
            object_release(kernels[index]);
        RETURN_IF_ERROR(result);
    }
    if (count)
        *count = (cl_uint)total;
    return CL_SUCCESS;
}

// PTX from another compiler has no signature, so what the program passes must tell.
static struct declared_argument infer_argument(size_t bytes, const void *value) {
    void *handle = NULL;
    if (!value)
        return (struct declared_argument){.kind = ARGUMENT_LOCAL};
    if (bytes == sizeof handle)
        memcpy(&handle, value, sizeof handle);
    if (object_check(handle, &memory_type))
        return (struct declared_argument){.kind = ARGUMENT_VALUE};
    cl_mem memory = handle;
    return (struct declared_argument){.kind = is_image(memory) ? ARGUMENT_IMAGE : ARGUMENT_BUFFER,
                                      .access_qualifier = memory->flags & CL_MEM_WRITE_ONLY
                                                              ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                                              : CL_KERNEL_ARG_ACCESS_READ_ONLY};
}

// What the kernel gets for a handle.
static cl_int resolve_handle(const struct declared_argument *declared, void *handle,
                             struct argument *argument, uint64_t *word) {
    if (declared->kind == ARGUMENT_SAMPLER) {
        RETURN_IF_ERROR(object_check(handle, &sampler_type));
        *word = sampler_value(handle);
        return CL_SUCCESS;
    }
    if (!handle && declared->kind == ARGUMENT_BUFFER)
        return CL_SUCCESS;
    cl_mem memory = argument->memory = handle;
    if (object_check(memory, &memory_type) ||
        is_image(memory) != (declared->kind == ARGUMENT_IMAGE))
        return CL_INVALID_MEM_OBJECT;
    if (!is_image(memory)) {
        *word = memory->address;
        return CL_SUCCESS;
    }
    bool writes = declared->access_qualifier == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    *word = (writes ? memory->surface : memory->texture)->region->start;
    return require(!(memory->flags & (writes ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)),
                   CL_INVALID_ARG_VALUE);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
    const struct kernel *code = kernel->function->kernel;
    RETURN_IF_ERROR(require(index < code->parameter_count, CL_INVALID_ARG_INDEX));
    struct declared_argument declared = kernel->signature.text
                                            ? kernel->signature.arguments.items[index]
                                            : infer_argument(bytes, value);
    struct parameter parameter = code->parameters[index];
    struct argument argument = {.set = true};
    if (declared.kind == ARGUMENT_VALUE) {
        RETURN_IF_ERROR(require(value, CL_INVALID_ARG_VALUE));
        RETURN_IF_ERROR(require(bytes == parameter.bytes, CL_INVALID_ARG_SIZE));
        memcpy(kernel->parameters + parameter.offset, value, bytes);
    } else if (declared.kind == ARGUMENT_LOCAL) {
        RETURN_IF_ERROR(require(!value, CL_INVALID_ARG_VALUE));
        RETURN_IF_ERROR(require(bytes, CL_INVALID_ARG_SIZE));
        argument.local_bytes = MIN(bytes, UINT32_MAX);
    } else {
        void *handle = NULL;
        uint64_t word = 0;
        RETURN_IF_ERROR(require(bytes == sizeof handle, CL_INVALID_ARG_SIZE));
        if (value)
            memcpy(&handle, value, sizeof handle);
        RETURN_IF_ERROR(resolve_handle(&declared, handle, &argument, &word));
        memcpy(kernel->parameters + parameter.offset, &word, MIN(sizeof word, parameter.bytes));
    }
    kernel->arguments[index] = argument;
    return CL_SUCCESS;
}

uint64_t kernel_place_locals(cl_kernel kernel) {
    const struct kernel *code = kernel->function->kernel;
    uint64_t end = code->shared_bytes;
    for (uint32_t index = 0; index < code->parameter_count; index++) {
        size_t bytes = kernel->arguments[index].local_bytes;
        if (!bytes)
            continue;
        // No element is larger than the whole.
        uint64_t start = round_up(end, MIN(bit(highest_bit(bytes)), LARGEST_TYPE_BYTES));
        uint64_t address = start + code->shared_margin_bytes;
        memcpy(kernel->parameters + code->parameters[index].offset, &address,
               MIN(sizeof address, code->parameters[index].bytes));
        end = start + bytes;
    }
    return end;
}

static cl_int answer_attributes(const size_t size[3], struct answer answer) {
    char text[96] = "";
    if (size[0])
        snprintf(text, sizeof text, "reqd_work_group_size(%zu,%zu,%zu)", size[0], size[1], size[2]);
    return answer_text(answer, text);
}

cl_int kernel_info(cl_kernel kernel, cl_uint name, struct answer answer) {
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return answer_text(answer, kernel->function->name);
    case CL_KERNEL_NUM_ARGS: return ANSWER(cl_uint, kernel->function->kernel->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT: return ANSWER(cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT: return ANSWER(cl_context, kernel->object.context);
    case CL_KERNEL_PROGRAM: return ANSWER(cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES: return answer_attributes(kernel->signature.required_size, answer);
    default: return CL_INVALID_VALUE;
    }
}

cl_int argument_info(cl_kernel kernel, cl_uint index, cl_uint name, struct answer answer) {
    if (index >= kernel->function->kernel->parameter_count)
        return CL_INVALID_ARG_INDEX;
    RETURN_IF_ERROR(require(kernel->signature.text, CL_KERNEL_ARG_INFO_NOT_AVAILABLE));
    const struct declared_argument *argument = &kernel->signature.arguments.items[index];
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return ANSWER(cl_uint, argument->address_qualifier);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return ANSWER(cl_uint, argument->access_qualifier);
    case CL_KERNEL_ARG_TYPE_NAME: return answer_text(answer, argument->type);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return ANSWER(cl_bitfield, argument->type_qualifiers);
    case CL_KERNEL_ARG_NAME: return answer_text(answer, argument->name);
    default: return CL_INVALID_VALUE;
    }
}

cl_int work_group_info(cl_kernel kernel, const void *device, cl_uint name, struct answer answer) {
    RETURN_IF_ERROR(require(!device || device == &the_device, CL_INVALID_DEVICE));
    const size_t *size = kernel->signature.required_size;
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ANSWER(size_t, function_most_threads(the_context, kernel->function));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return ANSWER(size_t, size[0], size[1], size[2]);
    case CL_KERNEL_LOCAL_MEM_SIZE: return ANSWER(cl_ulong, kernel_place_locals(kernel));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return ANSWER(size_t, WARP_SIZE);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return ANSWER(cl_ulong, kernel->function->kernel->local_bytes);
    default: return CL_INVALID_VALUE;
    }
}
