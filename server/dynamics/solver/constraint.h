// A kind of constraint, and one constraint while its partition's solver is being planned.
#pragma once

#include "server/base/workers.h"
#include "server/dynamics/feature.h"

#define NO_ROW UINT32_MAX

typedef struct solver solver;

// The order in which constraints are solved. What comes last is obeyed best. An inequality is
// static if one of its bodies stands still, and split if it acts on a part of a hub (see hub.h).
typedef enum phase { PHASE_SPLIT, PHASE_INEQUALITY, PHASE_STATIC, PHASE_EQUALITY } phase;

typedef struct constraint {
    uint32_t rows[2];
    union {
        struct {
            uint32_t item, part; // of its island_edge
        } source;
        void *item; // once it is described: what its kernels read
    };
    float firmness;
    float mass_ratio;  // that its rounds must overcome, or one that converges as slowly
    float impulse;     // of its last substep
    bool idle : 1;     // it will not be reached in this tick
    uint8_t upper : 2; // a bit for the side, if any, that lies on top of the other
    bool strikes : 1;  // it closes fast
    uint8_t feature : 4;
    uint8_t phase : 2;
    bool flush : 1;  // it strikes face to face
    bool lands : 1;  // it is solved as an impact even if it does not bounce
    uint8_t strain;  // its level; 0 for none
    uint8_t variant; // sorts a colour
} constraint;

// See impacts.h. Any may be NULL.
typedef struct impact_kernels {
    job *detect;   // finds the hits
    job *bounce;   // one sweep toward the targets
    job *conclude; // after the last sweep
    job *rebound;  // follows the bodies by their lags, after the last impact
} impact_kernels;

// Each runs over a range of bundles of one colour, with the solver as its context.
typedef struct constraint_kernels {
    job *prepare, *solve, *relax;
    job *store; // may be NULL
    job *start; // after the first warm start; may be NULL
    job *show;  // stores the impulses that laws read between substeps; may be NULL
    impact_kernels impacts;
} constraint_kernels;

// What planning knows of a row.
typedef struct row_state {
    // A bit for each colour that it is in, unstrained and strained, and the colours beyond those.
    uint32_t used[2][PHASE_EQUALITY], spilled;
    uint32_t rounds; // the most of any of its inequalities; only where there are equalities

    bool jointed;
    float mass, burden; // the second is the greatest mass that may press on it
    uint16_t reach;     // how many more contacts its burden is passed over
    bool presumed;      // its burden neither lies on it nor has been felt

    uint32_t cargo;             // how many of its constraints could be split
    uint32_t hub;               // 1 + its index, if they are
    float carried_mass, unrest; // of the bodies that lie on it: the sums of m, and of m slip^2
    bool struck;                // by what is no cargo
} row_state;

// Inequalities are coloured, and laid out in bundles that begin with a bundle_head, the lowest
// variants first. Equalities, which only the last feature may have, are solved directly: their
// `plan` lays out its own units of work and adds their colours. It returns false if memory ran out.
struct constraint_kind {
    phase phase;
    bool moves_yielding; // its edges have joined the islands of the bodies that yield
    size_t bundle_size;
    void (*describe)(const simulation *sim, constraint *all, uint32_t count);
    bool (*plan)(solver *s, const constraint *all, uint32_t count, const row_state *rows);
    const constraint_kernels *(*kernels)(void);
};

// Finds the constraints for which one round a pass is not enough, and gives them more, and
// firmness.
void strain_constraints(const solver *s, constraint *all, uint32_t count, row_state *rows);
uint32_t strain_rounds(uint32_t level);
