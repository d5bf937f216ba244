// The JSON form of each result, the same in the port and under --json.
#include "tools/physctl/physctl.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/reader.h"
#include "tools/physctl/port_laws.h"

#include <inttypes.h>

// A later daemon may send a value that is past the names known here.
static const char *name_among(const char *const *names, uint32_t value) {
    for (uint32_t i = 0; names[i]; i++)
        if (i == value)
            return names[i];
    return "unknown";
}

static const char *type_name(const schema *s, uint32_t type) {
    return name_among(schema_field(s, "type")->names, type);
}

const char *body_type_name(physd_body_type type) {
    return type_name(&body_def_schema, type);
}

const char *shape_type_name(physd_shape_type type) {
    return type_name(&shape_def_schema, type);
}

// An id that names nothing is null.
static void write_slot(json_writer *w, const char *key, physd_body_id id) {
    if (id.generation)
        json_write_count(w, key, id.slot);
    else
        json_write_null(w, key);
}

void write_failure(json_writer *w, const physd_error *error) {
    json_write_text(w, "error", status_name(error->status));
    json_write_text(w, "message", error->message);
}

void write_hash(json_writer *w, const physd_connection *c) {
    physd_frame_info frame;
    physd_frame(c, &frame, sizeof frame);
    write_state_hash(w, frame.tick, frame.hash);
}

void write_state_hash(json_writer *w, uint64_t tick, uint64_t hash) {
    char hex[17];
    snprintf(hex, sizeof hex, "%016" PRIx64, hash);
    json_write_count(w, "tick", tick);
    json_write_text(w, "hash", hex);
}

void write_saved(json_writer *w, const physd_saved *saved) {
    write_state_hash(w, saved->tick, saved->hash);
    json_write_count(w, "bytes", saved->bytes);
    json_write_count(w, "revision", saved->revision);
    json_write_bool(w, "exact", saved->exact);
}

const char *journal_state_name(physd_journal_state state) {
    static const char *const names[] = {"off", "recording", "failing", "replaying", NULL};
    return name_among(names, state);
}

static void write_journal(json_writer *w, const physd_connection *c) {
    physd_journal_info journal;
    physd_journal(c, &journal, sizeof journal);
    if (journal.state == PHYSD_JOURNAL_OFF) {
        json_write_null(w, "journal");
        return;
    }
    json_begin_object(w, "journal");
    json_write_text(w, "state", journal_state_name(journal.state));
    json_write_count(w, "first_tick", journal.first_tick);
    json_write_count(w, "last_tick", journal.last_tick);
    json_write_count(w, "bytes", journal.bytes);
    if (journal.trouble.status == PHYSD_OK)
        json_write_null(w, "trouble");
    else
        json_write_text(w, "trouble", journal.trouble.message);
    json_end_object(w);
}

void write_world(json_writer *w, const physd_connection *c) {
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    physd_frame_info frame;
    physd_frame(c, &frame, sizeof frame);
    write_hash(w, c);
    json_write_count(w, "epoch", frame.epoch);
    json_write_bool(w, "manual", world.manual);
    json_write_count(w, "bodies", world.bodies);
    json_write_count(w, "awake", world.awake);
    json_write_count(w, "contacts", world.contacts);
    json_write_count(w, "joints", world.joints);
    json_write_count(w, "clients", world.clients);
    json_write_count(w, "overruns", world.overruns);
    json_write_count(w, "rate", world.rate_hz);
    json_write_count(w, "substeps", world.substeps);
    json_write_count(w, "threads", world.threads);
    json_write_count(w, "max_bodies", world.max_bodies);
    json_write_count(w, "max_contacts", world.max_contacts);
    json_write_count(w, "max_joints", world.max_joints);
    json_write_count(w, "max_shapes", world.max_shapes);
    json_write_vec3(w, "gravity", world.gravity);
    json_write_text(w, "simd", world.simd);
    json_write_text(w, "io", world.io);
    write_journal(w, c);
    write_fault(w, c);
    if (world.shortage.status == PHYSD_OK) {
        json_write_null(w, "shortage");
        return;
    }
    json_begin_object(w, "shortage");
    json_write_count(w, "tick", world.shortage_tick);
    json_write_text(w, "message", world.shortage.message);
    json_end_object(w);
}

