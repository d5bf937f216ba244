#include "tools/physctl/view/session.h"

#include "proto/error.h"
#include "proto/limit.h"
#include "shm/clock.h"

#include <math.h>

#define RETRY_NS (500 * NS_PER_MS)

void *read_list(sitting *world, list_read *read, size_t item_size, uint32_t *count) {
    buffer *b = &world->scratch;
    physd_status status = read(world, b->bytes, (uint32_t)(b->capacity / item_size), count);
    if (status == PHYSD_TOO_SMALL && buffer_grow(b, *count * item_size))
        status = read(world, b->bytes, *count, count);
    if (status != PHYSD_OK)
        *count = 0;
    return b->bytes;
}

// ---- Coming and going ---------------------------------------------------------------------------

static void leave(sitting *world) {
    physd_close(world->c, 0, NULL);
    bodies_close(world);
    actors_close(world);
    buffer_release(&world->roads.section);
    buffer_release(&world->zones.section);
    buffer_release(&world->joints);
    buffer_release(&world->contacts);
    buffer_release(&world->wheels);
    buffer_release(&world->scratch);
    *world = (sitting){0};
}

static bool is_replay(const physd_connection *c) {
    physd_journal_info journal;
    physd_journal(c, &journal, sizeof journal);
    return journal.state == PHYSD_JOURNAL_REPLAYING;
}

// A replay cannot be changed, and is there to be scrubbed, so its clock is always the page's.
static physd_status connect_to_world(session *s) {
    physd_options options = s->call->options;
    options.observer = !s->call->control;
    TRY(physd_connect(&options, &s->world.c, &s->lost));
    s->world.controls = s->call->control || is_replay(s->world.c);
    if (!options.observer || !s->world.controls)
        return PHYSD_OK;
    physd_close(s->world.c, 0, NULL);
    options.observer = false;
    TRY(physd_connect(&options, &s->world.c, &s->lost));
    return is_replay(s->world.c) ? PHYSD_OK
                                 : error_set(&s->lost, PHYSD_DISCONNECTED, "the replay has ended");
}

static physd_status attach(session *s) {
    TRY(connect_to_world(s));
    TRY(bodies_open(&s->world, &s->lost));
    message_begin(&s->reply, SECTION_RESET);
    message_end(&s->reply);
    return PHYSD_OK;
}

// Leaves the mirror up to date, or else no connection.
static void keep_up(session *s) {
    physd_status status = PHYSD_OK;
    if (s->world.c)
        status = explained(s->world.c, physd_update(s->world.c), &s->lost);
    else if (clock_now_ns() >= s->retry_ns)
        status = attach(s);
    if (status != PHYSD_OK) {
        leave(&s->world);
        s->retry_ns = clock_now_ns() + RETRY_NS;
    }
}

void session_free(session *s) {
    leave(&s->world);
    buffer_release(&s->reply.bytes);
}

// ---- The request --------------------------------------------------------------------------------

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static double number_within(const cJSON *value, double min, double max, double otherwise) {
    const double number = cJSON_GetNumberValue(value);
    return number >= min && number <= max ? number : otherwise;
}

static uint32_t slot_in(const cJSON *value) {
    return (uint32_t)number_within(value, 0, NO_SLOT, NO_SLOT);
}

static slice_wish slice_in(const cJSON *slice) {
    return (slice_wish){
        .wanted = cJSON_IsObject(slice),
        .field = (uint32_t)number_within(member(slice, "field"), 0, UINT32_MAX, 0),
        .axis = (uint32_t)number_within(member(slice, "axis"), 0, 2, 0),
        .layer = (uint32_t)number_within(member(slice, "layer"), 0, UINT32_MAX, 0),
    };
}

static wishes wishes_in(const cJSON *request) {
    double focus[3];
    for (int axis = 0; axis < 3; axis++)
        focus[axis] = number_within(cJSON_GetArrayItem(member(request, "focus"), axis),
                                    -LIMIT_DISTANCE, LIMIT_DISTANCE, 0);
    return (wishes){
        .focus = {focus[0], focus[1], focus[2]},
        .selected = slot_in(member(request, "selected")),
        .contacts = cJSON_IsTrue(member(request, "contacts")),
        .joints = cJSON_IsTrue(member(request, "joints")),
        .casts = cJSON_IsTrue(member(request, "casts")),
        .slice = slice_in(member(request, "slice")),
    };
}

// A page that may not do these has an observer's connection, so they are refused.
static void obey(session *s, const cJSON *request) {
    physd_connection *c = s->world.c;
    const cJSON *pause = member(request, "pause"), *step = member(request, "step"),
                *seek = member(request, "seek");
    physd_status status = PHYSD_OK;
    if (pause)
        status = physd_set_manual_stepping(c, cJSON_IsTrue(pause));
    if (step)
        status = physd_step(c, (uint32_t)number_within(step, 1, LIMIT_TICKS, 1));
    if (seek)
        status = physd_seek(c, (uint64_t)number_within(seek, 0, 0x1p53, 0));
    if (pause || step || seek)
        s->world.last_order = physd_last_order(c);
    if (explained(c, status, &s->refusal) == PHYSD_OK)
        physd_next_refusal(c, &s->refusal);
}

// ---- The reply ----------------------------------------------------------------------------------

// As PHYSD_BY_CLOCK, but read once, so that all that is drawn is of one moment.
static float fraction_of_tick(const physd_frame_info *frame, const physd_world_info *info) {
    const uint64_t passed_ns = max_u64(clock_now_ns(), frame->planned_ns) - frame->planned_ns;
    return info->manual ? 1 : fminf((float)passed_ns * (float)info->rate_hz / NS_PER_S, 0.9999f);
}

static void send_frame(sitting *world, const cJSON *request, message *m) {
    physd_frame_info frame;
    physd_frame(world->c, &frame, sizeof frame);
    const wishes before = world->wishes, now = world->wishes = wishes_in(request);
    const bool is_new = world->is_new =
        frame.serial != world->serial || length_of(seen_from(before.focus, now.focus)) > 0;
    world->serial = frame.serial;
    physd_world(world->c, &world->info, sizeof world->info);
    world->fraction = fraction_of_tick(&frame, &world->info);

    send_bodies(world, m);
    send_actors(world, m);
    send_roads(world, m);
    send_slice(world, m);
    send_shapes(world, m);
    const cJSON *slot;
    cJSON_ArrayForEach (slot, member(request, "shapes")) {
        fetch_shape(world, slot_in(slot), m);
    }
    if (now.joints && (is_new || !before.joints))
        send_joints(world, m);
    if (is_new || now.contacts != before.contacts || now.selected != before.selected)
        send_contacts(world, m);
    send_wheels(world, m);
    if (now.casts)
        send_casts(world, m);
    send_ticks(world, m);
}

bool session_answer(session *s, const char *request, size_t size) {
    cJSON *parsed = cJSON_ParseWithLength(request, size);
    const bool understood = cJSON_IsObject(parsed);
    if (understood) {
        s->reply.bytes.size = 0;
        s->refusal.status = PHYSD_OK;
        keep_up(s);
        if (s->world.c) {
            obey(s, parsed);
            send_frame(&s->world, parsed, &s->reply);
        }
        send_report(s);
    }
    cJSON_Delete(parsed);
    return understood && !s->reply.failed;
}
