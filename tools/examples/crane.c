// A crane lowers a wrecking ball and swings it through a wall. Beside it a powered ragdoll walks in
// a harness, reels from a shove, and at last goes limp.
//
//   physd tools/scenes/crane.json -- build/crane
#include "tools/examples/parts/example.h"

#include <math.h>

// The slots of the scene. The skeleton's joints come first.
enum { CHEST = 1, BALL = 22, FIRST_BLOCK = 23, BLOCKS = 23 };
enum { SKELETON = 10, SLEW = 11, WINCH = 12 };

#define TURN 6.2831853f

// ---- The ragdoll --------------------------------------------------------------------------------

// An animation: each joint bends forward and back, once a second.
static const struct bend {
    bool is_hinge; // which turns about its frame's X; the balls have their Y across the body
    float mean, amplitude, phase;
} gait[SKELETON] = {
    {false, 0.05f, 0.03f, 0},    // back
    {false, 0, 0.03f, 0.5f},     // neck
    {false, 0, 0.4f, 0.5f},      // left shoulder
    {true, -0.5f, 0.25f, 0.4f},  // elbow
    {false, -0.1f, 0.45f, 0},    // hip
    {true, 0.55f, 0.5f, 0.75f},  // knee
    {false, 0, 0.4f, 0},         // right shoulder
    {true, -0.5f, 0.25f, 0.9f},  // elbow
    {false, -0.1f, 0.45f, 0.5f}, // hip
    {true, 0.55f, 0.5f, 0.25f},  // knee
};

static physd_quat pose_at(uint32_t joint, float seconds) {
    const struct bend *b = &gait[joint];
    const float half = (b->mean + b->amplitude * sinf(TURN * (seconds + b->phase))) / 2;
    return (physd_quat){b->is_hinge ? sinf(half) : 0, b->is_hinge ? 0 : sinf(half), 0, cosf(half)};
}

static void animate(physd_connection *c, float seconds) {
    physd_joint_id joints[SKELETON];
    physd_quat rotations[SKELETON];
    for (uint32_t i = 0; i < SKELETON; i++) {
        joints[i] = physd_joint_slot(i);
        rotations[i] = pose_at(i, seconds);
    }
    check(c, physd_set_joint_targets(c, joints, rotations, SKELETON));
}

static void go_limp(physd_connection *c) {
    physd_joint_def def;
    physd_joint_def_init(&def, sizeof def);
    def.max_spring_force = 0;
    for (uint32_t i = 0; i < SKELETON; i++)
        check(c, physd_set_joint(c, physd_joint_slot(i), &def, PHYSD_SET_JOINT_MAX_SPRING_FORCE));
}

static float lean_degrees(physd_connection *c) {
    const physd_quat q = read_body(c, physd_slot(CHEST)).rotation;
    return acosf(1 - 2 * (q.x * q.x + q.z * q.z)) * 360 / TURN;
}

// ---- The crane ----------------------------------------------------------------------------------

static void run_motor(physd_connection *c, uint32_t joint, float speed) {
    physd_joint_def def;
    physd_joint_def_init(&def, sizeof def);
    def.motor_speed = speed;
    check(c, physd_set_joint(c, physd_joint_slot(joint), &def, PHYSD_SET_JOINT_MOTOR_SPEED));
}

// The wall stands at x = 0.
static uint32_t fallen_blocks(physd_connection *c) {
    uint32_t count = 0;
    for (uint32_t i = FIRST_BLOCK; i < FIRST_BLOCK + BLOCKS; i++)
        count += fabs(read_body(c, physd_slot(i)).position.x) > 0.5;
    return count;
}

// ---- The show -----------------------------------------------------------------------------------

// Returns the most that the ragdoll leant meanwhile.
static float play(physd_connection *c, float seconds) {
    float most = 0;
    for (uint32_t frame = 0; (float)frame * tick_seconds(c) < seconds; frame++) {
        animate(c, (float)current_tick(c) * tick_seconds(c));
        next_frame(c);
        most = fmaxf(most, lean_degrees(c));
    }
    return most;
}

int main(void) {
    physd_connection *c = join_world();
    run_motor(c, WINCH, 2);
    const float walking = play(c, 2);
    run_motor(c, WINCH, 0);
    narrate(c, "the winch has lowered the ball to %.2f m",
            read_body(c, physd_slot(BALL)).position.y);

    run_motor(c, SLEW, 0.3f);
    check(c, physd_apply_impulse(c, physd_slot(CHEST), (physd_vec3){0, 0, -150}, NULL));
    const float shoved = play(c, 1);
    play(c, 3);
    const float recovered = play(c, 3);
    narrate(c, "the ragdoll leans %.0f degrees as it walks, %.0f when shoved, and then %.0f again",
            (double)walking, (double)shoved, (double)recovered);

    run_motor(c, SLEW, 0);
    go_limp(c);
    const float limp = play(c, 3);
    narrate(c, "with no strength it slumps by %.0f degrees", (double)limp);
    narrate(c, "the ball has knocked down %u of %d blocks", fallen_blocks(c), BLOCKS);
    return leave_world(c, fallen_blocks(c) > BLOCKS / 3 && recovered < shoved / 2 && limp > 20);
}
