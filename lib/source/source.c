#include "source/source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/unicode.h"
#include "os/privacy.h"

static spim_status check_shape(const spim_source_info *info, spim_error *err)
{
    const spim_axes *shape = &info->shape;
    const int64_t sides[3] = {shape->x, shape->y, shape->z};
    bool fits = shape->t >= 1 && shape->t <= INT32_MAX && shape->c >= 1 &&
                shape->c <= SPIM_MAX_CHANNELS && spim_size_product(sides) <= SPIM_MAX_VOXELS;
    for (int axis = 0; axis < 3; axis++) fits &= sides[axis] >= 1 && sides[axis] <= SPIM_MAX_SIDE;
    if (fits) return SPIM_OK;
    return spim_fail(err, SPIM_ERR_FORMAT,
                     "'%s' claims a size of %" PRId64 " x %" PRId64 " x %" PRId64
                     " voxels, %" PRId64 " channels and %" PRId64
                     " time points; a side may have 1 to %" PRId64
                     " voxels, and there may be %d channels",
                     info->name, shape->x, shape->y, shape->z, shape->c, shape->t, SPIM_MAX_SIDE,
                     SPIM_MAX_CHANNELS);
}

/* A size beyond what an option may give counts as unknown. An unknown one is taken from x. */
static spim_affine place_by_voxel_size(double size_um[3])
{
    double known = 1;
    for (int axis = 2; axis >= 0; axis--) {
        if (!(size_um[axis] >= 1e-9 && size_um[axis] <= 1e9)) size_um[axis] = 0;
        if (size_um[axis] > 0) known = size_um[axis];
    }
    spim_vec sides;
    for (int axis = 0; axis < 3; axis++) sides.at[axis] = size_um[axis] > 0 ? size_um[axis] : known;
    return spim_affine_scaling(sides);
}

void spim_container_release(spim_container *container)
{
    if (container && --container->holders == 0) container->destroy(container);
}

static void discard(spim_source *source)
{
    source->ops->close(source->state);
    spim_container_release(source->container);
    free(source->padding.pads);
    free(source->times);
    free(source->placements);
    free(source->channels);
    free(source->path);
    free(source->name);
    free(source);
}

spim_status spim_source_create(spim_source_info info, const spim_source_ops *ops, void *state,
                               spim_source **out, spim_error *err)
{
    *out = NULL;
    spim_status status = check_shape(&info, err);
    spim_source *source = status ? NULL : calloc(1, sizeof *source);
    if (!source) {
        ops->close(state);
        return status ? status : spim_fail_memory(err, "a source");
    }
    *source = (spim_source){.info = info,
                            .ops = ops,
                            .state = state,
                            .chunk = {1, 1, 1},
                            .unit = 1,
                            .series_zero = {{NAN}},
                            .start_s = NAN,
                            .holders = 1};
    for (int axis = 0; axis < 3; axis++) source->info.origin_um[axis] = NAN;
    source->info.name = source->name = spim_text_copy(info.name);
    source->info.level_count = (int)spim_max(info.level_count, 1);
    source->info.series_count = (int)spim_max(info.series_count, 1);
    source->world_from_voxel = place_by_voxel_size(source->info.voxel_size_um);
    source->levels[0] = (spim_level){{info.shape.x, info.shape.y, info.shape.z}, {1, 1, 1}};
    if (!(info.time_interval_s > 0 && isfinite(info.time_interval_s)))
        source->info.time_interval_s = 0;
    source->channels = calloc((size_t)info.shape.c, sizeof *source->channels);
    if (!source->name || !source->channels) {
        discard(source);
        return spim_fail_memory(err, "a source");
    }
    spim_url_strip_secrets(source->name);
    for (int64_t c = 0; c < info.shape.c; c++) {
        spim_channel *channel = &source->channels[c];
        spim_format(channel->name, sizeof channel->name, "ch%" PRId64, c);
        channel->info.name = channel->name;
    }
    *out = source;
    return SPIM_OK;
}

spim_source *spim_source_hold(spim_source *source)
{
    if (source) source->holders++;
    return source;
}

void spim_source_destroy(spim_source *source)
{
    if (source && --source->holders == 0) discard(source);
}

