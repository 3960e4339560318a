// The interconnect: GPGPU-Sim's one-step crossbar, or a BookSim file of "name = value;" statements.
#include "base/alloc.h"
#include "base/bits.h"
#include "config/gpgpusim/importer.h"
#include "config/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { HEADER_BYTES = 8 };

enum field { TOPOLOGY, RADIX, DIMENSIONS, FLIT_SIZE, ALLOCATOR, FIRST_DELAY, FIELD_COUNT = 8 };

// With BookSim's defaults.
static const struct statement {
    const char *name, *value;
    unsigned line;
} mapped[FIELD_COUNT] = {{"topology", "torus", 0},
                         {"k", "8", 0},
                         {"n", "2", 0},
                         {"flit_size", "32", 0},
                         {"sw_allocator", "islip", 0},
                         {"routing_delay", "1", 0},
                         {"vc_alloc_delay", "1", 0},
                         {"sw_alloc_delay", "1", 0}};

// Statements that describe what Warpmill does anyway, or that GPGPU-Sim does not use.
static const char *const unreported[] = {"subnets=2",
                                         "*_request_subnet=0",
                                         "*_reply_subnet=1",
                                         "num_vcs=1",
                                         "*_begin_vc=*",
                                         "*_end_vc=*",
                                         "vc_allocator=*",
                                         "alloc_iters=1",
                                         "credit_delay=0",
                                         "wait_for_tail_credit=0",
                                         "input_speedup=1",
                                         "output_speedup=1",
                                         "internal_speedup=1",
                                         "internal_speedup=1.0",
                                         "routing_function=dest_tag",
                                         "routing_function=dim_order",
                                         "routing_function=dor",
                                         "use_map=0",
                                         "network_count=*",
                                         "traffic=*",
                                         "packet_size*=*",
                                         "sim_type=*",
                                         "injection_rate=*",
                                         "use_read_write=*"};

struct booksim {
    struct importer *importer;
    char *path;
    struct statement fields[FIELD_COUNT];
    char unmodelled[400];
};

static void note_unmodelled(struct booksim *file, const char *name) {
    size_t used = strlen(file->unmodelled);
    snprintf(file->unmodelled + used, sizeof file->unmodelled - used, "%s%s", used ? " " : "",
             name);
}

static bool take_statement(struct booksim *file, char *text, unsigned line) {
    bool reported = true;
    for (size_t index = 0; index < COUNT_OF(unreported); index++)
        reported = reported && fnmatch(unreported[index], text, 0) != 0;
    char *value = strchr(text, '=');
    if (!value || strchr(value + 1, '='))
        return fail(file->importer->error, "%s:%u: expected 'name = value;'", file->path, line);
    *value++ = '\0';
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (strcmp(text, mapped[field].name) == 0) {
            file->fields[field] = (struct statement){text, value, line};
            return true;
        }
    if (reported)
        note_unmodelled(file, text);
    return true;
}

// Packs each statement in place, without its comments and spaces.
static bool read_statements(struct booksim *file, char *text) {
    lower_case(text);
    char *start = text, *end = text;
    unsigned line = 1, start_line = 1;
    for (const char *at = text; *at; at++) {
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n") - 1;
        } else if (*at == ';') {
            *end++ = '\0';
            if (*start && !take_statement(file, start, start_line))
                return false;
            start = end;
        } else if (strchr(" \t\n", *at)) {
            line += *at == '\n';
        } else {
            start_line = end == start ? line : start_line;
            *end++ = *at;
        }
    }
    return end == start ||
           fail(file->importer->error, "%s:%u: expected 'name = value;'", file->path, start_line);
}

static void set_from(struct booksim *file, enum field field, const char *key, const char *value) {
    struct importer *importer = file->importer;
    importer->failed =
        importer->failed || !config_set_from(importer->config, key, value, file->path,
                                             file->fields[field].line, importer->error);
}

static unsigned number_in(struct booksim *file, enum field field) {
    const struct statement *statement = &file->fields[field];
    char *rest;
    unsigned long number = strtoul(statement->value, &rest, 10);
    if ((rest == statement->value || *rest || number > UINT16_MAX) && !file->importer->failed)
        file->importer->failed =
            !fail(file->importer->error, "%s:%u: %s must be a small whole number", file->path,
                  statement->line, statement->name);
    return (unsigned)number;
}

