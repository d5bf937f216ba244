#include "tests/laws/ground.h"

#include "server/world/snapshot.h"

#include <stdlib.h>

enum { GROUND_LAYER = 1 << 5 };

static vec3 with_margin(vec3 size, float cell) {
    return vec3_add(size, vec3_splat(4 * cell));
}

void ground_declare(rig *r, uint32_t id, vec3 size, float cell) {
    const vec3 whole = with_margin(size, cell), n = vec3_scale(whole, 1 / cell);
    const point corner = point_add((point){0, (double)-size.y / 2, 0}, vec3_scale(whole, -0.5f));
    rig_grid_field(r, id, PHYSD_FIELD_REPLACE, corner, (double)cell, (uint32_t)lroundf(n.x),
                   (uint32_t)lroundf(n.y), (uint32_t)lroundf(n.z));
}

rig ground_open(vec3 size, float cell) {
    static const uint32_t fields[] = {GROUND_FIELD, GROUND_FIELD + 1};
    const vec3 whole = with_margin(size, cell);
    rig r = rig_open();
    for (uint32_t i = 0; i < 2; i++)
        ground_declare(&r, fields[i], size, cell);
    const physd_shape_def *slab =
        SHAPE(SDF, .source = BOX(size.x, size.y, size.z), .spacing = cell, .size = whole,
              .origin = vec3_scale(whole, -0.5f), .fields = ARRAY(fields));
    physd_body_def def = static_at(slab, 0, (double)-size.y / 2, 0);
    def.layer |= GROUND_LAYER;
    rig_add(&r, def);
    return r;
}

double ground_height(rig *r, double x, double z) {
    order o = order_of(OP_ASK_RAYCAST);
    o.ask_raycast.ray = (physd_ray){{x, 1, z}, {0, -1, 0}, 100};
    o.ask_raycast.filter.mask = GROUND_LAYER;
    const physd_hit *hit = rig_do(r, &o).items;
    return hit->found ? hit->point.y : -HUGE_VAL;
}

double ground_volume_lost(rig *r, double half_x, double half_z, double step) {
    double depths = 0;
    for (int32_t i = 0; i < lround(2 * half_x / step); i++)
        for (int32_t k = 0; k < lround(2 * half_z / step); k++)
            depths -= ground_height(r, (i + 0.5) * step - half_x, (k + 0.5) * step - half_z);
    return depths * step * step;
}

uint32_t ground_add(rig *r, const physd_shape_def *s, float mass, point at) {
    physd_body_def def = dynamic_at(s, at.x, at.y, at.z);
    def.mass = mass;
    def.rolling_resistance = 0.02f;
    return rig_add(r, def);
}

void expect_same_again(rig *r, uint32_t ticks) {
    saved_world *now, *read;
    void *bytes;
    size_t size;
    rig_line(r, "{'op': 'checkpoint', 'checkpoint': 9}");
    cr_assert_eq(world_capture(r->world, false, &now, &r->error), PHYSD_OK);
    cr_assert_eq(snapshot_write(now, &bytes, &size, &r->error), PHYSD_OK);
    const uint64_t before = rig_hash(r);
    rig_step(r, ticks);
    const uint64_t after = rig_hash(r);

    rig_line(r, "{'op': 'rewind', 'checkpoint': 9}");
    cr_expect(rig_hash(r) == before && before != after);
    rig_step(r, ticks);
    cr_expect_eq(rig_hash(r), after, "after a rewind");

    rig other = rig_open();
    cr_assert_eq(snapshot_read(bytes, size, &read, &r->error), PHYSD_OK, "%s", r->error.message);
    rig_accepted(&other, world_start_from(other.world, read, &other.error));
    rig_step(&other, ticks);
    cr_expect_eq(rig_hash(&other), after, "from a snapshot");
    rig_close(&other);
    saved_world_release(now);
    saved_world_release(read);
    free(bytes);
}
