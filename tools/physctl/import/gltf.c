// glTF and GLB. The physics names nodes and meshes by index, also ones that are in no scene, and
// the library keeps neither. So the nodes are read here, and the library decodes the meshes.
#include "tools/physctl/import/gltf.h"

#include "proto/formats/parser.h"
#include "proto/formats/words.h"

#include <string.h>

// A GLB file is a header, a chunk of JSON, and a chunk with the first buffer.
typedef struct glb_head {
    char magic[4];
    uint32_t version, size;
    uint32_t json_size;
    char json_type[4];
} glb_head;

const json_value *gltf_list(importer *im, const char *extension, const char *key) {
    const json_value *root = im->json.root;
    return gltf_get(im, extension ? gltf_extension(im, root, extension) : root, key, JSON_LIST);
}

model_node *gltf_node(importer *im, const json_value *index) {
    return &im->gltf_nodes[gltf_index(im, index, gltf_count(gltf_list(im, NULL, "nodes")))];
}

const model_mesh *gltf_mesh(importer *im, const json_value *index) {
    return im->gltf_meshes[gltf_index(im, index, gltf_count(gltf_list(im, NULL, "meshes")))];
}

uint32_t gltf_material(importer *im, const json_value *primitive) {
    const json_value *all = gltf_list(im, NULL, "materials");
    const json_value *material = gltf_item(im, primitive, "material", all);
    return material ? material_named(im, gltf_name(im, all, material)) : 0;
}

// ---- The file -----------------------------------------------------------------------------------

// Returns what follows the JSON of a GLB file. For a text file, its `text` is NULL.
static source parse(importer *im) {
    source json = im->file, rest = {0};
    if (json.size >= 4 && memcmp(json.text, "glTF", 4) == 0) {
        glb_head head = {0};
        if (json.size >= sizeof head)
            memcpy(&head, json.text, sizeof head);
        if (head.version != 2 || memcmp(head.json_type, "JSON", 4) != 0)
            refuse(im, NULL, "this is not a GLB file of version 2; export it as glTF 2.0");
        if (head.size > json.size || sizeof head + (size_t)head.json_size > head.size)
            refuse(im, NULL, "the file is cut short");
        json = (source){.text = json.text + sizeof head, .size = head.json_size};
        rest = (source){.text = json.text + json.size, .size = head.size - sizeof head - json.size};
        while (json.size && !json.text[json.size - 1]) // some pad it with zeros
            json.size--;
    }
    im->json_text = (source){im->path, memcpy(take(im, json.size + 1, 1), json.text, json.size),
                             .size = json.size};
    if (json_parse_into(&im->json, &im->json_text,
                        (json_options){LIMIT_JSON_DEPTH, .any_bytes = true, .any_keys = true},
                        im->error))
        give_up(im);
    const json_value *asset = gltf_get(im, im->json.root, "asset", JSON_OBJECT);
    const json_value *version = json_member(asset, "version");
    if (!json_is(version, JSON_TEXT) || version->text[0] != '2')
        refuse(im, NULL, "its asset.version is not \"2.0\"; export it as glTF 2.0");
    return rest;
}

static bool is_read(const char *extension) {
    return name_index(extension, KEYS(KHR_BODIES, KHR_SHAPES, OMI_BODY, OMI_SHAPE, OMI_JOINT,
                                      OMI_GRAVITY, "KHR_draco_mesh_compression")) >= 0;
}

static bool is_only_a_look(const char *extension) {
    return strstr(extension, "_material") || strstr(extension, "_texture") ||
           strstr(extension, "_light") || strstr(extension, "_technique");
}

static void check_extensions(importer *im) {
    const json_value *required = gltf_list(im, NULL, "extensionsRequired");
    for (uint32_t i = 0; i < gltf_count(required); i++) {
        const char *name = gltf_expect(im, &required->items[i], JSON_TEXT)->text;
        if (!is_read(name) && !is_only_a_look(name))
            refuse(im, NULL, "it needs the extension %.64s; export it without that", name);
    }
    const json_value *used = gltf_list(im, NULL, "extensionsUsed");
    for (uint32_t i = 0; i < gltf_count(used); i++)
        if (!is_read(gltf_expect(im, &used->items[i], JSON_TEXT)->text))
            note(im, NULL, "the extension \"%.64s\" is not read", used->items[i].text);
    if (gltf_count(gltf_list(im, NULL, "animations")))
        note(im, NULL, ANIMATIONS_NOTE);
}

