#include "client/scenes/scene_file.h"

#include "client/scenes/placement.h"
#include "proto/base/float_mode.h"
#include "proto/codec/wire.h"
#include "proto/definitions.h"
#include "proto/error.h"
#include "shm/ring.h"

#include <stdlib.h>

// ---- Shapes -------------------------------------------------------------------------------------

static void note_materials(physd_scene *s, const physd_shape_def *def) {
    s->uses_material[def->material] = true;
    for (uint32_t i = 0; i < def->materials.count; i++)
        s->uses_material[*(const uint32_t *)array_item(&def->materials, i)] = true;
    for (uint32_t i = 0; i < def->children.count; i++)
        note_materials(s, ((const physd_child *)array_item(&def->children, i))->shape);
    if (def->source)
        note_materials(s, def->source);
}

static size_t record_size(const order *o) {
    return order_encode(o, &(uint64_t){0}, 0);
}

// Whether, as a shared shape, it would be built with no later order waiting for it.
static bool is_upload(const physd_shape_def *def) {
    return !shape_def_names_shared(def) &&
           record_size(&(order){.add_shape = {OP_ADD_SHAPE, .geometry = def}}) > SMALL_RECORD_BYTES;
}

// Moves the entry's shape to the uploads, and has the entry name it by a slot that no file has.
static physd_status share_upload(physd_scene *s, scene_entry *e, scene_entry *uploads,
                                 physd_error *error) {
    const physd_shape_def **written = placement_shape(&e->order);
    physd_shape_def *shared = arena_take(&s->contents.memory, 1, sizeof *shared, error);
    if (!shared)
        return PHYSD_NO_MEMORY;
    *shared = physd_shared(physd_shape_slot(LIMIT_SLOTS + s->upload_count));
    scene_entry *upload = &uploads[s->upload_count++];
    *upload = *e;
    upload->order = (order){.add_shape = {OP_ADD_SHAPE, shared->shape, *written}};
    *written = shared;
    return PHYSD_OK;
}

// ---- Arranging ----------------------------------------------------------------------------------

static physd_status check_entries(physd_scene *s, uint32_t *shape_count, physd_error *error) {
    for (uint32_t i = 0; i < s->contents.count; i++) {
        scene_entry *e = &s->contents.entries[i];
        const physd_shape_def **shape = placement_shape(&e->order);
        if (!scene_key_for(e->order.op).is_list) {
            s->ignored[s->ignored_count++] = e->key;
        } else if (!placement_takes(e->order.op)) {
            error_set(error, PHYSD_UNSUPPORTED,
                      "laws, fields and traffic cannot be loaded into a running world; give them "
                      "as orders, or in the scene that it starts with");
            return scene_blame(&s->contents, i, error);
        } else if (shape && *shape) {
            note_materials(s, *shape);
            *shape_count += e->order.op == OP_ADD_SHAPE || is_upload(*shape);
        }
    }
    return PHYSD_OK;
}

// Copies the large shapes to the start of `all`, and leaves in the scene what its group has.
static physd_status take_out_uploads(physd_scene *s, scene_entry *all, physd_error *error) {
    scene *contents = &s->contents;
    uint32_t kept = 0;
    for (scene_entry *e = contents->entries; e < contents->entries + contents->count; e++) {
        const physd_shape_def **shape = placement_shape(&e->order);
        const bool uploads = shape && *shape && is_upload(*shape);
        if (uploads && e->order.op == OP_ADD_SHAPE) {
            all[s->upload_count++] = *e;
            continue;
        }
        if (uploads)
            TRY(share_upload(s, e, all, error));
        if (scene_key_for(e->order.op).is_list && e->order.op != OP_REMOVE_SHAPE)
            contents->entries[kept++] = *e;
    }
    contents->count = kept;
    return PHYSD_OK;
}

static void count_entries(physd_scene *s) {
    const size_t spare = fragment_footprint(sizeof(order)); // for fields that placing adds
    s->backlog_bytes = (2 + (size_t)s->upload_count) * spare;
    for (uint32_t i = 0; i < s->contents.count; i++) {
        const order *o = &s->contents.entries[i].order;
        if (op_adds(o->op))
            s->counts[order_subject_of(o).kind]++;
        if (o->op == OP_SET_MATERIAL)
            s->uses_material[scene_material(s, s->material_count++)->material] = true;
        s->backlog_bytes += i < s->upload_count ? 0 : record_size(o) + spare;
    }
}

static physd_status arrange(physd_scene *s, physd_error *error) {
    scene *contents = &s->contents;
    uint32_t shape_count = 0;
    TRY(check_entries(s, &shape_count, error));
    scene_entry *all =
        arena_take(&contents->memory, (size_t)contents->count + shape_count, sizeof *all, error);
    if (!all)
        return PHYSD_NO_MEMORY;
    TRY(take_out_uploads(s, all, error));
    memcpy(all + s->upload_count, contents->entries, contents->count * sizeof *all);
    scene_entry *next = all + s->upload_count + contents->count;
    for (const scene_entry *e = contents->entries; e < contents->entries + contents->count; e++) {
        if (e->order.op != OP_ADD_SHAPE)
            continue;
        *next = *e;
        next++->order = (order){.remove_shape = {OP_REMOVE_SHAPE, e->order.add_shape.shape}};
    }
    contents->entries = all;
    contents->count = (uint32_t)(next - all);
    count_entries(s);
    return PHYSD_OK;
}

// ---- Calls --------------------------------------------------------------------------------------

static physd_status read_file(const char *path, physd_scene *s, physd_error *error) {
    FLOAT_MODE_SCOPE;
    TRY(scene_load(path, &s->contents, error));
    return arrange(s, error);
}

physd_status physd_read_scene_file(const char *path, physd_scene **out, physd_error *error) {
    physd_scene *s = *out = calloc(1, sizeof *s);
    if (!s)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a scene");
    s->references = 1;
    const physd_status status = read_file(path, s, error ? error : &(physd_error){0});
    if (status != PHYSD_OK) {
        physd_free_scene(s);
        *out = NULL;
    }
    return status;
}

void physd_free_scene(physd_scene *s) {
    if (!s || atomic_fetch_sub(&s->references, 1) > 1)
        return;
    scene_free(&s->contents);
    free(s);
}
