#include "render/rays.h"

#include "math/deskew.h"
#include "scene/sight.h"

/* Voxel space starts at a multiple of this near the resident box, so that floats stay precise in
 * a crop of a huge volume, while small crops share the whole volume's coordinates exactly. */
enum { ORIGIN_STEP = 4096 };

static void place_space(spim_voxel_space *space)
{
    space->camera = &space->desc->camera;
    space->channel = &space->desc->channels[space->instance->channel];
    spim_affine source_from_voxel = {0};
    /* Bricks share the space that the whole would have, so that they place samples alike. */
    spim_box blocks = space->owned ? spim_blocks_covering(space->instance->region.box,
                                                          space->volume->spec.factors)
                                   : space->volume->blocks;
    for (int axis = 0; axis < 3; axis++) {
        double factor = (double)space->volume->spec.factors[axis];
        space->origin[axis] = blocks.start[axis] / ORIGIN_STEP * ORIGIN_STEP;
        source_from_voxel.column[axis].at[axis] = factor;
        source_from_voxel.shift.at[axis] = factor * ((double)space->origin[axis] + 0.5);
    }
    const spim_affine *world_from_source = &space->instance->world_from_voxel;
    space->world_from_voxel = spim_affine_compose(world_from_source, &source_from_voxel);
    spim_affine_invert(&space->world_from_voxel, &space->voxel_from_world);
    space->slant =
        space->instance->is_skewed ? spim_deskew_slant(&space->world_from_voxel) : (spim_vec){{0}};

    spim_bounds box = spim_box_bounds(space->instance->region.box);
    double depths[2];
    spim_camera_depth_range(space->camera,
                            spim_bounds_join_mapped(spim_bounds_empty(), world_from_source, box),
                            depths);
    space->back_depth = depths[space->camera->facing > 0];
}

static spim_vec in_voxels(const spim_voxel_space *space, spim_vec direction)
{
    return spim_affine_direction(&space->voxel_from_world, direction);
}

static spim_vec unskewed(const spim_voxel_space *space, spim_vec direction)
{
    direction = in_voxels(space, direction);
    return spim_vec_move(direction, direction.at[2], space->slant);
}

/* From a pixel's ray to that of the next along u (side 0) or v, at some depth, and at right angles
 * to the line of sight. Of a deskewed stack, it counts voxels along and across the planes. */
static spim_vec pixel_gap(const spim_voxel_space *space, int side, double depth)
{
    spim_field plane = spim_camera_plane(space->camera, depth);
    return spim_vec_across(unskewed(space, side ? plane.per_v : plane.per_u),
                           spim_vec_unit(unskewed(space, space->camera->forward)));
}

enum { MOST_RAYS_PER_PIXEL = 1 << 24 };

/* With rays up to this many voxels apart, a lone voxel shows with a sixteenth of its height. */
#define SAFE_SPACING 1.3
/* And up to this many apart, one passes through it, at any angle. */
#define OBLIQUE_SPACING 0.49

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
    if (!spim_box_outline(space->camera, space->instance, face, &outline)) return false;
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
    spim_box crop = space->instance->region.box;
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
 * or one way in perspective. A thin block at a face is widened to meet a ray, but at the
 * picture's border there is no ray beyond it to meet. */
static double allowed_spacing(const spim_voxel_space *space)
{
    spim_box blocks =
        spim_blocks_covering(space->instance->region.box, space->volume->spec.factors);
    int thin_sides = 0;
    for (int axis = 0; axis < 3; axis++) thin_sides += spim_box_side(blocks, axis) == 1;
    bool aligned = !space->camera->perspective && !space->instance->is_skewed &&
                   runs_along_an_axis(pixel_gap(space, 0, 0)) &&
                   runs_along_an_axis(pixel_gap(space, 1, 0));
    bool must_pass_through = space->channel->nearest || thin_sides > !space->camera->perspective;

    double spacing = aligned ? 1 : OBLIQUE_SPACING, thinnest = thinnest_at_border(space, aligned);
    if (must_pass_through) return spacing * thinnest;
    return thinnest < 0.5 ? fmin(spacing, 0.5) : 1;
}

/* Without interpolation, a voxel shows if a ray crosses its plane of centres within it. One does,
 * if the cell between four neighbouring rays is less than a voxel wide both ways in that plane. */
