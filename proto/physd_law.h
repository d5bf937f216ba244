// Laws: models of your own that the world runs at the head of every substep. See docs/laws.md.
//
// A law needs this header and physd_types.h, and links against nothing: its calls reach the world
// through a table that it is handed. Units and axes are those of physd_types.h. What the world
// hands to a callback is the world's own, and lasts until that returns, unless its comment says
// more.
//
// The same orders must give the same bits. Fix128 does. So do float and double under + - * / and
// sqrt, if the law is compiled with -fno-fast-math -ffp-contract=off -fno-tree-vectorize. libm's
// exp, sin and pow do not.
#ifndef PHYSD_LAW_H
#define PHYSD_LAW_H

// Where the target has FMA, gcc's vectorisers fuse a complex or quaternion product even under
// -ffp-contract=off. This holds for the rest of the file that includes the header.
#if defined(__FP_FAST_FMA) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off", "no-tree-loop-vectorize", "no-tree-slp-vectorize")
#endif

#include "physd_types.h"

#include <stddef.h>
#include <string.h>

// Rises whenever anything here grows. A physd runs the laws of its own version and of all before.
// Only these grow, and only at their end: physd_law, physd_law_host, physd_law_body and the structs
// that the world hands over by pointer, but for physd_reader, physd_writer and physd_grid.
#define PHYSD_LAW_VERSION 1

// The parameters of these functions may be named like anything in the file that includes them.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"

// ---- Fix128 -------------------------------------------------------------------------------------

// A number times 2^64. Where it cannot overflow, C's own + - < == and its * and / by an integer
// are right as they are.
__extension__ typedef __int128 physd_fix;
__extension__ typedef unsigned __int128 physd_ufix;

#define PHYSD_FIX(constant) ((physd_fix)((constant)*18446744073709551616.0))
#define PHYSD_FIX_ONE ((physd_fix)1 << 64)
#define PHYSD_FIX_MAX ((physd_fix)(~(physd_ufix)0 >> 1))
#define PHYSD_FIX_MIN (-PHYSD_FIX_MAX - 1)

static inline physd_ufix physd_fix_magnitude(physd_fix a) {
    return a < 0 ? -(physd_ufix)a : (physd_ufix)a;
}

// Names with physd_private_ serve this header alone, and may change.
static inline physd_fix physd_private_signed(physd_ufix magnitude, bool negative, bool *overflow) {
    *overflow |= magnitude > (physd_ufix)PHYSD_FIX_MAX + negative;
    return (physd_fix)(negative ? -magnitude : magnitude);
}

// The checked forms set *overflow if the result leaves the range, and never clear it, so a run of
// them needs one test at its end. Products and quotients round toward zero.
static inline physd_fix physd_fix_add_checked(physd_fix a, physd_fix b, bool *overflow) {
    physd_fix sum;
    *overflow |= __builtin_add_overflow(a, b, &sum);
    return sum;
}

static inline physd_fix physd_fix_sub_checked(physd_fix a, physd_fix b, bool *overflow) {
    physd_fix difference;
    *overflow |= __builtin_sub_overflow(a, b, &difference);
    return difference;
}

static inline physd_fix physd_fix_mul_checked(physd_fix a, physd_fix b, bool *overflow) {
    const physd_ufix x = physd_fix_magnitude(a), y = physd_fix_magnitude(b);
    const uint64_t x0 = (uint64_t)x, x1 = (uint64_t)(x >> 64);
    const uint64_t y0 = (uint64_t)y, y1 = (uint64_t)(y >> 64);
    if ((x1 | y1) == 0) { // as with most of a substep's changes
        const physd_fix size = (physd_fix)((physd_ufix)x0 * y0 >> 64);
        return (a < 0) != (b < 0) ? -size : size;
    }
    const physd_ufix middle =
        (physd_ufix)x1 * y0 + (physd_ufix)x0 * y1 + ((physd_ufix)x0 * y0 >> 64);
    const physd_ufix whole = (physd_ufix)x1 * y1 + (middle >> 64);
    *overflow |= whole >> 64 != 0;
    return physd_private_signed(whole << 64 | (uint64_t)middle, (a < 0) != (b < 0), overflow);
}

// rest * 2^64 / divisor, for a rest below the divisor: one digit of long division (Knuth, 4.3.1 D).
static inline uint64_t physd_private_next_digit(physd_ufix rest, physd_ufix divisor) {
    if (divisor >> 64 == 0)
        return (uint64_t)((rest << 64) / divisor);
    const int shift = __builtin_clzll((uint64_t)(divisor >> 64));
    const uint64_t high = (uint64_t)(divisor << shift >> 64), low = (uint64_t)(divisor << shift);
    rest <<= shift;
    uint64_t digit = rest >> 64 >= high ? UINT64_MAX : (uint64_t)(rest / high);
    for (rest -= (physd_ufix)digit * high; rest >> 64 == 0 && (physd_ufix)digit * low > rest << 64;
         rest += high)
        digit--;
    return digit;
}

