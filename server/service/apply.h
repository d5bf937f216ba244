// Carrying a ready request to the world, and its outcome back to the client.
#pragma once

#include "server/service/request.h"
#include "server/service/service.h"

// Applies the order and sends its answer, if it has one. `client` may be NULL. The caller reports a
// refusal; PHYSD_PENDING means that a shared shape is not built yet. The journal has the group.
physd_status apply_in_group(service *s, peer *client, request *p, physd_error *error);

// The same, and records it. If it is long, the journal has it in the request's note.
physd_status apply_alone(service *s, peer *client, request *p, physd_error *error);

// Answers the next slice of an ask_raycasts, counted in the request's `done`.
physd_status apply_some_rays(service *s, peer *client, request *p, physd_error *error);

// Sends the part of an answer of `total` items that starts at the request's `done`.
void send_answer(const service *s, peer *to, const request *p, world_answer part, uint32_t total);

// Sends a whole answer, as of the present tick. `to` may be NULL.
void apply_answer(const service *s, peer *to, uint64_t number, world_answer answer);
