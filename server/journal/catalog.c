#include "server/journal/catalog.h"

#include "proto/error.h"
#include "server/runtime/snapshot_file.h"
#include "shm/descriptor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPENING_BYTES = 4096 }; // a log's first block holds only its opening

// ---- Files --------------------------------------------------------------------------------------

static file_name name_with(uint64_t number, const char *suffix) {
    file_name name;
    snprintf(name.text, sizeof name.text, "%08llu.%s", (unsigned long long)number, suffix);
    return name;
}

file_name log_name(uint64_t number) {
    return name_with(number, "log");
}

file_name snapshot_name(uint64_t number) {
    return name_with(number, "snapshot");
}

static physd_status read_file(const catalog *c, const char *name, uint64_t limit, buffer *out,
                              physd_error *error) {
    const int file = openat(c->folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const physd_status status = file < 0 ? error_set(error, PHYSD_IO, "%s", strerror(errno))
                                         : file_read(file, limit, out, error);
    close_if_open(file);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(error, name, 0);
}

physd_status catalog_read_log(const catalog *c, const chapter *ch, uint64_t limit, buffer *out,
                              physd_error *error) {
    const rescue *r = &c->rescue;
    const bool goes_on = r->block.size && r->chapter == ch->number;
    TRY(read_file(c, log_name(ch->number).text, goes_on ? r->offset : limit, out, error));
    if (!goes_on)
        return PHYSD_OK;
    void *rest = buffer_extend(out, r->block.size);
    if (!rest)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to read the tail");
    memcpy(rest, r->block.bytes, r->block.size);
    return PHYSD_OK;
}

physd_status catalog_read_tail(catalog *c, physd_error *error) {
    tail_await_saving(c->folder, false);
    if (faccessat(c->folder, TAIL_NAME, F_OK, 0) != 0)
        return PHYSD_OK;
    return read_file(c, TAIL_NAME, UINT64_MAX, &c->tail, error);
}

physd_status catalog_read_snapshot(const catalog *c, const chapter *ch, saved_world **out,
                                   physd_error *error) {
    const file_name name = snapshot_name(ch->number);
    TRY(snapshot_load_path(c->folder, name.text, out, error));
    const saved_world_info info = saved_world_describe(*out);
    if (info.tick == ch->opening.tick &&
        (info.hash == ch->opening.hash || info.revision != ENGINE_REVISION))
        return PHYSD_OK;
    saved_world_release(*out);
    *out = NULL;
    return error_set(error, PHYSD_INVALID, "%s is not the snapshot that its log starts from",
                     name.text);
}

// ---- Listing ------------------------------------------------------------------------------------

static uint64_t size_of(const catalog *c, file_name name) {
    struct stat info;
    return fstatat(c->folder, name.text, &info, 0) == 0 ? (uint64_t)info.st_size : 0;
}

// Of the log's own flaws, only a later release's is an error. Any other leaves the opening zeroed.
static physd_status read_opening(const catalog *c, chapter *ch, physd_error *error) {
    buffer start = {0};
    log_record first = {0};
    physd_status status = catalog_read_log(c, ch, OPENING_BYTES, &start, error);
    if (status == PHYSD_OK)
        status = log_next(&start, &(log_cursor){0}, &first, error);
    if (status == PHYSD_OK && first.kind == RECORD_OPENING)
        record_copy(&first, &ch->opening, sizeof ch->opening);
    buffer_release(&start);
    ch->last = (frame_note){ch->opening.tick, ch->opening.hash, ch->opening.epoch, 0};
    // A log is on the disk before its snapshot is, so no crash leaves only the snapshot.
    ch->is_damaged = status == PHYSD_INVALID || (!ch->opening.origin && ch->snapshot_bytes);
    return status == PHYSD_WRONG_VERSION || status == PHYSD_NO_MEMORY ? status : PHYSD_OK;
}

static physd_status note_file(catalog *c, const char *name, physd_error *error) {
    const uint64_t number = strtoull(name, NULL, 10);
    const bool is_log = strcmp(name, log_name(number).text) == 0;
    if (!is_log && (strcmp(name, snapshot_name(number).text) != 0 ||
                    faccessat(c->folder, log_name(number).text, F_OK, 0) == 0))
        return PHYSD_OK;
    chapter *ch = buffer_extend(&c->chapters, sizeof *ch);
    if (!ch)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to list the journal");
    *ch = (chapter){.number = number,
                    .log_bytes = size_of(c, log_name(number)),
                    .snapshot_bytes = size_of(c, snapshot_name(number))};
    return read_opening(c, ch, error);
}

static int by_number(const void *a, const void *b) {
    const chapter *p = a, *q = b;
    return (p->number > q->number) - (p->number < q->number);
}

physd_status catalog_open(catalog *c, const char *path, physd_error *error) {
    *c = (catalog){.path = path, .folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    DIR *listing = c->folder < 0 ? NULL : opendir(path);
    if (!listing)
        return error_set(error, PHYSD_IO, "cannot open the journal's folder: %s", strerror(errno));
    physd_status status = PHYSD_OK;
    for (const struct dirent *entry; status == PHYSD_OK && (entry = readdir(listing));)
        status = note_file(c, entry->d_name, error);
    closedir(listing);
    if (catalog_count(c))
        qsort(c->chapters.bytes, catalog_count(c), sizeof(chapter), by_number);
    return status;
}

void catalog_close(catalog *c) {
    close_if_open(c->folder);
    buffer_release(&c->chapters);
    buffer_release(&c->runs);
    buffer_release(&c->tail);
    buffer_release(&c->rescue.block);
    c->folder = -1;
}

void catalog_forget(catalog *c, uint32_t first, uint32_t count) {
    if (count == 0)
        return;
    c->chapters.size -= count * sizeof(chapter);
    memmove(catalog_at(c, first), catalog_at(c, first + count),
            c->chapters.size - first * sizeof(chapter));
}

void catalog_remove(catalog *c, uint32_t index) {
    const uint64_t number = catalog_at(c, index)->number;
    unlinkat(c->folder, snapshot_name(number).text, 0);
    unlinkat(c->folder, log_name(number).text, 0);
    catalog_forget(c, index, 1);
}

uint64_t catalog_prune(catalog *c) {
    uint32_t later = 1;
    while (later < catalog_count(c) && !chapter_stands_alone(catalog_at(c, later)))
        later++;
    if (later >= catalog_count(c))
        return 0;
    const uint64_t bytes = catalog_at(c, 0)->log_bytes + catalog_at(c, 0)->snapshot_bytes;
    catalog_remove(c, 0);
    return max_u64(bytes, 1);
}

void catalog_find_ticks(const catalog *c, journal_summary *out) {
    bool found = false, playable = false;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const chapter *ch = catalog_at(c, i);
        playable = chapter_stands_alone(ch) || (playable && catalog_continues(c, i));
        if (playable && !found)
            out->first_tick = ch->opening.tick;
        if (playable)
            out->last_tick = ch->last.tick;
        found |= playable;
    }
}

void catalog_configure(const catalog *c, world_config *config) {
    config->max_bodies = config->max_contacts = config->max_joints = config->max_shapes = 0;
    for (uint32_t i = 0; i < catalog_count(c); i++) {
        const opening *o = &catalog_at(c, i)->opening;
        config->rate_hz = o->rate_hz;
        config->substeps = o->substeps;
        config->max_bodies = (uint32_t)max_u64(config->max_bodies, o->max_bodies);
        config->max_contacts = (uint32_t)max_u64(config->max_contacts, o->max_contacts);
        config->max_joints = (uint32_t)max_u64(config->max_joints, o->max_joints);
        config->max_shapes = (uint32_t)max_u64(config->max_shapes, o->max_shapes);
        config->max_table_mib = (uint32_t)max_u64(config->max_table_mib, o->max_table_mib);
    }
}

bool catalog_continues(const catalog *c, uint32_t index) {
    const chapter *ch = catalog_at(c, index);
    return index > 0 && ch->opening.origin == ORIGIN_CONTINUED && ch[-1].closed &&
           ch[-1].number + 1 == ch->number;
}
