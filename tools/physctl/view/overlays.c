// What is drawn over the bodies: joints, contacts, wheels, casts, and the graph of tick times.
#include "tools/physctl/view/session.h"

#include "shm/clock.h"

// ---- Joints -------------------------------------------------------------------------------------

// In its bodies' frames, so that it is sent again only when an order changes it.
typedef struct joint_record {
    physd_vec3 position_a;
    float a; // a slot, as a shader takes it
    physd_vec3 position_b;
    float b;
    physd_quat rotation_a;
    float type;
} joint_record;

static physd_status all_joints(const sitting *world, void *items, uint32_t capacity,
                               uint32_t *count) {
    return physd_joints(world->c, items, capacity, sizeof(physd_joint_state), count);
}

const physd_joint_state *read_joints(sitting *world, uint32_t *count) {
    return read_list(world, all_joints, sizeof(physd_joint_state), count);
}

void send_joints(sitting *world, message *m) {
    uint32_t count;
    const physd_joint_state *j = read_joints(world, &count);
    message_begin(m, SECTION_JOINTS);
    for (uint32_t i = 0; i < count; i++)
        MESSAGE_ADD(m, joint_record, j[i].position_a, (float)j[i].a.slot, j[i].position_b,
                    (float)j[i].b.slot, j[i].rotation_a, (float)j[i].type);
    message_end(m);
    message_drop_repeat(m, &world->joints);
}

// ---- Contacts -----------------------------------------------------------------------------------

typedef struct contact_record {
    physd_vec3 point, normal;
} contact_record;

static physd_status all_contacts(const sitting *world, void *items, uint32_t capacity,
                                 uint32_t *count) {
    return physd_all_contacts(world->c, items, capacity, sizeof(physd_touch), count);
}

static physd_status selected_contacts(const sitting *world, void *items, uint32_t capacity,
                                      uint32_t *count) {
    return physd_contacts(world->c, physd_slot(world->wishes.selected), items, capacity,
                          sizeof(physd_contact), count);
}

const physd_contact *read_selected_contacts(sitting *world, uint32_t *count) {
    return read_list(world, selected_contacts, sizeof(physd_contact), count);
}

// All of them if the page wishes, and otherwise those of the selected body.
void send_contacts(sitting *world, message *m) {
    const physd_point focus = world->wishes.focus;
    uint32_t count;
    message_begin(m, SECTION_CONTACTS);
    message_add(m, &focus, sizeof focus);
    if (world->wishes.contacts) {
        const physd_touch *t = read_list(world, all_contacts, sizeof *t, &count);
        for (uint32_t i = 0; i < count; i++)
            if (!t[i].sensor)
                MESSAGE_ADD(m, contact_record, seen_from(focus, t[i].point), t[i].normal);
    } else {
        const physd_contact *t = read_selected_contacts(world, &count);
        for (uint32_t i = 0; i < count; i++)
            if (!t[i].sensor)
                MESSAGE_ADD(m, contact_record, seen_from(focus, t[i].point), t[i].normal);
    }
    message_end(m);
    message_drop_repeat(m, &world->contacts);
}

// ---- Wheels -------------------------------------------------------------------------------------

typedef struct wheel_record {
    physd_vec3 center;
    float radius;
    physd_quat rotation;
    physd_vec3 point;
    float width;
    physd_vec3 force; // in the wheel's even share of the vehicle's weight at 1 g
    float slip;
} wheel_record;

static physd_status all_vehicles(const sitting *world, void *items, uint32_t capacity,
                                 uint32_t *count) {
    return physd_vehicles(world->c, items, capacity, sizeof(physd_vehicle_state), count);
}

