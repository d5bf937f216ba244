#include "server/daemon/origin.h"

#include "proto/codec/wire.h"
#include "proto/error.h"
#include "server/daemon/log.h"
#include "server/runtime/snapshot_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <xxhash.h>

static void report(const char *path, const char *message) {
    log_line("%s: %s", path, message);
}

// ---- Reading ------------------------------------------------------------------------------------

// Of what the file builds, so that it survives a change of layout or of name. Never 0.
static physd_status take_fingerprint(const origin *o, uint64_t *out, physd_error *error) {
    uint64_t hash = 0;
    if (o->saved) {
        const saved_world_info info = saved_world_describe(o->saved);
        hash = XXH3_64bits_withSeed(&info.hash, sizeof info.hash, info.tick);
    }
    buffer record = {0};
    for (const scene_entry *e = o->scene.entries; e && e < o->scene.entries + o->scene.count; e++) {
        if (e->is_temporary)
            continue;
        order written = e->order;
        if (e->written_shape)
            written.add_body.def.shape = e->written_shape;
        record.size = 0;
        if (!buffer_extend(&record, order_encode(&written, NULL, 0))) {
            buffer_release(&record);
            return error_set(error, PHYSD_NO_MEMORY, "there is no memory to compare the scene");
        }
        order_encode(&written, record.bytes, record.size);
        hash = XXH3_64bits_withSeed(record.bytes, record.size, hash);
    }
    buffer_release(&record);
    *out = hash | 1;
    return PHYSD_OK;
}

// What a client last set, or NULL.
static journal_note *manual_note(const origin *o) {
    return notes_find(&o->recovery.notes, note_key(RECORD_MANUAL, 0));
}

static bool note_says_manual(const journal_note *n) {
    return n && n->content.size && n->content.bytes[0];
}

static physd_status read_journal(origin *o, const flags *f, physd_error *error) {
    uint64_t fingerprint = 0;
    if (f->scene)
        TRY(take_fingerprint(o, &fingerprint, error));
    TRY(journal_claim(f->journal, &o->journal_lock, error));
    TRY(journal_recover(f->journal, fingerprint, f->world, report, &o->recovery, error));
    // Whoever gives --manual wants a paused world, but a supervisor only repeats the flags.
    if (f->manual && !o->is_restart && !note_says_manual(manual_note(o)))
        notes_forget(&o->recovery.notes, manual_note(o));
    o->is_recovered = o->recovery.saved;
    if (o->is_recovered) {
        scene_free(&o->scene);
        saved_world_release(o->saved);
        o->saved = saved_world_retain(o->recovery.saved);
    }
    return PHYSD_OK;
}

static physd_status open_replay(origin *o, const flags *f, physd_error *error) {
    o->is_replay = true;
    o->goal = (seek_goal){.steps = UINT64_MAX};
    TRY(journal_reader_open(&o->reader, f->replay, error));
    return f->until ? journal_reader_find(&o->reader, strtoull(f->until, NULL, 10), &o->goal, error)
                    : PHYSD_OK;
}

// Of the world that the snapshot or the journal had; zeroed if there is neither.
static world_config former_config(const origin *o) {
    world_config config = o->saved ? saved_world_describe(o->saved).config : (world_config){0};
    if (o->is_replay)
        catalog_configure(&o->reader.catalog, &config);
    return config;
}

static const char *source_of(const origin *o, const flags *f) {
    return o->is_replay ? f->replay : o->is_recovered ? f->journal : f->scene;
}

physd_status origin_read(origin *o, const flags *f, physd_error *error) {
    if (f->scene && path_is_snapshot(f->scene))
        TRY(snapshot_load_path(AT_FDCWD, f->scene, &o->saved, error));
    else if (f->scene)
        TRY(scene_load(f->scene, &o->scene, error));
    if (f->journal && read_journal(o, f, error) != PHYSD_OK)
        return error_locate(error, f->journal, 0);
    if (f->replay && open_replay(o, f, error) != PHYSD_OK)
        return error_locate(error, f->replay, 0);
    o->world = o->recovery.world ? o->recovery.world : random_identity();

    const world_config former = former_config(o);
    if (!former.rate_hz || ((!f->sets_rate || f->world.rate_hz == former.rate_hz) &&
                            (!f->sets_substeps || f->world.substeps == former.substeps)))
        return PHYSD_OK;
    error_set(error, PHYSD_INVALID,
              "its world runs with --rate %u --substeps %u, and can go on with no others",
              former.rate_hz, former.substeps);
    return error_locate(error, source_of(o, f), 0);
}

