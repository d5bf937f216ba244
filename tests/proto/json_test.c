#include "proto/formats/order_writer.h"
#include "proto/formats/reader.h"
#include "proto/formats/words.h"
#include "proto/id.h"
#include "tests/proto/samples.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

TestSuite(json, .timeout = 60);

typedef struct parsed {
    order order;
    physd_error error;
    arena memory;
} parsed;

static physd_status parse(op_code op, const char *text, parsed *out) {
    source line = {.text = strdup(text), .size = strlen(text)};
    json_document document;
    physd_status status = json_parse(&line, &document, &out->error);
    json_reader r = {.document = &document, .memory = &out->memory, .error = &out->error};
    order_init(&out->order, op);
    if (status == PHYSD_OK)
        status = json_read_order(&r, document.root, (json_extras){0}, &out->order);
    json_free(&document);
    free(line.text);
    return status;
}

static const order *must_parse(op_code op, const char *text, parsed *out) {
    if (parse(op, text, out) != PHYSD_OK)
        cr_assert_fail("%s: %s", text, out->error.message);
    return &out->order;
}

// ---- Every op, there and back -------------------------------------------------------------------

// The caller frees it.
static char *order_text(const order *o) {
    char *text = NULL;
    size_t size = 0;
    json_writer w = {.stream = open_memstream(&text, &size)};
    json_begin_object(&w, NULL);
    json_write_order(&w, o);
    json_end_object(&w);
    fclose(w.stream);
    return text;
}

Test(json, every_op_reads_back_as_written) {
    sampler s = {.state = 2};
    parsed p = {0};
    for (uint32_t op = 0; op < OP_END; op++)
        for (uint32_t i = 0; op_describe(op) && i < 200; i++) {
            const order o = sample_order(&s, op);
            char *text = order_text(&o);
            if (!orders_equal(&o, must_parse(op, text, &p)))
                cr_assert_fail("%s changed: %s", op_describe(op)->schema.name, text);
            free(text);
        }
    arena_free(&s.memory);
    arena_free(&p.memory);
}

Test(json, mangled_text_is_read_or_refused_with_a_reason) {
    static const char marks[] = "{}[]\",:\\-.e0 9u/*#\x01\xC3\xFF";
    sampler s = {.state = 3};
    for (uint32_t i = 0; i < 20000; i++) {
        const order o = sample_order(&s, OP_ADD_BODY);
        char *text = order_text(&o);
        const uint32_t length = (uint32_t)strlen(text);
        for (uint32_t k = 1 + sample_below(&s, 2); k--;)
            text[sample_below(&s, length)] = marks[sample_below(&s, sizeof marks)];
        parsed p = {0};
        if (parse(OP_ADD_BODY, text, &p) != PHYSD_OK && strlen(p.error.message) < 10)
            cr_assert_fail("no reason for %s", text);
        free(text);
        arena_free(&p.memory);
        arena_free(&s.memory);
    }
}

// ---- Shorthands and edges -----------------------------------------------------------------------

Test(json, keys_that_are_given_are_marked_even_at_their_defaults) {
    parsed p = {0};
    cr_expect_eq(must_parse(OP_SET_BODY, "{\"body\":1,\"velocity\":[0,0,0],\"sensor\":false}", &p)
                     ->set_body.changes,
                 PHYSD_SET_BODY_VELOCITY | PHYSD_SET_BODY_SENSOR);
    cr_expect(must_parse(OP_APPLY_IMPULSE, "{\"body\":1,\"impulse\":[1,0,0],\"point\":[0,0,0]}", &p)
                  ->apply_impulse.has_point);
    arena_free(&p.memory);
}

Test(json, sets_of_64_bits_are_exact_in_every_spelling) {
    static const struct {
        const char *text;
        uint64_t bits;
    } cases[] = {
        {"9007199254740993", (1ULL << 53) + 1},
        {"18446744073709551615", UINT64_MAX},
        {"\"18446744073709551614\"", UINT64_MAX - 1},
        {"\"0x8000000000000001\"", (1ULL << 63) + 1},
        {"\"010\"", 10},
        {"4.0", 4},
        {"1e3", 1000},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[80];
        snprintf(text, sizeof text, "{\"body\":1,\"mask\":%s}", cases[i].text);
        parsed p = {0};
        cr_expect_eq(must_parse(OP_SET_BODY, text, &p)->set_body.def.mask, cases[i].bits, "%s",
                     text);
    }
}

#define SAMPLED(type, rest) \
    "{\"shape\":0,\"geometry\":{\"type\":\"" type "\",\"spacing\":1," rest "}}"
#define PER_BODY(values) "{\"field\":1,\"layout\":\"per_body\",\"values\":" values "}"

