#include "proto/check.h"
#include "proto/codec/flat.h"
#include "proto/codec/wire.h"
#include "tests/proto/samples.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(flat, .timeout = 60);

// Returns whether the short cut took the order.
static bool agrees_with_the_long_way(const order *o) {
    char quick[2048], slow[2048];
    physd_error error = {0};
    const size_t size = order_encode_flat(o, quick, sizeof quick);
    if (size && (order_check(o, &error) != PHYSD_OK || order_encode(o, slow, sizeof slow) != size ||
                 memcmp(quick, slow, size) != 0))
        cr_assert_fail("the short cut differs for op %u: %s", o->op, error.message);
    return size != 0;
}

// Puts a number that is out of most ranges into one word of one of the struct's plain values.
static void spoil(sampler *s, const schema *fields, char *object) {
    static const uint32_t words[] = {0, 1, 0x7fc00000, 0x7ff80000, 0xff800000, 0x7e000000, ~0U};
    const field *f = &fields->fields[sample_below(s, fields->field_count)];
    if (f->max_items || f->kind == FIELD_BOOL || f->kind == FIELD_TEXT || f->kind == FIELD_POINTER)
        return;
    if (f->kind == FIELD_STRUCT) {
        spoil(s, f->schema, object + f->offset);
        return;
    }
    const uint32_t count = field_value_size(f) / sizeof *words;
    if (sample_below(s, 8) == 0)
        memset(object + f->offset, 0, field_value_size(f));
    else
        memcpy(object + f->offset + sizeof *words * sample_below(s, count),
               &words[sample_below(s, sizeof words / sizeof *words)], sizeof *words);
}

Test(flat, what_it_takes_is_good_and_is_written_as_the_long_way_writes_it) {
    sampler s = {.state = 1};
    uint32_t taken[OP_END] = {0};
    for (uint32_t op = 0; op < OP_END; op++) {
        const op_info *info = op_describe(op);
        for (uint32_t i = 0; info && i < 400; i++) {
            order o = sample_order(&s, op);
            taken[op] += agrees_with_the_long_way(&o);
            if (info->schema.field_count)
                spoil(&s, &info->schema, (char *)&o);
            agrees_with_the_long_way(&o);
        }
    }
    cr_assert(taken[OP_APPLY_IMPULSE] == 400 && taken[OP_MOVE_KINEMATIC] == 400);
    cr_assert(taken[OP_ASK_RAYCAST] > 0 && taken[OP_ADD_BODY] == 0);
    arena_free(&s.memory);
}

// Returns whether the decoder vouched for the record.
static bool is_read_as_valid(const uint32_t *words, size_t size) {
    static uint64_t nested[512];
    order o;
    memset(&o, 0xA5, sizeof o);
    physd_error error = {0};
    bool is_valid = false;
    const wire_arena memory = {nested, sizeof nested};
    if (order_read(words, size, memory, &o, &is_valid, &error) != PHYSD_OK || !is_valid)
        return false;
    if (order_check(&o, &error) != PHYSD_OK)
        cr_assert_fail("the decoder passed a bad order of op %u: %s", words[0], error.message);
    return true;
}

Test(flat, what_the_decoder_calls_valid_passes_the_check) {
    static const uint32_t edges[] = {0, 1, 0x7fc00000, 0x7ff80000, 0xff800000, 1 << 24, ~0U};
    sampler s = {.state = 2};
    uint32_t taken[OP_END] = {0}, words[4096] = {0};
    for (uint32_t op = 0; op < OP_END; op++) {
        for (uint32_t i = 0; op_describe(op) && i < 400; i++) {
            const order o = sample_order(&s, op);
            const size_t size = order_encode(&o, words, sizeof words - sizeof *words);
            taken[op] += is_read_as_valid(words, size);
            if (is_read_as_valid(words, sample_below(&s, (uint32_t)size)) ||
                is_read_as_valid(words, size + sizeof *words))
                cr_assert_fail("op %u passed at another length", op);
            uint32_t *word = &words[sample_below(&s, (uint32_t)(size / sizeof *words))];
            *word = i % 2 ? *word ^ 1U << sample_below(&s, 32) : edges[sample_below(&s, 7)];
            is_read_as_valid(words, size);
        }
    }
    cr_assert(taken[OP_APPLY_IMPULSE] == 400 && taken[OP_ASK_MOVE_CHARACTER] == 400);
    cr_assert(taken[OP_ASK_RAYCAST] > 0 && taken[OP_ADD_BODY] == 0);
    arena_free(&s.memory);
}

Test(flat, it_gives_up_where_the_record_might_not_fit) {
    char record[8];
    const order o = {.remove = {.op = OP_REMOVE, .body = {1, 1}}};
    cr_assert_eq(order_encode_flat(&o, record, sizeof record), 0);
}