// Division by zero overflows, and gives 0.
static inline physd_fix physd_fix_div_checked(physd_fix a, physd_fix b, bool *overflow) {
    *overflow |= b == 0;
    if (b == 0)
        return 0;
    const physd_ufix x = physd_fix_magnitude(a), y = physd_fix_magnitude(b);
    const physd_ufix whole = x < y ? 0 : x / y; // NOLINT(clang-analyzer-core.DivideZero): b is not
    *overflow |= whole >> 64 != 0;
    return physd_private_signed(whole << 64 | physd_private_next_digit(x - whole * y, y),
                                (a < 0) != (b < 0), overflow);
}

// The plain forms wrap.
static inline physd_fix physd_fix_add(physd_fix a, physd_fix b) {
    return (physd_fix)((physd_ufix)a + (physd_ufix)b);
}

static inline physd_fix physd_fix_sub(physd_fix a, physd_fix b) {
    return (physd_fix)((physd_ufix)a - (physd_ufix)b);
}

static inline physd_fix physd_fix_mul(physd_fix a, physd_fix b) {
    bool ignored = false;
    return physd_fix_mul_checked(a, b, &ignored);
}

static inline physd_fix physd_fix_div(physd_fix a, physd_fix b) {
    bool ignored = false;
    return physd_fix_div_checked(a, b, &ignored);
}

static inline physd_fix physd_fix_abs(physd_fix a) {
    return (physd_fix)physd_fix_magnitude(a);
}

static inline physd_fix physd_fix_min(physd_fix a, physd_fix b) {
    return a < b ? a : b;
}

static inline physd_fix physd_fix_max(physd_fix a, physd_fix b) {
    return a > b ? a : b;
}

static inline physd_fix physd_fix_from_int(int64_t whole) {
    return whole * PHYSD_FIX_ONE;
}

static inline int64_t physd_fix_floor(physd_fix a) {
    return (int64_t)(a >> 64);
}

// Rounds toward zero. What is out of range gives the nearer end, and NaN gives 0.
static inline physd_fix physd_fix_from_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int shift = (int)(bits >> 52 & 0x7ff) - 1011;
    const uint64_t digits = (bits << 12 >> 12) | (uint64_t)1 << 52;
    if (shift > 74)
        return bits << 1 > (uint64_t)0x7ff << 53 ? 0 : bits >> 63 ? PHYSD_FIX_MIN : PHYSD_FIX_MAX;
    const physd_fix size = shift >= 0    ? (physd_fix)digits << shift
                           : shift > -53 ? digits >> -shift
                                         : 0;
    return bits >> 63 ? -size : size;
}

// Rounds to the nearest.
static inline double physd_fix_to_double(physd_fix a) {
    return (double)a / 18446744073709551616.0;
}

// Rounds down. It is 0 for a negative number.
static inline physd_fix physd_fix_sqrt(physd_fix a) {
    if (a <= 0)
        return 0;
    // One of Newton's steps from 53 good bits lands on the root or just above it.
    const physd_fix guess = physd_fix_from_double(__builtin_sqrt(physd_fix_to_double(a)));
    physd_fix root = (guess + physd_fix_div(a, guess)) / 2;
    while ((physd_ufix)physd_fix_mul(root, root) + ((uint64_t)root * (uint64_t)root != 0) >
           (physd_ufix)a)
        root--;
    return root;
}

// Good to one part in 2^56, or to the last bit. From 43.67 on it gives PHYSD_FIX_MAX.
static inline physd_fix physd_fix_exp(physd_fix a) {
    const physd_fix ln2 = 0xb17217f7d1cf79acULL;
    if (a >= 63 * ln2 || a < -64 * ln2)
        return a > 0 ? PHYSD_FIX_MAX : 0;
    // exp(a) = 2^k exp(r), for an r from 0 to ln 2, where 19 terms of the series are enough.
    const int k = (int)((a + 64 * ln2) / ln2) - 64;
    const uint64_t r = (uint64_t)(a - k * ln2);
    uint64_t tail = 0, factorial = 121645100408832000ULL;
#pragma GCC unroll 18
    for (uint64_t n = 19; n >= 2; n--) {
        tail = UINT64_MAX / factorial + (uint64_t)((physd_ufix)tail * r >> 64);
        factorial /= n;
    }
    const physd_ufix sum = PHYSD_FIX_ONE + r + (((physd_ufix)tail * r >> 64) * r >> 64);
    const physd_ufix scaled = k < 0 ? sum >> -k : sum << k;
    return scaled > (physd_ufix)PHYSD_FIX_MAX ? PHYSD_FIX_MAX : (physd_fix)scaled;
}

// To and from the form that files and clients have.
static inline physd_fix128 physd_fix_pack(physd_fix a) {
    const physd_fix128 packed = {physd_fix_floor(a), (uint64_t)a};
    return packed;
}

static inline physd_fix physd_fix_unpack(physd_fix128 packed) {
    return physd_fix_from_int(packed.hi) + packed.lo;
}

// ---- Vectors. These wrap too --------------------------------------------------------------------

