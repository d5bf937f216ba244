// The rule for each kind of plain value. order_check, the decoder and the flat writer all ask here.
// Where the field is a constant, only its comparisons are left after inlining.
#pragma once

#include "proto/id.h"
#include "proto/limit.h"
#include "proto/schema.h"

#include <float.h>
#include <string.h>

// Inlining that is not followed by folding leaves dead branches, and gcc would warn of each.
#ifdef __OPTIMIZE__
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#else
#define ALWAYS_INLINE static inline
#endif

// These order as the magnitudes do, with NaN above infinity. Comparing them cannot trap, so the
// orders of client/drive.c, whose ranges are all symmetric, need not set the floating-point mode.
ALWAYS_INLINE uint32_t float_magnitude_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1;
}

ALWAYS_INLINE uint64_t double_magnitude_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1;
}

// A limit such as 0.001 is met by the float nearest to it.
ALWAYS_INLINE bool floats_are_within(const float *values, int count, const field *f) {
    const float min = (float)f->min, max = (float)f->max;
    bool good = true;
#pragma GCC unroll 3
    for (int i = 0; i < count; i++)
        good = good && (min == -max ? float_magnitude_bits(values[i]) <= float_magnitude_bits(max)
                                    : values[i] >= min && values[i] <= max);
    return good;
}

ALWAYS_INLINE bool number_is_within(double value, const field *f) {
    return f->min == -f->max ? double_magnitude_bits(value) <= double_magnitude_bits(f->max)
                             : value >= f->min && value <= f->max;
}

// An array's doubles lie in its record, which is aligned only to 4.
ALWAYS_INLINE double double_at(const void *values, size_t index) {
    double value;
    memcpy(&value, (const char *)values + index * sizeof value, sizeof value);
    return value;
}

// Finite, and not all zero. Denormal components count as zero, as they do in the world.
ALWAYS_INLINE bool floats_have_length(const float *values, int count) {
    bool finite = true, zero = true;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        finite &= float_magnitude_bits(values[i]) <= float_magnitude_bits(FLT_MAX);
        zero &= float_magnitude_bits(values[i]) < float_magnitude_bits(FLT_MIN);
    }
    return finite && !zero;
}

ALWAYS_INLINE uint32_t field_name_count(const field *f) {
    uint32_t count = 0;
    while (f->names[count])
        count++;
    return count;
}

// False for a text, a struct or a pointer, which are not plain.
ALWAYS_INLINE bool value_is_valid(const field *f, const void *value) {
    const uint32_t *words = value;
    const any_id *id = value;
    switch (f->kind) {
    case FIELD_U32:
        return number_is_within(*words, f);
    case FIELD_COUNTS:
        return number_is_within(words[0], f) && number_is_within(words[1], f) &&
               number_is_within(words[2], f);
    case FIELD_ENUM:
        return *words < field_name_count(f);
    case FIELD_FLAGS:
        return *words >> field_name_count(f) == 0;
    case FIELD_REAL:
        return floats_are_within(value, 1, f);
    case FIELD_PAIR:
        return floats_are_within(value, 2, f);
    case FIELD_VEC3:
        return floats_are_within(value, 3, f);
    case FIELD_DIRECTION:
        return floats_have_length(value, 3);
    case FIELD_QUAT:
        return floats_have_length(value, 4);
    case FIELD_DOUBLE:
        return number_is_within(double_at(value, 0), f);
    case FIELD_POINT:
        return number_is_within(double_at(value, 0), f) &&
               number_is_within(double_at(value, 1), f) && number_is_within(double_at(value, 2), f);
    case FIELD_ID:
        return id->generation && id->slot < LIMIT_SLOTS;
    default:
        return f->kind != FIELD_TEXT && f->kind != FIELD_STRUCT && f->kind != FIELD_POINTER;
    }
}
