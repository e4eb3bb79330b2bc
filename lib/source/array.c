/* A caller's array as a source. */
#include <stdlib.h>
#include <string.h>

#include "base/abi.h"
#include "source/dtype.h"
#include "source/given.h"

typedef struct {
    const char *data;
    spim_axes strides;
    spim_dtype dtype;
    bool swap_bytes;
} borrowed;

enum { CACHE_LINE = 64, ROWS_AHEAD = 4 };

typedef char half_line __attribute__((vector_size(CACHE_LINE / 2)));

/* Memory is slow to answer, so this asks for a later row while it copies one: to be read at
 * `from_ahead` further on, and written at `to_ahead`. */
SPIM_WIDE_LOOP static void copy_bytes(const char *from, char *to, size_t bytes, int64_t from_ahead,
                                      size_t to_ahead)
{
    size_t done = 0;
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE) {
        __builtin_prefetch(from + from_ahead + done, 0, 2);
        __builtin_prefetch(to + to_ahead + done, 1, 2);
        half_line low, high; /* memcpy alone would move narrower pieces */
        memcpy(&low, from + done, sizeof low);
        memcpy(&high, from + done + sizeof low, sizeof high);
        memcpy(to + done, &low, sizeof low);
        memcpy(to + done + sizeof low, &high, sizeof high);
    }
    memcpy(to + done, from + done, bytes - done);
}

static void copy_row(const borrowed *array, const char *from, spim_block to, int64_t count,
                     int64_t rows_ahead)
{
    size_t size = spim_dtype_size(array->dtype);
    if (array->strides.x == (int64_t)size)
        copy_bytes(from, to.data, size * (size_t)count, rows_ahead * array->strides.y,
                   (size_t)rows_ahead * to.row_bytes);
    else
        for (int64_t x = 0; x < count; x++)
            memcpy(to.data + (size_t)x * size, from + x * array->strides.x, size);
    if (array->swap_bytes) spim_row_swap_bytes(to.data, size, count);
}

static spim_status read_array(const spim_source *source, spim_region region, spim_block into,
                              spim_error *err)
{
    (void)err;
    const borrowed *array = source->state;
    const spim_axes *step = &array->strides;
    const int64_t *start = region.box.start;
    const char *first = array->data + region.time * step->t + region.channel * step->c +
                        start[2] * step->z + start[1] * step->y + start[0] * step->x;
    int64_t rows = spim_box_side(region.box, 1);
    for (int64_t z = 0; z < spim_box_side(region.box, 2); z++)
        for (int64_t y = 0; y < rows; y++)
            copy_row(array, first + z * step->z + y * step->y,
                     (spim_block){spim_block_row(into, y, z), into.row_bytes},
                     spim_box_side(region.box, 0), spim_min(ROWS_AHEAD, rows - 1 - y));
    return SPIM_OK;
}

static spim_axes dense_strides(const spim_source_info *info)
{
    spim_axes step = {.x = (int64_t)spim_dtype_size(info->dtype)};
    step.y = (int64_t)spim_size_mul((uint64_t)step.x, (uint64_t)info->shape.x);
    step.z = (int64_t)spim_size_mul((uint64_t)step.y, (uint64_t)info->shape.y);
    step.c = (int64_t)spim_size_mul((uint64_t)step.z, (uint64_t)info->shape.z);
    step.t = (int64_t)spim_size_mul((uint64_t)step.c, (uint64_t)info->shape.c);
    return step;
}

spim_status spim_source_from_array(const spim_array *array, spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_array, free};
    SPIM_REQUIRE(out, err);
    *out = NULL;
    spim_array own;
    SPIM_TRY(spim_params_read(&own, sizeof own, array, err));
    if (!own.data)
        return spim_fail(err, SPIM_ERR_ARGUMENT, "'%s' has no data", own.name ? own.name : "array");

    borrowed *state = malloc(sizeof *state);
    if (!state) return spim_fail_memory(err, "a source");
    SPIM_TRY(spim_source_create_given(&own, "array", &ops, state, out, err));
    *state = (borrowed){own.data, own.strides ? *own.strides : dense_strides(&(*out)->info),
                        own.dtype, own.swap_bytes};
    return SPIM_OK;
}
