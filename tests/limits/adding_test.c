// Orders and questions, with each allocation that they make failing in turn.
#include "tests/limits/sampler.h"

#include "proto/error.h"

#include <string.h>

LIMITS_SUITE(adding);

typedef struct deed {
    uint32_t entries; // of the sampler, that the world starts with
    void (*prepare)(physd_connection *c);
    // Leaves the cause of a failure at the call as the connection's last error.
    physd_status (*attempt)(physd_connection *c, const struct deed *self);
} deed;

static physd_connection *prepare(const deed *d) {
    physd_connection *c = open_sampler(d->entries);
    if (d->prepare)
        d->prepare(c);
    settle(c);
    return c;
}

static physd_error outcome_of(physd_connection *c, const deed *d) {
    physd_error error = {0};
    if (d->attempt(c, d) != PHYSD_OK)
        return *physd_last_error(c);
    MUST(c, physd_sync(c, PATIENCE_MS));
    physd_next_refusal(c, &error);
    return error;
}

// Also asserts that no second refusal is left.
static uint64_t hash_a_tick_later(physd_connection *c) {
    run_ticks(c, 1);
    const uint64_t hash = frame_of(c).hash;
    physd_close(c, 0, NULL);
    return hash;
}

// Making a world is what takes the time. So one serves for the next trial too, for as long as each
// is refused and leaves nothing behind in it, not even spare memory that would shift the count.
static physd_error try_until_something_stays(physd_connection *c, const deed *d, trap *t,
                                             bool *sprung) {
    const uint64_t hash = frame_of(c).hash;
    for (const int64_t held = things_held();; t->nth++) {
        trap_set(*t);
        const physd_error error = outcome_of(c, d);
        *sprung = trap_lift();
        if (error.status == PHYSD_OK) // it may get by without the memory
            return error;
        require_cause(*t, &error);
        settle(c);
        REQUIRE(*t, *sprung && frame_of(c).hash == hash, error.message);
        if (things_held() != held)
            return outcome_of(c, d);
    }
}

// Returns how many allocations it makes.
static uint32_t starve(deed d, bool lasting) {
    sampler();
    const int64_t held = things_held();
    physd_connection *c = prepare(&d);
    physd_error error = outcome_of(c, &d);
    cr_assert_eq(error.status, PHYSD_OK, "%s", error.message);
    const uint64_t usual = hash_a_tick_later(c);
    for (trap t = {TRAP_ALLOCATION, 1, lasting};; t.nth++) {
        bool sprung;
        c = prepare(&d);
        error = try_until_something_stays(c, &d, &t, &sprung);
        REQUIRE(t, error.status == PHYSD_OK, error.message);
        REQUIRE(t, hash_a_tick_later(c) == usual, "the world is not what it would have been");
        REQUIRE(t, things_held() == held, "memory or a descriptor has leaked");
        if (!sprung)
            return t.nth - 1;
    }
}

static void starve_both_ways(deed d) {
    cr_assert_gt(starve(d, false), 0);
    cr_assert_gt(starve(d, true), 0);
}

// ---- One at a time ------------------------------------------------------------------------------

static physd_status give_next_entry(physd_connection *c, const deed *self) {
    return give_entries(c, self->entries, self->entries + 1);
}

Test(adding, each_kind_of_thing) {
    uint32_t allocations = 0;
    for (uint32_t i = 0; i < sampler()->count; i++)
        allocations += starve((deed){i, NULL, give_next_entry}, false);
    cr_assert_gt(allocations, 100);
}

// Of several fragments, which is what sends a shared one as an upload.
static const physd_shape_def *large_mesh(void) {
    static physd_shape_def mesh;
    static physd_vec3 vertices[8000];
    static const physd_triangle triangles[] = {{{0, 1, 2}}, {{2, 1, 3}}};
    vertices[1].z = vertices[2].x = vertices[3].x = vertices[3].z = 1;
    mesh = physd_mesh(vertices, sizeof vertices / sizeof *vertices, triangles, 2);
    return &mesh;
}

static physd_status share_large_mesh(physd_connection *c, const deed *self) {
    (void)self;
    physd_shape_id id;
    TRY(physd_add_shape(c, 1, large_mesh(), &id));
    while (physd_shape_ready(c, id) == PHYSD_PENDING)
        TRY(physd_update(c));
    return PHYSD_OK;
}

static physd_status add_large_mesh(physd_connection *c, const deed *self) {
    (void)self;
    physd_body_def def = physd_body_defaults();
    def.type = PHYSD_BODY_STATIC;
    def.shape = large_mesh();
    return physd_add_body(c, SAMPLER_FREE_SLOT, &def, NULL);
}

Test(adding, a_large_mesh_as_upload_and_with_its_body) {
    starve_both_ways((deed){.attempt = share_large_mesh});
    starve_both_ways((deed){.attempt = add_large_mesh});
}

// ---- Groups -------------------------------------------------------------------------------------

static physd_status give_everything(physd_connection *c) {
    TRY(physd_begin_group(c));
    TRY(give_entries(c, 0, sampler()->count));
    return give_heat(c);
}

