// physctl list: the worlds whose daemons listen in the folder of sockets.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "shm/address.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GREETING_MS = 1000 }; // so that one hung daemon does not hold up the list for long

static int is_socket(const struct dirent *entry) {
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && suffix != entry->d_name && strcmp(suffix, ADDRESS_SOCKET_SUFFIX) == 0;
}

// `c` is NULL for a daemon that is there but cannot be looked into, for the reason in `failure`.
static void print_row(const char *name, const physd_connection *c, const physd_error *failure) {
    printf("%-20s ", name);
    if (!c) {
        print_harmless(stdout, failure->message);
        putchar('\n');
        return;
    }
    physd_frame_info frame;
    physd_world_info w;
    physd_frame(c, &frame, sizeof frame);
    physd_world(c, &w, sizeof w);
    printf("%-8s %10" PRIu64 " %8u %8u %8u\n", w.manual ? "paused" : "running", frame.tick,
           w.bodies, w.awake, w.clients);
}

static void write_row(json_writer *w, const char *name, const physd_connection *c,
                      const physd_error *failure) {
    json_begin_object(w, NULL);
    json_write_text(w, "name", name);
    if (c)
        write_world(w, c);
    else
        write_failure(w, failure);
    json_end_object(w);
}

// Returns false for what is no world, such as the socket that a killed daemon left.
static bool show_world(const invocation *call, const char *name, bool first, json_writer *w) {
    physd_options options = call->options;
    options.name = name;
    options.observer = true;
    options.timeout_ms = GREETING_MS;
    physd_connection *c = NULL;
    physd_error failure;
    const physd_status status = physd_connect(&options, &c, &failure);
    if (status == PHYSD_NO_DAEMON || status == PHYSD_INVALID)
        return false;
    if (first && !call->json)
        printf("%-20s %-8s %10s %8s %8s %8s\n", "NAME", "CLOCK", "TICK", "BODIES", "AWAKE",
               "CLIENTS");
    if (call->json)
        write_row(w, name, c, &failure);
    else
        print_row(name, c, &failure);
    if (c)
        physd_close(c, 0, NULL);
    return true;
}

physd_status command_list(const invocation *call, physd_error *error) {
    address where;
    TRY(address_find("default", &where, error));
    struct dirent **entries = NULL;
    const int count = scandir(where.folder, &entries, is_socket, alphasort);
    if (count < 0 && errno != ENOENT)
        return error_set(error, PHYSD_IO, "cannot list %.160s: %s", where.folder, strerror(errno));

    json_writer w = {.stream = stdout};
    if (call->json) {
        json_begin_object(&w, NULL);
        json_begin_list(&w, "worlds");
    }
    uint32_t shown = 0;
    for (int i = 0; i < count; i++) {
        *strrchr(entries[i]->d_name, '.') = 0;
        shown += show_world(call, entries[i]->d_name, shown == 0, &w);
        free(entries[i]);
    }
    free(entries);
    if (call->json) {
        json_end_list(&w);
        json_end_object(&w);
    } else if (shown == 0) {
        fputs("No world is running. Start one with physd.\n", stderr);
    }
    return PHYSD_OK;
}
