// Text that is built up in memory. A launch has about a hundred counters, and printf or a JSON
// tree would cost more than simulating a small one. Not terminated; all zeros is the empty one.
#pragma once

#include "base/alloc.h"

#include <stdint.h>
#include <string.h>

typedef ARRAY(char) text_buffer;

static inline void append_bytes(text_buffer *buffer, const char *bytes, size_t count) {
    ARRAY_RESERVE(*buffer, buffer->count + count + 1);
    memcpy(buffer->items + buffer->count, bytes, count);
    buffer->count += count;
}

static inline void append(text_buffer *buffer, const char *text) {
    append_bytes(buffer, text, strlen(text));
}

// For text that is written in place: room for `count` more bytes, and then where the text ends.
static inline char *begin_writing(text_buffer *buffer, size_t count) {
    ARRAY_RESERVE(*buffer, buffer->count + count + 1);
    return buffer->items + buffer->count;
}

static inline void end_writing(text_buffer *buffer, const char *end) {
    buffer->count = (size_t)(end - buffer->items);
}

// Each needs room for NUMBER_BYTES, and returns the end of the number.
enum { NUMBER_BYTES = 32 };
char *write_several_digits(char *to, uint64_t number);
// For numbers that are not negative: at least seven significant digits, or null for a NaN.
char *write_real(char *to, double number);

static inline char *write_unsigned(char *to, uint64_t number) {
    if (number >= 10)
        return write_several_digits(to, number);
    *to = (char)('0' + number);
    return to + 1;
}

static inline void append_unsigned(text_buffer *buffer, uint64_t number) {
    end_writing(buffer, write_unsigned(begin_writing(buffer, NUMBER_BYTES), number));
}

static inline void append_real(text_buffer *buffer, double number) {
    end_writing(buffer, write_real(begin_writing(buffer, NUMBER_BYTES), number));
}

// As a JSON string. Bytes that are not UTF-8 become '?'.
void append_quoted(text_buffer *buffer, const char *text);
void append_format(text_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// A number as people read it in a table.
struct cell {
    char text[32];
};

struct cell grouped(uint64_t number); // 1,234,567
