// What the implementations of OpenCL's functions share: objects, answers, and their own prototypes.
#pragma once

#include "runtime/cudart/table.h"
#include "runtime/opencl/abi.h"
#include "runtime/process.h"

// Returns from the caller unless the call succeeds.
#define RETURN_IF_ERROR(call) \
    do { \
        cl_int error_code = (call); \
        if (error_code) \
            return error_code; \
    } while (0)

static inline cl_int require(bool condition, cl_int otherwise) {
    return condition ? CL_SUCCESS : otherwise;
}

// The loader calls through the table that every handle starts with.
extern void *dispatch_table[];

struct platform {
    void **dispatch;
};

struct device {
    void **dispatch;
};

extern struct device the_device;

// The start of every other handle's object. It lasts while the program or another object needs it.
struct object {
    void **dispatch;
    const struct object_type *type;
    cl_context context;
    cl_uint references, holds; // the program's, and other objects'
};

struct object_type {
    struct object_kind kind;
    cl_int invalid;               // the error for a handle that is not one of these
    void (*finish)(void *object); // lets go of what it owns; may be NULL
};

extern const struct object_type context_type, queue_type, event_type, memory_type, sampler_type,
    program_type, kernel_type;

// Zeroed, with one reference. It holds `context`, which is NULL for a context itself.
void *object_create(const struct object_type *type, size_t bytes, cl_context context);
cl_int object_check(const void *object, const struct object_type *type);
cl_int object_retain(void *object);
cl_int object_release(void *object);
void *object_hold(void *object); // returns it
void object_drop(void *object);  // which may be NULL

// One of the program's functions, to be called with `object`. One of the two is set.
struct callback {
    object_callback *plain;
    event_callback *with_status;
    void *object, *data;
    cl_int status;
    bool holds_object;
};

typedef ARRAY(struct callback) callback_array;

// Runs it as the current call ends, outside the context, so that it may call OpenCL itself.
void callback_defer(struct callback callback);

cl_int call_enter(void);
cl_int call_leave(cl_int result);

// Where a query's answer goes.
struct answer {
    size_t room;
    void *value;
    size_t *size;
};

cl_int answer_bytes(struct answer answer, const void *bytes, size_t count);
cl_int answer_text(struct answer answer, const char *text); // NULL reads as ""
#define ANSWER(type, ...) answer_bytes(answer, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

// An empty list stands for the one device.
cl_int check_devices(cl_uint count, const cl_device_id *devices);

enum { LARGEST_TYPE_BYTES = 128, SUB_BUFFER_ALIGNMENT = 512 };

#define DIRECT(slot, name, result, implementation, ...) result implementation(__VA_ARGS__);
#define CALL(slot, name, implementation, ...) cl_int implementation(__VA_ARGS__);
#define COUNT(...)
#define UNSUPPORTED(...)
#define QUERY(slot, name, implementation, ...) \
    cl_int implementation(__VA_ARGS__, cl_uint, struct answer);
#define CREATE(slot, name, implementation, ...) cl_int implementation(__VA_ARGS__, void **);
#define ENQUEUE(slot, name, type, implementation, ...) \
    cl_int implementation(struct command *__VA_OPT__(, ) __VA_ARGS__);
#define MAPPING ENQUEUE
#include "runtime/opencl/api.def"
#undef DIRECT
#undef CALL
#undef COUNT
#undef UNSUPPORTED
#undef QUERY
#undef CREATE
#undef ENQUEUE
#undef MAPPING
