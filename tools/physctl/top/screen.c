#include "tools/physctl/top/screen.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "tools/physctl/figures.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

// As in ncurses itself, there is one screen.
static SCREEN *terminal;
static attr_t attributes[STYLES];
static bool unicode;

static void choose_styles(void) {
    static const struct {
        short colour;
        attr_t always;
    } looks[STYLES] = {
        [PLAIN] = {-1, A_NORMAL},
        [STRONG] = {-1, A_BOLD},
        [FAINT] = {-1, A_DIM},
        [ACCENT] = {COLOR_CYAN, A_NORMAL},
        [GOOD] = {COLOR_GREEN, A_NORMAL},
        [WARN] = {COLOR_YELLOW, A_NORMAL},
        [BAD] = {COLOR_RED, A_BOLD},
        [BAR] = {COLOR_CYAN, A_REVERSE},
        [BAR_BAD] = {COLOR_RED, A_REVERSE | A_BOLD},
    };
    const char *refused = getenv("NO_COLOR");
    const bool colours =
        !(refused && *refused) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (style s = 0; s < STYLES; s++) {
        attributes[s] = looks[s].always;
        if (colours && init_pair((short)(s + 1), looks[s].colour, -1) == OK)
            attributes[s] |= COLOR_PAIR(s + 1);
    }
}

physd_status screen_open(physd_error *error) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(error, PHYSD_IO,
                         "top needs a terminal; top --json prints its figures once");
    setlocale(LC_CTYPE, "");
    unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return error_set(error, PHYSD_IO,
                         "the terminal is of a type that is not known; check $TERM");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    set_escdelay(50);
    choose_styles();
    return PHYSD_OK;
}

void screen_close(void) {
    endwin();
    delscreen(terminal);
}

area screen_begin(void) {
    erase();
    return (area){0, 0, COLS, LINES};
}

void screen_end(void) {
    refresh();
}

int screen_key(int timeout_ms) {
    timeout(timeout_ms);
    const int key = getch();
    switch (key) {
    case KEY_UP:
        return PRESSED_UP;
    case KEY_DOWN:
        return PRESSED_DOWN;
    case KEY_PPAGE:
        return PRESSED_PAGE_UP;
    case KEY_NPAGE:
        return PRESSED_PAGE_DOWN;
    default:
        return key >= 0 && key < KEY_MIN ? key : NO_KEY;
    }
}

// ---- Areas --------------------------------------------------------------------------------------

static int within(int value, int most) {
    return value < 0 ? 0 : value < most ? value : most;
}

area area_take_rows(area *whole, int rows) {
    area part = *whole;
    part.height = within(rows, whole->height);
    whole->y += part.height;
    whole->height -= part.height;
    return part;
}

area area_take_columns(area *whole, int columns) {
    area part = *whole;
    part.width = within(columns, whole->width);
    whole->x += part.width;
    whole->width -= part.width;
    return part;
}

// ---- Text ---------------------------------------------------------------------------------------

typedef struct glyphs {
    wchar_t all[sizeof(harmless)];
    int count, width;
} glyphs;

// As many as fit. What the terminal cannot show becomes a question mark.
__attribute__((format(printf, 3, 0))) static void
shape_text(glyphs *out, int room, const char *format, va_list arguments) {
    char raw[512];
    vsnprintf(raw, sizeof raw, format, arguments);
    const harmless safe = make_harmless(raw);
    out->count = out->width = 0;
    for (const char *next = safe.text; *next;) {
        const size_t length = utf8_length(next);
        wchar_t glyph = (uint8_t)*next;
        if (length != 1 &&
            !(length && unicode && mbtowc(&glyph, next, length) > 0 && wcwidth(glyph) > 0))
            glyph = L'?';
        if (out->width + wcwidth(glyph) > room)
            return;
        out->all[out->count++] = glyph;
        out->width += wcwidth(glyph);
        next += length ? length : 1;
    }
}

static void draw(area at, int indent, style s, const wchar_t *text, int count) {
    if (at.height <= 0 || indent >= at.width || count == 0)
        return;
    attrset(attributes[s]);
    mvaddnwstr(at.y, at.x + indent, text, count);
}

static void draw_run(area line, style s, wchar_t glyph) {
    for (int i = 0; i < line.width; i++)
        draw(line, i, s, &glyph, 1);
}

void put(area *line, style s, const char *format, ...) {
    glyphs text;
    va_list arguments;
    va_start(arguments, format);
    shape_text(&text, line->width, format, arguments);
    va_end(arguments);
    draw(area_take_columns(line, text.width), 0, s, text.all, text.count);
}

// A number that was cut short would be a wrong one, so a cell at the right is whole or absent.
void put_cell(area *line, int width, style s, const char *format, ...) {
    const area cell = area_take_columns(line, abs(width));
    if (cell.width < width)
        return;
    glyphs text;
    va_list arguments;
    va_start(arguments, format);
    shape_text(&text, cell.width, format, arguments);
    va_end(arguments);
    draw_run(cell, s, L' ');
    draw(cell, width < 0 ? 0 : cell.width - text.width, s, text.all, text.count);
}

void put_heading(area *whole, const char *title, const char *note) {
    area line = area_take_rows(whole, 1);
    put(&line, STRONG, "%s ", title);
    put(&line, FAINT, *note ? "%s " : "%s", note);
    draw_run(line, FAINT, unicode ? L'─' : L'-');
}

// ---- Bars ---------------------------------------------------------------------------------------

// Of the `length` characters of a bar, how many eighths of this one are filled. Whatever is above
// zero shows.
static int eighths_at(int place, int length, double fraction) {
    return within((int)ceil(fmin(fraction, 1) * length * 8) - 8 * place, 8);
}

void put_bar(area line, style s, double fraction) {
    const wchar_t *parts = unicode ? L" ╸╸╸╸╸━━━" : L" -----===";
    for (int i = 0; i < line.width; i++)
        draw(line, i, s, &parts[eighths_at(i, line.width, fraction)], 1);
}

void put_column(area whole, int x, style s, double fraction) {
    const wchar_t *parts = unicode ? L" ▁▂▃▄▅▆▇█" : L" __..::##";
    for (int i = 0; i < whole.height && eighths_at(i, whole.height, fraction); i++)
        draw((area){whole.x, whole.y + whole.height - 1 - i, whole.width, 1}, x, s,
             &parts[eighths_at(i, whole.height, fraction)], 1);
}

void put_dots(area line, style s) {
    draw_run(line, s, unicode ? L'┄' : L'.');
}
