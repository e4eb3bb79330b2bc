/* The conventions by which Fiji, ilastik, xarray, Neuroglancer, COSEM and the N5 tools note axes,
 * voxel sizes and positions on arrays that are not OME-Zarr. */
#include "base/json.h"
#include "formats/common/units.h"
#include "formats/tree/image.h"

/* A list of sizes belongs to the fastest dimensions. `units` is one word, or a list of them. */
static void take_sizes(const json_t *sizes, const json_t *units, const char *usual_unit,
                       bool fastest_first, int rank, spim_tree_image *image)
{
    const int count = (int)spim_size_min(json_array_size(sizes), (size_t)rank);
    for (int i = 0; i < count; i++) {
        const int dim = fastest_first ? rank - 1 - i : rank - count + i;
        const char *unit =
            spim_json_word(json_is_array(units) ? json_array_get(units, (size_t)i) : units, NULL);
        if (!*unit) unit = usual_unit;
        image->levels[0].scale[dim] = json_number_value(json_array_get(sizes, (size_t)i));
        image->unit[dim] = spim_micrometres_in(unit) + spim_seconds_in(unit);
    }
}

/* For the sizes that are taken. `part` of a voxel lies between that place and its centre. */
static void take_place(const json_t *place, double part, bool fastest_first, int rank,
                       spim_tree_image *image)
{
    spim_tree_level *finest = image->levels;
    const int count = (int)spim_size_min(json_array_size(place), (size_t)rank);
    for (int i = 0; i < count; i++) {
        const int dim = fastest_first ? rank - 1 - i : rank - count + i;
        finest->translation[dim] =
            json_number_value(json_array_get(place, (size_t)i)) + part * finest->scale[dim];
        image->has_position |= finest->scale[dim] != 0;
    }
}

static void take_ilastik_axes(const char *tags, int rank, char *letters)
{
    json_t *parsed;
    spim_json_load(tags, strlen(tags), 0, &parsed, NULL);
    const json_t *axes = json_object_get(parsed, "axes");
    for (size_t dim = 0; json_array_size(axes) == (size_t)rank && dim < (size_t)rank; dim++)
        letters[dim] = spim_axis_letter(spim_json_word(json_array_get(axes, dim), "key"));
    json_decref(parsed);
}

/* N5 Viewer's levels all state the finest one's size, and their own factors. */
static void take_factors(const json_t *factors, int rank, spim_tree_image *image)
{
    for (int i = 0; i < rank; i++) {
        const double factor = json_number_value(json_array_get(factors, (size_t)i));
        if (factor > 0) image->levels[0].scale[rank - 1 - i] *= factor;
    }
}

static void take_cosem(const json_t *transform, int rank, spim_tree_image *image)
{
    const bool fastest_first = *spim_json_word(transform, "ordering") == 'F';
    take_sizes(json_object_get(transform, "scale"), json_object_get(transform, "units"), "",
               fastest_first, rank, image);
    take_place(json_object_get(transform, "translate"), 0, fastest_first, rank, image);
}

static void annotate(const spim_tree *tree, const json_t *attributes, int rank,
                     spim_tree_image *image)
{
    const bool is_n5 = strcmp(tree->format, "n5") == 0;
    const json_t *pixel = json_object_get(attributes, "pixelResolution");
    const json_t *units = json_object_get(attributes, "units");
    take_sizes(json_object_get(attributes, "resolution"),
               units ? units : json_object_get(attributes, "unit"), "", is_n5, rank, image);
    take_place(json_object_get(attributes, "offset"), 0.5, is_n5, rank, image);
    take_sizes(json_is_object(pixel) ? json_object_get(pixel, "dimensions") : pixel,
               json_object_get(pixel, "unit"), "", true, rank, image);
    if (pixel) take_factors(json_object_get(attributes, "downsamplingFactors"), rank, image);
    take_sizes(json_object_get(attributes, "element_size_um"), NULL, "um", false, rank, image);
    take_cosem(json_object_get(attributes, "transform"), rank, image);

    const char *word = spim_json_word(attributes, "axes");
    for (int dim = 0; strlen(word) == (size_t)rank && dim < rank; dim++)
        image->letters[dim] = spim_axis_letter((const char[]){word[dim], '\0'});
    spim_letters_from_names(json_object_get(attributes, "axes"), is_n5, rank, image->letters);
    spim_letters_from_names(json_object_get(attributes, "_ARRAY_DIMENSIONS"), false, rank,
                            image->letters);
    spim_letters_from_names(json_object_get(attributes, "DIMENSION_LABELS"), false, rank,
                            image->letters);
    take_ilastik_axes(spim_json_word(attributes, "axistags"), rank, image->letters);
}

spim_status spim_bare_image_read(spim_tree *tree, const char *path, spim_node_kind kind,
                                 const json_t *attributes, spim_tree_image *image, spim_error *err)
{
    image->format = tree->format;
    image->count = 1;
    image->levels[0].path =
        kind == SPIM_NODE_ARRAY ? spim_key_in("", "%s", path) : spim_key_in(path, "s0");
    for (bool found = kind == SPIM_NODE_GROUP; found && image->count < SPIM_MAX_LEVELS;
         image->count += found) {
        image->levels[image->count].path = spim_key_in(path, "s%d", image->count);
        SPIM_TRY(spim_tree_has(tree, image->levels[image->count].path.text, &found, err));
    }
    return spim_bare_image_annotate(tree, kind == SPIM_NODE_ARRAY ? NULL : attributes, image, err);
}

spim_status spim_bare_image_annotate(spim_tree *tree, const json_t *noted, spim_tree_image *image,
                                     spim_error *err)
{
    spim_chunked *finest;
    SPIM_TRY(spim_tree_array(tree, image->levels[0].path.text, &finest, err));
    const int rank = finest->dims.rank;
    spim_chunked_close(finest);
    annotate(tree, noted, rank, image);

    json_t *own;
    SPIM_TRY(spim_tree_attributes(tree, image->levels[0].path.text, &own, err));
    annotate(tree, own, rank, image);
    json_decref(own);
    return SPIM_OK;
}
