#include "server/service/files.h"

#include "proto/error.h"
#include "server/runtime/snapshot_file.h"
#include "server/service/apply.h"
#include "server/service/parts.h"
#include "shm/descriptor.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_JOBS = 64 }; // of all clients; each keeps a descriptor and a saved world

// How far an order has got, in its request's `done`.
enum { FILE_CAPTURING, FILE_CAPTURED, FILE_BEGUN };

struct file_job {
    task task;
    file_job *next;
    peer *client; // or NULL, once it has left
    uint64_t number;
    bool restores;
    int descriptor;
    disk_opener *open_disk;
    saved_world *world;
    buffer content; // of a file that was read, for the journal
    note_draft note;
    physd_saved saved;
    physd_error outcome;
    _Atomic bool done;
};

// ---- Descriptors --------------------------------------------------------------------------------

bool service_attach(service *s, peer *p, uint64_t number, int descriptor) {
    mailbox *box = &p->mailbox;
    const uint32_t posted = atomic_load(&box->posted);
    if (posted - atomic_load(&box->taken) == MAX_OPEN_SNAPSHOTS) {
        close_if_open(descriptor);
        return false;
    }
    box->items[posted % MAX_OPEN_SNAPSHOTS] = (struct attachment){number, descriptor};
    atomic_store(&box->posted, posted + 1);
    bell_ring(&s->publisher.header->doorbell);
    return true;
}

void mailbox_close(mailbox *box) {
    for (uint32_t i = box->taken; i != box->posted; i++)
        close_if_open(box->items[i % MAX_OPEN_SNAPSHOTS].descriptor);
}

static physd_status take_descriptor(peer *p, uint64_t number, int *out) {
    mailbox *box = &p->mailbox;
    const uint32_t taken = atomic_load(&box->taken);
    const bool is_empty = taken == atomic_load(&box->posted);
    if (is_empty ? p->gone : box->items[taken % MAX_OPEN_SNAPSHOTS].number != number)
        peer_drop(p, "it gave an order without the file that goes with it");
    if (is_empty || p->finished)
        return PHYSD_PENDING;
    *out = box->items[taken % MAX_OPEN_SNAPSHOTS].descriptor;
    atomic_store(&box->taken, taken + 1);
    return PHYSD_OK;
}

// ---- The task thread's side ---------------------------------------------------------------------

static void store(file_job *job) {
    disk *d = job->open_disk();
    snapshot_store(d, job->descriptor, job->world, &job->saved, &job->outcome);
    d->close(d);
    saved_world_release(job->world);
    job->world = NULL;
}

static void do_job(task *self, bool stopping) {
    file_job *job = (file_job *)self;
    if (job->outcome.status == PHYSD_OK && !job->restores)
        store(job);
    else if (job->outcome.status == PHYSD_OK && !stopping)
        snapshot_load_into(job->descriptor, &job->content, &job->world, &job->saved, &job->outcome);
    close_if_open(job->descriptor);
    atomic_store(&job->done, true);
}

static void dispose(task *self, bool stopping) {
    (void)stopping;
    saved_world_release(((file_job *)self)->world);
    buffer_release(&((file_job *)self)->content);
    free(self);
}

// ---- The tick thread's side ---------------------------------------------------------------------

// Even a job that has already failed goes to the task thread, because closing its file can block.
static physd_status begin_job(service *s, peer *p, const request *item, physd_error *error) {
    file_queue *queue = &s->files;
    const bool restores = item->order.op == OP_RESTORE;
    int descriptor = -1;
    if (queue->count == MAX_JOBS || (!restores && upload_is_under_way(s, p)))
        return PHYSD_PENDING;
    TRY(take_descriptor(p, item->number, &descriptor));
    file_job *job = malloc(sizeof *job);
    if (!job) {
        close_if_open(descriptor);
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to take the file");
    }
    *job = (file_job){.task.run = do_job,
                      .client = p,
                      .number = item->number,
                      .restores = restores,
                      .descriptor = descriptor,
                      .open_disk = s->config.open_disk};
    if (descriptor < 0)
        error_set(&job->outcome, PHYSD_IO, "the daemon has too many files open to take this one");
    else if (restores)
        replay_admits(s, OP_RESTORE, &job->outcome);
    else
        world_capture(s->world, false, &job->world, &job->outcome);
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    queue->count++;
    task_thread_give(&queue->tasks, &job->task);
    return PHYSD_OK;
}

// An embedded world's answers are due by the time that their tickets are returned.
physd_status files_serve(service *s, peer *p, request *item, physd_error *error) {
    if (item->done == FILE_CAPTURING && item->order.op == OP_SNAPSHOT &&
        world_capture_ahead(s->world)) {
        bell_ring(&s->publisher.header->doorbell); // so that the next turn comes at once
        return PHYSD_PENDING;
    }
    if (item->done != FILE_BEGUN) {
        item->done = FILE_CAPTURED;
        TRY(begin_job(s, p, item, error));
        item->done = FILE_BEGUN;
        p->awaited_file = item->order.op == OP_RESTORE || !s->config.shared ? item->number : 0;
    }
    return p->awaited_file ? PHYSD_PENDING : PHYSD_OK;
}

static void conclude(service *s, file_job *job) {
    peer *p = job->client;
    if (!p)
        return;
    if (job->restores && job->outcome.status == PHYSD_OK &&
        service_jump_to(s, job->world, job->note, &job->outcome) == PHYSD_OK)
        service_publish(s);
    if (job->outcome.status == PHYSD_OK)
        apply_answer(s, p, job->number, (world_answer){&job->saved, 1, sizeof job->saved});
    else
        peer_refuse(p, job->number, &job->outcome);
    if (p->awaited_file == job->number)
        p->awaited_file = 0;
}

static file_job *dequeue(file_queue *queue) {
    file_job *job = queue->first;
    queue->first = job->next;
    queue->count--;
    return job;
}

static bool is_ready(service *s, file_job *job) {
    return atomic_load(&job->done) &&
           (!job->restores || !job->client || job->outcome.status != PHYSD_OK ||
            recording_copy(s, NULL, &job->note, RECORD_RESTORE, NULL, &job->content));
}

void files_deliver(service *s) {
    while (s->files.first && is_ready(s, s->files.first)) {
        file_job *job = dequeue(&s->files);
        conclude(s, job);
        recording_forget(s, &job->note);
        job->task.run = dispose;
        task_thread_give(&s->files.tasks, &job->task);
    }
}

void files_forget_peer(service *s, const peer *p) {
    for (file_job *job = s->files.first; job; job = job->next)
        if (job->client == p)
            job->client = NULL;
}

void files_free(service *s) {
    task_thread_stop(&s->files.tasks);
    while (s->files.first)
        dispose(&dequeue(&s->files)->task, true);
}
