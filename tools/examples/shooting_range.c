// A whole game in one file: it builds a stack of crates, and shoots them down.
//
//   physd -- build/shooting_range
//
// The physics runs in the daemon, and the game never waits for it. Each frame the game reads the
// latest state, collects the answer to the ray that it cast earlier, and gives new orders.
//
// With no daemon, shooting_range_embedded and shooting_range_ode run this same file elsewhere.
#include "client/physd.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 4, CRATES = ROWS * (ROWS + 1) / 2, FRAMES = 300, FRAMES_A_SHOT = 40 };

static const physd_point muzzle = {0, 1.5, 10};

// A daemon that has died is no reason for the game to end.
static void check(const physd_connection *c, physd_status status) {
    if (status != PHYSD_OK && status != PHYSD_DISCONNECTED) {
        fprintf(stderr, "shooting_range: %s\n", physd_last_error(c)->message);
        exit(EXIT_FAILURE);
    }
}

// Orders return at once, with ids that can be used straight away. No tick splits a group.
static void build_range(physd_connection *c, physd_body_id *crate) {
    check(c, physd_begin_group(c));
    check(c, physd_add_static_box(c, PHYSD_FREE_SLOT, (physd_point){0, -1, 0},
                                  (physd_vec3){200, 2, 200}, NULL));
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < ROWS - row; i++) {
            const physd_point place = {1.05 * (i - (ROWS - row - 1) / 2.0), row + 0.5, 0};
            check(c, physd_add_dynamic_box(c, PHYSD_FREE_SLOT, place, (physd_vec3){1, 1, 1}, 20,
                                           crate++));
        }
    check(c, physd_end_group(c));
}

// Reads come from the game's own copy of the latest frame.
static physd_point position_of(physd_connection *c, physd_body_id body) {
    physd_body_state state;
    return physd_body(c, body, &state, sizeof state) == PHYSD_OK ? state.position
                                                                 : (physd_point){0};
}

// A ray cast is a question. It returns a ticket, and the answer comes later.
static physd_ticket fire(physd_connection *c, physd_point target) {
    const physd_vec3 aim = {(float)(target.x - muzzle.x), (float)(target.y - muzzle.y),
                            (float)(target.z - muzzle.z)};
    physd_ticket shot = 0;
    check(c, physd_ask_raycast(c, muzzle, aim, 100, NULL, &shot));
    return shot;
}

// Returns false while the answer is still on its way.
static bool land(physd_connection *c, physd_ticket shot) {
    physd_hit hit;
    const physd_status status = physd_poll_hit(c, shot, &hit, sizeof hit);
    if (status == PHYSD_PENDING)
        return false;
    if (status != PHYSD_OK) // it went with a daemon
        return true;
    if (hit.found) {
        printf("  Bang! Crate %u is hit, %.1f m away.\n", hit.body.slot, (double)hit.distance);
        check(c, physd_apply_impulse(c, hit.body, (physd_vec3){0, 20, -160}, &hit.point));
    } else {
        puts("  Bang! A miss.");
    }
    return true;
}

static int count_standing(physd_connection *c, const physd_body_id *crates) {
    int standing = 0;
    for (int i = 0; i < CRATES; i++)
        standing += position_of(c, crates[i]).z > -1;
    return standing;
}

// Until a daemon is back, the last frame stays readable. One that keeps a journal has the crates.
static void update(physd_connection *c, physd_body_id *crates) {
    physd_reunion reunion;
    if (physd_update(c) == PHYSD_OK || physd_reconnect(c, 0, &reunion, sizeof reunion) != PHYSD_OK)
        return;
    printf("The physics is back, with %s world.\n", reunion.same_world ? "the same" : "a new");
    if (!physd_has_body(c, crates[0]))
        build_range(c, crates);
}

int main(void) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_ANYWHERE;
    physd_connection *c = NULL;
    physd_error error;
    if (physd_connect(&options, &c, &error) != PHYSD_OK) {
        fprintf(stderr, "shooting_range: %s\n", error.message);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (physd_why(c))
        puts(physd_why(c));
    physd_body_id crates[CRATES];
    build_range(c, crates);

    physd_ticket shot = 0;
    int target = CRATES, standing = -1;
    for (int frame = 1; frame <= FRAMES; frame++) {
        update(c, crates);
        while (physd_next_refusal(c, &error))
            fprintf(stderr, "shooting_range: an order was refused: %s\n", error.message);

        if (shot && land(c, shot))
            shot = 0;
        if (!shot && frame % FRAMES_A_SHOT == 0)
            shot = fire(c, position_of(c, crates[--target]));
        if (standing != count_standing(c, crates)) {
            standing = count_standing(c, crates);
            printf("%d of %d crates stand.\n", standing, CRATES);
        }

        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL); // a real game draws here
    }
    printf("Game over: %d crates knocked away.\n", CRATES - standing);
    return physd_close(c, 1000, NULL) == PHYSD_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
