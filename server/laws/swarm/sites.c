#include "server/laws/swarm/sites.h"

bool sites_lay(sites *s, double3 min, double3 max, double spacing) {
    double count = 1;
    for (int i = 0; i < 3; i++) {
        // A side that is meant to hold a whole number of them may fall a rounding short.
        const double along = max_d(floor((max[i] - min[i]) / spacing + 1e-6), 1);
        count *= along;
        if (count > MAX_SITES)
            return false;
        s->counts[i] = (uint32_t)along;
        s->first[i] = (min[i] + max[i]) / 2 - (along - 1) * spacing / 2;
    }
    s->spacing = spacing;
    s->count = (uint32_t)count;
    memset(s->blocked, 0, s->count * sizeof *s->blocked);
    return true;
}

double3 sites_position(const sites *s, uint32_t index) {
    const uint32_t row = index / s->counts[0], layer = row / s->counts[2];
    return s->first + (double3){index % s->counts[0], layer, row % s->counts[2]} * s->spacing;
}

void sites_block(sites *s, double3 point, double distance) {
    uint32_t first[3], end[3];
    for (int i = 0; i < 3; i++) {
        const double at = point[i] - s->first[i];
        if (!in_range(at, -distance, (s->counts[i] - 1) * s->spacing + distance))
            return;
        first[i] = (uint32_t)max_d((at - distance) / s->spacing, 0);
        end[i] = (uint32_t)min_d((at + distance) / s->spacing + 1, s->counts[i]);
    }
    for (uint32_t y = first[1]; y < end[1]; y++)
        for (uint32_t z = first[2]; z < end[2]; z++)
            for (uint32_t x = first[0]; x < end[0]; x++) {
                const double3 apart = s->first + (double3){x, y, z} * s->spacing - point;
                if (double3_dot(apart, apart) < distance * distance)
                    s->blocked[(y * s->counts[2] + z) * s->counts[0] + x] = true;
            }
}
