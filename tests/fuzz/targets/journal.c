// Journals: a folder of logs and snapshots is recovered from and written on, or else replayed.
#include "tests/fuzz/fence.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/sections.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_CHAPTER = 'C', // its number, and perhaps a preamble in place of the true one
    PIECE_RECORD = 'R',  // its kind and its bytes; PIECE_ORDER is one too
    PIECE_BLOCK = 'B',   // ends one, and may add bytes to it as they are
    PIECE_SEEK = 'T',    // asks for a replay, and for this tick in it
};

enum { MAX_SEEKS = 4 };

typedef struct scribbled {
    uint64_t number;
    buffer log, block, snapshot;
    bool in_snapshot; // where damage goes
    uint8_t seeks[MAX_SEEKS];
    uint32_t seek_count;
} scribbled;

// ---- Making the folder --------------------------------------------------------------------------

static void add_to_block(scribbled *j, bytes more) {
    if (j->block.size == 0)
        append(&j->block, (char[LOG_BLOCK_HEADER_SIZE]){0}, LOG_BLOCK_HEADER_SIZE);
    append(&j->block, more.start, more.size);
}

static void add_record(scribbled *j, uint32_t kind, bytes content) {
    const record_header header = {kind, (uint32_t)content.size / 4 * 4};
    add_to_block(j, (bytes){(const char *)&header, sizeof header});
    add_to_block(j, (bytes){content.start, header.size});
}

static void end_block(scribbled *j) {
    if (j->block.size)
        log_seal_block(j->block.bytes, j->block.size, j->log.size);
    append(&j->log, j->block.bytes, j->block.size);
    j->block.size = 0;
}

static void end_chapter(scribbled *j) {
    end_block(j);
    if (j->log.size)
        file_write(log_name(j->number).text, bytes_of(&j->log));
    if (j->snapshot.size)
        file_write(snapshot_name(j->number).text, bytes_of(&j->snapshot));
    j->log.size = j->snapshot.size = 0;
}

static void begin_chapter(scribbled *j, piece p) {
    end_chapter(j);
    piece_take(&p, &j->number, sizeof j->number);
    char preamble[LOG_PREAMBLE_SIZE];
    log_put_preamble(preamble);
    if (p.content.size >= sizeof preamble)
        piece_take(&p, preamble, sizeof preamble);
    append(&j->log, preamble, sizeof preamble);
}

static void add_piece(scribbled *j, piece p) {
    uint32_t kind = RECORD_ORDER;
    switch (p.kind) {
    case PIECE_CHAPTER:
        begin_chapter(j, p);
        break;
    case PIECE_RECORD:
        piece_take(&p, &kind, sizeof kind);
        __attribute__((fallthrough));
    case PIECE_ORDER:
        add_record(j, kind, p.content);
        break;
    case PIECE_BLOCK:
        add_to_block(j, p.content);
        end_block(j);
        break;
    case PIECE_DAMAGE:
        damage(j->in_snapshot ? &j->snapshot : &j->log, p);
        break;
    case PIECE_SEEK:
        if (j->seek_count < MAX_SEEKS)
            piece_take(&p, &j->seeks[j->seek_count++], 1);
        break;
    default:
        break;
    }
    j->in_snapshot = p.kind != PIECE_DAMAGE && sections_add(&j->snapshot, p);
}

// ---- Using it -----------------------------------------------------------------------------------

static void drive(const stage *s, const scribbled *j) {
    actor a;
    actor_enter(&a, s, CLIENT_DRIVER);
    for (uint32_t i = 0; i < j->seek_count; i++)
        actor_give(&a, s, &(order){.seek = {OP_SEEK, j->seeks[i]}});
    actor_give(&a, s, &(order){.step = {OP_STEP, 1}});
    stage_prove(s);
}

static void run(bytes input) {
    scribbled j = {0};
    for (piece next; piece_next(&input, &next);)
        add_piece(&j, next);
    end_chapter(&j);
    flags f = tiny_flags();
    *(j.seek_count ? &f.replay : &f.journal) = ".";
    stage s;
    if (stage_open(&s, &f, false))
        drive(&s, &j);
    stage_close(&s);
    buffer_release(&j.log);
    buffer_release(&j.block);
    buffer_release(&j.snapshot);
}

// ---- Seeds --------------------------------------------------------------------------------------

static void record(const script *played) {
    flags f = tiny_flags();
    f.journal = ".";
    stage s;
    REQUIRE(stage_open(&s, &f, false), "%s", s.refusal.message);
    actor a;
    actor_enter(&a, &s, CLIENT_DRIVER);
    actor_perform(&a, &s, played->orders, played->count);
    stage_close(&s);
}

// Most frames add nothing that their neighbours do not have.
static void append_log(buffer *seed, bytes file) {
    const buffer log = {(char *)file.start, .size = file.size, .capacity = file.size};
    log_cursor at = {0};
    for (log_record r; log_next(&log, &at, &r, NULL) == PHYSD_OK;) {
        frame_note frame;
        record_copy(&r, &frame, sizeof frame);
        if (r.kind == RECORD_FRAME && !(frame.flags & FRAME_STEPPED) && frame.hash % 8)
            continue;
        if (r.kind == RECORD_ORDER)
            append_piece(seed, PIECE_ORDER, NULL, 0);
        else
            append_piece(seed, PIECE_RECORD, &r.kind, sizeof r.kind);
        append(seed, r.bytes, r.size);
        if (r.kind == RECORD_OPENING)
            append_piece(seed, PIECE_BLOCK, NULL, 0);
    }
}

static void append_file(buffer *seed, file_name name, void (*convert)(buffer *, bytes)) {
    const bytes content = file_content(name.text);
    convert(seed, content);
    free((void *)content.start);
}

static void write_seed(const script *s, const char *how, const buffer *seed) {
    char name[64];
    snprintf(name, sizeof name, "%s-%s", how, s->name);
    seed_write(name, bytes_of(seed));
}

// The last chapter is only the end of the one before it. Without it, a recovery has to play.
static void sow_script(const script *s) {
    fence_enter();
    watch_begin();
    record(s);
    buffer seed = {0};
    for (uint64_t number = 1; access(log_name(number + 1).text, F_OK) == 0; number++) {
        append_piece(&seed, PIECE_CHAPTER, &number, sizeof number);
        append_file(&seed, log_name(number), append_log);
        append_file(&seed, snapshot_name(number), append_sections);
    }
    fence_leave();
    write_seed(s, "recover", &seed);
    append_piece(&seed, PIECE_SEEK, "\2", 1);
    write_seed(s, "replay", &seed);
    append_piece(&seed, PIECE_DAMAGE, "\xC0\0", 2);
    write_seed(s, "cut", &seed);
    buffer_release(&seed);
}

static void sow(void) {
    each_script(sow_script);
}

const fuzz_target target = {run, sow, .takes_orders = true};
