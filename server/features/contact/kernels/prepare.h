// Brings eight contacts into a bundle, and their results back out.
#pragma once

#include "server/dynamics/solver/kernels/kernel.h"
#include "server/features/contact/bundle.h"

INLINE contact_bundle *contacts(const solver *s) {
    return (contact_bundle *)s->constraints[FEATURE_CONTACT].bundles;
}

// What preparing needs, and the bundle does not keep.
typedef struct contact_setup {
    response a, b;
    wide3 offset;
    lanes share; // of the stored impulses, for one substep
} contact_setup;

INLINE arms arms_about(const contact_setup *setup, wide3 axis_a, wide3 axis_b, bool two) {
    return (arms){arm_of(&setup->b.spin_to_world, axis_b),
                  two ? wide3_neg(arm_of(&setup->a.spin_to_world, axis_a)) : WIDE3_ZERO};
}

// For a push along `direction` at `anchor`.
INLINE arms arms_at(const contact_setup *setup, wide3 anchor, wide3 direction, bool two) {
    return arms_about(setup, wide3_cross(wide3_add(anchor, setup->offset), direction),
                      wide3_cross(anchor, direction), two);
}

INLINE void set_arms(arms *to, arms from, bool two) {
    to->b = from.b;
    if (two)
        to->a = from.a;
}

INLINE lanes linear_coupling(const contact_bundle *c, wide3 one, wide3 other, bool two) {
    return wide3_dot(wide3_mul(one, other),
                     two ? wide3_add(c->inverse_mass_a, c->inverse_mass_b) : c->inverse_mass_b);
}

// One mass for both tangents, that of the most mobile direction. With a matrix, an impulse that is
// cut back to the friction cone would no longer oppose the sliding.
INLINE lanes mass_in_plane(lanes xx, lanes xy, lanes yy) {
    const lanes half_difference = (xx - yy) * 0.5f;
    return lanes_inverse_above(
        (xx + yy) * 0.5f + lanes_sqrt(half_difference * half_difference + xy * xy), LEAST_MOBILITY);
}

// Reads the headers of the contacts. Returns how many points each has.
INLINE lanes read_traits(contact_bundle *c) {
    lanes counts = LANES_ZERO;
    c->heeded = c->conveys = false;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const contact *source = (const contact *)c->head.items.at[lane];
        counts[lane] = source->count;
        c->heeded |= source->heeded;
        c->conveys |= source->conveys;
    }
    return counts;
}

// Returns the middle of the points that are nearest to touching.
INLINE wide3 prepare_points(contact_bundle *c, const contact_setup *setup, lanes counts, bool two) {
    const places *items = &c->head.items;
    const wide4 stored = gather(items, offsetof(contact, impulses));
    const lanes impulses[] = {stored.v.x, stored.v.y, stored.v.z, stored.w};
    const lanes gap = gather(items, offsetof(contact, impulse)).v.y;
    wide3 anchors[MANIFOLD_POINTS], sum = WIDE3_ZERO;
    const wide3 span = wide3_sub(gather(items, offsetof(contact, points[1])).v,
                                 gather(items, offsetof(contact, points[0])).v);
    const lanes fade = 1 / lanes_clamp(FRICTION_FADE_SLOPE * wide3_length(span), lanes_splat(1e-6f),
                                       lanes_splat(CONTACT_MARGIN));
    lanes weights = LANES_ZERO;
    for (uint32_t i = 0; i < point_count(c); i++) {
        const wide4 source = gather(items, offsetof(contact, points) + i * sizeof(contact_point));
        const lanes_mask used = lanes_less(lanes_splat((float)i), counts);
        const arms along = arms_at(setup, source.v, c->normal, two);
        point_lanes *p = &c->points[i];
        set_arms(&p->arms, along, two);
        p->mass =
            lanes_where(used, lanes_inverse_above(c->mobility + spin_coupling(&along, &along, two),
                                                  LEAST_MOBILITY));
        p->separation = source.w;
        p->impulse = impulses[i] * setup->share;
        p->total = LANES_ZERO;
        const lanes weight =
            lanes_where(used, lanes_max(1 - (source.w - gap) * fade, lanes_splat(1e-3f)));
        anchors[i] = source.v;
        sum = wide3_add_scaled(sum, source.v, weight);
        weights += weight;
    }
    const wide3 middle = wide3_scale(sum, 1 / weights);
    for (uint32_t i = 0; i < point_count(c); i++) {
        c->points[i].lever = wide3_length(wide3_sub(anchors[i], middle));
        for (uint32_t k = 0; k < i; k++)
            c->couplings[BELOW_DIAGONAL(i, k)] =
                c->mobility + spin_coupling(&c->points[i].arms, &c->points[k].arms, two);
    }
    return middle;
}

