#include "server/daemon/keeper.h"

#include "proto/error.h"
#include "server/daemon/log.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t keeper; // or 0
static int tail_memory, tail_file;
static struct sigaction former_actions[NSIG];

// It is given the tail's memory as its standard input, and the tail's file as its output.
_Noreturn void keeper_main(void) {
    prctl(PR_SET_NAME, KEEPER_NAME);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    _exit(tail_await_writer(STDOUT_FILENO) && tail_save(STDIN_FILENO, STDOUT_FILENO) ? 0 : 1);
}

// Unlike fork, this leaves the world's pages alone, so it costs the tick thread nothing.
static physd_status spawn(physd_error *error) {
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, tail_memory, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, tail_file, STDOUT_FILENO);
    const int failure = posix_spawn(&keeper, "/proc/self/exe", &files, &attributes,
                                    (char *[]){(char[]){KEEPER_NAME}, NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure
               ? error_set(error, PHYSD_IO, "cannot start " KEEPER_NAME ": %s", strerror(failure))
               : PHYSD_OK;
}

// On return, a fault happens again, and a signal that was sent has to be sent again.
static void save_and_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    tail_save(tail_memory, tail_file);
    sigaction(number, &former_actions[number], NULL);
    if (info->si_code <= 0)
        raise(number);
}

static void handle_crashes(bool saving) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    const struct sigaction save = {.sa_sigaction = save_and_crash,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (const int *n = crashes; n < crashes + sizeof crashes / sizeof *crashes; n++)
        sigaction(*n, saving ? &save : &former_actions[*n], saving ? &former_actions[*n] : NULL);
}

physd_status keeper_start(const tail *t, physd_error *error) {
    tail_memory = t->memory;
    tail_file = t->file;
    signal(SIGCHLD, SIG_DFL); // were it ignored, the keeper's death would go unnoticed
    handle_crashes(true);
    return spawn(error);
}

void keeper_check(void) {
    int status;
    if (!keeper || waitpid(keeper, &status, WNOHANG) != keeper)
        return;
    keeper = 0;
    physd_error error = {.message = KEEPER_NAME " has failed"};
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && spawn(&error) == PHYSD_OK)
        log_line(KEEPER_NAME " was killed, and another has taken its place");
    else
        log_line("%s, so killing the daemon may lose its last orders", error.message);
}

void keeper_join(void) {
    if (tail_file)
        handle_crashes(false);
    if (keeper)
        waitpid(keeper, NULL, 0);
}
