// The lists of pairs and of joints that each body is part of.
//
// An item (a pair or a joint) has two edges, one in the list of each of its bodies. Edge 0 ends a
// list, so zeroed memory is an empty one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct edge {
    uint32_t next, previous;
    uint32_t other; // the body at the far end
} edge;

static inline size_t edges_for(uint32_t items) {
    return 2 * ((size_t)items + 1);
}
static inline uint32_t edge_of(uint32_t item, uint32_t side) {
    return 2 * (item + 1) + side;
}
static inline uint32_t edge_item(uint32_t index) {
    return index / 2 - 1;
}

static inline void edge_link(edge *edges, uint32_t *list, uint32_t index, uint32_t other) {
    edges[index] = (edge){.next = *list, .other = other};
    edges[*list].previous = index;
    *list = index;
}

static inline void edge_unlink(edge *edges, uint32_t *list, uint32_t index) {
    const edge e = edges[index];
    edges[e.next].previous = e.previous;
    *(e.previous ? &edges[e.previous].next : list) = e.next;
}

// Whether the first list is no longer than the second, at the cost of the shorter.
static inline bool edges_are_fewer(const edge *edges, uint32_t list, uint32_t other_list) {
    while (list && other_list) {
        list = edges[list].next;
        other_list = edges[other_list].next;
    }
    return !list;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH_EDGE(index, edges, list) \
    for (uint32_t index = (list); index; (index) = (edges)[index].next)
