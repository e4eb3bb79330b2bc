#include "filter/census.h"

#include <stdlib.h>

#include "filter/label_rows.h"
#include "filter/pipeline.h"
#include "os/thread.h"
#include "source/boxes.h"
#include "source/dtype.h"
#include "source/stream.h"

#define BATCH_BYTES ((int64_t)(192 * SPIM_MIB))
/* A thread takes a part of a batch. Few objects should span two, yet each core should get some. */
enum { PART_PLANES = 16, MOST_PARTS = 128, LEAST_PART_ROWS = 16, VALUES_AT_ONCE = 256 };

/* What is read of one volume. */
typedef struct {
    spim_block voxels;
    spim_padding padding;
} volume_batch;

typedef struct {
    const spim_census *census;
    spim_box box;
    int64_t reach[3];       /* of Crofton's steps */
    volume_batch labels;    /* with a halo, and with the padding of the own channel too */
    volume_batch *channels; /* for each of the census */
    spim_label_rows rows;
    spim_tiling parts;
    spim_tallies tallies[MOST_PARTS];
} batch;

/* A single plane has no border along z. */
static bool touches_border(const batch *self, const spim_label_run *run, int64_t y, int64_t z)
{
    const spim_box *whole = &self->census->box;
    const spim_padding *padding = &self->labels.padding;
    const bool is_flat = self->census->labels.source->info.shape.z == 1;
    if (run->start == whole->start[0] || run->stop == whole->stop[0] || y == whole->start[1] ||
        y + 1 == whole->stop[1] || (!is_flat && (z == whole->start[2] || z + 1 == whole->stop[2])))
        return true;
    for (int64_t pad = 0; pad < padding->count; pad++) {
        const int64_t beside[][2] = {{y, z}, {y - 1, z}, {y + 1, z}, {y, z - 1}, {y, z + 1}};
        for (int i = 0; i < (is_flat ? 3 : 5); i++)
            if (spim_pad_span(&padding->pads[pad], beside[i][0], beside[i][1],
                              (int64_t[]){run->start - !i, run->stop + !i}))
                return true;
    }
    return false;
}

/* `origin` is the centre of the row's voxel 0 in the world. */
static void add_places(spim_tally *tally, const spim_label_run *run, int64_t y, int64_t z,
                       spim_vec origin, spim_vec along)
{
    const double count = run->stop - run->start, first = run->start, last = run->stop - 1,
                 middle[3] = {(first + last) / 2, (double)y, (double)z};
    spim_moments *moments = &tally->moments;
    moments->count += count;
    moments->second[0][0] += (count * count - 1) * count / 12;
    for (int i = 0; i < 3; i++) {
        moments->first[i] += count * middle[i];
        for (int j = i; j < 3; j++) moments->second[i][j] += count * middle[i] * middle[j];
        const bool rises = along.at[i] > 0;
        const double low = origin.at[i] + (rises ? first : last) * along.at[i],
                     high = origin.at[i] + (rises ? last : first) * along.at[i];
        double *lowest = &tally->bounds.low.at[i], *highest = &tally->bounds.high.at[i];
        *lowest = low < *lowest ? low : *lowest;
        *highest = high > *highest ? high : *highest;
    }
}

/* The voxels of a run whose neighbour, `shift` further on in another row, has another label. *other
 * moves along that row. */
static int64_t exits_of(const spim_label_run *run, int64_t shift, const spim_label_run **other)
{
    const int64_t start = run->start + shift, stop = run->stop + shift;
    int64_t exits = stop - start;
    while ((*other)->stop <= start) ++*other;
    for (const spim_label_run *next = *other; next->start < stop; next++)
        if (next->label == run->label)
            exits -= spim_min(stop, next->stop) - spim_max(start, next->start);
    return exits;
}

static void add_values(const batch *self, int64_t channel, const spim_label_run *run, int64_t y,
                       int64_t z, spim_value_tally *tally)
{
    const volume_batch *own = &self->channels[channel];
    const spim_dtype dtype = self->census->channels[channel].source->info.dtype;
    const int64_t *corner = self->box.start, size = (int64_t)spim_dtype_size(dtype);
    const char *row = spim_block_row(own->voxels, y - corner[1], z - corner[2]);
    for (int64_t x = run->start; x < run->stop; x += VALUES_AT_ONCE) {
        const int64_t count = spim_min(run->stop - x, VALUES_AT_ONCE);
        double values[VALUES_AT_ONCE], sum = 0, max = tally->max;
        spim_row_to_double(dtype, row + (x - corner[0]) * size, values, count);
        if (own->padding.count && channel != self->census->own)
            spim_padding_blank(&own->padding, SPIM_EVERY, SPIM_EVERY, (const int64_t[]){x, y, z},
                               values, count);
        int64_t valid = 0;
        for (int64_t i = 0; i < count; i++) {
            if (isnan(values[i])) continue;
            valid++;
            sum += values[i];
            max = values[i] > max ? values[i] : max;
        }
        *tally = (spim_value_tally){tally->count + (double)valid, tally->sum + sum, max};
    }
}

