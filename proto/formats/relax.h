// Turns JSON as people write it into JSON as parsers take it, in place, so that every value keeps
// its offset and its line.
#pragma once

// A mistake that was met on the way, or all NULL.
typedef struct json_flaw {
    const char *at, *why;
} json_flaw;

// Outside of quotes: blanks out comments (//, # and /* */), a comma after the last item, and spaces
// that are not ASCII, such as a byte order mark. Puts True, False and Null in lower case.
json_flaw json_relax(char *text);
