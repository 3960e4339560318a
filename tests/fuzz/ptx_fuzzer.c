// PTX text, through linking, initialisers and lowering. A form feed starts a second module.
#include "input.h"

#include "base/alloc.h"
#include "base/bits.h"
#include "ptx/ptx.h"

enum { MOST_INITIALISED_BYTES = 1 << 16 };

static int find_service(const char *name) {
    return strcmp(name, "vprintf") == 0 ? 0 : -1;
}

static void initialise_variables(struct ptx_program *program, struct error *error) {
    for (size_t index = 0; index < ptx_variable_count(program); index++)
        ptx_variable(program, index)->address = bit(40) + index * bit(24);
    for (size_t index = 0; index < ptx_variable_count(program); index++) {
        uint64_t bytes = ptx_variable(program, index)->bytes;
        if (bytes > MOST_INITIALISED_BYTES)
            continue;
        void *memory = allocate(bytes, 1);
        explained(ptx_initialise(program, index, memory, error), error);
        free(memory);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error = {0};
    char *text = memcpy(allocate(size + 1, 1), data, size), *second = text;
    strsep(&second, "\f");
    struct ptx_program *program = ptx_open((const char *[]){text, second}, second ? 2 : 1, &error);
    free(text);
    if (!explained(program, &error))
        return 0;
    initialise_variables(program, &error);
    struct ptx_options options = {.optimise = size % 4 != 0,
                                  .shared_margins = size % 3 == 0,
                                  .local_margins = size % 3 == 0,
                                  .find_service = find_service};
    for (size_t index = 0; index < ptx_kernel_count(program); index++) {
        struct kernel *kernel = ptx_lower(program, index, &options, &error);
        if (explained(kernel, &error))
            ptx_free_kernel(kernel);
    }
    ptx_close(program);
    return 0;
}
