#include "client/scenes/loads.h"

#include "client/connection.h"
#include "client/results.h"
#include "client/scenes/materials.h"
#include "client/scenes/placement.h"
#include "client/submit.h"
#include "proto/base/float_mode.h"
#include "proto/check.h"

#include <stdlib.h>

// Another client may draw the same slots or materials, and a load then begins again.
enum { MAX_ATTEMPTS = 16 };

// The numbers of the orders that give successive entries of a scene. Zeroed if none was given.
typedef struct order_run {
    uint64_t first, last;
    uint32_t first_entry;
} order_run;

typedef struct scene_copy {
    struct scene_copy *next; // of those under way
    physd_scene *file;       // NULL once the load has ended
    placement placement;
    order_run uploads, group;
    uint32_t attempts;
    physd_error fault; // the first of this attempt

    arena memory; // of these:
    any_id *ids[SLOT_KIND_COUNT];
    uint32_t counts[SLOT_KIND_COUNT];
    physd_scene_material *materials;
    physd_loaded_scene result;
} scene_copy;

// ---- Giving its orders --------------------------------------------------------------------------

static physd_status give_entry(physd_connection *c, scene_copy *l, const scene_entry *entry) {
    order o = entry->order;
    const slot_kind kind = order_subject_of(&o).kind;
    any_id added = {PHYSD_FREE_SLOT, 0};
    if (op_adds(o.op))
        TRY(slots_make_id(c, kind, &added));
    TRY(placement_rewrite(&l->placement, &o, added, &c->error));
    TRY(client_submit(c, &o));
    if (op_adds(o.op))
        l->ids[kind][l->counts[kind]++] = added;
    return PHYSD_OK;
}

// An embedded world refuses within the call, so the run is open while it is given.
static physd_status give_entries(physd_connection *c, scene_copy *l, order_run *run, uint32_t first,
                                 uint32_t end) {
    const scene *contents = &l->file->contents;
    *run = (order_run){c->last_order + 1, UINT64_MAX, first};
    physd_status status = PHYSD_OK;
    for (uint32_t i = first; i < end && status == PHYSD_OK; i++) {
        if (give_entry(c, l, &contents->entries[i]) != PHYSD_OK)
            status = scene_blame(contents, i, &c->error);
        arena_free(&l->placement.scratch);
    }
    run->last = c->last_order;
    return status;
}

// Its bodies keep them.
static void release_uploads(physd_connection *c, const scene_copy *l) {
    for (uint32_t i = 0; i < min_u32(l->file->upload_count, l->counts[SLOT_SHAPE]); i++) {
        const any_id id = l->ids[SLOT_SHAPE][i];
        if (connection_has(c, SLOT_SHAPE, id))
            physd_remove_shape(c, (physd_shape_id){id.slot, id.generation});
    }
}

// A group that met a full backlog could not even be cancelled.
static physd_status make_room(physd_connection *c, size_t bytes) {
    buffer *backlog = &c->orders.backlog;
    if (buffer_ensure(backlog, backlog->size + bytes))
        return PHYSD_OK;
    if (backlog->size + bytes <= backlog->limit)
        return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory for a longer backlog");
    return error_set(&c->error, PHYSD_CAPACITY,
                     "the backlog has no room for the scene's %zu bytes; let the physics catch "
                     "up, or raise backlog_bytes",
                     bytes);
}

static physd_status give_group(physd_connection *c, scene_copy *l) {
    TRY(make_room(c, l->file->backlog_bytes));
    TRY(physd_begin_group(c));
    if (give_entries(c, l, &l->group, l->file->upload_count, l->file->contents.count) != PHYSD_OK) {
        const physd_error cause = c->error;
        physd_cancel_group(c);
        return (c->error = cause).status;
    }
    l->group.last = UINT64_MAX; // it goes on past the entries
    TRY(physd_end_group(c));
    release_uploads(c, l);
    l->group.last = c->last_order;
    return PHYSD_OK;
}

