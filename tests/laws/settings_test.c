// How a law reads its settings, and how a world takes a kind of law.
#include "tests/laws/law_rig.h"

#include "server/participant/settings.h"
#include "server/world/history/history.h"

#include <fenv.h>
#include <stdio.h>

TestSuite(settings, .timeout = 60);

static struct {
    physd_fix size, total;
    physd_fix3 wind;
    uint32_t count, mode, cells;
    bool open;
    char name[32];
} got;

static void *create(physd_setup *setup) {
    const physd_setting s = setup->settings, parts = physd_key(s, "parts");
    got.size = physd_read_fix(s, "size", PHYSD_REQUIRED, 0.001, 10);
    got.count = physd_read_u32(s, "count", 3, 1, 9);
    got.wind = physd_read_fix3(physd_key(s, "air"), "wind", 2, -5, 5);
    got.mode = physd_read_choice(s, "mode", 1, (const char *const[]){"slow", "quick", NULL});
    got.open = physd_read_bool(s, "open", true);
    snprintf(got.name, sizeof got.name, "%s", physd_read_text(s, "name", "none"));
    got.cells = physd_given(s, "grid") ? physd_read_field(s, "grid", PHYSD_FIELD_GRID)->count : 0;
    got.total = 0;
    for (uint32_t i = 0, count = physd_read_count(parts, 0, 2); i < count; i++)
        got.total += physd_read_fix3(physd_item(parts, i), "at", PHYSD_REQUIRED, -9, 9).z;
    const physd_setting weights = physd_key(s, "weights"), slots = physd_key(s, "slots");
    for (uint32_t i = 0, count = physd_read_count(weights, 0, 9); i < count; i++)
        got.total += physd_read_fix(physd_item(weights, i), NULL, PHYSD_REQUIRED, 0, 9);
    for (uint32_t i = 0, count = physd_read_count(slots, 0, 9); i < count; i++)
        got.total += PHYSD_FIX_ONE * physd_read_u32(physd_item(slots, i), NULL, 0, 0, 9);
    if (got.size == PHYSD_FIX(7))
        physd_refuse_setting(s, "size", "must not be %d", 7);
    if (got.size == PHYSD_FIX(8))
        return physd_allocate(setup, SIZE_MAX / 2, 4);
    return got.size == PHYSD_FIX(9) ? NULL : &got;
}

static physd_law_result substep(void *self, physd_substep *step) {
    (void)self, (void)step;
    return PHYSD_LAW_OK;
}

static const physd_law reader = {PHYSD_LAW_HEAD, 5, .name = "reader", create, substep};

Test(settings, values_and_defaults_arrive) {
    rig r = rig_open_knowing((const physd_law *const[]){&reader, NULL});
    rig_law(&r, "reader", "{'size': 25e-2}");
    cr_expect(got.size == PHYSD_FIX(0.25) && got.count == 3 && got.wind.y == PHYSD_FIX(2));
    cr_expect(got.mode == 1 && got.open && strcmp(got.name, "none") == 0);
    rig_grid_field(&r, 4, PHYSD_FIELD_SUM, (point){0}, 1, 2, 3, 4);
    rig_line(&r,
             "{'op': 'add_law', 'size': 0.1, 'name': '\\u00e9\\'}\\ud83d\\ude00\\n', 'type': "
             "'reader', 'air': {'wind': [1, -2.5, 3]}, 'mode': 'slow', 'open': false, 'grid': 4,"
             "'parts': [{'at': [0, 0, 1]}, {'at': [0, 0, 2E0]}]}");
    cr_expect(got.size == PHYSD_FIX(0.1) && got.wind.y == PHYSD_FIX(-2.5) && got.mode == 0);
    cr_expect(!got.open && got.cells == 24 && got.total == PHYSD_FIX(3));
    cr_expect_str_eq(got.name, "\xc3\xa9\"}\xf0\x9f\x98\x80\n");
    rig_close(&r);
}

