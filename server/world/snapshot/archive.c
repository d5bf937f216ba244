#include "server/world/snapshot/archive.h"

#include "proto/limit.h"
#include "server/world/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#define MAGIC "physdsnp"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,

    HEADER_SIZE = 32,
    SECTION_HEAD_SIZE = SECTION_NAME_SIZE + 16,
    CHECKSUM_SIZE = sizeof(uint64_t),
    ALIGNMENT = 8,
    SECTIONS_PER_WORLD = 24,
};

bool snapshot_is_one(const void *bytes, size_t size) {
    return size >= MAGIC_SIZE && memcmp(bytes, MAGIC, MAGIC_SIZE) == 0;
}

// ---- Sections -----------------------------------------------------------------------------------

static stream stream_over(archive *a, const char *name, const void *bytes, size_t size) {
    return (stream){name, a->reading, a->version == 1, (char *)bytes, 0, size, &a->error};
}

static section *add_section(archive *a) {
    if (a->section_count < a->section_room)
        return &a->sections[a->section_count++];
    if (a->error.status == PHYSD_OK)
        error_set(&a->error, PHYSD_INVALID, "the snapshot has too many sections");
    return &a->spare;
}

stream *archive_section(archive *a, const char *name) {
    for (uint32_t i = 0; a->reading && i < a->section_count; i++) {
        section *s = &a->sections[i];
        if (s->index == a->index && strcmp(s->name, name) == 0) {
            s->opened = true;
            return &s->stream;
        }
    }
    section *s = add_section(a);
    *s = (section){.stream = stream_over(a, name, NULL, 0), .index = a->index, .opened = true};
    memcpy(s->name, name, strlen(name));
    return &s->stream;
}

stream *archive_cache(archive *a, const char *name) {
    return a->revision == ENGINE_REVISION ? archive_section(a, name) : NULL;
}

static void reserve_sections(archive *a, uint32_t worlds) {
    a->sections = calloc((size_t)worlds * SECTIONS_PER_WORLD, sizeof(section));
    a->section_room = a->sections ? worlds * SECTIONS_PER_WORLD : 0;
    stream_got_memory(&(stream){.error = &a->error}, a->sections);
}

static size_t padding_after(size_t size) {
    return -size % ALIGNMENT;
}

// Leaves the section's own bytes for the caller.
static uint64_t pass_section_head(stream *file, section *s, uint64_t size) {
    pass_bytes(file, s->name, SECTION_NAME_SIZE);
    PASS(file, s->index);
    PASS(file, (uint32_t){0});
    PASS(file, size);
    return size;
}

// ---- Writing ------------------------------------------------------------------------------------

void archive_begin_writing(archive *a, uint32_t worlds) {
    *a = (archive){.revision = ENGINE_REVISION};
    reserve_sections(a, worlds);
}

static void write_checksum(stream *file) {
    uint64_t checksum = stream_ok(file) ? XXH3_64bits(file->bytes, file->at) : 0;
    PASS(file, checksum);
}

void archive_end_writing(archive *a, void **bytes, size_t *size) {
    uint64_t total = HEADER_SIZE + CHECKSUM_SIZE;
    for (uint32_t i = 0; i < a->section_count; i++) {
        const size_t length = a->sections[i].stream.at;
        total += length ? SECTION_HEAD_SIZE + length + padding_after(length) : 0;
    }
    stream file = stream_over(a, "", malloc(total + 1), total + 1);
    stream_got_memory(&file, file.bytes);
    pass_bytes(&file, MAGIC, MAGIC_SIZE);
    PASS(&file, (uint32_t){SNAPSHOT_VERSION});
    PASS(&file, a->revision);
    PASS(&file, total);
    write_checksum(&file);
    for (uint32_t i = 0; i < a->section_count; i++) {
        section *s = &a->sections[i];
        if (s->stream.at == 0)
            continue;
        pass_section_head(&file, s, s->stream.at);
        pass_bytes(&file, s->stream.bytes, s->stream.at);
        pass_bytes(&file, &(uint64_t){0}, padding_after(s->stream.at));
    }
    write_checksum(&file);
    if (stream_ok(&file)) {
        *bytes = file.bytes;
        *size = file.at;
    } else {
        free(file.bytes);
    }
}

