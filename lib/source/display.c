/* What a source says of how to show it. */
#include <inttypes.h>

#include "base/abi.h"
#include "source/source.h"

/* A deskewed box starts where the raw one does. */
static spim_affine shown_map(const spim_source *source, int64_t channel)
{
    const spim_affine own = spim_source_placement(source, 0, channel),
                      finest_from_level = spim_finest_from_level(source);
    spim_affine level_from_finest = spim_affine_identity();
    spim_affine_invert(&finest_from_level, &level_from_finest);
    const spim_affine raw = spim_affine_compose(&own, &level_from_finest);
    const spim_deskew deskew = spim_source_skew(source).deskew;
    if (deskew.angle == 0) return raw;
    const spim_box box = spim_finest_box(source);
    spim_affine map = spim_deskew_map(&deskew, spim_affine_sides(&raw), box.stop);
    const spim_vec corner =
        spim_bounds_join_mapped(spim_bounds_empty(), &raw, spim_box_bounds(box)).low;
    map.shift = spim_vec_move(map.shift, 1, corner);
    return map;
}

spim_status spim_source_display(const spim_source *source, int64_t channel, spim_display *display,
                                spim_error *err)
{
    SPIM_REQUIRE(source, err);
    SPIM_REQUIRE(display, err);
    if (!spim_source_channel(source, channel))
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has no channel %" PRId64, source->name,
                         channel);
    const spim_channel *its = &source->channels[channel];
    const spim_affine map = shown_map(source, channel);
    spim_display own = {.is_labels = its->is_labels, .is_inactive = its->is_inactive};
    for (int i = 0; i < 12; i++)
        own.world_from_voxel[i] = (i % 4 < 3 ? map.column[i % 4] : map.shift).at[i / 4];
    return spim_result_write(display, &own, sizeof own, err);
}
