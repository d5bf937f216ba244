#include "server/features/contact/state.h"

#include "proto/rules.h"
#include "server/dynamics/pairs/pair.h"

#define SELF contact
#define POINT(i) STATE(points[i].anchor, WITHIN(MAX_LENGTH)), STATE(points[i].separation)

// Those with limits are the numbers that clients are shown. The solver guards against the others.
static const state_field fields[] = {
    STATE_WITH(count, 1, RANGE(1, MANIFOLD_POINTS)),
    STATE(heeded, BOOLEAN),
    STATE(conveys, BOOLEAN),
    STATE(impulse, WITHIN(MAX_SOLVED)),
    STATE(gap, WITHIN(MAX_SOLVED)),
    STATE(approach, WITHIN(MAX_SOLVED)),
    STATE(closing),
    STATE(normal, WITHIN(2)),
    STATE(offset),
    STATE(friction),
    STATE(restitution),
    STATE(rolling_arm),
    STATE(belt_velocity),
    POINT(0),
    POINT(1),
    POINT(2),
    POINT(3),
    STATE(impulses, RANGE(0, MAX_SOLVED)),
    STATE(slide_impulse),
    STATE(twist_impulse),
    STATE(roll_impulse),
};

const state_record contact_caches[] = {STATE_RECORD(fields, 25, NULL), {0}};
