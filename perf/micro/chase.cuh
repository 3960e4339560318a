// Pointer chases in global memory: each access needs the one before, so time per step is latency.
#pragma once

#include "harness.cuh"

// For a figure that depends on where its data lands.
inline double mean_of(int count, const std::function<double(int)> &measure) {
    double total = 0;
    for (int index = 0; index < count; index++)
        total += measure(index);
    return total / count;
}

// The ways to follow a pointer.
struct ThroughL1 {
    static __device__ char *follow(char *node) {
        asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(node)::"memory");
        return node;
    }
};

struct AroundL1 {
    static __device__ char *follow(char *node) {
        asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(node)::"memory");
        return node;
    }
};

// A ring of `steps` nodes for each of `lanes` lanes in each of `blocks` blocks.
struct Rings {
    char *base;
    int steps;
    size_t step_bytes;
    int lanes = 1, lane_bytes = 0, blocks = 1;
    uint32_t seed = 0; // if not 0, one ring's nodes are anywhere among RANDOM_PLACES steps

    static constexpr uint32_t RANDOM_PLACES = 1 << 16;

    __device__ char *node(uint32_t step) const {
        for (int round = 0; seed && round < 3; round++) // each is a permutation
            step = ((step ^ step >> 7) * 40503 + seed) % RANDOM_PLACES;
        return base + (size_t(blockIdx.x) * steps + step) * step_bytes + threadIdx.x * lane_bytes;
    }
};

// Writes the pointers.
void link(const Rings &rings);

template <typename Access> __global__ void chase(Rings rings, int laps, Span *spans) {
    char *node = rings.node(0);
    Stopwatch watch;
#pragma unroll 8
    for (int step = 0; step < laps * rings.steps; step++)
        node = Access::follow(node);
    watch.stop(spans, uintptr_t(node));
}

// The latency of a step once the rings have been round so many times.
template <typename Access> double warm_latency(const Rings &rings, int warm_laps = 1) {
    link(rings);
    return cycles_per_round(warm_laps,
                            [&](int laps, Span *spans) {
                                chase<Access><<<rings.blocks, rings.lanes>>>(rings, laps, spans);
                            }) /
           rings.steps;
}

constexpr int TRACE_STEPS = 256;

// The cycle at which each step of a chase began.
struct Trace {
    uint32_t cycles[TRACE_STEPS];
};

template <typename Access> __device__ void trace_chase(char *node, Trace *traces) {
    __shared__ Trace trace;
#pragma unroll 8
    for (int step = 0; step < TRACE_STEPS; step++) {
        node = Access::follow(node);
        trace.cycles[step] = now();
    }
#pragma unroll 1
    for (int step = 0; node && step < TRACE_STEPS; step++)
        traces[blockIdx.x].cycles[step] = trace.cycles[step];
}

template <typename Access> __global__ void trace_rings(Rings rings, Trace *traces) {
    trace_chase<Access>(rings.node(0), traces);
}

// The latencies of single steps. `near` and `far` are the means of the fastest and the slowest 40%.
struct Latencies {
    double mean, near, far;
};

Latencies summarise(const std::vector<Trace> &traces, int last_step = TRACE_STEPS);

// One lap of rings of TRACE_STEPS steps, with the caches as they are.
template <typename Access> Latencies lap_latencies(const Rings &rings) {
    Buffer<Trace> traces(rings.blocks);
    trace_rings<Access><<<rings.blocks, 1>>>(rings, traces.data);
    return summarise(traces.read());
}

void report(const std::string &name, const Latencies &latencies);

// Cycles for each warp's addition when all SMs add to words of their own, in a line or in 32.
template <typename T> double spread_atomic_interval(bool scatters);
