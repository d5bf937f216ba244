// Choosing the world's numbers for a scene's materials.
#pragma once

#include "client/scenes/scene_file.h"

// `world` has a row for each of LIMIT_MATERIALS, and `out` an item for each material of the scene.
// A material keeps its number if the world has none there, or an equal one. Any other takes the
// highest such number that the scene does not use, so that every load of it finds the same.
physd_status materials_choose(const physd_scene *s, const material_row *world,
                              physd_scene_material *out, physd_error *error);

// Enters such a choice into `world`.
void materials_claim(const physd_scene *s, const physd_scene_material *chosen, material_row *world);