typedef union physd_fix3 {
    __extension__ struct { physd_fix x, y, z; };
    physd_fix axis[3];
} physd_fix3;

static inline physd_fix3 physd_fix3_of(physd_fix x, physd_fix y, physd_fix z) {
    const physd_fix3 v = {{x, y, z}};
    return v;
}

static inline physd_fix3 physd_fix3_add(physd_fix3 a, physd_fix3 b) {
    return physd_fix3_of(physd_fix_add(a.x, b.x), physd_fix_add(a.y, b.y), physd_fix_add(a.z, b.z));
}

static inline physd_fix3 physd_fix3_sub(physd_fix3 a, physd_fix3 b) {
    return physd_fix3_of(physd_fix_sub(a.x, b.x), physd_fix_sub(a.y, b.y), physd_fix_sub(a.z, b.z));
}

static inline physd_fix3 physd_fix3_scale(physd_fix3 a, physd_fix s) {
    return physd_fix3_of(physd_fix_mul(a.x, s), physd_fix_mul(a.y, s), physd_fix_mul(a.z, s));
}

static inline physd_fix physd_fix3_dot(physd_fix3 a, physd_fix3 b) {
    return physd_fix_add(physd_fix_add(physd_fix_mul(a.x, b.x), physd_fix_mul(a.y, b.y)),
                         physd_fix_mul(a.z, b.z));
}

static inline physd_fix3 physd_fix3_cross(physd_fix3 a, physd_fix3 b) {
    return physd_fix3_of(physd_fix_sub(physd_fix_mul(a.y, b.z), physd_fix_mul(a.z, b.y)),
                         physd_fix_sub(physd_fix_mul(a.z, b.x), physd_fix_mul(a.x, b.z)),
                         physd_fix_sub(physd_fix_mul(a.x, b.y), physd_fix_mul(a.y, b.x)));
}

static inline physd_fix physd_fix3_length(physd_fix3 a) {
    return physd_fix_sqrt(physd_fix3_dot(a, a));
}

// ---- Bytes: a law's state, and its answers ------------------------------------------------------

// What does not fit is only counted, and the world calls again with room for it.
typedef struct physd_writer {
    unsigned char *bytes;
    size_t capacity, size;
} physd_writer;

static inline void physd_put(physd_writer *out, const void *data, size_t size) {
    if (size > 0 && out->size <= out->capacity && size <= out->capacity - out->size)
        memcpy(out->bytes + out->size, data, size);
    out->size += size;
}

static inline void physd_put_fixes(physd_writer *out, const physd_fix *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const physd_fix128 packed = physd_fix_pack(values[i]);
        physd_put(out, &packed, sizeof packed);
    }
}

// What lies past the end reads as zeros, and `at` still counts it. The bytes have no alignment.
typedef struct physd_reader {
    const unsigned char *bytes;
    size_t size, at;
} physd_reader;

static inline void physd_get(physd_reader *in, void *data, size_t size) {
    if (size > 0 && in->at <= in->size && size <= in->size - in->at)
        memcpy(data, in->bytes + in->at, size);
    else if (size > 0)
        memset(data, 0, size);
    in->at += size;
}

static inline physd_fix physd_get_fix(physd_reader *in) {
    physd_fix128 packed;
    physd_get(in, &packed, sizeof packed);
    return physd_fix_unpack(packed);
}

static inline void physd_get_fixes(physd_reader *in, physd_fix *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = physd_get_fix(in);
}

typedef enum physd_state_verdict {
    PHYSD_STATE_OK = 0,
    PHYSD_STATE_WRONG_LENGTH = 1,
    PHYSD_STATE_INVALID_VALUE = 2,
} physd_state_verdict;

// ---- Fields -------------------------------------------------------------------------------------

// Cells are half-open cubes. The index of one is (z * counts[1] + y) * counts[0] + x.
typedef struct physd_grid {
    physd_fix3 origin; // the lower corner
    physd_fix cell;
    uint32_t counts[3];
} physd_grid;

static inline uint32_t physd_grid_index(const physd_grid *grid, uint32_t x, uint32_t y,
                                        uint32_t z) {
    return (z * grid->counts[1] + y) * grid->counts[0] + x;
}

static inline physd_fix3 physd_grid_center(const physd_grid *grid, uint32_t x, uint32_t y,
                                           uint32_t z) {
    const physd_fix cell = grid->cell, half = cell / 2;
    return physd_fix3_add(grid->origin,
                          physd_fix3_of(cell * x + half, cell * y + half, cell * z + half));
}

// The index of the cell that holds a point. False if none does.
static inline bool physd_grid_locate(const physd_grid *grid, physd_fix3 point, uint32_t *index) {
    uint32_t at[3];
    for (int i = 0; i < 3; i++) {
        const physd_ufix cell =
            (physd_ufix)physd_fix_sub(point.axis[i], grid->origin.axis[i]) / (physd_ufix)grid->cell;
        if (point.axis[i] < grid->origin.axis[i] || cell >= grid->counts[i])
            return false;
        at[i] = (uint32_t)cell;
    }
    *index = physd_grid_index(grid, at[0], at[1], at[2]);
    return true;
}

