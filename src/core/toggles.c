#include "core/toggles.h"

#include "core/lane_data.h"
#include "core/sm.h"

static uint32_t scale_down(uint32_t fraction, uint32_t limit) {
    return (uint64_t)fraction * limit >> 32;
}

void toggles_begin_launch(struct sm *sm) {
    // Multiples of the golden ratio spread the SMs' first samples evenly over the period.
    uint32_t phase = (sm->index + 1) * 0x9e3779b9U;
    sm->toggles = (struct toggle_sampler){
        .bursts_left = 1 + scale_down(phase, sm->config->power_sample_period), .random = phase};
}

// The gaps vary, or a loop could keep step with them.
void toggles_begin_burst(struct sm *sm) {
    uint32_t period = sm->config->power_sample_period, jitter = period / 4;
    sm->toggles.random = sm->toggles.random * 1664525 + 1013904223;
    sm->toggles.bursts_left = period - jitter + scale_down(sm->toggles.random, 2 * jitter + 1);
}

// Each SM has its own lane, or the next one that is active.
static unsigned watched_lane(const struct sm *sm, lane_mask lanes) {
    lane_mask onward = lanes & ALL_LANES << sm->index % WARP_SIZE;
    return lowest_bit(onward ? onward : lanes);
}

// Its counterpart in the warp's other half; itself, if that is not active.
static unsigned opposite_lane(unsigned lane, lane_mask lanes) {
    unsigned opposite = lane ^ WARP_SIZE / 2;
    return lanes & bit(opposite) ? opposite : lane;
}

// Addresses of registered host memory change from run to run, and may be in any register. While
// there is some, values are not looked at, and every fourth bit is taken to differ.
static uint32_t difference(const struct sm *sm, uint32_t left, uint32_t right) {
    return sm->gpu->memory->registered.count ? 0x11111111 : left ^ right;
}

// A word of the parameters may include a struct's padding, which holds whatever was on the host's
// stack. It is taken as zero by ops that only move or pick bits: those of the ALU, and stores.
static const uint32_t *values_of(const struct warp *warp, operand source, bool may_be_padded) {
    static const row zeros;
    const struct constant *constants = warp->grid->program->kernel->constants;
    if (may_be_padded && operand_bank(source) == BANK_CONSTANT &&
        constants[operand_index(source)].kind == CONSTANT_PARAMETER)
        return zeros.u32;
    return operand_row(&warp->registers, source)->u32;
}

static bool works_on_halves(enum opcode opcode) {
    return opcode == UOP_HADD || opcode == UOP_HMUL || opcode == UOP_HFMA ||
           opcode == UOP_HFMA_BOUNDED;
}

void toggles_see_operands(struct warp *warp, const struct uop *op, lane_mask lanes) {
    struct sm *sm = warp->sm;
    const struct opcode_info *info = &opcode_table[op->opcode];
    unsigned lane = watched_lane(sm, lanes), words = 0;
    unsigned first_padded = info->pipe == PIPE_ALU      ? 0
                            : info->pipe == PIPE_MEMORY ? FIRST_DATA_SOURCE
                                                        : op->src_count;
    uint64_t toggles = 0;
    for (unsigned index = 0; index < op->src_count; index++) {
        if (operand_is_predicate(uop_src(op, index)))
            continue;
        uint32_t *wires = &sm->toggles.operands[info->pipe][words++ % TOGGLE_PORTS];
        uint32_t value = values_of(warp, uop_src(op, index), index >= first_padded)[lane];
        toggles += count_bits(difference(sm, *wires, value));
        *wires = value;
    }
    uint64_t weight = (uint64_t)count_bits(lanes) * sm->config->power_sample_period;
    toggles *= weight;
    // Each instruction of a sequence, such as a division's, reads about two words like these.
    if (info->instructions > 1)
        toggles = toggles * 2 * info->instructions / MAX(words, 2);

    struct counters *counters = warp_counters(warp);
    counters->operand_toggles += toggles;
    if (info->pipe == PIPE_FP64)
        counters->fp64_toggles += toggles;
    else if (info->pipe == PIPE_SFU)
        counters->sfu_toggles += toggles;
    else if (info->pipe == PIPE_TENSOR)
        counters->tensor_toggles += toggles;
    else if (works_on_halves(op->opcode))
        counters->half_toggles += toggles;
    if (op->opcode == UOP_SHUFFLE) {
        const uint32_t *values = src_row(&warp->registers, op, 1)->u32;
        uint32_t changed = difference(sm, values[lane], values[opposite_lane(lane, lanes)]);
        counters->lane_toggles += count_bits(changed) * weight / 2;
    }
}

void toggles_see_data(struct warp *warp, const struct uop *op, lane_mask lanes) {
    struct sm *sm = warp->sm;
    bool stores = op->opcode == UOP_STORE || op->opcode == UOP_ATOMIC;
    bool is_narrow = (stores || op->opcode == UOP_LOAD) && op->target < sizeof(uint32_t);
    unsigned word_bits = is_narrow ? 8 * op->target : 32;
    uint32_t mask = low_bits(word_bits);
    const operand *data = op->operands + (stores ? op->dst_count + FIRST_DATA_SOURCE : 0);
    unsigned words = stores ? op->src_count - FIRST_DATA_SOURCE : op->dst_count;
    bool is_cached = warp->access->line_count && !warp->access->constant;
    uint32_t *wires = stores ? sm->toggles.stored : sm->toggles.loaded;
    unsigned lane = watched_lane(sm, lanes), opposite = opposite_lane(lane, lanes);
    uint64_t bits = 0, toggles = 0, lane_toggles = 0;
    for (unsigned word = 0; word < words && !operand_is_predicate(data[word]); word++) {
        const uint32_t *values = values_of(warp, data[word], true);
        lane_toggles += count_bits(difference(sm, values[lane], values[opposite]) & mask);
        if (!is_cached)
            continue;
        // A bus is narrower than a warp, so what follows a word is another lane's.
        bits += word_bits;
        toggles += count_bits(difference(sm, wires[word % TOGGLE_PORTS], values[lane]) & mask);
        wires[word % TOGGLE_PORTS] = values[opposite];
    }

    struct counters *counters = warp_counters(warp);
    uint64_t period = sm->config->power_sample_period, weight = period * count_bits(lanes);
    counters->lane_toggles += lane_toggles * weight / 2;
    counters->cached_accesses += is_cached * period;
    *(stores ? &counters->store_bits : &counters->load_bits) += bits * weight;
    *(stores ? &counters->store_toggles : &counters->load_toggles) += toggles * weight;
}
