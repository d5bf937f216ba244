#include "tests/laws/law_rig.h"

#include "proto/formats/reader.h"
#include "proto/formats/scene.h"
#include "server/world/state.h"

#include <stdarg.h>
#include <stdio.h>

rig rig_open_knowing(const physd_law *const *laws) {
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = 2048;
    config.laws = laws;
    return rig_open_with(config);
}

void rig_accepted(const rig *r, physd_status status) {
    if (status != PHYSD_OK)
        cr_assert_fail("%s", r->error.message);
}

void expect_refusal_at(const rig *r, physd_status got, physd_status wanted, const char *text,
                       const char *file, int line) {
    cr_expect(got == wanted && strstr(r->error.message, text),
              "%s:%d: wanted %s with \"%s\", got %s with \"%s\"", file, line, status_name(wanted),
              text, status_name(got), got == PHYSD_OK ? "" : r->error.message);
}

void rig_load_scene(rig *r, const char *path) {
    scene s;
    rig_accepted(r, scene_load(path, &s, &r->error));
    for (uint32_t i = 0; i < s.count; i++)
        rig_do(r, &s.entries[i].order);
    r->bodies = max_u32(r->bodies, s.needs.bodies);
    r->joints = max_u32(r->joints, s.needs.joints);
    scene_free(&s);
}

// ---- JSON ---------------------------------------------------------------------------------------

__attribute__((format(printf, 1, 0))) static char *spell(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    return text;
}

static physd_status try_document(rig *r, const json_document *document) {
    const char *name = json_member(document->root, "op")->text;
    uint32_t op = 0;
    while (op < OP_END && !(op_describe(op) && strcmp(op_describe(op)->schema.name, name) == 0))
        op++;
    cr_assert_lt(op, OP_END, "there is no op %s", name);
    order o = order_of(op);
    arena room = {0};
    json_reader reader = {.document = document, .memory = &room, .error = &r->error};
    physd_status status = json_read_order(&reader, document->root, (json_extras){.key = "op"}, &o);
    if (status == PHYSD_OK)
        status = rig_try(r, &o, &(world_answer){0});
    arena_free(&room);
    return status;
}

physd_status rig_try_line(rig *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    source line = {.text = spell(format, arguments)};
    va_end(arguments);
    line.size = strlen(line.text);
    json_document document;
    rig_accepted(r, json_parse(&line, &document, &r->error));
    const physd_status status = try_document(r, &document);
    json_free(&document);
    free(line.text);
    return status;
}

physd_status rig_try_law(rig *r, const char *type, const char *settings_format, ...) {
    va_list arguments;
    va_start(arguments, settings_format);
    char *text = spell(settings_format, arguments);
    va_end(arguments);
    const physd_status status = rig_try(r, &(order){.add_law = {OP_ADD_LAW, type, text}}, NULL);
    free(text);
    return status;
}

uint32_t rig_law_count(const rig *r) {
    return r->world->laws.active.laws.count;
}

// ---- Fields -------------------------------------------------------------------------------------

void rig_grid_field(rig *r, uint32_t id, physd_field_mode mode, point origin, double cell,
                    uint32_t nx, uint32_t ny, uint32_t nz) {
    const physd_field_def def = {sizeof def, mode, PHYSD_FIELD_GRID,      0,
                                 origin,     cell, .counts = {nx, ny, nz}};
    rig_do(r, &(order){.add_field = {OP_ADD_FIELD, id, def}});
}

void rig_body_field(rig *r, uint32_t id, physd_field_mode mode) {
    const physd_field_def def = {sizeof def, mode, .layout = PHYSD_FIELD_PER_BODY};
    rig_do(r, &(order){.add_field = {OP_ADD_FIELD, id, def}});
}

void rig_set_sample(rig *r, uint32_t id, uint32_t index, physd_fix value) {
    const physd_fix128 packed = physd_fix_pack(value);
    rig_do(r, &(order){
                  .set_samples = {
                      OP_SET_SAMPLES, id, {&index, 1, sizeof index}, {&packed, 1, sizeof packed}}});
}

void rig_fill_field(rig *r, uint32_t id, physd_fix value) {
    const uint32_t count = rig_field(r, id)->count;
    physd_fix128 *values = malloc(count * sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = physd_fix_pack(value);
    rig_do(r, &(order){.set_field = {OP_SET_FIELD, id, {values, count, sizeof *values}}});
    free(values);
}

const physd_field *rig_field(const rig *r, uint32_t id) {
    const shared_field *f = fields_find(&r->world->laws.active.fields, id);
    if (!f)
        cr_assert_fail("there is no field %u", id);
    return &f->view;
}

// ---- Reads --------------------------------------------------------------------------------------

physd_fix rig_observe_fix(rig *r, uint32_t law, const char *channel) {
    const world_answer answer = rig_do(r, &(order){.ask_observe = {OP_ASK_OBSERVE, law}});
    const physd_observation *all = answer.items;
    for (uint32_t i = 0; i < answer.count; i++)
        if (strcmp(all[i].channel, channel) == 0)
            return physd_fix_unpack(all[i].value);
    cr_assert_fail("law %u has no channel %s", law, channel);
    return 0;
}

double rig_observe(rig *r, uint32_t law, const char *channel) {
    return physd_fix_to_double(rig_observe_fix(r, law, channel));
}

physd_array rig_table(rig *r, uint32_t law, const char *name) {
    participants_publish(&r->world->laws, r->world->unpublished);
    const participant *p = r->world->laws.active.laws.all[law];
    for (law_table *const *t = p->tables; t < p->tables + p->table_count; t++)
        if (strcmp((*t)->row.name, name) == 0)
            return (physd_array){(*t)->public.rows, (*t)->row.count, (*t)->row.stride};
    cr_assert_fail("law %u has no table %s", law, name);
    return (physd_array){0};
}

physd_fault rig_fault(const rig *r) {
    return world_summarize(r->world).fault;
}
