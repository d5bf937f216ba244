// A small, busy world for the journal's tests, and ways to look at its files.
#pragma once

#include "client/physd.h"
#include "server/journal/catalog.h"
#include "tests/support/game.h"
#include "tests/tools/run.h"

#include <criterion/criterion.h>

#define JOURNAL_SUITE(suite) TestSuite(suite, .fini = clean_up, .timeout = 240)

// In the test's private folder.
const char *journal_path(void);

// Starts a paused daemon with small capacities on that journal. More words may follow.
#define START_JOURNALING(...)                                                                   \
    daemon_start(WORDS("--manual", "--max-bodies", "256", "--max-joints", "64", "--max-shapes", \
                       "16", "--journal", journal_path(), __VA_ARGS__))

// A floor, a dozen cubes, a joint, a character and a cart.
void build_playroom(physd_connection *c);

// Some orders for the playroom, which follow from the tick alone, and keep it moving.
void meddle(physd_connection *c, uint64_t tick);

// Meddles and steps, and notes each tick's hash in `hashes`, which may be NULL.
void play(physd_connection *c, uint32_t ticks, uint64_t *hashes);

// It takes long to build. Its order is just long enough to go as an upload, in one fragment.
physd_shape_id add_slow_shape(physd_connection *c);

// Waits until this tick is the last that is written.
void await_recorded(physd_connection *c, uint64_t tick);

// With SIGKILL, and closes the connection, which may be NULL.
void crash(const daemon_process *d, physd_connection *c);

// With the law "crash", which dies when it is told to.
daemon_process start_with_plugin(void);
void await_crash(const daemon_process *d);

// Reconnects, and asserts that the world is the same.
physd_reunion rejoin(physd_connection *c);

// Under the key "hash".
uint64_t hash_in(const char *json);

// ---- Files --------------------------------------------------------------------------------------

path journal_file(file_name name);
buffer read_whole(path file);
void write_whole(path file, buffer content); // and frees it

// Has `change` look at each record of a log, and seals the blocks again.
typedef void record_changer(record_kind kind, void *content);
void rewrite_log(uint64_t number, record_changer *change);

// Makes it say that a later engine wrote it.
void mark_with_next_revision(path snapshot);
