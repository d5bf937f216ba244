#include "client/host/staging.h"

#include "proto/capacity.h"

#include <string.h>

static uint32_t capacity_of(const frame_summary *summary, uint32_t table) {
    const uint32_t capacities[STATE_TABLE_COUNT] = {
        [STATE_TABLE_WORLD + TABLE_MOTION] = summary->max_bodies,
        [STATE_TABLE_WORLD + TABLE_BODY] = summary->max_bodies,
        [STATE_TABLE_WORLD + TABLE_LABEL] = summary->max_bodies,
        [STATE_TABLE_WORLD + TABLE_TOUCH] = summary->max_contacts,
        [STATE_TABLE_WORLD + TABLE_SHAPE] = summary->max_shapes,
        [STATE_TABLE_WORLD + TABLE_JOINT] = summary->max_joints,
        [STATE_TABLE_WORLD + TABLE_LOAD] = summary->max_joints,
        [STATE_TABLE_WORLD + TABLE_VEHICLE] = vehicle_capacity(summary->max_bodies),
    };
    return capacities[table] ? capacities[table] : 1;
}

void staging_reserve(staging *s, space *from) {
    frames_layout *frames = &s->layout.frames;
    for (uint32_t t = 0; t < STATE_TABLE_COUNT; t++) {
        const uint32_t capacity = capacity_of(&s->summary, t);
        frames->tables[t] = (section){.stride = state_row_size(t), .capacity = capacity};
        s->tables[t] = (staged_table){.rows = space_array(from, capacity, state_row_size(t)),
                                      .listed = SPACE_ARRAY(from, bool, capacity),
                                      .changed = SPACE_ARRAY(from, uint32_t, capacity)};
    }
    frames->events.stride = sizeof(physd_event);
    frames->events.capacity = event_capacity(s->summary.max_bodies);
    frames->growing_table = STATE_TABLE_LAW_BLOCKS;
    frames->first_span = first_log_span(s->summary.max_bodies);
    size_t size = sizeof(state_header);
    s->layout.gauges = gauges_lay_out(1, &size); // they stay empty
    frames_lay_out(frames, size);
    if (frames_memory_reserve(&s->memory, frames, &from->failure) != PHYSD_OK)
        return;
    s->header = (void *)s->memory.fixed.bytes;
    s->frames = frame_writer_at(&s->memory, frames);
}

static void *edit(staging *s, uint32_t table, uint32_t index) {
    staged_table *t = &s->tables[table];
    if (!t->listed[index])
        t->changed[t->changed_count++] = index;
    s->changed = t->listed[index] = true;
    return t->rows + (size_t)index * state_row_size(table);
}

void *staging_edit(staging *s, frame_table table, uint32_t index) {
    return edit(s, STATE_TABLE_WORLD + table, index);
}

static void copy_rows(void *context, uint32_t table, const uint32_t *indices, uint32_t count,
                      void *rows) {
    const staged_table *t = &((const staging *)context)->tables[table];
    const size_t size = state_row_size(table);
    for (uint32_t i = 0; i < count; i++)
        memcpy((char *)rows + i * size, t->rows + indices[i] * size, size);
}

void staging_publish(staging *s, peer_row client) {
    *(peer_row *)edit(s, STATE_TABLE_PEERS, 0) = client;
    s->summary.serial++;
    s->summary.events = s->frames.events;
    frame_source source = {&s->summary, sizeof s->summary, .read_rows = copy_rows, .context = s};
    for (uint32_t t = 0; t < STATE_TABLE_COUNT; t++) {
        source.changed[t].indices = s->tables[t].changed;
        source.changed[t].count = s->tables[t].changed_count;
    }
    frames_publish(&s->frames, &source);
    for (staged_table *t = s->tables; t < s->tables + STATE_TABLE_COUNT; t++)
        while (t->changed_count)
            t->listed[t->changed[--t->changed_count]] = false;
    s->changed = false;
}
