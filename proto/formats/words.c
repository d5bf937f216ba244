#include "proto/formats/words.h"

#include "proto/base/float_mode.h"
#include "proto/base/min_max.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACE " \t\r\n"

// ---- Characters ---------------------------------------------------------------------------------

size_t utf8_length(const char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    const size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = bytes[0] & (0x7F >> length);
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

bool utf8_is_control(const char *text) {
    const uint8_t *bytes = (const uint8_t *)text;
    return bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

void print_harmless(FILE *stream, const char *text) {
    while (*text) {
        const size_t length = utf8_length(text);
        if (length == 0 || utf8_is_control(text)) {
            fprintf(stream, "\\x%02x", (uint8_t)*text++);
        } else {
            fwrite(text, 1, length, stream);
            text += length;
        }
    }
}

// ---- Names and numbers --------------------------------------------------------------------------

// Unlike tolower, it is the same in a game that has set a Turkish locale.
static int lower_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool same_letter(char a, char b) {
    return lower_case(a) == lower_case(b);
}

bool same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        while (*a == '_' || *a == ' ')
            a++;
        while (*b == '_' || *b == ' ')
            b++;
        if (!same_letter(*a, *b))
            return false;
        if (!*a)
            return true;
    }
}

int name_index(const char *word, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (same_name(word, names[i]))
            return i;
    return -1;
}

static bool is_sign(char c) {
    return c == '-' || c == '+';
}

// strtod rounds by the thread's mode, which a game may have set. On x86 it asks the x87 unit, whose
// mode the world's own does not cover. fenv.h would set both, but needs libm.
static double nearest_double(const char *text) {
    FLOAT_MODE_SCOPE;
#if defined(__x86_64__)
    const uint16_t standard = 0x37f;
    uint16_t callers = 0;
    __asm__ volatile("fnstcw %0; fldcw %1" : "=m"(callers) : "m"(standard) : "memory");
    const double number = strtod(text, NULL);
    __asm__ volatile("fnclex; fldcw %0" : : "m"(callers) : "memory");
    return number;
#else
    return strtod(text, NULL);
#endif
}

// Appends the digits at `text` to `mantissa`, which may wrap, and returns how many there are.
static size_t take_digits(const char *text, uint64_t *mantissa) {
    size_t count = 0;
    for (; text[count] >= '0' && text[count] <= '9'; count++)
        *mantissa = *mantissa * 10 + (uint64_t)(text[count] - '0');
    return count;
}

const char *scan_number(const char *text, double *out) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t mantissa = 0;
    const char *whole = text + is_sign(*text);
    const size_t before = take_digits(whole, &mantissa);
    const char *fraction = whole + before + (whole[before] == '.');
    const size_t after = take_digits(fraction, &mantissa);
    if (before + after == 0 || before + after > LIMIT_NUMBER_DIGITS)
        return NULL;
    char *end = (char *)fraction + after;
    long exponent = 0;
    if (same_letter(*end, 'e') && strspn(end + 1 + is_sign(end[1]), DIGITS))
        exponent = strtol(end + 1, &end, 10);
    exponent = (exponent > 9999 ? 9999 : exponent < -9999 ? -9999 : exponent) - (long)after;

    // Clinger's fast path: both operands are exact, so one operation rounds correctly.
    if (before + after <= 19 && mantissa <= UINT64_C(1) << 53 && exponent >= -22 &&
        exponent <= 22) {
        const double digits = *text == '-' ? -(double)mantissa : (double)mantissa;
        *out = exponent < 0 ? digits / powers[-exponent] : digits * powers[exponent];
        return end;
    }
    char plain[LIMIT_NUMBER_DIGITS + 32]; // without the point, which a locale might spell otherwise
    char *tail = mempcpy(plain, text, (size_t)(whole + before - text));
    snprintf(mempcpy(tail, fraction, after), 16, "e%d", (int)exponent);
    *out = nearest_double(plain);
    return end;
}

bool spells_number(const char *text, double *out) {
    const char *end = scan_number(text + strspn(text, " "), out);
    return end && !end[strspn(end, " ")];
}

bool spells_bool(const char *text, bool *out) {
    *out = same_name(text, "true");
    return *out || same_name(text, "false");
}

uint32_t count_with_decimal_commas(const char *list) {
    if (*list != '[')
        return 0;
    uint32_t count = 0;
    bool has_fraction = false;
    const char *c = list;
    do {
        c += 1 + strspn(c + 1, SPACE);
        c += strspn(c, "-" DIGITS);
        const size_t fraction = *c == ',' ? strspn(c + 1, DIGITS) : 0;
        has_fraction |= fraction > 0;
        c += fraction ? 1 + strspn(c + 1, "eE+-" DIGITS) : 0;
        c += strspn(c, SPACE);
        count++;
    } while (*c == ',' && strspn(c + 1, SPACE));
    return *c == ']' && has_fraction && count > 1 ? count : 0;
}

const char *comma_advice(const char *text) {
    const bool numeric = strchr(text, ',') && !text[strspn(text, DIGITS " +-.,")];
    return numeric ? "; write a decimal point, and no commas" : "";
}

// ---- Hints --------------------------------------------------------------------------------------

enum { LONGEST_WORD = 32 };

// The insertions, deletions, changes and swaps of neighbours that turn one word into the other.
static size_t edit_distance(const char *a, const char *b) {
    const size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_u64(min_u64(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = min_u64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

bool is_mistyped(const char *word, const char *meant) {
    return edit_distance(word, meant) <= (min_u64(strlen(word), strlen(meant)) + 1) / 3;
}

// "raduis" is near "radius", and so are "pos" and "linear_velocity" to what they are part of or
// hold.
static const char *nearest(const char *word, const char *const *known) {
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (; *known; known++) {
        const size_t distance = edit_distance(word, *known);
        const size_t shorter = min_u64(strlen(word), strlen(*known));
        const bool part = shorter >= 3 && (strcasestr(*known, word) || strcasestr(word, *known));
        if (distance < least && (part || is_mistyped(word, *known))) {
            best = *known;
            least = distance;
        }
    }
    return best;
}

hint hint_for(const char *word, const char *const *known) {
    hint h = {"there are none"};
    const char *near = nearest(word, known);
    if (near) {
        snprintf(h.text, sizeof h.text, "did you mean \"%s\"?", near);
        return h;
    }
    size_t used = 0;
    for (bool fits = true; *known && fits; known++) {
        fits = used + strlen(*known) + sizeof ", , ..." <= sizeof h.text;
        used += (size_t)snprintf(h.text + used, sizeof h.text - used, "%s%s",
                                 used ? ", " : "the choices are ", fits ? *known : "...");
    }
    return h;
}
