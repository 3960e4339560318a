// Starting things: a kernel's first accesses, blocks, launches and copies.
#include "harness.cuh"

#include <algorithm>
#include <map>

// Returns the time once `value` has arrived.
__device__ uint32_t time_of(uint32_t value) {
    __shared__ volatile uint32_t sink;
    sink = value;
    return now();
}

enum { PARAMETER, SAME_PARAMETER, OTHER_PARAMETER, CONSTANT, LOAD, SECOND_LOAD, FIRST_COUNT };

// All zeros, but for the one that says which constant to read.
struct Parameters {
    uint32_t words[256];
};

// A constant's latency depends on the slice of the L2 that has it, so many are tried.
constexpr int OTHER_WORD = 128, CONSTANT_PLACES = 60, PLACE_WORDS = 256;
__constant__ uint32_t constant_zeros[CONSTANT_PLACES * PLACE_WORDS];

// Each access takes its index from the one before, so none can move.
__global__ void first_accesses(const uint32_t *zeros, uint32_t *cycles,
                               const __grid_constant__ Parameters parameters) {
    uint32_t times[FIRST_COUNT + 1];
    long long start = clock64();
    times[0] = start;
    uint32_t index = start < 0;
    times[PARAMETER + 1] = time_of(index = parameters.words[index]);
    times[SAME_PARAMETER + 1] = time_of(index = parameters.words[index + 1]);
    times[OTHER_PARAMETER + 1] = time_of(index = parameters.words[index + OTHER_WORD]);
    times[CONSTANT + 1] = time_of(index = constant_zeros[index]);
    times[LOAD + 1] = time_of(index = zeros[index + blockIdx.x * 2 * WARP]);
    times[SECOND_LOAD + 1] = time_of(zeros[index + blockIdx.x * 2 * WARP + WARP]);
    for (int access = 0; access < FIRST_COUNT; access++)
        cycles[blockIdx.x * FIRST_COUNT + access] = times[access + 1] - times[access];
}

void measure_start() {
    const char *names[] = {"parameter", "same_parameter", "other_parameter",
                           "constant",  "load",           "second_load"};
    int blocks = device.multiProcessorCount;
    Buffer<uint32_t> zeros(blocks * 2 * WARP), cycles(blocks * FIRST_COUNT);
    auto mean_cycles = [&](int access) {
        double sum = 0;
        for (int place = 0; place < CONSTANT_PLACES; place++) {
            Parameters parameters = {};
            parameters.words[OTHER_WORD] = place * PLACE_WORDS;
            first_accesses<<<blocks, 1>>>(zeros.data, cycles.data, parameters);
            std::vector<uint32_t> all = cycles.read();
            for (int block = 0; block < blocks; block++)
                sum += all[block * FIRST_COUNT + access];
        }
        return sum / (CONSTANT_PLACES * blocks);
    };
    mean_cycles(0);
    for (int access = 0; access < FIRST_COUNT; access++)
        report(names[access], median_of_tries([&] { return mean_cycles(access); }), "cycles");
}

__global__ void empty() {
}

// Blocks stay for different times, so that they end neither together nor at one point of the loop
// that waits. The one store comes long before the end, or last of all.
template <bool STORE_LAST> __global__ void stay(Span *spans) {
    uint32_t start = now(), cycles = 3000 + blockIdx.x % 61 * 37;
    if (threadIdx.x != 0)
        return;
    if (!STORE_LAST)
        spans[blockIdx.x] = {start, start + cycles, sm_id()};
    while (now() - start < cycles)
        continue;
    if (STORE_LAST)
        spans[blockIdx.x] = {start, start + cycles, sm_id()};
}

using SpansBySm = std::map<uint32_t, std::vector<Span>>;

// The spans of each SM's blocks, in the order of their starts.
static SpansBySm run_waves(void (*kernel)(Span *), int waves, int threads, size_t shared_bytes) {
    Buffer<Span> spans(waves * device.multiProcessorCount);
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    for (int run = 0; run < 2; run++)
        kernel<<<spans.count, threads, shared_bytes>>>(spans.data);
    SpansBySm by_sm;
    for (const Span &span : spans.read())
        by_sm[span.sm].push_back(span);
    for (auto &sm : by_sm)
        std::sort(sm.second.begin(), sm.second.end(),
                  [](const Span &a, const Span &b) { return int32_t(a.start - b.start) < 0; });
    return by_sm;
}

