// A group's constraints while its solver is being planned.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NO_ROW UINT32_MAX

// The order in which constraints are solved. What comes last is obeyed best, and sinking into the
// level is what shows most.
typedef enum phase { PHASE_JOINTS, PHASE_CONTACTS, PHASE_STATIC, PHASES } phase;

typedef struct link {
    uint32_t rows[2];
    void *item;
    float firmness;
    float firmest;    // that strain may make it in this tick
    float mass_ratio; // that its rounds must overcome, or one that converges as slowly
    bool idle;        // a contact that will not be reached in this tick
    uint8_t phase;
    uint8_t strain; // its level; 0 for none
    uint8_t kind;   // sorts a colour: a joint's type, or the points that a contact lacks
} link;

typedef struct row_state {
    uint32_t used[2][PHASES]; // a bit for each colour that it is in, unstrained and strained
    uint32_t spilled;         // colours beyond those
    uint32_t reach;           // how many more contacts its burden is passed over
    float mass, burden;
    uint32_t structure;   // another row that joints tie it to; at the root, its own
    uint32_t joint_count; // at the root
} row_state;

// Finds the links for which one round a pass is not enough, and gives them more, and firmness.
void strain_links(link *links, uint32_t count, row_state *rows, uint32_t member_count,
                  bool has_joints);
