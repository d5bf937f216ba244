// A plug-in with orders, questions and a table: a stack of numbers, whose top counts the substeps.
// It comes in two kinds, of which only the second rehearses for itself.
//
//   order     {"push": COUNT} or {"pop": COUNT}; what is pushed starts as its own place
//   question  any bytes, which it gives back reversed
#include "proto/physd_law.h"

typedef struct stack {
    physd_table *table;
    int64_t rehearsed; // the change in its height
} stack;

static void *create(physd_setup *setup) {
    stack *s = PHYSD_NEW(setup, stack, 1);
    const uint32_t capacity = physd_read_u32(setup->settings, "capacity", 1000, 1, UINT32_MAX);
    if (s)
        s->table = physd_add_table(setup, "numbers", "number:u32", sizeof(uint32_t), capacity);
    return s;
}

static physd_law_result substep(void *self, physd_substep *step) {
    (void)step;
    physd_table *t = ((stack *)self)->table;
    if (t->count > 0) {
        ((uint32_t *)t->rows)[t->count - 1]++;
        physd_rows_changed(t, t->count - 1, 1);
    }
    return PHYSD_LAW_OK;
}

static physd_status rehearse(void *self, physd_request *request) {
    stack *s = self;
    const physd_setting o = physd_request_json(request);
    const int64_t change = (int64_t)physd_read_u32(o, "push", 0, 0, UINT32_MAX) -
                           physd_read_u32(o, "pop", 0, 0, UINT32_MAX);
    if (physd_request_status(request) != PHYSD_OK)
        return PHYSD_INVALID;
    const int64_t height = s->table->count + s->rehearsed + change;
    if (height < 0 || height > s->table->capacity)
        return physd_refuse(request, PHYSD_CAPACITY, "the stack cannot be %lld high",
                            (long long)height);
    s->rehearsed += change;
    return PHYSD_OK;
}

static void end_rehearsal(void *self) {
    ((stack *)self)->rehearsed = 0;
}

static physd_status take_order(void *self, physd_request *request) {
    stack *s = self;
    const physd_status status = rehearse(s, request);
    const uint32_t height = (uint32_t)(s->table->count + s->rehearsed);
    for (uint32_t i = s->table->count; i < height; i++) {
        ((uint32_t *)s->table->rows)[i] = i;
        physd_rows_changed(s->table, i, 1);
    }
    s->table->count = height;
    end_rehearsal(s);
    return status;
}

static physd_status ask(const void *self, physd_request *request, physd_writer *answer) {
    (void)self;
    for (size_t i = request->size; i > 0; i--)
        physd_put(answer, (const char *)request->bytes + i - 1, 1);
    return PHYSD_OK;
}

static void write_state(const void *self, physd_writer *out) {
    const physd_table *t = ((const stack *)self)->table;
    physd_put(out, &t->count, sizeof t->count);
    physd_put(out, t->rows, (size_t)t->count * t->stride);
}

static physd_state_verdict check_state(const void *self, physd_reader *in, size_t *expected) {
    uint32_t count;
    physd_get(in, &count, sizeof count);
    *expected = (1 + (size_t)count) * sizeof count;
    if (count > ((const stack *)self)->table->capacity)
        return PHYSD_STATE_INVALID_VALUE;
    return in->size == *expected ? PHYSD_STATE_OK : PHYSD_STATE_WRONG_LENGTH;
}

static void read_state(void *self, physd_reader *in) {
    physd_table *t = ((stack *)self)->table;
    physd_get(in, &t->count, sizeof t->count);
    physd_get(in, t->rows, (size_t)t->count * t->stride);
}

#define COMMON                                                                             \
    PHYSD_LAW_HEAD, .create = create, .substep = substep, .order = take_order, .ask = ask, \
                    .write_state = write_state, .check_state = check_state,                \
                    .read_state = read_state

static const physd_law plain = {COMMON, .kind = 1, .name = "stack"};
static const physd_law careful = {COMMON,
                                  .kind = 2,
                                  .name = "careful_stack",
                                  .flags = PHYSD_LAW_STARTS_ON_ORDER,
                                  .rehearse = rehearse,
                                  .end_rehearsal = end_rehearsal};

PHYSD_EXPORT_LAWS(&plain, &careful);
