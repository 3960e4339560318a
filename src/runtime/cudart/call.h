// What every call of the CUDA APIs goes through, and what their implementations share.
#pragma once

#include "runtime/capture.h"
#include "runtime/cudart/abi.h"
#include "runtime/cudart/abi_textures.h"
#include "runtime/cudart/table.h"
#include "runtime/memory.h"
#include "runtime/process.h"

// Each includes those before it.
enum call_need {
    CALL_NEEDS_TURN,
    CALL_NEEDS_DEVICE, // the context, even a faulted one; in the driver API, that cuInit was called
    CALL_NEEDS_HEALTH, // no sticky error; in the driver API, a current context
    CALL_NEEDS_FREEDOM, // no capture that forbids calls which might wait for the GPU
};

enum { VERSION_ANY, VERSION_DRIVER };

#define DEVICE_UUID "Warpmill GPU 000" // 16 bytes

// A context as the driver API knows them. All stand for the one in process.h.
struct driver_context {
    unsigned flags;
    unsigned retained;
    bool active, used_by_runtime;
    struct lookup allocations; // the id of the last that it made at each address
};

struct api_thread {
    // The call in progress.
    const char *name;
    int version; // the toolkit's major version, if the function's row asks for it
    bool per_thread;

    enum status last_error;
    enum capture_mode capture_mode;
    struct driver_context *current;
};

extern _Thread_local struct api_thread this_thread;
extern struct driver_context primary_context;
extern bool driver_initialised;

struct entry_point {
    const char *name;
    int version;
    void *address;
};

extern const struct entry_point runtime_entry_points[], driver_entry_points[];

enum status call_enter(const char *name, int version, bool per_thread, enum call_need need);
enum status call_leave(enum status status);
// Both tell the user, once, and return "not supported". The second is for part of a function's job.
enum status call_unsupported(const char *name);
enum status call_lacks(const char *feature);

// Stores a result for the caller, if it gave somewhere to put it.
#define GIVE(pointer, value) \
    ({ \
        __typeof__(pointer) given_place = (pointer); \
        given_place ? (*given_place = (value), STATUS_SUCCESS) : STATUS_INVALID_VALUE; \
    })
#define GIVE_IF_WANTED(pointer, value) ((void)GIVE(pointer, value))

static inline enum status check_device(int device) {
    return device ? STATUS_INVALID_DEVICE : STATUS_SUCCESS;
}

static inline enum status check_handle(const void *handle, const struct object_kind *kind) {
    return context_tracks(the_context, handle, kind) ? STATUS_SUCCESS
                                                     : STATUS_INVALID_RESOURCE_HANDLE;
}

static inline enum status require(bool condition) {
    return condition ? STATUS_SUCCESS : STATUS_INVALID_VALUE;
}

// redirect.c. The first library that has been loaded with a runtime that we cannot redirect, or
// NULL.
extern const char *stripped_library;
#define STRIPPED_MESSAGE \
    "has a static CUDA runtime and is stripped, so its calls cannot be found. Link it with 'nvcc " \
    "-cudart shared', or do not strip it"

// errors.c. NULL if the driver API has no such code.
const char *driver_error_name(int code);

// streams.c. A handle may also stand for the default stream or the thread's own.
enum status find_stream(void *handle, struct stream **stream);
// The launch attributes of streams and nodes that are only kept, to be given back.
enum status hint_get(const struct lookup *hints, int id, union abi_launch_value *value);
enum status hint_set(struct lookup *hints, int id, const union abi_launch_value *value);

// registration.c. `entry` is a kernel's host stub or a handle of it; the function is prepared.
extern const struct object_kind function_kind;
enum status find_function(const void *entry, struct function **function);
// The device address of `bytes` at `offset` in the variable that `symbol` stands for.
enum status find_symbol_range(const void *symbol, size_t offset, size_t bytes, void **address);

// copies.c. What the program describes, as an operation that is yet to be checked.
enum status describe_copy(struct operation *operation, void *to, const void *from, size_t bytes,
                          int direction);
