// The reads of laws and fields.
#include "client/connection.h"

#include "client/results.h"
#include "client/submit.h"
#include "proto/fault.h"
#include "proto/limit.h"
#include "proto/physd_law.h"

#include <stdio.h>

physd_fix128 physd_fix128_from_double(double value) {
    return physd_fix_pack(physd_fix_from_double(value));
}

double physd_fix128_to_double(physd_fix128 value) {
    return physd_fix_to_double(physd_fix_unpack(value));
}

// ---- Reads --------------------------------------------------------------------------------------

// NULL past the last.
static const law_row *row_of(const physd_connection *c, uint32_t law) {
    const law_row *row = law < mirror_capacity(&c->mirror, TABLE_LAW)
                             ? mirror_row(&c->mirror, TABLE_LAW, law)
                             : NULL;
    return row && row->name[0] ? row : NULL;
}

uint32_t client_law_settings_hash(const physd_connection *c, uint32_t law) {
    const law_row *row = row_of(c, law);
    return row ? row->settings_hash : 0;
}

physd_status physd_laws(physd_connection *c, physd_law_info *laws, uint32_t capacity, size_t stride,
                        uint32_t *count) {
    results out = results_in(laws, capacity, stride);
    for (const law_row *row; (row = row_of(c, out.count));) {
        physd_law_info info = {.kind = row->kind, .tables = row->table_count};
        memcpy(info.type, row->name, sizeof info.type);
        results_add(&out, &info, sizeof info);
    }
    return results_finish(&out, "laws", count, &c->error);
}

physd_status physd_find_law(physd_connection *c, uint32_t kind, uint32_t *law) {
    for (*law = 0; row_of(c, *law); ++*law)
        if (row_of(c, *law)->kind == kind)
            return PHYSD_OK;
    return error_set(&c->error, PHYSD_NOT_FOUND, "there is no law of kind %s",
                     kind_spelling(kind).text);
}

physd_status physd_fields(physd_connection *c, physd_field_info *fields, uint32_t capacity,
                          size_t stride, uint32_t *count) {
    const physd_field_info *rows = mirror_row(&c->mirror, TABLE_FIELD, 0);
    results out = results_in(fields, capacity, stride);
    while (out.count < mirror_capacity(&c->mirror, TABLE_FIELD) && rows[out.count].samples)
        results_add(&out, &rows[out.count], sizeof *rows);
    return results_finish(&out, "fields", count, &c->error);
}

physd_status physd_law_table_at(physd_connection *c, uint32_t law, uint32_t index,
                                physd_table_info *out, size_t size) {
    const law_row *row = row_of(c, law);
    if (!row)
        return error_set(&c->error, PHYSD_NOT_FOUND, "there is no law %u", law);
    if (index >= row->table_count)
        return error_set(&c->error, PHYSD_NOT_FOUND, "law %u has %u tables", law, row->table_count);
    const law_table_row *table = mirror_row(&c->mirror, TABLE_LAW_TABLE, row->first_table + index);
    const physd_table_info info = {
        table->name,
        table->columns,
        {mirror_row(&c->mirror, TABLE_LAW_BLOCK, table->first_block), table->count, table->stride},
    };
    put_result(out, size, &info, sizeof info);
    return PHYSD_OK;
}

physd_status physd_law_table(physd_connection *c, uint32_t law, const char *name,
                             physd_array *rows) {
    *rows = (physd_array){0};
    physd_table_info table = {.name = ""};
    for (uint32_t i = 0; physd_law_table_at(c, law, i, &table, sizeof table) == PHYSD_OK; i++) {
        if (strcmp(table.name, name) == 0) {
            *rows = table.rows;
            return PHYSD_OK;
        }
    }
    if (!row_of(c, law))
        return PHYSD_NOT_FOUND;
    return error_set(&c->error, PHYSD_NOT_FOUND, "law %u has no table \"%.32s\"", law, name);
}

void physd_describe_fault(const physd_connection *c, char *text, size_t size) {
    const physd_fault *fault = &c->mirror.summary.fault;
    const law_row *row = fault->law < LIMIT_LAWS ? row_of(c, (uint32_t)fault->law) : NULL;
    const char *name = row && row->kind == fault->kind ? row->name : NULL;
    snprintf(text, size, "%s", fault->code ? fault_describe(fault, name).text : "");
}
