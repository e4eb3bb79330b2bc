/* What the XML of a CZI says of a series. */
#include <stdlib.h>

#include "formats/common/samples.h"
#include "formats/common/units.h"
#include "formats/czi/czi.h"
#include "source/stamps.h"

#define DIMENSIONS "Information/Image/Dimensions/"

/* Experiments and hardware settings have elements of the same names deeper down. */
static const spim_xml *find(const spim_czi_contents *contents, const char *path)
{
    return spim_xml_find(spim_xml_child(contents->document, "Metadata"), path);
}

static double number_in(const spim_xml *element, const char *name, double absent)
{
    return spim_stated_number(spim_xml_child_text(element, name), absent);
}

/* The sibling with that index, or if they state none, at that place. */
static const spim_xml *item_at(const spim_xml *item, const char *attribute, int64_t index)
{
    for (int64_t place = 0; item; item = spim_xml_next(item), place++)
        if (spim_stated_number(spim_xml_attribute(item, attribute), (double)place) == (double)index)
            break;
    return item;
}

void spim_czi_describe(const spim_czi_contents *contents, spim_source_info *info)
{
    SPIM_XML_EACH (distance, find(contents, "Scaling/Items"), "Distance") {
        const char *id = spim_xml_attribute(distance, "Id");
        if (id && *id >= 'X' && *id <= 'Z' && !id[1])
            info->voxel_size_um[*id - 'X'] =
                spim_round_to_digits(1e6 * number_in(distance, "Value", 0), 12);
    }
    const spim_xml *image = find(contents, "Information/Image");
    info->shape.t = (int64_t)fmin(fmax(number_in(image, "SizeT", 0), 0), INT32_MAX);
    /* Views and scenes may each have their own depth. */
    if (info->series_count == 1)
        info->shape.z = (int64_t)fmin(fmax(number_in(image, "SizeZ", 0), 0), INT32_MAX);
    info->time_interval_s =
        number_in(find(contents, DIMENSIONS "T/Positions/Interval"), "Increment", 0);
}

/* Display ranges are shares of the type's whole range, however many bits the camera has. */
static void name_channels(const spim_czi_series *series, spim_source *source)
{
    const spim_xml *acquired = find(series->contents, DIMENSIONS "Channels/Channel"),
                   *shown = find(series->contents, "DisplaySetting/Channels/Channel");
    const spim_dtype dtype = source->info.dtype;
    const double full = dtype == SPIM_DTYPE_UINT8 ? 255 : (dtype == SPIM_DTYPE_UINT16 ? 65535 : 0);
    /* A subset lists only its own channels, but they may keep their numbers. */
    const bool is_subset = !item_at(acquired, "", series->channels[series->channel_count - 1]);
    for (int rank = 0; rank < series->channel_count; rank++) {
        const int64_t index = is_subset ? rank : series->channels[rank];
        const spim_xml *own = item_at(acquired, "", index), *look = item_at(shown, "", index);
        const char *name = spim_xml_attribute(own, "Name"),
                   *color = spim_xml_child_text(look, "Color");
        const char *selected = spim_xml_child_text(look, "IsSelected");
        if (!name) name = spim_xml_attribute(look, "Name");
        if (!color) color = spim_xml_child_text(own, "Color");
        const int64_t first = series->firsts[rank], colors = series->firsts[rank + 1] - first;
        for (int64_t c = first; c < spim_min(first + colors, source->info.shape.c); c++) {
            spim_source_set_name(source, c, name);
            source->channels[c].is_inactive = selected && spim_same_word(selected, "false");
            if (color && *color == '#')
                spim_source_set_color(source, c, (uint32_t)strtoul(color + 1, NULL, 16));
            if (colors > 1)
                spim_source_name_sample(source, c, series->channel_count > 1 ? name : NULL,
                                        (int)(c - first));
            if (spim_xml_child(look, "Low") || spim_xml_child(look, "High"))
                spim_source_set_window(source, c,
                                       spim_round_to_digits(full * number_in(look, "Low", 0), 7),
                                       spim_round_to_digits(full * number_in(look, "High", 1), 7));
        }
    }
}

/* The XML lists the seconds, or leaves them to an attachment: its size, a count, and doubles. */
static spim_status read_times(const spim_czi_series *series, spim_source *source, spim_error *err)
{
    const spim_bytes attached = series->contents->stamps;
    const char *listed =
        spim_xml_child_text(find(series->contents, DIMENSIONS "T/Positions/List"), "Offsets");
    spim_stamps stamps = {0};
    spim_status status = SPIM_OK;
    for (int64_t t = 0; t < source->info.shape.t && !status; t++) {
        double seconds = NAN;
        if (listed) {
            spim_numbers_in(listed, '.', &seconds, 1);
            listed += strcspn(listed, " \t\r\n");
            listed += strspn(listed, " \t\r\n");
        } else if (16 + 8 * (uint64_t)t <= attached.size && t < spim_i32_at(attached.data + 4)) {
            seconds = spim_real_at(attached.data + 8 + 8 * t, 8, false);
        }
        status = spim_stamps_add(&stamps, t, seconds, err);
    }
    if (!status) status = spim_source_set_times(source, &stamps, err);
    free(stamps.items);
    return status;
}