typedef struct physd_indices {
    const uint32_t *items; // ascending
    uint32_t count;
} physd_indices;

// A field as it was committed at the end of the last substep, or set since.
typedef struct physd_field {
    uint32_t id;
    physd_field_mode mode;
    physd_field_layout layout;
    uint32_t count;  // of samples
    physd_grid grid; // if that is the layout
    const physd_fix *values;
} physd_field;

// A writer's own buffer: a copy of a replace field, or zeros for a sum field. Read `values` freely,
// but write only through physd_sample or physd_all_samples, which tell the world what to commit.
typedef struct physd_buffer {
    const physd_field *field;
    physd_fix *values;
    uint64_t *marks;
    uint32_t *marked;
    uint32_t marked_count;
    bool all_marked;
} physd_buffer;

static inline physd_fix *physd_sample(physd_buffer *buffer, uint32_t index) {
    if (!(buffer->marks[index / 64] >> index % 64 & 1)) {
        buffer->marks[index / 64] |= (uint64_t)1 << index % 64;
        buffer->marked[buffer->marked_count++] = index;
    }
    return &buffer->values[index];
}

static inline physd_fix *physd_all_samples(physd_buffer *buffer) {
    buffer->all_marked = true;
    return buffer->values;
}

typedef enum physd_remap_status {
    PHYSD_REMAP_OK = 0,
    PHYSD_REMAP_INVALID_LAYOUT = 1,
    PHYSD_REMAP_WRONG_LENGTH = 2,
    PHYSD_REMAP_NOT_NESTED = 3,
    PHYSD_REMAP_OUT_OF_RANGE = 4, // a cell's sum is
    PHYSD_REMAP_BODY_OUTSIDE = 5, // or there is no such body
} physd_remap_status;

// ---- Bodies -------------------------------------------------------------------------------------

// What physd_get_body is to fill in, besides the first group of members.
typedef enum physd_body_part {
    PHYSD_PART_VELOCITY = 1 << 0,
    PHYSD_PART_ANGULAR_VELOCITY = 1 << 1,
    PHYSD_PART_POSE = 1 << 2,
    PHYSD_PART_INERTIA = 1 << 3,
    PHYSD_PART_EXTENT = 1 << 4,
    PHYSD_PART_ALL = (1 << 5) - 1,
} physd_body_part;

// A body at the head of the substep. Every law sees the same. The struct grows only by new parts,
// and the members of a part that is not asked for are not written.
typedef struct physd_law_body {
    physd_body_type type;
    bool asleep, sensor;
    uint64_t layer, user;
    physd_fix mass;          // 0 unless it is dynamic
    physd_fix3 inverse_mass; // by world axis; 0 where it cannot move

    physd_fix3 velocity;         // VELOCITY: of the centre of mass
    physd_fix3 angular_velocity; // ANGULAR_VELOCITY

    physd_fix3 position, center; // POSE: of the shape's origin, and of mass
    physd_fix rotation[4];       // POSE: x, y, z, w

    physd_fix3 inverse_inertia[3]; // INERTIA: rows, in world axes

    physd_fix3 min, max; // EXTENT: a box around it
    physd_fix volume;    // EXTENT: 0 for a shape that is no solid
} physd_law_body;

typedef struct physd_surface_point {
    physd_fix3 point;
    physd_fix3 normal;  // out of the body
    physd_fix distance; // negative from inside
} physd_surface_point;

// One point at which a body bore on a signed-distance collider in the last substep.
typedef struct physd_law_contact {
    uint32_t collider, body; // slots
    bool asleep;             // then it keeps the load that it fell asleep with
    physd_fix3 point;
    physd_fix3 normal;           // out of the collider
    physd_fix impulse;           // along the normal, over one substep
    physd_fix3 friction_impulse; // on the body, over one substep
    physd_fix3 slip;             // the velocity of the body's surface along the collider's
} physd_law_contact;

// ---- What the world hands to a law --------------------------------------------------------------

typedef struct physd_law_host physd_law_host;

// A JSON value among a law's settings, or the lack of one. It lasts until `create` returns.
typedef struct physd_setting {
    const physd_law_host *host;
    void *document;
    uint32_t node;
} physd_setting;

typedef struct physd_setup {
    const physd_law_host *host;
    physd_setting settings; // an object
    physd_fix h;            // of a substep; h / n is exact for every n up to 16
    uint32_t substeps, rate_hz;
    uint32_t max_bodies;
} physd_setup;

typedef struct physd_substep {
    const physd_law_host *host;
    physd_fix h;
    uint32_t index, count; // of this substep in its tick; a tick lasts count * h
    uint64_t tick;         // the one being run; the first is 1
    uint64_t inner_steps;  // h over the fixed step; 1 under another rule
    physd_fix3 gravity;
    physd_fix max_speed, max_angular_speed; // a greater change in one substep is a fault
} physd_substep;

