// glTF's joints, which are sets of limits and drives, as ours. Also those that carry triggers.
#include "tools/physctl/import/gltf.h"

#include "proto/joint.h"

#include <string.h>

enum { ANGULAR = 3, AXES = 6 };

// A joint while it is read. Its axes are along and then about those of its frames.
typedef struct draft {
    const model_node *node;
    physd_axis_def axes[AXES];
    physd_joint_def distance; // if its type says so
    float cone_angle;
    uint32_t cone_axis;
} draft;

static const physd_axis_def *free_axis(void) {
    return axis_def_schema.defaults;
}

static bool is_locked(const physd_axis_def *a) {
    return a->lower == 0 && a->upper == 0;
}

static bool is_driven(const physd_axis_def *a) {
    return a->stiffness > 0 || a->damping > 0 || a->frequency > 0 || a->max_motor_force > 0;
}

static bool is_free(const physd_axis_def *a) {
    return a->lower == -PHYSD_NONE && a->upper == PHYSD_NONE && !is_driven(a);
}

static float coordinate(importer *im, const draft *d, uint32_t axis, float value) {
    if (axis < ANGULAR || fabsf(value) == PHYSD_NONE || fabsf(value) <= PI)
        return value;
    if (fabsf(value) > PI + 1e-3f)
        note(im, d->node, "a joint's angles are held to half a turn either way");
    return copysignf(PI, value);
}

// ---- Limits -------------------------------------------------------------------------------------

typedef struct limit {
    float lower, upper;
    float stiffness, damping; // the first is PHYSD_NONE for a hard one
} limit;

// A soft limit whose ends are equal is a spring.
static bool is_spring(importer *im, const draft *d, limit l) {
    if (l.stiffness != PHYSD_NONE && l.lower != l.upper)
        note(im, d->node, "a soft limit with a range becomes a hard one");
    return l.stiffness != PHYSD_NONE && l.lower == l.upper;
}

static void limit_axis(importer *im, draft *d, uint32_t axis, limit l) {
    physd_axis_def *a = &d->axes[axis];
    if (axis >= ANGULAR && l.lower <= -PI && l.upper >= PI)
        return;
    if (is_spring(im, d, l)) {
        a->stiffness = l.stiffness;
        a->damping = l.damping;
        a->target = coordinate(im, d, axis, l.lower);
    } else {
        a->lower = max_f(a->lower, coordinate(im, d, axis, l.lower));
        a->upper = min_f(a->upper, coordinate(im, d, axis, l.upper));
    }
}

static void limit_distance(importer *im, draft *d, limit l) {
    physd_joint_def *def = &d->distance;
    def->type = PHYSD_JOINT_DISTANCE;
    if (is_spring(im, d, l)) {
        def->stiffness = l.stiffness;
        def->damping = l.damping;
        def->length = l.lower;
    } else {
        def->lower = max_f(def->lower, l.lower);
        def->upper = min_f(def->upper, l.upper);
    }
}

// A limit on two or three axes is on a distance or an angle, which is never below 0.
static void limit_together(importer *im, draft *d, uint32_t first, uint32_t bits, limit l) {
    const uint32_t third = (uint32_t)__builtin_ctz(~bits);
    l.lower = max_f(l.lower, 0);
    if (l.upper > 0 && first != ANGULAR && bits == 7) {
        limit_distance(im, d, l);
        return;
    }
    if (l.lower > 0)
        note(im, d->node, "the min of a limit on two axes, or on three angular ones, is left out");
    l.lower = -l.upper;
    if (l.upper > 0 && first == ANGULAR && bits != 7 &&
        (d->cone_angle == PHYSD_NONE || d->cone_axis == third)) {
        is_spring(im, d, l);
        d->cone_angle = min_f(d->cone_angle, min_f(l.upper, PI));
        d->cone_axis = third;
        return;
    }
    if (l.upper > 0 && l.upper != PHYSD_NONE)
        note(im, d->node, "a round limit on several axes becomes one on each of them");
    for (uint32_t k = 0; k < 3; k++)
        if (bits >> k & 1)
            limit_axis(im, d, first + k, l);
}

