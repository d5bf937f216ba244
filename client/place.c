// Choosing where the physics runs, and saying why.
#include "client/place.h"

#include "client/connection.h"
#include "client/physd_host.h"
#include "proto/base/isa.h"

#include <stdio.h>

// Global, so that the code which connects need not know of the host.
static const physd_host *_Atomic offered_host;

void physd_offer_host(const physd_host *table) {
    offered_host = table;
}

static physd_status open_in_process(physd_connection *c, const physd_options *options,
                                    physd_place kind, const char *reason) {
    TRY(kind == PHYSD_PLACE_HOST ? host_place_open(options, c, &c->error)
                                 : embedded_place_open(options, &c->place, &c->error));
    c->place.kind = kind;
    snprintf(c->why, sizeof c->why, "The physics %s, because %s.",
             kind == PHYSD_PLACE_HOST ? "is the host engine's own" : "runs on the game's thread",
             reason);
    return PHYSD_OK;
}

// Falls back to this process if the daemon is absent or refuses, but not for an invalid name.
static physd_status open_anywhere(physd_connection *c, const physd_options *options) {
    physd_error absence;
    const physd_status status =
        daemon_place_open(options, (former_connection){0}, &c->place, &absence);
    if (status == PHYSD_OK)
        return PHYSD_OK;
    if (status == PHYSD_INVALID || (!options->host && !embedded_place_is_linked))
        return (c->error = absence).status;
    return open_in_process(c, options, options->host ? PHYSD_PLACE_HOST : PHYSD_PLACE_EMBEDDED,
                           absence.message);
}

physd_status place_choose(physd_connection *c, physd_options options, former_connection former) {
    TRY(isa_select(options.simd, &c->error));
    if (!options.host)
        options.host = offered_host;
    if (options.place == PHYSD_PLACE_HOST && !options.host)
        return error_set(&c->error, PHYSD_INVALID,
                         "there is no host; set options.host, or call physd_offer_host");
    switch (options.place) {
    case PHYSD_PLACE_DAEMON:
        return daemon_place_open(&options, former, &c->place, &c->error);
    case PHYSD_PLACE_EMBEDDED:
    case PHYSD_PLACE_HOST:
        return open_in_process(c, &options, options.place, "the options ask for that");
    case PHYSD_PLACE_ANYWHERE:
        return open_anywhere(c, &options);
    }
    return error_set(&c->error, PHYSD_INVALID, "place has no value %u", options.place);
}

physd_place physd_where(const physd_connection *c) {
    return c->place.kind;
}

const char *physd_why(const physd_connection *c) {
    return c->place.kind == PHYSD_PLACE_DAEMON ? NULL : c->why;
}
