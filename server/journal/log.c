#include "server/journal/log.h"

#include "proto/error.h"

#include <string.h>

#include <xxhash.h>

typedef struct preamble {
    char magic[8];
    uint32_t version;
    uint32_t inverse; // of the version, so that damage is not taken for a later release
} preamble;

typedef struct block_header {
    uint32_t size;    // of the records
    uint32_t inverse; // of the size, so that damage is not taken for a cut
    uint64_t checksum;
} block_header;

static const preamble ours = {"physdlog", LOG_VERSION, ~(uint32_t)LOG_VERSION};

_Static_assert(sizeof(preamble) == LOG_PREAMBLE_SIZE &&
                   sizeof(block_header) == LOG_BLOCK_HEADER_SIZE && sizeof(opening) == 96 &&
                   sizeof(frame_note) == 24 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "these lie in files as they do in memory, with no hidden padding");

void log_put_preamble(void *out) {
    memcpy(out, &ours, sizeof ours);
}

physd_status log_add_record(buffer *block, record_kind kind, uint64_t key, const void *bytes,
                            size_t size, physd_error *error) {
    const size_t key_size = key ? sizeof key : 0;
    const record_header header = {kind, (uint32_t)(key_size + size)};
    char *record = buffer_extend(block, sizeof header + header.size);
    if (!record)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a block of the log");
    memcpy(record, &header, sizeof header);
    memcpy(record + sizeof header, &key, key_size);
    memcpy(record + sizeof header + key_size, bytes, size);
    return PHYSD_OK;
}

// With its place for a seed, a block that was moved or repeated does not pass.
static block_header header_for(const char *block, uint32_t size, uint64_t offset) {
    return (block_header){size, ~size,
                          XXH3_64bits_withSeed(block + sizeof(block_header), size, offset)};
}

void log_seal_block(void *block, size_t size, uint64_t offset) {
    const block_header header = header_for(block, (uint32_t)(size - sizeof header), offset);
    memcpy(block, &header, sizeof header);
}

static physd_status cut(const buffer *log, physd_error *error) {
    return error_set(error, PHYSD_GONE, "the log is cut short, after %zu bytes", log->size);
}

static physd_status damaged(size_t offset, physd_error *error) {
    return error_set(error, PHYSD_INVALID, "the log is damaged in the block at byte %zu", offset);
}

static physd_status pass_preamble(const buffer *log, log_cursor *at, physd_error *error) {
    preamble p;
    if (log->size < sizeof p)
        return cut(log, error);
    memcpy(&p, log->bytes, sizeof p);
    if (memcmp(p.magic, ours.magic, sizeof p.magic) != 0 || p.version != ~p.inverse)
        return error_set(error, PHYSD_INVALID, "this is not a journal's log, or it is damaged");
    if (p.version > LOG_VERSION)
        return error_set(error, PHYSD_WRONG_VERSION,
                         "the journal is of version %u, and this physd reads up to version %u",
                         p.version, LOG_VERSION);
    at->offset = at->block_end = sizeof p;
    return PHYSD_OK;
}

static physd_status enter_block(const buffer *log, log_cursor *at, physd_error *error) {
    block_header header;
    const size_t left = log->size - at->offset;
    if (left < sizeof header)
        return cut(log, error);
    const char *block = log->bytes + at->offset;
    memcpy(&header, block, sizeof header);
    if (header.size != ~header.inverse)
        return damaged(at->offset, error);
    if (header.size > left - sizeof header)
        return cut(log, error);
    if (header.checksum != header_for(block, header.size, at->offset).checksum)
        return damaged(at->offset, error);
    at->offset += sizeof header;
    at->block_end = at->offset + header.size;
    return PHYSD_OK;
}

physd_status log_next(const buffer *log, log_cursor *at, log_record *out, physd_error *error) {
    if (at->block_end > log->size)
        return cut(log, error);
    if (at->offset == 0)
        TRY(pass_preamble(log, at, error));
    if (at->offset == at->block_end)
        TRY(enter_block(log, at, error));
    log_record rest = {.size = at->block_end - at->offset, .bytes = log->bytes + at->offset};
    if (!record_take(&rest, out))
        return damaged(at->offset, error);
    at->offset = at->block_end - rest.size;
    return PHYSD_OK;
}

bool record_take(log_record *row, log_record *out) {
    record_header header;
    if (row->size < sizeof header)
        return false;
    memcpy(&header, row->bytes, sizeof header);
    if (header.size > row->size - sizeof header || header.size % sizeof(uint32_t))
        return false;
    *out = (log_record){header.kind, header.size, row->bytes + sizeof header};
    row->bytes += sizeof header + header.size;
    row->size -= sizeof header + header.size;
    return true;
}

void record_copy(const log_record *r, void *out, size_t size) {
    memcpy(memset(out, 0, size), r->bytes, min_u64(size, r->size));
}

// The index in the next record of that kind, or else UINT32_MAX.
static uint32_t take_refused(log_record *row) {
    uint32_t index = UINT32_MAX;
    for (log_record r; index == UINT32_MAX && record_take(row, &r);)
        if (r.kind == RECORD_REFUSED)
            record_copy(&r, &index, sizeof index);
    return index;
}

group_cursor group_cursor_open(log_record group) {
    group_cursor at = {.rest = group, .refusals = group};
    at.next_refused = take_refused(&at.refusals);
    return at;
}

bool group_take_order(group_cursor *at, log_record *out) {
    while (record_take(&at->rest, out)) {
        if (at->index++ == at->next_refused)
            at->next_refused = take_refused(&at->refusals);
        else if (out->kind == RECORD_ORDER && out->size)
            return true;
    }
    return false;
}