// OMI's first form calls it a constraint. That holds on each axis by itself, in place of any
// before.
static void read_limit(importer *im, draft *d, const json_value *json, bool is_constraint) {
    gltf_note_others(im, d->node, gltf_expect(im, json, JSON_OBJECT), "a limit's",
                     is_constraint
                         ? "linearAxes angularAxes lowerLimit upperLimit stiffness damping"
                         : "linearAxes angularAxes min max stiffness damping");
    const double none = (double)PHYSD_NONE, end = is_constraint ? 0 : none;
    const limit l = {
        (float)fmax(gltf_number(im, json, is_constraint ? "lowerLimit" : "min", -end), -none),
        (float)fmin(gltf_number(im, json, is_constraint ? "upperLimit" : "max", end), none),
        (float)fmin(gltf_number(im, json, "stiffness", none), none),
        (float)gltf_number(im, json, "damping", is_constraint)};
    if (l.lower > l.upper)
        gltf_refuse(im, json, " has its lower end above its upper one");
    for (uint32_t first = 0; first < AXES; first += ANGULAR) {
        const json_value *list =
            gltf_get(im, json, first ? "angularAxes" : "linearAxes", JSON_LIST);
        uint32_t bits = 0;
        for (uint32_t i = 0; i < gltf_count(list); i++)
            bits |= 1U << gltf_index(im, &list->items[i], 3);
        if (bits & (bits - 1) && !is_constraint) {
            limit_together(im, d, first, bits, l);
            continue;
        }
        for (; bits; bits &= bits - 1) {
            const uint32_t axis = first + (uint32_t)__builtin_ctz(bits);
            if (is_constraint)
                d->axes[axis] = *free_axis();
            limit_axis(im, d, axis, l);
        }
    }
}

// ---- Drives -------------------------------------------------------------------------------------

// Its force is k (x0 - x) + c (v0 - v), which is a damped spring that rests at x0 + v0 c / k.
static void read_drive(importer *im, draft *d, const json_value *json) {
    const float unbounded = 1e9f; // N or N m, of a motor without a maxForce
    gltf_need(im, json, "type", JSON_TEXT);
    gltf_note_others(im, d->node, json, "a drive's",
                     "type mode axis maxForce positionTarget velocityTarget stiffness damping");
    const uint32_t axis = ANGULAR * gltf_choice(im, json, "type", KEYS("linear", "angular"), 0) +
                          gltf_index(im, gltf_need(im, json, "axis", JSON_NUMBER), 3);
    const bool accelerates = gltf_choice(im, json, "mode", KEYS("force", "acceleration"), 0);
    const float k = (float)gltf_number(im, json, "stiffness", 0),
                c = (float)gltf_number(im, json, "damping", 0);
    const float x0 = (float)gltf_number(im, json, "positionTarget", 0);
    const float v0 = (float)gltf_number(im, json, "velocityTarget", 0);
    const float most =
        min_f((float)gltf_number(im, json, "maxForce", (double)PHYSD_NONE), PHYSD_NONE);
    physd_axis_def *a = &d->axes[axis];
    if (k < 0 || c < 0)
        gltf_refuse(im, json, " must have no stiffness or damping below 0");
    if (k == 0 && c == 0) {
        note(im, d->node, "a drive with no stiffness and no damping has no force, and is left out");
    } else if (is_driven(a)) {
        note(im, d->node, "a drive on an axis that has a spring or a drive already is left out");
    } else if (k == 0 && (v0 != 0 || accelerates)) {
        note(im, d->node,
             "a drive with no stiffness becomes a motor, which uses all its maxForce "
             "whatever its damping");
        a->motor_speed = v0;
        a->max_motor_force = most == PHYSD_NONE ? unbounded : most;
    } else {
        a->target = k > 0 ? coordinate(im, d, axis, x0 + v0 * c / k) : 0;
        a->max_spring_force = most;
        *(accelerates ? &a->frequency : &a->stiffness) = accelerates ? sqrtf(k) / (2 * PI) : k;
        *(accelerates ? &a->damping_ratio : &a->damping) = accelerates ? c / (2 * sqrtf(k)) : c;
    }
}

// ---- Orders -------------------------------------------------------------------------------------

