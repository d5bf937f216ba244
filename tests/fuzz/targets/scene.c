// Scene files: the daemon starts from one, and runs it for a moment.
#include "proto/formats/order_writer.h"
#include "tests/fuzz/fence.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/watch.h"

#include <stdlib.h>
#include <string.h>

#define SCENE_NAME "scene.json"

static physd_error try_scene(bytes text) {
    watch_for_snapshots();
    file_write(SCENE_NAME, text);
    file_write(OBJ_NAME, plain_obj);
    flags f = tiny_flags();
    f.scene = SCENE_NAME;
    stage s;
    if (stage_open(&s, &f, false)) {
        actor a;
        actor_enter(&a, &s, CLIENT_DRIVER);
        actor_give(&a, &s, &(order){.step = {OP_STEP, 2}});
        stage_prove(&s);
    }
    stage_close(&s);
    return s.refusal;
}

static void run(bytes input) {
    try_scene(input);
}

// ---- Seeds --------------------------------------------------------------------------------------

static void plant(const char *name, bytes text) {
    fence_enter();
    watch_begin();
    const physd_error refusal = try_scene(text);
    fence_leave();
    REQUIRE(refusal.status == PHYSD_OK, "%s: %s", name, refusal.message);
    seed_write(name, text);
}

// An entry a line, so that a mutation can move it whole.
static void write_list(FILE *stream, scene_key key, const script *s) {
    uint32_t count = 0;
    for (const order *o = s->orders; o < s->orders + s->halfway; o++) {
        if (o->op != key.op)
            continue;
        if (count++ == 0)
            fprintf(stream, "\"%s\":[\n", key.name);
        char *line = NULL;
        size_t size = 0;
        json_writer w = {.stream = open_memstream(&line, &size)};
        json_begin_object(&w, NULL);
        json_write_order(&w, o);
        json_end_object(&w);
        fclose(w.stream);
        fprintf(stream, "%.*s,\n", (int)strcspn(line, "\n"), line);
        free(line);
    }
    if (count)
        fputs("],\n", stream);
}

static void sow_script(const script *s) {
    buffer seed = {0};
    FILE *stream = open_memstream(&seed.bytes, &seed.size);
    fputs("{\n", stream);
    scene_key key;
    for (uint32_t i = 0; scene_key_at(i, &key); i++)
        if (key.is_list)
            write_list(stream, key, s);
    fputs("\"version\":1}\n", stream);
    fclose(stream);
    plant(s->name, bytes_of(&seed));
    buffer_release(&seed);
}

static void sow(void) {
    each_script(sow_script);
    static const char text[] =
        "\xEF\xBB\xBF{ // all that the scripts lack\r\n"
        "\"gravity\":[0.5,-9,1e-1], /* m/s\\u00b2 */\n"
        "\"bounds\":{\"min\":[-9,-9,-9],\"max\":[9,9,9]},\n"
        "\"speed_caps\":{\"max_speed\":50,\"max_angular_speed\":9},\n"
        "\"fields\":[{\"field\":1,\"layout\":\"per_body\",\"values\":[1.5,"
        "\"0x00000000000000018000000000000000\"]}],\n"
        "\"bodies\":[\n"
        "{\"type\":\"static\",\"shape\":{\"type\":\"mesh\",\"file\":\"" OBJ_NAME "\"}},\n"
        "{\"shape\":{\"type\":\"hull\",\"file\":\"" OBJ_NAME "\"},\"position\":[0.1,0.9,0.1],"
        "\"label\":\"\\u00e9\\n\",\"mask\":\"0xff\",\"user\":\"7\"},\n"
        "{\"type\":\"static\",\"shape\":{\"type\":\"sdf\",\"spacing\":1,"
        "\"distances\":[[[-1,-1],[1,1]],[[-1,-1],[1,0.5]]]}},\n"
        "]}\n";
    plant("rest", (bytes){text, sizeof text - 1});
    const bytes wide = widened((bytes){text + 3, sizeof text - 4});
    plant("wide", wide);
    free((void *)wide.start);
}

const fuzz_target target = {run, sow, .is_text = true};
