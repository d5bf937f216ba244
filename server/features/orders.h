// The features' orders, and the types of slot that those fill.
#pragma once

#include "server/orders/slots.h"

extern const handler character_handlers[OP_END], joint_handlers[OP_END], vehicle_handlers[OP_END];
extern const slot_type joint_slots, vehicle_slots;

#define FEATURE_HANDLERS character_handlers, joint_handlers, vehicle_handlers
#define FEATURE_SLOT_TYPES &joint_slots, &vehicle_slots

// For the dry run of an order that gives a character the state of an earlier one.
struct saved_body;
void character_note_restored(const request *r, uint32_t slot, body_view view,
                             const struct saved_body *saved);
