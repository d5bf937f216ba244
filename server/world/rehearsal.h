// The world as the checks see it: as it is, or, within a group, as the orders before will leave it.
//
// A check looks at slots only through these views, and notes what its order does to them. Outside
// a rehearsal a note is dropped, since the order itself follows at once.
#pragma once

#include "server/world/state.h"

body_view view_body(const world *w, uint32_t slot);

void note_body(world *w, uint32_t slot, body_view view);
void note_joint(world *w, uint32_t slot, joint_view view);
void note_shape(world *w, uint32_t slot, shared_shape view);
void note_clear(world *w);

physd_status check_body_slot(const request *r, uint32_t slot);

// These refuse a slot out of range, an empty one and a stale generation. `name` is the field's.
physd_status find_body(const request *r, physd_body_id id, const char *name, body_view *view);
physd_status find_joint(const request *r, physd_joint_id id, joint_view *view);
physd_status find_shape(const request *r, physd_shape_id id, shared_shape *view);

// These refuse a slot that is out of range or taken, and give the new occupant's generation.
physd_status claim_body(const request *r, physd_body_id id, uint32_t *generation);
physd_status claim_joint(const request *r, physd_joint_id id, uint32_t *generation);
physd_status claim_shape(const request *r, physd_shape_id id, uint32_t *generation);
