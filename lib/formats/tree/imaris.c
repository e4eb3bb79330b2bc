/* Imaris 5.5 and later. All its attributes are texts, numbers too. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/missing.h"
#include "formats/common/numbering.h"
#include "formats/common/units.h"
#include "formats/tree/image.h"
#include "source/stamps.h"

/* One image of the file. */
typedef struct {
    spim_tree *tree;
    int series, level;
} imaris;

/* The groups of further images are numbered from 1. */
static spim_key root_of(const char *name, int series)
{
    return series ? spim_key_in("", "%s%d", name, series) : spim_key_in("", "%s", name);
}

static spim_key finest_of(int series)
{
    return spim_key_in(root_of("DataSet", series).text, "ResolutionLevel 0");
}

static spim_status read_info(imaris image, const char *name, json_t **out, spim_error *err)
{
    const spim_key group = spim_key_in(root_of("DataSetInfo", image.series).text, "%s", name);
    return spim_tree_attributes(image.tree, group.text, out, err);
}

static spim_key group_of(imaris image, int64_t time, int64_t channel)
{
    return spim_key_in(root_of("DataSet", image.series).text,
                       "ResolutionLevel %d/TimePoint %" PRId64 "/Channel %" PRId64, image.level,
                       time, channel);
}

static spim_status open_volume(void *user, int64_t time, int64_t channel, spim_chunked **out,
                               spim_error *err)
{
    const imaris *self = user;
    const spim_key path = spim_key_in(group_of(*self, time, channel).text, "Data");
    return spim_tree_volume(self->tree, path.text, out, err);
}

static double number_in(const json_t *attributes, const char *prefix, int suffix)
{
    const spim_key name = spim_key_in("", "%s%c", prefix, suffix);
    const json_t *value = json_object_get(attributes, name.text);
    return spim_stated_number(json_string_value(value),
                              json_number_value(json_array_get(value, 0)));
}

/* Raises *count to one past the highest number that follows the prefix in a group. */
static spim_status count_named(spim_tree *tree, const char *group, const char *prefix,
                               int64_t *count, spim_error *err)
{
    spim_names names = {0};
    spim_status status = tree->ops->list(tree, group, &names, err);
    for (int64_t i = 0; i < names.count && !status; i++) {
        if (!spim_starts_with(names.items[i], prefix)) continue;
        const double number = spim_stated_number(names.items[i] + strlen(prefix), -1);
        if (number < (double)spim_most_places(names.count))
            *count = spim_max(*count, (int64_t)fmax(number + 1, 0));
        else
            status = spim_fail(err, SPIM_ERR_FORMAT,
                               "'%s' has '%s/%s', but lacks most of those before it", tree->path,
                               group, names.items[i]);
    }
    spim_names_clear(&names);
    return status;
}

static spim_status has_volume(imaris image, int64_t time, int64_t channel, bool *found,
                              spim_error *err)
{
    return spim_tree_has(image.tree, spim_key_in(group_of(image, time, channel).text, "Data").text,
                         found, err);
}

/* Keeps the time points up to the last that has its last channel. */
static spim_status count_volumes(imaris image, const spim_open_request *request, spim_axes *shape,
                                 spim_error *err)
{
    enum { TIMES_LOOKED_AT = 16 };
    spim_tree *tree = image.tree;
    const spim_key finest = finest_of(image.series);
    SPIM_TRY(count_named(tree, finest.text, "TimePoint ", &shape->t, err));
    for (int t = 0; t < spim_min(shape->t, TIMES_LOOKED_AT); t++) {
        const spim_key group = spim_key_in(finest.text, "TimePoint %d", t);
        bool found;
        SPIM_TRY(spim_tree_has(tree, group.text, &found, err));
        if (found) SPIM_TRY(count_named(tree, group.text, "Channel ", &shape->c, err));
    }
    spim_axes promised = *shape;
    for (bool whole = false; shape->t > 1; shape->t--) {
        SPIM_TRY(has_volume(image, shape->t - 1, shape->c - 1, &whole, err));
        if (whole) break;
    }
    json_t *times;
    SPIM_TRY(read_info(image, "TimeInfo", &times, err));
    promised.t =
        spim_max(promised.t, (int64_t)fmin(fmax(number_in(times, "FileTimePoints", 0), 0), 1e9));
    json_decref(times);
    spim_warn_cut_short(request, promised, *shape);
    return SPIM_OK;
}

/* `presence` is the caller's in any case. `first` is the time and channel of a volume that is
 * there. */
static spim_status find_volumes(imaris image, const spim_open_request *request,
                                spim_presence *presence, spim_region *first, spim_error *err)
{
    spim_axes shape = {.z = 1};
    SPIM_TRY(count_volumes(image, request, &shape, err));
    shape.c = spim_min(shape.c, SPIM_MAX_CHANNELS + 1);
    SPIM_TRY(spim_presence_begin(presence, shape, err));
    memset(presence->present, true, (size_t)(shape.t * shape.c));
    for (int64_t i = shape.t * shape.c - 1;
         i >= 0 && spim_tree_may_look_for(image.tree, shape.t * shape.c); i--) {
        SPIM_TRY(has_volume(image, i / shape.c, i % shape.c, &presence->present[i], err));
        if (presence->present[i]) *first = (spim_region){i / shape.c, i % shape.c};
    }
    return SPIM_OK;
}

/* The data is padded to whole chunks, and the group states its true size. */
static spim_status measure_level(imaris image, spim_region volume, int64_t size[3],
                                 spim_chunked **array, spim_error *err)
{
    SPIM_TRY(open_volume(&image, volume.time, volume.channel, array, err));
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(image.tree, group_of(image, volume.time, volume.channel).text,
                                  &attributes, err));
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = spim_dims_pick(&(*array)->dims, (*array)->dims.size, (char)('X' + axis), 1);
        double stated = number_in(attributes, "ImageSize", 'X' + axis);
        if (stated >= 1 && stated < (double)size[axis]) size[axis] = (int64_t)stated;
    }
    json_decref(attributes);
    return SPIM_OK;
}

