// The floating-point mode that the simulation, and the checks of a caller's values, run in.
//
// A game may have changed its thread's rounding or denormal handling, if only by loading a library
// built with -ffast-math, or may trap on a NaN or an overflow. Every entry to the world, every
// worker, and every call that computes with unchecked values therefore sets the mode.
// Denormals are kept, not flushed: processors disagree on when a result is small enough to flush.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

typedef uint32_t float_mode;
enum { FLOAT_MODE_STANDARD = 0x1f80, FLOAT_MODE_STICKY_FLAGS = 0x3f };

static inline float_mode float_mode_get(void) {
    return _mm_getcsr() & ~(uint32_t)FLOAT_MODE_STICKY_FLAGS;
}
static inline void float_mode_set(float_mode mode) {
    _mm_setcsr(mode);
}

#elif defined(__aarch64__)

typedef uint64_t float_mode;
enum { FLOAT_MODE_STANDARD = 0 };

static inline float_mode float_mode_get(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void float_mode_set(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "physd knows the floating-point modes of x86-64 and ARM64"
#endif

// Returns the caller's mode, for float_mode_leave.
static inline float_mode float_mode_enter(void) {
    const float_mode callers = float_mode_get();
    if (callers != FLOAT_MODE_STANDARD)
        float_mode_set(FLOAT_MODE_STANDARD);
    return callers;
}

static inline void float_mode_leave(const float_mode *callers) {
    if (*callers != FLOAT_MODE_STANDARD)
        float_mode_set(*callers);
}

// Sets the mode until the end of the block.
#define FLOAT_MODE_SCOPE                                                               \
    __attribute__((cleanup(float_mode_leave), unused)) const float_mode callers_mode = \
        float_mode_enter()
