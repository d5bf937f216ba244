// What those who draw the world ask of it: bodies' shapes, and what the clients have been casting.
// The world knows nothing of either, so neither can change its course.
#pragma once

#include "server/service/request.h"
#include "server/service/service.h"

// A ring buffer that records only PHYSD_RECENT_CASTS more casts after each reading. So with no
// reader it costs one comparison for each question.
typedef struct cast_log {
    uint64_t written, limit; // counted from the start
    physd_cast circle[PHYSD_RECENT_CASTS];
} cast_log;

typedef struct cast_reader {
    bool began;
    uint64_t next;
} cast_reader;

// Logs the casts of a question that has been answered, if it has any.
void debug_queries_note(service *s, const order *o, world_answer answer);

void debug_queries_send_casts(service *s, peer *to, request *p);

// Sends the next slice of the answer to an ask_shape. The request holds the shape until the last.
physd_status debug_queries_send_some_shape(service *s, peer *to, request *p, physd_error *error);
