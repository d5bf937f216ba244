// physctl top: what it has read of the world, and the panels that show it.
#pragma once

#include "proto/limit.h"
#include "shm/address.h"
#include "tools/physctl/statistics.h"
#include "tools/physctl/top/screen.h"

typedef struct client_rates {
    physd_client_info info;
    double orders, questions; // a second; the orders do not include the questions
    double served;            // the part of the time
} client_rates;

typedef struct readings {
    physd_connection *c; // whose mirror is of the same moment
    address where;
    physd_frame_info frame;
    physd_world_info world;
    physd_journal_info journal;
    physd_law_info laws[LIMIT_LAWS];
    uint32_t law_count;
    physd_traffic traffic; // the mirror's own tables
    double silent_s;       // for which a tick has been overdue

    uint32_t window_s;
    tick_window ticks;
    capacity_list capacities; // the fullest first

    client_rates clients[MAX_PEERS]; // the busiest first, without the caller
    uint32_t client_count;
    client_list earlier[2]; // what the rates are counted from: the older, and the next to be
    uint64_t earlier_ns[2];
} readings;

// Reads anew, from the mirror as it is.
void readings_take(readings *r);

// ---- Panels: each fills the area that it is given, and leaves out what does not fit -------------

void draw_title(const readings *r, area line, bool held);

// Takes a row for each.
void draw_alarms(const readings *r, area *whole);

void draw_ticks(const readings *r, area a);
void draw_stages(const readings *r, area a);
void draw_world(const readings *r, area a);

// A list that may be longer than the screen.
typedef struct list_panel {
    const char *title;
    uint32_t (*count)(const readings *r);
    void (*draw_heads)(area line);
    void (*draw_row)(const readings *r, uint32_t index, area line);
} list_panel;

extern const list_panel capacities_panel, clients_panel, laws_panel, zones_panel;

void draw_list(const readings *r, const list_panel *panel, uint32_t first, area a);
