// Chooses colliders by the marks on names: Unreal's prefixes and Godot's suffixes. A mesh without
// one is a static mesh.
#include "tools/physctl/import/importer.h"

#include <string.h>

typedef enum mark {
    MARK_NONE,
    MARK_MESH,
    MARK_HULL,
    MARK_RIGID,
    MARK_SKIP,
    // These stand in for the mesh that they name.
    MARK_HULLS,
    MARK_SPHERE,
    MARK_CAPSULE,
} mark;

typedef struct marked_name {
    mark mark;
    const char *stem;   // the name without its mark
    const char *number; // the end of that which Blender gives a copy, such as ".001"; or ""
} marked_name;

// The length of the first `length` bytes of a name, less a separator and digits at their end.
static int without_number(const char *name, int length, const char *separators) {
    int start = length;
    while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9')
        start--;
    return start > 0 && start < length && strchr(separators, name[start - 1]) ? start - 1 : length;
}

static marked_name read_mark(importer *im, const char *name) {
    static const struct {
        const char *text;
        mark mark;
    } prefixes[] = {{"UCX_", MARK_HULLS},
                    {"UBX_", MARK_HULLS},
                    {"USP_", MARK_SPHERE},
                    {"UCP_", MARK_CAPSULE}},
      suffixes[] = {{"col", MARK_MESH},         {"colonly", MARK_MESH}, {"convcol", MARK_HULL},
                    {"convcolonly", MARK_HULL}, {"rigid", MARK_RIGID},  {"noimp", MARK_SKIP},
                    {"navmesh", MARK_SKIP},     {"occonly", MARK_SKIP}};
    const int length = (int)strlen(name), end = without_number(name, length, "._");
    const char *number = name + without_number(name, length, ".");
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        const int size = (int)strlen(suffixes[i].text), start = end - size - 1;
        if (start >= 0 && strchr("-_$", name[start]) &&
            strncasecmp(name + start + 1, suffixes[i].text, (size_t)size) == 0 &&
            (suffixes[i].mark == MARK_SKIP || strncmp(name, "UCX_", 4) != 0))
            return (marked_name){suffixes[i].mark, take_text(im, "%.*s%s", start, name, name + end),
                                 number};
    }
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i].text, 4) == 0)
            return (marked_name){prefixes[i].mark, name + 4, number};
    return (marked_name){MARK_NONE, name, number};
}

void marks_skip_nodes(importer *im) {
    for (uint32_t i = 0; i < im->nodes.count; i++) {
        model_node *node = im->nodes.items[i];
        const bool is_marked = read_mark(im, node->name).mark == MARK_SKIP;
        node->is_skipped = is_marked || (node->parent && node->parent->is_skipped);
        if (is_marked)
            note(im, node, "nodes are left out as their names ask, with all below them");
    }
}

// ---- Whose collider it is -----------------------------------------------------------------------

static hash_entry *named(importer *im, const char *name, const model_node *scope) {
    const hash_key key = digest_of(name, strlen(name), address_key(scope));
    return memo(im, MEMO_NODE, &key, sizeof key);
}

// Names need not be unique, so a node is listed under itself, its parent, and the whole model.
static void list_name(importer *im, const char *name, model_node *node) {
    const model_node *scopes[] = {node, node->parent, NULL};
    for (uint32_t i = 0; i < 3; i++)
        if (!named(im, name, scopes[i])->pointer)
            named(im, name, scopes[i])->pointer = node;
}

// UCX_Wall_01.002 is a collider of Wall_01.002, Wall.002, Wall_01 or Wall; or of none.
static model_node *owner_of(importer *im, const model_node *node, marked_name m) {
    const int length = (int)(strlen(m.stem) - strlen(m.number));
    const int base = without_number(m.stem, length, "_");
    const char *names[] = {m.stem, take_text(im, "%.*s%s", base, m.stem, m.number),
                           take_text(im, "%.*s", length, m.stem),
                           take_text(im, "%.*s", base, m.stem)};
    for (uint32_t i = 0; i < 8; i++) {
        model_node *owner = named(im, names[i % 4], i < 4 ? node->parent : NULL)->pointer;
        if (owner)
            return owner;
    }
    return NULL;
}

// ---- Colliders ----------------------------------------------------------------------------------

