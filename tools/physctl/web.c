#include "tools/physctl/web.h"

#include <string.h>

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
