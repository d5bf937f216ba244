// From a vehicle's controls to what the solver is told: gears, the engine, brakes, steering, a
// motorcycle's rider and the air. All of it is worked out once a tick.
#include "server/dynamics/tuning.h"
#include "server/features/vehicle/tuning.h"
#include "server/features/vehicle/vehicle.h"

// Of the wheels on the ground, or of all if none is.
float vehicle_speed(const vehicle *v) {
    float all = 0, grounded = 0, count = 0;
    FOR_EACH_WHEEL (w, v) {
        all += w->road_speed;
        grounded += w->shown.load > 0 ? w->road_speed : 0;
        count += w->shown.load > 0 ? 1 : 0;
    }
    return count > 0 ? grounded / count : all / (float)v->wheel_count;
}

// ---- The gearbox --------------------------------------------------------------------------------

// The engine's speed in a gear, if no wheel slips.
static float engine_speed_in(const vehicle *v, int32_t gear, float speed) {
    return gear_ratio(v, gear) * v->tuning.final_drive * speed;
}

// It goes by the speed over the ground, so that spinning wheels do not run through the gears.
static int32_t forward_gear(const vehicle *v, int32_t gear, float throttle, float speed) {
    const float urgency = GENTLE_SHIFT + (1 - GENTLE_SHIFT) * throttle;
    const float up = v->tuning.shift_up_speed * (throttle > 0 ? urgency : 1);
    while (gear < (int32_t)v->outline.gear_count && engine_speed_in(v, gear, speed) > up)
        gear++;
    while (gear > 1 && engine_speed_in(v, gear, speed) < urgency * v->tuning.shift_down_speed &&
           engine_speed_in(v, gear - 1, speed) < SHIFT_HEADROOM * up)
        gear--;
    return gear;
}

// A throttle against the motion is a brake, until the vehicle has nearly stopped.
static int32_t automatic_gear(const vehicle *v, vehicle_controls *c, float speed) {
    if (c->throttle * speed < 0 && fabsf(speed) > v->wheels[0].tuning.slow_speed) {
        c->brake = max_f(c->brake, fabsf(c->throttle));
        c->throttle = 0;
    }
    if (c->throttle < 0)
        return -1;
    if (v->gear > 0)
        return v->shift_seconds > 0 ? v->gear : forward_gear(v, v->gear, c->throttle, speed);
    return c->throttle > 0 ? forward_gear(v, 1, c->throttle, speed) : v->gear;
}

// During a change of gear the clutch is open, and the engine is brought to its new speed.
static void shift(vehicle *v, int32_t gear, float speed, float dt) {
    if (gear != v->gear && v->gear * gear > 0)
        v->shift_seconds = v->settings.def.gearbox.shift_seconds;
    else
        v->shift_seconds = max_f(v->shift_seconds - dt, 0);
    if (v->shift_seconds < dt / 2)
        v->shift_seconds = 0;
    const float matched =
        clamp_f(engine_speed_in(v, gear, speed), v->tuning.idle_speed, v->tuning.max_speed);
    if (v->shift_seconds > 0)
        v->engine_speed += (matched - v->engine_speed) * min_f(dt / v->shift_seconds, 1);
    else if (gear != v->gear && gear != 0)
        v->engine_speed = v->outline.manual ? max_f(v->engine_speed, matched) : matched;
    v->gear = gear;
}

// ---- The engine ---------------------------------------------------------------------------------

// Of max_torque, at the engine's speed.
static float torque_share(const vehicle *v) {
    static const float petrol[] = {0, 0.6f, 0.25f, 0.8f, 0.6f, 1, 0.8f, 1, 1, 0.85f}; // by max_rpm
    const uint32_t given = v->settings.def.engine.torque_curve.count;
    const float *p = given ? v->settings.torque_curve : petrol;
    const float *last = p + (given ? 2 * given : sizeof petrol / sizeof *petrol) - 2;
    const float x = v->engine_speed / (given ? RAD_S_PER_RPM : v->tuning.max_speed);
    while (p < last && p[2] <= x)
        p += 2;
    return p == last || x <= p[0] ? p[1] : p[1] + (p[3] - p[1]) * (x - p[0]) / (p[2] - p[0]);
}

