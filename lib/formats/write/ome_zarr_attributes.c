/* What OME-Zarr says of an image: its levels, its channels, and being labels. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "formats/common/record.h"
#include "formats/common/store.h"
#include "formats/write/ome_zarr.h"

/* The centre of voxel 0. Other programs put that of an image without a position at 0, so what is
 * cut from such an image counts from there. */
static spim_vec translation_of(const spim_zarr_pyramid *self)
{
    const spim_source *source = self->source;
    const spim_vec half = {{0.5, 0.5, 0.5}},
                   centre = spim_affine_point(&source->world_from_voxel, half);
    if (source->position == SPIM_POSITION_STATED) return centre;
    if (!source->position) return (spim_vec){{0}};
    const spim_source *image = self->as_labels ? self->as_labels->image : source;
    return spim_vec_sub(centre, spim_affine_direction(&image->world_from_voxel, half));
}

/* -1 for an axis that runs backwards. A turn is only in the record. */
static double sign_of(const spim_source *source, int axis)
{
    return spim_source_is_aligned(source) && source->world_from_voxel.column[axis].at[axis] < 0 ? -1
                                                                                                : 1;
}

/* Without a pixel size, lengths have no unit. */
static json_t *dataset_json(const spim_zarr_pyramid *self, int index)
{
    const spim_source *source = self->source;
    const double interval = source->info.time_interval_s, *factor = self->levels[index].factor,
                 unit = source->position ? source->unit : 1;
    const spim_vec sides = spim_source_sides(source), start = translation_of(self);
    double scale[3], shift[3];
    for (int axis = 0; axis < 3; axis++) {
        const double step = unit * sides.at[axis];
        scale[axis] = step * factor[axis];
        shift[axis] = step * (factor[axis] - 1) / 2 + sign_of(source, axis) * unit * start.at[axis];
    }
    return json_pack("{s:s, s:[{s:s, s:[f, f, f, f, f]}, {s:s, s:[f, f, f, f, f]}]}", "path",
                     spim_key_in("", "%d", index).text, "coordinateTransformations", "type",
                     "scale", "scale", interval > 0 ? interval : 1.0, 1.0, scale[2], scale[1],
                     scale[0], "type", "translation", "translation", 0.0, 0.0, shift[2], shift[1],
                     shift[0]);
}

/* The format "s*" would also leave out a unit that there is no memory for. */
static json_t *axis_json(char name, const char *type, const char *unit)
{
    return json_pack(unit ? "{s:s#, s:s, s:s}" : "{s:s#, s:s}", "name", &name, 1, "type", type,
                     "unit", unit);
}

static json_t *pyramid_json(const spim_zarr_pyramid *self)
{
    const spim_source_info *info = &self->source->info;
    json_t *axes =
        json_pack("[o, o]", axis_json('t', "time", info->time_interval_s > 0 ? "second" : NULL),
                  axis_json('c', "channel", NULL));
    for (int axis = 2; axis >= 0; axis--)
        axes = spim_json_appended(
            axes,
            axis_json("xyz"[axis], "space", info->voxel_size_um[axis] > 0 ? "micrometer" : NULL));
    json_t *datasets = json_array();
    for (int i = 0; i < self->count; i++)
        datasets = spim_json_appended(datasets, dataset_json(self, i));
    json_t *pyramid =
        json_pack("{s:s, s:s, s:o, s:o}", "name", "image", "type",
                  memchr(self->picks, false, (size_t)info->shape.c) ? "mean" : "nearest", "axes",
                  axes, "datasets", datasets);
    /* A level's scale is a size, which must grow. So a mirror is a step that all levels share. */
    const double x = sign_of(self->source, 0), y = sign_of(self->source, 1),
                 z = sign_of(self->source, 2);
    if (x + y + z == 3 || !json_object_set_new(pyramid, "coordinateTransformations",
                                               json_pack("[{s:s, s:[f, f, f, f, f]}]", "type",
                                                         "scale", "scale", 1.0, 1.0, z, y, x)))
        return pyramid;
    json_decref(pyramid);
    return NULL;
}

/* The format demands a colour and a window. The reader must know those that are made up, so that
 * they change no picture: such a colour is marked, and such a window is the range of the values. */
