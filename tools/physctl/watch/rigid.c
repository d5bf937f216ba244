// The subjects that are about bodies: themselves, their contacts and their events.
#include "tools/physctl/watch/watch.h"

#include "proto/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_awake(const physd_body_state *body) {
    return body->type != PHYSD_BODY_STATIC && !body->asleep && !body->parked;
}

static acquaintance acquaintance_of(const physd_body_state *body) {
    acquaintance a = {body->body.generation, is_awake(body), body->position, ""};
    memcpy(a.label, body->label, sizeof a.label);
    return a;
}

bool filter_admits_body(const filter *f, const physd_body_state *body) {
    return filter_admits_label(f, body->label) && filter_admits_point(f, body->position) &&
           (is_awake(body) || !(f->given & BY_AWAKE));
}

// ---- Bodies -------------------------------------------------------------------------------------

static const char *state_of(const physd_body_state *body) {
    if (!body->enabled)
        return "disabled";
    if (body->parked)
        return "parked";
    if (body->type == PHYSD_BODY_STATIC)
        return "-";
    return body->asleep ? "asleep" : "awake";
}

static void show_body(watch *w, const physd_body_state *body) {
    json_writer *json = watch_json_row(w);
    if (json) {
        write_body(json, body);
        json_end_object(json);
        return;
    }
    const physd_vec3 v = body->velocity;
    table_cell(&w->table, "%u", body->body.slot);
    table_cell(&w->table, "%s", body->character ? "character" : body_type_name(body->type));
    table_cell(&w->table, "%s", shape_type_name(body->shape));
    table_cell(&w->table, "%s", state_of(body));
    watch_point_cells(w, body->position);
    table_cell(&w->table, "%.3f", (double)sqrtf(v.x * v.x + v.y * v.y + v.z * v.z));
    table_cell(&w->table, "%.5g", (double)body->mass);
    table_cell(&w->table, "%s", body->label);
}

static physd_status look_at_bodies(watch *w, physd_error *error) {
    physd_pose *poses = NULL;
    uint32_t count = 0;
    TRY(read_poses(w->c, false, &poses, &count, error));
    for (uint32_t i = 0; i < count; i++) {
        physd_body_state body;
        physd_body(w->c, poses[i].body, &body, sizeof body); // of the same frame, so it is there
        if (filter_admits_id(&w->filter, body.body.slot) && filter_admits_body(&w->filter, &body))
            show_body(w, &body);
    }
    free(poses);
    return PHYSD_OK;
}

const subject bodies_subject = {
    "bodies", look_at_bodies, BY_ANY,
    .heads = {"BODY", "<TYPE", "<SHAPE", "<STATE", "X", "Y", "Z", "SPEED", "MASS", "<LABEL"}};

// ---- Pairs of bodies ----------------------------------------------------------------------------

static physd_status meet_changed_bodies(watch *w, physd_error *error) {
    physd_world_info world;
    physd_world(w->c, &world, sizeof world);
    const bool first = !w->known;
    if (first && !(w->known = calloc(world.max_bodies, sizeof *w->known)))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for %u bodies",
                         world.max_bodies);
    physd_pose *poses = NULL;
    uint32_t count = 0;
    TRY(read_poses(w->c, !first, &poses, &count, error));
    for (uint32_t i = 0; i < count; i++) {
        physd_body_state body;
        physd_body(w->c, poses[i].body, &body, sizeof body);
        w->known[body.body.slot] = acquaintance_of(&body);
    }
    free(poses);
    return PHYSD_OK;
}

// A body that came and went between two looks is a stranger, and is nowhere.
static const acquaintance *recall(const watch *w, physd_body_id id) {
    static const acquaintance stranger = {.position = {(double)NAN, (double)NAN, (double)NAN}};
    return id.generation && w->known[id.slot].generation == id.generation ? &w->known[id.slot]
                                                                          : &stranger;
}

// `point` is NULL if the body's own position is all that there is to go by.
static bool admits_body(const watch *w, physd_body_id id, const physd_point *point) {
    const acquaintance *body = recall(w, id);
    return id.generation && filter_admits_id(&w->filter, id.slot) &&
           filter_admits_label(&w->filter, body->label) &&
           (body->awake || !(w->filter.given & BY_AWAKE)) &&
           filter_admits_point(&w->filter, point ? *point : body->position);
}

static bool admits_pair(const watch *w, physd_body_id a, physd_body_id b,
                        const physd_point *point) {
    return !w->filter.given || admits_body(w, a, point) || admits_body(w, b, point);
}

static void slot_cells(watch *w, physd_body_id a, physd_body_id b) {
    table_cell(&w->table, a.generation ? "%u" : "-", a.slot);
    table_cell(&w->table, b.generation ? "%u" : "-", b.slot);
}

static void impact_cells(watch *w, const physd_point *point, float impulse) {
    if (point) {
        watch_point_cells(w, *point);
        table_cell(&w->table, "%.4g", (double)impulse);
    }
    for (int i = 0; !point && i < 4; i++)
        table_cell(&w->table, "-");
}

