// Scenes and port lines as people save them, and the kept scene of each format version.
#include "tests/tools/run.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

TestSuite(files, .timeout = 120, .fini = clean_up);

#define KEPT "tests/tools/version-1/"
#define ASK(line, part) assert_says(session_ask(&port, line).bytes, part)

static text read_text(const char *name) {
    text t = {0};
    FILE *file = fopen(name, "r");
    cr_assert(file && fread(t.bytes, 1, sizeof t.bytes - 1, file) && feof(file), "%s", name);
    fclose(file);
    return t;
}

// The kept scene has every section, and must never be edited.
Test(files, a_scene_of_format_version_1_opens) {
    const session port = session_open("physctl", WORDS("port", "--embedded", KEPT "scene.json"), 0);
    ASK("{'op': 'world'}", "'bodies': 8");
    ASK("{'op': 'body', 'body': 1}", "'layer': '0x8000000000000001'");
    ASK("{'op': 'body', 'body': 0}", "'label': 'ground \xC3\xA9'");
    ASK("{'op': 'joint', 'joint': 0}", "'type': 'hinge', 'a': 0, 'b': 2");
    ASK("{'op': 'has_character', 'body': 7}", "true");
    ASK("{'op': 'read_field', 'field': 2, 'count': 2}", "[0, 1.5]");
    ASK("{'op': 'raycast', 'origin': [20, 9, 0], 'direction': [0, -1, 0]}", "'distance': 8.5");
    ASK("{'op': 'raycast', 'origin': [25.5, 9, 0.25], 'direction': [0, -1, 0]}", "'material': 1");
    ASK("{'op': 'raycast', 'origin': [30, 9, 0], 'direction': [0, -1, 0]}", "'body': 5");
    ASK("{'op': 'links'}", "'link': 0");
    ASK("{'op': 'zones'}", "'exclusive'");
    ASK("{'op': 'step', 'ticks': 60}", "'tick': 60");
    const text ball = session_ask(&port, "{'op': 'body', 'body': 1}"),
               blown = session_ask(&port, "{'op': 'body', 'body': 6}"),
               agent = session_ask(&port, "{'op': 'agent', 'agent': 0}"),
               warmth = session_ask(&port, "{'op': 'read_field', 'field': 3}");
    cr_expect_float_eq(number_in(warmth.bytes, "values", 1), 21.5, 1e-9);
    cr_expect_float_eq(number_in(ball.bytes, "position", 0), 3, 1e-4);
    cr_expect_float_eq(number_in(ball.bytes, "velocity", 1), -10, 1e-3);
    cr_expect_float_eq(number_in(blown.bytes, "velocity", 2), 3, 1e-3); // 12 N s on 4 kg
    cr_expect_float_eq(number_in(agent.bytes, "distance", -1), 15, 0.5);
    cr_assert_eq(session_close(&port).status, 0);
}

// ---- Spellings ----------------------------------------------------------------------------------

typedef enum habit {
    CRLF = 1 << 0,
    COMMENTS = 1 << 1,
    TRAILING_COMMAS = 1 << 2,
    CAPITALS = 1 << 3,
    CAMEL_CASE = 1 << 4,
    QUOTED_VALUES = 1 << 5,
    MARK = 1 << 6,
    UTF16LE = 1 << 7,
    UTF16BE = 1 << 8,
} habit;

// Labels and the names of files are the user's own, so their case counts.
static const char *respell_text(FILE *out, const char *c, habit habits) {
    const int length = (int)strcspn(c + 1, "\"") + 2;
    const bool own = strncmp(c, "\"ground", 7) == 0 || strncmp(c, "\"ramp", 5) == 0;
    for (const char *end = c + length; c < end; c++) {
        const bool hump = !own && habits & CAMEL_CASE && *c == '_';
        c += hump;
        fputc(hump || (!own && habits & CAPITALS) ? toupper((uint8_t)*c) : *c, out);
    }
    return c;
}

static const char *respell_token(FILE *out, const char *c, habit habits) {
    if (*c == '"')
        return respell_text(out, c, habits);
    if (isalnum((uint8_t)*c) || *c == '-') {
        const int length = (int)strcspn(c, ",]}\n");
        fprintf(out, habits & QUOTED_VALUES ? "\"%c%.*s\"" : "%c%.*s",
                habits & CAPITALS ? toupper((uint8_t)*c) : *c, length - 1, c + 1);
        return c + length;
    }
    if (habits & TRAILING_COMMAS && strchr("]}", *c))
        fputc(',', out);
    if (habits & COMMENTS)
        fputs(*c == '\n' ? " // it's \"so, ]" : *c == ' ' ? "" : "/* \"}, // */", out);
    fputs(*c == '\n' && habits & CRLF ? "\r" : "", out);
    fputc(*c, out);
    return c + 1;
}

