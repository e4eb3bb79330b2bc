/* A mesh is a list of pieces: what one box holds of one surface. Each has all the vertices of its
 * triangles, and knows which of them an earlier piece has too, so it can be written by itself. */
#ifndef SPIM_MESH_MESH_H
#define SPIM_MESH_MESH_H

#include "base/log.h"
#include "os/file.h"
#include "spimray/mesh.h"

typedef struct {
    float at[3];
    uint32_t piece, rank; /* the first piece that has it, and its place among that one's own */
} spim_vertex;

typedef struct {
    spim_surface surface; /* its counts are the piece's, and leave out what is borrowed */
    uint32_t vertex_count;
    uint32_t number;       /* in the order of making */
    float low[3], high[3]; /* of its vertices */
    spim_vertex *vertices; /* owned, and followed by the triangles; NULL if they are spooled */
    uint64_t offset;       /* in the spool */
} spim_piece;

typedef struct {
    spim_surface surface;
    int64_t first_piece, piece_count;
    float low[3], high[3];
    float rgb[3];
} spim_mesh_entry;

/* Starts zeroed, but for the folder. */
struct spim_mesh {
    char *folder; /* owned; for the spool, or NULL */
    spim_file *spool;
    uint64_t held_bytes;
    int64_t vertex_count;
    spim_piece *pieces;
    int64_t piece_count, piece_capacity;

    /* Once it is finished, and the pieces are sorted by surface: */
    uint32_t *first_vertices; /* of each piece, by its number, counted within its surface */
    spim_mesh_entry *entries;
    int64_t entry_count, entry_capacity;
    size_t largest_piece; /* its vertices or its triangles, whichever are more */
};

static inline uint32_t *spim_piece_triangles(const spim_piece *piece)
{
    return (uint32_t *)(piece->vertices + piece->vertex_count);
}

static inline size_t spim_piece_bytes(const spim_piece *piece)
{
    return piece->vertex_count * sizeof(spim_vertex) +
           (size_t)piece->surface.triangles * 3 * sizeof(uint32_t);
}

/* Takes the piece's vertices if it succeeds. */
spim_status spim_mesh_add(spim_mesh *mesh, spim_piece *piece, spim_error *err);
spim_status spim_mesh_finish(spim_mesh *mesh, spim_error *err);

/* Counted within its surface. */
static inline uint32_t spim_vertex_number(const spim_mesh *mesh, const spim_vertex *vertex)
{
    return mesh->first_vertices[vertex->piece] + vertex->rank;
}

/* Calls `take` with each piece of a surface, which has its vertices for that long. */
typedef spim_status (*spim_piece_fn)(void *user, const spim_piece *piece, spim_error *err);
spim_status spim_mesh_visit(const spim_mesh *mesh, const spim_mesh_entry *entry, spim_piece_fn take,
                            void *user, spim_progress progress, spim_error *err);

#endif
