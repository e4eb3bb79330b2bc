#include "scene/placement.h"

#include <inttypes.h>

#include "math/deskew.h"
#include "source/boxes.h"

/* Channels of one specimen often lose their calibration in one of the files. */
static const spim_source *calibration_for(const spim_scene *scene, const spim_sources *sources,
                                          const spim_source *source)
{
    for (int i = 0; i < scene->input_count && !spim_source_is_calibrated(source); i++)
        if (spim_source_is_calibrated(sources->at[i])) return sources->at[i];
    return source;
}

static spim_vec sides_of(const spim_affine *map)
{
    spim_vec sides;
    for (int axis = 0; axis < 3; axis++) sides.at[axis] = spim_vec_length(map->column[axis]);
    return sides;
}

static const spim_level *level_of(const spim_source *source)
{
    return &source->levels[source->info.level_count > 1 ? source->opened_as.level : 0];
}

spim_affine spim_finest_from_level(const spim_source *source)
{
    const spim_level *level = level_of(source);
    spim_affine map = spim_affine_scaling((spim_vec){{1, 1, 1}});
    for (int axis = 0; axis < 3 && level != source->levels; axis++) {
        map.column[axis].at[axis] = level->factor[axis];
        map.shift.at[axis] = level->shift[axis];
    }
    return map;
}

bool spim_scene_resizes(const spim_scene *scene, const spim_source *source)
{
    const double *stated = source->info.voxel_size_um;
    return spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE) &&
           !(spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE) &&
             stated[0] * stated[1] * stated[2] > 0);
}

spim_vec spim_scene_voxel_size(const spim_scene *scene, const spim_source *source)
{
    spim_vec size = spim_scene_vec(scene, SPIM_OPT_VOXEL_SIZE, 0);
    for (int axis = 0; axis < 3 && spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE); axis++)
        if (source->info.voxel_size_um[axis] > 0)
            size.at[axis] = source->info.voxel_size_um[axis] / level_of(source)->factor[axis];
    return size;
}

static spim_box finest_box(const spim_source *source)
{
    spim_box box = spim_source_box(source);
    if (level_of(source) != source->levels) memcpy(box.stop, source->levels->size, sizeof box.stop);
    return box;
}

/* The options speak of the finest level, so that a level changes nothing but the resolution. */
static spim_affine stated_map(const spim_source *source, int64_t time, int64_t channel)
{
    spim_affine own = spim_source_placement(source, time, channel);
    spim_affine finest_from_level = spim_finest_from_level(source), level_from_finest;
    spim_affine_invert(&finest_from_level, &level_from_finest);
    return spim_affine_compose(&own, &level_from_finest);
}

/* Labels with the shape of the data are its labels, whatever voxel size their file states. */
static const spim_source *model_for(const spim_scene *scene, const spim_sources *sources,
                                    const spim_source *source)
{
    if (source == sources->labels && spim_box_equal(finest_box(source), finest_box(sources->at[0])))
        source = sources->at[0];
    return calibration_for(scene, sources, source);
}

static spim_affine upright(const spim_scene *scene, const spim_sources *sources,
                           const spim_source *source, int64_t time, int64_t channel)
{
    const spim_source *model = model_for(scene, sources, source);
    spim_affine map = stated_map(model, spim_min(time, model->info.shape.t - 1),
                                 spim_min(channel, model->info.shape.c - 1));
    /* A pipeline has applied the voxel size already, and may have changed it since. */
    if (!spim_scene_resizes(scene, model) || model->input) return map;
    spim_vec size = spim_scene_voxel_size(scene, model);
    if (sources->series == 1) return spim_affine_scaling(size);

    /* Tiles keep their places: the world stretches until the first has that size. */
    spim_affine first = stated_map(sources->at[0], 0, 0);
    for (int axis = 0; axis < 3; axis++) size.at[axis] /= sides_of(&first).at[axis];
    spim_affine stretch = spim_affine_scaling(size);
    return spim_affine_compose(&stretch, &map);
}

bool spim_scene_deskew(const spim_scene *scene, spim_deskew *deskew)
{
    const char *text = spim_scene_text(scene, SPIM_OPT_DESKEW);
    return text && !spim_deskew_parse(text, deskew, NULL);
}