// The median time from `edge` of a block to the start of the next on its SM.
static double to_next_start(uint32_t Span::*edge, const SpansBySm &by_sm) {
    std::vector<double> gaps;
    for (auto &sm : by_sm)
        for (size_t next = 1; next < sm.second.size(); next++)
            gaps.push_back(int32_t(sm.second[next].start - sm.second[next - 1].*edge));
    return median(gaps);
}

void measure_block() {
    constexpr int BLOCKS = 8192;
    for (int threads : {32, 256, 512, 1024}) {
        double fewer = queued_ns([&] { empty<<<BLOCKS, threads>>>(); });
        double more = queued_ns([&] { empty<<<3 * BLOCKS, threads>>>(); });
        report("interval_" + std::to_string(threads), (more - fewer) / (2 * BLOCKS), "ns");
    }
    // With all the shared memory, only one block fits in an SM.
    size_t all = device.sharedMemPerBlockOptin;
    for (int threads : {32, 1024})
        report("replacement_" + std::to_string(threads),
               to_next_start(&Span::end, run_waves(stay<false>, 4, threads, all)), "cycles");
    report("replacement_after_store", to_next_start(&Span::end, run_waves(stay<true>, 4, 256, all)),
           "cycles");
    report("first_wave_sm_interval", to_next_start(&Span::start, run_waves(stay<true>, 4, 256, 0)),
           "cycles");
    report("sms_used_by_one_wave", run_waves(stay<true>, 1, WARP, 0).size(), "count");
}

// Nanoseconds that one more of `enqueue` adds to a queue of them.
static double each_ns(const std::function<void()> &enqueue, int batch = 32) {
    auto many = [&](int count) {
        return queued_ns([&] {
            for (int i = 0; i < count; i++)
                enqueue();
        });
    };
    double fewer = many(batch);
    return (many(2 * batch) - fewer) / batch;
}

__global__ void increment(uint32_t *words) {
    words[blockIdx.x * blockDim.x + threadIdx.x]++;
}

__global__ void note_time(uint64_t *ns) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*ns));
}

// Between the starts of launches that wait for nothing but the host's calls.
static double call_interval_ns() {
    constexpr int STREAMS = 8, LAUNCHES = 256;
    Buffer<uint64_t> times(LAUNCHES);
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));
    for (int round = 0; round < 2; round++) {
        CHECK(cudaDeviceSynchronize());
        for (int index = 0; index < LAUNCHES; index++)
            note_time<<<1, 1, 0, streams[index % STREAMS]>>>(times.data + index);
    }
    uint64_t ns[LAUNCHES];
    CHECK(cudaMemcpy(ns, times.data, sizeof ns, cudaMemcpyDeviceToHost));
    for (cudaStream_t stream : streams)
        CHECK(cudaStreamDestroy(stream));
    return double(ns[LAUNCHES - 1] - ns[STREAMS - 1]) / (LAUNCHES - STREAMS);
}

void measure_launch() {
    int sms = device.multiProcessorCount;
    Buffer<uint32_t> words(sms * 256);
    report("empty", each_ns([] { empty<<<1, WARP>>>(); }), "ns");
    report("empty_all_sms", each_ns([&] { empty<<<sms, 256>>>(); }), "ns");
    report("increment_all_sms", each_ns([&] { increment<<<sms, 256>>>(words.data); }), "ns");
    report("between_events", queued_ns([] { empty<<<1, WARP>>>(); }), "ns");
    report("call_interval", call_interval_ns(), "ns");
}

void measure_copy() {
    constexpr size_t BYTES = 64 * MiB;
    Buffer<char> first(BYTES), second(BYTES);
    char *pinned;
    CHECK(cudaMallocHost(&pinned, BYTES));
    auto rows = [](const std::string &name, const std::function<cudaError_t(size_t)> &move) {
        report(name + "_latency", each_ns([&] { CHECK(move(4)); }), "ns");
        report(name + "_bandwidth", BYTES / each_ns([&] { CHECK(move(BYTES)); }, 1), "GB/s");
    };
    auto copy = [](char *to, char *from) {
        return [=](size_t bytes) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault); };
    };
    rows("to_device", copy(first.data, pinned));
    rows("to_host", copy(pinned, first.data));
    rows("on_device", copy(second.data, first.data));
    rows("fill", [&](size_t bytes) { return cudaMemsetAsync(first.data, 1, bytes); });
    CHECK(cudaFreeHost(pinned));
}
