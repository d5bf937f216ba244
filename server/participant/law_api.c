// The calls that a law makes, but for those on its settings and tables.
#include "server/participant/law_api.h"

#include "proto/error.h"
#include "server/dynamics/pairs/filter.h"
#include "server/dynamics/query.h"
#include "server/dynamics/solver/lockstep.h"
#include "server/participant/participants.h"

#include <stdarg.h>
#include <stdio.h>

static participants *world_of(physd_substep *step) {
    return ((law_substep *)step)->all;
}

static void *allocate(physd_setup *setup, size_t count, size_t size) {
    law_setup *own = (law_setup *)setup;
    void *bytes = memory_hot_array(&own->law->memory, count, size);
    if (own->law->memory.failed && !physd_refused(setup))
        error_set(&own->settings.mistake, PHYSD_NO_MEMORY,
                  "the system refused the memory for %zu items of %zu bytes", count, size);
    return bytes;
}

// ---- Bodies -------------------------------------------------------------------------------------

static physd_status get_body(physd_substep *step, uint32_t slot, uint32_t parts,
                             physd_law_body *out) {
    const simulation *sim = world_of(step)->sim;
    if (!has_body(sim, slot) || sim->bodies[slot].flags & BODY_DISABLED)
        return PHYSD_NOT_FOUND;
    forces_read_body(&world_of(step)->forces, slot, parts, out);
    return PHYSD_OK;
}

static physd_status add_force(physd_substep *step, uint32_t slot, const physd_fix3 *force) {
    if (!has_body(world_of(step)->sim, slot))
        return PHYSD_NOT_FOUND;
    forces_stage(&world_of(step)->forces, slot, force, NULL);
    return PHYSD_OK;
}

static physd_status add_torque(physd_substep *step, uint32_t slot, const physd_fix3 *torque) {
    if (!has_body(world_of(step)->sim, slot))
        return PHYSD_NOT_FOUND;
    forces_stage(&world_of(step)->forces, slot, NULL, torque);
    return PHYSD_OK;
}

static physd_indices indices_of(slot_set *set) {
    const slot_list list = slot_set_list(set);
    return (physd_indices){list.slots, list.count};
}

// The trees hold padded boxes, whose size depends on history, so they only name the candidates.
static physd_indices bodies_in(physd_substep *step, const physd_fix3 *min, const physd_fix3 *max,
                               uint64_t mask) {
    participants *all = world_of(step);
    const point low = point_from_fix3(*min), high = point_from_fix3(*max), zero = {0};
    const physd_filter filter = {.mask = mask};
    nearby walk;
    nearby_begin(&walk, all->sim, NULL,
                 aabb_at((aabb){point_sub(low, zero), point_sub(high, zero)}, zero), &filter);
    slot_set_clear(&all->found);
    for (uint32_t slot; nearby_next(&walk, &slot);) {
        const point center = all->sim->bodies[slot].center;
        if (!all->sim->rare_settings[slot].query_only &&
            aabb_overlaps(forces_bounds(all->sim, slot, center),
                          (aabb){point_sub(low, center), point_sub(high, center)}))
            slot_set_add(&all->found, slot);
    }
    return indices_of(&all->found);
}

// The point stands in as the smallest sphere.
static physd_status nearest(physd_substep *step, uint32_t slot, const physd_fix3 *from,
                            physd_fix reach, physd_surface_point *out) {
    const simulation *sim = world_of(step)->sim;
    if (!has_body(sim, slot))
        return PHYSD_NOT_FOUND;
    const body *b = &sim->bodies[slot];
    const placement at = lockstep_placement(sim, slot);
    const vec3 position = vec3_sub(point_sub(at.center, point_from_fix3(*from)),
                                   quat_rotate(at.rotation, b->local_center));
    const float radius = (float)LIMIT_SIZE_MIN;
    const float limit = clamp_f((float)physd_fix_to_double(reach), 0, (float)LIMIT_DISTANCE);
    const shape probe = shape_sphere(radius);
    const shape_pair shapes = {
        &b->shape, &probe, {position, at.rotation}, {.rotation = QUAT_IDENTITY}, .margin = limit};
    manifold found[MANIFOLDS_PER_PAIR];
    const uint32_t count = collide_shapes(&shapes, &(collide_cache){0}, found).count;
    float least = FLT_MAX;
    vec3 normal = {0};
    for (const manifold *m = found; m < found + count; m++) {
        for (uint32_t i = 0; i < m->count && body_is_solid_toward(sim, slot, m->normal); i++) {
            normal = m->points[i].separation + radius < least ? m->normal : normal;
            least = min_f(m->points[i].separation + radius, least);
        }
    }
    if (least > limit)
        return PHYSD_NOT_FOUND;
    *out = (physd_surface_point){physd_fix3_sub(*from, fix3_from_vec3(vec3_scale(normal, least))),
                                 fix3_from_vec3(normal), physd_fix_from_double((double)least)};
    return PHYSD_OK;
}

