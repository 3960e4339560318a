// nvcc: -G
// The same mistakes, in code that is neither optimised nor inlined.
#include "mistakes.cu"
