/* Only the arrays that were read last stay open, as each may hold a file. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/common/chunked.h"
#include "source/regridded.h"

enum { KEPT_OPEN = 2 };

typedef struct open_array {
    spim_chunked *array;
    int64_t time, channel;
    int readers;
    struct open_array *next; /* an older one */
} open_array;

typedef struct {
    spim_array_opener opener;
    spim_lock lock;
    open_array *newest;
} array_set;

static void close_idle(array_set *set, int kept)
{
    for (open_array **link = &set->newest; *link;) {
        open_array *entry = *link;
        if (entry->readers || kept-- > 0) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        spim_chunked_close(entry->array);
        free(entry);
    }
}

static spim_vec steps_of(const array_set *set, int64_t channel)
{
    return set->opener.steps ? set->opener.steps(set->opener.user, channel) : (spim_vec){{1, 1, 1}};
}

static spim_status check_fit(const spim_source *source, int64_t channel, const spim_chunked *array,
                             spim_error *err)
{
    const spim_axes *shape = &source->info.shape, own = spim_dims_shape(&array->dims);
    const spim_vec steps = steps_of(source->state, channel);
    const int64_t sides[] = {own.x, own.y, own.z}, wanted[] = {shape->x, shape->y, shape->z};
    bool fits = spim_stored_dtype(array->type) == source->info.dtype;
    for (int axis = 0; axis < 3; axis++) /* binning may drop a last, partial block */
        fits &=
            sides[axis] > 0 && (double)(sides[axis] + 1) > (double)wanted[axis] * steps.at[axis];
    if (fits) return SPIM_OK;
    return spim_fail(
        err, SPIM_ERR_FORMAT,
        "'%s' has %" PRId64 " x %" PRId64 " x %" PRId64 " voxels of %s, unlike the first "
        "volume of its series; open it alone, with --dataset",
        array->name.text, own.x, own.y, own.z, spim_dtype_name(spim_stored_dtype(array->type)));
}

static bool is_missing(const spim_source *source, spim_region region)
{
    for (int64_t i = 0; i < source->padding.count; i++) {
        const spim_pad *pad = &source->padding.pads[i];
        if (!pad->side_count && spim_pad_applies(pad, region.time, region.channel)) return true;
    }
    return false;
}

static spim_status take(const spim_source *source, spim_region region, open_array **out,
                        spim_error *err)
{
    array_set *set = source->state;
    open_array *entry = set->newest;
    while (entry && (entry->time != region.time || entry->channel != region.channel))
        entry = entry->next;
    if (!entry) {
        spim_chunked *array = NULL;
        spim_status status =
            is_missing(source, region)
                ? SPIM_OK
                : set->opener.open(set->opener.user, region.time, region.channel, &array, err);
        if (!status && array) status = check_fit(source, region.channel, array, err);
        if (!status && !(entry = malloc(sizeof *entry))) status = spim_fail_memory(err, "an array");
        if (status) {
            spim_chunked_close(array);
            return status;
        }
        close_idle(set, KEPT_OPEN - 1);
        *entry = (open_array){array, region.time, region.channel, 0, set->newest};
        set->newest = entry;
    }
    entry->readers++;
    *out = entry;
    return SPIM_OK;
}

static spim_status read_array(const void *array, spim_region region, spim_block into,
                              spim_error *err)
{
    return spim_chunked_read(array, region, into, err);
}

static spim_status read_volume(const spim_source *source, const spim_chunked *array,
                               spim_region region, spim_block into, spim_error *err)
{
    const spim_axes own = spim_dims_shape(&array->dims);
    const spim_sampler sampler = {read_array,
                                  array,
                                  {.stop = {own.x, own.y, own.z}},
                                  spim_dtype_size(source->info.dtype),
                                  spim_affine_scaling(steps_of(source->state, region.channel)),
                                  .holds_faces = true};
    const spim_affine same = spim_affine_identity();
    region.time = region.channel = 0;
    return spim_affine_equal(&sampler.own_from_wanted, &same)
               ? spim_chunked_read(array, region, into, err)
               : spim_sample_nearest(&sampler, region, into, err);
}

static spim_status read_set(const spim_source *source, spim_region region, spim_block into,
                            spim_error *err)
{
    array_set *set = source->state;
    open_array *entry;
    spim_lock_take(&set->lock);
    spim_status status = take(source, region, &entry, err);
    spim_lock_give(&set->lock);
    if (status) return status;

    if (entry->array)
        status = read_volume(source, entry->array, region, into, err);
    else
        spim_block_clear(into, region.box, spim_dtype_size(source->info.dtype));
    spim_lock_take(&set->lock);
    entry->readers--;
    spim_lock_give(&set->lock);
    return status;
}

static void close_set(void *state)
{
    array_set *set = state;
    close_idle(set, 0);
    set->opener.close(set->opener.user);
    spim_lock_destroy(&set->lock);
    free(set);
}

spim_status spim_array_set_source(spim_source_info info, const int64_t size[3],
                                  const spim_chunked *model, spim_array_opener opener,
                                  spim_source **out, spim_error *err)
{
    static const spim_source_ops ops = {read_set, close_set};
    array_set *set = calloc(1, sizeof *set);
    if (!set) {
        opener.close(opener.user);
        return spim_fail_memory(err, "a source");
    }
    set->opener = opener;
    spim_lock_init(&set->lock);
    info.shape = (spim_axes){info.shape.t, info.shape.c, size[2], size[1], size[0]};
    info.dtype = spim_stored_dtype(model->type);
    SPIM_TRY(spim_source_create(info, &ops, set, out, err));
    spim_chunked_suit(model, *out);
    return SPIM_OK;
}