/* They read "2020-10-08 14:03:59.250", and count from 1. */
static spim_status read_times(imaris image, spim_source *source, spim_error *err)
{
    json_t *about;
    SPIM_TRY(read_info(image, "TimeInfo", &about, err));
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    double first = NAN, parts[6];
    for (int64_t t = 0; t < source->info.shape.t && !status; t++) {
        const spim_key name = spim_key_in("", "TimePoint%" PRId64, t + 1);
        if (spim_numbers_in(spim_json_word(about, name.text), ',', parts, 6) != 6) continue;
        if (isnan(first)) first = spim_seconds_of_date(parts);
        status = spim_stamps_add(&stamps, t,
                                 round((spim_seconds_of_date(parts) - first) * 1e3) / 1e3, err);
    }
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    json_decref(about);
    return status;
}

/* The extents run from corner to corner. */
static spim_status calibrate(imaris image, const int64_t size[3], spim_source_info *info,
                             spim_affine *map, spim_error *err)
{
    json_t *about;
    SPIM_TRY(read_info(image, "Image", &about, err));
    const char *name = spim_json_word(about, "Unit");
    const double unit = *name ? spim_micrometres_in(name) : 1;
    for (int axis = 0; axis < 3; axis++) {
        const double low = number_in(about, "ExtMin", '0' + axis),
                     extent = number_in(about, "ExtMax", '0' + axis) - low;
        info->voxel_size_um[axis] =
            spim_round_to_digits(fabs(extent) * unit / (double)size[axis], 12);
        map->column[axis].at[axis] = extent;
        map->shift.at[axis] = low * unit;
    }
    json_decref(about);
    return SPIM_OK;
}

static spim_status name_channels(imaris image, spim_source *source, spim_error *err)
{
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        json_t *about;
        SPIM_TRY(read_info(image, spim_key_in("", "Channel %" PRId64, c).text, &about, err));
        const char *name = spim_json_word(about, "Name");
        if (strcmp(name, "(name not specified)") != 0) spim_source_set_name(source, c, name);
        double range[2], color[3];
        if (spim_numbers_in(spim_json_word(about, "ColorRange"), ',', range, 2) == 2)
            spim_source_set_window(source, c, range[0], range[1]);
        if (spim_numbers_in(spim_json_word(about, "Color"), ',', color, 3) == 3) {
            uint32_t rgb = 0;
            for (int i = 0; i < 3; i++)
                rgb = rgb << 8 | (uint32_t)lround(255 * fmin(fmax(color[i], 0), 1));
            spim_source_set_color(source, c, rgb);
        }
        json_decref(about);
    }
    return SPIM_OK;
}

static spim_status count_images(spim_tree *tree, int *count, spim_error *err)
{
    bool found = true;
    for (*count = 1; found; *count += found)
        SPIM_TRY(spim_tree_has(tree, finest_of(*count).text, &found, err));
    return SPIM_OK;
}

static spim_status open_image(spim_tree *tree, const spim_open_request *request,
                              spim_presence *presence, spim_source **out, spim_error *err)
{
    const imaris image = {tree, request->series};
    int series;
    SPIM_TRY(count_images(tree, &series, err));
    SPIM_TRY(spim_check_series(request, series, err));
    int64_t count = 0, finest[3] = {0};
    SPIM_TRY(
        count_named(tree, root_of("DataSet", image.series).text, "ResolutionLevel ", &count, err));
    count = spim_min(count, SPIM_MAX_LEVELS);
    SPIM_TRY(spim_check_level(request, count, err));
    spim_region first = {0};
    SPIM_TRY(find_volumes(image, request, presence, &first, err));
    spim_source_info info = {.name = request->path,
                             .format = "imaris",
                             .shape = presence->shape,
                             .series_count = series};

    spim_level levels[SPIM_MAX_LEVELS];
    spim_chunked model = {0};
    for (int level = 0; level < count; level++) {
        spim_chunked *array = NULL;
        int64_t size[3];
        spim_status status =
            measure_level((imaris){tree, image.series, level}, first, size, &array, err);
        if (!status && level == request->level) model = *array;
        spim_chunked_close(array);
        if (status) return status;
        if (!level) memcpy(finest, size, sizeof size);
        levels[level] = spim_level_of_size(finest, size);
    }
    spim_affine map = {0};
    SPIM_TRY(calibrate(image, finest, &info, &map, err));
    imaris *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    *self = (imaris){tree, image.series, request->level};
    SPIM_TRY(spim_array_set_source(info, levels[request->level].size, &model,
                                   (spim_array_opener){open_volume, free, self}, out, err));
    for (int axis = 0; axis < 3; axis++)
        map.column[axis].at[axis] =
            copysign(spim_source_sides(*out).at[axis], map.column[axis].at[axis]);
    if (spim_source_is_calibrated(*out)) spim_source_place(*out, map, SPIM_POSITION_STATED);
    SPIM_TRY(name_channels(image, *out, err));
    SPIM_TRY(read_times(image, *out, err));
    SPIM_TRY(spim_source_pad_missing(*out, presence, "", request->logger, err));
    return spim_source_set_levels(*out, levels, (int)count, request->level, err);
}

spim_status spim_imaris_open(spim_tree *tree, const spim_open_request *request, spim_source **out,
                             spim_error *err)
{
    spim_presence presence = {{0}};
    spim_status status = open_image(tree, request, &presence, out, err);
    free(presence.present);
    return status;
}
