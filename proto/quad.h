// Four floats or integers as one value, and the choice between the builds of a kernel of quads.h.
#pragma once

#include <stdint.h>

typedef float float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t int4 __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __x86_64__
#define BEST_BUILD(name)                                                            \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &name##_avx2 \
                                                                     : &name##_generic)
#else
#define BEST_BUILD(name) (&name##_generic)
#endif
