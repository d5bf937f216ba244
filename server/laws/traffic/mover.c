#include "server/laws/traffic/mover.h"

// For a leader, `at` units ahead, that is in the abreast stretch or past it.
static allowance allow_abreast(const mover *m, const outlook *o, const mover *ahead, int32_t at,
                               allowance usual) {
    const int32_t last = span(m->odometer, o->abreast_to);
    int32_t room = last;
    if (at < last) {
        const int64_t spacing = mover_spacing(m, ahead);
        room = at - (int32_t)(spacing * (last - at) / span(o->abreast_from, o->abreast_to));
    }
    const float stop = lesser(metres(room) + leader_braking_distance(m, ahead), metres(last));
    if (usual.room < 0 || stop >= usual.stop)
        return (allowance){room > usual.room ? room : usual.room, stop, metres(FAR_AHEAD)};
    usual.room = room > usual.room ? room : usual.room;
    return usual;
}

void mover_follow(const mover *m, const outlook *o, const mover *ahead, uint32_t offset, float dt,
                  allowance *allowed) {
    const int32_t at = span(m->odometer, ahead->odometer + offset);
    const int32_t lag = m->speed ? 0 : (int32_t)LAG(mover_speed(ahead), dt);
    const int32_t room = at - mover_touch(m, ahead) - lag;
    const float stop = metres(at - mover_spacing(m, ahead)) + leader_braking_distance(m, ahead);
    allowance own = {room, stop, stop};
    if (m->flags & MOVER_ABREAST && at >= span(m->odometer, o->abreast_from))
        own = allow_abreast(m, o, ahead, at, own);
    if (m->flags & MOVER_DROPS_BACK)
        own.follow = stop;
    allowed->room = allowed->room < own.room ? allowed->room : own.room;
    allowed->stop = lesser(allowed->stop, own.stop);
    allowed->follow = lesser(allowed->follow, own.follow);
}
