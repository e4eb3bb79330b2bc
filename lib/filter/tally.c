#include "filter/tally.h"

#include <stdlib.h>

#include "base/growing.h"
#include "source/boxes.h"
#include "source/dtype.h"
#include "source/stream.h"
#include "source/tiling.h"

enum { BATCH_VOXELS = 1 << 24 };

/* An object while it is counted: its centroid and mean are sums. Label 0 marks a free place. */
typedef struct {
    spim_object object;
    int64_t valid;
} tally;

typedef struct {
    tally *places; /* a hash table */
    int64_t count, capacity;
    const spim_source *sources[2]; /* the labels and the intensities */
    spim_region regions[2];
    spim_padding padding; /* of both, in and beside the batch */
} counting;

static tally *place_of(const counting *all, int64_t label)
{
    uint64_t mask = (uint64_t)all->capacity - 1,
             place = (uint64_t)label * 0x9E3779B97F4A7C15U >> 20;
    while (all->places[place & mask].object.label &&
           all->places[place & mask].object.label != label)
        place++;
    return &all->places[place & mask];
}

static spim_status tally_of(counting *all, int64_t label, tally **out, spim_error *err)
{
    if (2 * all->count >= all->capacity) {
        counting grown = *all;
        grown.capacity = spim_max(2 * all->capacity, 1024);
        grown.places = calloc((size_t)grown.capacity, sizeof *grown.places);
        if (!grown.places) return spim_fail_memory(err, "the objects");
        for (int64_t i = 0; i < all->capacity; i++)
            if (all->places[i].object.label)
                *place_of(&grown, all->places[i].object.label) = all->places[i];
        free(all->places);
        *all = grown;
    }
    *out = place_of(all, label);
    if ((*out)->object.label) return SPIM_OK;
    (*out)->object = (spim_object){.label = label, .max = NAN};
    all->count++;
    return SPIM_OK;
}

/* Of the voxels from `start` up to `stop` in a row. A single plane has no border along z. */
static bool touches_border(const counting *all, int64_t start, int64_t stop, int64_t y, int64_t z)
{
    const spim_box whole = all->regions[0].box;
    const int64_t beside[][2] = {{y, z}, {y - 1, z}, {y + 1, z}, {y, z - 1}, {y, z + 1}};
    for (int i = 0; i < (all->sources[0]->info.shape.z > 1 ? 5 : 3); i++) {
        const int64_t *row = beside[i];
        const spim_box next = {{start - !i, row[0], row[1]}, {stop + !i, row[0] + 1, row[1] + 1}};
        if (!spim_box_holds(whole, next)) return true;
        for (int64_t pad = 0; pad < all->padding.count; pad++)
            if (spim_pad_span(&all->padding.pads[pad], row[0], row[1],
                              (int64_t[]){next.start[0], next.stop[0]}))
                return true;
    }
    return false;
}

/* `first` is the row's first voxel. */
static spim_status count_row(counting *all, const int64_t first[3], double *labels,
                             const double *values, int64_t width, spim_error *err)
{
    const int64_t y = first[1], z = first[2];
    spim_padding_blank(&all->padding, SPIM_EVERY, SPIM_EVERY, first, labels, width);
    for (int64_t start = 0, stop; start < width; start = stop) {
        for (stop = start + 1; stop < width && labels[stop] == labels[start];) stop++;
        if (floor(labels[start]) < labels[start])
            return spim_fail(
                err, SPIM_ERR_ARGUMENT,
                "'%s' has no labels to measure: it holds %g, and labels are whole numbers",
                all->sources[0]->name, labels[start]);
        if (!(fabs(labels[start]) >= 1 && fabs(labels[start]) < 1e18)) continue;
        tally *one;
        SPIM_TRY(tally_of(all, (int64_t)labels[start], &one, err));
        spim_object *object = &one->object;
        const double centre[3] = {(double)first[0] + 0.5 * (double)(start + stop), (double)y + 0.5,
                                  (double)z + 0.5};
        for (int axis = 0; axis < 3; axis++)
            object->centroid[axis] += (double)(stop - start) * centre[axis];
        object->voxels += stop - start;
        object->touches_border =
            object->touches_border || touches_border(all, first[0] + start, first[0] + stop, y, z);
        for (int64_t x = start; x < stop; x++) {
            if (isnan(values[x])) continue;
            one->valid++;
            object->mean += values[x];
            if (!(object->max >= values[x])) object->max = values[x];
        }
    }
    return SPIM_OK;
}