// The text has no character of more than two bytes, but for its mark.
static path save_as(const char *name, const char *clean, habit habits) {
    char *spelled = NULL;
    FILE *out = open_memstream(&spelled, &(size_t){0});
    while (*clean)
        clean = respell_token(out, clean, habits);
    fclose(out);
    const path file = private_path(name);
    out = fopen(file.text, "w");
    if (habits & MARK)
        fputs(habits & UTF16LE ? "\xFF\xFE" : habits & UTF16BE ? "\xFE\xFF" : "\xEF\xBB\xBF", out);
    const bool wide = habits & (UTF16LE | UTF16BE), big = habits & UTF16BE;
    for (const uint8_t *c = (uint8_t *)spelled; *c; c++) {
        int unit = *c;
        if (wide && unit >= 0xC0)
            unit = (unit & 0x1F) << 6 | (*++c & 0x3F);
        fputc(big ? unit >> 8 : unit, out);
        if (wide)
            fputc(big ? unit : unit >> 8, out);
    }
    fclose(out);
    free(spelled);
    return file;
}

static const habit all_habits[] = {
    CRLF | MARK,
    COMMENTS,
    TRAILING_COMMAS,
    CAPITALS,
    CAMEL_CASE,
    QUOTED_VALUES,
    UTF16LE,
    UTF16BE,
    UTF16BE | MARK,
    UTF16LE | MARK | CRLF | COMMENTS | TRAILING_COMMAS | CAPITALS | CAMEL_CASE | QUOTED_VALUES,
};

static const char lines[] =
    "{\"op\": \"add_body\", \"body\": 9, \"label\": \"ground \xC3\xA9\", \"shape\": 2, "
    "\"position\": [0.5, 2, 0], \"can_sleep\": false}\n"
    "\n"
    "{\"op\": \"add_law\", \"type\": \"drag_medium\", \"mass\": 1.5}\n"
    "{\"op\": \"raycast\", \"origin\": [0.5, 9, 0], \"direction\": [0, -1, 0], \"exclude\": 9}\n"
    "{\"op\": \"step\", \"ticks\": 12}\n"
    "{\"op\": \"body\", \"body\": 9}\n"
    "{\"op\": \"hash\"}\n";

static text run_with(habit habits) {
    const habit of_obj = habits & (CRLF | MARK | UTF16LE | UTF16BE);
    save_as("ramp.obj", read_text(KEPT "ramp.obj").bytes, of_obj);
    const path scene = save_as("scene.json", read_text(KEPT "scene.json").bytes, habits),
               script = save_as("lines", lines, habits);
    const session port =
        session_open("physctl", WORDS("port", "--embedded", scene.text), script.text);
    const outcome end = session_close(&port);
    cr_assert_eq(end.status, 0, "habits %#x: %s", habits, end.errors.bytes);
    return end.output;
}

Test(files, every_spelling_gives_the_answers_and_the_hash_of_the_clean_one) {
    const text clean = run_with(0);
    cr_assert(strstr(clean.bytes, "\"hash\"") && !strstr(clean.bytes, "error"), "%s", clean.bytes);
    for (size_t i = 0; i < sizeof all_habits / sizeof *all_habits; i++) {
        const text other = run_with(all_habits[i]);
        cr_expect_str_eq(other.bytes, clean.bytes, "habits %#x: %s", all_habits[i], other.bytes);
    }
}

Test(files, the_port_answers_up_to_a_broken_character_and_says_how_to_save) {
    const path script = save_as("lines", "{\"op\": \"step\"}\n", UTF16LE | MARK);
    FILE *out = fopen(script.text, "a"); // half of a surrogate pair, and one more line
    cr_assert(out && fwrite("\0\xD8{\0}\0\n\0", 8, 1, out) && !fclose(out));
    const session port = session_open("physctl", WORDS("port", "--embedded"), script.text);
    const outcome end = session_close(&port);
    cr_assert_eq(end.status, 1);
    cr_assert_str_eq(end.output.bytes, "{\"tick\": 1}\n");
    assert_says(end.errors.bytes, "cannot be read as UTF-16; save it as UTF-8");
}

