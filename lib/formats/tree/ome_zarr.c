/* OME-Zarr: multiscale images, their channels, and the groups that hold several. */
#include <stdlib.h>

#include "formats/common/record.h"
#include "formats/common/units.h"
#include "formats/tree/image.h"

enum { MOST_SERIES = 1 << 20 };

json_t *spim_ome_zarr_member(const json_t *attributes, const char *key)
{
    json_t *inner = json_object_get(json_object_get(attributes, "ome"), key);
    return inner ? inner : json_object_get(attributes, key);
}

bool spim_ome_zarr_is_image(const json_t *attributes)
{
    return json_object_get(json_array_get(spim_ome_zarr_member(attributes, "multiscales"), 0),
                           "datasets");
}

/* The items of a list for each axis, slowest first. */
static const json_t *item_for(const json_t *list, size_t dim, bool is_reversed)
{
    return json_array_get(list, is_reversed ? json_array_size(list) - 1 - dim : dim);
}

/* Returns whether there is a translation. */
static bool transform(const json_t *holder, bool is_reversed, spim_tree_image *image, int index)
{
    spim_tree_level *level = &image->levels[index];
    bool moves = false;
    const json_t *steps = json_object_get(holder, "coordinateTransformations");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i), *scale = json_object_get(step, "scale"),
                     *move = json_object_get(step, "translation");
        if (strcmp(spim_json_word(step, "type"), "identity") == 0) continue;
        const size_t count = json_array_size(scale ? scale : move);
        if (!count || (*image->letters && count != strlen(image->letters))) {
            image->has_unread_step = true;
            continue;
        }
        moves |= json_array_size(move) > 0;
        for (size_t dim = 0; dim < SPIM_MAX_RANK; dim++) {
            level->translation[dim] += json_number_value(item_for(move, dim, is_reversed));
            if (dim >= json_array_size(scale)) continue;
            double factor = json_number_value(item_for(scale, dim, is_reversed));
            level->scale[dim] = factor * (level->scale[dim] != 0 ? level->scale[dim] : 1);
            level->translation[dim] *= factor;
        }
    }
    return moves;
}

/* Our writer gives an image that has no position a translation of zeros. */
static bool has_made_up_position(const json_t *attributes, const json_t *pyramid,
                                 const spim_tree_level *finest)
{
    for (int dim = 0; dim < SPIM_MAX_RANK; dim++)
        if (finest->translation[dim] != 0) return false;
    const char *type = spim_json_word(pyramid, "type");
    return strcmp(spim_json_word(pyramid, "name"), "image") == 0 &&
           (strcmp(type, "mean") == 0 || strcmp(type, "max") == 0) &&
           !json_object_get(json_object_get(attributes, "spimray"), "position");
}

/* An axis of any name is known by its type. Those of space run z, y, x unless they are named so. */
static void read_axes(const json_t *axes, bool is_reversed, spim_tree_image *image)
{
    const int rank = (int)spim_size_min(json_array_size(axes), SPIM_MAX_RANK);
    char *letters = image->letters, next_in_space = 'X';
    spim_letters_from_names(axes, is_reversed, rank, letters);
    bool is_space_named = true;
    for (int dim = 0; dim < rank; dim++)
        if (strcmp(spim_json_word(item_for(axes, (size_t)dim, is_reversed), "type"), "space") == 0)
            is_space_named &= letters[dim] >= 'X';
    for (int dim = rank - 1; dim >= 0; dim--) {
        const json_t *axis = item_for(axes, (size_t)dim, is_reversed);
        const char *type = spim_json_word(axis, "type"), *unit = spim_json_word(axis, "unit");
        if (strcmp(type, "space") == 0 && !is_space_named) letters[dim] = next_in_space++;
        if (spim_axis_letter(type) != '?') letters[dim] = spim_axis_letter(type);
        if (letters[dim] != '?')
            image->unit[dim] =
                letters[dim] == 'T' ? spim_seconds_in(unit) : spim_micrometres_in(unit);
    }
    /* One of another type stands where the channels would. It is never space. */
    for (const char *free = "CT"; *free; free++) {
        char *other = strrchr(letters, '?');
        if (other && !strchr(letters, *free)) *other = *free;
    }
}

/* The N5 tools list axes as N5 lists dimensions, with x first. Python's list them as in Zarr. */
static bool lists_x_first(const spim_tree *tree, const json_t *axes)
{
    const json_t *last = item_for(axes, 0, true);
    return strcmp(tree->format, "n5") == 0 && last &&
           spim_axis_letter(spim_json_word(last, json_is_object(last) ? "name" : NULL)) != 'X';
}

spim_status spim_ome_zarr_read(const spim_tree *tree, const char *path, const json_t *attributes,
                               spim_tree_image *image, spim_error *err)
{
    const json_t *pyramid = json_array_get(spim_ome_zarr_member(attributes, "multiscales"), 0);
    const json_t *datasets = json_object_get(pyramid, "datasets");
    image->format = strcmp(tree->format, "zarr") == 0 ? "ome-zarr" : tree->format;
    image->keeps_maxima = strcmp(spim_json_word(pyramid, "type"), "max") == 0;
    image->count = (int)spim_size_min(json_array_size(datasets), SPIM_MAX_LEVELS);
    if (!image->count)
        return spim_fail(err, SPIM_ERR_FORMAT, "the multiscales of '%s' list no dataset",
                         tree->path);
    const bool is_reversed = lists_x_first(tree, json_object_get(pyramid, "axes"));
    read_axes(json_object_get(pyramid, "axes"), is_reversed, image);
    image->has_unread_step = json_object_get(pyramid, "coordinateSystems"); /* of version 0.6 */
    for (int i = 0; i < image->count; i++) {
        const json_t *dataset = json_array_get(datasets, (size_t)i);
        image->levels[i].path = spim_key_in(path, "%s", spim_json_word(dataset, "path"));
        const bool moves = transform(dataset, is_reversed, image, i);
        if ((transform(pyramid, is_reversed, image, i) || moves) && !i)
            image->has_position = !has_made_up_position(attributes, pyramid, image->levels);
    }
    return SPIM_OK;
}

