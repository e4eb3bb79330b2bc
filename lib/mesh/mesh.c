#include "mesh/mesh.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/growing.h"
#include "os/spool.h"

#define MOST_HELD (64 * SPIM_MIB)

spim_status spim_mesh_add(spim_mesh *mesh, spim_piece *piece, spim_error *err)
{
    const size_t bytes = spim_piece_bytes(piece);
    mesh->vertex_count += piece->surface.vertices;
    if (spim_max(mesh->vertex_count, mesh->piece_count) > INT32_MAX)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the mesh has more than %d vertices; crop it, or make it coarser with "
                         "-f bin:size=2",
                         INT32_MAX);
    SPIM_TRY(SPIM_RESERVE(mesh->pieces, mesh->piece_capacity, mesh->piece_count, err));
    if (mesh->held_bytes + bytes <= MOST_HELD) {
        mesh->held_bytes += bytes;
    } else {
        if (!mesh->spool) SPIM_TRY(spim_spool_create(mesh->folder, &mesh->spool, err));
        piece->offset = mesh->spool->size;
        SPIM_TRY(spim_spool_append(mesh->spool, piece->vertices, bytes, err));
        free(piece->vertices);
        piece->vertices = NULL;
    }
    mesh->pieces[mesh->piece_count++] = *piece;
    piece->vertices = NULL;
    return SPIM_OK;
}

static int64_t surface_order(const spim_surface *a, const spim_surface *b)
{
    return a->channel != b->channel ? a->channel - b->channel : a->label - b->label;
}

static int by_surface(const void *one, const void *other)
{
    const spim_piece *a = one, *b = other;
    const int64_t order = surface_order(&a->surface, &b->surface);
    return (order ? order > 0 : a->number > b->number) ? 1 : -1;
}

static spim_status enter(spim_mesh *mesh, const spim_piece *piece, spim_error *err)
{
    if (!mesh->entry_count ||
        surface_order(&mesh->entries[mesh->entry_count - 1].surface, &piece->surface)) {
        SPIM_TRY(SPIM_RESERVE(mesh->entries, mesh->entry_capacity, mesh->entry_count, err));
        mesh->entries[mesh->entry_count++] =
            (spim_mesh_entry){{piece->surface.channel, piece->surface.label, piece->surface.iso},
                              piece - mesh->pieces,
                              .low = {NAN, NAN, NAN},
                              .high = {NAN, NAN, NAN}};
    }
    spim_mesh_entry *entry = &mesh->entries[mesh->entry_count - 1];
    mesh->first_vertices[piece->number] = (uint32_t)entry->surface.vertices;
    entry->piece_count++;
    entry->surface.vertices += piece->surface.vertices;
    entry->surface.triangles += piece->surface.triangles;
    for (int axis = 0; axis < 3; axis++) {
        entry->low[axis] = fminf(entry->low[axis], piece->low[axis]);
        entry->high[axis] = fmaxf(entry->high[axis], piece->high[axis]);
    }
    mesh->largest_piece = (size_t)spim_max((int64_t)mesh->largest_piece,
                                           spim_max(piece->vertex_count, piece->surface.triangles));
    return SPIM_OK;
}

spim_status spim_mesh_finish(spim_mesh *mesh, spim_error *err)
{
    if (!mesh->piece_count) return SPIM_OK;
    mesh->first_vertices = malloc((size_t)mesh->piece_count * sizeof *mesh->first_vertices);
    if (!mesh->first_vertices) return spim_fail_memory(err, "a mesh");
    qsort(mesh->pieces, (size_t)mesh->piece_count, sizeof *mesh->pieces, by_surface);
    for (int64_t i = 0; i < mesh->piece_count; i++) SPIM_TRY(enter(mesh, &mesh->pieces[i], err));
    return SPIM_OK;
}

void spim_mesh_destroy(spim_mesh *mesh)
{
    if (!mesh) return;
    for (int64_t i = 0; i < mesh->piece_count; i++) free(mesh->pieces[i].vertices);
    free(mesh->pieces);
    free(mesh->first_vertices);
    free(mesh->entries);
    spim_file_close(mesh->spool);
    free(mesh->folder);
    free(mesh);
}

const spim_surface *spim_mesh_at(const spim_mesh *mesh, int64_t index)
{
    return mesh && index >= 0 && index < mesh->entry_count ? &mesh->entries[index].surface : NULL;
}

spim_status spim_mesh_visit(const spim_mesh *mesh, const spim_mesh_entry *entry, spim_piece_fn take,
                            void *user, spim_progress progress, spim_error *err)
{
    for (int64_t i = 0; i < entry->piece_count; i++) {
        spim_piece piece = mesh->pieces[entry->first_piece + i];
        spim_bytes spooled = {0};
        SPIM_TRY(spim_progress_report(progress, (double)i / (double)entry->piece_count, err));
        if (!piece.vertices) {
            SPIM_TRY(spim_file_load_part(mesh->spool, piece.offset, spim_piece_bytes(&piece),
                                         &spooled, err));
            piece.vertices = (spim_vertex *)spooled.data;
        }
        const spim_status status = take(user, &piece, err);
        free(spooled.data);
        SPIM_TRY(status);
    }
    return SPIM_OK;
}

typedef struct {
    const spim_mesh *mesh;
    float *vertices;
    uint32_t *triangles; /* the next */
} copying;

static spim_status copy_piece(void *user, const spim_piece *piece, spim_error *err)
{
    (void)err;
    copying *self = user;
    const uint32_t *corners = spim_piece_triangles(piece);
    for (const spim_vertex *each = piece->vertices; each < piece->vertices + piece->vertex_count;
         each++)
        memcpy(self->vertices + 3 * (size_t)spim_vertex_number(self->mesh, each), each->at,
               sizeof each->at);
    for (int64_t i = 0; i < 3 * piece->surface.triangles; i++)
        *self->triangles++ = spim_vertex_number(self->mesh, &piece->vertices[corners[i]]);
    return SPIM_OK;
}

spim_status spim_mesh_read(const spim_mesh *mesh, int64_t index, float *vertices,
                           uint32_t *triangles, spim_error *err)
{
    SPIM_REQUIRE(mesh, err);
    SPIM_REQUIRE(vertices, err);
    SPIM_REQUIRE(triangles, err);
    if (!spim_mesh_at(mesh, index))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the mesh has no surface %" PRId64 "; choose from 0 to %" PRId64, index,
                         mesh->entry_count - 1);
    copying self = {mesh};
    self.vertices = vertices;
    self.triangles = triangles;
    return spim_mesh_visit(mesh, &mesh->entries[index], copy_piece, &self, (spim_progress){0}, err);
}