Test(settings, they_are_spelled_as_in_a_scene) {
    rig r = rig_open_knowing((const physd_law *const[]){&reader, NULL});
    const char *text = "{'size': .5, /* calm */ 'air': {'wind': [+1, 02, 3.,]}, 'open': False,}";
    rig_law(&r, "reader", "%s // as text", text);
    cr_expect(got.size == PHYSD_FIX(0.5) && got.wind.y == PHYSD_FIX(2) && !got.open);
    memset(&got, 0, sizeof got);
    rig_line(&r, "{'op': 'add_law', 'type': 'reader', 'settings': %s}", text);
    cr_expect(got.size == PHYSD_FIX(0.5) && got.wind.y == PHYSD_FIX(2) && !got.open);
    rig_law(&r, "reader", "{'size': 1, 'name': 'caf\xE9\n'}");
    cr_expect_str_eq(got.name, "caf\xE9\n");
    rig_close(&r);
}

Test(settings, decimal_commas_are_refused_but_not_in_a_law_that_was_saved) {
    rig r = rig_open_knowing((const physd_law *const[]){&reader, NULL});
    expect_refusal(&r, rig_try_law(&r, "reader", "{'size': 1, 'weights': [0,5, 1,5]}"),
                   PHYSD_INVALID, "weights has decimal commas");
    rig_law(
        &r, "reader",
        "{'size': 1, 'weights': [0,1,2, 0,2,3], 'slots': [0,5, 1,5], 'air': {'wind': [0,5, 1]}}");
    cr_expect(got.total == PHYSD_FIX(19) && got.wind.y == PHYSD_FIX(5));

    saved_world *m;
    rig_accepted(&r, world_capture(r.world, false, &m, &r.error));
    static const char saved[] = "{\"size\": 1, \"weights\": [0,5, 1,5]}";
    blob_release(m->laws.laws[0].settings);
    m->laws.laws[0].settings = blob_create(saved, sizeof saved - 1);
    rig_accepted(&r, world_restore(r.world, m, &r.error));
    cr_expect(got.total == PHYSD_FIX(11));
    saved_world_release(m);
    rig_close(&r);
}

Test(settings, the_callers_rounding_mode_changes_no_number) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    rig r = rig_open_knowing((const physd_law *const[]){&reader, NULL});
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        fesetround(modes[i]);
        rig_law(&r, "reader", "{'size': 0.1, 'air': {'wind': [0.3, '0.7', -0.1]}}");
        cr_expect_eq(fegetround(), modes[i]);
        fesetround(FE_TONEAREST);
        cr_expect(got.size == PHYSD_FIX(0.1) && got.wind.x == PHYSD_FIX(0.3) &&
                  got.wind.y == PHYSD_FIX(0.7) && got.wind.z == PHYSD_FIX(-0.1));
    }
    rig_close(&r);
}

Test(settings, each_mistake_is_named_with_its_path) {
    static const char *const cases[][2] = {
        {"{}", "reader: size is missing"},
        {"{'sise': 1}", "sise is not a key here; did you mean \"size\"?"},
        {"{'size': 1, 'colour': 1}",
         "colour is not a key here; the choices are size, parts, count"},
        {"{'size': 1, 'air': {'wnd': 1}}", "air.wnd is not a key here; did you mean \"wind\"?"},
        {"{'size': -1}", "size must be above 0 (got -1)"},
        {"{'size': 1e999}", "size must be at most 10 (got inf)"},
        {"{'size': '1 m'}", "size must be a number (got \"1 m\")"},
        {"{'size': '1,5'}", "write a decimal point"},
        {"{'size': 1, 'Size': 2}", "Size is given twice"},
        {"{'size': null}", "size must be a number (got null)"},
        {"{'size': 7}", "size must not be 7"},
        {"{'size': 9}", "its create failed, and gave no reason"},
        {"{'size': 1, 'count': 1.5}", "count must be a whole number (got 1.5)"},
        {"{'size': 1, 'count': 0}", "count must be at least 1 (got 0)"},
        {"{'size': 1, 'air': 3}", "air must be an object (got a number)"},
        {"{'size': 1, 'air': {'wind': [1, 2]}}", "air.wind must have 3 items (got 2)"},
        {"{'size': 1, 'air': {'wind': [0,5, 1, 2]}}", "(got 4); is a comma meant as a decimal"},
        {"{'size': 1, 'mode': 'quik'}", "mode cannot be \"quik\"; did you mean \"quick\"?"},
        {"{'size': 1, 'open': 1}", "open must be true or false"},
        {"{'size': 1, 'grid': 6}", "grid names field 6, which is not declared"},
        {"{'size': 1, 'grid': 5}", "grid names field 5, whose layout must be grid"},
        {"{'size': 1, 'parts': [{}, {}, {}]}", "parts must have at most 2 items (got 3)"},
        {"{'size': 1, 'parts': [{'at': [0, 0, 0]}, {}]}", "parts[1].at is missing"},
        {"{'size': 1, 'parts': [{'at': [0, 10, 0]}]}", "parts[0].at[1] must be at most 9"},
        {"{'size': 1, 'size': 2}", "size is given twice"},
        {"[1]", "column 1, near `[1]`: it must be an object"},
        {"{'size': 1,,}", "column 12, near `,}`: there is a comma too many"},
        {"{'size': 1} x", "nothing may follow the end of the object"},
        {"{\n'size': -}", "line 2: bad JSON at column 9, near `-}`: a number has 1 to 64 digits"},
        {"{'name': '\\ud83d'}", "half of a surrogate pair"},
    };
    rig r = rig_open_knowing((const physd_law *const[]){&reader, NULL});
    rig_body_field(&r, 5, PHYSD_FIELD_SUM);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(&r, rig_try_law(&r, "reader", "%s", cases[i][0]), PHYSD_INVALID,
                       cases[i][1]);
    expect_refusal(&r, rig_try_law(&r, "reader", "{'size': 8}"), PHYSD_NO_MEMORY, "refused the");
    expect_refusal(&r, rig_try_law(&r, "raeder", "{}"), PHYSD_NOT_FOUND, "did you mean \"reader\"");
    cr_expect_eq(rig_law_count(&r), 0);
    rig_close(&r);
}

