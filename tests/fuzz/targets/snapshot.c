// Snapshots: one is read, exported, and put in place of a world in use, which then takes orders.
#include "server/world/snapshot.h"
#include "proto/check.h"
#include "server/runtime/unpack.h"
#include "server/world/export/export.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/sections.h"
#include "tests/fuzz/watch.h"

#include <stdlib.h>

static physd_status apply(world *w, const order *o, physd_error *error) {
    const op_role role = op_describe(o->op)->role;
    if (o->op == OP_STEP)
        tick_and_read(w, o->step.ticks < 4 ? o->step.ticks : 4);
    if (role == ROLE_CONTROL || role == ROLE_SAVED || role == ROLE_CASTS)
        return PHYSD_OK;
    return order_build_and_apply(w, o, error);
}

static void apply_record(world *w, bytes content) {
    buffer record = {0}, nested = {0};
    append(&record, content.start, content.size);
    order o;
    physd_error error;
    if (order_unpack(record.bytes, record.size, &nested, &o, &(bool){0}, &error) == PHYSD_OK &&
        order_check(&o, &error) == PHYSD_OK)
        apply(w, &o, &error);
    buffer_release(&record);
    buffer_release(&nested);
}

static physd_status encode(void *record, const order *o, physd_error *error) {
    (void)error;
    append_record(record, o);
    return PHYSD_OK;
}

static void export_and_write(const saved_world *m) {
    buffer records = {0}, file = {0};
    physd_error error;
    require_reason(export_orders(m, encode, &records, &error), &error);
    require_reason(snapshot_write(m, (void **)&file.bytes, &file.size, &error), &error);
    buffer_release(&records);
    buffer_release(&file);
}

// The second time, the snapshot meets a world that has much in common with it.
static void live_from(const saved_world *m, bytes input) {
    world *w = tiny_world();
    physd_error error;
    if (world_start_from(w, m, &error) == PHYSD_OK) {
        world_take_changes(w);
        for (piece next; piece_next(&input, &next);)
            if (next.kind == PIECE_ORDER)
                apply_record(w, next.content);
        world_restore(w, m, &error);
        tick_and_read(w, 1);
    }
    world_destroy(w);
}

static void run(bytes input) {
    buffer file = {0};
    bytes rest = input;
    for (piece next; piece_next(&rest, &next);)
        sections_add(&file, next);
    void *exact = realloc(file.bytes, file.size + !file.size); // so that reading past it is seen
    saved_world *m = NULL;
    physd_error error;
    require_reason(snapshot_read(exact, file.size, &m, &error), &error);
    free(exact);
    if (!m)
        return;
    export_and_write(m);
    live_from(m, input);
    saved_world_release(m);
}

// ---- Seeds --------------------------------------------------------------------------------------

static void sow_script(const script *s) {
    watch_begin();
    world *w = tiny_world();
    physd_error error;
    for (uint32_t i = 0; i < s->halfway; i++)
        REQUIRE(apply(w, &s->orders[i], &error) == PHYSD_OK, "%s: %s", s->name, error.message);
    saved_world *m = NULL;
    buffer file = {0}, seed = {0};
    REQUIRE(world_capture(w, true, &m, &error) == PHYSD_OK &&
                snapshot_write(m, (void **)&file.bytes, &file.size, &error) == PHYSD_OK,
            "%s", error.message);
    append_sections(&seed, bytes_of(&file));
    for (uint32_t i = s->halfway + 1; i < s->count; i++) {
        append_piece(&seed, PIECE_ORDER, NULL, 0);
        append_record(&seed, &s->orders[i]);
    }
    seed_write(s->name, bytes_of(&seed));
    append_piece(&seed, PIECE_DAMAGE, "\x40\0\1", 3);
    seed_write("damaged", bytes_of(&seed));
    buffer_release(&seed);
    buffer_release(&file);
    saved_world_release(m);
    world_destroy(w);
}

static void sow(void) {
    each_script(sow_script);
}

const fuzz_target target = {run, sow, .takes_orders = true};
