// A state may come from any file, so nothing in it is believed.
#include "server/laws/traffic/state/state.h"

#include "server/laws/traffic/claims.h"
#include "server/laws/traffic/feeder.h"
#include "server/laws/traffic/hash.h"
#include "server/laws/traffic/orders.h"
#include "server/laws/traffic/path.h"
#include "server/laws/traffic/placement.h"
#include "server/laws/traffic/rows.h"
#include "server/laws/traffic/zones/zones.h"

#define GET(in, object) physd_get(in, &(object), sizeof(object))

physd_state_verdict state_check_seal(const physd_reader *in, size_t *expected) {
    physd_reader own = *in;
    state_head head;
    uint64_t checksum;
    GET(&own, head);
    const size_t least = sizeof head + sizeof checksum;
    *expected = head.size > least ? head.size : least;
    if (in->size != *expected)
        return PHYSD_STATE_WRONG_LENGTH;
    own.at = in->size - sizeof checksum;
    GET(&own, checksum);
    const bool sealed = head.version == STATE_VERSION && in->size % sizeof(uint32_t) == 0 &&
                        checksum == digest(0, in->bytes, in->size - sizeof checksum);
    return sealed ? PHYSD_STATE_OK : PHYSD_STATE_INVALID_VALUE;
}

static void wipe(void *array, size_t count, size_t size) {
    memset(array, 0, count * size);
}

static void clear(traffic *t) {
    const uint32_t agents = t->tables[ROWS_AGENTS]->count, rows = t->tables[ROWS_SEATS]->count;
    const uint32_t used = agents > rows ? agents : rows;
    wipe(t->states, used, sizeof *t->states);
    wipe(t->horizons, used, sizeof *t->horizons);
    wipe(t->drivers, used, sizeof *t->drivers);
    wipe(t->present, blocks_for(used), sizeof *t->present);
    wipe(t->worklists, blocks_for(used), sizeof *t->worklists);
    wipe(t->segments, (size_t)t->segments_end + 1, sizeof *t->segments);
    wipe(t->roads, t->tables[ROWS_ROADS]->count, sizeof *t->roads);
    wipe(t->links, t->tables[ROWS_LINKS]->count, sizeof *t->links);
    wipe(t->zones, t->tables[ROWS_ZONES]->count, sizeof *t->zones);
    wipe(t->counts, TRAFFIC_SUBJECTS, sizeof *t->counts);
    for (traffic_table i = 0; i < TRAFFIC_TABLES; i++) {
        physd_table *table = t->tables[i];
        wipe(rows_to_write(t, i, 0, table->count), table->count, table->stride);
        table->count = 0;
    }
    for (store s = 0; s < STORES; s++)
        pool_clear(&t->pools[s]);
    t->hash = t->network_hash = 0;
    t->motion = (motion_sums){0};
    t->segments_end = t->spare_segment = t->dirty.count = t->fading.count = 0;
}

// Copies them to where they are aligned. NULL if there are too many.
static const void *get_items(traffic *t, physd_reader *in, traffic_subject subject,
                             uint32_t count) {
    if (count > PHYSD_MAX_ROAD_POINTS)
        return NULL;
    physd_get(in, t->new_items, count * traffic_item_size(subject));
    return t->new_items;
}

static bool get_order(traffic *t, physd_reader *in) {
    traffic_order o;
    GET(in, o);
    if (o.subject >= TRAFFIC_AGENT || o.verb != TRAFFIC_ADD)
        return false;
    const void *items = get_items(t, in, o.subject, o.count);
    if (!items || traffic_serve(t, &o, items) != PHYSD_OK)
        return false;
    saved_fade fade = {0};
    if (o.subject == TRAFFIC_ZONE)
        GET(in, fade);
    if (fade.ticks) {
        zone_withdraw(t, o.number);
        zone_begin_fade(t, o.number, fade.start, fade.ticks);
    }
    return true;
}

