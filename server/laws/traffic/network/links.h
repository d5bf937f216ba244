// Links, as their roads' orders need them.
#pragma once

#include "server/laws/traffic/traffic.h"

// Fits its curve to its lanes. Nobody may be on it.
void link_bake(traffic *t, uint32_t link_id);

// Works out its speed limit from its own, its bend and its roads'.
void link_limit_speed(traffic *t, uint32_t link_id);

// Of two into one road: whether agents on `own` give way to those on `other`.
bool link_is_rival(const link_record *other, const link_record *own);

void link_remove(traffic *t, uint32_t link_id);
