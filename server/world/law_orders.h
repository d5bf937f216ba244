// The way in for ops that are really orders to a built-in law.
#pragma once

#include "server/world/state.h"

// For a handler's `check`: gives the bytes to the first law of that kind, or rehearses that. A law
// that starts on an order is added if need be. The handler's `apply` is law_has_applied.
physd_status world_law_order(const request *r, uint32_t kind, physd_array bytes);

// A law checks an order and applies it in one call, which leaves this nothing to do.
void law_has_applied(const request *r);

// The laws and fields that a check must look at: the world's own, or a rehearsal's copy.
physd_status view_lineup(const request *r, law_set **out);

// For the check of `remove`: a group's later orders must find that the laws have forgotten the
// body.
void note_body_forgotten(world *w, uint32_t slot);

// For the order `clear`.
void note_laws_cleared(world *w);
void clear_laws(world *w);

void end_law_rehearsal(world *w);
