// The execution pipes. An operation is a struct with a value type and a step that makes x depend
// on its last value. Inline PTX and operands known only at run time keep the steps from folding.
#include "harness.cuh"

#include <mma.h>

#define PTX_OPERATION(Name, Type, constraint, text) \
    struct Name { \
        using Value = Type; \
        static __device__ void step(Value &x, Value &y) { \
            asm volatile(text : "+" constraint(x) : constraint(y)); \
        } \
    }

PTX_OPERATION(Shift, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, %1;");
PTX_OPERATION(Multiply, uint32_t, "r", "mad.lo.u32 %0, %0, %0, %1;");
PTX_OPERATION(MultiplyHigh, uint32_t, "r", "mul.hi.u32 %0, %0, %1;");
PTX_OPERATION(Fp32, uint32_t, "r", "fma.rn.f32 %0, %0, %1, %1;");
PTX_OPERATION(Fp16Pair, uint32_t, "r", "fma.rn.f16x2 %0, %0, %1, %1;");
PTX_OPERATION(Fp64, double, "d", "fma.rn.f64 %0, %0, %1, %1;");
PTX_OPERATION(Exp2, float, "f", "ex2.approx.ftz.f32 %0, %0;");
PTX_OPERATION(BitCount, uint32_t, "r", "popc.b32 %0, %0;");
PTX_OPERATION(FloatToInt, uint32_t, "r", "cvt.rzi.s32.f32 %0, %0;");
PTX_OPERATION(IntToFloat, uint32_t, "r", "cvt.rn.f32.s32 %0, %0;");
PTX_OPERATION(Shuffle, uint32_t, "r", "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;");

PTX_OPERATION(CompareSelect, float, "f",
              "{ .reg .pred p; setp.lt.f32 p, %0, %1; selp.f32 %0, %1, 0f40400000, p; }");
PTX_OPERATION(WidenNarrow, float, "f",
              "{ .reg .f64 d; cvt.f64.f32 d, %0; add.rn.f64 d, d, d; cvt.rn.f32.f64 %0, d; }");
PTX_OPERATION(Multiply64, uint64_t, "l", "mad.lo.u64 %0, %0, %0, %1;");
PTX_OPERATION(DivideInt, uint32_t, "r", "div.s32 %0, %1, %0;");
PTX_OPERATION(DivideFp32, float, "f", "div.rn.f32 %0, %1, %0;");
PTX_OPERATION(ReciprocalFp32, float, "f", "rcp.rn.f32 %0, %0;");
PTX_OPERATION(RootFp32, float, "f", "sqrt.rn.f32 %0, %0;");
PTX_OPERATION(DivideFp64, double, "d", "div.rn.f64 %0, %1, %0;");
PTX_OPERATION(ReciprocalFp64, double, "d", "rcp.rn.f64 %0, %0;");
PTX_OPERATION(RootFp64, double, "d", "sqrt.rn.f64 %0, %0;");

// Fibonacci's rule, since repeated additions of one value would merge.
template <typename Integer> struct Add {
    using Value = Integer;
    static __device__ void step(Value &x, Value &y) {
        Value sum = x + y;
        y = x;
        x = sum;
    }
};

// One operation after the other: shows whether they share a pipe, and the cost of crossing.
template <typename First> struct ThenFp32 {
    using Value = uint32_t;
    static __device__ void step(Value &x, Value &y) {
        First::step(x, y);
        Fp32::step(x, y);
    }
};

// A double's step beside an independent one on the bits of a word: shows whether both can issue
// in the cycles that the FP64 pipe needs.
template <typename Other> struct BesideFp64 {
    using Value = double;
    static __device__ void step(Value &x, Value &y) {
        uint32_t word = __double2loint(y), seed = threadIdx.x;
        asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(x));
        Other::step(word, seed);
        y = __hiloint2double(word, word);
    }
};

template <typename Operation, int CHAINS, int STEPS>
__global__ void run_chains(int rounds, int seed, Span *spans) {
    using Value = typename Operation::Value;
    Value x[CHAINS], y[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++) {
        x[chain] = seed + threadIdx.x + chain;
        y[chain] = seed * 100000 + threadIdx.x;
    }
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            Operation::step(x[step % CHAINS], y[step % CHAINS]);
    }
    Value sum = 0;
    for (int chain = 0; chain < CHAINS; chain++)
        sum += x[chain] + y[chain];
    watch.stop(spans, uint64_t(sum) ^ uint64_t(sum) >> 32);
}

