// A cache is "none" or
//   [kind:]sets:line:ways,replace:write:alloc:write_alloc[:index],mshr:entries:merges,queue[:fifo][,port]
#include "base/bits.h"
#include "config/gpgpusim/importer.h"

#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 128, SECTOR_BYTES = 32 };

// Letters are in lower case.
struct cache {
    enum option option;
    uint64_t bytes; // 0 for none
    unsigned sets, line_bytes, ways, mshrs, merges, port_bytes;
    char kind, replacement, write_policy, allocate, write_allocate, set_hash;
};

static bool scan_cache(const char *text, struct cache *cache) {
    int used = 0;
    if (text[0] && strchr("ns", text[0]) && text[1] == ':') {
        cache->kind = text[0];
        text += 2;
    }
    sscanf(text, "%6u:%6u:%6u,%c:%c:%c:%c%n", &cache->sets, &cache->line_bytes, &cache->ways,
           &cache->replacement, &cache->write_policy, &cache->allocate, &cache->write_allocate,
           &used);
    if (!used || strchr(text, '-'))
        return false;
    text += used;
    if (text[0] == ':' && text[1]) {
        cache->set_hash = text[1];
        text += 2;
    }
    used = 0;
    sscanf(text, ",%*1[asft]:%9u:%9u,%*u%n", &cache->mshrs, &cache->merges, &used);
    if (!used)
        return false;
    text += used;
    if (*text == ':')
        text += 1 + strspn(text + 1, "0123456789");
    used = 0;
    sscanf(text, ",%6u%n", &cache->port_bytes, &used);
    cache->bytes = (uint64_t)cache->sets * cache->line_bytes * cache->ways;
    return cache->bytes && !text[used];
}

static struct cache cache_of(struct importer *importer, enum option option) {
    const char *text = lower_case_text(importer, option);
    struct cache cache = {.option = option, .kind = 'n', .set_hash = 'l'};
    if (strcmp(text, "none") == 0 || scan_cache(text, &cache))
        return cache;
    refuse(importer, option,
           "expected none, or a cache such as S:4:128:64,L:T:m:L:L,A:512:8,16:0,32");
    return (struct cache){.option = option};
}

static void set_field(struct importer *importer, const struct cache *cache, const char *section,
                      const char *field, uint64_t number) {
    char key[48];
    snprintf(key, sizeof key, "%s.%s", section, field);
    set_number(importer, cache->option, key, number);
}

// `names` has an entry for each of `letters`; NULL is a policy that is not modelled.
static void set_policy(struct importer *importer, const struct cache *cache, const char *section,
                       const char *field, char letter, const char *letters,
                       const char *const *names) {
    char key[48];
    snprintf(key, sizeof key, "%s.%s", section, field);
    const char *found = strchr(letters, letter);
    if (!found) {
        refuse(importer, cache->option, "the letter for %s must be one of '%s'", key, letters);
        return;
    }
    const char *name = names[found - letters];
    if (!name)
        report_unmodelled(importer, cache->option, field);
    set_text(importer, cache->option, key, name ? name : names[0]);
}

static void import_data_cache(struct importer *importer, const struct cache *cache,
                              const char *section, const char *local_back) {
    if (cache->line_bytes != LINE_BYTES)
        report_unmodelled(importer, cache->option, "line size");
    set_field(importer, cache, section, "ways", cache->ways);
    set_field(importer, cache, section, "sectored", cache->kind == 's');
    set_field(importer, cache, section, "mshrs", cache->mshrs);
    set_field(importer, cache, section, "mshr_merges", cache->merges);
    set_policy(importer, cache, section, "replacement", cache->replacement, "lf",
               (const char *[]){"lru", "fifo"});
    set_policy(importer, cache, section, "write_policy", cache->write_policy, "btelr",
               (const char *[]){"back", "through", "evict", local_back, NULL});
    set_policy(importer, cache, section, "allocate", cache->allocate, "mfs",
               (const char *[]){"on_miss", "on_fill", "on_fill"});
    set_policy(importer, cache, section, "write_allocate", cache->write_allocate, "nwfl",
               (const char *[]){"none", "fetch", "partial", "lazy"});
    set_policy(importer, cache, section, "set_hash", cache->set_hash, "lhpxc",
               (const char *[]){"linear", "fermi", "ipoly", "xor", NULL});
}

