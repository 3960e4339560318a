// Loads on the pipes. Each thread keeps eight chains going on random operands.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

constexpr int CHAINS = 8;

// What the operands are. Counts are as small as the indices and sizes that programs work on.
struct Floats {
    using Type = float;
    __device__ static float from(float random) { return random; }
};
struct Doubles {
    using Type = double;
    __device__ static double from(float random) { return random * 0.7853981633974483; }
};
struct Halves {
    using Type = __half2;
    __device__ static __half2 from(float random) { return __floats2half2_rn(random, 0.5f - random); }
};
struct Words {
    using Type = unsigned;
    __device__ static unsigned from(float random) { return __float_as_uint(random) * 0x9e3779b1u | 1; }
};
struct Counts {
    using Type = unsigned;
    __device__ static unsigned from(float random) { return Words::from(random) >> 22; }
};

// No step may settle on a value, or let the compiler sum its repeats.
#define STEP(Name, Operands, expression) \
    struct Name : Operands { \
        __device__ static Type step(Type x, Type y, Type z) { return expression; } \
    };
STEP(FloatAdd, Floats, y - x)
STEP(FloatSquare, Floats, fmaf(x, x, -1.9f))
STEP(FloatFma, Floats, fmaf(x, y, z))
STEP(FloatMultiply, Floats, __int_as_float(__float_as_int(x * y) | 0x3f000000))
STEP(FloatSelect, Floats, x > z ? y : x + 0.37f)
STEP(FloatDivide, Floats, y / (x + 3) + z)
STEP(FloatRoot, Floats, sqrtf(x + 2) * y)
STEP(Sine, Floats, __sinf(x + y))
STEP(Exponential, Floats, expf(x * 0.3f) * y)
STEP(Shuffle, Floats, __shfl_xor_sync(~0u, x, 5) * y + z)
STEP(HalfFma, Halves, __hfma2(x, y, z))
STEP(DoubleAdd, Doubles, y - x)
STEP(DoubleFma, Doubles, fma(x, y, z))
STEP(DoubleSum, Doubles, __dsub_rn(y, x))
STEP(DoubleConvert, Floats, float(x * 0.7 + y))
STEP(DoubleDivide, Doubles, y / (x + 3) + z)
STEP(WordLogic, Words, (x ^ y) + z)
STEP(WordShift, Words, __funnelshift_l(x, y, 7) ^ x)
STEP(WordMultiply, Words, x * x + y)
STEP(WordCount, Words, __popc(x) + y)
STEP(CountAdd, Counts, ((x + y) & 1023) ^ z)
STEP(CountLeast, Counts, min(x ^ y, z))
STEP(CountMultiply, Counts, (x * y >> 10) + z)
STEP(CountDivide, Counts, (y * 64 + z) % (x + 3))
STEP(Mixed, Floats, fmaf(x, y, float((__float_as_int(x) >> 4) & 15) * 0.0625f))
#undef STEP

// Keeps a result alive without the traffic of storing it.
template <typename T> __device__ void keep(float *data, T value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    if (bits == ~__float_as_uint(data[0]))
        *(T *)data = value;
}

// Only a warp's first `lanes` lanes work.
template <typename Step> __global__ void arithmetic(float *data, unsigned, int lanes, int rounds) {
    if (threadIdx.x % 32 >= lanes)
        return;
    typename Step::Type x[CHAINS], y[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++) {
        x[chain] = Step::from(data[chain * 1024 + threadIdx.x]);
        y[chain] = Step::from(data[(CHAINS + chain) * 1024 + threadIdx.x]);
    }
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int turn = 0; turn < 4; turn++)
#pragma unroll
            for (int chain = 0; chain < CHAINS; chain++)
                x[chain] = Step::step(x[chain], y[(chain + turn) % CHAINS],
                                      y[(chain + 2 * turn + 3) % CHAINS]);
    for (int chain = 0; chain < CHAINS; chain++)
        keep(data, x[chain]);
}

// Products that share their factors, which the operand reuse cache can then supply.
__global__ void outer_product(float *data, unsigned, int, int rounds) {
    float left[4], right[CHAINS], sums[4][CHAINS] = {};
    for (int chain = 0; chain < CHAINS; chain++) {
        left[chain % 4] = data[chain % 4 * 1024 + threadIdx.x];
        right[chain] = data[(CHAINS + chain) * 1024 + threadIdx.x];
    }
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        for (int row = 0; row < 4; row++)
            for (int column = 0; column < CHAINS; column++)
                sums[row][column] += left[row] * right[column];
    for (auto &row : sums)
        for (float sum : row)
            keep(data, sum);
}

// One chain, so that a warp mostly waits. It is `length` steps of straight code.
template <typename Step, int length>
__global__ void serial(float *data, unsigned, int, int rounds) {
    auto x = Step::from(data[threadIdx.x]), y = Step::from(data[1024 + threadIdx.x]),
         z = Step::from(data[2048 + threadIdx.x]);
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int turn = 0; turn < length; turn++)
            x = turn % 2 ? Step::step(x, y, z) : Step::step(x, z, y);
    keep(data, x);
}

__global__ void barriers(float *, unsigned, int, int rounds) {
#pragma unroll 8
    for (int round = 0; round < 8 * rounds; round++)
        __syncthreads();
}

__global__ void tensor(float *data, unsigned, int, int rounds) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a[2];
    fragment<matrix_b, 16, 16, 16, half, col_major> b[2];
    fragment<accumulator, 16, 16, 16, float> sums[4];
    for (int index = 0; index < 2 * a[0].num_elements; index++) {
        a[index % 2].x[index / 2] = data[index * 1024 + threadIdx.x];
        b[index % 2].x[index / 2] = data[(index + 32) * 1024 + threadIdx.x];
    }
    for (auto &sum : sums)
        fill_fragment(sum, 0);
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        for (int tile = 0; tile < 4; tile++)
            mma_sync(sums[tile], a[tile % 2], b[tile / 2], sums[tile]);
    for (auto &sum : sums)
        for (float element : sum.x)
            keep(data, element);
}

// A short loop whose lanes part at random.
__global__ void branches(float *data, unsigned, int, int rounds) {
    float x = data[threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll 1
        for (int trip = __float_as_int(x) >> 8 & 3; trip >= 0; trip--)
            x = fmaf(x, x, -1.9f);
    keep(data, x);
}

__global__ void nap(float *, unsigned, int, int rounds) {
    for (int round = 0; round < rounds; round++)
        __nanosleep(1000);
}
