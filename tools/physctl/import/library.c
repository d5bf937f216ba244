// Reads models with assimp: all of FBX and OBJ, and the meshes of glTF.
#include "tools/physctl/import/gltf.h"

#include "proto/formats/obj.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// ---- The library's files and log ----------------------------------------------------------------

// The library calls back through C++, which a longjmp must not cross.
typedef struct reading {
    const char *name; // under which the library asks for the bytes
    source file;
    bool is_gltf;
    char loss[PHYSD_MESSAGE_SIZE]; // the first geometry that it has said it dropped
} reading;

static FILE *stream_of(const struct aiFile *file) {
    return (FILE *)file->UserData;
}

static size_t file_read(struct aiFile *file, char *to, size_t size, size_t count) {
    return fread(to, size, count, stream_of(file));
}

static size_t file_tell(struct aiFile *file) {
    return (size_t)ftell(stream_of(file));
}

static enum aiReturn file_seek(struct aiFile *file, size_t offset, enum aiOrigin origin) {
    const int whence = origin == aiOrigin_SET   ? SEEK_SET
                       : origin == aiOrigin_CUR ? SEEK_CUR
                                                : SEEK_END;
    return fseek(stream_of(file), (long)offset, whence) ? aiReturn_FAILURE : aiReturn_SUCCESS;
}

static size_t file_size(struct aiFile *file) {
    const size_t place = file_tell(file);
    file_seek(file, 0, aiOrigin_END);
    const size_t size = file_tell(file);
    file_seek(file, place, aiOrigin_SET);
    return size;
}

// glTF names its buffers by URI, in which a space is %20.
static FILE *open_uri(const char *uri) {
    char path[4096] = "";
    for (char *to = path; *uri && to < path + sizeof path - 1; uri++) {
        const bool escaped = *uri == '%' && isxdigit((uint8_t)uri[1]) && isxdigit((uint8_t)uri[2]);
        *to++ = (char)(escaped ? strtol((char[]){uri[1], uri[2], 0}, NULL, 16) : *uri);
        uri += escaped ? 2 : 0;
    }
    return fopen(path, "re");
}

// An OBJ file's materials are known by their names, so their library is not needed.
static struct aiFile *file_open(struct aiFileIO *io, const char *name, const char *mode) {
    const reading *r = (const reading *)io->UserData;
    FILE *stream = NULL;
    if (strcmp(name, r->name) == 0)
        stream = fmemopen(r->file.text, r->file.size, mode);
    else if (r->is_gltf && !(stream = fopen(name, "re")))
        stream = open_uri(name);
    struct aiFile *file = stream ? malloc(sizeof *file) : NULL;
    if (file)
        *file = (struct aiFile){.ReadProc = file_read,
                                .TellProc = file_tell,
                                .FileSizeProc = file_size,
                                .SeekProc = file_seek,
                                .UserData = (char *)stream};
    else if (stream)
        fclose(stream);
    return file;
}

static void file_close(struct aiFileIO *io, struct aiFile *file) {
    (void)io;
    fclose(stream_of(file));
    free(file);
}

// It goes on after these, with less than the file has.
static void hear(const char *message, char *context) {
    static const char *const losses[] = {"dropped", "failed to read DOM object",
                                         "unrecognized geometry", "failed to convert"};
    reading *r = (reading *)context;
    const char *text = strstr(message, ": ");
    for (size_t i = 0; text && !*r->loss && i < sizeof losses / sizeof *losses; i++)
        if (strstr(text, losses[i]))
            snprintf(r->loss, sizeof r->loss, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
}

static void report_crash(int number) {
    static const char text[] = "physctl: the model is so malformed that assimp crashed on it\n";
    (void)number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_FAILURE);
}

static const struct aiScene *import_guarded(reading *r) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    struct sigaction before[4];
    for (size_t i = 0; i < 4; i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash}, &before[i]);
    struct aiFileIO files = {file_open, file_close, (char *)r};
    const struct aiScene *read = aiImportFileEx(r->name, 0, &files);
    for (size_t i = 0; i < 4; i++)
        sigaction(crashes[i], &before[i], NULL);
    return read;
}

