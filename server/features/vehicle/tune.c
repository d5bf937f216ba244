// Tunes a vehicle to its body: shares the mass among the wheels, fills in the settings that were
// left out, and builds the tree of differentials.
#include "server/base/math/lanes.h"
#include "server/dynamics/tuning.h"
#include "server/features/vehicle/tuning.h"
#include "server/features/vehicle/vehicle.h"

#include <string.h>

static float given_or(float given, float usual) {
    return given == PHYSD_NONE ? usual : given;
}

// Of which strengths and sizes are reckoned, so that they make sense in weak gravity too.
static float rated_gravity(const vehicle *v) {
    return max_f(v->tuning.basis.gravity, NOMINAL_GRAVITY);
}

// Over some wheels, which must not be none.
static vec3 mean_position(const vehicle *v, wheel_mask wheels) {
    vec3 sum = {0};
    FOR_EACH_BIT (i, wheels)
        sum = vec3_add(sum, v->wheels[i].def.position);
    return vec3_scale(sum, 1 / (float)__builtin_popcount(wheels));
}

static float mean_radius(const vehicle *v, wheel_mask wheels) {
    float sum = 0;
    FOR_EACH_BIT (i, wheels)
        sum += v->wheels[i].def.radius;
    return sum / (float)__builtin_popcount(wheels);
}

// The wheels that are abreast of this one, with it.
static wheel_mask axle_of(const vehicle *v, const wheel *w) {
    wheel_mask axle = 0;
    for (uint32_t i = 0; i < v->wheel_count; i++)
        if (fabsf(v->wheels[i].def.position.z - w->def.position.z) <
            min_f(v->wheels[i].def.radius, w->def.radius) / 2)
            axle |= 1U << i;
    return axle;
}

static bool is_rear(const vehicle *v, const wheel *w) {
    return w->def.position.z < v->tuning.basis.center.z;
}

// ---- Wheels -------------------------------------------------------------------------------------

// The most even shares that balance about the centre of mass c. With e the wheels' offsets from
// their mean over the ground and C = sum(e e^T), each is 1 / n + e . C^-1 c. A small multiple of
// the identity in C serves for wheels in a line.
static void share_mass(vehicle *v) {
    const vec3 mean = mean_position(v, v->outline.all), c = vec3_sub(v->tuning.basis.center, mean);
    float xx = 0, xz = 0, zz = 0;
    FOR_EACH_WHEEL (w, v) {
        const vec3 e = vec3_sub(w->def.position, mean);
        xx += e.x * e.x;
        xz += e.x * e.z;
        zz += e.z * e.z;
    }
    const float ridge = 1e-5f * (xx + zz) + 1e-9f, even = 1 / (float)v->wheel_count;
    xx += ridge;
    zz += ridge;
    const vec3 slope =
        vec3_scale((vec3){zz * c.x - xz * c.z, 0, xx * c.z - xz * c.x}, 1 / (xx * zz - xz * xz));
    FOR_EACH_WHEEL (w, v)
        w->tuning.sprung_mass =
            v->tuning.basis.mass *
            clamp_f(even + vec3_dot(vec3_sub(w->def.position, mean), slope), even / 10, 1);
}

static void tune_suspension(const vehicle *v, wheel *w) {
    wheel_tuning *t = &w->tuning;
    const float radius = w->def.radius, gravity = rated_gravity(v);
    t->travel = given_or(w->def.travel, USUAL_TRAVEL * radius);
    const float omega = w->def.frequency == PHYSD_NONE
                            ? sqrtf(gravity / (USUAL_SAG * max_f(t->travel, radius / 10)))
                            : 2 * PI * w->def.frequency;
    t->droop = min_f(t->travel, gravity / (omega * omega)); // where the spring is slack
    t->preload = t->sprung_mass * v->tuning.basis.gravity;
    t->stiffness = t->sprung_mass * omega * omega;
    t->damping = 2 * w->def.damping_ratio * t->sprung_mass * omega;
    t->bar_stiffness = 0;
    t->to_partner = 0;
}

static physd_slip_curve curve_or(physd_slip_curve given, float peak_slip, float peak_grip) {
    return (physd_slip_curve){given_or(given.peak_slip, peak_slip),
                              given_or(given.peak_grip, peak_grip), given.sliding_grip};
}

