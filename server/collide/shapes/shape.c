// Making and sharing shapes, and their size.
#include "proto/base/float_mode.h"
#include "proto/error.h"
#include "server/collide/shapes/part.h"

bool shape_is_slow_to_build(const physd_shape_def *def) {
    return def->type != PHYSD_SHAPE_SHARED && !shape_type_is_primitive(def->type);
}

physd_status geometry_out_of_memory(physd_error *error) {
    return error_set(error, PHYSD_NO_MEMORY, "there is not enough memory to build the shape");
}

geometry *geometry_create(void) {
    memory m = {0};
    geometry *g = MEMORY_ARRAY(&m, geometry, 1);
    if (g) {
        g->memory = m;
        atomic_init(&g->references, 1);
    }
    return g;
}

static uint16_t type_for(const physd_shape_def *def) {
    const bool tapers = (def->type == PHYSD_SHAPE_CAPSULE || def->type == PHYSD_SHAPE_CYLINDER) &&
                        (def->tapered || def->top_radius > 0) && def->top_radius != def->radius;
    return (uint16_t)(def->type + (tapers ? SHAPE_VARIANT : 0));
}

physd_status shape_finish(shape s, physd_status status, vec3 scale, shape *out,
                          physd_error *error) {
    if (s.geometry && s.geometry->has_surfaces)
        s.type = SHAPE_MIXED_COMPOUND;
    // The definition of one that is unlinked keeps the scale until then.
    const bool scales = !vec3_is_zero(scale) && !shape_is_unlinked(&s);
    if (status == PHYSD_OK && scales)
        status = shape_check_scale(&s, scale, error);
    if (status == PHYSD_OK)
        *out = scales ? shape_scaled(&s, scale) : s;
    else
        shape_release(&s);
    return status;
}

physd_status shape_create(const physd_shape_def *def, shape *out, physd_error *error) {
    FLOAT_MODE_SCOPE;
    shape s = {.type = type_for(def), .material = (uint16_t)def->material};
    const shape_type *type = shape_types[s.type];
    physd_status status = PHYSD_OK;
    if (!type->build) {
        s.half = type->half(def);
    } else {
        s.geometry = geometry_create();
        if (!s.geometry)
            return geometry_out_of_memory(error);
        status = type->build(def, s.geometry, error);
        if (status == PHYSD_OK)
            status = geometry_keep_definition(def, s.geometry, error);
    }
    return shape_finish(s, status, def->scale, out, error);
}

void shape_retain(const shape *s) {
    if (s->geometry)
        atomic_fetch_add_explicit(&s->geometry->references, 1, memory_order_relaxed);
}

void shape_release(const shape *s) {
    geometry *g = s->geometry;
    if (!g || atomic_fetch_sub_explicit(&g->references, 1, memory_order_acq_rel) > 1)
        return;
    for (uint32_t i = 0; i < g->source_count; i++) // which hold all the children
        shape_release(&g->sources[i].shape);
    shape_release(&g->original);
    shape_release(&g->traced);
    tree_destroy(&g->tree);
    memory m = g->memory;
    memory_free(&m);
}

INLINE aabb bounds_of_convex(const shape *s, pose at) {
    convex part;
    convex_place(&part, s, at);
    return convex_bounds(&part);
}

aabb shape_bounds(const shape *s, pose at) {
    enum { FEW_CHILDREN = 8 }; // whose own boxes are worth their cost
    if (shape_is_convex(s))
        return bounds_of_convex(s, at);
    if (!shape_is_solid(s) || solid_part_count(s) > FEW_CHILDREN)
        return aabb_transform(shape_own_bounds(s), at);
    aabb bounds = AABB_EMPTY;
    for (uint32_t slot = 0; slot < solid_part_count(s); slot++) {
        convex part;
        part_place_solid(&part, s, slot, at);
        bounds = aabb_union(bounds, convex_bounds(&part));
    }
    return bounds;
}

vec3 primitive_size(const shape *s) {
    return s->geometry || shape_types[s->type]->tapered
               ? (vec3){0}
               : vec3_scale(aabb_half(bounds_of_convex(s, POSE_IDENTITY)), 2);
}

uint64_t hash_words(uint64_t hash, const void *words, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = (hash + word + 1) * 0x9e3779b97f4a7c15U; // 2^64 over the golden ratio
        hash ^= hash >> 32;
    }
    return hash;
}

uint64_t shape_hash(const shape *s) {
    const uint32_t kind = (uint32_t)s->type << 16 | s->material;
    const uint64_t hash = hash_words(s->geometry ? s->geometry->hash : 0, &kind, sizeof kind);
    return hash_words(hash, &s->half, sizeof s->half);
}

shape_extent shape_extent_of(const shape *s, vec3 center) {
    if (!shape_is_solid(s)) {
        const aabb bounds = shape_own_bounds(s);
        const float outer = vec3_length(
            vec3_add(vec3_abs(vec3_sub(center, aabb_center(bounds))), aabb_half(bounds)));
        return (shape_extent){outer, outer, 0};
    }
    shape_extent extent = {0, 0, FLT_MAX};
    for (uint32_t slot = 0; slot < solid_part_count(s); slot++) {
        convex part;
        part_place(&part, s, slot, center);
        const float reach = part.type->reach(&part);
        extent = (shape_extent){max_f(extent.outer, reach + part.radius),
                                max_f(extent.turning, reach), min_f(extent.inner, part.inner)};
    }
    return extent;
}
