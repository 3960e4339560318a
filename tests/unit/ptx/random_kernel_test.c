// Seeded random kernels must compute the same, and count the same PTX, with and without the passes,
// in both modes and on every vector path.
#include "rig.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 300, WORDS = 10, PAIRS = 5, FLOATS = 4, PREDICATES = 4, MAX_DEPTH = 3 };

struct generator {
    FILE *out;
    uint64_t state;
    unsigned labels, depth;
    unsigned loop_exit; // the label after the innermost loop, or 0
};

// In a pattern, R is a word, D a 64-bit register, F a float, P a predicate, and Q one that may be
// negated. V is a word or a number, S a shift count, and O a word's offset.
static const char *const patterns[] = {
    "mov.u32 R, V;",
    "mov.u32 R, R;",
    "mov.u64 D, D;",
    "add.s32 R, R, V;",
    "add.s32 R, R, V;",
    "sub.s32 R, V, R;",
    "mul.lo.s32 R, R, V;",
    "mad.lo.s32 R, R, V, R;",
    "shl.b32 R, R, S;",
    "shr.s32 R, R, S;",
    "and.b32 R, R, V;",
    "or.b32 R, R, V;",
    "xor.b32 R, R, V;",
    "not.b32 R, R;",
    "rem.u32 R, R, 7;",
    "selp.b32 R, V, V, P;",
    "selp.b32 %r20, 1, 0, P; setp.eq.s32 P, %r20, V;",
    "cvt.s32.s8 R, R;",
    "cvt.u32.u16 R, R;",
    "cvt.s64.s32 D, R;",
    "cvt.u64.u32 D, R;",
    "cvt.u32.u64 R, D;",
    "mul.wide.s32 D, R, V;",
    "mul.lo.s64 D, D, D;",
    "add.s64 D, D, D;",
    "add.s64 D, D, S;",
    "sub.s64 D, D, D;",
    "shl.b64 D, D, S;",
    "shr.u64 D, D, S;",
    "mov.b64 D, {R, R};",
    "mov.b64 {%r2, %r3}, D;",
    "add.cc.u32 R, R, V; addc.u32 R, R, V;",
    "setp.lt.s32 P, R, V;",
    "setp.ne.s32 P, R, V;",
    "setp.ge.u64 P, D, D;",
    "setp.gt.or.u32 %p0|%p1, R, V, Q;",
    "setp.ltu.f32 P, F, F;",
    "and.pred P, P, P;",
    "or.pred P, P, P;",
    "xor.pred P, P, P;",
    "not.pred P, P;",
    "mov.pred P, P;",
    "cvt.rn.f32.s32 F, R;",
    "neg.f32 F, F;",
    "abs.f32 F, F;",
    "add.rn.f32 F, F, F;",
    "fma.rn.f32 F, F, F, F;",
    "cvt.sat.f32.f32 F, F;",
    "min.s32 R, R, V;",
    "sub.s32 %r20, R, V; max.s32 R, %r20, V;",
    "add.s32 %r20, R, V; min.u32 R, R, %r20;",
    "max.u32 %r20, R, V; max.u32 R, %r20, V;",
    "mul.lo.s32 %r20, R, V; sub.s32 R, R, %r20;",
    "and.b32 %r20, R, V; setp.eq.s32 P, %r20, 0;",
    "or.b32 %r20, R, V; setp.ne.s32 P, %r20, 0;",
    "shr.u32 %r20, R, S; cvt.u32.u16 R, %r20;",
    "prmt.b32 %r20, R, 0, 0x4432; and.b32 R, %r20, V;",
    "shl.b32 R, %r2, 3; add.s32 %r20, %r2, V; shl.b32 R, %r20, 3;",
    "mad.lo.s32 R, %r2, 12, %r3; add.s32 %r20, %r2, V; mad.lo.s32 R, %r20, 12, %r3;",
    "mad.wide.s32 D, %r2, 4, %d2; add.s64 %d9, %d2, -S; mad.wide.s32 D, %r2, 4, %d9;",
    "mul.hi.u32 R, R, V;",
    "div.s32 R, R, V;",
    "shr.u32 R, R, S;",
    "shl.b32 R, R, R;",
    "shf.l.wrap.b32 R, R, V, S;",
    "bfe.s32 R, R, S, S;",
    "prmt.b32 R, R, V, V;",
    "mul.wide.u32 D, R, V;",
    "mad.wide.s32 D, R, V, D;",
    "shr.s64 D, D, S;",
    "and.b64 D, D, S;",
    "selp.b64 D, D, S, P;",
    "setp.lt.s64 P, D, -S;",
    "setp.le.u32 P, R, V;",
    "sub.cc.u64 D, D, D; subc.u32 R, R, V;",
    "{ .reg .b16 a, b; mov.b32 {a, b}, R; add.s16 a, a, b; shr.s16 b, a, 3; setp.lt.s16 P, a, b; "
    "mov.b32 R, {b, a}; }",
    "{ .reg .b16 a; cvt.u16.u32 a, R; and.b16 a, a, 255; setp.eq.u16 P, a, 0; mul.wide.u16 R, a, "
    "300; }",
    "{ .reg .f64 a; cvt.rn.f64.s32 a, R; neg.f64 a, a; fma.rn.f64 a, a, a, a; cvt.rzi.s64.f64 D, "
    "a; }",
    "max.f32 F, F, F;",
    "mov.b32 R, F;",
    "mov.b32 F, R;",
    "cvt.rzi.s32.f32 R, F;",
    "red.global.add.u32 [%d8+O], R;",
    "ld.volatile.global.u32 R, [%d8+O];",
    "ld.global.v4.u32 {%r6, %r7, %r8, %r9}, [%d8+16];",
    "st.global.v2.u32 [%d8+8], {R, R};",
    "atom.shared.exch.b32 R, [%r21+O], R;",
    "ld.global.u32 R, [%d8+O];",
    "ld.global.s8 R, [%d8+O];",
    "ld.global.u16 R, [%d8+O];",
    "st.global.u32 [%d8+O], R;",
    "st.global.u8 [%d8+O], R;",
    "add.s64 %d9, %d8, O; st.global.u32 [%d9+O], R;",
    "atom.global.add.u32 R, [%d8+O], R;",
    "ld.shared.u32 R, [%r21+O]; ld.shared.u32 R, [%r21+O]; ld.shared.u32 R, [%r21+O];",
    "ld.shared.v2.u32 {%r4, %r5}, [%r21+8]; ld.shared.u32 R, [%r21+O];",
    "st.shared.u32 [%r21+O], R;",
    "and.b32 %r20, R, 28; add.s32 %r20, %r20, %r21; st.shared.u32 [%r20+O], R;",
    "st.u32 [%d10+O], R;",
    "ld.u32 R, [%d10+O];",
    "and.b32 %r20, R, 3; call (R), mix, (%r20, R);",
};

