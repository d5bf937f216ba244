#include "server/participant/law_set.h"

#include "proto/error.h"

#include <stdio.h>

_Static_assert(LIMIT_LAWS <= 64, "a set of laws is a word");

void law_set_copy(law_set *to, const law_set *from) {
    *to = *from;
    for (uint32_t i = 0; i < to->laws.count; i++)
        to->laws.all[i]->references++;
    for (uint32_t i = 0; i < to->fields.count; i++)
        to->fields.all[i]->references++;
}

void law_set_clear(law_set *l) {
    while (l->laws.count > 0)
        participant_release(l->laws.all[--l->laws.count]);
    while (l->fields.count > 0)
        field_release(l->fields.all[--l->fields.count]);
}

uint64_t law_set_blocks(const law_set *l) {
    uint64_t blocks = 0;
    for (uint32_t i = 0; i < l->laws.count; i++)
        for (uint32_t t = 0; t < l->laws.all[i]->table_count; t++)
            blocks += l->laws.all[i]->tables[t]->blocks;
    return blocks;
}

// ---- Ports and fields ---------------------------------------------------------------------------

static physd_status check_port(const law_set *l, uint32_t index, physd_port port,
                               physd_error *error) {
    const shared_field *f = fields_find(&l->fields, port.id);
    const char *name = l->laws.all[index]->code->name;
    if (f && port.access == PHYSD_ACCESS_READ)
        return error_set(error, PHYSD_INVALID,
                         "law %u (%s) has a plain read of field %u, which can only be read "
                         "committed",
                         index, name, port.id);
    if (!f && port.access == PHYSD_ACCESS_READ_COMMITTED)
        return error_set(error, PHYSD_NOT_FOUND,
                         "law %u (%s) reads port %u committed, which is no field", index, name,
                         port.id);
    if (!f || port.access != PHYSD_ACCESS_WRITE || f->view.mode != PHYSD_FIELD_REPLACE)
        return PHYSD_OK;
    for (uint32_t first = 0; first < index; first++)
        if (participant_declares(l->laws.all[first], port.id, PHYSD_ACCESS_WRITE))
            return error_set(error, PHYSD_INVALID,
                             "laws %u (%s) and %u (%s) both write field %u; only a sum field may "
                             "have two writers",
                             first, l->laws.all[first]->code->name, index, name, port.id);
    return PHYSD_OK;
}

static physd_status check_ports(const law_set *l, physd_error *error) {
    for (uint32_t i = 0; i < l->laws.count; i++)
        for (uint32_t k = 0; k < l->laws.all[i]->port_count; k++)
            TRY(check_port(l, i, l->laws.all[i]->ports[k], error));
    return PHYSD_OK;
}

// ---- Run order ----------------------------------------------------------------------------------

// A bit for each other law that writes a port which this one reads.
static uint64_t writers_for(const law_list *laws, uint32_t reader) {
    const participant *p = laws->all[reader];
    uint64_t writers = 0;
    for (const physd_port *port = p->ports; port < p->ports + p->port_count; port++)
        for (uint32_t i = 0; port->access == PHYSD_ACCESS_READ && i < laws->count; i++)
            if (i != reader && participant_declares(laws->all[i], port->id, PHYSD_ACCESS_WRITE))
                writers |= 1ULL << i;
    return writers;
}

// A law is on a loop if it waits for itself, through others (Warshall's closure).
static physd_status refuse_loop(uint64_t *waits_for, uint32_t count, physd_error *error) {
    for (uint32_t via = 0; via < count; via++)
        for (uint32_t i = 0; i < count; i++)
            waits_for[i] |= waits_for[i] >> via & 1 ? waits_for[via] : 0;
    char list[4 * LIMIT_LAWS + 1] = "";
    for (uint32_t i = 0, used = 0; i < count; i++)
        if (waits_for[i] >> i & 1)
            used += (uint32_t)snprintf(list + used, sizeof list - used, used ? ", %u" : "%u", i);
    return error_set(error, PHYSD_INVALID,
                     "the ports of laws %s would form a loop; couple them through a field instead",
                     list);
}

// A topological sort, in which the lowest index that is ready goes first (Kahn). A failure leaves
// the order as it was.
static physd_status find_run_order(law_list *laws, physd_error *error) {
    uint64_t waits_for[LIMIT_LAWS], done = 0;
    uint8_t order[LIMIT_LAWS] = {0};
    for (uint32_t i = 0; i < laws->count; i++)
        waits_for[i] = writers_for(laws, i);
    for (uint32_t turn = 0; turn < laws->count; turn++) {
        uint32_t next = 0;
        while (next < laws->count && (done >> next & 1 || waits_for[next] & ~done))
            next++;
        if (next == laws->count)
            return refuse_loop(waits_for, laws->count, error);
        order[turn] = (uint8_t)next;
        done |= 1ULL << next;
    }
    memcpy(laws->run_order, order, sizeof order);
    return PHYSD_OK;
}

// ---- Changes ------------------------------------------------------------------------------------

physd_status law_set_add_law(law_set *l, participant *p, physd_error *error) {
    if (l->laws.count == LIMIT_LAWS) {
        participant_release(p);
        return error_set(error, PHYSD_CAPACITY, "a world holds at most %d laws", LIMIT_LAWS);
    }
    l->laws.all[l->laws.count++] = p;
    physd_status status = check_ports(l, error);
    if (status == PHYSD_OK)
        status = find_run_order(&l->laws, error);
    if (status != PHYSD_OK)
        participant_release(l->laws.all[--l->laws.count]);
    return status;
}

void law_set_remove_law(law_set *l, uint32_t index) {
    law_list *laws = &l->laws;
    participant_release(laws->all[index]);
    memmove(laws->all + index, laws->all + index + 1, (--laws->count - index) * sizeof *laws->all);
    find_run_order(laws, NULL);
}

physd_status law_set_add_field(law_set *l, shared_field *f, physd_error *error) {
    const uint32_t id = f->view.id;
    const bool taken = fields_find(&l->fields, id);
    if (taken || l->fields.count == LIMIT_FIELDS) {
        field_release(f);
        return taken ? error_set(error, PHYSD_SLOT_TAKEN, "field %u is declared already", id)
                     : error_set(error, PHYSD_CAPACITY, "a world holds at most %d fields",
                                 LIMIT_FIELDS);
    }
    fields_insert(&l->fields, f);
    const physd_status status = check_ports(l, error);
    if (status != PHYSD_OK)
        fields_remove(&l->fields, id);
    return status;
}

physd_status law_set_remove_field(law_set *l, uint32_t id, physd_error *error) {
    for (uint32_t i = 0; i < l->laws.count; i++) {
        const participant *p = l->laws.all[i];
        if (participant_declares(p, id, PHYSD_ACCESS_WRITE) ||
            participant_declares(p, id, PHYSD_ACCESS_READ_COMMITTED))
            return error_set(error, PHYSD_INVALID, "law %u (%s) uses field %u; remove that first",
                             i, p->code->name, id);
    }
    fields_remove(&l->fields, id);
    return PHYSD_OK;
}