// ---- Meshes -------------------------------------------------------------------------------------

// The library would take any bytes for floats, and any for indices.
static void check_primitive(importer *im, const json_value *primitive) {
    enum { UNSIGNED_BYTE = 5121, UNSIGNED_SHORT = 5123, UNSIGNED_INT = 5125, FLOAT = 5126 };
    const json_value *accessors = gltf_list(im, NULL, "accessors");
    const json_value *attributes = gltf_need(im, primitive, "attributes", JSON_OBJECT);
    const json_value *positions = gltf_item(im, attributes, "POSITION", accessors);
    if (positions && (gltf_number(im, positions, "componentType", 0) != FLOAT ||
                      strcmp(gltf_need(im, positions, "type", JSON_TEXT)->text, "VEC3") != 0))
        gltf_refuse(im, positions, " holds positions, so it must be a VEC3 of floats");
    const json_value *indices = gltf_item(im, primitive, "indices", accessors);
    const double type = gltf_number(im, indices, "componentType", UNSIGNED_INT);
    if (type != UNSIGNED_BYTE && type != UNSIGNED_SHORT && type != UNSIGNED_INT)
        gltf_refuse(im, indices, " holds indices, so it must be of unsigned integers");
}

// Gives the library a file with the same meshes, and a scene that has each of them once.
static void read_meshes(importer *im, source binary) {
    const json_value *root = im->json.root, *meshes = gltf_list(im, NULL, "meshes");
    const uint32_t count = gltf_count(meshes);
    im->gltf_meshes = take(im, count, sizeof *im->gltf_meshes);
    if (count == 0)
        return;
    for (const json_value *mesh = meshes->items; mesh < json_end(meshes); mesh++) {
        const json_value *primitives = gltf_need(im, mesh, "primitives", JSON_LIST);
        for (uint32_t i = 0; i < primitives->count; i++)
            check_primitive(im, &primitives->items[i]);
    }
    const char *const *kept = KEYS("asset", "extensionsUsed", "buffers", "bufferViews", "accessors",
                                   "meshes", "materials", "textures", "images", "samplers");
    char *start = take(im, im->file.size + 32 * (size_t)count + 512, 1);
    char *json = start + (binary.text ? sizeof(glb_head) : 0), *end = stpcpy(json, "{");
    for (; *kept; kept++) {
        const json_value *value = json_member(root, *kept);
        if (value) {
            end += sprintf(end, "\"%s\":", *kept);
            end = stpcpy(mempcpy(end, value->spelling, value->length), ",");
        }
    }
    end += sprintf(end, "\"scene\":0,\"scenes\":[{\"nodes\":[%u]}],\"nodes\":[", count);
    for (uint32_t i = 0; i < count; i++)
        end += sprintf(end, "{\"mesh\":%u},", i);
    for (uint32_t i = 0; i < count; i++)
        end += sprintf(end, "%s%u", i ? "," : "{\"children\":[", i);
    end = stpcpy(end, "]}]}");
    if (binary.text) {
        end += sprintf(end, "%*s", (int)((json - end) & 3), "");
        const uint32_t json_size = (uint32_t)(end - json);
        end = mempcpy(end, binary.text, binary.size);
        const glb_head head = {
            {'g', 'l', 'T', 'F'}, 2, (uint32_t)(end - start), json_size, {'J', 'S', 'O', 'N'}};
        memcpy(start, &head, sizeof head);
    }
    library_read_gltf_meshes(im, binary.text ? "glb" : "gltf",
                             (source){.text = start, .size = (size_t)(end - start)});
}

// ---- Nodes --------------------------------------------------------------------------------------

