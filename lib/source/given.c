#include "source/given.h"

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

spim_status spim_source_create_given(spim_source_info info, const spim_source_ops *ops, void *state,
                                     spim_source **out, spim_error *err)
{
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
    return status == SPIM_ERR_FORMAT ? spim_fail_within(err, SPIM_ERR_ARGUMENT, "bad shape")
                                     : status;
}
