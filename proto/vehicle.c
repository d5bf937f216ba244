#include "proto/vehicle.h"

#include "proto/base/min_max.h"
#include "proto/error.h"
#include "proto/rules.h"

#define FORCE RANGE(0, LIMIT_FORCE)
#define WHEEL_SIZE RANGE(LIMIT_SIZE_MIN, 100)
#define RPM RANGE(1, LIMIT_RPM)
#define RATIO RANGE(1 / LIMIT_GEAR_RATIO, LIMIT_GEAR_RATIO)
#define WHEEL_LIST(most) \
    MEMBER(U32, wheels, RANGE(0, PHYSD_MAX_WHEELS - 1), .max_items = (most), .required = true)
#define NESTED(name, schema_) MEMBER(STRUCT, name, .schema = &(schema_), .nested = true)

// ---- Wheels -------------------------------------------------------------------------------------

#define SELF physd_slip_curve
#define USUAL_CURVE \
    { PHYSD_NONE, PHYSD_NONE, 0.8f }

static const field curve_fields[] = {
    MEMBER(REAL, peak_slip, RANGE(0.01, 1)),
    MEMBER(REAL, peak_grip, RANGE(0, LIMIT_GRIP)),
    MEMBER(REAL, sliding_grip, RANGE(0, LIMIT_GRIP)),
};
static const physd_slip_curve curve_defaults = USUAL_CURVE;
static const schema curve_schema = {DESCRIBE("slip curve", curve_fields, curve_defaults)};

#undef SELF
#define SELF physd_slip_curves

static const field curves_fields[] = {NESTED(longitudinal, curve_schema),
                                      NESTED(lateral, curve_schema)};
static const schema curves_schema = {
    DESCRIBE("slip curves", curves_fields, wheel_def_defaults.slip_curves)};

#undef SELF
#define SELF physd_wheel_def

static const field wheel_fields[] = {
    MEMBER(VEC3, position, WITHIN(LIMIT_VEHICLE_SIZE), .required = true),
    MEMBER(REAL, radius, WHEEL_SIZE, .required = true),
    MEMBER(REAL, width, WHEEL_SIZE),
    MEMBER(REAL, travel, RANGE(0, 100)),
    MEMBER(REAL, frequency, RANGE(0.1, LIMIT_FREQUENCY)),
    MEMBER(REAL, damping_ratio, RANGE(0, LIMIT_COEFFICIENT)),
    MEMBER(REAL, max_steer, WITHIN(1.5)),
    MEMBER(BOOL, driven, ),
    MEMBER(REAL, brake_torque, FORCE),
    MEMBER(REAL, handbrake_torque, FORCE),
    MEMBER(REAL, grip, RANGE(0, LIMIT_GRIP)),
    NESTED(slip_curves, curves_schema),
    MEMBER(REAL, load_sensitivity, RANGE(0, 0.9)),
    MEMBER(REAL, rolling_resistance, RANGE(0, 1)),
    MEMBER(REAL, inertia, RANGE(LIMIT_INERTIA_MIN, LIMIT_MASS)),
};

const physd_wheel_def wheel_def_defaults = {
    .width = PHYSD_NONE,
    .travel = PHYSD_NONE,
    .frequency = PHYSD_NONE,
    .damping_ratio = 0.45f,
    .brake_torque = PHYSD_NONE,
    .handbrake_torque = PHYSD_NONE,
    .grip = 1,
    .slip_curves = {USUAL_CURVE, USUAL_CURVE},
    .load_sensitivity = 0.1f,
    .rolling_resistance = 0.012f,
    .inertia = PHYSD_NONE,
};

const schema wheel_def_schema = {DESCRIBE("wheel", wheel_fields, wheel_def_defaults)};

// ---- The engine and the gearbox -----------------------------------------------------------------

#undef SELF
#define SELF physd_engine_def

