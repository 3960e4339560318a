#include "base/alloc.h"
#include "base/bits.h"
#include "config/gpgpusim/importer.h"
#include "config/text.h"

#include <math.h>
#include <string.h>

// Such files all have one name, and are known by their folder's.
static void import_name(struct importer *importer) {
    char *path = realpath(importer->path, NULL);
    if (path && strcmp(basename(path), GPGPUSIM_CONFIG_NAME) == 0)
        *strrchr(path, '/') = '\0';
    config_name_after(importer->config, path ? path : importer->path);
    free(path);
}

static void import_clocks(struct importer *importer) {
    static const char *const keys[] = {"gpu.clock_mhz", "noc.clock_mhz", "l2.clock_mhz",
                                       "dram.clock_mhz"};
    const char *text = text_of(importer, OPTION_CLOCKS);
    for (size_t domain = 0; domain < COUNT_OF(keys); domain++, text++) {
        double mhz;
        text = parse_real(text, &mhz);
        if (!text || *text != (domain + 1 < COUNT_OF(keys) ? ':' : '\0') || mhz < 1 || mhz > 1e9) {
            refuse(importer, OPTION_CLOCKS, "expected core:interconnect:L2:DRAM, in MHz");
            return;
        }
        set_number(importer, OPTION_CLOCKS, keys[domain], (uint64_t)llround(mhz));
    }
}

static void import_gpu(struct importer *importer) {
    import_name(importer);
    import_clocks(importer);
    if (!is_given(importer, OPTION_MAJOR) && number_of(importer, OPTION_MAX_CAPABILITY))
        copy_number(importer, OPTION_MAX_CAPABILITY, "gpu.compute_capability");
    else
        set_number(importer, OPTION_MAJOR, "gpu.compute_capability",
                   10 * number_of(importer, OPTION_MAJOR) + number_of(importer, OPTION_MINOR));
    importer->notes->functional = flag_of(importer, OPTION_SIM_MODE);

    uint64_t clusters = number_of(importer, OPTION_CLUSTERS);
    set_number(importer, OPTION_CLUSTERS, "sm.count",
               clusters * number_of(importer, OPTION_CLUSTER_CORES));
    set_number(importer, OPTION_CLUSTERS, "launch.blocks_per_cycle", clusters);
    set_number(importer, OPTION_CLUSTERS, "launch.ends_per_cycle", 1024);
    copy_number(importer, OPTION_LAUNCH_LATENCY, "launch.latency");
    set_number(importer, OPTION_LAUNCH_LATENCY, "launch.end_latency", 0);
    set_number(importer, OPTION_LAUNCH_LATENCY, "launch.gap", 0);
    set_number(importer, OPTION_LAUNCH_LATENCY, "launch.event_latency", 0);
    set_number(importer, OPTION_LAUNCH_LATENCY, "host.call_interval", 0);
    copy_number(importer, OPTION_BLOCK_LATENCY, "launch.block_latency");
    copy_number(importer, OPTION_MAX_KERNELS, "launch.max_concurrent");
}

static bool same_value(const char *left, const char *right) {
    bool left_flag, right_flag;
    if (parse_flag(left, &left_flag) && parse_flag(right, &right_flag))
        return left_flag == right_flag;
    return strcasecmp(left, right) == 0;
}

static void report_assumptions(struct importer *importer) {
    for (size_t index = 0; index < gpgpusim_option_count; index++) {
        const struct gpgpusim_option *option = &gpgpusim_options[index];
        const char *value = importer->given[index].value;
        if (option->fate == OPTION_IS_ASSUMED && value &&
            !(option->usual && same_value(value, option->usual)))
            report_unmodelled(importer, (enum option)index, NULL);
    }
}

bool gpgpusim_import(const char *path, struct config *config, struct load_notes *notes,
                     struct error *error) {
    struct importer importer = {.path = path, .config = config, .notes = notes, .error = error};
    importer.given = arena_allocate(&importer.arena, gpgpusim_option_count, sizeof(struct given));
    importer.failed = !read_options(&importer, path, 0);
    import_gpu(&importer);
    import_sm(&importer);
    import_dram(&importer);
    import_caches(&importer);
    import_network(&importer);
    report_assumptions(&importer);
    arena_free(&importer.arena);
    return !importer.failed;
}
