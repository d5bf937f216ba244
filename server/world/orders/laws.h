// The way in for ops that are really orders to a built-in law.
#pragma once

#include "server/world/state.h"

// For a handler's `check`: gives the bytes to the first law of that kind, or in a dry run to its
// copy. A law that starts on an order is added if need be. The handler needs no `apply`.
physd_status world_law_order(const request *r, uint32_t kind, physd_array bytes);

// The laws and fields that a check must look at: the world's own, or a dry run's copy.
physd_status view_laws(const request *r, law_set **out);

// For the check of `remove`: a group's later orders must find that the laws have forgotten the
// body.
void note_body_forgotten(world *w, uint32_t slot);

// For the order `clear`.
void note_laws_cleared(world *w);
void clear_laws(world *w);

void end_law_dry_run(world *w);
