#include "render/rays.h"

#include <string.h>

/* Voxel space starts at a multiple of this near the resident box, so that floats stay precise in
 * a crop of a huge volume, while small crops share the whole volume's coordinates exactly. */
enum { ORIGIN_STEP = 4096, MOST_RAYS_PER_PIXEL = 1 << 24 };

/* Up to this distance between rays, in voxels, a lone voxel shows with a sixteenth of its height.
 */
#define SAFE_SPACING 1.3

typedef struct {
    spim_view_of_volume view;
    spim_affine voxel_from_world, world_from_voxel;
    int64_t origin[3]; /* the block at 0 */
    spim_bounds world_box;
} voxel_space;

static voxel_space space_of(spim_view_of_volume view)
{
    voxel_space space = {.view = view};
    spim_affine source_from_voxel = {0};
    for (int axis = 0; axis < 3; axis++) {
        double factor = (double)view.volume->spec.factors[axis];
        space.origin[axis] = view.volume->blocks.start[axis] / ORIGIN_STEP * ORIGIN_STEP;
        source_from_voxel.column[axis].at[axis] = factor;
        source_from_voxel.shift.at[axis] = factor * ((double)space.origin[axis] + 0.5);
    }
    space.world_from_voxel = spim_affine_compose(&view.shown->world_from_voxel, &source_from_voxel);
    spim_affine_invert(&space.world_from_voxel, &space.voxel_from_world);
    space.world_box = spim_bounds_join_mapped(spim_bounds_empty(), &view.shown->world_from_voxel,
                                              spim_box_bounds(view.shown->region.box));
    return space;
}

static spim_vec in_voxels(const voxel_space *space, spim_vec direction)
{
    return spim_affine_direction(&space->voxel_from_world, direction);
}

/* From a pixel's ray to its neighbour's at some depth, at right angles to the line of sight. */
static spim_vec pixel_gap(const voxel_space *space, int side, double depth)
{
    spim_field plane = spim_camera_plane(space->view.camera, depth);
    return spim_vec_across(in_voxels(space, side ? plane.per_v : plane.per_u),
                           spim_vec_unit(in_voxels(space, space->view.camera->forward)));
}

static bool runs_along_an_axis(spim_vec v)
{
    double largest = fmax(fmax(fabs(v.at[0]), fabs(v.at[1])), fabs(v.at[2]));
    return largest >= (1 - 1e-12) * spim_vec_length(v);
}

/* The outline of some voxels in the picture, as u and v; false if not all are before the eye. */
static bool find_outline(spim_view_of_volume view, spim_box box, spim_bounds *outline)
{
    *outline = spim_bounds_empty();
    for (int corner = 0; corner < 8; corner++) {
        spim_vec place = {{0}}, voxel = spim_bounds_corner(spim_box_bounds(box), corner);
        if (!spim_camera_project(view.camera, spim_affine_point(&view.shown->world_from_voxel, voxel), place.at))
            return false;
        *outline = spim_bounds_join(*outline, place);
    }
    return true;
}

/* Whether a face ends so close inside the picture's border that no pixel lies beyond it. In a view
 * along an axis, that can happen only to a face that is seen edge on. */
static bool ends_at_border(spim_view_of_volume view, spim_box face, bool aligned)
{
    spim_bounds outline;
    if (!find_outline(view, face, &outline)) return false;
    for (int side = 0; side < 2; side++) {
        double low = outline.low.at[side], high = outline.high.at[side];
        const double gaps[2] = {low, (side ? view.camera->height : view.camera->width) - high};
        for (int i = 0; i < 2 && !(aligned && high - low > 1e-6); i++)
            if (gaps[i] > -1e-3 && gaps[i] < (aligned ? 0.499 : 1.5)) return true;
    }
    return false;
}

/* The thinnest part of a block, from 0 to 1, that a face at the picture's border leaves. */
static double thinnest_at_border(spim_view_of_volume view, bool aligned)
{
    spim_box crop = view.shown->region.box;
    double thinnest = 1;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        int64_t factor = view.volume->spec.factors[axis], wall = i % 2 ? crop.stop[axis] : crop.start[axis];
        int64_t left = i % 2 ? (wall - 1) % factor + 1 : factor - wall % factor;
        spim_box face = crop;
        face.start[axis] = face.stop[axis] = wall;
        if (left < factor && ends_at_border(view, face, aligned))
            thinnest = fmin(thinnest, (double)spim_min(left, spim_box_side(crop, axis)) / (double)factor);
    }
    return thinnest;
}

/* Rays a voxel apart are sure to come within reach of every voxel, but not to pass through it.
 * They must when there is no interpolation, or when the box itself is one voxel thin: both ways,
 * or one way in perspective.
 * A thin block at a face is widened to meet a ray, which is no help at the picture's border. */