static bool parses(const char *text, size_t size) {
    static settings s;
    const bool parsed = !setting_refused(settings_open(&s, text, size, NULL));
    settings_close(&s);
    return parsed;
}

Test(settings, damaged_text_is_refused_or_read_and_never_overrun) {
    static const char whole[] =
        "{\"a\": [1.5e3, -0, true, null, {\"b\\u00e9\": \"\\n\\ud83d\\ude00\"}]}";
    dice d = {1};
    uint32_t refused = 0;
    for (int i = 0; i < 5000; i++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof whole);
        text[roll_below(&d, sizeof whole - 1)] = "{}[]\",:\\ue.-0\0"[roll_below(&d, 14)];
        refused += !parses(text, i % 2 ? sizeof whole - 1 : roll_below(&d, sizeof whole - 1));
    }
    cr_expect(refused > 4000 && refused < 5000, "%u", refused);
}

Test(settings, they_nest_32_deep_and_no_more) {
    char text[4096] = "{\"a\":";
    memset(text + 5, '[', sizeof text - 5);
    cr_expect(!parses(text, sizeof text));
    for (size_t lists = 31; lists <= 32; lists++) {
        memset(text + 5, '[', lists);
        memset(text + 5 + lists, ']', lists);
        text[5 + 2 * lists] = '}';
        cr_expect_eq(parses(text, 6 + 2 * lists), lists == 31);
    }
}

static void write_nothing(const void *self, physd_writer *out) {
    (void)self, (void)out;
}

Test(settings, a_kind_that_is_unfit_is_refused) {
    physd_law laws[7] = {reader, reader, reader, reader, reader, reader, reader};
    laws[0].version = 0;
    laws[1].struct_size += 8;
    laws[2].name = "Two words";
    laws[3].substep = NULL;
    laws[4].write_state = write_nothing;
    laws[5].name = "drag_medium";
    laws[6].kind = PHYSD_KIND('M', 'E', 'D', 'M');
    static const char *const reasons[] = {"with PHYSD_LAW_HEAD", "a later physd_law.h",
                                          "needs a name",        "needs create and substep",
                                          "needs all of",        "two laws named",
                                          "both of kind MEDM"};
    for (int i = 0; i < 7; i++) {
        world_config config = world_config_defaults();
        config.laws = (const physd_law *const[]){&laws[i], NULL};
        physd_error error = {0};
        cr_expect_neq(world_create(&config, &(world *){0}, &error), PHYSD_OK);
        cr_expect(strstr(error.message, reasons[i]), "%s", error.message);
    }

    // What lies past an earlier header's struct is not looked at.
    laws[4].struct_size = offsetof(physd_law, destroy);
    rig r = rig_open_knowing((const physd_law *const[]){&laws[4], NULL});
    rig_close(&r);
}
