// Scenes for tests: written to a file, read and loaded. In their text, ' stands for ".
#pragma once

#include "tests/contract/contract.h"
#include "tests/tools/run.h"

#define CUBE "'shape': {'type': 'box', 'size': [1, 1, 1]}"
#define ORIGIN POINT(0, 0, 0)
#define UNTURNED ((physd_quat){0, 0, 0, 1})

path write_scene(const char *name, const char *words);
physd_scene *read_scene(const char *words);

// Writes floor.obj, a mesh that is large enough to be built in the background: 40 m square about
// the origin, with 800 triangles.
void write_floor(void);

typedef struct level {
    uint32_t number;
    physd_loaded_scene is;
} level;

// Polls as a game does, once after each update, until the load has ended.
physd_status poll_to_end(physd_connection *c, uint32_t number, physd_loaded_scene *out);

level finish_load(physd_connection *c, uint32_t number);
uint32_t begin_load(physd_connection *c, physd_scene *s, physd_point position, physd_quat rotation);
level load_at(physd_connection *c, physd_scene *s, physd_point position, physd_quat rotation);

physd_body_id body_of(level l, uint32_t index);

// Of a capacity, such as "shapes", once the physics has taken all orders.
uint64_t used_of(physd_connection *c, const char *name);
