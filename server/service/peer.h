// A client as the service sees it: its channel, and how far its orders have got.
#pragma once

#include "proto/messages.h"
#include "server/service/debug_queries.h"
#include "server/service/files.h"
#include "server/service/group.h"
#include "server/service/owned_bodies.h"
#include "server/service/upload.h"
#include "shm/segment.h"
#include "shm/sender.h"

struct peer {
    peer *next;     // among the arrivals or the departures
    uint32_t index; // in the table of peers
    bool is_active;
    bool observer;
    _Atomic bool hung_up; // after admission, the main thread writes only this and the mailbox

    segment channel;
    channel_header *header;
    ring orders, uploads;
    sender replies;

    request *request; // the order in hand, or room for the next
    uint64_t taken;   // orders that are done with
    peer_row row;
    physd_client_info info, shown; // its statistics: as they are, and as observers have them
    group group;                   // the open one, if its number is not 0
    group_usage held;              // in its open and early groups
    upload_queue arriving;
    uint64_t refused_uploads; // records that follow those, and whose markers were refused
    cast_reader casts;
    owned_bodies owned;
    mailbox mailbox;
    uint64_t awaited_file; // the order that its later ones wait behind, or 0
    note_draft own_note;
    uint64_t journal_bytes; // for recorder_has_room
    bool holds_replies;     // until the journal has what they tell of

    // The main thread's, until it puts the peer among the arrivals.
    physd_client_info arrival;
    int channel_descriptor; // until its client has it; or -1

    bool gone;           // it takes no more replies: it has hung up, or was dropped
    bool finished;       // and no more of its orders count
    bool has_news;       // since it was last woken
    physd_error dropped; // why, if it was; or else what its leaving has lost
};

// A channel that is not shared is in private memory.
physd_status peer_create(bool observer, bool shared, uint32_t max_bodies, peer **out,
                         channel_layout *layout, physd_error *error);
void peer_free(peer *p);

// Copies the next fragment from one of its rings, or passes over it if `item` is NULL. Drops a peer
// whose ring holds nonsense.
ring_receipt peer_receive(peer *p, ring *r, request *item);

// Sends or queues a reply and its items, or else a refusal if a whole answer finds no room. `p` may
// be NULL, for a client that has left.
void peer_reply(peer *p, const reply *head, const void *items);
void peer_refuse(peer *p, uint64_t number, const physd_error *error);

// Moves queued replies on, and says whether any did move.
bool peer_flush(peer *p);

// Rings the client's bell if it is waiting.
void peer_wake(const peer *p);

// Tells the client that nothing more will come.
void peer_close(const peer *p, const char *close_reason);

// Has no more to do with a client that broke the protocol.
void peer_drop(peer *p, const char *reason);
