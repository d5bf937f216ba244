#include "tools/bench/daemon.h"

#include "shm/address.h"
#include "tools/bench/bench.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bench_daemon start_daemon(const char *path, const char *flag, uint32_t value) {
    bench_daemon d = {.folder = "/tmp/physd-bench-XXXXXX"};
    if (!mkdtemp(d.folder))
        die("cannot make a folder in /tmp");
    setenv("PHYSD_DIR", d.folder, true);
    setenv("PHYSD_NAME", "bench", true);
    char number[16];
    snprintf(number, sizeof number, "%u", value);
    int ready[2];
    d.pid = pipe(ready) == 0 ? fork() : -1;
    if (d.pid < 0)
        die("cannot start a second process");
    if (d.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ready[1], STDOUT_FILENO);
        if (freopen("/dev/null", "w", stderr)) // its log would break up the table
            execl(path, path, "--threads", "1", flag, value ? number : NULL, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ready[1]);
    char line[128];
    if (read(ready[0], line, sizeof line) <= 0)
        die("%s did not start", path);
    close(ready[0]);
    physd_error error;
    if (physd_connect(NULL, &d.c, &error) != PHYSD_OK)
        die("%s", error.message);
    return d;
}

void stop_daemon(bench_daemon d) {
    physd_close(d.c, 0, NULL);
    kill(d.pid, SIGTERM);
    waitpid(d.pid, NULL, 0);
    char lock[sizeof d.folder + 16];
    snprintf(lock, sizeof lock, "%s/bench" ADDRESS_LOCK_SUFFIX, d.folder);
    unlink(lock);
    rmdir(d.folder);
}

double resident_bytes(pid_t pid) {
    char path[32], line[128];
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    FILE *in = fopen(path, "r");
    if (!in || !fgets(line, sizeof line, in))
        die("cannot read %s", path);
    fclose(in);
    char *resident = NULL;
    (void)strtod(line, &resident);
    return strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
}
