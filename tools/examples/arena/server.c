// The server: obeys each tick's inputs, judges shots in the past, steps, and tells the clients.
#include "tools/examples/arena/game.h"

#include <stdio.h>
#include <time.h>

enum { HEALTH = 8, THROW_TICKS = 60, FUSE_TICKS = 2 * THROW_TICKS };

#define BLAST_RADIUS 4.f

typedef struct player {
    input inputs[HISTORY_TICKS]; // a client's, by tick, as they have come
    input obeyed;
    bool is_remote;
    float climb_speed;
    uint32_t wounds, life, touched_tick;
} player;

typedef struct server {
    physd_connection *c;
    uint64_t first_tick; // of the world, from which the game counts its own
    uint32_t tick;
    player players[PLAYERS];
    snapshot news;
    uint32_t deaths, blasts, late_inputs;
    uint32_t claimed_hits, confirmed_hits, hits_without_history;
} server;

// ---- Inputs -------------------------------------------------------------------------------------

static void receive_inputs(server *s, player *p, channel *from) {
    input packet[INPUTS_SENT];
    if (!channel_receive(from, s->tick, packet, sizeof packet))
        return;
    for (uint32_t i = 0; i < INPUTS_SENT; i++)
        if (packet[i].tick >= s->tick)
            p->inputs[packet[i].tick % HISTORY_TICKS] = packet[i];
}

// If a client's input is late, its last one is repeated, but fires no more.
static void take_input(server *s, uint32_t slot) {
    player *p = &s->players[slot];
    const input *due = &p->inputs[s->tick % HISTORY_TICKS];
    p->obeyed.fires = false;
    if (!p->is_remote)
        p->obeyed = think(slot, s->tick, motion_of(s->c, slot));
    else if (due->tick == s->tick)
        p->obeyed = *due;
    else
        s->late_inputs += p->obeyed.tick > 0;
}

// ---- Harm ---------------------------------------------------------------------------------------

// A bot that dies leaves a ragdoll in the pose of its hitboxes, and starts again elsewhere.
static void wound(server *s, uint32_t bot, uint32_t wounds) {
    player *p = &s->players[bot];
    p->wounds += wounds;
    if (p->wounds < HEALTH)
        return;
    const uint32_t ragdoll = FIRST_RAGDOLL + s->deaths++ % RAGDOLLS * LIMBS;
    for (uint32_t i = 0; i < LIMBS; i++)
        set_motion(s->c, ragdoll + i, motion_of(s->c, FIRST_HITBOX + bot * LIMBS + i));
    check(s->c, physd_set_character_position(s->c, physd_slot(bot), spawn_point(bot, ++p->life)));
    p->wounds = 0;
    p->touched_tick = s->tick + 1;
}

// Lag compensation. A real server also checks that the shot starts near the shooter, and is no
// older than the client's delay explains.
static void judge_shot(server *s, uint32_t shooter, const input *in) {
    const physd_hit hit = shoot(s->c, shooter, in->shot, (double)s->first_tick + in->shot_tick);
    if (in->shot_hit) {
        s->claimed_hits++;
        s->confirmed_hits += hit.body.slot == in->shot_hit;
        s->hits_without_history +=
            shoot(s->c, shooter, in->shot, PHYSD_NOW).body.slot == in->shot_hit;
    }
    const uint32_t hitbox = hit.body.slot - FIRST_HITBOX;
    if (is_hitbox(hit))
        wound(s, hitbox / LIMBS, hitbox % LIMBS == HEAD ? HEALTH / 2 : 1);
}

static void explode(server *s, physd_point center) {
    check(s->c, physd_explode(s->c, center, BLAST_RADIUS, 150, BLAST_RADIUS, LAYER_THING));
    s->blasts++;
    for (uint32_t i = 0; i < PLAYERS; i++) {
        const double away = distance(center, s->news.poses[i].position);
        if (i < BOTS && away < (double)BLAST_RADIUS)
            wound(s, i, HEALTH / 2);
        if (i >= FIRST_CAR && away < (double)BLAST_RADIUS + 2.2) // half its length, and more
            s->players[i].touched_tick = s->tick + 1;
    }
}

