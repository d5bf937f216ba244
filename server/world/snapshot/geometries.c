// The shapes of a snapshot. A geometry is stored as the order that would add it, and built again. A
// compound that was linked is stored with a shared shape for each child, and those shapes follow
// it.
#include "proto/check.h"
#include "proto/codec/wire.h"
#include "proto/error.h"
#include "proto/rules.h"
#include "server/collide/shapes/geometry.h"
#include "server/world/snapshot/archive.h"

#include <stdlib.h>

enum { SCALE_FOLLOWS = 1 << 15 }; // a bit of a shape's type

static physd_shape_def as_shared(void *context, const compound_source *source) {
    (void)context;
    return (physd_shape_def){sizeof(physd_shape_def), PHYSD_SHAPE_SHARED,
                             .shape = {0, PHYSD_ANY_GENERATION}, .scale = source->scale};
}

// An order is decoded where it lies, so the next one must start on a word.
static void pass_padding(stream *s) {
    pass_bytes(s, &(uint32_t){0}, -s->at % sizeof(uint32_t));
}

static uint32_t write_geometry(archive *a, const shape *s) {
    const hash_entry *known = hash_find(&a->geometry_numbers, address_key(s->geometry));
    if (known)
        return known->number;
    const geometry *g = s->geometry;
    const uint32_t links = g->linkage == COMPOUND_LINKED ? g->source_count : 0;
    for (uint32_t i = 0; i < links; i++)
        if (!shape_type_is_primitive(g->sources[i].shape.type))
            write_geometry(a, &g->sources[i].shape);
    memory children = {0};
    physd_shape_def def =
        links ? compound_redefine(s, as_shared, NULL, &children) : shape_definition(s);
    def.scale = (vec3){0};
    const order o = {.add_shape = {OP_ADD_SHAPE, {0, PHYSD_ANY_GENERATION}, &def}};
    uint32_t size = (uint32_t)order_encode(&o, NULL, 0);
    PASS(a->geometries, size);
    void *room = stream_advance(a->geometries, size);
    if (room)
        order_encode(&o, room, size);
    stream_got_memory(a->geometries, !children.failed);
    memory_free(&children);
    for (uint32_t i = 0; i < links; i++)
        pass_shape(a, a->geometries, &g->sources[i].shape);
    pass_padding(a->geometries);
    stream_got_memory(a->geometries,
                      hash_add(&a->geometry_numbers,
                               (hash_entry){address_key(s->geometry), {a->geometry_count}}));
    return a->geometry_count++;
}

typedef struct link_reader {
    archive *archive;
    physd_error *error;
} link_reader;

static physd_status read_link(const void *context, physd_shape_id id, shape *out) {
    (void)id;
    const link_reader *from = context;
    pass_shape(from->archive, from->archive->geometries, out);
    shape_release(out); // the archive holds it
    return stream_ok(from->archive->geometries)
               ? PHYSD_OK
               : error_set(from->error, PHYSD_INVALID, "it is damaged");
}

static physd_status build(archive *a, const void *bytes, size_t size, wire_arena arena, shape *out,
                          physd_error *error) {
    order o;
    TRY(order_decode(bytes, size, arena, &o, error));
    TRY(order_check(&o, error));
    if (o.op != OP_ADD_SHAPE || !shape_is_slow_to_build(o.add_shape.geometry))
        return error_set(error, PHYSD_INVALID, "it is no geometry");
    TRY(shape_create(o.add_shape.geometry, out, error));
    if (!shape_is_unlinked(out))
        return PHYSD_OK;
    const shape unlinked = *out;
    const physd_status status =
        shape_link(&unlinked, read_link, &(link_reader){a, error}, out, error);
    shape_release(&unlinked);
    return status;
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
    const physd_status status = build(a, bytes, size, arena, &a->built[a->geometry_count], &cause);
    stream_got_memory(s, status != PHYSD_NO_MEMORY);
    stream_require(s, status == PHYSD_OK, "geometry %u: %s", a->geometry_count, cause.message);
    a->geometry_count += status == PHYSD_OK;
    pass_padding(s);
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
    if (!type->tapered)
        return true;
    const float widest = max_f(s->half.x, s->half.z);
    return widest >= cylinder_type.least_half.x &&
           (s->type != SHAPE_TAPERED_CAPSULE || s->half.y >= widest);
}

bool require_scale(stream *s, const shape *given, vec3 scale) {
    physd_error cause = {0};
    const bool suits = shape_check_scale(given, scale, &cause) == PHYSD_OK;
    return stream_require(s, suits, "a shape has an impossible scale: %s", cause.message);
}

void pass_shape(archive *a, stream *s, shape *value) {
    const bool is_scaled =
        !a->reading && !shape_type_is_primitive(value->type) && shape_is_scaled(value);
    uint16_t type = a->reading ? 0 : value->type | (is_scaled ? SCALE_FOLLOWS : 0);
    PASS(s, type);
    if (shape_type_is_primitive(type)) {
        if (a->reading)
            *value = (shape){.type = type};
        pass_state(s, primitive_state, value, 0);
        stream_require(s, is_valid_primitive(value), "a shape has an impossible size");
        return;
    }
    uint32_t number = a->reading ? 0 : write_geometry(a, value);
    vec3 scale = is_scaled ? value->scale : (vec3){0};
    PASS(s, number);
    if (type & SCALE_FOLLOWS)
        PASS(s, scale);
    if (a->reading) {
        const bool found =
            stream_require(s, number < a->geometry_count, "there is no geometry %u", number) &&
            require_scale(s, &a->built[number], scale);
        // The type that was read may have no row.
        *value = found ? shape_scaled(&a->built[number], scale) : (shape){0};
        shape_retain(value);
    }
}