// ---- Loading ------------------------------------------------------------------------------------

void origin_configure(const origin *o, service_config *config) {
    world_config *c = &config->world;
    c->max_bodies = scene_capacity(o->scene.needs.bodies, c->max_bodies);
    c->max_shapes = scene_capacity(o->scene.needs.shapes, c->max_shapes);
    c->max_joints = scene_capacity(o->scene.needs.joints, c->max_joints);
    c->max_table_mib = scene_table_mib(&o->scene, c->max_table_mib);
    if (o->saved)
        config_make_room(c, former_config(o));
    if (o->is_replay)
        catalog_configure(&o->reader.catalog, c);
    const journal_note *set = manual_note(o);
    config->manual = set ? note_says_manual(set) : config->manual;
    config->manual |= o->recovery.crashed_here_before;
}

static void announce(const origin *o, const flags *f) {
    const saved_world_info info = saved_world_describe(o->saved);
    if (info.revision != ENGINE_REVISION)
        log_line("%s: the snapshot was written by engine revision %u, and this is revision %u, so "
                 "the hashes may differ from that run's",
                 f->scene, info.revision, ENGINE_REVISION);
    if (o->is_recovered)
        log_line("%s: %s at tick %" PRIu64 ", hash %016" PRIx64, f->journal,
                 o->recovery.crashed ? "recovered from a crash" : "going on", info.tick, info.hash);
    if (o->recovery.crashed_here_before)
        log_line("%s: this is the second crash at that tick, so the world is paused, and any group "
                 "that was due is dropped; `physctl resume` starts it",
                 f->journal);
}

static physd_status load_world(origin *o, const flags *f, service *s, physd_error *error) {
    for (uint32_t i = 0; i < o->scene.count; i++)
        if (service_load(s, &o->scene.entries[i].order, error) != PHYSD_OK)
            return scene_blame(&o->scene, i, error);
    if (o->is_replay && service_load_replay(s, &o->reader, o->goal, error) != PHYSD_OK)
        return error_locate(error, f->replay, 0);
    if (!o->saved)
        return PHYSD_OK;
    if (service_load_saved(s, o->saved, o->is_recovered ? &o->recovery : NULL, error))
        return error_locate(error, source_of(o, f), 0);
    announce(o, f);
    return PHYSD_OK;
}

static void let_go_of_sources(origin *o) {
    scene_free(&o->scene);
    saved_world_release(o->saved);
    o->saved = NULL;
    saved_world_release(o->recovery.saved);
    o->recovery.saved = NULL;
}

physd_status origin_load(origin *o, const flags *f, service *s, disk_opener *open_disk,
                         physd_error *error) {
    TRY(load_world(o, f, s, error));
    const journal_config journal = {
        .path = f->journal,
        .budget_bytes = (uint64_t)f->journal_mib << 20,
        .chapter_ticks = f->journal_ticks,
        .recovery = o->is_recovered ? &o->recovery : NULL,
        .scene = o->recovery.scene,
        .world = o->world,
        .open_disk = open_disk,
        .report = report,
        .keep_tail = o->keep_tail,
    };
    let_go_of_sources(o);
    if (f->journal && service_record(s, &journal, error) != PHYSD_OK)
        return error_locate(error, f->journal, 0);
    recovery_free(&o->recovery);
    return PHYSD_OK;
}

void origin_unlock(origin *o) {
    if (o->journal_lock > 0)
        close(o->journal_lock);
    o->journal_lock = 0;
}

void origin_close(origin *o) {
    let_go_of_sources(o);
    recovery_free(&o->recovery);
    if (o->is_replay)
        journal_reader_close(&o->reader);
}
