#include "mesh/write.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "math/geometry.h"
#include "os/output.h"
#include "os/path.h"

enum { LONGEST_RECORD = 64 }; /* of a vertex or a triangle, in any format */

typedef struct writing writing;

/* These give one vertex or one triangle, and return where it ends. */
typedef char *(*vertex_fn)(const writing *self, const spim_vertex *vertex, char *to);
typedef char *(*triangle_fn)(const writing *self, const spim_vertex *const corners[3], char *to);

struct writing {
    const spim_mesh *mesh;
    const spim_mesh_entry *entries;
    int64_t count, vertices, triangles;
    spim_output output;
    char *records; /* has room for those of a piece */

    const spim_mesh_entry *entry; /* in hand */
    uint32_t base;                /* the file's number for its first vertex */
    vertex_fn give_vertex;
    triangle_fn give_triangle;
};

static bool has_channels(const spim_mesh *mesh)
{
    return mesh->entries->surface.channel != mesh->entries[mesh->entry_count - 1].surface.channel;
}

spim_phrase spim_surface_name(const spim_mesh *mesh, const spim_surface *surface)
{
    spim_phrase name;
    if (surface->label && has_channels(mesh))
        spim_format(name.text, sizeof name.text, "%" PRId64 "_%" PRId64, surface->channel,
                    surface->label);
    else
        spim_format(name.text, sizeof name.text, "%" PRId64,
                    surface->label ? surface->label : surface->channel);
    return name;
}

static const char *kind_of(const spim_mesh_entry *entry)
{
    return entry->surface.label ? "label" : "channel";
}

static char *put_word(char *to, uint32_t word)
{
    return (char *)memcpy(to, &(uint32_t){htole32(word)}, sizeof word) + sizeof word;
}

static char *put_point(char *to, const float point[3])
{
    uint32_t words[3];
    memcpy(words, point, sizeof words);
    return put_word(put_word(put_word(to, words[0]), words[1]), words[2]);
}

static spim_status put_bytes(writing *self, const char *from, const char *end, spim_error *err)
{
    const size_t bytes = (size_t)(end - from);
    return fwrite(from, 1, bytes, self->output.stream) == bytes
               ? SPIM_OK
               : spim_output_failure(&self->output, err);
}

static spim_status put_text(writing *self, spim_builder *builder, spim_error *err)
{
    char *text = spim_builder_finish(builder);
    const spim_status status =
        text ? spim_output_text(&self->output, text, err) : spim_fail_memory(err, "a mesh");
    free(text);
    return status;
}

static spim_status put_piece(void *user, const spim_piece *piece, spim_error *err)
{
    writing *self = user;
    const spim_vertex *vertices = piece->vertices;
    const uint32_t *corners = spim_piece_triangles(piece);
    char *to = self->records;
    for (uint32_t i = 0; self->give_vertex && i < piece->vertex_count; i++)
        if (vertices[i].piece == piece->number) to = self->give_vertex(self, &vertices[i], to);
    for (int64_t i = 0; self->give_triangle && i < piece->surface.triangles; i++, corners += 3)
        to = self->give_triangle(self,
                                 (const spim_vertex *const[]){&vertices[corners[0]],
                                                              &vertices[corners[1]],
                                                              &vertices[corners[2]]},
                                 to);
    return put_bytes(self, self->records, to, err);
}

/* A pass over the surfaces for their vertices, their triangles, or both. With `numbers_on`, each
 * surface's vertices are counted on from the last one's. */
