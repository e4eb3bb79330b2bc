/* Marching cubes within one box.
 *
 * Along an axis of n voxels there are n + 4 samples: one on the face, which is outside; one just
 * within it, which holds the outermost voxel's value; the voxels' centres; and the same two again.
 * So a surface runs straight out to a face, and is capped in it. A cube lies between two samples.
 */
#ifndef SPIM_MESH_MARCH_H
#define SPIM_MESH_MARCH_H

#include "mesh/cubes.h"
#include "mesh/extract.h"

/* In cubes. A row of samples is one word of bits. */
enum { SPIM_MARCH_WIDTH = 63, SPIM_MARCH_SIDE = 31, SPIM_MARCH_MARGIN = 2 };

typedef struct {
    const spim_solid *solid;
    spim_padding hidden; /* by the solid's cuts */
    double gap; /* in voxels; no two vertices are nearer, so that none is merged on import */
    bool is_mirrored;
    spim_cube_case cases[SPIM_CUBE_CASES];
    spim_box loaded; /* the voxels that are at hand */
    spim_block voxels;
} spim_marcher;

/* The caller frees the list, and the vertices in it. */
typedef struct {
    spim_piece *at;
    int64_t count, capacity;
} spim_pieces;

/* Which walls of its box a vertex lies in. */
static inline uint32_t spim_wall_bit(int axis, bool is_high)
{
    return 1U << (2 * axis + is_high);
}

/* The voxels that a box of cubes reads. */
spim_box spim_march_voxels(const spim_solid *solid, spim_box cubes);

/* Gives a piece for each surface in the box, by rising label. A vertex has its wall bits in
 * `piece`. Two boxes list the vertices in their common wall in the same order. */
spim_status spim_march(const spim_marcher *marcher, spim_box cubes, void *scratch,
                       spim_pieces *pieces, spim_error *err);
extern const size_t spim_march_scratch_bytes;

#endif
