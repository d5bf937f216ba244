// The world of a load test: a daemon that is running, or one of the generator's own.
#include "tools/physctl/load/load.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "shm/address.h"
#include "tools/physctl/sibling.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Tries the physd that lies beside this program, and then the PATH.
static _Noreturn void become_daemon(const load *l, int output) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setpgid(0, 0); // Ctrl-C is for the generator, which then ends the daemon in its own time
    signal(SIGTTOU, SIG_IGN);
    dup2(output, STDOUT_FILENO);
    const char *words[MAX_DAEMON_WORDS + 4] = {"physd", "--name", l->results.world_name};
    memcpy(words + 3, l->daemon.words, l->daemon.word_count * sizeof *words);
    become_physd(words);
    perror("physctl: physd is neither beside physctl nor on the PATH");
    _exit(EXIT_FAILURE);
}

static physd_status start_daemon(load *l, physd_error *error) {
    results *r = &l->results;
    if (!l->call->options.name)
        snprintf(r->world_name, sizeof r->world_name, "load-%d", getpid());
    r->own_daemon = true;
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return error_set(error, PHYSD_IO, "cannot start a daemon: %s", strerror(errno));
    const pid_t pid = fork();
    if (pid == 0)
        become_daemon(l, output[1]);
    close(output[1]);
    char ready[128];
    const ssize_t got = pid > 0 ? read(output[0], ready, sizeof ready) : 0;
    close(output[0]);
    l->daemon.pid = pid > 0 ? pid : 0;
    if (got > 0)
        return PHYSD_OK;
    return error_set(error, PHYSD_NO_DAEMON, "the test's own daemon did not start");
}

static physd_status connect_observer(load *l, physd_error *error) {
    physd_options options = l->call->options;
    options.name = l->results.world_name;
    options.observer = true;
    return physd_connect(&options, &l->observer, error);
}

static void announce(const results *r) {
    print_harmless(stderr, r->script);
    fprintf(stderr, " on %s \"%s\": %u Hz%s, %u thread%s\n",
            r->own_daemon ? "its own world" : "the running world", r->world_name, r->world.rate_hz,
            r->world.manual ? " but paused" : "", r->world.threads,
            r->world.threads == 1 ? "" : "s");
}

physd_status world_attach(load *l, physd_error *error) {
    if (l->observer)
        return PHYSD_OK;
    results *r = &l->results;
    address where;
    TRY(address_find(l->call->options.name, &where, error));
    memcpy(r->world_name, where.name, sizeof r->world_name);
    const char *variable = getenv("PHYSD_NAME");
    const bool named = l->call->options.name || (variable && *variable);
    const physd_status status = l->call->own_daemon ? PHYSD_NO_DAEMON : connect_observer(l, error);
    if (status == PHYSD_NO_DAEMON && (l->call->own_daemon || !named)) {
        TRY(start_daemon(l, error));
        TRY(connect_observer(l, error));
    } else {
        TRY(status);
    }
    physd_world(l->observer, &r->world, sizeof r->world);
    ledger_open(l);
    announce(r);
    if (!r->own_daemon && l->daemon.word_count)
        fputs("test.daemon does not apply to a running world; --own starts another\n", stderr);
    return PHYSD_OK;
}

void world_detach(load *l) {
    physd_close(l->observer, 0, NULL);
    arena_free(&l->daemon.memory);
    if (!l->daemon.pid)
        return;
    kill(l->daemon.pid, SIGCONT); // first, as the supervisor does
    // One that has stopped answering would not hear a request either.
    kill(l->daemon.pid, l->results.ending.status == PHYSD_TIMEOUT ? SIGKILL : SIGTERM);
    waitpid(l->daemon.pid, NULL, 0);
}