static void label_cell(watch *w, physd_body_id a, physd_body_id b) {
    const char *first = recall(w, a)->label, *second = recall(w, b)->label;
    if (b.generation && (*first || *second))
        table_cell(&w->table, "%s, %s", *first ? first : "-", *second ? second : "-");
    else
        table_cell(&w->table, "%s", first);
}

static void end_json_pair(const watch *w, physd_body_id a, physd_body_id b) {
    json_write_text(w->json, "label_a", recall(w, a)->label);
    json_write_text(w->json, "label_b", recall(w, b)->label);
    json_end_object(w->json);
}

// ---- Contacts -----------------------------------------------------------------------------------

static int by_slots(const void *left, const void *right) {
    const physd_touch *p = left, *q = right;
    const uint64_t first = (uint64_t)p->a.slot << 32 | p->b.slot,
                   second = (uint64_t)q->a.slot << 32 | q->b.slot;
    return (first > second) - (first < second);
}

static void show_touch(watch *w, const physd_touch *t) {
    const physd_point *point = t->sensor ? NULL : &t->point;
    if (!admits_pair(w, t->a, t->b, point))
        return;
    json_writer *json = watch_json_row(w);
    if (json) {
        json_write_count(json, "a", t->a.slot);
        json_write_count(json, "b", t->b.slot);
        json_write_point(json, "point", t->point);
        json_write_vec3(json, "normal", t->normal);
        json_write_float(json, "impulse", t->impulse);
        json_write_bool(json, "sensor", t->sensor);
        end_json_pair(w, t->a, t->b);
        return;
    }
    slot_cells(w, t->a, t->b);
    table_cell(&w->table, t->sensor ? "sensor" : "touch");
    impact_cells(w, point, t->impulse);
    label_cell(w, t->a, t->b);
}

static physd_status look_at_contacts(watch *w, physd_error *error) {
    TRY(meet_changed_bodies(w, error));
    uint32_t count = 0;
    physd_all_contacts(w->c, NULL, 0, sizeof(physd_touch), &count);
    physd_touch *touches = calloc(count + 1, sizeof *touches);
    if (!touches)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for %u contacts", count);
    physd_all_contacts(w->c, touches, count, sizeof *touches, &count);
    qsort(touches, count, sizeof *touches, by_slots);
    for (uint32_t i = 0; i < count; i++)
        show_touch(w, &touches[i]);
    free(touches);
    return PHYSD_OK;
}

const subject contacts_subject = {
    "contacts", look_at_contacts, BY_ANY,
    .heads = {"A", "B", "<KIND", "X", "Y", "Z", "IMPULSE", "<LABELS"}};

// ---- Events -------------------------------------------------------------------------------------

static void show_event(watch *w, const physd_event *e) {
    const bool placed =
        e->kind == PHYSD_EVENT_IMPACT || (e->kind == PHYSD_EVENT_BEGIN && !e->sensor);
    if (!admits_pair(w, e->a, e->b, placed ? &e->point : NULL))
        return;
    w->rows_left--;
    if (w->json) {
        json_begin_object(w->json, NULL);
        write_event(w->json, e);
        end_json_pair(w, e->a, e->b);
        return;
    }
    table_cell(&w->table, "%" PRIu64, e->tick);
    if (e->kind == PHYSD_EVENT_SHAPE_READY || e->kind == PHYSD_EVENT_JOINT_BROKE)
        table_cell(&w->table, "%s %u", event_kind_name(e->kind), e->subject.slot);
    else
        table_cell(&w->table, "%s%s", e->sensor ? "sensor " : "", event_kind_name(e->kind));
    slot_cells(w, e->a, e->b);
    impact_cells(w, placed ? &e->point : NULL, e->impulse);
    label_cell(w, e->a, e->b);
}

static physd_status look_at_events(watch *w, physd_error *error) {
    TRY(meet_changed_bodies(w, error));
    physd_event event;
    for (uint32_t count = 0;
         w->rows_left && physd_contact_events(w->c, &event, 1, sizeof event, &count) == PHYSD_OK &&
         count;)
        show_event(w, &event);
    physd_counter_values counters;
    physd_counters(w->c, &counters, sizeof counters);
    if (counters.events_dropped != w->events_dropped)
        fprintf(stderr, "physctl: %" PRIu64 " events were lost, as the output could not keep up\n",
                counters.events_dropped - w->events_dropped);
    w->events_dropped = counters.events_dropped;
    return PHYSD_OK;
}

// The spaces leave room for most values, since a stream's heads are printed before its rows.
const subject events_subject = {"events", look_at_events, BY_ANY, .stream = true,
                                .heads = {"   TICK", "<KIND        ", "    A", "    B", "       X",
                                          "       Y", "       Z", " IMPULSE", "<LABELS"}};
