#include "client/mirror/names.h"

#include "client/connection.h"

#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_OWNERS = 16 };

// Both of its lists have the newest first.
struct name_entry {
    name_entry *next;   // with its text
    name_entry *former; // of its slot
    any_id owner;
    char text[];
};

// FNV-1a, in so many bits that no two texts will share them.
static hash_key key_of(const char *text) {
    __uint128_t hash = (__uint128_t)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    for (const char *next = text; *next; next++)
        hash = (hash ^ (uint8_t)*next) * (((__uint128_t)1 << 88) + 0x13b);
    return (hash_key){(uint64_t)(hash >> 64) | 1, (uint64_t)hash};
}

static void erase(names *n, name_entry *entry) {
    if (!entry)
        return;
    hash_entry *newest = hash_find(&n->by_text, key_of(entry->text));
    name_entry *first = newest->pointer, **link = &first;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    newest->pointer = first;
    if (!first)
        hash_remove(&n->by_text, newest);
    for (link = &n->of_slot[entry->owner.slot]; *link != entry;)
        link = &(*link)->former;
    *link = entry->former;
    n->count--;
    free(entry);
}

// Erases the entries from a slot on, until `kept` are left.
static void erase_from(names *n, uint32_t slot, uint32_t kept) {
    for (; n->count > kept; slot++)
        while (n->of_slot[slot])
            erase(n, n->of_slot[slot]);
}

void names_free(names *n) {
    erase_from(n, 0, 0);
    hash_free(&n->by_text);
}

// The table must have room for one more.
static void insert(names *n, name_entry *entry) {
    const hash_key key = key_of(entry->text);
    hash_entry *newest = hash_find(&n->by_text, key);
    entry->next = newest ? newest->pointer : NULL;
    if (newest)
        newest->pointer = entry;
    else
        hash_add(&n->by_text, (hash_entry){key, .pointer = entry});
    entry->former = n->of_slot[entry->owner.slot];
    n->of_slot[entry->owner.slot] = entry;
    n->count++;

    name_entry *oldest = entry;
    for (int i = 0; oldest && i < REMEMBERED_OWNERS; i++)
        oldest = oldest->former;
    erase(n, oldest);
    oldest = entry;
    for (int i = 0; oldest && i < REMEMBERED_OWNERS; i++)
        oldest = oldest->next;
    erase(n, oldest);
}

void names_move(names *to, names *from, uint32_t slots) {
    for (uint32_t slot = 0; slot < slots && to->count < from->count; slot++)
        for (name_entry *entry = from->of_slot[slot]; entry; entry = entry->former, to->count++)
            to->of_slot[slot] = from->of_slot[slot];
    erase_from(from, slots, to->count);
    to->by_text = from->by_text;
    *from = (names){0};
}

// The entry of the text whose owner lives, or NULL.
static const name_entry *holder_of(const physd_connection *c, slot_kind kind, const char *text) {
    const hash_entry *newest = hash_find(&c->names[kind].by_text, key_of(text));
    const name_entry *entry = newest ? newest->pointer : NULL;
    while (entry && !connection_has(c, kind, entry->owner))
        entry = entry->next;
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
    name_entry *entry =
        hash_reserve(&n->by_text, n->by_text.count + 1) ? malloc(sizeof *entry + size) : NULL;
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
