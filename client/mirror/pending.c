#include "client/mirror/pending.h"

#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/poses.h"

#include <string.h>

#define ASPECT(member, changes) \
    { changes, offsetof(physd_body_state, member), sizeof(((physd_body_state *)NULL)->member) }

#define WEIGHING_CHANGES                                                                          \
    (PHYSD_SET_BODY_MASS | PHYSD_SET_BODY_DENSITY | PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_SCALE | \
     PHYSD_SET_BODY_TYPE)

// Which changes of set_body touch each aspect, and where it lies in a physd_body_state.
static const struct {
    field_mask changes;
    uint32_t offset, size;
} aspects[ASPECT_COUNT] = {
    [ASPECT_EXISTENCE] = ASPECT(character, 0),
    [ASPECT_POSITION] = ASPECT(position, PHYSD_SET_BODY_POSITION),
    [ASPECT_ROTATION] = ASPECT(rotation, PHYSD_SET_BODY_ROTATION),
    [ASPECT_VELOCITY] = ASPECT(velocity, PHYSD_SET_BODY_VELOCITY),
    [ASPECT_ANGULAR_VELOCITY] = ASPECT(angular_velocity, PHYSD_SET_BODY_ANGULAR_VELOCITY),
    [ASPECT_TYPE] = ASPECT(type, PHYSD_SET_BODY_TYPE),
    [ASPECT_SHAPE] = ASPECT(shape, PHYSD_SET_BODY_SHAPE),
    [ASPECT_MASS] = ASPECT(mass, WEIGHING_CHANGES),
    [ASPECT_LAYER] = ASPECT(layer, PHYSD_SET_BODY_LAYER),
    [ASPECT_MASK] = ASPECT(mask, PHYSD_SET_BODY_MASK),
    [ASPECT_USER] = ASPECT(user, PHYSD_SET_BODY_USER),
    [ASPECT_SENSOR] = ASPECT(sensor, PHYSD_SET_BODY_SENSOR),
    [ASPECT_MEDIUM] = ASPECT(medium, PHYSD_SET_BODY_MEDIUM),
    [ASPECT_LABEL] = ASPECT(label, PHYSD_SET_BODY_LABEL),
    [ASPECT_GROUP] = ASPECT(group, PHYSD_SET_BODY_GROUP),
    [ASPECT_ENABLED] = ASPECT(enabled, PHYSD_SET_BODY_ENABLED),
    [ASPECT_QUERY_ONLY] = ASPECT(query_only, PHYSD_SET_BODY_QUERY_ONLY),
    [ASPECT_ASLEEP] = ASPECT(asleep, PHYSD_SET_BODY_ASLEEP),
    [ASPECT_INERTIA] = {WEIGHING_CHANGES | PHYSD_SET_BODY_INERTIA | PHYSD_SET_BODY_CENTER_OFFSET,
                        offsetof(physd_body_state, local_center),
                        offsetof(physd_body_state, group) -
                            offsetof(physd_body_state, local_center)},
};

static void copy_aspect(physd_body_state *to, const physd_body_state *from, aspect a) {
    memcpy((char *)to + aspects[a].offset, (const char *)from + aspects[a].offset, aspects[a].size);
}

pending pending_reserve(space *s, const mirror *m, size_t first_bytes) {
    pending p = {.group_room = space_buffer(s, first_bytes, PENDING_MAX_GROUPS * sizeof *p.groups)};
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        const uint32_t capacity = m->slots[kind].capacity;
        p.kinds[kind].entries = SPACE_ARRAY(s, pending_slot, capacity);
        p.kinds[kind].entry_of_slot = SPACE_ARRAY(s, uint32_t, capacity);
    }
    return p;
}

physd_status pending_make_room_for_group(pending *p, physd_error *error) {
    if (p->group_count == PENDING_MAX_GROUPS)
        return error_set(error, PHYSD_CAPACITY,
                         "%d groups are unsettled, which is the limit; call physd_update",
                         PENDING_MAX_GROUPS);
    if (!buffer_ensure(&p->group_room, (p->group_count + 1) * sizeof *p->groups))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for another group");
    p->groups = (pending_group *)(void *)p->group_room.bytes;
    return PHYSD_OK;
}

// ---- Reading ------------------------------------------------------------------------------------

