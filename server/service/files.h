// Snapshots and restores. The main thread receives their descriptors, a task thread writes or reads
// them, and the tick thread only captures the world, or restores one.
#pragma once

#include "proto/messages.h"
#include "server/service/request.h"
#include "server/service/service.h"

// A client's descriptors on their way from the main thread to the tick thread. It begins zeroed.
typedef struct mailbox {
    struct attachment {
        uint64_t number; // of its order
        int descriptor;
    } items[MAX_OPEN_SNAPSHOTS];
    _Atomic uint32_t posted, taken;
} mailbox;

void mailbox_close(mailbox *box);

typedef struct file_job file_job;

typedef struct file_queue {
    task_thread tasks;
    file_job *first, *last;
    uint32_t count;
} file_queue;

// Carries out an order of ROLE_SAVED. PHYSD_PENDING means that it has to be called again. Once
// it is under way, its answer or refusal comes from files_deliver.
physd_status files_serve(service *s, peer *p, request *item, physd_error *error);

// Answers for the jobs that the task thread has done, and restores what it has read.
void files_deliver(service *s);

// Its snapshots are still written.
void files_forget_peer(service *s, const peer *p);
void files_free(service *s);