typedef struct physd_sink {
    const physd_law_host *host;
} physd_sink;

// An order or a question for the law. Its bytes come from a client: check all of them.
typedef struct physd_request {
    const physd_law_host *host;
    const void *bytes; // aligned to 4
    size_t size;
} physd_request;

// Rows that clients read from their frame. They start zeroed, and last as long as the law.
typedef struct physd_table {
    const physd_law_host *host;
    void *rows; // aligned to 64
    uint32_t stride, capacity;
    uint32_t count; // the law sets this
} physd_table;

// ---- What a law provides ------------------------------------------------------------------------

typedef enum physd_law_result {
    PHYSD_LAW_OK = 0,
    PHYSD_LAW_OUT_OF_RANGE = 1,
    PHYSD_LAW_INVALID_STATE = 2,
} physd_law_result;

// Under every rule, `substep` is called once a substep.
typedef enum physd_stepping {
    PHYSD_STEP_FOLLOW = 0,   // it advances by h
    PHYSD_STEP_FIXED = 1,    // it takes inner steps of `dt`, which must divide h
    PHYSD_STEP_SUBCYCLE = 2, // it splits h itself, from its own state alone
} physd_stepping;

typedef struct physd_step_rule {
    physd_stepping stepping;
    physd_fix dt;
} physd_step_rule;

typedef enum physd_access {
    PHYSD_ACCESS_READ = 0,           // what other laws share in this substep; they run first
    PHYSD_ACCESS_WRITE = 1,          // a field, or a plain port
    PHYSD_ACCESS_READ_COMMITTED = 2, // a field
} physd_access;

typedef struct physd_port {
    uint32_t id;
    physd_access access;
} physd_port;

#define PHYSD_MAX_PORTS 64 // of one law

// Kinds below 0x01000000 are for users.
#define PHYSD_KIND(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

typedef enum physd_law_flag {
    PHYSD_LAW_STARTS_ON_ORDER = 1 << 0, // an order to its kind adds it, with no settings
} physd_law_flag;

// `self` is what `create` returned. Only the first group of members is required.
typedef struct physd_law {
    uint32_t version, struct_size; // write PHYSD_LAW_HEAD
    uint32_t kind;                 // never changes, since snapshots hold it
    uint32_t flags;                // physd_law_flag bits
    const char *name;              // its `type` in add_law
    // Makes one from its settings. If any was refused, the world discards what this returns.
    void *(*create)(physd_setup *setup);
    // A failed call must leave the law's state as it was. Its forces and writes are discarded.
    physd_law_result (*substep)(void *self, physd_substep *step);

    // Only for what did not come from physd_allocate.
    void (*destroy)(void *self);
    // Asked at registration, and at the start of each tick.
    physd_step_rule (*step_rule)(const void *self);
    // Writes at most PHYSD_MAX_PORTS, and returns their number. Asked once.
    uint32_t (*ports)(const void *self, physd_port *ports);
    // Calls physd_observe for each channel.
    void (*observe)(const void *self, physd_sink *sink);
    // Between ticks: the body in that slot has been removed.
    void (*forget_body)(void *self, uint32_t slot);

    // All that has changed since `create`, but for fields. Give all three, or none.
    void (*write_state)(const void *self, physd_writer *out);
    // Changes nothing. With PHYSD_STATE_WRONG_LENGTH, it sets *expected to the length that it
    // wanted.
    physd_state_verdict (*check_state)(const void *self, physd_reader *in, size_t *expected);
    // Gets only accepted bytes.
    void (*read_state)(void *self, physd_reader *in);
    // For a state too large to write out every tick: a hash that depends on the state alone.
    uint64_t (*hash)(const void *self);

    // Between ticks. Either applies the order, or changes nothing and returns physd_refuse.
    physd_status (*order)(void *self, physd_request *request);
    // Says what `order` would, after the orders rehearsed before this one, until end_rehearsal
    // forgets them. Without these two, the world tries a group's orders on a copy of the law.
    physd_status (*rehearse)(void *self, physd_request *request);
    void (*end_rehearsal)(void *self);
    physd_status (*ask)(const void *self, physd_request *request, physd_writer *answer);
    // Before a frame, if the law has run or changed: brings its tables up to date. After `create`
    // and `read_state` it is called `afresh`, and then all rows count as changed.
    void (*publish)(void *self, bool afresh);
} physd_law;

#define PHYSD_LAW_HEAD .version = PHYSD_LAW_VERSION, .struct_size = sizeof(physd_law)

// Makes a shared library a plug-in with these laws: PHYSD_EXPORT_LAWS(&wind, &rain);
#ifdef __cplusplus
#define PHYSD_LAW_LINKAGE extern "C"
#else
#define PHYSD_LAW_LINKAGE
#endif
#define PHYSD_EXPORT_LAWS(...)                                                        \
    PHYSD_LAW_LINKAGE __attribute__((visibility("default"))) const physd_law *const * \
    physd_plugin_laws(void);                                                          \
    const physd_law *const *physd_plugin_laws(void) {                                 \
        static const physd_law *const laws[] = {__VA_ARGS__, NULL};                   \
        return laws;                                                                  \
    }                                                                                 \
    struct physd_law

