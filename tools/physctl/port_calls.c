// The port's ops that are not in the table of ops: the client's reads, polls and shorthands.
#include "tools/physctl/port.h"

#include "proto/error.h"
#include "proto/rules.h"
#include "tools/physctl/port_laws.h"
#include "tools/physctl/statistics.h"

#include <limits.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))

// ---- Reads --------------------------------------------------------------------------------------

json_writer *frame_answer(port *p, physd_status connection) {
    json_writer *w = port_answer(p);
    if (connection == PHYSD_DISCONNECTED)
        json_write_bool(w, "disconnected", true);
    physd_frame_info frame;
    physd_frame(p->c, &frame, sizeof frame);
    if (frame.faulted)
        json_write_bool(w, "faulted", true);
    return w;
}

static physd_status answer_pending(port *p) {
    json_write_bool(port_answer(p), "pending", true);
    return PHYSD_OK;
}

static physd_status serve_hash(port *p, UNUSED const call_arguments *given) {
    write_hash(frame_answer(p, port_catch_up(p)), p->c);
    return PHYSD_OK;
}

static physd_status serve_world(port *p, UNUSED const call_arguments *given) {
    write_world(frame_answer(p, port_catch_up(p)), p->c);
    return PHYSD_OK;
}

static physd_status serve_counters(port *p, UNUSED const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    physd_counter_values counters;
    physd_counters(p->c, &counters, sizeof counters);
    json_write_text(w, "thread", counters.thread);
    json_write_count(w, "steps", counters.steps);
    json_write_count(w, "loops", counters.loops);
    json_write_double(w, "loop_ms", counters.loop_ms);
    json_write_count(w, "asked", counters.asked);
    json_write_count(w, "answered", counters.answered);
    json_write_count(w, "in_flight", counters.in_flight);
    json_write_count(w, "backlog", counters.backlog);
    json_write_count(w, "events_dropped", counters.events_dropped);
    json_write_count(w, "bytes_copied", counters.bytes_copied);
    json_write_double(w, "silent_ms", counters.silent_ms);
    return PHYSD_OK;
}

static physd_status serve_statistics(port *p, UNUSED const call_arguments *given) {
    write_statistics(frame_answer(p, port_catch_up(p)), p->c);
    return PHYSD_OK;
}

static physd_status serve_body(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    physd_body_state body;
    CALL(physd_body(p->c, given->body, &body, sizeof body));
    write_body(frame_answer(p, connection), &body);
    return PHYSD_OK;
}

static void write_states(json_writer *w, const physd_motion *states, uint32_t count) {
    json_begin_list(w, "states");
    for (const physd_motion *state = states; state < states + count; state++) {
        if (!state->body.generation) {
            json_write_null(w, NULL);
            continue;
        }
        json_begin_object(w, NULL);
        write_motion(w, state);
        json_end_object(w);
    }
    json_end_list(w);
}

static physd_status serve_states(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    const uint32_t count = given->bodies.count;
    physd_motion *states = calloc(count + 1, sizeof *states);
    if (!states)
        return error_set(&p->error, PHYSD_NO_MEMORY, "there is no memory for %u states", count);
    const physd_status status =
        physd_states(p->c, given->bodies.items, count, states, sizeof *states);
    if (status == PHYSD_OK)
        write_states(frame_answer(p, connection), states, count);
    free(states);
    return explained(p->c, status, &p->error);
}

static physd_status serve_has_body(port *p, const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    json_write_bool(w, "has_body", physd_has_body(p->c, given->body));
    return PHYSD_OK;
}

static physd_status serve_mass(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    float mass = 0;
    const physd_status status = physd_mass(p->c, given->body, &mass);
    if (status == PHYSD_PENDING)
        return answer_pending(p);
    CALL(status);
    json_write_float(frame_answer(p, connection), "mass", mass);
    return PHYSD_OK;
}

static physd_status serve_grounded(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    bool grounded = false;
    CALL(physd_grounded(p->c, given->body, &grounded));
    json_write_bool(frame_answer(p, connection), "grounded", grounded);
    return PHYSD_OK;
}

