// The world: applies orders, steps, answers questions, and says what changed.
// It does no I/O and reads no clock. One thread calls it at a time. Every call sets the
// floating-point mode that determinism needs, and restores the caller's.
#pragma once

#include "proto/frame.h"
#include "proto/ops.h"
#include "server/base/stopwatch.h"
#include "server/collide/shapes/shape.h"

typedef struct world world;

typedef struct world_config {
    uint32_t rate_hz;
    uint32_t substeps;
    uint32_t threads; // the caller's included
    uint32_t max_bodies;
    uint32_t max_contacts; // pairs of bodies that are close; 0 for eight times max_bodies
    uint32_t max_joints;
    uint32_t max_shapes;                 // shared ones
    uint32_t max_table_mib;              // for the tables that laws publish; 0 for the default
    const struct physd_law *const *laws; // besides the built-in kinds; ends with NULL, or is NULL
    const char *simd;                    // for isa_select, and so for the whole process
} world_config;

world_config world_config_defaults(void);

// Refuses a setting that is out of range, by name.
physd_status world_create(const world_config *config, world **out, physd_error *error);
void world_destroy(world *w);

// Has the caller make room to publish this many rows of TABLE_LAW_BLOCK, before the laws that need
// them are added. If it returns false, they are refused.
typedef bool law_block_reserver(void *context, uint32_t count);
void world_set_law_block_reserver(world *w, law_block_reserver *reserve, void *context);

// In the child of a fork, which has none of the workers. The world goes on with the
// caller's thread alone, to the same results.
void world_forget_threads(world *w);

// ---- Orders and questions -----------------------------------------------------------------------

// Items of the type that the op's role names, valid until the next call on the world.
typedef physd_array world_answer;

// Applies an order that passed order_check and is not of ROLE_CONTROL. A refused order changes
// nothing. PHYSD_PENDING means that it needs a shared shape that is still being built: try again.
//
// An add whose id has PHYSD_ANY_GENERATION leaves the generation to the world.
//
// If the order brings a shape for which shape_is_slow_to_build holds, `built` is that shape, from
// shape_create; the world takes its own reference. Otherwise it is NULL. Only add_shape may leave
// it NULL even so, and hand the shape in later through world_finish_shape.
physd_status world_apply(world *w, const order *o, const shape *built, world_answer *answer,
                         physd_error *error);

// Says whether world_apply would accept the order after those before it in the dry run, and
// changes nothing.
physd_status world_dry_run(world *w, const order *o, const shape *built, physd_error *error);

// If all of a group have passed, this readies the world to apply just those. Then only a question,
// or a checkpoint or a rewind, which comes first, can still fail: for want of memory.
void world_accept_dry_run(world *w);

// After any dry run, whether or not its orders were applied.
void world_end_dry_run(world *w);

// Completes an add_shape, in the world and in each checkpoint that has it. NULL frees the slot, for
// a shape that could not be built. If it fails for want of memory, it can be called again.
physd_status world_finish_shape(world *w, physd_shape_id id, const shape *built,
                                physd_error *error);

// Visits the shapes that are not complete in the world, or in a checkpoint. `visit` may finish
// them.
void world_each_unfinished_shape(world *w, void (*visit)(void *context, physd_shape_id id),
                                 void *context);

// After a recovery: every generation that is made from now on follows this one.
void world_set_generation_floor(world *w, uint32_t generation);

// ---- Time ---------------------------------------------------------------------------------------

bool world_is_faulted(const world *w);

// Refuses a world that is faulted, and one in which a law's fixed step no longer fits.
physd_status world_admit_tick(world *w, physd_error *error);

// Runs one tick. If a capacity ran out it still does, and returns PHYSD_CAPACITY with its name.
// PHYSD_NO_MEMORY and PHYSD_FAULT_RAISED also come after a whole tick. What world_admit_tick
// refuses does not run.
physd_status world_step(world *w, physd_error *error);

// Has each step tell the caller when its stages end.
void world_set_stopwatch(world *w, stopwatch s);

// Lends its threads between ticks: `run` does the items up to `count`, in ranges of `grain`.
void world_spread(const world *w, void (*run)(void *, uint32_t, uint32_t, uint32_t), void *context,
                  uint32_t count, uint32_t grain);

// ---- What changed -------------------------------------------------------------------------------

typedef struct world_summary {
    uint64_t tick;                 // ticks run
    uint64_t hash;                 // of the simulated state
    uint32_t epoch;                // rises with each rewind and restore
    uint32_t abandoned_generation; // the latest, in any slot, that one has taken away
    uint32_t generation_floor;     // every new generation follows it
    uint32_t bodies, awake, contacts, joints;
    physd_vec3 gravity;
    physd_fault fault;
} world_summary;

world_summary world_summarize(world *w);
uint32_t world_table_capacity(const world *w, frame_table table);

typedef struct world_capacity {
    const char *name, *setting;
    uint32_t used, limit;
} world_capacity;

enum { WORLD_MAX_CAPACITIES = 24 };

// The same ones in the same order every time. Returns their number.
uint32_t world_capacities(const world *w, world_capacity *out);

typedef struct world_changes {
    struct {
        const uint32_t *indices; // each once, in no set order
        uint32_t count;
    } tables[TABLE_COUNT];
    const physd_event *events; // in order
    uint32_t event_count;
    uint32_t events_lost; // for want of memory
} world_changes;

// All that changed since the last call. Valid until the next order or step.
world_changes world_take_changes(world *w);

// Writes the current rows at `indices`, one after the other. Several threads may at once.
void world_read_rows(const world *w, frame_table table, const uint32_t *indices, uint32_t count,
                     void *rows);
