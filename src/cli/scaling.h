// The result of `warpmill scale`, and the three ways in which it is shown.
#pragma once

#include "stats/buffer.h"
#include "stats/host_time.h"

#include <stdio.h>

// The engine's parts, then all that is outside it: the program itself, start-up, copies, lowering.
#define SCALING_PARTS(PART) HOST_PARTS(PART) PART(program, "program")

enum {
#define PART(name, heading) PART_##name,
    SCALING_PARTS(PART)
#undef PART
        PART_COUNT
};

struct scaling_point {
    unsigned threads;
    // Measured: the median, least and greatest of the repeats. Projected: with each barrier.
    double speed_up, least_speed_up, most_speed_up;
    double seconds;
    double part_seconds[PART_COUNT]; // if measured: of the median run
    double projection_error;         // if measured: projected / measured speed-up - 1; or NaN
};

struct scaling {
    char **command;
    unsigned repeats, host_cpus;
    uint64_t ptx_warp_instructions;
    ARRAY(struct scaling_point) measured, projected;
};

void scaling_print(const struct scaling *scaling, FILE *out);
void scaling_json(const struct scaling *scaling, text_buffer *text);
void scaling_svg(const struct scaling *scaling, text_buffer *text);
