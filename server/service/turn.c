// A turn of the physics loop: serve the clients, tick if it is time, publish, wake those who wait.
#include "server/service/parts.h"

#include "proto/error.h"

// How long one client is served before the next. A flood delays another's answer by this much.
#define SLICE_NS (250 * NS_PER_US)
// Between ticks, changes are gathered for this long into one frame, unless a client waits for them.
#define GATHER_NS NS_PER_MS
// Orders do not wake the loop, so it looks for them: often while they come, and otherwise rarely
// enough to leave the core idle, yet still within a quarter of a 60 Hz tick.
#define BUSY_NAP_NS NS_PER_MS
#define QUIET_NAP_NS (3 * NS_PER_MS)
#define QUIET_AFTER_NS NS_PER_S
#define OVERRUN_QUIET_NS (30 * NS_PER_S) // between two notices

enum { SHORTAGE_QUIET_TICKS = 600 }; // after which a shortage is news again

static void publish(service *s) {
    frame_summary *summary = &s->publisher.summary;
    summary->clients = 0;
    for (uint32_t i = 0; i < s->roster.count; i++) {
        peer *p = s->roster.active[i];
        // No frame may claim an order whose refusal the client cannot have yet.
        if (!p->replies.queued)
            p->row.orders = p->taken;
        publisher_set_peer(&s->publisher, p->index, p->row);
        summary->clients += !p->gone && p->row.client_id;
        p->has_news = true;
    }
    summary->deadline_ns = s->pace.manual ? 0 : pace_deadline_ns(&s->pace);
    summary->overruns = s->pace.overruns;
    stats_show(s);
    publisher_publish(&s->publisher);
    recorder_frame(s->recorder, summary);
    s->published_ns = clock_now_ns();
    s->changed = false;
}

void service_publish(service *s) {
    if (s->changed)
        publish(s);
}

void service_start(service *s) {
    s->publisher.summary.planned_ns = clock_now_ns();
    pace_restart(&s->pace, s->publisher.summary.planned_ns);
    publish(s);
}

static void post_notice(service *s, notice_kind kind, const physd_error *message) {
    struct notice *n = &s->notices[kind];
    if (atomic_load(&n->unread))
        return;
    n->message = *message;
    atomic_store(&n->unread, true);
    service_notify(s);
}

static void report_overrun(service *s, uint64_t now_ns) {
    if (s->overrun_notice_ns && now_ns < s->overrun_notice_ns + OVERRUN_QUIET_NS)
        return;
    s->overrun_notice_ns = now_ns;
    physd_error message;
    error_set(&message, PHYSD_LATE,
              "the world does not keep its rate of %u Hz: %llu ticks are given up so far, and the "
              "last one took %.1f ms; `physctl top` shows where the time goes",
              s->pace.rate_hz, (unsigned long long)s->stats.totals.skipped,
              (double)s->tick_ns / NS_PER_MS);
    post_notice(s, NOTICE_OVERRUN, &message);
}

static void report_shortage(service *s, const physd_error *shortage) {
    frame_summary *summary = &s->publisher.summary;
    const bool is_news =
        !summary->shortage_tick || summary->tick - summary->shortage_tick > SHORTAGE_QUIET_TICKS;
    summary->shortage = *shortage;
    summary->shortage_tick = summary->tick;
    if (is_news)
        post_notice(s, NOTICE_SHORTAGE, shortage);
}

static physd_status step(service *s, physd_error *shortage) {
    if (s->replay.reader) {
        replay_step(s);
        return PHYSD_OK;
    }
    recorder_attempt(s->recorder, RECORD_STEP, 0, NULL, 0);
    s->publisher.summary.tick++;
    const physd_status status = world_step(s->world, shortage);
    recorder_commit(s->recorder);
    return status;
}

// Posts one notice when the world halts, and none for the ticks that are refused after that.
static physd_status note_halt(service *s, physd_status status, const physd_error *reason) {
    if (status != PHYSD_OK && !s->halted)
        post_notice(s, NOTICE_HALT, reason);
    s->halted = status != PHYSD_OK;
    return status;
}

