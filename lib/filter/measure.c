/* Measuring labelled objects: which labels go with which intensities, and the units of lengths. */
#include <stdlib.h>

#include "base/abi.h"
#include "filter/pipeline.h"
#include "filter/tally.h"
#include "source/pose.h"
#include "source/regridded.h"
#include "source/stamps.h"

enum { MOST_REFINEMENT = 16 };

/* Turns voxel coordinates into lengths. */
typedef struct {
    spim_affine world_from_voxel;
    bool in_um[3]; /* of the world's axes */
    double volume; /* of a voxel */
    bool volume_in_um;
    spim_vec data_sides; /* of a voxel before any step, in the world */
} ruler;

/* From the voxels of one volume of a source to those of another. */
static spim_affine drift_of(const spim_source *source, spim_region from, spim_region to)
{
    if (!source->placements) return spim_affine_identity();
    const int64_t last = source->info.shape.t - 1;
    const spim_affine own = spim_source_placement(source, spim_min(from.time, last), from.channel),
                      other = spim_source_placement(source, spim_min(to.time, last), to.channel);
    return spim_affine_between(&other, &own);
}

/* Labels may know the voxel size that their intensities lack. */
static ruler ruler_for(const spim_object_table *table, const spim_measure_scope *scope,
                       spim_region volume)
{
    const bool is_placed = scope->world_from_voxel || spim_source_is_calibrated(table->intensities);
    const spim_source *model = is_placed ? table->intensities : table->labels, *data = model;
    spim_affine map = model->world_from_voxel;
    if (!is_placed) map = spim_affine_compose(&map, scope->labels_from_voxel);
    const spim_bounds box = spim_box_bounds(spim_source_box(table->intensities));
    map.shift =
        spim_vec_sub(map.shift, spim_bounds_join_mapped(spim_bounds_empty(), &map, box).low);
    const spim_affine drift = drift_of(table->intensities, volume, (spim_region){0});
    ruler self = {
        spim_affine_compose(scope->world_from_voxel ? scope->world_from_voxel : &map, &drift),
        {true, true, true},
        .volume_in_um = true};
    const spim_vec *columns = self.world_from_voxel.column;
    self.volume = fabs(spim_vec_dot(columns[0], spim_vec_cross(columns[1], columns[2])));
    while (spim_source_has_steps(data)) data = data->input;
    for (int axis = 0; axis < 3; axis++) {
        self.data_sides.at[axis] = spim_vec_length(data->world_from_voxel.column[axis]);
        if (model->info.voxel_size_um[axis == 2 && scope->has_step ? 0 : axis] > 0) continue;
        /* In a projection, as in any single plane, that leaves an area. */
        const bool is_flat = axis == 2 && model->info.shape.z == 1;
        self.volume /= is_flat ? spim_vec_length(columns[2]) : self.data_sides.at[axis];
        self.volume_in_um = false;
        for (int i = 0; i < 3; i++) self.in_um[i] &= columns[axis].at[i] == 0;
    }
    return self;
}

static void give_lengths(spim_object *object, const ruler *self)
{
    const spim_vec voxel = {{object->centroid[0], object->centroid[1], object->centroid[2]}};
    const spim_vec world = spim_affine_point(&self->world_from_voxel, voxel);
    for (int axis = 0; axis < 3; axis++) {
        object->centroid_um[axis] = self->in_um[axis] ? world.at[axis] : NAN;
        object->centroid_voxels[axis] = world.at[axis] / self->data_sides.at[axis];
        object->centroid[axis] = self->in_um[axis] ? world.at[axis] : object->centroid_voxels[axis];
    }
    object->volume = (double)object->voxels * self->volume;
    object->volume_um3 = self->volume_in_um ? object->volume : NAN;
}

/* Up to a rounding that moves no voxel's centre into another. */
static bool is_same_grid(const spim_object_table *table, const spim_affine *labels_from_voxel)
{
    const spim_box box = spim_source_box(table->intensities);
    bool is_same = spim_box_equal(box, spim_source_box(table->labels));
    for (int i = 0; i < 8; i++) {
        const spim_vec corner = spim_bounds_corner(spim_box_bounds(box), i);
        is_same &= spim_vec_length(
                       spim_vec_sub(spim_affine_point(labels_from_voxel, corner), corner)) < 0.25;
    }
    return is_same;
}