static void import_l1(struct importer *importer) {
    struct cache cache = cache_of(importer, OPTION_L1);
    uint64_t unified_bytes = number_of(importer, OPTION_UNIFIED_L1_SIZE) * 1024;
    if (flag_of(importer, OPTION_ADAPTIVE_L1) && cache.bytes && unified_bytes) {
        set_number(importer, OPTION_UNIFIED_L1_SIZE, "l1.size", unified_bytes);
        set_text(importer, OPTION_CARVE_OUTS, "l1.carve_outs",
                 text_of(importer, OPTION_CARVE_OUTS));
    } else {
        if (flag_of(importer, OPTION_ADAPTIVE_L1))
            report_unmodelled(importer, OPTION_ADAPTIVE_L1, "with no unified size");
        set_number(importer, OPTION_L1, "l1.size", cache.bytes);
        set_text(importer, OPTION_L1, "l1.carve_outs", "none");
    }
    copy_number(importer, either(importer, OPTION_L1_LATENCY, OPTION_OLD_L1_LATENCY), "l1.latency");
    set_number(importer, OPTION_L1, "l1.reserved", 0);
    set_number(importer, OPTION_L1, "l1.pooled", false);
    set_number(importer, OPTION_L1, "l1.takes_turns", false);
    set_number(importer, OPTION_L1, "l1.write_buffer", 0);
    enum option skip = either(importer, OPTION_SKIP_L1, OPTION_OLD_SKIP_L1);
    set_number(importer, skip, "l1.cache_global", !flag_of(importer, skip));
    if (!cache.bytes)
        return;
    import_data_cache(importer, &cache, "l1", "local_back_evict");
    set_number(importer, OPTION_L1, "l1.sets", cache.line_bytes == LINE_BYTES ? cache.sets : 0);
    uint64_t width =
        number_of(importer, OPTION_L1_BANKS) * (cache.kind == 's' ? SECTOR_BYTES : LINE_BYTES);
    set_number(importer, OPTION_L1_BANKS, "l1.bytes_per_cycle", MIN(width, LINE_BYTES));
}

static void import_l2(struct importer *importer) {
    struct cache cache = cache_of(importer, OPTION_L2);
    const struct config *config = importer->config;
    copy_number(importer, OPTION_SLICES, "l2.slices_per_channel");
    set_number(importer, OPTION_L2, "l2.split", false);
    set_number(importer, OPTION_L2, "l2.fetch_size", SECTOR_BYTES);
    set_number(importer, OPTION_L2, "l2.copies_evict_first", false);
    set_number(importer, OPTION_L2, "l2.merges_writes", false);
    set_number(importer, OPTION_L2, "l2.merges_reads", false);
    set_number(importer, OPTION_L2, "l2.dirty_ways", 0);
    set_number(importer, OPTION_L2, "l2.writes_wait", false);
    set_number(importer, OPTION_L2, "l2.fills_are_uses", false);
    set_number(importer, OPTION_L2, "l2.overlaps_lookups", false);
    enum option warm = either(importer, OPTION_WARM_L2, OPTION_OLD_WARM_L2);
    set_number(importer, warm, "l2.warm_on_copy", flag_of(importer, warm));
    if (cache.bytes && flag_of(importer, OPTION_L2_TEXTURE_ONLY)) {
        report_unmodelled(importer, OPTION_L2_TEXTURE_ONLY, "there is no L2");
        cache.bytes = 0;
    }
    set_number(importer, OPTION_L2, "l2.size",
               cache.bytes * config->dram_channels * config->l2_slices_per_channel);
    if (!cache.bytes)
        return;
    import_data_cache(importer, &cache, "l2", NULL);
    unsigned width = cache.port_bytes ? cache.port_bytes : cache.line_bytes;
    set_number(importer, OPTION_L2, "l2.bytes_per_cycle", MIN(width, LINE_BYTES));
}

static void import_fetch_cache(struct importer *importer, enum option option, const char *key) {
    uint64_t bytes = cache_of(importer, option).bytes;
    uint64_t modelled = bit(highest_bit(bytes | LINE_BYTES));
    if (modelled != bytes)
        report_unmodelled(importer, option, "size, if not a power of two");
    set_number(importer, option, key, modelled);
}

void import_caches(struct importer *importer) {
    import_l1(importer);
    import_l2(importer);
    import_fetch_cache(importer, OPTION_ICACHE, "icache.size");
    import_fetch_cache(importer, OPTION_CONSTANT_CACHE, "constant.size");
    // GPGPU-Sim has no second level, and its PTX instructions take 8 bytes.
    set_number(importer, OPTION_ICACHE, "icache.second_size",
               MAX(importer->config->icache_size, 1024));
    set_number(importer, OPTION_ICACHE, "icache.instruction_size", 8);
    set_number(importer, OPTION_PERFECT_FETCH, "icache.perfect",
               flag_of(importer, OPTION_PERFECT_FETCH));
}
