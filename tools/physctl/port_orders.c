// Gives the port's orders and questions to the world, and matches its refusals to their lines.
#include "tools/physctl/port.h"

#include "client/submit.h"
#include "proto/error.h"
#include "tools/physctl/port_laws.h"

#include <inttypes.h>
#include <string.h>

// ---- Refusals -----------------------------------------------------------------------------------

// A refusal of order `first + i` goes to verdicts[i], which begin zeroed; the last of them takes
// the first of all later ones. Those of earlier orders are kept in the port's list.
static void sort_refusals(port *p, uint64_t first, physd_error *verdicts, uint32_t count) {
    for (physd_error refusal; physd_next_refusal(p->c, &refusal);) {
        if (refusal.order >= first) {
            const uint64_t i = refusal.order - first < count ? refusal.order - first : count - 1;
            if (verdicts[i].status == PHYSD_OK || verdicts[i].status == PHYSD_LATE)
                verdicts[i] = refusal;
        } else if (p->refusal_count < PORT_REFUSALS) {
            p->refusals[p->refusal_count++] = refusal;
        } else {
            p->refusals_lost++;
        }
    }
}

void port_keep_refusals(port *p) {
    sort_refusals(p, UINT64_MAX, &(physd_error){0}, 1);
}

uint64_t port_line_of(const port *p, uint64_t order_number) {
    const bool known = physd_last_order(p->c) - order_number < PORT_HISTORY;
    return known ? p->lines[order_number % PORT_HISTORY] : 0;
}

// Waits for all orders, and gives the verdicts on those from `first`. If the daemon has gone, that
// is the verdict on those that it had not taken.
static void await_verdicts(port *p, uint64_t first, physd_error *verdicts, uint32_t count) {
    memset(verdicts, 0, count * sizeof *verdicts);
    physd_error failure;
    const physd_status status = explained(p->c, physd_sync(p->c, PHYSD_FOREVER), &failure);
    sort_refusals(p, first, verdicts, count);
    physd_frame_info frame;
    physd_frame(p->c, &frame, sizeof frame);
    for (uint32_t i = 0; status != PHYSD_OK && i < count; i++)
        if (first + i > frame.orders || i == count - 1)
            verdicts[i] = failure;
}

// ---- Answers ------------------------------------------------------------------------------------

void port_flush(port *p) {
    if (p->unanswered == 0)
        return;
    physd_error verdicts[PORT_WINDOW];
    await_verdicts(p, p->first_unanswered, verdicts, p->unanswered);
    for (uint32_t i = 0; i < p->unanswered; i++) {
        json_begin_object(&p->out, NULL);
        if (verdicts[i].status == PHYSD_OK)
            json_write_bool(&p->out, "ok", true);
        else
            write_failure(&p->out, &verdicts[i]);
        json_end_object(&p->out);
    }
    p->unanswered = 0;
    fflush(p->out.stream);
}

json_writer *port_answer(port *p) {
    port_flush(p);
    json_begin_object(&p->out, NULL);
    return &p->out;
}

physd_status port_ok(port *p) {
    json_write_bool(port_answer(p), "ok", true);
    return PHYSD_OK;
}

// The world takes nothing of a group before its end.
static bool may_wait(const port *p) {
    return p->waits && !p->group.open;
}

physd_status port_catch_up(port *p) {
    const physd_status status = may_wait(p) ? physd_sync(p->c, PHYSD_FOREVER) : PHYSD_OK;
    return status == PHYSD_OK ? physd_update(p->c) : status;
}

// ---- Orders and questions -----------------------------------------------------------------------

static physd_status note_line(port *p, physd_status status) {
    if (status == PHYSD_OK)
        p->lines[physd_last_order(p->c) % PORT_HISTORY] = p->line;
    return explained(p->c, status, &p->error);
}

static physd_status submit(port *p, const order *o) {
    order copy = *o; // an add's id is filled in
    return note_line(p, client_submit(p->c, &copy));
}

physd_status port_gave(port *p, physd_status status) {
    TRY(note_line(p, status));
    if (!may_wait(p))
        return port_ok(p);
    if (p->unanswered++ == 0)
        p->first_unanswered = physd_last_order(p->c);
    if (p->unanswered == PORT_WINDOW)
        port_flush(p);
    return PHYSD_OK;
}

