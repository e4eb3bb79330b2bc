#include "source/given.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/stamps.h"

static spim_status check_voxels(const spim_source_info *info, spim_error *err)
{
    if (!spim_dtype_size(info->dtype))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has no valid dtype", info->name);
    for (int axis = 0; axis < 3; axis++) {
        double size = info->voxel_size_um[axis];
        if (!isfinite(size) || size < 0)
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "'%s' has a voxel size of %g; give a positive one, or 0 if it is unknown",
                info->name, size);
    }
    return SPIM_OK;
}

static spim_status take_times(spim_source *source, const double *times_s, spim_error *err)
{
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    for (int64_t t = 0; t < source->info.shape.t && !status; t++)
        status = isfinite(times_s[t]) && (!t || times_s[t] >= times_s[t - 1])
                     ? spim_stamps_add(&stamps, t, times_s[t], err)
                     : spim_fail(err, SPIM_ERR_ARGUMENT,
                                 "time point %" PRId64
                                 " of '%s' is at %g s; give times that are finite and do not fall",
                                 t, source->name, times_s[t]);
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    return status;
}

static spim_status take_origin(spim_source *source, const double *origin_um, spim_error *err)
{
    const spim_vec corner = {{origin_um[0], origin_um[1], origin_um[2]}};
    if (!(spim_vec_length(corner) <= SPIM_REACH_UM))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the origin of '%s' is not within 1e15 µm of 0; give one that is, or none",
                         source->name);
    spim_source_set_origin(source, corner);
    return SPIM_OK;
}

static spim_status take_map(spim_source *source, const double *rows, spim_error *err)
{
    spim_affine map;
    for (int i = 0; i < 12; i++) (i % 4 < 3 ? &map.column[i % 4] : &map.shift)->at[i / 4] = rows[i];
    if (!spim_is_within_reach(map))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "the affine map of '%s' flattens it, or has a number beyond 1e15",
                         source->name);
    const spim_vec sides = spim_affine_sides(&map);
    memcpy(source->info.voxel_size_um, sides.at, sizeof sides.at);
    spim_source_place(source, map, SPIM_POSITION_STATED);
    return SPIM_OK;
}

static spim_status annotate(spim_source *source, const spim_array *about, spim_error *err)
{
    if (about->origin_um) SPIM_TRY(take_origin(source, about->origin_um, err));
    if (about->world_from_voxel) SPIM_TRY(take_map(source, about->world_from_voxel, err));
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        if (about->channel_names) spim_source_set_name(source, c, about->channel_names[c]);
        if (about->channel_colors) spim_source_set_color(source, c, about->channel_colors[c]);
    }
    return about->times_s ? take_times(source, about->times_s, err) : SPIM_OK;
}

spim_status spim_source_create_given(const spim_array *about, const char *format,
                                     const spim_source_ops *ops, void *state, spim_source **out,
                                     spim_error *err)
{
    spim_source_info info = {
        .name = about->name, .format = format, .shape = about->shape, .dtype = about->dtype};
    memcpy(info.voxel_size_um, about->voxel_size_um, sizeof info.voxel_size_um);
    if (!info.shape.t) info.shape.t = 1;
    if (!info.shape.c) info.shape.c = 1;
    if (!info.shape.z) info.shape.z = 1;
    if (!info.name) info.name = "array";
    spim_status status = check_voxels(&info, err);
    if (status) {
        ops->close(state);
        return status;
    }
    status = spim_source_create(info, ops, state, out, err);
    if (status == SPIM_ERR_FORMAT) return spim_fail_within(err, SPIM_ERR_ARGUMENT, "bad shape");
    if (!status) status = annotate(*out, about, err);
    if (status) {
        spim_source_destroy(*out);
        *out = NULL;
    }
    return status;
}
