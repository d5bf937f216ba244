// Names what the public headers do not show by themselves: which lent structs may grow, and the
// records of a journal. Only its debugging information is used: see types.awk.
#include "client/physd_host.h"
#include "proto/physd_law.h"
#include "server/journal/tail.h"

#define FIXED(type) typedef type fixed_##type
#define GROWS(type) typedef type grows_##type // at its end, as its reader is told its size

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

// A journal's log and tail.
FIXED(record_kind);
FIXED(record_header);
FIXED(chapter_origin);
FIXED(frame_flag);
GROWS(opening);
GROWS(frame_note);
GROWS(tail_mark);
GROWS(waiting_record);
GROWS(peer_record);
FIXED(tail_header);
FIXED(tail_entry);
