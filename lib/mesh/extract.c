/* A batch of voxels is read, and all cores march its boxes until their pieces fill the room for
 * them. One thread then sews those on in order, so the mesh does not depend on the number of cores.
 */
#include "mesh/extract.h"

#include <stdlib.h>

#include "base/growing.h"
#include "mesh/march.h"

#include "os/thread.h"
#include "source/boxes.h"
#include "source/stream.h"

enum { MOST_AT_ONCE = 1024 };
#define ROOM (16 * SPIM_MIB)

static const int64_t box_sides[3] = {SPIM_MARCH_WIDTH, SPIM_MARCH_SIDE, SPIM_MARCH_SIDE};

/* The vertices in a box's far wall, which the next box has in its near one. */
typedef struct {
    spim_vertex *at;
    int64_t count, capacity;
} seam;

typedef struct {
    spim_mesh *mesh;
    spim_marcher marcher;
    spim_tiling all;  /* the boxes of cubes */
    seam *seams[3];   /* for each axis, one for each line of boxes along it */
    spim_tiling some; /* the boxes of the batch */
    int64_t first;    /* among those, of the ones in hand */
    spim_pieces found[MOST_AT_ONCE];
    bool is_marched[MOST_AT_ONCE];
    _Atomic uint64_t found_bytes;
} extraction;

static int64_t line_count(const extraction *self, int axis)
{
    return self->all.count / self->all.counts[axis];
}

static seam *seam_of(const extraction *self, spim_box cubes, int axis)
{
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    return &self->seams[axis][cubes.start[u] / box_sides[u] * self->all.counts[v] +
                              cubes.start[v] / box_sides[v]];
}

/* `taken` counts what is used of the near seams. SPIM_ERR_IO, with no message, if they run out. */
static spim_status sew_piece(spim_piece *piece, const seam near[3], int64_t taken[3],
                             seam *const far[3], spim_error *err)
{
    for (spim_vertex *each = piece->vertices; each < piece->vertices + piece->vertex_count;
         each++) {
        const uint32_t walls = each->piece;
        const spim_vertex *earlier = NULL;
        for (int axis = 0; axis < 3 && walls; axis++) {
            if (!(walls & spim_wall_bit(axis, false))) continue;
            if (taken[axis] == near[axis].count) return SPIM_ERR_IO;
            earlier = &near[axis].at[taken[axis]++];
        }
        each->piece = earlier ? earlier->piece : piece->number;
        each->rank = earlier ? earlier->rank : (uint32_t)piece->surface.vertices++;
        for (int axis = 0; axis < 3 && walls; axis++) {
            if (!(walls & spim_wall_bit(axis, true))) continue;
            SPIM_TRY(SPIM_RESERVE(far[axis]->at, far[axis]->capacity, far[axis]->count, err));
            far[axis]->at[far[axis]->count++] = *each;
        }
    }
    return SPIM_OK;
}

static spim_status sew_box(extraction *self, spim_box cubes, spim_pieces *pieces, spim_error *err)
{
    seam near[3], *far[3];
    int64_t taken[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        far[axis] = seam_of(self, cubes, axis);
        near[axis] = *far[axis];
        *far[axis] = (seam){0};
    }
    bool fits = true;
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < pieces->count && fits && !status; i++) {
        pieces->at[i].number = (uint32_t)self->mesh->piece_count;
        status = sew_piece(&pieces->at[i], near, taken, far, err);
        fits = status != SPIM_ERR_IO;
        if (!status) status = spim_mesh_add(self->mesh, &pieces->at[i], err);
    }
    for (int axis = 0; axis < 3; axis++) {
        fits &= status || taken[axis] == near[axis].count;
        free(near[axis].at);
    }
    if (fits) return status;
    return spim_fail(err, SPIM_ERR_IO, "'%s' changed while it was read",
                     self->marcher.solid->source->name);
}

static spim_status march_box(void *user, int64_t index, void *scratch, spim_error *err)
{
    extraction *self = user;
    spim_pieces *pieces = &self->found[index];
    self->is_marched[index] = !index || self->found_bytes < ROOM;
    if (!self->is_marched[index]) return SPIM_OK;
    SPIM_TRY(spim_march(&self->marcher, spim_tiling_at(&self->some, self->first + index), scratch,
                        pieces, err));
    for (int64_t i = 0; i < pieces->count; i++)
        self->found_bytes += spim_piece_bytes(&pieces->at[i]);
    return SPIM_OK;
}

/* Moves `first` past those that are done. */
static spim_status take_boxes(extraction *self, spim_progress progress, spim_error *err)
{
    const int64_t first = self->first, count = spim_min(MOST_AT_ONCE, self->some.count - first);
    self->found_bytes = 0;
    progress = spim_progress_share(progress, first, self->some.count);
    spim_status status = spim_loop_run(
        &(spim_loop){count, spim_march_scratch_bytes, march_box, self}, progress, err);
    for (int64_t i = 0; i < count; i++) {
        spim_pieces *pieces = &self->found[i];
        if (!status && self->is_marched[i] && self->first == first + i)
            status = sew_box(self, spim_tiling_at(&self->some, self->first++), pieces, err);
        while (pieces->count) free(pieces->at[--pieces->count].vertices);
    }
    return status;
}