typedef struct joint_end {
    const model_body *body;
    affine frame; // in the world
} joint_end;

static void emit(importer *im, const model_node *node, physd_joint_def def,
                 const joint_end ends[2]) {
    const affine a = affine_mul(affine_inverse(ends[0].body->frame), ends[0].frame);
    const affine b = affine_mul(affine_inverse(ends[1].body->frame), ends[1].frame);
    def.a = ends[0].body->id;
    def.b = ends[1].body->id;
    def.local = true;
    def.position_a = dvec_round(a.origin);
    def.position_b = dvec_round(b.origin);
    def.rotation_a = affine_quat(a);
    def.rotation_b = affine_quat(b);
    order o;
    order_init(&o, OP_ADD_JOINT);
    o.add_joint.joint = (physd_joint_id){im->joint_count++, PHYSD_ANY_GENERATION};
    o.add_joint.def = def;
    add_order(im, node, &o);
}

static void take_coordinate(physd_joint_def *def, const physd_axis_def *a) {
    def->lower = a->lower;
    def->upper = a->upper;
    def->motor_speed = a->motor_speed;
    def->max_motor_force = a->max_motor_force;
    def->stiffness = a->stiffness;
    def->damping = a->damping;
    def->target = a->target;
    def->frequency = a->frequency;
    def->damping_ratio = a->damping_ratio;
    def->max_spring_force = a->max_spring_force;
}

// Takes the plainest type that says the same. Its axis is X, so the frames' axes are cycled.
static void emit_draft(importer *im, const draft *d, joint_end ends[2], bool collide) {
    uint32_t open = 0, unhindered = 0;
    for (uint32_t i = 0; i < AXES; i++) {
        open |= (uint32_t)!is_locked(&d->axes[i]) << i;
        unhindered |= (uint32_t)is_free(&d->axes[i]) << i;
    }
    const bool has_cone = d->cone_angle != PHYSD_NONE;
    const uint32_t turning = open >> ANGULAR, leading = turning ? turning : open;
    const uint32_t x = has_cone ? d->cone_axis : leading ? (uint32_t)__builtin_ctz(leading) : 0;
    physd_axis_def *axes = take(im, AXES, sizeof *axes);
    const physd_axis_def *named[AXES];
    const joint_end given[2] = {ends[0], ends[1]};
    for (uint32_t i = 0; i < AXES; i++) {
        axes[i] = d->axes[i / 3 * 3 + (i + x) % 3];
        named[i] = is_locked(&axes[i]) ? NULL : &axes[i];
        ends[i / 3].frame.axes[i % 3] = given[i / 3].frame.axes[(i + x) % 3];
    }
    physd_joint_def def = *(const physd_joint_def *)joint_def_schema.defaults,
                    distance = d->distance;
    def.collide = distance.collide = collide;
    def.cone_angle = d->cone_angle;
    if (!open && !has_cone) {
        def.type = PHYSD_JOINT_FIXED;
    } else if (!(open & (open - 1)) && !has_cone) {
        def.type = turning ? PHYSD_JOINT_HINGE : PHYSD_JOINT_SLIDER;
        take_coordinate(&def, &axes[turning ? ANGULAR : 0]);
    } else if (open == 7 << ANGULAR && open == unhindered) {
        def.type = PHYSD_JOINT_BALL;
    } else {
        def.type = PHYSD_JOINT_GENERIC;
        def.axes = (physd_joint_axes){named[0], named[1], named[2], named[3], named[4], named[5]};
    }
    if (distance.type == PHYSD_JOINT_DISTANCE)
        emit(im, d->node, distance, ends);
    if (distance.type != PHYSD_JOINT_DISTANCE || has_cone || unhindered != (1 << AXES) - 1)
        emit(im, d->node, def, ends);
}

// ---- Nodes --------------------------------------------------------------------------------------

// The body that the node moves with; or else the static one that it is on; or else the world.
static const model_body *holder(importer *im, const model_node *node) {
    const model_body *b = body_around(node);
    for (const model_node *n = node; n && !b; n = n->parent)
        b = n->body;
    if (b && b->id.generation)
        return b;
    if (!im->ground) {
        const model_node origin = {"world", .world = AFFINE_IDENTITY, .signs = {1, 1, 1}};
        im->ground = add_body(im, memcpy(take(im, 1, sizeof origin), &origin, sizeof origin));
        body_emit(im, im->ground);
    }
    return im->ground;
}

