#include "runtime/services.h"

#include "core/endless_wait.h"

#include <string.h>

enum {
#define SERVICE(name, function) NUMBER_OF_##name,
#include "runtime/services.def"
#undef SERVICE
};
_Static_assert((int)NUMBER_OF___assertfail == FAILED_ASSERT_SERVICE, "the SM knows it by number");

static const struct service {
    const char *name;
    void (*answer)(struct context *context, struct service_call *call);
} services[] = {
#define SERVICE(name, function) {#name, function},
#include "runtime/services.def"
#undef SERVICE
};

static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

int service_find(const char *name) {
    const char *stem = after_prefix(name, "__cudaCDP2");
    for (size_t index = 0; index < COUNT_OF(services); index++) {
        const char *wanted =
            stem ? after_prefix(services[index].name, "cuda") : services[index].name;
        const char *rest = wanted ? after_prefix(stem ? stem : name, wanted) : NULL;
        if (rest && (!*rest || !strcmp(rest, "_ptsz")))
            return (int)index;
    }
    return -1;
}

void service_answer(void *context, struct service_call *call) {
    services[call->service].answer(context, call);
}

bool service_launches_from(const struct kernel *kernel) {
    for (const struct uop *op = kernel->code; op < kernel->code + kernel->op_count; op++)
        if (op->opcode == UOP_SERVICE && after_prefix(services[op->target].name, "cuda"))
            return true;
    return false;
}
