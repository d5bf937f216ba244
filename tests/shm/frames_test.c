#include "tests/shm/board.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static board b;
static follower f;

static void open_both(void) {
    board_open(&b);
    follower_open(&f, &b);
}

static void close_both(void) {
    frame_reader_close(&f.reader);
    frames_memory_release(&b.memory);
}

TestSuite(frames, .init = open_both, .fini = close_both, .timeout = 60);

static void publish(uint32_t frames) {
    while (frames--)
        board_publish(&b);
}

static void assert_catches_up(void) {
    cr_assert(follower_follow(&f));
    cr_assert_eq(f.frame, b.frame);
    cr_assert(follower_is_whole(&f), "frame %llu", (unsigned long long)f.frame);
}

// Each side has mappings of its own here, as a daemon and its client have.
Test(frames, a_reader_maps_more_as_the_log_and_the_last_table_grow) {
    close_both();
    board_lay_out(&b);
    frames_memory readers = {0};
    int descriptor;
    cr_assert_eq(frames_memory_create(&b.memory, &b.layout, &descriptor, NULL), PHYSD_OK);
    cr_assert_eq(frames_memory_map(&readers, &b.layout, descriptor, NULL), PHYSD_OK);
    close(descriptor);
    cr_assert_eq(frame_reader_open(&f.reader, &readers, &b.layout, 1, NULL), PHYSD_OK);
    b.writer = frame_writer_at(&b.memory, &b.layout);
    b.all_change = true;
    cr_assert(frames_reserve_rows(&b.writer, 100 * BOARD_ROWS));
    for (uint32_t frame = 0; frame < 200; frame++) {
        board_publish(&b);
        cr_assert(follower_follow(&f) && follower_is_whole(&f));
    }
    cr_assert(readers.log.size > BOARD_SPAN && readers.log.size == b.writer.span);
    cr_assert_geq(readers.growing.size, 100 * sizeof(board_row) * BOARD_ROWS);
    frames_memory_release(&readers);
}

Test(frames, a_reader_catches_up_from_any_distance) {
    for (uint32_t distance = 0; distance < 80; distance++) {
        publish(distance);
        assert_catches_up();
    }
}

Test(frames, a_reader_that_keeps_up_gets_each_frame_and_only_what_changed) {
    publish(BOARD_BURST);
    assert_catches_up();
    publish(2);
    assert_catches_up();
    uint32_t changes = 0;
    for (uint64_t frame = b.frame - 1; frame <= b.frame; frame++)
        for (uint32_t t = 0; t < BOARD_TABLES; t++)
            for (uint32_t i = 0; i < BOARD_ROWS; i++)
                changes += board_last_change(t, i, frame) == frame;
    cr_assert_eq(f.summaries_taken, 2);
    cr_assert_eq(f.rows_taken, changes);
    assert_catches_up();
    cr_assert_eq(f.summaries_taken + f.rows_taken, 0);
}

Test(frames, a_lapped_reader_copies_only_the_chunks_that_changed) {
    publish(BOARD_BURST);
    assert_catches_up();
    frame_source one_row = {.summary = &(board_row){{BOARD_BURST}},
                            .summary_size = sizeof(board_row),
                            .changed[1] = {&(uint32_t){70}, 1},
                            .read_rows = board_read_rows,
                            .context = &b};
    for (int i = 0; i < 1000; i++)
        frames_publish(&b.writer, &one_row);
    assert_catches_up();
    cr_assert_eq(f.summaries_taken, 1);
    cr_assert_eq(f.rows_taken, FRAMES_CHUNK_ROWS + 1);
}

Test(frames, the_log_grows_only_when_large_frames_persist) {
    publish(2000);
    cr_assert_eq(b.writer.span, BOARD_SPAN);
    b.all_change = true;
    for (int i = 0; i < 200; i++) {
        publish(1);
        assert_catches_up();
    }
    cr_assert_gt(b.writer.span, BOARD_SPAN);
    publish(3);
    assert_catches_up();
    cr_assert_eq(f.summaries_taken, 3);
}

// Stands for a reader on another core, at every point of a frame that is being written.
static void follow_in_mid_frame(void *context, uint32_t table, const uint32_t *indices,
                                uint32_t count, void *rows) {
    const uint64_t before = f.frame;
    cr_assert_not(follower_follow(&f));
    cr_assert_eq(f.frame, before);
    cr_assert(follower_is_whole(&f));
    board_read_rows(context, table, indices, count, rows);
}

Test(frames, a_reader_that_cannot_catch_up_keeps_its_last_whole_frame) {
    publish(3);
    assert_catches_up();
    publish(BOARD_BURST - 4);
    uint32_t all[BOARD_ROWS];
    for (uint32_t i = 0; i < BOARD_ROWS; i++)
        all[i] = i;
    const board_row summary = board_row_of(++b.frame);
    frames_publish(&b.writer, &(frame_source){.summary = &summary,
                                              .summary_size = sizeof summary,
                                              .changed = {{all, BOARD_ROWS}, {all, BOARD_ROWS}},
                                              .read_rows = follow_in_mid_frame,
                                              .context = &b});
    assert_catches_up();
}

// The reader's first store into its staging area faults, and the writer then runs on the same
// thread: after the reader has looked at the cursors, and before it has copied what they promise.
static uint32_t frames_in_mid_copy;

static void overtake(int number) {
    (void)number;
    mprotect(f.reader.staged.bytes, 1, PROT_READ | PROT_WRITE);
    publish(frames_in_mid_copy);
}

Test(frames, a_reader_that_is_overtaken_in_mid_copy_is_still_whole) {
    for (uint32_t behind = 1; behind < 12; behind++) {
        for (frames_in_mid_copy = 1; frames_in_mid_copy < 12; frames_in_mid_copy++) {
            publish(behind);
            const uint64_t least = b.frame;
            sigaction(SIGSEGV,
                      &(struct sigaction){.sa_handler = overtake, .sa_flags = SA_RESETHAND}, NULL);
            mprotect(f.reader.staged.bytes, 1, PROT_NONE);
            cr_assert(follower_follow(&f) && b.frame > least);
            cr_assert(f.frame >= least && follower_is_whole(&f));
            assert_catches_up();
        }
    }
}

Test(frames, only_the_newest_events_are_kept) {
    enum { COUNT = 3 * BOARD_EVENTS + 7 };
    board_row events[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        events[i] = board_row_of(i);
    frames_publish_events(&b.writer, events, 20);
    cr_assert_eq(frames_oldest_event(&f.reader), 0);
    frames_publish_events(&b.writer, events + 20, COUNT - 20);
    cr_assert_eq(frames_oldest_event(&f.reader), COUNT - BOARD_EVENTS);
    for (uint32_t i = 0; i < COUNT; i++) {
        board_row event;
        const bool kept = frames_read_event(&f.reader, i, &event);
        cr_assert_eq(kept, i >= COUNT - BOARD_EVENTS);
        cr_assert(!kept || board_row_is(&event, i));
    }
}
