#include "server/service/debug_queries.h"

#include "proto/codec/wire.h"
#include "proto/error.h"
#include "server/collide/shapes/outline.h"
#include "server/service/apply.h"
#include "server/service/parts.h"

enum { SHAPE_SLICE_BYTES = 32 << 10 }; // some ten microseconds

// ---- Casts --------------------------------------------------------------------------------------

// `hit` may be NULL, for a miss.
static void log_cast(service *s, const physd_ray *path, bool swept, const physd_hit *hit) {
    const bool found = hit && hit->found;
    const float length = found ? hit->distance : path->max_distance;
    const vec3 travel =
        length > 0 ? vec3_scale(vec3_direction(path->direction), length) : (vec3){0};
    physd_cast *cast = &s->casts.circle[s->casts.written++ % PHYSD_RECENT_CASTS];
    *cast = (physd_cast){.origin = path->origin,
                         .end = point_add(path->origin, travel),
                         .swept = swept,
                         .tick = s->publisher.summary.tick};
    if (found) {
        cast->point = hit->point;
        cast->normal = hit->normal;
        cast->body = hit->body;
    }
}

// As the ray from the point to the hit.
static void log_closest(service *s, point from, const physd_hit *hit) {
    const vec3 toward = hit ? vec3_neg(hit->normal) : (vec3){0};
    log_cast(s, &(physd_ray){from, toward, 0}, false, hit);
}

void debug_queries_note(service *s, const order *o, world_answer answer) {
    if (s->casts.written >= s->casts.limit)
        return;
    const physd_hit *hits = answer.count ? answer.items : NULL;
    switch (o->op) {
    case OP_ASK_RAYCAST:
        log_cast(s, &o->ask_raycast.ray, false, hits);
        break;
    case OP_ASK_RAYCAST_ALL:
        log_cast(s, &o->ask_raycast_all.ray, false, hits);
        break;
    case OP_ASK_RAYCASTS:
    case OP_ASK_FILTERED_RAYCASTS:
        for (uint32_t i = 0; i < answer.count && s->casts.written < s->casts.limit; i++)
            log_cast(s, array_item(&o->ask_raycasts.rays, i), false, &hits[i]);
        break;
    case OP_ASK_CAST_SPHERE:
        log_cast(s, &o->ask_cast_sphere.ray, true, hits);
        break;
    case OP_ASK_CAST_BOX:
        log_cast(s, &o->ask_cast_box.ray, true, hits);
        break;
    case OP_ASK_CAST_CAPSULE:
        log_cast(s, &o->ask_cast_capsule.ray, true, hits);
        break;
    case OP_ASK_CAST_SHAPE:
        log_cast(s, &o->ask_cast_shape.ray, true, hits);
        break;
    case OP_ASK_CLOSEST_POINT:
        log_closest(s, o->ask_closest_point.point, hits);
        break;
    case OP_ASK_CAST_CHARACTER: {
        const ask_cast_character_order *cast = &o->ask_cast_character;
        log_cast(s, &(physd_ray){cast->origin, cast->delta, vec3_length(cast->delta)}, true, hits);
        break;
    }
    default:
        break;
    }
}

void debug_queries_send_casts(service *s, peer *to, request *p) {
    cast_log *log = &s->casts;
    const uint32_t total =
        to->casts.began ? (uint32_t)min_u64(log->written - to->casts.next, PHYSD_RECENT_CASTS) : 0;
    do { // twice, if they go round the end of the circle
        const uint32_t at = (log->written - total + p->done) % PHYSD_RECENT_CASTS;
        const uint32_t count = min_u32(total - p->done, PHYSD_RECENT_CASTS - at);
        send_answer(s, to, p, (world_answer){&log->circle[at], count, sizeof *log->circle}, total);
        p->done += count;
    } while (p->done < total);
    to->casts = (cast_reader){true, log->written};
    log->limit = log->written + PHYSD_RECENT_CASTS;
}

// ---- Shapes -------------------------------------------------------------------------------------

// An outline is the request's own, so the body may go, or get another, while this one is being
// sent.
static physd_status borrow_shape(service *s, request *p, physd_error *error) {
    world_answer lent = {0};
    TRY(world_apply(s->world, &p->order, NULL, &lent, error));
    p->has_shape = outline_begin(lent.items, &p->shape);
    return p->has_shape
               ? PHYSD_OK
               : error_set(error, PHYSD_NO_MEMORY, "there is no memory to trace the shape");
}

physd_status debug_queries_send_some_shape(service *s, peer *to, request *p, physd_error *error) {
    const bool first = p->done == 0;
    if (!p->has_shape)
        TRY(borrow_shape(s, p, error));
    if (!outline_continue(&p->shape))
        return PHYSD_OK;
    const uint64_t key = outline_key(&p->shape);
    const physd_shape_def def = shape_definition(&p->shape);
    const order add = {.add_shape = {.op = OP_ADD_SHAPE, .geometry = &def}};

    char slice[SHAPE_SLICE_BYTES];
    const size_t from = first ? 0 : p->done - sizeof key;
    const size_t size = order_encode_part(&add, from, slice, sizeof slice);
    if (size > LIMIT_ORDER_BYTES)
        return error_set(
            error, PHYSD_CAPACITY,
            "the shape takes %zu MiB with its shared children written out; the limit is %d",
            size >> 20, LIMIT_ORDER_BYTES >> 20);
    const uint32_t total = (uint32_t)(sizeof key + size);
    if (first)
        send_answer(s, to, p, (world_answer){&key, sizeof key, 1}, total);
    p->done = (uint32_t)(sizeof key + from);
    const uint32_t count = (uint32_t)min_u64(size - from, sizeof slice);
    send_answer(s, to, p, (world_answer){slice, count, 1}, total);
    p->done += count;

    if (p->done == total || to->gone) {
        shape_release(&p->shape);
        p->has_shape = false;
    }
    return PHYSD_OK;
}