static physd_status serve_has_character(port *p, const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    json_write_bool(w, "has_character", physd_has_character(p->c, given->body));
    return PHYSD_OK;
}

static physd_status serve_character_position(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    physd_point position = {0};
    CALL(physd_character_position(p->c, given->body, &position));
    json_write_point(frame_answer(p, connection), "position", position);
    return PHYSD_OK;
}

static physd_status serve_character_grounded(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    bool grounded = false;
    CALL(physd_character_grounded(p->c, given->body, &grounded));
    json_write_bool(frame_answer(p, connection), "grounded", grounded);
    return PHYSD_OK;
}

static physd_status serve_joint(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    physd_joint_state joint;
    const physd_status status = physd_joint(p->c, given->joint, &joint, sizeof joint);
    if (status == PHYSD_PENDING)
        return answer_pending(p);
    CALL(status);
    write_joint(frame_answer(p, connection), &joint);
    return PHYSD_OK;
}

static physd_status serve_has_joint(port *p, const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    json_write_bool(w, "has_joint", physd_has_joint(p->c, given->joint));
    return PHYSD_OK;
}

static physd_status serve_vehicle(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    physd_vehicle_state vehicle;
    physd_wheel_state wheels[PHYSD_MAX_WHEELS];
    const physd_status status = physd_vehicle(p->c, given->vehicle, &vehicle, sizeof vehicle);
    if (status == PHYSD_PENDING)
        return answer_pending(p);
    CALL(status);
    const float fraction = given->fraction == PHYSD_BY_CLOCK ? 1 : given->fraction;
    CALL(physd_wheels(p->c, given->vehicle, fraction, wheels, PHYSD_MAX_WHEELS, sizeof *wheels,
                      &vehicle.wheel_count));
    write_vehicle(frame_answer(p, connection), &vehicle, wheels);
    return PHYSD_OK;
}

static physd_status serve_shape_ready(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p),
                       status = physd_shape_ready(p->c, given->shape);
    if (status != PHYSD_PENDING)
        CALL(status);
    json_write_bool(frame_answer(p, connection), "ready", status == PHYSD_OK);
    return PHYSD_OK;
}

static physd_status serve_contacts(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    uint32_t count = 0;
    const physd_status status =
        physd_contacts(p->c, given->body, NULL, 0, sizeof(physd_contact), &count);
    if (status != PHYSD_TOO_SMALL)
        CALL(status);
    physd_contact *contacts = calloc(count + 1, sizeof *contacts);
    if (!contacts)
        return error_set(&p->error, PHYSD_NO_MEMORY, "there is no memory for %u contacts", count);
    physd_contacts(p->c, given->body, contacts, count, sizeof *contacts, &count);
    json_writer *w = frame_answer(p, connection);
    json_begin_list(w, "contacts");
    for (uint32_t i = 0; i < count; i++) {
        json_begin_object(w, NULL);
        write_contact(w, &contacts[i]);
        json_end_object(w);
    }
    json_end_list(w);
    free(contacts);
    return PHYSD_OK;
}

static physd_status answer_poses(port *p, bool changed) {
    const physd_status connection = port_catch_up(p);
    physd_pose *poses = NULL;
    uint32_t count = 0;
    TRY(read_poses(p->c, changed, &poses, &count, &p->error));
    json_writer *w = frame_answer(p, connection);
    json_begin_list(w, "poses");
    for (uint32_t i = 0; i < count; i++) {
        json_begin_object(w, NULL);
        write_pose(w, &poses[i]);
        json_end_object(w);
    }
    json_end_list(w);
    free(poses);
    return PHYSD_OK;
}

static physd_status serve_poses(port *p, UNUSED const call_arguments *given) {
    return answer_poses(p, false);
}

static physd_status serve_changed_poses(port *p, UNUSED const call_arguments *given) {
    return answer_poses(p, true);
}

static physd_status serve_interpolated_pose(port *p, const call_arguments *given) {
    const physd_status connection = port_catch_up(p);
    physd_pose pose;
    CALL(physd_interpolated_pose(p->c, given->body, given->fraction, &pose, sizeof pose));
    write_pose(frame_answer(p, connection), &pose);
    return PHYSD_OK;
}

