// The memories inside an SM: shared memory, the constant caches, L1 and the texture path.
#include "chase.cuh"

constexpr int STEPS = 64;      // of a dependent chain, in one round
constexpr int REQUESTS = 8;    // independent ones, by each warp in one round
constexpr int BUSY_WARPS = 32; // enough to saturate a unit

// Cycles that the SM spends on each request when `launch` runs BUSY_WARPS warps.
static double request_interval(const std::function<void(int, Span *)> &launch) {
    return cycles_per_round(16, launch) / (REQUESTS * BUSY_WARPS);
}

template <int WORDS> struct alignas(4 * WORDS) Words {
    uint32_t word[WORDS];

    __device__ uint32_t mix() const {
        uint32_t mixed = 0;
        for (uint32_t each : word)
            mixed ^= each;
        return mixed;
    }
};

constexpr int SHARED_WORDS = 8 * KiB;

__global__ void chase_shared(int rounds, int lane_bytes, Span *spans) {
    __shared__ uint32_t words[SHARED_WORDS];
    uint32_t *word = &words[threadIdx.x * lane_bytes / 4];
    uint32_t address = *word = __cvta_generic_to_shared(word);
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            asm volatile("ld.shared.u32 %0, [%0];" : "+r"(address)::"memory");
    }
    watch.stop(spans, address);
}

// A round's requests are 512 bytes apart, and rounds alternate so that none can be hoisted.
template <int WORDS, bool STORE>
__device__ void access_rounds(char *base, int rounds, int lane_bytes, Span *spans) {
    base += threadIdx.x % WARP * lane_bytes;
    uint32_t mixed = 0;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int request = 0; request < REQUESTS; request++) {
            auto *words = (Words<WORDS> *)(base + (round & 1) * 8 * KiB + request * 512);
            if (STORE)
                *words = {uint32_t(round)};
            else
                mixed ^= Words<WORDS>(*words).mix();
        }
    }
    watch.stop(spans, mixed);
}

template <int WORDS, bool STORE>
__global__ void access_shared(int rounds, int lane_bytes, Span *spans) {
    extern __shared__ uint4 dynamic_shared[];
    access_rounds<WORDS, STORE>((char *)dynamic_shared, rounds, lane_bytes, spans);
}

template <int WORDS, bool STORE = false>
static void report_shared_interval(const std::string &name, int lane_bytes) {
    double cycles = request_interval([&](int rounds, Span *spans) {
        access_shared<WORDS, STORE><<<1, BUSY_WARPS * WARP, 32 * KiB>>>(rounds, lane_bytes, spans);
    });
    report(name + "_interval", cycles, "cycles");
}

void measure_shared() {
    for (int ways : {1, 2, 8, 32}) {
        std::string conflict = ways == 1 ? "" : "_" + std::to_string(ways) + "_way";
        double cycles = cycles_per_round(2, [&](int rounds, Span *spans) {
            chase_shared<<<1, WARP>>>(rounds, 4 * ways, spans);
        });
        report("load" + conflict + "_latency", cycles / STEPS, "cycles");
        report_shared_interval<1>("load" + conflict, 4 * ways);
    }
    double alone = cycles_per_round(16, [](int rounds, Span *spans) {
        access_shared<1, true><<<1, WARP, 32 * KiB>>>(rounds, 4, spans);
    });
    report("store_one_warp_interval", alone / REQUESTS, "cycles");
    report_shared_interval<2>("load_8B", 8);
    report_shared_interval<4>("load_16B", 16);
    report_shared_interval<2>("broadcast_8B", 0);
    report_shared_interval<4>("broadcast_16B", 0);
    report_shared_interval<1, true>("store", 4);
    report_shared_interval<4, true>("store_16B", 16);
}

constexpr int CONSTANT_WORDS = 15 * KiB, CONSTANT_LINE = 64;
__constant__ uint32_t constant_ring[CONSTANT_WORDS];

// The ring holds byte offsets. The first depends on the lane, so that loads are indexed ones.
__global__ void chase_constants(int steps, int lane_bytes, Span *spans) {
    uint32_t offset = threadIdx.x * lane_bytes;
    Stopwatch watch;
#pragma unroll 16
    for (int step = 0; step < steps; step++)
        offset = *(const uint32_t *)((const char *)constant_ring + offset);
    watch.stop(spans, offset);
}

