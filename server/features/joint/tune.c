// Springs by frequency. Each is given the mass that it moves: that of everything on one side of its
// joint, taken as rigid, against everything on the other. So a shoulder knows the whole arm.
#include "server/features/joint/plan.h"

static point origin_of(const joint_plan *p, uint32_t row) {
    return p->solver->sim->bodies[p->solver->slots[p->vertices[row].structure]].center;
}

INLINE void add_second(composite *c, vec3 v, double weight) {
    const double x = (double)v.x, y = (double)v.y, z = (double)v.z;
    const double terms[] = {y * y + z * z, z * z + x * x, x * x + y * y, -x * y, -y * z, -z * x};
    for (uint32_t i = 0; i < 6; i++)
        c->second[i] += weight * terms[i];
}

// A body's inertia is that of a point mass, and of a rod along each of its principal axes.
static composite composite_of(const joint_plan *p, uint32_t row) {
    const double mass = (double)p->masses[row].mass;
    if (mass == 0)
        return (composite){.anchors = 1};
    const body *b = &p->solver->sim->bodies[p->solver->slots[row]];
    const vec3 at = point_sub(b->center, origin_of(p, row)),
               r = vec3_mul(b->inv_sqrt_inertia, b->inv_sqrt_inertia);
    const mat3 axes = mat3_from_quat(quat_mul(b->rotation, b->principal_axes));
    const double x = 1 / (double)r.x, y = 1 / (double)r.y, z = 1 / (double)r.z;
    composite c = {mass, .first = {mass * (double)at.x, mass * (double)at.y, mass * (double)at.z}};
    add_second(&c, at, mass);
    add_second(&c, axes.x, (y + z - x) / 2);
    add_second(&c, axes.y, (z + x - y) / 2);
    add_second(&c, axes.z, (x + y - z) / 2);
    return c;
}

INLINE void add_composite(composite *to, const composite *c, int32_t sign) {
    to->mass += sign * c->mass;
    for (uint32_t i = 0; i < 3; i++)
        to->first[i] += sign * c->first[i];
    for (uint32_t i = 0; i < 6; i++)
        to->second[i] += sign * c->second[i];
    to->anchors += sign * c->anchors;
}

// A side of a joint, for turning about the axis `n` through its pivot.
typedef struct rotor {
    double inertia;  // about its own centre
    double lever[3]; // from there to the pivot, across the axis
} rotor;

INLINE double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

INLINE rotor rotor_of(const composite *c, vec3 pivot, vec3 axis) {
    const double n[] = {(double)axis.x, (double)axis.y, (double)axis.z}, *t = c->second,
                 share = 1 / c->mass;
    const double unit = dot(n, n), along = dot(c->first, n);
    rotor r = {t[0] * n[0] * n[0] + t[1] * n[1] * n[1] + t[2] * n[2] * n[2] +
                   2 * (t[3] * n[0] * n[1] + t[4] * n[1] * n[2] + t[5] * n[2] * n[0]) -
                   (dot(c->first, c->first) * unit - along * along) * share,
               {(double)pivot.x - c->first[0] * share, (double)pivot.y - c->first[1] * share,
                (double)pivot.z - c->first[2] * share}};
    const double height = dot(r.lever, n);
    for (uint32_t i = 0; i < 3; i++)
        r.lever[i] -= height * n[i];
    return r;
}

// `held` is NULL if it is anchored. Two free sides have the mass matrix [A C; C B] in their spins.
INLINE double reduced_inertia(const composite *free, const composite *held, double mass, vec3 pivot,
                              vec3 axis) {
    const rotor one = rotor_of(free, pivot, axis);
    const double a = one.inertia + mass * dot(one.lever, one.lever);
    if (!held)
        return a;
    const rotor two = rotor_of(held, pivot, axis);
    const double b = two.inertia + mass * dot(two.lever, two.lever),
                 c = -mass * dot(one.lever, two.lever);
    return (a * b - c * c) / (a + b + 2 * c);
}