static void import_topology(struct booksim *file) {
    const char *topology = file->fields[TOPOLOGY].value;
    unsigned dimensions = number_in(file, DIMENSIONS);
    if (strcmp(topology, "fly") == 0)
        topology = dimensions == 1 ? "crossbar" : "butterfly";
    else if (dimensions != 2)
        note_unmodelled(file, "n");
    set_from(file, TOPOLOGY, "noc.topology", topology);
    if (strcmp(topology, "crossbar") != 0)
        set_from(file, RADIX, "noc.radix", file->fields[RADIX].value);
}

static void import_routers(struct booksim *file) {
    set_from(file, FLIT_SIZE, "noc.flit_size", file->fields[FLIT_SIZE].value);
    bool islip = strcmp(file->fields[ALLOCATOR].value, "islip") == 0;
    if (!islip)
        note_unmodelled(file, mapped[ALLOCATOR].name);
    set_from(file, ALLOCATOR, "noc.arbiter", islip ? "islip" : "round_robin");
    uint64_t hop_cycles = 2; // through the switch, and along the link
    for (enum field delay = FIRST_DELAY; delay < FIELD_COUNT; delay++)
        hop_cycles += number_in(file, delay);
    set_number(file->importer, OPTION_NETWORK_FILE, "noc.hop_latency", hop_cycles);
}

static void import_booksim(struct importer *importer) {
    const struct given *named = &importer->given[OPTION_NETWORK_FILE];
    struct booksim file = {.importer = importer,
                           .path = path_beside(named->value ? named->path : importer->path,
                                               text_of(importer, OPTION_NETWORK_FILE))};
    memcpy(file.fields, mapped, sizeof mapped);
    struct error unreadable;
    char *text = read_text_file(file.path, &unreadable);
    if (!text)
        refuse(importer, OPTION_NETWORK_FILE,
               "%s; put it beside the config, or use -network_mode 2", unreadable.message);
    else if (!importer->failed)
        importer->failed = !read_statements(&file, text);
    import_topology(&file);
    import_routers(&file);
    if (*file.unmodelled)
        report_unmodelled(importer, OPTION_NETWORK_FILE, file.unmodelled);
    free(text);
    free(file.path);
}

void import_network(struct importer *importer) {
    enum option rop = either(importer, OPTION_ROP_LATENCY, OPTION_OLD_ROP_LATENCY);
    uint64_t round_trip = number_of(importer, rop);
    set_number(importer, rop, "noc.latency", MAX(round_trip / 2, 1));
    set_number(importer, rop, "l2.latency", round_trip % 2);
    set_number(importer, OPTION_NETWORK_MODE, "noc.header_size", HEADER_BYTES);
    set_number(importer, OPTION_NETWORK_MODE, "noc.mask_size", 0);
    set_number(importer, OPTION_NETWORK_MODE, "noc.request_width", 1);
    set_number(importer, OPTION_NETWORK_MODE, "noc.reply_width", 1);
    set_number(importer, OPTION_NETWORK_MODE, "noc.reply_efficiency", 1);
    set_number(importer, OPTION_NETWORK_MODE, "noc.gpc_bytes_per_cycle", 0);
    set_number(importer, OPTION_NETWORK_MODE, "noc.latency_spread", 0);

    uint64_t mode = number_of(importer, OPTION_NETWORK_MODE);
    if (mode == 1) {
        import_booksim(importer);
    } else if (mode == 2) {
        set_text(importer, OPTION_NETWORK_MODE, "noc.topology", "crossbar");
        copy_number(importer, OPTION_FLIT_SIZE, "noc.flit_size");
        set_text(
            importer, OPTION_ARBITER, "noc.arbiter",
            choice_of(importer, OPTION_ARBITER, (const char *[]){"round_robin", "islip", NULL}));
    } else {
        refuse(importer, OPTION_NETWORK_MODE, "must be 1 (BookSim) or 2 (crossbar)");
    }
    if (number_of(importer, OPTION_CLUSTER_CORES) > 1)
        report_unmodelled(importer, OPTION_CLUSTER_CORES, "the cluster's shared port");
}
