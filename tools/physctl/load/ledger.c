// Hands out free slots to the script's clients, and remembers what they added.
#include "tools/physctl/load/load.h"

#include "client/submit.h"
#include "proto/error.h"
#include "proto/json/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void ledger_open(load *l) {
    // The golden ratio spreads the starting points of generators that share a world.
    const double apart = fmod(0.618 * (double)(client_id(l->observer) - 1), 1);
    ledger *g = &l->ledger;
    physd_laws(l->observer, NULL, 0, sizeof(physd_law_info), &g->laws_before);
    g->capacity[SLOT_BODY] = l->results.world.max_bodies;
    g->capacity[SLOT_SHAPE] = l->results.world.max_shapes;
    g->capacity[SLOT_JOINT] = l->results.world.max_joints;
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        g->last_adds[kind] = needed(calloc(g->capacity[kind] + 1, sizeof(order_mark)));
        g->next[kind] = g->capacity[kind] - (uint32_t)(apart * g->capacity[kind] / 2);
    }
}

void ledger_free(ledger *g) {
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        free(g->last_adds[kind]);
    free(g->claims);
    free(g->deeds);
}

// ---- Slots --------------------------------------------------------------------------------------

static bool is_under_way(order_mark add) {
    return add.by && add.number > add.by->taken;
}

// It goes down from the upper half, since a game that shares the world draws from the bottom.
static bool draw(load *l, const client *c, slot_kind kind, uint32_t *slot) {
    ledger *g = &l->ledger;
    for (uint32_t tried = 0; tried < g->capacity[kind]; tried++) {
        *slot = g->next[kind] = (g->next[kind] ? g->next[kind] : g->capacity[kind]) - 1;
        if (!is_under_way(g->last_adds[kind][*slot]) &&
            !client_has(l->observer, kind, (any_id){*slot, PHYSD_ANY_GENERATION}) &&
            client_may_add(c->port.c, kind, *slot))
            return true;
    }
    return false;
}

// The client's mirror may be old, and show slots as taken that no longer are.
bool ledger_draw(load *l, const client *c, slot_kind kind, uint32_t *slot) {
    return draw(l, c, kind, slot) ||
           (physd_update(c->port.c) == PHYSD_OK && draw(l, c, kind, slot));
}

// Drops the claims to what has gone. `taken` may be a frame ahead of the mirror, so one is judged
// only the next time.
static void make_room(load *l) {
    ledger *g = &l->ledger;
    size_t kept = 0;
    for (size_t i = 0; i < g->claim_count; i++) {
        claim each = g->claims[i];
        if (each.taken_at && each.taken_at < l->last_serial &&
            !client_has(l->observer, each.kind, each.id))
            continue;
        if (!each.taken_at && !is_under_way(each.add))
            each.taken_at = l->last_serial + 1;
        g->claims[kept++] = each;
    }
    g->claim_count = kept;
    g->claim_room = 2 * kept + 1024;
    g->claims = needed(reallocarray(g->claims, g->claim_room, sizeof *g->claims));
}

void ledger_note(load *l, client *c, slot_kind kind, uint32_t slot) {
    ledger *g = &l->ledger;
    if (g->claim_count == g->claim_room)
        make_room(l);
    const order_mark add = g->last_adds[kind][slot] = (order_mark){c, c->given};
    g->claims[g->claim_count++] = (claim){add, client_last_added(c->port.c, kind, slot), kind, 0};
}

// ---- Other orders -------------------------------------------------------------------------------

// For add_road and remove_road, the op remove_road, if it takes a plain number. Else 0.
static op_code removal_for(const char *op, const char *noun) {
    const char *after_verb = strchr(op, '_');
    if (!after_verb || !same_name(after_verb + 1, noun) || same_name(noun, "law") ||
        (strncmp(op, "add_", strlen("add_")) != 0 &&
         strncmp(op, "remove_", strlen("remove_")) != 0))
        return 0;
    for (op_code code = 0; code < OP_END; code++) {
        const op_info *info = op_describe(code);
        if (info && strncmp(info->schema.name, "remove_", strlen("remove_")) == 0 &&
            same_name(info->schema.name + strlen("remove_"), noun))
            return info->schema.fields[0].kind == FIELD_U32 ? code : 0;
    }
    return 0;
}

void ledger_note_order(load *l, const client *c, const char *op, const cJSON *subject) {
    ledger *g = &l->ledger;
    g->set_gravity |= strcmp(op, "set_gravity") == 0;
    g->set_manual |= strcmp(op, "set_manual_stepping") == 0;
    g->added_laws |= strcmp(op, "add_law") == 0 || strcmp(op, "add_road") == 0;
    double slot = 0;
    const bool has_slot = subject && json_number(subject, &slot);
    const op_code removal =
        has_slot && !l->results.own_daemon ? removal_for(op, subject->string) : 0;
    if (!removal)
        return;
    if ((g->deed_count & (g->deed_count + 1)) == 0)
        g->deeds = needed(reallocarray(g->deeds, 2 * (size_t)g->deed_count + 1, sizeof(deed)));
    g->deeds[g->deed_count] =
        (deed){{c, c->given}, removal, (uint32_t)slot, g->deed_count, .adds = op[0] == 'a'};
    g->deed_count++;
}