// The room that this leaves for a group's orders is the next test's concern.
static void give_and_cancel(physd_connection *c) {
    for (int i = 0; i < 2; i++) {
        MUST(c, give_everything(c));
        MUST(c, physd_cancel_group(c));
    }
}

static physd_status give_and_end(physd_connection *c, const deed *self) {
    (void)self;
    TRY(give_everything(c));
    return physd_end_group(c);
}

Test(adding, a_group_of_everything_applies_wholly_or_not_at_all) {
    cr_assert_gt(starve((deed){0, give_and_cancel, give_and_end}, false), 300);
}

static physd_status give_an_early_group(physd_connection *c, const deed *self) {
    TRY(physd_begin_group_at(c, 1));
    TRY(add_large_mesh(c, self));
    TRY(physd_set_gravity(c, VEC(0, 1, 0)));
    return physd_end_group(c);
}

Test(adding, a_group_that_waits_for_its_tick) {
    starve_both_ways((deed){.attempt = give_an_early_group});
}

// ---- Checkpoints --------------------------------------------------------------------------------

static void run_a_while(physd_connection *c) {
    MUST(c, physd_apply_force(c, physd_slot(SAMPLER_BALL), VEC(1, 0, 0), NULL, 9));
    run_ticks(c, 2);
}

static physd_status keep_and_meddle(physd_connection *c, const deed *self) {
    (void)self;
    TRY(physd_begin_group(c));
    TRY(physd_checkpoint(c, 7));
    TRY(give_heat(c));
    return physd_end_group(c);
}

Test(adding, a_checkpoint) {
    cr_assert_gt(starve((deed){sampler()->count, run_a_while, keep_and_meddle}, false), 20);
}

static void keep_and_clear(physd_connection *c) {
    run_a_while(c);
    MUST(c, physd_checkpoint(c, 7));
    MUST(c, physd_clear(c));
    give_and_cancel(c);
}

static physd_status go_back(physd_connection *c, const deed *self) {
    (void)self;
    TRY(physd_begin_group(c));
    TRY(physd_rewind(c, 7));
    TRY(physd_set_gravity(c, VEC(0, 1, 0)));
    return physd_end_group(c);
}

Test(adding, a_rewind_that_has_to_make_the_laws_and_fields_again) {
    cr_assert_gt(starve((deed){sampler()->count, keep_and_clear, go_back}, false), 100);
}

// ---- The rest of a connection's calls -----------------------------------------------------------

static void add_large_field(physd_connection *c) {
    const physd_field_def def = grid_field(24, 24, 24);
    MUST(c, physd_add_field(c, 99, &def));
}

static physd_status ask_and_name(physd_connection *c, const deed *self) {
    (void)self;
    static const physd_ray rays[3500] = {[0 ... 3499] = {.direction.y = 1, .max_distance = 1e-3f}};
    physd_ticket ticket = 0;
    TRY(physd_ask_read_field(c, 99, 0, 0, &ticket));
    TRY(poll_any(c, ticket));
    TRY(physd_ask_shape(c, physd_slot(1), &ticket));
    TRY(poll_any(c, ticket));
    TRY(physd_ask_raycasts(c, rays, sizeof rays / sizeof *rays, sizeof *rays, NULL, &ticket));
    TRY(poll_any(c, ticket));
    TRY(physd_name_body(c, physd_slot(SAMPLER_BALL), "ball"));
    return physd_own_new_bodies(c, true);
}

Test(adding, questions_names_and_owners) {
    cr_assert_gt(starve((deed){sampler()->count, add_large_field, ask_and_name}, false), 5);
}

static bool try_connecting(trap t, void *context) {
    (void)context;
    physd_options options = small_options();
    options.threads = 2;
    physd_connection *c;
    physd_error error;
    trap_set(t);
    const physd_status status = physd_connect(&options, &c, &error);
    const bool sprung = trap_lift();
    REQUIRE(t, (status != PHYSD_OK) == sprung, "");
    if (sprung)
        require_cause(t, &error);
    physd_close(c, 0, NULL);
    return sprung;
}

Test(adding, a_world_and_its_connection) {
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_connecting, NULL), 100);
}

// A tick cannot be refused, so it says what it had to leave out.
static bool try_ticking(trap t, void *context) {
    physd_connection *c = open_whole_sampler();
    trap_set(t);
    run_ticks(c, 3);
    const bool sprung = trap_lift();
    const physd_error shortage = world_of(c).shortage;
    if (shortage.status != PHYSD_OK)
        require_cause(t, &shortage);
    const bool is_as_usual = hash_a_tick_later(c) == *(const uint64_t *)context;
    REQUIRE(t, is_as_usual || shortage.status != PHYSD_OK, "the tick went otherwise in silence");
    return sprung;
}

Test(adding, a_tick_reports_a_shortage) {
    physd_connection *c = open_whole_sampler();
    run_ticks(c, 3);
    uint64_t hash = hash_a_tick_later(c);
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, false, try_ticking, &hash), 0);
    cr_assert_gt(for_every_nth(TRAP_ALLOCATION, true, try_ticking, &hash), 0);
}
