// A binary input is a row of pieces, each a mark, a letter for its kind, and any bytes. A target
// adds the lengths and checksums, so a mutation never spoils them, and can move a piece whole.
#pragma once

#include "proto/ops.h"
#include "shm/buffer.h"
#include "tests/fuzz/target.h"

#define PIECE_MARK "\xF5P\xF6"

enum {
    PIECE_ORDER = 'O',  // in its wire form
    PIECE_DAMAGE = 'D', // to the file so far, once that is sealed: see `damage`
};

typedef struct piece {
    char kind;
    bytes content; // not aligned
} piece;

// Takes the first piece off the input. False at the end.
bool piece_next(bytes *input, piece *out);

// Takes a value off the start of the content. What is missing reads as zeros.
void piece_take(piece *p, void *value, size_t size);

void append(buffer *b, const void *start, size_t size);
void append_piece(buffer *b, char kind, const void *start, size_t size);
void append_record(buffer *b, const order *o);

// Two bytes of offset, then the bytes to flip from there on. With none, cuts the file there.
void damage(buffer *file, piece p);

static inline bytes bytes_of(const buffer *b) {
    return (bytes){b->bytes, b->size};
}
