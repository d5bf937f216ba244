// The versions of the release and of the protocol between a client and the daemon.
#pragma once

#define RELEASE_VERSION "0.2.0"

// Rises only for a change that feature bits and appended fields cannot carry.
enum { PROTOCOL_VERSION = 2 };