static spim_affine world_from_finest(const spim_scene *scene, const spim_sources *sources,
                                     const spim_source *source, int64_t time, int64_t channel)
{
    spim_affine map = upright(scene, sources, source, time, channel);
    spim_deskew deskew;
    if (!spim_scene_deskew(scene, &deskew)) return map;
    spim_affine leaning = spim_deskew_map(&deskew, sides_of(&map), finest_box(source).stop);
    if (sources->series > 1) leaning.shift = spim_vec_move(leaning.shift, 1, map.shift);
    return leaning;
}

spim_affine spim_placement(const spim_scene *scene, const spim_sources *sources,
                           const spim_source *source, int64_t time, int64_t channel)
{
    spim_affine world = world_from_finest(scene, sources, source, time, channel);
    spim_affine finest_from_level = spim_finest_from_level(source);
    return spim_affine_compose(&world, &finest_from_level);
}

static spim_bounds crop_in_grid(const spim_scene *scene)
{
    const spim_atom *ends = scene->values[SPIM_OPT_CROP].atoms;
    const double open = 1e15;
    spim_bounds crop;
    for (int axis = 0; axis < 3; axis++, ends += 2) {
        crop.low.at[axis] = ends[0].kind == SPIM_ATOM_OPEN ? -open : ends[0].number;
        crop.high.at[axis] = ends[1].kind == SPIM_ATOM_OPEN ? open : ends[1].number;
    }
    return crop;
}

spim_box spim_crop_of(const spim_scene *scene, const spim_world *world, const spim_source *source,
                      const spim_affine *world_from_voxel)
{
    spim_box whole = spim_source_box(source);
    if (!spim_scene_has(scene, SPIM_OPT_CROP)) return whole;
    spim_affine grid_from_voxel = spim_affine_between(&world->world_from_grid, world_from_voxel);
    spim_affine voxel_from_grid = spim_affine_between(world_from_voxel, &world->world_from_grid);
    spim_bounds kept = spim_bounds_meet(
        crop_in_grid(scene),
        spim_bounds_join_mapped(spim_bounds_empty(), &grid_from_voxel, spim_box_bounds(whole)));
    if (spim_bounds_are_empty(kept)) return (spim_box){0};
    return spim_box_around(spim_bounds_join_mapped(spim_bounds_empty(), &voxel_from_grid, kept),
                           -1e-3, whole);
}

static void choose_grid(const spim_scene *scene, const spim_sources *sources, spim_world *world)
{
    world->world_from_grid = world_from_finest(scene, sources, sources->at[0], 0, 0);
    memcpy(world->grid_shape, finest_box(sources->at[0]).stop, sizeof world->grid_shape);
    if (sources->series == 1) return;
    spim_vec sides = sides_of(&world->world_from_grid);
    world->world_from_grid = spim_affine_scaling(sides);
    world->world_from_grid.shift = world->whole.low;
    for (int axis = 0; axis < 3; axis++)
        world->grid_shape[axis] = (int64_t)fmin(
            ceil((world->whole.high.at[axis] - world->whole.low.at[axis]) / sides.at[axis] - 1e-6),
            1e15);
}

static spim_status fail_empty_crop(const spim_scene *scene, const spim_sources *sources,
                                   const spim_world *world, spim_error *err)
{
    spim_bounds crop = crop_in_grid(scene);
    for (int axis = 0; axis < 3; axis++)
        if (crop.low.at[axis] >= (double)world->grid_shape[axis] || crop.high.at[axis] <= 0)
            return spim_fail(err, SPIM_ERR_ARGUMENT,
                             "option 'crop': nothing is left of '%s', which spans 0:%" PRId64
                             " along %c",
                             sources->at[0]->name, world->grid_shape[axis], 'x' + axis);
    return spim_fail(err, SPIM_ERR_ARGUMENT, "option 'crop': it lies between the tiles of '%s'",
                     sources->at[0]->name);
}

