#include "config/registry.h"

#include "base/alloc.h"

#include <string.h>

static char *registry_names(const struct registry *registry) {
    char *names = copy_text(registry->rows[0].name);
    for (size_t row = 1; row < registry->count; row++) {
        char *longer = format_text("%s, %s", names, registry->rows[row].name);
        free(names);
        names = longer;
    }
    return names;
}

const void *registry_choose(const struct registry *registry, const char *name,
                            const struct config *config, const char *key, struct error *error) {
    for (size_t row = 0; row < registry->count; row++)
        if (strcmp(registry->rows[row].name, name) == 0)
            return registry->rows[row].policy;
    char *names = registry_names(registry);
    config_refuse(config, key, error, "choose one of %s", names);
    free(names);
    return NULL;
}
