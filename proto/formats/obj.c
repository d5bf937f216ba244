#include "proto/formats/obj.h"

#include "proto/error.h"
#include "proto/formats/source.h"
#include "proto/formats/words.h"
#include "proto/limit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

// The file is read three times: to count, for the vertices, and for the faces, which may name
// vertices that come after them.
typedef enum obj_pass { PASS_COUNT, PASS_VERTICES, PASS_FACES } obj_pass;

// What names a vertex.
enum { USED_BY_FACE = 1, USED_BY_LINE = 2 };

typedef struct obj_reader {
    const char *next;
    obj_pass pass;
    physd_vec3 *vertices;
    physd_triangle *triangles;
    uint8_t *uses;
    uint32_t vertex_count, triangle_count; // so far in this pass
    uint32_t all_vertices, all_triangles;
    physd_error *error;
} obj_reader;

// ---- Words --------------------------------------------------------------------------------------

typedef struct word {
    const char *start;
    int length; // 0 at the end of a statement
} word;

enum { LONGEST_QUOTE = 24 };

#define QUOTED(w) ((w).length < LONGEST_QUOTE ? (w).length : LONGEST_QUOTE), (w).start

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

// The length of the backslash and line break that continue a statement here, or 0.
static size_t continuation(const char *c) {
    if (*c != '\\')
        return 0;
    size_t length = 1 + strspn(c + 1, " \t");
    const size_t unbroken = length;
    length += c[length] == '\r';
    length += c[length] == '\n';
    return length > unbroken ? length : 0;
}

static word next_word(obj_reader *r) {
    while (is_blank(*r->next) || continuation(r->next))
        r->next += is_blank(*r->next) ? 1 : continuation(r->next);
    const char *start = r->next;
    for (char c; (c = *r->next) && !is_blank(c) && c != '\n' && c != '\r'; r->next++)
        if (c == '#' || continuation(r->next))
            break;
    return (word){start, (int)(r->next - start)};
}

static bool word_is(word w, const char *text) {
    return strncasecmp(w.start, text, (size_t)w.length) == 0 && !text[w.length];
}

static uint32_t skip_words(obj_reader *r) {
    uint32_t count = 0;
    while (next_word(r).length)
        count++;
    return count;
}

// ---- Statements ---------------------------------------------------------------------------------

// A weight or a colour may follow the coordinates.
static physd_status read_vertex(obj_reader *r, physd_vec3 *out) {
    double xyz[3];
    uint32_t count = 0;
    for (word w; (w = next_word(r)).length; count++) {
        double number = 0;
        char *end = (char *)scan_number(w.start, &number); // whatever a game's locale
        if (!end)
            number = strtod(w.start, &end); // nan, inf or very many digits
        if (end != w.start + w.length)
            return error_set(r->error, PHYSD_INVALID, "`%.*s` is not a number such as -1.5%s",
                             QUOTED(w), *end == ',' ? "; export with a decimal point" : "");
        if (count >= 3)
            continue;
        if (!(fabs(number) <= LIMIT_SIZE))
            return error_set(r->error, PHYSD_INVALID, "a coordinate must be within %g (got %.*s)",
                             LIMIT_SIZE, QUOTED(w));
        xyz[count] = number;
    }
    if (count < 3 || count > 7)
        return error_set(r->error, PHYSD_INVALID, "a vertex needs x, y and z (got %u numbers)",
                         count);
    *out = (physd_vec3){(float)xyz[0], (float)xyz[1], (float)xyz[2]};
    return PHYSD_OK;
}

