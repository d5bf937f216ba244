#include "tools/physctl/load/plot.h"

#include "proto/formats/words.h"
#include "tools/physctl/figures.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 560, HEIGHT = 230, LEFT = 46, RIGHT = WIDTH - 16, TOP = 18, BOTTOM = HEIGHT - 22 };

void html_text(FILE *out, const char *text) {
    while (*text) {
        const size_t length = utf8_length(text);
        if (length == 0 || utf8_is_control(text))
            fputs("&#xfffd;", out);
        else if (strchr("&<>\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
}

// ---- Axes ---------------------------------------------------------------------------------------

// For a logarithmic one, all are powers of ten.
typedef struct axis {
    double low, high, step;
    bool logarithmic;
} axis;

// 1, 2 or 5 times a power of ten, which cuts `span` into at most `parts`.
static double round_step(double span, double parts) {
    const double power = pow(10, floor(log10(span / parts))), digit = span / parts / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

// NAN if the line has no values.
static double extreme(const plot *p, const plot_line *line, double (*pick)(double, double)) {
    double found = (double)NAN;
    for (uint32_t i = 0; line->name && i < p->count; i++)
        found = pick(found, line->y[i * p->stride]);
    return found;
}

static axis vertical_axis(const plot *p) {
    double low = (double)NAN, high = low;
    for (const plot_line *line = p->lines; line < p->lines + PLOT_LINES; line++) {
        low = fmin(low, extreme(p, line, fmin));
        high = fmax(high, extreme(p, line, fmax));
    }
    if (isnan(high))
        return (axis){0};
    high = fmax(high, p->limit);
    if (p->logarithmic) {
        const double bottom = floor(log10(fmax(low, 1e-3)));
        return (axis){bottom, fmax(bottom + 1, ceil(log10(high))), 1, true};
    }
    const double step = round_step(fmax(high, 4), 4);
    return (axis){0, step * ceil(fmax(high, 1) / step), step, false};
}

static double y_of(axis a, double value) {
    const double along = a.logarithmic ? fmax(log10(value), a.low) : value;
    return BOTTOM - (BOTTOM - TOP) * (along - a.low) / (a.high - a.low);
}

static double x_end(const plot *p) {
    return fmax(p->x[(p->count - 1) * p->stride], 1e-3);
}

static double x_of(const plot *p, double value) {
    return LEFT + (RIGHT - LEFT) * value / x_end(p);
}

static void write_rule(FILE *out, const char *style, double x0, double y0, double x1, double y1) {
    fprintf(out, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", style, x0, y0, x1, y1);
}

static void write_label(FILE *out, double x, double y, const char *anchor, const char *text) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    html_text(out, text);
    fputs("</text>", out);
}

static void write_vertical_axis(FILE *out, const plot *p, axis a) {
    for (int i = 0; a.low + i * a.step < a.high + a.step / 2; i++) {
        const double along = a.low + i * a.step, value = a.logarithmic ? pow(10, along) : along;
        write_rule(out, "grid", LEFT, y_of(a, value), RIGHT, y_of(a, value));
        write_label(out, LEFT - 6, y_of(a, value) + 4, "end", figure_brief(value).text);
    }
    if (p->limit > 0) {
        write_rule(out, "limit", LEFT, y_of(a, p->limit), RIGHT, y_of(a, p->limit));
        write_label(out, RIGHT, y_of(a, p->limit) - 4, "end", p->limit_name);
    }
}

static void write_horizontal_axis(FILE *out, const plot *p) {
    const double step = round_step(x_end(p), 8), letter_width = 6;
    for (int i = 0; !p->marks_are_the_axis && i * step <= x_end(p); i++) {
        char label[32];
        snprintf(label, sizeof label, "%g s", i * step);
        write_label(out, x_of(p, i * step), HEIGHT - 6, "middle", label);
    }
    for (uint32_t i = 0; i < p->mark_count && p->marks[i].x <= x_end(p); i++) {
        const double x = x_of(p, p->marks[i].x);
        const double next = i + 1 < p->mark_count ? x_of(p, p->marks[i + 1].x) : RIGHT;
        write_rule(out, "grid", x, TOP, x, BOTTOM);
        if (p->marks_are_the_axis)
            write_label(out, x, HEIGHT - 6, i + 1 < p->mark_count ? "middle" : "end",
                        p->marks[i].name);
        else if (next - x > letter_width * (double)strlen(p->marks[i].name))
            write_label(out, x + 2, TOP - 6, "start", p->marks[i].name);
    }
}

// ---- Lines --------------------------------------------------------------------------------------

// Of the values that fall on one pixel the highest is drawn, so that no spike is lost.
static void write_line(FILE *out, const plot *p, axis a, uint32_t index) {
    const plot_line *line = &p->lines[index];
    fprintf(out, "<path class=\"line c%u%s\" d=\"", index, line->dashed ? " dashed" : "");
    bool begun = false;
    for (uint32_t i = 0; i < p->count;) {
        const double x = x_of(p, p->x[i * p->stride]);
        double highest = line->y[i++ * p->stride];
        while (i < p->count && x_of(p, p->x[i * p->stride]) < x + 1)
            highest = fmax(highest, line->y[i++ * p->stride]);
        if (!isnan(highest))
            fprintf(out, begun ? "L%.1f %.1f" : "M%.1f %.1fh0", x, y_of(a, highest));
        begun = !isnan(highest);
    }
    fputs("\"/>", out);
}

void plot_write(FILE *out, const plot *p) {
    const axis a = vertical_axis(p);
    if (a.step == 0)
        return;
    fprintf(out, "<figure><figcaption><b>%s</b> <small>%s</small><span>", p->title, p->note);
    for (uint32_t i = 0; i < PLOT_LINES; i++)
        if (!isnan(extreme(p, &p->lines[i], fmax)))
            fprintf(out, "<i class=\"c%u\"></i>%s", i, p->lines[i].name);
    fprintf(out, "</span></figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
            WIDTH, HEIGHT, p->title);
    write_vertical_axis(out, p, a);
    write_horizontal_axis(out, p);
    for (uint32_t i = 0; i < PLOT_LINES && p->lines[i].name; i++)
        write_line(out, p, a, i);
    fputs("</svg></figure>\n", out);
}
