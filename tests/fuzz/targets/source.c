/* Opens the first file, and reads the corners of its first and last series and level. The text
 * may have lines of path=, pattern=, input_axes=, dataset= and raw=. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "formats/format.h"
#include "fuzz.h"

enum { SIDE = 6 };

static void take_options(char *text, const char **path, spim_open_params *params)
{
    const char *const names[] = {"path", "pattern", "input_axes", "dataset", "raw"};
    const char **values[] = {path, &params->pattern, &params->input_axes, &params->dataset,
                             &params->raw};
    while (text) {
        char *value = spim_split(&text, '\n');
        const char *name = spim_split(&value, '=');
        for (int i = 0; value && i < SPIM_COUNT(names); i++)
            if (strcmp(name, names[i]) == 0) *values[i] = value;
    }
}

static void check_geometry(const spim_source *source)
{
    const spim_source_info *info = &source->info;
    const spim_affine placed = spim_source_placement(source, info->shape.t - 1, info->shape.c - 1);
    spim_affine inverse;
    fuzz_require(spim_affine_invert(&placed, &inverse) && isfinite(spim_vec_length(inverse.shift)),
                 "a volume has a place", info->name);
    for (int axis = 0; axis < 3; axis++)
        fuzz_require(info->voxel_size_um[axis] >= 0 && isfinite(info->voxel_size_um[axis]),
                     "a voxel's size is a length", info->name);
    fuzz_require(info->time_interval_s >= 0 && isfinite(info->time_interval_s),
                 "the interval is a time", info->name);
}

static spim_status read_corner(spim_source *source, bool last, spim_error *err)
{
    const spim_axes shape = source->info.shape;
    spim_read_params corner = {sizeof corner, last * (shape.t - 1), last * (shape.c - 1),
                               spim_source_box(source)};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t side = spim_min(SIDE, corner.box.stop[axis]);
        corner.box.start[axis] = last * (corner.box.stop[axis] - side);
        corner.box.stop[axis] = corner.box.start[axis] + side;
    }
    spim_stats stats = {sizeof stats};
    SPIM_TRY(spim_source_stats(source, &corner, &stats, err));
    fuzz_say("%s corner of '%s': sum %g", last ? "last" : "first",
             spim_source_channel(source, corner.channel)->name, stats.sum);
    return SPIM_OK;
}

static spim_status examine(spim_source *source, spim_error *err)
{
    const spim_source_info *info = spim_source_describe(source);
    const spim_axes shape = info->shape;
    fuzz_say("%s %s %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
             ", voxel %g,%g,%g, interval %g, %d series, %d levels",
             info->format, spim_dtype_name(info->dtype), shape.t, shape.c, shape.z, shape.y,
             shape.x, info->voxel_size_um[0], info->voxel_size_um[1], info->voxel_size_um[2],
             info->time_interval_s, info->series_count, info->level_count);
    fuzz_require(shape.t > 0 && shape.c > 0 && shape.z > 0 && shape.y > 0 && shape.x > 0,
                 "a source has voxels", info->name);
    const spim_deskew skew = source->skew.deskew;
    if (skew.angle != 0)
        fuzz_say("%s", spim_deskew_phrase(&skew, spim_source_sides(source), true).text);
    check_geometry(source);
    spim_scene *scene;
    FUZZ_SUCCEEDS(spim_scene_create(&scene, err), err);
    FUZZ_SUCCEEDS(spim_scene_set(scene, "channels", "0", err), err);
    spim_status status = fuzz_set_up_picture(scene, source, err);
    spim_scene_destroy(scene);
    if (status) return status;
    SPIM_TRY(read_corner(source, false, err));
    return read_corner(source, true, err);
}

spim_status fuzz_source(const fuzz_input *input, spim_error *err)
{
    const char *path = input->first;
    spim_open_params params = {sizeof params};
    take_options(input->text, &path, &params);
    if (spim_path_is_built_in(path)) return SPIM_OK;
    spim_source *source, *other = NULL;
    SPIM_TRY(spim_source_open(input->ctx, path, &params, &source, err));
    spim_status status = examine(source, err);
    const int series = source->info.series_count - 1, level = source->info.level_count - 1;
    if (!status && (series || level))
        status = spim_source_open_beside(input->ctx, source, series, level, &other, err);
    spim_source_destroy(source);
    if (other) status = examine(other, err);
    spim_source_destroy(other);
    return status;
}
