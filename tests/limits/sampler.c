#include "tests/limits/sampler.h"

#include "client/connection.h"
#include "client/submit.h"
#include "server/runtime/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include <xxhash.h>

enum { SLOTS = 16, TABLE_MIB = 1 };

const scene *sampler(void) {
    static scene whole;
    physd_error error = {0};
    if (!whole.count)
        cr_assert_eq(scene_load(SAMPLER_PATH, &whole, &error), PHYSD_OK, "%s", error.message);
    return &whole;
}

physd_options small_options(void) {
    physd_options options = physd_options_defaults();
    options.place = PHYSD_PLACE_EMBEDDED;
    options.max_bodies = options.max_joints = options.max_shapes = SLOTS;
    options.max_contacts = 8 * SLOTS;
    options.max_table_mib = TABLE_MIB;
    return options;
}

world_config small_config(void) {
    world_config config = world_config_defaults();
    config.max_bodies = config.max_joints = config.max_shapes = SLOTS;
    config.max_contacts = 8 * SLOTS;
    config.max_table_mib = TABLE_MIB;
    return config;
}

physd_status give_entries(physd_connection *c, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        order o = sampler()->entries[i].order;
        TRY(client_submit(c, &o));
    }
    return PHYSD_OK;
}

physd_connection *open_sampler(uint32_t end) {
    const physd_options options = small_options();
    physd_connection *c;
    physd_error error;
    if (physd_connect(&options, &c, &error) != PHYSD_OK)
        cr_assert_fail("%s", error.message);
    MUST(c, give_entries(c, 0, end));
    settle(c);
    return c;
}

physd_connection *open_whole_sampler(void) {
    return open_sampler(sampler()->count);
}

physd_status poll_any(physd_connection *c, physd_ticket ticket) {
    MUST(c, physd_wait(c, PHYSD_WAIT_TICKET, ticket, PATIENCE_MS));
    return physd_poll(c, ticket, &(physd_answer){0}, sizeof(physd_answer));
}

physd_field_def grid_field(uint32_t x, uint32_t y, uint32_t z) {
    physd_field_def def = physd_field_defaults();
    def.cell = 1;
    memcpy(def.counts, (uint32_t[]){x, y, z}, sizeof def.counts);
    return def;
}

physd_status give_heat(physd_connection *c) {
    static const char heat[] = "{\"type\": \"add_heat\", \"position\": [0, 0.1, 0], \"heat\": 1}";
    return physd_law_order(c, SAMPLER_HEAT_LAW, heat, sizeof heat - 1);
}

physd_status begin_journal(physd_connection *c, const char *folder, uint32_t chapter_ticks,
                           journal_reporter *report, physd_error *error) {
    const journal_config config = {.path = folder,
                                   .budget_bytes = 64 << 20,
                                   .chapter_ticks = chapter_ticks,
                                   .open_disk = disk_open_plain,
                                   .report = report};
    return service_record(c->place.context, &config, error);
}

void end_journal(physd_connection *c) {
    service_end_journal(c->place.context, &(physd_error){0});
}

void require_cause(trap t, const physd_error *error) {
    const char *words = error->message;
    if (t.kind == TRAP_WRITE)
        REQUIRE(t, error->status == PHYSD_IO && strstr(words, "No space left"), words);
    else if (error->status == PHYSD_IO) // as the C library said
        REQUIRE(t, strstr(words, "Cannot allocate memory"), words);
    else
        REQUIRE(t, error->status == PHYSD_NO_MEMORY && strstr(words, "memory"), words);
}

uint64_t folder_digest(const char *folder, const char *last) {
    uint64_t digest = 0;
    buffer content = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const int file = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (strcmp(entry->d_name, last) <= 0 &&
            file_read(file, UINT64_MAX, &content, NULL) == PHYSD_OK)
            digest += XXH3_64bits_withSeed(content.bytes, content.size,
                                           XXH3_64bits(entry->d_name, strlen(entry->d_name)));
        close(file);
    }
    if (!listing || closedir(listing) != 0)
        cr_assert_fail("cannot list %s", folder);
    buffer_release(&content);
    return digest;
}
