// What a body touches.
#include "client/connection.h"

#include "client/results.h"

#define GROUND_COSINE 0.642788f // of 50 degrees, the steepest slope that counts as ground

// As the body in whose list the edge is sees it.
static physd_contact contact_of(const mirror *m, uint32_t edge) {
    const touch_row *row = mirror_row(m, TABLE_TOUCH, edge_touch(edge));
    const bool is_a = edge % 2 == 1;
    const physd_vec3 n = row->normal;
    return (physd_contact){
        .other = is_a ? row->b : row->a,
        .point = row->point,
        .normal = is_a ? (physd_vec3){0 - n.x, 0 - n.y, 0 - n.z} : n, // never a negative zero
        .impulse = row->impulse,
        .sensor = row->sensor,
        .part = is_a ? row->part_a : row->part_b,
        .other_part = is_a ? row->part_b : row->part_a,
    };
}

// Lists a body's edges in `sort_keys`, each below the other body's slot.
static physd_status list_edges(physd_connection *c, physd_body_id body, uint32_t *count) {
    *count = 0;
    TRY(host_offers(c->place.host, HOST_TOUCHES, &c->error));
    TRY(connection_find(c, SLOT_BODY, &ANY_ID(body)));
    if (pending_decides(&c->pending, SLOT_BODY, body.slot)) // any edges are its predecessor's
        return PHYSD_OK;
    const mirror *m = &c->mirror;
    for (uint32_t edge = m->bodies[body.slot].first_edge; edge; edge = m->edges[edge].next) {
        const physd_body_id other = contact_of(m, edge).other;
        if (physd_has_body(c, other))
            c->sort_keys[(*count)++] = (uint64_t)other.slot << 32 | edge;
    }
    return PHYSD_OK;
}

static void sift_down(uint64_t *heap, size_t count, size_t at) {
    const uint64_t key = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = key;
}

// A heapsort, because qsort may allocate.
static void sort_keys(uint64_t *keys, size_t count) {
    for (size_t at = count / 2; at-- > 0;)
        sift_down(keys, count, at);
    while (count > 1) {
        const uint64_t largest = keys[0];
        keys[0] = keys[--count];
        keys[count] = largest;
        sift_down(keys, count, 0);
    }
}

physd_status physd_contacts(physd_connection *c, physd_body_id body, physd_contact *contacts,
                            uint32_t capacity, size_t stride, uint32_t *count) {
    TRY(list_edges(c, body, count));
    sort_keys(c->sort_keys, *count);
    results out = results_in(contacts, capacity, stride);
    for (uint32_t i = 0; i < *count; i++) {
        const physd_contact contact = contact_of(&c->mirror, (uint32_t)c->sort_keys[i]);
        results_add(&out, &contact, sizeof contact);
    }
    return results_finish(&out, "contacts", count, &c->error);
}

physd_status physd_all_contacts(physd_connection *c, physd_touch *touches, uint32_t capacity,
                                size_t stride, uint32_t *count) {
    const mirror *m = &c->mirror;
    TRY(host_offers(c->place.host, HOST_TOUCHES, &c->error));
    results out = results_in(touches, capacity, stride);
    for (uint32_t i = 0; i < m->touches_used; i++) {
        const touch_row *row = mirror_row(m, TABLE_TOUCH, i);
        if (!row->a.generation || !physd_has_body(c, row->a) || !physd_has_body(c, row->b))
            continue;
        const physd_touch touch = {row->a,
                                   row->b,
                                   row->point,
                                   row->normal,
                                   row->impulse,
                                   .sensor = row->sensor,
                                   .part_a = row->part_a,
                                   .part_b = row->part_b};
        results_add(&out, &touch, sizeof touch);
    }
    return results_finish(&out, "contacts", count, &c->error);
}

static float dot(physd_vec3 a, physd_vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

physd_status physd_grounded(physd_connection *c, physd_body_id body, bool *grounded) {
    if (physd_has_character(c, body))
        return physd_character_grounded(c, body, grounded);
    uint32_t count;
    TRY(list_edges(c, body, &count));
    physd_vec3 down = c->mirror.summary.gravity;
    if (dot(down, down) == 0)
        down = (physd_vec3){0, -1, 0};
    const float enough = GROUND_COSINE * __builtin_sqrtf(dot(down, down));
    *grounded = false;
    for (uint32_t i = 0; i < count; i++) {
        const physd_contact contact = contact_of(&c->mirror, (uint32_t)c->sort_keys[i]);
        *grounded |= !contact.sensor && -dot(contact.normal, down) >= enough;
    }
    return PHYSD_OK;
}