static void add_wheels(const sitting *world, const physd_vehicle_state *vehicle, message *m) {
    const physd_point focus = world->wishes.focus;
    physd_wheel_state wheels[PHYSD_MAX_WHEELS];
    uint32_t count = 0;
    float mass = 0;
    physd_wheels(world->c, vehicle->vehicle, world->fraction, wheels, PHYSD_MAX_WHEELS,
                 sizeof *wheels, &count);
    physd_mass(world->c, vehicle->body, &mass);
    const float scale = mass > 0 ? (float)count / (9.81f * mass) : 0;
    for (const physd_wheel_state *w = wheels; w < wheels + count; w++)
        MESSAGE_ADD(m, wheel_record, seen_from(focus, w->position), w->radius, w->rotation,
                    seen_from(focus, w->point), w->width,
                    {w->force.x * scale, w->force.y * scale, w->force.z * scale},
                    length_of((physd_vec3){w->slip_ratio, w->slip_angle, 0}));
}

void send_wheels(sitting *world, message *m) {
    uint32_t count;
    const physd_vehicle_state *all = read_list(world, all_vehicles, sizeof *all, &count);
    message_begin(m, SECTION_WHEELS);
    message_add(m, &world->wishes.focus, sizeof world->wishes.focus);
    for (uint32_t i = 0; i < count; i++)
        add_wheels(world, &all[i], m);
    message_end(m);
    message_drop_repeat(m, &world->wheels);
}

// ---- Casts --------------------------------------------------------------------------------------

#define CASTS_EVERY_NS (40 * NS_PER_MS)

typedef struct cast_record {
    physd_vec3 origin, end, point, normal; // the normal is zero for a miss
    float swept;
    float ticks_ago;
} cast_record;

static physd_status polled_casts(const sitting *world, void *items, uint32_t capacity,
                                 uint32_t *count) {
    return physd_poll_casts(world->c, world->casts, items, capacity, sizeof(physd_cast), count);
}

static void add_casts(sitting *world, message *m) {
    physd_frame_info frame;
    physd_frame(world->c, &frame, sizeof frame);
    const physd_point focus = world->wishes.focus;
    uint32_t count;
    const physd_cast *casts = read_list(world, polled_casts, sizeof *casts, &count);
    if (count == 0)
        return;
    message_begin(m, SECTION_CASTS);
    message_add(m, &focus, sizeof focus);
    for (const physd_cast *cast = casts; count-- > 0; cast++)
        MESSAGE_ADD(m, cast_record, seen_from(focus, cast->origin), seen_from(focus, cast->end),
                    seen_from(focus, cast->point), cast->normal, (float)cast->swept,
                    (float)(max_u64(frame.tick, cast->tick) - cast->tick));
    message_end(m);
}

void send_casts(sitting *world, message *m) {
    if (world->casts) {
        if (clock_now_ns() < world->casts_asked_ns + CASTS_EVERY_NS ||
            physd_wait(world->c, PHYSD_WAIT_TICKET, world->casts, 0) != PHYSD_OK)
            return;
        add_casts(world, m);
    }
    physd_ask_recent_casts(world->c, &world->casts);
    world->casts_asked_ns = clock_now_ns();
}

// ---- Tick times ---------------------------------------------------------------------------------

enum { GRAPH_TICKS = 600 };

typedef struct tick_record {
    float stage_ms[PHYSD_STAGES];
} tick_record;

void send_ticks(sitting *world, message *m) {
    physd_timing_totals totals;
    physd_timing(world->c, &totals, sizeof totals);
    if (totals.ticks > world->last_tick + GRAPH_TICKS)
        world->last_tick = totals.ticks - GRAPH_TICKS;
    message_begin(m, SECTION_TICKS);
    physd_tick_record tick;
    while (world->last_tick < totals.ticks &&
           physd_ticks(world->c, world->last_tick, &tick, 1, sizeof tick)) {
        tick_record record;
        for (uint32_t stage = 0; stage < PHYSD_STAGES; stage++)
            record.stage_ms[stage] = (float)tick.stage_ns[stage] / NS_PER_MS;
        message_add(m, &record, sizeof record);
        world->last_tick = tick.number;
    }
    message_end_unless_empty(m);
}
