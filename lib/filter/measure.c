/* Measuring labelled objects: which labels go with which intensities, and on which grid. */
#include <stdlib.h>

#include "base/abi.h"
#include "base/growing.h"
#include "filter/census.h"
#include "filter/object_table.h"
#include "filter/pipeline.h"
#include "filter/ruler.h"
#include "source/pose.h"
#include "source/regridded.h"
#include "source/stamps.h"

enum { MOST_REFINEMENT = 16 };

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
static spim_ruler ruler_for(const spim_object_table *table, const spim_measure_scope *scope,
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
    spim_ruler self = {
        spim_affine_compose(scope->world_from_voxel ? scope->world_from_voxel : &map, &drift),
        {true, true, true},
        .volume_in_um = true,
        .is_flat = table->intensities->info.shape.z == 1,
        .lengths_in_um = true};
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
        self.lengths_in_um &= is_flat;
        for (int i = 0; i < 3; i++) self.in_um[i] &= columns[axis].at[i] == 0;
    }
    return self;
}

/* Up to a rounding that moves no voxel's centre into another. */
static bool is_same_grid(spim_box box, const spim_source *other,
                         const spim_affine *other_from_voxel)
{
    bool is_same = spim_box_equal(box, spim_source_box(other));
    for (int i = 0; i < 8; i++) {
        const spim_vec corner = spim_bounds_corner(spim_box_bounds(box), i);
        is_same &= spim_vec_length(
                       spim_vec_sub(spim_affine_point(other_from_voxel, corner), corner)) < 0.25;
    }
    return is_same;
}

/* Objects are counted on the intensities' voxels, each cut into as many parts as it takes to lose
 * no label. */
typedef struct {
    spim_box whole, box; /* of parts */
    spim_affine voxel_from_part;
} grid;

static grid grid_for(const spim_object_table *table, const spim_affine *labels_from_voxel,
                     spim_box box)
{
    grid self = {spim_source_box(table->intensities), box, spim_affine_identity()};
    if (is_same_grid(self.whole, table->labels, labels_from_voxel)) return self;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t parts =
            (int64_t)fmin(fmax(ceil(spim_vec_length(labels_from_voxel->column[axis]) - 0.01), 1),
                          MOST_REFINEMENT);
        self.voxel_from_part.column[axis].at[axis] = 1 / (double)parts;
        self.box.start[axis] *= parts;
        self.box.stop[axis] *= parts;
        self.whole.stop[axis] *= parts;
    }
    const spim_affine labels_from_part =
        spim_affine_compose(labels_from_voxel, &self.voxel_from_part);
    spim_affine part_from_labels;
    spim_affine_invert(&labels_from_part, &part_from_labels);
    self.box =
        spim_box_around(spim_bounds_join_mapped(spim_bounds_empty(), &part_from_labels,
                                                spim_box_bounds(spim_source_box(table->labels))),
                        -0.49, self.box);
    return self;
}

/* With `pads`, what lies beyond the source's faces is padding. The caller destroys *out. */
static spim_status lay_on_grid(const grid *self, spim_source *source,
                               const spim_affine *source_from_voxel, bool pads, spim_source **out,
                               spim_error *err)
{
    const spim_affine map = spim_affine_compose(source_from_voxel, &self->voxel_from_part);
    if (is_same_grid(self->whole, source, &map)) {
        *out = spim_source_hold(source);
        return SPIM_OK;
    }
    SPIM_TRY(spim_source_regridded(source, &map, self->whole.stop, out, err));
    for (int face = 0; face < 6 && pads; face++) {
        spim_pad pad = {SPIM_EVERY, SPIM_EVERY};
        const int64_t wall = face % 2 ? spim_source_box(source).stop[face / 2] : 0;
        spim_pad_cut(&pad, face / 2, (double)wall, face % 2);
        SPIM_TRY(spim_padding_add(&(*out)->padding, spim_pad_before(&map, pad), err));
    }
    return SPIM_OK;
}

