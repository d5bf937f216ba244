#include "tests/fuzz/pieces.h"

#include "proto/codec/wire.h"

#include <string.h>

enum { MARK_SIZE = sizeof PIECE_MARK - 1 };

static const char *find_mark(const char *from, const char *end) {
    while ((from = memchr(from, PIECE_MARK[0], (size_t)(end - from))) && end - from > MARK_SIZE) {
        if (from[1] == PIECE_MARK[1] && from[2] == PIECE_MARK[2])
            return from;
        from++;
    }
    return end;
}

bool piece_next(bytes *input, piece *out) {
    const char *end = input->start + input->size, *mark = find_mark(input->start, end);
    if (mark == end)
        return false;
    const char *content = mark + MARK_SIZE + 1, *next = find_mark(content, end);
    *out = (piece){mark[MARK_SIZE], {content, (size_t)(next - content)}};
    *input = (bytes){next, (size_t)(end - next)};
    return true;
}

void piece_take(piece *p, void *value, size_t size) {
    const size_t there = min_u64(size, p->content.size);
    memcpy(memset(value, 0, size), p->content.start, there);
    p->content = (bytes){p->content.start + there, p->content.size - there};
}

static void *extend(buffer *b, size_t size) {
    void *room = buffer_extend(b, size);
    REQUIRE(room, "there is no memory");
    return room;
}

void append(buffer *b, const void *start, size_t size) {
    void *room = extend(b, size);
    if (size)
        memcpy(room, start, size);
}

void append_piece(buffer *b, char kind, const void *start, size_t size) {
    append(b, PIECE_MARK, MARK_SIZE);
    append(b, &kind, 1);
    append(b, start, size);
}

void append_record(buffer *b, const order *o) {
    const size_t size = order_encode(o, NULL, 0);
    order_encode(o, extend(b, size), size);
}

void damage(buffer *file, piece p) {
    uint16_t offset;
    piece_take(&p, &offset, sizeof offset);
    if (p.content.size == 0)
        file->size = min_u64(file->size, offset);
    for (size_t i = 0; i < p.content.size && offset + i < file->size; i++)
        file->bytes[offset + i] ^= p.content.start[i];
}
