// The end of an epoch: the SMs' logs reach memory, and what they noted is acted on. The order is
// that of the SMs, rotated so that none always wins a race.

#include "core/memory_check.h"
#include "engine/projection.h"

// Below this many written lines, a commit is not worth a barrier of its own.
enum { LINES_WORTH_A_BARRIER = 256 };

static void list_sm(struct gpu *gpu, unsigned sm) {
    const struct report *report = &gpu->reports[sm];
    struct commit *commit = &gpu->commit;
    ARRAY_PUSH(commit->sms, sm);
    commit->lines += report->log_lines;
    commit->is_serial |= report->log_is_serial;
    commit->has_incident |= report->has_incident;
}

static void list_sms(struct gpu *gpu) {
    unsigned sm_count = gpu->config.sm_count;
    unsigned first = gpu->commit_count % sm_count;
    for (unsigned word = first / 64; word * 64 < sm_count; word++) {
        uint64_t earlier = word == first / 64 ? low_bits(first % 64) : 0;
        FOR_EACH_BIT (index, gpu->awaiting_commit[word] & ~earlier)
            list_sm(gpu, word * 64 + index);
        gpu->awaiting_commit[word] &= earlier;
    }
    for (unsigned word = 0; word <= first / 64; word++) {
        FOR_EACH_BIT (index, gpu->awaiting_commit[word])
            list_sm(gpu, word * 64 + index);
        gpu->awaiting_commit[word] = 0;
    }
}

static void cut_into_shares(struct commit *commit, unsigned count) {
    commit->share_count = commit->lines ? count : 0;
    atomic_store_explicit(&commit->next_share, 0, memory_order_relaxed);
}

bool commit_list(struct gpu *gpu) {
    struct commit *commit = &gpu->commit;
    commit->sms.count = commit->lines = commit->share_count = 0;
    commit->is_serial = commit->has_incident = false;
    list_sms(gpu);
    gpu->commit_count += commit->sms.count != 0;
    commit->stage = COMMIT_LISTED;
    // Services, messages and the timeline's records belong on the program's own thread.
    if (commit->is_serial || commit->has_incident || gpu->options.check_memory ||
        gpu->options.note_block)
        return false;
    cut_into_shares(commit, crew_share_count(gpu->crew, commit->lines));
    return true;
}

static void apply_shards(const struct gpu *gpu, uint64_t shards) {
    ARRAY_FOR_EACH (sm, gpu->commit.sms) {
        const struct report *report = &gpu->reports[*sm];
        if (shards == ALL_SHARDS ? report->log_lines : report->log_shards & shards)
            store_log_apply(report->log, shards);
    }
}

void commit_apply_shares(struct gpu *gpu) {
    struct commit *commit = &gpu->commit;
    while (atomic_load_explicit(&commit->next_share, memory_order_relaxed) < commit->share_count) {
        unsigned share = atomic_fetch_add_explicit(&commit->next_share, 1, memory_order_relaxed);
        if (share < commit->share_count)
            apply_shards(gpu, crew_shards(share, commit->share_count));
    }
}

static void note_block_ends(struct gpu *gpu) {
    ARRAY_FOR_EACH (sm, gpu->commit.sms) {
        const struct report *report = &gpu->reports[*sm];
        for (unsigned index = 0; index < report->block_end_count; index++)
            launches_note_end(gpu, *sm, &report->block_ends[index]);
    }
}

void commit_blocks(struct gpu *gpu) {
    note_block_ends(gpu);
    if (launches_stay(gpu, gpu->epoch_end))
        units_dispatch(gpu, gpu->epoch_end);
    gpu->commit.stage = COMMIT_DONE;
}

static void apply_shares(void *gpu, unsigned worker) {
    (void)worker;
    commit_apply_shares(gpu);
}

static void apply_logs(struct gpu *gpu) {
    struct commit *commit = &gpu->commit;
    bool worth_sharing = commit->lines >= LINES_WORTH_A_BARRIER && !commit->is_serial;
    double started = measured_seconds(gpu);
    if (worth_sharing && crew_most_shares(gpu->crew) > 1 && may_share(gpu)) {
        cut_into_shares(commit, crew_share_count(gpu->crew, commit->lines));
        run_on_workers(gpu, apply_shares);
    } else {
        apply_shards(gpu, ALL_SHARDS);
    }
    double seconds = measured_seconds(gpu) - started;
    gpu->host_time.commit_seconds += seconds;
    if (worth_sharing)
        project_commit(gpu, seconds);
}

// Reports the warnings, and returns the first fault or NULL.
static const struct incident *review_incidents(struct gpu *gpu) {
    const struct incident *first_fault = NULL;
    ARRAY_FOR_EACH (each, gpu->commit.sms) {
        if (!gpu->reports[*each].has_incident)
            continue;
        struct sm *sm = gpu->sms[*each];
        if (sm->warnings.count)
            sm_report_warnings(sm);
        if (sm->fault.kind != FAULT_NONE && (!first_fault || sm->fault.cycle < first_fault->cycle))
            first_fault = &sm->fault;
    }
    return first_fault;
}

static void commit_on_caller(struct gpu *gpu) {
    for (size_t index = 0; gpu->options.check_memory && index < gpu->commit.sms.count; index++)
        memory_check_commit(gpu->sms[gpu->commit.sms.items[index]]);
    apply_logs(gpu);
    const struct incident *fault = review_incidents(gpu);
    if (!fault)
        return note_block_ends(gpu);
    describe_fault(fault, &fault->grid->launch->fault);
    launches_abort(gpu, fault->grid->launch);
}

void commit_epoch(struct gpu *gpu) {
    if (gpu->commit.stage == COMMIT_AHEAD)
        commit_list(gpu);
    if (gpu->commit.stage == COMMIT_LISTED && gpu->commit.sms.count)
        commit_on_caller(gpu);
    gpu->commit.stage = COMMIT_AHEAD;
    launches_finish_ended(gpu);
}
