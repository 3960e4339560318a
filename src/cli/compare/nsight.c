// Nsight Compute's CSV. The details page has a row for each metric of each launch; the raw page has
// a row of units, then a row for each launch. The profiler's messages and the program's own output
// lie around the table.
#include "cli/compare/cells.h"
#include "cli/compare/reference.h"
#include "stats/table.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

enum column { ID, KERNEL, GRID, BLOCK, METRIC, UNIT, VALUE, COLUMN_COUNT };
static const char *const headings[COLUMN_COUNT] = {
    "ID", "Kernel Name", "Grid Size", "Block Size", "Metric Name", "Metric Unit", "Metric Value"};

// The details page of a section gives labels in place of names.
static const char *const labels[][2] = {{"Elapsed Cycles", "gpc__cycles_elapsed.max"},
                                        {"Executed Instructions", "smsp__inst_executed.sum"}};

#define ABSENT SIZE_MAX

struct raw_column {
    size_t column, counter;
    double scale; // 0 until the row of units
};

// A value waits for the end of the file, since any later one may be the first to show the locale.
struct reading {
    uint64_t launch_id;
    size_t counter, line;
    double scale;
    char *text;
};

struct table {
    struct reference *reference;
    size_t line;
    char separator; // 0 until the heading row
    size_t columns[COLUMN_COUNT], least_cells;
    ARRAY(struct raw_column) raw_columns;
    ARRAY(struct reading) readings;
    cell_list cells;
    char decimal_mark; // 0 until a number shows it
};

static size_t counter_named(const char *name) {
    for (size_t index = 0; index < COUNT_OF(labels); index++)
        name = strcasecmp(name, labels[index][0]) == 0 ? labels[index][1] : name;
    for (size_t row = 0; *name && row < counter_row_count; row++)
        if (strcasecmp(name, counter_rows[row].nsight) == 0)
            return row;
    return ABSENT;
}

static const char *cell_at(const struct table *table, size_t column) {
    return column < table->cells.count ? table->cells.items[column] : "";
}

static const char *cell(const struct table *table, enum column column) {
    return cell_at(table, table->columns[column]);
}

static size_t find_heading(const struct table *table, enum column column) {
    for (size_t index = 0; index < table->cells.count; index++)
        if (strcasecmp(table->cells.items[index], headings[column]) == 0)
            return index;
    return ABSENT;
}

static void adopt_headings(struct table *table) {
    table->least_cells = table->raw_columns.count = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        table->columns[column] = find_heading(table, column);
        if (table->columns[column] != ABSENT)
            table->least_cells = MAX(table->least_cells, table->columns[column] + 1);
    }
    for (size_t column = 0; column < table->cells.count; column++) {
        size_t counter = counter_named(table->cells.items[column]);
        if (counter == ABSENT)
            continue;
        ARRAY_PUSH(table->raw_columns, (struct raw_column){column, counter, 0});
        table->least_cells = MAX(table->least_cells, column + 1);
    }
}

static bool try_headings(struct table *table, const char *line) {
    if (!strcasestr(line, "Kernel"))
        return false;
    bool found = false;
    for (const char *separator = ",;\t|"; *separator && !found; separator++) {
        char *copy = copy_text(line);
        split_cells(copy, *separator, &table->cells);
        found = find_heading(table, ID) != ABSENT && find_heading(table, KERNEL) != ABSENT;
        if (found) {
            table->separator = *separator;
            adopt_headings(table);
        }
        free(copy);
    }
    return found;
}

static bool read_unit(const char *unit, size_t counter, double *scale, struct error *error) {
    *scale = unit_scale(unit);
    return *scale != 0 || fail(error, "%s has the unknown unit '%s'; give ncu --print-units base",
                               counter_rows[counter].nsight, unit);
}

// A blank row is none of it, but a real one may have no unit for any counter that we read.
static bool read_units_row(struct table *table, struct error *error) {
    bool blank = true;
    ARRAY_FOR_EACH (text, table->cells)
        blank = blank && !**text;
    if (blank || table->cells.count < table->least_cells)
        return true;
    ARRAY_FOR_EACH (raw, table->raw_columns)
        if (raw->scale == 0 &&
            !read_unit(cell_at(table, raw->column), raw->counter, &raw->scale, error))
            return false;
    return true;
}

static void note_locale(struct table *table, const char *text) {
    if (!table->decimal_mark)
        table->decimal_mark = decimal_mark_of(text);
}

static void add_reading(struct table *table, uint64_t id, size_t counter, double scale,
                        const char *text) {
    if (!*text || strcasestr(text, "n/a") || strcasecmp(text, "nan") == 0)
        return;
    note_locale(table, text);
    ARRAY_PUSH(table->readings, (struct reading){id, counter, table->line, scale, copy_text(text)});
}

static void read_dimensions(const char *text, uint32_t size[3]) {
    for (int axis = 0; axis < 3; axis++) {
        char *rest;
        size[axis] = (uint32_t)strtoul(text + strcspn(text, "0123456789"), &rest, 10);
        text = rest;
    }
    if (!size[2])
        size[0] = size[1] = 0;
}

