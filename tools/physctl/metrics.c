// physctl metrics: the world's figures for Prometheus, printed once or served over HTTP.
#include "tools/physctl/prometheus.h"

#include "proto/error.h"
#include "shm/address.h"
#include "shm/clock.h"
#include "tools/physctl/interrupt.h"
#include "tools/physctl/web.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define LOOK_NS (250 * NS_PER_MS)

// It outlives its daemon, says physd_up 0 meanwhile, and attaches to the next of that name.
typedef struct exporter {
    const invocation *call;
    address where;
    pthread_mutex_t lock; // of the connection
    physd_connection *c;  // NULL while there is no daemon
} exporter;

static void refresh(exporter *e) {
    if (e->c && physd_update(e->c) != PHYSD_OK) {
        mention("%s; serving physd_up 0 until it is back", physd_last_error(e->c)->message);
        physd_close(e->c, 0, NULL);
        e->c = NULL;
    }
}

static void keep_attached(exporter *e) {
    pthread_mutex_lock(&e->lock);
    refresh(e);
    const bool attached = e->c;
    pthread_mutex_unlock(&e->lock);
    physd_connection *next = NULL;
    if (attached || physd_connect(&e->call->options, &next, NULL) != PHYSD_OK)
        return;
    pthread_mutex_lock(&e->lock);
    e->c = next;
    pthread_mutex_unlock(&e->lock);
    mention("the daemon is back");
}

// ---- HTTP ---------------------------------------------------------------------------------------

static int respond(struct mg_connection *web, int status, const char *body) {
    return web_respond(web, status, "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n",
                       body, strlen(body));
}

static int begin_request(struct mg_connection *web) {
    const struct mg_request_info *request = mg_get_request_info(web);
    exporter *e = request->user_data;
    const char *host = mg_get_header(web, "Host");
    if (!e->call->bind && host && !web_is_loopback(host))
        return respond(web, 403, "Without --bind, the host must be localhost or 127.0.0.1.\n");
    if (!web_only_reads(web))
        return respond(web, 405, "The metrics can only be read.\n");
    if (!request->local_uri || strcmp(request->local_uri, "/metrics") != 0)
        return respond(web, 404, "The metrics are at /metrics.\n");

    char *body = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&body, &size);
    if (out) {
        pthread_mutex_lock(&e->lock);
        refresh(e);
        prometheus_write(out, e->where.name, e->c);
        pthread_mutex_unlock(&e->lock);
    }
    const int status = out && fclose(out) == 0 ? respond(web, 200, body)
                                               : respond(web, 500, "There is no memory.\n");
    free(body);
    return status;
}

static physd_status serve(exporter *e, physd_error *error) {
    const web_settings settings = {.address = e->call->bind ? e->call->bind : "127.0.0.1",
                                   .port = e->call->port,
                                   .threads = "4",
                                   .timeout_ms = "5000",
                                   .begin_request = begin_request,
                                   .user_data = e};
    interrupt_catch();
    web_server web;
    TRY(web_start(&web, &settings, error));
    printf("%s/metrics\n", web.origin);
    fflush(stdout);
    for (; !interrupt_came(); sleep_until(clock_now_ns() + LOOK_NS))
        keep_attached(e);
    web_stop(&web);
    return PHYSD_OK;
}

physd_status command_metrics(const invocation *call, physd_error *error) {
    exporter e = {.call = call, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(address_find(call->options.name, &e.where, error));
    TRY(physd_connect(&call->options, &e.c, error));
    physd_status status = PHYSD_OK;
    if (call->serve || call->port || call->bind)
        status = serve(&e, error);
    else if (call->json)
        status = command_statistics(call, e.c, error);
    else
        prometheus_write(stdout, e.where.name, e.c);
    physd_close(e.c, 0, NULL);
    return status;
}