static const struct aiScene *read_scene(importer *im, const char *format, source file) {
    reading r = {take_text(im, "%s.%s", im->path, format), file, format[0] == 'g', ""};
    struct aiLogStream log = {hear, (char *)&r};
    aiAttachLogStream(&log);
    im->library_scene = import_guarded(&r);
    aiDetachLogStream(&log);
    if (!im->library_scene || !im->library_scene->mRootNode)
        refuse(im, NULL, "the model cannot be read: %s", aiGetErrorString());
    if (*r.loss && r.is_gltf)
        refuse(im, NULL, "a mesh is malformed: %s", r.loss);
    if (*r.loss)
        note(im, NULL, "a part of the file cannot be read, and is left out: %s", r.loss);
    return im->library_scene;
}

void library_close(importer *im) {
    aiReleaseImport(im->library_scene);
    im->library_scene = NULL;
}

// ---- Meshes -------------------------------------------------------------------------------------

static placed_mesh triangulate(importer *im, const model_node *node, const struct aiMesh *m) {
    _Static_assert(sizeof *m->mVertices == sizeof(vec3), "assimp must be built with floats");
    const vec3 *vertices = (const vec3 *)m->mVertices;
    const uint32_t face_count = m->mFaces ? m->mNumFaces : 0;
    uint32_t count = 0;
    bool has_lines = face_count == 0;
    for (uint32_t i = 0; i < face_count; i++) {
        const struct aiFace *f = &m->mFaces[i];
        if (f->mNumIndices > LIMIT_FACE_CORNERS)
            refuse(im, node, "a face has more than %u corners; triangulate it", LIMIT_FACE_CORNERS);
        for (uint32_t k = 0; k < f->mNumIndices; k++)
            if (!vertices || f->mIndices[k] >= m->mNumVertices)
                refuse(im, node, "a face names a vertex that its mesh does not have");
        has_lines |= f->mNumIndices < 3;
        count += f->mNumIndices < 3 ? 0 : f->mNumIndices - 2;
    }
    physd_triangle *triangles = take(im, count, sizeof *triangles), *next = triangles;
    for (uint32_t i = 0; i < face_count; i++)
        if (m->mFaces[i].mNumIndices >= 3) {
            polygon_triangulate(vertices, m->mFaces[i].mIndices, m->mFaces[i].mNumIndices, next);
            next += m->mFaces[i].mNumIndices - 2;
        }
    if (has_lines)
        note(im, node, "points and lines have no area, and are left out");
    if (m->mNumBones)
        note(im, node, "skins are left out, so these meshes are as they were modelled");
    if (m->mNumAnimMeshes)
        note(im, node, "morph targets are left out, so these meshes have their base form");
    return (placed_mesh){{vertices, triangles, .triangle_count = count}, AFFINE_IDENTITY};
}

static uint32_t material_of(importer *im, const struct aiMesh *m) {
    struct aiString name = {0};
    if (m->mMaterialIndex < im->library_scene->mNumMaterials)
        aiGetMaterialString(im->library_scene->mMaterials[m->mMaterialIndex], AI_MATKEY_NAME,
                            &name);
    if (strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0)
        return 0;
    return material_named(im, *name.data ? name.data : take_text(im, "#%u", m->mMaterialIndex));
}

// The library has a mesh for each material; in glTF, for each of the `primitives`.
static const model_mesh *mesh_of(importer *im, const model_node *node, const struct aiNode *from,
                                 const json_value *primitives) {
    if (from->mNumMeshes == 0)
        return NULL;
    const size_t size = from->mNumMeshes * sizeof *from->mMeshes;
    const model_mesh *mesh = memo(im, MEMO_MESH, from->mMeshes, size)->pointer;
    if (mesh && (mesh->material || mesh->materials)) // the library keeps no others
        note(im, node, "instances in FBX have the materials of the first, even if given others");
    if (mesh)
        return mesh;
    placed_mesh *parts = take(im, from->mNumMeshes, sizeof *parts);
    for (uint32_t i = 0; i < from->mNumMeshes; i++) {
        const struct aiMesh *m = im->library_scene->mMeshes[from->mMeshes[i]];
        parts[i] = triangulate(im, node, m);
        if (parts[i].mesh.triangle_count)
            parts[i].mesh.material =
                primitives ? gltf_material(im, &primitives->items[i]) : material_of(im, m);
    }
    mesh = mesh_join(im, node, parts, from->mNumMeshes);
    memo(im, MEMO_MESH, from->mMeshes, size)->pointer = (void *)mesh;
    return mesh;
}

