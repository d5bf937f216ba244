// File descriptors, of which -1 stands for none.
#pragma once

#include <unistd.h>

static inline void close_if_open(int descriptor) {
    if (descriptor >= 0)
        close(descriptor);
}