static physd_status serve_contact_events(port *p, UNUSED const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    json_begin_list(w, "events");
    physd_event event;
    for (uint32_t count = 0;
         physd_contact_events(p->c, &event, 1, sizeof event, &count) == PHYSD_OK && count;) {
        json_begin_object(w, NULL);
        write_event(w, &event);
        json_end_object(w);
    }
    json_end_list(w);
    physd_counter_values counters;
    physd_counters(p->c, &counters, sizeof counters);
    if (counters.events_dropped != p->events_dropped)
        json_write_count(w, "lost", counters.events_dropped - p->events_dropped);
    p->events_dropped = counters.events_dropped;
    return PHYSD_OK;
}

static physd_status serve_refusals(port *p, UNUSED const call_arguments *given) {
    json_writer *w = frame_answer(p, port_catch_up(p));
    port_keep_refusals(p);
    json_begin_list(w, "refusals");
    for (uint32_t i = 0; i < p->refusal_count; i++) {
        json_begin_object(w, NULL);
        json_write_count(w, "line", port_line_of(p, p->refusals[i].order));
        write_failure(w, &p->refusals[i]);
        json_end_object(w);
    }
    json_end_list(w);
    if (p->refusals_lost)
        json_write_count(w, "lost", p->refusals_lost);
    p->refusals_lost = p->refusal_count = 0;
    return PHYSD_OK;
}

// ---- Tickets and waiting ------------------------------------------------------------------------

static physd_status serve_poll(port *p, const call_arguments *given) {
    port_catch_up(p);
    physd_answer answer;
    const physd_status status = port_collect(p, given->ticket, &answer);
    if (status == PHYSD_OK && answer.items.items)
        json_write_count(&p->out, "epoch", answer.epoch);
    return status == PHYSD_PENDING ? answer_pending(p) : status;
}

static physd_status serve_forget(port *p, const call_arguments *given) {
    CALL(physd_forget(p->c, given->ticket));
    return port_ok(p);
}

// For the tick, or else for all lines so far. It is the one op that waits under --no-wait.
static physd_status serve_wait(port *p, const call_arguments *given) {
    if (p->group.open)
        return error_set(&p->error, PHYSD_INVALID, "wait cannot be in a group; end that first");
    CALL(physd_sync(p->c, given->timeout_ms));
    CALL(physd_wait(p->c, PHYSD_WAIT_TICK, given->tick, given->timeout_ms));
    write_hash(port_answer(p), p->c);
    return PHYSD_OK;
}

// ---- Files --------------------------------------------------------------------------------------

// These wait even under --no-wait, since the file is the port's to open and to name.
static physd_status serve_file(port *p, __typeof__(physd_snapshot_file) *call, const char *file) {
    physd_saved saved;
    CALL(call(p->c, file, PHYSD_FOREVER, &saved, sizeof saved));
    write_saved(port_answer(p), &saved);
    return PHYSD_OK;
}

static physd_status serve_snapshot(port *p, const call_arguments *given) {
    return serve_file(p, physd_snapshot_file, given->file);
}

static physd_status serve_restore(port *p, const call_arguments *given) {
    return serve_file(p, physd_restore_file, given->file);
}

// ---- Shorthands for orders ----------------------------------------------------------------------

static physd_status serve_add_static_box(port *p, const call_arguments *given) {
    return port_gave(
        p, physd_add_static_box(p->c, given->body.slot, given->position, given->size, NULL));
}

static physd_status serve_add_dynamic_box(port *p, const call_arguments *given) {
    return port_gave(p, physd_add_dynamic_box(p->c, given->body.slot, given->position, given->size,
                                              given->mass, NULL));
}

static physd_status serve_begin_group_at(port *p, const call_arguments *given) {
    return port_give(p, &(order){.begin_group = {OP_BEGIN_GROUP, given->tick, true}}, false);
}

static physd_status serve_cancel_group(port *p, UNUSED const call_arguments *given) {
    return port_give(p, &(order){.end_group = {OP_END_GROUP, true}}, false);
}

// ---- The table ----------------------------------------------------------------------------------

