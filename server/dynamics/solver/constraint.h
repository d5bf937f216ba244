// A kind of constraint, and one constraint while its partition's solver is being planned.
#pragma once

#include "server/base/workers.h"
#include "server/dynamics/feature.h"

#define NO_ROW UINT32_MAX

// The order in which constraints are solved. What comes last is obeyed best, and sinking into the
// level is what shows most. An inequality is static if one of its bodies stands still.
typedef enum phase { PHASE_EQUALITY, PHASE_INEQUALITY, PHASE_STATIC, PHASES } phase;

typedef struct constraint {
    uint32_t rows[2];
    union {
        struct {
            uint32_t item, part; // of its island_edge
        } source;
        void *item; // once it is described: what its kernels read
    };
    float firmness;
    float firmest;    // that strain may make it in this tick
    float mass_ratio; // that its rounds must overcome, or one that converges as slowly
    bool idle : 1;    // it will not be reached in this tick
    uint8_t feature : 7;
    uint8_t phase;
    uint8_t strain;  // its level; 0 for none
    uint8_t variant; // sorts a colour
} constraint;

// Each runs over a range of bundles of one colour, with the solver as its context.
typedef struct constraint_kernels {
    job *prepare, *solve, *relax;
    job *finish; // after the last substep; may be NULL
    job *store;
    job *show; // stores the impulses that laws read between substeps; may be NULL
} constraint_kernels;

// Equalities share a bundle only if they are of one variant. Inequalities of any do, the lowest
// first.
struct constraint_kind {
    phase phase;
    size_t bundle_size, head_offset;
    size_t extra_size; // of what a bundle keeps apart, being large and often unused
    void (*describe)(const simulation *sim, constraint *all, uint32_t count);
    const constraint_kernels *(*kernels)(void);
};

typedef struct row_state {
    uint32_t used[2][PHASES]; // a bit for each colour that it is in, unstrained and strained
    uint32_t spilled;         // colours beyond those
    uint32_t reach;           // how many more contacts its burden is passed over
    float mass, burden;
    uint32_t structure;   // another row that equalities tie it to; at the root, its own
    uint32_t joint_count; // at the root
} row_state;

// Finds the constraints for which one round a pass is not enough, and gives them more, and
// firmness.
void strain_constraints(constraint *all, uint32_t count, row_state *rows, uint32_t member_count,
                        bool has_equalities);
