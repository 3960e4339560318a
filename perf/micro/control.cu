// Branches and instruction fetch.
#include "harness.cuh"

constexpr int INSTRUCTION_BYTES = 16;

// COUNT multiply-adds, spread over CHAINS values.
template <int COUNT, int CHAINS> __device__ void work(float (&x)[CHAINS], float y) {
#pragma unroll
    for (int step = 0; step < COUNT; step++)
        asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x[step % CHAINS]) : "f"(y));
}

template <int BODY> __global__ void loop(int rounds, float y, Span *spans) {
    float x[1] = {float(threadIdx.x)};
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        work<BODY>(x, y);
    watch.stop(spans, x[0]);
}

// Too long for the compiler to predicate.
constexpr int ARM = 32;

// SITES times: a multiply-add, a compare, and an arm that lanes below `entering` run.
template <int SITES, bool ELSE_ARM>
__global__ void branch(int rounds, float y, int entering, Span *spans) {
    float x[1] = {1};
    float limit = threadIdx.x < entering ? INFINITY : 0;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int site = 0; site < SITES; site++) {
            work<1>(x, y);
            if (x[0] < limit)
                work<ARM>(x, y);
            else if (ELSE_ARM)
                work<ARM>(x, y * y);
        }
    }
    watch.stop(spans, x[0]);
}

// Ways out of a loop, none of them taken. They need no point at which lanes join again.
__global__ void stay_in_loop(int rounds, float y, Span *spans) {
    constexpr int EXITS = 32;
    float x[1] = {float(threadIdx.x)};
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round += EXITS) {
#pragma unroll
        for (int step = 0; step < EXITS; step++) {
            work<1>(x, y);
            if (x[0] < 0)
                goto done;
        }
    }
done:
    watch.stop(spans, x[0]);
}

// A compare, and an instruction that it guards.
__global__ void guard(int rounds, float y, Span *spans) {
    float x = threadIdx.x;
    Stopwatch watch;
#pragma unroll 64
    for (int round = 0; round < rounds; round++)
        asm volatile("{ .reg .pred p; setp.gt.f32 p, %0, %1; @p ex2.approx.ftz.f32 %0, %0; }"
                     : "+f"(x)
                     : "f"(y));
    watch.stop(spans, x);
}

__device__ __noinline__ float callee(float x, float y) {
    return fmaf(x, y, y);
}

__global__ void call(int rounds, float y, Span *spans) {
    float x = threadIdx.x;
    Stopwatch watch;
#pragma unroll 8
    for (int round = 0; round < rounds; round++)
        x = callee(x, y);
    watch.stop(spans, x);
}

void measure_branch() {
    auto loop_row = [](const char *name, void (*kernel)(int, float, Span *), int warps) {
        double cycles = cycles_per_round(
            64, [&](int rounds, Span *spans) { kernel<<<1, warps * WARP>>>(rounds, 0.5, spans); });
        report(name, cycles, "cycles");
    };
    loop_row("loop_of_1", loop<1>, 1);
    loop_row("loop_of_8", loop<8>, 1);
    loop_row("loop_of_1_32_warps", loop<1>, 32);
    loop_row("untaken", stay_in_loop, 1);
    loop_row("untaken_32_warps", stay_in_loop, 32);
    loop_row("guarded_sfu", guard, 1);
    loop_row("call", call, 1);

    constexpr int SITES = 8;
    auto site_row = [](const char *name, void (*kernel)(int, float, int, Span *), int entering) {
        double cycles = cycles_per_round(
            8, [&](int rounds, Span *spans) { kernel<<<1, WARP>>>(rounds, 0.5, entering, spans); });
        report(name, cycles / SITES, "cycles");
    };
    site_row("if_skipped", branch<SITES, false>, 0);
    site_row("if_entered", branch<SITES, false>, WARP);
    site_row("if_divergent", branch<SITES, false>, WARP / 2);
    site_row("if_else_uniform", branch<SITES, true>, WARP);
    site_row("if_else_divergent", branch<SITES, true>, WARP / 2);
}