void spim_source_changed(spim_source *source)
{
    if (source) source->version++;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as operands are nested */
uint64_t spim_source_version(const spim_source *source)
{
    uint64_t version = 0;
    for (; source; source = source->input) {
        version += source->version + spim_source_version(source->operand) +
                   spim_source_version(source->last_operand);
        for (int64_t i = 0; i < source->part_count; i++)
            version += spim_source_version(source->parts[i]);
    }
    return version;
}

/* NULL stays NULL. */
static void *duplicate(const void *data, size_t bytes)
{
    void *copy = data && bytes ? malloc(bytes) : NULL;
    return copy ? memcpy(copy, data, bytes) : NULL;
}

uint64_t spim_source_hash(uint64_t hash, const spim_source *source)
{
    const uintptr_t address = (uintptr_t)source;
    return spim_hash(hash, &address, sizeof address);
}

spim_status spim_source_inherit(spim_source *source, const spim_source *like, spim_error *err)
{
    const size_t times = (size_t)source->info.shape.t, channels = (size_t)source->info.shape.c;
    for (size_t c = 0; c < channels; c++) {
        spim_channel *channel = &source->channels[c];
        *channel = like->channels[c];
        channel->info.name = channel->name;
        if (channel->info.color) channel->info.color = channel->color;
    }
    source->world_from_voxel = like->world_from_voxel;
    source->position = like->position;
    source->unit = like->unit;
    source->series_zero = like->series_zero;
    source->start_s = like->start_s;
    memcpy(source->info.origin_um, like->info.origin_um, sizeof like->info.origin_um);
    source->placements = duplicate(like->placements, times * channels * sizeof *like->placements);
    source->times = duplicate(like->times, times * sizeof *like->times);
    if ((like->placements && !source->placements) || (like->times && !source->times))
        return spim_fail_memory(err, "a source");
    for (int64_t i = 0; i < like->padding.count; i++)
        SPIM_TRY(spim_padding_add(&source->padding, like->padding.pads[i], err));
    return SPIM_OK;
}

spim_stated_skew spim_source_skew(const spim_source *source)
{
    const bool is_stack = source->info.shape.z > 1;
    spim_affine taken_from = spim_affine_identity();
    while (source->skew.deskew.angle == 0 && source->input && !source->parts) {
        const spim_descent *descent = &source->descent;
        if (descent->data) taken_from = spim_affine_compose(&descent->taken_from, &taken_from);
        source = descent->data ? descent->data : source->input;
    }
    spim_stated_skew skew = source->skew;
    const spim_vec *column = taken_from.column;
    bool keeps_planes = skew.deskew.angle != 0 && is_stack;
    for (int i = 0; i < 9; i++) keeps_planes &= i / 3 == i % 3 || column[i / 3].at[i % 3] == 0;
    if (!keeps_planes) return (spim_stated_skew){0};
    /* Planes that are mirrored, or come in reverse, lean the other way. */
    if (column[2].at[2] * column[skew.deskew.axis].at[skew.deskew.axis] < 0)
        skew.deskew.angle = copysign(180, skew.deskew.angle) - skew.deskew.angle;
    skew.deskew.step *= fabs(column[2].at[2]);
    skew.deskew.spacing *= fabs(column[2].at[2]);
    return skew;
}

double spim_source_time(const spim_source *source, int64_t time)
{
    if (!source || time < 0 || time >= source->info.shape.t) return NAN;
    if (source->times) return source->times[time] - source->times[0];
    return source->info.time_interval_s > 0 ? (double)time * source->info.time_interval_s : NAN;
}

void spim_source_set_color(spim_source *source, int64_t channel, uint32_t rgb)
{
    spim_channel *own = &source->channels[channel];
    spim_format(own->color, sizeof own->color, "#%06" PRIx32, rgb & 0xFFFFFF);
    own->info.color = own->color;
}

void spim_source_set_name(spim_source *source, int64_t channel, const char *name)
{
    if (!name || !*name) return;
    char *own = source->channels[channel].name;
    spim_format(own, sizeof source->channels[channel].name, "%s", name);
    spim_make_one_line(own);
    spim_make_utf8(own); /* names go into JSON and XML, which take nothing else */
}

void spim_source_set_window(spim_source *source, int64_t channel, double low, double high)
{
    if (!(low < high && isfinite(high - low))) return;
    source->channels[channel].window[0] = low;
    source->channels[channel].window[1] = high;
}

bool spim_source_has_name(const spim_source *source, int64_t channel)
{
    char usual[24];
    spim_format(usual, sizeof usual, "ch%" PRId64, channel);
    return strcmp(source->channels[channel].name, usual) != 0;
}

void spim_source_set_proportions(spim_source *source, spim_vec sides)
{
    const double *size_um = source->info.voxel_size_um;
    double unit = 1 / sides.at[0];
    for (int axis = 2; axis >= 0; axis--)
        if (size_um[axis] > 0) unit = size_um[axis] / sides.at[axis];
    if (size_um[0] + size_um[1] + size_um[2] == 0 && fabs(log10(unit)) < 9)
        source->unit = sides.at[0];
    for (int axis = 0; axis < 3; axis++) {
        double *own = &source->world_from_voxel.column[axis].at[axis];
        const double ratio = sides.at[axis] / sides.at[0];
        if (size_um[axis] == 0 && ratio > 1e-6 && ratio < 1e6 && isnormal(unit * sides.at[axis]))
            *own = copysign(unit * sides.at[axis], *own);
    }
}

spim_vec spim_source_sides(const spim_source *source)
{
    spim_vec sides;
    for (int axis = 0; axis < 3; axis++)
        sides.at[axis] = source->info.voxel_size_um[axis] > 0
                             ? source->info.voxel_size_um[axis]
                             : spim_vec_length(source->world_from_voxel.column[axis]);
    return sides;
}

const spim_source_info *spim_source_describe(const spim_source *source)
{
    return source ? &source->info : NULL;
}

const spim_channel_info *spim_source_channel(const spim_source *source, int64_t channel)
{
    bool exists = source && channel >= 0 && channel < source->info.shape.c;
    return exists ? &source->channels[channel].info : NULL;
}

spim_box spim_source_box(const spim_source *source)
{
    const spim_axes *shape = &source->info.shape;
    return (spim_box){.stop = {shape->x, shape->y, shape->z}};
}

uint64_t spim_source_bytes(const spim_source *source)
{
    const spim_axes *shape = &source->info.shape;
    return spim_size_mul(spim_size_product(spim_source_box(source).stop),
                         (uint64_t)(shape->t * shape->c) * spim_dtype_size(source->info.dtype));
}
