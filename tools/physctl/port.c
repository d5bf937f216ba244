// physctl port: reads lines, finds each one's op, and has it served.
#include "tools/physctl/port.h"

#include "proto/error.h"
#include "proto/formats/reader.h"
#include "proto/formats/words.h"
#include "tools/physctl/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// ---- Finding the op -----------------------------------------------------------------------------

// A line cannot bring a descriptor, so the ops that need one have calls of the same names. Both
// kinds of batch are `raycasts`.
static const op_info *describe_port_op(uint32_t op) {
    const op_info *info = op_describe(op);
    return info && info->role != ROLE_SAVED && op != OP_ASK_FILTERED_RAYCASTS ? info : NULL;
}

static op_code kind_of_batch(const json_value *object) {
    const json_value *rays = json_member(object, "rays");
    for (uint32_t i = 0; json_is(rays, JSON_LIST) && i < rays->count; i++)
        if (json_member(&rays->items[i], "exclude") || json_member(&rays->items[i], "mask"))
            return OP_ASK_FILTERED_RAYCASTS;
    return OP_ASK_RAYCASTS;
}

static const char *without_ask(const op_info *info) {
    return info->schema.name + (op_is_question(info) ? strlen("ask_") : 0);
}

port_names port_list_names(void) {
    port_names known = {0};
    const char **next = known.all;
    for (uint32_t op = 0; op < OP_END; op++) {
        const op_info *info = describe_port_op(op);
        if (info)
            *next++ = without_ask(info);
        if (info && op_is_question(info))
            *next++ = info->schema.name;
    }
    for (const port_call *call = port_calls; call->name; call++)
        *next++ = call->name;
    return known;
}

static physd_status refuse_op(json_reader *r, const json_value *name) {
    return json_refuse(r, name, " cannot be \"%.32s\"; %s", name->text,
                       hint_for(name->text, port_list_names().all).text);
}

static physd_status serve_call(port *p, json_reader *r, const port_call *call) {
    schema s = {.name = call->name, .fields = call->fields};
    while (s.fields[s.field_count].name)
        s.field_count++;
    call_arguments given = call_defaults;
    TRY(json_read_struct(r, &s, r->document->root, (json_extras){.key = "op"}, &given));
    port_flush(p);
    return call->serve(p, &given);
}

physd_status port_serve(port *p, json_reader *r, bool *reads) {
    const json_value *object = r->document->root, *name = json_member(object, "op");
    if (!name)
        return json_missing(r, object, "op", "; a line is like {\"op\": \"step\"}");
    if (!json_is(name, JSON_TEXT))
        return json_expected(r, name, "a name in quotes");
    for (uint32_t op = 0; op < OP_END; op++) {
        const op_info *info = describe_port_op(op);
        const bool as_named = info && same_name(name->text, info->schema.name);
        if (as_named || (info && same_name(name->text, without_ask(info)))) {
            order o;
            order_init(&o, op == OP_ASK_RAYCASTS ? kind_of_batch(object) : op);
            TRY(json_read_order(r, object, (json_extras){.key = "op"}, &o));
            return port_give(p, &o, as_named);
        }
    }
    for (const port_call *call = port_calls; call->name; call++)
        if (same_name(name->text, call->name)) {
            *reads = !call->orders;
            return serve_call(p, r, call);
        }
    return refuse_op(r, name);
}

// ---- Lines --------------------------------------------------------------------------------------

static physd_status serve_line(port *p, source *line, bool *reads) {
    json_document document;
    TRY(json_parse(line, &document, &p->error));
    arena memory = {0};
    json_reader r = {.document = &document, .memory = &memory, .error = &p->error};
    const physd_status status = port_serve(p, &r, reads);
    arena_free(&memory);
    json_free(&document);
    return status;
}

static physd_status serve_lines(port *p, line_reader *lines, physd_error *error) {
    while (!ferror(stdout)) {
        if (!lines_ready(lines))
            port_flush(p);
        source line;
        physd_status status = lines_next(lines, &line, &p->error);
        if (status == PHYSD_GONE)
            break;
        if (status != PHYSD_OK && status != PHYSD_INVALID)
            return error_set(error, status, "%s", p->error.message);
        p->line = lines->number;
        bool reads = false;
        if (status == PHYSD_OK && json_skip_space(line.text) != line.text + line.size)
            status = serve_line(p, &line, &reads);
        if (status != PHYSD_OK && !reads)
            port_fail_group(p);
        if (status != PHYSD_OK)
            write_failure(port_answer(p), &p->error);
        if (p->out.depth) {
            json_end_object(&p->out);
            fflush(stdout);
        }
    }
    return PHYSD_OK;
}

// When the input ends, the orders are seen through, and nothing that went wrong is left unsaid.
static physd_status finish(port *p, physd_error *error) {
    if (p->group.open) {
        mention("the input ended inside a group, so none of that was applied");
        physd_cancel_group(p->c);
    }
    const physd_status status =
        p->stopped ? PHYSD_OK : explained(p->c, physd_sync(p->c, PATIENCE_MS), error);
    port_keep_refusals(p);
    for (uint32_t i = 0; i < p->refusal_count; i++)
        mention("line %" PRIu64 " was refused after its answer: %s",
                port_line_of(p, p->refusals[i].order), p->refusals[i].message);
    TRY(status);
    return p->stopped ? PHYSD_OK : explained(p->c, physd_update(p->c), error);
}

physd_status command_port(const invocation *call, physd_error *error) {
    const bool embedded = call->options.place == PHYSD_PLACE_EMBEDDED;
    physd_connection *c = NULL;
    TRY(embedded ? open_embedded(call->options, call->argument, &c, error)
                 : physd_connect(&call->options, &c, error));
    port *p = calloc(1, sizeof *p);
    if (!p) {
        physd_close(c, 0, NULL);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for the port");
    }
    p->c = c;
    p->out.stream = stdout;
    p->waits = embedded || !call->no_wait; // an embedded world is never behind
    // As against a daemon, the events of the scene itself come before the port's time.
    physd_event unseen;
    for (uint32_t count = embedded; count;)
        physd_contact_events(c, &unseen, 1, sizeof unseen, &count);

    line_reader lines = {0};
    physd_status status = serve_lines(p, &lines, error);
    if (status == PHYSD_OK)
        status = finish(p, error);
    physd_close(c, 0, NULL);
    lines_free(&lines);
    free(p);
    return status;
}
