// A function for each order of traffic.
#include "client/submit.h"

#include "proto/definitions.h"
#include "proto/error.h"

#define ADD_AND_SET(noun, NOUN)                                                            \
    physd_status physd_add_##noun(physd_connection *c, uint32_t noun,                      \
                                  const physd_##noun##_def *def) {                         \
        order o;                                                                           \
        o.add_##noun = (add_##noun##_order){.op = OP_ADD_##NOUN, .noun = (noun)};          \
        TRY(client_adopt(c, &noun##_def_schema, def, &o.add_##noun.def));                  \
        return client_submit(c, &o);                                                       \
    }                                                                                      \
    physd_status physd_set_##noun(physd_connection *c, uint32_t noun,                      \
                                  const physd_##noun##_def *def, uint32_t changes) {       \
        order o;                                                                           \
        o.set_##noun =                                                                     \
            (set_##noun##_order){.op = OP_SET_##NOUN, .noun = (noun), .changes = changes}; \
        TRY(client_adopt(c, &noun##_def_schema, def, &o.set_##noun.def));                  \
        return client_submit(c, &o);                                                       \
    }

ADD_AND_SET(road, ROAD)
ADD_AND_SET(link, LINK)
ADD_AND_SET(zone, ZONE)
ADD_AND_SET(agent, AGENT)

physd_status physd_set_gate(physd_connection *c, uint32_t zone, bool open) {
    physd_zone_def def = physd_zone_defaults(0, 0, 0, NULL);
    def.open = open;
    return physd_set_zone(c, zone, &def, PHYSD_SET_ZONE_OPEN);
}

physd_status physd_remove_road(physd_connection *c, uint32_t road) {
    return client_submit(c, &(order){.remove_road = {OP_REMOVE_ROAD, road}});
}

physd_status physd_remove_link(physd_connection *c, uint32_t link) {
    return client_submit(c, &(order){.remove_link = {OP_REMOVE_LINK, link}});
}

physd_status physd_remove_zone(physd_connection *c, uint32_t zone, float fade_seconds) {
    return client_submit(c, &(order){.remove_zone = {OP_REMOVE_ZONE, zone, fade_seconds}});
}

physd_status physd_remove_agent(physd_connection *c, uint32_t agent) {
    return client_submit(c, &(order){.remove_agent = {OP_REMOVE_AGENT, agent}});
}
