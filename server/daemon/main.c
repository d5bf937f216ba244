// physd: sets the world up, serves it until something ends it, and takes it down again.
#include "proto/error.h"
#include "proto/version.h"
#include "server/base/thread.h"
#include "server/daemon/acceptor.h"
#include "server/daemon/flags.h"
#include "server/daemon/keeper.h"
#include "server/daemon/listener.h"
#include "server/daemon/log.h"
#include "server/daemon/manager.h"
#include "server/daemon/origin.h"
#include "server/daemon/supervisor.h"
#include "server/runtime/plugins.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, LOG_CHECK_MS = 1000 };

typedef struct server {
    flags flags;
    plugins plugins;
    listener listener;
    int signals; // a signalfd
    io *io;
    int news; // an eventfd, by which the tick thread calls on this one
    origin origin;
    service *service;
    bool holds_lifeline, ticks;
    pthread_t tick_thread;
    _Atomic bool ticks_must_end, ticks_have_ended;
    acceptor *acceptor;
    int failure_status;
    physd_error error;
} server;

// ---- The tick thread ----------------------------------------------------------------------------

static void notify(void *context) {
    eventfd_write(((const server *)context)->news, 1);
}

// It owns the world, and does nothing but run the service's turns and sleep.
static void *run_ticks(void *context) {
    server *s = context;
    prctl(PR_SET_TIMERSLACK, 1UL); // by default every sleep may end 50 microseconds late
    const bell *doorbell = &service_state(s->service)->doorbell;
    for (;;) {
        const uint32_t seen = bell_read(doorbell);
        if (atomic_load(&s->ticks_must_end) || service_is_stopping(s->service))
            break;
        const uint64_t wake_ns = service_turn(s->service);
        if (wake_ns && !s->flags.spin)
            bell_wait(doorbell, seen, wake_ns);
    }
    atomic_store(&s->ticks_have_ended, true);
    notify(s);
    return NULL;
}

// Returns once the turn in hand is over.
static void end_ticks(server *s) {
    atomic_store(&s->ticks_must_end, true);
    bell_ring(&service_state(s->service)->doorbell);
    pthread_join(s->tick_thread, NULL);
}

// ---- Setting up ---------------------------------------------------------------------------------

// Each thread would reserve a heap of 64 MiB, and commonly a stack of 8. And glibc would raise its
// mmap threshold, so that an arriving mesh grew by copying, on the tick thread, not by remapping.
static void tune_memory(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 << 20);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

// Were one of them closed, a segment could get its number, and the log would be written into it.
static void fill_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

// The usual soft limit of 1,024 is for programs that call select, and is too few for MAX_PEERS.
static void allow_all_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// `way` is NULL for the first that works.
static io *open_io(const char *way, physd_error *error) {
    if (way)
        return strcmp(way, "poll") == 0 ? io_on_poll(error) : io_on_uring(error);
    io *uring = io_on_uring(error);
    if (uring)
        return uring;
    log_line("%s; using poll", error->message);
    return io_on_poll(error);
}

static physd_status load_world(server *s) {
    TRY(plugins_load(s->flags.plugins.all, &s->plugins, &s->error));
    s->flags.world.laws = s->plugins.laws;
    TRY(origin_read(&s->origin, &s->flags, &s->error));
    // Not sooner, so that a scene which is slow to read can be interrupted.
    TRY(signals_catch(s->flags.game, &s->signals, &s->error));
    service_config config = {
        .world = s->flags.world,
        .manual = s->flags.manual,
        .shared = true,
        .io = s->io->name,
        .open_disk = s->io->open_disk,
        .notify = notify,
        .context = s,
    };
    origin_configure(&s->origin, &config);
    const physd_status status = service_create(&config, &s->service, &s->error);
    if (status == PHYSD_INVALID) // a flag's value
        s->failure_status = EXIT_USAGE;
    TRY(status);
    return origin_load(&s->origin, &s->flags, s->service, config.open_disk, &s->error);
}

static physd_status start(server *s) {
    allow_all_descriptors();
    TRY(listener_claim(&s->listener, &s->error));
    s->io = open_io(s->flags.io, &s->error);
    if (!s->io)
        return PHYSD_IO;
    s->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (s->news < 0)
        return error_set(&s->error, PHYSD_IO, "cannot make an eventfd: %s", strerror(errno));
    TRY(load_world(s));

    s->acceptor->io = s->io;
    s->acceptor->service = s->service;
    s->acceptor->access = s->listener.access;
    s->acceptor->leases = s->flags.journal
                              ? leases_in(s->origin.journal_lock, "")
                              : leases_in(s->listener.folder, s->listener.address.name);
    s->acceptor->world = s->origin.world;
    TRY(lifeline_hold(&service_state(s->service)->lifeline, &s->acceptor->lifeline_word,
                      &s->error));
    s->holds_lifeline = true;
    TRY(listener_listen(&s->listener, &s->error));
    acceptor_open(s->acceptor, s->listener.socket);

    service_start(s->service);
    s->ticks = thread_create(&s->tick_thread, "physd-tick", run_ticks, s);
    if (!s->ticks)
        return error_set(&s->error, PHYSD_IO, "cannot start the tick thread");

    printf("ready %s\n", s->listener.address.name);
    fflush(stdout);
    if (s->flags.game)
        supervisor_tell_ready();
    else
        manager_tell("READY=1");
    return PHYSD_OK;
}

