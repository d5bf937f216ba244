#include "server/runtime/unpack.h"

#include "proto/check.h"
#include "proto/codec/wire.h"
#include "proto/error.h"

physd_status order_unpack(const void *record, size_t size, buffer *arena, order *out,
                          bool *is_valid, physd_error *error) {
    out->op = 0;
    if (!buffer_ensure(arena, wire_arena_bytes(size)))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory to decode the order");
    return order_read(record, size, (wire_arena){arena->bytes, arena->capacity}, out, is_valid,
                      error);
}

physd_status order_build_shape(const order *o, shape *out, bool *built, physd_error *error) {
    const physd_shape_def *def = order_shape(o);
    *built = false;
    if (!def || def->type == PHYSD_SHAPE_SHARED || !shape_is_slow_to_build(def))
        return PHYSD_OK;
    if (op_is_question(op_describe(o->op)) && def->type != PHYSD_SHAPE_HULL)
        return PHYSD_OK; // it is not convex, and will be refused
    if (shape_create(def, out, error) != PHYSD_OK)
        return error_prefix(error, "shape: ");
    *built = true;
    return PHYSD_OK;
}

physd_status order_build_and_apply(world *w, const order *o, physd_error *error) {
    shape slow;
    bool built;
    TRY(order_build_shape(o, &slow, &built, error));
    const physd_status status = world_apply(w, o, built ? &slow : NULL, &(world_answer){0}, error);
    if (built)
        shape_release(&slow);
    return status;
}

physd_status claim_shape_slot(world *w, physd_shape_id id, physd_error *error) {
    // All that the world needs to know for now is that the shape is slow to build.
    static const physd_shape_def to_come = {.struct_size = sizeof to_come,
                                            .type = PHYSD_SHAPE_MESH};
    const order add = {.add_shape = {.op = OP_ADD_SHAPE, .shape = id, .geometry = &to_come}};
    TRY(field_check(&op_describe(OP_ADD_SHAPE)->schema.fields[0], &add, error));
    return world_apply(w, &add, NULL, &(world_answer){0}, error);
}
