#include "client/mirror/mirror.h"

#include "client/results.h"

mirror mirror_reserve(space *s, const frames_layout *layout) {
    mirror m = {0};
    for (uint32_t t = 0; t < STATE_TABLE_COUNT; t++) {
        m.capacities[t] = layout->tables[t].capacity;
        if (t != STATE_TABLE_LAW_BLOCKS)
            m.tables[t] = space_array(s, m.capacities[t], state_row_size(t));
    }
    segment_reserve(SEGMENT_PART_ALIGNMENT, &m.law_blocks, &s->failure);
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        const slot_kind_info *info = slot_kind_describe(kind);
        const uint32_t capacity = mirror_capacity(&m, info->table);
        m.slots[kind] =
            (mirror_slots){m.tables[STATE_TABLE_WORLD + info->table], frame_row_size(info->table),
                           capacity, info->present_bits, SPACE_ARRAY(s, uint64_t, capacity)};
    }
    const size_t bodies = mirror_capacity(&m, TABLE_MOTION);
    m.bodies = SPACE_ARRAY(s, mirror_body, bodies);
    m.tick_positions = SPACE_ARRAY(s, physd_point, bodies);
    m.poses = SPACE_ARRAY(s, physd_pose, bodies);
    m.changed = SPACE_ARRAY(s, uint32_t, bodies);
    m.edges = SPACE_ARRAY(s, touch_edge, 2 * (size_t)mirror_capacity(&m, TABLE_TOUCH) + 1);
    return m;
}

bool mirror_reserve_law_blocks(mirror *m, size_t size) {
    if (!segment_grow(&m->law_blocks, size))
        return false;
    m->tables[STATE_TABLE_LAW_BLOCKS] = m->law_blocks.bytes;
    return true;
}

void mirror_note_change(mirror *m, uint32_t slot) {
    if (!m->bodies[slot].listed)
        m->changed[m->changed_count++] = slot;
    m->bodies[slot].listed = true;
}

// ---- Bodies -------------------------------------------------------------------------------------

static void remove_pose(mirror *m, const mirror_body *body) {
    const physd_pose *last = &m->poses[--m->pose_count];
    m->bodies[last->body.slot].pose = body->pose;
    m->poses[body->pose] = *last;
}

static void take_character(mirror *m, uint32_t slot, physd_point from, physd_point to, bool jumps) {
    mirror_body *body = &m->bodies[slot];
    physd_point *at_tick = &m->tick_positions[slot];
    if (body->interval != m->interval) {
        body->start_position = body->interval + 1 == m->interval ? *at_tick : from;
        *at_tick = from;
        body->interval = m->interval;
    }
    if (jumps)
        body->start_position = to;
    if (jumps || m->ticked)
        *at_tick = to;
}

static void take_motion(mirror *m, uint32_t slot, const motion_row *old, const motion_row *row) {
    mirror_body *body = &m->bodies[slot];
    const bool was_present = old->flags & MOTION_PRESENT;
    if (!(row->flags & MOTION_PRESENT)) {
        if (was_present)
            remove_pose(m, body);
        return;
    }
    if (!was_present)
        body->pose = m->pose_count++;
    m->poses[body->pose] = (physd_pose){{slot, row->generation}, row->position, row->rotation};
    mirror_note_change(m, slot);

    const bool jumps = m->jumped || !was_present || old->generation != row->generation ||
                       old->teleports != row->teleports;
    body->character = row->flags & MOTION_CHARACTER;
    if (body->character) {
        take_character(m, slot, old->position, row->position, jumps);
        return;
    }
    if (body->interval != m->interval) {
        body->interval = m->interval;
        body->jumped = false;
        body->start_position = old->position;
        body->start_rotation = old->rotation;
    }
    body->jumped |= jumps;
}

// ---- Touches ------------------------------------------------------------------------------------

static void link_edge(mirror *m, physd_body_id body, uint32_t edge) {
    if (!body.generation)
        return;
    uint32_t *first = &m->bodies[body.slot].first_edge;
    m->edges[edge] = (touch_edge){.next = *first};
    m->edges[*first].previous = edge;
    *first = edge;
}

static void unlink_edge(mirror *m, physd_body_id body, uint32_t edge) {
    if (!body.generation)
        return;
    const touch_edge links = m->edges[edge];
    *(links.previous ? &m->edges[links.previous].next : &m->bodies[body.slot].first_edge) =
        links.next;
    m->edges[links.next].previous = links.previous;
}

static void move_edge(mirror *m, physd_body_id from, physd_body_id to, uint32_t edge) {
    if (from.slot == to.slot && from.generation == to.generation)
        return;
    unlink_edge(m, from, edge);
    link_edge(m, to, edge);
}

