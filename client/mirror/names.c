#include "client/mirror/names.h"

#include "client/connection.h"

#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_OWNERS = 16 };

// Both of its lists have the newest first.
struct name_entry {
    name_entry *next;   // in its bucket
    name_entry *former; // of its slot
    any_id owner;
    char text[];
};

names names_reserve(space *s, uint32_t slots) {
    const uint32_t bucket_count = slots / 2 + 1;
    return (names){.buckets = SPACE_ARRAY(s, name_entry *, bucket_count),
                   .of_slot = SPACE_ARRAY(s, name_entry *, slots),
                   .bucket_count = bucket_count};
}

static name_entry **bucket_of(const names *n, const char *text) {
    uint32_t hash = 2166136261U; // FNV-1a
    for (const char *next = text; *next; next++)
        hash = (hash ^ (uint8_t)*next) * 16777619U;
    return &n->buckets[hash % n->bucket_count];
}

static name_entry *next_with(name_entry *entry, const char *text) {
    while (entry && strcmp(entry->text, text) != 0)
        entry = entry->next;
    return entry;
}

static void unlink_entry(names *n, const name_entry *entry) {
    name_entry **link = bucket_of(n, entry->text);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    for (link = &n->of_slot[entry->owner.slot]; *link != entry;)
        link = &(*link)->former;
    *link = entry->former;
    n->count--;
}

static void erase(names *n, name_entry *entry) {
    if (entry)
        unlink_entry(n, entry);
    free(entry);
}

void names_free(names *n) {
    for (uint32_t slot = 0; n->count; slot++)
        while (n->of_slot[slot])
            erase(n, n->of_slot[slot]);
}

static void insert(names *n, name_entry *entry) {
    name_entry **bucket = bucket_of(n, entry->text), **of_slot = &n->of_slot[entry->owner.slot];
    entry->next = *bucket;
    entry->former = *of_slot;
    *bucket = *of_slot = entry;
    n->count++;

    name_entry *oldest = entry;
    for (int i = 0; oldest && i < REMEMBERED_OWNERS; i++)
        oldest = oldest->former;
    erase(n, oldest);
    oldest = entry;
    for (int i = 0; oldest && i < REMEMBERED_OWNERS; i++)
        oldest = next_with(oldest->next, entry->text);
    erase(n, oldest);
}

void names_move(names *to, names *from, uint32_t slots) {
    for (uint32_t slot = 0; slot < slots && from->count; slot++) {
        while (from->of_slot[slot]) {
            name_entry *oldest = from->of_slot[slot];
            while (oldest->former)
                oldest = oldest->former;
            unlink_entry(from, oldest);
            insert(to, oldest);
        }
    }
}

// The entry of the text whose owner lives, or NULL.
static const name_entry *holder_of(const physd_connection *c, slot_kind kind, const char *text) {
    const name_entry *entry = next_with(*bucket_of(&c->names[kind], text), text);
    while (entry && !connection_has(c, kind, entry->owner))
        entry = next_with(entry->next, text);
    return entry;
}

// `id` has its true generation.
static name_entry *entry_of(const names *n, any_id id) {
    name_entry *entry = n->of_slot[id.slot];
    while (entry && entry->owner.generation != id.generation)
        entry = entry->former;
    return entry;
}

static physd_status give_name(physd_connection *c, slot_kind kind, any_id id, const char *text) {
    names *n = &c->names[kind];
    TRY(connection_find(c, kind, &id));
    if (!text) {
        erase(n, entry_of(n, id));
        return PHYSD_OK;
    }
    const name_entry *holder = holder_of(c, kind, text);
    if (holder && holder->owner.slot != id.slot)
        return error_set(&c->error, PHYSD_NAME_IN_USE, "the %s in slot %u already has that name",
                         slot_kind_describe(kind)->name, holder->owner.slot);
    const size_t size = strlen(text) + 1;
    name_entry *entry = malloc(sizeof *entry + size);
    if (!entry)
        return error_set(&c->error, PHYSD_NO_MEMORY, "there is no memory for the name");
    *entry = (name_entry){.owner = id};
    memcpy(entry->text, text, size); // first, as `text` may be one that is about to be erased
    erase(n, entry_of(n, id));
    insert(n, entry);
    return PHYSD_OK;
}

static physd_status find(physd_connection *c, slot_kind kind, const char *text, void *id) {
    const name_entry *entry = text ? holder_of(c, kind, text) : NULL;
    if (!entry)
        return error_set(&c->error, PHYSD_NOT_FOUND, "no %s has that name on this connection",
                         slot_kind_describe(kind)->name);
    memcpy(id, &entry->owner, sizeof entry->owner);
    return PHYSD_OK;
}

static const char *name_of(const physd_connection *c, slot_kind kind, any_id id) {
    const bool lives = pending_resolve(&c->pending, &c->mirror, kind, &id);
    const name_entry *entry = lives ? entry_of(&c->names[kind], id) : NULL;
    return entry ? entry->text : NULL;
}

physd_status physd_name_body(physd_connection *c, physd_body_id body, const char *name) {
    return give_name(c, SLOT_BODY, ANY_ID(body), name);
}

physd_status physd_find_body(physd_connection *c, const char *name, physd_body_id *out) {
    return find(c, SLOT_BODY, name, out);
}

const char *physd_body_name(const physd_connection *c, physd_body_id body) {
    return name_of(c, SLOT_BODY, ANY_ID(body));
}

physd_status physd_name_shape(physd_connection *c, physd_shape_id shape, const char *name) {
    return give_name(c, SLOT_SHAPE, ANY_ID(shape), name);
}

physd_status physd_find_shape(physd_connection *c, const char *name, physd_shape_id *out) {
    return find(c, SLOT_SHAPE, name, out);
}

const char *physd_shape_name(const physd_connection *c, physd_shape_id shape) {
    return name_of(c, SLOT_SHAPE, ANY_ID(shape));
}

physd_status physd_name_joint(physd_connection *c, physd_joint_id joint, const char *name) {
    return give_name(c, SLOT_JOINT, ANY_ID(joint), name);
}

physd_status physd_find_joint(physd_connection *c, const char *name, physd_joint_id *out) {
    return find(c, SLOT_JOINT, name, out);
}

const char *physd_joint_name(const physd_connection *c, physd_joint_id joint) {
    return name_of(c, SLOT_JOINT, ANY_ID(joint));
}
