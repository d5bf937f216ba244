// A scene file, read as the list of orders that builds it.
#pragma once

#include "proto/formats/arena.h"
#include "proto/formats/source.h"
#include "proto/ops.h"

enum { SCENE_VERSION = 1 };

typedef struct scene_entry {
    order order;     // of ROLE_ORDER; has passed order_check; every id has PHYSD_ANY_GENERATION
    const char *key; // of the list or the setting that it came from: "bodies", "gravity"
    uint32_t index;  // in that list, or SCENE_NO_INDEX
    uint32_t line;

    // Bodies with the same shape from a file share it, through a slot that is freed after them.
    bool is_temporary;                    // it adds or removes such a shared shape
    const physd_shape_def *written_shape; // of such a body, as the file has it; or NULL
} scene_entry;

#define SCENE_NO_INDEX UINT32_MAX

// For each kind of slot, one more than the highest that the scene fills.
typedef struct scene_needs {
    uint32_t bodies, shapes, joints;
    uint32_t table_mib; // that its traffic needs on top of the usual
} scene_needs;

typedef struct scene {
    const char *path;
    scene_entry *entries; // in the order to apply them: what an entry names comes before it
    uint32_t count;
    scene_needs needs;
    arena memory; // holds all that the entries point to
} scene;

// Reads the file and those that it names. After a failure there is nothing to free.
physd_status scene_load(const char *path, scene *out, physd_error *error);

// The same from a text that has a path, and that json_parse may change.
physd_status scene_read(source *text, scene *out, physd_error *error);

// A zeroed scene is an empty one, and may be freed too.
void scene_free(scene *s);

// The slots of one kind for a world that starts with a scene: `capacity` if the scene fits in it,
// or else a quarter more than the scene needs, which leaves some for the game.
uint32_t scene_capacity(uint32_t needed, uint32_t capacity);

// Likewise for --max-table-mib.
uint32_t scene_table_mib(const scene *s, uint32_t mib);

// For an entry that the world refused: puts its place, such as "level.json:14: bodies[3]: ", before
// the message. Returns the error's status.
physd_status scene_blame(const scene *s, uint32_t entry, physd_error *error);

// If the scene's traffic is more than the law holds by default, and the scene does not add that law
// itself, this puts an add_law before its first road. There must be room for one more entry.
physd_status scene_make_room_for_traffic(scene *s, physd_error *error);

// ---- Writing ------------------------------------------------------------------------------------

// A key of the scene, and the op of its orders. They count from 0; false is past the last.
typedef struct scene_key {
    const char *name;
    op_code op; // or 0, if each entry names its own
    bool is_list;
    bool gives_slots; // to the entries that leave out their first field
} scene_key;

bool scene_key_at(uint32_t index, scene_key *out);

// The ops that an entry may name, which end with 0.
extern const op_code scene_named_ops[];

// The key whose entries are orders of that op.
scene_key scene_key_for(op_code op);
