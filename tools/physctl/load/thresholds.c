// Thresholds: "answer p99 < 5" or "overruns == 0".
#include "tools/physctl/load/results.h"

#include "proto/error.h"
#include "proto/formats/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXAMPLES "a threshold is like \"answer p99 < 5\" or \"overruns == 0\""

// ---- Reading one --------------------------------------------------------------------------------

static int index_among(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

// Takes the next run of these characters, after any spaces.
static void take(const char **text, const char *characters, char *out, size_t size) {
    *text += strspn(*text, " ");
    const size_t length = strspn(*text, characters);
    snprintf(out, size, "%.*s", (int)length, *text);
    *text += length;
}

static bool parse_statistic(const char *word, double *percent) {
    for (const statistic *s = statistics; s->name; s++)
        if (strcmp(word, s->name) == 0) {
            *percent = s->percent;
            return true;
        }
    char *end = NULL;
    *percent = word[0] == 'p' ? strtod(word + 1, &end) : 0;
    return end && !*end && *percent > 0 && *percent <= 100;
}

static physd_status check_metric(const char *metric, const char *const *ops, physd_error *error) {
    const char *known[COUNTERS + MAX_SERIES + 1] = {0}, **next = known;
    for (series s = 0; s < SERIES_BY_OP; s++)
        *next++ = series_name(NULL, s);
    for (counter c = 0; c < COUNTERS; c++)
        *next++ = counter_names[c];
    while (*ops && next < known + COUNTERS + MAX_SERIES)
        *next++ = *ops++;
    if (index_among(known, metric) >= 0)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "nothing named \"%s\" is measured; %s", metric,
                     hint_for(metric, known).text);
}

physd_status threshold_parse(const char *text, const char *const *ops, threshold *out,
                             physd_error *error) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", NULL};
    *out = (threshold){0};
    snprintf(out->text, sizeof out->text, "%s", text);
    char figure[16], comparison[4], *end;
    take(&text, letters, out->metric, sizeof out->metric);
    take(&text, letters, figure, sizeof figure);
    take(&text, "<>=", comparison, sizeof comparison);
    out->limit = strtod(text, &end);
    if (index_among(comparisons, comparison) < 0 || end == text || !isfinite(out->limit))
        return error_set(error, PHYSD_INVALID, EXAMPLES " (got \"%.64s\")", out->text);
    memcpy(out->comparison, comparison, sizeof out->comparison);
    TRY(check_metric(out->metric, ops, error));

    const char *unit = end + strspn(end, " ");
    if (index_among(counter_names, out->metric) >= 0)
        return *figure || *unit
                   ? error_set(error, PHYSD_INVALID, "%s is a plain count, as in \"%s <= 10\"",
                               out->metric, out->metric)
                   : PHYSD_OK;
    if (!parse_statistic(figure, &out->percent))
        return error_set(error, PHYSD_INVALID,
                         "%s needs mean, max or a percentile, as in \"%s p99 < 5\"", out->metric,
                         out->metric);
    if (*unit && strcmp(unit, "ms") != 0)
        return error_set(error, PHYSD_INVALID, "times are in ms (got \"%.16s\")", unit);
    return PHYSD_OK;
}

// ---- Judging ------------------------------------------------------------------------------------

static double value_in(const results *r, const tally *measured, const threshold *t) {
    const int count = index_among(counter_names, t->metric);
    if (count >= 0)
        return (double)measured->counts[count];
    for (series s = 0; series_name(r, s); s++)
        if (strcmp(series_name(r, s), t->metric) == 0)
            return statistic_ms(tally_series(measured, s), t->percent);
    return (double)NAN;
}

static bool is_within(double value, const threshold *t) {
    if (value == t->limit)
        return t->comparison[1] == '=';
    return t->comparison[0] == '<' ? value < t->limit : t->comparison[0] == '>' && value > t->limit;
}

// Of stages that share a name, the first that fails counts, or else the last.
double threshold_value(const results *r, const threshold *t) {
    if (!t->stage[0])
        return value_in(r, &r->total, t);
    double value = (double)NAN;
    for (const stage_result *s = r->stages; s < r->stages + r->stage_count; s++) {
        if (strcmp(s->name, t->stage) != 0)
            continue;
        value = value_in(r, &s->tally, t);
        if (!is_within(value, t))
            break;
    }
    return value;
}

bool threshold_holds(const results *r, const threshold *t) {
    return is_within(threshold_value(r, t), t);
}

static void expect_none(results *r, counter which) {
    for (uint32_t i = 0; i < r->threshold_count; i++)
        if (strcmp(r->thresholds[i].metric, counter_names[which]) == 0)
            return;
    threshold *t = &r->thresholds[r->threshold_count++];
    *t = (threshold){.comparison = "=="};
    snprintf(t->metric, sizeof t->metric, "%s", counter_names[which]);
    snprintf(t->text, sizeof t->text, "%s == 0", counter_names[which]);
}

void thresholds_complete(results *r) {
    expect_none(r, COUNT_ERRORS);
    if (r->total.counts[COUNT_DROPPED])
        expect_none(r, COUNT_DROPPED);
}

physd_status results_verdict(const results *r, physd_error *error) {
    if (r->ending.status != PHYSD_OK) {
        *error = r->ending;
        return error->status;
    }
    uint32_t failed = 0;
    const threshold *first = NULL;
    for (const threshold *t = r->thresholds; t < r->thresholds + r->threshold_count; t++)
        if (!threshold_holds(r, t) && failed++ == 0)
            first = t;
    if (!first)
        return PHYSD_OK;
    return error_set(error, PHYSD_LATE, "%u of %u thresholds failed: %s%s", failed,
                     r->threshold_count, first->text, failed > 1 ? ", ..." : "");
}
