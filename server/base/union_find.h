// Union-find with path halving (Tarjan and van Leeuwen, 1984), over one member of an array's
// structs. The member holds the index of the struct's parent, and starts as the struct's own. A
// set's root is its lowest index, so it does not depend on the order of the joins.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct union_find {
    char *first_parent;
    size_t stride;
} union_find;

#define UNION_FIND(array, member) ((union_find){(char *)&(array)->member, sizeof *(array)})

static inline uint32_t *union_find_parent(union_find sets, uint32_t index) {
    return (uint32_t *)(sets.first_parent + index * sets.stride);
}

static inline uint32_t union_find_root(union_find sets, uint32_t index) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot tell that arrays were carved
    for (uint32_t *parent; *(parent = union_find_parent(sets, index)) != index;)
        index = *parent = *union_find_parent(sets, *parent);
    return index;
}

// Returns whether they were in different sets.
static inline bool union_find_join(union_find sets, uint32_t a, uint32_t b) {
    const uint32_t one = union_find_root(sets, a), two = union_find_root(sets, b);
    *union_find_parent(sets, one > two ? one : two) = one < two ? one : two;
    return one != two;
}
