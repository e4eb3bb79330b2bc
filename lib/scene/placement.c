#include "scene/placement.h"

#include <inttypes.h>

#include "source/boxes.h"
#include "source/fusion/fusion.h"

bool spim_scene_deskew(const spim_scene *scene, const spim_source *source, const spim_source *first,
                       spim_deskew *deskew)
{
    const char *text = spim_scene_text(scene, SPIM_OPT_DESKEW);
    if (text) return !spim_same_word(text, "none") && !spim_deskew_parse(text, deskew, NULL);
    *deskew = spim_source_skew(source).deskew;
    if (deskew->angle == 0 && spim_box_equal(spim_finest_box(source), spim_finest_box(first)))
        *deskew = spim_source_skew(first).deskew;
    return deskew->angle != 0;
}

static int translation_count(const spim_scene *scene)
{
    return scene->values[SPIM_OPT_TRANSLATE].count / 3;
}

spim_status spim_translation_check(const spim_scene *scene, spim_error *err)
{
    const int count = translation_count(scene), inputs = scene->input_count;
    if (!count || count == inputs || count == inputs + spim_scene_has(scene, SPIM_OPT_LABELS))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "option 'translate' has %d triple%s for %d input%s; give one for each, joined "
                     "by ';', and 0,0,0 for those that stay",
                     count, count == 1 ? "" : "s", inputs, inputs == 1 ? "" : "s");
}

/* Labels without a triple of their own go with the first input. */
spim_vec spim_translation_of(const spim_scene *scene, int input)
{
    const int count = translation_count(scene);
    if (input == SPIM_THE_LABELS) input = count > scene->input_count ? scene->input_count : 0;
    return input < count ? spim_scene_vec(scene, SPIM_OPT_TRANSLATE, 3 * input) : (spim_vec){{0}};
}

spim_vec spim_tile_shift_of(const spim_scene *scene, int64_t series)
{
    return 3 * series < scene->values[SPIM_OPT_TILE_SHIFTS].count
               ? spim_scene_vec(scene, SPIM_OPT_TILE_SHIFTS, 3 * (int)series)
               : (spim_vec){{0}};
}

/* One of the sources. Its grid is its finest level, or the voxels that its filters give. */
typedef struct {
    const spim_source *source;
    spim_pose pose;                  /* of what it was before the filters; */
    spim_affine taken_from, lies_at; /* from its grid to those voxels, as in spim_descent */
    bool has_moved, is_deskewed;     /* by its filters */
    bool is_skewed;                  /* still, so that this applies: */
    spim_deskew deskew;
} member;

static member member_at(const spim_scene *scene, const spim_sources *sources, int index)
{
    const spim_source *source = spim_sources_at(sources, index),
                      *given = spim_given_source(scene, sources, index);
    member self = {source, .taken_from = spim_affine_identity(), .lies_at = spim_affine_identity()};
    self.is_skewed = spim_scene_deskew(scene, source, sources->at[0], &self.deskew);
    if (!spim_scene_places_separately(scene)) self.pose = spim_layout_pose(scene, sources, index);
    if (source == given) return self;
    const spim_affine finest_from_level = spim_finest_from_level(given);
    spim_descent descent = source->descent;
    if (!descent.data) descent = (spim_descent){given, self.lies_at, self.lies_at};
    if (spim_scene_places_separately(scene)) descent.lies_at.shift = (spim_vec){{0}};
    self.taken_from = spim_affine_compose(&finest_from_level, &descent.taken_from);
    self.lies_at = spim_affine_compose(&finest_from_level, &descent.lies_at);
    self.has_moved = descent.has_moved;
    self.is_deskewed = descent.is_deskewed;
    return self;
}

static spim_vec corner_of(const spim_affine *map, const spim_source *source)
{
    return spim_bounds_join_mapped(spim_bounds_empty(), map,
                                   spim_box_bounds(spim_finest_box(source)))
        .low;
}

/* A deskewed box starts at `corner`. */
static spim_affine deskewed(const member *self, spim_affine map, spim_vec corner)
{
    if (!self->is_skewed) return map;
    map =
        spim_deskew_map(&self->deskew, spim_affine_sides(&map), spim_finest_box(self->source).stop);
    map.shift = spim_vec_move(map.shift, 1, corner);
    return map;
}

static spim_affine in_its_own_box(const member *self)
{
    const spim_affine map = spim_affine_compose(&self->pose.map, &self->lies_at);
    return deskewed(self, map, corner_of(&map, self->source));
}

