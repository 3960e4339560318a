// Buffers, events, programs and launches, with their error codes.
#include "opencl_test.h"

#include <pthread.h>
#include <unistd.h>

static cl_program program;

static void test_buffers(void) {
    int data[512], back[512];
    for (int index = 0; index < 512; index++)
        data[index] = index;
    cl_mem whole = buffer_of(sizeof data, data), other = buffer_of(sizeof data, NULL);
    cl_buffer_region region = {1024, 16};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    OK(clEnqueueNDRangeKernel(queue, kernel_on(program, "add_two", part), 1, NULL, SIZES(4), NULL,
                              NO_EVENTS));
    OK(clReleaseMemObject(part));
    OK(clEnqueueFillBuffer(queue, other, data + 4, 32, 0, sizeof data, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, whole, other, 1020, 0, 24, NO_EVENTS));
    READ(other, back);
    OK(memcmp(back, (int[]){255, 258, 259, 260, 261, 260, 10, 11, 4}, 9 * sizeof(int)));

    OK(clEnqueueCopyBufferRect(queue, whole, other, SIZES(4, 1, 1), SIZES(0, 0, 0), SIZES(8, 2, 2),
                               16, 64, 0, 0, NO_EVENTS));
    OK(clEnqueueWriteBufferRect(queue, other, CL_FALSE, SIZES(4, 0, 0), SIZES(0, 1, 0),
                                SIZES(4, 2, 1), 8, 0, 400, 0, data, NO_EVENTS));
    OK(clEnqueueReadBufferRect(queue, other, CL_TRUE, SIZES(0, 0, 0), SIZES(0, 0, 0),
                               SIZES(8, 4, 1), 0, 0, 0, 0, back, NO_EVENTS));
    OK(memcmp(back, (int[]){21, 100, 25, 200, 37, 38, 41, 42}, 8 * sizeof(int)));
    OK(clEnqueueCopyBufferRect(queue, whole, whole, SIZES(0, 0, 0), SIZES(8, 0, 0), SIZES(8, 4, 1),
                               16, 0, 16, 0, NO_EVENTS));

    SAME(clEnqueueCopyBuffer(queue, whole, whole, 0, 4, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    SAME(clEnqueueReadBuffer(queue, whole, CL_TRUE, 4, sizeof back, back, NO_EVENTS),
         CL_INVALID_VALUE);
    SAME(clEnqueueReadBuffer(queue, (cl_mem)queue, CL_TRUE, 0, 4, back, NO_EVENTS),
         CL_INVALID_MEM_OBJECT);
    SAME(clEnqueueFillBuffer(queue, other, data, 3, 0, 6, NO_EVENTS), CL_INVALID_VALUE);
    FAILS(buffer_of(0, NULL), CL_INVALID_BUFFER_SIZE);
    FAILS(clCreateBuffer(context, 0, 4, data, &error), CL_INVALID_HOST_PTR);
    region.origin = 4;
    FAILS(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error),
          CL_MISALIGNED_SUB_BUFFER_OFFSET);
    cl_mem closed = clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, NULL, &error);
    SAME(clEnqueueReadBuffer(queue, closed, CL_TRUE, 0, 4, back, NO_EVENTS), CL_INVALID_OPERATION);
}

static void note_destruction(cl_mem memory, void *count) {
    (void)memory;
    ++*(int *)count;
}

static void test_mapping(cl_mem_flags flags) {
    int own[4] = {0}, destroyed = 0;
    cl_mem buffer = clCreateBuffer(context, flags, sizeof own,
                                   flags & CL_MEM_USE_HOST_PTR ? own : NULL, &error);
    int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 4, 8,
                                     NO_EVENTS, &error);
    SAME(mapped == own + 1, flags == CL_MEM_USE_HOST_PTR);
    SAME(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    mapped[1] = 41;
    SAME(clEnqueueUnmapMemObject(queue, buffer, mapped + 1, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    OK(clEnqueueNDRangeKernel(queue, kernel_on(program, "add_one", buffer), 1, NULL, SIZES(4), NULL,
                              NO_EVENTS));
    mapped =
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizeof own, NO_EVENTS, &error);
    SAME(mapped[2], 42);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, &destroyed));
    OK(clReleaseMemObject(buffer));
    OK(clFinish(queue));
    SAME(destroyed, 1);
}

