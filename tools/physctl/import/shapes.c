// Colliders as shapes. An instance is a shared shape with a scale; where no scale can say its
// transform, that goes into the points of a copy.
#include "tools/physctl/import/importer.h"

#include "proto/check.h"
#include "proto/definitions.h"
#include "server/base/math/trig.h"
#include "server/collide/shapes/shape.h"

#include <string.h>

typedef struct built_shape {
    physd_shape_def def;
    shape shape;
    enum { SHAPE_GOOD, SHAPE_PAST_LIMITS, SHAPE_DEGENERATE } state;
    const char *reason;
    physd_shape_id id; // zeroed until it is in the scene
} built_shape;

static built_shape *build(importer *im, const model_collider *c) {
    const model_mesh *m = c->def.type == PHYSD_SHAPE_PLANE ? NULL : c->mesh;
    const hash_key key =
        digest_of(&c->def, offsetof(physd_shape_def, size) + sizeof(vec3),
                  digest_of(&c->def.top_radius, sizeof(float) + sizeof c->def.tapered,
                            m ? m->digest : (hash_key){0}));
    hash_entry *known = memo(im, MEMO_SHAPE, &key, sizeof key);
    if (known->pointer)
        return known->pointer;
    built_shape *s = known->pointer = take(im, 1, sizeof *s);
    physd_shape_def *def = memcpy(&s->def, &c->def, sizeof *def);
    if (m) {
        const physd_array vertices = {m->vertices, m->vertex_count, sizeof *m->vertices};
        *(def->type == PHYSD_SHAPE_HULL ? &def->points : &def->vertices) = vertices;
        if (def->type == PHYSD_SHAPE_MESH)
            def->triangles = (physd_array){m->triangles, m->triangle_count, sizeof *m->triangles};
        if (def->type == PHYSD_SHAPE_MESH && m->materials && !def->material)
            def->materials = (physd_array){m->materials, m->triangle_count, sizeof *m->materials};
        def->material = def->material ? def->material : m->material;
    }
    APPEND(im, im->shapes, s);
    static const field whole = {"shape", FIELD_POINTER, .schema = &shape_def_schema};
    if (field_check(&whole, &def, im->error) != PHYSD_OK)
        s->state = SHAPE_PAST_LIMITS;
    else if (shape_create(def, &s->shape, im->error) != PHYSD_OK)
        s->state = im->error->status == PHYSD_INVALID ? SHAPE_DEGENERATE : SHAPE_PAST_LIMITS;
    s->reason = s->state == SHAPE_GOOD ? NULL : take_text(im, "%s", im->error->message);
    return s;
}

void shapes_release(importer *im) {
    for (uint32_t i = 0; i < im->shapes.count; i++)
        if (im->shapes.items[i]->state == SHAPE_GOOD)
            shape_release(&im->shapes.items[i]->shape);
}

// ---- Transforms that no scale can say -----------------------------------------------------------

// The corners of a box, or rings of points on a round shape: a hull keeps all of them.
static const model_mesh *sample(importer *im, const physd_shape_def *def, affine stretch) {
    enum { AROUND = 24, RINGS = 5 }; // on each end, from its rim up to its pole
    const bool is_box = def->type == PHYSD_SHAPE_BOX, is_flat = def->type == PHYSD_SHAPE_CYLINDER;
    const float height = def->type == PHYSD_SHAPE_SPHERE ? 2 * def->radius : def->height;
    LIST_OF(vec3) points = {0};
    for (uint32_t i = 0; is_box && i < 8; i++)
        APPEND(im, points,
               vec3_mul(def->size,
                        (vec3){i & 1 ? 0.5f : -0.5f, i & 2 ? 0.5f : -0.5f, i & 4 ? 0.5f : -0.5f}));
    for (uint32_t i = 0; !is_box && i < 2 * AROUND * (is_flat ? 1 : RINGS + 1); i++) {
        const uint32_t step = i / 2 % AROUND, ring = i / 2 / AROUND;
        const float r = i & 1 && def->tapered ? def->top_radius : def->radius;
        const sin_cos around = trig_sin_cos(2 * PI * (float)step / AROUND);
        const sin_cos up = trig_sin_cos(PI / 2 * (float)ring / RINGS);
        const float y = height / 2 - (is_flat ? 0 : r * (1 - up.sin));
        APPEND(im, points,
               (vec3){r * up.cos * around.cos, i & 1 ? y : -y, r * up.cos * around.sin});
    }
    for (uint32_t i = 0; i < points.count; i++)
        points.items[i] = dvec_round(affine_point(stretch, dvec_from(points.items[i])));
    model_mesh *mesh = take(im, 1, sizeof *mesh);
    *mesh =
        (model_mesh){points.items, .vertex_count = points.count,
                     .digest = digest_of(points.items, points.count * sizeof(vec3), (hash_key){0})};
    return mesh;
}

