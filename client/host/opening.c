// Opening and closing the host place.
#include "client/host/host.h"

#include "proto/capacity.h"

#include <stdlib.h>

enum { UNUSED_RING_BYTES = 4096 };

static bool has_nothing_queued(void *context) {
    (void)context;
    return false;
}

static void destroy(void *context) {
    host *h = context;
    for (uint32_t slot = 0; slot < h->registry.used[SLOT_BODY]; slot++)
        if (host_has_body(h, slot) && h->bodies[slot].owned)
            host_remove_body(h, slot);
    if (h->is_open && h->table.close)
        h->table.close(h->table.engine);
    host_groups_free(h);
    hash_free(&h->touches.by_slots);
    buffer_release(&h->registry.undo);
    buffer_release(&h->drives);
    buffer_release(&h->renewed);
    buffer_release(&h->arena);
    buffer_release(&h->answer);
    frames_memory_release(&h->staging.memory);
    space_release(&h->space);
    free(h);
}

static physd_status complete(physd_options *o, physd_error *error) {
    const uint32_t bodies = o->max_bodies ? o->max_bodies : DEFAULT_BODIES;
    const struct {
        const char *name;
        uint32_t *value, usual, most;
    } settings[] = {
        {"rate_hz", &o->rate_hz, 60, 10000},
        {"substeps", &o->substeps, 4, 64},
        {"threads", &o->threads, 1, UINT32_MAX},
        {"max_bodies", &o->max_bodies, bodies, LIMIT_SLOTS},
        {"max_contacts", &o->max_contacts, default_contacts(bodies), 8 * LIMIT_SLOTS},
        {"max_joints", &o->max_joints, default_joints(bodies), LIMIT_SLOTS},
        {"max_shapes", &o->max_shapes, DEFAULT_SHAPES, LIMIT_SLOTS},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (*settings[i].value > settings[i].most)
            return error_set(error, PHYSD_INVALID, "%s may be at most %u (got %u)",
                             settings[i].name, settings[i].most, *settings[i].value);
        if (!*settings[i].value)
            *settings[i].value = settings[i].usual;
    }
    return PHYSD_OK;
}

static void reserve(host *h, const physd_options *o) {
    h->staging.summary = (frame_summary){
        .clients = 1,
        .rate_hz = o->rate_hz,
        .substeps = o->substeps,
        .threads = o->threads,
        .max_bodies = o->max_bodies,
        .max_contacts = o->max_contacts,
        .max_joints = o->max_joints,
        .max_shapes = o->max_shapes,
        .gravity = {0, -9.81f, 0},
        .simd = "none",
        .io = "none",
    };
    space *s = &h->space;
    staging_reserve(&h->staging, s);
    h->registry = (registry){.capacities = {[SLOT_BODY] = o->max_bodies,
                                            [SLOT_SHAPE] = o->max_shapes,
                                            [SLOT_JOINT] = o->max_joints,
                                            [SLOT_VEHICLE] = 1}};
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        h->registry.slots[kind] = SPACE_ARRAY(s, slot_entry, h->registry.capacities[kind]);
    h->bodies = SPACE_ARRAY(s, host_body, o->max_bodies);
    h->touches.all = SPACE_ARRAY(s, host_touch, o->max_contacts);
}

// A connection has a channel in every place. Here its rings stay empty, and can be one.
static void *reserve_channel(host *h, channel_layout *layout) {
    size_t size = sizeof(channel_header);
    const size_t offset = segment_place(&size, ring_footprint(UNUSED_RING_BYTES));
    for (channel_ring r = 0; r < CHANNEL_RING_COUNT; r++)
        layout->rings[r] = (section){offset, 1, UNUSED_RING_BYTES};
    layout->size = size;
    return space_array(&h->space, size, 1);
}

static physd_status start(host *h, const physd_options *options, physd_error *error) {
    physd_host *t = &h->table;
    *error->message = '\0';
    if (t->open)
        TRY(host_explain(h, t->open(&t->engine, options, error), error));
    h->is_open = true;
    if (t->set_gravity)
        t->set_gravity(t->engine, h->staging.summary.gravity);
    h->pace = (pace){.rate_hz = options->rate_hz,
                     .manual = t->step && options->place == PHYSD_PLACE_HOST};
    pace_restart(&h->pace, clock_now_ns());
    h->staging.summary.planned_ns = h->pace.origin_ns;
    h->staging.header->lifeline.words[0] = 1; // it lives for as long as its only reader
    host_publish(h);
    return PHYSD_OK;
}

physd_status host_place_open(const physd_options *given, physd_connection *c, physd_error *error) {
    host *h = calloc(1, sizeof *h);
    if (!h)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a connection");
    h->client = c;
    h->peer.client_id = 1;
    place *out = &c->place;
    *out = (place){
        .host = h, .context = h, .serve = has_nothing_queued, .show = host_show, .close = destroy};
    physd_options options = *given;
    TRY(host_adopt_table(options.host, &h->table, error));
    TRY(complete(&options, error));
    reserve(h, &options);
    out->state = &h->staging.memory;
    out->welcome = (welcome){.client_id = h->peer.client_id, .state = h->staging.layout};
    out->channel = reserve_channel(h, &out->welcome.channel);
    if (h->space.failure.status != PHYSD_OK)
        return (*error = h->space.failure).status;
    return start(h, &options, error);
}
