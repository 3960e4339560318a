// The memory that SMs share: L2, DRAM and address translation.
#include "chase.cuh"

#include <algorithm>
#include <numeric>

constexpr int FULL_BLOCK = 1024;
constexpr uint32_t GOLDEN = 2654435761; // multiplying by it scrambles a number
// An odd number of lines, so that a ring visits all slices, channels and both halves of the L2.
constexpr size_t SCATTERED = 33 * LINE;
constexpr int PLACEMENTS = 4;

__global__ void link_rings(Rings rings) {
    for (int step = blockIdx.y; step < rings.steps; step += gridDim.y)
        *(char **)rings.node(step) = rings.node((step + 1) % rings.steps);
}

void link(const Rings &rings) {
    constexpr int WRITERS = 31; // of each ring, so that they are all over the GPU
    link_rings<<<dim3(rings.blocks, WRITERS), rings.lanes>>>(rings);
}

Latencies summarise(const std::vector<Trace> &traces, int last_step) {
    constexpr int COLD_STEPS = 4; // these also miss in the instruction cache and the TLB
    std::vector<double> steps;
    for (const Trace &trace : traces)
        for (int step = COLD_STEPS; step < last_step; step++)
            steps.push_back(trace.cycles[step] - trace.cycles[step - 1]);
    std::sort(steps.begin(), steps.end());
    auto mean = [&](size_t first, size_t count) {
        return std::accumulate(&steps[first], &steps[first] + count, 0.0) / count;
    };
    size_t share = steps.size() * 2 / 5;
    return {mean(0, steps.size()), mean(0, share), mean(steps.size() - share, share)};
}

void report(const std::string &name, const Latencies &latencies) {
    report(name, latencies.mean, "cycles");
    report(name + "_near", latencies.near, "cycles");
    report(name + "_far", latencies.far, "cycles");
}

// A pass over `count` items. Item i is at byte (i * step) & mask, so a step of a large odd number
// of items scatters the lanes. Each value of `shuffle` deals the items to the SMs in another way.
struct Sweep {
    char *base;
    uint32_t count, item_bytes;
    uint32_t step = item_bytes, mask = UINT32_MAX, shuffle = 0;

    __device__ char *item(uint32_t index) const {
        return base + (index * step & mask);
    }
    size_t bytes() const {
        return size_t(count) * item_bytes;
    }
};

// The ways to touch an item, in two steps so that several loads can be in flight.
template <typename T> struct Read {
    using Value = T;
    static constexpr bool WRITES = false;
    static __device__ T begin(const Sweep &, char *item) {
        return __ldcg((const T *)item);
    }
    static __device__ uint32_t end(const Sweep &, char *, uint32_t value) {
        return value;
    }
    static __device__ uint32_t end(const Sweep &, char *, uint4 value) {
        return value.x ^ value.y ^ value.z ^ value.w;
    }
};

template <typename T> struct Write {
    using Value = T;
    static constexpr bool WRITES = true;
    static __device__ T begin(const Sweep &, char *item) {
        uint32_t noise = uint32_t(uintptr_t(item)) * GOLDEN;
        uint4 words = {noise, ~noise, noise >> 3, noise * 5};
        return *(T *)&words;
    }
    static __device__ uint32_t end(const Sweep &, char *item, T value) {
        *(T *)item = value;
        return 0;
    }
};

template <typename T> struct Add : Write<uint32_t> {
    static __device__ uint32_t end(const Sweep &, char *item, uint32_t) {
        atomicAdd((T *)item, T(3));
        return 0;
    }
};

// To the bytes that follow the sweep's.
struct Copy : Read<uint4> {
    static constexpr bool WRITES = true;
    static __device__ uint32_t end(const Sweep &sweep, char *item, uint4 value) {
        ((uint4 *)item)[sweep.count] = value;
        return 0;
    }
};

// The store does not need the load's result, so it reaches the L2 while DRAM is still being read.
struct ReadThenWrite : Read<uint4> {
    static __device__ uint4 begin(const Sweep &sweep, char *item) {
        uint4 value;
        asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                     : "l"(item)
                     : "memory");
        *(uint4 *)item = Write<uint4>::begin(sweep, item);
        return value;
    }
};

