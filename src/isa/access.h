// Modes and flags of the ops in ops_memory.def, and the layout of generic addresses.
#pragma once

#include <stdint.h>

enum memory_space {
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONSTANT, // global addresses, read through the constant cache
    SPACE_PARAMETER,
    SPACE_GENERIC,
};

// A generic address with one of these high words lies in that space, at the offset in its low word.
// Any other is global. No host pointer has such a high word.
enum window {
    WINDOW_SHARED = 0x01000000,
    WINDOW_LOCAL = 0x02000000,
    WINDOW_PARAMETER = 0x03000000,
    WINDOW_CODE = 0x04000000, // function addresses: good for calls, not for accesses
};

enum access_flag {
    ACCESS_SIGNED = 1 << 0,
    // Volatile, relaxed, acquire or release: another thread may be polled or signalled through it.
    ACCESS_STRONG = 1 << 1,
    // Goes to the L2 (volatile, GPU or system scope, .cg and .cv); for a fence, waits for it.
    ACCESS_WIDE_SCOPE = 1 << 2,
    ACCESS_ACQUIRE = 1 << 3, // a front end expresses release as a FENCE before the access
    ACCESS_READ_ONLY = 1 << 4,
    ACCESS_SYSTEM_SCOPE = 1 << 5, // beside ACCESS_WIDE_SCOPE; it only makes a fence slower
};

enum bulk_direction { BULK_TO_SHARED, BULK_TO_GLOBAL };
enum { BULK_ALIGNMENT = 16 };

enum atomic_op {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_SWAP,
};

// The type of one element. An access wider than its type is a vector of them, each atomic alone.
enum atomic_type {
    ATOMIC_U16,
    ATOMIC_U32,
    ATOMIC_S32,
    ATOMIC_U64,
    ATOMIC_S64,
    ATOMIC_B128,
    ATOMIC_F16,
    ATOMIC_BF16,
    ATOMIC_F32,
    ATOMIC_F64,
};

// Updates the `bytes` at `value` in place. `swap` is the second operand of a compare-and-swap.
// `space` is global or shared: their floating-point adds treat subnormals differently.
void atomic_update(enum atomic_op op, enum atomic_type type, enum memory_space space,
                   unsigned bytes, void *value, const void *data, const void *swap);