Test(files, an_unknown_key_is_answered_with_the_nearest_known_one_everywhere) {
    static const char *const cases[][2] = {
        {"'gravity'", "'gravty'"},
        {"'max_angular_speed'", "'max_anglar_speed'"},
        {"'restitution'", "'restitusion'"},
        {"'counts'", "'count'"},
        {"'geometry'", "'geomtery'"},
        {"'children'", "'childern'"},
        {"'points'", "'ponits'"},
        {"'file'", "'fiel'"},
        {"'heights'", "'hieghts'"},
        {"'source'", "'sourse'"},
        {"'anchor'", "'ancor'"},
        {"'coefficient'", "'coeficient'"},
        {"'temperature_field'", "'temprature_field'"},
        {"'boundaries'", "'boundarys'"},
        {"'side'", "'sied'"},
        {"'settings'", "'setings'"},
        {"'type': 'drag", "'tpye': 'drag"},
        {"'centerline'", "'centreline'"},
        {"'from'", "'form'"},
        {"'columns'", "'colums'"},
        {"'route'", "'rout'"},
    };
    save_as("ramp.obj", read_text(KEPT "ramp.obj").bytes, 0);
    const text clean = read_text(KEPT "scene.json");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const text right = requote(cases[i][0]);
        const char *at = strstr(clean.bytes, right.bytes);
        char scene[2 * sizeof(text)], wanted[64];
        snprintf(scene, sizeof scene, "%.*s%.32s%.4096s", (int)(at - clean.bytes), clean.bytes,
                 requote(cases[i][1]).bytes, at + strlen(right.bytes));
        snprintf(wanted, sizeof wanted, "did you mean %.*s'?",
                 (int)strcspn(cases[i][0] + 1, "'") + 1, cases[i][0]);
        const path file = write_private_file("scene.json", scene);
        assert_says(physctl(1, WORDS("check", file.text)).errors.bytes, wanted);
    }
}

// ---- Exporting ----------------------------------------------------------------------------------

Test(files, a_scene_exported_after_a_colliders_field_was_removed_loads) {
#define GRID(id) "{'op': 'add_field', 'field': " #id ", 'cell': 1, 'counts': [1, 1, 1]}"
#define SDF(size, fields)                               \
    "{'type': 'sdf', 'spacing': 0.5, 'fields': " fields \
    ", 'source': {'type': 'box', 'size': " size "}"
    session port = session_open("physctl", WORDS("port", "--embedded"), NULL);
    const path saved = private_path("saved");
    char save[600];
    snprintf(save, sizeof save, "{'op': 'snapshot', 'file': '%s'}", saved.text);
    const char *const *script = WORDS(
        GRID(1), GRID(2), GRID(3),
        "{'op': 'add_shape', 'shape': 0, 'geometry': " SDF("[2, 2, 2]", "[1, 2]") "}}",
        "{'op': 'add_body', 'body': 0, 'type': 'static', 'shape': 0}",
        "{'op': 'add_body', 'body': 1, 'type': 'static', 'shape': " SDF("[1, 1, 1]", "[3]") "}}",
        "{'op': 'add_body', 'body': 2, 'type': 'static', 'shape': " SDF(
            "[1, 1, 1]", "[1]") ", 'origin': [9, 9, 9], 'size': [1, 1, 1]}}", // nothing is inside
        "{'op': 'remove_field', 'field': 1}", "{'op': 'remove_field', 'field': 3}",
        "{'op': 'add_field', 'field': 3, 'layout': 'per_body'}");
    for (; *script; script++)
        ASK(*script, "'ok': true");
    ASK(save, "'hash'");
    session_close(&port);

    const text exported = physctl(0, WORDS("export", saved.text)).output;
    assert_says(exported.bytes, "'fields': [2]");
    const path scene = write_private_file("scene.json", exported.bytes);
    port = session_open("physctl", WORDS("port", "--embedded", scene.text), NULL);
    ASK("{'op': 'overlap_sphere', 'center': [0, 0, 0], 'radius': 99}", "'found': [0, 1]");
    ASK("{'op': 'has_body', 'body': 2}", "true");
    cr_assert_eq(session_close(&port).status, 0);
}

// ---- The schema ---------------------------------------------------------------------------------

Test(files, the_kept_schema_is_the_one_that_physctl_writes) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer would poison each law's large reservations a thousand times");
#endif
    const session made = session_open("physctl", WORDS("schema"), NULL);
    FILE *kept = fopen("docs/scene.schema.json", "r");
    cr_assert(kept);
    int next = 0;
    for (uint32_t line = 1; next != EOF; line += next == '\n')
        if ((next = fgetc(made.output)) != fgetc(kept))
            cr_assert_fail("line %u differs; run physctl schema >docs/scene.schema.json", line);
    fclose(kept);
    cr_assert_eq(session_close(&made).status, 0);
}