INLINE void prepare_friction(contact_bundle *c, const contact_setup *setup, wide3 middle,
                             bool two) {
    const wide4 stored = gather(&c->head.items, offsetof(contact, slide_impulse));
    const wide3 *t = c->tangents;
    wide3_tangents(c->normal, c->tangents);
    for (uint32_t i = 0; i < 2; i++) {
        set_arms(&c->slide_arms[i], arms_at(setup, middle, t[i], two), two);
        c->held.slide[i] = wide3_dot(stored.v, t[i]) * setup->share;
    }
    const arms *along = c->slide_arms;
    c->slide_mass = mass_in_plane(
        linear_coupling(c, t[0], t[0], two) + spin_coupling(&along[0], &along[0], two),
        linear_coupling(c, t[0], t[1], two) + spin_coupling(&along[0], &along[1], two),
        linear_coupling(c, t[1], t[1], two) + spin_coupling(&along[1], &along[1], two));
    set_arms(&c->twist_arms, arms_about(setup, c->normal, c->normal, two), two);
    c->twist_mass =
        lanes_inverse_above(spin_coupling(&c->twist_arms, &c->twist_arms, two), LEAST_MOBILITY);
    c->held.twist = stored.w * setup->share;
    if (!c->conveys)
        return;
    const wide3 belt = gather(&c->head.items, offsetof(contact, belt_velocity)).v;
    for (uint32_t i = 0; i < 2; i++)
        c->belt_speeds[i] = wide3_dot(belt, t[i]);
}

INLINE void prepare_rolling(contact_bundle *c, const contact_setup *setup, bool two) {
    const wide4 stored = gather(&c->head.items, offsetof(contact, roll_impulse));
    c->rolls = lanes_bits(lanes_positive(stored.w));
    if (!c->rolls)
        return;
    c->rolling_arm = stored.w;
    for (uint32_t i = 0; i < 2; i++) {
        set_arms(&c->roll_arms[i], arms_about(setup, c->tangents[i], c->tangents[i], two), two);
        c->held.roll[i] = lanes_where(lanes_positive(stored.w),
                                      wide3_dot(stored.v, c->tangents[i]) * setup->share);
    }
    const arms *along = c->roll_arms;
    c->roll_mass = mass_in_plane(spin_coupling(&along[0], &along[0], two),
                                 spin_coupling(&along[0], &along[1], two),
                                 spin_coupling(&along[1], &along[1], two));
}

// The speed at which each point will arrive, if it falls freely until then. Half a substep's gain
// is what the integrator's velocity lags behind its position.
INLINE void prepare_approaches(solver *s, contact_bundle *c, bool two) {
    const ends v = gather_ends(s->velocities, &c->head, two);
    lanes gains[2] = {0};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        for (uint32_t side = !two; side < 2; side++) {
            const uint32_t row = c->head.rows[side][lane];
            gains[side][lane] =
                vec3_dot(wide3_lane(&s->bodies[row / LANES].gain.linear, row % LANES),
                         wide3_lane(&c->normal, lane));
        }
    }
    c->pressing = lanes_max(lanes_abs(gains[0]), lanes_abs(gains[1]));
    if (two) { // if both could fall, one that stands still is taken to be held up
        const lanes_mask both = lanes_positive(gains[0] * gains[1]);
        const lanes speeds[2] = {wide3_dot(v.a.linear, c->normal),
                                 wide3_dot(v.b.linear, c->normal)};
        for (uint32_t side = 0; side < 2; side++)
            gains[side] = lanes_where(
                ~(both & lanes_less(4 * lanes_abs(speeds[side]), c->pressing)), gains[side]);
    }
    const lanes pull = c->pull = gains[0] - gains[1];
    const lanes sliding = wide3_dot(c->normal, relative_velocity(&v, two));
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        const lanes closing = -(sliding + spin_speed(&p->arms, &v, two));
        const lanes squared =
            closing * (closing + pull) + 2 / s->h * pull * lanes_max(p->separation, LANES_ZERO);
        c->approaches[i] =
            lanes_where(lanes_positive(closing), lanes_sqrt(lanes_max(squared, LANES_ZERO)));
    }
}

