// The microbenchmarks of the energy model, each one launch that holds some components busy.
// `loads` lists them: name, rounds to measure, rounds to simulate. `loads NAME ROUNDS` runs one.
#include "../workloads/workload.cuh"
#include "memory.cuh"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <string>

constexpr size_t KiB = 1024, MiB = 1024 * KiB, SMALL = 256 * KiB;
constexpr int ONE_BLOCK = 0, BY_ELEMENT = -1;

struct Load {
    const char *name;
    void (*kernel)(float *data, unsigned mask, int parameter, int rounds);
    int parameter;
    double blocks_per_sm; // or ONE_BLOCK, or BY_ELEMENT
    int threads;
    size_t bytes; // a power of two; 0 for the largest that stays in the L2
    int rounds, simulated_rounds;
};

// Arithmetic with 32 warps on each SM.
#define FULL(name, Step, rounds) {name, arithmetic<Step>, 32, 4, 256, SMALL, rounds, 1}

// Where the two numbers of rounds differ, counts are extrapolated from the second and its double.
static const Load loads[] = {
    {"nap_one_sm", nap, 0, ONE_BLOCK, 32, SMALL, 200, 20},
    {"nap_all_sms", nap, 0, 4, 256, SMALL, 200, 20},
    {"empty_blocks", nothing, 0, 256, 256, SMALL, 1, 1},
    {"empty_wide_blocks", nothing, 0, 64, 1024, SMALL, 1, 1},
    {"indices", indices, 1000, 64, 1024, SMALL, 1, 1},
    {"branches", branches, 0, 4, 256, SMALL, 1000, 8},
    FULL("float_add", FloatAdd, 1000),
    FULL("float_square", FloatSquare, 1000),
    FULL("float_fma", FloatFma, 1000),
    FULL("float_select", FloatSelect, 400),
    FULL("float_divide", FloatDivide, 100),
    FULL("float_root", FloatRoot, 100),
    FULL("sine", Sine, 200),
    FULL("exponential", Exponential, 100),
    FULL("shuffle", Shuffle, 200),
    FULL("half_fma", HalfFma, 1000),
    FULL("double_add", DoubleAdd, 500),
    FULL("double_fma", DoubleFma, 500),
    FULL("double_divide", DoubleDivide, 50),
    FULL("word_logic", WordLogic, 400),
    FULL("word_shift", WordShift, 400),
    FULL("word_multiply", WordMultiply, 500),
    FULL("word_count", WordCount, 200),
    FULL("count_add", CountAdd, 400),
    FULL("count_least", CountLeast, 400),
    FULL("count_multiply", CountMultiply, 400),
    FULL("count_divide", CountDivide, 50),
    FULL("mixed", Mixed, 200),
    {"float_fma_1_lane", arithmetic<FloatFma>, 1, 4, 256, SMALL, 1000, 1},
    {"float_fma_16_lanes", arithmetic<FloatFma>, 16, 4, 256, SMALL, 1000, 1},
    {"word_logic_8_lanes", arithmetic<WordLogic>, 8, 4, 256, SMALL, 400, 1},
    {"double_fma_8_lanes", arithmetic<DoubleFma>, 8, 4, 256, SMALL, 500, 1},
    {"float_fma_1_warp", arithmetic<FloatFma>, 32, 1, 32, SMALL, 4000, 8},
    {"float_divide_1_warp", arithmetic<FloatDivide>, 32, 1, 32, SMALL, 200, 2},
    {"float_fma_quarter_of_sms", arithmetic<FloatFma>, 32, 0.25, 512, SMALL, 2000, 4},
    {"mixed_half_of_sms", arithmetic<Mixed>, 32, 0.5, 128, SMALL, 1000, 4},
    FULL("float_multiply", FloatMultiply, 500),
    FULL("double_sum", DoubleSum, 500),
    FULL("double_convert", DoubleConvert, 50),
    {"outer_product", outer_product, 0, 2, 256, SMALL, 2000, 1},
    {"serial_fma", serial<FloatFma, 32>, 0, 1, 128, SMALL, 2000, 4},
    {"serial_mixed", serial<Mixed, 32>, 0, 1, 128, SMALL, 500, 2},
    {"serial_double", serial<DoubleFma, 32>, 0, 1, 32, SMALL, 1000, 4},
    {"serial_long_code", serial<WordLogic, 2048>, 0, 1, 256, SMALL, 16, 1},
    {"barriers", barriers, 0, 4, 256, SMALL, 500, 2},
    {"tensor_2_warps", tensor, 0, 1, 64, SMALL, 4000, 16},
    {"tensor", tensor, 0, 2, 256, SMALL, 1000, 4},
    {"tensor_1_warp", tensor, 0, 1, 32, SMALL, 4000, 16},
    {"shared_read", in_shared<float, READ>, 1, 4, 256, SMALL, 2000, 8},
    {"shared_read_wide", in_shared<float4, READ>, 1, 4, 256, SMALL, 500, 4},
    {"shared_broadcast", in_shared<float, READ>, 0, 4, 256, SMALL, 2000, 8},
    {"shared_conflicts", in_shared<float, READ>, 4, 4, 256, SMALL, 500, 4},
    {"shared_copy", in_shared<float, COPY>, 1, 4, 256, SMALL, 1000, 8},
    {"shared_read_4_warps", in_shared<float, READ>, 1, 1, 128, SMALL, 4000, 16},
    {"shared_broadcast_wide", in_shared<float4, READ>, 0, 4, 256, SMALL, 500, 4},
    {"shared_atomics", shared_atomics, 0, 4, 256, SMALL, 500, 4},
    {"constant_read", lookups<false>, 0, 4, 256, SMALL, 1000, 4},
    {"local_read", lookups<true>, 0, 4, 256, SMALL, 1000, 4},
    {"l1_read_4_warps", sweep<float, READ>, 1, 1, 128, 16 * KiB, 4000, 64},
    {"l1_sectors", sweep<float, READ>, 8, 4, 256, 64 * KiB, 400, 4},
    {"l1_read", sweep<float, READ>, 1, 4, 256, 64 * KiB, 2000, 16},
    {"l1_read_wide", sweep<float4, READ>, 1, 4, 256, 64 * KiB, 500, 8},
    {"l1_broadcast", sweep<float, READ>, 0, 4, 256, 64 * KiB, 2000, 8},
    {"l1_scattered", sweep<float, READ>, 33, 4, 256, 64 * KiB, 200, 4},
    {"l2_read", sweep<float, READ_L2>, 1, 8, 256, 0, 200, 8},
    {"l2_read_wide", sweep<float4, READ_L2>, 1, 4, 256, 0, 100, 4},
    {"l2_read_few_warps", sweep<float, READ_L2>, 1, 1, 256, 0, 1000, 64},
    {"l2_scattered", sweep<float, READ_L2>, 33, 4, 256, 0, 50, 2},
    {"l2_read_1_warp", sweep<float, READ_L2>, 1, 1, 32, 0, 1000, 64},
    {"l2_read_quarter_of_sms", sweep<float, READ_L2>, 1, 0.25, 256, 0, 1000, 64},
    {"l2_read_through_l1", sweep<float, READ>, 1, 4, 256, 0, 400, 4},
    {"l2_broadcast", sweep<float, READ_L2>, 0, 1, 128, SMALL, 200, 8},
    {"l2_sectors", sweep<float, READ_L2>, 8, 2, 256, 0, 100, 2},
    {"l2_sector_pairs", sweep<float, READ_L2>, 16, 2, 256, 0, 100, 2},
    {"l2_scattered_1_warp", sweep<float, READ_L2>, 33, 1, 32, 0, 400, 8},
    {"l2_write_wide", sweep<float4, WRITE>, 1, 2, 256, 0, 100, 2},
    {"l2_write_1_warp", sweep<float, WRITE>, 1, 1, 32, 0, 2000, 32},
    {"l2_write_sectors", sweep<float, WRITE>, 8, 2, 256, 0, 50, 2},
    {"l2_atomic_scattered", sweep<float, ATOMIC>, 33, 1, 256, 0, 50, 2},
    {"l2_copy", copy, 0, 4, 256, 0, 200, 2},
    {"l2_write", sweep<float, WRITE>, 1, 4, 256, 0, 200, 8},
    {"l2_write_scattered", sweep<float, WRITE>, 33, 4, 256, 0, 25, 1},
    {"l2_atomic", sweep<float, ATOMIC>, 1, 4, 256, 0, 200, 8},
    {"l2_map", map, 0, BY_ELEMENT, 256, 0, 1, 1},
    {"l2_map_with_work", map, 64, BY_ELEMENT, 256, 0, 1, 1},
    {"map_half_warps", map, 1, BY_ELEMENT, 16, 2 * MiB, 1, 1},
    {"map_small_blocks", map, 8, BY_ELEMENT, 64, 0, 1, 1},
    {"map_short", map, 8, BY_ELEMENT, 128, SMALL, 1, 1},
    {"blend_inputs", blend<FloatFma, 8, 0>, 0, BY_ELEMENT, 256, 0, 1, 1},
    {"blend_exchanges", blend<FloatFma, 2, 6>, 0, BY_ELEMENT, 256, 0, 1, 1},
    {"blend_divide", blend<FloatDivide, 3, 0>, 1, BY_ELEMENT, 512, 0, 1, 1},
    {"blend_double", blend<DoubleFma, 3, 1>, 4, BY_ELEMENT, 128, 0, 1, 1},
    {"blend_counts", blend<CountLeast, 2, 4>, 4, BY_ELEMENT, 256, 0, 1, 1},
    {"blend_words", blend<WordLogic, 4, 0>, 12, BY_ELEMENT, 1024, 0, 1, 1},
    {"blend_small_blocks", blend<Exponential, 3, 2>, 2, BY_ELEMENT, 32, 2 * MiB, 1, 1},
    {"dram_read", sweep<float4, READ>, 1, 4, 256, 128 * MiB, 15, 15},
    {"dram_read_few_warps", sweep<float, READ>, 1, 1, 512, 128 * MiB, 120, 120},
    {"dram_scattered", sweep<float, READ>, 1057, 4, 256, 256 * MiB, 4, 4},
    {"dram_read_2_warps", sweep<float4, READ>, 1, 1, 64, 128 * MiB, 240, 240},
    {"dram_half_lines", sweep<float4, READ>, 8, 1, 256, 256 * MiB, 15, 15},
    {"dram_copy", copy, 0, 8, 256, 128 * MiB, 15, 15},
    {"dram_write_2_warps", sweep<float4, WRITE>, 1, 0.25, 64, 128 * MiB, 960, 960},
    {"dram_write_scattered", sweep<float, WRITE>, 1057, 4, 256, 256 * MiB, 2, 2},
    {"dram_write", sweep<float4, WRITE>, 1, 4, 256, 128 * MiB, 15, 15},
    {"dram_map", map, 0, BY_ELEMENT, 256, 128 * MiB, 1, 1},
};

