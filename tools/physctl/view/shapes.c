// The shapes that are more than a few numbers. The page names one body for each that it lacks.
//
// A section is a shape_head, then a shape. A shape is its type and its scale, then
//   a box:          its full lengths
//   a round one:    its width at the bottom, its height and its width at the top
//   a plane:        nothing
//   a hull:         its points
//   a compound:     a count, and for each child its position, its rotation and its shape
//   a mesh:         its vertices and its triangles
//   a heightfield:  its columns, its spacing, its heights and its holes
// Each list starts with its count.
#include "tools/physctl/view/session.h"

#include "proto/schema.h"

typedef struct shape_head {
    uint64_t key;
    uint32_t slot;  // as asked
    uint32_t found; // if not, no shape follows
} shape_head;

// The library's own arrays are dense.
static void add_list(message *m, const physd_array *list) {
    MESSAGE_ADD(m, uint32_t, list->count);
    message_add(m, list->items, (size_t)list->count * list->stride);
}

static void add_shape(message *m, const physd_shape_def *def) {
    const float across = 2 * def->radius;
    MESSAGE_ADD(m, uint32_t, def->type);
    MESSAGE_ADD(m, physd_vec3, def->scale.x != 0 ? def->scale.x : 1,
                def->scale.y != 0 ? def->scale.y : 1, def->scale.z != 0 ? def->scale.z : 1);
    switch (def->type) {
    case PHYSD_SHAPE_PLANE:
        break;
    case PHYSD_SHAPE_BOX:
        message_add(m, &def->size, sizeof def->size);
        break;
    case PHYSD_SHAPE_HULL:
        add_list(m, &def->points);
        break;
    case PHYSD_SHAPE_COMPOUND:
        MESSAGE_ADD(m, uint32_t, def->children.count);
        for (uint32_t i = 0; i < def->children.count; i++) {
            const physd_child *child = array_item(&def->children, i);
            message_add(m, &child->position, sizeof child->position);
            message_add(m, &child->rotation, sizeof child->rotation);
            add_shape(m, child->shape);
        }
        break;
    case PHYSD_SHAPE_MESH:
        add_list(m, &def->vertices);
        add_list(m, &def->triangles);
        break;
    case PHYSD_SHAPE_HEIGHTFIELD:
        MESSAGE_ADD(m, uint32_t, def->columns);
        MESSAGE_ADD(m, float, def->spacing);
        add_list(m, &def->heights);
        add_list(m, &def->holes);
        break;
    default:
        MESSAGE_ADD(m, physd_vec3, across, def->type == PHYSD_SHAPE_SPHERE ? across : def->height,
                    def->tapered || def->top_radius > 0 ? 2 * def->top_radius : across);
    }
}

static void send_shape(message *m, uint32_t slot, physd_body_shape shape) {
    message_begin(m, SECTION_SHAPE);
    MESSAGE_ADD(m, shape_head, shape.key, slot, shape.def != NULL);
    if (shape.def)
        add_shape(m, shape.def);
    message_end(m);
}

void fetch_shape(sitting *world, uint32_t slot, message *m) {
    shape_fetches *f = &world->shapes;
    physd_ticket ticket;
    if (f->asked - f->answered < SESSION_FETCHES &&
        physd_ask_shape(world->c, physd_slot(slot), &ticket) == PHYSD_OK)
        f->queue[f->asked++ % SESSION_FETCHES] = (struct shape_fetch){ticket, slot};
    else
        send_shape(m, slot, (physd_body_shape){0});
}

void send_shapes(sitting *world, message *m) {
    for (shape_fetches *f = &world->shapes; f->answered < f->asked; f->answered++) {
        const struct shape_fetch *oldest = &f->queue[f->answered % SESSION_FETCHES];
        physd_body_shape shape = {0};
        if (physd_poll_shape(world->c, oldest->ticket, &shape, sizeof shape) == PHYSD_PENDING)
            return;
        send_shape(m, oldest->slot, shape);
    }
}