static double allowed_spacing(const voxel_space *space)
{
    spim_box blocks =
        spim_blocks_covering(space->view.shown->region.box, space->view.volume->spec.factors);
    int thin_sides = 0;
    for (int axis = 0; axis < 3; axis++) thin_sides += spim_box_side(blocks, axis) == 1;
    bool aligned = !space->view.camera->perspective && runs_along_an_axis(pixel_gap(space, 0, 0)) &&
                   runs_along_an_axis(pixel_gap(space, 1, 0));
    bool must_pass_through = space->view.nearest || thin_sides > !space->view.camera->perspective;

    double spacing = aligned ? 1 : 0.49, thinnest = thinnest_at_border(space->view, aligned);
    if (thinnest < 1)
        return must_pass_through ? spacing * thinnest : fmin(spacing, thinnest < 0.5 ? 0.5 : 1);
    return must_pass_through ? spacing : 1;
}

static spim_status count_rays(const voxel_space *space, spim_logger *logger, spim_rays *rays,
                              spim_error *err)
{
    const spim_camera *camera = space->view.camera;
    rays->per_pixel[0] = rays->per_pixel[1] = 1;
    if (!spim_mode_is_extreme(space->view.shown->mode)) return SPIM_OK;
    double depths[2], allowed = allowed_spacing(space);
    spim_camera_depth_range(camera, space->world_box, depths);

    for (int side = 0; side < 2; side++) {
        double at_centre = spim_vec_length(pixel_gap(space, side, 0)) / allowed;
        double at_back =
            spim_vec_length(pixel_gap(space, side, depths[camera->facing > 0])) / allowed;
        /* In perspective, rays spread towards the back. Up to twice as many make up for it. */
        double count =
            fmax(ceil(fmax(at_centre, fmin(at_back / SAFE_SPACING, 2 * at_centre)) - 1e-4), 1);
        if (!(count <= MOST_RAYS_PER_PIXEL))
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "a pixel would span more than %d voxels of '%s'; lower --pixel-size or "
                "raise --zoom",
                MOST_RAYS_PER_PIXEL, space->view.shown->source->name);
        rays->per_pixel[side] = (int64_t)count;
        if (at_back > (SAFE_SPACING + 1e-3) * count)
            spim_log(
                logger, SPIM_LOG_NOTE,
                "in this perspective, rays are too far apart at the back to be sure of meeting "
                "single voxels there; a larger --size or a narrower view helps");
    }
    return SPIM_OK;
}

static void find_ranges(const voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->view.camera;
    spim_bounds outline;
    bool all_in_front = find_outline(space->view, space->view.shown->region.box, &outline);
    const double *low = outline.low.at, *high = outline.high.at;
    double middle[2];
    bool has_middle = spim_camera_project(
        camera, spim_affine_point(&space->world_from_voxel, (spim_vec){{0}}), middle);
    for (int side = 0; side < 2; side++) {
        double each = (double)rays->per_pixel[side],
               all = each * (side ? camera->height : camera->width);
        const double margin = 4; /* rays; for rounding, and for widened faces */
        rays->start[side] =
            all_in_front ? (int64_t)fmin(fmax(low[side] * each - margin, 0), all) : 0;
        rays->stop[side] =
            (int64_t)(all_in_front ? fmin(fmax(high[side] * each + margin, 0), all) : all);
        rays->reference[side] =
            (int64_t)(has_middle ? fmin(fmax(middle[side] * each, 0), all) : all / 2);
    }
}

static void aim(const voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->view.camera;
    double across = 1 / (double)rays->per_pixel[0], down = 1 / (double)rays->per_pixel[1];
    double u = ((double)rays->reference[0] + 0.5) * across,
           v = ((double)rays->reference[1] + 0.5) * down;
    spim_field plane =
        spim_camera_plane(camera, spim_camera_depth(camera, space->world_from_voxel.shift));
    double unit = 1 / spim_vec_length(in_voxels(space, camera->forward));

    cast_job *job = &rays->job;
    job->origin =
        spim_float4(spim_affine_point(&space->voxel_from_world, spim_field_at(&plane, u, v)), 0);
    job->origin_u = spim_float4(spim_vec_scale(in_voxels(space, plane.per_u), across), 0);
    job->origin_v = spim_float4(spim_vec_scale(in_voxels(space, plane.per_v), down), 0);
    job->direction = spim_float4(
        spim_vec_scale(in_voxels(space, spim_field_at(&camera->direction, u, v)), unit), 0);
    job->direction_u =
        spim_float4(spim_vec_scale(in_voxels(space, camera->direction.per_u), across * unit), 0);
    job->direction_v =
        spim_float4(spim_vec_scale(in_voxels(space, camera->direction.per_v), down * unit), 0);
}

/* What a face leaves of a block may be thinner than the gap between rays. In the modes that lose
 * no spot, it is then widened to that gap. */