// A corner is v, v/vt, v//vn or v/vt/vn. A negative index counts back from the latest vertex.
static physd_status read_corner(const obj_reader *r, word w, uint32_t *out) {
    char *end = NULL;
    const long long index = strtoll(w.start, &end, 10);
    const char *rest = *end == '/' ? end + strspn(end, "/-0123456789") : end;
    if (end == w.start || rest != w.start + w.length)
        return error_set(r->error, PHYSD_INVALID, "`%.*s` is not a corner such as 7 or 7/2/5",
                         QUOTED(w));
    const long long known = index < 0 ? r->vertex_count : r->all_vertices;
    if (index == 0 || index > known || index < -known)
        return error_set(r->error, PHYSD_INVALID,
                         "the face names vertex %lld, but there are %lld, numbered from 1", index,
                         known);
    *out = (uint32_t)(index < 0 ? known + index : index - 1);
    return PHYSD_OK;
}

static physd_status take_vertex(obj_reader *r) {
    if (r->vertex_count == LIMIT_VERTICES)
        return error_set(r->error, PHYSD_INVALID, "a mesh has at most %u vertices", LIMIT_VERTICES);
    const uint32_t index = r->vertex_count++;
    return r->pass == PASS_VERTICES ? read_vertex(r, &r->vertices[index]) : PHYSD_OK;
}

static physd_status count_face(obj_reader *r) {
    const uint32_t count = skip_words(r);
    if (count < 3 || count > LIMIT_FACE_CORNERS)
        return error_set(r->error, PHYSD_INVALID, "a face needs 3 to %u corners (got %u)",
                         LIMIT_FACE_CORNERS, count);
    r->triangle_count += count - 2;
    if (r->triangle_count > LIMIT_VERTICES)
        return error_set(r->error, PHYSD_INVALID, "a mesh has at most %u triangles",
                         LIMIT_VERTICES);
    return PHYSD_OK;
}

static physd_status read_face(obj_reader *r) {
    uint32_t corners[LIMIT_FACE_CORNERS], count = 0;
    for (word w; (w = next_word(r)).length; count++) {
        uint32_t vertex = 0;
        TRY(read_corner(r, w, &vertex));
        corners[count] = vertex;
        r->uses[vertex] |= USED_BY_FACE;
    }
    polygon_triangulate(r->vertices, corners, count, r->triangles + r->triangle_count);
    r->triangle_count += count - 2;
    return PHYSD_OK;
}

// Lines, curves and the points beside faces are no part of the solid, so a mistake in one does no
// harm. In a file without faces, points are the solid's own.
static void mark_line(obj_reader *r, word keyword) {
    if (word_is(keyword, "curv")) {
        next_word(r); // the range of its parameter
        next_word(r);
    } else if (!word_is(keyword, "l") && !(word_is(keyword, "p") && r->all_triangles)) {
        return;
    }
    uint32_t vertex = 0;
    for (word w; (w = next_word(r)).length;)
        if (read_corner(r, w, &vertex) == PHYSD_OK)
            r->uses[vertex] |= USED_BY_LINE;
}

// Lines, points and curves have no area. Anything else, such as a free-form surface, might be
// geometry that would go missing.
static physd_status check_harmless(const obj_reader *r, word keyword) {
    static const char *const harmless[] = {
        "vt",        "vn",     "vp",     "vc",     "g",        "o",        "s",
        "mg",        "l",      "p",      "curv",   "curv2",    "cstype",   "deg",
        "parm",      "end",    "bevel",  "lod",    "c_interp", "d_interp", "shadow_obj",
        "trace_obj", "usemtl", "mtllib", "usemap", "maplib",
    };
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (word_is(keyword, harmless[i]))
            return PHYSD_OK;
    return error_set(r->error, PHYSD_INVALID,
                     "`%.*s` is no statement of a polygon mesh; export as OBJ with polygon faces",
                     QUOTED(keyword));
}

static physd_status read_statement(obj_reader *r) {
    const word keyword = next_word(r);
    if (word_is(keyword, "v"))
        return take_vertex(r);
    if (word_is(keyword, "f"))
        return r->pass == PASS_FACES ? read_face(r) : count_face(r);
    if (r->pass == PASS_FACES)
        mark_line(r, keyword);
    return keyword.length && r->pass == PASS_COUNT ? check_harmless(r, keyword) : PHYSD_OK;
}

