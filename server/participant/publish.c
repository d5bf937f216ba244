// The laws' part of a frame: a row for each law, one for each of their tables, and the tables'
// blocks, which lie one table after the other. And a row for each field.
#include "server/participant/participants.h"

#include <xxhash.h>

static void lay_out(participants *all, slot_set *changed) {
    const law_list *laws = &all->active.laws;
    for (uint32_t i = 0; i < max_u32(laws->count, all->shown_laws); i++)
        slot_set_add(&changed[TABLE_LAW], i);
    for (uint32_t i = 0; i < all->table_count; i++)
        slot_set_add(&changed[TABLE_LAW_TABLE], i);
    slot_set_clear(&changed[TABLE_LAW_BLOCK]);
    all->shown_laws = laws->count;
    all->table_count = 0;
    for (uint32_t i = 0, block = 0; i < laws->count; i++) {
        for (uint32_t k = 0; k < laws->all[i]->table_count; k++) {
            law_table *t = all->tables[all->table_count++] = laws->all[i]->tables[k];
            t->row.first_block = block;
            block += t->blocks;
        }
    }
}

static physd_field_info info_of(const physd_field *f) {
    const physd_grid *g = &f->grid;
    return (physd_field_info){
        .id = f->id,
        .mode = f->mode,
        .layout = f->layout,
        .samples = f->count,
        .origin = {physd_fix_to_double(g->origin.x), physd_fix_to_double(g->origin.y),
                   physd_fix_to_double(g->origin.z)},
        .cell = physd_fix_to_double(g->cell),
        .counts = {g->counts[0], g->counts[1], g->counts[2]},
    };
}

// Fields are few, so comparing is simpler than tracking every way in which they come and go.
static void show_fields(participants *all, slot_set *changed) {
    const field_list *fields = &all->active.fields;
    physd_field_info *shown = all->shown_fields;
    for (uint32_t i = 0; i < LIMIT_FIELDS && (i < fields->count || shown[i].samples); i++) {
        const physd_field_info info =
            i < fields->count ? info_of(&fields->all[i]->view) : (physd_field_info){0};
        if (memcmp((const char *)&info, (const char *)&shown[i], sizeof info) != 0)
            slot_set_add(changed, i);
        shown[i] = info;
    }
}

void participants_publish(participants *all, slot_set *changed) {
    show_fields(all, &changed[TABLE_FIELD]);
    if (all->rearranged)
        lay_out(all, changed);
    for (uint32_t i = 0, table = 0; i < all->active.laws.count; i++) {
        participant *p = all->active.laws.all[i];
        if (p->unpublished && p->code->publish)
            p->code->publish(p->self, p->publishes_afresh);
        for (uint32_t k = 0; k < p->table_count; k++, table++)
            if (table_take_changes(p->tables[k], p->publishes_afresh || all->rearranged,
                                   &changed[TABLE_LAW_BLOCK]))
                slot_set_add(&changed[TABLE_LAW_TABLE], table);
        p->unpublished = p->publishes_afresh = false;
    }
    all->rearranged = false;
}

static law_row law_row_of(const law_list *laws, uint32_t index) {
    law_row row = {0};
    if (index >= laws->count)
        return row;
    const participant *p = laws->all[index];
    row.kind = p->code->kind;
    row.table_count = p->table_count;
    row.settings_hash = XXH32(p->settings->bytes, p->settings->size, 0);
    for (uint32_t i = 0; i < index; i++)
        row.first_table += laws->all[i]->table_count;
    memcpy(row.name, p->code->name, strlen(p->code->name) + 1);
    return row;
}

static const char *block_at(const participants *all, uint32_t block) {
    static const char unused[LAW_BLOCK];
    for (uint32_t i = 0; i < all->table_count; i++) {
        const law_table *t = all->tables[i];
        if (block - t->row.first_block < t->blocks)
            return (const char *)t->public.rows + (size_t)(block - t->row.first_block) * LAW_BLOCK;
    }
    return unused;
}

void participants_read_blocks(const participants *all, const uint32_t *blocks, uint32_t count,
                              char *out) {
    enum { AHEAD = 8 };
    for (uint32_t i = 0; i < count + AHEAD; i++) {
        if (i < count)
            prefetch(block_at(all, blocks[i]), LAW_BLOCK);
        if (i >= AHEAD)
            memcpy(out + (size_t)(i - AHEAD) * LAW_BLOCK, block_at(all, blocks[i - AHEAD]),
                   LAW_BLOCK);
    }
}

void participants_read_row(const participants *all, frame_table table, uint32_t index, void *row) {
    if (table == TABLE_LAW)
        *(law_row *)row = law_row_of(&all->active.laws, index);
    else if (table == TABLE_FIELD)
        *(physd_field_info *)row = all->shown_fields[index];
    else
        *(law_table_row *)row =
            index < all->table_count ? all->tables[index]->row : (law_table_row){0};
}
