// A program's build options, as arguments for clang.
#pragma once

#include "base/alloc.h"
#include "base/error.h"

typedef ARRAY(char *) text_array; // owns its texts

// Adds an argument for each option that means something to clang. Only OpenCL's own options pass.
// With `is_library`, the linker's do too, and it is set if they ask for one.
bool options_translate(const char *options, text_array *arguments, bool *is_library,
                       struct error *error);
void text_array_free(text_array *texts);
