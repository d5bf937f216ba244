// Impacts: the bounces that fall in the coming substep, taken before it.
//
// They come in rounds, as in generalised reflections (Smith and others, 2012). A round takes the
// points that hit, and gives each the parting speed u' = -e u of Newton's law. What that drives
// together hits in the next round, so a blow passes down Newton's cradle ball by ball.
//
// Whatever holds the bodies is solved with the hits: joints take u' = -u, and supports, which
// are the contacts that bear a load or do not bounce, keep u' >= -|u|. So a crate on the floor is
// as hard as the floor. The impulses x change the energy by sum x (u + u') / 2, and no term is
// positive.
//
// A body whose velocity changes by dv at the part t of the substep ends up where it would if it had
// that change from the start, less t dv h. Its lag sums those -t dv, and it is set back by that.
#pragma once

#include "server/dynamics/solver/solver.h"

#include <stdatomic.h>

void impacts_solve(solver *s);

// Notes an impulse between two rows. Both feel it at the earliest of their times and this one.
static inline void impacts_join(solver *s, uint32_t a, uint32_t b, float time) {
    s->impact_times[a] = s->impact_times[b] =
        min_f(time, min_f(s->impact_times[a], s->impact_times[b]));
    atomic_store_explicit(&s->unsettled, true, memory_order_relaxed);
}
