// Drives the vehicle of race.json along a racing line, as fast as the corners ahead allow.
#pragma once

#include "tools/examples/parts/example.h"

typedef struct racer {
    double laps;     // how far it has come
    double off_line; // m
} racer;

// Plays a frame, and returns what it read.
physd_vehicle_state race(physd_connection *c, racer *r);
