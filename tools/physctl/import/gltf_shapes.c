// The geometry of glTF's colliders and triggers.
#include "tools/physctl/import/gltf.h"

#include "proto/formats/words.h"

typedef LIST_OF(placed_mesh) placed_meshes;

static void collect(importer *im, model_node *node, affine at, placed_meshes *out) {
    node->is_replaced = true;
    if (node->mesh)
        APPEND(im, *out, (placed_mesh){*node->mesh, at});
    for (uint32_t i = 0; i < node->children.count; i++)
        collect(im, node->children.items[i], affine_mul(at, node->children.items[i]->local), out);
}

// The meshes of the node and of all below it, in its own space.
static const model_mesh *subtree_mesh(importer *im, model_node *node) {
    const model_mesh *mesh = memo(im, MEMO_SUBTREE, &node, sizeof node)->pointer;
    if (mesh)
        return mesh;
    placed_meshes parts = {0};
    collect(im, node, AFFINE_IDENTITY, &parts);
    mesh =
        parts.count == 1 && node->mesh ? node->mesh : mesh_join(im, node, parts.items, parts.count);
    memo(im, MEMO_SUBTREE, &node, sizeof node)->pointer = (void *)mesh;
    return mesh;
}

// A capsule's height is between the centres of its ends, which lie evenly about the origin. But
// OMI's first form, with one `radius`, has it from tip to tip.
static void read_round(importer *im, const json_value *sizes, bool is_omi, model_collider *c) {
    gltf_note_others(im, c->node, sizes, "a shape's", "type radius radiusBottom radiusTop height");
    const bool is_capsule = c->def.type == PHYSD_SHAPE_CAPSULE;
    const bool by_centres = is_capsule && !(is_omi && json_member(sizes, "radius"));
    const double radius = gltf_number(im, sizes, "radius", is_omi ? 0.5 : 0.25);
    const double bottom = gltf_number(im, sizes, "radiusBottom", radius);
    const double top = gltf_number(im, sizes, "radiusTop", radius), wide = fmax(bottom, top);
    double height = gltf_number(im, sizes, "height", !is_omi ? 0.5 : by_centres ? 1 : 2);
    if (height < 0 || bottom < 0 || top < 0)
        gltf_refuse(im, sizes, " must have no height or radius below 0");
    if (by_centres) {
        const double high = fmax(height / 2 + top, bottom - height / 2);
        const double low = fmin(-height / 2 - bottom, height / 2 - top);
        c->at.origin = affine_point(c->at, (dvec){0, (high + low) / 2, 0});
        height = high - low;
    }
    if (is_capsule && (float)height <= 2 * (float)wide) { // one end holds the other
        c->def.type = PHYSD_SHAPE_SPHERE;
        c->def.radius = (float)wide;
        return;
    }
    c->def.height = (float)height;
    c->def.radius = (float)(bottom > 0 ? bottom : top);
    c->def.tapered = bottom != top;
    c->def.top_radius = bottom > 0 && bottom != top ? (float)top : 0;
    if (bottom == 0) { // only the top may come to a point
        c->signs = (dvec){1, -1, -1};
        c->at = affine_scaled(c->at, c->signs);
    }
}

static void read_plane(importer *im, const json_value *sizes, model_collider *c) {
    static const physd_triangle halves[] = {{{0, 1, 2}}, {{0, 2, 3}}};
    const double endless = 2e4;
    gltf_note_others(im, c->node, sizes, "a shape's", "sizeX sizeZ doubleSided");
    const bool has_x = json_member(sizes, "sizeX"), has_z = json_member(sizes, "sizeZ");
    const bool two_sided = gltf_bool(im, sizes, "doubleSided");
    const float x = (float)gltf_number(im, sizes, "sizeX", endless) / 2;
    const float z = (float)gltf_number(im, sizes, "sizeZ", endless) / 2;
    if (x <= 0 || z <= 0)
        gltf_refuse(im, sizes, " must have sizes above 0");
    const vec3 corners[] = {{-x, 0, -z}, {-x, 0, z}, {x, 0, z}, {x, 0, -z}};
    c->mesh = mesh_join(im, c->node,
                        &(placed_mesh){{corners, halves, .triangle_count = 2}, AFFINE_IDENTITY}, 1);
    c->def.type = has_x || has_z || two_sided ? PHYSD_SHAPE_MESH : PHYSD_SHAPE_PLANE;
    if (c->def.type == PHYSD_SHAPE_MESH && !(has_x && has_z))
        note(im, c->node, "a plane with two sides or one size ends 10 km from its origin");
    if (c->def.type == PHYSD_SHAPE_MESH && !two_sided)
        note(im, c->node, "a plane with a size is solid from both sides");
}

