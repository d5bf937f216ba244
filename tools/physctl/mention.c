// What physctl says beside its results.
#include "tools/physctl/physctl.h"

#include "proto/formats/words.h"

#include <stdarg.h>

void mention(const char *format, ...) {
    char text[2 * PHYSD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fputs("physctl: ", stderr);
    print_harmless(stderr, text);
    fputc('\n', stderr);
}
