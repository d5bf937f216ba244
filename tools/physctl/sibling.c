#include "tools/physctl/sibling.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

void become_physd(const char *const *words) {
    char path[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", path, sizeof path - sizeof "physd") > 0
                      ? strrchr(path, '/')
                      : NULL;
    if (slash) {
        memcpy(slash + 1, "physd", sizeof "physd");
        execv(path, (char *const *)words);
    }
    execvp("physd", (char *const *)words);
}