// The last go first, since a file tends to begin with what the rest stands on.
static physd_status remove_bodies(physd_connection *c, const scene_copy *l) {
    for (uint32_t i = l->counts[SLOT_BODY]; i-- > 0;) {
        const any_id id = l->ids[SLOT_BODY][i];
        if (connection_has(c, SLOT_BODY, id))
            TRY(physd_remove(c, (physd_body_id){id.slot, id.generation}));
    }
    return PHYSD_OK;
}

// The world's materials are those of the mirror, and of the connection's other loads.
static physd_status choose_materials(physd_connection *c, scene_copy *l) {
    material_row *world =
        arena_take(&l->placement.scratch, LIMIT_MATERIALS, sizeof *world, &c->error);
    if (!world)
        return PHYSD_NO_MEMORY;
    memcpy(world, mirror_row(&c->mirror, TABLE_MATERIAL, 0),
           min_u32(mirror_capacity(&c->mirror, TABLE_MATERIAL), LIMIT_MATERIALS) * sizeof *world);
    for (const scene_copy *other = c->scenes.under_way; other; other = other->next)
        if (other != l)
            materials_claim(other->file, other->materials, world);
    TRY(materials_choose(l->file, world, l->materials, &c->error));
    uint16_t *numbers = l->placement.materials = calloc(LIMIT_MATERIALS, sizeof *numbers);
    if (!numbers)
        return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory for the materials");
    for (uint32_t i = 0; i < LIMIT_MATERIALS; i++)
        numbers[i] = (uint16_t)i;
    for (uint32_t i = 0; i < l->file->material_count; i++)
        numbers[l->materials[i].in_file] = (uint16_t)l->materials[i].in_world;
    return PHYSD_OK;
}

static physd_status attempt(physd_connection *c, scene_copy *l) {
    placement_reset(&l->placement);
    memset(l->counts, 0, sizeof l->counts);
    l->uploads = l->group = (order_run){0};
    l->fault.status = PHYSD_OK;
    l->attempts++;
    if (l->file->material_count)
        TRY(choose_materials(c, l));
    return l->file->upload_count ? give_entries(c, l, &l->uploads, 0, l->file->upload_count)
                                 : give_group(c, l);
}

// ---- Following it -------------------------------------------------------------------------------

bool loads_take_refusal(scene_loads *all, const physd_error *refusal) {
    for (scene_copy *l = all->under_way; l; l = l->next) {
        const order_run *run =
            l->group.first && refusal->order >= l->group.first ? &l->group : &l->uploads;
        if (!run->first || refusal->order < run->first || refusal->order > run->last)
            continue;
        const uint64_t entry = run->first_entry + refusal->order - run->first;
        if (run == &l->uploads) // the mirror may still show it as being built
            l->ids[SLOT_SHAPE][entry] = (any_id){0};
        if (l->fault.status != PHYSD_OK)
            return true;
        l->fault = *refusal;
        if (entry < l->file->contents.count)
            scene_blame(&l->file->contents, (uint32_t)entry, &l->fault);
        return true;
    }
    return false;
}

static bool is_building(physd_connection *c, const scene_copy *l) {
    for (uint32_t i = 0; i < l->counts[SLOT_SHAPE]; i++) {
        const any_id id = l->ids[SLOT_SHAPE][i];
        if (connection_has(c, SLOT_SHAPE, id) &&
            physd_shape_ready(c, (physd_shape_id){id.slot, id.generation}) == PHYSD_PENDING)
            return true;
    }
    return false;
}

static void end(scene_loads *all, scene_copy *l) {
    scene_copy **link = &all->under_way;
    while (*link != l)
        link = &(*link)->next;
    *link = l->next;
    placement_reset(&l->placement);
    physd_free_scene(l->file);
    l->file = NULL;
}

// Its group may have been applied, if what failed was a large shape that no body has.
static void undo(physd_connection *c, const scene_copy *l) {
    remove_bodies(c, l);
    release_uploads(c, l);
}

