// Large shared shapes. A marker in the order ring claims the slot in its turn; the definition comes
// on a ring of its own and goes to the builder, while the client's later orders go on.
#pragma once

#include "proto/messages.h"
#include "server/service/request.h"
#include "server/service/service.h"

typedef struct upload {
    struct upload *next;
    peer *client;    // or NULL, once it has left
    uint64_t number; // of the add_shape
    physd_shape_id shape;
    uint64_t refused_before; // records that come first, and whose markers were refused
    request *request;
    bool is_resumed; // after a crash, which building it may have caused
} upload;

// First in, first out. It begins zeroed.
typedef struct upload_queue {
    upload *first, *last;
} upload_queue;

// Claims the shape's slot, and expects its record. The caller reports a refusal.
physd_status upload_expect(service *s, peer *p, uint64_t number, const upload_marker *marker,
                           physd_error *error);

// Copies one fragment of an expected record. Returns whether there was one.
bool upload_receive(service *s, peer *p);

// Builds the shape in a journal's note. Should the daemon die meanwhile, the next does not try.
physd_status upload_resume(service *s, const journal_note *n, physd_error *error);

// Hands the shapes that are built to the world.
void uploads_deliver(service *s);

// Before a stop: waits for all that have wholly come, and hands them over.
void uploads_finish(service *s);

// Frees the slot of a shape that nobody will finish.
void upload_give_up(service *s, physd_shape_id id);

// Whether any shape of this client's is arriving or being built, and whether this shape is.
bool upload_is_under_way(const service *s, const peer *p);
bool upload_is_coming(const service *s, physd_shape_id id);

// Shapes that have wholly arrived are still built; the slots of the others are freed.
void uploads_forget_peer(service *s, peer *p);
void uploads_free(service *s);
