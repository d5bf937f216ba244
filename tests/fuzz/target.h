// What a fuzz target defines, and what it may use. docs/architecture.md says how to run them.
#pragma once

#include "proto/physd_types.h"

#include <stddef.h>

typedef struct bytes {
    const char *start;
    size_t size;
} bytes;

typedef struct fuzz_target {
    // Runs in an empty folder, outside which it can open nothing.
    void (*run)(bytes input);
    // Gives valid inputs to seed_write.
    void (*sow)(void);
    bool is_text;      // made of lines; else of pieces
    bool takes_orders; // any of which may be an order
} fuzz_target;

extern const fuzz_target target;

// Ends the process, for libFuzzer to keep the input.
__attribute__((format(printf, 1, 2))) _Noreturn void fail(const char *format, ...);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

// A failure must come with its status and a message.
void require_reason(physd_status status, const physd_error *error);

// The Makefile has the linker send all calls of a function to the __wrap_ that is defined for it.
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

void file_write(const char *name, bytes content);

// The caller frees the bytes, which are followed by a zero.
bytes file_content(const char *name);

void seed_write(const char *name, bytes content);