static bool meets_every_voxel(const spim_voxel_space *space, const cast_job *job,
                              const int64_t per_pixel[2])
{
    const spim_field *rays = &space->camera->origin;
    const spim_vec way = in_voxels(space, space->camera->forward),
                   gaps[2] = {in_voxels(space, rays->per_u), in_voxels(space, rays->per_v)};
    double claims[3], strongest = 0;
    for (int axis = 0; axis < 3; axis++) {
        claims[axis] = fabs(way.at[axis]) * job->preference.s[axis];
        strongest = fmax(strongest, claims[axis]);
    }
    for (int locked = 0; locked < 3; locked++)
        for (int axis = 0; axis < 3 && claims[locked] > 0.999 * strongest; axis++) {
            double width = 0;
            for (int side = 0; side < 2; side++)
                width += fabs(gaps[side].at[axis] -
                              gaps[side].at[locked] * way.at[axis] / way.at[locked]) /
                         (double)per_pixel[side];
            if (width > 0.98) return false;
        }
    return true;
}

static void thin_out(const spim_voxel_space *space, const cast_job *job, spim_ray_grid *grid)
{
    const int64_t most[2] = {grid->per_pixel[0], grid->per_pixel[1]};
    for (int64_t across = most[0] / 3 + 1; across <= most[0] && most[0] * most[1] <= 1 << 12;
         across++)
        for (int64_t down = most[1] / 3 + 1; down <= most[1]; down++) {
            const int64_t fewer[2] = {across, down};
            if (across * down < grid->per_pixel[0] * grid->per_pixel[1] &&
                meets_every_voxel(space, job, fewer))
                memcpy(grid->per_pixel, fewer, sizeof fewer);
        }
}

static spim_status count_rays(const spim_voxel_space *space, const cast_job *job,
                              spim_logger *logger, spim_ray_grid *grid, spim_error *err)
{
    *grid = (spim_ray_grid){{1, 1}, INFINITY};
    if (!space->channel->mode->extreme || space->draft) return SPIM_OK;
    const double allowed = allowed_spacing(space);
    double sure_share = INFINITY; /* of the way to the back */

    for (int side = 0; side < 2; side++) {
        double at_centre = spim_vec_length(pixel_gap(space, side, 0)) / allowed;
        double at_back = spim_vec_length(pixel_gap(space, side, space->back_depth)) / allowed;
        /* In perspective, rays spread towards the back. Up to twice as many make up for it. */
        double count =
            fmax(ceil(fmax(at_centre, fmin(at_back / SAFE_SPACING, 2 * at_centre)) - 1e-4), 1);
        if (!(count <= MOST_RAYS_PER_PIXEL))
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "a pixel would span more than %d voxels of '%s'; lower --pixel-size or "
                "raise --zoom",
                MOST_RAYS_PER_PIXEL, space->instance->source->name);
        grid->per_pixel[side] = (int64_t)count;
        if (at_back > (SAFE_SPACING + 1e-3) * count)
            spim_log(
                logger, SPIM_LOG_WARNING,
                "in this perspective, rays are too far apart at the back to be sure of meeting "
                "single voxels there; a larger --size or a narrower view helps");
        const double least = fmax(ceil(at_centre - 1e-4), 1);
        if (space->desc->dense_rays || least == count) continue;
        grid->per_pixel[side] = (int64_t)least;
        sure_share = fmin(sure_share, (SAFE_SPACING * least - at_centre) / (at_back - at_centre));
    }
    if (isfinite(sure_share)) {
        double reach = 0; /* of a voxel's influence */
        for (int axis = 0; axis < 3; axis++)
            reach +=
                fabs(spim_vec_dot(space->world_from_voxel.column[axis], space->camera->forward));
        grid->sure_depth = sure_share * space->back_depth - 2 * reach * space->camera->facing;
    }
    if (space->channel->nearest && !space->desc->dense_rays && !space->camera->perspective &&
        !space->instance->is_skewed && allowed == OBLIQUE_SPACING)
        thin_out(space, job, grid);
    return SPIM_OK;
}

