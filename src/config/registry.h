// Registries: the tables from which a config key chooses a policy by name.
#pragma once

#include "base/bits.h"
#include "config/config.h"

struct registry_row {
    const char *name;
    const void *policy;
};

struct registry {
    const struct registry_row *rows;
    size_t count;
};

// Defines the registry `name` from rows of {"name", &policy}.
#define REGISTRY(name, ...) \
    static const struct registry_row name##_rows[] = {__VA_ARGS__}; \
    const struct registry name = {name##_rows, COUNT_OF(name##_rows)}

// The policy called `name`, which is the value of `key`. Otherwise refuses the key, lists the
// names and returns NULL.
const void *registry_choose(const struct registry *registry, const char *name,
                            const struct config *config, const char *key, struct error *error);
