// Each order and tick is a node that points to the one before it, and a checkpoint is a pointer to
// a node. So a journal is a tree, and its timeline is the path from the newest node to the root.
#include "tools/physctl/diff/timeline.h"

#include "proto/base/hash_table.h"
#include "proto/error.h"
#include "server/runtime/unpack.h"

#include <string.h>

typedef struct stored_order {
    record_kind kind;
    size_t offset, size;
} stored_order;

typedef struct node {
    size_t link; // to the node before it, until the path is reversed; they are numbered from 1
    bool is_order;
    union {
        stored_order order;
        moment moment;
    };
} node;

typedef struct tree {
    timeline *timeline;
    buffer nodes, log, arena;
    size_t newest;
    hash_table marks; // the nodes of checkpoints, and of shapes that are being built
    uint64_t steps;
} tree;

enum { MARK_CHECKPOINT = 1, MARK_SHAPE };

static physd_status no_memory(physd_error *error) {
    return error_set(error, PHYSD_NO_MEMORY, "there is no memory to list the journal's orders");
}

static physd_status append(buffer *b, const void *bytes, size_t size, physd_error *error) {
    void *room = buffer_extend(b, size);
    if (!room)
        return no_memory(error);
    memcpy(room, bytes, size);
    return PHYSD_OK;
}

// ---- Growing the tree ---------------------------------------------------------------------------

static node *node_at(const tree *t, size_t number) {
    return (node *)(void *)t->nodes.bytes + (number - 1);
}

static physd_status add_node(tree *t, node n, physd_error *error) {
    n.link = t->newest;
    TRY(append(&t->nodes, &n, sizeof n, error));
    t->newest = t->nodes.size / sizeof n;
    return PHYSD_OK;
}

static physd_status add_moment(tree *t, moment m, physd_error *error) {
    return add_node(t, (node){.moment = m}, error);
}

static physd_status add_order(tree *t, stored_order o, physd_error *error) {
    return add_node(t, (node){.is_order = true, .order = o}, error);
}

static physd_status store(tree *t, const char *bytes, size_t size, stored_order *out,
                          physd_error *error) {
    *out = (stored_order){RECORD_ORDER, t->timeline->bytes.size, size};
    return append(&t->timeline->bytes, bytes, size, error);
}

static physd_status set_mark(tree *t, hash_key key, physd_error *error) {
    hash_entry *known = hash_find(&t->marks, key);
    if (known)
        known->bits = t->newest;
    return known || hash_add(&t->marks, (hash_entry){key, .bits = t->newest}) ? PHYSD_OK
                                                                              : no_memory(error);
}

// 0 for one that was set before the journal's first chapter.
static size_t find_mark(const tree *t, hash_key key) {
    const hash_entry *known = hash_find(&t->marks, key);
    return known ? known->bits : 0;
}

static physd_status follow_order(tree *t, log_record r, physd_error *error) {
    order o;
    TRY(order_unpack(r.bytes, r.size, &t->arena, &o, &(bool){0}, error));
    if (o.op == OP_CHECKPOINT)
        return set_mark(t, (hash_key){MARK_CHECKPOINT, o.checkpoint.checkpoint}, error);
    if (o.op == OP_REWIND)
        t->newest = find_mark(t, (hash_key){MARK_CHECKPOINT, o.rewind.checkpoint});
    if (o.op == OP_REWIND || o.op == OP_RELEASE_CHECKPOINT || !op_changes_world(op_describe(o.op)))
        return PHYSD_OK;
    stored_order stored;
    TRY(store(t, r.bytes, r.size, &stored, error));
    return add_order(t, stored, error);
}

// A shape that is built in the background counts where it was ordered, which does not depend on
// how long that took.
static physd_status follow_shape(tree *t, log_record r, physd_error *error) {
    uint64_t id;
    record_copy(&r, &id, sizeof id);
    if (r.kind == RECORD_SHAPE_CLAIMED) {
        TRY(add_order(t, (stored_order){0}, error));
        return set_mark(t, (hash_key){MARK_SHAPE, id}, error);
    }
    const size_t claim = find_mark(t, (hash_key){MARK_SHAPE, id});
    if (!claim || r.size <= sizeof id)
        return PHYSD_OK;
    return store(t, r.bytes + sizeof id, r.size - sizeof id, &node_at(t, claim)->order, error);
}