static void find_ranges(const spim_voxel_space *space, spim_ray_grid *grid)
{
    const spim_camera *camera = space->camera;
    spim_bounds outline;
    const int64_t *factors = space->volume->spec.factors;
    spim_box box = space->instance->region.box;
    if (camera->cut_count)
        box = spim_box_in_sight(space->desc, space->instance, box,
                                (const int64_t[]){2 * factors[0], 2 * factors[1], 2 * factors[2]});
    bool all_in_front = spim_box_outline(camera, space->instance, box, &outline);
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

static void aim(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->camera;
    double across = 1 / (double)rays->grid.per_pixel[0], down = 1 / (double)rays->grid.per_pixel[1];
    double u = ((double)rays->grid.reference[0] + 0.5) * across,
           v = ((double)rays->grid.reference[1] + 0.5) * down;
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
static double least_thickness(const spim_voxel_space *space, const spim_rays *rays, int axis)
{
    if (!space->channel->mode->extreme) return 0;
    double thickness = 0;
    for (int side = 0; side < 2; side++)
        thickness += fabs(pixel_gap(space, side, space->back_depth).at[axis]) /
                     (double)rays->grid.per_pixel[side];
    return fmin(thickness, 1);
}

static void set_box(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_volume *volume = space->volume;
    spim_box crop = space->instance->region.box,
             blocks = spim_blocks_covering(crop, volume->spec.factors);
    int64_t stored[3];
    for (int axis = 0; axis < 3; axis++)
        stored[axis] = volume->blocks.start[axis] - space->origin[axis];
    cast_job *job = &rays->job;
    job->voxels = spim_voxels_layout(&volume->voxels, stored);
    job->fine_cells = volume->fine_cells;
    job->wide_cells = volume->wide_cells;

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

        job->is_part |= stored[axis] != 0 || first > 0 || last < job->voxels.last.s[axis];
        job->voxels.first.s[axis] = fmaxf((float)first, job->voxels.first.s[axis]);
        job->voxels.last.s[axis] = fminf((float)last, job->voxels.last.s[axis]);
        job->box_low.s[axis] = (float)low;
        job->box_high.s[axis] = (float)high;
        job->whole_low.s[axis] = cut_low ? (float)(first + 0.5) : -INFINITY;
        job->whole_high.s[axis] = cut_high ? (float)(last - 0.5) : INFINITY;
        rays->longest =
            spim_max(rays->longest, 2 * spim_box_side(space->owned ? *space->owned : blocks, axis));
    }
    job->voxels.slant = spim_float4(space->slant, 0);
    if (space->instance->is_skewed) rays->longest *= 4;
}

/* The outermost bricks reach on for ever, since samples may lie just outside the box. */
static void set_walls(const spim_voxel_space *space, cast_job *job)
{
    const float beyond = 1e20F;
    const spim_box *owned = space->owned;
    spim_box all = spim_blocks_covering(space->instance->region.box, space->volume->spec.factors);
    job->is_brick = owned != NULL;
    for (int axis = 0; axis < 3 && owned; axis++) {
        float low = (float)(owned->start[axis] - space->origin[axis]) - 0.5F;
        float high = (float)(owned->stop[axis] - space->origin[axis]) - 0.5F;
        job->own_low.s[axis] = owned->start[axis] > all.start[axis] ? low : -beyond;
        job->own_high.s[axis] = owned->stop[axis] < all.stop[axis] ? high : beyond;
    }
}

static void set_cuts(const spim_voxel_space *space, spim_rays *rays)
{
    const spim_camera *camera = space->camera;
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
static void set_preference(const spim_voxel_space *space, cast_job *job)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = spim_vec_length(space->world_from_voxel.column[axis]);
    double finest = fmin(fmin(sides[0], sides[1]), sides[2]);
    for (int axis = 0; axis < 3; axis++)
        job->preference.s[axis] = (float)(fmin(sides[axis] / finest, 32) * (1 + 0.01 * axis));
}

static void set_measures(const spim_voxel_space *space, cast_job *job)
{
    const spim_camera *camera = space->camera;
    const spim_affine *world = &space->world_from_voxel;
    spim_half_space depth = spim_half_space_before(world, (spim_half_space){camera->forward, 0});
    job->depth = spim_float4(depth.normal, spim_camera_depth(camera, world->shift));

    double per_side = 1 / spim_bounds_longest_side(space->desc->world.whole);
    for (int axis = 0; axis < 3; axis++) {
        spim_vec source_voxels = {{0}}, slope;
        source_voxels.at[axis] =
            (double)space->volume->spec.factors[axis] * space->instance->voxel_steps.at[axis];
        bool in_voxel_steps = space->channel->mode->adds_up;
        job->measure[axis] = spim_float4(
            in_voxel_steps ? source_voxels : spim_vec_scale(world->column[axis], per_side), 0);
        for (int i = 0; i < 3; i++) slope.at[i] = space->voxel_from_world.column[i].at[axis];
        job->world_slope[axis] =
            spim_float4(spim_vec_scale(slope, space->desc->world.finest_pixel), 0);
    }
}

spim_status spim_rays_build(spim_voxel_space *space, spim_logger *logger, spim_rays *rays,
                            spim_error *err)
{
    memset(rays, 0, sizeof *rays);
    place_space(space);
    set_preference(space, &rays->job);
    SPIM_TRY(count_rays(space, &rays->job, logger, &rays->grid, err));
    find_ranges(space, &rays->grid);
    aim(space, rays);
    set_box(space, rays);
    set_walls(space, &rays->job);
    set_cuts(space, rays);
    set_measures(space, &rays->job);
    return SPIM_OK;
}
