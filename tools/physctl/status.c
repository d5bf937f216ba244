// physctl status: a world's tick, size and health.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "shm/address.h"

#include <inttypes.h>

static void print_journal(const physd_connection *c) {
    physd_journal_info j;
    physd_journal(c, &j, sizeof j);
    if (j.state == PHYSD_JOURNAL_OFF)
        return;
    printf("journal    %s, ticks %" PRIu64 " to %" PRIu64 ", %.1f MiB", journal_state_name(j.state),
           j.first_tick, j.last_tick, (double)j.bytes / (1 << 20));
    if (j.trouble.status != PHYSD_OK) {
        fputs(": ", stdout);
        print_harmless(stdout, j.trouble.message);
    }
    putchar('\n');
}

static void print_status(const char *name, const physd_connection *c, double tick_ms) {
    physd_frame_info frame;
    physd_world_info w;
    physd_frame(c, &frame, sizeof frame);
    physd_world(c, &w, sizeof w);
    printf("world      %s\n", name);
    printf("tick       %" PRIu64 " (%s)\n", frame.tick,
           frame.faulted ? "faulted"
           : w.manual    ? "paused"
                         : "running");
    printf("hash       %016" PRIx64 "\n", frame.hash);
    printf("rate       %u Hz, %u substeps\n", w.rate_hz, w.substeps);
    printf("last tick  %.3f ms\n", tick_ms);
    printf("overruns   %" PRIu64 "\n", w.overruns);
    printf("bodies     %u of %u, %u awake\n", w.bodies, w.max_bodies, w.awake);
    printf("contacts   %u of %u\n", w.contacts, w.max_contacts);
    printf("joints     %u of %u\n", w.joints, w.max_joints);
    printf("clients    %u\n", w.clients);
    printf("threads    %u\n", w.threads);
    printf("simd       %s\n", w.simd);
    printf("io         %s\n", w.io);
    print_journal(c);
    char fault[PHYSD_MESSAGE_SIZE];
    physd_describe_fault(c, fault, sizeof fault);
    if (*fault)
        printf("fault      %s\n", fault);
    if (w.shortage.status != PHYSD_OK)
        printf("shortage   in tick %" PRIu64 ": %s\n", w.shortage_tick, w.shortage.message);
}

physd_status command_status(const invocation *call, physd_connection *c, physd_error *error) {
    address where;
    TRY(address_find(call->options.name, &where, error));
    physd_counter_values counters;
    physd_counters(c, &counters, sizeof counters);
    if (!call->json) {
        print_status(where.name, c, counters.loop_ms);
        return PHYSD_OK;
    }
    json_writer w = {.stream = stdout};
    json_begin_object(&w, NULL);
    json_write_text(&w, "name", where.name);
    write_world(&w, c);
    json_write_double(&w, "loop_ms", counters.loop_ms);
    json_end_object(&w);
    return PHYSD_OK;
}
