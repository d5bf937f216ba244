// The viewer's web server: one page and its socket, on loopback, for whoever has the token.
#pragma once

#include "tools/physctl/physctl.h"
#include "tools/physctl/web.h"

#include <stdatomic.h>

enum { VIEW_TOKEN_DIGITS = 32 };

typedef struct view_server {
    const invocation *call;
    web_server web;
    char token[VIEW_TOKEN_DIGITS + 1];
    char url[128];
    atomic_uint pages; // that are open
} view_server;

// Whether this build has the page.
physd_status view_check_page(physd_error *error);

// `server` begins zeroed. It serves until its `web` is stopped.
physd_status view_server_start(view_server *server, const invocation *call, physd_error *error);