template <typename Touch, int DEPTH>
__device__ uint32_t touch_tile(const Sweep &sweep, uint32_t first) {
    typename Touch::Value values[DEPTH];
    uint32_t mixed = 0;
    for (int i = 0; i < DEPTH; i++)
        values[i] = Touch::begin(sweep, sweep.item(first + i * FULL_BLOCK));
    for (int i = 0; i < DEPTH; i++)
        mixed ^= Touch::end(sweep, sweep.item(first + i * FULL_BLOCK), values[i]);
    return mixed;
}

// A warp's part of a sweep, whose count must be a multiple of DEPTH times the block's size.
struct Share {
    uint32_t first, stride;
};

template <typename Touch, int DEPTH>
__device__ uint32_t sweep_once(const Sweep &sweep, Share share) {
    uint32_t mixed = 0;
#pragma unroll 1
    for (uint32_t first = share.first + threadIdx.x; first < sweep.count; first += share.stride)
        mixed ^= touch_tile<Touch, DEPTH>(sweep, first);
    return mixed;
}

// The SMs that share a sweep: `count` of them, in pairs whose numbers are `spacing` apart. They are
// chosen by number because blocks go to other SMs in each launch, and so to other parts of the L2.
struct Crew {
    int count = device.multiProcessorCount, spacing = 2;

    // NULL if this SM is not one of them. The share goes through memory, or the compiler would move
    // this arithmetic into the timed part.
    __device__ const Share *join(const Sweep &sweep, uint32_t depth) const {
        __shared__ Share shares[FULL_BLOCK / WARP];
        uint32_t rank = sm_id() / spacing * 2 + sm_id() % spacing, warp = threadIdx.x / WARP;
        if (sm_id() % spacing >= 2 || rank >= count)
            return nullptr;
        uint32_t turn = __umulhi(sweep.shuffle * (warp + 1) * GOLDEN, count);
        shares[warp] = {(rank + turn) % count * depth * FULL_BLOCK, count * depth * FULL_BLOCK};
        // An H100 reads the clock without waiting for a barrier just before it, so the stopwatch's
        // own would let the other warps' set-up into the time.
        __syncthreads();
        return &shares[warp];
    }
};

// A read's reply follows any writes, which would otherwise not count while on their way.
template <typename Touch> __device__ uint32_t drain(const volatile Span *spans, uint32_t mixed) {
    return Touch::WRITES ? spans[threadIdx.x / (2 * WARP) * gridDim.x + blockIdx.x].result : mixed;
}

// These two are for a block on each SM.
template <typename Touch, int DEPTH>
__global__ void __launch_bounds__(FULL_BLOCK, 1)
    run_sweep(Sweep sweep, Crew crew, int passes, Span *spans) {
    const Share *share = crew.join(sweep, DEPTH);
    if (!share)
        return;
    uint32_t mixed = 0;
    Stopwatch watch;
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++)
        mixed ^= sweep_once<Touch, DEPTH>(sweep, *share);
    watch.stop(spans, drain<Touch>(spans, mixed));
}

// Each warp goes round its share until the time is up, and adds its items to its block's count. It
// moves along the tile too, so that all lines are used even if a few warps get most of the turns.
template <typename Touch, int DEPTH>
__global__ void __launch_bounds__(FULL_BLOCK, 1)
    run_sweep_for(Sweep sweep, Crew crew, uint32_t cycles, Span *spans, uint32_t *items) {
    const Share *share = crew.join(sweep, DEPTH);
    if (!share || share->first >= sweep.count)
        return;
    uint32_t mixed = 0, tiles = 0;
    Stopwatch watch;
    uint32_t start = share->first, stride = share->stride, first = start;
#pragma unroll 1
    do {
        mixed ^= touch_tile<Touch, DEPTH>(sweep, first + (threadIdx.x + tiles * WARP) % FULL_BLOCK);
        first = first + stride < sweep.count ? first + stride : start;
        tiles++;
    } while (now() - watch.start < cycles);
    watch.stop(spans, drain<Touch>(spans, mixed));
    if (threadIdx.x % WARP == 0)
        atomicAdd(&items[blockIdx.x], tiles * DEPTH * WARP);
}