static const char declarations[] =
    ".func (.reg .b32 sum) mix(.reg .b32 n, .reg .b32 x) {\n"
    ".reg .pred leaf, odd; .reg .b32 a, b, m; .local .b32 kept;\n"
    "mov.b32 sum, x; setp.eq.u32 leaf, n, 0; @leaf ret;\n"
    "st.local.b32 [kept], x; and.b32 a, x, 1; setp.ne.u32 odd, a, 0; sub.u32 m, n, 1;\n"
    "mad.lo.u32 a, x, 3, 1; call (a), mix, (m, a); @odd call (a), mix, (m, a);\n"
    "ld.local.b32 b, [kept]; @odd add.u32 b, b, n; xor.b32 sum, a, b; ret; }\n";

static unsigned below(struct generator *g, unsigned limit) {
    g->state = g->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(g->state >> 33) % limit;
}

static void expand(struct generator *g, const char *pattern) {
    static const int numbers[] = {0, 1, -1, 2, 4, 255, 65535, -77, 123456789};
    static const unsigned counts[] = {0, 1, 2, 4, 31, 32, 40};
    for (; *pattern; pattern++) {
        char letter = *pattern;
        if (letter == 'V' && below(g, 2))
            fprintf(g->out, "%d", numbers[below(g, COUNT_OF(numbers))]);
        else if (letter == 'R' || letter == 'V')
            fprintf(g->out, "%%r%u", 2 + below(g, WORDS));
        else if (letter == 'D')
            fprintf(g->out, "%%d%u", 2 + below(g, PAIRS));
        else if (letter == 'F')
            fprintf(g->out, "%%f%u", below(g, FLOATS));
        else if (letter == 'P' || letter == 'Q')
            fprintf(g->out, "%s%%p%u", letter == 'Q' && below(g, 2) ? "!" : "",
                    below(g, PREDICATES));
        else if (letter == 'S')
            fprintf(g->out, "%u", counts[below(g, COUNT_OF(counts))]);
        else if (letter == 'O')
            fprintf(g->out, "%u", 4 * below(g, 6));
        else
            fputc(letter, g->out);
    }
    fputc('\n', g->out);
}

