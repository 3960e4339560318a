#include "stats/buffer.h"

#include "base/bits.h"
#include "config/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const uint64_t powers_of_ten[] = {
#define FOUR_POWERS(first) first, first * 10, first * 100, first * 1000
    FOUR_POWERS(1ULL), FOUR_POWERS(10000ULL), FOUR_POWERS(100000000ULL),
    FOUR_POWERS(1000000000000ULL), FOUR_POWERS(10000000000000000ULL)
#undef FOUR_POWERS
};

// Of a number that is not zero. 1233 / 4096 is the logarithm of 2.
static unsigned count_digits(uint64_t number) {
    unsigned fewest = (highest_bit(number) + 1) * 1233 >> 12;
    return fewest + (number >= powers_of_ten[fewest]);
}

// The last `count` digits.
static char *write_digits(char *to, uint64_t number, unsigned count) {
#define TEN(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
    static const char pairs[] =
        TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");
#undef TEN
    char *next = to + count;
    for (; next - to >= 2; number /= 100)
        memcpy(next -= 2, &pairs[2 * (number % 100)], 2);
    if (next > to)
        *to = (char)('0' + number % 10);
    return to + count;
}

char *write_several_digits(char *to, uint64_t number) {
    return write_digits(to, number, count_digits(number));
}

char *write_real(char *to, double number) {
    if (!isfinite(number))
        return mempcpy(to, "null", 4);
    if (number == 0)
        return mempcpy(to, "0.0", 3);
    enum { MOST_DECIMALS = 24 };
    unsigned decimals = 1;
    double scaled = number * 10;
    for (; scaled < 1e3 && decimals + 4 <= MOST_DECIMALS; decimals += 4)
        scaled *= 1e4;
    for (; scaled < 1e6 && decimals < MOST_DECIMALS; decimals++)
        scaled *= 10;
    uint64_t digits = (uint64_t)llround(scaled);
    for (; decimals > 1 && digits % 10 == 0; decimals--)
        digits /= 10;
    unsigned count = count_digits(digits | 1);
    if (count <= decimals) {
        memcpy(to, "0.000000000000000000000000", 2 + MOST_DECIMALS);
        return write_digits(to + 2 + decimals - count, digits, count);
    }
    to = write_digits(to, digits / powers_of_ten[decimals], count - decimals);
    *to++ = '.';
    return write_digits(to, digits, decimals);
}

static int append_dumped(const char *bytes, size_t count, void *buffer) {
    append_bytes(buffer, bytes, count);
    return 0;
}

void append_quoted(text_buffer *buffer, const char *text) {
    json_t *string = json_string(text);
    if (!string) {
        char *ascii = copy_text(text);
        for (char *letter = ascii; *letter; letter++)
            if (*letter & 0x80)
                *letter = '?';
        string = json_string(ascii);
        free(ascii);
    }
    json_dump_callback(string, append_dumped, buffer, JSON_ENCODE_ANY);
    json_decref(string);
}

void append_format(text_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    locale_t previous = c_locale_enter();
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        fatal("out of memory");
    c_locale_leave(previous);
    va_end(arguments);
    append(buffer, text);
    free(text);
}

struct cell grouped(uint64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct cell cell = {0};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            cell.text[to++] = ',';
        cell.text[to++] = digits[from];
    }
    return cell;
}