static spim_status count_row(const batch *self, int64_t y, int64_t z, spim_tallies *tallies,
                             spim_error *err)
{
    const spim_label_run *run = spim_label_rows_at(&self->rows, y, z), *others[SPIM_CROFTON_LINES];
    if (!run->label) return SPIM_OK;
    const spim_census *census = self->census;
    const int64_t(*steps)[3] = census->crofton.steps;
    for (int line = 1; line < SPIM_CROFTON_LINES; line++)
        others[line] = spim_label_rows_at(&self->rows, y + steps[line][1], z + steps[line][2]);
    const spim_vec origin = spim_affine_point(&census->world_from_voxel,
                                              (spim_vec){{0.5, (double)y + 0.5, (double)z + 0.5}});
    for (; run->label; run++) {
        spim_tally *tally;
        SPIM_TRY(spim_tallies_find(tallies, run->label, &tally, err));
        add_places(tally, run, y, z, origin, census->world_from_voxel.column[0]);
        tally->touches_border = tally->touches_border || touches_border(self, run, y, z);
        tally->exits[0]++;
        for (int line = 1; line < SPIM_CROFTON_LINES; line++)
            tally->exits[line] += exits_of(run, steps[line][0], &others[line]);
        for (int64_t c = 0; c < census->channel_count; c++)
            if (census->channels[c].source) add_values(self, c, run, y, z, &tally->channels[c]);
    }
    return SPIM_OK;
}

static spim_status count_part(void *user, int64_t item, void *scratch, spim_error *err)
{
    (void)scratch;
    batch *self = user;
    const spim_box box = spim_tiling_at(&self->parts, item);
    for (int64_t z = box.start[2]; z < box.stop[2]; z++)
        for (int64_t y = box.start[1]; y < box.stop[1]; y++)
            SPIM_TRY(count_row(self, y, z, &self->tallies[item], err));
    return SPIM_OK;
}

/* Adds the volume's pads that meet a box, as pads for every time and channel. */
static spim_status gather_padding(spim_counted_volume volume, spim_box box, spim_padding *padding,
                                  spim_error *err)
{
    SPIM_TRY(spim_padding_select(&volume.source->padding, volume.time, volume.channel, box, padding,
                                 err));
    for (int64_t i = 0; i < padding->count; i++)
        padding->pads[i].time = padding->pads[i].channel = SPIM_EVERY;
    return SPIM_OK;
}

static spim_status read_volume(spim_counted_volume volume, spim_box box, volume_batch *into,
                               spim_progress progress, spim_error *err)
{
    into->voxels =
        spim_block_dense(into->voxels.data, box, spim_dtype_size(volume.source->info.dtype));
    return spim_source_fill(volume.source, (spim_region){volume.time, volume.channel, box},
                            into->voxels, progress, err);
}

/* A step that finds its labels as runs need not paint them. */
static spim_status read_labels(batch *self, spim_box box, spim_progress progress, spim_error *err)
{
    const spim_counted_volume labels = self->census->labels;
    if (self->labels.padding.count || !spim_pipeline_has_runs(labels.source, labels.channel)) {
        SPIM_TRY(read_volume(labels, box, &self->labels, spim_progress_share(progress, 0, 2), err));
        return spim_label_rows_fill(&self->rows, labels.source, box, self->labels.voxels,
                                    &self->labels.padding, spim_progress_share(progress, 1, 2),
                                    err);
    }
    spim_run run;
    spim_node *node = spim_pipeline_start(
        labels.source, NULL, (spim_region){labels.time, labels.channel, box}, progress, &run);
    const spim_facts *facts = spim_run_study(&run, node);
    if (facts)
        run.status = spim_label_rows_copy(&self->rows, &facts->runs, box, progress, &run.error);
    return spim_pipeline_finish(labels.source, &run, err);
}

static spim_status read_batch(batch *self, spim_progress progress, spim_error *err)
{
    const spim_census *census = self->census;
    const int64_t shares = census->channel_count + 1;
    const spim_box near = spim_box_grown(self->box, self->reach, census->box);
    spim_box wide = near;
    wide.stop[2] = self->box.stop[2];
    self->labels.padding.count = 0;
    SPIM_TRY(gather_padding(census->labels, near, &self->labels.padding, err));
    SPIM_TRY(gather_padding(census->channels[census->own], near, &self->labels.padding, err));
    SPIM_TRY(read_labels(self, wide, spim_progress_share(progress, 0, shares), err));
    for (int64_t c = 0; c < census->channel_count; c++) {
        if (!census->channels[c].source) continue;
        self->channels[c].padding.count = 0;
        SPIM_TRY(read_volume(census->channels[c], self->box, &self->channels[c],
                             spim_progress_share(progress, c + 1, shares), err));
        SPIM_TRY(gather_padding(census->channels[c], self->box, &self->channels[c].padding, err));
    }
    return SPIM_OK;
}