void ledger_note_refusal(load *l, const client *c, uint64_t order_number) {
    for (uint32_t i = l->ledger.deed_count; i-- > 0;) {
        deed *d = &l->ledger.deeds[i];
        if (d->order.by == c && d->order.number <= order_number) {
            d->refused |= d->order.number == order_number;
            return;
        }
    }
}

// ---- Undoing ------------------------------------------------------------------------------------

// Later ops first, so that agents go before their roads; and of one thing, the latest deed first.
static int by_thing(const void *left, const void *right) {
    const deed *a = left, *b = right;
    if (a->removal != b->removal)
        return a->removal < b->removal ? 1 : -1;
    if (a->number != b->number)
        return a->number < b->number ? 1 : -1;
    return a->sequence < b->sequence ? 1 : -1;
}

static void remove_numbered(physd_connection *c, const ledger *g, bool fields) {
    const deed *last = NULL;
    for (uint32_t i = 0; i < g->deed_count; i++) {
        const deed *d = &g->deeds[i];
        if (d->refused || (last && last->removal == d->removal && last->number == d->number))
            continue;
        last = d;
        if (!d->adds || (d->removal == OP_REMOVE_FIELD) != fields)
            continue;
        order o;
        order_init(&o, d->removal);
        memcpy((char *)&o + op_describe(d->removal)->schema.fields[0].offset, &d->number,
               sizeof d->number);
        client_submit(c, &o);
    }
}

// Laws have no ids, so those past the number that there was are taken for the script's.
static void remove_laws(physd_connection *c, const ledger *g) {
    uint32_t count = 0;
    physd_laws(c, NULL, 0, sizeof(physd_law_info), &count);
    while (g->added_laws && count > g->laws_before)
        physd_remove_law(c, --count);
}

static void remove_if_there(physd_connection *c, slot_kind kind, any_id id) {
    if (!client_has(c, kind, id))
        return;
    if (kind == SLOT_BODY)
        physd_remove(c, (physd_body_id){id.slot, id.generation});
    else if (kind == SLOT_SHAPE)
        physd_remove_shape(c, (physd_shape_id){id.slot, id.generation});
    else if (kind == SLOT_JOINT)
        physd_remove_joint(c, (physd_joint_id){id.slot, id.generation});
}

// A daemon that has already outlasted the script's patience is not waited for as long again.
static uint32_t undo_timeout_ms(const load *l) {
    return l->results.ending.status == PHYSD_TIMEOUT
               ? PATIENCE_MS
               : (uint32_t)max_u64(PATIENCE_MS, l->patience_ns / NS_PER_MS);
}

static physd_status undo_with(load *l, physd_connection *c) {
    const ledger *g = &l->ledger;
    if (g->deed_count)
        qsort(g->deeds, g->deed_count, sizeof *g->deeds, by_thing);
    remove_numbered(c, g, false);
    remove_laws(c, g);
    for (size_t i = g->claim_count; i-- > 0;) // so joints go before their bodies
        remove_if_there(c, g->claims[i].kind, g->claims[i].id);
    remove_numbered(c, g, true); // a field stays while a law or a shape uses it
    if (g->set_gravity)
        TRY(physd_set_gravity(c, l->results.world.gravity));
    if (g->set_manual)
        TRY(physd_set_manual_stepping(c, l->results.world.manual));
    return physd_sync(c, undo_timeout_ms(l));
}

// The clients go first, so that no add of theirs can come after the removals.
physd_status ledger_undo(load *l, physd_error *error) {
    const uint64_t end_ns = clock_now_ns() + undo_timeout_ms(l) * NS_PER_MS;
    for (uint32_t i = 0; i < l->results.clients; i++) {
        client *each = l->clients[i];
        if (each->port.group.open)
            physd_cancel_group(each->port.c);
        physd_sync(each->port.c,
                   (uint32_t)((end_ns - min_u64(end_ns, clock_now_ns())) / NS_PER_MS));
        client_count_refusals(l, each);
        physd_close(each->port.c, 0, NULL);
        each->port.c = NULL;
    }
    physd_options options = l->call->options;
    options.name = l->results.world_name;
    physd_connection *c = NULL;
    physd_status status = physd_connect(&options, &c, error);
    if (status == PHYSD_OK)
        status = explained(c, undo_with(l, c), error);
    physd_close(c, 0, NULL);
    return status == PHYSD_OK ? status
                              : error_prefix(error, "what the script added is still there: ");
}
