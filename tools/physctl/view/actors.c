// What laws move that is no body: traffic agents, and the rows of any table that starts with a
// position, a velocity and a radius. The page takes them for bodies in slots past the world's last,
// so they are lit, coloured, picked and followed like the rest.
#include "tools/physctl/view/session.h"

#include "tools/physctl/port_laws.h"
#include "tools/physctl/view/census.h"

#include <string.h>

enum { MOST_ACTORS = 30000 };

typedef struct actor {
    body_record body;
    motion_record motion;
} actor;

typedef struct shown_actor {
    uint64_t shape_key; // 0 unless the page has it
    uint64_t seen;      // in which round
} shown_actor;

// Actors are numbered: the agents first, and then the rows of each table.
static actor *enter(shown_actors *shown, uint32_t number, physd_shape_type shape, physd_vec3 size) {
    actor *a = buffer_extend(&shown->troupe, sizeof *a);
    if (!a)
        return NULL;
    uint32_t bits; // the other two lengths follow from this one
    memcpy(&bits, &size.z, sizeof bits);
    const uint32_t slot = shown->first_slot + number;
    *a = (actor){{{slot, 1}, (uint64_t)(shape + 1) << 32 | bits, size, (uint16_t)shape, 0, {0}},
                 {.rotation.w = 1, .slot = slot}};
    return a;
}

// ---- Agents -------------------------------------------------------------------------------------

static void enter_agent(shown_actors *shown, uint32_t number, const physd_agent_state *agent,
                        float heading) {
    const float length = agent->length; // all that traffic knows of its size
    const physd_vec3 size = {fminf(0.2f + 0.3f * length, 2.4f), fminf(0.7f + 0.15f * length, 3),
                             length};
    actor *a = enter(shown, number, PHYSD_SHAPE_BOX, size);
    if (!a)
        return;
    snprintf(a->body.label, sizeof a->body.label, "agent %u", number);
    a->motion.position = agent->display_position;
    a->motion.position.y += (double)size.y / 2;
    a->motion.rotation = (physd_quat){0, sinf(heading / 2), 0, cosf(heading / 2)};
    a->motion.shade = shade_of(agent->queued != PHYSD_NO_INDEX ? LOOK_QUEUED
                               : agent->zone != PHYSD_NO_INDEX ? LOOK_SEATED
                                                               : LOOK_AGENT,
                               agent->speed);
}

static void gather_agents(sitting *world, const physd_traffic *t) {
    world->scratch.size = 0;
    physd_transform *at = buffer_extend(&world->scratch, t->agent_rows * sizeof *at);
    if (!at)
        return;
    physd_scatter(t, world->wishes.focus, 0, t->agent_rows, at);
    census agents = {0};
    for (uint32_t i = 0; i < t->agent_rows; i++)
        agents.rings[census_ring(at[i].position)] += at[i].heading != PHYSD_NONE;
    const int horizon = census_horizon(&agents, MOST_ACTORS);
    physd_agent_state agent;
    for (uint32_t i = 0; i < t->agent_rows; i++)
        if (census_ring(at[i].position) < horizon && physd_agent(t, i, &agent, sizeof agent))
            enter_agent(&world->actors, i, &agent, at[i].heading);
}

// ---- Rows of tables -----------------------------------------------------------------------------

#define THING_COLUMNS "position:f64*3 velocity:f32*3 radius:f32"
#define WALKER_HEIGHT 1.8f

typedef struct thing_row {
    physd_point position;
    physd_vec3 velocity;
    float radius;
} thing_row;

// A walk over the tables that hold things. It begins zeroed, but for `first`.
typedef struct thing_tables {
    uint32_t first; // the number of the table's first actor
    uint32_t law, next;
    physd_table_info table;
} thing_tables;

static bool next_table(physd_connection *c, thing_tables *walk) {
    walk->first += walk->table.rows.count;
    uint32_t laws = 0;
    physd_laws(c, NULL, 0, sizeof(physd_law_info), &laws);
    physd_table_info *table = &walk->table;
    for (; walk->law < laws; walk->law++, walk->next = 0) {
        while (physd_law_table_at(c, walk->law, walk->next++, table, sizeof *table) == PHYSD_OK) {
            table->rows.count = (uint32_t)min_u64(table->rows.count, MOST_ACTORS);
            if (strncmp(table->columns, THING_COLUMNS, strlen(THING_COLUMNS)) == 0 &&
                table->columns[strlen(THING_COLUMNS)] <= ' ')
                return true;
        }
    }
    return false;
}

