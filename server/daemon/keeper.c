#include "server/daemon/keeper.h"

#include "server/daemon/log.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t keeper;               // or 0
static int tail_memory, tail_file; // -1 once they are closed
static struct sigaction former_actions[NSIG];

// It is given the tail's memory as its standard input, and the tail's file as its output.
_Noreturn void keeper_main(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, KEEPER_NAME);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    _exit(tail_await_writer(STDOUT_FILENO) && tail_save(STDIN_FILENO, STDOUT_FILENO) ? 0 : 1);
}

static void log_failure(const char *cause) {
    log_line(KEEPER_NAME " cannot run (%s), so a kill may lose the last orders", cause);
}

// Unlike fork, this leaves the world's pages alone, so it costs the tick thread nothing.
static void spawn(void) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, tail_memory, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, tail_file, STDOUT_FILENO);
    const int failure = posix_spawn(&keeper, "/proc/self/exe", &files, NULL,
                                    (char *[]){(char[]){KEEPER_NAME}, NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    if (failure)
        log_failure(strerror(failure));
}

// Then the signal goes to whoever had it before, such as a sanitizer. A fault comes again by
// itself, with its address, when the instruction is retried.
static void save_and_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    tail_save(tail_memory, tail_file);
    sigaction(number, &former_actions[number], NULL);
    if (info->si_code <= 0) // it was sent
        raise(number);
}

void keeper_start(const tail *t) {
    tail_memory = t->memory;
    tail_file = t->file;
    signal(SIGCHLD, SIG_DFL); // were it ignored, the keeper's death would go unnoticed
    const struct sigaction save = {.sa_sigaction = save_and_crash,
                                   .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND | SA_ONSTACK)};
    for (const int *crash = (int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, 0}; *crash; crash++)
        sigaction(*crash, &save, &former_actions[*crash]);
    spawn();
}

void keeper_check(void) {
    int status;
    if (!keeper || waitpid(keeper, &status, WNOHANG) != keeper)
        return;
    keeper = 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
        spawn();
        log_line(KEEPER_NAME " was killed%s", keeper ? ", and another has taken its place" : "");
    } else {
        log_failure("it has ended");
    }
}

void keeper_join(void) {
    tail_memory = tail_file = -1;
    if (keeper)
        waitpid(keeper, NULL, 0);
}