// ---- Serving ------------------------------------------------------------------------------------

// Returns whether the tick thread has ended.
static bool take_news(server *s) {
    eventfd_read(s->news, &(eventfd_t){0});
    acceptor_reap(s->acceptor);
    physd_error notice;
    for (notice_kind kind = 0; kind < NOTICE_KINDS; kind++) {
        if (!service_next_notice(s->service, kind, &notice))
            continue;
        if (kind == NOTICE_HALT)
            log_limited(LOG_FAULTS, "%s: %s",
                        notice.status == PHYSD_INVALID ? "no tick can run" : "fault",
                        notice.message);
        else
            log_line("%s", notice.message);
    }
    return atomic_load(&s->ticks_have_ended);
}

// Returns whether it ends the daemon.
static bool take_signal(const server *s) {
    struct signalfd_siginfo info;
    if (read(s->signals, &info, sizeof info) != sizeof info || info.ssi_signo != SIGCHLD)
        return true;
    keeper_check();
    return false;
}

static int timeout_ms(const server *s) {
    const int acceptor_ms = acceptor_timeout_ms(s->acceptor);
    return log_counts(false) && acceptor_ms < 0 ? LOG_CHECK_MS : acceptor_ms;
}

static void serve(server *s) {
    io_request signals = {.verb = IO_READABLE, .descriptor = s->signals};
    io_request news = {.verb = IO_READABLE, .descriptor = s->news};
    s->io->start(s->io, &signals);
    s->io->start(s->io, &news);
    for (;;) {
        io_request *done = s->io->wait(s->io, timeout_ms(s));
        if (done != &signals && done != &news)
            acceptor_handle(s->acceptor, done);
        else if (done == &signals ? take_signal(s) : take_news(s))
            return;
        else
            s->io->start(s->io, done);
    }
}

// ---- Taking down --------------------------------------------------------------------------------

// The journal and the name are given up first, so that a client which sees the end can start the
// next daemon. Returns whether the journal, if there is one, has saved the world.
static bool stop(server *s) {
    if (s->ticks && !s->flags.game)
        manager_tell("STOPPING=1");
    if (s->ticks)
        end_ticks(s);
    const bool saved = !s->service || service_end_journal(s->service, &s->error) == PHYSD_OK;
    if (!saved)
        log_line("%s: %s", s->flags.journal, s->error.message);
    keeper_join();
    origin_unlock(&s->origin);
    listener_close(&s->listener);
    if (s->ticks)
        service_close(s->service, "the daemon has stopped");
    if (s->io)
        s->io->destroy(s->io);
    acceptor_close(s->acceptor);
    if (s->holds_lifeline)
        lifeline_drop(&service_state(s->service)->lifeline);
    if (s->service)
        service_destroy(s->service);
    origin_close(&s->origin);
    return saved;
}

static int run(server *s) {
    const bool started = start(s) == PHYSD_OK;
    if (started)
        serve(s);
    else
        log_line("%s", s->error.message);
    const bool saved = stop(s);
    log_counts(true);
    return !started ? s->failure_status : saved ? EXIT_SUCCESS : EXIT_UNSAVED;
}

int main(int count, char **arguments) {
    if (count == 1 && strcmp(arguments[0], KEEPER_NAME) == 0)
        keeper_main();
    // Static for its size, and because the kernel may finish a receive into it as late as the exit.
    static acceptor sockets;
    server s = {
        .origin.keep_tail = keeper_start, .acceptor = &sockets, .failure_status = EXIT_FAILURE};
    fill_standard_descriptors();
    tune_memory();
    setvbuf(stderr, NULL, _IOLBF, 0); // so that the game's output cannot split a line of the log
    physd_status status = flags_parse(arguments + (count > 0), &s.flags, &s.error);
    if (status == PHYSD_OK && (s.flags.help || s.flags.version)) {
        if (s.flags.help)
            flags_print_help(stdout);
        else
            puts("physd " RELEASE_VERSION);
        return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (status == PHYSD_OK)
        status = listener_prepare(&s.listener, s.flags.name, s.flags.group, &s.error);
    if (status != PHYSD_OK) {
        log_line("%s (see physd --help)", s.error.message);
        return EXIT_USAGE;
    }
    manager_find();
    int exit_status = EXIT_FAILURE;
    if (s.flags.game &&
        !supervise(s.flags.game, s.listener.address.name, &s.origin.is_restart, &exit_status))
        return exit_status;
    return run(&s);
}
