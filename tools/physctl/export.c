// physctl export: a snapshot, or the running world, as a scene file with an entry on each line.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/json/order_writer.h"
#include "proto/json/scene.h"
#include "server/host/snapshot_file.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct key_writer {
    scene_key key;
    uint32_t entries;
} key_writer;

static physd_status write_entry(void *context, const order *o, physd_error *error) {
    key_writer *k = context;
    if (o->op != k->key.op)
        return PHYSD_OK;
    if (k->entries++ == 0)
        printf(",\n  \"%s\": %s", k->key.name, k->key.is_list ? "[\n    " : "");
    else
        fputs(",\n    ", stdout);
    json_writer w = {.stream = stdout, .depth = 1};
    const schema *s = &op_describe(o->op)->schema;
    if (!k->key.is_list && s->field_count == 1) {
        json_write_value(&w, NULL, s->fields, field_in(s->fields, o));
        return PHYSD_OK;
    }
    json_begin_object(&w, NULL);
    json_write_order(&w, o);
    json_end_object(&w);
    return w.lacked_memory
               ? error_set(error, PHYSD_NO_MEMORY, "there is no memory for a law's JSON")
               : PHYSD_OK;
}

static physd_status write_scene(const moment *m, physd_error *error) {
    printf("{\n  \"version\": %d", SCENE_VERSION);
    key_writer k = {0};
    for (uint32_t i = 0; scene_key_at(i, &k.key); i++, k.entries = 0) {
        TRY(moment_each_order(m, write_entry, &k, error));
        if (k.entries && k.key.is_list)
            fputs("\n  ]", stdout);
    }
    puts("\n}");
    return PHYSD_OK;
}

static physd_status save_into(physd_connection *c, int memory) {
    physd_ticket ticket = 0;
    TRY(physd_snapshot(c, memory, &ticket));
    TRY(physd_wait(c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    return physd_poll_saved(c, ticket, &(physd_saved){0}, sizeof(physd_saved));
}

static physd_status capture_running_world(const invocation *call, moment **out,
                                          physd_error *error) {
    physd_connection *c = NULL;
    TRY(physd_connect(&call->options, &c, error));
    const int memory = memfd_create("physd-export", MFD_CLOEXEC);
    physd_status status =
        memory < 0 ? error_set(error, PHYSD_IO, "cannot make a memfd: %s", strerror(errno))
                   : explained(c, save_into(c, memory), error);
    physd_close(c, 0, NULL);
    if (status == PHYSD_OK)
        status = snapshot_load(memory, out, NULL, error);
    close_if_open(memory);
    return status;
}

physd_status command_export(const invocation *call, physd_error *error) {
    moment *m = NULL;
    TRY(call->argument ? snapshot_load_path(AT_FDCWD, call->argument, &m, NULL, error)
                       : capture_running_world(call, &m, error));
    const world_config theirs = moment_describe(m).config, usual = world_config_defaults();
    if (theirs.rate_hz != usual.rate_hz || theirs.substeps != usual.substeps)
        fprintf(stderr, "physctl: a scene holds no rate; run it with --rate %u --substeps %u\n",
                theirs.rate_hz, theirs.substeps);
    const physd_status status = write_scene(m, error);
    moment_release(m);
    return status;
}