static void read_transform(importer *im, model_node *node) {
    double m[16];
    if (gltf_numbers(im, node->json, "matrix", 16, m)) {
        node->local = (affine){{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}},
                               {m[12], m[13], m[14]}};
        node->signs = affine_signs(node->local);
        return;
    }
    const dvec scale = gltf_vector(im, node->json, "scale", (dvec){1, 1, 1});
    node->local = affine_scaled(gltf_rotation(im, node->json, "rotation"), scale);
    node->local.origin = gltf_vector(im, node->json, "translation", (dvec){0});
    node->signs = (dvec){copysign(1, scale.x), copysign(1, scale.y), copysign(1, scale.z)};
}

static void read_node(importer *im, const json_value *nodes, uint32_t index) {
    model_node *node = &im->gltf_nodes[index];
    node->json = gltf_expect(im, &nodes->items[index], JSON_OBJECT);
    node->name = gltf_name(im, nodes, node->json);
    read_transform(im, node);
    if (json_member(node->json, "skin"))
        note(im, node, "skins are left out, so these meshes are as they were modelled");
    gltf_note_others(im, node, gltf_get(im, node->json, "extensions", JSON_OBJECT), "the extension",
                     KHR_BODIES " " OMI_BODY " " OMI_SHAPE " " OMI_JOINT " " OMI_GRAVITY);
    const json_value *children = gltf_get(im, node->json, "children", JSON_LIST);
    for (uint32_t i = 0; i < gltf_count(children); i++) {
        model_node *child = gltf_node(im, &children->items[i]);
        if (child->parent)
            gltf_refuse(im, &children->items[i], " names a node that has a parent already");
        child->parent = node;
        APPEND(im, node->children, child);
    }
}

static void add_tree(importer *im, model_node *node, affine root) {
    add_node(im, node, root);
    for (uint32_t i = 0; i < node->children.count; i++)
        add_tree(im, node->children.items[i], root);
}

// A file without scenes is a library of nodes, and gives all of them.
static void read_scene(importer *im, uint32_t node_count, affine root) {
    const json_value *scenes = gltf_list(im, NULL, "scenes");
    const json_value *scene = gltf_item(im, im->json.root, "scene", scenes);
    if (!scene && gltf_count(scenes))
        scene = gltf_expect(im, scenes->items, JSON_OBJECT);
    const char *name = scene ? gltf_name(im, scenes, scene) : "";
    if (gltf_count(scenes) > 1)
        note(im, NULL, "of its %u scenes, only \"%s\" is read", gltf_count(scenes), name);
    const json_value *roots = gltf_get(im, scene, "nodes", JSON_LIST);
    for (uint32_t i = 0; i < gltf_count(roots); i++) {
        model_node *node = gltf_node(im, &roots->items[i]);
        if (node->parent || node->in_scene)
            gltf_refuse(im, &roots->items[i], " names a node that has another place already");
        add_tree(im, node, root);
    }
    for (uint32_t i = 0; !scene && i < node_count; i++)
        if (!im->gltf_nodes[i].parent)
            add_tree(im, &im->gltf_nodes[i], root);
}

void gltf_read(importer *im, import_options options) {
    const source binary = parse(im);
    check_extensions(im);
    const json_value *nodes = gltf_list(im, NULL, "nodes");
    const uint32_t count = gltf_count(nodes);
    im->gltf_nodes = take(im, count, sizeof *im->gltf_nodes);
    for (uint32_t i = 0; i < count; i++)
        read_node(im, nodes, i);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t depth = 0;
        for (const model_node *n = &im->gltf_nodes[i]; n; n = n->parent)
            if (depth++ > LIMIT_NODE_DEPTH)
                gltf_refuse(im, &nodes->items[i], " is its own ancestor, or has over %u of them",
                            LIMIT_NODE_DEPTH);
    }
    read_scene(im, count, root_transform(options));
    read_meshes(im, binary);
    for (uint32_t i = 0; i < count; i++) {
        const json_value *mesh = json_member(&nodes->items[i], "mesh");
        im->gltf_nodes[i].mesh = mesh ? gltf_mesh(im, mesh) : NULL;
    }
}
