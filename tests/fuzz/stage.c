#include "tests/fuzz/stage.h"

#include "proto/messages.h"
#include "tests/fuzz/watch.h"

#include <string.h>

flags tiny_flags(void) {
    return (flags){.world = tiny_config(), .manual = true, .journal_mib = 1, .journal_ticks = 3};
}

static physd_status start(stage *s, const flags *f, bool shared, physd_error *error) {
    service_config config = {.world = f->world,
                             .manual = f->manual,
                             .shared = shared,
                             .io = "poll",
                             .open_disk = disk_open_plain};
    physd_status status = origin_read(&s->origin, f, error);
    if (status == PHYSD_OK) {
        origin_configure(&s->origin, &config);
        status = service_create(&config, &s->service, error);
    }
    return status == PHYSD_OK ? origin_load(&s->origin, f, s->service, disk_open_plain, error)
                              : status;
}

bool stage_open(stage *s, const flags *f, bool shared) {
    memset(s, 0, sizeof *s);
    const physd_status status = start(s, f, shared, &s->refusal);
    require_reason(status, &s->refusal);
    if (status == PHYSD_OK)
        service_start(s->service);
    return status == PHYSD_OK;
}

void stage_close(stage *s) {
    if (s->service) {
        service_end_journal(s->service, &s->refusal);
        service_destroy(s->service);
    }
    origin_unlock(&s->origin);
    origin_close(&s->origin);
}

// A capture that is made in slices waits for no builder, and rings the bell itself.
void stage_serve(const stage *s) {
    const bell *doorbell = &service_state(s->service)->doorbell;
    uint32_t seen;
    do
        seen = bell_read(doorbell);
    while (service_serve(s->service) == SERVICE_BUSY || bell_read(doorbell) != seen);
    service_publish(s->service);
}

// ---- Clients ------------------------------------------------------------------------------------

void actor_enter(actor *a, const stage *s, client_role role) {
    admission admitted;
    welcome w = {0};
    physd_error error;
    new_client who = {.role = role};
    while (service_peer_state(s->service, who.index) != PEER_FREE)
        who.index++;
    REQUIRE(service_admit(s->service, who, &admitted, &w, &error) == PHYSD_OK, "%s", error.message);
    *a = (actor){.peer = admitted.peer,
                 .channel = admitted.channel,
                 .layout = w.channel,
                 .orders = channel_ring_at(admitted.channel, &w.channel, CHANNEL_ORDERS),
                 .uploads = channel_ring_at(admitted.channel, &w.channel, CHANNEL_UPLOADS),
                 .answers = channel_ring_at(admitted.channel, &w.channel, CHANNEL_ANSWERS)};
}

static void hear(actor *a, const buffer *record) {
    const reply *head = (const void *)record->bytes;
    REQUIRE(record->size >= sizeof *head &&
                record->size - sizeof *head == (size_t)head->count * head->stride &&
                head->first + head->count <= head->total,
            "a reply of %zu bytes is malformed", record->size);
    a->answered += head->kind == REPLY_ANSWER;
    if (head->kind != REPLY_REFUSAL)
        return;
    memcpy(&a->refusal, head + 1, sizeof a->refusal);
    REQUIRE(a->refusal.status != PHYSD_OK, "order %lu was refused for no reason", head->order);
    require_reason(a->refusal.status, &a->refusal);
}

void actor_listen(actor *a) {
    buffer record = {0};
    for (ring_receipt receipt; (receipt = ring_receive(&a->answers, &record)) != RING_NOTHING;) {
        if (receipt == RING_WHOLE && !a->has_scribbled)
            hear(a, &record);
        record.size = receipt == RING_WHOLE ? 0 : record.size;
    }
    buffer_release(&record);
}

void actor_send(actor *a, const stage *s, bytes record) {
    a->given += record.size && ring_write(&a->orders, record.start, record.size);
    stage_serve(s);
    actor_listen(a);
}

void actor_give(actor *a, const stage *s, const order *o) {
    buffer record = {0};
    append_record(&record, o);
    actor_send(a, s, bytes_of(&record));
    buffer_release(&record);
}

void actor_perform(actor *a, const stage *s, const order *orders, uint32_t count) {
    for (const order *o = orders; o < orders + count; o++) {
        if (op_describe(o->op)->role != ROLE_SAVED)
            actor_give(a, s, o);
        REQUIRE(a->refusal.status == PHYSD_OK, "a script's %s was refused: %s",
                op_describe(o->op)->schema.name, a->refusal.message);
    }
}

void stage_prove(const stage *s) {
    actor a;
    actor_enter(&a, s, CLIENT_OBSERVER);
    order ray;
    order_init(&ray, OP_ASK_RAYCAST_ALL);
    ray.ask_raycast_all.ray.origin = (physd_point){0.1, 9, 0.1};
    ray.ask_raycast_all.ray.direction = (physd_vec3){0, -1, 0};
    actor_give(&a, s, &ray);
    REQUIRE(a.answered == 1 || service_is_stopping(s->service), "a bystander got no answer");
}
