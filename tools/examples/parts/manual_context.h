// What the manual's C fragments take for granted: a world, and the game's own variables and
// functions. .ci/check-docs makes each fragment the body of `example`, and runs it.
#include "client/physd.h"
#include "proto/physd_law.h"

#include <stdio.h>

static physd_connection *c;
static physd_body_id crate, player;
static physd_body_state state;
static physd_ticket ticket;
static physd_hit hit;
static physd_options options;
static physd_point muzzle = {0, 0.5, 10}, camera;
static physd_vec3 aim = {0, 0, -1}, kick = {0, 50, 0}, velocity;
static physd_transform transforms[PHYSD_AGENT_BLOCK];
static physd_law buoyancy;
static uint32_t tick, late_tick;
static const float dt = 1.0f / 60;

#define splash(...) (void)(__VA_ARGS__)
#define plot(...) (void)(__VA_ARGS__)
#define upload(key, def) ((void)(key), (void)(def))
#define build_the_level(c) (void)(c)
#define scaled(v, s) ((physd_vec3){(v).x * (s), (v).y * (s), (v).z * (s)})

void example(void);

// No call may have failed, and no order have been refused.
int main(void) {
    options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    physd_error error = {0};
    if (physd_connect(&options, &c, &error) == PHYSD_OK) {
        physd_character_def walker = physd_character_defaults();
        walker.position.x = 5;
        physd_add_character(c, PHYSD_FREE_SLOT, &walker, &player);
        physd_add_dynamic_box(c, PHYSD_FREE_SLOT, (physd_point){0, 0.5, 0}, (physd_vec3){1, 1, 1},
                              20, &crate);
        example();
        physd_sync(c, 1000);
        if (!physd_next_refusal(c, &error))
            error = *physd_last_error(c);
        physd_close(c, 0, NULL);
    }
    puts(error.message);
    return error.status != PHYSD_OK;
}