occupant pending_occupant(const pending *p, const mirror *m, slot_kind kind, uint32_t slot) {
    if (pending_decides(p, kind, slot))
        return pending_find(p, kind, slot)->occupant;
    occupant mirrored = mirror_occupant(m, kind, slot);
    mirrored.present &= !p->cleared_by;
    return mirrored;
}

bool pending_resolve(const pending *p, const mirror *m, slot_kind kind, any_id *id) {
    if (id->slot >= m->slots[kind].capacity)
        return false;
    const occupant o = pending_occupant(p, m, kind, id->slot);
    if (!o.present || !generation_matches(id->generation, o.generation))
        return false;
    id->generation = o.generation;
    return true;
}

static physd_body_state mirrored_body(const mirror *m, uint32_t slot) {
    const motion_row *motion = mirror_row(m, TABLE_MOTION, slot);
    const body_row *row = mirror_row(m, TABLE_BODY, slot);
    physd_body_state body = {
        .body = {slot, motion->generation},
        .position = motion->position,
        .rotation = motion->rotation,
        .velocity = motion->velocity,
        .angular_velocity = motion->angular_velocity,
        .layer = row->layer,
        .mask = row->mask,
        .user = row->user,
        .mass = row->mass,
        .type = row->type,
        .shape = row->shape,
        .sensor = row->sensor,
        .medium = row->medium,
        .asleep = motion->flags & MOTION_ASLEEP,
        .parked = motion->flags & MOTION_PARKED,
        .character = motion->flags & MOTION_CHARACTER,
        .grounded = motion->flags & MOTION_GROUNDED,
        .shape_key = row->shape_key,
        .shape_size = row->shape_size,
        .enabled = !row->disabled,
        .query_only = row->query_only,
        .group = row->group,
        .local_center = row->local_center,
        .inertia = row->inertia,
        .inertia_axes = row->inertia_axes,
    };
    if (row->labelled)
        memcpy(body.label, mirror_row(m, TABLE_LABEL, slot), sizeof body.label);
    return body;
}

// The later of a teleport and a move counts. A teleport leaves a character with no footing.
static void show_footing(const pending_slot *entry, physd_body_state *body) {
    const uint64_t teleport =
        pending_has(entry, ASPECT_POSITION) ? entry->set_by[ASPECT_POSITION] : 0;
    if (pending_has(entry, ASPECT_MOVE) && entry->set_by[ASPECT_MOVE] > teleport) {
        body->position = entry->moved_to;
        body->grounded = entry->grounded;
    } else if (teleport) {
        body->grounded = false;
    }
}

physd_body_state pending_body(const pending *p, const mirror *m, uint32_t slot) {
    const pending_slot *entry = pending_find(p, SLOT_BODY, slot);
    physd_body_state body = pending_decides(p, SLOT_BODY, slot)
                                ? (physd_body_state){.body = {slot, entry->occupant.generation}}
                                : mirrored_body(m, slot);
    if (!entry || entry->occupant.generation != body.body.generation)
        return body;
    for (uint32_t left = entry->aspects; left; left &= left - 1)
        copy_aspect(&body, &entry->body, __builtin_ctz(left));
    show_footing(entry, &body);
    if (pending_has(entry, ASPECT_SHAPE)) {
        body.shape_key = 0;
        body.shape_size = (physd_vec3){0};
    }
    body.mass = body.type == PHYSD_BODY_DYNAMIC ? body.mass : 0;
    body.asleep &= body.type != PHYSD_BODY_STATIC;
    body.pending = true;
    return body;
}

// ---- Noting -------------------------------------------------------------------------------------

// What an entry says of an earlier occupant is dropped.
static pending_slot *entry_for(pending *p, slot_kind kind, any_id id) {
    pending_slots *slots = &p->kinds[kind];
    const bool is_new = !slots->entry_of_slot[id.slot];
    if (is_new)
        slots->entry_of_slot[id.slot] = ++slots->count;
    pending_slot *entry = &slots->entries[slots->entry_of_slot[id.slot] - 1];
    if (is_new || entry->occupant.generation != id.generation)
        entry->aspects = 0;
    entry->slot = id.slot;
    entry->occupant.generation = id.generation;
    return entry;
}

