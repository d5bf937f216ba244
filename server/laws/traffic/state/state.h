// Writing and reading the traffic's state, which saved.h lays out.
#pragma once

#include "server/laws/traffic/saved.h"
#include "server/laws/traffic/traffic.h"

void state_write(const traffic *t, physd_writer *out);

// Whether its length and its checksum are right.
physd_state_verdict state_check_seal(const physd_reader *in, size_t *expected);

// Replaces all that the traffic holds. After false, it is fit only to be read into again.
bool state_read(traffic *t, physd_reader *in);
