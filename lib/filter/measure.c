/* Measuring labelled objects: which labels go with which intensities, and the units of lengths. */
#include <stdlib.h>

#include "base/abi.h"
#include "filter/pipeline.h"
#include "filter/tally.h"

/* Turns voxel coordinates into lengths. */
typedef struct {
    spim_affine world_from_voxel;
    bool in_um[3]; /* of the world's axes */
    double volume; /* of a voxel */
    bool volume_in_um;
    spim_vec data_sides; /* of a voxel before any step, in the world */
} ruler;

static ruler ruler_for(const spim_object_table *table, const spim_measure_scope *scope,
                       int64_t time, int64_t channel)
{
    const bool is_placed = scope->world_from_voxel || table->intensities->info.voxel_size_um[0] > 0;
    const spim_source *model = is_placed ? table->intensities : table->labels, *data = model;
    ruler self = {scope->world_from_voxel
                      ? *scope->world_from_voxel
                      : spim_source_placement(model, spim_min(time, model->info.shape.t - 1),
                                              spim_min(channel, model->info.shape.c - 1)),
                  {true, true, true},
                  .volume_in_um = true};
    const spim_vec *columns = self.world_from_voxel.column;
    self.volume = fabs(spim_vec_dot(columns[0], spim_vec_cross(columns[1], columns[2])));
    while (spim_source_has_steps(data)) data = data->input;
    for (int axis = 0; axis < 3; axis++) {
        self.data_sides.at[axis] = spim_vec_length(data->world_from_voxel.column[axis]);
        if (model->info.voxel_size_um[axis == 2 && scope->has_step ? 0 : axis] > 0) continue;
        self.volume /= self.data_sides.at[axis];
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

static spim_region region_in(const spim_source *source, int64_t time, int64_t channel, spim_box box)
{
    return (spim_region){source->info.shape.t > 1 ? time : 0,
                         source->info.shape.c > 1 ? channel : 0, box};
}

static spim_status measure_volume(spim_object_table *table, const spim_measure_scope *scope,
                                  spim_region labels, int64_t channel, spim_progress progress,
                                  spim_error *err)
{
    const int64_t first = table->count, time = labels.time;
    SPIM_TRY(spim_objects_count(table, region_in(table->labels, time, labels.channel, labels.box),
                                region_in(table->intensities, time, channel, labels.box), progress,
                                err));
    const ruler lengths = ruler_for(table, scope, time, channel);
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
    if (!is_marked && (!given || spim_dtype_is_float(labels->info.dtype)))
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
    if (a->x == b->x && a->y == b->y && a->z == b->z &&
        (label_channels == b->c || label_channels == 1 || b->c == 1) &&
        (a->t == b->t || a->t == 1 || b->t == 1))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "the labels '%s' do not fit '%s'; they need its size, and its number of "
                     "channels and time points or one",
                     table->labels->name, table->intensities->name);
}

static spim_status measure_all(spim_object_table *table, const spim_measure_params *params,
                               const spim_measure_scope *scope, spim_error *err)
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

    const spim_axes *other = &table->intensities->info.shape;
    const int64_t channels = spim_max(label_channels, other->c),
                  volumes = spim_max(labels->info.shape.t, other->t) * channels;
    spim_progress progress =
        spim_progress_begin(params->progress, params->progress_user, "measuring");
    for (int64_t i = 0; i < volumes; i++) {
        const int64_t channel = i % channels;
        const spim_region region = {i / channels, serves_all ? last_marked : channel, scope->box};
        if ((marked && !labels->channels[region.channel].is_labels) ||
            (scope->channels && !scope->channels[spim_min(channel, other->c - 1)]))
            continue;
        SPIM_TRY(measure_volume(table, scope, region, channel,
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
    SPIM_TRY(measure_all(self, params, scope, err));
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
    spim_status status =
        spim_measure_into(labels, &own, &(spim_measure_scope){spim_source_box(labels)}, out, err);
    if (status) {
        spim_object_table_destroy(*out);
        *out = NULL;
    }
    return status;
}
