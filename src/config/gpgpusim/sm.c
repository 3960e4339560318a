// GPGPU-Sim counts an SM's units for the whole SM; Warpmill's keys are for one sub-core.
#include "base/bits.h"
#include "config/gpgpusim/importer.h"

#include <stdio.h>
#include <string.h>

// Places in the lists of opcode latencies and initiation intervals.
enum { ADD = 0, MAD = 3, SHUFFLE = 5, OPCODE_CLASSES };

static void import_limits(struct importer *importer) {
    uint64_t shape[3] = {0}; // threads, warp size and, in old files, SIMD width
    parse_numbers(importer, OPTION_THREADS, text_of(importer, OPTION_THREADS), shape, 2, 3);
    if (shape[1] != 32)
        refuse(importer, OPTION_THREADS, "Warpmill's warps have 32 threads");
    set_number(importer, OPTION_THREADS, "sm.max_warps", shape[0] / 32);
    set_number(importer, OPTION_THREADS, "sm.max_block_threads", MIN(shape[0], 1024));
    copy_number(importer, OPTION_BLOCKS, "sm.max_blocks");
    copy_number(importer, OPTION_REGISTERS, "sm.registers");
    set_number(importer, OPTION_REGISTERS, "sm.register_unit", 4 * 32);
    if (is_given(importer, OPTION_BLOCK_REGISTERS) &&
        number_of(importer, OPTION_BLOCK_REGISTERS) < importer->config->sm_registers)
        report_unmodelled(importer, OPTION_BLOCK_REGISTERS, NULL);
}

static void import_scheduler(struct importer *importer) {
    static const struct scheduler {
        const char *theirs, *ours;
        size_t numbers, warps_place;
        bool exact;
    } schedulers[] = {{"lrr", "lrr", 0, 0, true},
                      {"gto", "gto", 0, 0, true},
                      {"old", "oldest", 0, 0, true},
                      {"rrr", "lrr", 0, 0, false},
                      {"two_level_active:", "two_level", 3, 0, true},
                      {"warp_limiting:", "warp_limiting", 2, 1, true}};
    const char *text = text_of(importer, OPTION_SCHEDULER);
    for (const struct scheduler *row = schedulers; row < schedulers + COUNT_OF(schedulers); row++) {
        size_t length = strlen(row->theirs);
        if (strncasecmp(text, row->theirs, length) != 0)
            continue;
        set_text(importer, OPTION_SCHEDULER, "sm.scheduler", row->ours);
        if (!row->exact)
            report_unmodelled(importer, OPTION_SCHEDULER, NULL);
        if (row->numbers) {
            uint64_t numbers[3];
            parse_numbers(importer, OPTION_SCHEDULER, text + length, numbers, row->numbers,
                          row->numbers);
            set_number(importer, OPTION_SCHEDULER, "sm.scheduler_warps", numbers[row->warps_place]);
        }
        return;
    }
    refuse(importer, OPTION_SCHEDULER,
           "expected lrr, gto, old, rrr, two_level_active:N:0:1 or warp_limiting:2:N");
}

static void import_register_file(struct importer *importer) {
    uint64_t sub_cores = importer->config->sm_sub_cores;
    uint64_t collectors = number_of(importer, OPTION_COLLECTORS_GENERAL);
    if (flag_of(importer, OPTION_SPECIAL_COLLECTORS))
        for (enum option kind = OPTION_COLLECTORS_SP; kind <= OPTION_COLLECTORS_MEMORY; kind++)
            collectors += number_of(importer, kind);
    set_number(importer, OPTION_COLLECTORS_GENERAL, "sm.operand_collectors",
               divide_up(collectors, sub_cores));
    set_number(importer, OPTION_REGISTER_BANKS, "sm.register_banks",
               divide_up(number_of(importer, OPTION_REGISTER_BANKS), sub_cores));
    copy_number(importer, OPTION_REGISTER_PORTS, "sm.register_bank_ports");
}

static const struct pipe_source {
    const char *pipe;
    enum option latency, interval, units;
    enum option stand_in; // the units that do the work if there are none of its own
    unsigned place;
    unsigned pieces; // Warpmill's instructions for one of GPGPU-Sim's
} pipe_sources[] = {
    {"alu", OPTION_INT_LATENCY, OPTION_INT_INTERVAL, OPTION_INT_UNITS, OPTION_SP_UNITS, ADD, 1},
    {"imul", OPTION_INT_LATENCY, OPTION_INT_INTERVAL, OPTION_INT_UNITS, OPTION_SP_UNITS, MAD, 1},
    {"fma", OPTION_FP_LATENCY, OPTION_FP_INTERVAL, OPTION_SP_UNITS, OPTION_SP_UNITS, MAD, 1},
    {"fp64", OPTION_DP_LATENCY, OPTION_DP_INTERVAL, OPTION_DP_UNITS, OPTION_SFU_UNITS, MAD, 1},
    {"sfu", OPTION_SFU_LATENCY, OPTION_SFU_INTERVAL, OPTION_SFU_UNITS, OPTION_SFU_UNITS, 0, 1},
    {"tensor", OPTION_TENSOR_LATENCY, OPTION_TENSOR_INTERVAL, OPTION_TENSOR_UNITS,
     OPTION_SCHEDULERS, 0, 2},
};