static void mark(pending_slot *entry, aspect a, uint64_t number) {
    entry->aspects |= 1U << a;
    entry->set_by[a] = number;
}

// Members that `changes` does not name were not checked, so their pointers are not followed.
static void note_def(pending_slot *entry, const physd_body_def *def, field_mask changes,
                     uint64_t number) {
    physd_body_state asked = {
        .position = def->position,
        .velocity = def->velocity,
        .angular_velocity = def->angular_velocity,
        .layer = def->layer,
        .mask = def->mask,
        .user = def->user,
        .mass = changes & PHYSD_SET_BODY_MASS ? def->mass : PHYSD_FROM_SHAPE,
        .type = def->type,
        .sensor = def->sensor,
        .group = def->group,
        .enabled = def->enabled,
        .query_only = def->query_only,
        .asleep = def->asleep,
    };
    if (changes & PHYSD_SET_BODY_ROTATION)
        asked.rotation = rotation_of_any_length(def->rotation);
    if (changes & PHYSD_SET_BODY_SHAPE)
        asked.shape = def->shape->type;
    if (changes & PHYSD_SET_BODY_MEDIUM)
        asked.medium = medium_def_kind(def->medium);
    if (changes & PHYSD_SET_BODY_LABEL && def->label)
        memcpy(asked.label, def->label, strlen(def->label));
    for (aspect a = 0; a < ASPECT_COUNT; a++) {
        if (changes & aspects[a].changes) {
            copy_aspect(&entry->body, &asked, a);
            mark(entry, a, number);
        }
    }
}

static void note_character(pending_slot *entry, const physd_character_def *def, uint64_t number) {
    const physd_shape_def capsule = {.type = PHYSD_SHAPE_CAPSULE};
    const physd_body_def as_body = {
        .type = PHYSD_BODY_KINEMATIC,
        .shape = def->shape ? def->shape : &capsule,
        .position = def->position,
        .rotation = character_rotation(def->up),
        .layer = def->layer,
        .mask = def->mask,
        .user = def->user,
        .label = def->label,
        .enabled = true,
    };
    note_def(entry, &as_body, ALL_FIELDS, number);
}

static bool op_teleports(op_code op) {
    return op == OP_SET_POSITION || op == OP_SET_CHARACTER_POSITION;
}

static void note_subject(pending *p, mirror *m, const order *o, order_subject subject,
                         uint64_t number) {
    // An order that looks bound to be refused shows nothing.
    if (op_adds(o->op) ? pending_occupant(p, m, subject.kind, subject.id.slot).present
                       : !pending_resolve(p, m, subject.kind, &subject.id))
        return;
    pending_slot *entry = entry_for(p, subject.kind, subject.id);
    if (op_adds(o->op) || op_removes(o->op)) {
        entry->occupant.present = op_adds(o->op);
        entry->body.character = o->op == OP_ADD_CHARACTER;
        mark(entry, ASPECT_EXISTENCE, number);
    }
    if (o->op == OP_ADD_BODY) {
        note_def(entry, &o->add_body.def, ALL_FIELDS, number);
    } else if (o->op == OP_SET_BODY) {
        note_def(entry, &o->set_body.def, o->set_body.changes, number);
    } else if (o->op == OP_ADD_CHARACTER) {
        note_character(entry, &o->add_character.def, number);
    } else if (op_teleports(o->op)) {
        entry->body.position = o->op == OP_SET_POSITION ? o->set_position.position
                                                        : o->set_character_position.position;
        mark(entry, ASPECT_POSITION, number);
    }
    if (subject.kind == SLOT_BODY)
        mirror_note_change(m, subject.id.slot);
}

// An order that looks bound to be refused shows nothing.
static void note_poses(pending *p, mirror *m, const set_poses_order *o, uint64_t number) {
    bool is_sound = set_poses_check_counts(o, &(physd_error){0}) == PHYSD_OK;
    for (uint32_t i = 0; is_sound && i < o->bodies.count; i++)
        is_sound = pending_resolve(p, m, SLOT_BODY,
                                   &ANY_ID(*(const physd_body_id *)array_item(&o->bodies, i)));
    physd_body_def def;
    for (uint32_t i = 0; is_sound && i < o->bodies.count; i++) {
        any_id id = ANY_ID(*(const physd_body_id *)array_item(&o->bodies, i));
        pending_resolve(p, m, SLOT_BODY, &id);
        pending_slot *entry = entry_for(p, SLOT_BODY, id);
        if (set_poses_item(o, i, &def) & PHYSD_SET_BODY_ROTATION) {
            entry->body.rotation = rotation_of_any_length(def.rotation);
            mark(entry, ASPECT_ROTATION, number);
        }
        entry->body.position = def.position;
        mark(entry, ASPECT_POSITION, number);
        mirror_note_change(m, id.slot);
    }
}

