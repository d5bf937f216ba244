// glTF's motions, colliders, materials, filters, triggers and gravity. The extensions of Khronos
// and of OMI say most of them in the same words.
#include "tools/physctl/import/gltf.h"

#include "proto/definitions.h"

#include <string.h>

// What a node says in either extension.
typedef struct node_physics {
    model_node *node;
    const char *extension;
    bool is_omi;
    const json_value *motion, *collider, *trigger;
} node_physics;

// ---- Motion -------------------------------------------------------------------------------------

// Gives the moments that are infinite, which Khronos writes as 0, as locks about the world's axes.
static void lock_axes(importer *im, model_body *b, double moments[3]) {
    const double largest = fmax(fmax(moments[0], moments[1]), moments[2]);
    for (uint32_t k = 0; k < 3; k++) {
        if (moments[k] != 0)
            continue;
        uint32_t lock = 0;
        for (uint32_t axis = 0; axis < 3; axis++)
            if (fabs(dvec_dot(b->frame.axes[k], AFFINE_IDENTITY.axes[axis])) > 1 - 1e-6)
                lock = PHYSD_LOCK_ANGULAR_X << axis;
        b->def.locks |= lock;
        moments[k] = lock ? largest : 1000 * largest;
        note(im, b->node, "an infinite moment of inertia becomes %s",
             lock ? "a lock about that axis of the world" : "1,000 times the largest other one");
    }
}

// A body's own axes are those of its inertia, so its frame turns with them.
static void read_inertia(importer *im, const node_physics *p, model_body *b) {
    double m[3];
    if (!gltf_numbers(im, p->motion, "inertiaDiagonal", 3, m))
        return;
    const int zeros = (m[0] == 0) + (m[1] == 0) + (m[2] == 0);
    b->def.lock_rotation = zeros == 3 && !p->is_omi;
    if (p->is_omi && zeros % 3)
        note(im, p->node, "an inertia that is 0 about some axes follows from the shape about all");
    if (zeros == 3 || (zeros && p->is_omi))
        return;
    const affine axes = gltf_rotation(im, p->motion, "inertiaOrientation");
    if (!affine_is_near(axes, AFFINE_IDENTITY)) {
        b->frame = affine_mul(b->frame, axes);
        note(im, p->node, "a body's rotation is its node's times its inertiaOrientation");
    }
    lock_axes(im, b, m);
    b->def.inertia = dvec_round((dvec){m[0], m[1], m[2]});
}

static void read_mass(importer *im, const node_physics *p, model_body *b) {
    const json_value *mass = gltf_get(im, p->motion, "mass", JSON_NUMBER);
    if (mass && mass->number < 0)
        gltf_refuse(im, mass, " must not be below 0");
    b->def.mass = mass ? (float)mass->number : p->is_omi ? 1 : PHYSD_FROM_SHAPE;
    b->def.gravity_scale = (float)gltf_number(im, p->motion, "gravityFactor", 1);
    b->has_center = p->is_omi || json_member(p->motion, "centerOfMass");
    b->center = affine_point(p->node->world, gltf_vector(im, p->motion, "centerOfMass", (dvec){0}));
    read_inertia(im, p, b);
    if (b->def.mass != 0 || p->is_omi)
        return;
    b->def.mass = PHYSD_FROM_SHAPE;
    if (b->def.inertia.x > 0)
        b->def.locks |= PHYSD_LOCK_X | PHYSD_LOCK_Y | PHYSD_LOCK_Z;
    else
        b->def.type = PHYSD_BODY_KINEMATIC;
    note(im, p->node, "a body of infinite mass %s",
         b->def.inertia.x > 0 ? "turns, but stays in its place" : "is kinematic");
}

