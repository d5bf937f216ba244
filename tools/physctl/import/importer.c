// The course of an import, and its bookkeeping.
#include "tools/physctl/import/importer.h"

#include "proto/check.h"
#include "proto/error.h"
#include "proto/formats/obj.h"
#include "proto/formats/parser.h"
#include "proto/limit.h"
#include "server/runtime/unpack.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <xxhash.h>

// ---- Mistakes and notes -------------------------------------------------------------------------

void give_up(importer *im) {
    longjmp(im->failure, 1);
}

void refuse(importer *im, const model_node *node, const char *format, ...) {
    char text[PHYSD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set(im->error, PHYSD_INVALID, "%s", text);
    if (node)
        error_prefix(im->error, "\"%.48s\": ", node->name);
    error_locate(im->error, im->path, 0);
    give_up(im);
}

void note(importer *im, const model_node *node, const char *format, ...) {
    char text[PHYSD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hash_entry *known = memo(im, MEMO_NOTE, text, strlen(text));
    if (!known->number) {
        APPEND(im, im->level->notes, (import_note){.text = take_text(im, "%s", text)});
        known->number = im->level->notes.count;
    }
    import_note *n = &im->level->notes.items[known->number - 1];
    if (node && n->count++ < NOTE_NAMES)
        n->names[n->count - 1] = node->name;
}

// ---- Memory -------------------------------------------------------------------------------------

void *take(importer *im, size_t count, size_t size) {
    void *room = arena_take(&im->level->memory, count, size, im->error);
    if (!room)
        give_up(im);
    return room;
}

char *take_text(importer *im, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take(im, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

// A list is full when its count is a power of two.
void *with_room(importer *im, void *items, uint32_t count, size_t size) {
    if (!items)
        return take(im, 1, size);
    return count & (count - 1) ? items
                               : memcpy(take(im, 2 * (size_t)count, size), items, count * size);
}

hash_key digest_of(const void *bytes, size_t size, hash_key seed) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed.first);
    return (hash_key){hash.low64 | 1, hash.high64 ^ seed.second};
}

hash_entry *memo(importer *im, memo_kind kind, const void *bytes, size_t size) {
    const hash_key key = digest_of(bytes, size, (hash_key){.first = kind});
    if (!hash_find(&im->memo, key) && !hash_add(&im->memo, (hash_entry){.key = key}))
        refuse(im, NULL, "there is no memory for so large a model");
    return hash_find(&im->memo, key);
}

// ---- The level ----------------------------------------------------------------------------------

void add_order(importer *im, const model_node *node, const order *o) {
    if (order_check(o, im->error) != PHYSD_OK)
        refuse(im, node, "%s", im->error->message);
    APPEND(im, im->level->orders, *o);
}

void add_node(importer *im, model_node *node, affine root) {
    const dvec above = node->parent ? node->parent->signs : affine_signs(root);
    node->world = affine_mul(node->parent ? node->parent->world : root, node->local);
    node->signs = (dvec){node->signs.x * above.x, node->signs.y * above.y, node->signs.z * above.z};
    node->in_scene = true;
    if (!isfinite(dvec_length(affine_point(node->world, (dvec){1, 1, 1}))))
        refuse(im, node, "its transform is not finite");
    APPEND(im, im->nodes, node);
}

uint32_t add_material(importer *im, const char *name, float friction, float restitution) {
    order o;
    order_init(&o, OP_SET_MATERIAL);
    o.set_material.material = ++im->material_count;
    o.set_material.friction = friction;
    o.set_material.restitution = restitution;
    add_order(im, &(model_node){.name = name}, &o);
    note(im, NULL, "material %u is \"%s\"", im->material_count, name);
    return im->material_count;
}

// Half of the slots are kept for the materials that have a friction of their own.
uint32_t material_named(importer *im, const char *name) {
    uint32_t slot = memo(im, MEMO_MATERIAL, name, strlen(name))->number;
    if (!slot && im->material_count >= LIMIT_MATERIALS / 2)
        note(im, &(model_node){.name = take_text(im, "%s", name)},
             "materials past the first %u become material 0", LIMIT_MATERIALS / 2);
    else if (!slot)
        slot = add_material(im, name, 0.6f, 0);
    memo(im, MEMO_MATERIAL, name, strlen(name))->number = slot;
    return slot;
}

affine root_transform(import_options options) {
    const affine z_up = {.axes = {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}};
    const double unit = options.unit > 0 ? options.unit : 1;
    return affine_scaled(options.up == 'z' ? z_up : AFFINE_IDENTITY, (dvec){unit, unit, unit});
}

// ---- The stages ---------------------------------------------------------------------------------

static void read_bytes(importer *im) {
    struct stat facts;
    FILE *file = fopen(im->path, "re");
    if (file && fstat(fileno(file), &facts) == 0 && (im->file.text = malloc(facts.st_size + 1)))
        im->file.size = fread(im->file.text, 1, facts.st_size, file);
    const bool failed = !file || !im->file.text || ferror(file);
    error_set(im->error, PHYSD_IO, "cannot read the file: %s", strerror(errno));
    if (file)
        fclose(file);
    if (failed) {
        error_locate(im->error, im->path, 0);
        give_up(im);
    }
    if (im->file.size == 0)
        refuse(im, NULL, "the file is empty");
}

// assimp passes over what it does not understand in an OBJ file, and knows no UTF-16. The reader of
// scenes names each mistake, with its line.
static void read_obj(importer *im, import_options options) {
    arena scratch = {0};
    const physd_status status = obj_load(im->path, &scratch, &(obj_mesh){0}, im->error);
    arena_free(&scratch);
    if (status != PHYSD_OK || source_read(im->path, LIMIT_OBJ_BYTES, &im->file, im->error))
        give_up(im);
    const size_t start = source_start(&im->file);
    library_read_nodes(
        im, "obj", (source){.text = im->file.text + start, .size = im->file.size - start}, options);
}

static void read_model(importer *im, import_options options) {
    const char *dot = strrchr(im->path, '.'), *ending = dot ? dot + 1 : "";
    if (strcasecmp(ending, "obj") == 0) {
        read_obj(im, options);
    } else if (strcasecmp(ending, "fbx") == 0) {
        read_bytes(im);
        library_read_nodes(im, "fbx", im->file, options);
    } else if (strcasecmp(ending, "gltf") == 0 || strcasecmp(ending, "glb") == 0) {
        read_bytes(im);
        gltf_read(im, options);
    } else {
        refuse(im, NULL, "a model's name must end with .gltf, .glb, .fbx or .obj");
    }
    library_close(im);
}

static void try_orders(importer *im) {
    world_config config = world_config_defaults();
    config.max_bodies = max_u32(config.max_bodies, im->body_count);
    config.max_shapes = max_u32(config.max_shapes, im->shape_count);
    config.max_joints = max_u32(config.max_joints, im->joint_count);
    config.threads = 1;
    world *w = NULL;
    physd_status status = world_create(&config, &w, im->error);
    for (uint32_t i = 0; status == PHYSD_OK && i < im->level->orders.count; i++) {
        const order *o = &im->level->orders.items[i];
        status = order_build_and_apply(w, o, im->error);
        if (status != PHYSD_OK && o->op == OP_ADD_BODY)
            error_prefix(im->error, "\"%s\": ", o->add_body.def.label);
    }
    world_destroy(w);
    if (status != PHYSD_OK)
        refuse(im, NULL, "%s", im->error->message);
}

static physd_status run_stages(importer *im, import_options options) {
    if (setjmp(im->failure))
        return im->error->status;
    read_model(im, options);
    marks_skip_nodes(im);
    if (im->json.root)
        physics_gather(im);
    if (im->has_physics && (options.unit > 0 || options.up))
        refuse(im, NULL, "glTF's physics is in metres with Y up, so leave out --unit and --up");
    marks_gather(im);
    for (uint32_t i = 0; i < im->bodies.count; i++)
        body_emit(im, im->bodies.items[i]);
    joints_emit(im);
    if (im->body_count == 0)
        note(im, NULL, "the model has nothing that could collide, so the scene has no bodies");
    try_orders(im);
    return PHYSD_OK;
}

physd_status level_import(const char *path, import_options options, level *out,
                          physd_error *error) {
    *out = (level){0};
    importer im = {.path = path, .level = out, .error = error};
    const physd_status status = run_stages(&im, options);
    library_close(&im);
    shapes_release(&im);
    hash_free(&im.memo);
    hash_free(&im.welds);
    json_free(&im.json);
    free(im.file.text);
    return status;
}