static double least_thickness(const voxel_space *space, const spim_rays *rays, int axis)
{
    if (!spim_mode_is_extreme(space->view.shown->mode)) return 0;
    const spim_camera *camera = space->view.camera;
    double depths[2], thickness = 0;
    spim_camera_depth_range(camera, space->world_box, depths);
    for (int side = 0; side < 2; side++)
        thickness += fabs(pixel_gap(space, side, depths[camera->facing > 0]).at[axis]) /
                     (double)rays->per_pixel[side];
    return fmin(thickness, 1);
}

static void set_box(const voxel_space *space, spim_rays *rays)
{
    const spim_volume *volume = space->view.volume;
    spim_box crop = space->view.shown->region.box,
             blocks = spim_blocks_covering(crop, volume->spec.factors);
    int64_t stored[3];
    for (int axis = 0; axis < 3; axis++)
        stored[axis] = volume->blocks.start[axis] - space->origin[axis];
    cast_job *job = &rays->job;
    job->voxels = spim_voxels_layout(&volume->voxels, stored);
    job->fine_cells = volume->fine_cells;
    job->coarse_cells = volume->coarse_cells;

    for (int axis = 0; axis < 3; axis++) {
        int64_t factor = volume->spec.factors[axis];
        double origin = (double)space->origin[axis], thickness = least_thickness(space, rays, axis);
        double first = (double)blocks.start[axis] - origin,
               last = (double)blocks.stop[axis] - 1 - origin;
        double low = (double)crop.start[axis] / (double)factor - origin - 0.5;
        double high = (double)crop.stop[axis] / (double)factor - origin - 0.5;
        high = fmin(fmax(high, fmax(last - 0.5, low) + thickness), last + 0.5);
        low = fmin(low, fmin(first + 0.5, high) - thickness);
        bool cut_low = crop.start[axis] % factor, cut_high = crop.stop[axis] % factor;

        job->voxels.first.s[axis] = (float)first;
        job->voxels.last.s[axis] = (float)last;
        job->box_low.s[axis] = (float)low;
        job->box_high.s[axis] = (float)high;
        job->whole_low.s[axis] = cut_low ? (float)(first + 0.5) : -INFINITY;
        job->whole_high.s[axis] = cut_high ? (float)(last - 0.5) : INFINITY;
        rays->longest = spim_max(rays->longest, 2 * spim_box_side(blocks, axis));
    }
}

static void set_cuts(const voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->view.camera;
    for (int i = 0; i < camera->cut_count; i++) {
        spim_half_space cut = spim_half_space_before(&space->world_from_voxel, camera->cuts[i]);
        double length = spim_vec_length(cut.normal);
        /* A far plane at infinity has no normal, and keeps everything. */
        if (!isnormal(length) || cut.offset / length > 1e12) continue;
        rays->cuts[rays->job.cuts++] =
            spim_float4(spim_vec_scale(cut.normal, 1 / length), fmax(cut.offset / length, -1e12));
    }
}

/* By the voxel's sides, so that directions compare as in the world. The slight lead of z settles
 * the views at 45 degrees. */
static void set_preference(const voxel_space *space, cast_job *job)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_vec_length(space->world_from_voxel.column[axis]);
    double finest = fmin(fmin(sides[0], sides[1]), sides[2]);
    for (int axis = 0; axis < 3; axis++)
        job->preference.s[axis] = (float)(fmin(sides[axis] / finest, 32) * (1 + 0.01 * axis));
}

static void set_measures(const voxel_space *space, cast_job *job)
{
    const spim_camera *camera = space->view.camera;
    const spim_affine *world = &space->world_from_voxel;
    spim_half_space depth = spim_half_space_before(world, (spim_half_space){camera->forward, 0});
    job->depth = spim_float4(depth.normal, spim_camera_depth(camera, world->shift));

    double per_side = 1 / spim_bounds_longest_side(space->view.layout->whole);
    for (int axis = 0; axis < 3; axis++) {
        spim_vec source_voxels = {{0}}, slope;
        source_voxels.at[axis] = (double)space->view.volume->spec.factors[axis];
        bool in_voxel_steps = space->view.shown->mode == SPIM_MODE_SUM;
        job->measure[axis] = spim_float4(
            in_voxel_steps ? source_voxels : spim_vec_scale(world->column[axis], per_side), 0);
        for (int i = 0; i < 3; i++) slope.at[i] = space->voxel_from_world.column[i].at[axis];
        job->world_slope[axis] =
            spim_float4(spim_vec_scale(slope, space->view.layout->finest_pixel), 0);
    }
}

spim_status spim_rays_build(spim_view_of_volume view, spim_logger *logger, spim_rays *rays,
                            spim_error *err)
{
    memset(rays, 0, sizeof *rays);
    voxel_space space = space_of(view);
    SPIM_TRY(count_rays(&space, logger, rays, err));
    find_ranges(&space, rays);
    aim(&space, rays);
    set_box(&space, rays);
    set_cuts(&space, rays);
    set_preference(&space, &rays->job);
    set_measures(&space, &rays->job);
    return SPIM_OK;
}
