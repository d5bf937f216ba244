#include "tests/fuzz/fence.h"

#include "tests/fuzz/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

WRAP(open);
WRAP(openat);
WRAP(fopen);
WRAP(opendir);
WRAP(realpath);
WRAP(fsync);
WRAP(fdatasync);

static char folder[PATH_MAX];
static int outside; // the folder that the process started in
static bool fenced;

// ---- The folder ---------------------------------------------------------------------------------

static void empty_folder(void) {
    DIR *listing = __real_opendir(folder);
    REQUIRE(listing, "%s has gone", folder);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_type != DT_DIR)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static void remove_folder(void) {
    empty_folder();
    rmdir(folder);
}

void fence_build(void) {
    const char *temporary = getenv("TMPDIR");
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/physd-fuzz-XXXXXX", temporary ? temporary : "/tmp");
    outside = open(".", O_PATH | O_CLOEXEC);
    REQUIRE(mkdtemp(name) && realpath(name, folder) && outside >= 0, "cannot make %s", name);
    setenv("PHYSD_DIR", folder, true);
    atexit(remove_folder);
}

void fence_enter(void) {
    REQUIRE(chdir(folder) == 0, "%s has gone", folder);
    fenced = true;
    REQUIRE(open("/", O_PATH) < 0 && !fopen("./..", "re"), "the fence does not hold");
}

void fence_leave(void) {
    fenced = false;
    empty_folder();
    REQUIRE(fchdir(outside) == 0, "the starting folder has gone");
}

const char *fence_folder(void) {
    return folder;
}

// ---- The C library, as the product sees it ------------------------------------------------------

// Nothing can make a link in the folder, and so the path's spelling tells where it leads.
static bool admits(const char *path) {
    const size_t length = strlen(folder);
    const bool starts_inside = path[0] != '/' || (strncmp(path, folder, length) == 0 &&
                                                  (path[length] == '/' || path[length] == 0));
    if (!fenced || (starts_inside && !strstr(path, "..")))
        return true;
    errno = EACCES;
    return false;
}

static int open_with(int base, const char *path, int flags, va_list rest) {
    const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    return admits(path) ? __real_openat(base, path, flags, creates ? va_arg(rest, mode_t) : 0) : -1;
}

int __wrap_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int file = open_with(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return file;
}

int __wrap_openat(int base, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int file = open_with(base, path, flags, rest);
    va_end(rest);
    return file;
}

FILE *__wrap_fopen(const char *path, const char *mode) {
    return admits(path) ? __real_fopen(path, mode) : NULL;
}

DIR *__wrap_opendir(const char *path) {
    return admits(path) ? __real_opendir(path) : NULL;
}

char *__wrap_realpath(const char *path, char *resolved) {
    return admits(path) ? __real_realpath(path, resolved) : NULL;
}

// Waiting for the disk would take most of the time.
int __wrap_fsync(int file) {
    (void)file;
    return 0;
}

int __wrap_fdatasync(int file) {
    return __wrap_fsync(file);
}
