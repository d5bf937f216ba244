#include "proto/codec/flat.h"

#include "proto/codec/wire.h"

char *flat_put_struct(char *at, const schema *s, const void *object) {
    if (s->variants || s->check || s->field_count > WIRE_MASK_BITS)
        return NULL;
    flat_writer w = flat_writer_at(at);
    for (const field *f = s->fields; f < s->fields + s->field_count; f++)
        if (!flat_write_field(&w, f, field_in(f, object),
                              f->required ? NULL : field_in(f, s->defaults)))
            return NULL;
    return flat_finish(&w);
}

size_t order_encode_flat(const order *o, void *record, size_t capacity) {
    if (capacity < FLAT_ROOM(*o))
        return 0;
    const char *end = NULL;
    switch (o->op) {
#define OP(number, NAME, name, ...)              \
    case OP_##NAME:                              \
        end = flat_put_##name(record, &o->name); \
        break;
#include "proto/ops.def"
    default:
        break;
    }
    return end ? (size_t)(end - (char *)record) : 0;
}