INLINE void push_ends(ends *v, const contact_bundle *c, wide3 impulse, bool two) {
    v->b.linear = wide3_add_product(v->b.linear, impulse, c->inverse_mass_b);
    if (two)
        v->a.linear = wide3_add_product(v->a.linear, wide3_neg(impulse), c->inverse_mass_a);
}

INLINE wide3 along_tangents(const contact_bundle *c, const lanes amounts[2]) {
    return wide3_add_scaled(wide3_scale(c->tangents[0], amounts[0]), c->tangents[1], amounts[1]);
}

// Adds what the last tick's impulses would do to the bodies' first warm start.
INLINE void warm_start(solver *s, const contact_bundle *c, bool two) {
    ends v = gather_ends(s->moves, &c->head, two);
    lanes normal_impulse = LANES_ZERO;
    for (const point_lanes *p = c->points; p < c->points + point_count(c); p++) {
        spin_up(&v, &p->arms, p->impulse, two);
        normal_impulse += p->impulse;
    }
    spin_up(&v, &c->twist_arms, c->held.twist, two);
    for (uint32_t i = 0; i < 2; i++) {
        spin_up(&v, &c->slide_arms[i], c->held.slide[i], two);
        if (c->rolls)
            spin_up(&v, &c->roll_arms[i], c->held.roll[i], two);
    }
    push_ends(&v, c, wide3_add_scaled(along_tangents(c, c->held.slide), c->normal, normal_impulse),
              two);
    scatter_ends(s->moves, &c->head, &v, two);
}

// Lowers a cap, or raises one that another contact has lowered.
static float recapped(float cap, float usual, float wanted) {
    return min_f(cap < usual ? max_f(cap, wanted) : wanted, usual);
}

static void cap_crushed(const solver *s, const contact_bundle *c, uint32_t lane) {
    const environment *world = &s->sim->environment;
    const uint32_t row = c->head.rows[1][lane];
    const body *b = &s->sim->bodies[s->slots[row]];
    const body *a = c->head.one_body ? NULL : &s->sim->bodies[s->slots[c->head.rows[0][lane]]];
    const float speed = PUSH_OUT_SPEED + (a ? 2 * vec3_length(body_velocity_at(a, b->center)) : 0);
    body_bundle *caps = &s->bodies[row / LANES];
    caps->max_speed[row % LANES] = recapped(caps->max_speed[row % LANES], world->max_speed,
                                            max_f(speed, vec3_length(b->velocity)));
    caps->max_angular_speed[row % LANES] =
        recapped(caps->max_angular_speed[row % LANES], world->max_angular_speed,
                 max_f(speed / b->extent.outer, vec3_length(b->angular_velocity)));
}

// See CRUSH_DEPTH.
INLINE void find_crushed(const solver *s, const contact_bundle *c, wide3 middle, bool two) {
    const lanes depth = -c->points[0].separation, height = -wide3_dot(middle, c->normal);
    const lanes_mask deep = lanes_less(CRUSH_DEPTH * lanes_abs(height), depth);
    FOR_EACH_BIT (lane, lanes_bits(deep))
        if (!two || !body_responds(s->sim, s->slots[c->head.rows[0][lane]]))
            cap_crushed(s, c, lane);
}

