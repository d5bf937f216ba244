// The forces on a walker: its own drive, other walkers, walls and bodies.
#include "server/laws/crowd/crowd.h"
#include "server/laws/swarm/obstacle.h"

// In ranges. Repulsion grows no further in a deeper overlap, which bounds its stiffness.
static const double deepest_repulsion = 2;

// In m. A body that is deeper in a walker, as one put there is, pushes no harder.
static const double deepest_body = 0.1;

// The damping of a walker against a body, as a time: about half of critical, at the defaults.
static const double body_damping_time = 0.025;

// In s. The fastest walker moves a tenth of a metre in it.
static const double longest_step = 1.0 / 200;

// From -8 to 2, to a part in 30,000: a short series for a sixteenth of it, squared four times.
static double exponential(double x) {
    x /= 16;
    double e = 1 + x * (1 + x * (1. / 2 + x * (1. / 6 + x * (1. / 24 + x * (1. / 120 + x / 720)))));
    for (int i = 0; i < 4; i++)
        e *= e;
    return e;
}

// A walker held by six others rings at about sqrt(6 k / m), and the step must be under 2 over that.
double crowd_longest_step(const crowd_model *model, double mass) {
    const double stiffness = model->stiffness + model->repulsion / model->repulsion_range *
                                                    exponential(deepest_repulsion);
    return min_d(min_d(longest_step, model->reaction_time / 2), 1.5 * sqrt(mass / (6 * stiffness)));
}

// ---- Walkers and walls --------------------------------------------------------------------------

// A walker, and another or a wall.
typedef struct encounter {
    double2 normal;   // toward the walker
    double overlap;   // below 0 where there is a gap
    double2 velocity; // the other's, less the walker's
    double mass;      // reduced
} encounter;

typedef struct encounter_force {
    double2 total; // on the walker
    double repulsion, squeeze;
} encounter_force;

static inline encounter_force meet(const crowd_model *model, encounter e, double dt) {
    const double repulsion =
        model->repulsion *
        exponential(min_d(e.overlap / model->repulsion_range, deepest_repulsion));
    if (e.overlap <= 0)
        return (encounter_force){e.normal * repulsion, repulsion, 0};
    // Friction is held to what an explicit step can take from six contacts.
    const double grip = min_d(model->friction * e.overlap, e.mass / (3 * dt));
    const double squeeze = model->stiffness * e.overlap;
    const double2 tangent = double2_right(e.normal);
    return (encounter_force){e.normal * (repulsion + squeeze) +
                                 tangent * (grip * double2_dot(e.velocity, tangent)),
                             repulsion, squeeze};
}

// Two who meet dead ahead would stand there for ever. So each gives way to its right, the more as
// the other is in its way and is not going the same way.
static double2 sidestep(double2 heading, double2 others_heading, double2 normal) {
    const double in_the_way = max_d(-double2_dot(heading, normal), 0);
    return double2_right(heading) * (in_the_way * (1 - double2_dot(heading, others_heading)) / 2);
}

static void add_pair(crowd *c, uint32_t i, const cell_partner *partner, double dt) {
    crowd_walker *a = &c->walkers[i], *b = &c->walkers[partner->index];
    walker_effort *on_a = &c->efforts[i], *on_b = &c->efforts[partner->index];
    const double distance = sqrt(partner->distance_squared);
    const double overlap = a->radius + b->radius - distance;
    if (overlap < -CROWD_RANGES * c->model.repulsion_range)
        return;
    const double2 normal = distance > 0 ? double2_of(partner->offset) / distance : (double2){1, 0};
    const encounter e = {normal, overlap, b->velocity - a->velocity,
                         a->mass * b->mass / (a->mass + b->mass)};
    const encounter_force force = meet(&c->model, e, dt);
    const double swerve = force.repulsion * c->model.sidestep;
    on_a->force += force.total + sidestep(on_a->heading, on_b->heading, normal) * swerve;
    on_b->force -= force.total - sidestep(on_b->heading, on_a->heading, -normal) * swerve;
    a->squeeze += force.squeeze;
    b->squeeze += force.squeeze;
}

