// What physctl's HTTP servers share.
#pragma once

#include <civetweb.h>
#include <stdbool.h>

// Whether a Host header, which may be NULL, names this machine. Another name that resolves to
// loopback belongs to a site that wants to read what is here. The port may be any, so that a tunnel
// works.
bool web_is_loopback(const char *host);

// Whether the request is a GET or a HEAD.
bool web_only_reads(const struct mg_connection *web);

// Sends a whole response, and returns its status. Each of the `headers` ends with CR LF.
int web_respond(struct mg_connection *web, int status, const char *headers, const char *body,
                size_t size);