// With the throttle shut the clutch never pushes, so the vehicle does not creep.
static void run_engine(vehicle *v, const vehicle_controls *c) {
    const vehicle_tuning *t = &v->tuning;
    chassis_inputs *in = &v->inputs;
    const bool shifting = v->shift_seconds > 0;
    const float throttle = shifting ? 0 : fabsf(c->throttle);
    in->inverse_inertia = 1 / t->inertia;
    in->coasting_torque = shifting ? 0 : -t->braking_torque * v->engine_speed / t->max_speed;
    in->torque = throttle * t->max_torque * torque_share(v) + (1 - throttle) * in->coasting_torque;
    in->ratio = gear_ratio(v, v->gear) * t->final_drive;
    in->clutch_torque = shifting || v->gear == 0 ? 0 : t->clutch_torque * (1 - c->clutch);
    in->bite_speed = throttle > 0
                         ? t->idle_speed + throttle * BITE_SHARE * (t->max_speed - t->idle_speed)
                         : 2 * t->max_speed;
    in->idle_speed = t->idle_speed;
    in->max_speed = t->max_speed;
}

// ---- Brakes and steering ------------------------------------------------------------------------

// The aids rest while the whole vehicle is in the air. Tracks have none: they steer by slipping.
static void set_brakes(vehicle *v, const vehicle_controls *c) {
    const physd_vehicle_def *def = &v->settings.def;
    bool aided = false;
    FOR_EACH_WHEEL (w, v)
        aided |= w->shown.load > 0 && def->type != PHYSD_VEHICLE_TRACKED;
    const float pull = def->traction_control && c->throttle != 0 ? (v->gear < 0 ? -1 : 1) : 0;
    FOR_EACH_WHEEL (w, v) {
        const float held = c->handbrake * w->tuning.handbrake_force;
        w->contact.brake_force = c->brake * w->tuning.brake_force + held;
        w->contact.abs = aided && def->abs && c->brake > 0 && held == 0;
        w->contact.traction =
            aided && w->contact.brake_force == 0 && w->shaft.force != 0 ? pull : 0;
    }
}

// Ackermann's rule: cot(angle) = cot(angle in the middle) + distance to the left / wheelbase.
static void steer_wheels(vehicle *v, float steer) {
    float lock = 0;
    sin_cos middle = {0, 1};
    FOR_EACH_WHEEL (w, v) {
        vec3 axle = {1, 0, 0};
        if (steer * w->tuning.max_steer != 0) {
            if (w->tuning.max_steer != lock)
                middle = trig_sin_cos(steer * w->tuning.max_steer);
            lock = w->tuning.max_steer;
            axle = vec3_normalize_or(
                (vec3){middle.cos + w->tuning.ackermann * middle.sin, 0, middle.sin}, axle);
        }
        w->contact.axle = axle; // in the body's frame, until the ground is found
        w->contact.steer_sin = axle.z;
        w->contact.steer_cos = axle.x;
    }
}

// The last differential joins the tracks, and its first output has wheel 0.
static void steer_tracks(vehicle *v, float speed) {
    const float rate = min_f(v->settings.def.turn_rate,
                             TRACKED_CORNERING * NOMINAL_GRAVITY / max_f(fabsf(speed), 1e-3f));
    v->differentials[v->tuning.differential_count - 1].lead =
        v->controls.steer * rate * (v->outline.left & 1 ? v->tuning.gauge : -v->tuning.gauge);
}

// The steering asks for a part of the tightest turn that the lock, the lean and the ground allow.
// A spring holds the lean at which that turn balances, atan(v^2 curvature / g), and so is slack in
// a steady one. Returns how far the handlebars turn, from -1 to 1.
static float ride(const simulation *sim, vehicle *v, float speed) {
    const body *b = &sim->bodies[v->body];
    const vehicle_tuning *t = &v->tuning;
    const float lock = v->wheels[__builtin_ctz(v->outline.front)].tuning.max_steer;
    const sin_cos bars = trig_sin_cos(fabsf(lock)), most = trig_sin_cos(v->settings.def.max_lean);
    const float gravity = t->basis.gravity, squared = max_f(speed * speed, 1e-6f);
    const float tightest =
        min_f(bars.sin / (bars.cos * t->wheelbase),
              gravity * min_f(most.sin / most.cos, RIDER_GRIP * v->grip) / squared);
    v->curvature += (v->controls.steer * tightest - v->curvature) *
                    min_f(sim->dt / (RIDER_LAG + sim->dt / 2), 1);

    const vec3 up = quat_unrotate(b->rotation, vec3_neg(sim->environment.gravity));
    const float lean = trig_atan2(up.x, up.y), omega = 2 * PI * RIDER_FREQUENCY;
    const vec3 axis = quat_unrotate(b->principal_axes, (vec3){0, 0, 1}), s = b->inv_sqrt_inertia;
    const float inertia = vec3_length_squared((vec3){axis.x / s.x, axis.y / s.y, axis.z / s.z}) +
                          t->basis.mass * t->height * t->height; // about the tyres
    chassis_inputs *in = &v->inputs;
    in->lean_axis = quat_rotate(b->rotation, (vec3){0, 0, 1});
    in->lean_error = lean - trig_atan2(squared * v->curvature, gravity);
    in->lean_stiffness = inertia * omega * omega;
    in->lean_damping = 2 * inertia * omega;
    in->max_lean_torque =
        fabsf(lean) < FALLEN_LEAN ? RIDER_STRENGTH * t->basis.mass * gravity * t->height : 0;
    const float angle = trig_atan2(t->wheelbase * v->curvature * trig_sin_cos(lean).cos, 1);
    return lock == 0 ? 0 : angle / lock;
}