static spim_status put_surfaces(writing *self, vertex_fn vertex, triangle_fn triangle,
                                bool numbers_on, spim_progress progress, spim_error *err)
{
    self->give_vertex = vertex;
    self->give_triangle = triangle;
    self->base = 0;
    for (int64_t i = 0; i < self->count; i++) {
        self->entry = &self->entries[i];
        if (vertex && triangle) {
            spim_builder heading = {0};
            spim_builder_add(&heading, "o %s_%s\n", kind_of(self->entry),
                             spim_surface_name(self->mesh, &self->entry->surface).text);
            SPIM_TRY(put_text(self, &heading, err));
        }
        SPIM_TRY(spim_mesh_visit(self->mesh, self->entry, put_piece, self,
                                 spim_progress_share(progress, i, self->count), err));
        if (numbers_on) self->base += (uint32_t)self->entry->surface.vertices;
    }
    return SPIM_OK;
}

static char *bare_vertex(const writing *self, const spim_vertex *vertex, char *to)
{
    (void)self;
    return put_point(to, vertex->at);
}

static char *bare_triangle(const writing *self, const spim_vertex *const corners[3], char *to)
{
    for (int i = 0; i < 3; i++)
        to = put_word(to, self->base + spim_vertex_number(self->mesh, corners[i]));
    return to;
}

static spim_status refuse_size(const writing *self, const char *limit, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "cannot write '%s': the mesh has %" PRId64
                     " triangles, and a file may have %s; "
                     "crop it, or make it coarser with -f bin:size=2",
                     self->output.path, self->triangles, limit);
}

/* ---- PLY ---- */

static char *tagged_vertex(const writing *self, const spim_vertex *vertex, char *to)
{
    to = put_point(to, vertex->at);
    for (int part = 0; part < 3; part++)
        *to++ = (char)(uint8_t)(self->entry->rgb[part] * 255 + 0.5F);
    to = put_word(to, (uint32_t)self->entry->surface.label);
    return put_word(to, (uint32_t)self->entry->surface.channel);
}

static char *ply_triangle(const writing *self, const spim_vertex *const corners[3], char *to)
{
    *to = 3;
    return bare_triangle(self, corners, to + 1);
}

static spim_status write_ply(writing *self, spim_progress progress, spim_error *err)
{
    const bool is_tagged = self->count > 1 || self->entries->surface.label;
    spim_builder header = {0};
    spim_builder_add(&header,
                     "ply\nformat binary_little_endian 1.0\ncomment made by spimray\n"
                     "element vertex %" PRId64 "\n"
                     "property float x\nproperty float y\nproperty float z\n%s"
                     "element face %" PRId64 "\nproperty list uchar int vertex_indices\n"
                     "end_header\n",
                     self->vertices,
                     is_tagged ? "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                                 "property uint label\nproperty int channel\n"
                               : "",
                     self->triangles);
    SPIM_TRY(put_text(self, &header, err));
    SPIM_TRY(put_surfaces(self, is_tagged ? tagged_vertex : bare_vertex, NULL, true,
                          spim_progress_share(progress, 0, 2), err));
    return put_surfaces(self, NULL, ply_triangle, true, spim_progress_share(progress, 1, 2), err);
}

/* ---- STL ---- */

static char *stl_triangle(const writing *self, const spim_vertex *const corners[3], char *to)
{
    (void)self;
    spim_vec sides[2];
    for (int i = 0; i < 6; i++)
        sides[i / 3].at[i % 3] = (double)corners[1 + i / 3]->at[i % 3] - corners[0]->at[i % 3];
    spim_vec normal = spim_vec_cross(sides[0], sides[1]);
    normal = spim_vec_scale(normal, 1 / sqrt(spim_vec_dot(normal, normal) + 1e-300));
    to = put_point(to,
                   (const float[]){(float)normal.at[0], (float)normal.at[1], (float)normal.at[2]});
    for (int i = 0; i < 3; i++) to = put_point(to, corners[i]->at);
    return (char *)memset(to, 0, 2) + 2;
}

static spim_status write_stl(writing *self, spim_progress progress, spim_error *err)
{
    char header[84] = "made by spimray";
    if (self->triangles > UINT32_MAX) return refuse_size(self, "2^32 of them", err);
    SPIM_TRY(put_bytes(self, header, put_word(header + 80, (uint32_t)self->triangles), err));
    return put_surfaces(self, NULL, stl_triangle, true, progress, err);
}

