// The C call of each op in the table that is not CUSTOM. It fills in the order, and submits that.
// The compiler holds it to its declaration in the public header.
#include "client/physd_traffic.h"
#include "client/submit.h"
#include "proto/definitions.h"
#include "proto/error.h"

// A size beyond 32 bits is refused like any other that is too large.
static physd_array bytes_of(const void *bytes, size_t size) {
    return (physd_array){bytes, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, 1};
}

#define C_TYPE_FIX physd_fix128

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// Each field becomes ((, its parameters), a statement that stores them).
#define NEED(kind, name, ...) ((, C_TYPE_##kind name##_), self->name = name##_;)
#define MAY NEED
#define LIST(kind, name, ...) ((, const C_TYPE_##kind *name##_, uint32_t name##_count), \
                               self->name = (physd_array){name##_, name##_count, sizeof *name##_};)
#define DEF(type, name, ...) ((, const physd_##type *name##_), \
                              TRY(client_adopt(c, &type##_schema, name##_, &self->name));)
#define RAY(name) ((, physd_point origin, physd_vec3 direction, float max_distance), \
                   self->name = (physd_ray){origin, direction, max_distance};)
#define BYTES(name) ((, const void *bytes, size_t size), self->name = bytes_of(bytes, size);)

// One column of such a sequence. Two macros take turns at its items, and the name of the one that
// is left over gets _END, which makes it vanish.
#define COLUMN(...) WITH_END(__VA_ARGS__)
#define WITH_END(...) __VA_ARGS__##_END
#define UNWRAP(...) __VA_ARGS__
#define PARAMETERS(parameters, ...) UNWRAP parameters MORE_PARAMETERS
#define MORE_PARAMETERS(parameters, ...) UNWRAP parameters PARAMETERS
#define STATEMENTS(parameters, ...) __VA_ARGS__ MORE_STATEMENTS
#define MORE_STATEMENTS(parameters, ...) __VA_ARGS__ STATEMENTS
#define PARAMETERS_END
#define MORE_PARAMETERS_END
#define STATEMENTS_END
#define MORE_STATEMENTS_END

// Only the op's own member is filled in: zeroing the whole union would take longer than sending it.
#define FILL(NAME, name, ...)     \
    order o;                      \
    name##_order *self = &o.name; \
    self->op = OP_##NAME;         \
    COLUMN(STATEMENTS __VA_ARGS__)

#define OP(number, NAME, name, role, ...)                                           \
    physd_status physd_##name(physd_connection *c COLUMN(PARAMETERS __VA_ARGS__)) { \
        FILL(NAME, name, __VA_ARGS__)                                               \
        return client_submit(c, &o);                                                \
    }
#define QUESTION(number, NAME, name, role, ...)                                   \
    physd_status physd_##name(physd_connection *c COLUMN(PARAMETERS __VA_ARGS__), \
                              physd_ticket *ticket) {                             \
        *ticket = 0;                                                              \
        FILL(NAME, name, __VA_ARGS__)                                             \
        return client_ask(c, &o, ticket);                                         \
    }
#define CUSTOM(...)

// NOLINTEND(bugprone-macro-parentheses)
#include "proto/ops.def"