static const field engine_fields[] = {
    MEMBER(REAL, max_torque, FORCE),
    MEMBER(REAL, idle_rpm, RPM),
    MEMBER(REAL, max_rpm, RPM),
    MEMBER(PAIR, torque_curve, RANGE(0, LIMIT_RPM), .max_items = LIMIT_TORQUE_POINTS),
    MEMBER(REAL, inertia, RANGE(LIMIT_INERTIA_MIN, LIMIT_MASS)),
    MEMBER(REAL, braking_torque, FORCE),
};

static physd_status check_engine(const void *object, physd_error *error) {
    const physd_engine_def *e = object;
    if (e->idle_rpm >= e->max_rpm)
        return error_set(error, PHYSD_INVALID, "idle_rpm must be below max_rpm (got %g and %g)",
                         (double)e->idle_rpm, (double)e->max_rpm);
    float rpm = -1;
    for (uint32_t i = 0; i < e->torque_curve.count; i++) {
        const physd_torque_point *p = array_item(&e->torque_curve, i);
        if (p->rpm <= rpm || p->share > 1)
            return error_set(error, PHYSD_INVALID,
                             "torque_curve[%u] must have a higher rpm than the point before, and a "
                             "share of max_torque from 0 to 1 (got %g and %g)",
                             i, (double)p->rpm, (double)p->share);
        rpm = p->rpm;
    }
    return PHYSD_OK;
}

static const schema engine_schema = {DESCRIBE("engine", engine_fields, vehicle_def_defaults.engine),
                                     .check = check_engine};

#undef SELF
#define SELF physd_gearbox_def

static const field gearbox_fields[] = {
    MEMBER(BOOL, manual, ),
    MEMBER(REAL, ratios, RATIO, .max_items = LIMIT_GEARS),
    MEMBER(REAL, reverse_ratio, RATIO),
    MEMBER(REAL, final_drive, RATIO),
    MEMBER(REAL, shift_up_rpm, RPM),
    MEMBER(REAL, shift_down_rpm, RPM),
    MEMBER(REAL, shift_seconds, RANGE(0, 10)),
    MEMBER(REAL, clutch_torque, FORCE),
};

static physd_status check_gearbox(const void *object, physd_error *error) {
    const physd_gearbox_def *g = object;
    for (uint32_t i = 1; i < g->ratios.count; i++)
        if (*(const float *)array_item(&g->ratios, i) >=
            *(const float *)array_item(&g->ratios, i - 1))
            return error_set(error, PHYSD_INVALID, "ratios[%u] must be below the one before", i);
    if (g->shift_down_rpm != PHYSD_NONE && g->shift_down_rpm >= g->shift_up_rpm)
        return error_set(error, PHYSD_INVALID,
                         "shift_down_rpm must be below shift_up_rpm (got %g and %g)",
                         (double)g->shift_down_rpm, (double)g->shift_up_rpm);
    return PHYSD_OK;
}

static const schema gearbox_schema = {
    DESCRIBE("gearbox", gearbox_fields, vehicle_def_defaults.gearbox), .check = check_gearbox};

// ---- What joins wheels --------------------------------------------------------------------------

wheel_mask wheels_listed(const physd_array *indices) {
    wheel_mask mask = 0;
    for (uint32_t i = 0; i < indices->count; i++)
        mask |= 1U << *(const uint32_t *)array_item(indices, i);
    return mask;
}

// For either struct below, which begins with its wheels.
static physd_status check_joined(const void *object, physd_error *error) {
    const physd_array *wheels = object;
    if (wheels->count < 2 || (uint32_t)__builtin_popcount(wheels_listed(wheels)) < wheels->count)
        return error_set(error, PHYSD_INVALID, "wheels must name at least two wheels, each once");
    return PHYSD_OK;
}

#undef SELF
#define SELF physd_differential_def

static const field differential_fields[] = {
    WHEEL_LIST(PHYSD_MAX_WHEELS),
    MEMBER(REAL, lock, RANGE(0, 1)),
    MEMBER(REAL, preload, FORCE),
    MEMBER(REAL, split, RANGE(0, 1)),
};
static const physd_differential_def differential_defaults = {0};
static const schema differential_schema = {
    DESCRIBE("differential", differential_fields, differential_defaults), .check = check_joined};

#undef SELF
#define SELF physd_anti_roll_bar_def