/* Labels that have not gone through the filters may have been made of their result. */
static bool fit_the_result(const member *labels, const member *head, spim_affine *grid_from_labels)
{
    if (!head->has_moved || labels->has_moved) return false;
    spim_pose result = head->pose;
    result.map = spim_affine_compose(&result.map, &head->lies_at);
    result.size = spim_box_bounds(spim_source_box(head->source)).high;
    result.sides = spim_affine_sides(&result.map);
    *grid_from_labels = spim_affine_identity();
    if (spim_poses_have_one_shape(&labels->pose, &result)) return true;
    for (int axis = 0; axis < 3; axis++)
        grid_from_labels->column[axis].at[axis] =
            labels->pose.sides.at[axis] / result.sides.at[axis];
    return spim_poses_have_one_extent(&labels->pose, &result) &&
           !spim_poses_have_one_extent(&labels->pose, &head->pose);
}

/* Flips and turns move the specimen, and so all sources as one. A deskew straightens each scan
 * where the stage had it, so only labels, a part of that scan or what holds it go along. */
static bool stays_on_head(const member *own, const member *head)
{
    const bool deskews = head->is_deskewed || own->is_deskewed || head->is_skewed,
               is_alike = spim_poses_have_one_shape(&own->pose, &head->pose);
    if (!(head->has_moved || own->has_moved || deskews) ||
        (is_alike && spim_affine_equal(&own->pose.map, &head->pose.map)))
        return false; /* its own box is then the same place, without rounding */
    return !deskews || (own->pose.is_labels && own->is_skewed == head->is_skewed) ||
           (!is_alike &&
            (spim_pose_holds(&head->pose, &own->pose) || spim_pose_holds(&own->pose, &head->pose)));
}

/* The head is the first input of its series. */
static spim_affine beside_head(const member *own, const member *head)
{
    const spim_affine head_map = in_its_own_box(head);
    spim_affine grid_from_own;
    if (own->pose.is_labels && fit_the_result(own, head, &grid_from_own))
        return spim_affine_compose(&head_map, &grid_from_own);
    if (!stays_on_head(own, head)) return in_its_own_box(own);
    const spim_affine to = spim_affine_compose(&head->pose.map, &head->taken_from),
                      from = spim_affine_compose(&own->pose.map, &own->taken_from);
    grid_from_own = spim_affine_between(&to, &from);
    return spim_affine_compose(&head_map, &grid_from_own);
}

/* Moves a map in the world as the source's own is moved for one of its volumes. */
static spim_affine registered(spim_affine map, const spim_affine *world_from_grid,
                              const spim_source *source, spim_region volume)
{
    const spim_affine finest_from_level = spim_finest_from_level(source),
                      own = spim_source_placement(
                          source, spim_min(volume.time, source->info.shape.t - 1),
                          spim_min(volume.channel, source->info.shape.c - 1));
    if (spim_affine_equal(&own, &source->world_from_voxel)) return map;
    const spim_affine world_from_voxel = spim_affine_compose(world_from_grid, &finest_from_level),
                      drift = spim_affine_between(&source->world_from_voxel, &own),
                      moved = spim_affine_compose(&world_from_voxel, &drift);
    map = spim_affine_between(&world_from_voxel, &map);
    return spim_affine_compose(&moved, &map);
}

static spim_affine in_one_world(const spim_scene *scene, const spim_sources *sources, int index,
                                spim_region volume)
{
    const int start = index < 0 ? 0 : index - index % scene->input_count;
    const member first = member_at(scene, sources, 0),
                 head = start ? member_at(scene, sources, start) : first,
                 own = index == start ? head : member_at(scene, sources, index);
    const spim_affine first_map = in_its_own_box(&first), head_map = in_its_own_box(&head);
    spim_affine map = index == start ? head_map : beside_head(&own, &head);
    if (own.source->placements)
        map = registered(map, &map, own.source, volume);
    else if (own.pose.fit && spim_poses_have_one_extent(&own.pose, &head.pose))
        map = registered(map, &head_map, head.source, (spim_region){volume.time});
    map.shift = spim_vec_sub(map.shift, corner_of(&first_map, first.source));
    return map;
}

static spim_affine separately(const spim_scene *scene, const spim_sources *sources, int index,
                              spim_region volume)
{
    int model;
    const spim_affine stated = spim_layout_separate(scene, sources, index, volume, &model);
    if (index >= 0 && spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE)) model = index;
    const member like = member_at(scene, sources, model), own = member_at(scene, sources, index);
    const spim_affine map = spim_affine_compose(&stated, &like.lies_at);
    return deskewed(&own, map, sources->series > 1 ? map.shift : (spim_vec){{0}});
}