physd_status service_tick(service *s, uint64_t planned_ns, physd_error *error) {
    TRY(note_halt(s, s->replay.reader ? PHYSD_OK : world_admit_tick(s->world, error), error));
    const uint64_t start_ns = clock_now_ns();
    stats_begin_tick(s, planned_ns, start_ns);
    const physd_status status = step(s, error);

    frame_summary *summary = &s->publisher.summary;
    summary->steps++;
    summary->planned_ns = planned_ns;
    state_header *header = s->publisher.header;
    atomic_store_explicit(&header->steps, summary->steps, memory_order_relaxed);
    if (status == PHYSD_CAPACITY || status == PHYSD_NO_MEMORY)
        report_shortage(s, error);
    schedule_apply_due(s);
    publish(s);
    stats_end_tick(s);

    s->tick_ns = s->published_ns - start_ns;
    atomic_store_explicit(&header->loop_ns, s->tick_ns, memory_order_relaxed);
    return note_halt(s, status == PHYSD_FAULT_RAISED ? status : PHYSD_OK, error);
}

// A client's slice ends when the next tick is due. In a loop that is behind, one always is, so
// there the clients share a quarter of the last tick's duration, and a slow world does not starve
// them.
static uint64_t slice_end_ns(const service *s, uint64_t now_ns) {
    const uint64_t deadline_ns = pace_deadline_ns(&s->pace);
    if (deadline_ns > s->published_ns)
        return min_u64(now_ns + SLICE_NS, deadline_ns);
    return now_ns + s->tick_ns / 4 / s->roster.count;
}

static void poll_journal(service *s) {
    journal_summary *journal = &s->publisher.summary.journal;
    if (!recorder_poll(s->recorder, journal))
        return;
    s->changed |= s->pace.manual || s->halted; // while the clock runs, a frame comes anyway
    if (recorder_take_alarm(s->recorder))
        post_notice(s, NOTICE_JOURNAL, &journal->trouble);
}

static service_activity serve(service *s, uint64_t now_ns) {
    _Atomic uint64_t *loops = &s->publisher.header->loops;
    atomic_store_explicit(loops, atomic_load_explicit(loops, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    atomic_store_explicit(&s->publisher.header->turn_ns, now_ns, memory_order_relaxed);
    roster_add_arrivals(s);
    uploads_deliver(s);
    files_deliver(s);
    schedule_apply_due(s);
    poll_journal(s);

    service_activity most = replay_work(s) ? SERVICE_BUSY : SERVICE_IDLE;
    for (uint32_t i = 0; i < s->roster.count; i++) {
        peer *p = s->roster.active[i];
        const uint64_t from_ns = stats_serving_clock(&s->stats, now_ns);
        const service_activity activity = intake_serve(s, p, slice_end_ns(s, now_ns));
        if (activity == SERVICE_BUSY) {
            now_ns = clock_now_ns();
            stats_charge(&s->stats, p, stats_serving_clock(&s->stats, now_ns) - from_ns);
        }
        most = activity > most ? activity : most;
        s->changed |= !p->replies.queued && p->row.orders != p->taken;
    }
    roster_reap(s);
    return most;
}

service_activity service_serve(service *s) {
    return serve(s, clock_now_ns());
}

bool service_keep_time(service *s, uint64_t now_ns) {
    if (now_ns < pace_deadline_ns(&s->pace) || s->stopping || s->replay.seeking)
        return false;
    const uint64_t overruns = s->pace.overruns;
    s->stats.tick.due_ns = pace_deadline_ns(&s->pace); // an ordered tick is due when it starts
    service_tick(s, pace_advance(&s->pace, now_ns), &(physd_error){0});
    s->stats.tick.due_ns = 0; // a faulted world ran none
    if (s->pace.overruns > overruns && !s->halted)
        report_overrun(s, now_ns);
    return true;
}

static bool someone_waits(const roster *r) {
    for (uint32_t i = 0; i < r->count; i++)
        if (atomic_load(&r->active[i]->header->waiting))
            return true;
    return false;
}

static void wake_clients(const roster *r) {
    for (uint32_t i = 0; i < r->count; i++) {
        if (r->active[i]->has_news)
            peer_wake(r->active[i]);
        r->active[i]->has_news = false;
    }
}

uint64_t service_turn(service *s) {
    uint64_t now_ns = clock_now_ns();
    const bool served = serve(s, now_ns) == SERVICE_BUSY;
    if (served)
        s->busy_ns = now_ns = clock_now_ns();
    const bool ticked = service_keep_time(s, now_ns);
    if (s->changed && (now_ns >= s->published_ns + GATHER_NS || someone_waits(&s->roster)))
        publish(s);
    wake_clients(&s->roster);

    if (served || ticked)
        return 0;
    const uint64_t deadline_ns = pace_deadline_ns(&s->pace);
    if (s->roster.count == 0 && !s->changed)
        return deadline_ns;
    const bool quiet = now_ns > s->busy_ns + QUIET_AFTER_NS;
    return min_u64(deadline_ns, now_ns + (quiet ? QUIET_NAP_NS : BUSY_NAP_NS));
}
