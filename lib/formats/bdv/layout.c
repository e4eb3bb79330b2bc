/* How BigDataViewer arranges setups, time points and levels in a container. */
#include <stdlib.h>

#include "base/growing.h"
#include "formats/bdv/bdv.h"
#include "formats/tree/image.h"
#include "source/dtype.h"

static bool is_n5(const spim_tree *tree)
{
    return strcmp(tree->format, "n5") == 0;
}

static spim_key setup_path(const spim_tree *tree, int setup)
{
    return is_n5(tree) ? spim_key_in("", "setup%d", setup) : spim_key_in("", "s%02d", setup);
}

spim_key spim_bdv_volume_path(const spim_bdv *bdv, int setup, int time, int level)
{
    const json_t *image = json_object_get(bdv->images, spim_key_in("", "%d %d", setup, time).text);
    if (image) return spim_key_in(json_string_value(image), "%d", level);
    return is_n5(bdv->tree) ? spim_key_in("", "setup%d/timepoint%d/s%d", setup, time, level)
                            : spim_key_in("", "t%05d/s%02d/%d/cells", time, setup, level);
}

bool spim_bdv_is_layout(spim_tree *tree)
{
    bool found = false;
    if (strcmp(tree->format, "zarr") == 0) return false;
    for (int setup = 0; setup < 2 && !found; setup++)
        spim_tree_has(tree,
                      is_n5(tree) ? setup_path(tree, setup).text
                                  : spim_key_in(setup_path(tree, setup).text, "resolutions").text,
                      &found, NULL);
    return found;
}

spim_status spim_bdv_volume(const spim_bdv *bdv, int setup, int time, int level, spim_chunked **out,
                            spim_error *err)
{
    spim_tree *tree = bdv->tree;
    SPIM_TRY(spim_tree_volume(tree, spim_bdv_volume_path(bdv, setup, time, level).text, out, err));
    spim_stored_type *type = &(*out)->type;
    if (tree->store || type->kind != 'i' || type->size != 2) return SPIM_OK;
    /* Before setups stated their type, int16 held the bits of uint16. */
    json_t *attributes;
    const spim_status status =
        spim_tree_attributes(tree, setup_path(tree, setup).text, &attributes, err);
    if (strcmp(spim_json_word(attributes, "dataType"), "int16") != 0) type->kind = 'u';
    json_decref(attributes);
    if (!status) return SPIM_OK;
    spim_chunked_close(*out);
    *out = NULL;
    return status;
}

static spim_status read_hdf5_levels(spim_tree *tree, int setup, spim_level *levels, int *count,
                                    spim_error *err)
{
    const spim_key path = spim_key_in(setup_path(tree, setup).text, "resolutions");
    spim_chunked *table;
    SPIM_TRY(spim_tree_volume(tree, path.text, &table, err));
    const spim_axes shape = spim_dims_shape(&table->dims);
    const spim_dtype dtype = spim_stored_dtype(table->type);
    *count = shape.x == 3 && shape.z ? (int)spim_min(shape.y, SPIM_MAX_LEVELS) : 0;
    spim_status status = SPIM_OK;
    for (int level = 0; level < *count && !status; level++) {
        double row[3];
        status = spim_chunked_read(table, (spim_region){.box = {{0, level, 0}, {3, level + 1, 1}}},
                                   (spim_block){(char *)row}, err);
        if (!status) spim_row_to_double(dtype, row, levels[level].factor, 3);
    }
    spim_chunked_close(table);
    return status;
}

static spim_status read_n5_levels(spim_tree *tree, int setup, spim_level *levels, int *count,
                                  spim_error *err)
{
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(tree, setup_path(tree, setup).text, &attributes, err));
    const json_t *table = json_object_get(attributes, "downsamplingFactors");
    *count = (int)spim_size_min(json_array_size(table), SPIM_MAX_LEVELS);
    for (size_t level = 0; level < (size_t)*count; level++)
        for (size_t axis = 0; axis < 3; axis++)
            levels[level].factor[axis] =
                json_number_value(json_array_get(json_array_get(table, level), axis));
    json_decref(attributes);
    return SPIM_OK;
}

/* The last three of a dataset's scales, against the first's. */
static spim_status read_zarr_levels(const spim_bdv *bdv, int setup, spim_level *levels, int *count,
                                    spim_error *err)
{
    const char *path = spim_json_word(bdv->images, spim_key_in("", "%d", setup).text);
    json_t *attributes;
    SPIM_TRY(spim_tree_attributes(bdv->tree, path, &attributes, err));
    const json_t *datasets = json_object_get(
        json_array_get(spim_ome_zarr_member(attributes, "multiscales"), 0), "datasets");
    *count = (int)spim_size_min(json_array_size(datasets), SPIM_MAX_LEVELS);
    for (int level = 0; level < *count; level++) {
        const json_t *steps = json_object_get(json_array_get(datasets, (size_t)level),
                                              "coordinateTransformations"),
                     *scale = json_object_get(json_array_get(steps, 0), "scale");
        for (size_t axis = 0; axis < 3; axis++)
            levels[level].factor[axis] =
                json_number_value(json_array_get(scale, json_array_size(scale) - 1 - axis));
    }
    for (int level = *count - 1; level >= 0; level--)
        for (int axis = 0; axis < 3; axis++)
            levels[level].factor[axis] =
                round(1e4 * levels[level].factor[axis] / levels->factor[axis]) / 1e4;
    json_decref(attributes);
    return SPIM_OK;
}

