#include "runtime/opencl/programs.h"

#include "runtime/opencl/compiler.h"
#include "runtime/opencl/options.h"
#include "runtime/opencl/signature.h"

static void replace(char **text, char *with) {
    free(*text);
    *text = with;
}

static void unload(cl_program program) {
    if (program->module)
        module_destroy(the_context, program->module);
    program->module = NULL;
}

static void destroy_program(void *object) {
    cl_program program = object;
    unload(program);
    free(program->source);
    free(program->ptx);
    free(program->options);
    free(program->log);
}

const struct object_type program_type = {.invalid = CL_INVALID_PROGRAM, .finish = destroy_program};

static cl_program new_program(cl_context context) {
    cl_program program = object_create(&program_type, sizeof *program, context);
    program->build_status = CL_BUILD_NONE;
    return program;
}

cl_int create_program(cl_context context, cl_uint count, const char **parts, const size_t *lengths,
                      void **made) {
    RETURN_IF_ERROR(require(count && parts, CL_INVALID_VALUE));
    for (cl_uint index = 0; index < count; index++)
        RETURN_IF_ERROR(require(parts[index], CL_INVALID_VALUE));
    ARRAY(char) text = {0};
    for (cl_uint index = 0; index < count; index++) {
        size_t length = lengths && lengths[index] ? strnlen(parts[index], lengths[index])
                                                  : strlen(parts[index]);
        ARRAY_RESERVE(text, text.count + length + 1);
        memcpy(text.items + text.count, parts[index], length);
        text.count += length;
    }
    ARRAY_PUSH(text, 0);
    cl_program program = *made = new_program(context);
    program->source = text.items;
    return CL_SUCCESS;
}

static void add_to_log(cl_program program, const char *message) {
    replace(&program->log, format_text("%serror: %s\n", program->log ? program->log : "", message));
}

static bool load(cl_program program) {
    struct error error;
    struct span text = {(const uint8_t *)program->ptx, strlen(program->ptx)};
    program->module = module_create(NULL);
    if (device_code_add(&program->module->code, text, &error) &&
        !module_load_code(the_context, program->module, &error))
        return true;
    unload(program);
    add_to_log(program, error.message);
    return false;
}

cl_int create_program_from_ptx(cl_context context, cl_uint count, const cl_device_id *devices,
                               const size_t *lengths, const char **binaries, cl_int *statuses,
                               void **made) {
    RETURN_IF_ERROR(require(count && lengths && binaries, CL_INVALID_VALUE));
    RETURN_IF_ERROR(check_devices(count, devices));
    cl_int result = require(lengths[0] && binaries[0], CL_INVALID_VALUE);
    if (!result && !memmem(binaries[0], strnlen(binaries[0], lengths[0]), ".version", 8))
        result = CL_INVALID_BINARY;
    for (cl_uint index = 0; statuses && index < count; index++)
        statuses[index] = result;
    RETURN_IF_ERROR(result);
    cl_program program = *made = new_program(context);
    program->ptx = memcpy(allocate(lengths[0] + 1, 1), binaries[0], lengths[0]);
    program->binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return CL_SUCCESS;
}

// The device lists no such kernels, so every name is invalid.
cl_int create_built_in_program(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *names, void **made) {
    (void)context, (void)names, (void)made;
    RETURN_IF_ERROR(check_devices(count, devices));
    return CL_INVALID_VALUE;
}

static cl_int begin_build(cl_program program, cl_uint count, const cl_device_id *devices,
                          const char *options, struct callback callback) {
    RETURN_IF_ERROR(check_devices(count, devices));
    RETURN_IF_ERROR(require(callback.plain || !callback.data, CL_INVALID_VALUE));
    RETURN_IF_ERROR(require(!program->kernel_count, CL_INVALID_OPERATION));
    unload(program);
    replace(&program->options, options ? copy_text(options) : NULL);
    replace(&program->log, NULL);
    callback.object = program;
    callback.holds_object = true;
    if (callback.plain)
        callback_defer(callback);
    return CL_SUCCESS;
}

static cl_int end_build(cl_program program, cl_int result, cl_uint binary_type) {
    program->build_status = result ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    program->binary_type = result ? CL_PROGRAM_BINARY_TYPE_NONE : binary_type;
    return result;
}

static cl_int compile_source(cl_program program, struct source source) {
    struct compilation compilation;
    source.text = program->source;
    source.options = program->options;
    source.with_lines = the_context->settings.lines_path;
    cl_int result = compile(&source, &compilation);
    replace(&program->ptx, compilation.ptx);
    replace(&program->log, compilation.log);
    return result;
}

// For a step that compiles nothing. The options only permit what it may do, and it does none of it.
static bool check_options(cl_program program, bool *is_library) {
    text_array arguments = {0};
    struct error error;
    bool valid = options_translate(program->options, &arguments, is_library, &error);
    text_array_free(&arguments);
    if (!valid)
        add_to_log(program, error.message);
    return valid;
}

