#include "cli/report/page.h"

#define PART(file) ".incbin \"src/cli/report/page/" file "\"\n"
#define EMBED(name, parts) \
    extern const char name[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection")

EMBED(page_style, PART("style.css"));
// clang-format off
EMBED(page_script, PART("document.js") PART("figure.js") PART("bars.js") PART("roofline.js")
                   PART("time.js") PART("run.js") PART("study.js") PART("main.js"));
// clang-format on

static const char opening[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
    "<title>Warpmill report</title>\n";

bool page_may_replace(FILE *old) {
    char start[sizeof opening] = "";
    size_t length = fread(start, 1, sizeof start - 1, old);
    return length ? strcmp(start, opening) == 0 : feof(old);
}

void page_begin(text_buffer *page) {
    append(page, opening);
    append(page, "<style>\n");
    append(page, page_style);
    append(page, "</style>\n<main><noscript>This report needs JavaScript.</noscript></main>\n");
}

void page_add_data(text_buffer *page, const char *id, const text_buffer *json) {
    append_format(page, "<script type=\"application/json\" id=\"%s\">", id);
    // Only a '<' can end the element, and JSON has those only inside strings.
    ARRAY_FOR_EACH (letter, *json) {
        if (*letter == '<')
            append(page, "\\u003c");
        else
            ARRAY_PUSH(*page, *letter);
    }
    append(page, "</script>\n");
}

void page_end(text_buffer *page) {
    append(page, "<script>\n'use strict';\n");
    append(page, page_script);
    append(page, "</script>\n</html>\n");
}