void write_pose(json_writer *w, const physd_pose *pose) {
    write_slot(w, "body", pose->body);
    json_write_point(w, "position", pose->position);
    json_write_quat(w, "rotation", pose->rotation);
}

void write_motion(json_writer *w, const physd_motion *motion) {
    write_pose(w, &(physd_pose){motion->body, motion->position, motion->rotation});
    json_write_vec3(w, "velocity", motion->velocity);
    json_write_vec3(w, "angular_velocity", motion->angular_velocity);
    json_write_bool(w, "asleep", motion->asleep);
}

void write_body(json_writer *w, const physd_body_state *body) {
    write_motion(w, &(physd_motion){body->body, body->position, body->rotation, body->velocity,
                                    body->angular_velocity, .asleep = body->asleep});
    json_write_bool(w, "parked", body->parked);
    json_write_bool(w, "character", body->character);
    json_write_text(w, "type", body_type_name(body->type));
    json_write_text(w, "shape", shape_type_name(body->shape));
    json_write_bits(w, "shape_key", body->shape_key);
    json_write_float(w, "mass", body->mass);
    json_write_bool(w, "sensor", body->sensor);
    if (medium_kind_name(body->medium))
        json_write_text(w, "medium", medium_kind_name(body->medium));
    json_write_bits(w, "layer", body->layer);
    json_write_bits(w, "mask", body->mask);
    json_write_bits(w, "user", body->user);
    json_write_count(w, "group", body->group);
    json_write_bool(w, "enabled", body->enabled);
    json_write_bool(w, "query_only", body->query_only);
    json_write_vec3(w, "local_center", body->local_center);
    json_write_vec3(w, "inertia", body->inertia);
    json_write_quat(w, "inertia_axes", body->inertia_axes);
    json_write_text(w, "label", body->label);
}

void write_joint(json_writer *w, const physd_joint_state *joint) {
    json_write_count(w, "joint", joint->joint.slot);
    json_write_text(w, "type", type_name(&joint_def_schema, joint->type));
    write_slot(w, "a", joint->a);
    write_slot(w, "b", joint->b);
    json_write_vec3(w, "force", joint->force);
    json_write_vec3(w, "torque", joint->torque);
    json_write_float(w, "coordinate", joint->coordinate);
    json_write_vec3(w, "position_a", joint->position_a);
    json_write_quat(w, "rotation_a", joint->rotation_a);
    json_write_vec3(w, "position_b", joint->position_b);
    json_write_quat(w, "rotation_b", joint->rotation_b);
}

static void write_wheel(json_writer *w, const physd_wheel_state *wheel) {
    json_begin_object(w, NULL);
    json_write_point(w, "position", wheel->position);
    json_write_quat(w, "rotation", wheel->rotation);
    json_write_float(w, "radius", wheel->radius);
    json_write_float(w, "width", wheel->width);
    json_write_float(w, "lift", wheel->lift);
    json_write_float(w, "steer", wheel->steer);
    json_write_float(w, "angular_velocity", wheel->angular_velocity);
    json_write_bool(w, "grounded", wheel->grounded);
    json_write_float(w, "load", wheel->load);
    json_write_float(w, "slip_ratio", wheel->slip_ratio);
    json_write_float(w, "slip_angle", wheel->slip_angle);
    write_slot(w, "ground", wheel->ground);
    json_write_count(w, "material", wheel->material);
    json_write_point(w, "point", wheel->point);
    json_write_vec3(w, "normal", wheel->normal);
    json_write_vec3(w, "force", wheel->force);
    json_end_object(w);
}

