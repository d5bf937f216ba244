// Picks the build of the kernels that this processor runs.
#include "server/base/math/isa.h"
#include "server/dynamics/solver.h"

#include <string.h>

#define DEFINE_KERNELS(isa, label)                                                  \
    extern const body_kernels body_kernels_##isa;                                   \
    extern const contact_kernels contact_kernels_##isa;                             \
    extern const joint_kernels joint_kernels_##isa;                                 \
    static const kernels isa = {label, &body_kernels_##isa, &contact_kernels_##isa, \
                                &joint_kernels_##isa}

#if defined(__x86_64__)

DEFINE_KERNELS(avx2, "avx2");
DEFINE_KERNELS(generic, "generic");

static const kernels *best(void) {
    return has_avx2() ? &avx2 : &generic;
}

#else // NEON is part of every ARM64, so it is what the plain build uses.

DEFINE_KERNELS(generic, "neon");

static const kernels *best(void) {
    return &generic;
}

#endif

const kernels *kernels_choose(const char *name) {
    if (!name || strcmp(name, best()->name) == 0)
        return best();
    return strcmp(name, "generic") == 0 ? &generic : NULL;
}