void library_read_gltf_meshes(importer *im, const char *format, source file) {
    const struct aiNode *root = read_scene(im, format, file)->mRootNode;
    const json_value *meshes = json_member(im->json.root, "meshes");
    for (uint32_t i = 0; i < meshes->count; i++) {
        const json_value *primitives = json_member(&meshes->items[i], "primitives");
        const model_node named = {.name = gltf_name(im, meshes, &meshes->items[i])};
        if (i >= root->mNumChildren || root->mChildren[i]->mNumMeshes != primitives->count)
            refuse(im, &named, "some of this mesh's primitives cannot be read");
        im->gltf_meshes[i] = mesh_of(im, &named, root->mChildren[i], primitives);
    }
}

// ---- Nodes --------------------------------------------------------------------------------------

static double setting(const struct aiMetadata *settings, const char *key, double usual) {
    for (uint32_t i = 0; settings && i < settings->mNumProperties; i++) {
        const struct aiMetadataEntry *e = &settings->mValues[i];
        if (strcmp(settings->mKeys[i].data, key) != 0)
            continue;
        if (e->mType == AI_INT32)
            return *(const int32_t *)e->mData;
        return e->mType == AI_FLOAT ? (double)*(const float *)e->mData : *(const double *)e->mData;
    }
    return usual;
}

// FBX says which of its axes point right, up and to the front, and its unit in centimetres.
static affine fbx_root(importer *im, import_options options) {
    static const char *const keys[3][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    const struct aiMetadata *settings = im->library_scene->mMetaData;
    if (options.unit == 0)
        options.unit = setting(settings, "UnitScaleFactor", 1) / 100;
    if (!(options.unit > 0))
        refuse(im, NULL, "its UnitScaleFactor is not above 0; give the unit with --unit");
    if (options.up)
        return root_transform(options);
    affine root = {0};
    for (uint32_t k = 0; k < 3; k++) {
        const double axis = setting(settings, keys[k][0], k);
        if (!(axis >= 0 && axis <= 2) || dvec_length(root.axes[(int)axis]) > 0)
            refuse(im, NULL, "its %s is not an axis of its own; say which is up with --up",
                   keys[k][0]);
        root.axes[(int)axis] = dvec_scale(AFFINE_IDENTITY.axes[k],
                                          copysign(options.unit, setting(settings, keys[k][1], 1)));
    }
    return root;
}

static void read_children(importer *im, const struct aiNode *from, model_node *parent, affine root,
                          uint32_t depth) {
    if (depth > LIMIT_NODE_DEPTH)
        refuse(im, parent, "nodes are nested more than %u deep", LIMIT_NODE_DEPTH);
    for (uint32_t i = 0; i < from->mNumChildren; i++) {
        const struct aiNode *child = from->mChildren[i];
        const struct aiMatrix4x4 m = child->mTransformation;
        model_node *node = take(im, 1, sizeof *node);
        // The library adds nodes for FBX's pivots, and names them after their owners.
        node->name =
            take_text(im, "%s", strstr(child->mName.data, "$AssimpFbx$") ? "" : child->mName.data);
        node->parent = parent;
        node->local =
            (affine){{dvec_from((vec3){m.a1, m.b1, m.c1}), dvec_from((vec3){m.a2, m.b2, m.c2}),
                      dvec_from((vec3){m.a3, m.b3, m.c3})},
                     dvec_from((vec3){m.a4, m.b4, m.c4})};
        node->signs = affine_signs(node->local);
        node->mesh = mesh_of(im, node, child, NULL);
        add_node(im, node, root);
        if (parent)
            APPEND(im, parent->children, node);
        read_children(im, child, node, root, depth + 1);
    }
}

// The library's root stands for no node of the file. Only some versions put FBX's axes into it.
void library_read_nodes(importer *im, const char *format, source file, import_options options) {
    const struct aiScene *s = read_scene(im, format, file);
    const bool is_fbx = strcmp(format, "fbx") == 0;
    read_children(im, s->mRootNode, NULL, is_fbx ? fbx_root(im, options) : root_transform(options),
                  0);
    mesh_of(im, NULL, s->mRootNode,
            NULL); // the points of an OBJ file without faces, for their note
    if (s->mNumAnimations)
        note(im, NULL, ANIMATIONS_NOTE);
}
