// A client: predicts its own player ahead of the server, and shows all else a little behind it.
#include "tools/examples/arena/game.h"

#include <stdio.h>

// So many packets in a row can be lost, each way, before it shows.
enum { SPARE_TICKS = 4, RELOAD_TICKS = 6 };

typedef struct corrections {
    uint32_t count;
    double largest;
} corrections;

typedef struct client {
    physd_connection *c;
    uint32_t player;
    uint32_t tick;   // of its world, and of the server's by the time that this tick's input is due
    uint32_t behind; // ticks by which the proxies trail that
    float climb_speed;
    input inputs[HISTORY_TICKS];       // by tick
    snapshot snapshots[HISTORY_TICKS]; // likewise
    uint32_t newest;                   // the tick of the last one
    corrections alone, touched;
} client;

// ---- Prediction ---------------------------------------------------------------------------------

static void predict(client *k, const input *in) {
    const physd_ticket move = obey(k->c, k->player, in, &k->climb_speed);
    if (move)
        finish_move(k->c, move, in, &k->climb_speed);
}

// Puts its player where the server had it, and gives the later inputs again. No group is needed,
// since this world ticks only when it is told to.
static void reconcile(client *k, const snapshot *news) {
    const physd_body_id own = physd_slot(k->player);
    const physd_point predicted = motion_of(k->c, k->player).position;
    check(k->c, physd_rewind_bodies(k->c, &own, 1, news->tick));
    set_motion(k->c, k->player, news->motion);
    k->climb_speed = news->climb_speed;
    for (uint32_t tick = news->tick; tick < k->tick; tick++) {
        predict(k, &k->inputs[tick % HISTORY_TICKS]);
        check(k->c, physd_step_bodies(k->c, 1));
    }
    catch_up(k->c);

    corrections *tally = news->touched_tick > k->newest ? &k->touched : &k->alone;
    tally->count++;
    tally->largest = fmax(tally->largest, distance(predicted, motion_of(k->c, k->player).position));
}

// ---- Interpolation ------------------------------------------------------------------------------

static const snapshot *snapshot_at(const client *k, uint32_t tick) {
    const snapshot *s = &k->snapshots[tick % HISTORY_TICKS];
    return s->tick == tick && tick > 0 ? s : NULL;
}

// The rotation need not be of unit length.
static physd_pose between(physd_pose a, physd_pose b, float t) {
    if (distance(a.position, b.position) > TELEPORT_DISTANCE)
        return b;
    const physd_point from = a.position, to = b.position;
    const physd_quat p = a.rotation, q = b.rotation;
    const float s = p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w < 0 ? t - 1 : 1 - t;
    return (physd_pose){
        .position = {from.x + (to.x - from.x) * (double)t, from.y + (to.y - from.y) * (double)t,
                     from.z + (to.z - from.z) * (double)t},
        .rotation = {s * p.x + t * q.x, s * p.y + t * q.y, s * p.z + t * q.z, s * p.w + t * q.w}};
}

// Has the proxies go to where the server had them at that tick, by the snapshots around it.
static void show(client *k, uint32_t tick) {
    uint32_t before = tick, after = tick;
    while (before > 0 && tick - before < HISTORY_TICKS / 2 && !snapshot_at(k, before))
        before--;
    while (after < k->newest && !snapshot_at(k, after))
        after++;
    const snapshot *a = snapshot_at(k, before), *b = snapshot_at(k, after);
    const float t = before < after ? (float)(tick - before) / (float)(after - before) : 1;
    for (uint32_t i = 0; a && b && i < REPLICATED; i++) {
        const physd_pose pose = between(a->poses[i], b->poses[i], t);
        if (i < BOTS)
            glide_hitboxes(k->c, i, pose, tick);
        else if (i != k->player)
            glide(k->c, i, pose);
    }
}

// ---- Shooting -----------------------------------------------------------------------------------

// Frames fall between ticks, so it aims at a limb as that is drawn at some fraction of the last
// one, and misses its centre by up to 10 cm.
static void fire(const client *k, input *in) {
    const uint32_t dice = 1000 + 8 * k->player, tick = k->tick;
    const uint32_t victim = (k->player + 1 + tick / 30 % (BOTS - 1)) % BOTS;
    const uint32_t hitbox = FIRST_HITBOX + victim * LIMBS + (uint32_t)(LIMBS * chance(dice, tick));
    const float fraction = chance(dice + 1, tick);
    physd_pose drawn;
    check(k->c, physd_interpolated_pose(k->c, physd_slot(hitbox), fraction, &drawn, sizeof drawn));
    physd_point eye = motion_of(k->c, k->player).position;
    eye.y += 0.7;
    const physd_vec3 aim = {
        (float)(drawn.position.x - eye.x) + 0.2f * chance(dice + 2, tick) - 0.1f,
        (float)(drawn.position.y - eye.y) + 0.2f * chance(dice + 3, tick) - 0.1f,
        (float)(drawn.position.z - eye.z) + 0.2f * chance(dice + 4, tick) - 0.1f};
    const double on_screen = tick - 1 + (double)fraction;
    in->fires = true;
    in->shot = (physd_ray){eye, aim, 100};
    in->shot_tick = on_screen - k->behind;
    const physd_hit hit = shoot(k->c, k->player, in->shot, on_screen);
    in->shot_hit = is_hitbox(hit) ? hit.body.slot : 0;
}

// ---- A frame ------------------------------------------------------------------------------------

static void run_tick(client *k, input in) {
    k->inputs[k->tick % HISTORY_TICKS] = in;
    predict(k, &in);
    if (++k->tick > k->behind)
        show(k, k->tick - k->behind);
    check(k->c, physd_step(k->c, 1));
    catch_up(k->c);
}

static void run_frame(client *k, uint32_t frame, channel *to_server) {
    snapshot news;
    if (channel_receive(to_server, frame, &news, sizeof news)) {
        reconcile(k, &news);
        k->snapshots[news.tick % HISTORY_TICKS] = news;
        k->newest = news.tick;
    }
    input in = think(k->player, k->tick, motion_of(k->c, k->player));
    if (k->player < BOTS && k->tick > k->behind + 1 && k->tick % RELOAD_TICKS == 0)
        fire(k, &in);
    run_tick(k, in);

    input packet[INPUTS_SENT];
    for (uint32_t i = 0; i < INPUTS_SENT; i++)
        packet[i] = k->inputs[(k->tick - 1 - i) % HISTORY_TICKS];
    channel_send(to_server, packet, sizeof packet);
}

// It knows the delay. A real client measures it, and runs a little faster or slower to suit.
int run_client(const settings *s, uint32_t player, channel *to_server) {
    static client k;
    const uint32_t lead = s->delay_ticks + SPARE_TICKS;
    k.c = embed_world();
    k.player = player;
    k.behind = 2 * lead;
    build_arena(k.c, player);
    while (k.tick < lead)
        run_tick(&k, (input){0});
    for (uint32_t frame = 0; frame < s->frames; frame++)
        run_frame(&k, frame, to_server);
    printf("%s %u: corrected by at most %.2f mm in %u snapshots when alone, and %.0f mm in %u when "
           "touched or killed\n",
           player < BOTS ? "bot" : "car", player, 1000 * k.alone.largest, k.alone.count,
           1000 * k.touched.largest, k.touched.count);
    return leave_world(k.c, true);
}
