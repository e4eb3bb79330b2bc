#include "scene/layout.h"

#include "source/boxes.h"

const spim_source *spim_given_source(const spim_scene *scene, const spim_sources *sources,
                                     int index)
{
    const spim_source *source = spim_sources_at(sources, index),
                      *given = index == SPIM_THE_LABELS
                                   ? scene->labels
                                   : scene->inputs[index % scene->input_count].source;
    const spim_source *data = source->descent.data ? source->descent.data : source;
    return given && (source == given || !data->parts) ? given : data;
}

bool spim_scene_has_fused(const spim_scene *scene, const spim_sources *sources, int index)
{
    const spim_source *given = spim_given_source(scene, sources, index);
    return index >= 0 && given->parts && given != scene->inputs[index % scene->input_count].source;
}

int spim_series_of_input(const spim_scene *scene, const spim_sources *sources, int input)
{
    const bool repeats =
        sources->series > 1 && spim_given_source(scene, sources, input) ==
                                   spim_given_source(scene, sources, scene->input_count + input);
    return repeats ? 1 : sources->series;
}

bool spim_scene_resizes(const spim_scene *scene, const spim_source *source)
{
    const double *stated = source->info.voxel_size_um;
    return spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE) &&
           !(spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE) &&
             stated[0] * stated[1] * stated[2] > 0);
}

/* The option speaks of the first input, and of those of its shape. One of another shape may be
 * binned: it keeps its size in proportion to the first's, or as it is if that states none. */
spim_vec spim_scene_voxel_size(const spim_scene *scene, const spim_source *first,
                               const spim_source *source)
{
    const spim_pose model = spim_pose_of(first), own = spim_pose_of(source);
    const bool is_alike =
        spim_poses_have_one_shape(&own, &model) || spim_scene_places_separately(scene);
    spim_vec size = spim_scene_vec(scene, SPIM_OPT_VOXEL_SIZE, 0);
    for (int axis = 0; axis < 3; axis++) {
        if (!own.is_known[axis]) continue;
        if (spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE) || (!is_alike && !model.is_known[axis]))
            size.at[axis] = own.sides.at[axis];
        else if (!is_alike)
            size.at[axis] *= own.sides.at[axis] / model.sides.at[axis];
    }
    return size;
}

spim_status spim_scene_settle_stored(spim_scene *scene, const spim_source *file, spim_error *err)
{
    if (spim_scene_yields(scene, SPIM_OPT_RAW))
        SPIM_TRY(spim_scene_set(scene, "raw", file->opened_as.raw, err));
    if (spim_scene_yields(scene, SPIM_OPT_TIME_INTERVAL) && !isnan(spim_source_time(file, 0)))
        SPIM_TRY(spim_scene_set(scene, "time-interval", NULL, err));
    if (!spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE)) return SPIM_OK;
    if (!spim_scene_resizes(scene, file)) return spim_scene_set(scene, "voxel-size", NULL, err);
    const spim_vec size = spim_scene_voxel_size(scene, file, file);
    return spim_scene_set_numbers(scene, "voxel-size", size.at, 3, err);
}

typedef struct {
    const spim_scene *scene;
    const spim_sources *sources;
    spim_pose first;
} layout;

static const spim_source *given(const layout *self, int index)
{
    return spim_given_source(self->scene, self->sources, index);
}

/* Channels of one specimen often lose their calibration in one of the files. */
static int calibration_for(const layout *self, int index)
{
    if (spim_source_is_calibrated(given(self, index))) return index;
    for (int i = 0; i < self->scene->input_count; i++)
        if (spim_source_is_calibrated(given(self, i))) return i;
    return index;
}

/* The option corrects the first input's voxels. Its tiles, and what is cut from it, stay on them.
 */
static void resize(const layout *self, int index, spim_pose *pose)
{
    const spim_source *first = given(self, 0), *own = given(self, index);
    const spim_pose stated = *pose, model = spim_pose_of(first);
    spim_pose_resize(pose, spim_scene_voxel_size(self->scene, first, own));
    if (stated.position != SPIM_POSITION_STATED || !model.is_known[0] ||
        !(index >= self->scene->input_count || spim_pose_holds(&model, &stated) ||
          spim_pose_holds(&stated, &model)))
        return;
    const spim_affine first_from_own = spim_affine_between(&model.map, &stated.map),
                      moved = spim_affine_compose(&self->first.map, &first_from_own);
    if (spim_affine_is_upright(&first_from_own))
        pose->map.shift = moved.shift;
    else
        pose->map = moved;
}

static spim_pose sized(const layout *self, int index)
{
    const spim_source *source = given(self, index);
    spim_pose pose = spim_pose_of(source);
    pose.is_labels = index == SPIM_THE_LABELS;
    if (pose.is_known[0] && spim_scene_resizes(self->scene, source)) resize(self, index, &pose);
    spim_pose_calibrate(&pose, &self->first);
    return pose;
}

/* The first input of a series that has a position, and the extent of `pose`. */
static bool find_twin(const layout *self, int start, const spim_pose *pose, spim_pose *twin)
{
    for (int i = start; i < start + self->scene->input_count; i++) {
        if (i && !given(self, i)->position && isnan(given(self, i)->info.origin_um[0])) continue;
        *twin = i ? sized(self, i) : self->first;
        if (!twin->position || !spim_poses_have_one_extent(pose, twin)) continue;
        if (i && self->first.position) spim_pose_lay(twin, &self->first, NULL);
        return true;
    }
    return false;
}

