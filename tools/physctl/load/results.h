// What a load test measures, and what it is held to. Nothing here knows of Lua or of a connection.
#pragma once

#include "client/physd.h"
#include "proto/formats/writer.h"
#include "tools/physctl/histogram.h"

enum {
    NAME_SIZE = 64,
    MAX_STAGES = 1000,
    MAX_THRESHOLDS = 64,
    MAX_FINDINGS = 64,
    MAX_FAILURES = 64, // kinds of error that are listed; all are counted
};

// Kinds of time.
typedef enum series {
    SERIES_ANSWER, // from a question's planned time to its answer
    SERIES_ORDER,  // from an order's planned time to the frame that reflects it
    SERIES_TICK,   // from when a tick was due to its frame
    SERIES_WORK,   // from a tick's start to its frame
    SERIES_LAG,    // from an action's planned time to its start: the generator's own delay
    SERIES_BY_OP,  // from here on, the answers to one op each
    MAX_SERIES = SERIES_BY_OP + 64,
} series;

typedef enum counter {
    COUNT_ACTIONS,
    COUNT_DROPPED, // actions that were planned and never started
    COUNT_ORDERS,
    COUNT_QUESTIONS,
    COUNT_ERRORS,
    COUNT_LOST_EVENTS,
    COUNT_OVERRUNS,
    COUNT_SKIPPED,
    PEAK_BACKLOG, // from here on, the most that there was at once
    PEAK_BODIES,
    PEAK_AWAKE,
    PEAK_CONTACTS,
    COUNTERS,
} counter;

extern const char *const counter_names[COUNTERS + 1];

// All that was measured over some time.
typedef struct tally {
    histogram *series[MAX_SERIES]; // NULL for one with no times
    uint64_t counts[COUNTERS];
    uint64_t tick_stage_ns[PHYSD_STAGES], clients_ns;
    uint64_t span_ns, idle_ns; // of the generator
} tally;

typedef struct stage_result {
    char name[NAME_SIZE];
    bool warm_up; // and so no part of the total
    double start_s;
    tally tally;
} stage_result;

// A moment of the timeline, in figures that can be plotted. NAN where nothing was measured.
typedef enum trace {
    TRACE_SECONDS,
    TRACE_PLANNED_RATE,
    TRACE_ACTION_RATE,
    TRACE_ANSWER_RATE,
    TRACE_ANSWER_P50,
    TRACE_ANSWER_P99,
    TRACE_ORDER_P99,
    TRACE_LAG_P99,
    TRACE_TICK_MAX,
    TRACE_WORK_MEAN,
    TRACE_BACKLOG,
    TRACE_BODIES,
    TRACE_AWAKE,
    TRACES,
} trace;

extern const char *const trace_names[TRACES];

typedef struct moment {
    double values[TRACES];
} moment;

typedef struct threshold {
    char text[2 * NAME_SIZE]; // "answer p99 < 5"
    char stage[NAME_SIZE];    // or empty, for the total
    char metric[NAME_SIZE];
    double percent; // of a time; or NAN for the mean
    char comparison[3];
    double limit;
} threshold;

// Errors of one status from one line of the script.
typedef struct failure {
    char code[24];
    uint32_t line; // or 0
    uint64_t count;
    char message[PHYSD_MESSAGE_SIZE]; // of the first
} failure;

// A figure that the script itself worked out.
typedef struct finding {
    char name[NAME_SIZE];
    double value;
} finding;

typedef struct results {
    const char *script;
    char world_name[NAME_SIZE];
    bool own_daemon;
    physd_world_info world;
    uint32_t clients;
    physd_error ending; // why the test was cut short, if it was

    char op_names[MAX_SERIES][NAME_SIZE]; // of the series from SERIES_BY_OP
    stage_result stages[MAX_STAGES];
    uint32_t stage_count;
    stage_result *current; // NULL between stages
    tally total, recent;   // `recent` becomes the next moment
    moment *timeline;
    uint32_t moment_count;

    threshold thresholds[MAX_THRESHOLDS + 2];
    uint32_t threshold_count;
    failure failures[MAX_FAILURES];
    uint32_t failure_count;
    finding findings[MAX_FINDINGS];
    uint32_t finding_count;
} results;

// ---- results.c ----------------------------------------------------------------------------------

// A load test can do nothing useful without memory, so this ends the program if there is none.
void *needed(void *memory);

// NULL past the last.
const char *series_name(const results *r, series s);

// Makes one if there is none. SERIES_ANSWER if there is no room.
series series_of_op(results *r, const char *op);

// An empty one if there are no times.
const histogram *tally_series(const tally *t, series s);

// Between stages, only errors and lost events count.
void results_time(results *r, series s, uint64_t ns);
void results_count(results *r, counter which, uint64_t amount);
void results_tick(results *r, const physd_tick_record *t);
void results_span(results *r, uint64_t span_ns, uint64_t idle_ns);
void results_fail(results *r, const char *code, uint32_t line, const char *message);

// Turns `recent` into a moment.
void results_end_moment(results *r, double seconds, double planned_rate);

// Whether the generator was so late that the figures say more about it than about the daemon.
bool tally_generator_lagged(const tally *t);
double tally_generator_busy(const tally *t); // from 0 to 1

void results_free(results *r);

// ---- thresholds.c -------------------------------------------------------------------------------

// `ops` ends with NULL, and has the questions whose times may be named.
physd_status threshold_parse(const char *text, const char *const *ops, threshold *out,
                             physd_error *error);

// NAN if nothing was measured, which fails.
double threshold_value(const results *r, const threshold *t);
bool threshold_holds(const results *r, const threshold *t);

// Unless the script says how many errors and dropped actions it expects, it expects none.
void thresholds_complete(results *r);

// PHYSD_OK if the test ran to its end, and every threshold held.
physd_status results_verdict(const results *r, physd_error *error);

// ---- The reports --------------------------------------------------------------------------------

// A sentence on why the generator was the bottleneck; empty if it was not.
typedef struct remark {
    char text[320];
} remark;

remark remark_on_generator(const results *r);

void write_stage(json_writer *w, const results *r, const stage_result *stage);

void report_text(FILE *out, const results *r);
void report_json(FILE *out, const results *r);
void report_html(FILE *out, const results *r);