static void fail(physd_connection *c, scene_copy *l, physd_error cause) {
    undo(c, l);
    end(&c->scenes, l);
    l->fault = cause;
}

// A caller that waits has no later orders to hold up, so its group need not wait for the shapes.
static void advance(physd_connection *c, scene_copy *l, bool caller_waits) {
    const bool is_placed = l->group.first;
    if (c->in_group || connection_row(c).orders < (is_placed ? l->group : l->uploads).last)
        return;
    physd_status status = PHYSD_OK;
    if (l->fault.status == PHYSD_SLOT_TAKEN && l->attempts < MAX_ATTEMPTS) {
        undo(c, l);
        status = attempt(c, l);
    } else if (l->fault.status != PHYSD_OK) {
        fail(c, l, l->fault);
    } else if (is_placed) {
        end(&c->scenes, l);
    } else if (caller_waits || !is_building(c, l)) {
        status = give_group(c, l);
    }
    if (status != PHYSD_OK)
        fail(c, l, c->error);
}

static hash_entry *find(const physd_connection *c, uint64_t number) {
    return number ? hash_find(&c->scenes.by_number, (hash_key){number, 0}) : NULL;
}

bool load_has_ended(physd_connection *c, uint64_t number) {
    const hash_entry *entry = find(c, number);
    scene_copy *l = entry ? entry->pointer : NULL;
    for (uint64_t given = UINT64_MAX; l && l->file && given != c->last_order;) {
        given = c->last_order;
        connection_update(c);
        advance(c, l, true);
    }
    return !l || !l->file;
}

// ---- Coming and going ---------------------------------------------------------------------------

static void destroy(scene_loads *all, scene_copy *l) {
    if (l->file)
        end(all, l);
    arena_free(&l->memory);
    free(l);
}

static void forget(physd_connection *c, hash_entry *entry) {
    destroy(&c->scenes, entry->pointer);
    hash_remove(&c->scenes.by_number, entry);
}

static void *make_list(scene_copy *l, physd_array *out, uint32_t count, uint32_t stride,
                       physd_error *error) {
    void *items = arena_take(&l->memory, count, stride, error);
    *out = (physd_array){items, count, stride};
    return items;
}

static physd_status make_lists(scene_copy *l, physd_error *error) {
    const physd_scene *s = l->file;
    physd_loaded_scene *r = &l->result;
    physd_array *const lists[SLOT_KIND_COUNT] = {[SLOT_BODY] = &r->bodies,
                                                 [SLOT_SHAPE] = &(physd_array){0},
                                                 [SLOT_JOINT] = &r->joints,
                                                 [SLOT_VEHICLE] = &r->vehicles};
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        l->ids[kind] = make_list(l, lists[kind], s->counts[kind], sizeof(any_id), error);
        if (!l->ids[kind])
            return PHYSD_NO_MEMORY;
    }
    l->materials = make_list(l, &r->materials, s->material_count, sizeof *l->materials, error);
    void *ignored = make_list(l, &r->ignored, s->ignored_count, sizeof(const char *), error);
    if (!l->materials || !ignored)
        return PHYSD_NO_MEMORY;
    memcpy(ignored, (const void *)s->ignored, s->ignored_count * sizeof(const char *));
    return PHYSD_OK;
}

static physd_status check_load(physd_connection *c, physd_point position, physd_quat rotation) {
    FLOAT_MODE_SCOPE;
    if (c->in_group)
        return error_set(&c->error, PHYSD_INVALID,
                         "load_scene cannot be part of a group, since it is one itself");
    const order move = {
        .move_kinematic = {OP_MOVE_KINEMATIC, physd_slot(0), position, true, rotation, true, 1}};
    return order_check(&move, &c->error); // which has the same two fields
}

