// The one way in for every order and question. The typed calls of physd.h are thin wrappers around
// it, and tools that make orders from the table of ops call it directly. It is not exported.
#pragma once

#include "client/physd.h"
#include "proto/messages.h"

// Checks an order of a known op, numbers it and sends it. Its number, which is a question's ticket,
// is then physd_last_order. An add may name PHYSD_FREE_SLOT; its id gets its slot and generation in
// place.
physd_status client_submit(physd_connection *c, order *o);

// Only the op's own member is filled in: zeroing the whole union would take longer than sending it.
#define SUBMIT(c, NAME, name, ...)                             \
    ({                                                         \
        order o;                                               \
        o.name = (name##_order){.op = OP_##NAME, __VA_ARGS__}; \
        client_submit(c, &o);                                  \
    })

// As client_submit, for an op of ROLE_SAVED, which has no fields but a file.
physd_status client_submit_with_file(physd_connection *c, op_code op, int descriptor);

// As physd_client_info has it.
uint64_t client_id(const physd_connection *c);

// Whether a poll would say PHYSD_PENDING, by the replies collected so far. It takes no answer.
bool client_is_pending(const physd_connection *c, physd_ticket ticket);

// The id that the connection's last add in that slot was given.
any_id client_last_added(const physd_connection *c, slot_kind kind, uint32_t slot);

// Whether the id names something, as physd_has_body says of a body.
bool client_has(const physd_connection *c, slot_kind kind, any_id id);

// As physd_unload_scene, for every scene of the connection.
void client_unload_scenes(physd_connection *c);

// As law_row has it; 0 if there is no such law.
uint32_t client_law_settings_hash(const physd_connection *c, uint32_t law);

// Whether a slot is empty, and reserved by no other client.
bool client_may_add(const physd_connection *c, slot_kind kind, uint32_t slot);

// As client_submit, for a question. The ticket is 0 after a failure.
physd_status client_ask(physd_connection *c, order *o, physd_ticket *ticket);

// Returns the status of a call. A failure spoils the open group.
physd_status client_outcome(physd_connection *c, physd_status status);

// Copies a caller's definition into an order, as schema_adopt does. A failure is the call's.
physd_status client_adopt(physd_connection *c, const schema *s, const void *definition, void *out);
