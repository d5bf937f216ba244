// Real daemons for tests, in a socket folder of the test's own. Criterion gives each test a process
// of its own; a suite that uses these needs `.fini = clean_up`.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Makes the folder on the first call, and points $PHYSD_DIR at it.
const char *private_folder(void);

// Kills the children that are left, and removes the folder.
void clean_up(void);

typedef struct path {
    char text[512];
} path;

path private_path(const char *name);
path write_private_file(const char *name, const char *content);

// Of a program of the build that this test belongs to: "physd".
path built_program(const char *name);

// As fork does. The child dies with the test, and must not use Criterion's assertions.
pid_t fork_child(void);

// Its exit status, or 128 plus the signal that killed it.
int await_child(pid_t child);

// Returns once it has stopped. SIGCONT thaws it.
void freeze_child(pid_t child);

typedef struct daemon_process {
    pid_t pid;
    int output; // its standard output
    path log;   // holds its standard error
} daemon_process;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// `prepare`, which may be NULL, runs in the child before the daemon does.
daemon_process daemon_spawn(const char *const *arguments, void (*prepare)(void));

typedef struct text {
    char bytes[8192];
} text;

// The next line of its output, with no newline; empty at the end.
text daemon_read_line(const daemon_process *d);
text daemon_log(const daemon_process *d);

void daemon_await_log(const daemon_process *d, const char *part);
void daemon_await_ready(const daemon_process *d);

// Spawns it, and waits until it is ready.
daemon_process daemon_start(const char *const *arguments);

// A bare socket, connected to it.
int daemon_dial(void);

// Sends SIGTERM, and asserts that it exits with 0: no sanitizer has found anything in it.
void daemon_stop(const daemon_process *d);

void assert_contains(const char *whole, const char *part);