static void note_clear(pending *p, uint64_t number) {
    p->cleared_by = number;
    for (pending_slots *slots = p->kinds; slots < p->kinds + SLOT_KIND_COUNT; slots++)
        while (slots->count)
            slots->entry_of_slot[slots->entries[--slots->count].slot] = 0;
}

void pending_note(pending *p, mirror *m, const order *o, order_subject subject, uint64_t number) {
    if (op_adds(o->op) || op_removes(o->op) || o->op == OP_SET_BODY || op_teleports(o->op)) {
        note_subject(p, m, o, subject, number);
    } else if (o->op == OP_SET_POSES) {
        note_poses(p, m, &o->set_poses, number);
    } else if (o->op == OP_CLEAR) {
        note_clear(p, number);
    } else if (o->op == OP_BEGIN_GROUP) {
        p->groups[p->group_count++] = (pending_group){number, UINT64_MAX, UINT64_MAX};
    } else if (o->op == OP_END_GROUP) {
        pending_group *group = &p->groups[p->group_count - 1];
        group->last = number;
        if (o->end_group.cancel)
            group->serial = 0;
    }
}

// ---- Lapsing ------------------------------------------------------------------------------------

static pending_group *group_of(const pending *p, uint64_t number) {
    uint32_t low = 0, high = p->group_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (p->groups[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < p->group_count && p->groups[low].first <= number ? &p->groups[low] : NULL;
}

void pending_group_settles(pending *p, uint64_t first, uint64_t serial) {
    pending_group *group = group_of(p, first);
    if (group)
        group->serial = serial;
}

static bool is_settled(const pending *p, const mirror *m, uint64_t orders, uint64_t number) {
    const pending_group *group = group_of(p, number);
    return group ? group->serial <= m->summary.serial : number <= orders;
}

void pending_note_move(pending *p, mirror *m, const physd_moved *moved, uint64_t number,
                       uint64_t orders) {
    any_id id = {moved->body.slot, moved->body.generation};
    if (!moved->found || is_settled(p, m, orders, number) || !pending_resolve(p, m, SLOT_BODY, &id))
        return;
    pending_slot *entry = entry_for(p, SLOT_BODY, id);
    if (pending_has(entry, ASPECT_MOVE) && entry->set_by[ASPECT_MOVE] > number)
        return;
    entry->moved_to = moved->position;
    entry->grounded = moved->grounded;
    mark(entry, ASPECT_MOVE, number);
    mirror_note_change(m, id.slot);
}

static void lapse_slots(pending *p, mirror *m, slot_kind kind, uint64_t orders) {
    pending_slots *slots = &p->kinds[kind];
    for (uint32_t i = slots->count; i-- > 0;) {
        pending_slot *entry = &slots->entries[i];
        const uint32_t before = entry->aspects;
        for (uint32_t left = before; left; left &= left - 1)
            if (is_settled(p, m, orders, entry->set_by[__builtin_ctz(left)]))
                entry->aspects &= ~(1U << __builtin_ctz(left));
        if (kind == SLOT_BODY && entry->aspects != before)
            mirror_note_change(m, entry->slot); // it may have been refused, and so moved back
        if (entry->aspects)
            continue;
        const pending_slot *last = &slots->entries[--slots->count];
        slots->entry_of_slot[last->slot] = i + 1;
        slots->entry_of_slot[entry->slot] = 0;
        *entry = *last;
    }
}

void pending_lapse(pending *p, mirror *m, uint64_t orders) {
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        lapse_slots(p, m, kind, orders);
    if (is_settled(p, m, orders, p->cleared_by))
        p->cleared_by = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->group_count; i++)
        if (p->groups[i].serial > m->summary.serial)
            p->groups[kept++] = p->groups[i];
    p->group_count = kept;
}