static spim_status count_batch(batch *self, spim_tallies *tallies, spim_progress progress,
                               spim_error *err)
{
    SPIM_TRY(read_batch(self, spim_progress_share(progress, 0, 2), err));
    const int64_t depth = spim_box_side(self->box, 2),
                  planes = spim_max(PART_PLANES, spim_ceil_div(depth, MOST_PARTS)),
                  bands = MOST_PARTS / spim_ceil_div(depth, planes),
                  rows =
                      spim_max(LEAST_PART_ROWS, spim_ceil_div(spim_box_side(self->box, 1), bands));
    self->parts = spim_tiling_from_corner(
        self->box, (const int64_t[]){spim_box_side(self->box, 0), rows, planes});
    SPIM_TRY(spim_loop_run(&(spim_loop){self->parts.count, 0, count_part, self},
                           spim_progress_share(progress, 1, 2), err));
    for (int64_t i = 0; i < self->parts.count; i++)
        SPIM_TRY(spim_tallies_take(tallies, &self->tallies[i], err));
    return SPIM_OK;
}

static int64_t voxel_bytes(spim_counted_volume volume)
{
    return volume.source ? (int64_t)spim_dtype_size(volume.source->info.dtype) : 0;
}

/* Whole rows, and whole chunks along z. They are deep enough for their halo to cost little. */
static spim_tiling batches_of(const spim_census *census)
{
    enum { LEAST_PLANES = 8 };
    int64_t bytes = (int64_t)spim_dtype_size(census->labels.source->info.dtype);
    for (int64_t c = 0; c < census->channel_count; c++) bytes += voxel_bytes(census->channels[c]);
    const int64_t *size = census->box.stop, voxels = BATCH_BYTES / bytes,
                  chunk = census->channels[census->own].source->chunk[2];
    const int64_t depth = spim_min(spim_round_up(LEAST_PLANES, chunk), size[2]);
    const int64_t rows = spim_clamp(voxels / (size[0] * depth), 1, size[1]);
    const int64_t planes = spim_max(voxels / (size[0] * rows * depth), 1) * depth;
    return spim_tiling_of(census->box, (const int64_t[]){size[0], rows, planes});
}

static spim_status prepare(batch *self, const spim_tiling *batches, spim_error *err)
{
    const spim_census *census = self->census;
    for (int line = 0; line < SPIM_CROFTON_LINES; line++)
        for (int axis = 1; axis < 3; axis++)
            self->reach[axis] = spim_max(self->reach[axis], -census->crofton.steps[line][axis]);
    for (int i = 0; i < MOST_PARTS; i++) self->tallies[i].channels = census->channel_count;
    uint64_t most = 1;
    for (int64_t i = 0; i < batches->count; i++) {
        const uint64_t voxels =
            spim_box_voxels(spim_box_grown(spim_tiling_at(batches, i), self->reach, census->box));
        if (voxels > most) most = voxels;
    }
    self->labels.voxels.data = malloc(most * spim_dtype_size(census->labels.source->info.dtype));
    self->channels = calloc((size_t)census->channel_count, sizeof *self->channels);
    bool has_room = self->labels.voxels.data && self->channels;
    for (int64_t c = 0; c < census->channel_count && has_room; c++) {
        const uint64_t bytes = most * (uint64_t)voxel_bytes(census->channels[c]);
        if (bytes) has_room = (self->channels[c].voxels.data = malloc(bytes)) != NULL;
    }
    return has_room ? SPIM_OK : spim_fail_memory(err, "a batch of voxels");
}

static void clear_volume(volume_batch *volume)
{
    free(volume->voxels.data);
    free(volume->padding.pads);
}

spim_status spim_census_take(const spim_census *census, spim_tallies *tallies,
                             spim_progress progress, spim_error *err)
{
    const spim_tiling batches = batches_of(census);
    batch self = {census};
    spim_status status = prepare(&self, &batches, err);
    for (int64_t i = 0; i < batches.count && !status; i++) {
        self.box = spim_tiling_at(&batches, i);
        status = count_batch(&self, tallies, spim_progress_share(progress, i, batches.count), err);
    }
    clear_volume(&self.labels);
    for (int64_t c = 0; self.channels && c < census->channel_count; c++)
        clear_volume(&self.channels[c]);
    free(self.channels);
    spim_label_rows_clear(&self.rows);
    for (int i = 0; i < MOST_PARTS; i++) spim_tallies_clear(&self.tallies[i]);
    return status;
}