static void throw_grenades(server *s) {
    const uint32_t count = s->tick / THROW_TICKS, bot = BOTS - 1 - count % (BOTS / 2);
    if (s->tick % THROW_TICKS != THROW_TICKS - 1)
        return;
    if (s->tick >= FUSE_TICKS) {
        const uint32_t due = count - FUSE_TICKS / THROW_TICKS;
        explode(s, motion_of(s->c, FIRST_GRENADE + due % GRENADES).position);
    }
    const float heading = s->players[bot].obeyed.heading;
    physd_motion thrown = {.position = s->news.poses[bot].position,
                           facing(0),
                           {6 * sinf(heading), 6, 6 * cosf(heading)}};
    thrown.position.y += 1.2;
    set_motion(s->c, FIRST_GRENADE + count % GRENADES, thrown);
}

// ---- A tick -------------------------------------------------------------------------------------

// All moves are asked before any is awaited.
static void move_players(server *s) {
    physd_ticket moves[PLAYERS];
    for (uint32_t i = 0; i < PLAYERS; i++)
        moves[i] = obey(s->c, i, &s->players[i].obeyed, &s->players[i].climb_speed);
    for (uint32_t i = 0; i < BOTS; i++) {
        player *p = &s->players[i];
        physd_pose *root = &s->news.poses[i];
        root->position = finish_move(s->c, moves[i], &p->obeyed, &p->climb_speed);
        root->rotation = facing(p->obeyed.heading);
        glide_hitboxes(s->c, i, *root, s->tick + 1);
    }
}

// Whether anything but the level is within a tick's travel of it.
static bool is_touched(physd_connection *c, uint32_t slot, physd_motion m) {
    const physd_body_id own = physd_slot(slot);
    physd_filter filter = physd_excluding(&own, 1);
    filter.mask = LAYER_BOT | LAYER_THING;
    filter.any = true;
    const physd_vec3 size = slot < BOTS ? (physd_vec3){1, 2.2f, 1} : (physd_vec3){2.3f, 1.6f, 4.4f};
    physd_ticket ticket;
    physd_answer answer;
    check(c, physd_ask_overlap_box(c, m.position, size, m.rotation, &filter, &ticket));
    check(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PHYSD_FOREVER));
    check(c, physd_poll(c, ticket, &answer, sizeof answer));
    return answer.items.count > 0;
}

static void send_snapshots(server *s, channel *to_clients) {
    s->news.tick = s->tick;
    for (uint32_t i = BOTS; i < REPLICATED; i++)
        check(s->c, physd_interpolated_pose(s->c, physd_slot(i), 1, &s->news.poses[i],
                                            sizeof(physd_pose)));
    for (uint32_t i = 0; i < CLIENTS; i++) {
        player *p = &s->players[client_players[i]];
        s->news.motion = motion_of(s->c, client_players[i]);
        if (is_touched(s->c, client_players[i], s->news.motion))
            p->touched_tick = s->tick + 1;
        s->news.climb_speed = p->climb_speed;
        s->news.touched_tick = p->touched_tick;
        channel_send(&to_clients[i], &s->news, sizeof s->news);
    }
}

static void run_tick(server *s, channel *to_clients) {
    for (uint32_t i = 0; i < CLIENTS; i++)
        receive_inputs(s, &s->players[client_players[i]], &to_clients[i]);
    for (uint32_t i = 0; i < PLAYERS; i++) {
        take_input(s, i);
        if (s->players[i].obeyed.fires)
            judge_shot(s, i, &s->players[i].obeyed);
    }
    throw_grenades(s);
    move_players(s);
    check(s->c, physd_step(s->c, 1));
    catch_up(s->c);
    s->tick++;
    send_snapshots(s, to_clients);
}

int run_server(const settings *set, channel *to_clients) {
    static server s;
    s.c = set->uses_daemon ? join_world() : embed_world();
    check(s.c, physd_set_manual_stepping(s.c, true)); // the game is the clock
    build_arena(s.c, EVERYONE);
    s.first_tick = current_tick(s.c);
    for (uint32_t i = 0; i < CLIENTS; i++)
        s.players[client_players[i]].is_remote = true;

    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    while (s.tick < set->frames) {
        run_tick(&s, to_clients);
        due.tv_nsec += 1000000000 / RATE_HZ;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        if (!set->is_fast)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    const double percent = 100.0 / fmax(s.claimed_hits, 1);
    printf("server: %u deaths, %u blasts, %u late inputs\n"
           "server: of %u shots that hit on a client, %.2f%% hit the same limb here, and %.2f%% "
           "would without history\n",
           s.deaths, s.blasts, s.late_inputs, s.claimed_hits, s.confirmed_hits * percent,
           s.hits_without_history * percent);
    return leave_world(s.c, true);
}
