// The ticking thread's end of a journal. It never waits for the disk, and in a steady tick it makes
// no system call and no allocation. If the disk falls too far behind, it leaves a gap.
//
// A NULL recorder records nothing.
#pragma once

#include "server/journal/annals.h"

typedef struct recorder recorder;

// Waits for the first snapshot. That it could not be written is no failure: the summary says so.
// `doorbell` is rung when recorder_poll has something to do.
physd_status recorder_open(const journal_config *config, world *w, bell *doorbell, recorder **out,
                           physd_error *error);

// Ends with a snapshot, so that the next start has nothing to play. Waits for the disk.
void recorder_close(recorder *r);

// These two are told of what the world has accepted. They may take a large record's memory, and
// leave an empty buffer with room for a small one. A shape's `record` is NULL if there is none.
void recorder_order(recorder *r, buffer *record);
void recorder_shape(recorder *r, record_kind kind, physd_shape_id id, buffer *record);

// Before the world steps.
void recorder_step(recorder *r);

// The world was restored. A frame must follow at once.
void recorder_restored(recorder *r);

// After each frame that is published. This is where a chapter may begin. `paused` means that no
// tick is on its way.
void recorder_frame(recorder *r, const frame_summary *frame, bool paused);

// Call it every turn. It brings `summary` up to date, and returns whether a frame is wanted.
bool recorder_poll(recorder *r, journal_summary *summary);

// Waits a second at most for all that was recorded to be written. Safe in a signal handler.
void recorder_salvage(recorder *r);
