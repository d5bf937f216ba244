#include "server/daemon/supervisor.h"

#include "server/daemon/log.h"
#include "server/daemon/manager.h"
#include "shm/clock.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNALLED_STATUS = 128, // plus the signal, as a shell reports it
    MAX_RESTARTS = 5,       // in a row, of daemons that each lived for less than STEADY_NS
};

#define STEADY_NS (60 * NS_PER_S)
#define PAUSE_NS (25 * NS_PER_MS) // before the second restart in a row; it then doubles

typedef struct supervisor {
    char *const *words;
    const char *world_name;
    sigset_t caught, inherited_mask;

    pid_t daemon, game; // while they run; or 0
    bool has_game;      // or had
    bool ending;        // the exit status is known, and the daemon has been told to stop
    bool is_unsaved;
    int exit_status;

    uint64_t start_ns; // of the daemon: past while it runs, and else to come, or NEVER_NS
    uint32_t restarts;
} supervisor;

static int shell_status(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
}

static void end_with(supervisor *s, int exit_status) {
    s->ending = true;
    s->exit_status = exit_status;
    if (s->daemon) {
        // Sent later, SIGCONT could cancel the stop that a leak checker waits for at the exit.
        kill(s->daemon, SIGCONT);
        kill(s->daemon, SIGNAL_SUPERVISION);
    }
}

// ---- The game -----------------------------------------------------------------------------------

static void start_game(supervisor *s) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &s->inherited_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int failure =
        setenv("PHYSD_NAME", s->world_name, 1) != 0
            ? errno
            : posix_spawnp(&s->game, s->words[0], NULL, &attributes, s->words, environ);
    posix_spawnattr_destroy(&attributes);
    s->has_game = true;
    if (failure) {
        s->game = 0;
        log_line("cannot start the game %.160s: %s", s->words[0], strerror(failure));
        end_with(s, EXIT_FAILURE);
    } else {
        manager_tell("READY=1");
    }
}

static void pass_on(supervisor *s, const siginfo_t *info) {
    const int number = info->si_signo;
    // A terminal sends its keys' signals to the whole process group.
    const bool is_from_a_key =
        (number == SIGINT || number == SIGQUIT) && info->si_code == SI_KERNEL;
    if (s->game) {
        if (!is_from_a_key || getpgid(s->game) != getpgrp())
            kill(s->game, number);
    } else if (!s->ending) {
        end_with(s, SIGNALLED_STATUS + number);
    } else if (is_from_a_key && s->daemon) { // whoever presses it again will not wait for the disk
        kill(s->daemon, SIGKILL);
    }
}

// ---- The daemon ---------------------------------------------------------------------------------

static void plan_restart(supervisor *s, const char *cause) {
    const uint64_t now_ns = clock_now_ns();
    if (now_ns - s->start_ns >= STEADY_NS)
        s->restarts = 0;
    if (s->restarts == MAX_RESTARTS) {
        log_line("the daemon has died again (%s), and stays down after %d restarts in a row; the "
                 "game goes on without it",
                 cause, MAX_RESTARTS);
        s->start_ns = NEVER_NS;
        return;
    }
    log_line("the daemon has died (%s); starting it again", cause);
    s->start_ns = now_ns + (s->restarts ? PAUSE_NS << (s->restarts - 1) : 0);
    s->restarts++;
}

static void note_daemon_exit(supervisor *s, int status) {
    const char *cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it failed";
    s->daemon = 0;
    s->is_unsaved = shell_status(status) == EXIT_UNSAVED;
    if (status != 0 && !s->is_unsaved && s->game) {
        plan_restart(s, cause);
        return;
    }
    s->start_ns = NEVER_NS; // a game outlives a world that was stopped under it
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGNAL_SUPERVISION)
        log_line("the daemon has died (%s)", cause);
    if (!s->has_game && !s->ending)
        end_with(s, shell_status(status));
}

// Returns true in the new daemon. That keeps the game's signals blocked.
static bool fork_daemon(supervisor *s) {
    const pid_t parent = getpid();
    s->start_ns = clock_now_ns();
    s->daemon = fork();
    if (s->daemon < 0) {
        log_line("cannot start the daemon: %s", strerror(errno));
        note_daemon_exit(s, EXIT_FAILURE << 8); // the wait status of an exit with that code
        return false;
    }
    if (s->daemon > 0)
        return false;
    if (prctl(PR_SET_PDEATHSIG, SIGNAL_SUPERVISION) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    sigset_t stop; // until the daemon catches it, so that a slow start can be interrupted
    sigemptyset(&stop);
    sigaddset(&stop, SIGNAL_SUPERVISION);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    return true;
}

void supervisor_tell_ready(void) {
    const pid_t parent = getppid();
    sigset_t pending;
    // An orphan has been told to stop, and its new parent expects no signal.
    if (sigpending(&pending) == 0 && !sigismember(&pending, SIGNAL_SUPERVISION))
        kill(parent, SIGNAL_SUPERVISION);
}

// ---- Waiting ------------------------------------------------------------------------------------

// As a container's first process it also inherits orphans, such as a crashed daemon's keeper.
static void reap(supervisor *s) {
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == s->daemon) {
            note_daemon_exit(s, status);
        } else if (child == s->game) {
            s->game = 0;
            end_with(s, shell_status(status));
        }
    }
}

static void take_signal(supervisor *s) {
    const uint64_t now_ns = clock_now_ns(), left_ns = max_u64(s->start_ns, now_ns) - now_ns;
    const struct timespec left = {(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
    siginfo_t info;
    const int number =
        sigtimedwait(&s->caught, &info, s->daemon || s->start_ns == NEVER_NS ? NULL : &left);
    if (number == SIGCHLD)
        reap(s);
    else if (number == SIGNAL_SUPERVISION && !s->has_game && !s->ending)
        start_game(s);
    else if (number > 0 && number != SIGNAL_SUPERVISION)
        pass_on(s, &info);
}

static void catch_signals(supervisor *s) {
    s->caught = signals_that_end();
    const int others[] = {SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGNAL_SUPERVISION};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        sigaddset(&s->caught, others[i]);
    signal(SIGCHLD, SIG_DFL); // were it ignored, the children's statuses would be thrown away
    sigset_t blocked = s->caught;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &s->inherited_mask);
}

bool supervise(char *const *game, const char *world_name, bool *is_restart, int *exit_status) {
    supervisor s = {.words = game, .world_name = world_name};
    catch_signals(&s);
    while (!s.ending || s.daemon) {
        *is_restart = s.has_game;
        if (s.daemon || s.start_ns > clock_now_ns())
            take_signal(&s);
        else if (fork_daemon(&s))
            return true;
    }
    *exit_status = s.is_unsaved && s.exit_status == 0 ? EXIT_UNSAVED : s.exit_status;
    return false;
}
