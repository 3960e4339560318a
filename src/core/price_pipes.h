// The rules of the pipes, which the pricing of ops and of detours share.
#pragma once

#include "core/program.h"

static inline struct pipe_times times_of(enum pipe pipe, const struct config *config) {
#define PIPE(NAME, name) {config->pipe_##name##_latency, config->pipe_##name##_interval},
    return (struct pipe_times[]){PIPES(PIPE)}[pipe];
#undef PIPE
}

static inline unsigned sfu_interval(unsigned source_registers, const struct config *config) {
    return config->pipe_sfu_interval + (source_registers > 1 ? config->pipe_sfu_read_cycles : 0);
}

// The multiplier is a part of the floating-point unit.
static inline enum pipe unit_of(enum pipe pipe) {
    return pipe == PIPE_IMUL ? PIPE_FMA : pipe;
}

// The compiler waits for such a pipe's results by counting cycles.
static inline bool has_counted_latency(enum pipe pipe) {
    return pipe == PIPE_ALU || unit_of(pipe) == PIPE_FMA || pipe == PIPE_FP64;
}

static inline bool has_fma_halves(const struct config *config) {
    return config->pipe_imul_shares_fma && config->pipe_fma_halves;
}

// The pipe that the issue stage waits for.
static inline enum pipe issue_pipe(enum pipe pipe, const struct config *config) {
    return config->pipe_imul_shares_fma && !config->pipe_fma_halves ? unit_of(pipe) : pipe;
}

// Only within the ALU, or within a floating-point unit, is a result forwarded at full speed.
static inline unsigned crossing_cycles(enum pipe from, enum pipe to, const struct config *config) {
    if (unit_of(from) == unit_of(to) || from == PIPE_SFU)
        return 0;
    return from == PIPE_FP64 ? config->pipe_fp64_crossing_latency : config->pipe_crossing_latency;
}

static inline uint16_t short_moment(uint64_t cycles, enum stall stall) {
    return moment(MIN(cycles, UINT16_MAX >> MOMENT_STALL_BITS), stall);
}