/* Lays an input's wanted channels on the grid of the intensities' volume `own`. */
static spim_status lay_channels(spim_object_table *table, const spim_measured_input *input,
                                const grid *on, spim_region own, spim_census *census,
                                spim_error *err)
{
    const int64_t time = input->source == table->intensities
                             ? own.time
                             : spim_time_beside(table->intensities, own.time, input->source);
    const spim_affine first_from_own = drift_of(table->intensities, own, (spim_region){0}),
                      input_from_own = spim_affine_compose(&input->from_voxel, &first_from_own);
    for (int64_t c = 0; c < input->source->info.shape.c; c++) {
        if (input->channels && !input->channels[c]) continue;
        const spim_affine drift = drift_of(input->source, (spim_region){0}, (spim_region){time, c}),
                          map = spim_affine_compose(&drift, &input_from_own);
        spim_counted_volume *volume = &census->channels[input->first_channel + c];
        *volume = (spim_counted_volume){NULL, time, c};
        SPIM_TRY(lay_on_grid(on, input->source, &map, input->first_channel + c != census->own,
                             &volume->source, err));
        SPIM_TRY(spim_object_table_name(table, input->first_channel + c, input->source, c, err));
    }
    return SPIM_OK;
}

static spim_status lay_all_channels(spim_object_table *table, const spim_measure_scope *scope,
                                    const grid *on, spim_region own, spim_census *census,
                                    spim_error *err)
{
    const spim_measured_input first = {table->intensities, scope->channels, scope->first_channel,
                                       spim_affine_identity()};
    int64_t count = first.first_channel + first.source->info.shape.c;
    for (int i = 0; i < scope->other_count; i++)
        count =
            spim_max(count, scope->others[i].first_channel + scope->others[i].source->info.shape.c);
    census->own = scope->first_channel + own.channel;
    census->channels = calloc((size_t)count, sizeof *census->channels);
    if (!census->channels) return spim_fail_memory(err, "the channels");
    census->channel_count = count;
    for (int i = -1; i < scope->other_count; i++)
        SPIM_TRY(lay_channels(table, i < 0 ? &first : &scope->others[i], on, own, census, err));
    return SPIM_OK;
}

static void take_intensities_of(spim_object *object, int64_t channel)
{
    object->mean = object->means[channel];
    object->sum = object->sums[channel];
    object->max = object->maxima[channel];
}

/* `like` has the objects' time and channel. */
static spim_status list_objects(spim_object_table *table, const spim_census *census,
                                const spim_tallies *tallies, const spim_ruler *ruler,
                                spim_region like, spim_error *err)
{
    const int64_t channels = tallies->channels;
    double *values;
    SPIM_TRY(spim_object_table_allocate(table, 3 * channels * tallies->count, &values, err));
    for (int64_t i = 0; i < tallies->count; i++, values += 3 * channels) {
        const spim_tally *tally = spim_tallies_at(tallies, i);
        SPIM_TRY(SPIM_RESERVE(table->objects, table->capacity, table->count, err));
        spim_object *object = &table->objects[table->count++];
        *object = spim_ruler_measure(ruler, &census->crofton, tally);
        object->time = like.time;
        object->channel = like.channel;
        object->channel_count = channels;
        object->means = values;
        object->sums = values + channels;
        object->maxima = values + 2 * channels;
        for (int64_t c = 0; c < channels; c++) {
            const spim_value_tally *one = &tally->channels[c];
            values[c] = one->count > 0 ? one->sum / one->count : NAN;
            values[channels + c] = one->count > 0 ? one->sum : NAN;
            values[2 * channels + c] = one->count > 0 ? one->max : NAN;
        }
        take_intensities_of(object, census->own);
    }
    return SPIM_OK;
}

