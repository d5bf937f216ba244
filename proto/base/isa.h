// The instruction set that kernels run with. Each file in a folder `kernels` is compiled once for
// each set, with ISA as its name, and defines a table of functions:
//
//     DECLARE_KERNELS(tree_kernels);                             // in a header, after the type
//     DEFINE_KERNELS(tree_kernels) = {overlap_next, cast_next};  // in kernels/
//     KERNELS(tree_kernels)->cast_next(...);                     // anywhere
//
// The choice is the process's. All sets give the same bits, so it may change at any moment.
#pragma once

#include "proto/physd_types.h"

// By name. NULL keeps the one in use, which at the start is the best that the processor has.
physd_status isa_select(const char *name, physd_error *error);

// "avx2", "neon" or "generic".
const char *isa_name(void);

#define HIDDEN __attribute__((visibility("hidden"))) // so that it is reached without the GOT

extern HIDDEN _Atomic bool isa_is_best;

#define DECLARE_KERNELS(type) extern HIDDEN const type type##_generic, type##_avx2

#define KERNELS_JOIN(type, isa) type##_##isa
#define KERNELS_FOR(type, isa) KERNELS_JOIN(type, isa)
#define DEFINE_KERNELS(type) const type KERNELS_FOR(type, ISA)

#if defined(__x86_64__)
#define KERNELS(type) (isa_is_best ? &type##_avx2 : &type##_generic)
#else // NEON is part of every ARM64, so the generic build uses it.
#define KERNELS(type) (&type##_generic)
#endif