static built_shape *build_stretched(importer *im, const model_body *b, model_collider c,
                                    affine stretch) {
    if (c.mesh) {
        c.mesh = mesh_join(im, c.node, &(placed_mesh){*c.mesh, stretch}, 1);
    } else {
        if (c.def.type != PHYSD_SHAPE_BOX)
            note(im, c.node, "round shapes that are scaled unevenly become hulls");
        c.mesh = sample(im, &c.def, stretch);
        c.def = (physd_shape_def){sizeof c.def, PHYSD_SHAPE_HULL, .material = c.def.material};
    }
    built_shape *s = build(im, &c);
    if (s->state != SHAPE_DEGENERATE || b->def.type == PHYSD_BODY_DYNAMIC ||
        !c.mesh->triangle_count)
        return s;
    c.def.type = PHYSD_SHAPE_MESH;
    s = build(im, &c);
    if (s->state == SHAPE_GOOD)
        note(im, c.node, "convex colliders that are flat become meshes");
    return s;
}

// ---- Fitting ------------------------------------------------------------------------------------

// Primitives are written out, as they take no memory to share.
static physd_shape_def *refer_to(importer *im, const model_node *node, built_shape *s) {
    physd_shape_def *def = take(im, 1, sizeof *def);
    if (!s->shape.geometry)
        return memcpy(def, &s->def, sizeof *def);
    if (!s->id.generation) {
        order o;
        order_init(&o, OP_ADD_SHAPE);
        o.add_shape.shape = s->id = (physd_shape_id){im->shape_count++, PHYSD_ANY_GENERATION};
        o.add_shape.geometry = &s->def;
        add_order(im, node, &o);
    }
    *def = (physd_shape_def){sizeof *def, PHYSD_SHAPE_SHARED, .shape = s->id};
    return def;
}

// Undoes the rounding of a unit, as in 100 * 0.01f.
static float snapped(double factor) {
    return (float)(fabs(fabs(factor) - 1) < 1e-6 ? copysign(1, factor) : factor);
}

static void suit_body(importer *im, const model_body *b, bool is_centred, model_collider *c) {
    const bool is_dynamic = b->def.type == PHYSD_BODY_DYNAMIC;
    if (c->def.type == PHYSD_SHAPE_PLANE && (b->colliders.count > 1 || !is_centred || is_dynamic)) {
        note(im, c->node, "a plane that is only a part of a body is a sheet of 20 km");
        c->def.type = PHYSD_SHAPE_MESH;
    }
    if (c->def.type == PHYSD_SHAPE_MESH && (is_dynamic || b->def.medium)) {
        note(im, c->node, "the meshes of dynamic bodies and of volumes become their convex hulls");
        c->def.type = PHYSD_SHAPE_HULL;
    }
    if (c->def.type == PHYSD_SHAPE_HULL && c->mesh->materials && !c->def.material)
        note(im, c->node, "the hull of a mesh with several materials has none");
}

fitted_shape shape_fit(importer *im, const model_body *b, model_collider c) {
    const affine in_body = affine_mul(affine_inverse(b->frame), c.at);
    affine rigid = affine_rigid(in_body, c.signs);
    const bool is_centred = affine_is_near(rigid, AFFINE_IDENTITY);
    rigid = is_centred ? AFFINE_IDENTITY : rigid;
    suit_body(im, b, is_centred, &c);

    const affine stretch = affine_mul(affine_inverse(rigid), in_body);
    vec3 scale = {snapped(stretch.axes[0].x), snapped(stretch.axes[1].y),
                  snapped(stretch.axes[2].z)};
    const bool is_scale = affine_is_near(stretch, affine_scaled(AFFINE_IDENTITY, dvec_from(scale)));
    built_shape *s = build(im, &c);
    if (s->state == SHAPE_PAST_LIMITS && !c.mesh)
        refuse(im, c.node, "%s", s->reason);
    if (s->state != SHAPE_GOOD || !is_scale || vec3_is_zero(scale) ||
        shape_check_scale(&s->shape, scale_or_none(scale), im->error) != PHYSD_OK) {
        c.def.type = c.def.type == PHYSD_SHAPE_PLANE ? PHYSD_SHAPE_MESH : c.def.type;
        s = build_stretched(im, b, c, stretch);
        scale = vec3_splat(1);
    }
    if (s->state == SHAPE_PAST_LIMITS)
        refuse(im, c.node, "%s", s->reason);
    if (s->state == SHAPE_DEGENERATE) {
        note(im, c.node, "colliders are left out where %s", s->reason);
        return (fitted_shape){0};
    }
    physd_shape_def *def = refer_to(im, c.node, s);
    def->scale = scale_or_none(scale);
    fitted_shape fit = {.child = {def, dvec_round(rigid.origin), affine_quat(rigid)}};
    if (b->has_center && shape_is_solid(&s->shape)) {
        const shape scaled = shape_scaled(&s->shape, def->scale);
        const shape_mass mass = shape_mass_of(&scaled);
        fit.volume = mass.volume;
        fit.center = dvec_round(affine_point(rigid, dvec_from(mass.center)));
    }
    return fit;
}
