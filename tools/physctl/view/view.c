// physctl view: serves a live picture of the world, until it is interrupted.
#include "tools/physctl/physctl.h"

#include "client/connection.h"
#include "tools/physctl/interrupt.h"
#include "tools/physctl/view/server.h"

#define WATCH_EVERY_NS (100 * NS_PER_MS)

static void print_address(const invocation *call, const char *url) {
    if (call->json) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        json_write_text(&w, "url", url);
        json_end_object(&w);
    } else {
        puts(url);
    }
    fflush(stdout);
    fputs("Open that address in a browser. Ctrl-C ends the viewer.\n", stderr);
}

// Pages find out for themselves that the daemon has gone or is back. This tells the terminal.
static void keep_watch(const physd_options *options, physd_connection **c) {
    if (*c && !connection_is_alive(*c)) {
        connection_lost(*c);
        mention("%s; waiting for it to come back", physd_last_error(*c)->message);
        physd_close(*c, 0, NULL);
        *c = NULL;
    } else if (!*c && physd_connect(options, c, NULL) == PHYSD_OK) {
        mention("the daemon is back");
    }
}

physd_status command_view(const invocation *call, physd_error *error) {
    TRY(view_check_page(error));
    invocation pages = *call;
    pages.options.client_name = "physctl view";
    physd_connection *c = NULL;
    TRY(physd_connect(&pages.options, &c, error));

    interrupt_catch();
    view_server server = {0};
    const physd_status status = view_server_start(&server, &pages, error);
    if (status == PHYSD_OK) {
        print_address(call, server.url);
        while (!interrupt_came()) {
            keep_watch(&pages.options, &c);
            sleep_until(clock_now_ns() + WATCH_EVERY_NS);
        }
        web_stop(&server.web);
    }
    physd_close(c, 0, NULL);
    return status;
}