static void tune_tyre(const vehicle *v, wheel *w) {
    wheel_tuning *t = &w->tuning;
    const physd_wheel_def *def = &w->def;
    const bool rear = is_rear(v, w), is_car = v->outline.type == PHYSD_VEHICLE_CAR;
    const float radius = def->radius, weight = t->sprung_mass * rated_gravity(v);
    t->longitudinal = curve_or(def->slip_curves.longitudinal, USUAL_PEAK_SLIP, 1);
    t->lateral = is_car ? curve_or(def->slip_curves.lateral, USUAL_LATERAL_SLIP(rear),
                                   USUAL_LATERAL_GRIP(rear))
                        : curve_or(def->slip_curves.lateral, USUAL_PEAK_SLIP, 1);
    t->yielding = rear ? SLIP_YIELD : 0;
    t->load_sensitivity = def->load_sensitivity;
    t->rated_load = weight;
    t->slow_speed = SLOW_SPEED * sqrtf(NOMINAL_GRAVITY * radius);
    t->mass = def->inertia == PHYSD_NONE
                  ? USUAL_WHEEL_MASS * v->tuning.basis.mass / (float)v->wheel_count
                  : def->inertia / (radius * radius);
    const float strength = max_f(def->grip, 1) * weight * radius;
    const bool holds = rear || t->max_steer == 0;
    t->brake_force = given_or(def->brake_torque, USUAL_BRAKE(rear) * strength) / radius;
    t->handbrake_force =
        given_or(def->handbrake_torque, holds ? USUAL_HANDBRAKE * strength : 0) / radius;
}

// Each steered wheel points across the line to one centre, which is abreast of the fixed wheels.
static void tune_steering(vehicle *v) {
    const wheel_mask steered = vehicle_steered_wheels(&v->outline),
                     fixed = v->outline.all & ~steered;
    const vec3 middle = mean_position(v, v->outline.all);
    const float pivot = fixed ? mean_position(v, fixed).z : middle.z;
    for (uint32_t i = 0; i < v->wheel_count; i++) {
        wheel *w = &v->wheels[i];
        const float ahead = w->def.position.z - pivot;
        w->tuning.max_steer =
            v->outline.steered || !(steered >> i & 1) ? w->def.max_steer : USUAL_STEER;
        w->tuning.ackermann =
            fabsf(ahead) > w->def.radius ? (w->def.position.x - middle.x) / ahead : 0;
    }
}

static void fit_bar(vehicle *v, bar_settings bar) {
    const uint32_t ends[2] = {(uint32_t)__builtin_ctz(bar.wheels),
                              31 - (uint32_t)__builtin_clz(bar.wheels)};
    const wheel *a = &v->wheels[ends[0]], *b = &v->wheels[ends[1]];
    const float usual = USUAL_BAR(is_rear(v, a)) * (a->tuning.stiffness + b->tuning.stiffness) / 2;
    for (uint32_t side = 0; side < 2; side++) {
        v->wheels[ends[side]].tuning.bar_stiffness = given_or(bar.stiffness, usual);
        v->wheels[ends[side]].tuning.to_partner = (int32_t)(ends[!side] - ends[side]);
    }
}

static void fit_bars(vehicle *v) {
    const uint32_t count = v->settings.def.anti_roll_bars.count;
    for (uint32_t i = 0; i < count; i++)
        fit_bar(v, v->settings.bars[i]);
    if (count > 0 || v->outline.type == PHYSD_VEHICLE_TRACKED)
        return;
    FOR_EACH_WHEEL (w, v) {
        const wheel_mask axle = axle_of(v, w);
        if (__builtin_popcount(axle) == 2 && axle == axle_of(v, &v->wheels[__builtin_ctz(axle)]))
            fit_bar(v, (bar_settings){axle, PHYSD_NONE});
    }
}

// ---- The drivetrain -----------------------------------------------------------------------------

// A shaft that nothing drives yet. It stands in a list at the index of its lowest wheel.
typedef struct branch {
    wheel_mask wheels;
    uint16_t shaft;
} branch;

static uint16_t offset_in(const vehicle *v, const shaft *s) {
    return (uint16_t)((const char *)s - (const char *)v);
}

// Makes one branch of all that have any of these wheels, by a chain of differentials.
static void join(vehicle *v, branch *branches, differential_settings given) {
    const float radius = mean_radius(v, v->tuning.driven);
    const float locked = LOCKED_FORCE * v->tuning.basis.mass * rated_gravity(v);
    branch *joined = NULL;
    for (uint32_t i = v->wheel_count; i-- > 0;) {
        branch *b = &branches[i];
        if (!(b->wheels & given.wheels))
            continue;
        if (joined) {
            const wheel_mask both = b->wheels | joined->wheels;
            const bool is_last = (both & given.wheels) == given.wheels;
            differential *d = &v->differentials[v->tuning.differential_count++];
            *d = (differential){.split = is_last && given.split > 0
                                             ? given.split
                                             : (float)__builtin_popcount(b->wheels) /
                                                   (float)__builtin_popcount(both),
                                .lock = given.lock,
                                .preload = given.lock == 1 ? locked : given.preload / (2 * radius),
                                .outputs = {b->shaft, joined->shaft}};
            *b = (branch){both, offset_in(v, &d->input)};
            joined->wheels = 0;
        }
        joined = b;
    }
}

