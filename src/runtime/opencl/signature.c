#include "runtime/opencl/signature.h"

#include "base/bits.h"

#include <stdio.h>

#define HEADING "\n// OpenCL signature 1: "

enum field {
    FIELD_SPACE,
    FIELD_ACCESS,
    FIELD_QUALIFIERS,
    FIELD_NAME,
    FIELD_TYPE,
    FIELD_BASE,
    FIELDS
};

// The inside of the list that a function's line refers to by `tag`, or an empty one.
static const char *find_list(const char *line, const char *tag) {
    const char *mention = memmem(line, strcspn(line, "\n"), tag, strlen(tag));
    if (!mention)
        return "}";
    char *start = format_text("\n!%ld = !{", strtol(mention + strlen(tag), NULL, 10));
    const char *list = strstr(line, start);
    list = list ? list + strlen(start) : "}";
    free(start);
    return list;
}

// Copies one item, which is `i32 5` or `!"text"`, and returns what follows it.
static const char *copy_item(const char *list, FILE *out) {
    bool is_text = *list == '!';
    if (*list == '}')
        return list;
    list += strlen(is_text ? "!\"" : "i32 ");
    size_t length = strcspn(list, is_text ? "\"" : ",}");
    fwrite(list, 1, length, out);
    return list + length + strspn(list + length, "\", ");
}

static void describe_kernel(const char *line, FILE *out) {
    static const char *const tags[FIELDS] = {
        "!kernel_arg_addr_space !", "!kernel_arg_access_qual !", "!kernel_arg_type_qual !",
        "!kernel_arg_name !",       "!kernel_arg_type !",        "!kernel_arg_base_type !"};
    const char *name = strchrnul(line, '@'), *lists[FIELDS];
    fprintf(out, HEADING "%.*s", (int)strcspn(name + 1, "("), name + 1);
    const char *size = find_list(line, "!reqd_work_group_size !");
    for (unsigned axis = 0; axis < 3; axis++) {
        fputs(*size == '}' ? " 0" : " ", out);
        size = copy_item(size, out);
    }
    for (unsigned field = 0; field < FIELDS; field++)
        lists[field] = find_list(line, tags[field]);
    while (*lists[FIELD_SPACE] != '}') {
        for (unsigned field = 0; field < FIELDS; field++) {
            fputs(field ? "|" : "\n// ", out);
            lists[field] = copy_item(lists[field], out);
        }
    }
    fputs("\n", out);
}

char *signatures_from_llvm(const char *code) {
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return copy_text("");
    for (const char *line = code; (line = strstr(line, "\ndefine ")); line++)
        if (memmem(line + 1, strcspn(line + 1, "\n"), "!kernel_arg_addr_space", 22))
            describe_kernel(line + 1, out);
    fclose(out);
    return text;
}

static struct declared_argument parse_argument(char *line) {
    // By the numbers that the metadata gives them on every target.
    static const struct {
        enum argument_kind kind;
        cl_uint qualifier;
    } spaces[] = {{ARGUMENT_VALUE, CL_KERNEL_ARG_ADDRESS_PRIVATE},
                  {ARGUMENT_BUFFER, CL_KERNEL_ARG_ADDRESS_GLOBAL},
                  {ARGUMENT_BUFFER, CL_KERNEL_ARG_ADDRESS_CONSTANT},
                  {ARGUMENT_LOCAL, CL_KERNEL_ARG_ADDRESS_LOCAL}};
    const char *fields[FIELDS];
    for (unsigned field = 0; field < FIELDS; field++)
        fields[field] = line ? strsep(&line, "|") : "";
    size_t space = strtoul(fields[FIELD_SPACE] + strspn(fields[FIELD_SPACE], "/"), NULL, 10) %
                   COUNT_OF(spaces);
    const char *qualifiers = fields[FIELD_QUALIFIERS];
    struct declared_argument argument = {
        spaces[space].kind,
        spaces[space].qualifier,
        CL_KERNEL_ARG_ACCESS_NONE,
        (strstr(qualifiers, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
            (strstr(qualifiers, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
            (strstr(qualifiers, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0),
        fields[FIELD_NAME],
        fields[FIELD_TYPE]};
    if (strcmp(fields[FIELD_ACCESS], "none") != 0) {
        argument.kind = ARGUMENT_IMAGE;
        argument.access_qualifier = strcmp(fields[FIELD_ACCESS], "write_only")
                                        ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                        : CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    } else if (!strcmp(fields[FIELD_BASE], "sampler_t")) {
        argument.kind = ARGUMENT_SAMPLER;
    }
    return argument;
}

bool has_signatures(const char *ptx) {
    return strstr(ptx, HEADING);
}

struct signature signature_find(const char *ptx, const char *kernel) {
    struct signature signature = {0};
    char *heading = format_text(HEADING "%s ", kernel);
    const char *start = strstr(ptx, heading);
    if (start) {
        start += strlen(heading);
        const char *end = strstr(start, "\n\n");
        char *rest = signature.text = format_text("%.*s", end ? (int)(end - start) : -1, start);
        char *sizes = strsep(&rest, "\n");
        for (unsigned axis = 0; axis < 3; axis++)
            signature.required_size[axis] = strtoul(sizes, &sizes, 10);
        while (rest && !strncmp(rest, "// ", 3))
            ARRAY_PUSH(signature.arguments, parse_argument(strsep(&rest, "\n")));
    }
    free(heading);
    return signature;
}

void signature_free(struct signature *signature) {
    ARRAY_FREE(signature->arguments);
    free(signature->text);
    *signature = (struct signature){0};
}