static void set_spring(joint_axis *axis, double mass) {
    const float rate = 2 * PI * axis->frequency, m = max_f((float)mass, 0);
    axis->stiffness = m * rate * rate;
    axis->damping = 2 * axis->damping_ratio * m * rate;
}

static const composite *tree_of(const joint_plan *p, uint32_t row) {
    return &p->composites[p->vertices[p->vertices[row].tree].root];
}

// By a and b. A joint that closes a loop knows only its own two bodies.
static void find_sides(const joint_plan *p, const planned_joint *j, composite sides[2]) {
    composite *child = &sides[!j->flipped], *parent = &sides[j->flipped];
    *child = j->role == ROLE_LOOP ? composite_of(p, j->rows[CHILD]) : p->composites[j->rows[CHILD]];
    *parent = j->role == ROLE_LOOP ? composite_of(p, j->rows[PARENT]) : *tree_of(p, j->rows[CHILD]);
    if (j->role != ROLE_LOOP)
        add_composite(parent, child, -1);
}

static void tune_joint(const joint_plan *p, const planned_joint *j) {
    const joint_table *joints = joints_of(p->solver->sim);
    joint_axis *axes = joints->controls[j->joint - joints->all].axes;
    composite sides[2];
    find_sides(p, j, sides);
    // Between two anchored sides, it is the lighter that moves.
    const bool b_is_free =
        sides[0].anchors && sides[1].anchors
            ? sides[0].mass == 0 || (sides[1].mass > 0 && sides[1].mass < sides[0].mass)
            : !sides[1].anchors;
    const composite *free = &sides[b_is_free],
                    *held = sides[!b_is_free].anchors ? NULL : &sides[!b_is_free];
    const double mass = held ? free->mass * held->mass / (free->mass + held->mass) : free->mass;

    const composite *chassis = &p->composites[j->rows[j->flipped ? CHILD : PARENT]];
    const bool bears =
        j->joint->type == PHYSD_JOINT_WHEEL && j->role != ROLE_LOOP && !sides[0].anchors;
    const double borne =
        bears ? (tree_of(p, j->rows[CHILD])->mass - chassis->unsprung) / chassis->wheels : mass;
    const struct joint_end *end = &j->joint->ends[0];
    const pose frame =
        pose_mul(body_pose(&p->solver->sim->bodies[end->body], origin_of(p, j->rows[CHILD])),
                 (pose){end->position, end->rotation});
    const mat3 turn = mat3_from_quat(frame.rotation);
    const vec3 directions[] = {turn.x, turn.y, turn.z};
    FOR_EACH_BIT (i, j->joint->axes_used & (LINEAR_AXES | ANGULAR_AXES))
        if (axes[i].frequency > 0)
            set_spring(&axes[i], i <= AXIS_Z ? borne
                                             : reduced_inertia(free, held, mass, frame.position,
                                                               directions[i - AXIS_ANGULAR_X]));
}

// The wheels of a chassis share its mass, so that it is the car that bounces at their frequency.
void joints_tune(const joint_plan *p) {
    const planned_joint *const end = p->joints + p->count;
    for (uint32_t row = 0; row < p->row_count; row++)
        if (p->vertices[p->vertices[row].structure].mass > 0)
            p->composites[row] = composite_of(p, row);
    for (const planned_joint *j = p->joints; j < end; j++)
        if (j->role == ROLE_BRANCH)
            add_composite(&p->composites[j->rows[PARENT]], &p->composites[j->rows[CHILD]], 1);
    for (const planned_joint *j = p->joints; j < end; j++) {
        if (j->role != ROLE_BRANCH || j->joint->type != PHYSD_JOINT_WHEEL)
            continue;
        composite sides[2], *chassis = &p->composites[j->rows[j->flipped ? CHILD : PARENT]];
        find_sides(p, j, sides);
        chassis->wheels++;
        chassis->unsprung += sides[1].mass;
    }
    for (const planned_joint *j = p->joints; j < end; j++)
        if (j->joint && j->joint->tuned)
            tune_joint(p, j);
}
