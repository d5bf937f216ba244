// Contacts must not stand in the way of a mover that only passes, and must stop one that does not.
#include "server/base/math/trig.h"
#include "server/collide/narrow/manifold.h"
#include "server/collide/tolerance.h"
#include "tests/collide/specimen.h"

#include <criterion/criterion.h>

TestSuite(ghost_contacts, .timeout = 120);

enum { BLOCK_BOX, BLOCK_HULL, BLOCK_COMPOUND, BLOCK_MESH, BLOCK_FIELD, BLOCK_KINDS };

// A block from 0 to `length` in x and z whose top is at y = 0, once its origin is at `*origin`.
static shape make_block(uint32_t kind, float length, vec3 *origin) {
    static const physd_triangle triangles[] = {
        {{2, 6, 7}}, {{2, 7, 3}}, {{0, 1, 5}}, {{0, 5, 4}}, {{0, 4, 6}}, {{0, 6, 2}},
        {{1, 3, 7}}, {{1, 7, 5}}, {{0, 2, 3}}, {{0, 3, 1}}, {{4, 5, 7}}, {{4, 7, 6}},
    };
    static const float heights[9 * 9];
    vec3 corners[8];
    for (uint32_t i = 0; i < 8; i++)
        corners[i] = (vec3){i & 1 ? length : 0, i & 2 ? 0 : -length, i & 4 ? length : 0};
    const float half = length / 2;
    const physd_shape_def slab = {.type = PHYSD_SHAPE_BOX, .size = {half, length, length}};
    const physd_child slabs[] = {{&slab, {half / 2, -half, half}, QUAT_IDENTITY},
                                 {&slab, {3 * half / 2, -half, half}, QUAT_IDENTITY}};
    *origin = kind == BLOCK_BOX ? (vec3){half, -half, half} : (vec3){0};
    static const physd_shape_type types[] = {PHYSD_SHAPE_BOX, PHYSD_SHAPE_HULL,
                                             PHYSD_SHAPE_COMPOUND, PHYSD_SHAPE_MESH,
                                             PHYSD_SHAPE_HEIGHTFIELD};
    return must_create((physd_shape_def){.type = types[kind],
                                         .size = vec3_splat(length),
                                         .points = ARRAY_OF(corners, 8),
                                         .children = ARRAY_OF(slabs, 2),
                                         .vertices = ARRAY_OF(corners, 8),
                                         .triangles = ARRAY_OF(triangles, 12),
                                         .heights = ARRAY_OF(heights, 9 * 9),
                                         .columns = 9,
                                         .spacing = length / 8});
}

typedef struct approach {
    specimen mover;
    shape block;
    vec3 block_origin;
    quat frame; // turns the whole scene
    pose at;
    vec3 motion;
    float size, inner, length, depth; // the last two are the block's
} approach;

// The mover starts clear of the block and heads over it, with its lowest point at `height` times
// its half thickness. Boxes, capsules and cylinders lie flat or stand upright.
static void approach_begin(approach *a, uint32_t seed, float height) {
    dice d = {{17, (uint16_t)seed, (uint16_t)(seed >> 16)}, false};
    a->size = (float[]){0.05f, 0.3f, 1.5f}[seed / 25 % 3];
    specimen_make(&a->mover, &d, seed % 5, a->size);
    const float length = a->size * roll(&d, 1, 20);
    a->block = make_block(seed / 5 % BLOCK_KINDS, length, &a->block_origin);
    a->length = length;
    a->depth = seed / 5 % BLOCK_KINDS == BLOCK_FIELD ? 0.001f : length; // a field has no sides
    a->frame = roll_rotation(&d);
    a->inner = min_f(shape_extent_of(&a->mover.shape, (vec3){0}).inner, length / 4);
    a->at = (pose){.rotation = quat_mul(quat_from_turn((vec3){0, seed % 2 ? roll(&d, 0, 7) : 0, 0}),
                                        quat_from_turn((vec3){seed % 7 < 3 ? PI / 2 : 0, 0, 0}))};
    const sin_cos heading = trig_sin_cos(seed % 11 < 4 ? 0 : roll(&d, -1.2f, 1.2f));
    const vec3 forward = {heading.cos, 0, heading.sin};
    a->motion = vec3_scale(forward, a->size * (float[]){0.01f, 0.08f, 0.4f, 3}[seed / 75 % 4]);
    const float lift = (float)piece_reach(a->mover.pieces, a->at, (dvec){0, -1, 0});
    const float across = height < -0.2f ? length / 2 : length * floorf(roll(&d, 0, 8)) / 8;
    const vec3 entry = {0, lift + height * min_f(a->inner, 0.05f), across};
    a->at.position = vec3_add_scaled(entry, forward, -a->size * roll(&d, 1.5f, 2) / heading.cos);
}