void write_vehicle(json_writer *w, const physd_vehicle_state *vehicle,
                   const physd_wheel_state *wheels) {
    json_write_count(w, "vehicle", vehicle->vehicle.slot);
    json_write_text(w, "type", name_among(vehicle_type_names, vehicle->type));
    write_slot(w, "body", vehicle->body);
    json_write_float(w, "speed", vehicle->speed);
    json_write_float(w, "rpm", vehicle->rpm);
    json_write_float(w, "gear", (float)vehicle->gear);
    json_write_bool(w, "shifting", vehicle->shifting);
    json_write_float(w, "throttle", vehicle->throttle);
    json_write_float(w, "steer", vehicle->steer);
    json_write_float(w, "brake", vehicle->brake);
    json_write_float(w, "handbrake", vehicle->handbrake);
    json_begin_list(w, "wheels");
    for (uint32_t i = 0; i < vehicle->wheel_count; i++)
        write_wheel(w, &wheels[i]);
    json_end_list(w);
}

void write_contact(json_writer *w, const physd_contact *contact) {
    write_slot(w, "other", contact->other);
    json_write_point(w, "point", contact->point);
    json_write_vec3(w, "normal", contact->normal);
    json_write_float(w, "impulse", contact->impulse);
    json_write_bool(w, "sensor", contact->sensor);
    json_write_count(w, "part", contact->part);
    json_write_count(w, "other_part", contact->other_part);
}

const char *event_kind_name(physd_event_kind kind) {
    static const char *const kinds[] = {
        "begin", "end", "impact", "parked", "shape_ready", "joint_broke", "time_jump", NULL,
    };
    return name_among(kinds, kind);
}

void write_event(json_writer *w, const physd_event *event) {
    json_write_text(w, "kind", event_kind_name(event->kind));
    write_slot(w, "a", event->a);
    write_slot(w, "b", event->b);
    json_write_count(w, "tick", event->tick);
    if (event->a.generation)
        json_write_bits(w, "user_a", event->user_a);
    if (event->b.generation)
        json_write_bits(w, "user_b", event->user_b);
    json_write_bool(w, "sensor", event->sensor);
    if (event->kind == PHYSD_EVENT_TIME_JUMP)
        json_write_count(w, "epoch", event->epoch);
    if (event->kind == PHYSD_EVENT_SHAPE_READY)
        json_write_count(w, "shape", event->subject.slot);
    if (event->kind == PHYSD_EVENT_JOINT_BROKE)
        json_write_count(w, "joint", event->subject.slot);
    if (event->kind == PHYSD_EVENT_IMPACT || (event->kind == PHYSD_EVENT_BEGIN && !event->sensor)) {
        json_write_point(w, "point", event->point);
        json_write_vec3(w, "normal", event->normal);
        json_write_float(w, "impulse", event->impulse);
        json_write_count(w, "part_a", event->part_a);
        json_write_count(w, "part_b", event->part_b);
    }
}

static void write_hit(json_writer *w, const char *key, const physd_hit *hit, bool is_overlap) {
    if (!hit->found) {
        json_write_null(w, key);
        return;
    }
    json_begin_object(w, key);
    write_slot(w, "body", hit->body);
    if (is_overlap)
        json_write_float(w, "depth", 0 - hit->distance);
    else
        json_write_float(w, "distance", hit->distance);
    json_write_point(w, "point", hit->point);
    json_write_vec3(w, "normal", hit->normal);
    json_write_bool(w, "inside", hit->inside);
    json_write_bits(w, "user", hit->user);
    json_write_count(w, "part", hit->part);
    json_write_count(w, "material", hit->material);
    json_end_object(w);
}

static void write_hits(json_writer *w, const physd_array *hits, bool are_overlaps) {
    json_begin_list(w, "hits");
    for (uint32_t i = 0; i < hits->count; i++)
        write_hit(w, NULL, array_item(hits, i), are_overlaps);
    json_end_list(w);
}

