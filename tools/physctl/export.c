// physctl export: a snapshot, or the running world, as a scene file with an entry on each line.
// The scene is written to memory and loaded first, so that one which would not load is never shown.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/scene.h"
#include "proto/formats/source.h"
#include "server/laws/builtin.h"
#include "server/runtime/snapshot_file.h"
#include "server/runtime/unpack.h"
#include "server/world/export/export.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// ---- Writing ------------------------------------------------------------------------------------

typedef struct scene_writer {
    FILE *stream;
    scene_key key; // of the last entry
} scene_writer;

static physd_status no_memory(physd_error *error) {
    return error_set(error, PHYSD_NO_MEMORY, "there is no memory to write the scene");
}

static void end_section(const scene_writer *s) {
    if (s->key.is_list)
        fputs("\n  ]", s->stream);
}

static physd_status write_entry(void *context, const order *o, physd_error *error) {
    scene_writer *s = context;
    const scene_key key = scene_key_for(o->op);
    if (key.name == s->key.name) {
        fputs(",\n    ", s->stream);
    } else {
        end_section(s);
        fprintf(s->stream, ",\n  \"%s\": %s", key.name, key.is_list ? "[\n    " : "");
        s->key = key;
    }
    json_writer w = {.stream = s->stream, .depth = 1};
    const schema *fields = &op_describe(o->op)->schema;
    if (!key.is_list && fields->field_count == 1) {
        json_write_value(&w, NULL, fields->fields, field_in(fields->fields, o));
    } else {
        json_begin_object(&w, NULL);
        if (!key.op)
            json_write_text(&w, "op", fields->name);
        json_write_order(&w, o);
        json_end_object(&w);
    }
    if (ftell(s->stream) > LIMIT_SCENE_BYTES)
        return error_set(error, PHYSD_CAPACITY, "its %s take it past the limit of %d MiB", key.name,
                         LIMIT_SCENE_BYTES >> 20);
    return w.lacked_memory ? no_memory(error) : PHYSD_OK;
}

// The caller frees the text.
static physd_status write_scene(const saved_world *m, source *out, physd_error *error) {
    scene_writer s = {.stream = open_memstream(&out->text, &out->size)};
    if (!s.stream)
        return no_memory(error);
    fprintf(s.stream, "{\n  \"version\": %d", SCENE_VERSION);
    const physd_status status = export_orders(m, write_entry, &s, error);
    end_section(&s);
    fputs("\n}\n", s.stream);
    const bool failed = ferror(s.stream);
    return fclose(s.stream) != 0 || failed ? no_memory(error) : status;
}

// ---- Loading it again ---------------------------------------------------------------------------

static bool is_built_in(const char *type) {
    const physd_law *const *law = builtin_laws;
    while (*law && strcmp((*law)->name, type) != 0)
        law++;
    return *law;
}

// Plug-ins are not at hand, and without one the later laws have other numbers.
static physd_status build_scene(world *w, const scene *s, physd_error *error) {
    bool lacks_law = false;
    for (uint32_t i = 0; i < s->count; i++) {
        const order *o = &s->entries[i].order;
        if (o->op == OP_ADD_LAW && !is_built_in(o->add_law.type))
            lacks_law = true;
        else if (!(o->op == OP_SET_LAW_STATE && lacks_law) && order_build_and_apply(w, o, error))
            return scene_blame(s, i, error);
    }
    return PHYSD_OK;
}

// An export has no comments or other liberties, so reading it leaves the text as it is.
static physd_status try_scene(source *text, world_config config, physd_error *error) {
    scene s;
    TRY(scene_read(text, &s, error));
    config.max_shapes = scene_capacity(s.needs.shapes, config.max_shapes);
    world *w = NULL;
    physd_status status = world_create(&config, &w, error);
    if (status == PHYSD_OK)
        status = build_scene(w, &s, error);
    world_destroy(w);
    scene_free(&s);
    return status;
}

// ---- What a scene cannot hold -------------------------------------------------------------------