// Walkers stand on their positions, and anything else is a ball. A law may publish any number.
static void gather_things(shown_actors *shown, const thing_tables *walk) {
    const physd_table_info *table = &walk->table;
    const bool stands = strcmp(table->name, "walkers") == 0;
    for (uint32_t i = 0; i < table->rows.count; i++) {
        thing_row row;
        memcpy(&row, array_item(&table->rows, i), sizeof row);
        const float across = 2 * row.radius, height = fmaxf(across, stands ? WALKER_HEIGHT : 0);
        if (!(across > 0) || !isfinite(row.position.x + row.position.y + row.position.z))
            continue;
        actor *a = enter(shown, walk->first + i, stands ? PHYSD_SHAPE_CAPSULE : PHYSD_SHAPE_SPHERE,
                         (physd_vec3){across, height, across});
        if (!a)
            return;
        snprintf(a->body.label, sizeof a->body.label, "%s[%u]", table->name, i);
        a->motion.position = row.position;
        a->motion.position.y += stands ? (double)height / 2 : 0;
        a->motion.shade = shade_of(LOOK_AGENT, length_of(row.velocity));
    }
}

// ---- Inspecting ---------------------------------------------------------------------------------

void write_selected_actor(json_writer *w, sitting *world) {
    const uint32_t slot = world->wishes.selected, number = slot - world->info.max_bodies;
    if (slot == NO_SLOT || slot < world->info.max_bodies)
        return;
    physd_traffic t;
    physd_traffic_tables(world->c, 1, &t, sizeof t);
    physd_agent_state agent;
    if (physd_agent(&t, number, &agent, sizeof agent)) {
        json_begin_object(w, "actor");
        write_agent(w, number, &agent);
        json_end_object(w);
    }
    for (thing_tables walk = {.first = t.agent_rows}; next_table(world->c, &walk);)
        if (number - walk.first < walk.table.rows.count)
            write_table_row(w, "actor", &walk.table, number - walk.first);
}

// ---- Sending ------------------------------------------------------------------------------------

// NULL for want of memory.
static shown_actor *known_of(shown_actors *shown, uint32_t slot) {
    buffer *b = &shown->by_number;
    const size_t offset = (slot - shown->first_slot) * sizeof(shown_actor);
    if (offset >= b->size) {
        const size_t more = offset + sizeof(shown_actor) - b->size;
        void *room = buffer_extend(b, more);
        if (!room)
            return NULL;
        memset(room, 0, more);
    }
    return (void *)(b->bytes + offset);
}

static void send_newcomers(shown_actors *shown, const actor *troupe, size_t count, message *m) {
    message_begin(m, SECTION_BODIES);
    for (const actor *a = troupe; count-- > 0 && !m->failed; a++) {
        shown_actor *known = known_of(shown, a->motion.slot);
        m->failed = !known;
        if (known && known->shape_key != a->body.shape_key)
            message_add(m, &a->body, sizeof a->body);
        if (known)
            *known = (shown_actor){a->body.shape_key, shown->round};
    }
    message_end_unless_empty(m);
}

static void send_leavers(shown_actors *shown, message *m) {
    const actor *former = (const void *)shown->former.bytes;
    message_begin(m, SECTION_REMOVED);
    for (size_t i = 0; i < shown->former.size / sizeof *former; i++) {
        shown_actor *known = known_of(shown, former[i].motion.slot);
        if (known && known->seen != shown->round) {
            message_add(m, &former[i].motion.slot, sizeof(uint32_t));
            known->shape_key = 0;
        }
    }
    message_end_unless_empty(m);
}

// Mostly the troupe is the former one, in the same order.
static void send_movers(const shown_actors *shown, const actor *troupe, size_t count, message *m) {
    const actor *former = (const void *)shown->former.bytes;
    message_begin(m, SECTION_MOTIONS);
    for (size_t i = 0; i < count; i++)
        if (i >= shown->former.size / sizeof *former ||
            memcmp((const char *)&troupe[i].motion, (const char *)&former[i].motion,
                   sizeof former->motion) != 0)
            message_add(m, &troupe[i].motion, sizeof troupe->motion);
    message_end_unless_empty(m);
}

void send_actors(sitting *world, message *m) {
    if (!world->is_new && world->fraction == 1)
        return;
    shown_actors *shown = &world->actors;
    const buffer spare = shown->former;
    shown->former = shown->troupe;
    shown->troupe = spare;
    shown->troupe.size = 0;
    shown->first_slot = world->info.max_bodies;
    shown->round++;

    physd_traffic t;
    physd_traffic_tables(world->c, world->fraction, &t, sizeof t);
    gather_agents(world, &t);
    for (thing_tables walk = {.first = t.agent_rows}; next_table(world->c, &walk);)
        gather_things(shown, &walk);

    const actor *troupe = (const void *)shown->troupe.bytes;
    const size_t count = shown->troupe.size / sizeof *troupe;
    send_newcomers(shown, troupe, count, m);
    send_leavers(shown, m);
    send_movers(shown, troupe, count, m);
}

void actors_close(sitting *world) {
    buffer_release(&world->actors.troupe);
    buffer_release(&world->actors.former);
    buffer_release(&world->actors.by_number);
}
