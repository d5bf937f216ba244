#include "server/participant/table.h"

#include "proto/base/min_max.h"
#include "proto/columns.h"
#include "proto/error.h"
#include "server/participant/law_api.h"

static physd_status check_table(const participant *p, const char *name, const char *columns,
                                uint32_t stride, uint32_t capacity, physd_error *error) {
    law_table_row row;
    if (p->table_count == LIMIT_LAW_TABLES)
        return error_set(error, PHYSD_CAPACITY, "it has more than %d tables", LIMIT_LAW_TABLES);
    if (strlen(name) >= sizeof row.name || strlen(columns) >= sizeof row.columns)
        return error_set(error, PHYSD_INVALID,
                         "the name or the columns of its table %.32s are too long", name);
    if (stride == 0 || !columns_fit(columns, stride))
        return error_set(error, PHYSD_INVALID,
                         "the columns of its table %s are malformed, or wider than its stride",
                         name);
    if ((uint64_t)stride * capacity > (uint64_t)LIMIT_LAW_TABLE_MIB << 20)
        return error_set(error, PHYSD_CAPACITY, "its table %s is over %d MiB", name,
                         LIMIT_LAW_TABLE_MIB);
    return PHYSD_OK;
}

physd_table *table_add(physd_setup *setup, const char *name, const char *columns, uint32_t stride,
                       uint32_t capacity) {
    law_setup *own = (law_setup *)setup;
    participant *p = own->law;
    columns = columns ? columns : "";
    physd_error error;
    if (check_table(p, name, columns, stride, capacity, &error) != PHYSD_OK) {
        if (!physd_refused(setup))
            own->settings.mistake = error;
        return NULL;
    }
    const uint32_t blocks = (uint32_t)(((uint64_t)stride * capacity + LAW_BLOCK - 1) / LAW_BLOCK);
    const slot_set changed = slot_set_create(&p->memory, blocks);
    void *rows = physd_allocate(setup, blocks, LAW_BLOCK);
    law_table *t = PHYSD_NEW(setup, law_table, 1);
    if (!t || !rows)
        return NULL;
    *t = (law_table){{&law_host, rows, stride, capacity, 0}, {.stride = stride}, blocks, changed};
    memcpy(t->row.name, name, strlen(name) + 1);
    memcpy(t->row.columns, columns, strlen(columns) + 1);
    p->tables[p->table_count++] = t;
    return &t->public;
}

void table_rows_changed(physd_table *table, uint32_t first, uint32_t count) {
    law_table *t = (law_table *)table;
    const uint64_t end = ((uint64_t)first + count) * t->row.stride;
    for (uint64_t block = (uint64_t)first * t->row.stride / LAW_BLOCK;
         count > 0 && block < t->blocks && block * LAW_BLOCK < end; block++)
        if (!slot_set_has(&t->changed, (uint32_t)block)) // neighbouring rows share a block
            slot_set_add(&t->changed, (uint32_t)block);
}

// Rows that have come into use count as changed, since the frame may hold anything there.
bool table_take_changes(law_table *t, bool afresh, slot_set *blocks) {
    const uint32_t shown = afresh ? 0 : t->row.count;
    t->row.count = min_u32(t->public.count, t->public.capacity);
    if (t->row.count > shown)
        table_rows_changed(&t->public, shown, t->row.count - shown);
    FOR_EACH_SLOT (block, slot_set_take(&t->changed))
        slot_set_add(blocks, t->row.first_block + block);
    return afresh || t->row.count != shown;
}
