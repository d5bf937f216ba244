// The tick thread's end of a journal. It never waits for the disk, and in a steady tick it makes no
// system call and no allocation. With a keeper of the tail, what it is given outlasts the daemon as
// soon as the call returns.
//
// A NULL recorder records nothing, and always has room.
#pragma once

#include "server/journal/files.h"

typedef struct recorder recorder;

// Waits for the first snapshot. That it could not be written is no failure: the summary says so.
// `doorbell` is rung when recorder_poll has something to do, or there is room again.
physd_status recorder_open(const journal_config *config, world *w, bell *doorbell, recorder **out,
                           physd_error *error);

// Ends with a snapshot, so that the next start has nothing to play. Waits for the disk. The summary
// is left PHYSD_JOURNAL_FAILING if the world could not be saved.
void recorder_close(recorder *r, journal_summary *summary);

// ---- Room ---------------------------------------------------------------------------------------

// Whether a client may cause more records now; if not, its orders have to wait. While the disk lags
// each client gets a share, so that a flood holds up only itself. `used` counts against that, from
// 0, and is NULL for what is due at a tick.
bool recorder_has_room(recorder *r, uint64_t *used);

// Of all that has been recorded.
uint64_t recorder_bytes(const recorder *r);

// ---- Records ------------------------------------------------------------------------------------

// A longer content goes into a note, by pieces.
enum { RECORDER_PIECE = 16 << 10 };

// The content is `key`, unless that is 0, and then the bytes.
void recorder_put(recorder *r, record_kind kind, uint64_t key, const void *bytes, size_t size);

// Records what the world is about to try, and opens a transaction, which later records join. Should
// the daemon die before it ends, a replay tries it too, and a recovery does not.
void recorder_attempt(recorder *r, record_kind kind, uint64_t key, const void *bytes, size_t size);

// The next commit completes this order of that peer.
void recorder_completes(recorder *r, uint32_t peer_index, uint64_t number);

// The attempt was refused, or changed nothing. The transaction stays open.
void recorder_retract(recorder *r);
void recorder_commit(recorder *r);

// The number of the last order that was taken from a peer, by this daemon or the last.
void recorder_set_taken(recorder *r, uint32_t peer_index, uint64_t number);
uint64_t recorder_taken(const recorder *r, uint32_t peer_index);

// After each frame that is published. This is where a chapter may begin.
void recorder_frame(recorder *r, const frame_summary *frame);

// Whether the summary has just begun to show a trouble that the journal's thread cannot report.
bool recorder_take_alarm(recorder *r);

// Call it every turn. It brings `summary` up to date, and returns whether a frame is wanted.
bool recorder_poll(recorder *r, journal_summary *summary);
