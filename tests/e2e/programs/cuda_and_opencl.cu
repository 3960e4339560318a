// nvcc: -lOpenCL
// One launch through each API, in the order of the arguments. The OpenCL kernel is given as PTX.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cstring>

extern "C" __global__ void from_cuda() {}

static int run_opencl() {
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.entry from_opencl() { ret; }";
    const unsigned char *binary = (const unsigned char *)ptx;
    size_t bytes = strlen(ptx), items = 1;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &bytes, &binary, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "from_opencl", nullptr);
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr);
}

int main(int count, char **arguments) {
    for (int index = 1; index < count; index++) {
        if (!strcmp(arguments[index], "cuda"))
            from_cuda<<<1, 1>>>();
        else if (run_opencl())
            return 1;
    }
}