static json_t *channel_json(const spim_source *source, int64_t c, const spim_summary *summary)
{
    const spim_channel *channel = &source->channels[c];
    const bool is_saved = spim_channel_has_window(channel);
    const double low = summary->low > summary->high ? 0 : summary->low,
                 high = summary->high > low ? summary->high : low + 1,
                 start = is_saved ? channel->window[0] : low,
                 end = is_saved ? channel->window[1] : high;
    return json_pack("{s:s, s:s, s:o*, s:b, s:{s:f, s:f, s:f, s:f}, s:o*}", "label", channel->name,
                     "color", spim_key_in("", "%06" PRIx32, spim_save_color(source, c)).text,
                     "color_is_default", channel->info.color ? NULL : json_true(), "active",
                     !channel->is_inactive, "window", "min", fmin(fmin(low, start), 0), "max",
                     fmax(high, end), "start", start, "end", end, "window_is_saved",
                     is_saved ? json_true() : NULL);
}

/* The format knows only images of integers that are labels as a whole. */
static bool is_label_image(const spim_zarr_pyramid *pyramid)
{
    const spim_source *source = pyramid->source;
    if (pyramid->zarr_format == 3 && source->info.dtype == SPIM_DTYPE_BOOL) return false;
    for (int64_t c = 0; c < source->info.shape.c; c++)
        if (!source->channels[c].is_labels) return false;
    return source->info.dtype < SPIM_DTYPE_FLOAT32;
}

/* A store's numbers are all read as reals, but other programs take only integers for labels. NULL
 * if memory runs out. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the parser allows */
static json_t *copy_with_integers(json_t *json)
{
    if (json_is_real(json)) return spim_json_number(json_real_value(json));
    if (!json_is_array(json) && !json_is_object(json)) return json_incref(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object(), *value;
    for (size_t i = 0; i < json_array_size(json); i++)
        copy = spim_json_appended(copy, copy_with_integers(json_array_get(json, i)));
    const char *key;
    json_object_foreach (json, key, value)
        if (json_object_set_new(copy, key, copy_with_integers(value))) {
            json_decref(copy);
            return NULL;
        }
    return copy;
}

/* The labels' colours and properties are kept, and point to the image that they lie in. */
static json_t *label_json(const spim_label_image *labels)
{
    json_t *about =
        labels && json_is_object(labels->about) ? copy_with_integers(labels->about) : json_object();
    json_object_del(about, "version");
    if (!labels || !json_object_set_new(about, "source", json_pack("{s:s}", "image", "../../")))
        return about;
    json_decref(about);
    return NULL;
}

/* 0.4 states its version in each member. 0.5 states it once, and has them all under one key. */
char *spim_ngff_text(json_t *members, int zarr_format)
{
    json_t *const holders[] = {json_array_get(json_object_get(members, "multiscales"), 0),
                               json_object_get(members, "omero"),
                               json_object_get(members, "image-label")};
    bool failed = zarr_format == 3 && json_object_set_new(members, "version", json_string("0.5"));
    for (int i = 0; zarr_format == 2 && i < SPIM_COUNT(holders); i++)
        failed |= holders[i] && json_object_set_new(holders[i], "version", json_string("0.4"));
    json_t *all = zarr_format == 3 ? json_pack("{s:o}", "ome", members) : members;
    char *text = failed ? NULL : spim_json_indented(all);
    json_decref(all);
    return text;
}

char *spim_zarr_attributes(const spim_zarr_pyramid *pyramid)
{
    json_t *channels = json_array();
    for (int64_t c = 0; c < pyramid->source->info.shape.c; c++)
        channels =
            spim_json_appended(channels, channel_json(pyramid->source, c, &pyramid->summaries[c]));
    json_t *all = json_pack("{s:[o], s:{s:o, s:{s:s}}}", "multiscales", pyramid_json(pyramid),
                            "omero", "channels", channels, "rdefs", "model", "color");
    const bool failed = is_label_image(pyramid) &&
                        json_object_set_new(all, "image-label", label_json(pyramid->as_labels));
    char *standard = failed ? NULL : spim_ngff_text(json_incref(all), pyramid->zarr_format);
    json_decref(all);
    if (!standard) return NULL;

    /* The record goes in as text, as its numbers need all their digits. */
    spim_builder text = {0};
    *strrchr(standard, '\n') = '\0';
    spim_builder_add(&text, "%s,\n  \"spimray\": ", standard);
    spim_record_write(pyramid->source, SPIM_RECORD_TIMES, &text);
    spim_builder_add(&text, "\n}");
    free(standard);
    return spim_builder_finish(&text);
}