// What a load can work on instead of random fractions, as NAME/DATA, and the loads that do.
struct Data {
    const char *suffix;
    float (*element)(unsigned index);
    const char *loads;
};

static const Data data_kinds[] = {
    {"", [](unsigned index) { return int(scramble(index)) * 0x1p-31f; }, nullptr},
    {"/zero", [](unsigned) { return 0.f; },
     "float_fma double_fma half_fma word_logic word_multiply sine tensor shuffle shared_read "
     "l1_read_wide l2_read l2_scattered l2_write_wide l2_copy blend_inputs dram_read dram_write"},
    {"/small", [](unsigned index) { return float((scramble(index) >> 16) % 8); },
     "float_add float_divide outer_product shared_read shared_read_wide l1_read l2_read l2_write "
     "l2_map blend_divide dram_read dram_map"},
    {"/close", [](unsigned index) { return 0.7f + int(scramble(index)) * 0x1p-44f; },
     "float_fma float_root double_fma l2_read_wide blend_exchanges blend_double dram_copy"},
    {"/ramp", [](unsigned index) { return index * 0x1p-25f; },
     "outer_product l2_read_wide l2_copy blend_inputs dram_read"},
};

static bool is_used(const Data &kind, const Load &load) {
    std::istringstream names(kind.loads ? kind.loads : load.name);
    return std::count(std::istream_iterator<std::string>(names), {}, load.name);
}