static bool check_calls(cl_program program) {
    char *name = find_undefined_function(program->ptx);
    if (!name)
        return true;
    struct error error;
    fail(&error, "the function %s is called, but neither the program nor libclc defines it", name);
    add_to_log(program, error.message);
    free(name);
    return false;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                     const char *options, object_callback *callback, void *data) {
    RETURN_IF_ERROR(require(program->source || program->ptx, CL_INVALID_OPERATION));
    RETURN_IF_ERROR(begin_build(program, count, devices, options,
                                (struct callback){.plain = callback, .data = data}));
    cl_int result = program->source
                        ? compile_source(program, (struct source){0})
                        : require(check_options(program, NULL), CL_INVALID_BUILD_OPTIONS);
    // Another compiler's PTX may call functions of the device's own, such as malloc.
    bool foreign = !program->source && !has_signatures(program->ptx);
    if (!result && !((foreign || check_calls(program)) && load(program)))
        result = CL_BUILD_PROGRAM_FAILURE;
    return end_build(program, result, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                       const char *options, cl_uint header_count, const cl_program *headers,
                       const char **names, object_callback *callback, void *data) {
    RETURN_IF_ERROR(require(!header_count == !headers && !headers == !names, CL_INVALID_VALUE));
    for (cl_uint index = 0; index < header_count; index++) {
        RETURN_IF_ERROR(object_check(headers[index], &program_type));
        RETURN_IF_ERROR(require(headers[index]->source && names[index], CL_INVALID_VALUE));
    }
    RETURN_IF_ERROR(require(program->source, CL_INVALID_OPERATION));
    RETURN_IF_ERROR(begin_build(program, count, devices, options,
                                (struct callback){.plain = callback, .data = data}));
    const char **texts = allocate(header_count + 1, sizeof *texts);
    for (cl_uint index = 0; index < header_count; index++)
        texts[index] = headers[index]->source;
    cl_int result = compile_source(program, (struct source){.is_part = true,
                                                            .header_count = header_count,
                                                            .header_names = names,
                                                            .header_texts = texts});
    free(texts);
    if (result == CL_INVALID_BUILD_OPTIONS || result == CL_BUILD_PROGRAM_FAILURE)
        result = result == CL_BUILD_PROGRAM_FAILURE ? CL_COMPILE_PROGRAM_FAILURE
                                                    : CL_INVALID_COMPILER_OPTIONS;
    return end_build(program, result, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

static char *join_programs(cl_uint count, const cl_program *programs) {
    struct device_code code = {0};
    for (cl_uint index = 0; index < count; index++)
        ARRAY_PUSH(code.ptx, copy_text(programs[index]->ptx));
    char *joined = device_code_join(&code);
    device_code_free(&code);
    return joined;
}

cl_int link_programs(cl_context context, cl_uint count, const cl_device_id *devices,
                     const char *options, cl_uint input_count, const cl_program *inputs,
                     object_callback *callback, void *data, void **made) {
    RETURN_IF_ERROR(require(input_count && inputs, CL_INVALID_VALUE));
    for (cl_uint index = 0; index < input_count; index++) {
        RETURN_IF_ERROR(object_check(inputs[index], &program_type));
        RETURN_IF_ERROR(require(inputs[index]->ptx, CL_INVALID_OPERATION));
    }
    cl_program program = new_program(context);
    cl_int result = begin_build(program, count, devices, options,
                                (struct callback){.plain = callback, .data = data});
    if (result) {
        object_release(program);
        return result;
    }
    *made = program; // even on failure, for its log
    bool is_library = false;
    if (!check_options(program, &is_library))
        return end_build(program, CL_INVALID_LINKER_OPTIONS, CL_PROGRAM_BINARY_TYPE_NONE);
    program->ptx = join_programs(input_count, inputs);
    if (is_library)
        return end_build(program, CL_SUCCESS, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    return end_build(program,
                     require(check_calls(program) && load(program), CL_LINK_PROGRAM_FAILURE),
                     CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

static cl_int answer_kernel_names(const struct ptx_program *code, struct answer answer) {
    char *names = copy_text("");
    for (size_t index = 0; index < ptx_kernel_count(code); index++)
        replace(&names,
                format_text("%s%s%s", names, index ? ";" : "", ptx_kernel_name(code, index)));
    cl_int result = answer_text(answer, names);
    free(names);
    return result;
}

// The caller's array holds the place for each device's binary.
static cl_int answer_binaries(const char *ptx, struct answer answer) {
    char *place = answer.value && answer.room >= sizeof place ? *(char **)answer.value : NULL;
    if (place && ptx)
        strcpy(place, ptx);
    return ANSWER(char *, place);
}

cl_int program_info(cl_program program, cl_uint name, struct answer answer) {
    if (!program->module && (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return ANSWER(cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT: return ANSWER(cl_context, program->object.context);
    case CL_PROGRAM_NUM_DEVICES: return ANSWER(cl_uint, 1);
    case CL_PROGRAM_DEVICES: return ANSWER(cl_device_id, &the_device);
    case CL_PROGRAM_SOURCE: return answer_text(answer, program->source);
    case CL_PROGRAM_BINARY_SIZES:
        return ANSWER(size_t, program->ptx ? strlen(program->ptx) + 1 : 0);
    case CL_PROGRAM_BINARIES: return answer_binaries(program->ptx, answer);
    case CL_PROGRAM_NUM_KERNELS: return ANSWER(size_t, ptx_kernel_count(program->module->program));
    case CL_PROGRAM_KERNEL_NAMES: return answer_kernel_names(program->module->program, answer);
    default: return CL_INVALID_VALUE;
    }
}

cl_int build_info(cl_program program, cl_device_id device, cl_uint name, struct answer answer) {
    (void)device;
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return ANSWER(cl_int, program->build_status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer_text(answer, program->options);
    case CL_PROGRAM_BUILD_LOG: return answer_text(answer, program->log);
    case CL_PROGRAM_BINARY_TYPE: return ANSWER(cl_uint, program->binary_type);
    default: return CL_INVALID_VALUE;
    }
}