// 0 if there is none.
static uint32_t track_of(const traffic *t, saved_way way) {
    if (way.subject > TRAFFIC_LINK || way.number >= t->capacities[way.subject])
        return 0;
    if (way.subject == TRAFFIC_LINK)
        return t->links[way.number].is.present ? t->links[way.number].track : 0;
    const road *r = &t->roads[way.number];
    return r->is.present && way.lane < r->def.lanes ? r->first_track + way.lane : 0;
}

static bool follow_on(const traffic *t, const track *a, const track *b) {
    if (a->on_link == b->on_link)
        return false;
    const link_record *link = &t->links[a->on_link ? a->way : b->way].def;
    return a->on_link ? link->to == b->way && link->to_lane == b->lane : link->from == a->way;
}

// Until it is put in its list, a segment is its own `ahead`.
static bool get_path(traffic *t, physd_reader *in, const saved_agent *saved) {
    const track *previous = NULL;
    for (uint32_t i = 0; i < saved->segments; i++) {
        saved_way way;
        GET(in, way);
        const uint32_t track_id = track_of(t, way);
        if (!track_id || (previous && !follow_on(t, previous, &t->tracks[track_id])))
            return false;
        const uint32_t id = path_extend(t, saved->number, track_id, saved->origin);
        t->segments[id].ahead = id;
        previous = &t->tracks[track_id];
    }
    return previous && !previous->on_link && span(saved->origin, saved->step_start) >= 0 &&
           saved->odometer - saved->step_start <= to_units(128. * (double)t->dt) &&
           span(saved->odometer, t->segments[t->drivers[saved->number].last].end) >= 0;
}

static bool claim_is_sound(const traffic *t, const saved_claim *c) {
    if (c->zone >= t->capacities[TRAFFIC_ZONE] || span(c->origin, c->end) < 2 ||
        c->flags >= 2 * CLAIM_FADED)
        return false;
    const zone *z = &t->zones[c->zone];
    if (c->flags & CLAIM_GHOST)
        return !(c->flags & CLAIM_QUEUED) &&
               (c->flags & CLAIM_FADED || (z->fade_ticks && c->cell < z->cells.count));
    const bool exclusive = c->flags & CLAIM_EXCLUSIVE;
    return z->is.present && !(c->flags & CLAIM_FADED) && exclusive == zone_is_exclusive(z) &&
           (c->flags & CLAIM_QUEUED ? exclusive
                                    : c->cell < z->cells.count && !(z->occupancy >> c->cell & 1));
}

static bool is_listed_claim(const segment *c) {
    return c->flags & CLAIM_QUEUED || (c->flags & (CLAIM_GHOST | CLAIM_FADED)) == CLAIM_GHOST;
}

static bool get_claims(traffic *t, physd_reader *in, const saved_agent *saved, uint64_t *unlisted) {
    uint32_t *place = &t->drivers[saved->number].claims, exclusive = 0;
    for (uint32_t i = 0; i < saved->claims; i++) {
        saved_claim c;
        GET(in, c);
        exclusive += (c.flags & (CLAIM_EXCLUSIVE | CLAIM_GHOST)) == CLAIM_EXCLUSIVE;
        if (!claim_is_sound(t, &c) || exclusive > EXCLUSIVE_CLAIMS)
            return false;
        const uint32_t id = *place = segment_add(t, saved->number, c.origin, c.end - c.origin);
        segment *claim = &t->segments[id];
        place = &claim->next;
        claim->zone = c.zone;
        claim->flags = (uint8_t)c.flags;
        claim->cell = (uint8_t)c.cell;
        claim->ahead = is_listed_claim(claim) ? id : 0;
        *unlisted += is_listed_claim(claim);
        if (!(c.flags & (CLAIM_QUEUED | CLAIM_GHOST)))
            claim_put_in_cell(t, id, c.cell);
    }
    rows_show_seats(t, saved->number);
    return true;
}

