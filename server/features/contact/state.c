#include "server/features/contact/state.h"

#include "proto/rules.h"
#include "server/dynamics/state/saved_body.h"

#define SELF saved_contact
#define POINT(i) \
    STATE(contact.points[i].anchor, WITHIN(MAX_LENGTH)), STATE(contact.points[i].separation)

// Those with limits are the numbers that clients are shown. The solver guards against the others.
static const state_field fields[] = {
    STATE_WITH(contact.count, 1, RANGE(1, MANIFOLD_POINTS)),
    STATE(contact.heeded, BOOLEAN),
    STATE(contact.conveys, BOOLEAN),
    STATE(contact.impulse, WITHIN(MAX_SOLVED)),
    STATE(contact.gap, WITHIN(MAX_SOLVED)),
    STATE(contact.approach, WITHIN(MAX_SOLVED)),
    STATE(contact.closing),
    STATE(contact.normal, WITHIN(2)),
    STATE(contact.offset),
    STATE(contact.friction),
    STATE(contact.restitution),
    STATE(contact.rolling_arm),
    STATE(contact.belt_velocity),
    POINT(0),
    POINT(1),
    POINT(2),
    POINT(3),
    STATE(contact.impulses, RANGE(0, MAX_SOLVED)),
    STATE(contact.slide_impulse),
    STATE(contact.twist_impulse),
    STATE(contact.roll_impulse),
    STATE(parts.a),
    STATE(parts.b),
};

const state_record contact_caches[] = {STATE_RECORD(fields, 25, NULL), {0}};
