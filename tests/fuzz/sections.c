#include "tests/fuzz/sections.h"

#include "server/world/snapshot.h"

#include <string.h>

#include <xxhash.h>

typedef struct file_header {
    char magic[8];
    uint32_t versions[2];
    uint64_t size, checksum;
} file_header;

typedef struct section_header {
    char name[16];
    uint32_t moment, zero;
    uint64_t size;
} section_header;

enum { CHECKSUM_SIZE = sizeof(uint64_t), NAMING_SIZE = offsetof(section_header, zero) };

void append_sections(buffer *pieces, bytes file) {
    const file_header *whole = (const void *)file.start;
    append_piece(pieces, PIECE_VERSIONS, whole->versions, sizeof whole->versions);
    for (size_t at = sizeof *whole; at + CHECKSUM_SIZE < file.size;) {
        const section_header *header = (const void *)(file.start + at);
        append_piece(pieces, PIECE_SECTION, header, NAMING_SIZE);
        append(pieces, header + 1, header->size);
        at += sizeof *header + padded(header->size);
    }
}

static void unseal(buffer *file) {
    static const file_header usual = {"physdsnp", {SNAPSHOT_VERSION, ENGINE_REVISION}, 0, 0};
    if (file->size >= sizeof usual + CHECKSUM_SIZE) {
        file->size -= CHECKSUM_SIZE;
        return;
    }
    file->size = 0;
    append(file, &usual, sizeof usual);
}

static void seal(buffer *file) {
    file_header *header = (void *)file->bytes;
    header->size = file->size + CHECKSUM_SIZE;
    header->checksum = XXH3_64bits(header, offsetof(file_header, checksum));
    append(file, &(uint64_t){XXH3_64bits(file->bytes, file->size)}, CHECKSUM_SIZE);
}

static void add_section(buffer *file, piece p) {
    section_header header = {0};
    piece_take(&p, &header, NAMING_SIZE);
    header.size = p.content.size;
    append(file, &header, sizeof header);
    append(file, p.content.start, p.content.size);
    append(file, &(uint64_t){0}, padded(p.content.size) - p.content.size);
}

bool sections_add(buffer *file, piece p) {
    if (p.kind == PIECE_DAMAGE) {
        damage(file, p);
        return true;
    }
    if (p.kind != PIECE_VERSIONS && p.kind != PIECE_SECTION)
        return false;
    unseal(file);
    if (p.kind == PIECE_SECTION)
        add_section(file, p);
    else
        piece_take(&p, file->bytes + offsetof(file_header, versions), 2 * sizeof(uint32_t));
    seal(file);
    return true;
}