static void resume(traffic *t, const saved_agent *saved) {
    const uint32_t agent = saved->number;
    agent_state *m = &t->states[agent];
    t->drivers[agent].next_road = saved->next_road;
    feeder_choose_link(t, agent);
    feeder_find_obstacle(t, agent);
    m->flags |= saved->flags & AGENT_SAVED;
    t->horizons[agent].rest_until = saved->rest_until;
    physd_agent_row *row = ROW_TO_WRITE(t, ROWS_AGENTS, physd_agent_row, agent);
    rows_locate(t, agent, saved->step_start);
    row->speed = saved->step_speeds[0];
    row->next_speed = saved->step_speeds[1];
    row->shift = saved->shift;
    row->shift_left = saved->shift_left;
}

static bool get_agent(traffic *t, physd_reader *in, uint64_t *unlisted) {
    saved_agent saved;
    GET(in, saved);
    const void *route = get_items(t, in, TRAFFIC_AGENT, saved.route_count);
    if (!route || saved.number >= t->capacities[TRAFFIC_AGENT] ||
        agent_is_present(t, saved.number) || agent_check(t, &saved.def) != PHYSD_OK ||
        saved.next_road > saved.route_count ||
        (uint64_t)saved.segments + saved.claims > RING_SEGMENTS ||
        check_room(t, STORE_ROUTES, saved.route_count) != PHYSD_OK)
        return false;
    pool_forget_promises(&t->pools[STORE_ROUTES]);
    agent_create(t, saved.number, &saved.def, route, saved.route_count);
    placement_set_motion(t, saved.number, saved.odometer, saved.speed);
    *unlisted += saved.segments;
    if (!get_path(t, in, &saved) || !get_claims(t, in, &saved, unlisted))
        return false;
    resume(t, &saved);
    return true;
}

// The member's segment on a track or claim on a zone, if it is in no list yet; or 0.
static uint32_t find_member(const traffic *t, saved_member member, bool claims, uint32_t way) {
    if (member.agent >= t->capacities[TRAFFIC_AGENT])
        return 0;
    const driver *d = &t->drivers[member.agent];
    FOR_EACH_SEGMENT (id, t, claims ? d->claims : d->path) {
        const segment *s = &t->segments[id];
        if (s->ahead == id && s->track == way && s->origin == member.origin)
            return id;
    }
    return 0;
}

static bool get_list(traffic *t, physd_reader *in, uint64_t *unlisted) {
    saved_way way;
    uint32_t count;
    GET(in, way);
    GET(in, count);
    const bool claims = way.subject == TRAFFIC_ZONE;
    const uint32_t index = claims ? way.number : track_of(t, way);
    for (; count; count--, --*unlisted) {
        saved_member member;
        GET(in, member);
        const uint32_t id = find_member(t, member, claims, index);
        if (!id)
            return false;
        segment_list *l = claims ? &t->zones[index].queue : &t->tracks[index].segments;
        if (t->segments[id].flags & CLAIM_QUEUED)
            claim_enqueue(t, id, l->tail);
        else
            list_insert(t, l, id, l->tail);
    }
    return true;
}

bool state_read(traffic *t, physd_reader *in) {
    clear(t);
    state_head head;
    GET(in, head);
    t->tick = head.tick;
    uint64_t unlisted = 0;
    bool sound = true;
    for (uint32_t i = 0; sound && i < head.orders; i++)
        sound = get_order(t, in);
    for (uint32_t i = 0; sound && i < head.agents; i++)
        sound = get_agent(t, in, &unlisted);
    for (uint32_t i = 0; sound && i < head.lists; i++)
        sound = get_list(t, in, &unlisted) && in->at < in->size;
    in->at += sizeof(uint64_t);
    if (!sound || unlisted || in->at != in->size)
        return false;
    claims_grant(t);
    rows_show_clock(t);
    return true;
}
