// Loads on shared memory, the caches and DRAM. `mask` is one less than the floats in `data`.
#pragma once

#include "arithmetic.cuh"

constexpr unsigned TILE_FLOATS = 8192;

__device__ inline float total(float value) { return value; }
__device__ inline float total(float4 value) { return value.x + value.y + value.z + value.w; }

enum Access { READ, READ_L2, WRITE, COPY, ATOMIC };

// Neighbouring lanes are `stride` elements apart.
template <typename T, Access access>
__global__ void in_shared(float *data, unsigned, int stride, int rounds) {
    constexpr unsigned COUNT = TILE_FLOATS * sizeof(float) / sizeof(T), STEP = COUNT / 16;
    __shared__ T tile[COUNT];
    for (unsigned index = threadIdx.x; index < COUNT; index += blockDim.x)
        tile[index] = ((T *)data)[index];
    __syncthreads();
    float sum = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        T *from = &tile[(threadIdx.x * stride + round * 32) % (COUNT / 4)];
#pragma unroll
        for (int turn = 0; turn < 4; turn++)
            if (access == COPY)
                from[COUNT / 2 + turn * STEP] = from[turn * STEP];
            else
                sum += total(from[turn * STEP]);
        if (access == COPY)
            __syncthreads();
    }
    keep(data, sum + total(tile[COUNT - 1 - threadIdx.x]));
}

// The grid sweeps `data` over and over, four accesses to a round.
template <typename T, Access access>
__global__ void sweep(float *data, unsigned mask, int stride, int rounds) {
    T *items = (T *)data;
    mask /= sizeof(T) / sizeof(float);
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    T values[4];
    for (int turn = 0; turn < 4; turn++)
        values[turn] = items[(threadIdx.x + turn * 1024) & mask];
    float sum = 0;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int turn = 0; turn < 4; turn++, index += gridDim.x * blockDim.x + 32) {
            T *item = &items[index * stride & mask];
            if (access == WRITE)
                *item = values[turn];
            else if (access == ATOMIC)
                atomicAdd((float *)item, total(values[turn]));
            else
                sum += total(access == READ ? *item : __ldcg(item));
        }
    }
    keep(data, sum);
}

// A thread for each element, from one half of `data` to the other, with `work` multiply-adds.
__global__ void map(float *data, unsigned mask, int work, int) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    float x = data[index];
    for (int turn = 0; turn < work; turn++)
        x = fmaf(x, x, -1.9f);
    data[mask / 2 + 1 + index] = x;
}

// Each thread moves 16 bytes at a time from one half of `data` to the other.
__global__ void copy(float *data, unsigned mask, int, int rounds) {
    float4 *items = (float4 *)data;
    unsigned half = mask / 8, index = blockIdx.x * blockDim.x + threadIdx.x;
    for (int round = 0; round < rounds; round++, index += gridDim.x * blockDim.x)
        items[half + 1 + (index & half)] = items[index & half];
}

// Like map, with everything at once: several inputs, exchanges through shared memory, and `work`
// steps of arithmetic. The result is stored a byte at a time.
template <typename Step, int inputs, int exchanges>
__global__ void blend(float *data, unsigned mask, int work, int) {
    __shared__ typename Step::Type tile[1024];
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x, half = mask / 2;
    auto x = Step::from(data[index]), y = x, z = x;
    for (int input = 1; input < inputs; input++) {
        z = y;
        y = Step::from(data[index + input * input * input * 40 & half]);
        x = Step::step(x, y, z);
    }
    for (int exchange = 0; exchange < exchanges; exchange++) {
        tile[threadIdx.x] = x;
        __syncthreads();
        x = Step::step(x, tile[threadIdx.x ^ (1 + exchange)], tile[threadIdx.x / 8]);
        __syncthreads();
    }
    for (int turn = 0; turn < work; turn++)
        x = Step::step(Step::step(x, y, z), z, y);
    memcpy(&data[half + 1 + index], &x, sizeof(float));
}

// Lookups at indices that the compiler cannot know.
__constant__ float constant_table[256] = {0.31f, -0.77f, 0.13f, 0.59f, -0.23f, 0.91f, -0.47f};

template <bool local> __global__ void lookups(float *data, unsigned, int, int rounds) {
    float own[16], sum = 0;
    for (int index = 0; local && index < 16; index++)
        own[index] = data[index * 1024 + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < 4; turn++)
            sum += (local ? own : constant_table)[round + threadIdx.x / 32 + turn & 7];
    keep(data, sum);
}

__global__ void shared_atomics(float *data, unsigned, int, int rounds) {
    __shared__ unsigned bins[1024];
    unsigned key = Words::from(data[threadIdx.x]);
    bins[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        for (int turn = 0; turn < 4; turn++, key *= 0x9e3779b1u)
            atomicAdd(&bins[key >> 24], key & 255);
    __syncthreads();
    keep(data, bins[threadIdx.x]);
}

// Index arithmetic and bounds checks, and nothing else.
__global__ void indices(float *data, unsigned, int width, int) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / width;
    int column = thread - row * width;
    float *cell = data + size_t(max(row - 1, 0)) * width + min(column + 1, width - 1);
    if (size_t(cell) % 4096 == size_t(width) * 4 + 1)
        *cell = 0;
}

__global__ void nothing(float *, unsigned, int, int) {}
