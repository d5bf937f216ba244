// The three kinds of thread in a daemon, and a client, on one mapping: the host admits and frees
// peers while the turns serve them and a builder works for them.
#include "proto/codec/wire.h"
#include "proto/messages.h"
#include "server/service/service.h"
#include "shm/sender.h"
#include "tests/race/race.h"

#include <pthread.h>
#include <unistd.h>

enum { VISITS = 20, RAYS = 4000 }; // so many rays go to a builder

static void *run_turns(void *argument) {
    service *s = argument;
    while (!service_is_stopping(s)) {
        const uint32_t seen = bell_read(&service_state(s)->doorbell);
        const uint64_t wake_ns = service_turn(s);
        if (wake_ns)
            bell_wait(&service_state(s)->doorbell, seen, wake_ns);
    }
    return NULL;
}

static void send_order(sender *orders, const order *o) {
    const size_t size = order_encode(o, NULL, 0);
    order_encode(o, sender_queue(orders, size), size);
    sender_flush(orders);
    CHECK(orders->queued == 0);
}

static void ask_many_rays(sender *orders, ring *replies) {
    physd_ray *rays = calloc(RAYS, sizeof *rays);
    CHECK(rays);
    for (int i = 0; i < RAYS; i++)
        rays[i] = (physd_ray){.direction.y = -1, .max_distance = 1};
    order ask;
    order_init(&ask, OP_ASK_RAYCASTS);
    ask.ask_raycasts.rays = (physd_array){rays, RAYS, sizeof *rays};
    send_order(orders, &ask);
    free(rays);

    buffer record = {0};
    for (uint32_t hits = 0; hits < RAYS; record.size = 0) {
        while (ring_receive(replies, &record) != RING_WHOLE)
            usleep(100);
        const reply *head = (const void *)record.bytes;
        CHECK(head->kind == REPLY_ANSWER && head->first == hits && head->total == RAYS);
        hits += head->count;
    }
    buffer_release(&record);
}

static void visit(service *s, uint32_t peer_index, bool last) {
    admission admitted;
    welcome w;
    physd_error error;
    CHECK(service_admit(s, (new_client){.index = peer_index}, &admitted, &w, &error) == PHYSD_OK);
    sender orders = {.ring = channel_ring_at(admitted.channel, &w.channel, CHANNEL_ORDERS)};
    ring replies = channel_ring_at(admitted.channel, &w.channel, CHANNEL_ANSWERS);
    ask_many_rays(&orders, &replies);
    if (last)
        send_order(&orders, &(order){.op = OP_STOP});
    buffer_release(&orders.backlog);
    service_hang_up(s, admitted.peer);
    for (peer *p; (p = service_next_departure(s, &error));) {
        CHECK(error.status == PHYSD_OK);
        service_release(s, p);
    }
}

int main(void) {
    alarm(RACE_TIMEOUT_S);
    service_config config = {.world = world_config_defaults(), .io = "none"};
    config.world.max_bodies = 16;
    service *s = NULL;
    physd_error error;
    CHECK(service_create(&config, &s, &error) == PHYSD_OK);
    service_start(s);
    pthread_t ticks;
    CHECK(pthread_create(&ticks, NULL, run_turns, s) == 0);
    for (uint32_t i = 1; i <= VISITS; i++)
        visit(s, i, i == VISITS);
    pthread_join(ticks, NULL);
    service_destroy(s);
    return 0;
}