/* Hidden channels count too, and time does not, so that neither moves the camera. */
spim_status spim_world_measure(const spim_scene *scene, const spim_sources *sources,
                               spim_world *world, spim_error *err)
{
    *world = (spim_world){spim_bounds_empty(), spim_bounds_empty(), INFINITY,
                          spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE), sources->series};
    int count = sources->series * scene->input_count;
    for (int i = 0; i < count; i++) {
        const spim_source *source = sources->at[i];
        spim_affine map = spim_placement(scene, sources, source, 0, 0);
        world->whole =
            spim_bounds_join_mapped(world->whole, &map, spim_box_bounds(spim_source_box(source)));
        spim_vec sides = sides_of(&map);
        world->finest_pixel = fmin(world->finest_pixel, fmin(sides.at[0], sides.at[1]));
        world->calibrated |= spim_source_is_calibrated(source);
    }
    choose_grid(scene, sources, world);
    for (int i = 0; i < count; i++) {
        spim_affine map = spim_placement(scene, sources, sources->at[i], 0, 0);
        spim_box box = spim_crop_of(scene, world, sources->at[i], &map);
        if (!spim_box_is_empty(box))
            world->cropped = spim_bounds_join_mapped(world->cropped, &map, spim_box_bounds(box));
    }
    if (spim_bounds_are_empty(world->cropped)) return fail_empty_crop(scene, sources, world, err);
    if (sources->series > 1 && spim_scene_has(scene, SPIM_OPT_CROP))
        world->cropped = spim_bounds_meet(
            world->cropped, spim_bounds_join_mapped(spim_bounds_empty(), &world->world_from_grid,
                                                    crop_in_grid(scene)));
    return SPIM_OK;
}

static void explain_voxel_size(const spim_source *source, const spim_source *model,
                               spim_logger *logger)
{
    const spim_affine map = stated_map(source, 0, 0);
    const spim_vec sides = sides_of(&map);
    bool are_cubes =
        fabs(sides.at[1] / sides.at[0] - 1) + fabs(sides.at[2] / sides.at[0] - 1) < 1e-6;
    if (model != source)
        spim_log(logger, SPIM_LOG_NOTE, "'%s' states no voxel size; taking that of '%s'",
                 source->name, model->name);
    else if (!spim_source_is_calibrated(source) && !are_cubes)
        spim_log(
            logger, SPIM_LOG_NOTE,
            "'%s' states no unit of length; taking its voxels' proportions (--voxel-size sets it)",
            source->name);
    else if (!spim_source_is_calibrated(source))
        spim_log(logger, SPIM_LOG_NOTE,
                 "'%s' states no voxel size; taking voxels as cubes (--voxel-size sets it)",
                 source->name);
    else if (source->info.voxel_size_um[2] == 0 && source->info.shape.z > 1)
        spim_log(logger, SPIM_LOG_NOTE,
                 "'%s' states no z step; taking the pixel size, %g µm (--voxel-size sets it)",
                 source->name, source->info.voxel_size_um[0]);
}

void spim_placement_explain(const spim_scene *scene, const spim_sources *sources,
                            const spim_world *world, spim_logger *logger)
{
    const spim_source *first = sources->at[0];
    for (int i = 0; i < scene->input_count && !spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE); i++)
        explain_voxel_size(sources->at[i], calibration_for(scene, sources, sources->at[i]), logger);
    const spim_source *file = spim_source_unfiltered(first);
    if (spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE) && spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE))
        spim_log(logger, SPIM_LOG_NOTE,
                 spim_scene_resizes(scene, file)
                     ? "taking the scene's voxel size where '%s' states none"
                     : "'%s' keeps its own voxel size, not the scene's",
                 file->name);
    spim_deskew deskew;
    spim_affine map = upright(scene, sources, first, 0, 0);
    if (spim_scene_deskew(scene, &deskew))
        spim_log(logger, SPIM_LOG_NOTE, "deskewing '%s': %s", first->name,
                 spim_deskew_phrase(&deskew, sides_of(&map), world->calibrated).text);
    for (int axis = 0; axis < 3 && spim_scene_has(scene, SPIM_OPT_CROP); axis++)
        if (spim_scene_number(scene, SPIM_OPT_CROP, 2 * axis + 1) > (double)world->grid_shape[axis])
            spim_log(logger, SPIM_LOG_NOTE, "the crop ends at %c = %" PRId64 ", where '%s' does",
                     'x' + axis, world->grid_shape[axis], first->name);
}

spim_status spim_scene_settle_stored(spim_scene *scene, const spim_source *file, spim_error *err)
{
    if (spim_scene_yields(scene, SPIM_OPT_RAW))
        SPIM_TRY(spim_scene_set(scene, "raw", file->opened_as.raw, err));
    if (spim_scene_yields(scene, SPIM_OPT_TIME_INTERVAL) && !isnan(spim_source_time(file, 0)))
        SPIM_TRY(spim_scene_set(scene, "time-interval", NULL, err));
    if (!spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE)) return SPIM_OK;
    if (!spim_scene_resizes(scene, file)) return spim_scene_set(scene, "voxel-size", NULL, err);
    const spim_vec size = spim_scene_voxel_size(scene, file);
    return spim_scene_set_numbers(scene, "voxel-size", size.at, 3, err);
}
