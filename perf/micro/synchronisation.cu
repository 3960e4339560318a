// Atomics, barriers and fences.
#include "chase.cuh"

constexpr int STEPS = 16; // in one round

struct AddZero {
    static __device__ char *follow(char *node) {
        asm volatile("atom.global.add.u64 %0, [%0], 0;" : "+l"(node)::"memory");
        return node;
    }
};

// Strides come at run time, or the compiler would merge the lanes of a warp itself.
template <typename T>
__global__ void add_global(T *base, int rounds, int lane_stride, int warp_stride, Span *spans) {
    int warp = (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
    T *target = base + warp * warp_stride + threadIdx.x % WARP * lane_stride;
    Stopwatch watch;
#pragma unroll 4
    for (int round = 0; round < rounds; round++)
        atomicAdd(target, T(round + 1));
    watch.stop(spans, atomicAdd(target, T(1))); // its reply follows all the others
}

template <typename T>
static void report_global_interval(const char *name, int blocks, int lane_stride, int warp_stride) {
    constexpr int WARPS = 8;
    Buffer<T> memory(blocks * WARPS * warp_stride + WARP * lane_stride + 1);
    double cycles = cycles_per_round(lane_stride ? 32 : 4, [&](int rounds, Span *spans) {
        add_global<<<blocks, WARPS * WARP>>>(memory.data, rounds, lane_stride, warp_stride, spans);
    });
    report(name, cycles / (blocks * WARPS), "cycles");
}

template <typename T, bool DEPENDENT>
__global__ void add_shared(int rounds, int lane_stride, T addend, Span *spans) {
    __shared__ T counters[1024];
    counters[threadIdx.x] = 0;
    uint32_t index = threadIdx.x * lane_stride;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            T old = atomicAdd(&counters[index], addend);
            if (DEPENDENT)
                index = old;
        }
    }
    watch.stop(spans, index);
}

template <typename T, bool DEPENDENT>
static void report_shared(const char *name, int threads, int lane_stride) {
    double cycles = cycles_per_round(4, [&](int rounds, Span *spans) {
        add_shared<T, DEPENDENT><<<1, threads>>>(rounds, lane_stride, DEPENDENT ? 0 : 1, spans);
    });
    report(name, cycles / STEPS / ((threads + WARP - 1) / WARP), "cycles");
}

// An interval is the cycles for each warp instruction, over all the SMs that take part.
void measure_atomic() {
    constexpr int BLOCKS = 32, STEP_BYTES = 33 * LINE;
    Buffer<char> memory(BLOCKS * TRACE_STEPS * STEP_BYTES);
    Rings rings = {memory.data, TRACE_STEPS, STEP_BYTES, 1, 0, BLOCKS};
    link(rings);
    lap_latencies<AddZero>(rings);
    report("latency", lap_latencies<AddZero>(rings).mean, "cycles");

    int sms = device.multiProcessorCount;
    report_global_interval<uint32_t>("one_word_interval", sms, 0, 0);
    report_global_interval<float>("one_float_interval", sms, 0, 0);
    report_global_interval<uint32_t>("one_line_interval", sms, 1, 0);
    report_global_interval<uint32_t>("sm_spread_interval", 1, 1, WARP);
    report("spread_interval", spread_atomic_interval<uint32_t>(false), "cycles");
    report("spread_float_interval", spread_atomic_interval<float>(false), "cycles");
    report("scattered_interval", spread_atomic_interval<uint32_t>(true), "cycles");

    report_shared<uint32_t, true>("shared_latency", 1, 1);
    report_shared<uint32_t, false>("shared_spread_interval", 1024, 1);
    report_shared<uint32_t, false>("shared_one_word_interval", 1024, 0);
    report_shared<float, false>("shared_float_latency", WARP, 1);
    report_shared<float, false>("shared_one_float_latency", WARP, 0);
    report_shared<float, false>("shared_spread_float_interval", 1024, 1);
}

__global__ void meet(int rounds, Span *spans) {
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < 4 * STEPS; step++)
            __syncthreads();
    }
    watch.stop(spans, 0);
}

// The step of a reduction or a stencil: store, meet, load a neighbour's value.
__global__ void exchange(int rounds, Span *spans) {
    __shared__ uint32_t values[2][1024];
    uint32_t value = threadIdx.x;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < 4 * STEPS; step++) {
            values[step % 2][threadIdx.x] = value;
            __syncthreads();
            value = values[step % 2][threadIdx.x ^ 1];
        }
    }
    watch.stop(spans, value);
}

// Each barrier counts what the one before returned.
__global__ void count(int rounds, Span *spans) {
    uint32_t total = threadIdx.x;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < 4 * STEPS; step++)
            total = __syncthreads_count(total > threadIdx.x);
    }
    watch.stop(spans, total);
}

void measure_barrier() {
    auto row = [](const std::string &name, void (*kernel)(int, Span *), int warps) {
        double cycles = cycles_per_round(
            2, [&](int rounds, Span *spans) { kernel<<<1, warps * WARP>>>(rounds, spans); });
        report(name + std::to_string(warps) + "_warps", cycles / (4 * STEPS), "cycles");
    };
    for (int warps : {1, 2, 4, 8, 16, 32})
        row("", meet, warps);
    for (int warps : {1, 8, 32})
        row("exchange_", exchange, warps);
    row("count_", count, 1);
}

enum Scope { BLOCK, GPU, SYSTEM };

// Each step stores to another line, since the time depends on where in the L2 that is.
template <Scope SCOPE> __global__ void fence(uint32_t *words, bool store, int rounds, Span *spans) {
    Stopwatch watch;
#pragma unroll 1
    for (int step = 0; step < rounds * 4 * STEPS; step++) {
        if (store)
            words[step % (4 * STEPS) * 33 * WARP + threadIdx.x] = step;
        if (SCOPE == BLOCK)
            __threadfence_block();
        else if (SCOPE == GPU)
            __threadfence();
        else
            __threadfence_system();
    }
    watch.stop(spans, 0);
}

template <Scope SCOPE> static void report_fence(const std::string &name) {
    Buffer<uint32_t> words(4 * STEPS * 33 * WARP);
    for (bool store : {false, true}) {
        double cycles = cycles_per_round(1, [&](int rounds, Span *spans) {
            fence<SCOPE><<<1, WARP>>>(words.data, store, rounds, spans);
        });
        report(name + (store ? "_after_store" : ""), cycles / (4 * STEPS), "cycles");
    }
}

void measure_fence() {
    report_fence<BLOCK>("block");
    report_fence<GPU>("gpu");
    report_fence<SYSTEM>("system");
}