// ---- Frames -------------------------------------------------------------------------------------

static void take_summary(mirror *m, const frame_run *run) {
    const uint64_t steps = m->summary.steps;
    const uint32_t epoch = m->summary.epoch;
    put_result(&m->summary, sizeof m->summary, run_rows(run), run->stride);
    m->ticked = m->summary.steps != steps;
    m->jumped = m->summary.epoch != epoch;
    if (m->jumped) {
        m->interval += 2; // a character's last move is drawn an interval late, but not over a jump
        m->interval_ticks = 1;
    } else if (m->ticked) {
        m->interval++;
        m->interval_ticks = m->summary.steps - steps;
    }
}

static void take_motions(mirror *m, const frame_run *run, motion_row *table) {
    for (uint32_t i = 0; i < run->count; i++) {
        const motion_row *row = (const void *)(run_rows(run) + (size_t)i * run->stride);
        motion_row *old = &table[run->indices[i]];
        if (!(row->flags & MOTION_PRESENT))
            m->slots[SLOT_BODY].emptied[run->indices[i]] = m->summary.serial;
        if (memcmp((const char *)old, (const char *)row, sizeof *row) == 0) // equal bits
            continue;
        take_motion(m, run->indices[i], old, row);
        *old = *row;
    }
}

static void take_touches(mirror *m, const frame_run *run, touch_row *table) {
    for (uint32_t i = 0; i < run->count; i++) {
        const touch_row *row = (const void *)(run_rows(run) + (size_t)i * run->stride);
        const uint32_t index = run->indices[i];
        move_edge(m, table[index].a, row->a, 2 * index + 1);
        move_edge(m, table[index].b, row->b, 2 * index + 2);
        table[index] = *row;
        if (index >= m->touches_used && row->a.generation)
            m->touches_used = index + 1;
    }
}

// A new label, layer or shape makes a body a changed one, as a new pose does.
static void take_settings(mirror *m, const frame_run *run) {
    const size_t size = state_row_size(run->table);
    for (uint32_t i = 0; i < run->count; i++) {
        const char *row = run_rows(run) + (size_t)i * run->stride;
        char *old = m->tables[run->table] + run->indices[i] * size;
        if (memcmp(old, row, size) != 0)
            mirror_note_change(m, run->indices[i]);
        memcpy(old, row, size);
    }
}

static void note_emptied(mirror *m, slot_kind kind, const frame_run *run) {
    mirror_slots *slots = &m->slots[kind];
    for (uint32_t i = 0; i < run->count; i++)
        if (!occupant_in_row(slots, run_rows(run) + (size_t)i * run->stride).present)
            slots->emptied[run->indices[i]] = m->summary.serial;
}

static void note_vehicles(mirror *m, const frame_run *run) {
    note_emptied(m, SLOT_VEHICLE, run);
    for (uint32_t i = 0; i < run->count; i++)
        if (run->indices[i] >= m->vehicles_used)
            m->vehicles_used = run->indices[i] + 1;
}

static void take_plain_rows(mirror *m, const frame_run *run) {
    const size_t size = state_row_size(run->table);
    if (run->table == STATE_TABLE_WORLD + TABLE_SHAPE)
        note_emptied(m, SLOT_SHAPE, run);
    if (run->table == STATE_TABLE_WORLD + TABLE_JOINT)
        note_emptied(m, SLOT_JOINT, run);
    if (run->table == STATE_TABLE_WORLD + TABLE_VEHICLE)
        note_vehicles(m, run);
    for (uint32_t i = 0; i < run->count; i++) {
        const uint32_t index = run->indices[i];
        put_result(m->tables[run->table] + index * size, size,
                   run_rows(run) + (size_t)i * run->stride, run->stride);
        if (run->table == STATE_TABLE_PEERS && index >= m->peers_used &&
            mirror_peer(m, index)->client_id)
            m->peers_used = index + 1;
    }
}

// A later daemon may have longer rows, and more tables.
void mirror_take(void *context, const frame_run *run) {
    mirror *m = context;
    if (run->table == FRAMES_SUMMARY)
        take_summary(m, run);
    else if (run->table == STATE_TABLE_WORLD + TABLE_MOTION)
        take_motions(m, run, (void *)m->tables[run->table]);
    else if (run->table == STATE_TABLE_WORLD + TABLE_BODY ||
             run->table == STATE_TABLE_WORLD + TABLE_LABEL)
        take_settings(m, run);
    else if (run->table == STATE_TABLE_WORLD + TABLE_TOUCH)
        take_touches(m, run, (void *)m->tables[run->table]);
    else if (run->table < STATE_TABLE_COUNT)
        take_plain_rows(m, run);
}
