#include "server/dynamics/solver/solver.h"

#include "server/dynamics/simulation.h"
#include "server/dynamics/tuning.h"

// ---- Planning -----------------------------------------------------------------------------------

// Whether the other side could be cargo of this one: it is dynamic, and not underneath.
static bool is_cargo(const solver *s, const constraint *c, uint32_t side) {
    return c->rows[0] < s->member_count && !(c->upper >> side & 1);
}

static void weigh_cargo(const solver *s, const constraint *c, row_state *rows) {
    for (uint32_t side = c->phase == PHASE_STATIC; side < 2; side++) {
        row_state *row = &rows[c->rows[side]];
        if (row->cargo < HUB_CONTACTS || c->idle)
            continue;
        if (!is_cargo(s, c, side)) {
            row->struck |= c->strikes;
        } else if (c->upper) {
            const body *deck = &s->sim->bodies[s->slots[c->rows[side]]],
                       *crate = &s->sim->bodies[s->slots[c->rows[!side]]];
            const vec3 slip = vec3_sub(crate->velocity, body_velocity_at(deck, crate->center));
            row->carried_mass += rows[c->rows[!side]].mass;
            row->unrest += rows[c->rows[!side]].mass * vec3_length_squared(slip);
        }
    }
}

static void add_hub(solver *s, uint32_t row, row_state *rows) {
    row_state *whole = &rows[row];
    const uint32_t parts = LANES * (1 + (whole->cargo - 1) / (LANES * HUB_PART_CONTACTS));
    s->hubs[s->hub_count++] = (hub){row, s->row_count, parts};
    whole->hub = s->hub_count;
    for (uint32_t i = 0; i < parts; i++, s->row_count++) {
        s->slots[s->row_count] = s->slots[row];
        rows[s->row_count] = (row_state){0};
    }
}

// See HUB_ROUND_RATIO. Over-relaxing would set the cargo rattling.
static void strain_by_cargo(constraint *c, const row_state *rows) {
    for (uint32_t side = c->phase == PHASE_STATIC; side < 2; side++) {
        const row_state *row = &rows[c->rows[side]];
        if (row->carried_mass <= STRAIN_MASS_RATIO * row->mass)
            continue;
        const float ratio = row->carried_mass / row->mass;
        const float slip = row->struck ? HUB_SLIP : sqrtf(row->unrest / row->carried_mass);
        const float rounds = ratio * clamp_f(slip / (HUB_SLIP * HUB_ROUND_RATIO),
                                             1 / HUB_CALM_ROUND_RATIO, 1 / HUB_ROUND_RATIO);
        while (c->strain == 0 ||
               (c->strain < STRAIN_LEVELS && (float)strain_rounds(c->strain) < rounds))
            c->strain++;
        c->lands |= c->strikes;
        if (c->phase == PHASE_STATIC)
            c->firmness = max_f(c->firmness, ratio / STRAIN_SLACK);
    }
}

// A contact's stiffness goes with its effective mass, so its firmness makes up for the lighter
// part.
static void split(const solver *s, constraint *c, row_state *rows) {
    float whole = 0, shared = 0; // inverse masses
    for (uint32_t side = 0; side < 2; side++) {
        row_state *row = &rows[c->rows[side]];
        const hub *h = row->hub ? &s->hubs[row->hub - 1] : NULL;
        whole += 1 / row->mass;
        shared += (h ? (float)h->part_count : 1) / row->mass;
        if (h)
            c->rows[side] = h->first_part + row->cargo++ % h->part_count;
    }
    c->firmness *= shared / whole;
    c->phase = PHASE_SPLIT;
}

void hubs_find(solver *s, constraint *all, uint32_t count, row_state *rows) {
    uint32_t most = 0;
    for (const constraint *c = all; c < all + count; c++)
        for (uint32_t side = 0; side < 2; side++)
            if (is_cargo(s, c, side))
                most = max_u32(most, ++rows[c->rows[side]].cargo);
    if (most < HUB_CONTACTS)
        return;
    for (const constraint *c = all; c < all + count; c++)
        weigh_cargo(s, c, rows);
    for (uint32_t row = 0; row < s->member_count; row++)
        if (rows[row].cargo >= HUB_CONTACTS)
            add_hub(s, row, rows);
    for (constraint *c = all; c < all + count; c++) {
        strain_by_cargo(c, rows);
        if ((is_cargo(s, c, 0) && rows[c->rows[0]].hub) ||
            (is_cargo(s, c, 1) && rows[c->rows[1]].hub))
            split(s, c, rows);
    }
}

// ---- Solving ------------------------------------------------------------------------------------

// A part has n times the inverse mass and sqrt(n) times the S, and so 1 / sqrt(n) of the spin.
static float root_of(const hub *h) {
    return sqrtf((float)h->part_count);
}

void hubs_share_mass(const solver *s) {
    for (const hub *h = s->hubs; h < s->hubs + s->hub_count; h++) {
        response_row part = s->responses[h->row];
        for (uint32_t column = 0; column < 3; column++)
            for (uint32_t i = 0; i < 4; i++)
                part.columns[column][i] *= i < 3 ? root_of(h) : (float)h->part_count;
        for (uint32_t i = 0; i < h->part_count; i++)
            s->responses[h->first_part + i] = part;
    }
}

static velocity_row part_of(const hub *h, velocity_row whole) {
    for (uint32_t i = 0; i < 3; i++)
        whole.spin[i] /= root_of(h);
    return whole;
}

void hubs_split(const solver *s, velocity_row *rows) {
    for (const hub *h = s->hubs; h < s->hubs + s->hub_count; h++) {
        const velocity_row part = part_of(h, rows[h->row]);
        for (uint32_t i = 0; i < h->part_count; i++)
            rows[h->first_part + i] = part;
    }
}

// It sums the changes, so that a hub whose parts were left alone keeps its bits.
void hubs_merge(const solver *s, velocity_row *rows) {
    for (const hub *h = s->hubs; h < s->hubs + s->hub_count; h++) {
        const velocity_row start = part_of(h, rows[h->row]), *parts = rows + h->first_part;
        velocity_row sum = {0};
        for (const velocity_row *part = parts; part < parts + h->part_count; part++) {
            for (uint32_t i = 0; i < 3; i++) {
                sum.linear[i] += part->linear[i] - start.linear[i];
                sum.spin[i] += part->spin[i] - start.spin[i];
            }
        }
        for (uint32_t i = 0; i < 3; i++) {
            rows[h->row].linear[i] += sum.linear[i] / (float)h->part_count;
            rows[h->row].spin[i] += sum.spin[i] / root_of(h);
        }
    }
}

void hubs_share_least(const solver *s, float *values) {
    for (const hub *h = s->hubs; h < s->hubs + s->hub_count; h++) {
        for (uint32_t i = 0; i < h->part_count; i++)
            values[h->row] = min_f(values[h->row], values[h->first_part + i]);
        for (uint32_t i = 0; i < h->part_count; i++)
            values[h->first_part + i] = values[h->row];
    }
}
