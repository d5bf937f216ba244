// Which pairs really touch, and the events that say so.
#pragma once

#include "proto/frame.h"
#include "server/base/slot_set.h"

typedef struct simulation simulation;

// After the solver: begins and ends touches, raises impacts, and destroys pairs that have parted.
void touches_update(simulation *sim);

// Raises the begin or the end, if it is a change.
void touch_set(simulation *sim, uint32_t pair_id, bool touching);

// Raises the begin and the end for a body that has gone right through a sensor between ticks.
void touch_raise_crossing(simulation *sim, uint32_t sensor, uint32_t visitor);

// The row of a pair that does not touch is zeroed.
void touch_read_rows(const simulation *sim, slot_list ids, touch_row *rows);
