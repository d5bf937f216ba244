#include "tools/physctl/web.h"

#include "proto/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

// ---- Starting -----------------------------------------------------------------------------------

// civetweb gives the cause of a failure only to its log, on the thread that failed.
static _Thread_local char first_complaint[PHYSD_MESSAGE_SIZE];

static int note_complaint(const struct mg_connection *web, const char *message) {
    (void)web;
    if (!*first_complaint)
        snprintf(first_complaint, sizeof first_complaint, "%s", message);
    return 1;
}

physd_status web_start(web_server *server, const web_settings *settings, physd_error *error) {
    struct in6_addr unused;
    const bool six = inet_pton(AF_INET6, settings->address, &unused) == 1;
    if (!six && inet_pton(AF_INET, settings->address, &unused) != 1)
        return error_set(error, PHYSD_INVALID,
                         "--bind takes an address such as 0.0.0.0 (got \"%.64s\")",
                         settings->address);
    if (six && !mg_check_feature(MG_FEATURES_IPV6))
        return error_set(error, PHYSD_UNSUPPORTED,
                         "cannot listen at %s: this system's civetweb library was built without "
                         "IPv6; give --bind an IPv4 address",
                         settings->address);
    char host[INET6_ADDRSTRLEN + 2], place[64];
    snprintf(host, sizeof host, six ? "[%s]" : "%s", settings->address);
    snprintf(place, sizeof place, "%s:%u", host, settings->port);
    const char *options[] = {"listening_ports",
                             place,
                             "num_threads",
                             settings->threads,
                             "request_timeout_ms",
                             settings->timeout_ms,
                             "tcp_nodelay",
                             "1",
                             NULL};
    const struct mg_callbacks callbacks = {.begin_request = settings->begin_request,
                                           .log_message = note_complaint};
    mg_init_library(MG_FEATURES_WEBSOCKET);
    server->context = mg_start(&callbacks, settings->user_data, options);
    struct mg_server_port bound;
    if (!server->context || mg_get_server_ports(server->context, 1, &bound) != 1) {
        web_stop(server);
        return error_set(
            error, PHYSD_IO, "the web server did not start: %s%s", first_complaint,
            strstr(first_complaint, strerror(EADDRINUSE)) ? "; pick another with --port" : "");
    }
    snprintf(server->origin, sizeof server->origin, "http://%s:%d", host, bound.port);
    return PHYSD_OK;
}

void web_stop(web_server *server) {
    if (server->context)
        mg_stop(server->context);
    mg_exit_library();
}

// ---- Requests -----------------------------------------------------------------------------------

bool web_is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < sizeof names / sizeof *names; i++) {
        const size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0)
            continue;
        const char *port = host + length;
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool has_method(const struct mg_connection *web, const char *method) {
    return strcmp(mg_get_request_info(web)->request_method, method) == 0;
}

bool web_only_reads(const struct mg_connection *web) {
    return has_method(web, "GET") || has_method(web, "HEAD");
}

int web_respond(struct mg_connection *web, int status, const char *headers, const char *body,
                size_t size) {
    mg_printf(web,
              "HTTP/1.1 %d %s\r\n"
              "%s"
              "Content-Length: %zu\r\n"
              "X-Content-Type-Options: nosniff\r\n"
              "Connection: close\r\n\r\n",
              status, mg_get_response_code_text(web, status), headers, size);
    if (!has_method(web, "HEAD"))
        mg_write(web, body, size);
    return status;
}