static void read_motion(importer *im, const node_physics *p) {
    static const char *const names[] = {"dynamic", "static",    "kinematic", "rigid",
                                        "vehicle", "character", NULL};
    static const physd_body_type types[] = {PHYSD_BODY_DYNAMIC,   PHYSD_BODY_STATIC,
                                            PHYSD_BODY_KINEMATIC, PHYSD_BODY_DYNAMIC,
                                            PHYSD_BODY_DYNAMIC,   PHYSD_BODY_KINEMATIC};
    gltf_note_others(im, p->node, p->motion, "a motion's",
                     take_text(im,
                               "%s mass centerOfMass inertiaDiagonal inertiaOrientation "
                               "linearVelocity angularVelocity gravityFactor",
                               p->is_omi ? "type" : "isKinematic"));
    model_body *b = p->node->body = add_body(im, p->node);
    b->gathers = true;
    if (p->is_omi && gltf_need(im, p->motion, "type", JSON_TEXT))
        b->def.type = types[gltf_choice(im, p->motion, "type", names, 0)];
    else
        b->def.type =
            gltf_bool(im, p->motion, "isKinematic") ? PHYSD_BODY_KINEMATIC : PHYSD_BODY_DYNAMIC;
    // Khronos has velocities in the node's axes. Godot writes them in the world's.
    const affine axes = p->is_omi ? AFFINE_IDENTITY : b->frame;
    const vec3 linear =
        dvec_round(affine_vector(axes, gltf_vector(im, p->motion, "linearVelocity", (dvec){0})));
    const vec3 angular =
        dvec_round(affine_vector(axes, gltf_vector(im, p->motion, "angularVelocity", (dvec){0})));
    if (b->def.type == PHYSD_BODY_DYNAMIC)
        read_mass(im, p, b);
    if (b->def.type != PHYSD_BODY_STATIC) {
        b->def.velocity = linear;
        b->def.angular_velocity = angular;
    } else if (!vec3_is_zero(linear) || !vec3_is_zero(angular)) {
        note(im, p->node, "the velocity of a static body is left out");
    }
}

// ---- Materials and filters ----------------------------------------------------------------------

static physd_combine read_combine(importer *im, const json_value *material, const char *key) {
    return PHYSD_COMBINE_AVERAGE + gltf_choice(im, material, key,
                                               KEYS("average", "minimum", "multiply", "maximum"),
                                               PHYSD_COMBINE_DEFAULT - PHYSD_COMBINE_AVERAGE);
}

static uint32_t read_material(importer *im, const json_value *all, const json_value *material) {
    uint32_t slot = memo(im, MEMO_MATERIAL, &material, sizeof material)->number;
    if (slot)
        return slot;
    const model_node named = {.name = gltf_name(im, all, material)};
    gltf_note_others(
        im, &named, material, "a material's",
        "staticFriction dynamicFriction restitution frictionCombine restitutionCombine");
    const double friction = gltf_number(im, material, "dynamicFriction", 0.6);
    if (gltf_number(im, material, "staticFriction", 0.6) != friction)
        note(im, &named, "a material has one friction, so dynamicFriction also holds at rest");
    const double restitution = gltf_number(im, material, "restitution", 0);
    if (restitution > 1)
        note(im, &named, "a restitution above 1 becomes 1");
    slot = add_material(im, named.name, (float)friction, (float)fmin(restitution, 1));
    memo(im, MEMO_MATERIAL, &material, sizeof material)->number = slot;
    return slot;
}

// Layer 1 is left to the bodies that are in no system.
static uint64_t layers_of(importer *im, const json_value *filter, const char *key, uint64_t usual) {
    const json_value *names = gltf_get(im, filter, key, JSON_LIST);
    uint64_t layers = 0;
    for (uint32_t i = 0; i < gltf_count(names); i++) {
        const char *name = gltf_expect(im, &names->items[i], JSON_TEXT)->text;
        uint32_t k = 0;
        while (k < im->systems.count && strcmp(im->systems.items[k], name) != 0)
            k++;
        if (k == 63)
            gltf_refuse(im, &names->items[i], " is one collision system more than the limit of 63");
        if (k == im->systems.count) {
            APPEND(im, im->systems, name);
            note(im, NULL, "layer 0x%llx is the collision system \"%s\"", 2ULL << k, name);
        }
        layers |= UINT64_C(2) << k;
    }
    return names ? layers : usual;
}

// Filters and the rules that combine materials belong to a whole body.
static void read_surface(importer *im, const node_physics *p, const json_value *owner,
                         model_body *b, model_collider *c) {
    const json_value *filter =
        gltf_item(im, owner, "collisionFilter", gltf_list(im, p->extension, "collisionFilters"));
    gltf_note_others(im, p->node, filter, "a filter's",
                     "collisionSystems collideWithSystems notCollideWithSystems");
    const uint64_t systems = layers_of(im, filter, "collisionSystems", 0),
                   layer = systems ? systems : 1;
    uint64_t mask = layers_of(im, filter, "collideWithSystems", UINT64_MAX);
    mask &= ~layers_of(im, filter, "notCollideWithSystems", 0);
    if (layer & (layer - 1))
        note(im, p->node, "a collider in several systems meets whatever admits any one of them");

    const json_value *materials = gltf_list(im, p->extension, "physicsMaterials");
    const json_value *material = gltf_item(im, owner, "physicsMaterial", materials);
    if (material)
        c->def.material = read_material(im, materials, material);
    const physd_combine friction = read_combine(im, material, "frictionCombine");
    const physd_combine restitution = read_combine(im, material, "restitutionCombine");

    physd_body_def *def = &b->def;
    if (b->colliders.count == 0) {
        def->layer = layer;
        def->mask = mask;
        def->friction_combine = friction;
        def->restitution_combine = restitution;
    }
    if (def->layer != layer || def->mask != mask)
        note(im, b->node, "a body has one filter, so it meets what any of its colliders would");
    if (def->friction_combine != friction || def->restitution_combine != restitution)
        note(im, b->node, "a body combines all its materials by the rules of its first collider");
    def->layer |= layer;
    def->mask |= mask;
}

