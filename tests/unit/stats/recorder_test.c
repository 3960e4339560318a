#include "scratch.h"
#include "stats/buffer.h"
#include "stats/recorder.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(recorder, .init = scratch_enter, .fini = scratch_leave);

static struct error error;

static struct recorder *start(struct settings settings) {
    struct config config;
    config_init(&config);
    settings.quiet = true;
    return recorder_open(&settings, &config, &error);
}

static void add(struct recorder *recorder, uint64_t index, const char *name, uint64_t cycles) {
    struct counters counters = {.cycles = cycles, .warp_instructions = 3 * cycles};
    struct launch_record launch = {
        .timed = true, .index = index, .name = name, .counters = &counters};
    cr_assert(recorder_launch(recorder, &launch, &error), "%s", error.message);
}

static void finish(struct recorder *recorder) {
    cr_assert(recorder_close(recorder, &(struct run_record){0}, &error), "%s", error.message);
}

static json_t *read_json(const char *path) {
    json_error_t problem;
    json_t *json = json_load_file(path, JSON_REJECT_DUPLICATES, &problem);
    cr_assert(json, "%s", problem.text);
    return json;
}

static json_t *kernel_field(json_t *stats, size_t index, const char *name) {
    return json_object_get(json_array_get(json_object_get(stats, "kernels"), index), name);
}

Test(recorder, launches_come_out_in_launch_order) {
    struct recorder *recorder = start((struct settings){.stats_path = "out.json"});
    static const uint64_t finishing_order[] = {2, 1, 0, 5, 3}; // 4 never finishes
    for (size_t place = 0; place < COUNT_OF(finishing_order); place++)
        add(recorder, finishing_order[place], "kernel", 10 + finishing_order[place]);
    finish(recorder);

    json_t *stats = read_json("out.json");
    static const json_int_t cycles[] = {10, 11, 12, 13, 15};
    for (size_t index = 0; index < COUNT_OF(cycles); index++)
        cr_expect_eq(json_integer_value(kernel_field(stats, index, "cycles")), cycles[index]);
    json_t *totals = json_object_get(stats, "totals");
    cr_expect_eq(json_integer_value(json_object_get(totals, "cycles")), 61);
    cr_expect_eq(json_real_value(json_object_get(totals, "ipc")), 3.0);
    cr_expect(json_is_null(json_object_get(totals, "l1_hit_rate")));
}

Test(recorder, the_final_name_holds_only_whole_results) {
    struct recorder *recorder = start((struct settings){.stats_path = "out.json"});
    for (size_t index = 0; index < 3; index++) {
        cr_expect_eq(json_array_size(json_object_get(read_json("out.json.partial"), "kernels")),
                     index);
        add(recorder, index, "kernel", 1);
    }
    cr_expect_neq(access("out.json", F_OK), 0);
    finish(recorder);
    cr_expect_neq(access("out.json.partial", F_OK), 0);
    cr_expect_null(json_object_get(read_json("out.json"), "partial"));
}

Test(recorder, names_stay_text) {
    struct recorder *recorder = start((struct settings){.stats_path = "out.json"});
    add(recorder, 0, "a\"b\\c\n", 1);
    add(recorder, 1, "caf\xE9", 1);
    finish(recorder);
    json_t *stats = read_json("out.json");
    cr_expect_str_eq(json_string_value(kernel_field(stats, 0, "name")), "a\"b\\c\n");
    cr_expect_str_eq(json_string_value(kernel_field(stats, 1, "name")), "caf?");
}

Test(recorder, a_link_stays_a_link) {
    scratch_write("target.json", "old");
    cr_assert_eq(symlink("target.json", "link.json"), 0);
    finish(start((struct settings){.stats_path = "link.json"}));
    struct stat status;
    cr_expect(lstat("link.json", &status) == 0 && S_ISLNK(status.st_mode));
    cr_expect(json_object_get(read_json("target.json"), "totals"));
}

Test(recorder, an_unwritable_path_leaves_nothing) {
    cr_expect_null(start((struct settings){.stats_path = "out.json", .d2h_path = "absent/bytes"}));
    cr_expect(strstr(error.message, "absent/bytes"));
    cr_expect_neq(access("out.json.partial", F_OK), 0);
}

Test(recorder, ops_are_summed_by_line) {
    struct recorder *recorder = start((struct settings){.lines_path = "lines.json"});
    struct op_profile cost = {.issues = 2, .lanes = 64, .stalls[STALL_MEMORY] = 5}, unused = {0};
    struct line_record ops[] = {{31, 7, "a.cu", &cost, "ret;"},
                                {30, 7, "a.cu", &cost, "ret;"},
                                {31, 7, "a.cu", &cost, "ret;"},
                                {32, 7, "b.cu", &cost, "ret;"},
                                {33, 8, "a.cu", &unused, NULL}};
    recorder_lines(recorder, "first", ops, COUNT_OF(ops));
    recorder_lines(recorder, "second", ops, 0);
    finish(recorder);

    json_t *lines = read_json("lines.json");
    json_t *ptx = kernel_field(lines, 0, "ptx_lines");
    json_t *source = kernel_field(lines, 0, "source_lines");
    cr_expect_eq(json_array_size(ptx), 3);
    cr_expect_eq(json_integer_value(json_object_get(json_array_get(ptx, 1), "issues")), 4);
    cr_expect_eq(json_array_size(source), 2);
    cr_expect_eq(json_integer_value(json_object_get(json_array_get(source, 0), "cycles")), 21);
}

Test(recorder, whole_numbers_of_every_length_match_printf) {
    for (uint64_t power = 1, length = 1; length <= 20; power *= 10, length++) {
        const uint64_t numbers[] = {power - 1, power, UINT64_MAX / power};
        for (size_t index = 0; index < COUNT_OF(numbers); index++) {
            char expected[NUMBER_BYTES], actual[NUMBER_BYTES];
            snprintf(expected, sizeof expected, "%llu", (unsigned long long)numbers[index]);
            *write_unsigned(actual, numbers[index]) = '\0';
            cr_expect_str_eq(actual, expected);
        }
    }
}

Test(recorder, reals_keep_seven_digits) {
    static const struct {
        double number;
        const char *text;
    } samples[] = {{0, "0.0"},
                   {1, "1.0"},
                   {2.0 / 3, "0.6666667"},
                   {123456789, "123456789.0"},
                   {1.25e-9, "0.00000000125"},
                   {1234.0007, "1234.001"},
                   {0.99999999, "1.0"},
                   {1e-30, "0.0"},
                   {NAN, "null"}};
    for (size_t index = 0; index < COUNT_OF(samples); index++) {
        text_buffer text = {0};
        append_real(&text, samples[index].number);
        ARRAY_PUSH(text, '\0');
        cr_expect_str_eq(text.items, samples[index].text);
    }
}