static void write_statements(struct generator *g, unsigned count);

// One term of an `||`, with a predicate that nothing else reads.
static void write_condition(struct generator *g, unsigned label) {
    expand(g, below(g, 2) ? "and.b32 %r20, R, 7; setp.lt.s32 %p6, %r20, S;"
                          : "setp.gt.f32 %p6, F, F;");
    fprintf(g->out, "@%s%%p6 bra L%u;\n", below(g, 2) ? "!" : "", label);
}

static void write_branch(struct generator *g, bool has_else) {
    unsigned label = g->labels += 2;
    unsigned conditions = below(g, 4);
    if (!conditions) {
        expand(g, "@Q");
        fprintf(g->out, "bra L%u;\n", label);
    }
    while (conditions--)
        write_condition(g, label);
    write_statements(g, below(g, 5));
    if (has_else)
        fprintf(g->out, "bra L%u;\n", label + 1);
    fprintf(g->out, "L%u:\n", label);
    write_statements(g, has_else ? below(g, 4) : 0);
    fprintf(g->out, "L%u:\n", label + 1);
}

static void write_loop(struct generator *g) {
    static const char *const tests[] = {"lt.s32", "ne.s32", "le.u32"};
    unsigned label = g->labels += 2, counter = 22 + 2 * g->depth, outer = g->loop_exit;
    unsigned step = 1 + below(g, 3), test = below(g, COUNT_OF(tests));
    const char *known = g->depth == 1 && below(g, 2) ? "mov.u32 %r20, 250;" : "mov.u32 %r20, O;";
    expand(g, below(g, 2) ? "and.b32 %r20, R, 7;" : known);
    fprintf(g->out, "mad.lo.s32 %%r%u, %%r20, %u, %u; mov.u32 %%r%u, 0;\nL%u:\n", counter + 1, step,
            step, counter, label);
    g->loop_exit = label + 1;
    write_statements(g, 1 + below(g, 4));
    g->loop_exit = outer;
    fprintf(g->out, "add.s32 %%r2, %%r2, %%r%u; add.s32 %%r%u, %%r%u, %u;\n", counter, counter,
            counter, step);
    // The bound is unchanged, but now comes from a volatile load: the lanes give way to each other.
    if (below(g, 5) == 0)
        fprintf(g->out,
                "ld.volatile.shared.u32 %%r20, [%%r21]; add.s32 %%r%1$u, %%r%1$u, %%r20; sub.s32 "
                "%%r%1$u, %%r%1$u, %%r20;\n",
                counter + 1);
    fprintf(g->out, "setp.%s %%p7, %%r%u, %%r%u; @%%p7 bra L%u;\nL%u:\n", tests[test], counter,
            counter + 1, label, label + 1);
}

static void write_statement(struct generator *g) {
    unsigned choice = g->depth > MAX_DEPTH ? 99 : below(g, 100);
    if (choice < 10) {
        write_branch(g, choice < 4);
    } else if (choice < 15) {
        write_loop(g);
    } else if (choice < 19 && g->loop_exit) {
        expand(g, "mov.u32 R, V; @Q");
        fprintf(g->out, "bra L%u;\n", g->loop_exit);
    } else if (choice == 19) {
        expand(g, below(g, 2) ? "setp.eq.u32 %p6, %r0, S; @%p6 ret;"
                              : "setp.eq.u32 %p6, %r0, S; @%p6 bra end;");
    } else if (choice < 23 && g->depth == 1) {
        expand(g, below(g, 2) ? "vote.sync.ballot.b32 R, Q, -1;" : "bar.red.popc.u32 R, 0, Q;");
    } else {
        const char *pattern = patterns[below(g, COUNT_OF(patterns))];
        if (!below(g, 6) && !strchr(pattern, ';')[1])
            expand(g, "@Q");
        expand(g, pattern);
    }
}