// The sizes are in an object that is named as the type; or in OMI's first form, beside the type.
static bool read_shape(importer *im, const json_value *shape, bool is_omi, model_collider *c) {
    static const char *const names[] = {"sphere", "box",     "capsule", "cylinder",
                                        "convex", "trimesh", "plane",   NULL};
    static const physd_shape_type types[] = {
        PHYSD_SHAPE_SPHERE, PHYSD_SHAPE_BOX,  PHYSD_SHAPE_CAPSULE, PHYSD_SHAPE_CYLINDER,
        PHYSD_SHAPE_HULL,   PHYSD_SHAPE_MESH, PHYSD_SHAPE_PLANE};
    const char *type = gltf_need(im, shape, "type", JSON_TEXT)->text;
    if (name_index(type, names) < 0) {
        note(im, c->node, "shapes of the type \"%.32s\" are left out", type);
        return false;
    }
    const json_value *own = gltf_get(im, shape, type, JSON_OBJECT), *sizes = own ? own : shape;
    if (own)
        gltf_note_others(im, c->node, shape, "a shape's", take_text(im, "type %s", own->key));
    c->def.type = types[name_index(type, names)];
    if (c->def.type == PHYSD_SHAPE_HULL || c->def.type == PHYSD_SHAPE_MESH) {
        gltf_note_others(im, c->node, sizes, "a shape's", "type mesh");
        c->mesh = gltf_mesh(im, gltf_need(im, sizes, "mesh", JSON_NUMBER));
        return true;
    }
    if (!is_omi) { // an implicit shape takes only the size of a scale
        c->at = affine_scaled(c->at, c->signs);
        c->signs = (dvec){1, 1, 1};
    }
    if (c->def.type == PHYSD_SHAPE_SPHERE) {
        gltf_note_others(im, c->node, sizes, "a shape's", "type radius");
        c->def.radius = (float)gltf_number(im, sizes, "radius", 0.5);
    } else if (c->def.type == PHYSD_SHAPE_BOX) {
        gltf_note_others(im, c->node, sizes, "a shape's", "type size");
        c->def.size = dvec_round(gltf_vector(im, sizes, "size", (dvec){1, 1, 1}));
    } else if (c->def.type == PHYSD_SHAPE_PLANE) {
        read_plane(im, own, c);
    } else {
        read_round(im, sizes, is_omi, c);
    }
    return true;
}

bool gltf_collider(importer *im, model_node *node, const json_value *geometry, bool is_omi,
                   model_collider *out) {
    *out = (model_collider){
        node, {sizeof out->def, .type = PHYSD_SHAPE_MESH}, .at = node->world, .signs = node->signs};
    const json_value *shapes = gltf_list(im, is_omi ? OMI_SHAPE : KHR_SHAPES, "shapes");
    const json_value *shape = gltf_item(im, geometry, "shape", shapes);
    const json_value *mesh = json_member(geometry, "mesh"), *other = json_member(geometry, "node");
    const int given = !!shape + !!mesh + !!other;
    if (given > 1 || (given == 0 && !is_omi))
        gltf_refuse(im, geometry, " must name one shape, mesh or node");
    if (given == 0 || (shape && !read_shape(im, shape, is_omi, out)))
        return false;
    if (mesh)
        out->mesh = gltf_mesh(im, mesh);
    if (other) {
        model_node *named = gltf_node(im, other);
        out->mesh = subtree_mesh(im, named);
        if (named != node && !affine_is_near(named->local, AFFINE_IDENTITY))
            note(im, node,
                 "the node that a collider names lends its mesh, and not its own transform");
    }
    if (!shape && gltf_bool(im, geometry, "convexHull"))
        out->def.type = PHYSD_SHAPE_HULL;
    const bool is_empty =
        !out->mesh && (out->def.type == PHYSD_SHAPE_MESH || out->def.type == PHYSD_SHAPE_HULL);
    if (is_empty)
        note(im, node, "colliders whose meshes have no triangles are left out");
    return !is_empty;
}