spim_vec spim_placement_zero(const spim_scene *scene, const spim_sources *sources)
{
    if (spim_scene_places_separately(scene)) return (spim_vec){{0}};
    const member first = member_at(scene, sources, 0);
    const spim_affine map = in_its_own_box(&first);
    return corner_of(&map, first.source);
}

bool spim_placement_skews(const spim_scene *scene, const spim_sources *sources, int index)
{
    spim_deskew deskew;
    return spim_scene_deskew(scene, spim_sources_at(sources, index), sources->at[0], &deskew) &&
           !spim_scene_has_fused(scene, sources, 0) && !spim_scene_has_fused(scene, sources, index);
}

/* A fused source knows its place. Any other lies beside it as beside a file of those voxels. */
static spim_affine after_fusing(const spim_scene *scene, const spim_sources *sources, int index,
                                spim_region volume)
{
    if (spim_scene_has_fused(scene, sources, index)) {
        const spim_source *own = sources->at[index];
        spim_affine map = spim_pose_of(own).map;
        map.shift = spim_vec_sub(map.shift, own->series_zero);
        return map;
    }
    spim_scene rest = *scene;
    spim_atom none = {SPIM_ATOM_WORD, .word = (char[]){"none"}};
    rest.values[SPIM_OPT_DESKEW] = (spim_value){.atoms = &none, .count = 1};
    rest.values[SPIM_OPT_VOXEL_SIZE].count = 0;
    spim_affine map = in_one_world(&rest, sources, index, volume);
    map.shift = spim_vec_move(
        map.shift, 1,
        spim_vec_sub(spim_placement_zero(&rest, sources), sources->at[0]->series_zero));
    if (index >= 0 || translation_count(scene) > scene->input_count)
        map.shift = spim_vec_move(map.shift, 1, spim_translation_of(scene, index));
    return map;
}

/* The options speak of the finest level, so that a level changes nothing but the resolution. */
static spim_affine world_from_grid(const spim_scene *scene, const spim_sources *sources, int index,
                                   spim_region volume)
{
    if (spim_scene_has_fused(scene, sources, 0) || spim_scene_has_fused(scene, sources, index))
        return after_fusing(scene, sources, index, volume);
    spim_affine map = (spim_scene_places_separately(scene) ? separately : in_one_world)(
        scene, sources, index, volume);
    map.shift = spim_vec_move(
        map.shift, 1, spim_translation_of(scene, index < 0 ? index : index % scene->input_count));
    if (index >= 0 && spim_series_of_input(scene, sources, index % scene->input_count) > 1)
        map.shift =
            spim_vec_move(map.shift, 1, spim_tile_shift_of(scene, index / scene->input_count));
    return map;
}

spim_affine spim_placement(const spim_scene *scene, const spim_sources *sources, int index,
                           int64_t time, int64_t channel)
{
    const spim_affine world = world_from_grid(scene, sources, index, (spim_region){time, channel}),
                      finest_from_level = spim_finest_from_level(spim_sources_at(sources, index));
    return spim_affine_compose(&world, &finest_from_level);
}

spim_affine spim_placement_of_finest(const spim_scene *scene, const spim_sources *sources,
                                     int index, int64_t time, int64_t channel)
{
    return world_from_grid(scene, sources, index, (spim_region){time, channel});
}