static void write_statements(struct generator *g, unsigned count) {
    g->depth++;
    while (count--)
        write_statement(g);
    g->depth--;
}

// Each thread has 512 bytes of the buffer at %d8, and 64 of shared memory at %r21 and %d10.
static char *write_kernel(uint64_t seed) {
    char *text = NULL;
    size_t size = 0;
    struct generator g = {.out = open_memstream(&text, &size), .state = seed};
    fputs("mad.wide.u32 %d8, %r0, 512, %d0; mov.u32 %r21, tile; mad.lo.u32 %r21, %r0, 64, %r21;\n"
          "cvt.u64.u32 %d10, %r21; cvta.shared.u64 %d10, %d10;\n",
          g.out);
    for (unsigned index = 0; index < WORDS; index++)
        fprintf(g.out,
                "mad.lo.u32 %%r%u, %%r0, %u, %u; mul.wide.u32 %%d%u, %%r%u, 2654435761;\n"
                "st.shared.u32 [%%r21+%u], %%r%u; cvt.rn.f32.u32 %%f%u, %%r%u;\n"
                "setp.lt.u32 %%p%u, %%r0, %u;\n",
                2 + index, below(&g, 4) * below(&g, 99999), below(&g, 9), 2 + index % PAIRS,
                2 + index, 4 * index, 2 + index, index % FLOATS, 2 + index, index % PREDICATES,
                below(&g, 40));
    write_statements(&g, 40);
    for (unsigned index = 0; index < WORDS; index++)
        if (below(&g, 3))
            fprintf(g.out, "st.global.u32 [%%d8+%u], %%r%u;\n", 64 + 4 * index, 2 + index);
    expand(&g, "st.global.u64 [%d8+128], D; st.global.u64 [%d8+136], D; st.global.f32 [%d8+144], F;"
               "@Q st.global.u32 [%d8+148], 1; @Q st.global.u32 [%d8+152], 1;");
    fclose(g.out);
    return text;
}

static void expect_same(const struct rig_result *plain, struct rig rig, unsigned seed) {
    struct rig_result other = rig_run(rig);
    cr_assert(!other.fault.kind, "seed %u: %s", seed, other.fault.message);
    cr_assert(!memcmp(plain->words, other.words, sizeof other.words) &&
                  plain->counters.ptx_thread_instructions == other.counters.ptx_thread_instructions,
              "seed %u, functional %d, optimise %d, %s:\n%s", seed, rig.functional, rig.optimise,
              rig.simd, rig.body);
}

Test(random_kernels, only_the_program_decides_results_and_ptx_counts) {
    const char *wanted = getenv("WARPMILL_TEST_SEEDS");
    unsigned seeds = wanted ? (unsigned)strtoul(wanted, NULL, 10) : SEEDS;
    for (unsigned seed = 1; seed <= seeds; seed++) {
        char *body = write_kernel(seed);
        struct rig rig = {.declarations = declarations,
                          .body = body,
                          .ending = "end:",
                          .simd = simd_name(SIMD_portable),
                          .functional = true};
        struct rig_result plain = rig_run(rig);
        cr_assert(!plain.fault.kind, "seed %u: %s", seed, plain.fault.message);
        rig.optimise = true;
        for (enum simd_path path = 0; path < SIMD_PATH_COUNT; path++) {
            rig.simd = simd_name(path);
            if (simd_supported(path))
                expect_same(&plain, rig, seed);
        }
        rig.simd =
            simd_supported(seed % SIMD_PATH_COUNT) ? simd_name(seed % SIMD_PATH_COUNT) : "auto";
        rig.functional = false;
        rig.optimise = seed % 2;
        expect_same(&plain, rig, seed);
        free(body);
    }
}
