#include "proto/traffic_room.h"

#include "proto/physd_traffic_types.h"
#include "proto/traffic_limit.h"

#include <stdio.h>

static uint32_t roomy(uint32_t needed, uint32_t usual, uint32_t most) {
    const uint64_t wanted = (uint64_t)needed + needed / 4;
    return needed <= usual ? usual : wanted < most ? (uint32_t)wanted : most;
}

traffic_room traffic_room_for(traffic_room needed) {
    return (traffic_room){
        roomy(needed.roads, TRAFFIC_MAX_ROADS), roomy(needed.links, TRAFFIC_MAX_LINKS),
        roomy(needed.zones, TRAFFIC_MAX_ZONES), roomy(needed.agents, TRAFFIC_MAX_AGENTS),
        roomy(needed.arcs, TRAFFIC_MAX_ARCS),   roomy(needed.route_roads, TRAFFIC_MAX_ROUTE_ROADS),
    };
}

traffic_settings traffic_room_settings(traffic_room room) {
    traffic_settings s;
    snprintf(s.text, sizeof s.text,
             "{\"max_roads\": %u, \"max_links\": %u, \"max_zones\": %u, \"max_agents\": %u, "
             "\"max_arcs\": %u, \"max_route_roads\": %u}",
             room.roads, room.links, room.zones, room.agents, room.arcs, room.route_roads);
    return s;
}

uint32_t traffic_room_mib(traffic_room room) {
    const uint64_t agent =
        sizeof(physd_agent_row) + sizeof(physd_seat) + sizeof(physd_agent_detail_row);
    const uint64_t zone = sizeof(physd_zone_row) + sizeof(physd_zone_span_row) +
                          sizeof(physd_zone_detail_row) + PHYSD_MAX_CELLS * sizeof(physd_cell_row);
    const uint64_t bytes = room.roads * sizeof(physd_road_row) +
                           room.links * sizeof(physd_link_row) + room.zones * zone +
                           room.agents * agent +
                           room.arcs * (sizeof(physd_arc_row) + sizeof(physd_bend_row));
    return (uint32_t)(bytes >> 20) + 2;
}
