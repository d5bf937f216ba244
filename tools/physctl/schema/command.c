// physctl schema: the outline of a scene, from its table of sections.
#include "tools/physctl/schema/schema.h"

#include "proto/error.h"
#include "proto/formats/scene.h"
#include "server/laws/builtin.h"
#include "server/participant/catalogue.h"
#include "tools/physctl/physctl.h"

#include <malloc.h>

static void write_section(json_writer *w, scene_key key) {
    const schema *s = key.op ? &op_describe(key.op)->schema : NULL;
    json_begin_tall_object(w, key.name);
    if (key.is_list) {
        json_write_text(w, "type", "array");
        json_begin_tall_object(w, "items");
    }
    if (!s)
        schema_write_orders(w, scene_named_ops);
    else if (key.op == OP_ADD_LAW)
        schema_write_reference(w, "", "law");
    else if (!key.is_list && s->field_count == 1)
        schema_write_value(w, s->fields);
    else
        schema_write_struct(w, s, key.gives_slots);
    if (key.is_list)
        json_end_object(w);
    json_end_object(w);
}

static void write_outline(json_writer *w) {
    json_write_text(w, "type", "object");
    json_begin_tall_object(w, "properties");
    json_begin_object(w, "$schema");
    json_write_text(w, "type", "string");
    json_end_object(w);
    json_begin_object(w, "version");
    schema_write_value(w, &(field){.kind = FIELD_U32, .min = 1, .max = SCENE_VERSION});
    json_end_object(w);
    scene_key key;
    for (uint32_t i = 0; scene_key_at(i, &key); i++)
        write_section(w, key);
    json_end_object(w);
    json_write_bool(w, "additionalProperties", false);
}

physd_status command_schema(const invocation *call, physd_error *error) {
    const physd_law *laws[CATALOGUE_SIZE + 1] = {0};
    static catalogue known;
    TRY(catalogue_add(&known, builtin_laws, error));
    TRY(catalogue_add(&known, call->options.laws, error));
    for (uint32_t i = 0; i < known.count; i++)
        laws[i] = &known.kinds[i];

        // Laws reserve much and touch little. Left to itself, glibc would clear it all in each
        // survey.
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
#endif

    json_writer w = {.stream = stdout};
    json_begin_tall_object(&w, NULL);
    json_write_text(&w, "$schema", "http://json-schema.org/draft-07/schema#");
    json_write_text(&w, "title", "A physd scene");
    json_write_text(&w, "$comment", "Written by physctl schema.");
    write_outline(&w);
    json_begin_tall_object(&w, "definitions");
    schema_write_definitions(&w);
    TRY(schema_write_laws(&w, laws, error));
    json_end_object(&w);
    json_end_object(&w);
    return PHYSD_OK;
}