/* ---- OBJ ---- */

static char *obj_vertex(const writing *self, const spim_vertex *vertex, char *to)
{
    (void)self;
    return to + spim_format(to, LONGEST_RECORD, "v %.9g %.9g %.9g\n", vertex->at[0], vertex->at[1],
                            vertex->at[2]);
}

static char *obj_triangle(const writing *self, const spim_vertex *const corners[3], char *to)
{
    uint32_t numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = self->base + spim_vertex_number(self->mesh, corners[i]) + 1;
    return to + spim_format(to, LONGEST_RECORD, "f %u %u %u\n", numbers[0], numbers[1], numbers[2]);
}

static spim_status write_obj(writing *self, spim_progress progress, spim_error *err)
{
    SPIM_TRY(spim_output_text(&self->output, "# made by spimray\n", err));
    return put_surfaces(self, obj_vertex, obj_triangle, true, progress, err);
}

/* ---- Binary glTF: a node, a mesh, a material and two accessors for each surface ---- */

enum { TRIPLE_BYTES = 12 };

/* glTF's colours are linear. */
static void describe_material(const spim_mesh_entry *entry, spim_builder *json)
{
    spim_builder_add(json,
                     "{\"pbrMetallicRoughness\":{\"baseColorFactor\":[%.4f,%.4f,%.4f,1],"
                     "\"metallicFactor\":0,\"roughnessFactor\":0.6}}",
                     pow(entry->rgb[0], 2.2), pow(entry->rgb[1], 2.2), pow(entry->rgb[2], 2.2));
}

/* `before` counts the vertices and the triangles of the earlier surfaces. */
static void describe_accessors(const spim_mesh_entry *entry, int64_t before[2], spim_builder *json)
{
    const float *low = entry->low, *high = entry->high;
    spim_builder_add(json,
                     "{\"bufferView\":0,\"byteOffset\":%" PRId64 ",\"count\":%" PRId64
                     ",\"componentType\":5126,\"type\":\"VEC3\","
                     "\"min\":[%.17g,%.17g,%.17g],\"max\":[%.17g,%.17g,%.17g]},"
                     "{\"bufferView\":1,\"byteOffset\":%" PRId64 ",\"count\":%" PRId64
                     ",\"componentType\":5125,\"type\":\"SCALAR\"}",
                     TRIPLE_BYTES * before[0], entry->surface.vertices, low[0], low[1], low[2],
                     high[0], high[1], high[2], TRIPLE_BYTES * before[1],
                     3 * entry->surface.triangles);
    before[0] += entry->surface.vertices;
    before[1] += entry->surface.triangles;
}