// ---- The whole ----------------------------------------------------------------------------------

// The drag is implicit, so that no area can turn the motion round.
static vec3 air_force(const vehicle *v, const body *b, float dt) {
    const float damping = v->tuning.drag * vec3_length(b->velocity);
    const vec3 drag = vec3_scale(b->velocity, -damping / (1 + damping * dt * b->inverse_mass));
    if (v->tuning.downforce == 0)
        return drag;
    const float ahead = quat_unrotate(b->rotation, b->velocity).z;
    return vec3_add(drag,
                    quat_rotate(b->rotation, (vec3){0, -v->tuning.downforce * ahead * ahead, 0}));
}

// A vehicle that is new or has been teleported starts with its wheels rolling at its own speed.
static void set_rolling(vehicle *v, const body *b) {
    const float speed = quat_unrotate(b->rotation, b->velocity).z;
    FOR_EACH_WHEEL (w, v) {
        w->shown.speed = w->road_speed = speed;
        w->shown.load = w->shown.forward_force = w->shown.side_force = w->shaft.force = 0;
    }
    v->engine_speed =
        clamp_f(engine_speed_in(v, v->gear, speed), v->tuning.idle_speed, v->tuning.max_speed);
    v->curvature = v->lean_torque = 0;
}

static bool push_along_one_line(const wheel *a, const wheel *b) {
    const wheel_row *p = &a->shown, *q = &b->shown;
    return p->position.z == q->position.z && p->pose.steer == q->pose.steer &&
           p->ground.slot == q->ground.slot && vec3_dot(p->normal, q->normal) > 1 - 1e-6f;
}

// Tyres that stick and push along one line are statically indeterminate, and the order of solving
// would leave them pushing against each other. So they share the force by their grip.
static void share_side_forces(vehicle *v) {
    FOR_EACH_WHEEL (a, v) {
        for (wheel *b = v->wheels; b < a; b++) {
            const float grip = a->shown.load * a->contact.friction,
                        both = grip + b->shown.load * b->contact.friction,
                        force = a->shown.side_force + b->shown.side_force;
            if (both > 0 && push_along_one_line(a, b)) {
                a->shown.side_force = force * (grip / both);
                b->shown.side_force = force - a->shown.side_force;
            }
        }
    }
}

void vehicle_prepare(const simulation *sim, vehicle *v) {
    const body *b = &sim->bodies[v->body];
    vehicle_tune(sim, v);
    v->rolling &= v->teleports == b->teleports;
    if (!v->rolling)
        set_rolling(v, b);
    const float speed = vehicle_speed(v);
    vehicle_controls c = v->controls;
    v->inputs = (chassis_inputs){.air_force = air_force(v, b, sim->dt)};
    if (v->tuning.driven) {
        shift(v, v->outline.manual ? c.gear : automatic_gear(v, &c, speed), speed, sim->dt);
        run_engine(v, &c);
    } else {
        v->engine_speed = v->shift_seconds = 0;
        v->gear = 0;
    }
    set_brakes(v, &c);
    if (v->outline.type == PHYSD_VEHICLE_TRACKED)
        steer_tracks(v, speed);
    steer_wheels(v, v->outline.type == PHYSD_VEHICLE_MOTORCYCLE ? ride(sim, v, speed) : c.steer);
    vehicle_find_ground(sim, v);
    if (fabsf(speed) < STICKING_SPEED * v->wheels[0].tuning.slow_speed)
        share_side_forces(v);
    v->rolling = true;
    v->teleports = b->teleports;
}
