/* Which tiles overlap, and how each pair is shifted. */
#include <stdlib.h>

#include "base/growing.h"
#include "compute/context.h"
#include "job/stitching.h"
#include "source/fusion/fusion.h"

enum { MOST_NEIGHBOURS = 256 };

/* ---- Pairs ---- */

typedef enum { APART, CORNER, FACE } contact;

static bool is_a_plane(const spim_source *source)
{
    return source->info.shape.z == 1;
}

/* In the voxels of the first tile. Planes of no stated thickness lie in one, whatever the focus. */
static spim_bounds bounds_of(const spim_stitching *self, int64_t tile)
{
    const spim_source *source = spim_stitching_source(self, tile, 0);
    const spim_affine first = spim_stitching_map(self, 0), own = spim_stitching_map(self, tile);
    spim_affine map = spim_affine_between(&first, &own);
    if (is_a_plane(source) && source->position == SPIM_POSITION_STATED &&
        source->info.voxel_size_um[2] == 0)
        map.shift.at[2] = 0;
    return spim_bounds_join_mapped(spim_bounds_empty(), &map,
                                   spim_box_bounds(spim_source_box(source)));
}

static contact contact_of(const spim_bounds *a, const spim_bounds *b)
{
    int thin_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (a->high.at[axis] < b->low.at[axis] || b->high.at[axis] < a->low.at[axis]) return APART;
        const double shared =
            fmin(a->high.at[axis], b->high.at[axis]) - fmax(a->low.at[axis], b->low.at[axis]);
        if (shared < 0.5) return APART;
        thin_axes += 2 * shared <
                     fmin(a->high.at[axis] - a->low.at[axis], b->high.at[axis] - b->low.at[axis]);
    }
    return thin_axes < 2 ? FACE : CORNER;
}

/* A corner lies within the overlaps of a tile that has a face with both, and so adds little. */
static bool is_first_choice(const spim_bounds *all, int64_t count, int64_t a, int64_t b)
{
    if (contact_of(&all[a], &all[b]) == FACE) return true;
    for (int64_t other = 0; other < count; other++)
        if (contact_of(&all[other], &all[a]) == FACE && contact_of(&all[other], &all[b]) == FACE)
            return false;
    return true;
}

static spim_status refuse_heap(const spim_stitching *self, spim_error *err)
{
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "%s and the other tiles state no positions, or the same; give their order, "
                     "as in --grid 3x2 --overlap 10%%, or a TileConfiguration.txt",
                     self->tiles->name.text);
}

static spim_status add_links(spim_stitching *self, const spim_bounds *all, spim_error *err)
{
    const bool is_first_call = !self->link_count;
    bool lie_apart = false;
    for (int64_t i = 1; i < self->count; i++)
        lie_apart |= spim_vec_length(spim_vec_sub(all[i].low, all->low)) > 1e-6;
    if (!lie_apart) return refuse_heap(self, err);
    for (int64_t a = 0; a < self->count; a++)
        for (int64_t b = a + 1, neighbours = 0; b < self->count; b++) {
            if (!contact_of(&all[a], &all[b])) continue;
            if (++neighbours > MOST_NEIGHBOURS) return refuse_heap(self, err);
            if (is_first_choice(all, self->count, a, b) != is_first_call) continue;
            SPIM_TRY(SPIM_RESERVE(self->links, self->link_capacity, self->link_count, err));
            self->links[self->link_count++] = (spim_link){a, b};
        }
    return SPIM_OK;
}

spim_status spim_stitching_pair(spim_stitching *self, spim_error *err)
{
    spim_bounds *all = calloc((size_t)self->count, sizeof *all);
    if (!all) return spim_fail_memory(err, "the tiles");
    for (int64_t i = 0; i < self->count; i++) all[i] = bounds_of(self, i);
    const spim_status status = add_links(self, all, err);
    free(all);
    return status;
}

/* ---- Shifts ---- */

typedef struct {
    const spim_stitching *stitching;
    spim_link *links;
    spim_device *device;
} measuring;

/* A tile that is turned or scaled against the other is resampled on that one's grid. */
static spim_status regrid(spim_shift_query *query, const spim_affine *fixed_from_moving,
                          spim_source **out, spim_error *err)
{
    const spim_source *moving = query->moving.source;
    const spim_affine finest_from_level = spim_finest_from_level(moving);
    spim_affine level_from_finest;
    spim_affine_invert(&finest_from_level, &level_from_finest);
    const spim_bounds bounds = spim_bounds_join_mapped(spim_bounds_empty(), fixed_from_moving,
                                                       spim_box_bounds(spim_source_box(moving)));
    spim_part part = {(spim_source *)moving,
                      spim_affine_compose(fixed_from_moving, &level_from_finest)};
    spim_fusion fusion = {&part, 1, {spim_affine_identity()}};
    for (int axis = 0; axis < 3; axis++) {
        query->expected.at[axis] = floor(bounds.low.at[axis] + 0.5);
        fusion.grid.size[axis] =
            (int64_t)fmin(fmax(round(bounds.high.at[axis]) - query->expected.at[axis], 1), 1e15);
    }
    fusion.grid.world_from_voxel.shift = query->expected;
    SPIM_TRY(spim_source_fused(&fusion, &(spim_logger){0}, out, err));
    query->moving.source = *out;
    return SPIM_OK;
}