static Sweep vectors(char *base, size_t bytes) {
    return {base, uint32_t(bytes / sizeof(uint4)), sizeof(uint4)};
}

static Sweep words(char *base, size_t bytes) {
    return {base, uint32_t(bytes / sizeof(uint32_t)), sizeof(uint32_t)};
}

// One word of every item, each lane in a line of its own. `bytes` is a power of two.
static Sweep scattered(char *base, size_t bytes, uint32_t item_bytes = SECTOR) {
    uint32_t count = bytes / item_bytes;
    return {base, count, item_bytes, GOLDEN * item_bytes, uint32_t(bytes - 1)};
}

// Cycles of one launch, with the caches as they are.
template <typename Touch, int DEPTH = 4>
static double pass_cycles(const Sweep &sweep, Crew crew = {}, int passes = 1) {
    return elapsed_cycles([&](Span *spans) {
        run_sweep<Touch, DEPTH>
            <<<device.multiProcessorCount, FULL_BLOCK>>>(sweep, crew, passes, spans);
    });
}

// Bytes per cycle, in a run of a fixed time. Warps and SMs get unequal shares of a full port, so a
// fixed amount of work would end with a few of them running alone.
template <typename Touch>
static double bandwidth_for(uint32_t cycles, const Sweep &sweep, Crew crew = {}) {
    int sms = device.multiProcessorCount;
    Buffer<Span> spans(sms * FULL_BLOCK / WARP);
    Buffer<uint32_t> items(sms);
    run_sweep_for<Touch, 4><<<sms, FULL_BLOCK>>>(sweep, crew, cycles, spans.data, items.data);
    std::vector<Span> times = spans.read();
    std::vector<uint32_t> counts = items.read();
    double rate = 0;
    for (int block = 0; block < sms; block++)
        rate += counts[block] / std::max<double>(times[block].end - times[block].start, 1);
    return rate * sweep.item_bytes;
}

template <typename Touch> static double warm_bandwidth(const Sweep &sweep, Crew crew = {}) {
    constexpr uint32_t CYCLES = 20000;
    pass_cycles<Touch>(sweep, crew);
    return median_of_tries([&] { return bandwidth_for<Touch>(CYCLES, sweep, crew); });
}

// Of writes, after a pass and for as long as that took. When DRAM holds them up, one half of an
// H100 or the other ends a pass a fifth earlier, and the rest of it only times the link.
static double write_bandwidth(const Sweep &sweep) {
    return median_of_tries(
        [&] { return bandwidth_for<Write<uint4>>(pass_cycles<Write<uint4>>(sweep), sweep); });
}

// The least power of two that is at least twice the L2, and long enough to time.
static size_t beyond_l2_bytes() {
    size_t bytes = 64 * MiB;
    while (bytes < 2 * size_t(device.l2CacheSize))
        bytes *= 2;
    return bytes;
}

// Reads must not be timed on zeros, which hardware may compress.
static void scramble(const Buffer<char> &memory) {
    pass_cycles<Write<uint4>>(vectors(memory.data, memory.count));
}

static void flush_l2() {
    Buffer<char> other(beyond_l2_bytes());
    pass_cycles<Read<uint4>>(vectors(other.data, other.count));
}

static void report_l2_latencies() {
    constexpr int BLOCKS = 31; // odd, so that a ring's writers are on both sides of the GPU
    Buffer<char> memory(BLOCKS * TRACE_STEPS * SCATTERED);
    Rings rings = {memory.data, TRACE_STEPS, SCATTERED, 1, 0, BLOCKS};
    // Whole sectors are written, so that no read has to merge one with DRAM's copy.
    rings.lanes = SECTOR / sizeof(char *);
    rings.lane_bytes = sizeof(char *);
    link(rings);
    report("first_read_latency", lap_latencies<AroundL1>(rings));
    report("latency", lap_latencies<AroundL1>(rings));
    report("l1_miss_latency", lap_latencies<ThroughL1>(rings).mean, "cycles");

    // Small enough to stay in any L2 after a copy.
    Rings dense = {memory.data, TRACE_STEPS, LINE, 1, 0, BLOCKS};
    link(dense);
    std::vector<char> image = memory.read();
    CHECK(
        cudaMemcpy(memory.data, image.data(), BLOCKS * TRACE_STEPS * LINE, cudaMemcpyHostToDevice));
    report("after_host_copy_latency", lap_latencies<AroundL1>(dense));

    report("whole_line_latency", warm_latency<AroundL1>({memory.data, 256, SCATTERED, 16, 8}),
           "cycles");
    report("32_lines_latency", warm_latency<AroundL1>({memory.data, 64, SCATTERED, WARP, LINE}),
           "cycles");
}

// Pairs of SMs are numbered round the GPCs, so one spacing puts four pairs behind one GPC's port.
static double gpc_bandwidth(const Sweep &sweep) {
    constexpr int SMS = 8, MOST_GPCS = 12;
    double least = warm_bandwidth<Read<uint4>>(sweep, {SMS});
    for (int gpcs = 2; gpcs <= MOST_GPCS && SMS * gpcs <= device.multiProcessorCount; gpcs++)
        least = std::min(least, warm_bandwidth<Read<uint4>>(sweep, {SMS, 2 * gpcs}));
    return least;
}

void measure_l2() {
    report_l2_latencies();
    // Every SM has the same share, and all of it fits in the L2 of any GPU.
    constexpr size_t SHARE = 64 * KiB;
    const Crew one = {1}, all, half = {all.count / 2};
    Buffer<char> memory(all.count * SHARE);
    char *base = memory.data;
    scramble(memory);
    auto row = [](const std::string &name, double value) { report(name, value, "bytes/cycle"); };
    row("sm_read", warm_bandwidth<Read<uint4>>(vectors(base, 8 * SHARE), one));
    // This is bound by latency, to which reading the clock in the loop would add.
    row("sm_read_words", median_of_tries([&] {
            constexpr int PASSES = 6;
            return PASSES * 8 * SHARE /
                   pass_cycles<Read<uint32_t>>(words(base, 8 * SHARE), one, PASSES);
        }));
    row("sm_read_scattered", warm_bandwidth<Read<uint32_t>>(scattered(base, 8 * SHARE), one));
    row("sm_write", warm_bandwidth<Write<uint4>>(vectors(base, 8 * SHARE), one));
    row("sm_write_words", warm_bandwidth<Write<uint32_t>>(words(base, 8 * SHARE), one));
    row("sm_write_scattered", warm_bandwidth<Write<uint32_t>>(scattered(base, 8 * SHARE), one));
    row("gpc_read", gpc_bandwidth(vectors(base, 16 * SHARE)));
    row("half_read", warm_bandwidth<Read<uint4>>(vectors(base, half.count * SHARE), half));
    Sweep whole = vectors(base, memory.count);
    row("read", warm_bandwidth<Read<uint4>>(whole));
    row("read_words", warm_bandwidth<Read<uint32_t>>(words(base, memory.count)));
    row("write", warm_bandwidth<Write<uint4>>(whole));
    row("first_read", median_of_tries([&] {
            return mean_of(PLACEMENTS, [&](int placement) {
                scramble(memory);
                whole.shuffle = placement + 1;
                return memory.count / pass_cycles<Read<uint4>>(whole);
            });
        }));

    Buffer<char> wide(16 * MiB);
    scramble(wide);
    Sweep sectors = scattered(wide.data, wide.count);
    row("read_scattered", warm_bandwidth<Read<uint32_t>>(sectors));
    row("write_scattered", warm_bandwidth<Write<uint32_t>>(sectors));
    Sweep one_word = {base, uint32_t(all.count * 4 * FULL_BLOCK), 0};
    double cycles = cycles_per_round(2, [&](int passes, Span *spans) {
        run_sweep<Read<uint32_t>, 1><<<all.count, FULL_BLOCK>>>(one_word, all, passes, spans);
    });
    report("one_sector_interval", cycles / (one_word.count / WARP), "cycles");
}

template <typename T> double spread_atomic_interval(bool scatters) {
    Buffer<char> memory(scatters ? 16 * MiB : device.multiProcessorCount * 64 * KiB);
    Sweep sweep =
        scatters ? scattered(memory.data, memory.count) : words(memory.data, memory.count);
    return WARP * sweep.item_bytes / warm_bandwidth<Add<T>>(sweep);
}

template double spread_atomic_interval<uint32_t>(bool);
template double spread_atomic_interval<float>(bool);

// A launch for each pass keeps the SMs in step. Otherwise the fastest would finish early, and the
// data of the rest would fit. Near the capacity the rate goes on rising for tens of passes, so each
// try starts afresh and times the same ones.
static double read_bandwidth(Sweep sweep, bool shuffles) {
    constexpr int WARM_PASSES = 4, TIMED_PASSES = 3;
    auto passes = [&](int count) {
        return mean_of(count, [&](int) {
            sweep.shuffle += shuffles;
            return pass_cycles<Read<uint4>>(sweep);
        });
    };
    return median_of_tries([&] {
        pass_cycles<Write<uint4>>(sweep);
        passes(WARM_PASSES);
        return sweep.bytes() / passes(TIMED_PASSES);
    });
}

// How many lines are still dirty from the pass before follows the order of warps, which varies.
static double rewrite_bandwidth(const Sweep &sweep) {
    constexpr int TIMED_PASSES = 6;
    auto pass = [&](int) { return pass_cycles<Write<uint4>>(sweep); };
    pass(0);
    return sweep.bytes() / median_of_tries([&] { return mean_of(TIMED_PASSES, pass); });
}

// A GPU whose L2 has two halves keeps a copy of a line in each half that reads it.
void measure_l2_capacity() {
    size_t unit = device.multiProcessorCount * 4 * FULL_BLOCK * sizeof(uint4);
    Buffer<char> memory((2 * device.l2CacheSize / unit + 1) * unit);
    for (int percent : {33, 50, 66, 83, 100, 133}) {
        size_t units = std::max(1.0, device.l2CacheSize * 0.01 * percent / unit + 0.5);
        Sweep sweep = vectors(memory.data, units * unit);
        sweep.shuffle = 1; // so that how lines fall to the halves does not depend on SMs' numbers
        std::string share = std::to_string(percent) + "_percent";
        pass_cycles<Write<uint4>>(sweep);
        report("write_" + share, percent < 100 ? rewrite_bandwidth(sweep) : write_bandwidth(sweep),
               "bytes/cycle");
        report("same_reader_" + share, read_bandwidth(sweep, false), "bytes/cycle");
        report("any_reader_" + share, read_bandwidth(sweep, true), "bytes/cycle");
    }
}

// The first blocks follow rings while the others stream.
__global__ void __launch_bounds__(FULL_BLOCK)
    trace_under_load(Rings rings, Sweep sweep, Trace *traces) {
    Share share = {blockIdx.x * 4 * FULL_BLOCK, gridDim.x * 4 * FULL_BLOCK};
    bool traced = blockIdx.x < rings.blocks;
    if (traced ? threadIdx.x == 0 : sweep_once<Read<uint4>, 4>(sweep, share) == 0x5eed)
        trace_chase<AroundL1>(rings.node(0), traces);
}

