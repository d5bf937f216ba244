// Which pairs really touch, and the events that say so.
#pragma once

#include "proto/frame.h"

typedef struct simulation simulation;

// After the solver: begins and ends touches, raises impacts, and destroys pairs that have parted.
void touches_update(simulation *sim);

// Raises the begin or the end, if it is a change.
void touch_set(simulation *sim, uint32_t pair_id, bool touching);

// Zeroed if the pair does not touch.
touch_row touch_row_of(const simulation *sim, uint32_t pair_id);
