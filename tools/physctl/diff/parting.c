#include "tools/physctl/diff/parting.h"

#include "proto/error.h"
#include "proto/formats/order_writer.h"
#include "server/runtime/unpack.h"

#include <stdlib.h>
#include <string.h>

physd_status write_recorded_order(json_writer *w, const char *key, log_record r,
                                  physd_error *error) {
    order o;
    buffer arena = {0};
    const physd_status status = r.kind == RECORD_ORDER
                                    ? order_unpack(r.bytes, r.size, &arena, &o, &(bool){0}, error)
                                    : PHYSD_OK;
    if (!r.kind || status != PHYSD_OK) {
        json_write_null(w, key);
    } else {
        json_begin_object(w, key);
        json_write_text(w, "op",
                        r.kind == RECORD_ORDER ? op_describe(o.op)->schema.name : "restore");
        if (r.kind == RECORD_ORDER)
            json_write_order(w, &o);
        json_end_object(w);
    }
    buffer_release(&arena);
    return status;
}

// The caller frees the text, also after a failure.
static physd_status spell(log_record r, char **text, physd_error *error) {
    size_t size;
    json_writer w = {.stream = open_memstream(text, &size)};
    const physd_status status = w.stream ? write_recorded_order(&w, NULL, r, error) : PHYSD_OK;
    if (!w.stream || fclose(w.stream) != 0)
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to compare the orders");
    return status;
}

// Generations depend on how often a world was rewound, so unequal bytes are compared as JSON.
static physd_status compare_orders(log_record a, log_record b, bool *same, physd_error *error) {
    *same = a.kind == b.kind && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
    if (*same)
        return PHYSD_OK;
    char *ours = NULL, *theirs = NULL;
    physd_status status = spell(a, &ours, error);
    if (status == PHYSD_OK)
        status = spell(b, &theirs, error);
    *same = status == PHYSD_OK && strcmp(ours, theirs) == 0;
    free(ours);
    free(theirs);
    return status;
}

static physd_status note_unlike_orders(const timeline *a, const moment *m, const timeline *b,
                                       const moment *n, parting *out, physd_error *error) {
    bool same = true;
    for (size_t i = 0; same && i < max_u64(m->order_count, n->order_count); i++) {
        const unlike_orders next = {m, i, {timeline_order(a, m, i), timeline_order(b, n, i)}};
        TRY(compare_orders(next.orders[0], next.orders[1], &same, error));
        if (!same)
            out->orders[out->order_count++] = next;
    }
    return PHYSD_OK;
}

physd_status find_parting(const timeline *a, const timeline *b, parting *out, physd_error *error) {
    *out = (parting){0};
    bool has_met = false, in_step = false; // whether both have just come from the same moment
    for (const moment *m = timeline_begin(a), *n = timeline_begin(b);
         m < timeline_end(a) && n < timeline_end(b);) {
        if (moment_precedes(m, n) || moment_precedes(n, m)) {
            ++*(moment_precedes(m, n) ? &m : &n);
            in_step = false;
            continue;
        }
        if (in_step && (out->order_count == 0 || m->hash != n->hash))
            TRY(note_unlike_orders(a, m, b, n, out, error));
        if (m->hash != n->hash) {
            out->moments[0] = m;
            out->moments[1] = n;
            return PHYSD_OK;
        }
        out->agreeing += m->kind == MOMENT_TICK;
        has_met = in_step = true;
        m++;
        n++;
    }
    return has_met ? PHYSD_OK
                   : error_set(error, PHYSD_OUT_OF_RANGE, "the journals have no tick in common");
}
