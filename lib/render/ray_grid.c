#include "render/ray_grid.h"

#include "scene/sight.h"

enum { MOST_RAYS_PER_PIXEL = 1 << 24 };

/* With rays up to this many voxels apart, a lone voxel shows with a sixteenth of its height. */
#define SAFE_SPACING 1.3

static bool runs_along_an_axis(spim_vec v)
{
    double largest = fmax(fmax(fabs(v.at[0]), fabs(v.at[1])), fabs(v.at[2]));
    return largest >= (1 - 1e-12) * spim_vec_length(v);
}

/* Whether a face ends so close inside the picture's border that no pixel lies beyond it. In a view
 * along an axis, that can happen only to a face that is seen edge on. */
static bool ends_at_border(const spim_voxel_space *space, spim_box face, bool aligned)
{
    spim_bounds outline;
    if (!spim_box_outline(space->camera, space->shown, face, &outline)) return false;
    for (int side = 0; side < 2; side++) {
        double low = outline.low.at[side], high = outline.high.at[side];
        const double gaps[2] = {low, (side ? space->camera->height : space->camera->width) - high};
        for (int i = 0; i < 2 && !(aligned && high - low > 1e-6); i++)
            if (gaps[i] > -1e-3 && gaps[i] < (aligned ? 0.499 : 1.5)) return true;
    }
    return false;
}

/* The thinnest part of a block, from 0 to 1, that a face at the picture's border leaves. */
static double thinnest_at_border(const spim_voxel_space *space, bool aligned)
{
    spim_box crop = space->shown->region.box;
    double thinnest = 1;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        int64_t factor = space->volume->spec.factors[axis],
                wall = i % 2 ? crop.stop[axis] : crop.start[axis];
        int64_t left = i % 2 ? (wall - 1) % factor + 1 : factor - wall % factor;
        spim_box face = crop;
        face.start[axis] = face.stop[axis] = wall;
        if (left < factor && ends_at_border(space, face, aligned))
            thinnest =
                fmin(thinnest, (double)spim_min(left, spim_box_side(crop, axis)) / (double)factor);
    }
    return thinnest;
}

/* Rays a voxel apart are sure to come within reach of every voxel, but not to pass through it.
 * They must when there is no interpolation, or when the box itself is one voxel thin: both ways,
 * or one way in perspective. A thin block at a face is widened to meet a ray (rays.c), but at the
 * picture's border there is no ray beyond it to meet. */
static double allowed_spacing(const spim_voxel_space *space)
{
    spim_box blocks = spim_blocks_covering(space->shown->region.box, space->volume->spec.factors);
    int thin_sides = 0;
    for (int axis = 0; axis < 3; axis++) thin_sides += spim_box_side(blocks, axis) == 1;
    bool aligned = !space->camera->perspective && !space->shown->is_skewed &&
                   runs_along_an_axis(spim_pixel_gap(space, 0, 0)) &&
                   runs_along_an_axis(spim_pixel_gap(space, 1, 0));
    bool must_pass_through = space->shown->nearest || thin_sides > !space->camera->perspective;

    double spacing = aligned ? 1 : 0.49, thinnest = thinnest_at_border(space, aligned);
    if (must_pass_through) return spacing * thinnest;
    return thinnest < 0.5 ? fmin(spacing, 0.5) : 1;
}

static spim_status count_rays(const spim_voxel_space *space, spim_logger *logger,
                              spim_ray_grid *grid, spim_error *err)
{
    grid->per_pixel[0] = grid->per_pixel[1] = 1;
    if (!spim_mode_is_extreme(space->shown->mode) || space->draft) return SPIM_OK;
    double allowed = allowed_spacing(space);

    for (int side = 0; side < 2; side++) {
        double at_centre = spim_vec_length(spim_pixel_gap(space, side, 0)) / allowed;
        double at_back = spim_vec_length(spim_pixel_gap(space, side, space->back_depth)) / allowed;
        /* In perspective, rays spread towards the back. Up to twice as many make up for it. */
        double count =
            fmax(ceil(fmax(at_centre, fmin(at_back / SAFE_SPACING, 2 * at_centre)) - 1e-4), 1);
        if (!(count <= MOST_RAYS_PER_PIXEL))
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "a pixel would span more than %d voxels of '%s'; lower --pixel-size or "
                "raise --zoom",
                MOST_RAYS_PER_PIXEL, space->shown->source->name);
        grid->per_pixel[side] = (int64_t)count;
        if (at_back > (SAFE_SPACING + 1e-3) * count)
            spim_log(
                logger, SPIM_LOG_WARNING,
                "in this perspective, rays are too far apart at the back to be sure of meeting "
                "single voxels there; a larger --size or a narrower view helps");
    }
    return SPIM_OK;
}

static void find_ranges(const spim_voxel_space *space, spim_ray_grid *grid)
{
    const spim_camera *camera = space->camera;
    spim_bounds outline;
    bool all_in_front = spim_box_outline(camera, space->shown, space->shown->region.box, &outline);
    const double *low = outline.low.at, *high = outline.high.at;
    double middle[2];
    bool has_middle = spim_camera_project(
        camera, spim_affine_point(&space->world_from_voxel, (spim_vec){{0}}), middle);
    for (int side = 0; side < 2; side++) {
        double each = (double)grid->per_pixel[side],
               all = each * (side ? camera->height : camera->width);
        const double margin = 4; /* rays; for rounding, and for widened faces */
        grid->start[side] =
            all_in_front ? (int64_t)fmin(fmax(low[side] * each - margin, 0), all) : 0;
        grid->stop[side] =
            (int64_t)(all_in_front ? fmin(fmax(high[side] * each + margin, 0), all) : all);
        grid->reference[side] =
            (int64_t)(has_middle ? fmin(fmax(middle[side] * each, 0), all) : all / 2);
    }
}

spim_status spim_ray_grid_build(const spim_voxel_space *space, spim_logger *logger,
                                spim_ray_grid *grid, spim_error *err)
{
    SPIM_TRY(count_rays(space, logger, grid, err));
    find_ranges(space, grid);
    return SPIM_OK;
}