static layout layout_of(const spim_scene *scene, const spim_sources *sources)
{
    layout self = {scene, sources};
    const spim_source *first = given(&self, 0);
    self.first = spim_pose_of(first);
    const int model = calibration_for(&self, 0);
    if (spim_scene_resizes(scene, first)) {
        spim_pose_resize(&self.first, spim_scene_voxel_size(scene, first, first));
    } else if (model) {
        const spim_pose calibrated = spim_pose_of(given(&self, model));
        spim_pose_calibrate(&self.first, &calibrated);
    }
    spim_pose twin;
    if (!self.first.position && find_twin(&self, 0, &self.first, &twin)) {
        spim_pose_lay(&self.first, &self.first, &twin);
        self.first.position = twin.position;
    }
    return self;
}

spim_pose spim_layout_pose(const spim_scene *scene, const spim_sources *sources, int index)
{
    const layout self = layout_of(scene, sources);
    if (!index) return self.first;
    spim_pose pose = sized(&self, index), twin = self.first;
    const bool coincides = spim_poses_have_one_extent(&pose, &self.first);
    if (pose.is_labels && coincides && !self.first.position) pose.position = SPIM_POSITION_NONE;
    const int start = index < 0 ? 0 : index - index % scene->input_count;
    const bool has_twin = !pose.position && find_twin(&self, start, &pose, &twin);
    spim_pose_lay(&pose, &self.first, has_twin ? &twin : (coincides ? &self.first : NULL));
    return pose;
}

/* Only a registration turns it, and only its series or its registration move it. */
static spim_affine alone(const spim_source *source, spim_region volume)
{
    const spim_pose pose = spim_pose_of(source);
    spim_affine map = spim_affine_scaling(pose.sides);
    map.shift = pose.map.shift;
    if (strcmp(source->info.format, "bdv") == 0) {
        const spim_affine finest_from_level = spim_finest_from_level(source),
                          own = spim_source_placement(
                              source, spim_min(volume.time, source->info.shape.t - 1),
                              spim_min(volume.channel, source->info.shape.c - 1));
        spim_affine_invert(&finest_from_level, &map);
        map = spim_affine_compose(&own, &map);
    }
    map.shift = isnan(source->series_zero.at[0]) ? (spim_vec){{0}}
                                                 : spim_vec_sub(map.shift, source->series_zero);
    return map;
}

spim_affine spim_layout_separate(const spim_scene *scene, const spim_sources *sources, int index,
                                 spim_region volume, int *model)
{
    const layout self = {scene, sources};
    const bool are_its_labels =
        index == SPIM_THE_LABELS &&
        spim_box_equal(spim_finest_box(sources->labels), spim_finest_box(sources->at[0]));
    *model = calibration_for(&self, are_its_labels ? 0 : index);
    const spim_source *source = given(&self, *model);
    const spim_affine map = alone(source, volume), first = alone(given(&self, 0), (spim_region){0});
    if (!spim_scene_resizes(scene, source)) return map;
    spim_vec size = spim_scene_voxel_size(scene, source, source);
    if (sources->series == 1) return spim_affine_scaling(size);

    /* Tiles keep their places: the world stretches until the first has that size. */
    for (int axis = 0; axis < 3; axis++) size.at[axis] /= spim_affine_sides(&first).at[axis];
    const spim_affine stretch = spim_affine_scaling(size);
    return spim_affine_compose(&stretch, &map);
}

static void explain_voxel_size(const spim_source *source, const spim_source *model,
                               spim_logger *logger)
{
    const spim_vec sides = spim_pose_of(source).sides;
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
}

void spim_layout_explain_sizes(const spim_scene *scene, const spim_sources *sources,
                               spim_logger *logger)
{
    const layout self = {scene, sources};
    const spim_source *first = given(&self, 0);
    const bool has_size = spim_scene_has(scene, SPIM_OPT_VOXEL_SIZE);
    for (int i = 0; i < scene->input_count; i++) {
        const spim_source *own = given(&self, i);
        const spim_pose pose = spim_layout_pose(scene, sources, i);
        const double *sides = pose.sides.at;
        if (!has_size && pose.fit != SPIM_FIT_BINNED)
            explain_voxel_size(own, given(&self, calibration_for(&self, i)), logger);
        if (!has_size && spim_source_is_calibrated(own) && own->info.voxel_size_um[2] == 0 &&
            own->info.shape.z > 1)
            spim_log(logger, SPIM_LOG_NOTE,
                     "'%s' states no z step; taking %s, %g µm (--voxel-size sets it)", own->name,
                     i ? "that of the first input" : "the pixel size", sides[2]);
        if (has_size && i && spim_source_is_calibrated(own) &&
            !spim_scene_places_separately(scene) &&
            spim_vec_length(
                spim_vec_sub(pose.sides, spim_scene_vec(scene, SPIM_OPT_VOXEL_SIZE, 0))) > 0)
            spim_log(
                logger, SPIM_LOG_NOTE,
                "'%s' states other voxels than the first input; taking them as %g x %g x %g µm",
                own->name, sides[0], sides[1], sides[2]);
    }
    if (has_size && spim_scene_yields(scene, SPIM_OPT_VOXEL_SIZE))
        spim_log(logger, SPIM_LOG_NOTE,
                 spim_scene_resizes(scene, first)
                     ? "taking the scene's voxel size where '%s' states none"
                     : "'%s' keeps its own voxel size, not the scene's",
                 first->name);
}