static void test_ranges(void) {
    cl_ulong out[6 * 7];
    cl_mem buffer = buffer_of(sizeof out, NULL);
    cl_kernel kernel = kernel_on(program, "places", buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, SIZES((1UL << 32) - 2, 3), SIZES(6, 7), NULL,
                              NO_EVENTS));
    READ(buffer, out);
    for (int y = 0; y < 7; y++)
        for (int x = 0; x < 6; x++)
            SAME(out[6 * y + x], (1UL << 32) - 2 + x + 100 * (3 + y) + 20001);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, SIZES(1, 1, 1, 1), NULL, NO_EVENTS),
         CL_INVALID_WORK_DIMENSION);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(6), SIZES(4), NO_EVENTS),
         CL_INVALID_WORK_GROUP_SIZE);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(64, 64), SIZES(64, 64), NO_EVENTS),
         CL_INVALID_WORK_GROUP_SIZE);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(0), NULL, NO_EVENTS),
         CL_INVALID_GLOBAL_WORK_SIZE);
    int count = 0;
    cl_mem counter = buffer_of(sizeof count, &count);
    OK(clEnqueueNDRangeKernel(queue, kernel_on(program, "last_row", counter), 2, NULL,
                              SIZES(1, 65537), SIZES(1, 1), NO_EVENTS));
    READ(counter, count);
    SAME(count, 65536);
    SAME(clEnqueueTask(queue, kernel, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
}

static void test_arguments(void) {
    double out[4];
    struct {
        cl_char tag;
        cl_double weight;
    } record = {7, 0.25};
    cl_float3 vector = {{1, 2, 1000}};
    cl_short small = -5;
    cl_mem buffer = buffer_of(sizeof out, NULL), given = buffer_of(16, (int[]){100, 200, 300, 400});
    cl_kernel kernel = kernel_on(program, "arguments", buffer);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(4), NO_EVENTS),
         CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(kernel, 1, 7, NULL));
    OK(clSetKernelArg(kernel, 2, 4 * sizeof(cl_double4), NULL));
    SET(kernel, 3, given);
    SET(kernel, 4, record);
    SET(kernel, 5, vector);
    SET(kernel, 6, small);
    OK(clSetKernelArg(kernel, 7, sizeof(cl_mem), NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(4), NO_EVENTS));
    READ(buffer, out);
    for (int i = 0; i < 4; i++)
        SAME(out[i], 3.25 * (3 - i) + 100 * (i + 1) + 10 * (i % 3 + 1) + 7 + 1000 - 5 + 1);

    char name[16];
    OK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
    OK(strcmp(name, "double4*"));
    SAME(INFO(cl_uint, clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
         CL_KERNEL_ARG_ADDRESS_CONSTANT);
    SAME(INFO(cl_ulong, clGetKernelArgInfo, kernel, 7, CL_KERNEL_ARG_TYPE_QUALIFIER),
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    SAME(clSetKernelArg(kernel, 8, 4, out), CL_INVALID_ARG_INDEX);
    SAME(clSetKernelArg(kernel, 6, 4, out), CL_INVALID_ARG_SIZE);
    SAME(clSetKernelArg(kernel, 1, 4, out), CL_INVALID_ARG_VALUE);
    SAME(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    SAME(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(2), NO_EVENTS),
         CL_INVALID_WORK_GROUP_SIZE);
    OK(clSetKernelArg(kernel, 1, 1 << 30, NULL));
    SAME(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(4), SIZES(4), NO_EVENTS),
         CL_OUT_OF_RESOURCES);
}

static void test_builtins(void) {
    cl_long counts[4] = {0};
    cl_mem buffer = buffer_of(sizeof counts, counts);
    OK(clEnqueueNDRangeKernel(queue, kernel_on(program, "counts", buffer), 1, NULL, SIZES(960),
                              NULL, NO_EVENTS));
    READ(buffer, counts);
    OK(memcmp(counts, (cl_long[]){960L << 32, 959, 7, 1920}, sizeof counts));

    float values[8] = {2};
    double expected[] = {exp(2), log(2), sin(2), 8, pow(2, 2.5), tan(2), 5, 1};
    buffer = buffer_of(sizeof values, values);
    OK(clEnqueueTask(queue, kernel_on(program, "maths", buffer), NO_EVENTS));
    READ(buffer, values);
    for (int index = 0; index < 8; index++)
        NEAR(values[index], expected[index], 1e-5);

    int numbers[] = {-12, 99};
    buffer = buffer_of(sizeof numbers, numbers);
    OK(clEnqueueTask(queue, kernel_on(program, "say", buffer), NO_EVENTS));
    READ(buffer, numbers);
    SAME(numbers[1], 0);
}

#define STATUS(event) INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)

static void note_status(cl_event event, cl_int status, void *seen) {
    SAME(STATUS(event), status);
    *(cl_int *)seen = status;
}

