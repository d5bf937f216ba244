// A world as its clients see it: their channels, the clock, and the published frames. The daemon
// runs it on the tick thread over shared memory, and the embedded library on the caller's thread.
#pragma once

#include "server/journal/reader.h"
#include "server/journal/recorder.h"
#include "shm/frames_memory.h"
#include "shm/handshake.h"

typedef struct service service;
typedef struct peer peer;

typedef struct service_config {
    world_config world;
    bool manual;
    bool shared;    // in memfds, for other processes
    const char *io; // for the status to show
    disk_opener *open_disk;
    // Tells the main thread of a departure or a notice, from the tick thread. It must not block.
    // May be NULL.
    void (*notify)(void *context);
    void *context;
} service_config;

physd_status service_create(const service_config *config, service **out, physd_error *error);

// Applies a checked order of ROLE_ORDER, such as a scene's, before the start.
physd_status service_load(service *s, const order *o, physd_error *error);

// Or else starts from a saved world. If that is a recovery's, it also takes up what clients had
// left with the last daemon, and holds their peers. `r` is NULL otherwise.
physd_status service_load_saved(service *s, const saved_world *m, recovery *r, physd_error *error);

// Or else plays a journal, which it borrows, from this goal.
physd_status service_load_replay(service *s, journal_reader *r, seek_goal goal, physd_error *error);

// Records all that happens from here on. Call it between loading and starting.
physd_status service_record(service *s, const journal_config *config, physd_error *error);

// Returns when the journal is on the disk, or fails. No turn may be running, or run again.
physd_status service_end_journal(service *s, physd_error *error);

// Starts the clock and publishes the first frame.
void service_start(service *s);

// Tells every client that it is over, and why. No turn may be running, or run again.
void service_close(service *s, const char *close_reason);

void service_destroy(service *s);

// The start of the state segment.
state_header *service_state(const service *s);

// ---- For the main thread, which in an embedded world is the tick thread too ---------------------

typedef struct admission {
    peer *peer;
    void *channel;
    welcome_descriptors descriptors; // if shared; the channel's is the caller's to close
} admission;

typedef struct new_client {
    client_role role;
    uint32_t pid;     // or 0
    const char *name; // or NULL; it needs no closing zero if it fills PHYSD_CLIENT_NAME_SIZE
    uint64_t orders;  // that it has given already, to an earlier daemon
    uint32_t index;
} new_client;

typedef enum peer_state {
    PEER_FREE,
    PEER_TAKEN,
    PEER_HELD, // with what its client left with an earlier daemon
} peer_state;

peer_state service_peer_state(const service *s, uint32_t peer_index);

// The client of a held peer will not come back. It leaves as any other does.
void service_give_up_held(service *s, uint32_t peer_index);

// Gives a client its peer index, which is not taken, and a channel. Fills in the welcome's ids and
// layouts.
physd_status service_admit(service *s, new_client who, admission *out, welcome *w,
                           physd_error *error);

// Takes over the descriptor, or -1 for one that was lost, that goes with the client's order of that
// number. Returns false, and closes it, if the client has more under way than it may.
bool service_attach(service *s, peer *p, uint64_t number, int descriptor);

// The client has gone. What it left in its ring is still applied, up to any `step`.
void service_hang_up(service *s, peer *p);

// A peer that is finished with, or NULL. `reason` has PHYSD_OK unless there is news for a log.
peer *service_next_departure(service *s, physd_error *reason);
void service_release(service *s, peer *departed);

typedef enum notice_kind {
    NOTICE_SHORTAGE, // a capacity has newly run out
    NOTICE_HALT,     // why ticks have stopped: a fault, or a law whose step does not fit
    NOTICE_OVERRUN,  // the loop does not keep its rate
    NOTICE_JOURNAL,  // it is stuck, or has run out of memory
    NOTICE_KINDS,
} notice_kind;

// Takes the notice of that kind, if there is one.
bool service_next_notice(service *s, notice_kind kind, physd_error *out);

// ---- Turns --------------------------------------------------------------------------------------

typedef enum service_activity {
    SERVICE_IDLE,     // only a client or the clock can bring more work
    SERVICE_BUILDING, // an order waits for a builder or the journal, which will ring the doorbell
    SERVICE_BUSY,     // something was done, so there may be more
} service_activity;

// Serves each client for a bounded time.
service_activity service_serve(service *s);

// Runs a tick if one is due, and says whether one was.
bool service_keep_time(service *s, uint64_t now_ns);

// Publishes a frame if anything has changed since the last. Each tick publishes its own.
void service_publish(service *s);

// All three, as the daemon needs them, and wakes the clients that wait. Returns the time by which
// the next turn should start, unless the doorbell rings first.
uint64_t service_turn(service *s);

// Whether a client has ordered a stop.
bool service_is_stopping(const service *s);

// ---- For a client in the same process -----------------------------------------------------------

// The state segment, which that client reads through the service's own mappings.
frames_memory *service_state_memory(service *s);

// In the child of a fork, which has none of its threads. Between calls only a shared shape can be
// building. This starts no thread, as the child may be about to exec.
void service_forget_threads(service *s);

// Starts again the builds that the above has cut off, if any.
void service_resume_builds(service *s);
