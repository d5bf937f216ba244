// A small world with one of everything: each kind of shape, field and law, and traffic.
#pragma once

#include "client/physd.h"
#include "proto/formats/scene.h"
#include "server/service/service.h"
#include "tests/limits/trap.h"
#include "tests/support/game.h"

#include <criterion/criterion.h>

#define LIMITS_SUITE(suite) TestSuite(suite, .fini = clean_up, .timeout = 900)

#define EXPECT_REFUSED(c, status, call, words)                \
    do {                                                      \
        EXPECT(c, status, call);                              \
        assert_contains(physd_last_error(c)->message, words); \
    } while (0)

#define SAMPLER_PATH "tests/limits/everything.json"

enum { SAMPLER_BALL = 2, SAMPLER_CAPSULE = 4, SAMPLER_WALKER = 8, SAMPLER_FREE_SLOT = 9 };
enum { SAMPLER_HEAT_LAW = 0, SAMPLER_LAWS = 9 };

// It is read once, and never freed.
const scene *sampler(void);

// Of an embedded world that is just large enough, and so is quick to make.
physd_options small_options(void);
world_config small_config(void);

// These two give the scene's entries from `first` to before `end`. The second starts a small world.
physd_status give_entries(physd_connection *c, uint32_t first, uint32_t end);
physd_connection *open_sampler(uint32_t end);
physd_connection *open_whole_sampler(void);

// Waits for any kind of answer, and takes it.
physd_status poll_any(physd_connection *c, physd_ticket ticket);

// Of cells of 1 m.
physd_field_def grid_field(uint32_t x, uint32_t y, uint32_t z);

// Has the heat law read some JSON.
physd_status give_heat(physd_connection *c);

// Starts a journal for an embedded world, as a daemon would. It lasts until end_journal.
physd_status begin_journal(physd_connection *c, const char *folder, uint32_t chapter_ticks,
                           journal_reporter *report, physd_error *error);
void end_journal(physd_connection *c);

// Asserts that an error names the trap's kind of shortage as its cause.
void require_cause(trap t, const physd_error *error);

// Of the names and the contents of a folder's files, but for those whose names come after `last`.
uint64_t folder_digest(const char *folder, const char *last);