physd_status physd_load_scene(physd_connection *c, physd_scene *s, physd_point position,
                              physd_quat rotation, uint32_t *number) {
    *number = 0;
    TRY(client_outcome(c, check_load(c, position, rotation)));
    scene_loads *all = &c->scenes;
    const uint32_t next = all->last_number + 1;
    scene_copy *l = calloc(1, sizeof *l);
    if (!l || !hash_add(&all->by_number, (hash_entry){{next, 0}, .pointer = l})) {
        free(l);
        return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory for another scene");
    }
    atomic_fetch_add(&s->references, 1);
    *l = (scene_copy){all->under_way, s, .placement = placement_at(position, rotation, next)};
    all->under_way = l;
    if (make_lists(l, &c->error) != PHYSD_OK || attempt(c, l) != PHYSD_OK) {
        fail(c, l, c->error);
        c->error = l->fault;
        forget(c, find(c, next));
        return c->error.status;
    }
    *number = all->last_number = next;
    return PHYSD_OK;
}

static physd_status no_such_scene(physd_connection *c, uint32_t number) {
    return error_set(&c->error, PHYSD_NOT_FOUND,
                     "this connection has no scene %u: it was unloaded, failed or never loaded",
                     number);
}

physd_status physd_poll_scene(physd_connection *c, uint32_t number, physd_loaded_scene *out,
                              size_t size) {
    hash_entry *entry = find(c, number);
    if (!entry)
        return no_such_scene(c, number);
    scene_copy *l = entry->pointer;
    if (l->file)
        advance(c, l, false);
    if (l->file)
        return connection_is_alive(c) ? PHYSD_PENDING : connection_lost(c);
    if (l->fault.status != PHYSD_OK) {
        c->error = l->fault;
        forget(c, entry);
        return c->error.status;
    }
    if (out)
        put_result(out, size, &l->result, sizeof l->result);
    return PHYSD_OK;
}

// Bodies that are still on their way go in a group: if they never arrive, that is one refusal.
static physd_status recall_bodies(physd_connection *c, const scene_copy *l) {
    TRY(make_room(c, l->file->backlog_bytes));
    TRY(physd_begin_group(c));
    remove_bodies(c, l);
    return physd_end_group(c); // which reports a failure of those
}

physd_status physd_unload_scene(physd_connection *c, uint32_t number) {
    hash_entry *entry = find(c, number);
    if (!entry)
        return client_outcome(c, no_such_scene(c, number));
    const scene_copy *l = entry->pointer;
    TRY(l->file && l->group.first && !c->in_group ? recall_bodies(c, l) : remove_bodies(c, l));
    if (l->file)
        release_uploads(c, l);
    forget(c, entry);
    return PHYSD_OK;
}

void client_unload_scenes(physd_connection *c) {
    for (uint32_t number = c->scenes.last_number; number && c->scenes.by_number.count; number--)
        physd_unload_scene(c, number);
}

void loads_abandon(physd_connection *c) {
    if (c->scenes.under_way && c->in_group)
        physd_cancel_group(c);
    for (const scene_copy *l = c->scenes.under_way; l; l = l->next)
        release_uploads(c, l);
}

void loads_inherit(physd_connection *next, physd_connection *old) {
    next->scenes = old->scenes;
    old->scenes = (scene_loads){0};
    physd_error lost;
    error_set(&lost, PHYSD_GONE, "the connection was lost while the scene loaded; load it again");
    for (scene_copy *l; (l = next->scenes.under_way);) {
        if (l->counts[SLOT_BODY] && connection_has(next, SLOT_BODY, l->ids[SLOT_BODY][0])) {
            release_uploads(next, l);
            end(&next->scenes, l);
        } else {
            fail(next, l, lost);
        }
    }
}

void loads_free(scene_loads *all) {
    for (uint32_t i = 0; i < all->by_number.capacity; i++)
        if (all->by_number.entries[i].key.first)
            destroy(all, all->by_number.entries[i].pointer);
    hash_free(&all->by_number);
}
