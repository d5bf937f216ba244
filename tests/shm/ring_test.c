#include "shm/segment.h"
#include "shm/sender.h"

#include <criterion/criterion.h>
#include <string.h>

enum { CAPACITY = 256 };

static segment memory;
static sender writer;
static ring reader;
static buffer got;

static void open_ring(void) {
    cr_assert_eq(segment_reserve(ring_footprint(CAPACITY), &memory, NULL), PHYSD_OK);
    writer = (sender){.ring = ring_at(memory.bytes, CAPACITY)};
    reader = ring_at(memory.bytes, CAPACITY);
}

static void close_ring(void) {
    buffer_release(&writer.backlog);
    buffer_release(&got);
    segment_release(&memory);
}

TestSuite(ring, .init = open_ring, .fini = close_ring, .timeout = 60);

static void fill(char *record, size_t size) {
    for (size_t i = 0; i < size; i++)
        record[i] = (char)(size + i);
}

static bool queue_record(size_t size) {
    char *record = sender_queue(&writer, size);
    if (record)
        fill(record, size);
    return record != NULL;
}

static void assert_arrives(size_t size) {
    got.size = 0;
    while (ring_receive(&reader, &got) != RING_WHOLE)
        sender_flush(&writer);
    size_t same = 0;
    while (same < got.size && got.bytes[same] == (char)(size + same))
        same++;
    cr_assert(got.size == size && same == size, "a record of %zu bytes", size);
}

Test(ring, records_of_every_size_arrive_whole_and_in_order) {
    for (size_t size = 1; size < (size_t)3 * CAPACITY; size++)
        cr_assert(queue_record(size));
    for (size_t size = 1; size < (size_t)3 * CAPACITY; size++)
        assert_arrives(size);
    cr_assert_eq(writer.queued, 0);
    cr_assert_eq(ring_receive(&reader, &got), RING_NOTHING);
}

Test(ring, a_record_made_in_place_does_not_overtake_the_backlog) {
    queue_record(8);
    sender_flush(&writer);
    for (size_t size = 9; size <= 11; size += 2) {
        size_t room;
        char *record = sender_room(&writer, &room);
        cr_assert_geq(room, size);
        fill(record, size);
        sender_commit(&writer, size);
        cr_assert_eq(writer.queued, size - 9);
        queue_record(size + 1);
    }
    for (size_t size = 8; size <= 12; size++)
        assert_arrives(size);
}

Test(ring, a_reserved_backlog_refuses_when_full_and_never_runs_out_when_kept_short) {
    cr_assert_eq(buffer_map(&writer.backlog, 4096, 4096, NULL), PHYSD_OK);
    cr_assert_not(queue_record(4096));
    cr_assert_eq(writer.queued, 0);
    for (size_t i = 0; i < 3; i++)
        queue_record(300 + i);
    for (size_t i = 0; i < 200; i++) {
        cr_assert(queue_record(303 + i % 50));
        assert_arrives(i < 3 ? 300 + i : 303 + (i - 3) % 50);
    }
}

Test(ring, a_fragment_stays_until_there_is_room_for_it) {
    queue_record(100);
    sender_flush(&writer);
    buffer small;
    cr_assert_eq(buffer_map(&small, 99, 99, NULL), PHYSD_OK);
    cr_assert_eq(ring_receive(&reader, &small), RING_NO_ROOM);
    buffer_release(&small);
    assert_arrives(100);
}

Test(ring, a_reader_believes_no_impossible_cursor_or_header) {
    const struct {
        uint64_t written;
        fragment_header header;
    } lies[] = {
        {CAPACITY + 8, {8, 1}}, {UINT64_MAX - 7, {8, 1}},    {13, {1, 1}},
        {16, {9, 1}},           {CAPACITY, {UINT32_MAX, 1}}, {16, {8, 2}},
    };
    for (size_t i = 0; i < sizeof lies / sizeof *lies; i++) {
        reader = ring_at(memory.bytes, CAPACITY);
        reader.cursors->written = lies[i].written;
        memcpy(reader.bytes, &lies[i].header, sizeof(fragment_header));
        cr_assert(ring_receive(&reader, &got) == RING_NOTHING && reader.broken, "lie %zu", i);
    }
    cr_assert_eq(got.size, 0);
}

Test(ring, a_writer_believes_no_reader_that_is_ahead_of_it) {
    writer.ring.cursors->read = 8;
    queue_record(8);
    cr_assert_not(sender_flush(&writer));
    cr_assert(writer.ring.broken);
}
