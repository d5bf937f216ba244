// From an order's record to what the world takes. All but claim_shape_slot are safe on any thread.
#pragma once

#include "server/world/world.h"
#include "shm/buffer.h"

// Decodes a record from anyone. The order points into it, and into `arena`, which grows to fit.
physd_status order_unpack(const void *record, size_t size, buffer *arena, order *out,
                          bool *is_valid, physd_error *error);

// Builds the checked order's shape if that is slow. `*built` says whether it was.
physd_status order_build_shape(const order *o, shape *out, bool *built, physd_error *error);

// Builds whatever the checked order needs, however long that takes, and applies it.
physd_status order_build_and_apply(world *w, const order *o, physd_error *error);

// Takes a slot for a shared shape that is still to come, by world_finish_shape.
physd_status claim_shape_slot(world *w, physd_shape_id id, physd_error *error);