// Zero if the list is too short to have the place, but as long as `least`.
static uint64_t opcode_cycles(struct importer *importer, enum option option, unsigned place,
                              size_t least) {
    uint64_t cycles[OPCODE_CLASSES] = {0};
    parse_numbers(importer, option, text_of(importer, option), cycles, least, OPCODE_CLASSES);
    return cycles[place];
}

static void import_pipe(struct importer *importer, const struct pipe_source *source) {
    char key[32];
    snprintf(key, sizeof key, "pipe.%s_latency", source->pipe);
    set_number(importer, source->latency, key,
               opcode_cycles(importer, source->latency, source->place, source->place + 1));

    uint64_t units = number_of(importer, source->units);
    units = units ? units : number_of(importer, source->stand_in);
    if (!units) {
        refuse(importer, source->stand_in, "an SM needs at least one");
        return;
    }
    uint64_t interval = opcode_cycles(importer, source->interval, source->place, source->place + 1);
    snprintf(key, sizeof key, "pipe.%s_interval", source->pipe);
    set_number(importer, source->interval, key,
               divide_up(interval * importer->config->sm_sub_cores, units * source->pieces));
}

static void import_shared_memory(struct importer *importer) {
    uint64_t size = number_of(importer, OPTION_SHARED_SIZE);
    uint64_t block_limit = number_of(importer, OPTION_SHARED_PER_BLOCK);
    set_number(importer, OPTION_SHARED_SIZE, "shared.size", size);
    set_number(importer, OPTION_SHARED_SIZE, "shared.block_reserved", 0);
    set_number(importer, OPTION_SHARED_SIZE, "shared.unit", 1);
    set_number(importer, OPTION_SHARED_PER_BLOCK, "shared.block_limit", MIN(block_limit, size));
    copy_number(importer, OPTION_SHARED_BANKS, "shared.banks");
    copy_number(importer, either(importer, OPTION_SHARED_LATENCY, OPTION_OLD_SHARED_LATENCY),
                "shared.latency");
}

void import_sm(struct importer *importer) {
    import_limits(importer);
    copy_number(importer, OPTION_SCHEDULERS, "sm.sub_cores");
    import_scheduler(importer);
    import_register_file(importer);
    for (size_t pipe = 0; pipe < COUNT_OF(pipe_sources); pipe++)
        import_pipe(importer, &pipe_sources[pipe]);
    uint64_t shuffle_latency = opcode_cycles(importer, OPTION_INT_LATENCY, SHUFFLE, 1);
    if (shuffle_latency)
        set_number(importer, OPTION_INT_LATENCY, "pipe.memory_latency", shuffle_latency);
    set_number(importer, OPTION_SCHEDULERS, "pipe.memory_warp_interval", 1);
    // GPGPU-Sim has none of these delays.
    static const char *const absent[] = {"pipe.fp64_crossing_latency",
                                         "pipe.wide_conversion_latency",
                                         "pipe.store_read_latency",
                                         "pipe.imul_shares_fma",
                                         "sm.double_read_cycles",
                                         "sm.wide_address_latency",
                                         "sm.system_fence_latency",
                                         "sm.store_exit_latency",
                                         "constant.miss_interval",
                                         "constant.crowded_interval",
                                         "sm.barrier_result_latency",
                                         "icache.second_step",
                                         "icache.l2_latency",
                                         "icache.pseudo_lru",
                                         "icache.buffer_ahead_lines",
                                         "constant.l2_latency",
                                         "constant.loads_parameters",
                                         "pipe.sfu_read_cycles",
                                         "pipe.fma_halves",
                                         "sm.yield_interval"};
    for (size_t index = 0; index < COUNT_OF(absent); index++)
        set_number(importer, OPTION_SCHEDULERS, absent[index], 0);
    set_number(importer, OPTION_SCHEDULERS, "constant.interval", 1);
    set_number(importer, OPTION_SCHEDULERS, "shared.headroom", 1);
    import_shared_memory(importer);
}
