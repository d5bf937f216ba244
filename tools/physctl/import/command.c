// physctl import: prints a model from an art tool as a scene, and names what it leaves out.
#include "tools/physctl/import/import.h"
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/parser.h"
#include "proto/formats/words.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static physd_status read_options(const invocation *call, import_options *out, physd_error *error) {
    *out = (import_options){0};
    if (call->unit &&
        !(spells_number(call->unit, &out->unit) && out->unit >= 1e-6 && out->unit <= 1e6))
        return error_set(error, PHYSD_INVALID,
                         "--unit takes metres from 1e-6 to 1e6, such as 0.01 (got \"%.32s\")",
                         call->unit);
    const int up = call->up ? name_index(call->up, (const char *const[]){"y", "z", NULL}) : 2;
    if (up < 0)
        return error_set(error, PHYSD_INVALID, "--up takes y or z (got \"%.32s\")", call->up);
    out->up = "yz"[up];
    if (call->mesh_files && !call->output)
        return error_set(error, PHYSD_INVALID,
                         "--mesh-files needs --output, to know where the scene is");
    return PHYSD_OK;
}

physd_status check_import(const invocation *call, physd_error *error) {
    return read_options(call, &(import_options){0}, error);
}

static void print_note(const import_note *n) {
    fputs("physctl: ", stderr);
    print_harmless(stderr, n->text);
    for (uint32_t i = 0; i < n->count && i < NOTE_NAMES; i++) {
        fputs(i ? ", \"" : ": \"", stderr);
        print_harmless(stderr, n->names[i]);
        fputc('"', stderr);
    }
    if (n->count > NOTE_NAMES)
        fprintf(stderr, " and %u more", n->count - NOTE_NAMES);
    fputc('\n', stderr);
}

static physd_status unwritable(const char *what, physd_error *error) {
    return error_set(error, PHYSD_IO, "cannot write %s: %s", what, strerror(errno));
}

// The meshes of level.json go into level.meshes.
static physd_status write_with_meshes(const level *l, FILE *stream, const char *output,
                                      physd_error *error) {
    char path[PATH_MAX], folder[PATH_MAX];
    snprintf(path, sizeof path, "%s", output);
    const char *slash = strrchr(output, '/'), *name = slash ? slash + 1 : output;
    const char *dot = strrchr(name, '.');
    snprintf(folder, sizeof folder, "%.*s.meshes", (int)(dot ? (size_t)(dot - name) : strlen(name)),
             name);
    const int base = open(dirname(path), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (base < 0)
        return unwritable(output, error);
    const physd_status status = mkdirat(base, folder, 0777) == 0 || errno == EEXIST
                                    ? level_write(l, stream, base, folder, error)
                                    : unwritable(folder, error);
    close(base);
    return status;
}

static physd_status check_size(const source *text, physd_error *error) {
    size_t values = 0;
    for (size_t i = 0; i < text->size; i++)
        values += text->text[i] == ',' || text->text[i] == '[' || text->text[i] == '{';
    if (text->size <= LIMIT_SCENE_BYTES && values <= LIMIT_JSON_VALUES)
        return PHYSD_OK;
    return error_set(error, PHYSD_CAPACITY,
                     "the scene would be too large to load; use --mesh-files, or divide the model");
}

static physd_status deliver(const source *text, const char *output, physd_error *error) {
    FILE *file = output ? fopen(output, "we") : stdout;
    bool written = file && fwrite(text->text, 1, text->size, file) == text->size;
    if (file && output)
        written &= fclose(file) == 0;
    return written ? PHYSD_OK : unwritable(output ? output : "the output", error);
}

static physd_status write_scene(const invocation *call, const level *l, physd_error *error) {
    source text = {0};
    FILE *stream = open_memstream(&text.text, &text.size);
    if (!stream)
        return unwritable("the scene", error);
    physd_status status = call->mesh_files ? write_with_meshes(l, stream, call->output, error)
                                           : level_write(l, stream, AT_FDCWD, NULL, error);
    const bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        status = unwritable("the scene", error);
    if (status == PHYSD_OK)
        status = check_size(&text, error);
    if (status == PHYSD_OK)
        status = deliver(&text, call->output, error);
    free(text.text);
    return status;
}

physd_status command_import(const invocation *call, physd_error *error) {
    import_options options;
    TRY(read_options(call, &options, error));
    level l;
    physd_status status = level_import(call->argument, options, &l, error);
    if (status == PHYSD_OK)
        status = write_scene(call, &l, error);
    for (uint32_t i = 0; status == PHYSD_OK && i < l.notes.count; i++)
        print_note(&l.notes.items[i]);
    arena_free(&l.memory);
    return status;
}
