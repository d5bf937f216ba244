// Where a world of a given name listens: NAME.sock, beside its lock file NAME.lock, in $PHYSD_DIR,
// else in $XDG_RUNTIME_DIR/physd, else in physd-UID under $TMPDIR or /tmp.
#pragma once

#include "proto/physd_types.h"

#include <sys/un.h>

#define ADDRESS_SOCKET_SUFFIX ".sock"
#define ADDRESS_LOCK_SUFFIX ".lock"

enum {
    ADDRESS_NAME_SIZE = 64,
    ADDRESS_PATH_SIZE = 4096,
};

typedef struct address {
    char name[ADDRESS_NAME_SIZE];
    char folder[ADDRESS_PATH_SIZE];
    bool folder_is_chosen; // by $PHYSD_DIR; any other must be private to the user
} address;

// `name` may be NULL, for $PHYSD_NAME or else "default". A name is made of letters, digits, '.',
// '_' and '-', and does not start with '.'. Touches no file.
physd_status address_find(const char *name, address *out, physd_error *error);

// Refuses a folder that is not chosen unless it is the user's own and closed to others: in the temp
// folder, anyone could have made it first. One that is missing gives PHYSD_NO_DAEMON.
physd_status address_open_folder(const address *a, int *folder, physd_error *error);

// The socket in the open folder. This works however long the folder's path is.
struct sockaddr_un address_socket(const address *a, int folder);