static const field bar_fields[] = {WHEEL_LIST(2), MEMBER(REAL, stiffness, FORCE)};
static const physd_anti_roll_bar_def bar_defaults = {.stiffness = PHYSD_NONE};
static const schema bar_schema = {DESCRIBE("anti-roll bar", bar_fields, bar_defaults),
                                  .check = check_joined};

// ---- The whole ----------------------------------------------------------------------------------

#undef SELF
#define SELF physd_vehicle_def

const char *const vehicle_type_names[] = {"car", "tracked", "motorcycle", "trailer", NULL};

// Field i is bit i of physd_vehicle_change.
static const field fields[] = {
    MEMBER(ENUM, type, .names = vehicle_type_names),
    MEMBER(STRUCT, wheels, .schema = &wheel_def_schema, .max_items = PHYSD_MAX_WHEELS,
           .required = true),
    NESTED(engine, engine_schema),
    NESTED(gearbox, gearbox_schema),
    MEMBER(STRUCT, differentials, .schema = &differential_schema,
           .max_items = PHYSD_MAX_WHEELS - 1),
    MEMBER(STRUCT, anti_roll_bars, .schema = &bar_schema, .max_items = PHYSD_MAX_WHEELS / 2),
    MEMBER(REAL, drag_area, RANGE(0, LIMIT_SIZE)),
    MEMBER(REAL, downforce_area, WITHIN(LIMIT_SIZE)),
    MEMBER(BOOL, abs, ),
    MEMBER(BOOL, traction_control, ),
    MEMBER(REAL, max_lean, RANGE(0.01, 1.1)),
    MEMBER(REAL, turn_rate, RANGE(0, 100)),
    MEMBER(ID, body, .required = true),
};

const physd_vehicle_def vehicle_def_defaults = {
    .struct_size = sizeof(SELF),
    .engine = {.max_torque = PHYSD_NONE,
               .idle_rpm = 800,
               .max_rpm = 6500,
               .inertia = PHYSD_NONE,
               .braking_torque = PHYSD_NONE},
    .gearbox = {.reverse_ratio = PHYSD_NONE,
                .final_drive = PHYSD_NONE,
                .shift_up_rpm = PHYSD_NONE,
                .shift_down_rpm = PHYSD_NONE,
                .shift_seconds = 0.2f,
                .clutch_torque = PHYSD_NONE},
    .drag_area = PHYSD_NONE,
    .abs = true,
    .traction_control = true,
    .max_lean = 0.75f,
    .turn_rate = 1,
};

static physd_status check_vehicle(const void *def, physd_error *error) {
    vehicle_outline o = {0};
    vehicle_outline_take(&o, def, ALL_FIELDS);
    return vehicle_outline_check(&o, error);
}

const schema vehicle_def_schema = {DESCRIBE("vehicle definition", fields, vehicle_def_defaults),
                                   .check = check_vehicle};

static void outline_wheels(vehicle_outline *o, const physd_array *wheels) {
    physd_vec3 least = {PHYSD_NONE, 0, PHYSD_NONE}, most = {-PHYSD_NONE, 0, -PHYSD_NONE};
    for (uint32_t i = 0; i < wheels->count; i++) {
        const physd_vec3 p = ((const physd_wheel_def *)array_item(wheels, i))->position;
        least = (physd_vec3){min_f(least.x, p.x), 0, min_f(least.z, p.z)};
        most = (physd_vec3){max_f(most.x, p.x), 0, max_f(most.z, p.z)};
    }
    const float length = most.z - least.z;
    o->all = o->left = o->front = o->driven = o->steered = 0;
    for (uint32_t i = 0; i < wheels->count; i++) {
        const physd_wheel_def *w = array_item(wheels, i);
        o->all |= 1U << i;
        o->left |= (wheel_mask)(w->position.x > (least.x + most.x) / 2) << i;
        o->front |= (wheel_mask)(length > w->radius && w->position.z > most.z - length / 4) << i;
        o->driven |= (wheel_mask)w->driven << i;
        o->steered |= (wheel_mask)(w->max_steer != 0) << i;
    }
}

