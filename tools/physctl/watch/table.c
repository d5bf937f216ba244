#include "tools/physctl/watch/table.h"

#include "proto/formats/words.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// In characters. Columns of text that may have wide ones come last.
static uint32_t width_of(const char *text) {
    uint32_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static const char *head_of(const table *t, uint32_t column) {
    return t->heads[column] + (t->heads[column][0] == '<');
}

bool table_open(table *t, const char *const *heads) {
    *t = (table){.heads = heads};
    for (; heads[t->columns]; t->columns++)
        t->widths[t->columns] = width_of(head_of(t, t->columns));
    t->cells = open_memstream(&t->bytes, &t->size);
    return t->cells;
}

void table_close(table *t) {
    if (t->cells)
        fclose(t->cells);
    free(t->bytes);
}

void table_cell(table *t, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_harmless(t->cells, text);
    fputc('\0', t->cells);
    t->cell_count++;
}

// `owed` is the space that is due before the next text, so that no line ends with any.
static void print_cell(const table *t, FILE *out, uint32_t column, const char *text,
                       uint32_t *owed) {
    const uint32_t spare = t->widths[column] - width_of(text);
    const bool left = t->heads[column][0] == '<';
    *owed += left ? 0 : spare;
    if (*text) {
        fprintf(out, "%*s%s", (int)*owed, "", text);
        *owed = 0;
    }
    *owed += (left ? spare : 0) + 2;
    if (column + 1 == t->columns) {
        fputc('\n', out);
        *owed = 0;
    }
}

void table_print(table *t, FILE *out, bool with_heads, uint32_t max_rows) {
    const uint32_t rows = fflush(t->cells) == 0 && !ferror(t->cells) ? table_rows(t) : 0;
    const uint32_t shown = rows < max_rows ? rows : max_rows, cells = shown * t->columns;
    const char *text = t->bytes;
    for (uint32_t i = 0; i < cells; i++, text += strlen(text) + 1)
        if (width_of(text) > t->widths[i % t->columns])
            t->widths[i % t->columns] = width_of(text);
    uint32_t owed = 0;
    for (uint32_t column = 0; with_heads && column < t->columns; column++)
        print_cell(t, out, column, head_of(t, column), &owed);
    text = t->bytes;
    for (uint32_t i = 0; i < cells; i++, text += strlen(text) + 1)
        print_cell(t, out, i % t->columns, text, &owed);
    if (cells < t->cell_count)
        fprintf(out, "and %u more\n", table_rows(t) - shown);
    rewind(t->cells);
    t->cell_count = 0;
}
