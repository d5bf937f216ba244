// The compound. Its nested children become one flat list under a tree.
//
// Shapes are built on any thread, but only the world knows its shared ones. So a compound that
// names any is built in two steps: first the children that are written out, and then, by
// shape_link, the whole.
#include "proto/definitions.h"
#include "proto/error.h"
#include "proto/limit.h"
#include "proto/schema.h"
#include "server/collide/shapes/part.h"

static const physd_child *given_child(const physd_shape_def *def, uint32_t index) {
    return array_item(&def->children, index);
}

// ---- Flattening ---------------------------------------------------------------------------------

static uint32_t piece_count(const shape *s) {
    return shape_public_type(s) == PHYSD_SHAPE_COMPOUND ? s->geometry->child_count : 1;
}

static compound_child piece_of(const shape *s, uint32_t index) {
    if (shape_public_type(s) != PHYSD_SHAPE_COMPOUND)
        return (compound_child){.shape = *s, .pose = POSE_IDENTITY};
    const compound_child *child = &s->geometry->children[index];
    return shape_is_scaled(s) ? child_scaled(child, s->scale) : *child;
}

static physd_status add_pieces(const physd_shape_def *def, uint32_t part, geometry *g,
                               physd_error *error) {
    const compound_source *source = &g->sources[part];
    if (source->shape.type == PHYSD_SHAPE_PLANE || source->shape.type == PHYSD_SHAPE_SDF)
        return error_set(error, PHYSD_INVALID, "shape " NO_CHILD);
    TRY(shape_check_scale(&source->shape, source->scale, error));
    const shape s = shape_scaled(&source->shape, source->scale);
    const physd_child *given = given_child(def, part);
    const pose at = {given->position, quat_normalize(given->rotation)};
    for (uint32_t i = 0; i < piece_count(&s); i++) {
        compound_child child = piece_of(&s, i);
        child.pose = pose_mul(at, child.pose);
        if (child.shape.material == 0)
            child.shape.material = (uint16_t)def->material;
        child.part = part;
        child.first_slot = g->slot_count;
        const bool solid = shape_is_solid(&child.shape);
        if (__builtin_add_overflow(g->slot_count, solid ? 1 : child.shape.geometry->slot_count,
                                   &g->slot_count))
            return error_set(error, PHYSD_INVALID,
                             "shape makes over a billion triangles in all; use several bodies");
        g->has_surfaces |= !solid;
        g->children[g->child_count++] = child;
    }
    return PHYSD_OK;
}

// From the sources, at the poses that the definition gives them.
static physd_status assemble(const physd_shape_def *def, geometry *g, physd_error *error) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < g->source_count; i++)
        count += piece_count(&g->sources[i].shape);
    if (count == 0 || count > LIMIT_CHILDREN)
        return error_set(error, PHYSD_INVALID, "children must hold 1 to %d shapes (got %u)",
                         LIMIT_CHILDREN, count);
    g->children = MEMORY_ARRAY(&g->memory, compound_child, count);
    if (!g->children)
        return geometry_out_of_memory(error);
    for (uint32_t i = 0; i < g->source_count; i++)
        if (add_pieces(def, i, g, error) != PHYSD_OK)
            return error_prefix(error, "children[%u].", i);

    aabb boxes[LIMIT_CHILDREN];
    g->bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        const compound_child *child = &g->children[i];
        boxes[i] = aabb_at(shape_bounds(&child->shape, child->pose), (point){0});
        g->bounds = aabb_union(g->bounds, boxes[i]);
        g->hash = hash_words(g->hash ^ shape_hash(&child->shape), &child->pose, sizeof child->pose);
        g->hash = hash_words(g->hash, &child->part, sizeof child->part);
    }
    if (!g->has_surfaces)
        g->mass = compound_mass(g->children, count);
    return tree_build(&g->tree, boxes, count) ? PHYSD_OK : geometry_out_of_memory(error);
}

static physd_status compound_build(const physd_shape_def *def, geometry *g, physd_error *error) {
    g->sources = MEMORY_ARRAY(&g->memory, compound_source, def->children.count);
    if (!g->sources)
        return geometry_out_of_memory(error);
    g->source_count = def->children.count;
    for (uint32_t i = 0; i < g->source_count; i++) {
        physd_shape_def own = *given_child(def, i)->shape;
        g->sources[i].scale = own.scale;
        own.scale = (vec3){0};
        if (own.type != PHYSD_SHAPE_SHARED && shape_create(&own, &g->sources[i].shape, error))
            return error_prefix(error, "children[%u].shape.", i);
    }
    if (!shape_def_names_shared(def))
        return assemble(def, g, error);
    g->linkage = COMPOUND_UNLINKED;
    return PHYSD_OK;
}

// ---- Linking ------------------------------------------------------------------------------------

bool shape_is_unlinked(const shape *s) {
    return s->geometry && s->geometry->linkage == COMPOUND_UNLINKED;
}

