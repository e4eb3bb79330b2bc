/* Measuring the sizes, places and intensities of labelled objects. */
#include <stdlib.h>

#include "base/abi.h"
#include "base/growing.h"
#include "filter/object_table.h"
#include "filter/pipeline.h"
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
    spim_box whole;
} census;

static tally *place_of(const census *all, int64_t label)
{
    uint64_t mask = (uint64_t)all->capacity - 1,
             place = (uint64_t)label * 0x9E3779B97F4A7C15U >> 20;
    while (all->places[place & mask].object.label &&
           all->places[place & mask].object.label != label)
        place++;
    return &all->places[place & mask];
}

static spim_status tally_of(census *all, int64_t label, tally **out, spim_error *err)
{
    if (2 * all->count >= all->capacity) {
        census grown = *all;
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

/* `first` is the row's first voxel. A single plane has no border along z. */
static spim_status count_row(census *all, const int64_t first[3], const double *labels,
                             const double *values, int64_t width, spim_error *err)
{
    const int64_t *size = all->whole.stop, y = first[1], z = first[2];
    bool is_border = y == 0 || y == size[1] - 1 || (size[2] > 1 && (z == 0 || z == size[2] - 1));
    for (int64_t start = 0, stop; start < width; start = stop) {
        for (stop = start + 1; stop < width && labels[stop] == labels[start];) stop++;
        if (!(fabs(labels[start]) >= 1 && fabs(labels[start]) < 1e18)) continue;
        tally *one;
        SPIM_TRY(tally_of(all, (int64_t)labels[start], &one, err));
        spim_object *object = &one->object;
        const double centre[3] = {(double)first[0] + 0.5 * (double)(start + stop), (double)y + 0.5,
                                  (double)z + 0.5};
        for (int axis = 0; axis < 3; axis++)
            object->centroid[axis] += (double)(stop - start) * centre[axis];
        object->voxels += stop - start;
        object->touches_border |= is_border || first[0] + start == 0 || first[0] + stop == size[0];
        for (int64_t x = start; x < stop; x++) {
            if (isnan(values[x])) continue;
            one->valid++;
            object->mean += values[x];
            if (!(object->max >= values[x])) object->max = values[x];
        }
    }
    return SPIM_OK;
}

static spim_status count_batch(const spim_object_table *table, spim_region region, census *all,
                               spim_progress progress, spim_error *err)
{
    const spim_source *sources[2] = {table->labels, table->intensities};
    const int64_t width = spim_box_side(region.box, 0), height = spim_box_side(region.box, 1);
    spim_block blocks[2] = {{0}};
    double *rows = malloc(2 * (size_t)width * sizeof *rows);
    spim_status status = rows ? SPIM_OK : spim_fail_memory(err, "a row");
    for (int i = 0; i < 2 && !status; i++) {
        const spim_source_info *info = &sources[i]->info;
        size_t voxel_bytes = spim_dtype_size(info->dtype);
        blocks[i] = spim_block_dense(NULL, region.box, voxel_bytes);
        blocks[i].data = malloc(blocks[i].plane_bytes * (size_t)spim_box_side(region.box, 2));
        spim_region own = {info->shape.t > 1 ? region.time : 0,
                           info->shape.c > 1 ? region.channel : 0, region.box};
        status = blocks[i].data ? spim_source_fill(sources[i], own, blocks[i],
                                                   spim_progress_share(progress, i, 2), err)
                                : spim_fail_memory(err, "a batch of voxels");
    }
    for (int64_t row = 0; row < height * spim_box_side(region.box, 2) && !status; row++) {
        const int64_t *start = region.box.start, y = row % height, z = row / height;
        for (int i = 0; i < 2; i++)
            spim_row_to_double(sources[i]->info.dtype, spim_block_row(blocks[i], y, z),
                               rows + i * width, width);
        status = count_row(all, (const int64_t[]){start[0], start[1] + y, start[2] + z}, rows,
                           rows + width, width, err);
    }
    free(blocks[0].data);
    free(blocks[1].data);
    free(rows);
    return status;
}

static int by_label(const void *first, const void *second)
{
    const spim_object *a = first, *b = second;
    return (a->label > b->label) - (a->label < b->label);
}

static spim_status list_objects(spim_object_table *table, spim_region region, const census *all,
                                spim_error *err)
{
    const spim_source *model =
        table->intensities->info.voxel_size_um[0] > 0 ? table->intensities : table->labels;
    const spim_affine map =
        spim_source_placement(model, spim_min(region.time, model->info.shape.t - 1),
                              spim_min(region.channel, model->info.shape.c - 1));
    const double voxel_volume =
        spim_vec_dot(map.column[0], spim_vec_cross(map.column[1], map.column[2]));
    const int64_t first = table->count;
    for (int64_t i = 0; i < all->capacity; i++) {
        spim_object object = all->places[i].object;
        if (!object.label) continue;
        spim_vec sums = {{object.centroid[0], object.centroid[1], object.centroid[2]}};
        spim_vec centroid =
            spim_affine_point(&map, spim_vec_scale(sums, 1 / (double)object.voxels));
        memcpy(object.centroid, centroid.at, sizeof object.centroid);
        object.time = region.time;
        object.channel = region.channel;
        object.volume = (double)object.voxels * fabs(voxel_volume);
        object.mean = all->places[i].valid ? object.mean / (double)all->places[i].valid : NAN;
        SPIM_TRY(SPIM_RESERVE(table->objects, table->capacity, table->count, err));
        table->objects[table->count++] = object;
    }
    if (all->count)
        qsort(table->objects + first, (size_t)all->count, sizeof *table->objects, by_label);
    return SPIM_OK;
}

static spim_status measure_volume(spim_object_table *table, spim_region region,
                                  spim_progress progress, spim_error *err)
{
    census all = {.whole = region.box};
    const int64_t *size = all.whole.stop;
    const int64_t depth = spim_min(table->intensities->chunk[2], size[2]);
    const int64_t rows = spim_clamp(BATCH_VOXELS / (size[0] * depth), 1, size[1]);
    const int64_t planes = spim_max(BATCH_VOXELS / (size[0] * rows * depth), 1) * depth;
    const spim_tiling batches = spim_tiling_of(all.whole, (const int64_t[]){size[0], rows, planes});
    spim_status status = SPIM_OK;
    for (int64_t i = 0; i < batches.count && !status; i++) {
        region.box = spim_tiling_at(&batches, i);
        status =
            count_batch(table, region, &all, spim_progress_share(progress, i, batches.count), err);
    }
    if (!status) status = list_objects(table, region, &all, err);
    free(all.places);
    return status;
}

static spim_status find_intensities(spim_object_table *table, spim_source *given, bool is_marked,
                                    spim_error *err)
{
    const spim_source *labels = table->labels;
    if (!is_marked && (!given || spim_dtype_is_float(labels->info.dtype)))
        return spim_fail(err, SPIM_ERR_ARGUMENT,
                         "'%s' has no labels to measure; end its filters with label, voronoi-otsu "
                         "or remove-small, or give --labels of whole numbers",
                         labels->name);
    if (!given && spim_source_has_steps(labels))
        return spim_pipeline_follow(labels, spim_pipeline_data(labels), false, &table->intensities,
                                    err);
    table->intensities = spim_source_hold(given ? given : table->labels);
    const spim_axes *a = &labels->info.shape, *b = &table->intensities->info.shape;
    if (a->x == b->x && a->y == b->y && a->z == b->z && (a->c == b->c || a->c == 1 || b->c == 1) &&
        (a->t == b->t || a->t == 1 || b->t == 1))
        return SPIM_OK;
    return spim_fail(err, SPIM_ERR_ARGUMENT,
                     "the labels '%s' do not fit '%s'; they need its size, and its number of "
                     "channels and time points or one",
                     labels->name, table->intensities->name);
}

static spim_status measure_all(spim_object_table *table, const spim_measure_params *params,
                               spim_error *err)
{
    const spim_source *labels = table->labels;
    bool is_marked = false;
    for (int64_t c = 0; c < labels->info.shape.c; c++) is_marked |= labels->channels[c].is_labels;
    SPIM_TRY(find_intensities(table, params->intensities, is_marked, err));

    const spim_axes *own = &labels->info.shape, *other = &table->intensities->info.shape;
    const int64_t channels = spim_max(own->c, other->c),
                  volumes = spim_max(own->t, other->t) * channels;
    spim_progress progress =
        spim_progress_begin(params->progress, params->progress_user, "measuring");
    for (int64_t i = 0; i < volumes; i++) {
        spim_region region = {i / channels, i % channels, spim_source_box(labels)};
        if (is_marked && !labels->channels[own->c > 1 ? region.channel : 0].is_labels) continue;
        SPIM_TRY(measure_volume(table, region, spim_progress_share(progress, i, volumes), err));
    }
    return SPIM_OK;
}

spim_status spim_source_measure(spim_source *labels, const spim_measure_params *params,
                                spim_object_table **out, spim_error *err)
{
    SPIM_REQUIRE(out, err);
    *out = NULL;
    SPIM_REQUIRE(labels, err);
    spim_measure_params own;
    SPIM_TRY(spim_params_read(&own, sizeof own, params, err));
    spim_object_table *table = calloc(1, sizeof *table);
    if (!table) return spim_fail_memory(err, "a table");
    table->labels = spim_source_hold(labels);
    spim_status status = measure_all(table, &own, err);
    if (status)
        spim_object_table_destroy(table);
    else
        *out = table;
    return status;
}
