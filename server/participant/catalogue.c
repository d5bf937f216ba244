#include "server/participant/catalogue.h"

#include "proto/error.h"
#include "proto/fault.h"
#include "proto/formats/words.h"

static physd_status adopt(const physd_law *given, physd_law *out, physd_error *error) {
    *out = (physd_law){0};
    if (given->version == 0)
        return error_set(error, PHYSD_INVALID,
                         "a law has no version; begin it with PHYSD_LAW_HEAD");
    if (given->version > PHYSD_LAW_VERSION)
        return error_set(error, PHYSD_WRONG_VERSION,
                         "a law was built for version %u of physd_law.h, and this physd has "
                         "version %d; build it again, or upgrade physd",
                         given->version, PHYSD_LAW_VERSION);
    if (given->struct_size > sizeof *out)
        return error_set(error, PHYSD_WRONG_VERSION,
                         "a law was built with a later physd_law.h than this physd's; build it "
                         "again, or upgrade physd");
    memcpy(out, given, given->struct_size);
    return PHYSD_OK;
}

static bool is_fit_name(const char *name) {
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return length > 0 && length < PHYSD_LAW_NAME_SIZE && !name[length];
}

static physd_status check_members(const physd_law *law, physd_error *error) {
    if (!law->name || !is_fit_name(law->name)) {
        error_set(error, PHYSD_INVALID,
                  "the law of kind %s needs a name: 1 to %d of a-z, 0-9 and _",
                  kind_spelling(law->kind).text, PHYSD_LAW_NAME_SIZE - 1);
        return PHYSD_INVALID;
    }
    const char *lack = NULL;
    if (!law->create || !law->substep)
        lack = "create and substep";
    else if (!law->write_state != !law->check_state || !law->write_state != !law->read_state)
        lack = "all of write_state, check_state and read_state, or none";
    else if (!law->rehearse != !law->end_rehearsal)
        lack = "both rehearse and end_rehearsal, or neither";
    return lack ? error_set(error, PHYSD_INVALID, "the law %s needs %s", law->name, lack)
                : PHYSD_OK;
}

static physd_status add_one(catalogue *c, const physd_law *given, physd_error *error) {
    if (c->count == CATALOGUE_SIZE)
        return error_set(error, PHYSD_CAPACITY, "a world knows at most %d kinds of law",
                         CATALOGUE_SIZE);
    physd_law *law = &c->kinds[c->count];
    TRY(adopt(given, law, error));
    TRY(check_members(law, error));
    for (const physd_law *other = c->kinds; other < law; other++) {
        if (same_name(other->name, law->name))
            return error_set(error, PHYSD_NAME_IN_USE, "there are two laws named %s", law->name);
        if (other->kind == law->kind)
            return error_set(error, PHYSD_NAME_IN_USE, "the laws %s and %s are both of kind %s",
                             other->name, law->name, kind_spelling(law->kind).text);
    }
    c->count++;
    return PHYSD_OK;
}

physd_status catalogue_add(catalogue *c, const physd_law *const *laws, physd_error *error) {
    for (; laws && *laws; laws++)
        TRY(add_one(c, *laws, error));
    return PHYSD_OK;
}

physd_status catalogue_by_name(const catalogue *c, const char *name, const physd_law **out,
                               physd_error *error) {
    const char *known[CATALOGUE_SIZE + 1] = {0};
    for (uint32_t i = 0; i < c->count; i++) {
        *out = &c->kinds[i];
        known[i] = c->kinds[i].name;
        if (same_name(known[i], name))
            return PHYSD_OK;
    }
    return error_set(error, PHYSD_NOT_FOUND,
                     "no law of type \"%.32s\" is built in or loaded with --law; %s", name,
                     hint_for(name, known).text);
}

physd_status catalogue_by_kind(const catalogue *c, uint32_t kind, const physd_law **out,
                               physd_error *error) {
    for (*out = c->kinds; *out < c->kinds + c->count; ++*out)
        if ((*out)->kind == kind)
            return PHYSD_OK;
    return error_set(error, PHYSD_NOT_FOUND,
                     "the code for laws of kind %s is missing; load its plug-in with --law",
                     kind_spelling(kind).text);
}