static spim_status take_batch(extraction *self, spim_box cubes, void *memory,
                              spim_progress progress, spim_error *err)
{
    spim_marcher *marcher = &self->marcher;
    const spim_source *source = marcher->solid->source;
    spim_region region = marcher->solid->region;
    region.box = marcher->loaded = spim_march_voxels(marcher->solid, cubes);
    marcher->voxels = spim_block_dense(memory, region.box, spim_dtype_size(source->info.dtype));
    SPIM_TRY(spim_source_fill(source, region, marcher->voxels, spim_progress_share(progress, 0, 2),
                              err));

    self->some = spim_tiling_of(cubes, box_sides);
    for (self->first = 0; self->first < self->some.count;)
        SPIM_TRY(take_boxes(self, spim_progress_share(progress, 1, 2), err));
    return SPIM_OK;
}

/* A thousandth of a voxel, unless floats are coarser than that at the solid's place. */
static double gap_for(const spim_solid *solid)
{
    const spim_bounds bounds = spim_bounds_join_mapped(
        spim_bounds_empty(), &solid->world_from_voxel, spim_box_bounds(solid->region.box));
    const spim_vec sides = spim_affine_sides(&solid->world_from_voxel);
    double gap = 1.0 / 1024;
    for (int axis = 0; axis < 3; axis++)
        gap = fmax(gap, 0x1p-21 * fmax(fabs(bounds.low.at[axis]), fabs(bounds.high.at[axis])) /
                            sides.at[axis]);
    return fmin(gap, 0.2);
}

static spim_status prepare(extraction *self, const spim_solid *solid, spim_error *err)
{
    spim_marcher *marcher = &self->marcher;
    const spim_vec *columns = solid->world_from_voxel.column;
    marcher->solid = solid;
    marcher->gap = gap_for(solid);
    marcher->is_mirrored = spim_vec_dot(columns[0], spim_vec_cross(columns[1], columns[2])) < 0;
    spim_cube_cases_derive(marcher->cases);
    for (int i = 0; i < solid->cut_count; i++) {
        const spim_half_space kept =
            spim_half_space_before(&solid->world_from_voxel, solid->cuts[i]);
        const spim_pad rest = {
            SPIM_EVERY, SPIM_EVERY, 1, {{spim_vec_scale(kept.normal, -1), -kept.offset}}};
        SPIM_TRY(spim_padding_add(&marcher->hidden, rest, err));
    }

    spim_box cubes = {0};
    for (int axis = 0; axis < 3; axis++)
        cubes.stop[axis] =
            spim_box_side(solid->region.box, axis) + 2 * (int64_t)SPIM_MARCH_MARGIN - 1;
    self->all = spim_tiling_of(cubes, box_sides);
    for (int axis = 0; axis < 3; axis++)
        if (!(self->seams[axis] = calloc((size_t)line_count(self, axis), sizeof(seam))))
            return spim_fail_memory(err, "a mesh");
    return SPIM_OK;
}

static spim_status take_batches(extraction *self, spim_progress progress, spim_error *err)
{
    const spim_source *source = self->marcher.solid->source;
    const spim_tiling batches = spim_stream_batches(source, self->all.box, box_sides);
    int64_t sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_min(batches.tile[axis], self->all.box.stop[axis]) + 1;
    void *memory = malloc(spim_size_product(sides) * spim_dtype_size(source->info.dtype));
    spim_status status = memory ? SPIM_OK : spim_fail_memory(err, "a batch of voxels");
    for (int64_t i = 0; i < batches.count && !status; i++)
        status = take_batch(self, spim_tiling_at(&batches, i), memory,
                            spim_progress_share(progress, i, batches.count), err);
    free(memory);
    return status;
}

spim_status spim_mesh_extract(spim_mesh *mesh, const spim_solid *solid, spim_progress progress,
                              spim_error *err)
{
    if (spim_box_is_empty(solid->region.box)) return SPIM_OK;
    extraction *self = calloc(1, sizeof *self);
    if (!self) return spim_fail_memory(err, "a mesh");
    self->mesh = mesh;
    spim_status status = prepare(self, solid, err);
    if (!status) status = take_batches(self, progress, err);
    for (int axis = 0; axis < 3 && self->seams[axis]; axis++) {
        for (int64_t i = 0; i < line_count(self, axis); i++) free(self->seams[axis][i].at);
        free(self->seams[axis]);
    }
    for (int i = 0; i < MOST_AT_ONCE; i++) free(self->found[i].at);
    free(self->marcher.hidden.pads);
    free(self);
    return status;
}
