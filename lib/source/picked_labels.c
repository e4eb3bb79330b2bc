#include "source/picked_labels.h"

#include <stdlib.h>

#include "source/dtype.h"
#include "source/stream.h"

enum { RUN = 512 };

typedef struct {
    spim_source *all; /* held */
    int count;
    spim_label_range ranges[]; /* by their first label; each `last` is the highest so far */
} picking;

static bool is_picked(const picking *self, double label)
{
    int low = 0, high = self->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (self->ranges[middle].first <= label)
            low = middle + 1;
        else
            high = middle;
    }
    return low && label <= self->ranges[low - 1].last;
}

static void pick_in_row(const picking *self, char *row, int64_t count)
{
    const spim_dtype dtype = self->all->info.dtype;
    const size_t bytes = spim_dtype_size(dtype);
    double labels[RUN], last = 0;
    bool stays = true;
    for (int64_t x = 0; x < count; x++, row += bytes) {
        if (x % RUN == 0) spim_row_to_double(dtype, row, labels, spim_min(count - x, RUN));
        if (labels[x % RUN] != last) {
            last = labels[x % RUN];
            stays = last == 0 || is_picked(self, last);
        }
        if (!stays) memset(row, 0, bytes);
    }
}

static void pick_in_block(const picking *self, spim_box box, spim_block block)
{
    for (int64_t z = 0; z < spim_box_side(box, 2); z++)
        for (int64_t y = 0; y < spim_box_side(box, 1); y++)
            pick_in_row(self, spim_block_row(block, y, z), spim_box_side(box, 0));
}

static spim_status read_picked(const spim_source *source, spim_region region, spim_block into,
                               spim_error *err)
{
    const picking *self = source->state;
    SPIM_TRY(self->all->ops->read(self->all, region, into, err));
    pick_in_block(self, region.box, into);
    return SPIM_OK;
}

static spim_status read_large(const spim_source *source, spim_region region, spim_block into,
                              spim_progress progress, spim_error *err)
{
    const picking *self = source->state;
    SPIM_TRY(spim_source_fill(self->all, region, into, progress, err));
    pick_in_block(self, region.box, into);
    return SPIM_OK;
}

static void close_picked(void *state)
{
    spim_source_destroy(((picking *)state)->all);
    free(state);
}

static int by_first(const void *a, const void *b)
{
    const double first = ((const spim_label_range *)a)->first,
                 second = ((const spim_label_range *)b)->first;
    return (first > second) - (first < second);
}

spim_status spim_source_picked_labels(spim_source *labels, const spim_label_range *ranges,
                                      int count, spim_source **out, spim_error *err)
{
    static const spim_source_ops stored = {read_picked, close_picked},
                                 computed = {read_picked, close_picked, read_large};
    *out = NULL;
    picking *self = malloc(sizeof *self + (size_t)count * sizeof *ranges);
    if (!self) return spim_fail_memory(err, "a source");
    self->all = spim_source_hold(labels);
    self->count = count;
    memcpy(self->ranges, ranges, (size_t)count * sizeof *ranges);
    qsort(self->ranges, (size_t)count, sizeof *ranges, by_first);
    for (int i = 1; i < count; i++)
        self->ranges[i].last = fmax(self->ranges[i].last, self->ranges[i - 1].last);

    spim_source_info info = labels->info;
    info.level_count = 1;
    SPIM_TRY(
        spim_source_create(info, labels->ops->read_large ? &computed : &stored, self, out, err));
    (*out)->input = labels;
    memcpy((*out)->chunk, labels->chunk, sizeof labels->chunk);
    const spim_status status = spim_source_inherit(*out, labels, err);
    if (!status) return SPIM_OK;
    spim_source_destroy(*out);
    *out = NULL;
    return status;
}
