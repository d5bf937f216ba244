// A piece of state, described as a table of fields. Its form in a snapshot follows from that, and
// so do the checks of a file that is read. A checkpoint copies the struct whole.
#pragma once

#include "server/base/math/aabb.h"

#include <stddef.h>

typedef enum state_type { STATE_UNSIGNED, STATE_FLOATS, STATE_DOUBLES, STATE_ROTATION } state_type;

typedef struct state_field {
    const char *name;
    uint16_t offset, size;
    state_type type;
    double min, max;     // of each number in it; none if both are 0
    const void *initial; // its default; NULL for zeros
} state_field;

// Fields are only appended to a record. Those past the ones that version 1 of the format had are
// *added*: at its default such a field is in neither a file nor the hash, so adding one changes no
// stored world.
typedef struct state_record {
    const state_field *fields;
    uint32_t count, count_in_version_1;
    bool (*applies)(const void *object); // by the records before it; NULL for always
} state_record;

// State may outgrow the limits of orders in an honest run, so it is held only to what arithmetic
// can bear.
#define MAX_LENGTH 1e10 // m, m/s and rad/s
#define MAX_FORCE 1e30  // N and N m
#define MAX_SOLVED 1e18 // of any result of the solver
#define BOOLEAN RANGE(0, 1)

// A line of a table, for a member of the struct that SELF names. Its limits are written
// as in proto/rules.h.
#define STATE(member, ...)                                                                         \
    {                                                                                              \
#member, offsetof(SELF, member), sizeof(STATE_MEMBER(member)), .type = STATE_TYPE(member), \
                                                                       __VA_ARGS__                 \
    }
#define STATE_WITH(member, value, ...) \
    STATE(member, .initial = (__typeof__(STATE_MEMBER(member))[]){value}, __VA_ARGS__)

#define STATE_MEMBER(member) ((SELF *)0)->member
// clang-format off
#define STATE_TYPE(member)                                                                \
    _Generic(STATE_MEMBER(member), quat: STATE_ROTATION,                                  \
             float: STATE_FLOATS, float *: STATE_FLOATS, vec3: STATE_FLOATS, aabb: STATE_FLOATS, \
             double: STATE_DOUBLES, point: STATE_DOUBLES, default: STATE_UNSIGNED)
// clang-format on

// A thing's state is an array of these, which ends with a zeroed one.
#define STATE_RECORD(fields, count_in_version_1, applies) \
    { fields, sizeof(fields) / sizeof *(fields), count_in_version_1, applies }

bool state_is_default(const state_field *f, const void *object);
void state_set_default(const state_field *f, void *object);

// `hash` as it is, if the field is at its default.
uint64_t state_mix(const state_field *f, const void *object, uint64_t hash, uint32_t index);

// Whether it is within its limits, or of unit length if it is a rotation.
bool state_is_sound(const state_field *f, const void *object);