#define MAY(kind_, name_, ...)                                                            \
    {                                                                                     \
        .name = #name_, .kind = FIELD_##kind_, .offset = offsetof(call_arguments, name_), \
        __VA_ARGS__                                                                       \
    }
#define NEED(kind, name, ...) MAY(kind, name, .required = true, __VA_ARGS__)
#define BODY NEED(ID, body)
#define BOX BODY, MAY(POINT, position, WITHIN(LIMIT_POSITION)), NEED(VEC3, size, SIZE)
#define LAW_TEXT(key) \
    { key, FIELD_TEXT, offsetof(call_arguments, name), true, .max = PHYSD_CHANNEL_SIZE }
#define SERVE(name_) .name = #name_, .serve = serve_##name_

const port_call port_calls[] = {
    {SERVE(hash)},
    {SERVE(world)},
    {SERVE(counters)},
    {SERVE(statistics)},
    {SERVE(body), {BODY}},
    {SERVE(states), {NEED(ID, bodies, .max_items = LIMIT_SLOTS)}},
    {SERVE(has_body), {BODY}},
    {SERVE(mass), {BODY}},
    {SERVE(grounded), {BODY}},
    {SERVE(contacts), {BODY}},
    {SERVE(has_character), {BODY}},
    {SERVE(character_position), {BODY}},
    {SERVE(character_grounded), {BODY}},
    {SERVE(joint), {NEED(ID, joint)}},
    {SERVE(has_joint), {NEED(ID, joint)}},
    {SERVE(vehicle), {NEED(ID, vehicle), MAY(REAL, fraction, RANGE(0, 1))}},
    {SERVE(shape_ready), {NEED(ID, shape)}},
    {SERVE(poses)},
    {SERVE(changed_poses)},
    {SERVE(interpolated_pose), {BODY, MAY(REAL, fraction, RANGE(0, 1))}},
    {SERVE(agents), {MAY(REAL, fraction, RANGE(0, 1))}},
    {SERVE(agent), {NEED(U32, agent, LIMITS(TRAFFIC_NUMBER)), MAY(REAL, fraction, RANGE(0, 1))}},
    {SERVE(zones)},
    {SERVE(roads)},
    {SERVE(links)},
    {SERVE(contact_events)},
    {SERVE(laws)},
    {SERVE(fields)},
    {SERVE(law_table), {NEED(U32, law, ANY), LAW_TEXT("table")}},
    {SERVE(test_observation),
     {NEED(U32, law, ANY), LAW_TEXT("channel"), MAY(DOUBLE, min, WITHIN(1e300)),
      MAY(DOUBLE, max, WITHIN(1e300))}},
    {SERVE(refusals)},
    {SERVE(poll), {NEED(U64, ticket)}},
    {SERVE(forget), {NEED(U64, ticket)}},
    {SERVE(wait), {MAY(U64, tick), MAY(U32, timeout_ms, RANGE(0, UINT32_MAX))}},
    {SERVE(snapshot), {NEED(TEXT, file, .max = PATH_MAX)}, .orders = true},
    {SERVE(restore), {NEED(TEXT, file, .max = PATH_MAX)}, .orders = true},
    {SERVE(load_scene),
     {NEED(TEXT, file, .max = PATH_MAX), MAY(POINT, position, WITHIN(LIMIT_POSITION)),
      MAY(QUAT, rotation)},
     .orders = true},
    {SERVE(unload_scene), {NEED(U32, scene, RANGE(0, UINT32_MAX))}, .orders = true},
    {SERVE(add_static_box), {BOX}, .orders = true},
    {SERVE(add_dynamic_box),
     {BOX, MAY(REAL, mass, RANGE(LIMIT_MASS_MIN, LIMIT_MASS))},
     .orders = true},
    {SERVE(begin_group_at), {NEED(U64, tick)}, .orders = true},
    {SERVE(cancel_group), .orders = true},
    {.name = NULL},
};

const call_arguments call_defaults = {
    .rotation.w = 1,
    .mass = PHYSD_FROM_SHAPE,
    .fraction = PHYSD_BY_CLOCK,
    .timeout_ms = PHYSD_FOREVER,
    .min = -1e300,
    .max = 1e300,
};