// The joint of two segments acts once, and only where it is the nearest point of both.
static bool acts_at(const floor_plan *plan, const wall_segment *s, double2 point) {
    const double along = double2_along(s->a, s->b, point);
    if (along <= 0)
        return !s->follows;
    if (along < 1 || s->next == PLAN_NO_SEGMENT)
        return true;
    return double2_along(plan->segments[s->next].a, plan->segments[s->next].b, point) <= 0;
}

static double2 wall_force(const crowd *c, crowd_walker *w, double dt) {
    const physd_indices near = plan_segments_near(&c->plan, w->position);
    double2 sum = {0};
    for (uint32_t k = 0; k < near.count; k++) {
        const wall_segment *s = &c->plan.segments[near.items[k]];
        if (c->plan.open[s->wall])
            continue;
        const double2 away = double2_away(s->a, s->b, w->position);
        const double distance = double2_length(away), overlap = w->radius - distance;
        if (overlap < -CROWD_RANGES * c->model.repulsion_range ||
            !acts_at(&c->plan, s, w->position))
            continue;
        const double2 normal =
            distance > 0 ? away / distance : double2_unit(double2_right(s->b - s->a));
        const encounter_force force =
            meet(&c->model, (encounter){normal, overlap, -w->velocity, w->mass}, dt);
        sum += force.total;
        w->squeeze += force.squeeze;
    }
    return sum;
}

void crowd_find_forces(crowd *c, double dt) {
    for (uint32_t i = 0; i < c->count; i++) {
        crowd_walker *w = &c->walkers[i];
        walker_effort *effort = &c->efforts[i];
        const double2 lacking = effort->heading * w->speed - w->velocity;
        w->squeeze = effort->body_squeeze;
        effort->force = lacking * (w->mass / c->model.reaction_time) + wall_force(c, w, dt);
    }
    for (pair_walk walk = {.list = &c->cells}; pair_walk_next(&walk);)
        for (const cell_partner *partner = walk.partners; partner < walk.end; partner++)
            add_pair(c, walk.point, partner, dt);
}

// ---- Bodies -------------------------------------------------------------------------------------

// The walker is a ball, at the height on its axis that is nearest to the body's centre. The spring
// between them takes a backward Euler step, which is stable however light the body is.
static void press(crowd *c, uint32_t index, obstacle *o, double h) {
    crowd_walker *w = &c->walkers[index];
    const double y = clamp_d(o->center[1], c->floor + WALKER_ANKLE + w->radius,
                             c->floor + c->height - w->radius);
    obstacle_touch touch;
    if (!obstacle_touches(o, double2_at_height(w->position, y), w->radius, &touch))
        return;
    const double2 normal = double2_of(touch.normal); // the floor takes the rest
    const double closing = touch.speed - double2_dot(w->velocity, normal);
    const double mobility = touch.mobility + double2_dot(normal, normal) / w->mass;
    const double spring = c->model.stiffness * h, damper = spring * (h + body_damping_time);
    const double wanted =
        (spring * min_d(touch.overlap, deepest_body) + damper * closing) / (1 + damper * mobility);
    if (wanted <= 0)
        return;
    const double impulse = obstacle_strike(o, &touch, wanted);
    w->velocity += normal * (impulse / w->mass);
    c->efforts[index].body_squeeze += impulse / h;
}

void crowd_meet_bodies(crowd *c, physd_substep *step) {
    // The points are at the middle of the part that can touch.
    const double3 margin = {WALKER_MAX_RADIUS, (c->height - WALKER_ANKLE) / 2, WALKER_MAX_RADIUS};
    const physd_indices bodies = obstacles_near(step, c->points, c->count, margin, c->mask);
    for (uint32_t i = 0; i < bodies.count; i++) {
        obstacle o;
        if (!obstacle_begin(&o, step, bodies.items[i]))
            continue;
        const physd_indices near = cell_list_within(&c->cells, o.min - margin, o.max + margin);
        for (uint32_t k = 0; k < near.count; k++)
            press(c, near.items[k], &o, physd_fix_to_double(step->h));
        obstacle_end(&o);
    }
}
