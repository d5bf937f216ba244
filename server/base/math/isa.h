// The instruction sets. Each file in a folder `kernels` is compiled once for each, named by ISA.
#pragma once

#include <stdbool.h>

#define JOIN_NAMES(name, isa) name##_##isa
#define WITH_SUFFIX(name, isa) JOIN_NAMES(name, isa)
#define FOR_THIS_ISA(name) WITH_SUFFIX(name, ISA)

#if defined(__x86_64__)
static inline bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif
