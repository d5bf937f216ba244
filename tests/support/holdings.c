#include "tests/support/holdings.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>

static long count_entries(pid_t process, const char *name) {
    char where[64];
    snprintf(where, sizeof where, "/proc/%d/%s", process, name);
    long count = 0;
    DIR *listing = opendir(where);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    cr_assert(listing && closedir(listing) == 0);
    return count;
}

static long figure_after(const char *line, const char *label) {
    return strncmp(line, label, strlen(label)) == 0 ? strtol(line + strlen(label), NULL, 10) : 0;
}

holdings holdings_of(pid_t process) {
    holdings h = {.descriptors = count_entries(process, "fd"),
                  .threads = count_entries(process, "task")};
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/smaps", process);
    FILE *file = fopen(line, "re");
    for (bool is_shared = false; file && fgets(line, sizeof line, file);) {
        is_shared |= strstr(line, "/memfd:") != NULL;
        h.mappings += figure_after(line, "Size:") > 0;
        h.memory_kib += figure_after(line, "Anonymous:");
        if (is_shared && strncmp(line, "Rss:", 4) == 0) {
            h.shared_mappings++;
            h.shared_kib += figure_after(line, "Rss:");
            is_shared = false;
        }
    }
    cr_assert(file && fclose(file) == 0);
    return h;
}