Test(json, decimal_commas_are_refused_where_they_would_pass_for_more_numbers) {
    static const struct {
        op_code op;
        const char *text, *refused;
    } cases[] = {
        {OP_ADD_SHAPE, SAMPLED("heightfield", "\"heights\":[[0,5, 1,5], [0,5, 1,5]]"),
         "heights[0]"},
        {OP_ADD_SHAPE, SAMPLED("heightfield", "\"heights\":[[1, 2, 3], [-0,25, 2]]"), "heights[1]"},
        {OP_ADD_SHAPE,
         SAMPLED("heightfield", "\"columns\":3,\"heights\":[0,5, 1,5, 2,5, 3,5, 4,5, 5,5]"),
         "heights"},
        {OP_ADD_SHAPE, SAMPLED("sdf", "\"distances\":[[[-0,5, 1,5]]]"), "distances[0][0]"},
        {OP_ADD_SHAPE, SAMPLED("sdf", "\"columns\":3,\"rows\":1,\"distances\":[-0,5, 1,5, 2,5]"),
         "distances"},
        {OP_ADD_FIELD, PER_BODY("[0,5, 1,5]"), "values"},
        {OP_ADD_FIELD, PER_BODY("[\n0,5,\n1,5e3, /* hot */ 2 ,\n]"), "values"},

        {OP_ADD_FIELD, PER_BODY("[0,5,1,5]"), NULL},
        {OP_ADD_FIELD, PER_BODY("[0,5]"), NULL},
        {OP_ADD_FIELD, PER_BODY("[0,1,2, 0,2,3]"), NULL},
        {OP_ADD_FIELD, PER_BODY("[0,5, 1.5,2]"), NULL},
        {OP_ADD_FIELD, PER_BODY("[0,5, 1,-5]"), NULL},
        {OP_ADD_FIELD, "{\"field\":1,\"cell\":1,\"counts\":[2,2,1],\"values\":[0,5, 1,5]}", NULL},
        {OP_SET_SAMPLES, "{\"field\":1,\"indices\":[0,1, 4,5],\"values\":[0,5, 1,5]}", NULL},
        {OP_SET_BODY, "{\"body\":1,\"rotation\":[0,0, 0,1]}", NULL},
        {OP_ADD_AGENT, "{\"agent\":0,\"road\":0,\"route\":[0,1, 2,3]}", NULL},
        {OP_ADD_SHAPE, SAMPLED("heightfield", "\"columns\":2,\"heights\":[0,0, 1,1, 2,2, 3,3]"),
         NULL},
        {OP_ADD_SHAPE,
         SAMPLED("heightfield",
                 "\"heights\":[[0,0,0,0,0], [0,0,0,0,0]],\"materials\":[[0,1, 2,3]]"),
         NULL},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        parsed p = {0};
        const physd_status status = parse(cases[i].op, cases[i].text, &p);
        char wanted[64];
        snprintf(wanted, sizeof wanted, "%s has decimal commas", cases[i].refused ?: "");
        cr_expect(cases[i].refused ? strstr(p.error.message, wanted) != NULL : status == PHYSD_OK,
                  "%s: %s", cases[i].text, p.error.message);
        arena_free(&p.memory);
    }
}

Test(json, shorthands) {
    parsed p = {0};
    const physd_shape_def *shape =
        must_parse(OP_ADD_BODY, "{\"body\":1,\"shape\":3}", &p)->add_body.def.shape;
    cr_expect(shape->type == PHYSD_SHAPE_SHARED && shape->shape.slot == 3);

    shape = must_parse(OP_ADD_BODY,
                       "{\"body\":1,\"shape\":{\"type\":\"heightfield\",\"spacing\":1,"
                       "\"heights\":[[1,2,3],[4,5,6]],\"materials\":[[7,8]]}}",
                       &p)
                ->add_body.def.shape;
    cr_expect(shape->columns == 3 && shape->heights.count == 6 && shape->materials.count == 2);
    cr_expect_arr_eq(shape->heights.items, ((float[]){1, 2, 3, 4, 5, 6}), 6 * sizeof(float));

    const physd_array exclude =
        must_parse(OP_ASK_RAYCAST, "{\"origin\":[0,0,0],\"direction\":[0,1,0],\"exclude\":5}", &p)
            ->ask_raycast.filter.exclude;
    cr_expect_eq(exclude.count, 1);
    cr_expect_arr_eq(exclude.items, (&(any_id){5, PHYSD_ANY_GENERATION}), sizeof(any_id));
    arena_free(&p.memory);
}

