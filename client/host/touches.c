// An engine says what touches now. Comparing that with the tick before gives the events.
#include "client/host/host.h"

#include "client/results.h"

// ---- The index ----------------------------------------------------------------------------------

static const touch_row *row_at(const host *h, uint32_t index) {
    return staging_row(&h->staging, TABLE_TOUCH, index);
}

static hash_key key_of(uint32_t a, uint32_t b) {
    return (hash_key){(uint64_t)a << 32 | b, 0};
}

// The index of the pair's touch, which may be a new one. Returns false if there is no room.
static bool find_or_add(host *h, hash_key key, uint32_t *index) {
    touch_index *t = &h->touches;
    frame_summary *summary = &h->staging.summary;
    const hash_entry *known = hash_find(&t->by_slots, key);
    *index = known ? known->number : t->free ? t->free - 1 : t->used;
    if (known)
        return true;
    const bool is_full = *index == summary->max_contacts;
    if (is_full || !hash_add(&t->by_slots, (hash_entry){key, {*index}})) {
        summary->shortage_tick = summary->tick;
        error_set(&summary->shortage, is_full ? PHYSD_CAPACITY : PHYSD_NO_MEMORY,
                  "more than %u pairs of bodies touch, so some go unreported; %s", t->used,
                  is_full ? "raise max_contacts" : "there is no memory for them");
        return false;
    }
    t->used += !t->free;
    t->free = t->all[*index].next_free;
    t->all[*index] = (host_touch){0};
    summary->contacts++;
    return true;
}

static void raise_about(host *h, physd_event_kind kind, const touch_row *row) {
    host_raise(h, (physd_event){kind, .a = row->a, .b = row->b, row->point, row->normal,
                                row->impulse, .sensor = row->sensor});
}

static void end(host *h, uint32_t index) {
    touch_index *t = &h->touches;
    touch_row *row = staging_edit(&h->staging, TABLE_TOUCH, index);
    host_raise(h,
               (physd_event){PHYSD_EVENT_END, .a = row->a, .b = row->b, .sensor = row->sensor,
                             .user_a = t->all[index].users[0], .user_b = t->all[index].users[1]});
    hash_remove(&t->by_slots, hash_find(&t->by_slots, key_of(row->a.slot, row->b.slot)));
    t->all[index] = (host_touch){.next_free = t->free};
    t->free = index + 1;
    *row = (touch_row){0};
    h->staging.summary.contacts--;
}

// ---- Reports ------------------------------------------------------------------------------------

static bool is_sensor(const host *h, uint32_t slot) {
    return ((const body_row *)staging_row(&h->staging, TABLE_BODY, slot))->sensor;
}

// A sensor comes first, and otherwise the lower slot.
static physd_host_touch in_order(const host *h, physd_host_touch t) {
    if (is_sensor(h, t.a) == is_sensor(h, t.b) ? t.a < t.b : is_sensor(h, t.a))
        return t;
    const physd_vec3 n = t.normal;
    return (physd_host_touch){t.b, t.a, t.point, {0 - n.x, 0 - n.y, 0 - n.z}, t.impulse};
}

void physd_report_touch(physd_report *report, const physd_host_touch *touch, size_t size) {
    host *h = report->host;
    if (report->kind != REPORT_TOUCHES || touch->a == touch->b || !host_has_body(h, touch->a) ||
        !host_has_body(h, touch->b))
        return;
    physd_host_touch t;
    put_result(&t, sizeof t, touch, size);
    h->bytes_copied += size;
    t = in_order(h, t);
    uint32_t index;
    if (!find_or_add(h, key_of(t.a, t.b), &index))
        return;
    host_touch *known = &h->touches.all[index];
    touch_row *row = staging_edit(&h->staging, TABLE_TOUCH, index);
    if (known->tick != host_tick(h)) {
        known->tick = host_tick(h);
        known->points = 0;
        *row = (touch_row){host_body_id(h, t.a), host_body_id(h, t.b), .normal = t.normal,
                           .sensor = is_sensor(h, t.a)};
    }
    const double share = 1.0 / ++known->points;
    row->point.x += (t.point.x - row->point.x) * share;
    row->point.y += (t.point.y - row->point.y) * share;
    row->point.z += (t.point.z - row->point.z) * share;
    row->impulse += t.impulse;
}

// ---- Events -------------------------------------------------------------------------------------

void host_end_orphans(host *h) {
    for (uint32_t i = 0; h->touches.orphaned && i < h->touches.used; i++) {
        const touch_row *row = row_at(h, i);
        if (row->a.generation && !(registry_has(&h->registry, SLOT_BODY, ANY_ID(row->a)) &&
                                   registry_has(&h->registry, SLOT_BODY, ANY_ID(row->b))))
            end(h, i);
    }
    h->touches.orphaned = false;
}

static bool is_at_rest(const host *h, uint32_t slot) {
    const motion_row *motion = staging_row(&h->staging, TABLE_MOTION, slot);
    return h->bodies[slot].disturbed != host_tick(h) &&
           (motion->flags & MOTION_ASLEEP ||
            h->registry.slots[SLOT_BODY][slot].type == PHYSD_BODY_STATIC);
}

static bool is_hit_hard(const host *h, uint32_t slot, float impulse) {
    return h->bodies[slot].impact_threshold > 0 && impulse > h->bodies[slot].impact_threshold;
}

void host_read_touches(host *h) {
    if (!h->table.list_touches)
        return;
    h->table.list_touches(h->table.engine, &(physd_report){.host = h, .kind = REPORT_TOUCHES});
    for (uint32_t i = 0; i < h->touches.used; i++) {
        host_touch *known = &h->touches.all[i];
        const touch_row *row = row_at(h, i);
        if (!row->a.generation)
            continue;
        if (registry_has(&h->registry, SLOT_BODY, ANY_ID(row->a)) &&
            registry_has(&h->registry, SLOT_BODY, ANY_ID(row->b))) {
            known->users[0] = host_user(h, row->a);
            known->users[1] = host_user(h, row->b);
        }
        if (known->tick != host_tick(h)) {
            if (!is_at_rest(h, row->a.slot) || !is_at_rest(h, row->b.slot))
                end(h, i);
        } else if (!known->begun) {
            known->begun = true;
            raise_about(h, PHYSD_EVENT_BEGIN, row);
            if (is_hit_hard(h, row->a.slot, row->impulse) ||
                is_hit_hard(h, row->b.slot, row->impulse))
                raise_about(h, PHYSD_EVENT_IMPACT, row);
        }
    }
}