/* A Lightsheet states the stage's place for each view, and ZEN black for each scene: that of the
 * middle of a frame whose corner is pixel 0. x is NaN without either. */
static spim_vec frame_position(const spim_czi_series *series, const spim_xml *view)
{
    const spim_xml *scene = item_at(find(series->contents, DIMENSIONS "S/Scenes/Scene"), "Index",
                                    series->model->start[CZI_S]),
                   *place = spim_xml_find(scene, "Positions/Position");
    spim_vec position;
    for (int axis = 0; axis < 3; axis++) {
        char name[] = "PositionX", *letter = &name[strlen(name) - 1];
        *letter = (char)('X' + axis);
        position.at[axis] = number_in(
            view, name, spim_stated_number(spim_xml_attribute(place, letter), axis ? 0 : NAN));
    }
    return position;
}

/* Otherwise all scenes share one grid of pixels. */
static void place(const spim_czi_series *series, const spim_xml *view, spim_box pixels,
                  spim_source *source)
{
    const double *size_um = source->info.voxel_size_um;
    spim_vec corner = frame_position(series, view);
    double middle[2] = {series->model->size[0] / 2.0, series->model->size[1] / 2.0};
    if (isnan(corner.at[0])) {
        const spim_xml *first = item_at(find(series->contents, DIMENSIONS "S/Scenes/Scene"),
                                        "Index", series->first_scene);
        corner = (spim_vec){
            {0, 0, number_in(find(series->contents, DIMENSIONS "Z"), "StartPosition", 0)}};
        const bool is_stated =
            spim_numbers_in(spim_xml_child_text(first, "CenterPosition"), '.', corner.at, 2) == 2;
        if (!is_stated && source->info.series_count == 1 && !pixels.start[0] && !pixels.start[1])
            return;
        for (int axis = 0; axis < 2; axis++) middle[axis] = is_stated ? series->middle[axis] : 0;
    }
    for (int axis = 0; axis < 2; axis++)
        corner.at[axis] += ((double)pixels.start[axis] - middle[axis]) * size_um[axis];
    if (spim_source_is_calibrated(source))
        spim_source_set_origin(source, corner);
    else if (source->info.series_count > 1 && size_um[1] + size_um[2] == 0)
        spim_source_place(source,
                          (spim_affine){{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}},
                                        {{(double)pixels.start[0], (double)pixels.start[1]}}},
                          SPIM_POSITION_STATED);
}

/* In degrees from the first; 0 for that one, and for none. */
static double turn_of(const spim_czi_contents *contents, const spim_xml *view)
{
    const double turn = number_in(view, "Offset", 0) -
                        number_in(find(contents, DIMENSIONS "V/Views/View"), "Offset", 0);
    return view && fabs(turn) > 0.01 ? turn : 0;
}

bool spim_czi_has_parallel_views(const spim_czi_contents *contents)
{
    int64_t count = 0;
    SPIM_XML_EACH (view, find(contents, DIMENSIONS "V/Views"), "View") {
        if (turn_of(contents, view) != 0) return false;
        count++;
    }
    return count > 1;
}

spim_status spim_czi_annotate(const void *user, spim_box pixels, spim_source *source,
                              spim_error *err)
{
    const spim_czi_series *series = user;
    const spim_xml *view =
        item_at(find(series->contents, DIMENSIONS "V/Views/View"), "", series->model->start[CZI_V]);
    const double turn = turn_of(series->contents, view);
    if (turn != 0)
        spim_log(
            series->logger, SPIM_LOG_NOTE,
            "view %d of '%s' was taken %g degrees from the first, and is shown as it is stored; "
            "views lie on each other only once they are registered, as by BigStitcher",
            series->model->start[CZI_V], source->name, turn);
    place(series, view, pixels, source);
    name_channels(series, source);
    /* The Lattice Lightsheet 7 states the stage's step as z. "Shift60" is sheared upright already.
     * The sense is that of Zeiss's own transform to the cover glass. */
    const char *shear = spim_xml_child_text(find(series->contents, DIMENSIONS "Z"), "ZAxisShear");
    if (shear && strcmp(shear, "Skew60") == 0)
        source->skew = (spim_stated_skew){{.angle = 30, .axis = 1, NAN, NAN}, true};
    return read_times(series, source, err);
}
