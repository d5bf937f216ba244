// A scene file, arranged for loading into a running world.
#pragma once

#include "client/physd.h"
#include "proto/formats/scene.h"
#include "proto/limit.h"
#include "proto/messages.h"

#include <stdatomic.h>

// Only `references` changes once it has been read.
struct physd_scene {
    _Atomic uint32_t references;

    // Its entries are the orders of a load. First come the large shapes, which are built
    // beforehand. Then comes one group: the materials, all else, and the removal of the small
    // shared shapes, which their bodies keep.
    scene contents;
    uint32_t upload_count, material_count;
    uint32_t counts[SLOT_KIND_COUNT];
    size_t backlog_bytes; // the most that the orders, but for the uploads, can take there

    bool uses_material[LIMIT_MATERIALS];
    const char *ignored[4]; // the keys of its settings
    uint32_t ignored_count;
};

static inline const set_material_order *scene_material(const physd_scene *s, uint32_t index) {
    return &s->contents.entries[s->upload_count + index].order.set_material;
}
