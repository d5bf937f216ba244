// A snapshot file while it is being written or read: a header, named sections and a checksum.
#pragma once

#include "proto/base/hash_table.h"
#include "server/world/history/history.h"
#include "server/world/snapshot/stream.h"

enum { SECTION_NAME_SIZE = 16 };

typedef struct section {
    stream stream;
    char name[SECTION_NAME_SIZE + 1];
    uint32_t index; // of its saved world
    bool opened;
} section;

typedef struct archive {
    bool reading;
    uint32_t version;  // of the format, when reading
    uint32_t revision; // of the engine that wrote it
    uint32_t index;    // of the saved world whose sections are passing: 0, then its checkpoints
    physd_error error;

    section *sections;
    uint32_t section_count, section_room;
    section spare; // stands in, dead, for those that do not fit

    // The shapes that have a geometry are stored once for the whole file, and named by number.
    stream *geometries;
    hash_table geometry_numbers; // when writing
    shape *built;                // when reading
    uint32_t geometry_count;
} archive;

// Each must be closed, whatever happens.
void archive_begin_writing(archive *a, uint32_t worlds);
void archive_begin_reading(archive *a, const void *bytes, size_t size);

// The present world's section of that name. One that the file lacks is empty, and one that
// stays empty is not written. It lasts until the archive is closed.
stream *archive_section(archive *a, const char *name);

// The same for a solver's cache, but NULL if it is another engine's.
stream *archive_cache(archive *a, const char *name);

// Refuses a file in which anything was left unread.
void archive_end_reading(archive *a);
void archive_end_writing(archive *a, void **bytes, size_t *size);

physd_status archive_close(archive *a, physd_error *error);

// ---- Sections -----------------------------------------------------------------------------------

extern const state_record saved_world_state[], material_state[], lasting_force_state[],
    history_state[];

void geometries_open(archive *a);
void geometries_close(archive *a);

// When reading, gives the caller a reference.
void pass_shape(archive *a, stream *s, shape *value);
bool require_scale(stream *s, const shape *given, vec3 scale);

// The materials, shapes, bodies, joints and vehicles in which `m` differs from `base`, which may
// be NULL.
void pass_slots(archive *a, saved_world *m, const saved_world *base);

// The records of one kind in which a tree of the history differs from `base`, and a mark of their
// end.
void pass_past_records(archive *a, uint32_t kind, stream *state, stream *caches,
                       record_tree *records, record_tree base);

// It comes after check_world, and adds to the needs.
void pass_history(archive *a, saved_world *m, const saved_world *base);

// The laws, the fault, the fields and the carries. It comes after the slots.
void pass_laws(archive *a, saved_world *m, const saved_world *base);

// Each refuses a record that was read and is not sound by itself, and may say whether it passed.
void check_material(stream *s, uint32_t slot, const material *m);
bool check_body(stream *s, uint32_t slot, const saved_body *k);
void check_caches(stream *s, uint32_t slot, const saved_body *k);
bool check_joint(stream *s, uint32_t slot, const saved_joint *k);
bool check_vehicle(stream *s, uint32_t slot, const vehicle *v);

// Refuses a saved world whose records do not fit together, and works out its needs.
void check_world(stream *s, saved_world *m);
