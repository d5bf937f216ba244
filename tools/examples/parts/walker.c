#include "tools/examples/parts/walker.h"

#include <math.h>

#define SPEED 3.f      // m/s
#define JUMP_SPEED 5.f // m/s
#define GRAVITY 9.81f  // m/s^2; a character falls only as its game says
#define FUSE 1.f       // s

static const leg course[] = {
    {GAIT_WALK, -9, 2.5, "climbed the stairs"},
    {GAIT_WALK, -9, -2.5, "walked down the ramp"},
    {GAIT_CROUCH, -9, -5.5, "crouched under the beam"},
    {GAIT_WALK, -3.5, -8.5, "reached the pit"},
    {GAIT_HAIL, -2, -8.5, "waited for the ferry"},
    {GAIT_WALK, -2, -8.5, "boarded it"},
    {GAIT_RIDE, 2.3, -8.5, "crossed the pit"},
    {GAIT_WALK, 6, -8.5, "went ashore"},
    {GAIT_WALK, 9, -5.5, "stepped on the conveyor"},
    {GAIT_RIDE, 9, 0, "rode to its end"},
    {GAIT_WALK, 9, 2.5, "stepped on the turntable"},
    {GAIT_RIDE, 9, 5.5, "rode half a turn"},
    {GAIT_WALK, 6.5, 9, "reached the hurdle"},
    {GAIT_JUMP, 3, 9, "jumped it"},
    {GAIT_WALK, -1, 9, "pushed the crate"},
    {GAIT_WALK, -1, 6, "walked into the one-way platform"},
    {GAIT_HOP, -1, 6, "jumped up through it"},
    {GAIT_THROW, 3, 1.4, "threw a grenade at the crates"},
    {GAIT_WALK, -1, 2.5, "passed the bollard"},
    {GAIT_WALK, -4.7, 2.5, "passed the boat in its pool"},
    {GAIT_TRY, -9, 2.5, "tried the steep ramp"},
    {GAIT_WALK, -3, 5, "reached the goal"},
};

bool walker_is_done(const walker *w) {
    return w->leg == sizeof course / sizeof *course;
}

static double distance_left(const leg *l, physd_point from) {
    return hypot(l->x - from.x, l->z - from.z);
}

static bool leg_is_over(const walker *w, physd_connection *c, const leg *l, physd_point position) {
    switch (l->gait) {
    case GAIT_RIDE:
        return distance_left(l, position) < 0.4;
    case GAIT_HAIL: {
        const physd_body_state ferry = read_body(c, physd_slot(FERRY));
        return distance_left(l, ferry.position) < 0.3 && ferry.velocity.x < 0;
    }
    case GAIT_HOP:
        return w->leg_seconds > 0.2f && w->moved.grounded;
    case GAIT_THROW:
        return w->leg_seconds > FUSE;
    case GAIT_TRY:
        return w->leg_seconds > 3;
    default:
        return distance_left(l, position) < 0.1;
    }
}

// It flies for as long as its fuse burns, and by then is at half a metre from the ground.
static void throw_grenade(physd_connection *c, const leg *l, physd_point thrower) {
    const physd_shape_def ball = physd_sphere(0.08f);
    physd_body_def def = physd_body_defaults();
    def.shape = &ball;
    def.label = "grenade";
    def.position = (physd_point){thrower.x, thrower.y + 1.1, thrower.z};
    def.velocity = (physd_vec3){(float)(l->x - thrower.x) / FUSE,
                                (float)(0.5 - def.position.y) / FUSE + GRAVITY * FUSE / 2,
                                (float)(l->z - thrower.z) / FUSE};
    check(c, physd_add_body(c, GRENADE, &def, NULL));
}

static void detonate_grenade(physd_connection *c) {
    const float radius = 4, impulse = 200, falloff = 1;
    const physd_point center = read_body(c, physd_slot(GRENADE)).position;
    check(c, physd_remove(c, physd_slot(GRENADE)));
    check(c, physd_explode(c, center, radius, impulse, falloff, UINT64_MAX));
}

static void begin_leg(walker *w, physd_connection *c, const leg *l, physd_point position) {
    physd_character_def def = physd_character_defaults();
    if (l->gait == GAIT_CROUCH)
        def.height = 1;
    check(c, physd_set_character(c, physd_slot(WALKER), &def, PHYSD_SET_CHARACTER_HEIGHT));
    if (l->gait == GAIT_JUMP || l->gait == GAIT_HOP)
        w->climb_speed = JUMP_SPEED;
    if (l->gait == GAIT_THROW)
        throw_grenade(c, l, position);
}

// Returns false while the answer is still on its way.
static bool collect_move(walker *w, physd_connection *c) {
    const physd_status status = physd_poll_moved(c, w->move, &w->moved, sizeof w->moved);
    if (status == PHYSD_PENDING)
        return false;
    check(c, status);
    w->move = 0;
    if (w->moved.grounded || w->moved.ceiling)
        w->climb_speed = 0;
    return true;
}

static void ask_move(walker *w, physd_connection *c, const leg *l, physd_point position) {
    const float dt = tick_seconds(c);
    const bool stands = l->gait == GAIT_RIDE || l->gait == GAIT_HAIL || l->gait == GAIT_HOP ||
                        l->gait == GAIT_THROW;
    const double part = stands ? 0 : fmin((double)(SPEED * dt) / distance_left(l, position), 1);
    w->climb_speed -= GRAVITY * dt;
    w->leg_seconds += dt;
    const physd_vec3 delta = {(float)((l->x - position.x) * part), w->climb_speed * dt,
                              (float)((l->z - position.z) * part)};
    check(c, physd_ask_move_character(c, physd_slot(WALKER), delta, &w->move));
}

const leg *walker_play(walker *w, physd_connection *c) {
    if (w->move && !collect_move(w, c))
        return NULL;
    physd_point position;
    check(c, physd_character_position(c, physd_slot(WALKER), &position));
    const leg *l = &course[w->leg];
    if (leg_is_over(w, c, l, position)) {
        if (l->gait == GAIT_THROW)
            detonate_grenade(c);
        w->leg++;
        w->leg_seconds = 0;
        return l;
    }
    if (w->leg_seconds == 0)
        begin_leg(w, c, l, position);
    ask_move(w, c, l, position);
    return NULL;
}

void run_ferry(physd_connection *c, uint64_t *crossings) {
    const float crossing_seconds = 2.5f, pause_seconds = 1.5f, dt = tick_seconds(c);
    if (current_tick(c) < *crossings * (uint64_t)((crossing_seconds + pause_seconds) / dt))
        return;
    physd_point berth = read_body(c, physd_slot(FERRY)).position;
    berth.x = ++*crossings % 2 ? 2 : -2;
    check(c, physd_move_kinematic(c, physd_slot(FERRY), &berth, NULL,
                                  (uint32_t)(crossing_seconds / dt)));
}
