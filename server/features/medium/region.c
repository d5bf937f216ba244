#include "server/features/medium/region.h"

#include "server/collide/narrow/separating_axis.h"

// The planes of a cell that cut a part.
typedef struct cut {
    const convex *part;
    region_node planes[CELL_PLANES];
    float heights[CELL_PLANES]; // how far the part rises above each
    uint32_t count;
    bool misses; // the part is wholly above one
} cut;

// Of more than there is room for, the planes that take off least are left out.
static void try_plane(cut *c, vec3 normal, float offset) {
    const convex *part = c->part;
    if (vec3_dot(part->origin, normal) + part->outer <= offset)
        return;
    const float height = vec3_dot(convex_support(part, normal), normal) - offset;
    if (height <= 0)
        return;
    c->misses |= vec3_dot(convex_support(part, vec3_neg(normal)), normal) >= offset;
    uint32_t place = c->count;
    if (c->count < CELL_PLANES) {
        c->count++;
    } else {
        for (uint32_t i = place = 0; i < CELL_PLANES; i++)
            place = c->heights[i] < c->heights[place] ? i : place;
        if (height <= c->heights[place])
            return;
    }
    c->planes[place] = (region_node){.normal = normal, .offset = offset};
    c->heights[place] = height;
}

static void try_supporting_plane(cut *c, const convex *cell, vec3 normal) {
    try_plane(c, normal, vec3_dot(convex_support(cell, normal), normal));
}

// A curved cell counts as the box around it that faces the part, cut by its nearest tangent plane.
static void cut_by_curved(cut *c, const convex *cell) {
    const shape probe = shape_sphere(SLOP_MAX);
    convex center;
    convex_place(&center, &probe, (pose){c->part->origin, QUAT_IDENTITY});
    const vec3 nearest = axis_between(cell, &center, FLT_MAX, 0).normal, along = cell->axes.y;
    const vec3 outward =
        vec3_normalize_or(vec3_reject(vec3_sub(center.origin, cell->origin), along), cell->axes.x);
    const vec3 axes[3] = {along, outward, vec3_cross(along, outward)};
    try_supporting_plane(c, cell, nearest);
    for (uint32_t i = 0; i < 6; i++) {
        const vec3 normal = vec3_scale(axes[i / 2], i % 2 ? -1 : 1);
        if (vec3_dot(normal, nearest) < MEDIUM_PARALLEL_COSINE)
            try_supporting_plane(c, cell, normal);
    }
}

static void cut_by_box(cut *c, const convex *box) {
    const vec3 axes[3] = {box->axes.x, box->axes.y, box->axes.z};
    for (uint32_t i = 0; i < 3; i++) {
        const float middle = vec3_dot(box->origin, axes[i]), half = vec3_at(box->half, i);
        try_plane(c, axes[i], half + middle);
        try_plane(c, vec3_neg(axes[i]), half - middle);
    }
}

static void cut_by_hull(cut *c, const convex *cell) {
    polytope_room room;
    const polytope *hull = convex_polytope(cell, &room);
    for (uint32_t face = 0; face < hull->face_count && !c->misses; face++) {
        const vec3 normal = mat3_apply(&cell->axes, polytope_normal(hull, face));
        try_plane(c, normal, vec3_dot(cell->origin, normal) + polytope_offset(hull, face));
    }
}

static void cut_by(cut *c, const convex *cell, const convex *part) {
    c->part = part;
    c->count = 0;
    c->misses = false;
    if (cell->kind == CONVEX_PLANE)
        try_plane(c, cell->axes.y, vec3_dot(cell->origin, cell->axes.y));
    else if (cell->kind == CONVEX_BOX)
        cut_by_box(c, cell);
    else if (cell->kind == CONVEX_HULL)
        cut_by_hull(c, cell);
    else
        cut_by_curved(c, cell);
}

// What is below all the planes goes to the leaf `inside`, and all else to the other.
static void append(region *r, const cut *c, uint8_t inside) {
    for (uint32_t i = 0; i < c->count; i++) {
        region_node *node = &r->nodes[r->count++];
        *node = c->planes[i];
        node->next[0] = i + 1 < c->count ? (uint8_t)r->count : inside;
        node->next[1] = inside == REGION_IN ? REGION_OUT : REGION_IN;
    }
}

bool region_begin(region *r, const convex *cell, const convex *part) {
    cut c;
    cut_by(&c, cell, part);
    r->count = 0;
    r->cell_count = c.count;
    append(r, &c, REGION_IN);
    return !c.misses;
}

// Whether one of the planes lies back to back with one of the first cell.
static bool only_adjoins(const region *r, const cut *c) {
    for (const region_node *own = r->nodes; own < r->nodes + r->cell_count; own++)
        for (const region_node *other = c->planes; other < c->planes + c->count; other++)
            if (vec3_dot(own->normal, other->normal) < -MEDIUM_PARALLEL_COSINE &&
                own->offset + other->offset < MEDIUM_SEAM)
                return true;
    return false;
}

static bool holds(const cut *c, vec3 p) {
    for (const region_node *plane = c->planes; plane < c->planes + c->count; plane++)
        if (vec3_dot(p, plane->normal) > plane->offset)
            return false;
    return true;
}

// A cell for whose planes there is no room takes the whole part if it holds its centre.
bool region_subtract(region *r, const convex *cell, const convex *part) {
    cut c;
    cut_by(&c, cell, part);
    if (c.misses || only_adjoins(r, &c))
        return true;
    if (c.count == 0 || r->count + c.count > REGION_PLANES)
        return !holds(&c, part->origin);
    for (region_node *node = r->nodes; node < r->nodes + r->count; node++)
        for (uint32_t side = 0; side < 2; side++)
            if (node->next[side] == REGION_IN)
                node->next[side] = (uint8_t)r->count;
    append(r, &c, REGION_OUT);
    return true;
}