static void *open_gate(void *gate) {
    usleep(20000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

static void test_events(void) {
    int value = 0;
    cl_int seen = 1;
    cl_mem buffer = buffer_of(sizeof value, &value);
    cl_kernel kernel = kernel_on(program, "add_one", buffer);
    cl_command_queue loose =
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &error);
    cl_event gate = clCreateUserEvent(context, &error), gated, ungated, timed;
    OK(clEnqueueTask(loose, kernel, 1, &gate, &gated));
    OK(clEnqueueTask(loose, kernel, 0, NULL, &ungated));
    while (STATUS(ungated) != CL_COMPLETE)
        continue;
    READ(buffer, value);
    SAME(value, 1);
    SAME(STATUS(gated) > CL_RUNNING, 1);
    OK(clEnqueueBarrier(loose));
    OK(clEnqueueTask(loose, kernel, NO_EVENTS));
    pthread_t thread;
    pthread_create(&thread, NULL, open_gate, gate);
    OK(clFinish(loose));
    pthread_join(thread, NULL);
    SAME(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    SAME(clGetEventProfilingInfo(gated, CL_PROFILING_COMMAND_END, 0, NULL, NULL),
         CL_PROFILING_INFO_NOT_AVAILABLE);

    OK(clEnqueueTask(queue, kernel, 1, &gated, &timed));
    OK(clSetEventCallback(timed, CL_COMPLETE, note_status, &seen));
    OK(clFlush(queue));
    SAME(seen, CL_COMPLETE);
    cl_ulong times[4];
    for (int moment = 0; moment < 4; moment++)
        times[moment] =
            INFO(cl_ulong, clGetEventProfilingInfo, timed, CL_PROFILING_COMMAND_QUEUED + moment);
    SAME(times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3], 1);

    gate = clCreateUserEvent(context, &error);
    OK(clEnqueueTask(queue, kernel, 1, &gate, &gated));
    OK(clSetUserEventStatus(gate, -1));
    SAME(clWaitForEvents(1, &gated), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    READ(buffer, value);
    SAME(value, 4);
    // The process must still end.
    gate = clCreateUserEvent(context, &error);
    OK(clEnqueueTask(loose, kernel, 1, &gate, NULL));
}

static int run_on(cl_program runnable, const char *name, int value) {
    cl_mem buffer = buffer_of(sizeof value, &value);
    OK(clEnqueueTask(queue, kernel_on(runnable, name, buffer), NO_EVENTS));
    READ(buffer, value);
    return value;
}

static cl_program from_binary(const char *bytes, size_t count) {
    return clCreateProgramWithBinary(context, 1, &device, &count, (const unsigned char **)&bytes,
                                     NULL, &error);
}

static cl_program reloaded(cl_program saved) {
    size_t bytes = INFO(size_t, clGetProgramInfo, saved, CL_PROGRAM_BINARY_SIZES);
    char *binary = malloc(bytes);
    OK(clGetProgramInfo(saved, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded = from_binary(binary, bytes);
    free(binary);
    return loaded;
}

static cl_program linked(const char *options, cl_uint count, const cl_program *parts) {
    return clLinkProgram(context, 0, NULL, options, count, parts, NULL, NULL, &error);
}

static void test_programs(void) {
    SAME(run_on(built(reloaded(program), NULL), "add_two", 5), 7);
    SAME(clBuildProgram(reloaded(program), 0, NULL, "-o out", NULL, NULL),
         CL_INVALID_BUILD_OPTIONS);
    const char *ptx = ".version 6.0\n.target sm_70\n.address_size 64\n"
                      ".entry set(.param .u64 .ptr .global .align 4 p) { .reg .b64 a;"
                      "ld.param.u64 a, [p]; st.global.u32 [a], 9; ret; }";
    SAME(run_on(built(from_binary(ptx, strlen(ptx)), NULL), "set", 0), 9);
    FAILS(from_binary("\177ELF", 4), CL_INVALID_BINARY);

    cl_program headers[] = {from_source("int twice(int);"), from_source("#error the first counts")};
    cl_program parts[] = {
        from_source(
            "#include \"lib/twice.h\"\n__kernel void k(__global int *v) { *v = twice(*v); }"),
        from_source("int twice(int x) { return 2 * x; }")};
    OK(clCompileProgram(parts[0], 0, NULL, NULL, 2, headers,
                        (const char *[]){"lib/twice.h", "lib/twice.h"}, NULL, NULL));
    OK(clCompileProgram(parts[1], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    FAILS(clCreateKernel(parts[0], "k", &error), CL_INVALID_PROGRAM_EXECUTABLE);
    FAILS(linked(NULL, 1, parts), CL_LINK_PROGRAM_FAILURE);
    SAME(clBuildProgram(reloaded(parts[0]), 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    FAILS(linked("-create-libary", 2, parts), CL_INVALID_LINKER_OPTIONS);
    parts[0] = linked("-create-library -enable-link-options", 1, parts);
    SAME(run_on(linked("-cl-fast-relaxed-math -I to-create-library", 2, parts), "k", 21), 42);

    FAILS(clCreateKernel(program, "absent", &error), CL_INVALID_KERNEL_NAME);
    SAME(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    cl_kernel kernels[8];
    cl_uint count;
    OK(clCreateKernelsInProgram(program, 8, kernels, &count));
    SAME(count, 8);
}

int main(void) {
    open_device();
    program = built(from_source("#include \"opencl_api.cl\""), "-cl-kernel-arg-info");
    test_buffers();
    test_mapping(CL_MEM_READ_WRITE);
    test_mapping(CL_MEM_USE_HOST_PTR);
    test_mapping(CL_MEM_ALLOC_HOST_PTR);
    test_ranges();
    test_arguments();
    test_builtins();
    test_programs();
    test_events();
    return failures != 0;
}