// Takes one tick, and returns how much of its motion the contacts would have taken away.
static float approach_step(approach *a) {
    const pose frame = {.rotation = a->frame};
    const vec3 motion = quat_rotate(a->frame, a->motion);
    const shape_pair pair = {&a->block,
                             &a->mover.shape,
                             pose_mul(frame, (pose){a->block_origin, QUAT_IDENTITY}),
                             pose_mul(frame, a->at),
                             0.02f + vec3_length(motion),
                             motion};
    manifold manifolds[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_shapes(&pair, &(collide_cache){0}, manifolds).count;
    float taken = 0;
    for (const manifold *m = manifolds; m < manifolds + count; m++)
        for (uint32_t i = 0; i < m->count; i++)
            taken = max_f(taken, -vec3_dot(m->normal, motion) - max_f(m->points[i].separation, 0));
    a->at.position = vec3_add(a->at.position, a->motion);
    return taken;
}

static void approach_end(const approach *a) {
    shape_release(&a->block);
    shape_release(&a->mover.shape);
}

static approach subject;

Test(ghost_contacts, nothing_bumps_on_a_level_edge_or_one_that_it_clears) {
    for (uint32_t seed = 0; seed < 3000; seed++) {
        approach_begin(&subject, seed, (float[]){-0.05f, -0.005f, 0, 0.1f}[seed / 300 % 4]);
        const float allowed = 1e-4f + 1e-3f * vec3_length(subject.motion);
        float taken = 0;
        while (subject.at.position.x < 2 * subject.size)
            taken = max_f(taken, approach_step(&subject));
        cr_assert_lt(taken, allowed, "seed %u: %g of %g", seed, (double)taken,
                     (double)vec3_length(subject.motion));
        approach_end(&subject);
    }
}

// The least gap between the mover and a box in the block's place, on the way from `from` to `to`.
// It is convex along the way, so a ternary search finds it.
static float least_gap_on_way(const approach *a, vec3 from, vec3 to) {
    static specimen box = {.count = 1};
    const vec3 size = {a->length, a->depth, a->length};
    box.shape = must_create((physd_shape_def){.type = PHYSD_SHAPE_BOX, .size = size});
    const pose box_at = {{size.x / 2, -size.y / 2, size.z / 2}, QUAT_IDENTITY};
    float gaps[2];
    for (uint32_t i = 0; i < 30; i++) {
        const vec3 third = vec3_scale(vec3_sub(to, from), 1.f / 3);
        const vec3 inner[] = {vec3_add(from, third), vec3_sub(to, third)};
        for (uint32_t k = 0; k < 2; k++)
            gaps[k] = least_gap(&box, box_at, &a->mover, (pose){inner[k], a->at.rotation});
        if (gaps[0] < gaps[1])
            to = inner[1];
        else
            from = inner[0];
    }
    shape_release(&box.shape);
    return gaps[0];
}

// A hull whose lowest point is to one side may pass a small block, and then nothing may stop it.
Test(ghost_contacts, a_step_above_the_slop_stops_a_mover_before_it_enters_and_only_if_it_would) {
    for (uint32_t seed = 0; seed < 3000; seed++) {
        approach_begin(&subject, seed, -0.6f);
        const vec3 start = subject.at.position;
        vec3 last = start;
        bool stopped = false;
        while (!stopped && last.x < subject.length + 2 * subject.size) {
            last = subject.at.position;
            stopped = approach_step(&subject) > 0;
        }
        const float behind = least_gap_on_way(&subject, start, last);
        const float ahead =
            least_gap_on_way(&subject, last, vec3_add_scaled(last, subject.motion, LOOK_AHEAD));
        cr_assert_geq(behind, -min_f(SLOP_SHARE * subject.inner, SLOP_MAX),
                      "seed %u: it went %g m in", seed, (double)-behind);
        cr_assert(!stopped ||
                      least_gap_on_way(&subject, last, vec3_add(last, subject.motion)) <= SLOP_MAX,
                  "seed %u: it was stopped a tick early", seed);
        cr_assert_eq(stopped, ahead <= 0, "seed %u: the gap ahead is %g m", seed, (double)ahead);
        approach_end(&subject);
    }
}
