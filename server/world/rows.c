// What the world tells those who publish it.
#include "proto/base/float_mode.h"
#include "proto/definitions.h"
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
        .abandoned_generation = w->history.ids.latest_spent,
        .generation_floor = w->history.ids.floor,
        .bodies = sim->present.count,
        .awake = sim->awake.count - sim->islands.sleep_requests.count,
        .contacts = sim->pairs.touching,
        .joints = joints_of(sim)->present.count,
        .gravity = sim->environment.gravity,
        .fault = w->laws.fault,
    };
}

uint32_t world_capacities(const world *w, world_capacity *out) {
    const simulation *sim = &w->sim;
    const pair_table *pairs = &sim->pairs;
    const world_capacity all[] = {
        {"bodies", "--max-bodies", sim->present.count, w->config.max_bodies},
        {"pairs", "--max-contacts", pool_in_use(&pairs->pool), pairs->pool.capacity},
        {"mesh_pairs", "--max-contacts", pool_in_use(&pairs->extra_pool),
         pairs->extra_pool.capacity},
        {"joints", "--max-joints", joints_of(sim)->present.count, w->config.max_joints},
        {"vehicles", "--max-bodies", vehicles_of(sim)->present.count,
         world_table_capacity(w, TABLE_VEHICLE)},
        {"shapes", "--max-shapes", w->present_shapes.count, w->config.max_shapes},
        {"laws", "", w->laws.active.laws.count, LIMIT_LAWS},
        {"fields", "", w->laws.active.fields.count, LIMIT_FIELDS},
        {"law_table_blocks", "--max-table-mib", (uint32_t)law_set_blocks(&w->laws.active),
         w->laws.max_blocks},
        {"lasting_forces", "--max-bodies", drive_acting_count(sim), w->config.max_bodies},
        {"ignored_pairs", "--max-joints", sim->ignored.count, w->config.max_joints},
    };
    _Static_assert(sizeof all / sizeof *all <= WORLD_MAX_CAPACITIES, "the caller has room");
    memcpy(out, all, sizeof all);
    return sizeof all / sizeof *all;
}

world_changes world_take_changes(world *w) {
    event_list *events = &w->sim.events;
    world_changes changes = {
        .events = events->events, .event_count = events->count, .events_lost = events->lost};
    events->count = events->lost = 0;
    world_digest_changes(w);
    FLOAT_MODE_SCOPE;
    participants_publish(&w->laws, w->unpublished);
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

// Member by member: a whole row would be put together on the stack, and stall as it was copied.
static void read_motion(const world *w, uint32_t slot, motion_row *row) {
    const simulation *sim = &w->sim;
    const body *b = &sim->bodies[slot];
    if (!slot_set_has(&sim->present, slot)) {
        *row = (motion_row){.generation =
                                slot_newest(&w->history.ids, SAVED_BODIES, slot, b->generation)};
        return;
    }
    row->generation = b->generation;
    row->flags =
        (uint16_t)(MOTION_PRESENT | (body_is_asleep(sim, slot) ? MOTION_ASLEEP : 0) |
                   (b->flags & BODY_PARKED ? MOTION_PARKED : 0) |
                   (b->flags & BODY_CHARACTER ? character_flags(&characters_of(sim)->all[slot])
                                              : 0));
    row->teleports = b->teleports;
    row->position = vec3_is_zero(b->local_center) ? b->center : body_position(b);
    row->rotation = b->rotation;
    row->velocity = b->velocity;
    row->angular_velocity = b->angular_velocity;
}

static body_row body_row_of(const simulation *sim, uint32_t slot) {
    const body *b = &sim->bodies[slot];
    const rare_settings *q = &sim->rare_settings[slot];
    const bool has_mass = b->type == PHYSD_BODY_DYNAMIC && slot_set_has(&sim->present, slot);
    const mass_properties p = has_mass ? body_mass_properties(b, q) : (mass_properties){0};
    return (body_row){
        .layer = b->layer,
        .mask = b->mask,
        .user = b->user,
        .mass = body_mass(sim, slot),
        .type = b->type,
        .shape = (uint8_t)shape_public_type(&b->shape),
        .sensor = !!(b->flags & BODY_SENSOR),
        .labelled = !!(b->flags & BODY_LABELLED),
        .shape_key = outline_key(&b->shape),
        .shape_size = primitive_size(&b->shape),
        .disabled = b->flags & BODY_DISABLED,
        .query_only = q->query_only,
        .group = q->group,
        .local_center = p.center,
        .inertia = p.moments,
        .inertia_axes = p.axes,
        .medium = (slot_set_has(&sim->media, slot)
                       ? medium_kind_of(q->medium.density, q->medium.has_gravity)
                       : PHYSD_MEDIUM_NONE) &
                  3,
    };
}

static shape_row shape_row_of(const world *w, uint32_t slot) {
    shape_row row = w->shapes[slot].row;
    if (row.state == SHAPE_ABSENT)
        row.generation = slot_newest(&w->history.ids, SAVED_SHAPES, slot, row.generation);
    return row;
}

static material_row material_row_of(const simulation *sim, uint32_t id) {
    const material m = sim->materials[id];
    return slot_set_has(&sim->defined_materials, id)
               ? (material_row){true, m.friction, m.restitution, m.rolling_resistance}
               : (material_row){0};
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
        ((joint_row *)rows)[at] =
            joint_row_of(&w->sim, index, w->history.ids.spent[SAVED_JOINTS][index]);
        break;
    case TABLE_VEHICLE:
        ((vehicle_row *)rows)[at] =
            vehicle_row_of(&w->sim, index, w->history.ids.spent[SAVED_VEHICLES][index]);
        break;
    case TABLE_SHAPE:
        ((shape_row *)rows)[at] = shape_row_of(w, index);
        break;
    case TABLE_MATERIAL:
        ((material_row *)rows)[at] = material_row_of(&w->sim, index);
        break;
    default:
        participants_read_row(&w->laws, table, index, (char *)rows + at * frame_row_size(table));
    }
}

enum { AHEAD = 6 }; // rows whose sources are on their way into the cache

static void read_motions(const world *w, slot_list slots, motion_row *rows) {
    for (uint32_t i = 0; i < slots.count; i++) {
        prefetch(&w->sim.bodies[slot_ahead(slots, i + AHEAD)], offsetof(body, previous_rotation));
        read_motion(w, slots.slots[i], &rows[i]);
    }
}

void world_read_rows(const world *w, frame_table table, const uint32_t *indices, uint32_t count,
                     void *rows) {
    const slot_list list = {indices, count};
    FLOAT_MODE_SCOPE;
    if (table == TABLE_MOTION)
        read_motions(w, list, rows);
    else if (table == TABLE_TOUCH)
        touch_read_rows(&w->sim, list, rows);
    else if (table == TABLE_LOAD)
        joint_read_loads(&w->sim, list, rows);
    else if (table == TABLE_WHEEL)
        vehicle_read_wheels(&w->sim, list, rows);
    else if (table == TABLE_LAW_BLOCK)
        participants_read_blocks(&w->laws, indices, count, rows);
    else
        for (uint32_t i = 0; i < count; i++)
            read_row(w, table, indices[i], rows, i);
}
