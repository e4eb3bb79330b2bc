/* A stage scan's voxels as cubes, by the filter `deskew`. */
#include "filter/pipeline.h"
#include "mesh/extract.h"
#include "source/boxes.h"

spim_status spim_solid_straighten(spim_context *ctx, const spim_deskew *deskew, bool is_calibrated,
                                  spim_solid *solid, spim_source **out, spim_error *err)
{
    *out = NULL;
    if (spim_box_is_empty(solid->region.box)) return SPIM_OK;
    const spim_affine map = solid->world_from_voxel;
    const spim_vec sides = spim_affine_sides(&map);
    const int64_t *start = solid->region.box.start, *stop = solid->region.box.stop;
    char steps[2][160];
    spim_format(steps[0], sizeof steps[0], "crop:start=%d,%d,%d:stop=%d,%d,%d", (int)start[0],
                (int)start[1], (int)start[2], (int)stop[0], (int)stop[1], (int)stop[2]);
    spim_format(steps[1], sizeof steps[1], "deskew:angle=%.17g:axis=%c:step=%.17g%s", deskew->angle,
                'x' + deskew->axis, map.column[2].at[deskew->axis],
                isnan(solid->iso) ? ":interpolation=nearest" : "");

    SPIM_TRY(spim_pipeline_begin(ctx, solid->source, out, err));
    if (is_calibrated) memcpy((*out)->info.voxel_size_um, sides.at, sizeof sides.at);
    for (int i = 0; i < SPIM_COUNT(steps); i++) {
        spim_source *before = *out;
        const spim_status status = spim_pipeline_add(
            before, steps[i], &(spim_step_context){.title = "option 'deskew'"}, out, err);
        spim_source_destroy(before);
        SPIM_TRY(status);
    }
    solid->source = *out;
    solid->world_from_voxel =
        spim_affine_scaling((spim_vec){{sides.at[0], sides.at[0], sides.at[0]}});
    solid->world_from_voxel.shift =
        spim_bounds_join_mapped(spim_bounds_empty(), &map, spim_box_bounds(solid->region.box)).low;
    solid->region.box = spim_source_box(*out);
    return SPIM_OK;
}
