#include "tools/physctl/view/server.h"

#include "proto/error.h"
#include "tools/physctl/view/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An open page keeps a thread. The others are for loading the page, and for turning people away.
enum { MAX_PAGES = 8 };
#define THREADS "16"

enum { OPCODE_BITS = 0x0f };

extern const char view_page[], view_page_end[];

static size_t page_size(void) {
    return (uintptr_t)view_page_end - (uintptr_t)view_page;
}

physd_status view_check_page(physd_error *error) {
    if (page_size())
        return PHYSD_OK;
    return error_set(error, PHYSD_UNSUPPORTED,
                     "this physctl was built without the viewer's page, which needs npm to fetch "
                     "three.js; install Node.js 18 or later with npm, and run make again");
}

// ---- Guards -------------------------------------------------------------------------------------

static bool is_own_origin(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

// It takes the same time however much of the token is right.
static bool has_token(const view_server *server, const char *query) {
    char given[VIEW_TOKEN_DIGITS + 1];
    if (!query ||
        mg_get_var(query, strlen(query), "token", given, sizeof given) != VIEW_TOKEN_DIGITS)
        return false;
    int difference = 0;
    for (size_t i = 0; i < VIEW_TOKEN_DIGITS; i++)
        difference |= given[i] ^ server->token[i];
    return difference == 0;
}

// Why the request is turned away, or NULL.
static const char *objection(const view_server *server, const struct mg_connection *web) {
    const char *host = mg_get_header(web, "Host"), *origin = mg_get_header(web, "Origin");
    if (!web_is_loopback(host))
        return "The viewer answers only to the names 127.0.0.1 and localhost.\n";
    if (origin && !is_own_origin(origin, host))
        return "The viewer does not answer pages of other origins.\n";
    if (!has_token(server, mg_get_request_info(web)->query_string))
        return "The token is missing or wrong. Open the address that physctl view printed.\n";
    return NULL;
}

// ---- The page -----------------------------------------------------------------------------------

// The page's own policy, which knows the hashes of its script and style, forbids everything else.
#define HEADERS(type)                                     \
    "Content-Type: " type "; charset=utf-8\r\n"           \
    "Content-Security-Policy: frame-ancestors 'none'\r\n" \
    "Referrer-Policy: no-referrer\r\n"                    \
    "Cache-Control: no-store\r\n"

static int refuse(struct mg_connection *web, int status, const char *reason) {
    return web_respond(web, status, HEADERS("text/plain"), reason, strlen(reason));
}

// Every request comes here first. Returns its status, or 0 to let it go on to the socket.
static int begin_request(struct mg_connection *web) {
    const struct mg_request_info *request = mg_get_request_info(web);
    const view_server *server = request->user_data;
    const char *reason = objection(server, web);
    if (reason)
        return refuse(web, 403, reason);
    if (!web_only_reads(web))
        return refuse(web, 405, "The viewer takes only GET.\n");
    if (strcmp(request->local_uri, "/") == 0)
        return web_respond(web, 200, HEADERS("text/html"), view_page, page_size());
    if (strcmp(request->local_uri, "/socket") == 0)
        return 0;
    return refuse(web, 404, "The viewer has only one page, at /.\n");
}

// ---- The socket ---------------------------------------------------------------------------------

// The reason reaches the page, as the reason of a refused handshake would not.
static void turn_away(struct mg_connection *web, const char *reason) {
    char frame[125] = {0x03, (char)0xf5}; // 1013, "try again later"
    const int length = snprintf(frame + 2, sizeof frame - 2, "%s", reason);
    mg_websocket_write(web, MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE, frame, 2 + (size_t)length);
}

static void open_page(struct mg_connection *web, void *context) {
    view_server *server = context;
    session *s = atomic_fetch_add(&server->pages, 1) < MAX_PAGES ? calloc(1, sizeof *s) : NULL;
    mg_set_user_connection_data(web, s);
    if (s)
        s->call = server->call;
    else
        turn_away(web, "physctl view has too many pages open; close one");
}

// Returns whether to keep the socket open.
static int answer_page(struct mg_connection *web, int bits, char *data, size_t size,
                       void *context) {
    (void)context;
    session *s = mg_get_user_connection_data(web);
    if (!s || (bits & OPCODE_BITS) != MG_WEBSOCKET_OPCODE_TEXT)
        return s && (bits & OPCODE_BITS) != MG_WEBSOCKET_OPCODE_CONNECTION_CLOSE;
    return session_answer(s, data, size) &&
           mg_websocket_write(web, MG_WEBSOCKET_OPCODE_BINARY, s->reply.bytes.bytes,
                              s->reply.bytes.size) > 0;
}

static void close_page(const struct mg_connection *web, void *context) {
    view_server *server = context;
    session *s = mg_get_user_connection_data(web);
    if (s)
        session_free(s);
    free(s);
    atomic_fetch_sub(&server->pages, 1);
}

// ---- Starting -----------------------------------------------------------------------------------

static physd_status make_token(view_server *server, physd_error *error) {
    uint8_t bytes[VIEW_TOKEN_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0)
        return error_set(error, PHYSD_IO, "cannot make a token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(&server->token[2 * i], 3, "%02x", bytes[i]);
    return PHYSD_OK;
}

physd_status view_server_start(view_server *server, const invocation *call, physd_error *error) {
    server->call = call;
    TRY(make_token(server, error));
    const web_settings settings = {.address = "127.0.0.1",
                                   .port = call->port,
                                   .threads = THREADS,
                                   .timeout_ms = "30000",
                                   .begin_request = begin_request,
                                   .user_data = server};
    TRY(web_start(&server->web, &settings, error));
    mg_set_websocket_handler(server->web.context, "/socket", NULL, open_page, answer_page,
                             close_page, server);
    snprintf(server->url, sizeof server->url, "%s/?token=%s", server->web.origin, server->token);
    return PHYSD_OK;
}
