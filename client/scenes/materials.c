#include "client/scenes/materials.h"

#include "proto/error.h"

static bool fits(const set_material_order *m, material_row row) {
    return !row.defined || (row.friction == m->friction && row.restitution == m->restitution &&
                            row.rolling_resistance == m->rolling_resistance);
}

physd_status materials_choose(const physd_scene *s, const material_row *world,
                              physd_scene_material *out, physd_error *error) {
    bool used[LIMIT_MATERIALS];
    memcpy(used, s->uses_material, sizeof used);
    for (uint32_t i = 0; i < s->material_count; i++) {
        const set_material_order *m = scene_material(s, i);
        uint32_t number = m->material;
        if (!fits(m, world[number]))
            for (number = LIMIT_MATERIALS - 1; number && (used[number] || !fits(m, world[number]));)
                number--;
        if (number == 0) {
            error_set(error, PHYSD_CAPACITY, "none of the world's %d materials is free or equal",
                      LIMIT_MATERIALS - 1);
            return scene_blame(&s->contents, s->upload_count + i, error);
        }
        used[number] = true;
        out[i] = (physd_scene_material){m->material, number};
    }
    return PHYSD_OK;
}

void materials_claim(const physd_scene *s, const physd_scene_material *chosen,
                     material_row *world) {
    for (uint32_t i = 0; i < s->material_count; i++) {
        const set_material_order *m = scene_material(s, i);
        if (!world[chosen[i].in_world].defined)
            world[chosen[i].in_world] =
                (material_row){true, m->friction, m->restitution, m->rolling_resistance};
    }
}
