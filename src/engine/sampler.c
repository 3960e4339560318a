#include "engine/machine.h"
#include "stats/energy.h"

enum { FIRST_INTERVAL_EPOCHS = 2 };

void sampler_init(struct sampler *sampler, unsigned sm_count, uint32_t epoch_cycles) {
    sampler->sm_taken = allocate(sm_count, sizeof *sampler->sm_taken);
    sampler->activity = (struct activity){
        .interval_cycles = (uint64_t)FIRST_INTERVAL_EPOCHS * epoch_cycles,
        .sm_count = sm_count,
        .samples = allocate(MAX_SAMPLES, sizeof(struct counters)),
        .start_cycles = allocate(MAX_SAMPLES, sizeof(uint64_t)),
        .sm_instructions = allocate(sm_count, sizeof *sampler->activity.sm_instructions),
    };
}

void sampler_free(struct sampler *sampler) {
    free(sampler->activity.samples);
    free(sampler->activity.start_cycles);
    free(sampler->activity.sm_instructions);
    free(sampler->sm_taken);
}

// An SM counts its active cycles only when the launch's last block leaves it.
static uint64_t uncounted_active_cycles(const struct gpu *gpu, unsigned slot) {
    uint64_t skipped = gpu->busy_cycles - MIN(gpu->busy_cycles, gpu->sampler.next_cycle);
    uint64_t end = gpu->now - skipped, cycles = 0;
    for (unsigned index = 0; index < gpu->config.sm_count; index++) {
        const struct sm *sm = gpu->sms[index];
        if (sm && sm->launches[slot].blocks)
            cycles += end - MIN(end, sm->launches[slot].active_since);
    }
    return cycles;
}

void sampler_flush(struct gpu *gpu) {
    struct sampler *sampler = &gpu->sampler;
    struct activity *activity = &sampler->activity;
    if (!activity->sample_count)
        return;
    struct counters total = sampler->finished;
    for (unsigned slot = 0; gpu->sm_shared.timed && slot < LAUNCH_SLOTS; slot++)
        if (gpu->slots[slot].grid) {
            launches_count(gpu, gpu->slots[slot].grid, &total);
            total.sm_active_cycles += uncounted_active_cycles(gpu, slot);
        }
    total.cycles = MIN(gpu->busy_cycles, sampler->next_cycle);

    struct counters *sample = &activity->samples[activity->sample_count - 1];
    counters_add(sample, &total);
    counters_subtract(sample, &sampler->taken);
    estimate_traffic_toggles(sample);
    sampler->taken = total;
    for (unsigned index = 0; index < activity->sm_count; index++) {
        uint64_t issued = gpu->sms[index] ? gpu->sms[index]->issued_instructions : 0;
        activity->sm_instructions[index][activity->sample_count - 1] +=
            issued - sampler->sm_taken[index];
        sampler->sm_taken[index] = issued;
    }
}

static void merge_neighbours(struct activity *activity) {
    for (size_t to = 0; to < MAX_SAMPLES / 2; to++) {
        activity->start_cycles[to] = activity->start_cycles[2 * to];
        activity->samples[to] = activity->samples[2 * to];
        counters_add(&activity->samples[to], &activity->samples[2 * to + 1]);
    }
    memset(&activity->samples[MAX_SAMPLES / 2], 0, MAX_SAMPLES / 2 * sizeof(struct counters));
    for (unsigned sm = 0; sm < activity->sm_count; sm++) {
        uint64_t *counts = activity->sm_instructions[sm];
        for (size_t to = 0; to < MAX_SAMPLES; to++)
            counts[to] = to < MAX_SAMPLES / 2 ? counts[2 * to] + counts[2 * to + 1] : 0;
    }
    activity->sample_count = MAX_SAMPLES / 2;
    activity->interval_cycles *= 2;
}

void sampler_advance(struct gpu *gpu, uint64_t start_cycle) {
    struct sampler *sampler = &gpu->sampler;
    struct activity *activity = &sampler->activity;
    uint64_t busy_before = gpu->busy_cycles - (gpu->now - start_cycle);
    while (activity->samples && sampler->next_cycle < gpu->busy_cycles) {
        if (sampler->next_cycle > busy_before) // otherwise the last call closed this sample
            sampler_flush(gpu);
        if (activity->sample_count == MAX_SAMPLES)
            merge_neighbours(activity);
        activity->start_cycles[activity->sample_count++] =
            start_cycle + sampler->next_cycle - busy_before;
        sampler->next_cycle += activity->interval_cycles;
    }
    if (sampler->next_cycle == gpu->busy_cycles)
        sampler_flush(gpu);
}