static spim_status gather_padding(counting *all, spim_box batch, spim_error *err)
{
    const spim_box near = spim_box_grown(batch, (const int64_t[]){1, 1, 1}, all->regions[0].box);
    all->padding.count = 0;
    for (int i = 0; i < 2; i++)
        for (int64_t index = 0; index < all->sources[i]->padding.count; index++) {
            spim_pad pad = all->sources[i]->padding.pads[index];
            if (!spim_padding_meets(&(spim_padding){&pad, 1}, all->regions[i].time,
                                    all->regions[i].channel, near))
                continue;
            pad.time = pad.channel = SPIM_EVERY;
            SPIM_TRY(spim_padding_add(&all->padding, pad, err));
        }
    return SPIM_OK;
}

static spim_status count_batch(counting *all, spim_box box, spim_progress progress, spim_error *err)
{
    const int64_t width = spim_box_side(box, 0), height = spim_box_side(box, 1);
    spim_block blocks[2] = {{0}};
    double *rows = malloc(2 * (size_t)width * sizeof *rows);
    spim_status status = rows ? gather_padding(all, box, err) : spim_fail_memory(err, "a row");
    for (int i = 0; i < 2 && !status; i++) {
        blocks[i] = spim_block_dense(NULL, box, spim_dtype_size(all->sources[i]->info.dtype));
        blocks[i].data = malloc(blocks[i].plane_bytes * (size_t)spim_box_side(box, 2));
        const spim_region region = {all->regions[i].time, all->regions[i].channel, box};
        status = blocks[i].data ? spim_source_fill(all->sources[i], region, blocks[i],
                                                   spim_progress_share(progress, i, 2), err)
                                : spim_fail_memory(err, "a batch of voxels");
    }
    for (int64_t row = 0; row < height * spim_box_side(box, 2) && !status; row++) {
        const int64_t *start = box.start, y = row % height, z = row / height;
        for (int i = 0; i < 2; i++)
            spim_row_to_double(all->sources[i]->info.dtype, spim_block_row(blocks[i], y, z),
                               rows + i * width, width);
        status = count_row(all, (const int64_t[]){start[0], start[1] + y, start[2] + z}, rows,
                           rows + width, width, err);
    }
    free(blocks[0].data);
    free(blocks[1].data);
    free(rows);
    return status;
}

static spim_status list_objects(const counting *all, spim_object_table *table, spim_error *err)
{
    for (int64_t i = 0; i < all->capacity; i++) {
        spim_object object = all->places[i].object;
        if (!object.label) continue;
        for (int axis = 0; axis < 3; axis++) object.centroid[axis] /= (double)object.voxels;
        object.mean = all->places[i].valid ? object.mean / (double)all->places[i].valid : NAN;
        SPIM_TRY(SPIM_RESERVE(table->objects, table->capacity, table->count, err));
        table->objects[table->count++] = object;
    }
    return SPIM_OK;
}

spim_status spim_objects_count(spim_object_table *table, spim_source *const sources[2],
                               spim_region labels, spim_region intensities, spim_progress progress,
                               spim_error *err)
{
    counting all = {.sources = {sources[0], sources[1]}, .regions = {labels, intensities}};
    const int64_t *size = labels.box.stop;
    const int64_t depth = spim_min(sources[1]->chunk[2], size[2]);
    const int64_t rows = spim_clamp(BATCH_VOXELS / (size[0] * depth), 1, size[1]);
    const int64_t planes = spim_max(BATCH_VOXELS / (size[0] * rows * depth), 1) * depth;
    const spim_tiling batches =
        spim_tiling_of(labels.box, (const int64_t[]){size[0], rows, planes});
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < batches.count && !status; i++)
        status = count_batch(&all, spim_tiling_at(&batches, i),
                             spim_progress_share(progress, i, batches.count), err);
    if (!status) status = list_objects(&all, table, err);
    free(all.padding.pads);
    free(all.places);
    return status;
}
