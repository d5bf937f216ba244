#include "tests/support/daemon.h"

#include "shm/address.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CHILDREN = 64, MAX_ARGUMENTS = 32 };

// A `.fini` takes no argument, so what it has to clean up is kept here.
static struct {
    char folder[32];
    pid_t children[MAX_CHILDREN]; // that are not waited for yet
    int child_count;
} leftovers;

// ---- Files --------------------------------------------------------------------------------------

const char *private_folder(void) {
    if (!*leftovers.folder) {
        snprintf(leftovers.folder, sizeof leftovers.folder, "/tmp/physd-test-XXXXXX");
        cr_assert_not_null(mkdtemp(leftovers.folder));
        setenv("PHYSD_DIR", leftovers.folder, true);
        unsetenv("PHYSD_NAME");
        unsetenv("NOTIFY_SOCKET");
    }
    return leftovers.folder;
}

path private_path(const char *name) {
    path p;
    snprintf(p.text, sizeof p.text, "%s/%s", private_folder(), name);
    return p;
}

path write_private_file(const char *name, const char *content) {
    const path p = private_path(name);
    FILE *file = fopen(p.text, "w");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
    return p;
}

path built_program(const char *name) {
    char folder[400] = {0};
    cr_assert_gt(readlink("/proc/self/exe", folder, sizeof folder - 1), 0);
    path p;
    snprintf(p.text, sizeof p.text, "%.*s/../%s", (int)(strrchr(folder, '/') - folder), folder,
             name);
    return p;
}

static int remove_entry(const char *name, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(name);
}

void clean_up(void) {
    for (int i = 0; i < leftovers.child_count; i++) {
        kill(leftovers.children[i], SIGKILL);
        waitpid(leftovers.children[i], NULL, 0);
    }
    if (*leftovers.folder)
        nftw(leftovers.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// ---- Children -----------------------------------------------------------------------------------

pid_t fork_child(void) {
    private_folder();
    while (leftovers.child_count && !leftovers.children[leftovers.child_count - 1])
        leftovers.child_count--;
    cr_assert_lt(leftovers.child_count, MAX_CHILDREN);
    const pid_t parent = getpid(), child = fork();
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        // Tests that run in the background, or under nohup, would pass on that these are ignored.
        signal(SIGINT, SIG_DFL);
        signal(SIGQUIT, SIG_DFL);
        signal(SIGHUP, SIG_DFL);
        return 0;
    }
    cr_assert_gt(child, 0);
    leftovers.children[leftovers.child_count++] = child;
    return child;
}

int await_child(pid_t child) {
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    for (int i = 0; i < leftovers.child_count; i++)
        if (leftovers.children[i] == child)
            leftovers.children[i] = leftovers.children[--leftovers.child_count];
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void freeze_child(pid_t child) {
    int status = 0;
    kill(child, SIGSTOP);
    cr_assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
}

// ---- Daemons ------------------------------------------------------------------------------------

daemon_process daemon_spawn(const char *const *arguments, void (*prepare)(void)) {
    const path program = built_program("physd");
    const char *words[MAX_ARGUMENTS] = {program.text};
    for (int i = 0; arguments[i]; i++)
        words[i + 1] = arguments[i];

    daemon_process d = {.log = private_path("log-XXXXXX")};
    const int log = mkostemp(d.log.text, O_CLOEXEC);
    int output[2] = {-1, -1};
    cr_assert(log >= 0 && pipe2(output, O_CLOEXEC) == 0);
    d.pid = fork_child();
    if (d.pid == 0) {
        dup2(output[1], STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        if (prepare)
            prepare();
        execv(program.text, (char *const *)words);
        _exit(127);
    }
    close(log);
    close(output[1]);
    d.output = output[0];
    return d;
}

text daemon_read_line(const daemon_process *d) {
    text line = {{0}};
    char next;
    for (size_t i = 0; i < sizeof line - 1 && read(d->output, &next, 1) == 1 && next != '\n'; i++)
        line.bytes[i] = next;
    return line;
}

text daemon_log(const daemon_process *d) {
    text log = {{0}};
    const int file = open(d->log.text, O_RDONLY | O_CLOEXEC);
    cr_assert_geq(read(file, log.bytes, sizeof log - 1), 0);
    close(file);
    return log;
}

void daemon_await_log(const daemon_process *d, const char *part) {
    while (!strstr(daemon_log(d).bytes, part))
        usleep(1000);
}

void daemon_await_ready(const daemon_process *d) {
    const text line = daemon_read_line(d), log = daemon_log(d);
    cr_assert(strncmp(line.bytes, "ready ", 6) == 0, "the daemon did not start: %s", log.bytes);
}

daemon_process daemon_start(const char *const *arguments) {
    const daemon_process d = daemon_spawn(arguments, NULL);
    daemon_await_ready(&d);
    return d;
}

int daemon_dial(void) {
    address a;
    cr_assert_eq(address_find(NULL, &a, NULL), PHYSD_OK);
    const struct sockaddr_un where = address_socket(&a, -1);
    const int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(line, (const struct sockaddr *)&where, sizeof where), 0);
    return line;
}

void daemon_stop(const daemon_process *d) {
    kill(d->pid, SIGTERM);
    const int status = await_child(d->pid);
    const text log = daemon_log(d);
    cr_assert_eq(status, 0, "the daemon ended with %d: %s", status, log.bytes);
    close(d->output);
}

void assert_contains(const char *whole, const char *part) {
    cr_assert_not_null(strstr(whole, part), "expected \"%s\" in \"%s\"", part, whole);
}
