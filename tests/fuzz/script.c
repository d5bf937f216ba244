#include "tests/fuzz/script.h"

#include "proto/formats/reader.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

enum { MAX_ORDERS = 128 };

static const char pyramid[] = "v -1 0 -1\nv -1 0 1\nv 1 0 1\nv 1 0 -1\nv 0.1 1 0.2\n"
                              "f 4 3 2 1\nf 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n";
const bytes plain_obj = {pyramid, sizeof pyramid - 1};

bytes widened(bytes ascii) {
    char16_t *wide = calloc(ascii.size + 1, sizeof *wide);
    REQUIRE(wide, "there is no memory");
    wide[0] = u'\uFEFF';
    for (size_t i = 0; i < ascii.size; i++)
        wide[i + 1] = (uint8_t)ascii.start[i];
    return (bytes){(const char *)wide, (ascii.size + 1) * sizeof *wide};
}

static op_code op_named(const char *name) {
    op_code op = 0;
    while (op < OP_END && !(op_describe(op) && strcmp(op_describe(op)->schema.name, name) == 0))
        op++;
    return op;
}

static bool read_order(char *line, arena *memory, order *out) {
    source text = {.text = line, .size = strlen(line)};
    json_document document;
    physd_error error;
    REQUIRE(json_parse(&text, &document, &error) == PHYSD_OK, "%s: %s", line, error.message);
    const op_code op = op_named(json_member(document.root, "op")->text);
    if (op != OP_END)
        order_init(out, op);
    json_reader r = {.document = &document, .memory = memory, .error = &error};
    if (op != OP_END && op_describe(op)->role != ROLE_SAVED) // whose file is the port's business
        REQUIRE(json_read_order(&r, document.root, (json_extras){.key = "op"}, out) == PHYSD_OK,
                "%s: %s", line, error.message);
    json_free(&document);
    return op != OP_END;
}

static void visit_file(const char *path, void (*visit)(const script *s)) {
    order orders[MAX_ORDERS];
    arena memory = {0};
    script s = {.name = basename(path), .text = file_content(path), .orders = orders};
    char *rest = arena_copy_text(&memory, s.text.start, NULL);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        REQUIRE(s.count < MAX_ORDERS, "%s is too long", path);
        if (read_order(line, &memory, &orders[s.count]) && orders[s.count++].op == OP_SNAPSHOT)
            s.halfway = s.count - 1;
    }
    visit(&s);
    arena_free(&memory);
    free((void *)s.text.start);
}

void each_script(void (*visit)(const script *s)) {
    glob_t found;
    REQUIRE(glob("tests/fuzz/scripts/*.jsonl", 0, NULL, &found) == 0,
            "there are no scripts here; sow from the root of the repository");
    for (size_t i = 0; i < found.gl_pathc; i++)
        visit_file(found.gl_pathv[i], visit);
    globfree(&found);
}
