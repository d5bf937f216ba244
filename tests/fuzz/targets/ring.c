// The order ring: all that clients can do to their channels.
#include "proto/messages.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PIECE_FRAGMENT = 'P', // of a record that goes on
    PIECE_UPLOAD = 'F',
    PIECE_FILE = 'A',     // for the order that is this many after the next
    PIECE_SCRIBBLE = 'X', // a ring, an offset from its cursors, and the bytes to put there
    PIECE_CLIENT = 'C',   // who acts from here on
    PIECE_HANG_UP = 'H',
};

enum { DRIVERS = 2, ACTORS = 3 };

typedef struct play {
    stage stage;
    actor actors[ACTORS];
    uint8_t acting;
    int file; // that snapshots go to and come from
} play;

static void send_fragment(ring *r, bytes fragment) {
    size_t room;
    void *place = ring_room(r, &room);
    if (fragment.size >= room)
        return;
    memcpy(place, fragment.start, fragment.size);
    ring_commit(r, fragment.size, false);
}

// Past the rings comes the channel's header.
static void scribble(actor *a, piece p) {
    uint8_t which;
    uint16_t offset;
    piece_take(&p, &which, sizeof which);
    piece_take(&p, &offset, sizeof offset);
    const size_t start = which < CHANNEL_RING_COUNT ? a->layout.rings[which].offset : 0;
    memcpy(a->channel + start + offset, p.content.start, p.content.size);
    a->has_scribbled = true;
}

static void attach_file(const play *p, const actor *a, piece later) {
    uint8_t ahead;
    piece_take(&later, &ahead, sizeof ahead);
    service_attach(p->stage.service, a->peer, a->given + 1 + ahead, dup(p->file));
}

static void see_off(play *p) {
    for (peer *gone; (gone = service_next_departure(p->stage.service, &(physd_error){0}));) {
        for (actor *a = p->actors; a < p->actors + ACTORS; a++)
            a->peer = a->peer == gone ? NULL : a->peer;
        service_release(p->stage.service, gone);
    }
}

static void act(play *p, piece next) {
    if (next.kind == PIECE_CLIENT)
        piece_take(&next, &p->acting, sizeof p->acting);
    actor *a = &p->actors[p->acting % ACTORS];
    if (!a->peer)
        actor_enter(a, &p->stage, a < p->actors + DRIVERS ? CLIENT_DRIVER : CLIENT_OBSERVER);
    if (next.kind == PIECE_FRAGMENT)
        send_fragment(&a->orders, next.content);
    else if (next.kind == PIECE_UPLOAD && next.content.size)
        ring_write(&a->uploads, next.content.start, next.content.size);
    else if (next.kind == PIECE_FILE)
        attach_file(p, a, next);
    else if (next.kind == PIECE_SCRIBBLE)
        scribble(a, next);
    else if (next.kind == PIECE_HANG_UP)
        service_hang_up(p->stage.service, a->peer);
    actor_send(a, &p->stage, next.kind == PIECE_ORDER ? next.content : (bytes){0});
    see_off(p);
}

static void run(bytes input) {
    watch_for_snapshots();
    const flags f = tiny_flags();
    play p = {.file = memfd_create("snapshot", MFD_CLOEXEC)};
    REQUIRE(stage_open(&p.stage, &f, false), "%s", p.stage.refusal.message);
    for (piece next; piece_next(&input, &next);)
        act(&p, next);
    stage_prove(&p.stage);
    stage_close(&p.stage);
    close(p.file);
}

// ---- Seeds --------------------------------------------------------------------------------------

static void append_order(buffer *seed, const order *o) {
    const bool is_upload = o->op == OP_ADD_SHAPE && o->add_shape.geometry->type == PHYSD_SHAPE_MESH;
    if (op_describe(o->op)->role == ROLE_SAVED)
        append_piece(seed, PIECE_FILE, "", 1);
    if (is_upload)
        append_piece(seed, PIECE_ORDER, &(upload_marker){0, o->add_shape.shape},
                     sizeof(upload_marker));
    append_piece(seed, is_upload ? PIECE_UPLOAD : PIECE_ORDER, NULL, 0);
    append_record(seed, o);
}

static void sow_script(const script *s) {
    buffer seed = {0};
    for (uint32_t i = 0; i < s->count; i++)
        append_order(&seed, &s->orders[i]);
    seed_write(s->name, bytes_of(&seed));
    buffer_release(&seed);
}

static void sow(void) {
    each_script(sow_script);
    buffer seed = {0};
    for (uint8_t client = 0; client < (uint8_t)ACTORS; client++) {
        append_piece(&seed, PIECE_CLIENT, &client, 1);
        append_order(&seed, &(order){.reserve_slots = {OP_RESERVE_SLOTS, client, 2}});
        append_piece(&seed, PIECE_FRAGMENT, &(uint32_t){OP_ASK_RECENT_CASTS}, sizeof(uint32_t));
        append_piece(&seed, PIECE_ORDER, &(uint32_t){0}, sizeof(uint32_t));
        append_piece(&seed, client ? PIECE_SCRIBBLE : PIECE_HANG_UP, "\0\0\0\x80\1", 5);
    }
    seed_write("clients", bytes_of(&seed));
    buffer_release(&seed);
}

const fuzz_target target = {run, sow, .takes_orders = true};
