// One launch that prints what only OpenCL says of it: its dimensions and its offset.
#include "opencl_test.h"

static const char source[] = "__kernel void k(__global int *unused, volatile __local uint *given) {"
                             "    volatile __local uint own[2];"
                             "    own[1] = get_global_id(0), *given = get_global_id(1);"
                             "    printf(\"%u %u %u\\n\", get_work_dim(), own[1], *given);"
                             "}";

int main(void) {
    open_device();
    cl_kernel kernel = kernel_on(built(from_source(source), ""), "k", buffer_of(4, NULL));
    OK(clSetKernelArg(kernel, 1, sizeof(cl_uint), NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, SIZES(5, 7), SIZES(1, 1), NULL, NO_EVENTS));
    OK(clFinish(queue));
    return failures != 0;
}
