// What the page shows as text: the state of the world, and of the selected body.
#include "tools/physctl/view/session.h"

#include "shm/address.h"
#include "shm/clock.h"
#include "tools/physctl/port_laws.h"

#include <string.h>

enum { LISTED = 50 }; // of a body's contacts or joints; the ground may have thousands

#define SILENT_AFTER_NS NS_PER_S

// ---- The selected body --------------------------------------------------------------------------

static void write_contacts(json_writer *w, sitting *world) {
    uint32_t count;
    const physd_contact *contacts = read_selected_contacts(world, &count);
    json_write_count(w, "contact_count", count);
    json_begin_list(w, "contacts");
    for (uint32_t i = 0; i < count && i < LISTED; i++) {
        json_begin_object(w, NULL);
        write_contact(w, &contacts[i]);
        json_end_object(w);
    }
    json_end_list(w);
}

static void write_joints(json_writer *w, sitting *world) {
    uint32_t count, own = 0;
    const physd_joint_state *joints = read_joints(world, &count);
    const uint32_t slot = world->wishes.selected;
    json_begin_list(w, "joints");
    for (uint32_t i = 0; i < count; i++) {
        if ((joints[i].a.slot != slot && joints[i].b.slot != slot) || own++ >= LISTED)
            continue;
        json_begin_object(w, NULL);
        write_joint(w, &joints[i]);
        json_end_object(w);
    }
    json_end_list(w);
    json_write_count(w, "joint_count", own);
}

static void write_selected(json_writer *w, sitting *world) {
    physd_body_state body;
    if (physd_body(world->c, physd_slot(world->wishes.selected), &body, sizeof body) != PHYSD_OK)
        return;
    json_begin_object(w, "selected");
    write_body(w, &body);
    json_write_vec3(w, "size", body.shape_size);
    json_write_bool(w, "grounded", body.grounded);
    write_contacts(w, world);
    write_joints(w, world);
    json_end_object(w);
}

// ---- Traffic ------------------------------------------------------------------------------------

enum { ZONES_LISTED = 6 };

typedef struct listed_zone {
    uint32_t number;
    physd_zone_state state;
} listed_zone;

static uint32_t crowd_at(const listed_zone *zone) {
    return zone->state.holders + zone->state.queue;
}

// The fullest, in the order of their numbers, so that the list does not dance.
static uint32_t list_zones(const physd_traffic *t, listed_zone listed[ZONES_LISTED]) {
    uint32_t count = 0;
    for (listed_zone zone = {0}; zone.number < t->zone_rows; zone.number++) {
        if (!physd_zone(t, zone.number, &zone.state, sizeof zone.state))
            continue;
        if (count == ZONES_LISTED) {
            listed_zone *emptiest = listed;
            for (listed_zone *other = listed; other < listed + count; other++)
                emptiest = crowd_at(other) <= crowd_at(emptiest) ? other : emptiest;
            if (crowd_at(&zone) <= crowd_at(emptiest))
                continue;
            memmove(emptiest, emptiest + 1, (size_t)(listed + --count - emptiest) * sizeof zone);
        }
        listed[count++] = zone;
    }
    return count;
}

static void write_traffic(json_writer *w, const sitting *world) {
    physd_traffic t;
    physd_traffic_tables(world->c, 1, &t, sizeof t);
    if (t.clock.roads == 0)
        return;
    listed_zone zones[ZONES_LISTED];
    const uint32_t count = list_zones(&t, zones);
    json_begin_object(w, "traffic");
    json_write_count(w, "agents", t.clock.agents);
    json_begin_list(w, "zones");
    for (const listed_zone *zone = zones; zone < zones + count; zone++) {
        json_begin_object(w, NULL);
        json_write_count(w, "zone", zone->number);
        json_write_count(w, "cells", zone->state.cells);
        json_write_count(w, "holders", zone->state.holders);
        json_write_count(w, "queue", zone->state.queue);
        json_write_bool(w, "closed", zone->state.gated && !zone->state.open);
        json_end_object(w);
    }
    json_end_list(w);
    json_end_object(w);
}

// ---- The whole ----------------------------------------------------------------------------------

static void write_state(json_writer *w, sitting *world) {
    physd_frame_info frame;
    physd_frame(world->c, &frame, sizeof frame);
    json_begin_object(w, "world");
    write_world(w, world->c);
    json_write_bool(w, "silent",
                    frame.deadline_ns && clock_now_ns() > frame.deadline_ns + SILENT_AFTER_NS);
    json_write_bool(w, "busy", frame.orders < world->last_order);
    json_begin_list(w, "stages");
    for (physd_stage stage = 0; physd_stage_name(stage); stage++)
        json_write_text(w, NULL, physd_stage_name(stage));
    json_end_list(w);
    json_end_object(w);
}

static void write_report(json_writer *w, void *context) {
    session *s = context;
    address where = {0};
    address_find(s->call->options.name, &where, NULL);
    json_write_text(w, "name", where.name);
    json_write_bool(w, "control", s->world.controls);
    if (s->refusal.status != PHYSD_OK)
        json_write_text(w, "refusal", s->refusal.message);
    if (!s->world.c) {
        json_write_text(w, "lost", s->lost.message);
        return;
    }
    write_state(w, &s->world);
    write_selected(w, &s->world);
    write_selected_actor(w, &s->world);
    write_fields(w, s->world.c);
    write_traffic(w, &s->world);
}

void send_report(session *s) {
    message_add_json(&s->reply, SECTION_REPORT, write_report, s);
}
