// Plays a journal and checks its hashes, with nothing but the world and libc, so that it is quick
// to build for another processor. It writes the world's last state as a snapshot.
//
//   crosscheck JOURNAL CHAPTER SNAPSHOT      CHAPTER counts from 0, and is where to start
#include "proto/base/isa.h"
#include "proto/error.h"
#include "server/journal/reader.h"
#include "server/runtime/snapshot_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static physd_status save(world *w, const char *path, physd_error *error) {
    saved_world *end = NULL;
    TRY(world_capture(w, true, &end, error));
    const int file = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
    const physd_status status =
        snapshot_store(disk_open_plain(), file, end, &(physd_saved){0}, error);
    saved_world_release(end);
    close(file);
    return status;
}

static physd_status play(journal_reader *r, char *const *words, physd_error *error) {
    TRY(journal_reader_open(r, words[1], error));
    const uint32_t first = (uint32_t)strtoul(words[2], NULL, 10);
    if (first >= catalog_count(&r->catalog))
        return error_set(error, PHYSD_NOT_FOUND, "the journal has no chapter %u", first);
    world_config config = world_config_defaults();
    catalog_configure(&r->catalog, &config);
    player *p = &r->player;
    TRY(world_create(&config, &p->world, error));
    TRY(player_enter(p, first, error));
    TRY(player_run(p, UINT64_MAX, error));
    if (p->difference.status != PHYSD_OK)
        return (*error = p->difference).status;
    const world_summary end = world_summarize(p->world);
    printf("to tick %" PRIu64 ", hash %016" PRIx64 "; all %" PRIu64 " hashes agree, with %s\n",
           end.tick, end.hash, p->compared, isa_name());
    return save(p->world, words[3], error);
}

int main(int count, char **words) {
    if (count != 4) {
        fputs("usage: crosscheck JOURNAL CHAPTER SNAPSHOT\n", stderr);
        return 2;
    }
    journal_reader r;
    physd_error error;
    const physd_status status = play(&r, words, &error);
    if (status != PHYSD_OK)
        fprintf(stderr, "crosscheck: %s\n", error.message);
    world_destroy(r.player.world);
    journal_reader_close(&r);
    return status != PHYSD_OK;
}
