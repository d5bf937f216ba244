#include "shm/gauges.h"

#include "shm/segment.h"
#include "shm/words.h"

#include <string.h>

_Static_assert(sizeof(physd_timing_totals) < GAUGES_MAX_STRIDE && sizeof(physd_capacity) % 8 == 0,
               "rows are whole words, and fit a reader's copy");

static section place(size_t row_size, uint32_t count, size_t *size) {
    const uint32_t stride = (uint32_t)(sizeof(uint64_t) + row_size);
    return (section){segment_place(size, (size_t)stride * count), stride, count};
}

gauges_layout gauges_lay_out(uint32_t peers, size_t *size) {
    gauges_layout layout;
    layout.timing = place(sizeof(physd_timing_totals), 1, size);
    layout.ticks = place(sizeof(physd_tick_record), GAUGES_TICKS, size);
    layout.clients = place(sizeof(physd_client_info), peers, size);
    layout.capacities = place(sizeof(physd_capacity), GAUGES_CAPACITIES, size);
    return layout;
}

static _Atomic uint64_t *stamp_of(const void *base, section s, uint64_t index) {
    return (void *)((char *)base + s.offset + index % s.capacity * s.stride);
}

void gauge_write(void *base, section s, uint64_t index, uint64_t stamp, const void *row) {
    _Atomic uint64_t *item = stamp_of(base, s, index);
    atomic_store_explicit(item, 0, memory_order_relaxed);
    atomic_thread_fence(memory_order_release); // whoever sees a new word also sees the 0
    words_store((void *)(item + 1), row, s.stride - sizeof *item);
    atomic_store_explicit(item, stamp, memory_order_release);
}

void gauge_set(void *base, section s, uint64_t index, size_t offset, uint64_t value) {
    atomic_store_explicit(stamp_of(base, s, index) + 1 + offset / sizeof value, value,
                          memory_order_relaxed);
}

bool gauge_read(const void *base, section s, uint64_t index, uint64_t stamp, void *row,
                size_t size) {
    const _Atomic uint64_t *item = stamp_of(base, s, index);
    if (atomic_load_explicit(item, memory_order_acquire) != stamp)
        return false;
    uint64_t copy[GAUGES_MAX_STRIDE / sizeof(uint64_t)];
    const size_t known = min_u64(s.stride - sizeof *item, sizeof copy);
    words_load(copy, (const void *)(item + 1), known);
    atomic_thread_fence(memory_order_acquire);
    memset(row, 0, size);
    memcpy(row, copy, min_u64(size, known));
    return atomic_load_explicit(item, memory_order_relaxed) == stamp;
}
