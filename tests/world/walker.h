// Characters for the tests: radius 0.3, height 1.8, step height 0.3, slope limit 45 degrees.
#pragma once

#include "server/world/state.h"
#include "tests/world/rig.h"

// As a game drives one: it keeps the vertical speed, and adds gravity.
typedef struct walker {
    rig *rig;
    uint32_t slot;
    float gravity, rising;
    physd_moved last;
} walker;

static inline physd_character_def standing_at(double x, double feet, double z) {
    physd_character_def def = order_of(OP_ADD_CHARACTER).add_character.def;
    def.position = (point){x, feet + 0.9, z};
    return def;
}

static inline walker enter(rig *r, physd_character_def def) {
    rig_do(r, &(order){.add_character = {OP_ADD_CHARACTER, slot_id(r->bodies), def}});
    return (walker){r, r->bodies++, (float)GRAVITY, 0, {.position = def.position}};
}

static inline physd_moved move(walker *w, vec3 delta) {
    const order o = {.ask_move_character = {OP_ASK_MOVE_CHARACTER, slot_id(w->slot), delta}};
    return w->last = *(const physd_moved *)rig_do(w->rig, &o).items;
}

// One tick. Returns how far the move took it.
static inline vec3 walk(walker *w, float speed_x, float speed_z) {
    const float dt = w->rig->world->sim.dt;
    const point before = rig_body(w->rig, w->slot).position;
    w->rising -= w->gravity * dt;
    const physd_moved moved = move(w, vec3_scale((vec3){speed_x, w->rising, speed_z}, dt));
    w->rising = moved.grounded ? 0 : w->rising;
    rig_step(w->rig, 1);
    return point_sub(moved.position, before);
}

static inline double feet(const walker *w) {
    return w->last.position.y - 0.9;
}

static inline float level_length(vec3 v) {
    return hypotf(v.x, v.z);
}

// A box from x = `from` on, 40 long and wide, with its top at `top`. As a mesh, it has two faces.
static inline void add_ledge(rig *r, float from, float top, bool mesh) {
    const vec3 corners[] = {{from, -1, -20}, {from, -1, 20},        {from, top, -20},
                            {from, top, 20}, {from + 40, top, -20}, {from + 40, top, 20}};
    const physd_triangle faces[] = {{{0, 1, 3}}, {{0, 3, 2}}, {{2, 3, 5}}, {{2, 5, 4}}};
    if (mesh)
        rig_add(r, static_at(SHAPE(MESH, .vertices = ARRAY(corners), .triangles = ARRAY(faces)), 0,
                             0, 0));
    else
        rig_add(r, static_at(BOX(40, top + 1, 40), (double)from + 20, ((double)top - 1) / 2, 0));
}

// A slab whose top passes through `through`, and rises toward `heading` about Y from X.
static inline void add_slope(rig *r, point through, double degrees, float heading) {
    physd_body_def def = static_at(BOX(40, 2, 40), 0, 0, 0);
    def.rotation = quat_mul(quat_from_turn((vec3){0, heading, 0}),
                            quat_from_turn((vec3){0, 0, (float)(degrees * M_PI / 180)}));
    def.position = point_add(through, quat_rotate(def.rotation, (vec3){0, -1, 0}));
    rig_add(r, def);
}

// The hit on a body in its last move, or NULL.
static inline const physd_move_hit *hit_on(const walker *w, uint32_t slot) {
    for (uint32_t i = 0; i < w->last.hit_count; i++)
        if (w->last.hits[i].body.slot == slot)
            return &w->last.hits[i];
    return NULL;
}

static inline order order_to_change(const walker *w, field_mask changes, physd_character_def def) {
    return (order){.set_character = {OP_SET_CHARACTER, slot_id(w->slot), def, changes}};
}
