// The timing of a memory op: its access, as the trace recorded it, goes to shared memory, the
// constant cache or the L1.
#pragma once

#include "core/wake.h"

static inline uint64_t submit_lines(struct sm *sm, struct warp *warp, const struct timed_op *op,
                                    const struct trace_access *access,
                                    const struct line_access *lines, unsigned line_count,
                                    uint32_t token_marks) {
    struct l1_request request = {.operation = access->operation,
                                 .bypass = access->bypass,
                                 .floating = access->floating,
                                 .launch = warp->launch_slot,
                                 .token = access->copy ? copy_token(warp)
                                                       : request_token(warp, op) | token_marks,
                                 .line_count = line_count,
                                 .lines = lines};
    uint64_t cycle = l1_submit(sm->l1, &request, sm->now);
    sm->work += line_count;
    sm_watch_l1(sm);
    if (UNLIKELY(access->copy)) {
        note_copy(warp, cycle);
        return 0; // it has no results
    }
    if (UNLIKELY(access->operation == L1_LOCAL_LOAD) && cycle != NEVER)
        cycle -= MIN(sm->config->sm_wide_address_latency, cycle - sm->now - 1);
    if (cycle != NEVER)
        return moment(cycle, STALL_MEMORY);
    note_pending_request(sm, warp, op);
    return op->awaited ? MOMENT_PENDING : 0;
}

static inline uint64_t time_constant_access(struct sm *sm, struct warp *warp,
                                            const struct timed_op *op,
                                            const struct trace_access *access) {
    struct counters *counters = warp_counters(warp);
    struct line_access absent[WARP_SIZE];
    unsigned absent_count = 0;
    uint64_t *free_cycle = &sm->sub_cores[warp->sub_core].constant_free_cycle;
    uint64_t start_cycle = MAX(*free_cycle, sm->now), there_cycle = 0;
    counters->constant_accesses += access->line_count ? access->wavefronts : 0;
    for (unsigned index = 0; index < access->line_count; index++) {
        struct line_access line = trace_line(access, index);
        uint64_t cycle = fetch_constant(sm, line, counters);
        if (cycle == NEVER)
            absent[absent_count++] = line;
        else
            there_cycle = MAX(there_cycle, cycle);
    }
    // A load of more than two words is several.
    const struct config *config = sm->config;
    uint64_t loads = 1 + op->more_writes / 2;
    *free_cycle = start_cycle + loads * access->wavefronts * config->constant_interval;
    if (absent_count)
        return submit_lines(sm, warp, op, access, absent, absent_count, CONSTANT_TOKEN);
    uint64_t last_pass = start_cycle + (loads - 1) * config->constant_interval +
                         (uint64_t)(access->wavefronts - 1) * config->constant_replay_latency;
    return moment(MAX(last_pass, there_cycle) + config->constant_latency, STALL_SHARED);
}

// The texture unit works beside the L1's pipeline. Returns when it is done, if its texels all hit.
static inline uint64_t time_texture_unit(struct sm *sm, const struct trace_access *access) {
    const struct config *config = sm->config;
    sm->texture_free_cycle = MAX(sm->texture_free_cycle, sm->now) + access->wavefronts;
    return moment(sm->texture_free_cycle + config->l1_latency + config->l1_texture_latency +
                      (access->floating ? config->l1_sample_latency : 0),
                  STALL_MEMORY);
}

// Returns the moment at which the op's results are ready.
static ALWAYS_INLINE uint64_t time_access(struct sm *sm, struct warp *warp,
                                          const struct timed_op *op,
                                          const struct trace_access *access) {
    if (UNLIKELY(access->constant))
        return time_constant_access(sm, warp, op, access);
    uint64_t ready = moment(sm->now + op->issue_slots, STALL_DEPENDENCY);
    if (UNLIKELY(access->operation == L1_TEXTURE)) {
        ready = time_texture_unit(sm, access);
    } else if (access->wavefronts) {
        uint64_t last_pass = l1_occupy(sm->l1, access->wavefronts, sm->now) - 1;
        const struct config *config = sm->config;
        ready = moment(last_pass + config->shared_latency +
                           (uint64_t)(access->wavefronts - 1) * config->shared_conflict_latency +
                           (access->atomic ? config->shared_atomic_latency : 0),
                       STALL_SHARED);
    }
    if (access->line_count) {
        struct line_access lines[TRACE_MAX_LINES];
        for (unsigned index = 0; index < access->line_count; index++)
            lines[index] = trace_line(access, index);
        uint64_t cached = submit_lines(sm, warp, op, access, lines, access->line_count, 0);
        ready = MAX(ready, cached);
    }
    return ready;
}
