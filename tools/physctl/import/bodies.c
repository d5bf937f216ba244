// Bodies and their colliders as orders.
#include "tools/physctl/import/importer.h"

#include "proto/definitions.h"
#include "proto/formats/words.h"
#include "proto/limit.h"
#include "server/collide/shapes/shape.h"

#include <string.h>

model_body *add_body(importer *im, const model_node *node) {
    model_body *b = take(im, 1, sizeof *b);
    *b = (model_body){node, body_def_defaults, .frame = affine_rigid(node->world, node->signs)};
    b->def.type = PHYSD_BODY_STATIC;
    APPEND(im, im->bodies, b);
    return b;
}

model_body *body_around(const model_node *node) {
    while (node && !(node->body && node->body->gathers))
        node = node->parent;
    return node ? node->body : NULL;
}

static const char *label_of(importer *im, const model_node *node) {
    char *label = take(im, PHYSD_LABEL_SIZE, 1);
    for (size_t i = 0, length; node->name[i]; i += length) {
        const size_t whole = utf8_length(node->name + i);
        length = whole ? whole : 1;
        if (i + length >= PHYSD_LABEL_SIZE)
            break;
        memcpy(label + i, whole ? node->name + i : "?", length);
    }
    if (strcmp(label, node->name) != 0)
        note(im, node, "labels are cut to %u bytes, with ? for each that is not UTF-8",
             PHYSD_LABEL_SIZE - 1);
    return label;
}

// A body needs a shape, even if it is there only for its joints.
static void give_stand_in(physd_body_def *def) {
    static const physd_shape_def ball = {sizeof ball, PHYSD_SHAPE_SPHERE, .radius = 0.1f};
    def->shape = &ball;
    def->layer = def->mask = 0;
    if (def->type == PHYSD_BODY_DYNAMIC && def->mass == PHYSD_FROM_SHAPE)
        def->mass = 1;
}

// Returns the centre of its volume.
static vec3 give_shape(importer *im, model_body *b) {
    LIST_OF(physd_child) children = {0};
    vec3 moment = {0};
    float volume = 0;
    for (uint32_t i = 0; i < b->colliders.count; i++) {
        const fitted_shape fit = shape_fit(im, b, b->colliders.items[i]);
        if (fit.child.shape)
            APPEND(im, children, fit.child);
        moment = vec3_add_scaled(moment, fit.center, fit.volume);
        volume += fit.volume;
    }
    if (children.count > LIMIT_CHILDREN)
        refuse(im, b->node, "it has %u colliders, and a body takes at most %u", children.count,
               LIMIT_CHILDREN);
    physd_shape_def *whole = take(im, 1, sizeof *whole);
    const physd_child *first = children.items;
    if (children.count == 1 && vec3_is_zero(first->position) &&
        vec3_is_zero(quat_vector(first->rotation))) {
        *whole = *first->shape;
        b->def.scale = scale_factors(whole->scale);
        whole->scale = (vec3){0};
    } else {
        *whole = (physd_shape_def){sizeof *whole, PHYSD_SHAPE_COMPOUND,
                                   .children = {first, children.count, sizeof *first}};
    }
    b->def.shape = children.count ? whole : NULL;
    return volume > 0 ? vec3_scale(moment, 1 / volume) : moment;
}

void body_emit(importer *im, model_body *b) {
    physd_body_def *def = &b->def;
    if (b->carrier) { // a joint takes it along, and it is too light to matter
        def->type = PHYSD_BODY_DYNAMIC;
        def->mass = 1e-5f;
        def->gravity_scale = 0;
        note(im, b->node, "a trigger on a moving body is a body of its own, on a fixed joint");
    }
    const vec3 center = give_shape(im, b);
    if (!def->shape && b != im->ground) {
        const bool is_idle = def->type == PHYSD_BODY_STATIC || def->sensor;
        note(im, b->node,
             is_idle ? "static bodies and triggers without a shape are left out"
                     : "moving bodies without a collider are balls that meet nothing");
        if (is_idle)
            return;
    }
    if (!def->shape)
        give_stand_in(def);
    if (b->has_center && def->type == PHYSD_BODY_DYNAMIC)
        def->center_offset =
            vec3_sub(dvec_round(affine_point(affine_inverse(b->frame), b->center)), center);
    def->position = b->frame.origin;
    def->rotation = affine_quat(b->frame);
    def->label = label_of(im, b->node);
    order o;
    order_init(&o, OP_ADD_BODY);
    o.add_body.body = b->id = (physd_body_id){im->body_count++, PHYSD_ANY_GENERATION};
    o.add_body.def = *def;
    add_order(im, b->node, &o);
}
