// Joining meshes, and taking them apart.
#include "tools/physctl/import/importer.h"

#include "proto/limit.h"
#include "server/base/union_find.h"
#include "server/collide/shapes/shape.h"

#include <string.h>

// The number of the vertex at that place, which is appended if it is new.
static uint32_t weld(importer *im, const model_node *node, vec3 *vertices, vec3 place) {
    if (!isfinite(place.x) || !isfinite(place.y) || !isfinite(place.z))
        refuse(im, node, "a vertex of its mesh is not finite");
    uint32_t bits[3];
    place = vec3_add(place, (vec3){0}); // -0 becomes 0
    memcpy(bits, &place, sizeof bits);
    const hash_key key = {(uint64_t)bits[0] << 1 | 1, (uint64_t)bits[1] << 32 | bits[2]};
    const hash_entry *known = hash_find(&im->welds, key);
    if (known)
        return known->number;
    const uint32_t number = im->welds.count;
    if (!hash_add(&im->welds, (hash_entry){key, .number = number}))
        refuse(im, node, "there is no memory for its mesh");
    vertices[number] = place;
    return number;
}

const model_mesh *mesh_join(importer *im, const model_node *node, const placed_mesh *parts,
                            uint32_t count) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += parts[i].mesh.triangle_count;
    if (total == 0)
        return NULL;
    if (total > LIMIT_VERTICES)
        refuse(im, node, "its mesh has %zu triangles; cut it into ones of at most %u", total,
               LIMIT_VERTICES);
    vec3 *vertices = take(im, 3 * total, sizeof *vertices);
    physd_triangle *triangles = take(im, total, sizeof *triangles);
    uint32_t *materials = take(im, total, sizeof *materials), n = 0;
    bool is_mixed = false;
    for (const placed_mesh *p = parts; p < parts + count; p++) {
        const bool mirrors = scale_mirrors(dvec_round(affine_signs(p->at)));
        for (uint32_t t = 0; t < p->mesh.triangle_count; t++, n++) {
            for (uint32_t k = 0; k < 3; k++) {
                const vec3 v = p->mesh.vertices[p->mesh.triangles[t].corners[k]];
                triangles[n].corners[mirrors ? 2 - k : k] =
                    weld(im, node, vertices, dvec_round(affine_point(p->at, dvec_from(v))));
            }
            materials[n] = p->mesh.materials ? p->mesh.materials[t] : p->mesh.material;
            is_mixed |= materials[n] != materials[0];
        }
    }
    hash_key digest = digest_of(vertices, im->welds.count * sizeof *vertices, (hash_key){0});
    digest = digest_of(triangles, n * sizeof *triangles, digest);
    digest = digest_of(materials, n * sizeof *materials, digest);
    model_mesh *mesh = take(im, 1, sizeof *mesh);
    *mesh = (model_mesh){vertices,        triangles, is_mixed ? materials : NULL,
                         im->welds.count, n,         is_mixed ? 0 : materials[0],
                         digest};
    hash_free(&im->welds);
    return mesh;
}

static mesh_list split(importer *im, const model_mesh *mesh) {
    uint32_t *parents = take(im, mesh->vertex_count, sizeof *parents);
    for (uint32_t v = 0; v < mesh->vertex_count; v++)
        parents[v] = v;
    const union_find sets = {(char *)parents, sizeof *parents};
    const physd_triangle *end = mesh->triangles + mesh->triangle_count;
    for (const physd_triangle *t = mesh->triangles; t < end; t++)
        for (uint32_t k = 1; k < 3; k++)
            union_find_join(sets, t->corners[0], t->corners[k]);
    LIST_OF(physd_triangle) *by_root = take(im, mesh->vertex_count, sizeof *by_root);
    for (const physd_triangle *t = mesh->triangles; t < end; t++) {
        const uint32_t root = union_find_root(sets, t->corners[0]);
        APPEND(im, by_root[root], *t);
    }
    mesh_list pieces = {0};
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        const placed_mesh part = {{mesh->vertices, by_root[v].items,
                                   .triangle_count = by_root[v].count, .material = mesh->material},
                                  AFFINE_IDENTITY};
        if (by_root[v].count == mesh->triangle_count)
            APPEND(im, pieces, mesh);
        else if (by_root[v].count)
            APPEND(im, pieces, mesh_join(im, NULL, &part, 1));
    }
    return pieces;
}

mesh_list mesh_pieces(importer *im, const model_mesh *mesh) {
    mesh_list *pieces = memo(im, MEMO_PIECES, &mesh->digest, sizeof mesh->digest)->pointer;
    if (!pieces) {
        pieces = take(im, 1, sizeof *pieces);
        *pieces = split(im, mesh);
        memo(im, MEMO_PIECES, &mesh->digest, sizeof mesh->digest)->pointer = pieces;
    }
    return *pieces;
}