// Independent instructions, which a warp could issue every cycle if they came fast enough.
// Each COPY is a kernel of its own.
template <size_t BYTES, int COPY = 0> __global__ void straight(int rounds, float y, Span *spans) {
    float x[4] = {float(threadIdx.x), y, 2 * y, 3 * y};
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
        work<BYTES / INSTRUCTION_BYTES>(x, y);
    watch.stop(spans, x[0] + x[1] + x[2] + x[3]);
}

template <size_t BYTES, int COPY = 0> static double one_pass(int blocks) {
    auto launch = [&](Span *spans) { straight<BYTES, COPY><<<blocks, WARP>>>(1, 0.5, spans); };
    return elapsed_cycles(launch) / (BYTES / INSTRUCTION_BYTES);
}

// A warm pass is so short that a few misses on any one SM would decide the slowest's time.
template <size_t BYTES> static double median_pass(int blocks) {
    Buffer<Span> spans(blocks);
    straight<BYTES><<<blocks, WARP>>>(1, 0.5, spans.data);
    std::vector<double> cycles;
    for (const Span &span : spans.read())
        cycles.push_back(span.end - span.start);
    return median(cycles) / (BYTES / INSTRUCTION_BYTES);
}

template <size_t BYTES>
static void report_loop(int blocks = 1, int warps = 1, const char *suffix = "") {
    auto launch = [&](int rounds, Span *spans) {
        straight<BYTES><<<blocks, warps * WARP>>>(rounds, 0.5, spans);
    };
    // Only a second round settles a cache that is not quite LRU, and reads from the L2 the code
    // that came with the launch.
    elapsed_cycles([&](Span *spans) { launch(2, spans); });
    double cycles = cycles_per_round(2, launch);
    report("loop_" + size_name(BYTES) + suffix, cycles / (BYTES / INSTRUCTION_BYTES),
           "cycles/instruction");
}

// A first launch happens only once, so these rows are single tries.
void measure_fetch() {
    const char *unit = "cycles/instruction";
    int sms = device.multiProcessorCount;
    report("first_launch", one_pass<16 * KiB>(1), unit);
    report("second_launch", one_pass<16 * KiB>(1), unit);
    report("first_launch_all_sms", one_pass<24 * KiB>(sms), unit);
    report("second_launch_all_sms", median_pass<24 * KiB>(sms), unit);
    one_pass<16 * KiB>(sms); // a kernel that is already loaded
    report("after_other_kernel_all_sms", one_pass<24 * KiB>(sms), unit);
    // The end of this code comes from the L2, from whichever half its address gives.
    double copies = one_pass<96 * KiB, 3>(1);
    copies += one_pass<96 * KiB, 2>(1);
    copies += one_pass<96 * KiB, 1>(1);
    copies += one_pass<96 * KiB>(1);
    report("first_launch_96KiB", copies / 4, unit);
    report("second_launch_96KiB", one_pass<96 * KiB>(1), unit);

    constexpr int SITES = 64;
    for (const char *name : {"jump_first_launch", "jump_second_launch"}) {
        double cycles = elapsed_cycles(
            [](Span *spans) { branch<SITES, false><<<1, WARP>>>(1, 0.5, 0, spans); });
        report(name, cycles / SITES, "cycles");
    }

    // Too many targets for a sub-core's own buffer, in a loop that fits the first cache.
    double cycles = cycles_per_round(4, [](int rounds, Span *spans) {
        branch<SITES / 2, false><<<1, WARP>>>(rounds, 0.5, 0, spans);
    });
    report("jump_loop", cycles / (SITES / 2), "cycles");

    report_loop<4 * KiB>();
    report_loop<16 * KiB>();
    report_loop<24 * KiB>();
    report_loop<36 * KiB>();
    report_loop<48 * KiB>();
    report_loop<96 * KiB>();
    report_loop<192 * KiB>();
    report_loop<96 * KiB>(1, 4, "_4_warps");
    report_loop<96 * KiB>(sms, 1, "_all_sms");
    report_loop<192 * KiB>(sms, 1, "_all_sms");
}