// Of ids, or of hits, which begin with one.
static void write_found(json_writer *w, const physd_array *items) {
    json_begin_list(w, "found");
    for (uint32_t i = 0; i < items->count; i++)
        write_slot(w, NULL, *(const physd_body_id *)array_item(items, i));
    json_end_list(w);
}

static void write_moved(json_writer *w, const physd_moved *moved) {
    if (moved->found)
        json_write_point(w, "position", moved->position);
    else
        json_write_null(w, "position");
    json_write_bool(w, "grounded", moved->grounded);
    json_write_bool(w, "wall", moved->wall);
    json_write_bool(w, "ceiling", moved->ceiling);
    write_slot(w, "ground", moved->ground);
    json_write_vec3(w, "ground_normal", moved->ground_normal);
    json_write_vec3(w, "ground_velocity", moved->ground_velocity);
    json_write_vec3(w, "ground_angular_velocity", moved->ground_angular_velocity);
    json_write_count(w, "ground_material", moved->ground_material);
    json_write_bool(w, "crushed", moved->crushed);
    json_write_vec3(w, "shove", moved->shove);
    json_begin_list(w, "hits");
    for (const physd_move_hit *hit = moved->hits; hit < moved->hits + moved->hit_count; hit++) {
        json_begin_object(w, NULL);
        write_slot(w, "body", hit->body);
        json_write_point(w, "point", hit->point);
        json_write_vec3(w, "normal", hit->normal);
        json_write_count(w, "material", hit->material);
        json_write_bits(w, "user", hit->user);
        json_end_object(w);
    }
    json_end_list(w);
}

static void write_cast(json_writer *w, const physd_cast *cast) {
    json_begin_object(w, NULL);
    json_write_count(w, "tick", cast->tick);
    json_write_point(w, "origin", cast->origin);
    json_write_point(w, "end", cast->end);
    json_write_bool(w, "swept", cast->swept);
    write_slot(w, "body", cast->body);
    if (cast->body.generation) {
        json_write_point(w, "point", cast->point);
        json_write_vec3(w, "normal", cast->normal);
    }
    json_end_object(w);
}

static void write_body_shape(json_writer *w, const physd_body_shape *shape) {
    json_write_bits(w, "shape_key", shape->key);
    json_write_value(w, "shape", schema_field(&body_def_schema, "shape"), &shape->def);
}

void write_answer(json_writer *w, const physd_answer *answer) {
    const physd_array *items = &answer->items;
    switch (answer->kind) {
    case PHYSD_ANSWER_HIT:
        write_hit(w, "hit", array_item(items, 0), false);
        break;
    case PHYSD_ANSWER_MOVED:
        write_moved(w, array_item(items, 0));
        break;
    case PHYSD_ANSWER_SAVED:
        write_saved(w, array_item(items, 0));
        return;
    case PHYSD_ANSWER_HITS:
        write_hits(w, items, false);
        break;
    case PHYSD_ANSWER_OVERLAPS:
        write_found(w, items);
        write_hits(w, items, true);
        break;
    case PHYSD_ANSWER_OBSERVED:
    case PHYSD_ANSWER_SAMPLES:
    case PHYSD_ANSWER_BYTES:
        write_law_answer(w, answer);
        break;
    case PHYSD_ANSWER_SHAPE:
        write_body_shape(w, array_item(items, 0));
        break;
    case PHYSD_ANSWER_CASTS:
        json_begin_list(w, "casts");
        for (uint32_t i = 0; i < items->count; i++)
            write_cast(w, array_item(items, i));
        json_end_list(w);
        break;
    case PHYSD_ANSWER_FOUND:
        write_found(w, items);
        break;
    }
    json_write_count(w, "tick", answer->tick);
    if (answer->faulted)
        json_write_bool(w, "faulted", true);
}
