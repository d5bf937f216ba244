#include "tools/bench/report.h"

#include "tools/bench/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ROWS = 128 };

static struct {
    const char *peer;
    uint32_t threads, runs;
    scene_result scenes[MAX_ROWS];
    figure figures[MAX_ROWS];
    const char *groups[MAX_ROWS];
    uint32_t scene_count, figure_count;
} report;

void report_begin(const char *peer, uint32_t threads, uint32_t runs) {
    report.peer = peer;
    report.threads = threads;
    report.runs = runs;
}

static double ratio_of(const scene_result *r) {
    return r->theirs.mean / r->ours.mean;
}

// ---- The tables ---------------------------------------------------------------------------------

static void print_number(int width, int decimals, double value) {
    if (value > 0)
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

static void print_scene_heading(void) {
    printf("ms a tick (rays and other questions: microseconds each); physd on %u thread%s; median "
           "of %u\n",
           report.threads, report.threads == 1 ? "" : "s", report.runs);
    if (!report.peer)
        puts("No peer, so physd runs alone. `make jolt` installs one.");
    printf("\n%-10s %8s %8s", "scene", "physd", "p99");
    if (report.peer)
        printf(" %8s %8s %6s %6s", report.peer, "p99", "ratio", "target");
    printf("  %-16s  %s\n", "state hash", "check");
}

static const char *judgement(verdict v) {
    return v.right ? "ok" : "WRONG";
}

void report_scene(const scene_result *r) {
    if (report.scene_count == 0)
        print_scene_heading();
    report.scenes[report.scene_count++] = *r;
    printf("%-10s", r->name);
    print_number(8, 3, r->ours.mean);
    print_number(8, 3, r->ours.p99);
    if (report.peer) {
        print_number(8, 3, r->theirs.mean);
        print_number(8, 3, r->theirs.p99);
        print_number(6, 2, ratio_of(r));
        print_number(6, 1, r->target);
    }
    printf("  %016" PRIx64 "  %s, %s", r->hash, judgement(r->ours.verdict), r->ours.verdict.figure);
    if (report.peer)
        printf(" (%s: %s, %s)", report.peer, judgement(r->theirs.verdict),
               r->theirs.verdict.figure);
    putchar('\n');
}

static void print_amount(double value, figure_unit unit) {
    static const char *const names[][4] = {
        [IN_NANOSECONDS] = {"ns", "us", "ms", "s"}, [IN_BYTES] = {"B", "kB", "MB", "GB"}};
    uint32_t thousands = 0;
    for (; value >= 2000 && thousands < 3; thousands++)
        value /= 1000;
    printf(" %7.1f %-2s", value, names[unit][thousands]);
}

void report_figure(const char *group, figure f) {
    if (report.figure_count == MAX_ROWS)
        die("there are more than %d figures", MAX_ROWS);
    if (report.figure_count == 0 || strcmp(group, report.groups[report.figure_count - 1]) != 0)
        printf("\n%-36s %10s %10s %7s %7s  %s\n", group, "physd", "baseline", "ratio", "at most",
               "the baseline is");
    report.groups[report.figure_count] = group;
    report.figures[report.figure_count++] = f;
    printf("%-36s", f.name);
    print_amount(f.ours, f.unit);
    print_amount(f.baseline, f.unit);
    print_number(7, 3, f.ours / f.baseline);
    print_number(7, 3, f.target);
    printf("  %s\n", f.baseline_name);
}

// ---- Files --------------------------------------------------------------------------------------

static FILE *create(const char *path) {
    FILE *out = fopen(path, "w");
    if (!out)
        die("cannot write %s: %m", path);
    return out;
}

static void finish(FILE *out, const char *path) {
    if (ferror(out) || fclose(out) != 0)
        die("cannot write %s: %m", path);
}

static void write_engine(FILE *out, const char *key, const engine_result *r) {
    fprintf(out, ", \"%s\": {\"mean\": %.4g, \"p99\": %.4g, \"right\": %s, \"check\": \"%s\"}", key,
            r->mean, r->p99, r->verdict.right ? "true" : "false", r->verdict.figure);
}

void report_write_json(const char *path) {
    FILE *out = create(path);
    fprintf(out, "{\n  \"threads\": %u,\n  \"runs\": %u,\n", report.threads, report.runs);
    if (report.peer)
        fprintf(out, "  \"peer\": \"%s\",\n", report.peer);
    fputs("  \"scenes\": [", out);
    for (uint32_t i = 0; i < report.scene_count; i++) {
        const scene_result *r = &report.scenes[i];
        fprintf(out, "%s\n    {\"name\": \"%s\", \"unit\": \"%s\", \"hash\": \"%016" PRIx64 "\"",
                i ? "," : "", r->name, r->ours.p99 > 0 ? "ms" : "us", r->hash);
        write_engine(out, "physd", &r->ours);
        if (report.peer) {
            write_engine(out, "peer", &r->theirs);
            fprintf(out, ", \"ratio\": %.3g, \"target\": %g", ratio_of(r), r->target);
        }
        fputc('}', out);
    }
    fputs("\n  ],\n  \"figures\": [", out);
    for (uint32_t i = 0; i < report.figure_count; i++) {
        const figure *f = &report.figures[i];
        fprintf(out,
                "%s\n    {\"group\": \"%s\", \"name\": \"%s\", \"unit\": \"%s\", \"physd\": %.4g, "
                "\"baseline\": %.4g, \"baseline_is\": \"%s\", \"at_most\": %g}",
                i ? "," : "", report.groups[i], f->name, f->unit == IN_BYTES ? "bytes" : "ns",
                f->ours, f->baseline, f->baseline_name, f->target);
    }
    fputs("\n  ]\n}\n", out);
    finish(out, path);
}

// A bar for each scene's ratio to the peer, in pixels.
enum { LEFT = 90, TOP = 44, ROW = 26, BAR = 16, PER_UNIT = 56, WIDTH = 680 };

static void write_bar(FILE *out, const scene_result *r, uint32_t y) {
    const double length = ratio_of(r) * PER_UNIT;
    fprintf(out, "<text x='%d' y='%u' text-anchor='end'>%s</text>\n", LEFT - 10, y + 13, r->name);
    fprintf(out, "<rect x='%d' y='%u' width='%.0f' height='%d' rx='2' fill='#2f6fde'/>\n", LEFT, y,
            length, BAR);
    fprintf(out, "<text x='%.0f' y='%u'>%.1f×</text>\n", LEFT + length + 6, y + 13, ratio_of(r));
}

void report_write_chart(const char *path) {
    if (!report.peer)
        die("a chart needs a peer");
    FILE *out = create(path);
    const uint32_t bottom = TOP + ROW * report.scene_count;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %u' width='%d' "
            "font-family='sans-serif' font-size='13' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='%d' y='24' font-weight='bold'>%s's time over physd's, on one thread</text>\n",
            WIDTH, bottom + 26, WIDTH, LEFT, report.peer);
    for (uint32_t i = 0; i < report.scene_count; i++)
        write_bar(out, &report.scenes[i], TOP + ROW * i);
    fprintf(out,
            "<path d='M%d %d V%u' stroke='#222' stroke-dasharray='3 3'/>\n"
            "<text x='%d' y='%u' text-anchor='middle'>as fast as %s</text>\n</svg>\n",
            LEFT + PER_UNIT, TOP - 6, bottom, LEFT + PER_UNIT, bottom + 15, report.peer);
    finish(out, path);
}
