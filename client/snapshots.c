// Saving and restoring the world. The physics opens no path that a client names, so paths end here.
#include "client/connection.h"

#include "client/results.h"
#include "client/submit.h"
#include "shm/descriptor.h"
#include "shm/draft.h"

#include <errno.h>
#include <fcntl.h>

static physd_status ask(physd_connection *c, op_code op, int descriptor, physd_ticket *ticket) {
    TRY(client_submit_with_file(c, op, descriptor));
    *ticket = c->last_order;
    return PHYSD_OK;
}

physd_status physd_snapshot(physd_connection *c, int descriptor, physd_ticket *ticket) {
    return ask(c, OP_SNAPSHOT, descriptor, ticket);
}

physd_status physd_restore(physd_connection *c, int descriptor, physd_ticket *ticket) {
    return ask(c, OP_RESTORE, descriptor, ticket);
}

static physd_status ask_and_wait(physd_connection *c, op_code op, int descriptor,
                                 uint32_t timeout_ms, physd_saved *saved) {
    physd_ticket ticket = 0;
    TRY(ask(c, op, descriptor, &ticket));
    const physd_status status = physd_wait(c, PHYSD_WAIT_TICKET, ticket, timeout_ms);
    if (status == PHYSD_OK)
        return physd_poll_saved(c, ticket, saved, sizeof *saved);
    physd_forget(c, ticket);
    return status;
}

static physd_status conclude(physd_connection *c, physd_status status, const char *path,
                             const physd_saved *saved, physd_saved *out, size_t size) {
    if (status != PHYSD_OK)
        return error_locate(&c->error, path, 0);
    if (out)
        put_result(out, size, saved, sizeof *saved);
    return PHYSD_OK;
}

physd_status physd_snapshot_file(physd_connection *c, const char *path, uint32_t timeout_ms,
                                 physd_saved *saved, size_t size) {
    physd_saved written = {0};
    draft file;
    physd_status status = draft_open(&file, AT_FDCWD, path, &c->error);
    if (status == PHYSD_OK)
        status = ask_and_wait(c, OP_SNAPSHOT, file.descriptor, timeout_ms, &written);
    if (status == PHYSD_OK)
        status = draft_publish(&file, &c->error);
    draft_close(&file);
    return conclude(c, status, path, &written, saved, size);
}

physd_status physd_restore_file(physd_connection *c, const char *path, uint32_t timeout_ms,
                                physd_saved *saved, size_t size) {
    physd_saved restored = {0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // or a FIFO would block here
    physd_status status = file < 0 ? error_set(&c->error, PHYSD_IO, "%s", strerror(errno))
                                   : ask_and_wait(c, OP_RESTORE, file, timeout_ms, &restored);
    close_if_open(file);
    if (status == PHYSD_OK)
        status = physd_sync(c, timeout_ms);
    return conclude(c, status, path, &restored, saved, size);
}