static void build_differentials(vehicle *v) {
    const wheel_mask driven = v->tuning.driven, left = v->outline.left;
    branch branches[PHYSD_MAX_WHEELS] = {0};
    FOR_EACH_BIT (i, driven)
        branches[i] = (branch){1U << i, offset_in(v, &v->wheels[i].shaft)};
    if (v->outline.type == PHYSD_VEHICLE_TRACKED) {
        join(v, branches, (differential_settings){left, .lock = 1});
        join(v, branches, (differential_settings){driven & ~left, .lock = 1});
        join(v, branches, (differential_settings){driven, .lock = 1, .split = 0.5f});
        v->tuning.gauge = mean_position(v, left).x - mean_position(v, driven & ~left).x;
    }
    for (uint32_t i = 0; i < v->settings.def.differentials.count; i++)
        join(v, branches, v->settings.differentials[i]);
    FOR_EACH_WHEEL (w, v)
        join(v, branches, (differential_settings){axle_of(v, w) & driven, .lock = USUAL_LOCK});
    join(v, branches, (differential_settings){driven, .lock = USUAL_LOCK});
    v->tuning.output = branches[__builtin_ctz(driven)].shaft;
}

static void tune_engine(vehicle *v, float scale) {
    const physd_engine_def *engine = &v->settings.def.engine;
    const physd_gearbox_def *gearbox = &v->settings.def.gearbox;
    vehicle_tuning *t = &v->tuning;
    const float top_speed =
        scale * (v->outline.type == PHYSD_VEHICLE_TRACKED ? USUAL_TRACKED_SPEED : USUAL_TOP_SPEED);
    t->idle_speed = engine->idle_rpm * RAD_S_PER_RPM;
    t->max_speed = engine->max_rpm * RAD_S_PER_RPM;
    t->max_torque =
        given_or(engine->max_torque, USUAL_TORQUE * t->basis.mass * top_speed / t->max_speed);
    const float rated = max_f(t->max_torque, 1e-3f * t->basis.mass / t->max_speed);
    t->inertia = given_or(engine->inertia, USUAL_SPIN_UP * rated / t->max_speed);
    t->braking_torque = given_or(engine->braking_torque, USUAL_BRAKING * t->max_torque);
    t->clutch_torque = given_or(gearbox->clutch_torque, 2 * rated);
    t->final_drive =
        gearbox->final_drive == PHYSD_NONE
            ? t->max_speed / (top_speed * gear_ratio(v, (int32_t)v->outline.gear_count))
            : gearbox->final_drive / mean_radius(v, t->driven);
    const float up =
        min_f(given_or(gearbox->shift_up_rpm, 0.9f * engine->max_rpm), 0.95f * engine->max_rpm);
    t->shift_up_speed = up * RAD_S_PER_RPM;
    t->shift_down_speed = given_or(gearbox->shift_down_rpm, 0.7f * up) * RAD_S_PER_RPM;
}

float gear_ratio(const vehicle *v, int32_t gear) {
    static const float usual[USUAL_GEAR_COUNT] = {3.8f, 2.3f, 1.6f, 1.22f, 0.98f, 0.8f};
    const physd_gearbox_def *gearbox = &v->settings.def.gearbox;
    const float *ratios = gearbox->ratios.count ? v->settings.ratios : usual;
    return gear > 0   ? ratios[gear - 1]
           : gear < 0 ? -given_or(gearbox->reverse_ratio, ratios[0])
                      : 0;
}

// ---- The whole ----------------------------------------------------------------------------------

static void tune(vehicle *v, tuning_basis basis) {
    const physd_vehicle_def *def = &v->settings.def;
    const wheel_mask all = v->outline.all;
    const float radius = mean_radius(v, all), size = min_f(radius / USUAL_RADIUS, 1);
    v->tuning = (vehicle_tuning){
        .basis = basis,
        .driven = vehicle_driven_wheels(&v->outline),
        .output = offset_in(v, &v->wheels[0].shaft),
        .drag =
            AIR_DENSITY / 2 * given_or(def->drag_area, USUAL_DRAG_AREA * sqrtf(basis.mass) * size),
        .downforce = AIR_DENSITY / 2 * def->downforce_area,
        .wheelbase =
            fabsf(v->wheels[0].def.position.z - v->wheels[v->wheel_count - 1].def.position.z),
        .height = max_f(basis.center.y - mean_position(v, all).y + radius, radius),
    };
    share_mass(v);
    tune_steering(v);
    FOR_EACH_WHEEL (w, v) {
        tune_suspension(v, w);
        tune_tyre(v, w);
    }
    fit_bars(v);
    if (!v->tuning.driven)
        return;
    build_differentials(v);
    tune_engine(v, sqrtf(size));
}

void vehicle_tune(const simulation *sim, vehicle *v) {
    const body *b = &sim->bodies[v->body];
    const tuning_basis basis = {sim->briefs[v->body].mass,
                                vec3_length(sim->environment.gravity) * max_f(b->gravity_scale, 0),
                                b->local_center};
    if (memcmp((const char *)&basis, (const char *)&v->tuning.basis, sizeof basis) != 0)
        tune(v, basis);
}
