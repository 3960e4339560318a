// The HTML page: the files of page/, compiled in, around blocks of JSON. The scripts put data into
// the document only as text, and parse a block only when its view is opened.
#pragma once

#include "stats/buffer.h"

#include <stdbool.h>
#include <stdio.h>

// Whether the file is empty or an earlier report.
bool page_may_replace(FILE *old);

void page_begin(text_buffer *page);
void page_add_data(text_buffer *page, const char *id, const text_buffer *json);
void page_end(text_buffer *page);
