// Pairs of bodies whose boxes overlap, and the contacts between them.
#pragma once

#include "server/base/sort.h"
#include "server/collide/narrow/manifold.h"
#include "server/dynamics/body.h"
#include "server/dynamics/edge.h"

typedef struct contact_point {
    vec3 anchor; // from b's centre of mass, in world axes
    float separation;
} contact_point;

// A manifold as the solver takes it, in groups of four floats.
//
// The solver knows how it moved the bodies, so it writes the separations back as they are at the
// end of the tick. Keeping a manifold for another tick therefore takes no work at all.
typedef struct contact {
    float impulse;  // along the normal, over the last tick
    float gap;      // the least separation after it
    float approach; // the fastest that a point which was stopped had been closing; if `heeded`
    uint16_t count;
    bool heeded; // it can bounce, or raise an impact event
    bool conveys;

    vec3 normal; // from a to b
    float friction;
    vec3 offset; // from a's centre of mass to b's
    float restitution;
    contact_point points[MANIFOLD_POINTS]; // the unused ones repeat the first

    // The impulses of the last substep, from which the next starts. They are scaled to one of the
    // world's substeps, whatever the island's subdivision.
    float impulses[MANIFOLD_POINTS];
    vec3 slide_impulse;
    float twist_impulse;
    vec3 roll_impulse;
    float rolling_arm; // the resisting torque over the load

    vec3 belt_velocity; // that friction gives b relative to a
    float closing;      // how much of its gap it was expected to close in a tick
} contact;

// `b` is dynamic or a character, unless `a` is a sensor. Of two in one role, `a` has the lower
// slot.
typedef struct pair {
    _Alignas(16) uint32_t a, b;
    uint32_t extra; // 1 + its block of further contacts, if a shape is not convex
    collide_cache cache;
    double expiry; // of what was last worked out, in the sum of the bodies' travel
    uint8_t contact_count;
    bool sensor, touching;
    bool listed; // in the active list
    _Alignas(16) contact first;
} pair;

// The child or triangle of each body at the deepest point of a contact.
typedef struct contact_parts {
    uint32_t a, b;
} contact_parts;

typedef struct extra_contacts {
    _Alignas(16) contact contacts[MANIFOLDS_PER_PAIR - 1];
    contact_parts parts[MANIFOLDS_PER_PAIR]; // of the first contact too
} extra_contacts;

// Hands out indices, the most recently returned first.
typedef struct index_pool {
    uint32_t *returned;
    uint32_t returned_count, used, capacity;
} index_pool;

static inline uint32_t pool_in_use(const index_pool *p) {
    return p->used - p->returned_count;
}

static inline uint32_t pool_room(const index_pool *p) {
    return p->capacity - pool_in_use(p);
}

typedef struct pair_table {
    pair *all;
    edge *edges;
    extra_contacts *extras;
    index_pool pool, extra_pool;
    uint32_t touching;
} pair_table;

static inline contact *pair_contact(const pair_table *table, pair *p, uint32_t index) {
    return index == 0 ? &p->first : &table->extras[p->extra - 1].contacts[index - 1];
}

// Only of a pair that has an `extra`.
static inline contact_parts *pair_parts(const pair_table *table, const pair *p, uint32_t index) {
    return &table->extras[p->extra - 1].parts[index];
}

// Pairs are ordered by this wherever their order could matter.
static inline uint64_t pair_key(uint32_t a, uint32_t b) {
    return (uint64_t)b << 32 | a;
}

// The body with the later role is the pair's b.
typedef enum pair_role { PAIR_SENSOR, PAIR_IMMOVABLE, PAIR_CHARACTER, PAIR_DYNAMIC } pair_role;

static inline pair_role pair_role_of(const body *b) {
    return b->flags & BODY_SENSOR          ? PAIR_SENSOR
           : b->type == PHYSD_BODY_DYNAMIC ? PAIR_DYNAMIC
           : b->flags & BODY_CHARACTER     ? PAIR_CHARACTER
                                           : PAIR_IMMOVABLE;
}

// A character's moves keep it out of static bodies. It has pairs with them only while the solver
// could press it against them, and those raise no events.
static inline bool pair_only_braces(const body *a, const body *b) {
    return b->flags & BODY_CHARACTER && a->type == PHYSD_BODY_STATIC && !(a->flags & BODY_SENSOR);
}

// The half thickness of the thinner of those that are dynamic.
static inline float pair_thinner_inner(const body *a, const body *b) {
    return a->type == PHYSD_BODY_DYNAMIC ? min_f(a->extent.inner, b->extent.inner)
                                         : b->extent.inner;
}

// Whether a pair of these may have more than one contact.
static inline bool pair_needs_extra(const body *a, const body *b) {
    return !(a->flags & BODY_SENSOR) &&
           !(shape_is_one_part(&a->shape) && shape_is_one_part(&b->shape));
}

// Whether two bodies are to be a pair when they are near; if so, puts them in the pair's order.
bool pair_is_wanted(const simulation *sim, uint32_t *a, uint32_t *b);

// Whether their types allow them to be a pair, in this order.
bool pair_roles_fit(const body *a, uint32_t slot_a, const body *b, uint32_t slot_b);

// Returns its index. The caller has seen to it that there is room.
uint32_t pair_create(simulation *sim, uint32_t a, uint32_t b);

// Ends its touch, if it has one.
void pair_destroy(simulation *sim, uint32_t id);

// Raises no event.
void pair_mark_touching(simulation *sim, uint32_t id, bool touching);

// Destroys a body's pairs, or only those that are no longer wanted, and wakes what they held.
void pairs_prune(simulation *sim, uint32_t slot, bool all);

// After a change in whether these two collide.
void pairs_refilter(simulation *sim, uint32_t a, uint32_t b);

// Whether the body has a pair with `other` in which there is a contact.
bool pairs_have_contact(const simulation *sim, uint32_t slot, uint32_t other);

// Has a body's pairs worked out afresh, and wakes what they hold.
void pairs_disturb(simulation *sim, uint32_t slot);

// The same if it has a pair with `reshaped`, whose surface has moved near it.
void pairs_disturb_by(simulation *sim, uint32_t slot, uint32_t reshaped);

// The pairs with contacts of a body that is not dynamic, as (b, index) by ascending b. A sleeping b
// is listed once in `period` ticks, or never if that is 0. The list lasts until the pairs change.
const keyed *pairs_list_contacts(simulation *sim, uint32_t slot, uint32_t period, uint32_t *count,
                                 size_t *contact_count);

// Whether a body lies on a face that bears it at three points or more, and on which it does not
// slip.
bool pairs_hold_fast(const simulation *sim, uint32_t slot);

// Forgets the impulses that carried the mass which a body has lost. It wakes nothing.
void pairs_unload(simulation *sim, uint32_t slot, float lost_mass);

// Scales the impulses from which the next tick starts, in all pairs whose `b` this body is.
void pairs_scale_impulses(simulation *sim, uint32_t slot, float factor);