template <typename Operation, int CHAINS, int STEPS> static double cycles_per_step(int warps) {
    return cycles_per_round(4,
                            [&](int rounds, Span *spans) {
                                run_chains<Operation, CHAINS, STEPS>
                                    <<<1, warps * WARP>>>(rounds, 3, spans);
                            }) /
           STEPS;
}

// A loop of STEPS steps is long enough to hide its branch and short enough to stay cached.
template <typename Operation, int STEPS = 256> static void measure(const std::string &name) {
    constexpr int WARPS = 32;
    report(name + "_latency", cycles_per_step<Operation, 1, STEPS>(1), "cycles");
    report(name + "_rate", WARPS * WARP / cycles_per_step<Operation, 4, STEPS>(WARPS),
           "lanes/cycle");
}

void measure_pipe() {
    measure<Shift>("alu");
    measure<Add<uint32_t>>("add");
    measure<Multiply>("imul");
    measure<Fp32>("fp32");
    measure<Fp16Pair>("fp16");
    measure<Fp64>("fp64");
    measure<Exp2, 64>("sfu");
    measure<BitCount, 64>("bit_count");
    measure<FloatToInt, 64>("float_to_int");
    measure<IntToFloat, 64>("int_to_float");
    measure<Shuffle, 64>("shuffle");
    measure<ThenFp32<Shift>, 128>("alu_then_fp32");
    measure<ThenFp32<Multiply>, 128>("imul_then_fp32");
    measure<BesideFp64<Shift>, 128>("alu_beside_fp64");
    measure<BesideFp64<Fp32>, 128>("fp32_beside_fp64");
    report("fp32_one_warp_interval", cycles_per_step<Fp32, 8, 256>(1), "cycles");
    report("alu_one_warp_interval", cycles_per_step<Shift, 8, 256>(1), "cycles");
}

void measure_sequence() {
    measure<CompareSelect, 64>("compare_select");
    // ptxas ends each trip with copies between register pairs, which a short loop does not hide.
    measure<Add<uint64_t>>("add64");
    measure<Multiply64, 64>("multiply64");
    measure<MultiplyHigh, 64>("multiply_high");
    measure<WidenNarrow, 32>("widen_add_narrow");
    measure<DivideInt, 8>("divide_int");
    measure<DivideFp32, 8>("divide_fp32");
    measure<ReciprocalFp32, 8>("reciprocal_fp32");
    measure<RootFp32, 8>("root_fp32");
    measure<DivideFp64, 8>("divide_fp64");
    measure<ReciprocalFp64, 8>("reciprocal_fp64");
    measure<RootFp64, 8>("root_fp64");
}

constexpr int TILE = 16, TILE_STEPS = 32;

template <int CHAINS> __global__ void multiply_tiles(int rounds, float seed, Span *spans) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> a;
    fragment<matrix_b, TILE, TILE, TILE, half, col_major> b;
    fragment<accumulator, TILE, TILE, TILE, float> sums[CHAINS];
    fill_fragment(a, seed);
    fill_fragment(b, seed);
    for (int chain = 0; chain < CHAINS; chain++)
        for (int i = 0; i < sums[chain].num_elements; i++)
            sums[chain].x[i] = seed * (chain * TILE + i);
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < TILE_STEPS; step++)
            mma_sync(sums[step % CHAINS], a, b, sums[step % CHAINS]);
    }
    float total = 0;
    for (int chain = 0; chain < CHAINS; chain++)
        for (int i = 0; i < sums[chain].num_elements; i++)
            total += sums[chain].x[i];
    watch.stop(spans, total);
}

void measure_tensor() {
    constexpr int WARPS = 16;
    double alone = cycles_per_round(
        2, [](int rounds, Span *spans) { multiply_tiles<1><<<1, WARP>>>(rounds, 0.5, spans); });
    double together = cycles_per_round(2, [](int rounds, Span *spans) {
        multiply_tiles<2><<<1, WARPS * WARP>>>(rounds, 0.5, spans);
    });
    report("fp16_latency", alone / TILE_STEPS, "cycles");
    report("fp16_rate", WARPS * TILE_STEPS * TILE * TILE * TILE / together, "fma/cycle");
}