// ---- The world's side. Use the functions that follow --------------------------------------------

struct physd_law_host {
    physd_setting (*key)(physd_setting s, const char *key);
    physd_setting (*item)(physd_setting s, uint32_t index);
    bool (*given)(physd_setting s);
    uint32_t (*count)(physd_setting s, uint32_t min, uint32_t max);
    double (*number)(physd_setting s, double fallback, double min, double max, bool whole);
    bool (*flag)(physd_setting s, bool fallback);
    const char *(*text)(physd_setting s, const char *fallback);
    uint32_t (*choice)(physd_setting s, double fallback, const char *const *names);
    const physd_field *(*field)(physd_setting s, physd_field_layout layout);
    void (*refuse_setting)(physd_setting s, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    bool (*refused)(physd_setting s);

    void *(*allocate)(physd_setup *setup, size_t count, size_t size);
    physd_table *(*add_table)(physd_setup *setup, const char *name, const char *columns,
                              uint32_t stride, uint32_t capacity);
    void (*rows_changed)(physd_table *table, uint32_t first, uint32_t count);

    physd_status (*get_body)(physd_substep *step, uint32_t slot, uint32_t parts,
                             physd_law_body *out);
    physd_indices (*bodies_in)(physd_substep *step, const physd_fix3 *min, const physd_fix3 *max,
                               uint64_t mask);
    physd_status (*nearest)(physd_substep *step, uint32_t slot, const physd_fix3 *point,
                            physd_fix reach, physd_surface_point *out);
    physd_status (*distances)(physd_substep *step, uint32_t slot, const physd_grid *grid,
                              float *out);
    physd_array (*contacts)(physd_substep *step, uint32_t collider, uint32_t period);
    physd_status (*add_force)(physd_substep *step, uint32_t slot, const physd_fix3 *force);
    physd_status (*add_torque)(physd_substep *step, uint32_t slot, const physd_fix3 *torque);

    physd_status (*get_field)(physd_substep *step, uint32_t id, const physd_field **out);
    physd_status (*get_buffer)(physd_substep *step, uint32_t id, physd_buffer **out);
    physd_indices (*changed_samples)(physd_substep *step, const physd_field *field);
    physd_indices (*nonzero_samples)(physd_substep *step, const physd_field *field);
    physd_status (*share)(physd_substep *step, uint32_t port, const physd_fix *values,
                          uint32_t count);
    physd_status (*get_shared)(physd_substep *step, uint32_t port, uint32_t which,
                               const physd_fix **values, uint32_t *count);
    physd_remap_status (*remap_grid)(const physd_grid *from, const physd_fix *amounts,
                                     uint32_t count, const physd_grid *to, physd_fix *out,
                                     uint32_t out_count);
    physd_remap_status (*remap_bodies)(physd_substep *step, const uint32_t *slots,
                                       const physd_fix *amounts, uint32_t count,
                                       const physd_grid *to, physd_fix *out, uint32_t out_count,
                                       uint32_t *culprit);

    void (*observe)(physd_sink *sink, const char *channel, physd_fix value);
    physd_status (*refuse)(physd_request *request, physd_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    physd_setting (*request_json)(physd_request *request);
    physd_status (*request_status)(physd_request *request);
};

// ---- In `create`: settings ----------------------------------------------------------------------
//
// Read them straight through, with no checks. The first mistake is kept, with its path, and becomes
// the error of add_law. A mistaken value reads as the least allowed, and a list as empty. A key
// that nothing asked for is a mistake too. A NULL key reads `s` itself, such as an item of a list.

#define PHYSD_REQUIRED (-1e308) // as a fallback: there is none

static inline physd_setting physd_key(physd_setting s, const char *key) {
    return key ? s.host->key(s, key) : s;
}

static inline physd_setting physd_item(physd_setting list, uint32_t index) {
    return list.host->item(list, index);
}

static inline bool physd_given(physd_setting s, const char *key) {
    return s.host->given(physd_key(s, key));
}

// The length of a list. It may be left out if `min` is 0.
static inline uint32_t physd_read_count(physd_setting list, uint32_t min, uint32_t max) {
    return list.host->count(list, min, max);
}

static inline double physd_read_double(physd_setting s, const char *key, double fallback,
                                       double min, double max) {
    return s.host->number(physd_key(s, key), fallback, min, max, false);
}

static inline physd_fix physd_read_fix(physd_setting s, const char *key, double fallback,
                                       double min, double max) {
    return physd_fix_from_double(physd_read_double(s, key, fallback, min, max));
}

static inline uint32_t physd_read_u32(physd_setting s, const char *key, double fallback,
                                      uint32_t min, uint32_t max) {
    return (uint32_t)s.host->number(physd_key(s, key), fallback, min, max, true);
}

// A list of three numbers. The fallback and the limits are those of each.
static inline physd_fix3 physd_read_fix3(physd_setting s, const char *key, double fallback,
                                         double min, double max) {
    const physd_setting list = physd_key(s, key);
    physd_fix3 v;
    if (fallback == PHYSD_REQUIRED || physd_given(list, NULL))
        physd_read_count(list, 3, 3);
    for (uint32_t i = 0; i < 3; i++)
        v.axis[i] = physd_read_fix(physd_item(list, i), NULL, fallback, min, max);
    return v;
}

static inline bool physd_read_bool(physd_setting s, const char *key, bool fallback) {
    return s.host->flag(physd_key(s, key), fallback);
}

// With a NULL fallback it is required.
static inline const char *physd_read_text(physd_setting s, const char *key, const char *fallback) {
    return s.host->text(physd_key(s, key), fallback);
}

// An index into `names`, which ends with NULL.
static inline uint32_t physd_read_choice(physd_setting s, const char *key, double fallback,
                                         const char *const *names) {
    return s.host->choice(physd_key(s, key), fallback, names);
}

// The field whose id the setting gives; it must be declared, with that layout. Keep its id and its
// grid, not the pointer. After a mistake it is a stand-in of one sample.
static inline const physd_field *physd_read_field(physd_setting s, const char *key,
                                                  physd_field_layout layout) {
    return s.host->field(physd_key(s, key), layout);
}

// For a rule of your own. The text goes on from the path: "must be below the boiling point".
#define physd_refuse_setting(s, key, ...) (s).host->refuse_setting(physd_key(s, key), __VA_ARGS__)

// Whether there has been a mistake. Ask before slow work, or work that relies on the settings.
static inline bool physd_refused(const physd_setup *setup) {
    return setup->host->refused(setup->settings);
}

// ---- In `create`: memory ------------------------------------------------------------------------

// Zeroed, aligned to 64, and freed with the law. Pages cost nothing until they are touched, so
// reserve for the worst case here, and never allocate in a substep. NULL refuses the law.
static inline void *physd_allocate(physd_setup *setup, size_t count, size_t size) {
    return setup->host->allocate(setup, count, size);
}

#define PHYSD_NEW(setup, type, count) ((type *)physd_allocate(setup, count, sizeof(type)))

// A law has at most 16 tables, with names of at most 23 bytes. NULL refuses the law.
// `columns` tells tools how a row begins, in at most 175 bytes, and may be NULL: "id:u32 at:f32*3".
// Its types are u8, u16, u32, u64, i32, f32, f64 and fix (a physd_fix128), with no padding.
static inline physd_table *physd_add_table(physd_setup *setup, const char *name,
                                           const char *columns, uint32_t stride,
                                           uint32_t capacity) {
    return setup->host->add_table(setup, name, columns, stride, capacity);
}

// At any time. The next frame copies these rows, and no others.
static inline void physd_rows_changed(physd_table *table, uint32_t first, uint32_t count) {
    table->host->rows_changed(table, first, count);
}

// ---- In `substep`: bodies, by slot. PHYSD_NOT_FOUND means that there is none --------------------

// A disabled body counts as none.
static inline physd_status physd_get_body(physd_substep *step, uint32_t slot, uint32_t parts,
                                          physd_law_body *out) {
    return step->host->get_body(step, slot, parts, out);
}

// The slots of the bodies on the layers of `mask` whose boxes overlap this one, but for sensors,
// hitboxes and disabled ones. The list lasts until the next call.
static inline physd_indices physd_bodies_in(physd_substep *step, physd_fix3 min, physd_fix3 max,
                                            uint64_t mask) {
    return step->host->bodies_in(step, &min, &max, mask);
}

// The point of a body's surface that is nearest. PHYSD_NOT_FOUND also if none is within `reach`.
// A one-way body has a surface only on its solid side.
static inline physd_status physd_nearest(physd_substep *step, uint32_t slot, physd_fix3 from,
                                         physd_fix reach, physd_surface_point *out) {
    return step->host->nearest(step, slot, &from, reach, out);
}

// Writes the distance from a body's surface, negative inside, for the centre of each cell of any
// grid. A signed-distance collider gives its samples with its fields, as they were when the tick
// began. PHYSD_UNSUPPORTED for a mesh, a heightfield or a compound with one, which has no inside.
static inline physd_status physd_distances(physd_substep *step, uint32_t slot,
                                           const physd_grid *grid, float *out) {
    return step->host->distances(step, slot, grid, out);
}

// Of physd_law_contact, by the body's slot. Empty unless `collider` is a signed-distance collider.
// The array lasts until the next call.
static inline physd_array physd_collider_contacts(physd_substep *step, uint32_t collider) {
    return step->host->contacts(step, collider, 1);
}

// The same, where many bodies may sleep on it: each sleeper is listed only in one tick out of
// `period`, or for 0 in none.
static inline physd_array physd_contacts_by_turns(physd_substep *step, uint32_t collider,
                                                  uint32_t period) {
    return step->host->contacts(step, collider, period);
}

static inline const physd_law_contact *physd_contact_at(physd_array contacts, uint32_t index) {
    return (const physd_law_contact *)((const char *)contacts.items +
                                       (size_t)index * contacts.stride);
}

// In N and N m: at the centre of mass, in world axes, for this substep.
static inline physd_status physd_add_force(physd_substep *step, uint32_t slot, physd_fix3 force) {
    return step->host->add_force(step, slot, &force);
}

static inline physd_status physd_add_torque(physd_substep *step, uint32_t slot, physd_fix3 torque) {
    return step->host->add_torque(step, slot, &torque);
}

// What a force does to a body's velocity, to the bit.
static inline physd_fix3 physd_velocity_change(const physd_substep *step, const physd_law_body *b,
                                               physd_fix3 force, bool *overflow) {
    physd_fix3 change;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        change.axis[i] = physd_fix_mul_checked(
            physd_fix_mul_checked(force.axis[i], b->inverse_mass.axis[i], overflow), step->h,
            overflow);
    return change;
}

// The same for a torque. It needs PHYSD_PART_INERTIA.
static inline physd_fix3 physd_angular_velocity_change(const physd_substep *step,
                                                       const physd_law_body *b, physd_fix3 torque,
                                                       bool *overflow) {
    physd_fix3 change;
    for (int i = 0; i < 3; i++) {
        physd_fix sum = 0;
        for (int j = 0; j < 3; j++)
            sum = physd_fix_add_checked(
                sum, physd_fix_mul_checked(b->inverse_inertia[i].axis[j], torque.axis[j], overflow),
                overflow);
        change.axis[i] = physd_fix_mul_checked(sum, step->h, overflow);
    }
    return change;
}

// ---- In `substep`: fields and ports -------------------------------------------------------------
//
// PHYSD_NOT_FOUND means that there is no such field, and PHYSD_DENIED that `ports` did not declare
// this access. What these calls give lasts until the law's substep returns.

static inline physd_status physd_get_field(physd_substep *step, uint32_t id,
                                           const physd_field **out) {
    return step->host->get_field(step, id, out);
}

static inline physd_status physd_get_buffer(physd_substep *step, uint32_t id, physd_buffer **out) {
    return step->host->get_buffer(step, id, out);
}

// At least the samples that have changed since this law's last substep; after `create` or
// `read_state`, all of them. The law's results must not depend on which others are listed.
static inline physd_indices physd_changed_samples(physd_substep *step, const physd_field *field) {
    return step->host->changed_samples(step, field);
}

static inline physd_indices physd_nonzero_samples(physd_substep *step, const physd_field *field) {
    return step->host->nonzero_samples(step, field);
}

// Lends values, on a port that is no field, to the laws that run later in this substep.
static inline physd_status physd_share(physd_substep *step, uint32_t port, const physd_fix *values,
                                       uint32_t count) {
    return step->host->share(step, port, values, count);
}

// `which` counts the laws that have shared on the port, as they ran; past them, PHYSD_NOT_FOUND.
static inline physd_status physd_get_shared(physd_substep *step, uint32_t port, uint32_t which,
                                            const physd_fix **values, uint32_t *count) {
    return step->host->get_shared(step, port, which, values, count);
}

// These two add amounts to the cells of `out`, and keep their total exactly. A failure changes
// nothing. Here the grids must have one origin and one box, and cells in a whole ratio.
static inline physd_remap_status physd_remap_grid(const physd_substep *step, const physd_grid *from,
                                                  const physd_fix *amounts, uint32_t count,
                                                  const physd_grid *to, physd_fix *out,
                                                  uint32_t out_count) {
    return step->host->remap_grid(from, amounts, count, to, out, out_count);
}

// Each amount goes to the cell that holds its body's centre of mass. *culprit is one that has none.
static inline physd_remap_status physd_remap_bodies(physd_substep *step, const uint32_t *slots,
                                                    const physd_fix *amounts, uint32_t count,
                                                    const physd_grid *to, physd_fix *out,
                                                    uint32_t out_count, uint32_t *culprit) {
    return step->host->remap_bodies(step, slots, amounts, count, to, out, out_count, culprit);
}

// ---- In `observe`, `order`, `rehearse` and `ask` ------------------------------------------------

// A name has at most PHYSD_CHANNEL_SIZE - 1 bytes, and is copied.
static inline void physd_observe(physd_sink *sink, const char *channel, physd_fix value) {
    sink->host->observe(sink, channel, value);
}

// Gives the client a status and a message, as printf makes it. Returns the status.
#define physd_refuse(request, ...) (request)->host->refuse(request, __VA_ARGS__)

// A request whose bytes are a JSON object can be read as settings are. Read all of it, and then
// return physd_request_status if that is not PHYSD_OK: it holds the first mistake.
static inline physd_setting physd_request_json(physd_request *request) {
    return request->host->request_json(request);
}

static inline physd_status physd_request_status(physd_request *request) {
    return request->host->request_status(request);
}

#pragma GCC diagnostic pop

#endif
