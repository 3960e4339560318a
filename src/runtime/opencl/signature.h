// What OpenCL must know of a kernel and PTX does not say. It travels as comments at the end of the
// PTX, so that a program's binary is one plain text:
//
//   // OpenCL signature 1: NAME X Y Z          the required size of its work-groups, or zeros
//   // SPACE|ACCESS|QUALIFIERS|NAME|TYPE|BASE  one line for each argument
#pragma once

#include "base/alloc.h"
#include "runtime/opencl/abi.h"

#include <stdbool.h>

struct declared_argument {
    enum argument_kind {
        ARGUMENT_VALUE,
        ARGUMENT_BUFFER,
        ARGUMENT_LOCAL,
        ARGUMENT_IMAGE,
        ARGUMENT_SAMPLER,
    } kind;
    cl_uint address_qualifier, access_qualifier;
    cl_bitfield type_qualifiers;
    const char *name, *type;
};

struct signature {
    size_t required_size[3];
    ARRAY(struct declared_argument) arguments;
    char *text; // that the arguments point into; NULL if the PTX has no signature for the kernel
};

// The comments for every kernel in a module of LLVM's text, for the caller to free.
char *signatures_from_llvm(const char *code);

bool has_signatures(const char *ptx);
struct signature signature_find(const char *ptx, const char *kernel);
void signature_free(struct signature *signature);
