// The bodies that came, went, changed or are between two ticks. A sleeping one costs nothing.
#include "tools/physctl/view/session.h"

#include "proto/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct shown_body {
    body_record record; // zeroed unless the page has the body
    bool moving;
} shown_body;

physd_status bodies_open(sitting *world, physd_error *error) {
    physd_world_info info;
    physd_world(world->c, &info, sizeof info);
    shown_bodies *shown = &world->bodies;
    shown->by_slot = calloc(info.max_bodies, sizeof *shown->by_slot);
    shown->present = calloc(info.max_bodies, sizeof *shown->present);
    shown->moving = calloc(info.max_bodies, sizeof *shown->moving);
    if (shown->by_slot && shown->present && shown->moving)
        return PHYSD_OK;
    return error_set(error, PHYSD_NO_MEMORY, "there is no memory to show %u bodies",
                     info.max_bodies);
}

void bodies_close(sitting *world) {
    free(world->bodies.by_slot);
    free(world->bodies.present);
    free(world->bodies.moving);
}

// ---- Who is there -------------------------------------------------------------------------------

static physd_status changed_poses(const sitting *world, void *items, uint32_t capacity,
                                  uint32_t *count) {
    return physd_changed_poses(world->c, items, capacity, sizeof(physd_pose), count);
}

static bool is_see_through(const physd_body_state *body) {
    return body->sensor || body->query_only || !body->enabled;
}

static void send_changed(sitting *world, message *m) {
    shown_bodies *shown = &world->bodies;
    uint32_t count;
    const physd_pose *changed = read_list(world, changed_poses, sizeof *changed, &count);
    message_begin(m, SECTION_BODIES);
    for (uint32_t i = 0; i < count; i++) {
        physd_body_state body;
        physd_body(world->c, changed[i].body, &body, sizeof body);
        body_record record = {
            body.body, body.shape_key, body.shape_size, (uint16_t)body.shape, is_see_through(&body),
            {0}};
        memcpy(record.label, body.label, sizeof record.label);

        shown_body *known = &shown->by_slot[body.body.slot];
        if (!known->record.body.generation)
            shown->present[shown->present_count++] = body.body.slot;
        if (!known->moving)
            shown->moving[shown->moving_count++] = body.body.slot;
        if (memcmp((const char *)&known->record, (const char *)&record, sizeof record) != 0)
            message_add(m, &record, sizeof record);
        *known = (shown_body){record, .moving = true};
    }
    message_end_unless_empty(m);
}

// With all newcomers counted, the page has more bodies than the world only if some have gone.
static void send_removed(sitting *world, message *m) {
    shown_bodies *shown = &world->bodies;
    message_begin(m, SECTION_REMOVED);
    for (uint32_t i = shown->present_count; i-- > 0 && shown->present_count > world->info.bodies;) {
        const uint32_t slot = shown->present[i];
        if (physd_has_body(world->c, physd_slot(slot)))
            continue;
        message_add(m, &slot, sizeof slot);
        shown->by_slot[slot].record = (body_record){0};
        shown->present[i] = shown->present[--shown->present_count];
    }
    message_end_unless_empty(m);
}

// ---- Where they are -----------------------------------------------------------------------------

static body_look look_of(const physd_body_state *body) {
    if (!body->enabled)
        return LOOK_PARKED;
    if (body->medium)
        return LOOK_LIQUID + body->medium - PHYSD_MEDIUM_LIQUID;
    if (is_see_through(body))
        return LOOK_SENSOR;
    if (body->parked)
        return LOOK_PARKED;
    if (body->character)
        return LOOK_CHARACTER;
    if (body->type != PHYSD_BODY_DYNAMIC)
        return body->type == PHYSD_BODY_STATIC ? LOOK_STATIC : LOOK_KINEMATIC;
    return body->asleep ? LOOK_ASLEEP : LOOK_AWAKE;
}

// Returns whether the body has further to go in this tick.
static bool send_motion(physd_connection *c, uint32_t slot, float fraction, message *m) {
    physd_body_state body;
    if (physd_body(c, physd_slot(slot), &body, sizeof body) != PHYSD_OK)
        return false;
    physd_pose drawn;
    physd_interpolated_pose(c, body.body, fraction, &drawn, sizeof drawn);
    MESSAGE_ADD(m, motion_record, drawn.position, drawn.rotation,
                shade_of(look_of(&body), length_of(body.velocity)), slot);
    const physd_pose arrived = {body.body, body.position, body.rotation};
    return memcmp((const char *)&drawn, (const char *)&arrived, sizeof drawn) != 0;
}

static void send_motions(sitting *world, message *m) {
    shown_bodies *shown = &world->bodies;
    uint32_t kept = 0;
    message_begin(m, SECTION_MOTIONS);
    for (uint32_t i = 0; i < shown->moving_count; i++) {
        const uint32_t slot = shown->moving[i];
        shown->by_slot[slot].moving = send_motion(world->c, slot, world->fraction, m);
        if (shown->by_slot[slot].moving)
            shown->moving[kept++] = slot;
    }
    shown->moving_count = kept;
    message_end_unless_empty(m);
}

void send_bodies(sitting *world, message *m) {
    send_changed(world, m);
    send_removed(world, m);
    send_motions(world, m);
}
