// Putting questions to an engine, and making answers of what it reports.
#include "client/host/host.h"

#include "client/results.h"
#include "proto/base/min_max.h"
#include "proto/definitions.h"
#include "proto/poses.h"

#include <stdlib.h>

// ---- Reports ------------------------------------------------------------------------------------

static void add_item(physd_report *r, const void *item, size_t size) {
    void *room = buffer_extend(&r->host->answer, size);
    if (room)
        memcpy(room, item, size);
    r->failed |= !room;
}

bool physd_report_wants(const physd_report *report, uint32_t slot) {
    const host *h = report->host;
    if (!host_has_body(h, slot))
        return slot == PHYSD_NO_SLOT;
    const physd_filter *filter = report->filter;
    if (!filter)
        return true;
    const body_row *row = staging_row(&h->staging, TABLE_BODY, slot);
    if (!(row->layer & filter->mask) || (row->sensor && !filter->sensors))
        return false;
    for (uint32_t i = 0; i < filter->exclude.count; i++) {
        const physd_body_id *id = array_item(&filter->exclude, i);
        if (id->slot == slot && registry_has(&h->registry, SLOT_BODY, ANY_ID(*id)))
            return false;
    }
    return true;
}

// By distance, and then by slot.
static int compare_hits(const void *first, const void *second) {
    const physd_hit *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return (a->body.slot > b->body.slot) - (a->body.slot < b->body.slot);
}

void physd_report_hit(physd_report *report, const physd_hit *hit, size_t size) {
    host *h = report->host;
    if (!physd_report_wants(report, hit->body.slot))
        return;
    physd_hit own;
    put_result(&own, sizeof own, hit, size);
    h->bytes_copied += size;
    own.body = own.body.slot == PHYSD_NO_SLOT ? (physd_body_id){0} : host_body_id(h, own.body.slot);
    own.tick = host_tick(h);
    own.found = true;
    own.user = host_user(h, own.body);
    if (report->kind == REPORT_HITS)
        add_item(report, &own, sizeof own);
    else if (!report->nearest.found || compare_hits(&own, &report->nearest) < 0)
        report->nearest = own;
}

void physd_report_body(physd_report *report, uint32_t slot) {
    host *h = report->host;
    if (!host_has_body(h, slot) || !physd_report_wants(report, slot))
        return;
    h->bytes_copied += sizeof slot;
    const physd_body_id id = host_body_id(h, slot);
    if (report->kind == REPORT_MOVED)
        host_read_body(h, slot);
    else if (report->kind == REPORT_FOUND)
        add_item(report, &id, sizeof id);
}

// ---- Casts --------------------------------------------------------------------------------------

static physd_ray unit_ray(const physd_ray *given) {
    const physd_vec3 d = given->direction;
    const physd_quat unit = rotation_of_any_length((physd_quat){d.x, d.y, d.z, 0});
    return (physd_ray){given->origin, {unit.x, unit.y, unit.z}, given->max_distance};
}

static void add_nearest(physd_report *r) {
    r->nearest.tick = host_tick(r->host);
    add_item(r, &r->nearest, sizeof r->nearest);
    r->nearest = (physd_hit){0};
}

static void cast_ray(physd_report *r, const physd_ray *given, const physd_filter *filter) {
    const physd_ray ray = unit_ray(given);
    r->filter = filter;
    r->host->table.cast_ray(r->host->table.engine, &ray, r->kind == REPORT_HITS, r);
    if (r->kind == REPORT_NEAREST)
        add_nearest(r);
}

static void cast_shape(physd_report *r, const physd_ray *given, physd_shape_def shape,
                       physd_quat rotation, const physd_filter *filter) {
    const physd_ray ray = unit_ray(given);
    r->filter = filter;
    r->host->table.cast_shape(r->host->table.engine, &ray, &shape, rotation_of_any_length(rotation),
                              r);
    add_nearest(r);
}

static void cast_batch(physd_report *r, const order *o) {
    physd_body_id room[2 * LIMIT_EXCLUDE];
    for (uint32_t i = 0; i < o->ask_raycasts.rays.count; i++) {
        const physd_filter filter = order_ray_filter(o, i, room);
        cast_ray(r, array_item(&o->ask_raycasts.rays, i), &filter);
    }
    r->filter = NULL;
}

static void *items_of(const host *h) {
    return h->answer.bytes + sizeof(reply);
}

static size_t count_of(const host *h, size_t stride) {
    return (h->answer.size - sizeof(reply)) / stride;
}

static void cast_ray_through_all(physd_report *r, const ask_raycast_all_order *o) {
    r->kind = REPORT_HITS;
    cast_ray(r, &o->ray, &o->filter);
    qsort(items_of(r->host), count_of(r->host, sizeof(physd_hit)), sizeof(physd_hit), compare_hits);
}

// ---- Overlaps -----------------------------------------------------------------------------------

static int compare_slots(const void *first, const void *second) {
    const physd_body_id *a = first, *b = second;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

// An engine may report a body once for each of its parts.
static void overlap(physd_report *r, physd_shape_def shape, physd_point center, physd_quat rotation,
                    const physd_filter *filter) {
    host *h = r->host;
    r->kind = REPORT_FOUND;
    r->filter = filter;
    h->table.overlap(h->table.engine, &shape, center, rotation_of_any_length(rotation), r);
    physd_body_id *found = items_of(h);
    const size_t count = count_of(h, sizeof *found);
    qsort(found, count, sizeof *found, compare_slots);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || found[kept - 1].slot != found[i].slot)
            found[kept++] = found[i];
    h->answer.size = sizeof(reply) + kept * sizeof *found;
}

