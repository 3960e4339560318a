// What the recorded vectors cannot show: the executor's contract, and the ops and flags that only
// the optimising passes make.
#include "isa/execute/floating.h"

#include <criterion/criterion.h>

enum { SOURCES = 6, SOME_LANES = 0x7f0ff0a5 };

typedef uint64_t reference(const uint32_t *words);

struct example {
    struct uop op;
    reference *expected;
};

#define REFERENCE(name, expression) \
    static uint64_t name(const uint32_t *w) { \
        return (expression); \
    }
#define WIDE(index) ((uint64_t)w[(index) + 1] << 32 | w[index])
#define F(index) as_float(w[index])
#define D(index) as_double(WIDE(index))

REFERENCE(add_three, w[0] - w[1] - w[2])
REFERENCE(shift_add, (w[0] << w[1] % 32) + w[2])
REFERENCE(shift_add64, (WIDE(0) << w[2] % 32) + WIDE(3))
REFERENCE(multiply_add_wide, (uint64_t)((int64_t)(int32_t)w[0] * (int32_t)w[1]) + WIDE(2))
REFERENCE(remainder64, WIDE(0) % WIDE(2))
REFERENCE(least_of_three, (uint32_t)MIN(MIN((int32_t)w[0], (int32_t)w[1]), (int32_t)w[2]))
REFERENCE(difference_or_more, MAX(w[0] - w[1], w[2]))
REFERENCE(majority, (w[0] & w[1]) | (w[0] & w[2]) | (w[1] & w[2]))
REFERENCE(fused, float_bits(fmaf(-fabsf(F(0)), fabsf(F(1)), -F(2))))
REFERENCE(fused_double, double_bits(fma(-D(0), fabs(D(2)), -fabs(D(4)))))
REFERENCE(least, float_bits(fminf(-F(0), fabsf(F(1)))))
REFERENCE(greatest_double, double_bits(fmax(fabs(D(0)), -D(2))))
REFERENCE(to_double, double_bits(F(0)))

#define OP(name, destinations, sources, ...) \
    { .opcode = UOP_##name, .dst_count = destinations, .src_count = sources, __VA_ARGS__ }

static const struct example examples[] = {
    {OP(IADD3, 1, 3, .flags = ARITH_NEGATE_B | ARITH_NEGATE_C), add_three},
    {OP(SHIFT_ADD, 1, 3), shift_add},
    {OP(SHIFT_ADD64, 2, 5), shift_add64},
    {OP(IMAD_WIDE, 2, 4, .flags = ARITH_SIGNED), multiply_add_wide},
    {OP(IREM64, 2, 4), remainder64},
    {OP(IMIN3, 1, 3, .flags = ARITH_SIGNED), least_of_three},
    {OP(IADD_MAX, 1, 3, .flags = ARITH_NEGATE_B), difference_or_more},
    {OP(LOGIC3, 1, 3, .mode = 0xe8), majority},
    {OP(FFMA, 1, 3, .flags = ARITH_NEGATE_A | ARITH_ABS_A | ARITH_ABS_B | ARITH_NEGATE_C), fused},
    {OP(DFMA, 2, 6, .flags = ARITH_NEGATE_A | ARITH_ABS_B | ARITH_ABS_C | ARITH_NEGATE_C),
     fused_double},
    {OP(FMIN, 1, 2, .flags = ARITH_NEGATE_A | ARITH_ABS_B), least},
    {OP(DMAX, 2, 4, .flags = ARITH_ABS_A | ARITH_NEGATE_B), greatest_double},
    {OP(CONVERT, 2, 1, .type = NUMBER_F32, .target = NUMBER_F64), to_double},
};

// Words that are ordinary numbers, whether read as floats or as the high words of doubles.
static void fill(row *rows) {
    uint64_t state = 1;
    for (unsigned index = 0; index < SOURCES; index++) {
        FOR_EACH_LANE (lane) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            rows[index].u32[lane] = ((uint32_t)(state >> 32) & 0x81ffffff) | 0x3e000000;
        }
    }
}

// The destinations are the first two sources, swapped.
static void check(enum simd_path path, const struct example *example, lane_mask lanes) {
    row before[SOURCES], rows[SOURCES];
    fill(before);
    fill(rows);
    struct uop op = example->op;
    op.operands = op.dst_count == 2 ? (const operand[]){1, 0, 0, 1, 2, 3, 4, 5}
                                    : (const operand[]){1, 0, 1, 2, 3, 4, 5};
    executor_handler(path, &op)(&op, &(struct registers){.banks = {rows}}, lanes);
    FOR_EACH_LANE (lane) {
        uint32_t words[SOURCES];
        for (unsigned index = 0; index < SOURCES; index++)
            words[index] = before[index].u32[lane];
        uint64_t result = example->expected(words);
        for (unsigned index = 0; lanes >> lane & 1 && index < op.dst_count; index++)
            words[uop_dst(&op, index)] = (uint32_t)(result >> 32 * index);
        for (unsigned index = 0; index < SOURCES; index++)
            cr_assert_eq(rows[index].u32[lane], words[index], "%s on %s, lane %u",
                         opcode_table[op.opcode].name, simd_name(path), lane);
    }
}

Test(executor, writes_only_active_lanes_and_may_overwrite_its_sources) {
    for (enum simd_path path = 0; path < SIMD_PATH_COUNT; path++) {
        for (size_t index = 0; simd_supported(path) && index < COUNT_OF(examples); index++) {
            check(path, &examples[index], ALL_LANES);
            check(path, &examples[index], SOME_LANES);
        }
    }
}

Test(executor, has_a_handler_for_every_op_without_an_effect) {
    for (enum simd_path path = 0; path < SIMD_PATH_COUNT; path++) {
        for (uint16_t opcode = 0; simd_supported(path) && opcode < UOP_COUNT; opcode++) {
            struct uop op = {.opcode = opcode, .type = NUMBER_F16};
            if (opcode_table[opcode].effect == EFFECT_NONE)
                cr_expect(executor_handler(path, &op), "%s", opcode_table[opcode].name);
        }
    }
}

Test(executor, leaves_the_host_rounding_to_nearest) {
    for (enum simd_path path = 0; path < SIMD_PATH_COUNT; path++) {
        if (!simd_supported(path))
            continue;
        row rows[] = {{.f32 = {1}}, {.f32 = {0x1p-30F}}, {.f32 = {0}}};
        struct uop op = OP(FADD, 1, 2, .mode = ROUND_UP, .operands = (const operand[]){2, 0, 1});
        executor_handler(path, &op)(&op, &(struct registers){.banks = {rows}}, 1);
        cr_expect_eq(rows[2].u32[0], FLOAT_ONE + 1);
        volatile float tiny = 0x1p-30F;
        cr_expect_eq(1 + tiny, 1);
    }
}