static double constant_latency(size_t footprint, int lane_bytes) {
    std::vector<uint32_t> ring(footprint / 4);
    for (size_t word = 0; word < ring.size(); word++)
        ring[word] = (4 * word + CONSTANT_LINE) % footprint;
    CHECK(cudaMemcpyToSymbol(constant_ring, ring.data(), footprint));
    int steps = footprint / CONSTANT_LINE;
    return cycles_per_round(2,
                            [&](int laps, Span *spans) {
                                chase_constants<<<1, WARP>>>(laps * steps, lane_bytes, spans);
                            }) /
           steps;
}

// The lanes of a warp all read one word, but the compiler does not know that. A warp goes through
// `warp_words` of its own, a power of two, in steps of `step_words`.
__global__ void read_constants(int rounds, int warp_words, int step_words, Span *spans) {
    uint32_t mixed = threadIdx.x, first = threadIdx.x / WARP * warp_words;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int request = 0; request < REQUESTS; request++) {
            uint32_t word = (round * REQUESTS + request) * step_words & (warp_words - 1);
            mixed = mixed * 3 + constant_ring[first + word];
        }
    }
    watch.stop(spans, mixed);
}

static void report_constant_interval(const char *name, int warp_words, int step_words) {
    double cycles = request_interval([&](int rounds, Span *spans) {
        read_constants<<<1, BUSY_WARPS * WARP>>>(rounds, warp_words, step_words, spans);
    });
    report(name, cycles, "cycles");
}

void measure_constant() {
    report_constant_interval("interval", 8, 1);
    report_constant_interval("miss_interval", 256, CONSTANT_LINE / 4);
    report("32_addresses_latency", constant_latency(KiB, 4), "cycles");
    for (size_t footprint : {1 * KiB, 2 * KiB, 4 * KiB, 32 * KiB, 60 * KiB})
        report("latency_" + size_name(footprint), constant_latency(footprint, 0), "cycles");
    constexpr int COLD_STEPS = 256;
    double cold = median_of_tries([] {
        return elapsed_cycles(
            [](Span *spans) { chase_constants<<<1, WARP>>>(COLD_STEPS, 0, spans); });
    });
    report("first_lap_latency", cold / COLD_STEPS, "cycles");
}

template <int WORDS>
__global__ void load_global(char *base, int rounds, int lane_bytes, Span *spans) {
    access_rounds<WORDS, false>(base, rounds, lane_bytes, spans);
}

template <int WORDS>
static void report_l1_interval(const std::string &name, char *base, int lane_bytes) {
    double cycles = request_interval([&](int rounds, Span *spans) {
        load_global<WORDS><<<1, BUSY_WARPS * WARP>>>(base, rounds, lane_bytes, spans);
    });
    report(name + "_interval", cycles, "cycles");
}

// Writes a ring and then follows it: the loads hit if stores allocate in L1.
__global__ void chase_own_stores(Rings rings, Span *spans) {
    for (int step = 0; step < rings.steps; step++)
        *(char **)rings.node(step) = rings.node((step + 1) % rings.steps);
    char *node = rings.node(0);
    Stopwatch watch;
#pragma unroll 8
    for (int step = 0; step < rings.steps; step++)
        node = ThroughL1::follow(node);
    watch.stop(spans, uintptr_t(node));
}

__global__ void chase_local(int rounds, int stride, Span *spans) {
    uint32_t ring[STEPS], index = 0;
    for (int step = 0; step < STEPS; step++)
        ring[step] = (step + stride) % STEPS;
    Stopwatch watch;
#pragma unroll 16
    for (int step = 0; step < rounds * STEPS; step++)
        index = ring[index];
    watch.stop(spans, index);
}

static void set_carve_out(int percent) {
    CHECK(cudaFuncSetAttribute(chase<ThroughL1>, cudaFuncAttributePreferredSharedMemoryCarveout,
                               percent));
}

// The largest footprint that a warp can go round, touching every sector, with few misses.
static size_t l1_capacity(char *base, size_t most_bytes, int carve_out_percent) {
    set_carve_out(carve_out_percent);
    auto latency = [&](int kib) { return warm_latency<ThroughL1>({base, kib, KiB, WARP, SECTOR}); };
    int fits = 8, spills = most_bytes / KiB;
    double limit = 1.5 * latency(fits);
    while (spills - fits > 1) {
        int middle = (fits + spills) / 2;
        (latency(middle) < limit ? fits : spills) = middle;
    }
    return fits * KiB;
}