static physd_status follow(tree *t, log_record r, physd_error *error) {
    frame_note frame;
    switch (r.kind) {
    case RECORD_ORDER:
        return follow_order(t, r, error);
    case RECORD_GROUP:
        for (group_cursor group = group_cursor_open(r); group_take_order(&group, &r);)
            TRY(follow_order(t, r, error));
        return PHYSD_OK;
    case RECORD_SHAPE_CLAIMED:
    case RECORD_SHAPE_BUILT:
        return follow_shape(t, r, error);
    case RECORD_RESTORE:
        return add_order(t, (stored_order){.kind = RECORD_RESTORE}, error);
    case RECORD_FRAME:
        record_copy(&r, &frame, sizeof frame);
        if (!(frame.flags & FRAME_STEPPED))
            return PHYSD_OK;
        return add_moment(
            t, (moment){MOMENT_TICK, frame.tick, frame.hash, .goal.steps = ++t->steps}, error);
    default:
        return PHYSD_OK;
    }
}

static physd_status follow_log(tree *t, const chapter *ch, notes *kept, physd_error *error) {
    t->steps = ch->steps;
    for (log_cursor at = {0}; at.offset < ch->committed;) {
        log_record r;
        TRY(log_next(&t->log, &at, &r, error));
        TRY(notes_follow(kept, &r, error));
        const journal_note *n = r.kind == RECORD_RECALL ? notes_find(kept, record_key(&r)) : NULL;
        TRY(follow(t, n ? note_record(n) : r, error));
    }
    return PHYSD_OK;
}

static physd_status grow(tree *t, const catalog *c, physd_error *error) {
    const opening *first = &catalog_at(c, 0)->opening;
    TRY(add_moment(t, (moment){MOMENT_START, first->tick, first->hash, .goal.is_start = true},
                   error));
    for (const chapter *ch = catalog_at(c, 0); ch <= catalog_last(c); ch++) {
        TRY(catalog_read_log(c, ch, UINT64_MAX, &t->log, error));
        notes kept = {0};
        const physd_status status = follow_log(t, ch, &kept, error);
        notes_clear(&kept);
        TRY(status);
    }
    const frame_note *last = &catalog_last(c)->last;
    return add_moment(t, (moment){MOMENT_END, last->tick, last->hash, .goal.steps = UINT64_MAX},
                      error);
}

// ---- The path -----------------------------------------------------------------------------------

// Turns the path round, so that each node points to the next, and returns its first.
static size_t reverse_path(tree *t) {
    size_t next = 0;
    for (size_t number = t->newest; number;) {
        const size_t previous = node_at(t, number)->link;
        node_at(t, number)->link = next;
        next = number;
        number = previous;
    }
    return next;
}

// After a restore or a recovery, ticks that come again replace those before.
static physd_status list_moment(timeline *t, moment m, physd_error *error) {
    while (t->moments.size > 0 && !moment_precedes(timeline_end(t) - 1, &m))
        t->moments.size -= sizeof m;
    return append(&t->moments, &m, sizeof m, error);
}

static physd_status list_path(tree *t, physd_error *error) {
    timeline *line = t->timeline;
    size_t first = 0;
    for (size_t number = reverse_path(t); number; number = node_at(t, number)->link) {
        node *n = node_at(t, number);
        const size_t count = line->orders.size / sizeof n->order;
        if (!n->is_order) {
            n->moment.first_order = first;
            n->moment.order_count = count - first;
            TRY(list_moment(line, n->moment, error));
        } else if (n->order.kind) {
            TRY(append(&line->orders, &n->order, sizeof n->order, error));
        }
        if (!n->is_order || n->order.kind == RECORD_RESTORE)
            first = count;
    }
    return PHYSD_OK;
}

physd_status timeline_read(timeline *line, const catalog *c, physd_error *error) {
    tree t = {.timeline = line};
    physd_status status = grow(&t, c, error);
    if (status == PHYSD_OK)
        status = list_path(&t, error);
    buffer_release(&t.nodes);
    buffer_release(&t.log);
    buffer_release(&t.arena);
    hash_free(&t.marks);
    return status;
}

void timeline_free(timeline *t) {
    buffer_release(&t->moments);
    buffer_release(&t->orders);
    buffer_release(&t->bytes);
}

log_record timeline_order(const timeline *t, const moment *m, size_t index) {
    if (index >= m->order_count)
        return (log_record){0};
    const stored_order *o = (const stored_order *)(void *)t->orders.bytes + m->first_order + index;
    return (log_record){o->kind, o->size, o->size ? t->bytes.bytes + o->offset : ""};
}