INLINE void prefetch_contacts(const solver *s, const contact_bundle *c) {
    const contact_bundle *end = contacts(s) + s->constraints[FEATURE_CONTACT].count;
    for (uint32_t lane = 0; c + 1 < end && lane < LANES; lane++)
        prefetch(c[1].head.items.at[lane], sizeof(contact));
    prefetch(&c[min_u32(2, (uint32_t)(end - c - 1))].head, sizeof c->head);
}

INLINE void prepare_contact(bool two, solver *s, contact_bundle *c) {
    prefetch_contacts(s, c);
    const wide4 normal = gather(&c->head.items, offsetof(contact, normal));
    const wide4 offset = gather(&c->head.items, offsetof(contact, offset));
    contact_setup setup;
    setup.offset = offset.v;
    setup.share = lanes_splat(1 / (float)s->subdivision);
    setup.b = gather_response(s->responses, c->head.rows[1]);
    c->inverse_mass_b = setup.b.inverse_mass;
    if (two) {
        setup.a = gather_response(s->responses, c->head.rows[0]);
        c->inverse_mass_a = setup.a.inverse_mass;
    }
    c->normal = normal.v;
    c->friction = normal.w;
    c->mobility = linear_coupling(c, normal.v, normal.v, two);
    c->keep = 1 - s->contact_softness.give / c->head.firmness;

    const wide3 middle = prepare_points(c, &setup, read_traits(c), two);
    find_crushed(s, c, middle, two);
    prepare_friction(c, &setup, middle, two);
    prepare_rolling(c, &setup, two);
    c->bounces = lanes_bits(lanes_positive(offset.w)) | c->head.landing;
    if (c->heeded || c->bounces)
        prepare_approaches(s, c, two);
    if (c->bounces) {
        c->restitution = offset.w;
        s->can_bounce = true;
    }
    warm_start(s, c, two);
}

INLINE void store_contact(solver *s, contact_bundle *c) {
    prefetch_contacts(s, c);
    const places *items = &c->head.items;
    const lanes scale = lanes_splat((float)s->subdivision);
    lanes impulses[MANIFOLD_POINTS] = {0}, total = LANES_ZERO, approach = LANES_ZERO,
          gap = lanes_splat(FLT_MAX);
    for (uint32_t i = 0; i < point_count(c); i++) {
        const point_lanes *p = &c->points[i];
        const lanes separation = sane(p->separation);
        UNROLLED
        for (uint32_t lane = 0; lane < LANES; lane++)
            ((contact *)items->at[lane])->points[i].separation = separation[lane];
        impulses[i] = p->impulse * scale;
        total += p->total;
        gap = lanes_min(gap, lanes_select(lanes_positive(p->mass) |
                                              lanes_less(lanes_splat((float)i), LANES_ONE),
                                          p->separation, gap));
        if (c->heeded)
            approach = lanes_max(approach, lanes_where(lanes_positive(p->total), c->approaches[i]));
    }
    scatter(items, offsetof(contact, impulse),
            (wide4){{sane(total), sane(gap), sane(approach)},
                    gather(items, offsetof(contact, impulse)).w});
    scatter_sane(items, offsetof(contact, impulses),
                 (wide4){{impulses[0], impulses[1], impulses[2]}, impulses[3]});
    scatter_sane(
        items, offsetof(contact, slide_impulse),
        (wide4){wide3_scale(along_tangents(c, c->held.slide), scale), c->held.twist * scale});
    if (c->rolls)
        scatter_sane(items, offsetof(contact, roll_impulse),
                     (wide4){wide3_scale(along_tangents(c, c->held.roll), scale), c->rolling_arm});
}

// The solver reads these only before its first substep, and writes them again after its last.
INLINE void show_impulses(const solver *s, const contact_bundle *c) {
    const float scale = (float)s->subdivision;
    const wide3 slide = wide3_scale(along_tangents(c, c->held.slide), lanes_splat(scale));
    for (uint32_t lane = 0; lane < LANES; lane++) {
        contact *to = (contact *)c->head.items.at[lane];
        for (uint32_t i = 0; i < to->count; i++)
            to->impulses[i] =
                c->points[i].impulse[lane] * scale + (s->can_bounce ? c->impact.shown[i][lane] : 0);
        to->slide_impulse = wide3_lane(&slide, lane);
    }
}
