/* Moving each time point onto the first. All are registered when the step is built, since its
 * padding depends on their shifts. */
#include "registration/drift.h"

#include <inttypes.h>

#include "compute/context.h"
#include "filter/channels.h"
#include "filter/geometry.h"
#include "filter/pipeline.h"

/* A shift that is whole to this much is taken to be, which spares the voxels an interpolation. */
static const double negligible = 0.03;

/* False if `reference` names none of that input's channels. */
static bool choose_channels(spim_build *build, const spim_source *const *inputs, int count,
                            int index, bool *chosen)
{
    const char *list = spim_step_setting(build->step, "reference")->text;
    const size_t channels = (size_t)inputs[index]->info.shape.c;
    char *rest =
        list && !spim_same_word(list, "all") ? spim_build_allocate(build, strlen(list) + 1) : NULL;
    memset(chosen, !rest, channels);
    if (rest) memcpy(rest, list, strlen(list) + 1);
    while (rest && !build->status)
        if (spim_channel_choose(inputs, count, index, spim_trim(spim_split(&rest, ',')), chosen,
                                build->err))
            build->status = spim_fail_within(build->err, SPIM_ERR_ARGUMENT, "key 'reference'");
    return memchr(chosen, true, channels);
}

/* Several inputs must move alike, so all go by the unfiltered voxels of one of them. */
static const spim_source *choose_reference(spim_build *build, bool *chosen)
{
    for (int i = 0; i < build->input_count && build->input_count > 1; i++)
        if (build->inputs[i]->info.shape.t == build->source->info.shape.t &&
            choose_channels(build, (const spim_source *const *)build->inputs, build->input_count, i,
                            chosen))
            return build->inputs[i];
    choose_channels(build, &build->source, 1, 0, chosen);
    return build->source;
}

/* Files without a voxel size are taken to span the same box. */
static spim_affine own_from_reference(const spim_source *own, const spim_source *reference)
{
    if (own == reference) return spim_affine_identity();
    const spim_source *data = own->descent.data;
    spim_affine map = spim_affine_between(&data->world_from_voxel, &reference->world_from_voxel);
    if (!spim_source_is_calibrated(data) || !spim_source_is_calibrated(reference)) {
        map = spim_affine_identity();
        for (int axis = 0; axis < 3; axis++)
            map.column[axis].at[axis] = (double)spim_source_box(data).stop[axis] /
                                        (double)spim_source_box(reference).stop[axis];
    }
    return spim_affine_between(&own->descent.taken_from, &map);
}

static void tell(const spim_build *build, const spim_solved *times, int64_t count)
{
    int64_t loose = 0, flat = 0, first_loose = 0;
    double furthest = 0;
    for (int64_t t = count - 1; t > 0; t--) {
        loose += times[t].group != 0;
        flat += !times[t].group && times[t].group_in_z;
        if (times[t].group) first_loose = t;
        furthest = fmax(furthest, spim_vec_length(times[t].shift));
    }
    spim_logger *logger = &build->ctx->logger;
    if (loose)
        spim_log(logger, SPIM_LOG_WARNING,
                 "%s: %" PRId64 " time point(s), the first being %" PRId64
                 ", cannot be registered with time point 0, and follow their neighbours (limit= "
                 "searches further)",
                 build->title, loose, first_loose);
    if (flat)
        spim_log(logger, SPIM_LOG_WARNING,
                 "%s: %" PRId64
                 " time point(s) cannot be registered along z, where they hardly change",
                 build->title, flat);
    spim_log(logger, SPIM_LOG_NOTE, "%s: moving the time points by up to %.1f voxels", build->title,
             furthest);
}

/* NULL after a failure. */
static const spim_vec *measure(spim_build *build, int64_t count)
{
    bool chosen[SPIM_MAX_CHANNELS];
    spim_vec *shifts = spim_build_allocate(build, (uint64_t)count * sizeof *shifts);
    spim_solved *times = spim_build_allocate(build, (uint64_t)count * sizeof *times);
    const bool is_limited = spim_step_has(build->step, "limit");
    spim_drift_query query = {choose_reference(build, chosen), chosen,
                              is_limited ? (int64_t)spim_step_number(build->step, "limit") : 0,
                              .interrupt = build->ctx->interrupt};
    if (!build->status) build->status = spim_context_device(build->ctx, &query.device, build->err);
    if (!build->status) build->status = spim_drift_find(&query, times, build->err);
    spim_device_release(query.device);
    if (build->status) return NULL;
    tell(build, times, count);
    const spim_affine map = own_from_reference(build->source, query.source);
    for (int64_t t = 0; t < count; t++) {
        shifts[t] = spim_affine_direction(&map, times[t].shift);
        for (double *way = shifts[t].at; way < shifts[t].at + 3; way++)
            if (fabs(*way - round(*way)) < negligible) *way = round(*way);
    }
    return shifts;
}

/* The step is built for each kind of channel, and again for labels that follow it. */
static spim_node *drift(spim_build *build, spim_node *input)
{
    int64_t count = build->source->info.shape.t;
    if (count == 1 && !build->followed)
        spim_log(&build->ctx->logger, SPIM_LOG_NOTE, "%s: '%s' has one time point, which stays",
                 build->title, build->source->name);
    if (count == 1) return input;
    const spim_vec *shifts =
        spim_parts_shifts(build->followed ? build->followed : build->parts, &count);
    if (!shifts && !build->followed) shifts = measure(build, count);
    return shifts ? spim_node_shifted(build, input, shifts, count) : input;
}

/* clang-format off */
const spim_filter_row spim_drift_filters[] = {
    {{"drift", spim_restoring_group, "Moves each time point onto the first", "drift",
      SPIM_KEYS(SPIM_KEY("reference", "The channels to go by, by number or name; all by default", NULL,
                         SPIM_KEY_TEXT),
                SPIM_KEY("limit", "The most voxels from one time point to the next; by default a third "
                                  "of a side, up to 64 or a sixteenth of it",
                         NULL, SPIM_INTEGERS(1, 1 << 22)),
                &spim_interpolation_key)},
     drift, .traits = SPIM_RESAMPLES | SPIM_MOVES},
    {{0}}};
/* clang-format on */