// In glTF the earlier of average, minimum, maximum and multiply holds; here, the later in our list.
static void note_rival_rules(importer *im) {
    uint32_t friction = 0, restitution = 0;
    for (uint32_t i = 0; i < im->bodies.count; i++) {
        friction |= 1U << im->bodies.items[i]->def.friction_combine;
        restitution |= 1U << im->bodies.items[i]->def.restitution_combine;
    }
    if (__builtin_popcount(friction >> 1) > 1 || __builtin_popcount(restitution >> 1) > 1)
        note(im, NULL,
             "where two materials combine by different rules, the later of average, "
             "minimum, multiply and maximum holds, which is not glTF's order");
}

// ---- Colliders and triggers ---------------------------------------------------------------------

static bool read_geometry(importer *im, const node_physics *p, const json_value *owner,
                          model_collider *out) {
    gltf_note_others(im, p->node, owner, "a collider's or trigger's",
                     "geometry shape nodes physicsMaterial collisionFilter");
    const json_value *geometry = gltf_get(im, owner, "geometry", JSON_OBJECT);
    gltf_note_others(im, p->node, geometry, "a geometry's", "shape mesh node convexHull");
    return gltf_collider(im, p->node, geometry ? geometry : owner, p->is_omi, out);
}

// In OMI, a collider without a shape makes one static body of those below it.
static void read_collider(importer *im, const node_physics *p) {
    model_collider c;
    const bool has_shape = read_geometry(im, p, p->collider, &c);
    model_body *b = body_around(p->node);
    if (!b) {
        b = p->node->body = add_body(im, p->node);
        b->gathers = !has_shape && p->is_omi;
    }
    if (has_shape) {
        read_surface(im, p, p->collider, b, &c);
        APPEND(im, b->colliders, c);
    }
}

// The nearest sensor above that lists no nodes and has no shape, which in OMI gathers all below it.
static model_body *open_sensor_around(const model_node *node) {
    while (node && !(node->sensor && node->sensor->gathers))
        node = node->body ? NULL : node->parent;
    return node ? node->sensor : NULL;
}

static void read_trigger(importer *im, const node_physics *p) {
    model_node *node = p->node;
    const json_value *parts = gltf_get(im, p->trigger, "nodes", JSON_LIST);
    model_collider c;
    const bool lists_only =
        parts && !json_member(p->trigger, "geometry") && !json_member(p->trigger, "shape");
    const bool has_shape = !lists_only && read_geometry(im, p, p->trigger, &c);
    if (!node->sensor && has_shape)
        node->sensor = open_sensor_around(node);
    if (!node->sensor) {
        model_body *b = node->sensor = add_body(im, node), *around = body_around(node);
        b->def.sensor = true;
        b->gathers = p->is_omi && !has_shape && !parts;
        b->carrier = around && around->def.type != PHYSD_BODY_STATIC ? around : NULL;
    }
    for (uint32_t i = 0; i < gltf_count(parts); i++) {
        model_node *part = gltf_node(im, &parts->items[i]);
        const model_node *above = part->parent;
        while (above && above != node)
            above = above->parent;
        if (!above)
            gltf_refuse(im, &parts->items[i], " must name a node below the trigger's own");
        part->sensor = node->sensor;
    }
    if (!has_shape)
        return;
    const json_value *whole =
        json_member(gltf_extension(im, node->sensor->node->json, p->extension), "trigger");
    read_surface(im, p, json_member(p->trigger, "collisionFilter") ? p->trigger : whole,
                 node->sensor, &c);
    APPEND(im, node->sensor->colliders, c);
}

// ---- Gravity ------------------------------------------------------------------------------------

static dvec gravity_of(importer *im, const json_value *amount, const json_value *way) {
    return dvec_scale(dvec_normalize(gltf_vector(im, way, "direction", (dvec){0, -1, 0})),
                      gltf_need(im, amount, "gravity", JSON_NUMBER)->number);
}

