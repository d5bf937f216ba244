// The compound. Its nested children become one flat list under a tree.
#include "proto/error.h"
#include "proto/limit.h"
#include "proto/schema.h"
#include "server/collide/shapes/part.h"

static uint32_t count_pieces(const physd_shape_def *def) {
    if (def->type != PHYSD_SHAPE_COMPOUND)
        return 1;
    uint32_t count = 0;
    for (uint32_t i = 0; i < def->children.count; i++)
        count += count_pieces(((const physd_child *)array_item(&def->children, i))->shape);
    return count;
}

// `parent` has the pose, the material and the part that the children take on.
static physd_status add_children(const physd_shape_def *def, const compound_child *parent,
                                 bool is_top, geometry *g, physd_error *error) {
    for (uint32_t i = 0; i < def->children.count; i++) {
        const physd_child *given = array_item(&def->children, i);
        const uint16_t material =
            given->shape->material ? (uint16_t)given->shape->material : parent->shape.material;
        compound_child child = {
            .shape.material = material,
            .pose =
                pose_mul(parent->pose, (pose){given->position, quat_normalize(given->rotation)}),
            .part = is_top ? i : parent->part,
        };
        const bool nests = given->shape->type == PHYSD_SHAPE_COMPOUND;
        const physd_status status = nests ? add_children(given->shape, &child, false, g, error)
                                          : shape_create(given->shape, &child.shape, error);
        if (status != PHYSD_OK) {
            error_prefix(error, "children[%u].shape.", i);
            return status;
        }
        child.shape.material = material;
        if (!nests)
            g->children[g->child_count++] = child;
    }
    return PHYSD_OK;
}

static physd_status compound_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    const uint32_t count = count_pieces(def);
    if (count == 0 || count > LIMIT_CHILDREN)
        return error_set(error, PHYSD_INVALID, "children must hold 1 to %d convex shapes (got %u)",
                         LIMIT_CHILDREN, count);
    g->children = MEMORY_ARRAY(&g->memory, compound_child, count);
    if (!g->children)
        return geometry_out_of_memory(error);
    const compound_child root = {.shape.material = (uint16_t)def->material, .pose = POSE_IDENTITY};
    TRY(add_children(def, &root, true, g, error));

    aabb boxes[LIMIT_CHILDREN];
    g->bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        const compound_child *child = &g->children[i];
        boxes[i] = aabb_at(shape_bounds(&child->shape, child->pose), (point){0});
        g->bounds = aabb_union(g->bounds, boxes[i]);
        g->hash = hash_words(g->hash ^ shape_hash(&child->shape), &child->pose, sizeof child->pose);
        g->hash = hash_words(g->hash, &child->part, sizeof child->part);
    }
    g->mass = compound_mass(g->children, count);
    return tree_build(&g->tree, boxes, count) ? PHYSD_OK : geometry_out_of_memory(error);
}

static float compound_distance(const shape *s, vec3 p) {
    const geometry *g = s->geometry;
    float least = FLT_MAX;
    for (const compound_child *c = g->children; c < g->children + g->child_count; c++)
        least = min_f(least, shape_distance(&c->shape, pose_unapply(c->pose, p)));
    return least;
}

static part_name compound_part_name(const shape *s, uint32_t slot) {
    const compound_child *child = &s->geometry->children[slot];
    return (part_name){child->part, child->shape.material};
}

const shape_type compound_type = {.solid = true,
                                  .build = compound_build,
                                  .distance = compound_distance,
                                  .part_name = compound_part_name};
