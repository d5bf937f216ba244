#include "tools/physctl/port_laws.h"

#include "proto/columns.h"
#include "proto/error.h"
#include "proto/fault.h"
#include "proto/formats/order_writer.h"
#include "proto/formats/words.h"
#include "proto/limit.h"

#include <string.h>

// ---- Answers ------------------------------------------------------------------------------------

static void write_observations(json_writer *w, const physd_array *items) {
    json_begin_object(w, "values");
    for (uint32_t i = 0; i < items->count; i++) {
        const physd_observation *o = array_item(items, i);
        json_write_double(w, o->channel, physd_fix128_to_double(o->value));
    }
    json_end_object(w);
    json_begin_object(w, "bits");
    for (uint32_t i = 0; i < items->count; i++) {
        const physd_observation *o = array_item(items, i);
        json_write_fix_bits(w, o->channel, o->value);
    }
    json_end_object(w);
}

void write_law_answer(json_writer *w, const physd_answer *answer) {
    const physd_array *items = &answer->items;
    if (answer->kind == PHYSD_ANSWER_OBSERVED) {
        write_observations(w, items);
        return;
    }
    const bool samples = answer->kind == PHYSD_ANSWER_SAMPLES;
    if (!samples && json_write_spelled(w, "answer", items->items, items->count))
        return;
    json_begin_list(w, samples ? "values" : "bytes");
    for (uint32_t i = 0; i < items->count; i++) {
        const void *item = array_item(items, i);
        if (samples)
            json_write_double(w, NULL, physd_fix128_to_double(*(const physd_fix128 *)item));
        else
            json_write_count(w, NULL, *(const uint8_t *)item);
    }
    json_end_list(w);
}

void write_fault(json_writer *w, const physd_connection *c) {
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    const physd_fault *fault = &world.fault;
    if (fault->code == PHYSD_FAULT_NONE) {
        json_write_null(w, "fault");
        return;
    }
    char message[PHYSD_MESSAGE_SIZE];
    physd_describe_fault(c, message, sizeof message);
    json_begin_object(w, "fault");
    json_write_count(w, "code", fault->code);
    json_write_text(w, "cause", fault_name(fault->code));
    if (fault->code == PHYSD_FAULT_LAW || fault->code == PHYSD_FAULT_FIELD)
        json_write_count(w, "law", fault->law);
    if (fault->code == PHYSD_FAULT_LAW) {
        json_write_text(w, "kind", kind_spelling(fault->kind).text);
        json_write_count(w, "tag", fault->tag);
    }
    if (fault->code == PHYSD_FAULT_FORCE)
        json_write_count(w, "body", fault->body);
    if (fault->code == PHYSD_FAULT_FIELD)
        json_write_count(w, "field", fault->field);
    json_write_text(w, "message", message);
    json_end_object(w);
}

void write_fields(json_writer *w, physd_connection *c) {
    physd_field_info fields[LIMIT_FIELDS];
    uint32_t count = 0;
    physd_fields(c, fields, LIMIT_FIELDS, sizeof *fields, &count);
    json_begin_list(w, "fields");
    for (const physd_field_info *f = fields; f < fields + count; f++) {
        json_begin_object(w, NULL);
        json_write_count(w, "field", f->id);
        json_write_text(w, "mode", f->mode == PHYSD_FIELD_SUM ? "sum" : "replace");
        json_write_text(w, "layout", f->layout == PHYSD_FIELD_GRID ? "grid" : "per_body");
        json_write_count(w, "samples", f->samples);
        if (f->layout == PHYSD_FIELD_GRID) {
            json_write_point(w, "origin", f->origin);
            json_write_double(w, "cell", f->cell);
            json_begin_list(w, "counts");
            for (int axis = 0; axis < 3; axis++)
                json_write_count(w, NULL, f->counts[axis]);
            json_end_list(w);
        }
        json_end_object(w);
    }
    json_end_list(w);
}

// ---- Calls --------------------------------------------------------------------------------------

physd_status port_add_law(port *p, const order *o) {
    TRY(port_give_and_wait(p, o));
    physd_law_info laws[LIMIT_LAWS];
    uint32_t count = 0;
    physd_laws(p->c, laws, LIMIT_LAWS, sizeof *laws, &count);
    while (count > 0 && !same_name(laws[count - 1].type, o->add_law.type))
        count--;
    port_ok(p);
    if (count > 0) // else another client has removed it already
        json_write_count(&p->out, "law", count - 1);
    return PHYSD_OK;
}

