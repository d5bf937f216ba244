// What physctl's HTTP servers share.
#pragma once

#include "proto/physd_types.h"

#include <civetweb.h>

typedef struct web_settings {
    const char *address; // IPv4 or IPv6, in numbers
    uint32_t port;       // 0 for any that is free
    const char *threads, *timeout_ms;
    int (*begin_request)(struct mg_connection *web);
    void *user_data;
} web_settings;

typedef struct web_server {
    struct mg_context *context;
    char origin[64]; // such as http://127.0.0.1:8080
} web_server;

// It serves from threads of its own. After a failure there is nothing to stop.
physd_status web_start(web_server *server, const web_settings *settings, physd_error *error);
void web_stop(web_server *server);

// Whether a Host header, which may be NULL, names this machine. Another name that resolves to
// loopback belongs to a site that wants to read what is here. The port may be any, so that a tunnel
// works.
bool web_is_loopback(const char *host);

// Whether the request is a GET or a HEAD.
bool web_only_reads(const struct mg_connection *web);

// Sends a whole response, and returns its status. Each of the `headers` ends with CR LF.
int web_respond(struct mg_connection *web, int status, const char *headers, const char *body,
                size_t size);
