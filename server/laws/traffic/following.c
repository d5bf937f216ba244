#include "server/laws/traffic/following.h"

// For a leader, `at` units ahead, that is in the abreast stretch or past it.
static allowance allow_abreast(const agent_state *m, const horizon *o, const agent_state *ahead,
                               int32_t at, allowance usual) {
    const int32_t last = span(m->odometer, o->abreast_to);
    int32_t room = last;
    if (at < last) {
        const int64_t spacing = queuing_distance(m, ahead);
        room = at - (int32_t)(spacing * (last - at) / span(o->abreast_from, o->abreast_to));
    }
    const float stop = min_f(metres(room) + leader_braking_distance(m, ahead), metres(last));
    if (usual.room < 0 || stop >= usual.stop)
        return (allowance){room > usual.room ? room : usual.room, stop, metres(FAR_AHEAD)};
    usual.room = room > usual.room ? room : usual.room;
    return usual;
}

void follow_leader(const agent_state *m, const horizon *o, const agent_state *ahead,
                   uint32_t offset, float dt, allowance *allowed) {
    const int32_t at = span(m->odometer, ahead->odometer + offset);
    const int32_t lag = m->speed ? 0 : (int32_t)LAG(agent_speed(ahead), dt);
    const int32_t room = at - touching_distance(m, ahead) - lag;
    const float stop = metres(at - queuing_distance(m, ahead)) + leader_braking_distance(m, ahead);
    allowance own = {room, stop, stop};
    if (m->flags & AGENT_ABREAST && at >= span(m->odometer, o->abreast_from))
        own = allow_abreast(m, o, ahead, at, own);
    if (m->flags & AGENT_DROPS_BACK)
        own.follow = stop;
    allowed->room = allowed->room < own.room ? allowed->room : own.room;
    allowed->stop = min_f(allowed->stop, own.stop);
    allowed->follow = min_f(allowed->follow, own.follow);
}