static void describe_scene(const writing *self, spim_builder *json)
{
    enum { SCENE, NODES, MESHES, MATERIALS, ACCESSORS, LISTS };
    static const char *const openings[LISTS] = {
        ("{\"asset\":{\"version\":\"2.0\",\"generator\":\"spimray\"},\"scene\":0,"
         "\"scenes\":[{\"nodes\":["),
        "]}],\"nodes\":[", "],\"meshes\":[", "],\"materials\":[", "],\"accessors\":["};
    int64_t before[2] = {0};
    for (int list = 0; list < LISTS; list++)
        for (int64_t i = 0; i < self->count; i++) {
            const spim_mesh_entry *entry = &self->entries[i];
            spim_builder_add(json, "%s", i ? "," : openings[list]);
            if (list == NODES || list == MESHES)
                spim_builder_add(json, "{\"name\":\"%s_%s\",", kind_of(entry),
                                 spim_surface_name(self->mesh, &entry->surface).text);
            if (list == SCENE) spim_builder_add(json, "%" PRId64, i);
            if (list == NODES) spim_builder_add(json, "\"mesh\":%" PRId64 "}", i);
            if (list == MESHES)
                spim_builder_add(json,
                                 "\"primitives\":[{\"attributes\":{\"POSITION\":%" PRId64
                                 "},\"indices\":%" PRId64 ",\"material\":%" PRId64 "}]}",
                                 2 * i, 2 * i + 1, i);
            if (list == MATERIALS) describe_material(entry, json);
            if (list == ACCESSORS) describe_accessors(entry, before, json);
        }
    const int64_t first = TRIPLE_BYTES * self->vertices, second = TRIPLE_BYTES * self->triangles;
    spim_builder_add(json,
                     "],\"bufferViews\":[{\"buffer\":0,\"byteLength\":%" PRId64
                     ",\"byteStride\":12,\"target\":34962},{\"buffer\":0,\"byteOffset\":%" PRId64
                     ",\"byteLength\":%" PRId64 ",\"target\":34963}],"
                     "\"buffers\":[{\"byteLength\":%" PRId64 "}]}",
                     first, first, second, first + second);
    spim_builder_add(json, "%*s", (int)(-json->length % 4), "");
}

static spim_status write_glb(writing *self, spim_progress progress, spim_error *err)
{
    spim_builder json = {0};
    describe_scene(self, &json);
    const uint64_t data = TRIPLE_BYTES * (uint64_t)(self->vertices + self->triangles),
                   whole = 28 + json.length + data;
    char header[20] = "glTF\2\0\0\0        JSON", chunk[8] = "    BIN";
    put_word(put_word(header + 8, (uint32_t)whole), (uint32_t)json.length);
    put_word(chunk, (uint32_t)data);
    spim_status status = whole > UINT32_MAX ? refuse_size(self, "4 GiB as .glb", err)
                                            : put_bytes(self, header, header + sizeof header, err);
    if (!status) status = put_text(self, &json, err);
    free(json.text);
    SPIM_TRY(status);
    SPIM_TRY(put_bytes(self, chunk, chunk + sizeof chunk, err));
    SPIM_TRY(
        put_surfaces(self, bare_vertex, NULL, false, spim_progress_share(progress, 0, 2), err));
    return put_surfaces(self, NULL, bare_triangle, false, spim_progress_share(progress, 1, 2), err);
}

/* ---- Any format ---- */

static const struct {
    const char *ending;
    spim_status (*write)(writing *self, spim_progress progress, spim_error *err);
} formats[] = {{".ply", write_ply}, {".stl", write_stl}, {".obj", write_obj}, {".glb", write_glb}};

/* Past the last, if there is none. */
static int format_of(const char *path)
{
    int i = 0;
    while (i < SPIM_COUNT(formats) && !spim_path_ends_with(path, formats[i].ending)) i++;
    return i;
}

spim_status spim_mesh_check_ending(const char *path, spim_error *err)
{
    if (format_of(path) < SPIM_COUNT(formats)) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "cannot write '%s': name a mesh .ply, .stl, .obj or .glb", path);
}

spim_status spim_mesh_write(const spim_mesh *mesh, int64_t first, int64_t count, const char *path,
                            spim_progress progress, spim_error *err)
{
    const int format = format_of(path);
    if (format == SPIM_COUNT(formats)) return spim_mesh_check_ending(path, err);
    writing self = {mesh, mesh->entries + first, count,
                    .records = malloc(2 * mesh->largest_piece * LONGEST_RECORD)};
    if (!self.records) return spim_fail_memory(err, "a mesh");
    for (int64_t i = 0; i < count; i++) {
        self.vertices += self.entries[i].surface.vertices;
        self.triangles += self.entries[i].surface.triangles;
    }
    spim_status status = spim_output_open(&self.output, path, err);
    if (!status) status = formats[format].write(&self, progress, err);
    free(self.records);
    return spim_output_conclude(&self.output, status, err);
}