Test(json, what_looks_like_a_comment_or_a_comma_stays_in_a_text) {
    parsed p = {0};
    const char *line = "{\"body\":1,\xC2\xA0\"label\":\"a//b /*#\\\",]TRUE\\\\\" # caf\xE9\n,}";
    cr_expect_str_eq(must_parse(OP_SET_BODY, line, &p)->set_body.def.label, "a//b /*#\",]TRUE\\");
    arena_free(&p.memory);
}

#define SDF "{\"body\":0,\"shape\":{\"type\":\"sdf\",\"spacing\":1,"
#define BALL "{\"body\":1,\"shape\":{\"type\":\"sphere\",\"radius\":1},"
#define SHAPE "{\"body\":1,\"shape\":{\"type\":"

Test(json, mistakes_are_named) {
    static const char *const cases[][2] = {
        {BALL "\"mass\":-1}", "mass must be above 0 (got -1)"},
        {BALL "\"mass\":1e999}", "mass must be a finite number within its limits (got 1e999)"},
        {BALL "\"mass\":null}", "mass must be a number (got null)"},
        {BALL "\"mass\":\"2 kg\"}", "mass must be a number (got \"2 kg\")"},
        {BALL "\"mass\":\"\"}", "mass must be a number (got \"\")"},
        {BALL "\"mass\":\"nan\"}", "mass must be a number"},
        {BALL "\"mass\":\"1e999\"}", "mass must be a finite number"},
        {BALL "\"mass\":\"1,5\"}", "(got \"1,5\"); write a decimal point, and no commas"},
        {BALL "\"mass\":1,5}", "near `5}`: a number takes a decimal point"},
        {BALL "\"mass\":-.}", "near `-.}`: a number has 1 to 64 digits"},
        {BALL "\"label\":\"\\udc00\"}", "half of a surrogate pair"},
        {BALL "\"label\":\"C:\\x\"}", "this is no escape"},
        {BALL "\"position\":[0, 1,5, 0]}",
         "(got a list of 4); is a comma meant as a decimal point?"},
        {BALL "\"mass\":NaN}", "not NaN"},
        {BALL "\"mass\":1,\"mass\":2}", "mass is given twice"},
        {BALL "\"can_sleep\":true,\"canSleep\":false}", "canSleep is given twice"},
        {BALL "\"Mas\":1}", "Mas is not a key of this add_body; did you mean \"mass\"?"},
        {BALL "\"pos\":[0,0,0]}", "did you mean \"position\"?"},
        {BALL "\"position\":[0,0]}", "position must be [x, y, z] (got a list of 2)"},
        {BALL "\"position\":[0,-1e999,0]}", "position[1] must be a finite number"},
        {BALL "\"rotation\":[0,0,0,0]}", "rotation must not be a zero quaternion"},
        {BALL "\"type\":\"statik\"}", "type cannot be \"statik\"; did you mean \"static\"?"},
        {BALL "\"locks\":[\"x\",\"w\"]}", "locks[1] cannot be \"w\"; the choices are x, y, z,"},
        {BALL "\"sensor\":1}", "sensor must be true or false (got 1)"},
        {BALL "\"mask\":-1}", "mask must be 64 bits"},
        {BALL "\"mask\":1e18}", "mask must be 64 bits"},
        {BALL "\"mask\":18446744073709551616}", "mask must be 64 bits"},
        {BALL "\"mask\":\"0x\"}", "mask must be 64 bits"},
        {BALL "\"mask\":\"0x10000000000000000\"}", "mask must be 64 bits"},
        {BALL "\"label\":\"a\\u0000b\"}", "not all zero"},
        {BALL "\"label\":\"a\\uZZZZ\"}", "four hex digits"},
        {BALL "\"label\":\"caf\xE9\"}", "not UTF-8"},
        {BALL ",}", "a comma too many"},
        {BALL "\"locks\":[,]}", "a comma too many"},
        {BALL "\"mass\":,}", "near `,}`"},
        {BALL "mass:1}", "near `mass:1}`: keys and names go in double quotes"},
        {BALL "\"type\":static}", "keys and names go in double quotes"},
        {BALL "/* light \"mass\":1}", "this comment has no closing */"},
        {BALL "\"label\":\"a,\n\"mass\":1}", "near `\"a,`: a quote is missing on this line"},
        {BALL "\"label\":\"a\\", "a quote is missing"},
        {BALL "\"mass\":1} x", "nothing may follow"},
        {BALL "\"mass\":1", "ends too soon"},
        {BALL "\"mass\":1}\r{}", "not CR alone"},
        {"[1]", "it must be an object"},
        {"{'body':1}", "plain double quotes"},
        {"{\"body\":1.5}", "body must be a slot: a whole number from 0 (got 1.5)"},
        {"{\"body\":1}", "shape is missing"},
        {SHAPE "\"sphere\"}}", "shape.radius is missing"},
        {SHAPE "\"sphere\",\"raduis\":1}}", "did you mean \"radius\"?"},
        {SHAPE "\"box\",\"size\":[1,1,1],\"radius\":0}}", "shape.radius is not a key of this box"},
        {SHAPE "\"box\",\"file\":\"a.obj\"}}", "shape.file is not a key of this box"},
        {SHAPE "\"hull\",\"points\":[]}}", "shape.points must not be empty"},
        {SHAPE "\"heightfield\",\"spacing\":1,\"heights\":[[0,0],[0]]}}",
         "shape.heights[1] must be a row of 2 (got a list of 1)"},
        {SHAPE "\"heightfield\",\"spacing\":1,\"heights\":[0,0,0,0]}}", "as heights[z][x]"},
        {SHAPE "\"compound\",\"children\":[{\"shape\":{\"type\":\"sphere\",\"radius\":0}}]}}",
         "shape.children[0].shape.radius must be above 0 (got 0)"},
        {SDF "\"fields\":[1]}}", "shape.source or distances must be given"},
        {SDF "\"distances\":[[1,2],[3,4]]}}", "distances[0] must be a list of rows of 2 or more"},
        {SDF "\"distances\":[[[1,2]],[[3]]]}}", "distances[1][0] must be a row of 2"},
        {SDF "\"distances\":[[[1,2]],[]]}}", "distances[1] must be a layer of 1"},
        {SDF "\"distances\":[1,2,3],\"columns\":2,\"rows\":1}}", "whole layers of 1 rows of 2"},
        {SDF "\"distances\":[[[1,2]]],\"fields\":[4,4]}}", "fields[1] names field 4 again"},
        {SDF "\"source\":3}}", "source must be written out"},
        {SDF "\"source\":{\"type\":\"sphere\",\"radius\":1},\"size\":[300,300,300]}}",
         "shape.spacing of 1 makes a grid of 300 by 300 by 300 samples; the limit is 16777216"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        parsed p = {0};
        cr_expect_eq(parse(OP_ADD_BODY, cases[i][0], &p), PHYSD_INVALID, "%s", cases[i][0]);
        cr_expect(strstr(p.error.message, cases[i][1]), "%s gave: %s", cases[i][0],
                  p.error.message);
        arena_free(&p.memory);
    }
}

Test(json, numbers_have_the_bits_that_strtod_gives) {
    sampler s = {.state = 5};
    for (uint32_t i = 0; i < 200000; i++) {
        const uint64_t whole = sample_bits(&s) >> sample_below(&s, 64);
        char text[64];
        snprintf(text, sizeof text, "%s%.0" PRIu64 ".%0*ue%d",
                 (const char *[]){"", "+", "-"}[i % 3], i % 7 ? whole : 0, (int)sample_below(&s, 9),
                 sample_below(&s, 1000), (int)sample_below(&s, 60) - 30);
        const double wanted = strtod(text, NULL);
        double got = 0;
        if (!spells_number(text, &got) || got != wanted || signbit(got) != signbit(wanted))
            cr_assert_fail("%s is %a, not %a", text, wanted, got);
    }
}

// ---- Writing ------------------------------------------------------------------------------------

Test(json, numbers_read_back_as_the_same_bits) {
    sampler s = {.state = 4};
    char text[80];
    json_writer w = {.stream = fmemopen(text, sizeof text, "w")};
    for (uint32_t i = 0; i < 20000; i++) {
        const union {
            uint64_t bits;
            double wide;
            float narrow;
        } number = {sample_bits(&s)};
        rewind(w.stream);
        json_write_double(&w, NULL, number.wide);
        json_write_float(&w, NULL, number.narrow);
        fflush(w.stream);
        char *second = strchr(text, '\n');
        if ((isfinite(number.wide) && strtod(text, NULL) != number.wide) ||
            (isfinite(number.narrow) && (float)strtod(second, NULL) != number.narrow))
            cr_assert_fail("%a and %a came out as %s", number.wide, (double)number.narrow, text);
    }
    fclose(w.stream);
}

Test(json, what_is_written_is_short_and_harmless) {
    char text[120] = "";
    json_writer w = {.stream = fmemopen(text, sizeof text, "w")};
    json_begin_object(&w, NULL);
    json_write_vec3(&w, "v", (physd_vec3){0.1f, -9.81f, NAN});
    json_write_text(&w, "t", "\"\\\x1B\xC2\x9B\xFF\xC3\xA9");
    json_end_object(&w);
    fclose(w.stream);
    cr_assert_str_eq(
        text, "{\"v\": [0.1, -9.81, null], \"t\": \"\\\"\\\\\\u001b\\u009b\\ufffd\xC3\xA9\"}\n");
}