physd_status serve_laws(port *p, const call_arguments *given) {
    (void)given;
    port_catch_up(p);
    physd_law_info laws[LIMIT_LAWS];
    uint32_t count = 0;
    CALL(physd_laws(p->c, laws, LIMIT_LAWS, sizeof *laws, &count));
    json_writer *w = port_answer(p);
    json_begin_list(w, "laws");
    for (uint32_t i = 0; i < count; i++) {
        json_begin_object(w, NULL);
        json_write_count(w, "law", i);
        json_write_text(w, "type", laws[i].type);
        json_write_text(w, "kind", kind_spelling(laws[i].kind).text);
        json_begin_list(w, "tables");
        physd_table_info table;
        for (uint32_t k = 0; physd_law_table_at(p->c, i, k, &table, sizeof table) == PHYSD_OK; k++)
            json_write_text(w, NULL, table.name);
        json_end_list(w);
        json_end_object(w);
    }
    json_end_list(w);
    return PHYSD_OK;
}

physd_status serve_fields(port *p, const call_arguments *given) {
    (void)given;
    port_catch_up(p);
    write_fields(port_answer(p), p->c);
    return PHYSD_OK;
}

physd_status serve_test_observation(port *p, const call_arguments *given) {
    static const char *const verdicts[] = {[PHYSD_VERDICT_HOLDS] = "holds",
                                           [PHYSD_VERDICT_VIOLATED] = "violated",
                                           [PHYSD_VERDICT_UNDECIDED] = "undecided"};
    if (p->group.open)
        return error_set(&p->error, PHYSD_INVALID, "test_observation cannot be part of a group");
    physd_ticket ticket = 0;
    physd_verdict verdict = PHYSD_VERDICT_UNDECIDED;
    CALL(physd_ask_observe(p->c, given->law, &ticket));
    CALL(physd_wait(p->c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    const physd_status status = explained(
        p->c, physd_poll_test(p->c, ticket, given->name, given->min, given->max, &verdict),
        &p->error);
    if (status == PHYSD_OK)
        json_write_text(port_answer(p), "verdict", verdicts[verdict]);
    else
        physd_forget(p->c, ticket);
    return status;
}

// ---- Tables -------------------------------------------------------------------------------------

static void write_cell(json_writer *w, const char *key, const column *c, const char *at) {
    union {
        uint64_t count;
        int32_t i32;
        float f32;
        double f64;
        physd_fix128 fix;
    } value = {0};
    memcpy(&value, at, c->size);
    if (c->type <= COLUMN_U64)
        json_write_count(w, key, value.count);
    else if (c->type == COLUMN_F32)
        json_write_float(w, key, value.f32);
    else if (c->type == COLUMN_FIX)
        json_write_double(w, key, physd_fix128_to_double(value.fix));
    else
        json_write_double(w, key, c->type == COLUMN_I32 ? value.i32 : value.f64);
}

void write_table_row(json_writer *w, const char *key, const physd_table_info *table, uint32_t row) {
    const char *at = array_item(&table->rows, row);
    if (!*table->columns) {
        json_begin_list(w, key);
        for (uint32_t i = 0; i < table->rows.stride; i++)
            json_write_count(w, NULL, (uint8_t)at[i]);
        json_end_list(w);
        return;
    }
    json_begin_object(w, key);
    column c;
    for (const char *text = table->columns; columns_next(&text, &c);) {
        if (c.count)
            json_begin_list(w, c.name);
        for (uint32_t i = 0; i < (c.count ? c.count : 1); i++, at += c.size)
            write_cell(w, c.count ? NULL : c.name, &c, at);
        if (c.count)
            json_end_list(w);
    }
    json_end_object(w);
}

physd_status serve_law_table(port *p, const call_arguments *given) {
    port_catch_up(p);
    physd_table_info table = {.name = ""};
    CALL(physd_law_table(p->c, given->law, given->name, &table.rows));
    for (uint32_t i = 0; i == 0 || !same_name(table.name, given->name); i++)
        CALL(physd_law_table_at(p->c, given->law, i, &table, sizeof table));
    json_writer *w = port_answer(p);
    json_begin_list(w, "rows");
    for (uint32_t i = 0; i < table.rows.count; i++)
        write_table_row(w, NULL, &table, i);
    json_end_list(w);
    return PHYSD_OK;
}