/* Counts on the intensities' voxels, each cut into as many parts as it takes to lose no label. */
static spim_status count_regridded(spim_object_table *table, const spim_affine *labels_from_voxel,
                                   spim_region regions[2], spim_vec *part, spim_progress progress,
                                   spim_error *err)
{
    spim_box box = regions[0].box, whole = spim_source_box(table->intensities);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t parts =
            (int64_t)fmin(fmax(ceil(spim_vec_length(labels_from_voxel->column[axis]) - 0.01), 1),
                          MOST_REFINEMENT);
        part->at[axis] = 1 / (double)parts;
        box.start[axis] *= parts;
        box.stop[axis] *= parts;
        whole.stop[axis] *= parts;
    }
    const spim_affine voxel_from_part = spim_affine_scaling(*part),
                      labels_from_part = spim_affine_compose(labels_from_voxel, &voxel_from_part);
    spim_affine part_from_labels;
    spim_affine_invert(&labels_from_part, &part_from_labels);
    regions[0].box = regions[1].box = box =
        spim_box_around(spim_bounds_join_mapped(spim_bounds_empty(), &part_from_labels,
                                                spim_box_bounds(spim_source_box(table->labels))),
                        -0.49, box);
    if (spim_box_is_empty(box)) return SPIM_OK;

    const bool is_refined = !spim_box_equal(whole, spim_source_box(table->intensities));
    spim_source *sources[2] = {NULL, spim_source_hold(is_refined ? NULL : table->intensities)};
    spim_status status =
        spim_source_regridded(table->labels, &labels_from_part, whole.stop, &sources[0], err);
    if (!status && is_refined)
        status = spim_source_regridded(table->intensities, &voxel_from_part, whole.stop,
                                       &sources[1], err);
    if (!status) status = spim_objects_count(table, sources, regions[0], regions[1], progress, err);
    spim_source_destroy(sources[0]);
    spim_source_destroy(sources[1]);
    return status;
}

static spim_status measure_volume(spim_object_table *table, const spim_measure_scope *scope,
                                  spim_region labels, int64_t channel, spim_progress progress,
                                  spim_error *err)
{
    spim_source *const sources[] = {table->labels, table->intensities};
    const spim_axes *shape = &sources[1]->info.shape;
    const int64_t first = table->count, time = labels.time;
    spim_region regions[] = {
        {shape->t > 1 ? spim_time_of_labels(sources[1], time, sources[0]) : time,
         sources[0]->info.shape.c > 1 ? labels.channel : 0, labels.box},
        {shape->t > 1 ? time : 0, shape->c > 1 ? channel : 0, labels.box}};
    /* Labels from elsewhere lie on channel 0, from which the others may be registered apart. */
    const spim_affine drift = sources[0]->placements ? spim_affine_identity()
                                                     : drift_of(sources[1], regions[1],
                                                                (spim_region){regions[1].time}),
                      labels_from_voxel = spim_affine_compose(scope->labels_from_voxel, &drift);
    spim_vec part = {{1, 1, 1}};
    SPIM_TRY(is_same_grid(table, &labels_from_voxel)
                 ? spim_objects_count(table, sources, regions[0], regions[1], progress, err)
                 : count_regridded(table, &labels_from_voxel, regions, &part, progress, err));
    ruler lengths = ruler_for(table, scope, regions[1]);
    const spim_affine voxel_from_part = spim_affine_scaling(part);
    lengths.world_from_voxel = spim_affine_compose(&lengths.world_from_voxel, &voxel_from_part);
    lengths.volume *= part.at[0] * part.at[1] * part.at[2];
    table->lacks_um |= !lengths.volume_in_um;
    for (int64_t i = first; i < table->count; i++) {
        table->objects[i].time = time;
        table->objects[i].channel = scope->first_channel + channel;
        give_lengths(&table->objects[i], &lengths);
    }
    return SPIM_OK;
}

static spim_status find_intensities(spim_object_table *table, spim_source *given, bool is_marked,
                                    spim_error *err)
{
    const spim_source *labels = table->labels;
    if (!is_marked && !given)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' has no labels to measure; end its filters with label, voronoi-otsu "
                         "or remove-small, or give --labels of whole numbers",
                         labels->name);
    if (!given && spim_source_has_steps(labels))
        return spim_pipeline_follow(labels, spim_pipeline_data(labels), false, &table->intensities,
                                    err);
    table->intensities = spim_source_hold(given ? given : table->labels);
    return SPIM_OK;
}

static spim_status check_fit(const spim_object_table *table, int64_t label_channels,
                             spim_error *err)
{
    const spim_axes *a = &table->labels->info.shape, *b = &table->intensities->info.shape;
    const bool have_clocks =
        !isnan(spim_source_time(table->labels, 0) + spim_source_time(table->intensities, 0));
    if ((label_channels == b->c || label_channels == 1 || b->c == 1) &&
        (a->t == b->t || a->t == 1 || b->t == 1 || have_clocks))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "the labels '%s' do not fit '%s'; they need its number of channels and time "
                     "points, or one",
                     table->labels->name, table->intensities->name);
}