static physd_shape_def redefine(physd_shape_def def, const compound_source *sources,
                                source_definer *define, void *context, memory *m) {
    const uint32_t count = def.children.count;
    physd_child *children = MEMORY_ARRAY(m, physd_child, count);
    physd_shape_def *shapes = MEMORY_ARRAY(m, physd_shape_def, count);
    for (uint32_t i = 0; children && shapes && i < count; i++) {
        shapes[i] = define(context, &sources[i]);
        children[i] = *given_child(&def, i);
        children[i].shape = &shapes[i];
    }
    def.children = (physd_array){children, m->failed ? 0 : count, sizeof *children};
    return def;
}

physd_shape_def compound_redefine(const shape *s, source_definer *define, void *context,
                                  memory *m) {
    return redefine(shape_definition(s), s->geometry->sources, define, context, m);
}

static physd_shape_def written_out(void *context, const compound_source *source) {
    (void)context;
    const shape s = shape_scaled(&source->shape, source->scale);
    return shape_definition(&s);
}

// Whether an order could hold it, so that those who ask for it can be sent it.
static bool is_within_limits(const physd_shape_def *def, uint32_t depth, uint32_t *count) {
    bool fits = depth <= LIMIT_NESTING && (*count)++ <= LIMIT_CHILDREN;
    for (uint32_t i = 0; fits && def->type == PHYSD_SHAPE_COMPOUND && i < def->children.count; i++)
        fits = is_within_limits(given_child(def, i)->shape, depth + 1, count);
    return fits;
}

static physd_status link_sources(const geometry *from, shape_finder *find, const void *context,
                                 geometry *g, physd_error *error) {
    g->sources = MEMORY_ARRAY(&g->memory, compound_source, from->source_count);
    if (!g->sources)
        return geometry_out_of_memory(error);
    for (uint32_t i = 0; i < from->source_count; i++) {
        const physd_shape_def *given = given_child(&from->definition, i)->shape;
        compound_source source = from->sources[i];
        if (shape_is_unlinked(&source.shape)) {
            if (shape_link(&from->sources[i].shape, find, context, &source.shape, error))
                return error_prefix(error, "children[%u].shape.", i);
        } else {
            if (given->type == PHYSD_SHAPE_SHARED && find(context, given->shape, &source.shape))
                return error_prefix(error, "children[%u]: ", i);
            shape_retain(&source.shape);
        }
        g->sources[g->source_count++] = source;
    }
    TRY(assemble(&from->definition, g, error));
    // It borrows the arrays of the sources' definitions.
    g->definition = redefine(from->definition, g->sources, written_out, NULL, &g->memory);
    g->linkage = COMPOUND_LINKED;
    if (g->memory.failed)
        return geometry_out_of_memory(error);
    if (is_within_limits(&g->definition, 0, &(uint32_t){0}))
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID,
                     "children must be at most %u in all and %u deep, with those of shared shapes",
                     LIMIT_CHILDREN, LIMIT_NESTING);
}

physd_status shape_link(const shape *unlinked, shape_finder *find, const void *context, shape *out,
                        physd_error *error) {
    shape s = *unlinked;
    if (!(s.geometry = geometry_create()))
        return geometry_out_of_memory(error);
    const physd_status status = link_sources(unlinked->geometry, find, context, s.geometry, error);
    return shape_finish(s, status, unlinked->geometry->definition.scale, out, error);
}

// ---- Of solids alone ----------------------------------------------------------------------------

static float compound_distance(const shape *s, vec3 p) {
    float least = FLT_MAX;
    for (uint32_t slot = 0; slot < s->geometry->child_count; slot++) {
        compound_child room;
        const compound_child *c = child_of_solid(s, slot, &room);
        least = min_f(least, shape_distance(&c->shape, pose_unapply(c->pose, p)));
    }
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

// ---- With surfaces ------------------------------------------------------------------------------

const compound_child *child_with_slot(const geometry *g, uint32_t slot) {
    const compound_child *child = g->children;
    for (uint32_t left = g->child_count; left > 1; left -= left / 2)
        child += child[left / 2].first_slot <= slot ? left / 2 : 0;
    return child;
}

static part_name mixed_part_name(const shape *s, uint32_t slot) {
    const compound_child *child = child_with_slot(s->geometry, slot);
    const uint16_t own = part_name_of(&child->shape, slot - child->first_slot).material;
    return (part_name){child->part, own ? own : child->shape.material};
}

static void mixed_corners(const geometry *g, uint32_t slot, vec3 corners[3]) {
    const compound_child *child = child_with_slot(g, slot);
    part_corners(&child->shape, slot - child->first_slot, corners);
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = pose_apply(child->pose, corners[k]);
}

static uint32_t mixed_wings(const geometry *g, uint32_t slot, vec3 wings[3]) {
    const compound_child *child = child_with_slot(g, slot);
    const uint32_t present = part_wings(&child->shape, slot - child->first_slot, wings);
    FOR_EACH_BIT (k, present)
        wings[k] = pose_apply(child->pose, wings[k]);
    return present;
}

const shape_type mixed_compound_type = {.build = compound_build,
                                        .part_name = mixed_part_name,
                                        .corners = mixed_corners,
                                        .wings = mixed_wings};
