// Four floats or integers as one value.
#pragma once

#include <stdint.h>

typedef float float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t int4 __attribute__((vector_size(16), aligned(4), may_alias));