static void report_dram_latencies(const Sweep &load) {
    constexpr int BLOCKS = 8;
    constexpr int LOADED_STEPS = 48; // these end before the stream does
    constexpr int WIDE_STEPS = 64;
    constexpr size_t PART = BLOCKS * TRACE_STEPS * SCATTERED;
    Buffer<char> memory(3 * PART);
    Rings idle = {memory.data, TRACE_STEPS, SCATTERED, 1, 0, BLOCKS};
    Rings loaded = {memory.data + PART, TRACE_STEPS, SCATTERED, 1, 0, BLOCKS};
    // Neighbouring sectors show how much a miss fetches.
    std::vector<Rings> neighbours;
    for (size_t stride : {32, 64, 128})
        neighbours.push_back(
            {memory.data + 2 * PART + stride * 16 * KiB, TRACE_STEPS, stride, 1, 0, BLOCKS});
    // A warp waits for the slowest of its lines, and so for any channel that is refreshing.
    Buffer<char> wide_memory(BLOCKS * WIDE_STEPS * WARP * SCATTERED);
    Rings wide = {wide_memory.data, WIDE_STEPS, WARP * SCATTERED, WARP, SCATTERED, BLOCKS};
    link(idle);
    link(loaded);
    link(wide);
    std::for_each(neighbours.begin(), neighbours.end(), link);
    flush_l2();

    report("latency", lap_latencies<AroundL1>(idle));
    for (const Rings &rings : neighbours)
        report("stride_" + size_name(rings.step_bytes) + "_latency",
               lap_latencies<AroundL1>(rings).mean, "cycles");
    double lap =
        elapsed_cycles([&](Span *spans) { chase<AroundL1><<<BLOCKS, WARP>>>(wide, 1, spans); });
    report("32_lines_latency", lap / WIDE_STEPS, "cycles");
    Buffer<Trace> traces(BLOCKS);
    trace_under_load<<<device.multiProcessorCount, FULL_BLOCK>>>(loaded, load, traces.data);
    report("loaded_latency", summarise(traces.read(), LOADED_STEPS).mean, "cycles");
}

// Each pass leaves the L2 full of what the next does not want, the end of the buffer.
template <typename Touch, int DEPTH = 4>
static void report_dram_bandwidth(const char *name, const Sweep &sweep, size_t moved_bytes) {
    double cycles = median_of_tries([&] { return pass_cycles<Touch, DEPTH>(sweep); });
    report(name, moved_bytes / cycles, "bytes/cycle");
}

void measure_dram() {
    Buffer<char> memory(beyond_l2_bytes());
    size_t bytes = memory.count;
    Sweep all = vectors(memory.data, bytes);
    report_dram_latencies(all);
    report("write", write_bandwidth(all), "bytes/cycle");
    pass_cycles<Read<uint4>>(all);
    report_dram_bandwidth<Read<uint4>>("read", all, bytes);
    report_dram_bandwidth<Read<uint32_t>, 1>("read_one_word_a_thread", words(memory.data, bytes),
                                             bytes);
    Sweep sparse = scattered(memory.data, bytes, LINE);
    report_dram_bandwidth<Read<uint32_t>>("read_scattered", sparse, sparse.count * SECTOR);
    pass_cycles<Copy>(vectors(memory.data, bytes / 2));
    report_dram_bandwidth<Copy>("copy", vectors(memory.data, bytes / 2), bytes);

    // One SM is limited by the reads that it can have in flight.
    flush_l2();
    auto alone = [](const Sweep &sweep) { return pass_cycles<Read<uint4>>(sweep, {1}); };
    double cycles = mean_of(PLACEMENTS, [&](int placement) {
        return alone(vectors(memory.data + (48 + 2 * placement) * MiB, 2 * MiB));
    });
    report("sm_read", 2 * MiB / cycles, "bytes/cycle");
    Sweep few = scattered(memory.data + 4 * MiB, 4 * MiB, LINE);
    report("sm_read_scattered", few.count * SECTOR / alone(few), "bytes/cycle");

    double rate = mean_of(PLACEMENTS, [&](int placement) {
        Sweep cold = vectors(memory.data + (placement + 1) * 8 * MiB, 8 * MiB);
        return cold.bytes() / pass_cycles<ReadThenWrite, 1>(cold);
    });
    report("read_then_write", rate, "bytes/cycle");
}

// The lines stay in L2, so whatever a wider ring adds is translation.
void measure_tlb() {
    for (size_t footprint : {16 * MiB, 64 * MiB, 1024 * MiB}) {
        Buffer<char> memory(footprint + TRACE_STEPS * SCATTERED);
        Rings rings = {memory.data, TRACE_STEPS, footprint / TRACE_STEPS + SCATTERED};
        report("latency_" + size_name(footprint), warm_latency<AroundL1>(rings), "cycles");
    }
}