enum status describe_copy_3d(struct operation *operation, const struct abi_copy_3d *given);
// The same, but that x counts bytes in an array too, where the runtime API counts texels.
enum status describe_byte_copy_3d(struct operation *operation, const struct abi_copy_3d *copy);
enum status describe_copy_to_symbol(struct operation *operation, const void *symbol,
                                    const void *from, size_t bytes, size_t offset, int direction);
enum status describe_copy_from_symbol(struct operation *operation, void *to, const void *symbol,
                                      size_t bytes, size_t offset, int direction);
enum status describe_fill(struct operation *operation, const struct abi_fill_node *fill);
// On stream 0, and on the given stream as an asynchronous call would.
enum status submit_transfer(struct operation operation);
enum status submit_transfer_async(struct operation operation, void *stream);

// Defines api_NAME and api_NAME_async, which takes a stream too, given a describe_ function.
#define TRANSFER_CALLS(name, describe, ...) \
    enum status api_##name(PARAMETERS(__VA_ARGS__)) { \
        struct operation operation = EMPTY_OPERATION; \
        RETURN_IF_FAILED(describe(&operation, ARGUMENTS(__VA_ARGS__))); \
        return submit_transfer(operation); \
    } \
    enum status api_##name##_async(PARAMETERS(__VA_ARGS__), void *stream) { \
        struct operation operation = EMPTY_OPERATION; \
        RETURN_IF_FAILED(describe(&operation, ARGUMENTS(__VA_ARGS__))); \
        return submit_transfer_async(operation, stream); \
    }

// launch.c. The operation is checked.
enum status describe_kernel(struct operation *operation, const struct abi_kernel_node *kernel);
enum status launch_with(const struct abi_launch_config *config, const void *entry, void **arguments,
                        void **extra);
// Sets what a launch attribute means for the call, if anything.
enum status apply_launch_attribute(struct kernel_call *call, int id,
                                   const union abi_launch_value *value);

// graphs.c and nodes.c. Where an operation goes: into a new node of `graph`; or else in place of
// the operation of `node`, or of its clone in `executable` if that is set.
struct destination {
    void **added;
    struct graph *graph;
    struct node *const *dependencies;
    size_t dependency_count;
    struct graph *executable;
    struct node *node;
};

// Checks the operation, and takes it over even on failure.
enum status place_operation(struct destination destination, struct operation operation);
enum status check_graph(const struct graph *graph);
enum status check_node(const struct node *node, enum operation_kind kind);
enum status check_dependencies(const struct graph *graph, struct node *const *dependencies,
                               size_t count);
enum status find_executable_node(struct graph *executable, const struct node *original,
                                 struct node **node);

// Defines api_add_NAME_node, api_set_NAME_node and api_update_NAME_node, given a describe_
// function.
#define NODE_CALLS(name, describe, ...) \
    static enum status place_##name(struct destination destination, PARAMETERS(__VA_ARGS__)) { \
        struct operation operation = EMPTY_OPERATION; \
        RETURN_IF_FAILED(describe(&operation, ARGUMENTS(__VA_ARGS__))); \
        return place_operation(destination, operation); \
    } \
    enum status api_add_##name##_node(void **added, struct graph *graph, \
                                      struct node *const *dependencies, size_t count, \
                                      PARAMETERS(__VA_ARGS__)) { \
        return place_##name((struct destination){added, graph, dependencies, count, NULL, NULL}, \
                            ARGUMENTS(__VA_ARGS__)); \
    } \
    enum status api_update_##name##_node(struct graph *executable, struct node *node, \
                                         PARAMETERS(__VA_ARGS__)) { \
        return place_##name((struct destination){.executable = executable, .node = node}, \
                            ARGUMENTS(__VA_ARGS__)); \
    } \
    enum status api_set_##name##_node(struct node *node, PARAMETERS(__VA_ARGS__)); \
    enum status api_set_##name##_node(struct node *node, PARAMETERS(__VA_ARGS__)) { \
        return api_update_##name##_node(NULL, node, ARGUMENTS(__VA_ARGS__)); \
    }

// references.c. Gives the module's texture and surface references what they are bound to now.
enum status apply_references(struct module *module);

// memory.c. The allocation that starts at `pointer`, if the program may free it as device memory.
struct allocation *find_freeable(const void *pointer);

#define API_TABLE "runtime/cudart/api.def"
#include "runtime/cudart/prototypes.h"