void measure_l1() {
    Buffer<char> memory(512 * KiB);
    char *base = memory.data;
    report("latency", warm_latency<ThroughL1>({base, STEPS, LINE}), "cycles");
    for (int lane_bytes : {8, 32, 136})
        report("stride_" + size_name(lane_bytes) + "_latency",
               warm_latency<ThroughL1>({base, 16, 8 * KiB, WARP, lane_bytes}), "cycles");
    double stored = median_of_tries([&] {
        return elapsed_cycles([&](Span *spans) {
            chase_own_stores<<<1, WARP>>>({base, 256, 8 * WARP, WARP, 8}, spans);
        });
    });
    report("after_store_latency", stored / 256, "cycles");
    double local = cycles_per_round(
        2, [](int rounds, Span *spans) { chase_local<<<1, WARP>>>(rounds, 1, spans); });
    report("local_latency", local / STEPS, "cycles");

    report_l1_interval<1>("load", base, 4);
    report_l1_interval<2>("load_8B", base, 8);
    report_l1_interval<4>("load_16B", base, 16);
    report_l1_interval<1>("unaligned", base + 4, 4);
    // At 128 bytes all lanes meet in one bank; at 132 each has its own bank and its own line.
    for (int lane_bytes : {0, 8, 32, 36, 128, 132})
        report_l1_interval<1>("stride_" + std::to_string(lane_bytes) + "B", base, lane_bytes);

    for (int percent : {0, 25, 50, 100})
        report("capacity_carve_out_" + std::to_string(percent),
               l1_capacity(base, memory.count, percent), "bytes");
    // A little more than the last carve-out leaves: true LRU would always miss.
    double loop = mean_of(8, [&](int place) {
        return warm_latency<ThroughL1>({base + place * 33 * KiB, 26 * KiB / LINE, LINE}, 32);
    });
    report("loop_26KiB_latency", loop, "cycles");
    // Lines that fit, but not always in their sets.
    set_carve_out(0);
    Buffer<char> wide(Rings::RANDOM_PLACES * LINE);
    Rings rings = {wide.data, 192 * KiB / LINE, LINE};
    constexpr int SEEDS = 8; // so that no one hash is lucky
    double random = mean_of(SEEDS, [&](int seed) {
        rings.seed = seed + 1;
        return warm_latency<ThroughL1>(rings, 2);
    });
    report("random_192KiB_latency", random, "cycles");
}

__global__ void chase_texture(cudaTextureObject_t texture, int rounds, Span *spans) {
    int index = threadIdx.x;
    Stopwatch watch;
#pragma unroll 16
    for (int step = 0; step < rounds * STEPS; step++)
        index = tex1Dfetch<int>(texture, index);
    watch.stop(spans, index);
}

__global__ void fetch_texture(cudaTextureObject_t texture, int rounds, Span *spans) {
    uint32_t mixed = 0;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int request = 0; request < REQUESTS; request++)
            mixed ^= tex1Dfetch<int>(texture, threadIdx.x + (request + (round & 1)) * WARP);
    }
    watch.stop(spans, mixed);
}

void measure_texture() {
    std::vector<int> ring(STEPS * WARP);
    for (size_t index = 0; index < ring.size(); index++)
        ring[index] = (index + WARP) % ring.size();
    Buffer<int> texels(ring.size());
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {texels.data, cudaCreateChannelDesc<int>(), ring.size() * sizeof(int)};
    CHECK(cudaMemcpy(texels.data, ring.data(), ring.size() * sizeof(int), cudaMemcpyHostToDevice));
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

    double chained = cycles_per_round(
        2, [&](int rounds, Span *spans) { chase_texture<<<1, WARP>>>(texture, rounds, spans); });
    report("latency", chained / STEPS, "cycles");
    double interval = request_interval([&](int rounds, Span *spans) {
        fetch_texture<<<1, BUSY_WARPS * WARP>>>(texture, rounds, spans);
    });
    report("interval", interval, "cycles");
    CHECK(cudaDestroyTextureObject(texture));
}
