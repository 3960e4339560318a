// Special registers. Every block is a cluster of its own.
#include "isa/control.h"
#include "ptx/select/selection.h"
#include "ptx/syntax/operand.h"

enum source {
    FROM_OP,
    FROM_LAUNCH,
    FROM_CLOCK,
    FROM_CLOCK_HIGH,
    FROM_NUMBER,
    FROM_FALSE,
    FROM_SCRATCH
};

static const struct special {
    const char *name;
    enum source source;
    uint32_t value; // with axes, that of .x; those of .y and .z follow it, unless it is a number
    bool has_axes;
} specials[] = {
    {"%tid", FROM_OP, SPECIAL_THREAD_X, true},
    {"%ntid", FROM_LAUNCH, LAUNCH_BLOCK_X, true},
    {"%ctaid", FROM_OP, SPECIAL_BLOCK_X, true},
    {"%nctaid", FROM_LAUNCH, LAUNCH_GRID_X, true},
    {"%laneid", FROM_OP, SPECIAL_LANE, false},
    {"%warpid", FROM_OP, SPECIAL_WARP, false},
    {"%nwarpid", FROM_LAUNCH, LAUNCH_WARP_SLOTS, false},
    {"%smid", FROM_OP, SPECIAL_SM, false},
    {"%nsmid", FROM_LAUNCH, LAUNCH_SM_COUNT, false},
    {"%gridid", FROM_LAUNCH, LAUNCH_ID, false},
    {"%lanemask_eq", FROM_OP, SPECIAL_LANES_EQ, false},
    {"%lanemask_lt", FROM_OP, SPECIAL_LANES_LT, false},
    {"%lanemask_le", FROM_OP, SPECIAL_LANES_LE, false},
    {"%lanemask_gt", FROM_OP, SPECIAL_LANES_GT, false},
    {"%lanemask_ge", FROM_OP, SPECIAL_LANES_GE, false},
    {"%clock", FROM_CLOCK, CLOCK_CYCLES, false},
    {"%clock_hi", FROM_CLOCK_HIGH, CLOCK_CYCLES, false},
    {"%clock64", FROM_CLOCK, CLOCK_CYCLES, false},
    {"%globaltimer", FROM_CLOCK, CLOCK_NANOSECONDS, false},
    {"%globaltimer_lo", FROM_CLOCK, CLOCK_NANOSECONDS, false},
    {"%globaltimer_hi", FROM_CLOCK_HIGH, CLOCK_NANOSECONDS, false},
    {"%dynamic_smem_size", FROM_LAUNCH, LAUNCH_DYNAMIC_SHARED_BYTES, false},
    {"%total_smem_size", FROM_LAUNCH, LAUNCH_TOTAL_SHARED_BYTES, false},
    {"%aggr_smem_size", FROM_LAUNCH, LAUNCH_TOTAL_SHARED_BYTES, false},
    {"%envreg1", FROM_LAUNCH, LAUNCH_WORKSPACE_HIGH, false},
    {"%envreg2", FROM_LAUNCH, LAUNCH_WORKSPACE_LOW, false},
    {"%envreg3", FROM_LAUNCH, LAUNCH_OFFSET_LOW_X, false},
    {"%envreg4", FROM_LAUNCH, LAUNCH_OFFSET_LOW_X + 1, false},
    {"%envreg5", FROM_LAUNCH, LAUNCH_OFFSET_LOW_X + 2, false},
    {"%envreg10", FROM_LAUNCH, LAUNCH_OFFSET_HIGH_X, false},
    {"%envreg11", FROM_LAUNCH, LAUNCH_OFFSET_HIGH_X + 1, false},
    {"%envreg12", FROM_LAUNCH, LAUNCH_OFFSET_HIGH_X + 2, false},
    {"%envreg13", FROM_LAUNCH, LAUNCH_DIMENSIONS, false},
    {"%reserved_smem_offset_1", FROM_SCRATCH, 0, false},
    {"%current_graph_exec", FROM_NUMBER, 0, false},
    {"%is_explicit_cluster", FROM_FALSE, 0, false},
    {"%clusterid", FROM_OP, SPECIAL_BLOCK_X, true},
    {"%nclusterid", FROM_LAUNCH, LAUNCH_GRID_X, true},
    {"%cluster_ctaid", FROM_NUMBER, 0, true},
    {"%cluster_nctaid", FROM_NUMBER, 1, true},
    {"%cluster_ctarank", FROM_NUMBER, 0, false},
    {"%cluster_nctarank", FROM_NUMBER, 1, false},
};

static bool starts_with(struct slice name, const char *prefix) {
    return name.length >= strlen(prefix) && !memcmp(name.text, prefix, strlen(prefix));
}

static const struct special *find_special(struct slice name) {
    static const struct special unused_environment = {"%envreg", FROM_NUMBER, 0, false};
    for (unsigned index = 0; index < COUNT_OF(specials); index++)
        if (slice_is(name, specials[index].name))
            return &specials[index];
    return starts_with(name, unused_environment.name) ? &unused_environment : NULL;
}

bool is_special_register(struct slice name) {
    return starts_with(name, "%") && (find_special(name) || starts_with(name, "%pm") ||
                                      starts_with(name, "%reserved_smem_offset"));
}

static struct value read_clock(struct selection *s, const struct special *special) {
    struct value time = temporary_value(s, PTX_U64);
    emit(s, UOP_READ_CLOCK, WORDS_OF(time), NO_OPERANDS)->mode = (uint8_t)special->value;
    return special->source == FROM_CLOCK ? time : (struct value){{time.word[1]}, 1};
}

// Cooperative groups keep the barriers and exchange slots of tiles wider than a warp in shared
// memory that the driver sets aside. Here a kernel has it only if it asks.
static uint32_t scratch_offset(struct selection *s) {
    static const struct symbol scratch = {.name = {"", 0}, .bytes = 288, .alignment = 8};
    struct lowering *lowering = s->function->lowering;
    if (!lowering->scratch_end)
        lowering->scratch_end = place_shared(s, &scratch) + 1;
    return lowering->scratch_end - 1;
}

static operand read_word(struct selection *s, const struct special *special, unsigned axis) {
    if (axis == 3) // .w
        return literal(s, 0);
    switch (special->source) {
    case FROM_OP: {
        operand word = temporary(s);
        emit(s, UOP_READ_SPECIAL, OPERANDS(word), NO_OPERANDS)->mode =
            (uint8_t)(special->value + axis);
        return word;
    }
    case FROM_LAUNCH:
        return constant_operand(s->function->lowering, CONSTANT_LAUNCH, special->value + axis);
    case FROM_SCRATCH: return literal(s, scratch_offset(s));
    case FROM_FALSE: return operand_not(ALWAYS);
    default: return literal(s, special->value);
    }
}

struct value read_special(struct selection *s, const struct ptx_operand *name) {
    static const char axes[] = "xyzw";
    const struct special *special = find_special(name->name);
    const char *axis = name->suffix.length == 1 ? strchr(axes, name->suffix.text[0]) : NULL;
    if (!special)
        reject(s, "the special register %.*s is not modelled", SLICE(name->name));
    else if (special->has_axes ? !axis : name->suffix.length)
        reject(s, "%s takes %s .x, .y or .z", special->name, special->has_axes ? "one of" : "no");
    else if (special->source == FROM_CLOCK || special->source == FROM_CLOCK_HIGH)
        return read_clock(s, special);
    else
        return (struct value){{read_word(s, special, axis ? (unsigned)(axis - axes) : 0)}, 1};
    return temporary_value(s, PTX_B32);
}
