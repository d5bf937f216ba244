#include "server/state/table.h"

#include "server/state/hash.h"

#include <string.h>

bool state_is_default(const state_field *f, const void *object) {
    const char *value = (const char *)object + f->offset, *initial = f->initial;
    for (uint32_t i = 0; i < f->size; i++)
        if (value[i] != (initial ? initial[i] : 0))
            return false;
    return true;
}

void state_set_default(const state_field *f, void *object) {
    if (f->initial)
        memcpy((char *)object + f->offset, f->initial, f->size);
    else
        memset((char *)object + f->offset, 0, f->size);
}

uint64_t state_mix(const state_field *f, const void *object, uint64_t hash, uint32_t index) {
    if (state_is_default(f, object))
        return hash;
    return XXH3_64bits_withSeed((const char *)object + f->offset, f->size, hash + index);
}

bool state_is_sound(const state_field *f, const void *object) {
    const void *value = (const char *)object + f->offset;
    const float *floats = value;
    const double *doubles = value;
    if (f->type == STATE_ROTATION) {
        const quat *q = value;
        return fabsf(vec3_length_squared(quat_vector(*q)) + q->w * q->w - 1) < 1e-3f;
    }
    if (f->min == 0 && f->max == 0)
        return true;
    if (f->type == STATE_UNSIGNED) {
        uint64_t number = 0;
        memcpy(&number, value, f->size);
        return (double)number >= f->min && (double)number <= f->max;
    }
    bool is_sound = true;
    for (uint32_t i = 0; f->type == STATE_FLOATS && i < f->size / sizeof *floats; i++)
        is_sound &= floats[i] >= (float)f->min && floats[i] <= (float)f->max;
    for (uint32_t i = 0; f->type == STATE_DOUBLES && i < f->size / sizeof *doubles; i++)
        is_sound &= doubles[i] >= f->min && doubles[i] <= f->max;
    return is_sound;
}