// ---- Fields -------------------------------------------------------------------------------------

static physd_status open_field(physd_substep *step, uint32_t id, physd_access access,
                               shared_field **out) {
    *out = fields_find(&world_of(step)->active.fields, id);
    if (!*out)
        return PHYSD_NOT_FOUND;
    return participant_declares(((law_substep *)step)->law, id, access) ? PHYSD_OK : PHYSD_DENIED;
}

static physd_status get_field(physd_substep *step, uint32_t id, const physd_field **out) {
    shared_field *f;
    TRY(open_field(step, id, PHYSD_ACCESS_READ_COMMITTED, &f));
    *out = &f->view;
    return PHYSD_OK;
}

static physd_status get_buffer(physd_substep *step, uint32_t id, physd_buffer **out) {
    shared_field *f;
    TRY(open_field(step, id, PHYSD_ACCESS_WRITE, &f));
    *out = &f->buffer;
    return PHYSD_OK;
}

static physd_indices changed_samples(physd_substep *step, const physd_field *view) {
    shared_field *f = (shared_field *)view;
    for (uint32_t i = 0; ((law_substep *)step)->law->fresh && i < view->count; i++)
        slot_set_add(&f->changed, i);
    return indices_of(&f->changed);
}

static physd_indices nonzero_samples(physd_substep *step, const physd_field *view) {
    (void)step;
    return indices_of(&((shared_field *)view)->nonzero);
}

// ---- Plain ports --------------------------------------------------------------------------------

// A law that shares twice on a port replaces its first values.
static physd_status share(physd_substep *step, uint32_t port, const physd_fix *values,
                          uint32_t count) {
    participants *all = world_of(step);
    const participant *law = ((law_substep *)step)->law;
    if (!participant_declares(law, port, PHYSD_ACCESS_WRITE) ||
        fields_find(&all->active.fields, port))
        return PHYSD_DENIED;
    shared_values *l = all->shared;
    while (l < all->shared + all->shared_count && (l->writer != law || l->port != port))
        l++;
    all->shared_count += l == all->shared + all->shared_count;
    *l = (shared_values){law, port, count, values};
    return PHYSD_OK;
}

static physd_status get_shared(physd_substep *step, uint32_t port, uint32_t which,
                               const physd_fix **values, uint32_t *count) {
    const participants *all = world_of(step);
    if (!participant_declares(((law_substep *)step)->law, port, PHYSD_ACCESS_READ))
        return PHYSD_DENIED;
    for (const shared_values *l = all->shared; l < all->shared + all->shared_count; l++) {
        if (l->port == port && which-- == 0) {
            *values = l->values;
            *count = l->count;
            return PHYSD_OK;
        }
    }
    return PHYSD_NOT_FOUND;
}

// ---- Observations and requests ------------------------------------------------------------------

static void observe(physd_sink *sink, const char *channel, physd_fix value) {
    law_sink *own = (law_sink *)sink;
    if (own->count < LIMIT_CHANNELS) {
        physd_observation *o = &own->observations[own->count];
        *o = (physd_observation){.value = physd_fix_pack(value)};
        memcpy(o->channel, channel, strnlen(channel, sizeof o->channel - 1));
    }
    own->count++;
}

__attribute__((format(printf, 3, 4))) static physd_status
refuse(physd_request *request, physd_status status, const char *format, ...) {
    physd_error *error = ((law_request *)request)->error;
    *error = (physd_error){.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

static physd_setting request_json(physd_request *request) {
    law_request *own = (law_request *)request;
    if (!own->is_json)
        own->root = settings_open(own->settings, request->bytes, request->size, own->fields);
    own->is_json = true;
    return own->root;
}

static physd_status request_status(physd_request *request) {
    law_request *own = (law_request *)request;
    return own->is_json ? settings_verdict(own->settings, own->error) : PHYSD_OK;
}

const physd_law_host law_host = {
    .key = setting_key,
    .item = setting_item,
    .given = setting_given,
    .count = setting_count,
    .number = setting_number,
    .flag = setting_flag,
    .text = setting_text,
    .choice = setting_choice,
    .field = setting_field,
    .refuse_setting = setting_refuse,
    .refused = setting_refused,
    .allocate = allocate,
    .add_table = table_add,
    .rows_changed = table_rows_changed,
    .get_body = get_body,
    .bodies_in = bodies_in,
    .nearest = nearest,
    .distances = body_distances,
    .contacts = collider_contacts,
    .add_force = add_force,
    .add_torque = add_torque,
    .get_field = get_field,
    .get_buffer = get_buffer,
    .changed_samples = changed_samples,
    .nonzero_samples = nonzero_samples,
    .share = share,
    .get_shared = get_shared,
    .remap_grid = remap_grid,
    .remap_bodies = remap_bodies,
    .observe = observe,
    .refuse = refuse,
    .request_json = request_json,
    .request_status = request_status,
};
