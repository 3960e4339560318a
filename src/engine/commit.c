// The end of an epoch: the SMs' logs reach memory, and what they noted is acted on. The order is
// that of the SMs, rotated so that none always wins a race.

#include "core/memory_check.h"
#include "engine/projection.h"

// Below this many written lines the commit is quicker on one thread.
enum { LINES_WORTH_SHARING = 256 };

static void list_committing(struct gpu *gpu) {
    unsigned sm_count = gpu->config.sm_count;
    unsigned first = gpu->commit_count++ % sm_count;
    gpu->committing.count = 0;
    for (unsigned word = first / 64; word * 64 < sm_count; word++) {
        uint64_t earlier = word == first / 64 ? low_bits(first % 64) : 0;
        FOR_EACH_BIT (index, gpu->awaiting_commit[word] & ~earlier)
            ARRAY_PUSH(gpu->committing, word * 64 + index);
        gpu->awaiting_commit[word] &= earlier;
    }
    for (unsigned word = 0; word <= first / 64; word++) {
        FOR_EACH_BIT (index, gpu->awaiting_commit[word])
            ARRAY_PUSH(gpu->committing, word * 64 + index);
        gpu->awaiting_commit[word] = 0;
    }
}

static void apply_share(void *argument, unsigned worker) {
    struct gpu *gpu = argument;
    uint64_t shards = crew_shards(gpu->crew, worker);
    ARRAY_FOR_EACH (sm, gpu->committing)
        if (gpu->reports[*sm].log_shards & shards)
            store_log_apply(gpu->reports[*sm].log, shards);
}

static void apply_logs(struct gpu *gpu) {
    uint64_t lines = 0;
    bool is_serial = false;
    ARRAY_FOR_EACH (sm, gpu->committing) {
        lines += gpu->reports[*sm].log_lines;
        is_serial |= gpu->reports[*sm].log_is_serial;
    }
    bool worth_sharing = lines >= LINES_WORTH_SHARING && !is_serial;
    double started = measured_seconds(gpu);
    if (worth_sharing && may_share(gpu)) {
        run_on_workers(gpu, apply_share);
    } else {
        ARRAY_FOR_EACH (sm, gpu->committing)
            if (gpu->reports[*sm].log_lines)
                store_log_apply(gpu->reports[*sm].log, ALL_SHARDS);
    }
    double seconds = measured_seconds(gpu) - started;
    gpu->host_time.commit_seconds += seconds;
    if (worth_sharing)
        project_commit(gpu, seconds);
}

static bool anything_to_commit(const struct gpu *gpu) {
    uint64_t any = 0;
    for (unsigned word = 0; word * 64 < gpu->config.sm_count; word++)
        any |= gpu->awaiting_commit[word];
    return any;
}

void commit_epoch(struct gpu *gpu) {
    if (!anything_to_commit(gpu))
        return;
    list_committing(gpu);
    for (size_t index = 0; gpu->options.check_memory && index < gpu->committing.count; index++)
        memory_check_commit(gpu->sms[gpu->committing.items[index]]);
    apply_logs(gpu);

    const struct incident *first_fault = NULL;
    ARRAY_FOR_EACH (each, gpu->committing) {
        if (!gpu->reports[*each].has_incident)
            continue;
        struct sm *sm = gpu->sms[*each];
        if (sm->warnings.count)
            sm_report_warnings(sm);
        if (sm->fault.kind != FAULT_NONE && (!first_fault || sm->fault.cycle < first_fault->cycle))
            first_fault = &sm->fault;
    }
    if (first_fault) {
        describe_fault(first_fault, &first_fault->grid->launch->fault);
        return launches_abort(gpu, first_fault->grid->launch);
    }
    ARRAY_FOR_EACH (sm, gpu->committing) {
        const struct report *report = &gpu->reports[*sm];
        for (unsigned index = 0; index < report->block_end_count; index++)
            launches_note_end(gpu, *sm, &report->block_ends[index]);
    }
}