spim_status spim_refuse_unplaced(const spim_source *labels, const spim_source *data,
                                 spim_error *err)
{
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "the labels '%s' do not fit '%s'; they need its size, or a voxel size that "
                     "gives its extent, or a position",
                     labels->name, data->name);
}

/* A guess is refused, as there is no log to say it in. */
static spim_status lay_labels(const spim_object_table *table, spim_affine *labels_from_voxel,
                              spim_error *err)
{
    const spim_pose data = spim_pose_of(table->intensities),
                    own = spim_pose_of_labels(table->labels, &data);
    const spim_affine data_level = spim_finest_from_level(table->intensities),
                      own_level = spim_finest_from_level(table->labels),
                      from = spim_affine_compose(&data.map, &data_level),
                      to = spim_affine_compose(&own.map, &own_level);
    *labels_from_voxel = spim_affine_between(&to, &from);
    if (own.fit < SPIM_FIT_BINNED && spim_poses_overlap(&own, &data)) return SPIM_OK;
    if (!spim_box_equal(spim_source_box(table->labels), spim_source_box(table->intensities)) ||
        own.fit < SPIM_FIT_BINNED)
        return spim_refuse_unplaced(table->labels, table->intensities, err);
    *labels_from_voxel = spim_affine_identity(); /* an array beside a level of a pyramid */
    return SPIM_OK;
}

static spim_status measure_all(spim_object_table *table, const spim_measure_params *params,
                               spim_measure_scope scope, spim_error *err)
{
    const spim_source *labels = table->labels;
    int64_t marked = 0, last_marked = 0;
    for (int64_t c = 0; c < labels->info.shape.c; c++) {
        marked += labels->channels[c].is_labels;
        if (labels->channels[c].is_labels) last_marked = c;
    }
    SPIM_TRY(find_intensities(table, params->intensities, marked, err));
    const bool serves_all = labels->info.shape.c == 1 ||
                            (marked == 1 && params->intensities && params->intensities != labels);
    const int64_t label_channels = serves_all ? 1 : labels->info.shape.c;
    SPIM_TRY(check_fit(table, label_channels, err));
    spim_affine labels_from_voxel = spim_affine_identity();
    if (!scope.labels_from_voxel && params->intensities)
        SPIM_TRY(lay_labels(table, &labels_from_voxel, err));
    if (!scope.labels_from_voxel) scope.labels_from_voxel = &labels_from_voxel;
    if (spim_box_is_empty(scope.box)) scope.box = spim_source_box(table->intensities);

    const spim_axes *other = &table->intensities->info.shape;
    const int64_t channels = spim_max(label_channels, other->c),
                  volumes = (other->t > 1 ? other->t : labels->info.shape.t) * channels;
    spim_progress progress =
        spim_progress_begin(params->progress, params->progress_user, "measuring");
    for (int64_t i = 0; i < volumes; i++) {
        const int64_t channel = i % channels;
        const spim_region region = {i / channels, serves_all ? last_marked : channel, scope.box};
        if ((marked && !labels->channels[region.channel].is_labels) ||
            (scope.channels && !scope.channels[spim_min(channel, other->c - 1)]))
            continue;
        SPIM_TRY(measure_volume(table, &scope, region, channel,
                                spim_progress_share(progress, i, volumes), err));
    }
    return SPIM_OK;
}

static int in_order(const void *first, const void *second)
{
    const spim_object *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    if (a->channel != b->channel) return a->channel < b->channel ? -1 : 1;
    return (a->label > b->label) - (a->label < b->label);
}

spim_status spim_measure_into(spim_source *labels, const spim_measure_params *params,
                              const spim_measure_scope *scope, spim_object_table **table,
                              spim_error *err)
{
    if (!*table) *table = calloc(1, sizeof **table);
    spim_object_table *self = *table;
    if (!self) return spim_fail_memory(err, "a table");
    spim_source_destroy(self->labels);
    spim_source_destroy(self->intensities);
    self->labels = spim_source_hold(labels);
    self->intensities = NULL;
    SPIM_TRY(measure_all(self, params, *scope, err));
    if (self->count) qsort(self->objects, (size_t)self->count, sizeof *self->objects, in_order);
    return SPIM_OK;
}

spim_status spim_source_measure(spim_source *labels, const spim_measure_params *params,
                                spim_object_table **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(labels, err);
    spim_measure_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    spim_status status = spim_measure_into(labels, &own, &(spim_measure_scope){0}, out, err);
    if (status) {
        spim_object_table_destroy(*out);
        *out = NULL;
    }
    return status;
}
