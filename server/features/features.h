// The features of a world, in the order in which each stage of a tick calls them.
#pragma once

#include "server/dynamics/simulation.h"

typedef enum feature_id {
    FEATURE_CHARACTER,
    FEATURE_CONTACT,
    FEATURE_MEDIUM,
    FEATURE_WHEEL,
    FEATURE_VEHICLE,
    FEATURE_JOINT
} feature_id;

extern const feature character_feature, contact_feature, medium_feature, wheel_feature,
    vehicle_feature, joint_feature;

#define ALL_FEATURES                                                                             \
    {                                                                                            \
        &character_feature, &contact_feature, &medium_feature, &wheel_feature, &vehicle_feature, \
            &joint_feature                                                                       \
    }
