// The commands bodies and watch: the choice of subject, the filters, and when to look.
#include "tools/physctl/watch/watch.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "shm/clock.h"
#include "tools/physctl/figures.h"
#include "tools/physctl/interrupt.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_INTERVAL_MS = 500, STREAM_INTERVAL_MS = 10, LIFELINE_MS = 100 };

static const subject *const subjects[] = {&bodies_subject, &contacts_subject,     &events_subject,
                                          &fields_subject, &observations_subject, &zones_subject};

enum { SUBJECT_COUNT = sizeof subjects / sizeof *subjects };

// ---- Filters ------------------------------------------------------------------------------------

bool filter_admits_label(const filter *f, const char *label) {
    return !(f->given & BY_LABEL) || strcmp(f->label, label) == 0 ||
           fnmatch(f->label, label, 0) == 0;
}

bool filter_admits_point(const filter *f, physd_point p) {
    return !(f->given & BY_REGION) || (p.x >= f->min.x && p.y >= f->min.y && p.z >= f->min.z &&
                                       p.x <= f->max.x && p.y <= f->max.y && p.z <= f->max.z);
}

bool filter_admits_id(const filter *f, uint32_t id) {
    return !(f->given & BY_ID) || f->id == id;
}

static physd_status parse_region(const char *text, filter *f, physd_error *error) {
    double n[6];
    const char *next = text;
    for (int i = 0; i < 6; i++) {
        char *end;
        n[i] = strtod(next, &end);
        if (end == next || isnan(n[i]) || *end != (i < 5 ? ',' : '\0'))
            return error_set(error, PHYSD_INVALID,
                             "--region takes two corners, as in -10,0,-10,10,5,10 (got \"%.64s\")",
                             text);
        next = end + 1;
    }
    f->min = (physd_point){fmin(n[0], n[3]), fmin(n[1], n[4]), fmin(n[2], n[5])};
    f->max = (physd_point){fmax(n[0], n[3]), fmax(n[1], n[4]), fmax(n[2], n[5])};
    return PHYSD_OK;
}

static physd_status parse_filter(const invocation *call, filter *f, physd_error *error) {
    *f = (filter){.label = call->label};
    f->given = (call->label ? BY_LABEL : 0) | (call->region ? BY_REGION : 0) |
               (call->awake ? BY_AWAKE : 0) | (call->id ? BY_ID : 0);
    if (call->id) {
        const unsigned long long id = strtoull(call->id, NULL, 10);
        if (!call->id[0] || call->id[strspn(call->id, "0123456789")] || id > UINT32_MAX)
            return error_set(error, PHYSD_INVALID,
                             "--id takes a whole number from 0 (got \"%.32s\")", call->id);
        f->id = (uint32_t)id;
    }
    return call->region ? parse_region(call->region, f, error) : PHYSD_OK;
}

// NULL if there is none of that name.
static const subject *find_subject(const invocation *call, physd_error *error) {
    const char *wanted = call->argument ? call->argument : "bodies",
               *names[SUBJECT_COUNT + 1] = {0};
    for (uint32_t i = 0; i < SUBJECT_COUNT; i++) {
        names[i] = subjects[i]->name;
        if (strcmp(wanted, names[i]) == 0)
            return call->id && subjects[i]->with_id ? subjects[i]->with_id : subjects[i];
    }
    error_set(error, PHYSD_INVALID, "there are no \"%.32s\" to watch; %s", wanted,
              hint_for(wanted, names).text);
    return NULL;
}

physd_status check_watch(const invocation *call, physd_error *error) {
    static const char *const flags[] = {"--label", "--region", "--awake", "--id"};
    const subject *s = find_subject(call, error);
    if (!s)
        return error->status;
    filter f;
    TRY(parse_filter(call, &f, error));
    if (f.given & ~s->filters)
        return error_set(error, PHYSD_INVALID, "%s does not apply to %s",
                         flags[__builtin_ctz(f.given & ~s->filters)], s->name);
    return PHYSD_OK;
}

// ---- Rows ---------------------------------------------------------------------------------------

// A line that stands alone says which tick it is of.
json_writer *watch_json_row(const watch *w) {
    if (w->json) {
        json_begin_object(w->json, NULL);
        if (w->json->depth == 1)
            json_write_count(w->json, "tick", w->tick);
    }
    return w->json;
}

