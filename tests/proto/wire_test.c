#include "proto/check.h"
#include "proto/codec/wire.h"
#include "tests/proto/samples.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(wire, .timeout = 60);

typedef struct record {
    uint32_t words[4096];
    size_t size;
} record;

typedef struct decoded {
    order order;
    physd_error error;
    uint64_t arena[4096];
    uint32_t words[4096]; // the record ends where these do, so a sanitizer sees a read past it
} decoded;

static void encode(const order *o, record *out) {
    out->size = order_encode(o, out->words, sizeof out->words);
    if (out->size > sizeof out->words || out->size % 4)
        cr_assert_fail("a record of %zu bytes", out->size);
}

static physd_status decode(const void *bytes, size_t size, decoded *out) {
    const void *copy = memcpy(out->words + 4096 - (size + 3) / 4, bytes, size);
    return order_decode(copy, size, (wire_arena){out->arena, sizeof out->arena}, &out->order,
                        &out->error);
}

// Calls `visit` with `count` random orders of every op, and their records.
static void for_samples(uint32_t count,
                        void (*visit)(sampler *, const order *, record *, decoded *)) {
    sampler s = {.state = 1};
    record r;
    decoded d = {0};
    for (uint32_t op = 0; op < OP_END; op++)
        for (uint32_t i = 0; op_describe(op) && i < count; i++) {
            const order o = sample_order(&s, op);
            encode(&o, &r);
            visit(&s, &o, &r, &d);
        }
    arena_free(&s.memory);
}

static void round_trip(sampler *s, const order *o, record *r, decoded *d) {
    if (decode(r->words, r->size, d) != PHYSD_OK || !orders_equal(o, &d->order))
        cr_assert_fail("op %u changed on the way (state %lu): %s", o->op, s->state,
                       d->error.message);
    if (order_encode(o, r->words, r->size - 1) != r->size)
        cr_assert_fail("op %u does not tell its size to a short buffer", o->op);
}

Test(wire, every_op_reads_back_as_written) {
    for_samples(300, round_trip);
}

static void cut_and_pad(sampler *s, const order *o, record *r, decoded *d) {
    for (size_t size = 0; size <= r->size + 8; size++)
        if (size != r->size && decode(r->words, size, d) != PHYSD_INVALID)
            cr_assert_fail("op %u passed at %zu of %zu bytes (state %lu)", o->op, size, r->size,
                           s->state);
}

Test(wire, a_record_of_any_other_length_is_refused) {
    for_samples(30, cut_and_pad);
}

// What still passes must be an order like any other: one that goes round again unchanged.
static void mutate(sampler *s, const order *o, record *r, decoded *d) {
    static const uint32_t edges[] = {0, 1, 0x7FFFFFFF, 0x80000000, UINT32_MAX, 0x7FC00000, 1 << 24};
    for (uint32_t i = 1 + sample_below(s, 3); i--;) {
        uint32_t *word = &r->words[sample_below(s, (uint32_t)r->size / 4)];
        *word = sample_below(s, 2) ? *word ^ 1U << sample_below(s, 32) : edges[sample_below(s, 7)];
    }
    d->error.message[0] = 0;
    if (decode(r->words, r->size, d) != PHYSD_OK || order_check(&d->order, &d->error) != PHYSD_OK) {
        if (!d->error.message[0])
            cr_assert_fail("op %u was refused without a reason (state %lu)", o->op, s->state);
        return;
    }
    decoded again = {0};
    encode(&d->order, r);
    round_trip(s, &d->order, r, &again);
}

Test(wire, a_mutated_record_is_refused_or_sound) {
    for_samples(3000, mutate);
}

// The op, the mask of fields, the id, the impulse, and the ticks that differ from their default.
Test(wire, the_form_of_a_record_is_fixed) {
    order o;
    order_init(&o, OP_APPLY_FORCE);
    o.apply_force.body = (physd_body_id){7, 9};
    o.apply_force.force = (physd_vec3){1, 0, -2};
    o.apply_force.ticks = 3;
    const uint32_t expected[] = {38, 0x13, 7, 9, 0x3F800000, 0, 0xC0000000, 3};
    record r;
    encode(&o, &r);
    cr_assert_eq(r.size, sizeof expected);
    cr_assert_arr_eq(r.words, expected, sizeof expected);
}

// The count, one mask for all, the rays without their stride, and the filter's mask.
Test(wire, rays_travel_dense) {
    const struct {
        physd_ray ray;
        double own;
    } rays[] = {{{{1, 2, 3}, {0, 1, 0}, 5}, 9}, {{{4, 5, 6}, {1, 0, 0}, 1e8f}, 9}};
    order o;
    order_init(&o, OP_ASK_RAYCASTS);
    o.ask_raycasts.rays = (physd_array){rays, 2, sizeof *rays};
    record r;
    encode(&o, &r);
    cr_assert_eq(r.size, 4 * 4 + 2 * 40 + 4);
    cr_assert_arr_eq(r.words, ((uint32_t[]){OP_ASK_RAYCASTS, 3, 2, 7}), 16);
    cr_assert_arr_eq(r.words + 14, &rays[1].ray, 40);
    decoded d = {0};
    r.words[3] = 15;
    cr_assert_eq(decode(r.words, r.size, &d), PHYSD_UNSUPPORTED);
    r.words[3] = 3;
    cr_assert_eq(decode(r.words, r.size, &d), PHYSD_INVALID);
}

Test(wire, what_a_later_release_adds_is_unsupported) {
    decoded d = {0};
    cr_assert_eq(decode((uint32_t[]){60000, 0}, 8, &d), PHYSD_UNSUPPORTED);
    cr_assert_eq(decode((uint32_t[]){OP_STEP, 1U << 20, 5}, 12, &d), PHYSD_UNSUPPORTED);
}

Test(wire, a_mask_goes_on_in_a_second_word) {
    enum { MORE = 1U << WIRE_MASK_BITS };
    decoded d = {0};
    uint32_t words[] = {OP_SET_JOINT, 7, 3, 1, MORE, 0, MORE | PHYSD_SET_JOINT_UPPER, 4};
    cr_assert_eq(decode(words, sizeof words, &d), PHYSD_OK, "%s", d.error.message);
    cr_expect_eq(d.order.set_joint.changes, FIELD_BIT(33) | PHYSD_SET_JOINT_UPPER);
    record r;
    encode(&d.order, &r);
    cr_expect_arr_eq(r.words + r.size / 4 - 2, words + 6, 8);

    words[5] = 1U << 31; // field 62 of the definition
    cr_expect_eq(decode(words, sizeof words, &d), PHYSD_UNSUPPORTED);
}
