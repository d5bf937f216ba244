// A feature, such as contacts, joints or characters, as the rest of the simulation knows it.
//
// Each lives in a folder of server/features, and is one row of `simulation_config.features`.
#pragma once

#include "server/base/memory.h"

typedef struct simulation simulation;
typedef struct constraint_kind constraint_kind;

enum { FEATURES_MAX = 8 };

typedef enum tick_hook {
    TICK_BEGIN,   // before the search for pairs
    TICK_COLLIDE, // after it
    TICK_WAKE,    // wake the islands that its constraints join to awake ones
    TICK_LINK,    // add its constraints to the islands
    TICK_MOVED,   // the bodies are where the tick leaves them
    TICK_END,     // and the islands that came to rest are asleep
    TICK_HOOKS,
} tick_hook;

typedef enum body_hook {
    BODY_WOKE,
    BODY_DRIVEN, // an order has changed a body that no constraint moves
    BODY_JUMPED, // to another pose, filter or shape
    BODY_REMOVED,
    BODY_HOOKS,
} body_hook;

// Any member may be NULL.
typedef struct feature {
    void *(*create)(const simulation *sim, memory *m); // returns its state
    void (*on_tick[TICK_HOOKS])(simulation *sim);
    void (*on_body[BODY_HOOKS])(simulation *sim, uint32_t slot);
    bool (*keeps_apart)(const simulation *sim, uint32_t a, uint32_t b);
    const constraint_kind *constraints;
} feature;

// These call the features in their order.
void features_on_tick(simulation *sim, tick_hook hook);
void features_on_body(simulation *sim, body_hook hook, uint32_t slot);
bool features_keep_apart(const simulation *sim, uint32_t a, uint32_t b);