// A sphere, or a capsule along the longest side, that fills the mesh's bounding box.
static model_collider fit_round(model_collider c, mark kind) {
    vec3 low = c.mesh->vertices[0], high = low;
    for (uint32_t i = 1; i < c.mesh->vertex_count; i++) {
        low = vec3_min(low, c.mesh->vertices[i]);
        high = vec3_max(high, c.mesh->vertices[i]);
    }
    const affine rigid = affine_rigid(c.at, c.signs);
    float sides[3];
    uint32_t y = 0;
    for (uint32_t k = 0; k < 3; k++) {
        sides[k] = vec3_at(vec3_sub(high, low), k) * (float)dvec_length(c.at.axes[k]);
        y = sides[k] > sides[y] ? k : y;
    }
    const float width = max_f(sides[(y + 1) % 3], sides[(y + 2) % 3]);
    const bool is_ball = kind == MARK_SPHERE || sides[y] <= width;
    c.def = (physd_shape_def){sizeof c.def, is_ball ? PHYSD_SHAPE_SPHERE : PHYSD_SHAPE_CAPSULE,
                              c.mesh->material, .radius = (is_ball ? sides[y] : width) / 2,
                              .height = is_ball ? 0 : sides[y]};
    c.at = (affine){{rigid.axes[(y + 2) % 3], rigid.axes[y], rigid.axes[(y + 1) % 3]},
                    affine_point(c.at, dvec_from(vec3_lerp(low, high, 0.5f)))};
    c.signs = (dvec){1, 1, 1};
    c.mesh = NULL;
    return c;
}

static void add_colliders(importer *im, const model_node *node, mark kind, model_node *owner) {
    model_body *b = body_around(owner);
    if (!b)
        b = owner->body = owner->body ? owner->body : add_body(im, owner);
    const bool is_surface = kind == MARK_MESH || (kind == MARK_NONE && !b->gathers);
    model_collider c = {node,
                        {sizeof c.def, .type = is_surface ? PHYSD_SHAPE_MESH : PHYSD_SHAPE_HULL},
                        node->mesh,
                        node->world,
                        node->signs};
    if (kind != MARK_HULLS) {
        APPEND(im, b->colliders, kind > MARK_HULLS ? fit_round(c, kind) : c);
        return;
    }
    const mesh_list pieces = mesh_pieces(im, node->mesh);
    for (uint32_t i = 0; i < pieces.count; i++) {
        c.mesh = pieces.items[i];
        APPEND(im, b->colliders, c);
    }
}

static void gather_node(importer *im, model_node *node, mark kind, model_node *owner) {
    if (!node->mesh) {
        if (*node->name && !node->children.count && !node->has_physics && !node->body &&
            !node->is_replaced)
            note(im, node,
                 "nodes without triangles, such as cameras, lights and empties, are left out");
    } else if (node->is_replaced) {
        return;
    } else if (kind == MARK_NONE && im->has_physics) {
        note(im, node,
             "the model has colliders of its own, so meshes that are only drawn are left out");
    } else {
        add_colliders(im, node, kind, owner ? owner : node);
    }
}

void marks_gather(importer *im) {
    const uint32_t count = im->nodes.count;
    model_node *const *nodes = im->nodes.items, **owners = take(im, count, sizeof *owners);
    marked_name *marks = take(im, count, sizeof *marks);
    for (uint32_t i = 0; i < count; i++) {
        if (nodes[i]->is_skipped)
            continue;
        marks[i] = read_mark(im, nodes[i]->name);
        if (marks[i].mark < MARK_HULLS) {
            list_name(im, nodes[i]->name, nodes[i]);
            list_name(im, marks[i].stem, nodes[i]);
        }
        if (marks[i].mark == MARK_RIGID && !nodes[i]->has_physics) {
            model_body *b = nodes[i]->body = add_body(im, nodes[i]);
            b->def.type = PHYSD_BODY_DYNAMIC;
            b->gathers = true;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (marks[i].mark < MARK_HULLS || !nodes[i]->mesh)
            continue;
        owners[i] = owner_of(im, nodes[i], marks[i]);
        if (owners[i])
            owners[i]->is_replaced = true;
        else
            note(im, nodes[i], "colliders whose names match no other node stand in for none");
    }
    for (uint32_t i = 0; i < count; i++)
        if (!nodes[i]->is_skipped)
            gather_node(im, nodes[i], marks[i].mark, owners[i]);
}
