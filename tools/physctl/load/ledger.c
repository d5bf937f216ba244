// Hands out free slots to the script's clients, and remembers what they added.
#include "tools/physctl/load/load.h"

#include "client/physd_traffic.h"
#include "client/submit.h"
#include "proto/capacity.h"
#include "proto/error.h"
#include "proto/limit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

void ledger_open(load *l) {
    // The golden ratio spreads the starting points of generators that share a world.
    const double apart = fmod(0.618 * (double)(client_id(l->observer) - 1), 1);
    ledger *g = &l->ledger;
    g->capacity[SLOT_BODY] = l->results.world.max_bodies;
    g->capacity[SLOT_SHAPE] = l->results.world.max_shapes;
    g->capacity[SLOT_JOINT] = l->results.world.max_joints;
    g->capacity[SLOT_VEHICLE] = vehicle_capacity(l->results.world.max_bodies);
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        g->last_adds[kind] = needed(calloc(g->capacity[kind] + 1, sizeof(order_mark)));
        g->next[kind] = g->capacity[kind] - (uint32_t)(apart * g->capacity[kind] / 2);
    }
}

void ledger_free(ledger *g) {
    for (slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        free(g->last_adds[kind]);
    free(g->claims);
    free(g->numbered_ops);
    free(g->law_hashes);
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

// A law has no id, and a game may add one just like the script's. So the settings end with a mark
// that JSON ignores: the time of the launch, in binary, as spaces and tabs.
void ledger_mark_law(load *l, add_law_order *o, arena *memory) {
    enum { MARK_BITS = 64 };
    const char *settings = o->settings ? o->settings : "{}";
    const size_t size = strlen(settings) + MARK_BITS;
    char *text = needed(arena_take(memory, size + 1, 1, &(physd_error){0}));
    char *mark = stpcpy(text, settings);
    for (uint32_t bit = 0; bit < MARK_BITS; bit++)
        mark[bit] = l->launched_ns >> bit & 1 ? '\t' : ' ';
    text[size] = 0;
    o->settings = text;

    ledger *g = &l->ledger;
    g->law_hashes = needed(reallocarray(g->law_hashes, g->law_count + 1, sizeof *g->law_hashes));
    g->law_hashes[g->law_count++] = XXH32(text, size, 0);
}

// The op that removes what this one adds or removes, if that has a plain number. Else 0.
static op_code removal_for(op_code op) {
    static const op_code pairs[][2] = {
        {OP_ADD_FIELD, OP_REMOVE_FIELD}, {OP_ADD_ROAD, OP_REMOVE_ROAD},
        {OP_ADD_LINK, OP_REMOVE_LINK},   {OP_ADD_ZONE, OP_REMOVE_ZONE},
        {OP_ADD_AGENT, OP_REMOVE_AGENT},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (op == pairs[i][0] || op == pairs[i][1])
            return pairs[i][1];
    return 0;
}

// The number is the first field of each of those ops.
static size_t number_offset(op_code op) {
    return op_describe(op)->schema.fields[0].offset;
}

static void note_numbered_op(ledger *g, const client *c, const order *o, op_code removal) {
    if ((g->numbered_op_count & (g->numbered_op_count + 1)) == 0)
        g->numbered_ops = needed(reallocarray(g->numbered_ops, 2 * (size_t)g->numbered_op_count + 1,
                                              sizeof(numbered_op)));
    const uint64_t number = physd_last_order(c->port.c);
    const bool grouped = c->port.group.open;
    numbered_op *d = &g->numbered_ops[g->numbered_op_count];
    *d = (numbered_op){.by = c,
                       .first = grouped ? c->port.group.first : number,
                       .last = grouped ? 0 : number,
                       .tick = grouped ? c->group_tick : 0,
                       .removal = removal,
                       .sequence = g->numbered_op_count++,
                       .adds = o->op != removal};
    memcpy(&d->number, (const char *)o + number_offset(o->op), sizeof d->number);
}

// The client's latest op before `d`, or NULL.
static numbered_op *numbered_op_before(const ledger *g, const client *c, numbered_op *d) {
    while (d != g->numbered_ops)
        if ((--d)->by == c)
            return d;
    return NULL;
}

static numbered_op *latest_numbered_op(const ledger *g, const client *c) {
    return g->numbered_ops ? numbered_op_before(g, c, g->numbered_ops + g->numbered_op_count)
                           : NULL;
}

static void note_group_ended(const ledger *g, const client *c) {
    for (numbered_op *d = latest_numbered_op(g, c); d && d->first == c->port.group.first;
         d = numbered_op_before(g, c, d))
        d->last = physd_last_order(c->port.c);
}

// What the world has at present for the setting that `op` changes, as the order that would set it.
static order present_setting(physd_connection *c, op_code op) {
    physd_world_info world;
    physd_world(c, &world, sizeof world);
    return op == OP_SET_GRAVITY ? (order){.set_gravity = {op, world.gravity}}
                                : (order){.set_manual_stepping = {op, world.manual}};
}

static bool sets_the_same(const order *a, const order *b) {
    const field *f = op_describe(a->op)->schema.fields;
    return memcmp(field_in(f, a), field_in(f, b), field_value_size(f)) == 0;
}

static void note_override(const load *l, override *setting, const order *o) {
    if (!setting->given)
        *setting = (override){.given = true, .undo = present_setting(l->observer, o->op)};
    setting->latest = *o;
}

void ledger_note_order(load *l, const client *c, const order *o) {
    if (l->results.own_daemon)
        return;
    ledger *g = &l->ledger;
    if (o->op == OP_ADD_ROAD)
        g->brought_traffic |=
            physd_find_law(l->observer, PHYSD_TRAFFIC_KIND, &(uint32_t){0}) != PHYSD_OK;
    if (o->op == OP_SET_GRAVITY)
        note_override(l, &g->gravity, o);
    else if (o->op == OP_SET_MANUAL_STEPPING)
        note_override(l, &g->stepping, o);
    else if (o->op == OP_END_GROUP && !o->end_group.cancel)
        note_group_ended(g, c);
    else if (removal_for(o->op))
        note_numbered_op(g, c, o, removal_for(o->op));
}

// A group gets one refusal for all its orders. One that was only late has been applied.
void ledger_note_refusal(load *l, const client *c, const physd_error *refusal) {
    if (refusal->status == PHYSD_LATE)
        return;
    const ledger *g = &l->ledger;
    for (numbered_op *d = latest_numbered_op(g, c); d && (!d->last || d->last >= refusal->order);
         d = numbered_op_before(g, c, d))
        d->refused |= d->first <= refusal->order;
}

// ---- Undoing ------------------------------------------------------------------------------------

// Later ops first, so that agents go before their roads; and of one thing, the latest op first.
static int by_thing(const void *left, const void *right) {
    const numbered_op *a = left, *b = right;
    if (a->removal != b->removal)
        return a->removal < b->removal ? 1 : -1;
    if (a->number != b->number)
        return a->number < b->number ? 1 : -1;
    return a->sequence < b->sequence ? 1 : -1;
}

static void remove_numbered(physd_connection *c, const ledger *g, bool fields) {
    physd_frame_info frame;
    physd_frame(c, &frame, sizeof frame);
    const numbered_op *last = NULL;
    for (uint32_t i = 0; i < g->numbered_op_count; i++) {
        const numbered_op *d = &g->numbered_ops[i];
        const bool applied = d->last && !d->refused && d->tick <= frame.tick;
        if (!applied || (last && last->removal == d->removal && last->number == d->number))
            continue;
        last = d;
        if (!d->adds || (d->removal == OP_REMOVE_FIELD) != fields)
            continue;
        order o;
        order_init(&o, d->removal);
        memcpy((char *)&o + number_offset(d->removal), &d->number, sizeof d->number);
        client_submit(c, &o);
    }
}

static bool has_roads(physd_connection *c) {
    physd_traffic traffic;
    physd_traffic_tables(c, 1, &traffic, sizeof traffic);
    for (uint32_t road = 0; road < traffic.road_rows; road++)
        if (traffic.roads[road].arc_count)
            return true;
    return false;
}

static bool is_marked(const ledger *g, uint32_t settings_hash) {
    for (uint32_t i = 0; i < g->law_count; i++)
        if (g->law_hashes[i] == settings_hash)
            return true;
    return false;
}

// From the last down, since removing one renumbers those after it. The traffic law stays for as
// long as it holds someone else's roads.
static void remove_laws(physd_connection *c, const ledger *g) {
    physd_law_info laws[LIMIT_LAWS];
    uint32_t count = 0;
    physd_laws(c, laws, LIMIT_LAWS, sizeof *laws, &count);
    for (uint32_t law = count; law-- > 0;) {
        const bool marked = is_marked(g, client_law_settings_hash(c, law));
        if (laws[law].kind == PHYSD_TRAFFIC_KIND ? (marked || g->brought_traffic) && !has_roads(c)
                                                 : marked)
            physd_remove_law(c, law);
    }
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
    else if (kind == SLOT_VEHICLE)
        physd_remove_vehicle(c, (physd_vehicle_id){id.slot, id.generation});
}

// Unless someone else has changed the setting since.
static physd_status put_back(physd_connection *c, override setting) {
    if (!setting.given)
        return PHYSD_OK;
    const order present = present_setting(c, setting.latest.op);
    return sets_the_same(&present, &setting.latest) ? client_submit(c, &setting.undo) : PHYSD_OK;
}

// A daemon that has already outlasted the script's patience is not waited for as long again.
static uint32_t undo_timeout_ms(const load *l) {
    return l->results.ending.status == PHYSD_TIMEOUT
               ? PATIENCE_MS
               : (uint32_t)max_u64(PATIENCE_MS, l->patience_ns / NS_PER_MS);
}

static physd_status undo_with(load *l, physd_connection *c) {
    const ledger *g = &l->ledger;
    if (g->numbered_op_count)
        qsort(g->numbered_ops, g->numbered_op_count, sizeof *g->numbered_ops, by_thing);
    remove_numbered(c, g, false);
    TRY(physd_sync(c, undo_timeout_ms(l))); // to see which roads are left
    remove_laws(c, g);
    for (size_t i = g->claim_count; i-- > 0;) // so joints go before their bodies
        remove_if_there(c, g->claims[i].kind, g->claims[i].id);
    remove_numbered(c, g, true); // a field stays while a law or a shape uses it
    TRY(put_back(c, g->gravity));
    TRY(put_back(c, g->stepping));
    return physd_sync(c, undo_timeout_ms(l));
}

// The clients go first, so that no add of theirs can come after the removals.
physd_status ledger_undo(load *l, physd_error *error) {
    const uint64_t end_ns = clock_now_ns() + undo_timeout_ms(l) * NS_PER_MS;
    for (uint32_t i = 0; i < l->results.clients; i++) {
        client *each = l->clients[i];
        if (each->port.group.open)
            physd_cancel_group(each->port.c);
        physd_update(each->port.c);
        client_unload_scenes(each->port.c);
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
