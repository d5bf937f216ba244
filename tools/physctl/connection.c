// Things that several commands do with a connection.
#include "tools/physctl/physctl.h"

#include "client/submit.h"
#include "proto/error.h"
#include "proto/formats/scene.h"
#include "server/runtime/snapshot_file.h"
#include "server/world/export/export.h"

#include <fcntl.h>
#include <stdlib.h>

physd_status explained(const physd_connection *c, physd_status status, physd_error *error) {
    if (status != PHYSD_OK)
        *error = *physd_last_error(c);
    return status;
}

physd_status await_order(physd_connection *c, physd_status status, uint32_t timeout_ms,
                         physd_error *error) {
    TRY(explained(c, status, error));
    TRY(explained(c, physd_sync(c, timeout_ms), error));
    return physd_next_refusal(c, error) ? error->status : PHYSD_OK;
}

// ---- An embedded world --------------------------------------------------------------------------

static uint32_t capacity_for(uint32_t needed, uint32_t asked, uint32_t usual) {
    return scene_capacity(needed, asked ? asked : usual);
}

static physd_status build_scene(physd_connection *c, const scene *s, physd_error *error) {
    for (uint32_t i = 0; i < s->count; i++)
        if (await_order(c, client_submit(c, &s->entries[i].order), PHYSD_FOREVER, error))
            return scene_blame(s, i, error);
    return PHYSD_OK;
}

static physd_status add_if_law(void *c, const order *o, physd_error *error) {
    order copy = *o;
    if (o->op != OP_ADD_FIELD && o->op != OP_ADD_LAW)
        return PHYSD_OK;
    return await_order(c, client_submit(c, &copy), PHYSD_FOREVER, error);
}

// A world takes a snapshot only if it has the same laws and fields.
static physd_status restore_into(physd_connection *c, const saved_world *m, const char *path,
                                 physd_error *error) {
    if (export_orders(m, add_if_law, c, error) != PHYSD_OK)
        return error_locate(error, path, 0);
    return explained(c, physd_restore_file(c, path, PHYSD_FOREVER, NULL, 0), error);
}

static physd_status open_snapshot(physd_options options, const char *path, physd_connection **out,
                                  physd_error *error) {
    saved_world *m = NULL;
    TRY(snapshot_load_path(AT_FDCWD, path, &m, error));
    world_config room = world_config_defaults();
    config_make_room(&room, saved_world_describe(m).config);
    uint32_t *const settings[] = {&options.rate_hz,      &options.substeps,   &options.max_bodies,
                                  &options.max_contacts, &options.max_joints, &options.max_shapes,
                                  &options.max_table_mib};
    const uint32_t fitting[] = {room.rate_hz,      room.substeps,   room.max_bodies,
                                room.max_contacts, room.max_joints, room.max_shapes,
                                room.max_table_mib};
    for (size_t i = 0; i < sizeof fitting / sizeof *fitting; i++)
        *settings[i] = *settings[i] ? *settings[i] : fitting[i];
    physd_status status = physd_connect(&options, out, error);
    if (status == PHYSD_OK) {
        status = restore_into(*out, m, path, error);
        if (status != PHYSD_OK)
            physd_close(*out, 0, NULL);
    }
    saved_world_release(m);
    return status;
}

physd_status open_embedded(physd_options options, const char *scene_path, physd_connection **out,
                           physd_error *error) {
    options.place = PHYSD_PLACE_EMBEDDED;
    if (scene_path && path_is_snapshot(scene_path))
        return open_snapshot(options, scene_path, out, error);
    scene s = {0};
    if (scene_path)
        TRY(scene_load(scene_path, &s, error));
    const world_config usual = world_config_defaults();
    options.max_bodies = capacity_for(s.needs.bodies, options.max_bodies, usual.max_bodies);
    options.max_table_mib =
        scene_table_mib(&s, options.max_table_mib ? options.max_table_mib : usual.max_table_mib);
    options.max_joints = capacity_for(s.needs.joints, options.max_joints, usual.max_joints);
    options.max_shapes = capacity_for(s.needs.shapes, options.max_shapes, usual.max_shapes);
    physd_status status = physd_connect(&options, out, error);
    if (status == PHYSD_OK) {
        status = build_scene(*out, &s, error);
        if (status != PHYSD_OK)
            physd_close(*out, 0, NULL);
    }
    scene_free(&s);
    return status;
}

// ---- Poses --------------------------------------------------------------------------------------

static int by_slot(const void *a, const void *b) {
    const physd_pose *p = a, *q = b;
    return (p->body.slot > q->body.slot) - (p->body.slot < q->body.slot);
}

physd_status read_poses(physd_connection *c, bool changed, physd_pose **out, uint32_t *count,
                        physd_error *error) {
    __typeof__(physd_poses) *const read = changed ? physd_changed_poses : physd_poses;
    *out = NULL;
    physd_status status = read(c, NULL, 0, sizeof **out, count);
    if (status == PHYSD_TOO_SMALL) {
        *out = calloc(*count, sizeof **out);
        if (!*out)
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory for %u poses", *count);
        status = read(c, *out, *count, sizeof **out, count);
        qsort(*out, *count, sizeof **out, by_slot);
    }
    if (status != PHYSD_OK)
        free(*out);
    return explained(c, status, error);
}
