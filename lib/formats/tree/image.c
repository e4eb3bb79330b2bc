#include "formats/tree/image.h"

static double pick(const spim_dims *dims, const double *list, char letter)
{
    int dim = spim_dims_find(dims, letter);
    return dim < 0 ? 0 : list[dim];
}

/* Takes the stated scale where it agrees with the level's size. Many writers state no translation
 * for levels that they average, and mean their corners to meet. */
static spim_level level_of(const spim_tree_image *image, int index, const spim_dims *finest,
                           const spim_dims *dims)
{
    const spim_axes whole = spim_dims_shape(finest), own = spim_dims_shape(dims);
    const int64_t full[3] = {whole.x, whole.y, whole.z};
    spim_level level = spim_level_of_size(full, (const int64_t[]){own.x, own.y, own.z});
    const spim_tree_level *base = &image->levels[0], *stated = &image->levels[index];
    for (int axis = 0; axis < 3; axis++) {
        const char letter = (char)('X' + axis);
        double step = pick(dims, base->scale, letter);
        double factor = step != 0 ? pick(dims, stated->scale, letter) / step : 0;
        if (!(factor > 0) || fabs((double)full[axis] / factor - (double)level.size[axis]) > 1.5)
            continue;
        double moved =
            pick(dims, stated->translation, letter) - pick(dims, base->translation, letter);
        level.factor[axis] = factor;
        if (fabs(moved / step) < 2 * factor && moved != 0)
            level.shift[axis] = round((moved / step - (factor - 1) / 2) * 1e6) / 1e6;
    }
    return level;
}

static spim_status settle_axes(const spim_tree_image *image, spim_chunked *finest,
                               const spim_open_request *request, spim_error *err)
{
    const int named = (int)strlen(image->letters);
    if (named && named != finest->dims.rank)
        return spim_fail(
            err, SPIM_ERR_FORMAT,
            "'%s' has %d dimensions, but its group lists %d axes; --dataset opens the array alone",
            finest->name.text, finest->dims.rank, named);
    if (named) memcpy(finest->dims.letters, image->letters, sizeof image->letters);
    return spim_dims_settle(&finest->dims, request, err);
}

/* Keeps the array of the level that is asked for. A pyramid ends at its first missing level. */
static spim_status measure_levels(spim_tree *tree, const spim_tree_image *image,
                                  const spim_open_request *request, spim_level *levels, int *count,
                                  spim_chunked **chosen, spim_error *err)
{
    spim_dims finest = {0};
    for (*count = 0; *count < image->count; ++*count) {
        spim_chunked *array;
        spim_error why;
        spim_status status = spim_tree_array(tree, image->levels[*count].path.text, &array, &why);
        if (status == SPIM_ERR_FORMAT && *count > request->level) {
            spim_log(request->logger, SPIM_LOG_WARNING, "the pyramid ends early: %s", why.message);
            break;
        }
        if (status) return spim_fail(err, status, "%s", why.message);
        if (!*count) {
            status = settle_axes(image, array, request, err);
            finest = array->dims;
        }
        bool belongs = !status && array->dims.rank == finest.rank;
        memcpy(array->dims.letters, finest.letters, sizeof finest.letters);
        if (belongs) levels[*count] = level_of(image, *count, &finest, &array->dims);
        if (belongs && *count == request->level)
            *chosen = array;
        else
            spim_chunked_close(array);
        if (!belongs) return status;
    }
    return SPIM_OK;
}

static double corner_of(const spim_tree_image *image, const spim_dims *dims, char letter)
{
    return pick(dims, image->levels[0].translation, letter) -
           pick(dims, image->levels[0].scale, letter) / 2;
}

/* A scale without a unit still gives the proportions. */
static void place(const spim_tree_image *image, const spim_tree_image *first, const spim_dims *dims,
                  spim_source *source)
{
    const double pixel = fabs(pick(dims, image->levels[0].scale, 'X'));
    const bool has_unit = pick(dims, image->unit, 'X') > 0 || pick(dims, image->unit, 'Z') > 0;
    spim_affine map = source->world_from_voxel;
    spim_vec zero = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        const char letter = (char)('X' + axis);
        double unit = pick(dims, image->unit, letter),
               scale = pick(dims, image->levels[0].scale, letter);
        if (!has_unit && pixel > 0) map.column[axis].at[axis] = pixel;
        if (!(unit > 0) && pick(dims, image->unit, 'X') > 0) continue;
        if (!(unit > 0)) unit = has_unit ? pick(dims, image->unit, 'Z') : 1;
        if (!(fabs(scale * unit) >= 1e-9 && fabs(scale * unit) <= 1e9)) continue;
        map.column[axis].at[axis] = scale * unit;
        map.shift.at[axis] = unit * corner_of(image, dims, letter);
        zero.at[axis] = unit * corner_of(first, dims, letter);
    }
    spim_source_place(source, map, image->has_position ? SPIM_POSITION_STATED : SPIM_POSITION_NONE);
    if (first != image) source->series_zero = spim_vec_scale(zero, 1 / source->unit);
}

spim_status spim_tree_image_open(spim_tree *tree, const spim_tree_image *image,
                                 const spim_tree_image *first, const spim_open_request *request,
                                 spim_source **out, spim_error *err)
{
    spim_level levels[SPIM_MAX_LEVELS];
    spim_chunked *array = NULL;
    int count;
    spim_status status = measure_levels(tree, image, request, levels, &count, &array, err);
    if (status || !array) {
        spim_chunked_close(array);
        return status ? status : spim_check_level(request, count, err);
    }
    spim_stored_check(array->type, "", request->path, request->logger, NULL);
    if (image->has_unread_step)
        spim_log(
            request->logger, SPIM_LOG_WARNING,
            "'%s' has a coordinate system, or a transformation other than a scale or a translation "
            "of all its axes. That is passed over, so its size, place or orientation may be wrong",
            request->path);
    spim_key chunk;
    if (tree->store &&
        spim_store_sample(tree->store, image->levels[request->level].path.text, &chunk) &&
        !*chunk.text)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has no chunks at all, so it is all fill value", array->name.text);
    const spim_dims dims = array->dims;
    const double *scale = image->levels[0].scale;
    spim_source_info info = {.name = request->path,
                             .format = image->format,
                             .time_interval_s =
                                 pick(&dims, scale, 'T') * pick(&dims, image->unit, 'T')};
    for (int axis = 0; axis < 3; axis++)
        info.voxel_size_um[axis] =
            spim_round_to_digits(fabs(pick(&dims, scale, (char)('X' + axis))) *
                                     pick(&dims, image->unit, (char)('X' + axis)),
                                 15);
    SPIM_TRY(spim_chunked_source(info, array, out, err));
    place(image, first, &dims, *out);
    (*out)->levels_keep_maxima = image->keeps_maxima;
    const int64_t *size = levels[0].size;
    const spim_axes finest = {(*out)->info.shape.t, (*out)->info.shape.c, size[2], size[1],
                              size[0]};
    SPIM_TRY(spim_ome_zarr_annotate(image->attributes, finest, *out, err));
    return spim_source_set_levels(*out, levels, count, request->level, err);
}