static void report_settings(world_config theirs) {
    const world_config usual = world_config_defaults();
    const struct {
        const char *flag;
        uint32_t value;
        bool matters;
    } settings[] = {
        {"--rate", theirs.rate_hz, theirs.rate_hz != usual.rate_hz},
        {"--substeps", theirs.substeps, theirs.substeps != usual.substeps},
        {"--max-bodies", theirs.max_bodies, theirs.max_bodies != usual.max_bodies}, // laws see it
        {"--max-contacts", theirs.max_contacts, theirs.max_contacts > 8 * usual.max_bodies},
        {"--max-table-mib", theirs.max_table_mib, theirs.max_table_mib > usual.max_table_mib},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (settings[i].matters)
            fprintf(stderr, "physctl: a scene holds no flags; run it with %s %u\n",
                    settings[i].flag, settings[i].value);
}

static void report_omissions(const saved_world *m) {
    const export_omissions o = export_list_omissions(m);
    const struct {
        uint64_t count;
        const char *what, *outcome;
    } omissions[] = {
        {saved_world_describe(m).tick, "the tick", "it starts at 0"},
        {o.speeding_bodies, "speeds above the caps", "those bodies start at the caps"},
        {o.checkpoints, "checkpoints", "it starts with none"},
        {o.faults, "faults", "it starts with none"},
        {o.building_shapes, "shapes that are still being built", "export again once they are"},
        {o.stale_colliders, "the removed fields of shapes", "a new field will not reshape those"},
        {o.broken_labels, "labels that are not UTF-8", "their stray bytes become U+FFFD"},
        {o.large_states, "the largest states of laws", "those start from their settings"},
        {o.agents, "all the state of traffic's agents", "their cells and dwells begin anew"},
    };
    for (size_t i = 0; i < sizeof omissions / sizeof *omissions; i++)
        if (omissions[i].count)
            fprintf(stderr, "physctl: a scene cannot hold %s (%" PRIu64 "); %s\n",
                    omissions[i].what, omissions[i].count, omissions[i].outcome);
}

// ---- The command --------------------------------------------------------------------------------

static physd_status save_into(physd_connection *c, int memory) {
    physd_ticket ticket = 0;
    TRY(physd_snapshot(c, memory, &ticket));
    TRY(physd_wait(c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    return physd_poll_saved(c, ticket, &(physd_saved){0}, sizeof(physd_saved));
}

static physd_status capture_running_world(const invocation *call, saved_world **out,
                                          physd_error *error) {
    physd_connection *c = NULL;
    TRY(physd_connect(&call->options, &c, error));
    const int memory = memfd_create("physd-export", MFD_CLOEXEC);
    physd_status status =
        memory < 0 ? error_set(error, PHYSD_IO, "cannot make a memfd: %s", strerror(errno))
                   : explained(c, save_into(c, memory), error);
    physd_close(c, 0, NULL);
    if (status == PHYSD_OK)
        status = snapshot_load(memory, out, error);
    close_if_open(memory);
    return status;
}

physd_status command_export(const invocation *call, physd_error *error) {
    saved_world *m = NULL;
    TRY(call->argument ? snapshot_load_path(AT_FDCWD, call->argument, &m, error)
                       : capture_running_world(call, &m, error));
    const world_config config = saved_world_describe(m).config;
    source text = {.path = "scene"};
    physd_status status = write_scene(m, &text, error);
    if (status == PHYSD_OK)
        status = try_scene(&text, config, error);
    if (status == PHYSD_OK) {
        report_settings(config);
        report_omissions(m);
        if (fwrite(text.text, 1, text.size, stdout) != text.size)
            status = error_set(error, PHYSD_IO, "cannot write the output: %s", strerror(errno));
    } else if (status != PHYSD_NO_MEMORY) {
        error_prefix(error, "no scene can hold this world, so keep a snapshot: ");
    }
    free(text.text);
    saved_world_release(m);
    return status;
}