spim_status spim_bdv_read_levels(const spim_bdv *bdv, int setup, spim_level *levels, int *count,
                                 spim_error *err)
{
    spim_tree *tree = bdv->tree;
    memset(levels, 0, SPIM_MAX_LEVELS * sizeof *levels);
    SPIM_TRY(bdv->images ? read_zarr_levels(bdv, setup, levels, count, err)
                         : (is_n5(tree) ? read_n5_levels : read_hdf5_levels)(tree, setup, levels,
                                                                             count, err));
    *count = (int)spim_max(*count, 1);
    for (int level = 0; level < *count; level++)
        for (double *factor = levels[level].factor; factor < levels[level].factor + 3; factor++)
            if (!(*factor >= 1 && *factor <= SPIM_MAX_SIDE)) *factor = 1;
    return SPIM_OK;
}

/* The number in a name such as "setup3", or -1. */
static int number_after(const char *name, const char *prefix)
{
    const char *digits = spim_starts_with(name, prefix) ? name + strlen(prefix) : "";
    size_t count = strspn(digits, "0123456789");
    return count && count < 10 && !digits[count] ? (int)strtol(digits, NULL, 10) : -1;
}

/* Adds to the numbers. */
static spim_status list_numbered(spim_tree *tree, const char *group, const char *prefix,
                                 int **numbers, int64_t *count, spim_error *err)
{
    spim_names names = {0};
    int64_t capacity = *count;
    spim_status status = tree->ops->list(tree, group, &names, err);
    /* A server lists nothing, so it is asked for one number after the other. */
    for (bool found = !names.count; !status && found && names.count < SPIM_BDV_MOST_TIMES;) {
        const spim_key name = spim_key_in("", "%s%d", prefix, (int)names.count);
        status = spim_tree_has(tree, spim_key_in(group, "%s", name.text).text, &found, err);
        if (!status && !found)
            status = spim_tree_has(tree, spim_key_in(group, "%s/s0", name.text).text, &found, err);
        if (!status && found) status = spim_names_add(&names, name.text, err);
    }
    for (int64_t i = 0; !status && i < names.count; i++) {
        if (number_after(names.items[i], prefix) < 0) continue;
        status = SPIM_RESERVE(*numbers, capacity, *count, err);
        if (!status) (*numbers)[(*count)++] = number_after(names.items[i], prefix);
    }
    spim_names_clear(&names);
    return status;
}

/* N5 has the time points within the setups, any of which may lack some. */
static spim_status list_times(spim_bdv *bdv, const int *setups, int64_t count, spim_error *err)
{
    spim_tree *tree = bdv->tree;
    const bool is_nested = is_n5(tree);
    for (int64_t i = 0;
         i < (is_nested ? count : 1) && spim_tree_may_look_for(tree, i * bdv->time_count); i++) {
        SPIM_TRY(list_numbered(tree, is_nested ? setup_path(tree, setups[i]).text : "",
                               is_nested ? "timepoint" : "t", &bdv->times, &bdv->time_count, err));
        spim_bdv_order_times(bdv);
    }
    return SPIM_OK;
}

/* Setups of one size and type are taken for channels. N5 may note proportions, without a unit. */
static spim_status add_setup(spim_bdv *bdv, int id, int64_t setups, spim_error *err)
{
    spim_chunked *array;
    spim_key path;
    bool found = false;
    int time = 0;
    for (int64_t t = 0;
         !found && t < bdv->time_count && spim_tree_may_look_for(bdv->tree, t * setups); t++) {
        time = bdv->times[t];
        path = spim_bdv_volume_path(bdv, id, time, 0);
        SPIM_TRY(spim_tree_has(bdv->tree, path.text, &found, err));
    }
    if (!found) return SPIM_OK;
    SPIM_TRY(SPIM_RESERVE(bdv->setups, bdv->setup_capacity, bdv->setup_count, err));
    SPIM_TRY(spim_bdv_volume(bdv, id, time, 0, &array, err));
    spim_bdv_setup *setup = &bdv->setups[bdv->setup_count++];
    *setup = (spim_bdv_setup){id, id,
                              .view = spim_hash(spim_stored_dtype(array->type), array->dims.size,
                                                sizeof array->dims.size)};
    spim_chunked_close(array);

    json_t *attributes;
    *strrchr(path.text, '/') = '\0';
    SPIM_TRY(spim_tree_attributes(bdv->tree, path.text, &attributes, err));
    for (size_t axis = 0; axis < 3; axis++)
        setup->voxel_size[axis] =
            json_number_value(json_array_get(json_object_get(attributes, "resolution"), axis));
    json_decref(attributes);
    return SPIM_OK;
}

spim_status spim_bdv_read_container(spim_bdv *bdv, spim_error *err)
{
    spim_tree *tree = bdv->tree;
    int *ids = NULL;
    int64_t count = 0;
    spim_status status = list_numbered(tree, "", is_n5(tree) ? "setup" : "s", &ids, &count, err);
    if (!status && count) status = list_times(bdv, ids, count, err);
    for (int64_t i = 0; !status && i < count; i++) status = add_setup(bdv, ids[i], count, err);
    free(ids);
    return status;
}
