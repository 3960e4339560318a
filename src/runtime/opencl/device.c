// The platform and its one device. Listing or describing them starts nothing, since a loader does
// so unasked, as does hwloc within any MPI program.
#include "base/version.h"
#include "runtime/attributes.h"
#include "runtime/opencl/commands.h"
#include "runtime/opencl/compiler.h"

enum {
    IEEE_754 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
               CL_FP_ROUND_TO_INF | CL_FP_FMA,
    DEVICE_TYPES = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM,
};

static struct platform the_platform = {dispatch_table};
struct device the_device = {dispatch_table};

cl_int check_platform(cl_platform_id platform) {
    return require(!platform || platform == &the_platform, CL_INVALID_PLATFORM);
}

// The compiler is a program of its own, so none is ever loaded.
cl_int unload_compiler(void) {
    return CL_SUCCESS;
}

cl_int check_device(cl_device_id device) {
    return require(device == &the_device, CL_INVALID_DEVICE);
}

cl_int check_devices(cl_uint count, const cl_device_id *devices) {
    RETURN_IF_ERROR(require(!count == !devices, CL_INVALID_VALUE));
    for (cl_uint index = 0; index < count; index++)
        RETURN_IF_ERROR(check_device(devices[index]));
    return CL_SUCCESS;
}

// A list of `item` alone, or an empty one if it is NULL.
static cl_int give_list(void *item, cl_uint room, void **list, cl_uint *count) {
    RETURN_IF_ERROR(require(list ? room : count != NULL, CL_INVALID_VALUE));
    if (list && item)
        *list = item;
    if (count)
        *count = item != NULL;
    return require(item, CL_DEVICE_NOT_FOUND);
}

cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    return give_list(&the_platform, room, (void **)platforms, count);
}

cl_int list_devices(cl_platform_id platform, cl_bitfield type, cl_uint room, cl_device_id *devices,
                    cl_uint *count) {
    RETURN_IF_ERROR(check_platform(platform));
    RETURN_IF_ERROR(require(type & DEVICE_TYPES, CL_INVALID_DEVICE_TYPE));
    bool wanted = type & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU);
    return give_list(wanted ? &the_device : NULL, room, (void **)devices, count);
}

cl_int platform_info(cl_platform_id platform, cl_uint name, size_t room, void *value,
                     size_t *size) {
    RETURN_IF_ERROR(check_platform(platform));
    struct answer answer = {room, value, size};
    switch (name) {
    case CL_PLATFORM_PROFILE: return answer_text(answer, "FULL_PROFILE");
    case CL_PLATFORM_VERSION: return answer_text(answer, "OpenCL 1.2 Warpmill " WARPMILL_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return answer_text(answer, "Warpmill");
    case CL_PLATFORM_EXTENSIONS: return answer_text(answer, "cl_khr_icd " DEVICE_EXTENSIONS);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer_text(answer, "WARPMILL");
    default: return CL_INVALID_VALUE;
    }
}

cl_int device_info(cl_device_id device, cl_uint name, size_t room, void *value, size_t *size) {
    RETURN_IF_ERROR(check_device(device));
    struct answer answer = {room, value, size};
    const struct config *config = process_config();
#define AS_IN_CUDA(attribute) attribute_value(config, ATTRIBUTE_##attribute)
#define TEXT(row, value) \
    if (name == row) \
        return answer_text(answer, value);
#define NUMBER(row, ...) \
    if (name == row) \
        return ANSWER(__VA_ARGS__);
#include "runtime/opencl/device.def"
    return CL_INVALID_VALUE;
}

// The device lists no way to partition it, so any that is asked for is invalid.
cl_int partition_device(cl_device_id device, const intptr_t *properties, cl_uint room,
                        cl_device_id *devices, cl_uint *count) {
    (void)device, (void)properties, (void)room, (void)devices, (void)count;
    return CL_INVALID_VALUE;
}