spim_fit spim_placement_fit(const spim_scene *scene, const spim_sources *sources, int index)
{
    if (spim_scene_places_separately(scene)) return SPIM_FIT_STATED;
    const member own = member_at(scene, sources, index), first = member_at(scene, sources, 0);
    if (own.pose.is_labels && fit_the_result(&own, &first, &(spim_affine){0}))
        return SPIM_FIT_COINCIDES;
    const bool is_by_hand = translation_count(scene) > (index < 0 ? scene->input_count : 0);
    return own.pose.fit == SPIM_FIT_NONE && is_by_hand ? SPIM_FIT_STATED : own.pose.fit;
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

/* Those whose place may be their own. */
static int64_t placed_channels(const spim_scene *scene, const spim_source *source)
{
    return source->placements && !spim_scene_places_separately(scene) ? source->info.shape.c : 1;
}

static void choose_fused_grid(const spim_scene *scene, const spim_sources *sources,
                              spim_world *world)
{
    spim_grid_survey survey = {0};
    for (int i = 0; i < sources->series * scene->input_count; i += scene->input_count)
        for (int64_t c = 0; c < placed_channels(scene, sources->at[i]); c++) {
            const spim_affine map = world_from_grid(scene, sources, i, (spim_region){0, c});
            spim_survey_add(&survey, &map, spim_finest_box(sources->at[i]),
                            spim_placement_skews(scene, sources, i));
        }
    const spim_voxel_grid grid = spim_survey_grid(&survey);
    world->world_from_grid = grid.world_from_voxel;
    memcpy(world->grid_shape, grid.size, sizeof grid.size);
}

static void choose_grid(const spim_scene *scene, const spim_sources *sources, spim_world *world)
{
    world->world_from_grid = world_from_grid(scene, sources, 0, (spim_region){0});
    memcpy(world->grid_shape, spim_finest_box(sources->at[0]).stop, sizeof world->grid_shape);
    if (sources->series > 1 && !spim_scene_places_separately(scene))
        choose_fused_grid(scene, sources, world);
    if (sources->series == 1 || !spim_scene_places_separately(scene)) return;
    spim_vec sides = spim_affine_sides(&world->world_from_grid);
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
    SPIM_TRY(spim_translation_check(scene, err));
    int count = sources->series * scene->input_count;
    for (int i = 0; i < count; i++) {
        const spim_source *source = sources->at[i];
        for (int64_t c = 0; c < placed_channels(scene, source); c++) {
            spim_affine map = spim_placement(scene, sources, i, 0, c);
            world->whole = spim_bounds_join_mapped(world->whole, &map,
                                                   spim_box_bounds(spim_source_box(source)));
            spim_vec sides = spim_affine_sides(&map);
            world->finest_pixel = fmin(world->finest_pixel, fmin(sides.at[0], sides.at[1]));
        }
        world->calibrated |= spim_source_is_calibrated(source);
    }
    choose_grid(scene, sources, world);
    for (int i = 0; i < count; i++)
        for (int64_t c = 0; c < placed_channels(scene, sources->at[i]); c++) {
            spim_affine map = spim_placement(scene, sources, i, 0, c);
            spim_box box = spim_crop_of(scene, world, sources->at[i], &map);
            if (!spim_box_is_empty(box))
                world->cropped =
                    spim_bounds_join_mapped(world->cropped, &map, spim_box_bounds(box));
        }
    if (spim_bounds_are_empty(world->cropped)) return fail_empty_crop(scene, sources, world, err);
    if (sources->series > 1 && spim_scene_has(scene, SPIM_OPT_CROP))
        world->cropped = spim_bounds_meet(
            world->cropped, spim_bounds_join_mapped(spim_bounds_empty(), &world->world_from_grid,
                                                    crop_in_grid(scene)));
    return SPIM_OK;
}

static spim_bounds bounds_at(const spim_scene *scene, const spim_sources *sources, int index)
{
    const spim_affine map = spim_placement(scene, sources, index, 0, 0);
    return spim_bounds_join_mapped(
        spim_bounds_empty(), &map,
        spim_box_bounds(spim_source_box(spim_sources_at(sources, index))));
}

static void warn_of_guess(const spim_scene *scene, const spim_sources *sources, int index,
                          spim_logger *logger)
{
    const spim_source *own = spim_given_source(scene, sources, index);
    const spim_pose pose = spim_layout_pose(scene, sources, index);
    const double *size = pose.size.at, *sides = pose.sides.at;
    const spim_fit fit = spim_placement_fit(scene, sources, index);
    if (fit == SPIM_FIT_BINNED)
        spim_log(
            logger, SPIM_LOG_WARNING,
            "'%s' differs in size, with %g x %g x %g voxels; taking it to cover the same field, "
            "with voxels of %g x %g x %g ('spimray convert --voxel-size' states others)",
            own->name, size[0], size[1], size[2], sides[0], sides[1], sides[2]);
    if (fit == SPIM_FIT_NONE)
        spim_log(logger, SPIM_LOG_WARNING,
                 "'%s' states no position, and its extent differs from that of '%s'; laying it at "
                 "that one's corner (--translate moves it)",
                 own->name, sources->at[0]->name);
}

/* Tiles may leave gaps. What lies further off than that was likely not meant to be one specimen. */
static void warn_of_distance(const spim_scene *scene, const spim_sources *sources, int index,
                             spim_bounds *around, spim_logger *logger)
{
    const spim_bounds own = bounds_at(scene, sources, index), both = spim_bounds_meet(own, *around);
    double gap = 0;
    for (int axis = 0; axis < 3; axis++) gap = fmax(gap, both.low.at[axis] - both.high.at[axis]);
    if (gap >
        (index < 0 ? 0 : fmax(spim_bounds_longest_side(own), spim_bounds_longest_side(*around))))
        spim_log(
            logger, SPIM_LOG_WARNING,
            "by its stated position, '%s' lies %g %s away from '%s' (--placement separate ignores "
            "positions)",
            spim_sources_at(sources, index)->name, gap,
            spim_layout_pose(scene, sources, 0).is_known[0] ? "µm" : "voxels",
            sources->at[0]->name);
    *around = spim_bounds_join(spim_bounds_join(*around, own.low), own.high);
}

static bool tiles_lie_apart(const spim_scene *scene, const spim_sources *sources)
{
    const spim_affine first = spim_placement(scene, sources, 0, 0, 0);
    for (int series = 1; series < sources->series; series++) {
        const spim_affine own = spim_placement(scene, sources, series * scene->input_count, 0, 0);
        if (!spim_affine_equal(&own, &first)) return true;
    }
    return false;
}

void spim_placement_warn(const spim_scene *scene, const spim_sources *sources, spim_logger *logger)
{
    if (sources->series > 1 && !tiles_lie_apart(scene, sources))
        spim_log(
            logger, SPIM_LOG_WARNING,
            "the %d series of '%s' state no positions, or the same, so they lie on top of each "
            "other; 'spimray stitch --grid' places them, or choose one --series",
            sources->series, sources->at[0]->name);
    if (spim_scene_places_separately(scene)) return;
    spim_bounds around = bounds_at(scene, sources, 0);
    for (int i = 0; i < scene->input_count + (sources->labels != NULL); i++) {
        const int index = i < scene->input_count ? i : SPIM_THE_LABELS;
        warn_of_guess(scene, sources, index, logger);
        if (sources->series == 1 && !translation_count(scene))
            warn_of_distance(scene, sources, index, &around, logger);
    }
}

/* The option applies to all inputs alike, so the first speaks for them. */
static void explain_skews(const spim_scene *scene, const spim_sources *sources,
                          const spim_world *world, spim_logger *logger)
{
    const bool is_given = spim_scene_has(scene, SPIM_OPT_DESKEW);
    for (int i = 0; i < (is_given ? 1 : scene->input_count); i++) {
        const spim_source *own = sources->at[i];
        spim_deskew deskew;
        if (!spim_scene_deskew(scene, own, own, &deskew) ||
            !spim_placement_skews(scene, sources, i))
            continue;
        const spim_affine map = world_from_grid(scene, sources, i, (spim_region){0});
        const bool calibrated =
            world ? world->calibrated : spim_layout_pose(scene, sources, i).is_known[0];
        spim_log(logger, SPIM_LOG_NOTE, "deskewing '%s'%s: %s", own->name,
                 is_given ? "" : " as it states (--deskew none leaves it raw)",
                 spim_deskew_phrase(&deskew, spim_affine_sides(&map), calibrated).text);
        if (!is_given && !spim_source_skew(own).is_confirmed)
            spim_log(logger, SPIM_LOG_NOTE,
                     "'%s' does not confirm the scan's direction; --deskew "
                     "angle=%g:axis=%c:step=%.9g mirrors the specimen",
                     own->name, -deskew.angle, 'x' + deskew.axis, map.column[2].at[deskew.axis]);
    }
}

void spim_placement_explain(const spim_scene *scene, const spim_sources *sources,
                            const spim_world *world, spim_logger *logger)
{
    const spim_source *first = sources->at[0];
    /* What was assumed of its tiles is said as a source is fused. */
    if (!spim_scene_has_fused(scene, sources, 0)) spim_layout_explain_sizes(scene, sources, logger);
    spim_placement_warn(scene, sources, logger);
    explain_skews(scene, sources, world, logger);
    for (int axis = 0; axis < 3 && world && spim_scene_has(scene, SPIM_OPT_CROP); axis++)
        if (spim_scene_number(scene, SPIM_OPT_CROP, 2 * axis + 1) > (double)world->grid_shape[axis])
            spim_log(logger, SPIM_LOG_NOTE, "the crop ends at %c = %" PRId64 ", where '%s' does",
                     'x' + axis, world->grid_shape[axis], first->name);
}
