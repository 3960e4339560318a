// Images of each type, and samplers.
#include "opencl_test.h"

static cl_program program;

static cl_mem image_of(cl_image_format format, cl_image_desc description, void *content) {
    return clCreateImage(context, content ? CL_MEM_COPY_HOST_PTR : 0, &format, &description,
                         content, &error);
}

static void test_sampling(void) {
    float texels[2][5] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, out[9];
    cl_mem image =
        clCreateImage2D(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                        &(cl_image_format){CL_R, CL_FLOAT}, 4, 2, sizeof texels[0], texels, &error);
    cl_mem buffer = buffer_of(sizeof out, NULL);
    cl_sampler repeat =
        clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &error);
    cl_kernel kernel = kernel_on(program, "flat", buffer);
    SET(kernel, 1, image);
    SET(kernel, 2, repeat);
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    READ(buffer, out);
    for (int index = 0; index < 9; index++)
        SAME(out[index], ((float[]){7, 3.5f, 4, 6, 0, 4, 1, 42, 1}[index]));
    SAME(clSetKernelArg(kernel, 1, sizeof buffer, &buffer), CL_INVALID_MEM_OBJECT);
    SAME(clSetKernelArg(kernel, 2, sizeof buffer, &buffer), CL_INVALID_SAMPLER);
}

static void test_transfers(void) {
    cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D, 3, 2};
    cl_mem image = image_of(format, description, NULL), copy = image_of(format, description, NULL);
    const size_t *start = SIZES(0, 0, 0), *all = SIZES(3, 2, 1), *one = SIZES(1, 1, 1);
    cl_uint out[6];
    cl_mem buffer = buffer_of(sizeof out, NULL);
    OK(clEnqueueFillImage(queue, image, (float[]){0, 0, 1, 0}, start, all, NO_EVENTS));
    OK(clEnqueueTask(queue, kernel_on(program, "paint", image), NO_EVENTS));
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, SIZES(1, 0, 0), one, 0, 0, &(cl_uint){5},
                           NO_EVENTS));
    OK(clEnqueueCopyImage(queue, image, copy, start, start, all, NO_EVENTS));
    size_t pitch;
    cl_uint *mapped = clEnqueueMapImage(queue, copy, CL_TRUE, CL_MAP_WRITE, SIZES(1, 0, 0),
                                        SIZES(1, 2, 1), &pitch, NULL, NO_EVENTS, &error);
    mapped[pitch / 4] = mapped[0] + 1;
    OK(clEnqueueUnmapMemObject(queue, copy, mapped, NO_EVENTS));
    OK(clEnqueueCopyImageToBuffer(queue, copy, buffer, start, all, 0, NO_EVENTS));
    OK(clEnqueueCopyBufferToImage(queue, buffer, image, 0, start, all, NO_EVENTS));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, start, all, 0, 0, out, NO_EVENTS));
    OK(memcmp(out, (cl_uint[]){255, 5, 255, 255, 6, 0xffff3300}, sizeof out));

    SAME(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(1, 0, 0), all, 0, 0, out, NO_EVENTS),
         CL_INVALID_VALUE);
    cl_mem other = image_of((cl_image_format){CL_R, CL_FLOAT}, description, NULL);
    SAME(clEnqueueCopyImage(queue, image, other, start, start, all, NO_EVENTS),
         CL_IMAGE_FORMAT_MISMATCH);
    FAILS(image_of((cl_image_format){CL_RGB, CL_UNORM_SHORT_565}, description, NULL),
          CL_IMAGE_FORMAT_NOT_SUPPORTED);
    cl_image_desc one_layer = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, 2, .image_array_size = 1,
                               .image_slice_pitch = 12};
    FAILS(image_of(format, one_layer, out), CL_INVALID_IMAGE_DESCRIPTOR);
    description.image_width = 1 << 30;
    FAILS(image_of(format, description, NULL), CL_INVALID_IMAGE_SIZE);
}

static void test_types(void) {
    static const cl_mem_object_type types[] = {
        CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
        CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D,        CL_MEM_OBJECT_IMAGE3D};
    int texels[24], out[6];
    for (int index = 0; index < 24; index++)
        texels[index] = 100 + index;
    cl_mem buffer = buffer_of(sizeof out, NULL), images[6];
    cl_kernel kernel = kernel_on(program, "others", buffer);
    for (int index = 0; index < 6; index++) {
        cl_mem base = index == 1 ? buffer_of(sizeof texels, texels) : NULL;
        images[index] = image_of((cl_image_format){CL_R, CL_SIGNED_INT32},
                                 (cl_image_desc){types[index], 4, 2, 3, 3, .buffer = base},
                                 base ? NULL : texels);
        SET(kernel, index + 1, images[index]);
    }
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    READ(buffer, out);
    for (int index = 0; index < 6; index++)
        SAME(out[index], ((int[]){103, 102, 109, 121, 111, 33}[index]));
    OK(clEnqueueReadImage(queue, images[5], CL_TRUE, SIZES(0, 1, 2), SIZES(2, 1, 1), 0, 0, out,
                          NO_EVENTS));
    OK(clEnqueueReadImage(queue, images[2], CL_TRUE, SIZES(3, 1, 0), SIZES(1, 2, 1), 0, 0, out + 2,
                          NO_EVENTS));
    OK(memcmp(out, (int[]){120, -7, 107, 111}, 4 * sizeof(int)));
}

int main(void) {
    open_device();
    program = built(from_source("#include \"opencl_images.cl\""), NULL);
    test_sampling();
    test_transfers();
    test_types();
    return failures != 0;
}
