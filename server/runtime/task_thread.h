// A thread for tasks that would hold up a tick. It starts with its first task, and runs them in
// the order given. Handing one over takes no lock.
#pragma once

#include "shm/bell.h"

#include <pthread.h>
#include <stdbool.h>

// Stands first in the struct that says what to do. It is the task thread's until `run` is called.
typedef struct task {
    void (*run)(struct task *self, bool stopping);
    struct task *next;
} task;

// It begins zeroed, but for the first two members.
typedef struct task_thread {
    const char *name;
    bell *finished; // rung after each task
    bell work;
    task *_Atomic tasks; // the newest first
    _Atomic bool stopping;
    bool started;
    pthread_t thread;
} task_thread;

void task_thread_give(task_thread *c, task *e);

// Returns when all tasks have been run, those that had not begun with `stopping` set.
void task_thread_stop(task_thread *c);
