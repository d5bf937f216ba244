// The shapes of a snapshot. A geometry is stored as the order that would add it, and built again.
#include "proto/check.h"
#include "proto/codec/wire.h"
#include "proto/rules.h"
#include "server/world/snapshot/archive.h"

#include <stdlib.h>

static uint32_t write_geometry(archive *a, const shape *s) {
    const hash_entry *known = hash_find(&a->geometry_numbers, address_key(s->geometry));
    if (known)
        return known->number;
    const physd_shape_def def = shape_definition(s);
    const order o = {.add_shape = {OP_ADD_SHAPE, {0, PHYSD_ANY_GENERATION}, &def}};
    uint32_t size = (uint32_t)order_encode(&o, NULL, 0);
    PASS(a->geometries, size);
    void *room = stream_advance(a->geometries, size);
    if (room)
        order_encode(&o, room, size);
    stream_got_memory(a->geometries,
                      hash_add(&a->geometry_numbers,
                               (hash_entry){address_key(s->geometry), {a->geometry_count}}));
    return a->geometry_count++;
}

static physd_status build(const void *bytes, size_t size, wire_arena arena, shape *out,
                          physd_error *error) {
    order o;
    TRY(order_decode(bytes, size, arena, &o, error));
    TRY(order_check(&o, error));
    if (o.op != OP_ADD_SHAPE || !shape_is_slow_to_build(o.add_shape.geometry))
        return error_set(error, PHYSD_INVALID, "it is no geometry");
    return shape_create(o.add_shape.geometry, out, error);
}

static void read_geometry(archive *a, wire_arena arena) {
    stream *s = a->geometries;
    uint32_t size;
    PASS(s, size);
    const void *bytes = stream_advance(s, size);
    if (!bytes)
        return;
    if ((a->geometry_count & (a->geometry_count - 1)) == 0) {
        shape *grown = realloc(a->built, (2 * (size_t)a->geometry_count + 1) * sizeof *grown);
        if (!grown) {
            stream_got_memory(s, false);
            return;
        }
        a->built = grown;
    }
    physd_error cause = {0};
    const physd_status status = build(bytes, size, arena, &a->built[a->geometry_count], &cause);
    stream_got_memory(s, status != PHYSD_NO_MEMORY);
    stream_require(s, status == PHYSD_OK, "geometry %u: %s", a->geometry_count, cause.message);
    a->geometry_count += status == PHYSD_OK;
}

void geometries_open(archive *a) {
    a->geometries = archive_section(a, "geometries");
    if (!a->reading)
        return;
    const wire_arena arena = {malloc(WIRE_ARENA_BYTES), WIRE_ARENA_BYTES};
    stream_got_memory(a->geometries, arena.memory);
    while (stream_left(a->geometries) > 0)
        read_geometry(a, arena);
    free(arena.memory);
}

void geometries_close(archive *a) {
    for (uint32_t i = 0; a->reading && i < a->geometry_count; i++)
        shape_release(&a->built[i]);
    free(a->built);
    hash_free(&a->geometry_numbers);
}

#define SELF shape

static const state_field primitive_fields[] = {STATE(material, MATERIAL), STATE(half)};
static const state_record primitive_state[] = {STATE_RECORD(primitive_fields, 2, NULL), {0}};

static bool is_valid_primitive(const shape *s) {
    const shape_type *type = shape_types[s->type];
    for (uint32_t k = 0; k < 3; k++) {
        const float half = vec3_at(s->half, k), most = k < type->dimensions ? (float)LIMIT_SIZE : 0;
        if (!(half >= vec3_at(type->least_half, k) && half <= most))
            return false;
    }
    return true;
}

void pass_shape(archive *a, stream *s, shape *value) {
    PASS(s, value->type);
    if (shape_type_is_primitive(value->type)) {
        pass_state(s, primitive_state, value, 0);
        stream_require(s, is_valid_primitive(value), "a shape has an impossible size");
        return;
    }
    uint32_t number = a->reading ? 0 : write_geometry(a, value);
    PASS(s, number);
    if (a->reading) {
        const bool found =
            stream_require(s, number < a->geometry_count, "there is no geometry %u", number);
        *value = found ? a->built[number] : (shape){0}; // the type that was read may have no row
        shape_retain(value);
    }
}
