// Sizing the traffic law for a scene.
#pragma once

#include "proto/formats/scene.h"

// If the scene's traffic is more than the law holds by default, and the scene does not add that law
// itself, this puts an add_law before its first road. There must be room for one more entry.
physd_status scene_make_room_for_traffic(scene *s, physd_error *error);