// ---- Reading ------------------------------------------------------------------------------------

static bool checksum_holds(const char *bytes, size_t size) {
    uint64_t stated;
    memcpy(&stated, bytes + size - CHECKSUM_SIZE, CHECKSUM_SIZE);
    return stated == XXH3_64bits(bytes, size - CHECKSUM_SIZE);
}

// The header has a checksum of its own, so that damage is not taken for a newer version.
static physd_status read_header(archive *a, stream *file) {
    physd_error *error = &a->error;
    const size_t known = file->size < MAGIC_SIZE ? file->size : MAGIC_SIZE;
    if (known == 0 || memcmp(file->bytes, MAGIC, known) != 0)
        return error_set(error, PHYSD_INVALID, "this is not a snapshot: %s",
                         file->size ? "it does not start with \"" MAGIC "\"" : "it is empty");
    if (file->size < HEADER_SIZE)
        return error_set(error, PHYSD_INVALID, "the snapshot is cut short, within its header");
    if (!checksum_holds(file->bytes, HEADER_SIZE))
        return error_set(error, PHYSD_INVALID,
                         "the snapshot is damaged: its header's checksum is wrong");
    uint64_t size;
    stream_advance(file, MAGIC_SIZE);
    PASS(file, a->version);
    PASS(file, a->revision);
    PASS(file, size);
    stream_advance(file, CHECKSUM_SIZE);
    if (a->version < 1 || a->version > SNAPSHOT_VERSION)
        return error_set(error, PHYSD_WRONG_VERSION,
                         "the snapshot has format version %u, and this physd reads up to %d; use a "
                         "newer physd",
                         a->version, SNAPSHOT_VERSION);
    if (size != file->size || size < HEADER_SIZE + CHECKSUM_SIZE)
        return error_set(error, PHYSD_INVALID,
                         "the snapshot %s: it has %zu bytes, and should have %llu",
                         size > file->size ? "is cut short" : "is too long", file->size,
                         (unsigned long long)size);
    if (!checksum_holds(file->bytes, file->size))
        return error_set(error, PHYSD_INVALID, "the snapshot is damaged: its checksum is wrong");
    file->size -= CHECKSUM_SIZE;
    return PHYSD_OK;
}

void archive_begin_reading(archive *a, const void *bytes, size_t size) {
    *a = (archive){.reading = true};
    stream file = stream_over(a, "of sections", bytes, size);
    if (read_header(a, &file) != PHYSD_OK)
        return;
    reserve_sections(a, 1 + LIMIT_CHECKPOINTS);
    while (stream_left(&file) > 0) {
        section *s = add_section(a);
        const uint64_t length = pass_section_head(&file, s, 0);
        for (char *c = s->name; *c; c++) // it may be quoted in an error
            *c = (char)((*c >= 'a' && *c <= 'z') || *c == ' ' ? *c : '?');
        const void *contents = stream_advance(&file, length);
        s->stream = stream_over(a, s->name, contents, contents ? length : 0);
        stream_advance(&file, padding_after(length));
    }
}

void archive_end_reading(archive *a) {
    for (uint32_t i = 0; i < a->section_count; i++) {
        section *s = &a->sections[i];
        if (a->revision != ENGINE_REVISION && strstr(s->name, " caches"))
            continue;
        stream_require(&s->stream, s->opened, "no such section is known");
        stream_require(&s->stream, stream_left(&s->stream) == 0, "it has bytes left over");
    }
}

physd_status archive_close(archive *a, physd_error *error) {
    for (uint32_t i = 0; !a->reading && i < a->section_count; i++)
        free(a->sections[i].stream.bytes);
    free(a->sections);
    if (error && a->error.status != PHYSD_OK)
        *error = a->error;
    return a->error.status;
}
