// Names what programs of different releases share, beyond the public headers' own types.
// Only its debugging information is used: see types.awk. The types of members are followed.
#include "client/physd_host.h"
#include "proto/link.h"
#include "proto/physd_law.h"
#include "proto/version.h"
#include "server/journal/log.h"
#include "shm/handshake.h"

#define FIXED(type) typedef type fixed_##type
#define GROWS(type) typedef type grows_##type // at its end, as its reader is told its size
#define VALUE(name) enum { value_##name = (name) }

// What the world makes and lends to a law. The signatures alone do not show which may grow.
GROWS(physd_law_host);
GROWS(physd_setup);
GROWS(physd_substep);
GROWS(physd_request);
GROWS(physd_law_body);
GROWS(physd_field);
GROWS(physd_buffer);
GROWS(physd_table);
FIXED(physd_writer);

// Likewise, what the library lends to a host.
GROWS(physd_host_body);
GROWS(physd_host_joint);

// The socket.
VALUE(HANDSHAKE_MAGIC);
VALUE(PROTOCOL_VERSION);
FIXED(hello);
FIXED(client_role);
GROWS(welcome);

// A channel.
FIXED(channel_header);
FIXED(channel_ring);
FIXED(ring_cursors);
FIXED(fragment_header);
FIXED(freight_note);
FIXED(reply);
FIXED(reply_kind);
VALUE(RING_MAX_FRAGMENT);
VALUE(LINK_SMALL_RECORD);
VALUE(ID_TAG_BITS);

// The state segment.
FIXED(state_header);
FIXED(frame_cursors);
FIXED(frame_run);
FIXED(frame_table);
FIXED(motion_flag);
FIXED(shape_state);
GROWS(frame_summary);
GROWS(peer_row);
GROWS(motion_row);
GROWS(body_row);
GROWS(label_row);
GROWS(touch_row);
GROWS(shape_row);
GROWS(joint_row);
GROWS(load_row);
GROWS(law_row);
GROWS(law_table_row);
VALUE(FRAMES_CHUNK_ROWS);
VALUE(FRAMES_SUMMARY);
VALUE(LINK_TABLE_PEERS);
VALUE(LINK_TABLE_WORLD);
VALUE(LAW_BLOCK);

// A journal's log.
FIXED(record_kind);
FIXED(record_header);
FIXED(chapter_origin);
FIXED(frame_flag);
GROWS(opening);
GROWS(frame_note);
