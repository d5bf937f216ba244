// libFuzzer's way in.
#include "tests/fuzz/fence.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/watch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *seed_folder;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "\n");
    abort();
}

void require_reason(physd_status status, const physd_error *error) {
    if (status == PHYSD_OK)
        return;
    const size_t length = strnlen(error->message, sizeof error->message);
    REQUIRE(error->status == status && length > 0 && length < sizeof error->message,
            "status %d came with status %d and %zu bytes of reason", status, error->status, length);
}

// ---- Files --------------------------------------------------------------------------------------

void file_write(const char *name, bytes content) {
    const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
    REQUIRE(file >= 0 && write(file, content.start, content.size) == (ssize_t)content.size,
            "cannot write %s", name);
    close(file);
}

bytes file_content(const char *name) {
    const int file = open(name, O_RDONLY | O_CLOEXEC);
    const off_t size = lseek(file, 0, SEEK_END);
    char *content = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    REQUIRE(content && pread(file, content, (size_t)size, 0) == size, "cannot read %s", name);
    close(file);
    return (bytes){content, (size_t)size};
}

void seed_write(const char *name, bytes content) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%s", seed_folder, name);
    file_write(path, content);
}

// ---- libFuzzer ----------------------------------------------------------------------------------

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    fence_build();
    // What the product says of bad input would bury what libFuzzer says, which keeps its own copy.
    stderr = fopen("/dev/null", "we");
    if (*count != 3 || strcmp((*arguments)[1], "--sow") != 0)
        return 0;
    seed_folder = (*arguments)[2];
    target.sow();
    exit(0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fence_enter();
    watch_begin();
    target.run((bytes){(const char *)data, size});
    fence_leave();
    return 0;
}
