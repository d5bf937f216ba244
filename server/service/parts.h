// What a service is made of. Only the files of this folder see it.
#pragma once

#include "server/service/debug_queries.h"
#include "server/service/files.h"
#include "server/service/peer.h"
#include "server/service/publisher.h"
#include "server/service/replay.h"
#include "server/service/roster.h"
#include "server/service/schedule.h"
#include "server/service/stats.h"
#include "shm/pace.h"

struct service {
    service_config config;
    world *world;
    publisher publisher;
    pace pace;
    roster roster;
    stats stats;
    request_pool requests;
    task_thread shape_builder;
    task_thread question_builder; // so that a large question never waits behind a mesh
    schedule schedule;
    upload_queue building; // shared shapes that have arrived
    cast_log casts;
    file_queue files;
    recorder *recorder;  // or NULL
    uint64_t note_count; // of those that are numbered as they come
    replay replay;

    uint64_t tick_ns;      // how long the last tick took
    uint64_t published_ns; // when the last frame was
    uint64_t busy_ns;      // when a client last gave any work
    bool changed;          // since the last frame
    bool stopping;
    bool jumped; // since the waiting groups were last looked at

    bool halted; // the last tick was refused, or raised a fault

    struct notice {
        _Atomic bool unread; // while it is set, the message is the main thread's
        physd_error message;
    } notices[NOTICE_KINDS];
    uint64_t overrun_notice_ns; // when the last of that kind was
};

// Drains one client until it has nothing to do or the time is up, but always for a little.
service_activity intake_serve(service *s, peer *p, uint64_t until_ns);

// Runs one tick, applies the groups that waited for it, and publishes its frame. It fails as
// world_step does, but for a shortage.
physd_status service_tick(service *s, uint64_t planned_ns, physd_error *error);

// Takes note of the world's new tick and epoch.
void service_note_jump(service *s);

// Restores a saved world, and frees the slots of shapes that it left building and no one will
// finish. The journal has the snapshot in `file`.
physd_status service_jump_to(service *s, const saved_world *m, note_draft file, physd_error *error);

// Forgets the notes that it has no more use for.
physd_status service_resume(service *s, recovery *r, physd_error *error);

// Lets go of a request, without making this thread unmap a large one.
void service_discard(service *s, request *p);

static inline void service_notify(const service *s) {
    if (s->config.notify)
        s->config.notify(s->config.context);
}
