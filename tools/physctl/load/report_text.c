// The results for a terminal.
#include "tools/physctl/load/results.h"

#include "proto/formats/words.h"
#include "shm/clock.h"
#include "tools/physctl/figures.h"

#include <math.h>

static void print_series(FILE *out, const results *r, series s) {
    const histogram *h = tally_series(&r->total, s);
    if (h->count == 0)
        return;
    const int indent = s >= SERIES_BY_OP ? 2 : 0;
    fprintf(out, "%*s%-*s %11s", indent, "", 18 - indent, series_name(r, s),
            figure_count(h->count).text);
    for (const statistic *column = statistics; column->name; column++)
        fprintf(out, " %7s", figure_ms(statistic_ms(h, column->percent)).text);
    fputc('\n', out);
}

static void print_times(FILE *out, const results *r) {
    fprintf(out, "\n%-18s %11s", "times in ms", "count");
    for (const statistic *column = statistics; column->name; column++)
        fprintf(out, " %7s", column->name);
    fputc('\n', out);
    print_series(out, r, SERIES_ANSWER);
    for (series s = SERIES_BY_OP; series_name(r, s); s++)
        print_series(out, r, s);
    for (series s = SERIES_ORDER; s < SERIES_BY_OP; s++)
        print_series(out, r, s);
}

static void print_counts(FILE *out, const tally *t) {
    enum { COLUMNS = 4 };
    for (counter c = 0; c < COUNTERS; c++) {
        char label[32];
        snprintf(label, sizeof label, "%s%s", c == PEAK_BACKLOG ? "peak " : "", counter_names[c]);
        fprintf(out, "%s%s %s", c % COLUMNS ? ", " : "\n", label, figure_count(t->counts[c]).text);
    }
    fprintf(out, "\n%.1f s measured, the generator %.0f%% busy\n", (double)t->span_ns / NS_PER_S,
            100 * tally_generator_busy(t));
}

static void print_failure(FILE *out, const results *r, const failure *f) {
    fprintf(out, "%s x %s: ", figure_count(f->count).text, f->code);
    print_harmless(out, r->script);
    fprintf(out, f->line ? ":%u: " : ": ", f->line);
    print_harmless(out, f->message);
    fputc('\n', out);
}

static void print_threshold(FILE *out, const results *r, const threshold *t) {
    const double value = threshold_value(r, t);
    fputs(threshold_holds(r, t) ? "ok    " : "FAIL  ", out);
    print_harmless(out, t->text);
    fputs(t->stage[0] ? " in " : "", out);
    print_harmless(out, t->stage);
    if (isnan(value))
        fputs("  (nothing was measured)\n", out);
    else
        fprintf(out, "  (%s)\n", figure_value(value).text);
}

void report_text(FILE *out, const results *r) {
    if (r->total.span_ns) {
        print_times(out, r);
        print_counts(out, &r->total);
    }
    fputs(r->failure_count ? "\n" : "", out);
    for (uint32_t i = 0; i < r->failure_count; i++)
        print_failure(out, r, &r->failures[i]);
    const remark said = remark_on_generator(r);
    if (said.text[0]) {
        fputc('\n', out);
        print_harmless(out, said.text);
        fputc('\n', out);
    }
    fputc('\n', out);
    for (const finding *f = r->findings; f < r->findings + r->finding_count; f++) {
        print_harmless(out, f->name);
        fprintf(out, ": %s\n", figure_value(f->value).text);
    }
    for (uint32_t i = 0; i < r->threshold_count; i++)
        print_threshold(out, r, &r->thresholds[i]);
}