static dvec read_world_gravity(importer *im) {
    const json_value *gravity = gltf_extension(im, im->json.root, OMI_GRAVITY);
    if (!gravity)
        return (dvec){0, -9.81, 0};
    gltf_note_others(im, NULL, gravity, "the gravity's", "gravity direction");
    order o;
    order_init(&o, OP_SET_GRAVITY);
    o.set_gravity.gravity = dvec_round(gravity_of(im, gravity, gravity));
    add_order(im, NULL, &o);
    return dvec_from(o.set_gravity.gravity);
}

// The world's gravity is added last, unless the volume says to stop.
static void read_gravity_volume(importer *im, const model_node *node, dvec outside) {
    const json_value *volume = gltf_extension(im, node->json, OMI_GRAVITY);
    if (!volume)
        return;
    model_body *b = node->sensor;
    if (strcmp(gltf_need(im, volume, "type", JSON_TEXT)->text, "directional") != 0 || !b ||
        b->node != node || b->carrier) {
        note(im, node, "gravity is left out, unless it is directional and in a static trigger");
        return;
    }
    gltf_note_others(im, node, volume, "the gravity's", "type gravity directional stop replace");
    const dvec own = gravity_of(im, volume, gltf_get(im, volume, "directional", JSON_OBJECT));
    physd_medium_def *medium = take(im, 1, sizeof *medium);
    *medium = medium_def_defaults;
    medium->gravity = dvec_round(dvec_add_scaled(
        own, affine_vector(affine_inverse(b->frame), outside), !gltf_bool(im, volume, "stop")));
    b->def.medium = medium;
    note(im, node, "where volumes of gravity overlap, the smallest alone holds");
}

// ---- Nodes --------------------------------------------------------------------------------------

// In OMI's first form the body's object is its motion, or has the type "trigger", and the shapes
// are on nodes of their own.
static void read_first_omi_form(importer *im, const json_value *body, node_physics *p) {
    static const json_value shapeless = {.type = JSON_OBJECT};
    const json_value *type = gltf_get(im, body, "type", JSON_TEXT);
    const json_value *shape = gltf_extension(im, p->node->json, OMI_SHAPE);
    const bool is_trigger = type && strcmp(type->text, "trigger") == 0;
    if (is_trigger)
        p->trigger = &shapeless;
    else if (type)
        p->motion = body;
    if (shape)
        *(is_trigger || (!type && open_sensor_around(p->node)) ? &p->trigger : &p->collider) =
            shape;
}

static void read_node(importer *im, model_node *node) {
    const json_value *khr = gltf_extension(im, node->json, KHR_BODIES);
    const json_value *omi = gltf_extension(im, node->json, OMI_BODY), *own = khr ? khr : omi;
    if (khr && omi)
        note(im, node, OMI_BODY " is not read where a node has " KHR_BODIES " too");
    node_physics p = {node,
                      khr ? KHR_BODIES : OMI_BODY,
                      !khr,
                      gltf_get(im, own, "motion", JSON_OBJECT),
                      gltf_get(im, own, "collider", JSON_OBJECT),
                      gltf_get(im, own, "trigger", JSON_OBJECT)};
    if (!khr)
        read_first_omi_form(im, omi, &p);
    if (p.motion != own)
        gltf_note_others(im, node, own, "a body's",
                         khr ? "motion collider trigger joint" : "motion collider trigger type");
    if (p.motion)
        read_motion(im, &p);
    if (p.collider)
        read_collider(im, &p);
    if (p.trigger)
        read_trigger(im, &p);
    node->is_replaced |= p.collider || p.trigger;
    node->has_physics = own || p.collider || p.trigger || gltf_extension(im, node->json, OMI_JOINT);
    im->has_physics |= node->has_physics;
}

void physics_gather(importer *im) {
    const dvec gravity = read_world_gravity(im);
    for (uint32_t i = 0; i < im->nodes.count; i++) {
        if (im->nodes.items[i]->is_skipped)
            continue;
        read_node(im, im->nodes.items[i]);
        read_gravity_volume(im, im->nodes.items[i], gravity);
    }
    note_rival_rules(im);
    for (uint32_t i = 0; i < gltf_count(gltf_list(im, NULL, "nodes")); i++)
        if (!im->gltf_nodes[i].in_scene && !im->gltf_nodes[i].is_replaced)
            note(im, &im->gltf_nodes[i], "nodes that are not in the scene are left out");
}