static physd_status give_order(port *p, const order *o) {
    physd_status status = submit(p, o);
    // The library took the orders under way for granted, and one of them may have been refused.
    if (status != PHYSD_OK && p->unanswered) {
        port_flush(p);
        status = submit(p, o);
    }
    return port_gave(p, status);
}

static physd_status give_question(port *p, const order *o, bool ticket_only) {
    TRY(submit(p, o));
    const physd_ticket ticket = physd_last_order(p->c);
    if (ticket_only || !may_wait(p)) {
        json_writer *w = port_answer(p);
        if (!ticket_only)
            json_write_bool(w, "pending", true);
        json_write_count(w, "ticket", ticket);
        return PHYSD_OK;
    }
    CALL(physd_wait(p->c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    physd_answer answer;
    return port_collect(p, ticket, &answer);
}

physd_status port_collect(port *p, physd_ticket ticket, physd_answer *answer) {
    const physd_status status = physd_poll(p->c, ticket, answer, sizeof *answer);
    if (status == PHYSD_UNDECIDED) {
        *answer = (physd_answer){.faulted = true};
        json_write_bool(port_answer(p), "undecided", true);
        return PHYSD_OK;
    }
    CALL(status);
    write_answer(port_answer(p), answer);
    return PHYSD_OK;
}

physd_status port_give_and_wait(port *p, const order *o) {
    port_flush(p);
    TRY(submit(p, o));
    await_verdicts(p, physd_last_order(p->c), &p->error, 1);
    return p->error.status;
}

static physd_status give_step(port *p, const order *o) {
    TRY(submit(p, o));
    if (!may_wait(p))
        return port_ok(p);
    await_verdicts(p, physd_last_order(p->c), &p->error, 1);
    if (p->error.status == PHYSD_FAULT_RAISED) // a script needs only the one code
        p->error.status = PHYSD_FAULTED;
    TRY(p->error.status);
    physd_frame_info frame;
    physd_frame(p->c, &frame, sizeof frame);
    json_write_count(port_answer(p), "tick", frame.tick);
    return PHYSD_OK;
}

// ---- Groups -------------------------------------------------------------------------------------

void port_fail_group(port *p) {
    if (p->group.open && p->group.failure.status == PHYSD_OK) {
        p->group.failure = p->error;
        error_prefix(&p->group.failure, "line %" PRIu64 ": the whole group was refused: ", p->line);
    }
}

static physd_status begin_group(port *p, const order *o) {
    TRY(submit(p, o));
    p->group.open = true;
    p->group.first = physd_last_order(p->c);
    p->group.failure.status = PHYSD_OK;
    return port_ok(p);
}

static physd_status end_group(port *p, const order *o) {
    const bool spoiled = p->group.open && p->group.failure.status && !o->end_group.cancel;
    p->group.open = false;
    if (spoiled) {
        physd_cancel_group(p->c);
        p->error = p->group.failure;
        return p->error.status;
    }
    TRY(submit(p, o));
    if (!p->waits)
        return port_ok(p);
    await_verdicts(p, p->group.first, &p->error, 1);
    if (p->error.status == PHYSD_OK || o->end_group.cancel)
        return port_ok(p);
    if (p->error.status != PHYSD_LATE)
        return error_prefix(&p->error, "line %" PRIu64 ": ",
                            p->error.order ? port_line_of(p, p->error.order) : p->line);
    port_ok(p);
    json_write_bool(&p->out, "late", true);
    return PHYSD_OK;
}

physd_status port_give(port *p, const order *o, bool ticket_only) {
    const op_info *info = op_describe(o->op);
    if (o->op == OP_ADD_LAW && may_wait(p))
        return port_add_law(p, o);
    if (info->role == ROLE_ORDER)
        return give_order(p, o);
    port_flush(p);
    switch (o->op) {
    case OP_STEP:
    case OP_SEEK:
        return give_step(p, o);
    case OP_BEGIN_GROUP:
        return begin_group(p, o);
    case OP_END_GROUP:
        return end_group(p, o);
    case OP_STOP:
        TRY(submit(p, o));
        p->stopped = true;
        port_catch_up(p);
        return port_ok(p);
    default:
        return op_is_question(info) ? give_question(p, o, ticket_only) : give_order(p, o);
    }
}
