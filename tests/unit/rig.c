#include "rig.h"

#include "config/load.h"
#include "ptx/ptx.h"

#include <criterion/criterion.h>
#include <string.h>

struct kernel *rig_lower(const struct rig *rig) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, ".version 8.0\n.target sm_90\n.address_size 64\n%s",
            rig->declarations ? rig->declarations : "");
    fputs(".entry rig(.param .u64 buffer) {\n"
          ".reg .b32 %r<32>; .reg .b64 %d<16>; .reg .f32 %f<16>; .reg .pred %p<8>;\n"
          ".shared .align 16 .b8 tile[16384];\n"
          "mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x; ld.param.u64 %d0, [buffer];\n"
          "mad.wide.u32 %d1, %r0, 4, %d0;\n",
          out);
    fprintf(out, "%s\n", rig->body ? rig->body : "");
    for (unsigned repeat = 0; repeat < rig->repeats; repeat++)
        fprintf(out, "%s\n", rig->repeated);
    fprintf(out, "%s\nret;\n}\n", rig->ending ? rig->ending : "");
    fclose(out);

    struct error error;
    struct ptx_program *program = ptx_open((const char *[]){text}, 1, &error);
    cr_assert_not_null(program, "%s", error.message);

    struct kernel *kernel =
        ptx_lower(program, 0, &(struct ptx_options){.optimise = rig->optimise}, &error);
    cr_assert_not_null(kernel, "%s", error.message);
    ptx_close(program);
    free(text);
    return kernel;
}

struct rig_result rig_run(struct rig rig) {
    struct error error;
    struct config config;
    config_init(&config);
    cr_assert(config_assign(&config, rig.settings, &error), "%s", error.message);
    struct engine_options options = {.functional = rig.functional,
                                     .check_memory = rig.check_memory,
                                     .threads = MAX(rig.workers, 1),
                                     .memory_threads = rig.memory_workers};
    cr_assert(simd_choose(rig.simd, &options.simd, &error));
    struct gpu *gpu = gpu_create(&config, &options, &error);
    cr_assert_not_null(gpu, "%s", error.message);

    struct rig_result result;
    uint64_t buffer =
        address_space_allocate(gpu_memory(gpu), sizeof result.words, REGION_DEVICE)->start;
    struct kernel *kernel = rig_lower(&rig);
    struct launch launch = {.kernel = kernel,
                            .parameters = &buffer,
                            .grid = {MAX(rig.blocks, 1), 1, 1},
                            .block = {rig.threads ? rig.threads : WARP_SIZE, 1, 1},
                            .registers = 32,
                            .stack_bytes = RIG_STACK_BYTES};
    gpu_submit(gpu, &launch);
    cr_assert_eq(gpu_run(gpu, NEVER), &launch);
    result.counters = launch.counters;
    result.fault = launch.fault;
    memcpy(result.words, (const void *)buffer, sizeof result.words);
    gpu_destroy(gpu);
    ptx_free_kernel(kernel);
    return result;
}

double rig_cycles_per_repeat(struct rig rig) {
    enum { REPEATS = 96 };
    rig.repeats = REPEATS;
    uint64_t fewer = rig_run(rig).counters.cycles;
    rig.repeats = 2 * REPEATS;
    return (double)(rig_run(rig).counters.cycles - fewer) / REPEATS;
}

void rig_expect_cycles_near(struct rig rig, double cycles, double tolerance) {
    double measured = rig_cycles_per_repeat(rig);
    cr_expect_float_eq(measured, cycles, tolerance, "%s: %g cycles, not %g", rig.repeated, measured,
                       cycles);
}

void rig_expect_cycles(struct rig rig, double cycles) {
    rig_expect_cycles_near(rig, cycles, 1e-9);
}