/* The format demands a window. For a channel without one, our writer gives the range of its values;
 * one that has been edited since is the user's. */
static void read_window(const json_t *attributes, const json_t *channel, spim_source *source,
                        int64_t c)
{
    const json_t *window = json_object_get(channel, "window");
    const double start = json_number_value(json_object_get(window, "start")),
                 end = json_number_value(json_object_get(window, "end"));
    const json_t *pyramid = json_array_get(spim_ome_zarr_member(attributes, "multiscales"), 0);
    const bool is_made_up = strcmp(spim_json_word(pyramid, "name"), "image") == 0 &&
                            !json_object_get(channel, "window_is_saved") &&
                            json_number_value(json_object_get(window, "min")) == fmin(start, 0) &&
                            json_number_value(json_object_get(window, "max")) == end;
    if (!is_made_up) spim_source_set_window(source, c, start, end);
}

spim_status spim_ome_zarr_annotate(const json_t *attributes, spim_axes finest, spim_source *source,
                                   spim_error *err)
{
    const json_t *channels = json_object_get(spim_ome_zarr_member(attributes, "omero"), "channels"),
                 *record = json_object_get(attributes, "spimray");
    /* One colour for several channels is another writer's default. */
    bool differ = record || json_array_size(channels) == 1;
    for (size_t c = 1; c < json_array_size(channels); c++)
        differ |= strcmp(spim_json_word(json_array_get(channels, c), "color"),
                         spim_json_word(json_array_get(channels, 0), "color")) != 0;
    for (int64_t c = 0; c < source->info.shape.c; c++) {
        const json_t *channel = json_array_get(channels, (size_t)c);
        const char *color = spim_json_word(channel, "color");
        color += *color == '#';
        if (differ && !json_object_get(channel, "color_is_default") &&
            strspn(color, "0123456789abcdefABCDEF") == 6)
            spim_source_set_color(source, c, (uint32_t)strtoul(color, NULL, 16));
        spim_source_set_name(source, c, spim_json_word(channel, "label"));
        source->channels[c].is_labels = spim_ome_zarr_member(attributes, "image-label");
        source->channels[c].is_inactive = json_is_false(json_object_get(channel, "active"));
        read_window(attributes, channel, source, c);
    }
    return spim_record_apply(record, (spim_axes){0}, finest, source, err);
}

/* Each item is a path, or an object that has one. */
static spim_status add_paths(const char *group, const json_t *list, spim_names *paths,
                             spim_error *err)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *path = spim_json_word(item, json_is_object(item) ? "path" : NULL);
        SPIM_TRY(spim_names_add(paths, spim_key_in(group, "%s", path).text, err));
    }
    return SPIM_OK;
}

static spim_status add_fields(const char *well, const json_t *attributes, spim_names *images,
                              spim_error *err)
{
    return add_paths(well, json_object_get(spim_ome_zarr_member(attributes, "well"), "images"),
                     images, err);
}

static spim_status list_plate(spim_tree *tree, const char *path, const json_t *plate,
                              spim_names *images, spim_error *err)
{
    spim_names wells = {0};
    spim_status status = add_paths(path, json_object_get(plate, "wells"), &wells, err);
    for (int64_t i = 0; !status && i < wells.count && images->count < MOST_SERIES; i++) {
        json_t *attributes;
        status = spim_tree_attributes(tree, wells.items[i], &attributes, err);
        if (!status) status = add_fields(wells.items[i], attributes, images, err);
        json_decref(attributes);
    }
    spim_names_clear(&wells);
    return status;
}

static spim_status list_converted(spim_tree *tree, const char *path, spim_names *images,
                                  spim_error *err)
{
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(tree, spim_key_in(path, "OME").text, &attributes, err));
    spim_status status = add_paths(path, spim_ome_zarr_member(attributes, "series"), images, err);
    json_decref(attributes);
    for (bool found = !images->count; !status && found && images->count < MOST_SERIES;) {
        const spim_key next = spim_key_in(path, "%d", (int)images->count);
        status = spim_tree_has(tree, next.text, &found, err);
        if (!status && found) status = spim_names_add(images, next.text, err);
    }
    return status;
}

spim_status spim_ome_zarr_list_series(spim_tree *tree, const char *path, const json_t *attributes,
                                      spim_names *images, spim_error *err)
{
    if (spim_ome_zarr_member(attributes, "plate"))
        return list_plate(tree, path, spim_ome_zarr_member(attributes, "plate"), images, err);
    if (spim_ome_zarr_member(attributes, "bioformats2raw.layout"))
        return list_converted(tree, path, images, err);
    return add_fields(path, attributes, images, err);
}