// Of all the differentials or bars in a list.
static wheel_mask wheels_joined(const physd_array *list) {
    wheel_mask mask = 0;
    for (uint32_t i = 0; i < list->count; i++)
        mask |= wheels_listed(array_item(list, i));
    return mask;
}

void vehicle_outline_take(vehicle_outline *o, const physd_vehicle_def *def, field_mask changes) {
    if (changes & PHYSD_SET_VEHICLE_TYPE)
        o->type = def->type;
    if (changes & PHYSD_SET_VEHICLE_WHEELS)
        outline_wheels(o, &def->wheels);
    if (changes & PHYSD_SET_VEHICLE_ENGINE)
        o->has_engine = schema_fields_given(&engine_schema, &def->engine, ALL_FIELDS);
    if (changes & PHYSD_SET_VEHICLE_GEARBOX) {
        o->gear_count = def->gearbox.ratios.count ? def->gearbox.ratios.count : USUAL_GEAR_COUNT;
        o->manual = def->gearbox.manual;
    }
    if (changes & PHYSD_SET_VEHICLE_DIFFERENTIALS)
        o->in_differentials = wheels_joined(&def->differentials);
    if (changes & PHYSD_SET_VEHICLE_ANTI_ROLL_BARS) {
        o->on_bars = wheels_joined(&def->anti_roll_bars);
        o->bars_overlap = (uint32_t)__builtin_popcount(o->on_bars) < 2 * def->anti_roll_bars.count;
    }
}

wheel_mask vehicle_driven_wheels(const vehicle_outline *o) {
    if (o->type == PHYSD_VEHICLE_TRACKED)
        return o->all;
    if (o->type == PHYSD_VEHICLE_TRAILER || o->driven || o->steered || !o->front)
        return o->driven;
    return o->type == PHYSD_VEHICLE_MOTORCYCLE ? o->all & ~o->front : o->all;
}

wheel_mask vehicle_steered_wheels(const vehicle_outline *o) {
    const bool by_wheels = o->type == PHYSD_VEHICLE_CAR || o->type == PHYSD_VEHICLE_MOTORCYCLE;
    return o->driven || o->steered || !by_wheels ? o->steered : o->front;
}

static physd_status check_type(const vehicle_outline *o, physd_error *error) {
    const char *rule = NULL;
    if (!o->all)
        rule = "wheels must not be empty";
    else if (o->type == PHYSD_VEHICLE_MOTORCYCLE && (o->all != 3 || !o->front))
        rule = "wheels of a motorcycle must be two, one ahead of the other along Z";
    else if (o->type == PHYSD_VEHICLE_TRACKED && !o->left)
        rule = "wheels of a tracked vehicle must stand on two sides, apart along X";
    else if (o->type == PHYSD_VEHICLE_TRACKED && o->in_differentials)
        rule = "differentials have no meaning for a tracked vehicle, whose tracks join its wheels";
    else if (o->type == PHYSD_VEHICLE_TRAILER && o->driven)
        rule = "wheels of a trailer cannot be driven, since it has no engine";
    else if (o->has_engine && !vehicle_driven_wheels(o))
        rule = "engine has nothing to turn; mark a wheel as driven";
    else if (o->bars_overlap)
        rule = "anti_roll_bars must not share a wheel";
    return rule ? error_set(error, PHYSD_INVALID, "%s", rule) : PHYSD_OK;
}

physd_status vehicle_outline_check(const vehicle_outline *o, physd_error *error) {
    TRY(check_type(o, error));
    const wheel_mask missing = o->on_bars & ~o->all,
                     idle = o->in_differentials & ~vehicle_driven_wheels(o);
    if (missing)
        return error_set(error, PHYSD_INVALID,
                         "anti_roll_bars name wheel %d, but the wheels are 0 to %d",
                         __builtin_ctz(missing), __builtin_popcount(o->all) - 1);
    if (idle)
        return error_set(error, PHYSD_INVALID, "differentials name wheel %d, which %s",
                         __builtin_ctz(idle),
                         idle & -idle & o->all ? "is not driven" : "the vehicle does not have");
    return PHYSD_OK;
}