// What rounds to zero has no sign.
void watch_point_cells(watch *w, physd_point p) {
    const double parts[] = {p.x, p.y, p.z};
    for (int i = 0; i < 3; i++)
        table_cell(&w->table, "%.3f", fabs(parts[i]) < 5e-4 ? 0 : parts[i]);
}

static physd_status watch_open(watch *w, const invocation *call, const subject *s,
                               physd_error *error) {
    TRY(parse_filter(call, &w->filter, error));
    if (!table_open(&w->table, s->heads))
        return error_set(error, PHYSD_NO_MEMORY, "there is no memory for a table");
    return PHYSD_OK;
}

static void watch_close(watch *w) {
    table_close(&w->table);
    free(w->known);
}

physd_status command_bodies(const invocation *call, physd_connection *c, physd_error *error) {
    json_writer json = {.stream = stdout};
    watch w = {.c = c, .json = call->json ? &json : NULL};
    TRY(watch_open(&w, call, &bodies_subject, error));
    if (call->json) {
        json_begin_object(&json, NULL);
        write_hash(&json, c);
        json_begin_list(&json, "bodies");
    }
    const physd_status status = bodies_subject.look(&w, error);
    if (call->json) {
        json_end_list(&json);
        json_end_object(&json);
    } else {
        table_print(&w.table, stdout, true, UINT32_MAX);
    }
    watch_close(&w);
    return status;
}

// ---- Watching -----------------------------------------------------------------------------------

// In a terminal, each look takes the place of the last, and lines that are too long are cut.
static void print_look(watch *w, const subject *s, bool first, bool live) {
    if (s->stream) {
        table_print(&w->table, stdout, first, UINT32_MAX);
        return;
    }
    struct winsize screen = {0};
    live = live && ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_row > 4;
    fputs(live ? "\033[H\033[J\033[?7l" : first ? "" : "\n", stdout);
    printf("tick %s, %s: %s\n", figure_count(w->tick).text, s->name,
           figure_count(table_rows(&w->table)).text);
    table_print(&w->table, stdout, true, live ? screen.ws_row - 4U : UINT32_MAX);
    fputs(live ? "\033[?7h" : "", stdout);
}

// Returns early if the daemon goes. The next look then says so.
static void pause_until(physd_connection *c, uint64_t end_ns) {
    while (clock_now_ns() < end_ns && !interrupt_came()) {
        sleep_until(min_u64(end_ns, clock_now_ns() + LIFELINE_MS * NS_PER_MS));
        if (physd_update(c) != PHYSD_OK)
            return;
    }
}

static physd_status keep_looking(watch *w, const invocation *call, const subject *s,
                                 physd_error *error) {
    const uint32_t usual_ms = s->stream ? STREAM_INTERVAL_MS : USUAL_INTERVAL_MS;
    const uint64_t interval_ns = (call->interval_ms ? call->interval_ms : usual_ms) * NS_PER_MS;
    const uint32_t wanted = call->once ? 1 : call->count;
    physd_frame_info shown = {0}, frame;
    w->rows_left = wanted;
    for (uint64_t looks = 0; !interrupt_came() && !ferror(stdout);) {
        const uint64_t next_ns = clock_now_ns() + interval_ns;
        physd_error lost;
        const physd_status connection = explained(w->c, physd_update(w->c), &lost);
        physd_frame(w->c, &frame, sizeof frame);
        w->tick = frame.tick;
        w->rows_left = wanted ? w->rows_left : UINT32_MAX;
        const bool changed = frame.tick != shown.tick || frame.hash != shown.hash;
        if (s->stream || (connection == PHYSD_OK && (looks == 0 || changed || wanted))) {
            TRY(s->look(w, error));
            if (!w->json)
                print_look(w, s, looks == 0, isatty(STDOUT_FILENO) && wanted != 1);
            fflush(stdout);
            shown = frame;
            looks++;
        }
        if (wanted && (s->stream ? w->rows_left == 0 : looks == wanted))
            break;
        if (connection != PHYSD_OK) {
            *error = lost;
            return connection;
        }
        pause_until(w->c, next_ns);
    }
    return PHYSD_OK;
}

physd_status command_watch(const invocation *call, physd_connection *c, physd_error *error) {
    const subject *s = find_subject(call, error);
    if (!s)
        return error->status;
    json_writer json = {.stream = stdout};
    watch w = {.c = c, .json = call->json ? &json : NULL};
    TRY(watch_open(&w, call, s, error));
    interrupt_catch();
    const physd_status status = keep_looking(&w, call, s, error);
    watch_close(&w);
    return status;
}
