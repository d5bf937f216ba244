#include "server/runtime/snapshot_file.h"

#include "proto/error.h"
#include "server/world/snapshot.h"
#include "shm/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TELLING_BYTES = 64 }; // enough to tell a snapshot from any other file

static physd_saved describe(const saved_world *m, size_t size) {
    const saved_world_info info = saved_world_describe(m);
    return (physd_saved){info.tick, info.hash, size, info.revision,
                         .exact = info.revision == ENGINE_REVISION};
}

static physd_status replace_content(disk *d, int file, const void *bytes, size_t size,
                                    physd_error *error) {
    uint64_t old_size = 0;
    TRY(file_check_size(size, error));
    TRY(file_measure(file, &old_size, error));
    if (old_size && fcntl(file, F_GETFL) & O_APPEND)
        return error_set(error, PHYSD_INVALID, "the file is open for appending, and is not empty");
    TRY(disk_write(d, file, bytes, size, 0, error));
    if (old_size > size && ftruncate(file, (off_t)size) != 0)
        return error_set(error, PHYSD_IO, "cannot shorten the file: %s", strerror(errno));
    return disk_sync(d, file, error);
}

physd_status snapshot_store(disk *d, int file, const saved_world *m, physd_saved *saved,
                            physd_error *error) {
    void *bytes = NULL;
    size_t size = 0;
    TRY(snapshot_write(m, &bytes, &size, error));
    const physd_status status = replace_content(d, file, bytes, size, error);
    free(bytes);
    *saved = describe(m, size);
    return status;
}

// Its start is looked at first, so that a huge file of another kind is refused at once.
physd_status snapshot_load_into(int file, buffer *content, saved_world **out, physd_saved *saved,
                                physd_error *error) {
    TRY(file_read(file, TELLING_BYTES, content, error));
    if (snapshot_is_one(content->bytes, content->size))
        TRY(file_read(file, UINT64_MAX, content, error));
    TRY(snapshot_read(content->bytes, content->size, out, error));
    *saved = describe(*out, content->size);
    return PHYSD_OK;
}

physd_status snapshot_load(int file, saved_world **out, physd_error *error) {
    buffer content = {0};
    const physd_status status = snapshot_load_into(file, &content, out, &(physd_saved){0}, error);
    buffer_release(&content);
    return status;
}

physd_status snapshot_load_path(int folder, const char *path, saved_world **out,
                                physd_error *error) {
    const int file = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const physd_status status = file < 0 ? error_set(error, PHYSD_IO, "%s", strerror(errno))
                                         : snapshot_load(file, out, error);
    close_if_open(file);
    return status == PHYSD_OK ? PHYSD_OK : error_locate(error, path, 0);
}

bool path_is_snapshot(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode)) // even opening a pipe would disturb it
        return false;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    char start[TELLING_BYTES];
    const ssize_t size = file < 0 ? 0 : read(file, start, sizeof start);
    close_if_open(file);
    return size > 0 && snapshot_is_one(start, (size_t)size);
}

void config_make_room(world_config *config, world_config theirs) {
    config->rate_hz = theirs.rate_hz;
    config->substeps = theirs.substeps;
    // The default for contacts follows the bodies, and stays unless theirs were set higher.
    if (config->max_contacts || theirs.max_contacts > 8 * (uint64_t)config->max_bodies)
        config->max_contacts = (uint32_t)max_u64(config->max_contacts, theirs.max_contacts);
    config->max_bodies = (uint32_t)max_u64(config->max_bodies, theirs.max_bodies);
    config->max_joints = (uint32_t)max_u64(config->max_joints, theirs.max_joints);
    config->max_shapes = (uint32_t)max_u64(config->max_shapes, theirs.max_shapes);
    config->max_table_mib = (uint32_t)max_u64(config->max_table_mib, theirs.max_table_mib);
}
