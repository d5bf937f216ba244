#include "tests/limits/trap.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    _Atomic bool is_set;
    trap trap;
    _Atomic uint32_t calls;
    _Atomic int64_t held; // blocks and mappings
} state;

static _Thread_local uint64_t allocations;

static bool fails(trap_kind kind) {
    allocations += kind == TRAP_ALLOCATION;
    if (!state.is_set || kind != state.trap.kind)
        return false;
    const uint32_t call = ++state.calls;
    if (call < state.trap.nth || (call > state.trap.nth && !state.trap.lasting))
        return false;
    errno = kind == TRAP_WRITE ? ENOSPC : ENOMEM;
    return true;
}

static void *hold(void *block) {
    state.held += block != NULL;
    return block;
}

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

// ---- Memory -------------------------------------------------------------------------------------

WRAP(malloc);
void *__wrap_malloc(size_t size) {
    return fails(TRAP_ALLOCATION) ? NULL : hold(__real_malloc(size));
}

WRAP(calloc);
void *__wrap_calloc(size_t count, size_t size) {
    return fails(TRAP_ALLOCATION) ? NULL : hold(__real_calloc(count, size));
}

WRAP(realloc);
void *__wrap_realloc(void *block, size_t size) {
    if (!block)
        return __wrap_malloc(size);
    return fails(TRAP_ALLOCATION) ? NULL : __real_realloc(block, size);
}

WRAP(free);
void __wrap_free(void *block) {
    state.held -= block != NULL;
    __real_free(block);
}

WRAP(mmap);
void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset) {
    if (fails(TRAP_ALLOCATION))
        return MAP_FAILED;
    void *bytes = __real_mmap(at, size, protection, flags, file, offset);
    state.held += bytes != MAP_FAILED;
    return bytes;
}

WRAP(munmap);
int __wrap_munmap(void *bytes, size_t size) {
    state.held--;
    return __real_munmap(bytes, size);
}

// ---- Calls in which the C library allocates -----------------------------------------------------

WRAP(pthread_create);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *settings, void *(*run)(void *),
                          void *argument) {
    return fails(TRAP_ALLOCATION) ? EAGAIN : __real_pthread_create(thread, settings, run, argument);
}

WRAP(fopen);
FILE *__wrap_fopen(const char *path, const char *mode) {
    return fails(TRAP_ALLOCATION) ? NULL : __real_fopen(path, mode);
}

WRAP(opendir);
DIR *__wrap_opendir(const char *path) {
    return fails(TRAP_ALLOCATION) ? NULL : __real_opendir(path);
}

// Its caller frees the text.
WRAP(open_memstream);
FILE *__wrap_open_memstream(char **text, size_t *size) {
    return fails(TRAP_ALLOCATION) ? NULL : hold(__real_open_memstream(text, size));
}

// It does without the memory if it has to.
WRAP(qsort);
void __wrap_qsort(void *items, size_t count, size_t size,
                  int (*compare)(const void *, const void *)) {
    allocations++;
    __real_qsort(items, count, size, compare);
}

// ---- Files --------------------------------------------------------------------------------------

// A disk that fills up takes part of a write, and fails the next.
WRAP(pwrite);
ssize_t __wrap_pwrite(int file, const void *bytes, size_t size, off_t offset) {
    if (!fails(TRAP_WRITE))
        return __real_pwrite(file, bytes, size, offset);
    __real_pwrite(file, bytes, size / 2, offset);
    errno = ENOSPC;
    return -1;
}

// No test pulls the plug, so there is no need to wait for the disk.
WRAP(fdatasync);
int __wrap_fdatasync(int file) {
    (void)file;
    return fails(TRAP_WRITE) ? -1 : 0;
}

WRAP(fsync);
int __wrap_fsync(int file) {
    return __wrap_fdatasync(file);
}

WRAP(ftruncate);
int __wrap_ftruncate(int file, off_t size) {
    return fails(TRAP_WRITE) ? -1 : __real_ftruncate(file, size);
}

WRAP(openat);
int __wrap_openat(int folder, const char *path, int flags, ...) {
    if (!(flags & O_WRONLY))
        return __real_openat(folder, path, flags);
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return fails(TRAP_WRITE) ? -1 : __real_openat(folder, path, flags, mode);
}

WRAP(linkat);
int __wrap_linkat(int folder, const char *path, int new_folder, const char *new_path, int flags) {
    return fails(TRAP_WRITE) ? -1 : __real_linkat(folder, path, new_folder, new_path, flags);
}

WRAP(renameat);
int __wrap_renameat(int folder, const char *path, int new_folder, const char *new_path) {
    return fails(TRAP_WRITE) ? -1 : __real_renameat(folder, path, new_folder, new_path);
}

// ---- Trials -------------------------------------------------------------------------------------

// Left alone, glibc would take each new world's large arrays from the heap, and have to clear them.
__attribute__((constructor)) static void prepare_allocators(void) {
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
}

void trap_set(trap t) {
    state.trap = t;
    state.calls = 0;
    state.is_set = true;
}

bool trap_lift(void) {
    state.is_set = false;
    return state.calls >= state.trap.nth;
}

uint64_t allocations_made(void) {
    return allocations;
}

int64_t things_held(void) {
    enum { DESCRIPTORS = 48 }; // more than a trial has open at once
    int64_t count = state.held;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

uint32_t for_every_nth(trap_kind kind, bool lasting, trial *run, void *context) {
    const int64_t before = things_held();
    for (trap t = {kind, 1, lasting};; t.nth++) {
        const bool sprung = run(t, context);
        REQUIRE(t, things_held() == before, "memory or a descriptor has leaked");
        if (!sprung)
            return t.nth - 1;
    }
}

void require(trap t, bool holds, const char *condition, const char *detail, int line) {
    if (holds)
        return;
    trap_lift();
    cr_assert_fail("line %d, with %s %u%s failing: not %s: %s", line,
                   t.kind == TRAP_WRITE ? "write" : "allocation", t.nth,
                   t.lasting ? " and all after it" : "", condition, detail);
}
