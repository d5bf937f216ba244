#include "proto/base/isa.h"

#include "proto/error.h"

#include <string.h>

_Atomic bool isa_is_best;

#if defined(__x86_64__)
#define BEST_NAME "avx2"

static bool has_best(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#else
#define BEST_NAME "neon"

static bool has_best(void) {
    return true;
}
#endif

// Before the program's own constructors, which may make a world.
__attribute__((constructor(101))) static void select_at_start(void) {
    isa_is_best = has_best();
}

physd_status isa_select(const char *name, physd_error *error) {
    if (!name)
        return PHYSD_OK;
    const bool best = has_best() && strcmp(name, BEST_NAME) == 0;
    if (!best && strcmp(name, "generic") != 0)
        return error_set(error, PHYSD_INVALID, "simd must be one that this processor runs: %s",
                         has_best() ? BEST_NAME " or generic" : "generic");
    isa_is_best = best;
    return PHYSD_OK;
}

const char *isa_name(void) {
    return isa_is_best ? BEST_NAME : "generic";
}