static void read_settings(importer *im, draft *d, const json_value *json, const char *extension) {
    const json_value *constraints = gltf_get(im, json, "constraints", JSON_LIST);
    if (constraints) {
        const json_value *all = gltf_list(im, extension, "constraints");
        for (uint32_t i = 0; i < constraints->count; i++) {
            const uint32_t index = gltf_index(im, &constraints->items[i], gltf_count(all));
            read_limit(im, d, &all->items[index], true);
        }
        return;
    }
    const json_value *own = gltf_item(im, json, "joint", gltf_list(im, extension, "physicsJoints"));
    if (!own)
        gltf_refuse(im, json, ".joint is missing");
    gltf_note_others(im, d->node, own, "a joint's", "limits drives");
    const json_value *limits = gltf_get(im, own, "limits", JSON_LIST);
    const json_value *drives = gltf_get(im, own, "drives", JSON_LIST);
    for (uint32_t i = 0; i < gltf_count(limits); i++)
        read_limit(im, d, &limits->items[i], false);
    for (uint32_t i = 0; i < gltf_count(drives); i++)
        read_drive(im, d, &drives->items[i]);
    for (uint32_t i = 0; i < AXES; i++)
        if (d->axes[i].lower > d->axes[i].upper)
            gltf_refuse(im, limits, " leave no room on one axis");
}

// The frames are the node and its connectedNode. In OMI's first form the node is both.
static void read_joint(importer *im, const model_node *node, const json_value *json,
                       const char *extension) {
    if (!json)
        return;
    gltf_note_others(im, node, json, "a joint's",
                     "joint connectedNode enableCollision constraints nodeA nodeB");
    draft d = {node, .distance = *(const physd_joint_def *)joint_def_schema.defaults,
               .cone_angle = PHYSD_NONE};
    for (uint32_t i = 0; i < AXES; i++)
        d.axes[i] = *free_axis();
    read_settings(im, &d, json, extension);
    const bool is_between = json_member(json, "constraints");
    const model_node *a =
        is_between ? gltf_node(im, gltf_need(im, json, "nodeA", JSON_NUMBER)) : node;
    const model_node *b =
        gltf_node(im, gltf_need(im, json, is_between ? "nodeB" : "connectedNode", JSON_NUMBER));
    if (!a->in_scene || !b->in_scene || a->is_skipped || b->is_skipped) {
        note(im, node, "joints to nodes that are not in the scene are left out");
        return;
    }
    const model_node *far = is_between ? node : b;
    joint_end ends[2] = {{.frame = affine_rigid(node->world, node->signs)},
                         {.frame = affine_rigid(far->world, far->signs)}};
    ends[0].body = holder(im, a);
    ends[1].body = holder(im, b);
    if (ends[0].body == ends[1].body)
        note(im, node, "joints within one body hold nothing, and are left out");
    else
        emit_draft(im, &d, ends, gltf_bool(im, json, "enableCollision"));
}

void joints_emit(importer *im) {
    for (uint32_t i = 0; im->has_physics && i < im->nodes.count; i++) {
        const model_node *node = im->nodes.items[i];
        if (node->is_skipped)
            continue;
        const json_value *khr = gltf_extension(im, node->json, KHR_BODIES);
        read_joint(im, node, gltf_get(im, khr, "joint", JSON_OBJECT), KHR_BODIES);
        read_joint(im, node, gltf_extension(im, node->json, OMI_JOINT), OMI_JOINT);
    }
    physd_joint_def weld = *(const physd_joint_def *)joint_def_schema.defaults;
    weld.type = PHYSD_JOINT_FIXED;
    for (uint32_t i = 0; i < im->bodies.count; i++) {
        const model_body *b = im->bodies.items[i];
        if (b->carrier && b->id.generation)
            emit(im, b->node, weld, (joint_end[]){{b->carrier, b->frame}, {b, b->frame}});
    }
}
