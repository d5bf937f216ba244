#include "tests/import/level.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

imported level_open(const char *name, const char *const *flags) {
    path model;
    snprintf(model.text, sizeof model.text, "%s%s", strchr(name, '/') ? "" : "tests/import/models/",
             name);
    const path scene = private_path("level.json");
    const char *words[12] = {"import", model.text, "--output", scene.text};
    for (int i = 0; flags[i]; i++)
        words[4 + i] = flags[i];
    imported l = {.notes = physctl(0, words).errors};
    l.port = session_open("physctl", WORDS("port", "--embedded", scene.text, "--max-bodies", "64"),
                          NULL);
    return l;
}

void level_close(const imported *l) {
    cr_assert_eq(session_close(&l->port).status, 0);
}

void level_step(const imported *l, int ticks) {
    char line[64];
    snprintf(line, sizeof line, "{'op': 'step', 'ticks': %d}", ticks);
    assert_says(session_ask(&l->port, line).bytes, "'tick'");
}

text level_body(const imported *l, int body) {
    char line[64];
    snprintf(line, sizeof line, "{'op': 'body', 'body': %d}", body);
    return session_ask(&l->port, line);
}

text level_ray(const imported *l, double x, double z) {
    char line[128];
    snprintf(line, sizeof line,
             "{'op': 'raycast', 'origin': [%g, 20, %g], 'direction': [0, -1, 0]}", x, z);
    return session_ask(&l->port, line);
}

double level_height(const imported *l, double x, double z) {
    const text answer = level_ray(l, x, z);
    const char *hit = strstr(answer.bytes, "\"distance\":");
    cr_assert(hit, "nothing is at x = %g", x);
    return 20 - strtod(strchr(hit, ':') + 1, NULL);
}
