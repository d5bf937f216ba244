// What the world tells those who publish it.
#include "proto/float_mode.h"
#include "server/collide/shapes/outline.h"
#include "server/dynamics/pairs/touch.h"
#include "server/world/state.h"

#include <string.h>

world_summary world_summarize(world *w) {
    const simulation *sim = &w->sim;
    return (world_summary){
        .tick = sim->tick,
        .hash = world_hash(w),
        .epoch = sim->epoch,
        .abandoned_generation = w->history.latest_spent,
        .generation_floor = w->history.generation_floor,
        .bodies = sim->present.count,
        .awake = sim->awake.count,
        .contacts = sim->pairs.touching,
        .joints = joints_of(sim)->present.count,
        .gravity = sim->environment.gravity,
        .fault = w->laws.fault,
    };
}

world_changes world_take_changes(world *w) {
    event_list *events = &w->sim.events;
    world_changes changes = {
        .events = events->events, .event_count = events->count, .events_lost = events->lost};
    events->count = events->lost = 0;
    world_digest_changes(w);
    const float_mode callers = float_mode_enter();
    participants_publish(&w->laws, w->unpublished);
    float_mode_leave(callers);
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        const slot_list changed = slot_set_take(&w->unpublished[table]);
        changes.tables[table].indices = changed.slots;
        changes.tables[table].count = changed.count;
    }
    return changes;
}

// ---- Rows ---------------------------------------------------------------------------------------

static uint32_t character_flags(const character *c) {
    return MOTION_CHARACTER | (c->footing == FOOTING_GROUND ? MOTION_GROUNDED : 0);
}

static motion_row motion_row_of(const world *w, uint32_t slot) {
    const simulation *sim = &w->sim;
    const body *b = &sim->bodies[slot];
    if (!slot_set_has(&sim->present, slot))
        return (motion_row){.generation =
                                history_newest(&w->history, SHELF_BODIES, slot, b->generation)};
    const bool asleep = b->type != PHYSD_BODY_STATIC && !body_is_awake(sim, slot);
    return (motion_row){
        .generation = b->generation,
        .flags =
            (uint16_t)(MOTION_PRESENT | (asleep ? MOTION_ASLEEP : 0) |
                       (b->flags & BODY_PARKED ? MOTION_PARKED : 0) |
                       (b->flags & BODY_CHARACTER ? character_flags(&characters_of(sim)->all[slot])
                                                  : 0)),
        .teleports = b->teleports,
        .position = vec3_is_zero(b->local_center) ? b->center : body_position(b),
        .rotation = b->rotation,
        .velocity = b->velocity,
        .angular_velocity = b->angular_velocity,
    };
}

static body_row body_row_of(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    return (body_row){
        .layer = b->layer,
        .mask = b->mask,
        .user = b->user,
        .mass = body_mass(sim, slot),
        .type = b->type,
        .shape = (uint8_t)b->shape.type,
        .sensor = !!(b->flags & BODY_SENSOR),
        .labelled = !!(b->flags & BODY_LABELLED),
        .shape_key = outline_key(&b->shape),
        .shape_size = primitive_size(&b->shape),
    };
}

static shape_row shape_row_of(const world *w, uint32_t slot) {
    shape_row row = w->shapes[slot].row;
    if (row.state == SHAPE_ABSENT)
        row.generation = history_newest(&w->history, SHELF_SHAPES, slot, row.generation);
    return row;
}

static joint_row joint_row_of(const world *w, uint32_t slot) {
    const simulation *sim = &w->sim;
    const joint *j = &joints_of(sim)->all[slot];
    if (!slot_set_has(&joints_of(sim)->present, slot))
        return (joint_row){.generation =
                               history_newest(&w->history, SHELF_JOINTS, slot, j->generation)};
    return (joint_row){
        .generation = j->generation,
        .present = true,
        .type = j->type,
        .a = body_id(sim, j->ends[0].body),
        .b = body_id(sim, j->ends[1].body),
        .positions = {j->ends[0].position, j->ends[1].position},
        .rotations = {j->ends[0].rotation, j->ends[1].rotation},
    };
}

// Of the tables that change seldom.
static void read_row(const world *w, frame_table table, uint32_t index, void *rows, uint32_t at) {
    switch (table) {
    case TABLE_BODY:
        ((body_row *)rows)[at] = body_row_of(&w->sim, index);
        break;
    case TABLE_LABEL:
        memcpy((label_row *)rows + at, &w->sim.labels[index], sizeof(label_row));
        break;
    case TABLE_JOINT:
        ((joint_row *)rows)[at] = joint_row_of(w, index);
        break;
    case TABLE_SHAPE:
        ((shape_row *)rows)[at] = shape_row_of(w, index);
        break;
    default:
        participants_read_row(&w->laws, table, index, (char *)rows + at * frame_row_size(table));
    }
}

enum { AHEAD = 6 }; // rows whose sources are on their way into the cache

static void read_motions(const world *w, slot_list slots, motion_row *rows) {
    for (uint32_t i = 0; i < slots.count; i++) {
        prefetch(&w->sim.bodies[slot_ahead(slots, i + AHEAD)], offsetof(body, previous_rotation));
        rows[i] = motion_row_of(w, slots.slots[i]);
    }
}

static void read_touches(const simulation *sim, slot_list ids, touch_row *rows) {
    for (uint32_t i = 0; i < ids.count; i++) {
        prefetch(&sim->pairs.all[slot_ahead(ids, i + AHEAD)], offsetof(pair, first.slide_impulse));
        const pair *soon = &sim->pairs.all[slot_ahead(ids, i + AHEAD / 2)];
        prefetch(&sim->bodies[soon->a].generation, 1);
        prefetch(&sim->bodies[soon->b].generation, 1);
        prefetch(&sim->bodies[soon->b].center, 1);
        rows[i] = touch_row_of(sim, ids.slots[i]);
    }
}

static void read_loads(const simulation *sim, slot_list slots, load_row *rows) {
    for (uint32_t i = 0; i < slots.count; i++) {
        prefetch(&joints_of(sim)->all[slot_ahead(slots, i + 2 * AHEAD)].force, 1);
        const joint *j = &joints_of(sim)->all[slots.slots[i]];
        rows[i] = (load_row){.force = j->force, .torque = j->torque, .coordinate = j->coordinate};
    }
}

void world_read_rows(const world *w, frame_table table, const uint32_t *indices, uint32_t count,
                     void *rows) {
    const slot_list list = {indices, count};
    const float_mode callers = float_mode_enter();
    if (table == TABLE_MOTION)
        read_motions(w, list, rows);
    else if (table == TABLE_TOUCH)
        read_touches(&w->sim, list, rows);
    else if (table == TABLE_LOAD)
        read_loads(&w->sim, list, rows);
    else if (table == TABLE_LAW_BLOCK)
        participants_read_blocks(&w->laws, indices, count, rows);
    else
        for (uint32_t i = 0; i < count; i++)
            read_row(w, table, indices[i], rows, i);
    float_mode_leave(callers);
}