static void run(const Load &load, const Data &kind, int rounds) {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    size_t bytes = load.bytes ? load.bytes : size_t(1) << (31 - __builtin_clz(device.l2CacheSize / 4));
    std::vector<float> data(bytes / sizeof(float));
    for (size_t index = 0; index < data.size(); index++)
        data[index] = kind.element(index);
    unsigned blocks = load.blocks_per_sm == BY_ELEMENT ? data.size() / 2 / load.threads
                      : load.blocks_per_sm == ONE_BLOCK ? 1
                      : load.blocks_per_sm * device.multiProcessorCount;
    load.kernel<<<blocks, load.threads>>>(upload(data), data.size() - 1, load.parameter, rounds);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    for (const Load &load : loads)
        for (const Data &kind : data_kinds) {
            std::string name = std::string(load.name) + kind.suffix;
            if (argc == 1 && is_used(kind, load))
                printf("%s %d %d\n", name.c_str(), load.rounds, load.simulated_rounds);
            else if (argc > 1 && name == argv[1])
                return run(load, kind, size_argument(argc, argv, 2, load.rounds)), 0;
        }
    if (argc > 1)
        fprintf(stderr, "loads: there is no load '%s'; run it alone for a list\n", argv[1]);
    return argc > 1 ? 2 : 0;
}