static spim_status measure_volume(spim_object_table *table, const spim_measure_scope *scope,
                                  spim_region labels, int64_t channel, spim_progress progress,
                                  spim_error *err)
{
    const spim_axes *shape = &table->intensities->info.shape;
    const int64_t time = labels.time;
    const spim_region own = {shape->t > 1 ? time : 0, shape->c > 1 ? channel : 0};
    /* Labels from elsewhere lie on channel 0, from which the others may be registered apart. */
    const spim_affine drift = table->labels->placements
                                  ? spim_affine_identity()
                                  : drift_of(table->intensities, own, (spim_region){own.time}),
                      labels_from_voxel = spim_affine_compose(scope->labels_from_voxel, &drift);
    const grid on = grid_for(table, &labels_from_voxel, labels.box);
    spim_ruler ruler = ruler_for(table, scope, own);
    ruler.world_from_voxel = spim_affine_compose(&ruler.world_from_voxel, &on.voxel_from_part);
    for (int axis = 0; axis < 3; axis++) ruler.volume *= on.voxel_from_part.column[axis].at[axis];
    table->lacks_um |= !ruler.volume_in_um;
    if (spim_box_is_empty(on.box)) return SPIM_OK;

    spim_census census = {
        on.box,
        {NULL, shape->t > 1 ? spim_time_of_labels(table->intensities, time, table->labels) : time,
         table->labels->info.shape.c > 1 ? labels.channel : 0},
        .world_from_voxel = ruler.world_from_voxel,
        .crofton = spim_crofton_for(&ruler.world_from_voxel)};
    spim_status status =
        lay_on_grid(&on, table->labels, &labels_from_voxel, false, &census.labels.source, err);
    if (!status) status = lay_all_channels(table, scope, &on, own, &census, err);
    spim_tallies tallies = {census.channel_count};
    if (!status) status = spim_census_take(&census, &tallies, progress, err);
    if (!status)
        status = list_objects(table, &census, &tallies, &ruler,
                              (spim_region){time, scope->first_channel + channel}, err);
    spim_tallies_clear(&tallies);
    spim_source_destroy(census.labels.source);
    for (int64_t c = 0; c < census.channel_count; c++)
        spim_source_destroy(census.channels[c].source);
    free(census.channels);
    return status;
}

/* Whether one set of labels has the same objects in all channels. */
static bool channels_lie_alike(const spim_source *source)
{
    for (int64_t i = 0; i < source->padding.count; i++)
        if (source->padding.pads[i].channel != SPIM_EVERY) return false;
    return !source->placements;
}

static spim_status repeat_objects(spim_object_table *table, const int64_t range[2], int64_t channel,
                                  spim_error *err)
{
    for (int64_t i = range[0]; i < range[1]; i++) {
        SPIM_TRY(SPIM_RESERVE(table->objects, table->capacity, table->count, err));
        spim_object *object = &table->objects[table->count++];
        *object = table->objects[i];
        object->channel = channel;
        take_intensities_of(object, channel);
    }
    return SPIM_OK;
}

static spim_status find_intensities(spim_object_table *table, spim_source *given, bool is_marked,
                                    spim_error *err)
{
    const spim_source *labels = table->labels;
    if (!is_marked && !given)
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' has no labels to measure; end its filters with label, watershed, "
                         "voronoi-otsu or find-spots, or give --labels of whole numbers",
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
    const bool counts_once = serves_all && channels_lie_alike(table->intensities);
    int64_t counted_time = -1, counted[2] = {0};
    for (int64_t i = 0; i < volumes; i++) {
        const int64_t channel = i % channels;
        const spim_region region = {i / channels, serves_all ? last_marked : channel, scope.box};
        if ((marked && !labels->channels[region.channel].is_labels) ||
            (scope.channels && !scope.channels[spim_min(channel, other->c - 1)]))
            continue;
        if (counts_once && region.time == counted_time) {
            SPIM_TRY(repeat_objects(table, counted, scope.first_channel + channel, err));
            continue;
        }
        counted_time = region.time;
        counted[0] = table->count;
        SPIM_TRY(measure_volume(table, &scope, region, channel,
                                counts_once
                                    ? spim_progress_share(progress, region.time, volumes / channels)
                                    : spim_progress_share(progress, i, volumes),
                                err));
        counted[1] = table->count;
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
