// Users' words: whether they are UTF-8, how to show them, what they spell, and what a mistyped one
// was meant to be.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// The bytes of the character at `text`, or 0 if it is not well-formed UTF-8.
size_t utf8_length(const char *text);

// Whether a well-formed character is one that a terminal might act on.
bool utf8_is_control(const char *text);

// Prints the text with \xNN for each byte of a control character or of broken UTF-8.
void print_harmless(FILE *stream, const char *text);

// Letter case, underscores and spaces do not count in a key or a name: maxSpeed is max_speed.
bool same_name(const char *a, const char *b);

// The index of the word among `names`, which ends with NULL; or -1.
int name_index(const char *word, const char *const *names);

enum { LIMIT_NUMBER_DIGITS = 64 };

// Reads a decimal number such as -1.5e3, in any locale. Returns its end, or NULL if there is none.
// Arithmetic must round to nearest, as it does within the world.
const char *scan_number(const char *text, double *out);

// Whether the text is one such number, with spaces around it or not.
bool spells_number(const char *text, double *out);

// Whether it is "true" or "false".
bool spells_bool(const char *text, bool *out);

// How many numbers a JSON list has if it is spelled with decimal commas, as [0,5, 1, 2,25] is: no
// point, space between the numbers, and at most one comma within each. Otherwise 0.
uint32_t count_with_decimal_commas(const char *list);

// The refusal of such a list, where either reading would pass.
#define DECIMAL_COMMAS                                                                          \
    "has decimal commas, as in [0,5, 1,5]; write points, or a space after every comma between " \
    "items"

// What to add to the refusal of a list that has too many numbers.
#define COMMA_QUESTION "; is a comma meant as a decimal point?"

// What to add to the refusal of a text that is no number: a word on its comma, or "".
const char *comma_advice(const char *text);

typedef struct hint {
    char text[112];
} hint;

// For a word that is not among `known`, which ends with NULL: `did you mean "radius"?` if one is
// near, or else as many of them as fit.
hint hint_for(const char *word, const char *const *known);

// Whether a slip of the fingers makes `meant` into `word`.
bool is_mistyped(const char *word, const char *meant);
