// Mutations that know a little of the inputs. libFuzzer's own rarely make a number that is extreme
// and still legal, or move an order whole.
#include "proto/formats/order_writer.h"
#include "tests/fuzz/pieces.h"
#include "tests/proto/samples.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { SAMPLED_SLOTS = 10, TRIES = 16 };

typedef struct mutant {
    char *bytes;
    size_t size, capacity;
    sampler dice;
} mutant;

typedef struct span {
    size_t start, size;
} span;

static uint32_t roll(mutant *m, size_t bound) {
    return sample_below(&m->dice, (uint32_t)bound);
}

// `with` must lie outside the input.
static void replace(mutant *m, span old, bytes with) {
    if (m->size - old.size + with.size > m->capacity)
        return;
    char *at = m->bytes + old.start;
    memmove(at + with.size, at + old.size, m->size - old.start - old.size);
    memcpy(at, with.start, with.size);
    m->size += with.size - old.size;
}

// ---- Numbers ------------------------------------------------------------------------------------

// Most limits are powers of ten.
static double another_number(mutant *m, double number) {
    switch (roll(m, 6)) {
    case 0:
        return (roll(m, 4) ? 1 : -1) * pow(10, roll(m, 16));
    case 1:
        return pow(10, -(double)roll(m, roll(m, 4) ? 7 : 46));
    case 2:
        return number * pow(2, (double)roll(m, 9) - 4);
    case 3:
        return number + ((double)roll(m, 21) - 10) / 10;
    case 4:
        return roll(m, 2) ? -number : 0;
    default:
        return roll(m, SAMPLED_SLOTS);
    }
}

static bool is_everyday(double number) {
    return fabs(number) > 1e-4 && fabs(number) < 1e7;
}

static bool change_binary_number(mutant *m, size_t at) {
    union {
        double wide;
        float narrow;
        uint32_t whole;
    } n;
    if (at + sizeof n > m->size)
        return false;
    memcpy(&n, m->bytes + at, sizeof n);
    if (is_everyday(n.wide) && roll(m, 2))
        n.wide = another_number(m, n.wide);
    else if (is_everyday((double)n.narrow))
        n.narrow = (float)another_number(m, (double)n.narrow);
    else if (n.whole && n.whole < 256)
        n.whole = roll(m, 4) ? roll(m, 2 * n.whole + 2) : (1U << roll(m, 32)) - roll(m, 2);
    else
        return false;
    memcpy(m->bytes + at, &n, sizeof n);
    return true;
}

static bool is_numeric(char c) {
    return isdigit((uint8_t)c) || c == '.' || c == '-';
}

static bool change_spelled_number(mutant *m, size_t at) {
    char text[32] = "";
    while (at < m->size && !is_numeric(m->bytes[at]))
        at++;
    while (at > 0 && is_numeric(m->bytes[at - 1]))
        at--;
    size_t length = 0;
    for (; at + length < m->size && length + 1 < sizeof text; length++) {
        const char c = m->bytes[at + length];
        if (!is_numeric(c) && c != 'e' && c != '+')
            break;
        text[length] = c;
    }
    const int size = snprintf(text, sizeof text, "%.9g", another_number(m, strtod(text, NULL)));
    if (length)
        replace(m, (span){at, length}, (bytes){text, (size_t)size});
    return length;
}

static void change_number(mutant *m) {
    bool (*const change)(mutant *, size_t) =
        target.is_text ? change_spelled_number : change_binary_number;
    for (uint32_t i = 0; i < TRIES && !change(m, roll(m, m->size)); i++)
        continue;
}

// ---- Parts: lines or pieces ---------------------------------------------------------------------

static bool starts_part(const mutant *m, size_t at) {
    if (at == 0 || at == m->size)
        return true;
    return target.is_text ? m->bytes[at - 1] == '\n' : m->bytes[at] == PIECE_MARK[0];
}

static span any_part(mutant *m) {
    size_t start = roll(m, m->size + 1);
    while (!starts_part(m, start))
        start--;
    size_t end = start + (start < m->size);
    while (!starts_part(m, end))
        end++;
    return (span){start, end - start};
}

static void insert_part(mutant *m, bytes part) {
    replace(m, (span){any_part(m).start, 0}, part);
}

// Drops, moves or repeats one.
static void shuffle(mutant *m) {
    const span part = any_part(m);
    buffer copy = {0};
    append(&copy, m->bytes + part.start, part.size);
    const uint32_t way = roll(m, 4);
    if (way < 3)
        replace(m, part, (bytes){"", 0});
    if (way > 1)
        insert_part(m, bytes_of(&copy));
    buffer_release(&copy);
}

static void spell_order(const order *o, buffer *out) {
    json_writer w = {.stream = open_memstream(&out->bytes, &out->size)};
    json_begin_object(&w, NULL);
    json_write_text(&w, "op", op_describe(o->op)->schema.name);
    json_write_order(&w, o);
    json_end_object(&w);
    fclose(w.stream);
}

static void insert_order(mutant *m) {
    op_code op;
    do
        op = roll(m, OP_END);
    while (!op_describe(op));
    const order o = sample_order(&m->dice, op);
    buffer part = {0};
    if (target.is_text) {
        spell_order(&o, &part);
    } else {
        append_piece(&part, PIECE_ORDER, NULL, 0);
        append_record(&part, &o);
    }
    insert_part(m, bytes_of(&part));
    buffer_release(&part);
    arena_free(&m->dice.memory);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    mutant m = {(char *)data, size, capacity, {.state = seed, .slots = SAMPLED_SLOTS}};
    const uint32_t way = roll(&m, 10);
    if (way < 4)
        return LLVMFuzzerMutate(data, size, capacity);
    if (way == 4)
        shuffle(&m);
    else if (way == 5 && target.takes_orders)
        insert_order(&m);
    else
        for (uint32_t i = roll(&m, 3); i < 3; i++)
            change_number(&m);
    return m.size;
}