// ---- The file -----------------------------------------------------------------------------------

static physd_status read_pass(obj_reader *r, source *file, obj_pass pass) {
    r->pass = pass;
    r->vertex_count = r->triangle_count = 0;
    for (r->next = file->text + source_start(file); *r->next;) {
        const size_t start = (size_t)(r->next - file->text);
        if (read_statement(r) != PHYSD_OK)
            return error_locate(r->error, file->path, source_line(file, start));
        skip_words(r);
        r->next += strcspn(r->next, "\r\n"); // a comment
        r->next += strspn(r->next, "\r\n");
    }
    return PHYSD_OK;
}

// A wire frame has nothing but lines, so they count.
static physd_status list_hull_points(const obj_reader *r, arena *memory, physd_array *out) {
    *out = (physd_array){r->vertices, r->vertex_count, sizeof *r->vertices};
    if (!memchr(r->uses, USED_BY_LINE, r->vertex_count))
        return PHYSD_OK;
    physd_vec3 *points = arena_take(memory, r->vertex_count, sizeof *points, r->error);
    if (!points)
        return PHYSD_NO_MEMORY;
    uint32_t count = 0;
    for (uint32_t i = 0; i < r->vertex_count; i++)
        if (r->uses[i] != USED_BY_LINE)
            points[count++] = r->vertices[i];
    if (count > 0)
        *out = (physd_array){points, count, sizeof *points};
    return PHYSD_OK;
}

static physd_status read_mesh(source *file, arena *memory, obj_mesh *out, physd_error *error) {
    obj_reader r = {.error = error};
    TRY(read_pass(&r, file, PASS_COUNT));
    if (r.vertex_count == 0) {
        error_set(error, PHYSD_INVALID, "the file has no vertices (lines that start with v)");
        return error_locate(error, file->path, 0);
    }
    r.all_vertices = r.vertex_count;
    r.all_triangles = r.triangle_count;
    r.uses = arena_take(memory, r.vertex_count, sizeof *r.uses, error);
    r.vertices = arena_take(memory, r.vertex_count, sizeof *r.vertices, error);
    r.triangles = arena_take(memory, r.triangle_count, sizeof *r.triangles, error);
    if (!r.uses || !r.vertices || !r.triangles)
        return PHYSD_NO_MEMORY;
    TRY(read_pass(&r, file, PASS_VERTICES));
    TRY(read_pass(&r, file, PASS_FACES));
    out->vertices = (physd_array){r.vertices, r.vertex_count, sizeof *r.vertices};
    out->triangles = (physd_array){r.triangles, r.triangle_count, sizeof *r.triangles};
    return list_hull_points(&r, memory, &out->hull_points);
}

physd_status obj_load(const char *path, arena *memory, obj_mesh *out, physd_error *error) {
    source file;
    TRY(source_read(path, LIMIT_OBJ_BYTES, &file, error));
    const physd_status status = read_mesh(&file, memory, out, error);
    free(file.text);
    return status;
}

// ---- The cache ----------------------------------------------------------------------------------

// A digital search tree on the hash of the path, which needs no balancing and so fits an arena.
struct obj_cache {
    obj_cache *children[2];
    const char *path;
    obj_mesh mesh;
};

physd_status obj_load_cached(obj_cache **cache, const char *path, arena *memory, obj_mesh *out,
                             physd_error *error) {
    for (uint64_t hash = XXH3_64bits(path, strlen(path)); *cache; hash >>= 1) {
        if (strcmp((*cache)->path, path) == 0) {
            *out = (*cache)->mesh;
            return PHYSD_OK;
        }
        cache = &(*cache)->children[hash & 1];
    }
    TRY(obj_load(path, memory, out, error));
    *cache = arena_take(memory, 1, sizeof **cache, error);
    if (!*cache)
        return PHYSD_NO_MEMORY;
    **cache = (obj_cache){.path = path, .mesh = *out};
    return PHYSD_OK;
}
