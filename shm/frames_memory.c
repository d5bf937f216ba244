#include "shm/frames_memory.h"

#define PARTS(m, layout)                                                       \
    ((segment_part[]){                                                         \
        {0, (layout)->log.offset, &(m)->fixed},                                \
        {(layout)->log.offset, (layout)->first_span, &(m)->log},               \
        {growing_table(layout).offset, SEGMENT_PART_ALIGNMENT, &(m)->growing}, \
        {0},                                                                   \
    })

static section growing_table(const frames_layout *layout) {
    return layout->tables[layout->growing_table];
}

static size_t whole_size(const frames_layout *layout) {
    return growing_table(layout).offset + section_size(growing_table(layout));
}

physd_status frames_memory_create(frames_memory *m, const frames_layout *layout, int *descriptor,
                                  physd_error *error) {
    return segment_create_parts("physd-state", whole_size(layout), SEGMENT_READ, PARTS(m, layout),
                                descriptor, error);
}

physd_status frames_memory_map(frames_memory *m, const frames_layout *layout, int descriptor,
                               physd_error *error) {
    return segment_map_parts(descriptor, whole_size(layout), SEGMENT_READ, PARTS(m, layout), error);
}

physd_status frames_memory_reserve(frames_memory *m, const frames_layout *layout,
                                   physd_error *error) {
    return segment_reserve_parts(PARTS(m, layout), error);
}

void frames_memory_release(frames_memory *m) {
    segment_release(&m->fixed);
    segment_release(&m->log);
    segment_release(&m->growing);
}
