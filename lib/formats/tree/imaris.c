/* Imaris 5.5 and later. All its attributes are texts, numbers too. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/units.h"
#include "formats/tree/image.h"

typedef struct {
    spim_tree *tree;
    int level;
} imaris;

static spim_key group_of(int level, int64_t time, int64_t channel)
{
    return spim_key_in("DataSet", "ResolutionLevel %d/TimePoint %" PRId64 "/Channel %" PRId64,
                       level, time, channel);
}

static spim_status open_volume(void *user, int64_t time, int64_t channel, spim_chunked **out,
                               spim_error *err)
{
    const imaris *self = user;
    const spim_key path = spim_key_in(group_of(self->level, time, channel).text, "Data");
    return spim_tree_volume(self->tree, path.text, out, err);
}

static double number_in(const json_t *attributes, const char *prefix, int suffix)
{
    const spim_key name = spim_key_in("", "%s%c", prefix, suffix);
    const json_t *value = json_object_get(attributes, name.text);
    return spim_stated_number(json_string_value(value),
                              json_number_value(json_array_get(value, 0)));
}

static spim_status count_named(spim_tree *tree, const char *group, const char *prefix,
                               int64_t *count, spim_error *err)
{
    spim_names names = {0};
    spim_status status = tree->ops->list(tree, group, &names, err);
    *count = 0;
    for (int64_t i = 0; i < names.count; i++) *count += spim_starts_with(names.items[i], prefix);
    spim_names_clear(&names);
    return status;
}

/* Keeps the time points up to the last that has its last channel. */
static spim_status count_volumes(spim_tree *tree, const spim_open_request *request,
                                 spim_axes *shape, spim_error *err)
{
    SPIM_TRY(count_named(tree, SPIM_IMARIS_MARK, "TimePoint ", &shape->t, err));
    SPIM_TRY(count_named(tree, SPIM_IMARIS_MARK "/TimePoint 0", "Channel ", &shape->c, err));
    spim_axes promised = *shape;
    for (bool whole = false; shape->t > 1; shape->t--) {
        const spim_key last = spim_key_in(group_of(0, shape->t - 1, shape->c - 1).text, "Data");
        SPIM_TRY(spim_tree_has(tree, last.text, &whole, err));
        if (whole) break;
    }
    json_t *times;
    SPIM_TRY(spim_tree_attributes(tree, "DataSetInfo/TimeInfo", &times, err));
    promised.t =
        spim_max(promised.t, (int64_t)fmin(fmax(number_in(times, "FileTimePoints", 0), 0), 1e9));
    json_decref(times);
    spim_warn_cut_short(request, promised, *shape);
    return SPIM_OK;
}

/* The data is padded to whole chunks, and the group states its true size. */
static spim_status measure_level(spim_tree *tree, int level, int64_t size[3], spim_chunked **array,
                                 spim_error *err)
{
    SPIM_TRY(open_volume(&(imaris){tree, level}, 0, 0, array, err));
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(tree, group_of(level, 0, 0).text, &attributes, err));
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = spim_dims_pick(&(*array)->dims, (*array)->dims.size, (char)('X' + axis), 1);
        double stated = number_in(attributes, "ImageSize", 'X' + axis);
        if (stated >= 1 && stated < (double)size[axis]) size[axis] = (int64_t)stated;
    }
    json_decref(attributes);
    return SPIM_OK;
}

/* Since 1 March of the year 0, from "2020-10-08 14:03:59.250"; NaN for anything else. */
static double seconds_of(const char *stamp)
{
    double part[6];
    if (spim_numbers_in(stamp, ',', part, 6) != 6) return NAN;
    double year = part[0] - (part[1] < 3), month = fmod(part[1] + 9, 12);
    double days = 365 * year + floor(year / 4) - floor(year / 100) + floor(year / 400) +
                  floor((153 * month + 2) / 5) + part[2];
    return ((days * 24 + part[3]) * 60 + part[4]) * 60 + part[5];
}

static spim_status calibrate(spim_tree *tree, const int64_t size[3], spim_source_info *info,
                             spim_error *err)
{
    json_t *about;
    SPIM_TRY(spim_tree_attributes(tree, "DataSetInfo/Image", &about, err));
    const char *unit = spim_json_word(about, "Unit");
    for (int axis = 0; axis < 3; axis++) {
        double extent =
            number_in(about, "ExtMax", '0' + axis) - number_in(about, "ExtMin", '0' + axis);
        info->voxel_size_um[axis] = spim_round_to_digits(
            fabs(extent) * (*unit ? spim_micrometres_in(unit) : 1) / (double)size[axis], 12);
    }
    json_decref(about);
    SPIM_TRY(spim_tree_attributes(tree, "DataSetInfo/TimeInfo", &about, err));
    double span = seconds_of(spim_json_word(
                      about, spim_key_in("", "TimePoint%" PRId64, info->shape.t).text)) -
                  seconds_of(spim_json_word(about, "TimePoint1"));
    info->time_interval_s = round(span * 1e3) / 1e3 / (double)spim_max(info->shape.t - 1, 1);
    json_decref(about);
    return SPIM_OK;
}

static void name_channels(spim_tree *tree, spim_source *source)
{
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        json_t *about;
        spim_tree_attributes(tree, spim_key_in("DataSetInfo", "Channel %" PRId64, c).text, &about,
                             NULL);
        const char *name = spim_json_word(about, "Name");
        if (strcmp(name, "(name not specified)") != 0) spim_source_set_name(source, c, name);
        double color[3];
        if (spim_numbers_in(spim_json_word(about, "Color"), ',', color, 3) == 3) {
            uint32_t rgb = 0;
            for (int i = 0; i < 3; i++)
                rgb = rgb << 8 | (uint32_t)lround(255 * fmin(fmax(color[i], 0), 1));
            spim_source_set_color(source, c, rgb);
        }
        json_decref(about);
    }
}

spim_status spim_imaris_open(spim_tree *tree, const spim_open_request *request, spim_source **out,
                             spim_error *err)
{
    spim_source_info info = {.name = request->path, .format = "imaris"};
    int64_t count, finest[3] = {0};
    SPIM_TRY(count_named(tree, "DataSet", "ResolutionLevel ", &count, err));
    count = spim_min(count, SPIM_MAX_LEVELS);
    SPIM_TRY(spim_check_level(request, count, err));
    SPIM_TRY(count_volumes(tree, request, &info.shape, err));

    spim_level levels[SPIM_MAX_LEVELS];
    spim_chunked model = {0};
    for (int level = 0; level < count; level++) {
        spim_chunked *array = NULL;
        int64_t size[3];
        spim_status status = measure_level(tree, level, size, &array, err);
        if (!status && level == request->level) model = *array;
        spim_chunked_close(array);
        if (status) return status;
        if (!level) memcpy(finest, size, sizeof size);
        levels[level] = spim_level_of_size(finest, size);
    }
    SPIM_TRY(calibrate(tree, finest, &info, err));
    imaris *self = malloc(sizeof *self);
    if (!self) return spim_fail_memory(err, "a source");
    *self = (imaris){tree, request->level};
    SPIM_TRY(spim_array_set_source(info, levels[request->level].size, &model,
                                   (spim_array_opener){open_volume, free, self}, out, err));
    spim_source_set_levels(*out, levels, (int)count, request->level);
    name_channels(tree, *out);
    return SPIM_OK;
}