// ---- Characters ---------------------------------------------------------------------------------

static bool is_character(const host *h, physd_body_id id) {
    return registry_has(&h->registry, SLOT_BODY, ANY_ID(id)) &&
           h->registry.slots[SLOT_BODY][id.slot].character;
}

static void name_hits(const host *h, physd_moved *moved) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < moved->hit_count && i < PHYSD_MOVE_HITS; i++) {
        physd_move_hit hit = moved->hits[i];
        if (!host_has_body(h, hit.body.slot))
            continue;
        hit.body = host_body_id(h, hit.body.slot);
        hit.user = host_user(h, hit.body);
        moved->hits[kept++] = hit;
    }
    moved->hit_count = kept;
}

static void move_character(physd_report *r, const ask_move_character_order *o) {
    host *h = r->host;
    physd_moved moved = {0};
    if (is_character(h, o->body)) {
        h->table.move_character(h->table.engine, o->body.slot, o->delta, &moved);
        h->bytes_copied += sizeof moved;
        host_read_body(h, o->body.slot);
        moved.found = true;
        moved.body = host_body_id(h, o->body.slot);
        moved.ground = moved.grounded && host_has_body(h, moved.ground.slot)
                           ? host_body_id(h, moved.ground.slot)
                           : (physd_body_id){0};
        name_hits(h, &moved);
    }
    moved.tick = host_tick(h);
    add_item(r, &moved, sizeof moved);
}

static void cast_character(physd_report *r, const ask_cast_character_order *o) {
    const physd_host *t = &r->host->table;
    if (is_character(r->host, o->body))
        t->cast_character(t->engine, o->body.slot, o->origin, o->delta, r);
    add_nearest(r);
}

// ---- All of them --------------------------------------------------------------------------------

static physd_shape_def box_of(physd_vec3 size) {
    return physd_box(size.x, size.y, size.z);
}

// Returns the size of the items.
static uint32_t ask(physd_report *r, const order *o) {
    const physd_quat upright = {.w = 1};
    const ask_cast_capsule_order *capsule = &o->ask_cast_capsule;
    switch (o->op) {
    case OP_ASK_RAYCAST:
        cast_ray(r, &o->ask_raycast.ray, &o->ask_raycast.filter);
        break;
    case OP_ASK_RAYCAST_ALL:
        cast_ray_through_all(r, &o->ask_raycast_all);
        break;
    case OP_ASK_RAYCASTS:
    case OP_ASK_FILTERED_RAYCASTS:
        cast_batch(r, o);
        break;
    case OP_ASK_CAST_SHAPE:
        cast_shape(r, &o->ask_cast_shape.ray, *o->ask_cast_shape.shape, o->ask_cast_shape.rotation,
                   &o->ask_cast_shape.filter);
        break;
    case OP_ASK_CAST_SPHERE:
        cast_shape(r, &o->ask_cast_sphere.ray, physd_sphere(o->ask_cast_sphere.radius), upright,
                   &o->ask_cast_sphere.filter);
        break;
    case OP_ASK_CAST_BOX:
        cast_shape(r, &o->ask_cast_box.ray, box_of(o->ask_cast_box.size), o->ask_cast_box.rotation,
                   &o->ask_cast_box.filter);
        break;
    case OP_ASK_CAST_CAPSULE:
        cast_shape(r, &capsule->ray, physd_capsule(capsule->radius, capsule->height),
                   capsule->rotation, &capsule->filter);
        break;
    case OP_ASK_OVERLAP_SPHERE:
        overlap(r, physd_sphere(o->ask_overlap_sphere.radius), o->ask_overlap_sphere.center,
                upright, &o->ask_overlap_sphere.filter);
        return sizeof(physd_body_id);
    case OP_ASK_OVERLAP_BOX:
        overlap(r, box_of(o->ask_overlap_box.size), o->ask_overlap_box.center,
                o->ask_overlap_box.rotation, &o->ask_overlap_box.filter);
        return sizeof(physd_body_id);
    case OP_ASK_MOVE_CHARACTER:
        move_character(r, &o->ask_move_character);
        return sizeof(physd_moved);
    default:
        cast_character(r, &o->ask_cast_character);
        break;
    }
    return sizeof(physd_hit);
}

physd_status host_answer(host *h, const order *o, uint64_t number, physd_error *error) {
    if (o->op == OP_ASK_CAST_CAPSULE)
        TRY(check_capsule_height(o->ask_cast_capsule.radius, o->ask_cast_capsule.height, error));
    physd_report report = {.host = h, .kind = REPORT_NEAREST};
    h->answer.size = 0;
    add_item(&report, &(reply){0}, sizeof(reply));
    const uint32_t stride = report.failed ? 0 : ask(&report, o);
    if (!stride || report.failed)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the answer");
    const bool one_will_do = report.filter && report.filter->any;
    const uint32_t count = min_u32((uint32_t)count_of(h, stride), one_will_do ? 1 : UINT32_MAX);
    reply *head = (void *)h->answer.bytes;
    *head = (reply){.kind = REPLY_ANSWER,
                    .order = number,
                    .tick = host_tick(h),
                    .steps = host_tick(h),
                    .count = count,
                    .total = count,
                    .stride = stride};
    connection_take_reply(h->client, head);
    return PHYSD_OK;
}
