#include "server/features/character/state.h"

#include "proto/definitions.h"
#include "proto/rules.h"
#include "server/state/hash.h"

#define SELF character
#define AS_STATE(change, name) STATE(settings.name, .initial = &character_def_defaults.name),
#define AS_GIVEN(change, name) .name = saved_character(k)->settings.name,

// Their limits are those of add_character.
static const state_field settings[] = {CHARACTER_SETTINGS(AS_STATE)};

static const state_field running[] = {
    STATE(pushed, WITHIN(MAX_FORCE)),
    STATE(footing, RANGE(0, FOOTING_AIR)),
    STATE(ground, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(ground_generation),
    STATE(ground_normal, WITHIN(2)),
    STATE(stride, WITHIN(MAX_LENGTH)),
    STATE(foothold, WITHIN(MAX_LENGTH)),
    STATE(lag, WITHIN(1)),
    STATE(knockback, WITHIN(MAX_LENGTH)),
    STATE(shove, WITHIN(MAX_SOLVED)),
    STATE(crusher.normal, WITHIN(2)),
    STATE(crusher.slot, RANGE(0, LIMIT_SLOTS - 1)),
    STATE(squeezed, BOOLEAN),
    STATE(braced, BOOLEAN),
};

const state_record character_state[] = {
    STATE_RECORD(settings, 6, NULL),
    STATE_RECORD(running, 5, NULL),
    {0},
};

HASH_FUNCTION character_hash(const character *c, uint64_t seed) {
    uint32_t words[9] = {[7] = c->footing, c->ground};
    memcpy(words, &c->settings, 6 * sizeof *words);
    memcpy(&words[6], &c->pushed, sizeof *words);
    return mix_added(mix_added(MIX(seed, words), &character_state[0], c), &character_state[1], c);
}

bool character_has_capsule(const saved_body *k) {
    const character_settings *s = &saved_character(k)->settings;
    const shape capsule = shape_capsule(s->radius, s->height);
    return shape_hash(&k->body.shape) == shape_hash(&capsule);
}

physd_character_def character_definition(const saved_body *k) {
    return (physd_character_def){.struct_size = sizeof(physd_character_def),
                                 .position = k->body.center,
                                 .layer = k->body.layer,
                                 .mask = k->body.mask,
                                 .user = k->body.user,
                                 .label = k->body.flags & BODY_LABELLED ? k->label.text : NULL,
                                 CHARACTER_SETTINGS(AS_GIVEN)};
}