static bool read_launch_row(struct table *table, uint64_t id, struct error *error) {
    if (table->cells.count < table->least_cells)
        return fail(error, "this row has %zu cells where %zu are needed; was the file cut short?",
                    table->cells.count, table->least_cells);
    struct reference_launch *launch = reference_launch(table->reference, id, cell(table, KERNEL));
    if (!*launch->function)
        return fail(error, "launch %s has no kernel name", cell(table, ID));
    if (!strstr(cell(table, KERNEL), launch->function))
        return fail(error, "launch %s is not named as on its other rows; give one run's profile",
                    cell(table, ID));
    read_dimensions(cell(table, GRID), launch->grid);
    read_dimensions(cell(table, BLOCK), launch->block);
    ARRAY_FOR_EACH (raw, table->raw_columns) {
        if (raw->scale == 0)
            return fail(error, "the row of units under the headings is missing; keep it");
        add_reading(table, id, raw->counter, raw->scale, cell_at(table, raw->column));
    }
    note_locale(table, cell(table, VALUE));
    size_t counter = counter_named(cell(table, METRIC));
    if (counter == ABSENT)
        return true;
    if (table->columns[UNIT] == ABSENT || table->columns[VALUE] == ABSENT)
        return fail(error, "the columns '%s' and '%s' are needed", headings[UNIT], headings[VALUE]);
    double scale;
    if (!read_unit(cell(table, UNIT), counter, &scale, error))
        return false;
    add_reading(table, id, counter, scale, cell(table, VALUE));
    return true;
}

static bool read_line(struct table *table, char *line, struct error *error) {
    if (strncmp(line, "==", 2) == 0 || try_headings(table, line) || !table->separator)
        return true;
    bool quoted = *line == '"';
    split_cells(line, table->separator, &table->cells);
    if (!*cell(table, ID))
        return read_units_row(table, error);
    double id;
    bool is_launch = (quoted || table->cells.count >= MAX(table->columns[KERNEL], 2)) &&
                     parse_cell_number(cell(table, ID), table->separator == ';' ? ',' : '.', &id);
    return !is_launch || id >= 0x1p63 || read_launch_row(table, (uint64_t)id, error);
}

static bool read_lines(FILE *file, struct table *table, struct error *error) {
    char *text = NULL;
    bool read = true;
    for (size_t capacity = 0; read && getline(&text, &capacity, file) > 0;)
        for (char *line = text, *next; read && *line; line = next) {
            char *end = line + strcspn(line, "\r\n");
            next = end + strspn(end, "\r\n");
            *end = '\0';
            table->line++;
            read = read_line(table, line, error);
        }
    free(text);
    return read && (!ferror(file) || fail(error, "%s", strerror(errno)));
}

static bool settle(const struct table *table, const struct reading *reading, struct error *error) {
    const char *name = counter_rows[reading->counter].nsight, *mark = strpbrk(reading->text, ".,");
    if (mark && !table->decimal_mark && reading->scale != 1)
        return fail(error, "'%s' could have thousands or decimals; give ncu --print-units base",
                    reading->text);
    // Counts are whole, so with nothing else to go by a mark is between thousands.
    char decimal_mark = table->decimal_mark    ? table->decimal_mark
                        : mark && *mark == '.' ? ','
                                               : '.';
    // ncu never prints three decimals, so a spreadsheet in another locale has been at this file.
    bool mixed =
        reading->scale == 1 && mark && *mark == decimal_mark && !decimal_mark_of(reading->text);
    double number;
    if (mixed || !parse_cell_number(reading->text, decimal_mark, &number) ||
        number * reading->scale >= 0x1p63)
        return fail(error, "%s is '%s', which is not a count written like the file's others", name,
                    reading->text);
    number *= reading->scale;
    uint64_t *value =
        &reference_launch(table->reference, reading->launch_id, "")->values[reading->counter];
    // A label and a name may give one value twice, rounded differently.
    if (*value != NOT_MEASURED && fabs((double)*value - number) > 0.01 * number)
        return fail(error, "launch %llu has two values of %s; give one run's profile",
                    (unsigned long long)reading->launch_id, name);
    *value = (uint64_t)llround(number);
    return true;
}

bool nsight_read(FILE *file, const char *path, struct reference *reference, struct error *error) {
    struct table table = {.reference = reference};
    bool read = read_lines(file, &table, error);
    ARRAY_FOR_EACH (reading, table.readings) {
        if (read && !(read = settle(&table, reading, error)))
            table.line = reading->line;
        free(reading->text);
    }
    if (!read)
        fail_within(error, "%s:%zu", path, table.line);
    else if (!table.separator)
        read = fail(error,
                    "%s is neither statistics nor a table with the headings 'ID' and 'Kernel "
                    "Name'; give what `ncu --csv` prints (for a report: `ncu --csv --import FILE`)",
                    path);
    else if (!table.readings.count)
        read = fail(error,
                    "%s has no value of any counter of ours; profile with `ncu --csv --metrics "
                    "$(warpmill compare --metrics)`",
                    path);
    ARRAY_FREE(table.readings);
    ARRAY_FREE(table.raw_columns);
    ARRAY_FREE(table.cells);
    return read;
}