static spim_status measure_volume(const measuring *self, const spim_link *link, int input,
                                  spim_region volume, spim_shift *out, spim_error *err)
{
    const spim_stitching *all = self->stitching;
    spim_stack stacks[2];
    spim_affine maps[2];
    *out = (spim_shift){SPIM_MATCH_NONE};
    for (int i = 0; i < 2; i++) {
        const int index = (int)(i ? link->to : link->from) * all->scene->input_count + input;
        const spim_source *source = all->inputs.shown.at[index];
        if (volume.time >= source->info.shape.t || volume.channel >= source->info.shape.c)
            return SPIM_OK;
        stacks[i] = (spim_stack){source, volume.time, volume.channel};
        maps[i] =
            spim_placement(all->scene, &all->inputs.shown, index, volume.time, volume.channel);
    }
    if (stacks[0].source == stacks[1].source) return SPIM_OK;
    const spim_affine between = spim_affine_between(&maps[0], &maps[1]),
                      first = spim_stitching_map(all, 0),
                      first_from_own = spim_affine_between(&first, &maps[0]);
    spim_shift_query query = {stacks[0],     stacks[1],
                              between.shift, all->params.max_shift,
                              self->device,  all->ctx->interrupt};
    if (is_a_plane(stacks[0].source) && is_a_plane(stacks[1].source)) query.expected.at[2] = 0;
    spim_source *regridded = NULL;
    if (!spim_affine_only_shifts(&between, spim_box_bounds(spim_source_box(stacks[1].source)).high))
        SPIM_TRY(regrid(&query, &between, &regridded, err));
    const spim_status status = spim_shift_find(&query, out, err);
    spim_source_destroy(regridded);
    out->shift = spim_affine_direction(&first_from_own, out->shift);
    /* The solution knows only the first tile's planes. */
    if (out->grade == SPIM_MATCH_IN_PLANE &&
        fabs(spim_vec_unit(first_from_own.column[2]).at[2]) < 0.99)
        out->grade = SPIM_MATCH_AMBIGUOUS;
    return status;
}

static spim_status measure_at(const measuring *self, spim_link *link, int64_t time, spim_error *err)
{
    const spim_stitching *all = self->stitching;
    spim_shift found[SPIM_ENOUGH_MATCHES + 1] = {link->measured};
    int count = 1;
    const bool *chosen = all->chosen;
    for (int input = 0; input < all->scene->input_count; input++)
        for (int64_t c = 0; c < spim_stitching_source(all, 0, input)->info.shape.c; c++) {
            if (!*chosen++ || count > SPIM_ENOUGH_MATCHES) continue;
            SPIM_TRY(measure_volume(self, link, input, (spim_region){time, c}, &found[count], err));
            count = spim_shifts_keep(found, count);
        }
    link->measured = spim_shifts_agreed(found, count);
    return SPIM_OK;
}

/* An overlap that is empty at first may fill as the specimen grows. */
static spim_status measure_link(void *user, int64_t index, void *scratch, spim_error *err)
{
    (void)scratch;
    const measuring *self = user;
    spim_link *link = &self->links[index];
    const int64_t last = spim_stitching_source(self->stitching, 0, 0)->info.shape.t - 1,
                  chosen = (int64_t)spim_scene_number(self->stitching->scene, SPIM_OPT_TIME, 0);
    link->measured = (spim_shift){SPIM_MATCH_NONE};
    SPIM_TRY(measure_at(self, link, chosen, err));
    for (int64_t half = 2; half && !chosen && link->measured.grade < SPIM_MATCH_IN_PLANE; half--)
        if (last * half / 2) SPIM_TRY(measure_at(self, link, last * half / 2, err));
    return SPIM_OK;
}

spim_status spim_stitching_measure(const spim_stitching *self, spim_link *links, int64_t count,
                                   spim_progress progress, spim_error *err)
{
    if (!count) return SPIM_OK;
    measuring job = {self, links};
    bool computes = false;
    for (int64_t i = 0; i < self->count * self->scene->input_count; i++)
        computes |= self->inputs.shown.at[i]->ops->read_large != NULL;
    const spim_loop loop = {count, 0, measure_link, &job, spim_shift_workers(computes)};
    SPIM_TRY(spim_context_device(self->ctx, &job.device, err));
    const spim_status status = spim_loop_run(&loop, progress, err);
    spim_device_release(job.device);
    return status;
}
