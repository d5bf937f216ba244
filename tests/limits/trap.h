// Counts the calls that take memory or write files, and makes a chosen one fail. The linker sends
// them here (--wrap), so the product has no hooks. It sees the calls of every thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum trap_kind {
    TRAP_ALLOCATION, // of the heap, of address space or of a thread
    TRAP_WRITE,      // and making, syncing or naming a file
} trap_kind;

typedef struct trap {
    trap_kind kind;
    uint32_t nth; // from 1
    bool lasting; // all the later ones fail too
} trap;

void trap_set(trap t);

// Returns whether any call has failed.
bool trap_lift(void);

// Of the calling thread, since it began.
uint64_t allocations_made(void);

// Blocks, mappings and descriptors that the process holds, all in one number.
int64_t things_held(void);

// Sets the trap around what it tries, and returns what trap_lift did.
typedef bool trial(trap t, void *context);

// Runs the trial with the first call failing, then the second, and so on, until one runs through.
// Asserts that none leaks a block, a mapping or a descriptor. Returns how many calls there were.
uint32_t for_every_nth(trap_kind kind, bool lasting, trial *run, void *context);

// Unlike Criterion's assertions, this costs nothing when it holds. It names the trap.
#define REQUIRE(t, condition, detail) require(t, condition, #condition, detail, __LINE__)

void require(trap t, bool holds, const char *condition, const char *detail, int line);
